//! Each command has its own flags and its own help.

use standin::{Action, Fault, Flavour, Point};

use crate::setting::*;
use crate::support::{Finished, Scene, run};

/// The binary with a server and a database, but no table.
fn in_database(scene: &Scene, arguments: &[&str]) -> std::process::Command {
    scene.bare(&[arguments, &["--url", &scene.server.url(), "--db=d"]].concat())
}

fn flags_in_help(help: &Finished) -> Vec<String> {
    let entries = help.text().lines().filter(|line| line.starts_with("  -")).map(str::to_owned).collect::<Vec<_>>();
    entries.iter().filter_map(|line| line.split(' ').find(|word| word.starts_with("--")).map(str::to_owned)).collect()
}

#[test]
fn a_flag_that_a_command_would_ignore_is_refused_before_any_request() {
    let scene = stocked(Flavour::Doris);
    for arguments in [
        &["sql", "--dry-run", "DROP TABLE t"][..],
        &["--dry-run", "sql", "DROP TABLE t"],
        &["sql", "DROP TABLE t", "--atomic"],
        &["sql", "-H", "timezone:UTC", "SELECT 1"],
        &["cancel", "--dry-run", "job"],
        &["cancel", "--label=job", "other"],
        &["status", "--wait", "job"],
        &["unloaded", "--table=t", "--wait", "a.csv"],
    ] {
        run(&mut in_database(&scene, arguments)).exits(2).says("would ignore it");
    }
    assert!(scene.server.requests().is_empty());
}

#[test]
fn unloaded_takes_the_flags_of_its_load_but_no_dry_run() {
    let scene = stocked(Flavour::Doris);
    let flags = ["--label=job", "--resume", "--workers=1", "--compress", SMALL_RANGES, "a.csv"];
    scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
    scene.load(&flags).exits(3);

    scene.load(&[&["unloaded", "--dry-run"], &flags[..]].concat()).exits(2).says("--dry-run belongs to a load");

    let rest = scene.load(&[&["unloaded"], &flags[..]].concat()).exits(0);
    assert_eq!(rest.text().lines().count() + scene.rows().len(), ROWS);
}

#[test]
fn the_help_of_a_command_lists_its_own_flags() {
    let scene = scene(Flavour::Doris);
    for (command, own, foreign) in [
        ("sql", "--wait", "--dry-run"),
        ("status", "--shard", "--workers"),
        ("cancel", "--url", "--wait"),
        ("unloaded", "--only", "--dry-run"),
    ] {
        let help = run(&mut scene.bare(&[command, "--help"])).exits(0);

        let flags = flags_in_help(&help);
        assert!(flags.iter().any(|flag| flag == own) && !flags.iter().any(|flag| flag == foreign), "{help}");
        assert!(help.text().contains(&format!("  streamloader {command} ")), "{help}");
        assert_eq!(help.text().lines().find(|line| line.chars().count() >= 80), None);
        for other_way in [["help", command], ["--help", command], [command, "-h"]] {
            assert_eq!(run(&mut scene.bare(&other_way)).exits(0).text(), help.text());
        }
    }
}

#[test]
fn plain_flags_state_the_separator_the_quote_and_the_lines_to_skip() {
    for scene in scenes() {
        scene.write("a.txt", "Sales\nJanuary\n1~'tea~green'\n2~rice\n");
        scene.write("b.txt", "3,\"milk\"\n");
        scene.write("c.txt", "4\tsalt, fine\n");

        scene.load(&["--separator", "~", "--quote", "'", "--skip-lines", "2", "a.txt"]).exits(0);
        scene.load(&["--separator=,", "--quote=", "b.txt"]).exits(0);
        scene.load(&[r"--separator=\t", "c.txt"]).exits(0);

        assert_eq!(scene.sorted_rows(), ["1,tea~green", "2,rice", "3,\"milk\"", "4,salt, fine"]);
    }
}

#[test]
fn the_table_names_its_database_only_where_db_is_absent() {
    let scene = stocked(Flavour::Doris);

    scene.load(&["--table=d.t", "a.csv"]).exits(1).says("check --db and --table");

    assert_loaded_once(&scene, run(&mut scene.bare(&["--url", &scene.server.url(), "--table=d.t", "a.csv"])));
}

#[cfg(target_os = "linux")]
#[test]
fn a_script_whose_rows_cannot_be_written_does_not_claim_that_nothing_ran() {
    let scene = scene(Flavour::Doris);
    let script = "INSERT INTO t VALUES (1, 'a');\nSELECT * FROM t;\nINSERT INTO t VALUES (2, 'b')";
    let full = std::fs::File::create("/dev/full").unwrap();

    run(in_database(&scene, &["sql", script]).stdout(full)).exits(3).says("including the statement at line 2");

    assert_eq!(scene.rows(), ["1,a"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_rollback_counts_even_if_its_report_cannot_be_written() {
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
    scene.load(&["--atomic", "--label=job", "--workers=1", SMALL_RANGES, "a.csv"]).exits(1);
    let full = std::fs::File::create("/dev/full").unwrap();

    run(in_database(&scene, &["cancel", "job"]).stdout(full)).exits(0).says("cannot write");

    assert_no_rows(&scene);
}

#[cfg(unix)]
#[test]
fn status_without_a_label_lists_unfinished_loads_with_commands_that_finish_them() {
    let scene = stocked(Flavour::Doris);
    let status = |flags: &[&str]| run(&mut scene.bare(&[&["status"], flags].concat())).exits(0);
    status(&[]).says("no unfinished load");
    scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
    scene.load(&["--label=job", "--workers=1", SMALL_RANGES, "a.csv"]).exits(3);
    let requests = scene.server.requests().len();

    let listed = status(&[]).result();

    assert_eq!([&listed["Label"], &listed["Table"], &listed["State"]], ["job", "d.t", "STOPPED"]);
    assert_eq!(listed["LoadedRows"], scene.rows().len());
    assert_eq!(status(&["--table=d.other"]).text(), "");
    assert_eq!(scene.server.requests().len(), requests);
    let [directory, command] = ["Directory", "Command"].map(|key| listed[key].as_str().unwrap());
    assert_loaded_once(&scene, run(scene.command_of("sh").current_dir(directory).args(["-c", command])));
    assert_eq!(status(&[]).text(), "");
}
