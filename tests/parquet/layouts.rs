//! However a file is compressed, encoded, paged and cut, it gives the same rows.

use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterVersion};
use standin::{Fault, Flavour};

use crate::kit::{PAIRS, file, gzip, pairs, scenes, stored};
use crate::nested::LIST;
use crate::support::{Scene, start};
use crate::write::Cell::{Int, Null};
use crate::write::{PAIR_FIELDS, Parquet, bytes};

#[test]
fn every_codec_and_page_version_loads() {
    use Compression::*;
    for codec in [UNCOMPRESSED, SNAPPY, GZIP(Default::default()), ZSTD(Default::default()), LZ4, LZ4_RAW] {
        let write = |ids, version| {
            Parquet::pairs(ids).with(|properties| properties.set_compression(codec).set_writer_version(version)).write()
        };
        file("a.parquet", write(0..500, WriterVersion::PARQUET_1_0))
            .and("b.parquet", write(500..1000, WriterVersion::PARQUET_2_0))
            .loads(&pairs(0..1000));
    }
}

#[test]
fn every_encoding_loads_from_any_row_on() {
    use Encoding::*;
    for (of_ids, of_text) in
        [(PLAIN, PLAIN), (DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY), (BYTE_STREAM_SPLIT, DELTA_LENGTH_BYTE_ARRAY)]
    {
        let content = Parquet::pairs(0..3000).in_pages_of(700).with(|properties| {
            // The dictionary fills up early, so each chunk has both kinds of page.
            let properties = properties.set_dictionary_page_size_limit(1000);
            properties.set_column_encoding("id".into(), of_ids).set_column_encoding("v".into(), of_text)
        });
        file("a.parquet", content.write()).with(&["--max_byte_per_task=5K"]).loads(&pairs(0..3000));
    }
}

#[test]
fn deltas_between_the_least_and_the_greatest_integer_wrap_around() {
    let ids = [i32::MIN, i32::MAX, 0, i32::MIN, -1, i32::MAX];
    let content = Parquet::new("required int32 id;")
        .column(ids.map(|id| Int(id.into())))
        .with(|properties| properties.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BINARY_PACKED));
    file("a.parquet", content.write()).loads(&ids.map(|id| format!("{id}¦∅")));
}

#[test]
fn lists_and_nulls_keep_their_rows_wherever_a_row_group_is_cut() {
    const ROWS: i64 = 2500;
    let items = |id: i64| match id % 5 {
        0 => vec![(0, 0, Null)],
        count => (0..count).map(|place| (i16::from(place > 0), 3, Int(id + place))).collect(),
    };
    let row = |id: i64| {
        let list: Vec<String> = (0..id % 5).map(|place| (id + place).to_string()).collect();
        let list = if list.is_empty() { "∅".to_owned() } else { format!("[{}]", list.join(",")) };
        format!("{id}¦{}¦{list}", if id % 3 == 0 { "∅".to_owned() } else { format!("w{}", id % 7) })
    };
    let rows: Vec<String> = (0..ROWS).map(row).collect();
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for has_index in [true, false] {
            let content = Parquet::new(&format!("required int32 id; optional binary w (STRING); {LIST}"))
                .ids(0..ROWS as usize)
                .column((0..ROWS).map(|id| if id % 3 == 0 { Null } else { bytes(format!("w{}", id % 7)) }))
                .leaf((0..ROWS).flat_map(items))
                .in_groups_of(2000)
                .in_pages_of(130)
                .with(|properties| properties.set_statistics_enabled(EnabledStatistics::Chunk))
                .with(|properties| properties.set_writer_version(version).set_offset_index_disabled(!has_index));
            let case = file("a.parquet", content.write()).table("id INT, w STRING, v ARRAY<INT>");
            case.with(&["--max_byte_per_task=12K"]).loads(&rows);
        }
    }
}

#[test]
fn one_huge_row_group_uploads_side_by_side() {
    for scene in scenes(PAIRS) {
        scene.write("a.parquet", Parquet::pairs(0..30_000).write());
        scene.server.inject(Fault::stall_before_commit().times(4));

        let running = start(&mut scene.command(&["--max_byte_per_task=64K", "--workers=4", "a.parquet"]));
        scene.server.wait_for_stalls(4);
        scene.server.release_stalls();

        running.wait().exits(0);
        assert!(stored(&scene) == pairs(0..30_000));
    }
}

#[test]
fn a_page_that_spans_many_ranges_gives_each_its_own_rows() {
    const ROWS: usize = 12_000;
    let value = |id: usize| (!id.is_multiple_of(3)).then(|| format!("{id:0400}"));
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        let scene = Scene::new(Flavour::StarRocks, PAIRS);
        let content = Parquet::new("required int32 id; optional binary v (STRING);")
            .ids(0..ROWS)
            .column((0..ROWS).map(|id| value(id).map_or(Null, bytes)))
            .in_pages_of(ROWS)
            .with(|properties| properties.set_dictionary_enabled(false).set_data_page_size_limit(1 << 30))
            .with(|properties| properties.set_writer_version(version));
        scene.write("a.parquet", content.write());

        let result = scene.load(&["--max_byte_per_task=200K", "a.parquet"]).exits(0).result();

        let mut rows: Vec<String> =
            (0..ROWS).map(|id| format!("{id}¦{}", value(id).as_deref().unwrap_or("∅"))).collect();
        rows.sort();
        let mut found = stored(&scene);
        found.sort();
        assert!(found == rows && result["Ranges"].as_u64() > Some(1));
    }
}

#[test]
fn a_range_is_a_run_of_whole_row_groups() {
    let scene = Scene::new(Flavour::StarRocks, PAIRS);
    scene.write("a.parquet", Parquet::pairs(0..2000).in_groups_of(100).write());

    scene.load(&["--max_byte_per_task=5K", "a.parquet"]).exits(0);

    let sizes: Vec<usize> = scene.server.commits().iter().map(|commit| commit.rows.len()).collect();
    assert!((2..20).contains(&sizes.len()) && sizes.iter().all(|rows| rows % 100 == 0), "{sizes:?}");
    assert_eq!(stored(&scene), pairs(0..2000));
}

#[test]
fn ranges_are_sized_by_the_text_and_not_by_the_file() {
    let long = "x".repeat(2000);
    for statistics in [EnabledStatistics::None, EnabledStatistics::Page] {
        let scene = Scene::new(Flavour::StarRocks, PAIRS);
        let content = Parquet::new(PAIR_FIELDS).ids(0..500).column(vec![bytes(&long); 500]);
        scene.write("a.parquet", content.with(|properties| properties.set_statistics_enabled(statistics)).write());

        assert_eq!(scene.load(&["--max_byte_per_task=100K", "a.parquet"]).exits(0).result()["LoadedRows"], 500);

        assert!(scene.server.uploads().iter().all(|upload| upload.body_bytes <= 100 << 10));
    }
}

#[test]
fn parquet_loads_from_a_pipe_or_a_gzip_file_if_it_fits_in_memory() {
    let content = Parquet::pairs(0..20_000).write();
    file("a.parquet.gz", gzip(&content)).loads(&pairs(0..20_000));
    for scene in scenes(PAIRS) {
        scene.load_stdin(&["--max-memory=100K", "-"], content.clone()).exits(1).says("--max-memory");
        scene.load_stdin(&["--max_byte_per_task=64K", "-"], content.clone()).exits(0);
        assert!(stored(&scene) == pairs(0..20_000));
    }
}

#[test]
fn it_is_known_by_its_bytes_and_loads_beside_text() {
    file("part-0", Parquet::pairs(1..3).write()).and("b.csv", "3,v3\n").loads(&pairs(1..4));
    file("a.parquet", Parquet::pairs(1..3).write()).with(&["-H", "format:parquet", "--compress"]).loads(&pairs(1..3));
}
