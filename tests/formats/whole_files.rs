//! ORC, and the codecs that only the server reads.

use standin::{Fault, Flavour};

use crate::kit::{PAIRS, file, gzip, stored};
use crate::support::{Scene, TABLE, start};

const DORIS: [Flavour; 2] = [Flavour::Doris, Flavour::Doris2023];
/// `printf '1\ta\n2\tb\n' | bzip2`
const BZIP2: &[u8] = b"BZh9\x31\x41\x59\x26\x53\x59\x33\xe7\xb8\xf9\x00\x00\x02\x49\x00\x00\x30\x30\x00\x30\x00\
    \x20\x00\x21\xa6\x99\xa0\xc0\x3e\x00\x85\x85\xdc\x91\x4e\x14\x24\x0c\xf9\xee\x3e\x40";

/// The stand-in checks only the magic numbers.
fn orc(fill: u8) -> Vec<u8> {
    [b"ORC\0", &[fill, b'\n', 0xff].repeat(100_000)[..], b"ORC\x17"].concat()
}

fn sorted_files(scene: &Scene) -> Vec<Vec<u8>> {
    let mut files = scene.server.files(TABLE);
    files.sort();
    files
}

#[test]
fn orc_files_go_whole_and_side_by_side() {
    for flavour in DORIS {
        let scene = Scene::new(flavour, PAIRS);
        let files = [1, 2, 3].map(orc);
        for (index, content) in files.iter().enumerate() {
            scene.write(format!("parts/{index}"), content);
        }
        scene.server.inject(Fault::stall_before_commit().times(3));

        let running = start(&mut scene.command(&["--max_byte_per_task=1K", "--compress", "parts"]));
        scene.server.wait_for_stalls(3);
        scene.server.release_stalls();

        assert_eq!(running.wait().exits(0).result()["LoadedRows"], 9);
        assert!(sorted_files(&scene) == files);
        assert!(scene.server.uploads().iter().all(|upload| upload.header("format") == Some("orc")));
    }
}

#[test]
fn an_orc_file_is_retried_and_resumed_like_any_range() {
    for flavour in DORIS {
        let scene = Scene::new(flavour, PAIRS);
        let files = [1, 2].map(orc);
        scene.write("a.orc", &files[0]);
        scene.write("b.orc", &files[1]);
        scene.server.inject(Fault::cut_body_at(1000).for_label("_0"));
        scene.server.inject(Fault::cut_body_at(1000).for_label("_1").always());
        let arguments = ["--workers=1", "--auto_retry_interval=0", "--auto_retry_times=3", "*.orc"];

        scene.load(&arguments).exits(3).says("b.orc");
        scene.server.clear_faults();
        scene.load(&[&arguments[..], &["--resume"]].concat()).exits(0);

        assert!(sorted_files(&scene) == files);
    }
}

#[test]
fn orc_from_a_pipe_or_a_gzip_file_loads_if_it_fits_in_memory() {
    let content = orc(1);
    let scene = Scene::new(Flavour::Doris, PAIRS);
    scene.write("a.orc.gz", gzip(&content));

    scene.load_stdin(&["--max-memory=100K", "-"], content.clone()).exits(1).says("larger than --max-memory");
    scene.load_stdin(&["--max_byte_per_task=1K", "-"], content.clone()).exits(0);
    scene.load(&["a.orc.gz"]).exits(0);

    assert!(sorted_files(&scene) == [content.clone(), content]);
}

#[test]
fn a_dry_run_says_that_it_cannot_look_into_orc() {
    let scene = Scene::new(Flavour::Doris, PAIRS);
    scene.write("a.orc", orc(1));

    scene.load(&["--dry-run", "a.orc"]).exits(0).says("a.orc goes to the server whole");

    assert!(scene.server.uploads().is_empty());
}

#[test]
fn starrocks_is_sent_nothing_when_one_file_is_orc() {
    let scene = Scene::new(Flavour::StarRocks, PAIRS);
    scene.write("a.csv", "1,a\n");
    scene.write("b", orc(1));

    scene.load(&["a.csv", "b"]).exits(1).says("StarRocks").says("orc");

    assert!(scene.server.uploads().is_empty());
}

#[test]
fn bzip2_goes_whole_once_its_format_is_stated() {
    for flavour in DORIS {
        let scene = Scene::new(flavour, PAIRS);
        scene.write("a.bz2", BZIP2);

        scene.load(&["-H", "format:csv", "a.bz2"]).exits(0);

        assert_eq!(stored(&scene), ["1¦a", "2¦b"]);
        assert_eq!(*scene.server.uploads()[0].body, BZIP2);
    }
}

#[test]
fn bzip2_is_refused_where_sending_it_whole_cannot_be_right() {
    file("a.bz2", BZIP2).stops(&["a.bz2", "pipe it in"]);
    file("a.bz2", BZIP2).with(&["-H", "format:csv_with_names"]).stops(&["a.bz2", "header lines"]);
    file("a.bz2", BZIP2).with(&["-H", "format:csv", "-H", "enclose:\""]).stops(&["a.bz2", "quotes"]);
}

#[test]
fn starrocks_is_not_sent_a_codec_that_it_cannot_read() {
    let scene = Scene::new(Flavour::StarRocks, PAIRS);
    scene.write("a.lzo", b"\x89LZO\0\r\n\x1a\n");

    scene.load(&["-H", "format:csv", "a.lzo"]).exits(1).says("StarRocks");

    assert!(scene.server.uploads().is_empty());
}
