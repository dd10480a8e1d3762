//! `--log_filename` and its rotation.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use standin::Flavour;

use crate::setting::*;
use crate::support::{Scene, sorted};

fn read(scene: &Scene, name: &str) -> String {
    fs::read_to_string(scene.path(name)).unwrap()
}

fn log_names(scene: &Scene) -> Vec<String> {
    sorted(
        fs::read_dir(scene.path("logs"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect(),
    )
}

#[test]
fn the_log_moves_to_a_file_in_the_go_tools_form_and_is_appended_to() {
    let scene = stocked(Flavour::Doris);

    let finished = assert_loaded_once(&scene, scene.load(&["--log_filename=new/load.log", "a.csv"]));
    assert_eq!(finished.stderr, "");
    scene.load(&["--log_filename=new/load.log", "--log_also_to_stderr", "a.csv"]).exits(0).says("loaded 5000 rows");

    let log = read(&scene, "new/load.log");
    assert_eq!(log.matches("level=info msg=loaded 5000 rows").count(), 2, "{log}");
    let undated = log.replace(|character: char| character.is_ascii_digit(), "0");
    assert!(undated.lines().all(|line| line.starts_with("time=0000-00-00 00:00:00 level=")), "{log}");
}

#[test]
fn the_reason_for_a_failure_is_in_the_file_and_on_standard_error() {
    let scene = scene(Flavour::Doris);

    scene.load(&["--log_filename=log", "missing.csv"]).exits(1).says("error: missing.csv");

    assert!(read(&scene, "log").contains("level=error msg=missing.csv"));
}

#[test]
fn a_log_of_100_megabytes_is_set_aside_whole() {
    let scene = stocked(Flavour::Doris);
    let nearly_full = (100 << 20) - 10;
    File::create(scene.write("logs/load.log", "")).unwrap().set_len(nearly_full).unwrap();

    scene.load(&["--log_filename=logs/load.log", "a.csv"]).exits(0);

    let [rotated, _] = log_names(&scene).try_into().unwrap();
    assert!(rotated.starts_with("load-2") && rotated.ends_with(".log"), "{rotated}");
    assert_eq!(scene.path("logs").join(rotated).metadata().unwrap().len(), nearly_full);
    assert!(read(&scene, "logs/load.log").starts_with("time="));
}

#[test]
fn only_the_30_newest_old_logs_are_kept_and_only_for_a_week() {
    let scene = stocked(Flavour::Doris);
    let rotated: Vec<String> = (10..45).map(|second| format!("load-2020-01-01T00-00-{second}.000.log")).collect();
    let others = ["load-notes.log", "load.log", "other-2020-01-01T00-00-00.000.log"].map(String::from);
    for name in rotated.iter().chain(&others) {
        let days = if rotated[..34].contains(name) { 6 } else { 8 };
        let file = File::create(scene.write(format!("logs/{name}"), "")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
    }

    scene.load(&["--log_filename=logs/load.log", "a.csv"]).exits(0);

    assert_eq!(log_names(&scene), [&rotated[5..34], &others].concat());
}
