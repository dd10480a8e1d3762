//! `streamloader status` and `streamloader cancel`.

use std::io::{Read, Write};
use std::net::TcpStream;

use standin::{Action, Fault, Flavour, LabelState, Node, Point};

use crate::setup::{BOTH, client_with, command, json_lines, scene};
use crate::support::{Finished, Scene, lines, numbered_rows, start};

fn states(finished: &Finished) -> Vec<String> {
    json_lines(finished).iter().map(|row| format!("{} {}", row["Label"], row["State"]).replace('"', "")).collect()
}

fn visible(id: &str, ranges: impl Iterator<Item = usize>) -> Vec<String> {
    ranges.map(|range| format!("{id}_{range} VISIBLE")).collect()
}

/// Begins another program's load of one row, which commits once `finish` has sent it.
fn begin(scene: &Scene, label: &str) -> TcpStream {
    let mut socket = TcpStream::connect(scene.server.address_of(Node::Backend(0))).unwrap();
    let head = format!(
        "PUT /api/d/t/_stream_load HTTP/1.1\r\nHost: be\r\nAuthorization: Basic cm9vdDo=\r\nlabel: {label}\r\n\
         Expect: 100-continue\r\nContent-Length: 4\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).unwrap();
    socket.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    socket
}

fn finish(mut socket: TcpStream) {
    socket.write_all(b"1\ta\n").unwrap();
    socket.read_exact(&mut [0]).unwrap();
}

#[test]
fn status_tells_the_state_of_any_label() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        finish(begin(&scene, "done"));
        let _open = begin(&scene, "open");

        let finished = command(&scene, &["status", "done", "open", "never&seen"]).exits(0);

        assert_eq!(states(&finished), ["done VISIBLE", "open RUNNING", "never&seen UNKNOWN"]);
    }
}

#[test]
fn cancel_rolls_back_another_programs_load() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        let open = begin(&scene, "open");

        assert_eq!(states(&command(&scene, &["cancel", "open"]).exits(0)), ["open ABORTED"]);
        finish(open);

        assert!(scene.rows().is_empty(), "{flavour:?}");
        command(&scene, &["cancel", "open"]).exits(0);
    }
}

#[test]
fn cancel_fails_where_there_is_nothing_to_cancel() {
    for flavour in BOTH {
        let scene = scene(flavour);
        finish(begin(&scene, "done"));

        command(&scene, &["cancel", "done"]).exits(1).says("cannot be undone");
        command(&scene, &["cancel", "never"]).exits(1).says("no such label");
        command(&scene, &["cancel"]).exits(2).says("give a label");
        scene.load(&["status", "done", "--db="]).exits(2).says("--db");
        scene.load(&["status", "done", "--db=missing"]).exits(1).says("missing");

        assert_eq!(scene.rows(), ["1,a"]);
    }
}

#[test]
fn status_lists_every_range_under_the_label_of_a_result() {
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.write("a.csv", lines(&numbered_rows(5000)));
        let result = scene.load(&["--max_byte_per_task=9K", "a.csv"]).exits(0).result();
        let id = result["Label"].as_str().unwrap();

        assert_eq!(states(&command(&scene, &["status", id]).exits(0)), visible(id, 0..6));
    }
}

#[test]
fn cancel_rolls_back_the_open_ranges_and_leaves_those_that_committed() {
    for flavour in BOTH {
        let scene = scene(flavour);
        finish(begin(&scene, "job_0"));
        let open = [begin(&scene, "job_1"), begin(&scene, "job_3")];

        let finished = command(&scene, &["cancel", "job"]).exits(0).says("stay in the table");
        open.into_iter().for_each(finish);

        assert_eq!(states(&finished), ["job_0 VISIBLE", "job_1 ABORTED", "job_3 ABORTED"]);
        assert_eq!(scene.rows(), ["1,a"]);
    }
}

#[test]
fn cancel_frees_what_a_killed_atomic_load_had_staged() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        scene.write("a.csv", lines(&numbered_rows(5000)));
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_2"));
        let loader =
            start(&mut scene.command(&["--atomic", "--label=job", "--workers=1", "--max_byte_per_task=9K", "a.csv"]));
        scene.server.wait_for_stalls(1);
        drop(loader);

        let before = states(&command(&scene, &["status", "job"]).exits(0));
        if flavour == Flavour::Doris2023 {
            command(&scene, &["cancel", "job"]).exits(1).says("add --table");
            command(&scene, &["cancel", "job", "--table=t"]).exits(0);
        } else {
            command(&scene, &["cancel", "job"]).exits(0);
        }

        assert_eq!(before[..2], ["job_0 PRECOMMITTED", "job_1 PRECOMMITTED"]);
        assert!(scene.server.labels().iter().all(|(_, state)| *state == LabelState::Aborted), "{flavour:?}");
        assert!(scene.rows().is_empty());
    }
}

#[test]
fn a_long_load_is_found_after_its_first_labels_are_forgotten() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let client = client_with(&scene, |config| (config.range_bytes_max, config.workers) = (4, 1));
        client.with_label("job").unwrap().load_bytes("1,a\n".repeat(400).as_bytes()).unwrap();

        for (evicted, first) in [(100, 100), (200, 300)] {
            scene.server.evict_oldest_labels(evicted);
            assert_eq!(states(&command(&scene, &["status", "job"]).exits(0)), visible("job", first..400));
        }
    }
}

#[test]
fn the_ranges_of_a_shard_are_found_however_far_apart() {
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.write("a.csv", "1,a\n".repeat(300));
        let load = |label, shard| scene.load(&[label, shard, "--max_byte_per_task=4", "a.csv"]).exits(0);
        load("--label=near", "--shard=45/50");
        load("--label=far", "--shard=70/100");

        assert_eq!(states(&command(&scene, &["status", "near"])), visible("near", (45..300).step_by(50)));
        assert_eq!(
            states(&command(&scene, &["status", "far", "--shard=70/100"])),
            visible("far", (70..300).step_by(100))
        );
    }
}
