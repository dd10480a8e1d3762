//! Mistakes get one clear message and the right exit code.

use std::io::Write;
use std::net::TcpListener;

use standin::{Config, Flavour, Node};

use crate::setting::*;
use crate::support::{Finished, Scene, run};

#[track_caller]
fn assert_one_error(finished: Finished, code: i32, words: &str) -> Finished {
    let finished = finished.exits(code).says(words);
    assert_eq!(finished.stderr.matches("error: ").count(), 1, "{finished}");
    assert!(
        !finished.stderr.lines().any(|line| line.contains("warning: ") && !line.contains("only the server checks")),
        "{finished}"
    );
    match code {
        2 => assert!(finished.stdout.is_empty(), "{finished}"),
        _ => assert_eq!(finished.result()["Outcome"], "NothingLoaded"),
    }
    finished
}

#[test]
fn a_bad_command_line_exits_2_before_any_request() {
    let cases: &[(&[&str], &str)] = &[
        (&["--tabel=t"], "unknown flag --tabel; did you mean --table?"),
        (&["--work", "2"], "unknown flag --work"),
        (&["-v"], "unknown flag -v"),
        (&["-uroot"], "write -u NAME"),
        (&["--column_separator=,"], "did you mean --separator?"),
        (&["--columns=a,b"], "write -H columns:VALUE"),
        (&["--overwrite"], "did you mean --replace?"),
        (&["--separator=tab"], r"write --separator '\t'"),
        (&["--max-filter-ratio", "0.1"], "write -H max_filter_ratio:VALUE"),
        (&["--delimiter=,"], "did you mean --separator?"),
        (&["--threads", "4"], "did you mean --workers?"),
        (&["--no_header"], "did you mean --header-row=false?"),
        (&["--header", "b.csv"], "--header-row"),
        (&["--skip-lines=some"], "skip_lines"),
        (&["--workers"], "--workers needs a value"),
        (&["--label", "--dry-run"], "--label needs a value"),
        (&["--workers=many"], "--workers must be a whole number"),
        (&["--compress=yes"], "--compress must be true or false"),
        (&["--limit-rate=fast"], "--limit-rate must be a size"),
        (&["--order=mine"], "one of auto, file, any"),
        (&["--stall-timeout=0"], "above 0"),
        (&["--resume", "--restart"], "contradict"),
        (&["--header=format"], "--header must be name:value?name:value"),
        (&["-H", "format"], "-H must be NAME:VALUE"),
        (&["-H", "column_sepatator:,"], "did you mean 'column_separator'?"),
        (&["-H", "two words:x"], "is not a valid name"),
        (&["-H", "where:a\r\nlabel: b"], "holds a line break"),
        (&["-H", r"line_delimiter:\xZZ"], "the load header 'line_delimiter' must be"),
        (&["-H", "max_filter_ratio:10%"], "a number from 0 to 1"),
        (&["-H", "format:xml"], "the load header 'format' must be"),
        (&["-H", "two_phase_commit:true"], "use --atomic"),
        (&["-H", "content-length:1"], "is set by the loader"),
        (&["--label=a b"], "the label 'a b' must be"),
        (&["--encoding=klingon"], "no known encoding"),
        (&["--url=fe:8030"], "as in http://fe:8030"),
        (&["--url="], "give --url"),
        (&["--table="], "--table"),
        (&["--password-file=missing"], "--password-file missing"),
        (&["--log_filename=a.csv/log"], "--log-filename a.csv/log"),
        (&["--wait"], "--wait belongs to `streamloader sql`"),
        (&["--only=a.csv"], "--only belongs to `streamloader unloaded`"),
    ];
    let scene = stocked(Flavour::Doris);
    for (flags, words) in cases {
        assert_one_error(scene.load(&[&["a.csv"], *flags].concat()), 2, words);
    }
    assert_one_error(scene.load(&[]), 2, "nothing to load");
    assert_one_error(run(&mut scene.bare(&[])), 2, "streamloader --url URL");
    assert!(scene.server.requests().is_empty());
}

#[test]
fn a_source_that_is_missing_stops_the_whole_load_before_any_request() {
    let scene = stocked(Flavour::Doris);
    scene.write("hollow/_SUCCESS", "");
    for (source, words) in [
        ("missing.csv", "missing.csv: cannot open it"),
        ("*.tsv", "*.tsv: no file matches the pattern"),
        ("hollow", "hollow: the directory holds no file to load"),
        ("[a", "no valid pattern"),
    ] {
        assert_one_error(scene.load(&["a.csv", source]), 1, words);
    }
    assert!(scene.server.requests().is_empty());
}

#[test]
fn a_wrong_login_or_name_is_not_retried() {
    let cases: [(&[&str], &str); 5] = [
        (&["-p", "wrong"], "check the user"),
        (&["-u", "nobody"], "check the user"),
        (&["-u", "reader"], "grants"),
        (&["--table=missing"], "check --db and --table"),
        (&["--db=missing"], "check --db and --table"),
    ];
    for scene in stocked_scenes() {
        scene.server.set_user("reader", "");
        for url in [scene.server.url(), scene.server.backend_url()] {
            for (flags, words) in cases {
                assert_one_error(scene.load(&[flags, &["--url", &url, SMALL_RANGES, "a.csv"]].concat()), 1, words);
            }
        }
        assert_no_rows(&scene);
    }
}

#[test]
fn a_dead_server_is_given_up_by_itself() {
    let scene = stocked(Flavour::Doris);
    scene.server.take_down(Node::Frontend(0));
    let words = format!("cannot reach {}", scene.server.address_of(Node::Frontend(0)));

    assert_one_error(scene.load(&["a.csv"]), 1, &words).says("check --url");
}

#[test]
fn a_port_that_serves_something_else_is_named_as_such() {
    for (greeting, words) in [
        (&b"J\0\0\0\x0a5.7.99\0"[..], "MySQL port"),
        (b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 5\r\n\r\nhello", "neither Doris nor StarRocks"),
    ] {
        let scene = stocked(Flavour::Doris);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("--url=http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = stream.write_all(greeting).and_then(|()| std::io::copy(&mut stream, &mut std::io::sink()));
            }
        });

        assert_one_error(scene.load(&[&url, "a.csv"]), 1, words);
    }
}

#[test]
fn a_request_above_the_servers_limit_names_the_flag_that_shrinks_it() {
    for flavour in Flavour::ALL {
        let scene = stocked(Config { body_bytes_max: 20_000, ..Config::new(flavour) });

        scene.load(&["a.csv"]).exits(1).says("lower --max-byte-per-task");

        assert_loaded_once(&scene, scene.load(&[SMALL_RANGES, "a.csv"]));
    }
}

#[test]
fn rows_that_only_the_server_can_fault_are_shown_with_the_reasons_in_its_log() {
    for flavour in Flavour::ALL {
        let scene = Scene::new(flavour, "id INT, v STRING NOT NULL");
        scene.write("a.csv", "1,tea\n4711,\\N\n3,rice\n");

        assert_one_error(scene.load(&["-H", "strict_mode:false", "a.csv"]), 1, "the server refused '")
            .says("4711")
            .says("_load_error_log");
        assert_eq!(scene.server.uploads().len(), 1);
        assert_no_rows(&scene);

        let result = scene
            .load(&["-H", "strict_mode:false", "-H", "max_filter_ratio:0.5", "a.csv"])
            .exits(0)
            .says("4711")
            .result();
        assert_eq!([&result["TotalRows"], &result["LoadedRows"], &result["FilteredRows"]], [3, 2, 1]);
        assert_eq!(scene.rows(), ["1,tea", "3,rice"]);
    }
}

#[test]
fn the_ratio_that_a_message_advises_is_enough() {
    let scene = scene(Flavour::Doris);
    scene.write("a.csv", "1,a\n2,b\nx,c\n4,d\n");

    scene.load(&["--rejects=bad", "a.csv"]).exits(1).says("add -H max_filter_ratio:0.5\n");

    scene.load(&["--rejects=bad", "-H", "max_filter_ratio:0.5", "a.csv"]).exits(0);
    assert_eq!(scene.rows(), ["1,a", "2,b", "4,d"]);
}
