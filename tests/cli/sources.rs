//! Which files a load reads.

use standin::Flavour;

use crate::setting::*;
use crate::support::{BINARY, Scene, numbered_rows, run, sorted};

/// Each file holds one row, with the file's name as its value.
fn with_files(flavour: Flavour, names: &[&str]) -> Scene {
    let scene = scene(flavour);
    for name in names {
        scene.write(name, format!("1\t{}\n", name.escape_debug()));
    }
    scene
}

#[test]
fn lists_directories_and_patterns_name_each_file_once_in_sorted_order() {
    let files = ["a.tsv", "b.tsv", "d/1.tsv", "d/2.txt", "d/sub/3.tsv", "d/.1.crc", "d/_SUCCESS", "d/_tmp/4.tsv"];
    let cases: [(&[&str], &[&str]); 10] = [
        (&["--source_file=b.tsv,a.tsv"], &["a.tsv", "b.tsv"]),
        (&["--source_file=a.tsv,", "b.tsv"], &["a.tsv", "b.tsv"]),
        (&["d"], &["d/1.tsv", "d/2.txt", "d/sub/3.tsv"]),
        (&["--source_file=d/"], &["d/1.tsv", "d/2.txt", "d/sub/3.tsv"]),
        (&["d/*"], &["d/1.tsv", "d/2.txt", "d/sub/3.tsv"]),
        (&["**/*.tsv"], &["a.tsv", "b.tsv", "d/1.tsv", "d/sub/3.tsv"]),
        (&["--source_file={a,b}.tsv,d/?.t[x]t"], &["a.tsv", "b.tsv", "d/2.txt"]),
        (&["a.tsv", "*.tsv", "./a.tsv", "d/../b.tsv"], &["a.tsv", "b.tsv"]),
        (&["d", "d/sub", "d/1.tsv"], &["d/1.tsv", "d/2.txt", "d/sub/3.tsv"]),
        (&["d/_SUCCESS", "d/.*.crc"], &["d/.1.crc", "d/_SUCCESS"]),
    ];
    for (arguments, expected) in cases {
        for flavour in Flavour::ALL {
            let scene = with_files(flavour, &files);

            let finished = scene.load(arguments).exits(0);

            assert_eq!(finished.result()["LoadFiles"], serde_json::json!(expected), "{finished}");
            assert_eq!(scene.rows(), expected.iter().map(|name| format!("1,{name}")).collect::<Vec<_>>());
        }
    }
}

#[test]
fn the_log_names_what_a_directory_holds_but_is_not_loaded() {
    let scene = with_files(Flavour::Doris, &["d/part-0", "d/.part-0.crc", "d/_SUCCESS"]);

    scene.load(&["d"]).exits(0).says("passing over d/.part-0.crc").says("passing over d/_SUCCESS");

    assert_eq!(scene.rows(), ["1,d/part-0"]);
}

#[cfg(unix)]
#[test]
fn an_existing_path_is_never_a_pattern_a_list_or_a_command() {
    for name in ["x[1].tsv", "a,b.tsv", "*", "{a", "two words", "-dash", "数据.tsv", "status", "new\nline"] {
        for arguments in [["--source_file", name], ["--", name]] {
            let scene = with_files(Flavour::Doris, &[name, "x1.tsv"]);

            scene.load(&[&["--dialect=plain"], &arguments[..]].concat()).exits(0);

            assert_eq!(scene.rows(), [format!("1,{}", name.escape_debug())]);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn links_lead_to_a_file_only_once_and_a_name_need_not_be_utf8() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};

    let scene = with_files(Flavour::Doris, &["d/a"]);
    scene.write(std::ffi::OsStr::from_bytes(b"d/caf\xe9"), "2\tlatin\n");
    symlink("a", scene.path("d/link")).unwrap();
    symlink(".", scene.path("d/loop")).unwrap();

    scene.load(&["d"]).exits(0);

    assert_eq!(scene.rows(), ["1,d/a", "2,latin"]);
}

#[cfg(unix)]
#[test]
fn thousands_of_files_load_under_a_hard_limit_of_64_descriptors_in_few_requests() {
    let rows = numbered_rows(3000);
    let files = tempfile::tempdir().unwrap();
    for (index, row) in rows.iter().enumerate() {
        std::fs::write(files.path().join(format!("{index}.csv")), row).unwrap();
    }
    for (flavour, range_size, requests_max) in
        [(Flavour::Doris, "1G", 1), (Flavour::Doris2023, "2K", 20), (Flavour::StarRocks, "2K", 20)]
    {
        let scene = scene(flavour);
        let load = scene.command(&["--max_byte_per_task", range_size, files.path().to_str().unwrap()]);

        run(scene.command_of("sh").args(["-c", r#"ulimit -n 64 && exec "$@""#, "sh", BINARY]).args(load.get_args()))
            .exits(0);

        assert_eq!(scene.sorted_rows(), sorted(rows.clone()));
        assert!(scene.server.uploads().len() <= requests_max, "{}", scene.server.uploads().len());
    }
}

#[test]
fn empty_input_succeeds_without_a_request() {
    for scene in scenes() {
        scene.write("empty.csv", "");
        scene.write("blank.csv", "\n\n");

        for finished in [scene.load(&["empty.csv", "blank.csv"]), scene.load_stdin(&["-"], "")] {
            assert_eq!(finished.exits(0).result()["TotalRows"], 0);
        }
        assert!(scene.server.uploads().is_empty());
    }
}

#[track_caller]
fn assert_loads_only(files: &[&str], arguments: &[&str], expected: &[&str]) {
    let scene = with_files(Flavour::Doris, files);

    scene.load(arguments).exits(0);

    assert_eq!(scene.sorted_rows(), sorted(expected.iter().map(|name| format!("1,{name}")).collect()), "{arguments:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_pattern_loads_the_files_that_bash_would_match() {
    let files = [
        "orders.csv",
        "orders_old.csv",
        "区一.csv",
        "区一二.csv",
        "区a.csv",
        "华南.csv",
        "华北.csv",
        "单.csv",
        "p09.csv",
        "p10.csv",
        "p11.csv",
        "p{x}.csv",
        "a/x.csv",
        "b/y.csv",
        "b/x.csv",
        "x41.csv",
    ];
    let patterns = [
        "orders{,_old}.csv",
        "区?.csv",
        "区??.csv",
        "*[南].csv",
        "华[!南].csv",
        "?.csv",
        "区[一-龥].csv",
        "p{09..10}.csv",
        "p{11..09..2}*",
        "{a/x,b/y}.csv",
        "{a..b}/x.*",
        "{orders{,_old},p1?}.csv",
        "p[[:digit:]]0.csv",
        "*{x}*",
        r"\x41*",
    ];
    for pattern in patterns {
        let scene = with_files(Flavour::Doris, &files);
        let script = format!("printf '1,%s\\n' {pattern}");
        let by_bash = run(scene.command_of("bash").env("LC_ALL", "C.UTF-8").args(["-c", &script])).exits(0).text();

        scene.load(&[pattern]).exits(0);

        assert_eq!(scene.sorted_rows(), sorted(by_bash.lines().map(str::to_owned).collect()), "{pattern}");
    }
}

#[test]
fn braces_that_stand_for_too_many_names_are_refused() {
    scene(Flavour::Doris).load(&["{1..9999999999}{a,b}"]).exits(1).says("more than 100000 names");
}

#[test]
fn unfinished_files_and_checksums_are_passed_over_unless_asked_for() {
    let files = [
        "d/a",
        "d/b.part",
        "d/c.tmp",
        "d/e.crdownload",
        "d/a~",
        "d/a.crc",
        "d/a.md5",
        "d/a.sha256",
        "d/a.sql",
        "d/f.tmp/g",
    ];

    assert_loads_only(&files, &["d"], &["d/a"]);
    assert_loads_only(&files, &["d/*"], &["d/a"]);
    assert_loads_only(&files, &["d/*.{part,md5}", "d/c.tmp"], &["d/b.part", "d/a.md5", "d/c.tmp"]);
}

#[test]
fn a_file_beside_its_compressed_twin_stops_the_load() {
    for (files, arguments) in [
        (["d/a.csv", "d/a.csv.gz"], &["d"][..]),
        (["d/a.csv.lz4", "d/a.csv.zst"], &["d/a*"]),
        (["d/a.csv", "d/a.csv.bz2"], &["d/a.csv.bz2", "d/a.csv"]),
    ] {
        let scene = with_files(Flavour::Doris, &files);

        scene.load(arguments).exits(1).says(files[0]).says(files[1]).says("load twice");

        assert!(scene.server.requests().is_empty());
        assert_loads_only(&files, &[files[0]], &[files[0]]);
    }
    assert_loads_only(&["d/a", "e/a.gz"], &["d", "e"], &["d/a", "e/a.gz"]);
}

#[test]
fn a_lake_table_stops_the_load_however_its_files_are_named() {
    for (format, log) in
        [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/a"), ("Iceberg", "metadata/v1.metadata.json")]
    {
        let scene = with_files(Flavour::Doris, &[&format!("lake/t/{log}"), "lake/t/data/a.parquet"]);
        for source in ["lake", "lake/t/data", "lake/*/*/*.parquet", "lake/t/data/a.parquet"] {
            scene.load(&[source]).exits(1).says(&format!("this {format} table's files may hold deleted"));
        }
        assert!(scene.server.requests().is_empty());
    }
    assert_loads_only(&["d/metadata/a", "d/b"], &["d"], &["d/metadata/a", "d/b"]);
}

#[test]
fn exclude_leaves_out_names_at_any_depth_however_they_were_reached() {
    let files = ["d/a.tsv", "d/a.bak", "d/old/b.tsv", "d/new/old/c.tsv", "d/new/南.tsv", "d/a.tsv.gz"];
    let cases: [(&[&str], &[&str]); 3] = [
        (&["--exclude=*.{bak,gz}", "--exclude=old/", "d"], &["d/a.tsv", "d/new/南.tsv"]),
        (
            &["--exclude=d/old/*", "--exclude=?.tsv.gz", "--exclude=new/?.tsv", "d/**/*.tsv*"],
            &["d/a.tsv", "d/new/old/c.tsv"],
        ),
        (&["--exclude=*.bak", "d/a.bak", "d/a.tsv"], &["d/a.tsv"]),
    ];
    for (arguments, expected) in cases {
        assert_loads_only(&files, arguments, expected);
    }
    assert_loads_only(&["d/_delta_log/0.json", "d/a"], &["--exclude=_delta_log", "d"], &["d/a"]);

    let scene = with_files(Flavour::Doris, &files);
    scene.load(&["--exclude=*", "d"]).exits(1).says("--exclude leaves no file");
    scene.load(&["--exclude=[a", "d"]).exits(2).says("no valid pattern");
}
