//! Plain loads on every kind of server.

use standin::Flavour;

use crate::setting::*;
use crate::support::{Scene, lines, numbered_rows, sorted};

#[test]
fn every_record_arrives_once_however_the_load_is_run() {
    for flag in ["--workers=1", "--workers=8", "--compress", "--atomic", "--order=file", "--group-commit=sync"] {
        for scene in stocked_scenes() {
            let finished = assert_loaded_once(&scene, scene.load(&[flag, SMALL_RANGES, "a.csv"]));

            assert_eq!(finished.result()["Ranges"], 6);
        }
    }
}

#[test]
fn any_separator_and_line_delimiter_give_the_same_rows_in_any_range() {
    // As typed, and as it stands in the file.
    type Mark = (&'static str, &'static [u8]);
    let newline: Mark = (r"\n", b"\n");
    let cases: [(Mark, Mark); 14] = [
        (("|", b"|"), newline),
        ((r"\t", b"\t"), (r"\r\n", b"\r\n")),
        (("\t", b"\t"), (r"\x0d\x0a", b"\r\n")),
        ((" ", b" "), (r"\r", b"\r")),
        ((r"\x01", b"\x01"), (r"\x02", b"\x02")),
        ((r"\x00", b"\0"), ("0x1E1F", b"\x1e\x1f")),
        (("||", b"||"), ("@@@", b"@@@")),
        ((":", b":"), ("abab", b"abab")),
        (("分", b"\xe5\x88\x86"), ("¶", b"\xc2\xb6")),
        ((r"\xfd", b"\xfd"), (r"\xfe", b"\xfe")),
        ((r"\\", b"\\"), newline),
        ((r"\\t", b"\\t"), newline),
        ((r"\n", b"\n"), ("--", b"--")),
        (("'", b"'"), ("\"", b"\"")),
    ];
    let rows = numbered_rows(300);
    for ((typed_separator, separator), (typed_delimiter, delimiter)) in cases {
        let record = |row: &String| row.split(',').map(str::as_bytes).collect::<Vec<_>>().join(separator);
        let header = format!("--header=column_separator:{typed_separator}?line_delimiter:{typed_delimiter}");
        for scene in scenes() {
            // The first file's last record has no delimiter, and must not be glued to the second file.
            scene.write("1.txt", rows[..150].iter().map(record).collect::<Vec<_>>().join(delimiter));
            scene.write(
                "2.txt",
                rows[150..].iter().flat_map(|row| [record(row), delimiter.into()].concat()).collect::<Vec<_>>(),
            );

            let finished = scene.load(&[&header, "--max_byte_per_task=997", "1.txt", "2.txt"]).exits(0);

            assert_eq!(scene.sorted_rows(), sorted(rows.clone()), "{finished}");
        }
    }
}

#[test]
fn a_delimiter_that_overlaps_itself_is_found_from_the_left_wherever_a_range_ends() {
    // Each `|||` is a delimiter and then the first byte of the next record.
    let rows: Vec<String> = (1..=60).map(|id| format!("|k{id},{id}")).collect();
    for range_size in 40..52 {
        let scene = Scene::new(Flavour::ALL[range_size % 3], "k STRING, id INT");
        scene.write("a.txt", rows.join("||"));
        let size = format!("--max_byte_per_task={range_size}");

        scene.load(&["--header=column_separator:,?line_delimiter:||", &size, "a.txt"]).exits(0);

        assert_eq!(scene.sorted_rows(), sorted(rows.clone()), "{range_size}");
    }
}

#[test]
fn header_lines_and_byte_order_marks_come_off_each_file() {
    let rows = numbered_rows(ROWS);
    for (header, front) in [
        ("format:csv_with_names", "id,v\n"),
        ("format:csv_with_names_and_types", "\u{feff}id,v\nint,string\n"),
        ("skip_lines:3", "a report\n\nid,v\n"),
        ("skip_header:1", "\u{feff}id,v\r\n"),
        ("format:csv", "\u{feff}"),
    ] {
        for scene in scenes() {
            for (index, part) in rows.chunks(ROWS / 4).enumerate() {
                scene.write(format!("in/{index}.csv"), front.to_owned() + &lines(part));
            }
            scene.write("in/only-a-header.csv", front);

            assert_loaded_once(&scene, scene.load(&["-H", header, "-Hcolumn_separator:,", SMALL_RANGES, "in"]));
        }
    }
}

#[test]
fn text_in_any_script_arrives_unaltered_and_blank_lines_are_no_records() {
    let rows: Vec<String> = (0..400).map(|id| format!("{id},北京 é\u{feff}\u{fffd}🦀 {id}")).collect();
    for scene in scenes() {
        scene.write("a.csv", rows.join("\n\n"));

        let result = scene.load(&["--max_byte_per_task=1001", "a.csv"]).exits(0).result();

        assert_eq!(scene.sorted_rows(), sorted(rows.clone()));
        assert_eq!(result["TotalRows"], 400);
    }
}

#[test]
fn invalid_utf8_stops_the_load_at_its_line_unless_the_check_is_off() {
    let text = [lines(&numbered_rows(20_000)).as_bytes(), b"0,caf\xe9\n"].concat();
    for scene in scenes() {
        scene.write("a.csv", &text);

        scene.load(&["a.csv"]).exits(1).says("20001").says("--encoding");
        assert_no_rows(&scene);

        scene.load(&["--check_utf8=false", "a.csv"]);
        assert!(*scene.server.uploads().last().unwrap().body == text);
    }
}

#[test]
fn compress_sends_one_lz4_frame_as_each_server_spells_it() {
    for (flavour, name) in [(Flavour::Doris, "compress_type"), (Flavour::StarRocks, "format")] {
        let scene = stocked(flavour);

        assert_loaded_once(&scene, scene.load(&["--compress", "a.csv"]));

        assert_eq!(sent_header(&scene, name).unwrap(), "lz4");
        let body = scene.server.uploads()[0].body.clone();
        assert_eq!(body.windows(4).filter(|bytes| bytes == b"\x04\x22\x4d\x18").count(), 1);
    }
}

#[test]
fn json_lines_load_with_compress_even_where_the_server_cannot_decompress_json() {
    for scene in scenes() {
        scene.write("a.json", (1..=ROWS).map(|id| format!("{{\"id\":{id},\"v\":\"v{id}\"}}\n")).collect::<String>());

        assert_loaded_once(&scene, scene.load(&["--compress", "--max_byte_per_task=30K", "a.json"]));
    }
}

#[test]
fn extreme_numbers_are_no_trouble() {
    let flags = ["workers", "queue_size", "timeout", "stall-timeout", "report_duration", "auto_retry_times"];
    let sizes = ["auto_retry_interval", "max_byte_per_task", "max-memory", "limit-rate", "disk_throughput"];
    for flag in flags.iter().chain(&sizes) {
        let scene = stocked(Flavour::Doris);

        assert_loaded_once(&scene, scene.load(&[SMALL_RANGES, &format!("--{flag}={}", i64::MAX), "a.csv"]));
    }
}
