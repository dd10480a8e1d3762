//! Standard input and FIFOs, and the memory that their ranges take.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use standin::{Fault, Flavour};

use crate::kit::{PAIRS, assert_same, csv, gzip, pairs, plain_csv, scenes, stored};
use crate::support::{Scene, start};

#[test]
fn standard_input_is_inferred_like_a_file() {
    for scene in scenes(PAIRS) {
        scene.load_stdin(&["-"], "\u{feff}v;id\r\n\"a;\";1").exits(0);
        scene.load_stdin(&["-"], gzip(r#"[{"ID":2,"v":"b"}]"#)).exits(0);
        scene.load_stdin(&["-"], "").exits(0);

        assert_eq!(stored(&scene), ["1¦a;", "2¦b"]);
        assert_eq!(scene.server.uploads().len(), 2);
    }
}

#[cfg(unix)]
#[test]
fn fifos_load_beside_files_each_with_its_own_header() {
    for scene in scenes(PAIRS) {
        assert!(scene.command_of("mkfifo").args(["a", "c"]).status().unwrap().success());
        scene.write("b", "2,b\n");
        let fifos = [(scene.path("a"), b"id,v\n1,a".to_vec()), (scene.path("c"), gzip("v,id\nc,3\n"))];
        let writer = thread::spawn(|| fifos.map(|(path, content)| std::fs::write(path, content).unwrap()));

        scene.load(&["a", "b", "c"]).exits(0);

        writer.join().unwrap();
        assert_eq!(stored(&scene), ["1¦a", "2¦b", "3¦c"]);
    }
}

#[test]
fn a_pipe_is_read_no_further_than_max_memory_while_the_server_is_busy() {
    let content = plain_csv(400_000);
    let scene = Scene::new(Flavour::Doris, PAIRS);
    scene.server.inject(Fault::stall_before_commit().times(4));
    let flags = ["--max-memory=512K", "--max_byte_per_task=128K", "--workers=8", "--queue_size=99", "-"];
    let mut running = start(scene.command(&flags).stdin(Stdio::piped()));
    let (mut stdin, written) = (running.child.stdin.take().unwrap(), AtomicUsize::new(0));

    let written_while_busy = thread::scope(|scope| {
        scope.spawn(|| {
            for chunk in content.as_bytes().chunks(4096) {
                stdin.write_all(chunk).unwrap();
                written.fetch_add(chunk.len(), SeqCst);
            }
        });
        scene.server.wait_for_stalls(4);
        let written = written.load(SeqCst);
        scene.server.release_stalls();
        written
    });
    drop(stdin);

    running.wait().exits(0);
    // The pipe itself holds up to 1 MiB.
    assert!(written_while_busy < 2 << 20, "{written_while_busy}");
    assert!(scene.server.peak_uploads() <= 4);
    assert_same(&stored(&scene), &pairs(1..=400_000), "");
}

#[test]
fn a_record_longer_than_max_memory_still_loads() {
    let value = "x\n".repeat(30_000);
    for scene in scenes(PAIRS) {
        scene.load_stdin(&["--max-memory=1K", "-"], format!("1,a\n2,\"{value}\"\n3,c\n")).exits(0);

        assert_same(&stored(&scene), &["1¦a".to_owned(), format!("2¦{value}"), "3¦c".to_owned()], "");
    }
}

#[test]
fn a_pipe_that_fails_midway_says_which_lines_are_in() {
    for scene in scenes(PAIRS) {
        scene.server.inject(Fault::cut_body_at(1).for_label("_1").always());
        let flags = ["--max_byte_per_task=10", "--workers=1", "--auto_retry_times=1", "-"];

        scene.load_stdin(&flags, plain_csv(6)).exits(3).says("in the table: - lines 1-2").says("cannot be resumed");

        assert_eq!(stored(&scene), pairs(1..=2));
    }
}

#[test]
fn encodings_go_by_the_names_that_windows_and_python_give_them() {
    let cases: [(&str, &[u8], &str); 8] = [
        ("cp936", b"1,\xd6\xd0\n", "中"),
        ("CP932", b"1,\x95\x5c\n", "表"),
        ("cp949", b"1,\x8c\x63\n", "똠"),
        ("cp950", b"1,\xa4\xa4\n", "中"),
        ("latin-1", b"1,caf\xe9\n", "café"),
        ("utf16", b"1\0,\0\xe9\0\n\0", "é"),
        ("utf-8-sig", b"\xef\xbb\xbf1,\xc3\xa9\n", "é"),
        ("ascii", b"1,cafe\n", "cafe"),
    ];
    for (name, content, value) in cases {
        csv(content).with(&["--encoding", name]).loads(&[format!("1¦{value}")]);
    }
}

#[test]
fn under_ascii_any_other_byte_makes_a_bad_record() {
    for name in ["ascii", "US-ASCII", "ANSI_X3.4-1968"] {
        csv("1,tea\n2,café\n").with(&["--encoding", name]).stops(&["line 2", "not valid in the file's encoding"]);
    }
}
