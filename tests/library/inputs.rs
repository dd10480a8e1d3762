//! Bytes, readers, rows and paths are all split, retried and counted alike.

use std::io::{self, Read};

use serde_json::json;
use standin::{Fault, Flavour};
use streamloader::{Cause, Client, Error, Report};

use crate::setup::{BOTH, assert_says, client, client_with, in_small_steps, scene};
use crate::support::{Scene, lines, numbered_rows, sorted};

/// Loads `numbered_rows(count)`.
type Load = fn(&Scene, &Client, usize) -> Result<Report, Error>;

const KINDS: [(&str, Load); 4] = [
    ("bytes", |_, client, count| client.load_bytes(text(count).as_bytes())),
    ("reader", |_, client, count| client.load_reader(Trickle(text(count).as_bytes(), false))),
    ("rows", |_, client, count| client.load_rows((1..=count).map(|id| json!({"id": id, "v": format!("v{id}")})))),
    ("paths", |scene, client, count| client.load_paths([scene.write("a.csv", text(count))])),
];

fn text(count: usize) -> String {
    lines(&numbered_rows(count))
}

/// Yields a few bytes at a time, and is interrupted before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        let length = buffer.len().min(7);
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { self.0.read(&mut buffer[..length]) }
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the tape snapped"))
    }
}

#[test]
fn every_kind_of_input_is_split_retried_and_counted_once() {
    for flavour in Flavour::ALL {
        for (kind, load) in KINDS {
            let scene = scene(flavour);
            scene.server.inject(Fault::cut_body_at(1000).for_label("_0"));
            scene.server.inject(Fault::lose_reply_after_commit().for_label("_1"));
            scene.server.inject(Fault::overload_late().for_label("_2"));
            scene.server.inject(Fault::commit_call_fails_but_commits().for_label("_3"));
            scene.server.inject(Fault::html_without_commit(502).for_label("_4"));

            let report = load(&scene, &client_with(&scene, |config| config.range_bytes_max = 4096), 3000).unwrap();

            assert_eq!(scene.sorted_rows(), sorted(numbered_rows(3000)), "{flavour:?} {kind}");
            assert_eq!((report.total_rows, report.loaded_rows, report.failed_rows), (3000, 3000, 0));
            assert_eq!((report.ranges as usize, scene.server.faults_pending()), (scene.server.commits().len(), 0));
        }
    }
}

#[test]
fn empty_input_succeeds_without_an_upload() {
    for flavour in BOTH {
        for (kind, load) in KINDS {
            let scene = scene(flavour);
            let report = load(&scene, &client(&scene), 0).unwrap();
            assert_eq!((report.total_rows, scene.server.uploads().len()), (0, 0), "{flavour:?} {kind}");
        }
    }
}

#[test]
fn the_last_row_wins_across_ranges_of_a_reader() {
    let versions: String = (1..=3000).map(|version| format!("{},v{version}\n", version % 2)).collect();
    for (flavour, keys) in [(Flavour::Doris, "UNIQUE"), (Flavour::StarRocks, "PRIMARY")] {
        let scene = scene(flavour);
        scene.server.sql("DROP TABLE d.t");
        scene.server.sql(&format!("CREATE TABLE d.t (id INT, v STRING) {keys} KEY (id)"));
        scene.server.inject(Fault::hang_up_before_commit().for_label("_0"));

        client_with(&scene, |config| config.range_bytes_max = 4096).load_reader(versions.as_bytes()).unwrap();

        assert_eq!(scene.sorted_rows(), ["0,v3000", "1,v2999"]);
    }
}

#[test]
fn a_reader_that_fails_leaves_whole_records_and_says_how_many() {
    for flavour in BOTH {
        for count in [0, 3, 200_000] {
            let scene = scene(flavour);
            let cut_short = text(count) + "999999,cut sho";
            let client = client_with(&scene, |config| (config.range_bytes_max, config.workers) = (128 << 10, 1));

            let error = client.load_reader(cut_short.as_bytes().chain(Broken)).unwrap_err();

            assert_says(&error, "the tape snapped");
            assert_eq!(error.problem().cause, Cause::Input);
            assert_eq!(matches!(error, Error::PartlyLoaded(_)), count > 3, "{error:?}");
            assert_eq!(scene.rows(), numbered_rows(error.shortfall().unwrap().report.loaded_rows as usize));
        }
    }
}

#[test]
fn an_atomic_load_of_a_reader_that_fails_leaves_nothing() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let client = client_with(&scene, |config| (config.range_bytes_max, config.atomic) = (128 << 10, true));

        let error = client.load_reader(text(200_000).as_bytes().chain(Broken)).unwrap_err();

        assert!(matches!(error, Error::NothingLoaded(_)), "{error:?}");
        assert!(scene.rows().is_empty());
    }
}

#[test]
fn paths_with_a_ledger_resume_where_they_stopped() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let path = scene.write("a.csv", text(3000));
        let load = |rerun| {
            let client = client_with(&scene, |config| {
                in_small_steps(config);
                (config.state_dir, config.rerun) = (Some(scene.path("state")), rerun);
                config.retry = streamloader::Retry::none();
            });
            client.load_paths([&path])
        };
        scene.server.inject(Fault::overload_late().for_label("_3"));

        assert!(matches!(load(streamloader::Rerun::Plain), Err(Error::PartlyLoaded(shortfall)) if shortfall.resumable));
        assert_eq!(load(streamloader::Rerun::Resume).unwrap().loaded_rows, 3000);

        assert_eq!(scene.rows(), numbered_rows(3000));
    }
}
