//! The ledger's file when it is torn, damaged, full, read-only, locked or old.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use standin::Fault;

use crate::kit::*;
use crate::ledger_file::LedgerFile;
use crate::support::{BINARY, Scene, lines, run, start};

#[test]
fn a_crash_within_any_line_of_the_ledger_is_resumed() {
    for_both_servers(|flavour| {
        let whole = scene_of(flavour, DUPLICATE);
        // A finished ledger is compacted, so this one stops before its last range.
        whole.stop_at(9, &["--label=l"]);
        let ends: Vec<u64> = whole.ledger().text().match_indices('\n').map(|(at, _)| at as u64).collect();
        // The four lines that begin it, those of the first two ranges, and the last two.
        for limit in [&ends[..10], &ends[ends.len() - 2..]].concat().iter().flat_map(|&end| [end - 5, end]) {
            let scene = scene_of(flavour, DUPLICATE);
            let crashed = run(limit_file_size(&mut scene.data(&["--label=l"]), limit, AtLimit::Dies));
            assert_eq!(crashed.code, None, "{crashed}");
            scene.run(&["--label=l", "--resume"]).exits(0);
            scene.holds_all();
            assert_eq!(scene.ledger().entries().last().unwrap()["summary"]["totals"]["ranges"], 10);
        }
    });
}

#[test]
fn a_ledger_damaged_before_its_end_is_trusted_for_nothing() {
    on_both_servers(|scene| {
        scene.stop_at(3, &[]);
        let ledger = scene.ledger();
        fs::write(&ledger.0, ledger.text().replacen("committed", "commuted!", 1)).unwrap();
        for flags in [&[][..], &["--resume"]] {
            assert_eq!(scene.run(flags).exits(3).says("line 7 is damaged").result()["Outcome"], "Unknown");
            scene.holds_first(30);
        }
        scene.server.sql("TRUNCATE TABLE d.t");
        scene.run(&["--restart"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_disk_that_fills_up_stops_the_load_until_there_is_room() {
    on_both_servers(|scene| {
        run(limit_file_size(&mut scene.data(&[]), 3000, AtLimit::Fails)).exits(3).says("cannot be written");
        let loaded = scene.rows().len();
        assert!((10..100).contains(&loaded), "{loaded}");
        run(limit_file_size(&mut scene.data(&["--resume"]), 0, AtLimit::Fails)).exits(3).says("make room");
        scene.holds_first(loaded);
        scene.run(&["--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn with_nowhere_to_keep_a_ledger_the_load_runs_and_says_what_is_in() {
    let ways: [fn(&mut Command) -> &mut Command; 3] = [
        |command| command.arg("--state-dir=data.csv/state"),
        |command| command.env_remove("STREAMLOADER_STATE_DIR"),
        |command| limit_file_size(command, 100, AtLimit::Fails),
    ];
    for_both_servers(|flavour| {
        for without_ledger in ways {
            let scene = scene_of(flavour, DUPLICATE);
            scene.server.inject(Fault::lose_reply_after_commit());
            scene.server.inject(refuse(3));
            let failed = run(without_ledger(&mut scene.data(&[]))).exits(3).says("in the table: data.csv lines 1-30");
            assert!(failed.says("cannot be resumed").result().get("ResumeCommand").is_none());
            scene.server.sql("TRUNCATE TABLE d.t");
            run(without_ledger(&mut scene.data(&[]))).exits(0);
            scene.holds_all();
        }
    });
}

/// Permissions do not bind root, so root runs a copy of the binary as nobody.
fn unprivileged(scene: &Scene, flags: &[&str]) -> Command {
    let mut command = scene.data(flags);
    // SAFETY: it has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        fs::set_permissions(scene.path(""), Permissions::from_mode(0o755)).unwrap();
        // A copy made by this process could still be open for writing in another thread's child.
        run(scene.command_of("cp").args([BINARY, "loader"])).exits(0);
        let mut copy = scene.command_of(scene.path("loader"));
        copy.args(command.get_args()).uid(65534).gid(65534);
        command = copy;
    }
    command
}

#[test]
fn a_read_only_ledger_still_refuses_a_rerun() {
    on_both_servers(|scene| {
        scene.stop_at(3, &[]);
        fs::set_permissions(scene.ledger().0, Permissions::from_mode(0o444)).unwrap();
        run(&mut unprivileged(scene, &[])).exits(3).says("would double its rows");
        run(&mut unprivileged(scene, &["--resume"])).exits(3).says("make it writable");
        scene.holds_first(30);
    });
}

#[test]
fn a_second_run_of_a_load_is_turned_away_while_the_first_lasts() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::stall_before_commit().for_label("_3"));
        let first = start(&mut scene.data(&[]));
        scene.server.wait_for_stalls(1);
        for flags in [&[][..], &["--resume"], &["--restart"]] {
            // Exit 1 would tell a scheduler that the load can simply be repeated.
            scene.run(flags).exits(3).says("another run of this load");
        }
        scene.server.release_stalls();
        first.wait().exits(0);
        scene.holds_all();
    });
}

#[test]
fn only_ledgers_that_guard_nothing_are_pruned_after_thirty_days() {
    on_both_servers(|scene| {
        let mut kept = Vec::new();
        for (name, is_labelled, stops_at, days, is_kept) in [
            ("a", false, None, 31, false),
            ("b", false, None, 29, true),
            ("c", false, Some(3), 400, true),
            ("d", false, Some(0), 31, false),
            ("e", true, None, 400, true),
        ] {
            stops_at.into_iter().for_each(|range| scene.server.inject(refuse(range)));
            scene.write(name, lines(&rows()));
            run(scene.in_tens(&[name]).args(is_labelled.then_some("--label=e")));
            let is_its = |ledger: &LedgerFile| ledger.text().contains(&format!(r#""name":"{name}""#));
            let ledger = LedgerFile::all(scene).into_iter().find(is_its).unwrap();
            let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            File::open(&ledger.0).unwrap().set_modified(then).unwrap();
            kept.push((ledger, is_kept));
        }
        scene.run(&[]).exits(0);
        kept.iter().for_each(|(ledger, is_kept)| assert_eq!(ledger.0.exists(), *is_kept));
        scene.server.sql("TRUNCATE TABLE d.t");
        scene.server.evict_all_labels();
        run(&mut scene.in_tens(&["--resume", "c"])).exits(0);
        run(&mut scene.in_tens(&["--label=e", "--resume", "e"])).exits(0);
        assert_eq!(scene.rows(), rows()[30..]);
    });
}

#[test]
fn a_ledger_that_may_not_be_read_stops_the_load() {
    on_both_servers(|scene| {
        scene.stop_at(3, &[]);
        for (path, mode) in [(scene.ledger().0, 0o644), (scene.path("state"), 0o755)] {
            fs::set_permissions(&path, Permissions::from_mode(0o000)).unwrap();
            for flags in [&[][..], &["--resume"]] {
                run(&mut unprivileged(scene, flags)).exits(3).says("cannot be read");
            }
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        }
        scene.holds_first(30);
    });
}

#[test]
fn a_finished_ledger_has_one_entry_for_each_file() {
    on_both_servers(|scene| {
        scene.write("other.csv", "1,other\n");
        run(&mut scene.in_tens(&["--state-dir=state/new/below", "data.csv", "other.csv"])).exits(0);
        let path =
            fs::read_dir(scene.path("state/new/below")).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
        let entries = LedgerFile(path[0].clone()).entries();
        let kinds: Vec<&str> =
            entries[1..].iter().map(|entry| entry.as_object().unwrap().keys().next().unwrap().as_str()).collect();
        assert_eq!((path.len(), kinds), (1, vec!["terms", "shape", "file", "file", "summary"]));
        let crc = crc32fast::hash(lines(&rows()).as_bytes());
        assert_eq!(entries[3]["file"]["loaded"], serde_json::json!([[0, 900, crc]]));
    });
}
