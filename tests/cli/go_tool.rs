//! Scripts written for the Go `doris-streamloader` run unchanged, and its failures are gone.

use standin::{Action, Fault, Flavour, Point};

use crate::setting::*;
use crate::support::{lines, numbered_rows, run, sorted};

#[test]
fn every_flag_works_with_one_dash_or_two_and_a_space_or_an_equals_sign() {
    for (dashes, is_joined) in [("-", false), ("-", true), ("--", false), ("--", true)] {
        for scene in stocked_scenes() {
            let url = scene.server.url();
            #[rustfmt::skip]
            let flags = [
                ("source_file", "a.csv"), ("url", &url), ("db", "d"), ("table", "t"), ("u", "root"), ("p", ""),
                ("header", "column_separator:,??Content-Type:text/plain?Expect:100-continue?"), ("timeout", "36000"),
                ("workers", "-1"), ("batch", "4096"), ("batch_byte", "943718400"), ("max_byte_per_task", "9663676416"),
                ("queue_size", "100"), ("disk_throughput", "800"), ("streamload_throughput", "100"),
                ("report_duration", "1"), ("auto_retry", ""), ("auto_retry_times", "3"), ("auto_retry_interval", "60"),
                ("log_filename", ""),
            ];
            let mut command = scene.bare(&[]);
            for (name, value) in flags {
                match is_joined {
                    true => command.arg(format!("{dashes}{name}={value}")),
                    false => command.arg(format!("{dashes}{name}")).arg(value),
                };
            }
            let switches = ["compress=false", "check_utf8", "log_also_to_stderr=F", "debug=0", "version=false"];
            command.args(switches.map(|switch| format!("{dashes}{switch}")));

            let finished = assert_loaded_once(&scene, run(&mut command));

            assert!(!finished.stderr.contains("warning"), "{finished}");
        }
    }
}

#[test]
fn booleans_take_all_of_gos_spellings() {
    for (spellings, codec) in [("1 t T true TRUE True", Some("lz4")), ("0 f F false FALSE False", None)] {
        for spelling in spellings.split(' ') {
            let scene = scene(Flavour::Doris);

            scene.load_stdin(&[&format!("-compress={spelling}"), "-source_file", "-"], "1,a\n").exits(0);

            assert_eq!(sent_header(&scene, "compress_type").as_deref(), codec);
        }
    }
}

#[test]
fn integers_take_gos_bases_and_the_last_of_a_repeated_flag_wins() {
    for (typed, sent) in [("0x20", "32"), ("0100", "64"), ("1_00", "100")] {
        let scene = stocked(Flavour::Doris);
        let flags = ["--timeout=77", "--timeout", typed, "--header=where:id=1", "--header=column_separator:,", "a.csv"];

        assert_loaded_once(&scene, scene.load(&flags)).says("only the last --header counts");

        assert_eq!(sent_header(&scene, "timeout").unwrap(), sent);
    }
}

#[test]
fn a_number_out_of_range_is_a_warning_and_the_default_stays() {
    for flag in
        ["--timeout=-1", "--max_byte_per_task=0", "--queue_size=0", "--auto_retry_times=-1", "--disk_throughput=0"]
    {
        let scene = stocked(Flavour::Doris);
        scene.server.inject(Fault::overload_early());

        assert_loaded_once(&scene, scene.load(&[flag, NO_PAUSE, "a.csv"])).says("the default stays");
    }
}

#[test]
fn zero_retry_times_make_one_attempt() {
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::overload_early());

    scene.load(&["--auto_retry_times=0", "a.csv"]).exits(1);

    assert_eq!(scene.server.uploads().len(), 1);
}

#[test]
fn a_slow_disk_means_one_worker_and_not_none() {
    let scene = stocked(Flavour::Doris);

    assert_loaded_once(&scene, scene.load(&["--disk_throughput=50", SMALL_RANGES, "a.csv"]));

    assert_eq!(scene.server.peak_uploads(), 1);
}

#[test]
fn a_short_timeout_also_ends_the_wait_for_a_reply() {
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::stall_before_commit());

    assert_loaded_once(&scene, scene.load(&["--timeout=2", NO_PAUSE, "a.csv"]));
}

#[test]
fn a_stray_argument_is_a_file_and_the_flags_after_it_count() {
    let scene = scene(Flavour::Doris);
    scene.write("a", "1|a\n");
    scene.write("b", "2|b\n");

    scene.load(&["--compress", "false", "a"]).exits(1).says("write --compress=false");
    scene.load(&["--source_file", "a", "b", "--header=where:id>1"]).exits(0);

    assert_eq!(scene.rows(), ["2,b"]);
}

#[cfg(unix)]
#[test]
fn under_the_go_tools_name_the_result_has_its_prefix() {
    for name in ["doris-streamloader", "doris_streamloader"] {
        let scene = stocked(Flavour::Doris);
        std::os::unix::fs::symlink(crate::support::BINARY, scene.path(name)).unwrap();

        for (source, code, status) in [("a.csv", 0, "Success"), ("missing", 1, "Failed")] {
            let text =
                run(scene.command_of(scene.path(name)).args(scene.command(&[source]).get_args())).exits(code).text();

            assert!(text.starts_with(&format!("Load Result: {{\n\t\"Status\": \"{status}\",\n")), "{text}");
        }
    }
}

#[test]
fn help_and_version_take_the_go_spellings() {
    let scene = scene(Flavour::Doris);
    for (flag, words) in [("-h", "--url URL"), ("-help", "--batch-byte"), ("-version", ", git commit ")] {
        assert!(run(&mut scene.bare(&[flag])).exits(0).text().contains(words), "{flag}");
    }
}

#[test]
fn what_the_go_tool_cut_joined_or_passed_on_loads_with_the_right_values() {
    let array = |id: u32| format!(r#"[{{"id":{id},"v":"a"}}]"#);
    let cases = [
        ("column_separator:,?enclose:\"", ["1,\"a\nb\"\n".to_owned(), "2,\"c,d\"".to_owned()], ["1,a\nb", "2,c,d"]),
        ("column_separator:,", ["1,a\r\n".to_owned(), "2,b\r\n".to_owned()], ["1,a", "2,b"]),
        ("format:json?strip_outer_array:true", [array(1), array(2)], ["1,a", "2,a"]),
    ];
    for (header, files, rows) in cases {
        for scene in scenes() {
            scene.write("1", &files[0]);
            scene.write("2", &files[1]);

            let result = scene.load(&["--source_file=1,2", "--header", header, "--workers=4"]).exits(0).result();

            assert_eq!(scene.sorted_rows(), rows);
            assert_eq!([&result["TotalRows"], &result["FailLoadRows"]], [2, 0]);
        }
    }
}

#[test]
fn a_gzip_file_loads_under_the_compress_type_header() {
    for scene in scenes() {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut encoder, lines(&numbered_rows(ROWS)).as_bytes()).unwrap();
        scene.write("a.gz", encoder.finish().unwrap());

        assert_loaded_once(&scene, scene.load(&["--source_file=a.gz", "--header=compress_type:gz?column_separator:,"]));
    }
}

#[cfg(unix)]
#[test]
fn a_request_from_a_pipe_is_retried_with_the_same_rows() {
    for scene in scenes() {
        scene.server.inject(Fault::cut_body_at(100));

        let finished = scene.load_stdin(&["--source_file=/dev/stdin", NO_PAUSE], lines(&numbered_rows(ROWS)));

        assert_loaded_once(&scene, finished);
    }
}

#[test]
fn a_label_header_in_either_case_numbers_its_requests_and_loads_once() {
    for header in ["--header=label:day1", "--header=Label:day1"] {
        for scene in stocked_scenes() {
            scene.server.inject(Fault::overload_late().for_label("_2").times(2));
            let flags = [header, "--workers=4", SMALL_RANGES, NO_PAUSE, "a.csv"];

            assert_loaded_once(&scene, scene.load(&flags));
            scene.load(&flags).exits(1).says("already been loaded");

            assert_eq!(
                sorted(scene.server.committed_labels()),
                ["day1_0", "day1_1", "day1_2", "day1_3", "day1_4", "day1_5"]
            );
        }
    }
}

#[test]
fn auto_retry_finishes_a_partial_load_that_a_plain_rerun_would_double() {
    for scene in stocked_scenes() {
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Fail(FINAL_FAILURE.to_owned())).for_label("_3"));
        let flags = ["--source_file=*.csv", "--workers=1", SMALL_RANGES];

        scene.load(&flags).exits(3);
        scene.load(&flags).exits(3).says("--resume");

        assert_loaded_once(&scene, scene.load(&[&flags[..], &["--auto_retry=10,1;0,4"]].concat()));
    }
}
