//! gzip, LZ4 and zstd files, whole and damaged.

use crate::kit::{PAIRS, file, gzip, lz4, pairs, plain_csv, records, scenes, stored, utf16le, zstd};

type Compress = fn(&[u8]) -> Vec<u8>;

const CODECS: [(&str, Compress); 3] =
    [("a.gz", |bytes| gzip(bytes)), ("a.lz4", |bytes| lz4(bytes)), ("a.zst", |bytes| zstd(bytes))];

#[test]
fn every_member_and_frame_is_read_even_where_one_ends_inside_a_record() {
    for (_, compress) in CODECS {
        let members = ["id,v\n1,\"a", "", "\nb\"\n2,", "c\n"].map(|part| compress(part.as_bytes()));
        file("no-extension", members.concat()).loads(&["1¦a\nb", "2¦c"]);
    }
}

#[test]
fn compression_combines_with_every_format_and_encoding() {
    file("a.json.gz", gzip(r#"[{"id":1,"v":"a"}]"#))
        .and("b.txt.zst", zstd(utf16le("\u{feff}v\tid\r\né\t2\r\n")))
        .and("c.gz", gzip(""))
        .and("d.gz", "3,not compressed after all\n")
        .loads(&["1¦a", "2¦é", "3¦not compressed after all"]);
    file("a", gzip("1\ta\n")).with(&["--no-infer", "-H", "compress_type:gz"]).loads(&["1¦a"]);
}

#[test]
fn a_file_cut_short_anywhere_fails_by_name() {
    for (name, compress) in CODECS {
        let whole = compress(plain_csv(100).as_bytes());
        for length in [9, whole.len() / 2, whole.len() - 4, whole.len() - 1] {
            file(name, &whole[..length]).stops(&[name, "damaged or cut short"]);
        }
    }
}

#[test]
fn a_wrong_checksum_or_trailing_text_fails_by_name() {
    let mut flipped = gzip("1,a\n");
    let checksum = flipped.len() - 6;
    flipped[checksum] ^= 1;
    file("a.gz", flipped).stops(&["a.gz", "damaged"]);
    for (name, compress) in CODECS {
        file(name, [&compress(b"1,a\n")[..], b"2,appended by mistake\n"].concat()).stops(&[name, "damaged"]);
    }
}

#[test]
fn the_record_that_a_damaged_file_ends_in_never_commits() {
    let content = records(60_000, |id| format!("{id},v{id}\n"));
    for (name, compress) in CODECS {
        let whole = compress(content.as_bytes());
        for scene in scenes(PAIRS) {
            scene.write(name, &whole[..whole.len() - 50]);

            // With one range in memory beside the one being read, the first ones commit before the damage is seen.
            scene.load(&["--max-memory=64K", "--workers=1", name]).exits(3).says(name);

            let rows = stored(&scene);
            assert!(rows.len() < 60_000 && rows == pairs(1..=rows.len()), "{name}");
        }
    }
}
