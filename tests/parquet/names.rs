//! Columns find their place by name, and folders feed the rest.

use parquet::basic::Compression;

use crate::kit::{PAIRS, counts, file, keyed_scenes, pairs, scenes, stored};
use crate::write::Cell::Int;
use crate::write::{Parquet, bytes, with_claims, with_ruined_leaf};

fn with_extra_column() -> Vec<u8> {
    let fields = "required int32 id; required binary extra; required binary v (STRING);";
    Parquet::new(fields).ids([1]).column([bytes("x")]).column([bytes("v1")]).write()
}

#[test]
fn each_file_is_mapped_by_its_own_names_and_types() {
    let swapped = Parquet::new("required binary V (STRING); required int64 ID;").column([bytes("v2")]).ids([2]);
    file("a.parquet", Parquet::pairs([1]).write()).and("b.parquet", swapped.write()).loads(&pairs([1, 2]));
}

#[test]
fn a_column_that_the_file_lacks_takes_its_default() {
    file("a.parquet", Parquet::pairs([1]).write()).table("id INT, n INT DEFAULT '7', v STRING").loads(&["1¦7¦v1"]);
}

#[test]
fn a_column_with_no_place_is_never_decoded() {
    let ruined = with_ruined_leaf(&with_extra_column(), 1);
    file("a.parquet", ruined).loads_saying(&pairs([1]), "extra");
    let brotli = Compression::BROTLI(Default::default());
    let unreadable = with_claims(
        &with_extra_column(),
        |group| group,
        |leaf, chunk| if leaf == 1 { chunk.set_compression(brotli) } else { chunk },
    );
    file("a.parquet", unreadable).loads(&pairs([1]));
}

#[test]
fn a_column_that_may_have_been_renamed_stops_until_it_is_paired() {
    let content = Parquet::pairs([1]).write();
    file("a.parquet", &content).table("id INT, word STRING").stops(&["a.parquet", "word", "--column"]);
    file("a.parquet", &content).table("id INT, word STRING").with(&["--column=word=v"]).loads(&pairs([1]));
    file("a.parquet", &content).table("a INT, b STRING").stops(&["a.parquet", "--column"]);
}

#[test]
fn without_the_tables_columns_the_files_names_are_sent() {
    let swapped = Parquet::new("required binary v (STRING); required int64 id;").column([bytes("v2")]).ids([2]);
    file("a.parquet", swapped.write()).through_backend().loads(&pairs([2]));
}

#[test]
fn the_columns_header_picks_by_name_and_computes() {
    let content = with_extra_column();
    file("a.parquet", &content).with(&["-H", "columns:v,id"]).loads(&pairs([1]));
    file("a.parquet", &content).with(&["-H", "columns:id,extra,v=concat(extra,'!')"]).loads(&["1¦x!"]);
    file("a.parquet", &content).with(&["-H", "columns:EXTRA,v=EXTRA,id=5"]).loads(&["5¦x"]);
    file("a.parquet", &content).with(&["-H", "columns:id,absent,v=absent"]).stops(&["a.parquet", "absent"]);
}

#[test]
fn the_where_header_leaves_rows_unselected() {
    for scene in scenes(PAIRS) {
        scene.write("a.parquet", Parquet::pairs(1..=10).write());
        assert_eq!(counts(&scene.load(&["-H", "where:id>7", "a.parquet"]).exits(0)), [10, 3, 0, 7]);
        assert_eq!(stored(&scene), pairs(8..=10));
    }
}

#[test]
fn a_partitioned_folder_loads_in_one_request() {
    for scene in scenes("id INT, v STRING, dt DATE, city STRING") {
        scene.write("lake/dt=2026-01-01/city=S%C3%A3o%20Paulo/part-0.snappy.parquet", Parquet::pairs([1]).write());
        scene.write("lake/dt=2026-01-02/city=__HIVE_DEFAULT_PARTITION__/part-0.parquet", Parquet::pairs([2]).write());
        scene.write("lake/dt=2026-01-02/city=Oslo/part-0.parquet", Parquet::pairs([]).write());
        scene.write("lake/dt=2026-01-02/city=Oslo/.part-0.parquet.crc", "crc");
        scene.write("lake/_SUCCESS", "");

        scene.load(&["lake/"]).exits(0);

        assert_eq!(stored(&scene), ["1¦v1¦2026-01-01¦São Paulo", "2¦v2¦2026-01-02¦∅"]);
        assert_eq!(scene.server.commits().len(), 1);
    }
}

#[test]
fn a_files_own_column_wins_over_its_folder() {
    let content = Parquet::new("required int32 id; required int32 dt (DATE);").ids([1]).column([Int(1)]).write();
    file("dt=2026-01-01/a.parquet", content).table("id INT, dt DATE").loads(&["1¦1970-01-02"]);
}

#[test]
fn empty_parts_are_passed_over() {
    let of_other_columns = Parquet::new("required int32 other;").ids([]).write();
    file("a.parquet", Parquet::pairs([]).write())
        .and("b.parquet", Parquet::pairs([1]).write())
        .and("c.parquet", "")
        .and("d.parquet", of_other_columns)
        .loads(&pairs([1]));
    for scene in scenes(PAIRS) {
        scene.write("a.parquet", Parquet::pairs([]).write());
        assert_eq!(counts(&scene.load(&["a.parquet"]).exits(0)), [0; 4]);
        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn stated_columns_cannot_leave_out_the_mark_of_a_delete() {
    let fields = "required int32 id; required binary a (STRING); required int32 __op;";
    for scene in keyed_scenes() {
        scene.write("a.parquet", Parquet::new(fields).ids([1]).column([bytes("gone")]).column([Int(1)]).write());

        scene.load(&["-H", "columns:id,a", "a.parquet"]).exits(1).says("name __op in -H columns:");
        scene.load(&["-H", "columns:id,a,__op", "a.parquet"]).exits(0);

        assert_eq!(stored(&scene), ["2¦a2¦b2"]);
    }
}
