//! What a second run does, and the command that the first one prints for it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::kit::*;
use crate::support::{Scene, lines, run, sorted};

#[derive(Clone, Copy, Debug)]
enum Earlier {
    None,
    NothingCommitted,
    Unfinished,
    Finished,
}

#[test]
fn a_rerun_does_what_the_ledger_and_its_flag_say() {
    // The rows that the rerun adds are the last so many of the input.
    let cases: [(Earlier, &[&str], i32, usize, &str); 13] = [
        (Earlier::None, &[], 0, 100, ""),
        (Earlier::None, &["--resume"], 1, 0, "there is no ledger"),
        (Earlier::None, &["--restart"], 0, 100, ""),
        (Earlier::NothingCommitted, &[], 0, 100, ""),
        (Earlier::NothingCommitted, &["--resume"], 0, 100, "resuming"),
        (Earlier::NothingCommitted, &["--restart"], 0, 100, ""),
        (Earlier::Unfinished, &[], 3, 0, "would double its rows"),
        (Earlier::Unfinished, &["--resume"], 0, 70, "ranges already in: 3"),
        (Earlier::Unfinished, &["--auto_retry=1,1;2,1"], 0, 70, "resuming"),
        (Earlier::Unfinished, &["--restart"], 0, 100, ""),
        (Earlier::Finished, &[], 0, 100, ""),
        (Earlier::Finished, &["--resume"], 0, 0, "already complete"),
        (Earlier::Finished, &["--restart"], 0, 100, ""),
    ];
    for_both_servers(|flavour| {
        for (earlier, flags, code, added, words) in cases {
            let scene = scene_of(flavour, DUPLICATE);
            match earlier {
                Earlier::None => {}
                Earlier::NothingCommitted => drop(scene.stop_at(0, &[])),
                Earlier::Unfinished => drop(scene.stop_at(3, &[])),
                Earlier::Finished => drop(scene.run(&[]).exits(0)),
            }
            let before = scene.rows();
            let rerun = scene.run(flags).exits(code).says(words);
            assert_eq!(scene.rows(), [&before, &rows()[100 - added..]].concat(), "{earlier:?} {flags:?}");
            assert!(code != 0 || rerun.result()["LoadedRows"] == 100, "the counts cover the whole load: {rerun}");
        }
    });
}

#[test]
fn after_a_kill_at_ninety_percent_only_the_rest_is_sent() {
    on_both_servers(|scene| {
        scene.kill_at(8, true, &[]);
        let sent_before = scene.server.uploads().len();
        scene.run(&["--resume"]).exits(0);
        let resent: Vec<_> = scene.server.uploads()[sent_before..].iter().map(|upload| upload.body.to_vec()).collect();
        assert_eq!(resent, [lines(&rows()[90..]).into_bytes()]);
        scene.holds_all();
    });
}

#[test]
fn a_resume_needs_no_label_that_the_server_has_forgotten() {
    on_both_servers(|scene| {
        scene.stop_at(4, &[]);
        scene.forget();
        scene.run(&["--resume", "--workers=4", "-H", "max_filter_ratio:0.5"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_resume_is_refused_once_the_ranges_could_differ() {
    on_both_servers(|scene| {
        let other = Scene::new(scene.server.flavour(), DUPLICATE);
        scene.stop_at(3, &[]);
        for (flag, words) in [
            ("--max_byte_per_task=45", "max_byte_per_task has changed"),
            ("--header=column_separator:;", "column_separator has changed"),
            ("--null=x", "null has changed"),
            (&format!("--url={}", other.server.url()), "--url has changed"),
        ] {
            scene.run(&["--resume", flag]).exits(3).says(words);
        }
        scene.write("data.csv", lines(&rows()[1..]));
        scene.run(&["--resume"]).exits(3).says("data.csv has changed");
        std::fs::remove_file(scene.path("data.csv")).unwrap();
        scene.run(&["--resume"]).exits(3).says("data.csv has gone");
        scene.holds_first(30);
        other.holds_first(0);
    });
}

#[test]
fn a_file_that_was_mended_before_anything_loaded_is_loaded_afresh() {
    on_both_servers(|scene| {
        scene.stop_at(0, &[]);
        scene.write("data.csv", lines(&rows()[..55]));
        scene.run(&["--resume"]).exits(0);
        scene.holds_first(55);
    });
}

#[test]
fn a_resume_keeps_to_the_recorded_files_and_names_new_ones() {
    on_both_servers(|scene| {
        scene.server.inject(refuse(3));
        run(&mut scene.in_tens(&["*.csv"])).exits(3);
        scene.write("added.csv", "1,new\n");
        run(&mut scene.in_tens(&["--resume", "./*.csv"])).exits(3).says("added.csv (new)").says("--feed");
        let again = run(&mut scene.in_tens(&["--resume", "*.csv"])).exits(3).says("added.csv (new)");
        assert!(again.result().get("ResumeCommand").is_none());
        scene.holds_all();
    });
}

#[test]
fn the_printed_command_finishes_the_load_in_a_shell() {
    let names =
        [&b"it's a \"$HOME\" `x` \\.csv"[..], b"-dash;&|.csv", b"line\nbreak\t\x1b.csv", b"\xff\xe8\x8c\xb6 [1]*.csv"];
    for_both_servers(|flavour| {
        let scene = Scene::new(flavour, DUPLICATE);
        scene.server.set_user("root", "s3cr$t 'pw'");
        let headers = ["-H", "column_separator:|", "-H", "columns:`id`,`v`", "-H", "where:v != 'v150'"];
        let mut command = scene.in_tens(&[&["--header=", "-p", "s3cr$t 'pw'"], &headers[..], &["--"]].concat());
        for (name, part) in names.map(OsStr::from_bytes).iter().zip(rows().chunks(25)) {
            scene.write(name, lines(part).replace(',', "|"));
            command.arg(name);
        }
        scene.server.inject(refuse(2));
        let failed = run(&mut command).exits(3);
        let resume = failed.result()["ResumeCommand"].as_str().unwrap().to_owned();
        assert!(!failed.says(&resume).to_string().split_once("stdout:").unwrap().1.contains("s3cr"));
        assert!(!scene.ledger().text().contains("s3cr"));

        run(scene.command_of("sh").args(["-c", &resume]).env("STREAMLOADER_PASSWORD", "s3cr$t 'pw'")).exits(0);
        assert_eq!(scene.sorted_rows(), sorted(rows().into_iter().filter(|row| row != "150,v150").collect()));
    });
}

#[test]
fn a_resume_does_not_feed_a_column_that_has_gone() {
    for_both_servers(|flavour| {
        let scene = scene_of(flavour, DUPLICATE);
        scene.stop_at(3, &[]);
        scene.server.sql("DROP TABLE d.t");
        scene.server.create_table("d.t", "(id INT, renamed STRING) DUPLICATE KEY(id)");
        scene.run(&["--resume"]).exits(3).says("which the table no longer has");
        assert!(scene.rows().is_empty());
    });
}
