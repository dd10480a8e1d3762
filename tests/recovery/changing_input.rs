//! Input that changes or breaks off during the load.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use standin::{Action, Fault, Point};

use crate::kit::*;
use crate::support::{lines, run, start};

/// Ranges of 30,000 of these are large enough to be mapped.
fn many_rows() -> Vec<String> {
    (100_000..190_000).map(|id| format!("{id},vv")).collect()
}

fn writable(path: &Path) -> File {
    File::options().write(true).open(path).unwrap()
}

#[test]
fn a_file_that_changes_stops_the_load_and_nothing_read_since_commits() {
    type Change = fn(&Path);
    let changes: [(&str, Change); 5] = [
        ("was truncated", |path| writable(path).set_len(5).unwrap()),
        ("grew", |path| File::options().append(true).open(path).unwrap().write_all(b"1,new\n").unwrap()),
        ("was modified", |path| {
            writable(path).write_all_at(b"XX", 500_007).unwrap();
            writable(path).set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }),
        ("was replaced", |path| {
            let twin = path.with_extension("new");
            fs::copy(path, &twin).unwrap();
            writable(&twin).set_modified(fs::metadata(path).unwrap().modified().unwrap()).unwrap();
            fs::rename(twin, path).unwrap();
        }),
        ("was removed", |path| fs::remove_file(path).unwrap()),
    ];
    for_both_servers(|flavour| {
        for (words, change) in changes {
            let scene = scene_of(flavour, DUPLICATE);
            let path = scene.write("data.csv", lines(&many_rows()));
            scene.server.inject(Fault::stall_before_continue().for_label("_1"));
            let running = start(&mut scene.data(&["--max_byte_per_task=300000"]));
            scene.server.wait_for_stalls(1);
            change(&path);
            scene.server.release_stalls();
            let failed = running.wait().exits(3).says(words).says("in the table: data.csv");
            assert!(failed.result().get("ResumeCommand").is_none());
            assert!(scene.rows() == many_rows()[..30_000], "it {words}");
        }
    });
}

#[test]
fn an_atomic_load_of_a_file_that_grew_after_its_last_range_commits_nothing() {
    on_both_servers(|scene| {
        scene.server.inject(Fault::stall_before_reply().for_label("_9"));
        let running = start(&mut scene.data(&["--atomic"]));
        scene.server.wait_for_stalls(1);
        scene.write("data.csv", lines(&rows()) + "1,new\n");
        scene.server.release_stalls();
        running.wait().exits(1).says("grew");
        scene.holds_first(0);
    });
}

#[test]
fn a_pipe_is_retried_from_memory_and_says_what_is_in_when_it_fails() {
    on_both_servers(|scene| {
        let flags = ["--max_byte_per_task=90", "--workers=1", "--auto_retry_interval=0", "-"];
        scene.server.inject(Fault::cut_body_at(40).for_label("_1"));
        scene.server.inject(Fault::new(Point::BeforeReply, Action::HangUp).for_label("_2"));
        scene.server.inject(refuse(4));
        scene.load_stdin(&flags, lines(&rows())).exits(3).says("lines 1-40").says("cannot be resumed");
        scene.load_stdin(&[&["--resume"], &flags[..]].concat(), lines(&rows())).exits(1).says("no ledger");
        scene.holds_first(40);
    });
}

#[test]
fn a_compressed_pipe_that_breaks_off_commits_only_whole_records() {
    on_both_servers(|scene| {
        let whole = gzip(lines(&many_rows()));
        let failed = scene.load_stdin(&["--max_byte_per_task=100000", "--workers=1", "-"], &whole[..whole.len() - 999]);
        let loaded = failed.exits(3).result()["LoadedRows"].as_u64().unwrap() as usize;
        assert!(loaded > 0 && scene.rows() == many_rows()[..loaded]);
    });
}

#[test]
fn a_checksum_that_fails_at_the_end_is_too_late_unless_the_load_is_atomic() {
    on_both_servers(|scene| {
        let mut damaged = gzip(lines(&many_rows()));
        let checksum = damaged.len() - 8;
        damaged[checksum] ^= 1;
        scene.write("data.gz", damaged);
        run(&mut scene.in_tens(&["--max_byte_per_task=100000", "--atomic", "data.gz"])).exits(1).says("data.gz");
        scene.holds_first(0);
        run(&mut scene.in_tens(&["--max_byte_per_task=100000", "data.gz"])).exits(3).says("data.gz");
        assert!(many_rows()[..80_000].starts_with(&scene.rows()));
    });
}
