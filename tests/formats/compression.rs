//! gzip, LZ4 and zstd files, whole and damaged.

use std::io::Write;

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

/// One block as `bgzip` writes it. An empty one is its end marker.
fn bgzip_block(content: &str) -> Vec<u8> {
    let header = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
    let mut encoder = header.write(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_bytes()).unwrap();
    let mut block = encoder.finish().unwrap();
    let size = block.len() as u16 - 1;
    block[16..18].copy_from_slice(&size.to_le_bytes());
    block
}

#[test]
fn a_bgzip_file_cut_between_blocks_fails_for_want_of_its_end_marker() {
    let [first, second, end] = ["1,tea\n2,ri", "ce\n", ""].map(bgzip_block);
    let whole = [first.clone(), second, end].concat();

    file("a.gz", [whole.clone(), whole, gzip("3,c\n")].concat()).loads(&["1¦tea", "2¦rice", "1¦tea", "2¦rice", "3¦c"]);
    file("a.gz", &first).stops(&["a.gz", "end marker of bgzip is missing"]);
    file("a.gz", [first, gzip("3\n")].concat()).stops(&["a.gz", "end marker"]);
}

#[test]
fn zstd_with_the_longest_window_loads() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.write_all(b"1,tea\n").unwrap();
    let mut frame = encoder.finish().unwrap();
    // The window's size follows the magic and the flags. This is what `zstd --long=31` writes from a pipe.
    frame[5] = (31 - 10) << 3;

    file("a.zst", frame).loads(&["1¦tea"]);
}

#[test]
fn a_file_that_needs_a_dictionary_is_refused_for_that() {
    // The flags announce a dictionary, and its id follows.
    let zstd_frame = b"\x28\xb5\x2f\xfd\x21\x07\x04\x21\0\0\x31,a\n";
    let lz4_frame = b"\x04\x22\x4d\x18\x61\x40\x07\0\0\0";
    let checksum = (0..=255).find(|&byte| {
        let frame = [&lz4_frame[..], &[byte]].concat();
        let read = std::io::read_to_string(lz4_flex::frame::FrameDecoder::new(&frame[..]));
        read.is_err_and(|error| error.to_string().contains("Dictionary"))
    });

    file("a.zst", zstd_frame).stops(&["a.zst", "with a dictionary", "zstd -dc -D"]);
    file("a.lz4", [&lz4_frame[..], &[checksum.unwrap()]].concat()).stops(&["a.lz4", "with a dictionary"]);
}

#[test]
fn legacy_lz4_files_load_when_joined_to_each_other_and_to_newer_ones() {
    let legacy = |blocks: &[&str]| {
        let blocks = blocks.iter().map(|block| lz4_flex::block::compress(block.as_bytes()));
        let blocks = blocks.flat_map(|block| [(block.len() as u32).to_le_bytes().to_vec(), block].concat());
        b"\x02\x21\x4c\x18".iter().copied().chain(blocks).collect::<Vec<u8>>()
    };
    let joined =
        [legacy(&["1,v", "1\n"]), legacy(&[]), legacy(&["2,v2\n"]), lz4("3,v3\n"), legacy(&["4,v4\n"])].concat();

    file("a.lz4", &joined).loads(&pairs(1..=4));
    for cut in [1, 5, 6, 8, 12] {
        file("a.lz4", &joined[..joined.len() - cut]).stops(&["a.lz4", "cut short"]);
    }
}
