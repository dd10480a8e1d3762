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
        (&["d/_SUCCESS", "d/.*"], &["d/.1.crc", "d/_SUCCESS"]),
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

            scene.load(&arguments).exits(0);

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
