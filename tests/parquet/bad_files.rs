//! Files that cannot be read fail by name, and with a result.

use parquet::basic::{Compression, Encoding};
use parquet::file::properties::EnabledStatistics;
use standin::Flavour;

use crate::kit::{PAIRS, file, scenes, stored};
use crate::nested::LIST;
use crate::support::Scene;
use crate::write::Cell::Int;
use crate::write::{Parquet, bytes, joined, metadata, split, with_claims, with_ruined_leaf};

fn sound() -> Vec<u8> {
    Parquet::pairs(0..100).write()
}

/// Not even the sound file before it is sent.
#[track_caller]
fn is_refused_at_once(content: impl AsRef<[u8]>, words: &str) {
    for scene in scenes(PAIRS) {
        scene.write("a.parquet", sound());
        scene.write("b.parquet", &content);

        let finished = scene.load(&["--max_byte_per_task=1K", "a.parquet", "b.parquet"]).exits(1);

        let error = finished.result()["Error"].to_string();
        assert!(error.contains("b.parquet") && error.contains(words), "{words}: {finished}");
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn a_cut_off_file_is_refused() {
    let content = sound();
    for length in [4, 11, content.len() / 2, content.len() - 1] {
        is_refused_at_once(&content[..length], "cut off");
    }
}

#[test]
fn a_damaged_footer_is_refused() {
    let content = sound();
    let (pages, footer) = split(&content);
    is_refused_at_once(joined(pages, &footer[..footer.len() / 2]), "damaged");
    is_refused_at_once(joined(pages, &[0x15, 0x02, 0]), "damaged");
    is_refused_at_once(joined(&pages[..100], footer), "outside the file");
}

#[test]
fn an_encrypted_file_is_refused() {
    let content = sound();
    is_refused_at_once([b"PARE", &content[4..content.len() - 4], b"PARE"].concat(), "encrypted");
    // A footer in plain text names the algorithm in field 8, here as a struct that holds an empty one.
    let (pages, footer) = split(&content);
    let footer = [&footer[..footer.len() - 1], &[0x0c, 16, 0x1c, 0, 0, 0]].concat();
    is_refused_at_once(joined(pages, &footer), "encrypted");
}

#[test]
fn a_codec_that_we_lack_is_named() {
    for (codec, name) in [(Compression::BROTLI(Default::default()), "Brotli"), (Compression::LZO, "LZO")] {
        let content = with_claims(&sound(), |group| group, |_, chunk| chunk.set_compression(codec));
        is_refused_at_once(content, &format!("column id is compressed with {name}"));
    }
}

#[test]
fn absurd_sizes_are_refused_without_being_allocated() {
    const ABSURD: i64 = 1 << 60;
    let content = sound();
    is_refused_at_once([&content[..content.len() - 8], &[0xff; 4], b"PAR1"].concat(), "claims 4294967295");
    for rows in [ABSURD, -1] {
        let claimed = with_claims(&content, |group| group.set_num_rows(rows), |_, chunk| chunk.set_num_values(rows));
        is_refused_at_once(claimed, &format!("claims {rows} rows"));
    }
    is_refused_at_once(
        with_claims(&content, |group| group, |_, chunk| chunk.set_total_compressed_size(ABSURD)),
        "outside",
    );
    is_refused_at_once(
        with_claims(&content, |group| group, |_, chunk| chunk.set_total_uncompressed_size(ABSURD)),
        "claims",
    );
    // The version, and then a schema of two thousand million fields.
    is_refused_at_once(joined(b"PAR1", &[0x15, 0x02, 0x19, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07, 0]), "damaged");
}

#[test]
fn a_schema_too_deep_for_the_stack_is_refused() {
    // The version, and a schema of 2^17 required groups that are named `g` and have one child each.
    let groups = [0x35, 0, 0x18, 1, b'g', 0x15, 2, 0].repeat(1 << 17);
    let footer = [&[0x15, 0x02, 0x19, 0xfc, 0x80, 0x80, 0x08], &groups[..], &[0]].concat();
    is_refused_at_once(joined(b"PAR1", &footer), "levels deep");
}

#[test]
fn pages_must_hold_the_rows_that_the_footer_claims() {
    for (rows, words) in [(99, "more rows"), (101, "fewer rows")] {
        let claimed = with_claims(&sound(), |group| group.set_num_rows(rows), |_, chunk| chunk.set_num_values(rows));
        file("a.parquet", claimed).stops(&["a.parquet row", "column id", words]);
    }
}

#[test]
fn a_damaged_page_names_its_column() {
    file("a.parquet", with_ruined_leaf(&sound(), 1)).stops(&["a.parquet", "column v is damaged"]);
}

#[test]
fn a_pages_checksum_is_verified() {
    let content =
        Parquet::new("required int32 id;").ids([1]).with(|properties| properties.set_dictionary_enabled(false)).write();
    let (start, length) = metadata(&content).row_group(0).column(0).byte_range();
    // The crate's writer adds no checksum, so this is field 4 put into the header, after three fields of two bytes.
    let with_checksum = |value: u32| {
        let checksum = crc32fast::hash(&1_u32.to_le_bytes()).cast_signed();
        let zigzag = ((checksum << 1) ^ (checksum >> 31)).cast_unsigned();
        let varint = [0, 7, 14, 21, 28].map(|shift| (zigzag >> shift) as u8 & 0x7f | if shift < 28 { 0x80 } else { 0 });
        let (at, end) = (start as usize + 6, (start + length) as usize);
        let page =
            [&content[..at], &[0x15], &varint, &[0x1c], &content[at + 1..end - 4], &value.to_le_bytes()].concat();
        let file = joined(&page, split(&content).1);
        with_claims(&file, |group| group, |_, chunk| chunk.set_total_compressed_size(length as i64 + 6))
    };
    file("a.parquet", with_checksum(1)).loads(&["1¦∅"]);
    file("a.parquet", with_checksum(2)).stops(&["a.parquet", "column id", "checksum"]);
}

#[test]
fn a_page_that_claims_two_thousand_million_lengths_is_refused() {
    // Blocks of 128 values in 4 parts, and then the count.
    const RUN_OF_TWO: &[u8] = &[0x80, 1, 4, 2];
    let content = Parquet::new("optional binary v (STRING);")
        .column([bytes("a long text"), bytes("another")])
        .with(|properties| properties.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BYTE_ARRAY))
        .write();
    let runs: Vec<usize> = (0..content.len()).filter(|&at| content[at..].starts_with(RUN_OF_TWO)).collect();
    assert_eq!(runs.len(), 2);
    for at in runs {
        let mut damaged = content.clone();
        damaged[at + 3..][..5].copy_from_slice(&[0xff, 0xff, 0xff, 0xff, 7]);
        file("a.parquet", damaged).stops(&["a.parquet", "column v", "lengths"]);
    }
}

#[test]
fn a_panic_of_the_decoder_is_an_error_with_a_result() {
    let mut content = Parquet::new("required binary v (STRING);")
        .column([bytes("abc"), bytes("def")])
        .with(|properties| properties.set_dictionary_enabled(false))
        .write();
    // The first value takes up the whole page, so the length of the second is read beyond it.
    let first = content.windows(7).position(|window| window == b"\x03\0\0\0abc").unwrap();
    content[first] = 10;
    file("a.parquet", &content).stops(&["a.parquet row 1", "column v is damaged"]);

    let scene = Scene::new(Flavour::Doris, PAIRS);
    scene.write("a.parquet", content);
    let finished = scene.load(&["a.parquet"]).exits(1);
    assert!(!finished.stderr.contains("panicked"), "{finished}");
}

#[test]
fn no_damage_to_a_page_ends_the_run_without_a_result() {
    let content = Parquet::new(&format!("required int32 id; {LIST}"))
        .ids(0..6)
        .leaf((0..12).map(|item| (item as i16 % 2, 3, Int(item % 3))))
        .with(|properties| properties.set_statistics_enabled(EnabledStatistics::None).set_offset_index_disabled(true))
        .write();
    let (scene, mut failures) = (Scene::new(Flavour::Doris, "id INT, v ARRAY<INT>"), 0);
    for at in 4..split(&content).0.len() {
        let mut damaged = content.clone();
        damaged[at] ^= 0x7e;
        scene.write("a.parquet", damaged);

        let finished = scene.load(&["--dry-run", "a.parquet"]);

        let is_named = finished.result()["Error"].to_string().contains("a.parquet");
        assert!(finished.code == Some(0) || (finished.code == Some(1) && is_named), "byte {at}: {finished}");
        failures += usize::from(is_named);
    }
    assert!(failures > 0);
}

#[test]
fn a_small_file_with_a_damaged_page_leaves_the_table_untouched() {
    for scene in scenes(PAIRS) {
        let mut content = Parquet::pairs(0..200).in_groups_of(100).write();
        let page = metadata(&content).row_group(1).column(1).data_page_offset() as usize;
        content[page..page + 8].fill(0xff);
        scene.write("a.parquet", content);

        scene.load(&["--max_byte_per_task=1500", "--workers=1", "a.parquet"]).exits(1).says("a.parquet row 101");

        assert_eq!(stored(&scene), [""; 0]);
    }
}

#[test]
fn arrow_and_feather_files_are_named_as_such() {
    let padding = [0x10, 0, 0, 0].repeat(64);
    for (head, words) in
        [(&b"ARROW1\0\0\xff\xff\xff\xff"[..], "Arrow"), (b"\xff\xff\xff\xff\xa8\0\0\0", "Arrow"), (b"FEA1", "Feather")]
    {
        is_refused_at_once([head, &padding].concat(), words);
    }
}

#[test]
fn text_that_is_stated_to_be_parquet_is_refused() {
    file("a.csv", "1,a\n").with(&["-H", "format:parquet"]).stops(&["a.csv", "Parquet"]);
}
