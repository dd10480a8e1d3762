//! The result object, the closing lines, progress and the environment.

use standin::{Action, Fault, Flavour, Point, Privilege};

use crate::setting::*;
use crate::support::{Finished, run};

pub fn keys(finished: &Finished) -> Vec<String> {
    finished.text().lines().filter_map(|line| Some(line.strip_prefix("\t\"")?.split_once('"')?.0.to_owned())).collect()
}

const KEYS: &str = "Status TotalRows FailLoadRows LoadedRows FilteredRows UnselectedRows LoadBytes LoadTimeMs \
    LoadFiles Label Server Ranges Estimated SentRows RoundedValues Warnings";

#[test]
fn the_result_starts_with_the_go_tools_nine_keys_in_their_order() {
    for scene in stocked_scenes() {
        let finished = assert_loaded_once(&scene, scene.load(&["a.csv"]));

        assert_eq!(keys(&finished).join(" "), KEYS);
        let result = finished.result();
        assert_eq!(result["Status"], "Success");
        assert_eq!(result["LoadBytes"], scene.path("a.csv").metadata().unwrap().len());
        assert_eq!(scene.server.committed_labels(), [format!("{}_0", result["Label"].as_str().unwrap())]);
    }
}

#[cfg(unix)]
#[test]
fn a_partial_load_gives_counts_that_add_up_and_a_command_that_finishes_it() {
    for scene in stocked_scenes() {
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));

        let finished = scene.load(&["--source_file=*.csv", "--header=enclose:\"", "-workers=1", SMALL_RANGES]).exits(3);

        assert_eq!(keys(&finished).join(" "), format!("{KEYS} Outcome Error ResumeCommand"));
        let (result, loaded) = (finished.result(), scene.rows().len());
        assert_eq!([&result["Status"], &result["Outcome"]], ["Failed", "PartlyLoaded"]);
        assert_eq!(
            [&result["TotalRows"], &result["LoadedRows"], &result["FailLoadRows"]],
            [ROWS, loaded, ROWS - loaded]
        );
        let command = result["ResumeCommand"].as_str().unwrap();
        finished.says(command);
        assert_loaded_once(&scene, run(scene.command_of("sh").args(["-c", command])));
    }
}

#[test]
fn a_plain_success_says_how_it_read_and_what_it_loaded_and_quiet_says_nothing() {
    let scene = scene(Flavour::Doris);
    scene.write("a.csv", "1,tea\n");

    let finished = scene.load(&["a.csv"]).exits(0).says("reading a.csv as").says("\nloaded 1 row, 6 B, in ");
    assert_eq!(finished.stderr.lines().count(), 2, "{finished}");

    scene.load(&["--dry-run", "a.csv"]).exits(0).says("checked 1 record in ");
    assert_eq!(scene.load(&["-q", "a.csv"]).exits(0).stderr, "");
}

#[test]
fn without_a_terminal_progress_is_plain_lines_that_go_on_while_the_server_is_silent() {
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::stall_before_commit());
    let flags = ["--report_duration=1", "--stall-timeout=3", NO_PAUSE, "a.csv"];

    let finished = assert_loaded_once(&scene, scene.load(&flags));

    assert!(finished.stderr.matches("progress: ").count() >= 2, "{finished}");
    assert!(!finished.stderr.contains(['\r', '\x1b']), "{finished}");
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_progress_is_a_bar_that_fits_and_is_erased_at_the_end() {
    use std::io::{Read, Write};
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let (mut screen, mut line) = (0, 0);
    let window = libc::winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: on success both descriptors are open, and nothing else owns them.
    let [mut screen, line] = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut line, null_mut(), null(), &window), 0);
        [screen, line].map(|descriptor| std::fs::File::from_raw_fd(descriptor))
    };
    let scene = stocked(Flavour::Doris);

    assert_loaded_once(
        &scene,
        run(scene
            .command(&["--limit-rate=40K", "--workers=1", SMALL_RANGES, "a.csv"])
            .stderr(line.try_clone().unwrap())),
    );

    // The end of the output is marked, since other children may have inherited the terminal.
    (&line).write_all(b"\0").unwrap();
    let mut shown = String::new();
    while !shown.ends_with('\0') {
        let mut bytes = [0; 4096];
        let length = screen.read(&mut bytes).unwrap();
        shown += &String::from_utf8_lossy(&bytes[..length]);
    }
    let frames: Vec<&str> = shown.split("\r\x1b[K").collect();
    let [_, bars @ .., last] = &frames[..] else { panic!("{shown:?}") };
    assert!(bars.iter().any(|bar| bar.contains("of 52.8 kB")), "{shown:?}");
    assert!(bars.iter().flat_map(|bar| bar.lines()).all(|line| line.len() < 80), "{shown:?}");
    assert!(last.starts_with("loaded"), "{shown:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_exit_code_speaks_of_the_table_even_if_no_output_can_be_written() {
    let scene = stocked(Flavour::Doris);
    let full = || std::fs::File::create("/dev/full").unwrap();

    run(scene.command(&["a.csv"]).stdout(full()).stderr(full())).exits(0);

    assert_eq!(scene.rows().len(), ROWS);
}

#[test]
fn variables_stand_in_for_flags_and_flags_win() {
    for (user, password, flags) in [("etl", "pw", &[][..]), ("other", "wrong", &["-u", "etl", "-p", "pw"])] {
        let scene = stocked(Flavour::Doris);
        scene.server.set_user("etl", "pw");
        scene.server.grant("etl", Privilege::Load, "d.t");
        let mut command = scene.bare(&[flags, &["--db=d", "--table=t", "a.csv"]].concat());
        command.env("STREAMLOADER_URL", scene.server.url());

        assert_loaded_once(&scene, run(command.env("STREAMLOADER_USER", user).env("STREAMLOADER_PASSWORD", password)));
    }
}

#[test]
fn the_ledger_goes_to_the_first_place_that_is_named() {
    let places = [
        ("HOME", "h/.local/state/streamloader"),
        ("XDG_STATE_HOME", "x/streamloader"),
        ("STREAMLOADER_STATE_DIR", "s"),
    ];
    let scene = stocked(Flavour::Doris);
    let mut command = scene.command(&["a.csv"]);
    run(command.env_remove("STREAMLOADER_STATE_DIR")).exits(0).says("cannot be resumed");

    for (variable, directory) in places {
        run(command.env(variable, scene.path(&directory[..1]))).exits(0);
        assert!(scene.path(directory).is_dir(), "{variable}");
    }
    run(command.arg("--state-dir=f")).exits(0);
    assert!(scene.path("f").is_dir());
}

#[cfg(unix)]
#[test]
fn a_feed_that_stops_at_a_bad_record_goes_on_as_its_message_says() {
    let scene = stocked(Flavour::Doris);
    let flags = ["--label=feed", "--feed", "*.csv"];
    scene.load(&flags).exits(0);
    scene.write("b.csv", "5001,a\n5002,too,many\n");

    let stopped = scene.load(&flags).exits(3).says("mend that record");

    assert!(!stopped.stderr.contains("unloaded"), "{stopped}");
    scene.write("b.csv", "5001,a\n5002,b\n");
    run(scene.command_of("sh").args(["-c", stopped.result()["ResumeCommand"].as_str().unwrap()])).exits(0);
    assert_eq!(scene.rows()[ROWS..], ["5001,a", "5002,b"]);
}
