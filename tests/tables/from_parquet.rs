//! Tables for Parquet files.

use crate::kit::*;
use crate::write::Cell::{Float, Int, Null};
use crate::write::{Parquet, bytes};

#[test]
fn the_declared_types_become_the_tables() {
    let fields = "optional double x; required int32 id; optional binary v (STRING); optional int64 price (DECIMAL(10,2)); \
        optional int64 at (TIMESTAMP(MICROS,true)); optional group tags (LIST) { repeated group list { optional int32 element; } } \
        required group point { required int32 a; } required group odd { required int32 A-b; }";
    let start = Parquet::new(fields)
        .column([Float(0.5)])
        .ids([1])
        .column([bytes("007")])
        .column([Int(250)])
        .column([Int(1_500_000)]);
    let content = start.leaf([(0, 3, Int(1)), (1, 2, Null)]).ids([7]).ids([8]).write();
    on_each_empty(|scene| {
        create(scene, "a.parquet", &content, &[]).exits(0);
        for kind in [
            "`x` DOUBLE",
            "`id` INT",
            "`price` DECIMAL(10, 2)",
            "`at` DATETIME",
            "`tags` ARRAY<INT>",
            "`point` STRUCT<`a`",
            "`odd` JSON",
        ] {
            assert!(created(scene).contains(kind), "{kind}: {}", created(scene));
        }
        let row =
            scene.server.sql("SELECT x, id, v, price, `at`, tags, point, odd FROM d.t").concat().into_iter().flatten();
        let expected =
            ["0.5", "1", "007", "2.50", "1970-01-01 00:00:01.500000", "[1,null]", r#"{"a":7}"#, r#"{"A-b":8}"#];
        assert_eq!(row.collect::<Vec<_>>(), expected);
    });
}

#[test]
fn a_column_widens_for_values_that_its_type_would_not_keep() {
    let long = "x".repeat(70_000);
    let fields =
        "required int32 id; optional binary v (STRING); optional int64 at (TIMESTAMP(NANOS,false)); optional double x;";
    let content = Parquet::new(fields)
        .ids([1, 2])
        .column([bytes("a"), bytes(&long)])
        .column([Null, Int(1)])
        .column([Null, Float(f64::NAN)])
        .write();
    on_each_empty(|scene| {
        create(scene, "a.parquet", &content, &[]).exits(0).says("the column at will be text");
        assert!(scene.rows()[1].to_lowercase() == format!("2,{long},1970-01-01 00:00:00.000000001,nan"));
    });
}

#[test]
fn binary_data_needs_starrocks_unless_it_is_text() {
    let file =
        |value: &[u8]| Parquet::new("required int32 id; required binary v;").ids([1]).column([bytes(value)]).write();
    on_each_empty(|scene| {
        if scene.server.flavour().is_doris() {
            create(scene, "a.parquet", file(b"\xff\0"), &[]).exits(1).says("column v");
            assert_no_ddl(scene);
            create(scene, "a.parquet", file(b"tea"), &[]).exits(0);
            assert_eq!(scene.rows(), ["1,tea"]);
        } else {
            create(scene, "a.parquet", file(b"\xff\0"), &[]).exits(0);
            assert_eq!(scene.rows()[0].to_lowercase(), "1,ff00");
        }
    });
}

#[test]
fn files_of_other_types_share_a_table_with_their_folders_and_a_key() {
    on_each_empty(|scene| {
        scene.write("in/day=2026-01-05/a.parquet", Parquet::pairs([1, 2]).write());
        let wider =
            Parquet::new("optional binary v (STRING); optional int64 id;").column(["new", "big", "none"].map(bytes));
        scene.write("in/day=2026-01-06/a.parquet", wider.column([Int(2), Int(1 << 40), Null]).write());
        scene.write("in/day=2026-01-06/empty.parquet", Parquet::new("optional double other;").column([]).write());
        scene.load(&["--create-table", "--key", "id", "in"]).exits(0);
        assert_eq!(
            scene.sorted_rows(),
            ["1,v1,2026-01-05", "1099511627776,big,2026-01-06", "2,new,2026-01-06", r"\N,none,2026-01-06"]
        );

        scene.load(&["--replace", "in/day=2026-01-05"]).exits(0);
        assert_eq!(scene.sorted_rows(), ["1,v1,2026-01-05", "2,v2,2026-01-05"]);
    });
}

#[test]
fn a_pipe_is_read_whole_and_a_cut_off_file_creates_nothing() {
    let content = Parquet::pairs(1..4).write();
    on_each_empty(|scene| {
        create(scene, "a.parquet", &content[..content.len() - 9], &[]).exits(1).says("a.parquet");
        let large = Parquet::pairs(1..20_000).write();
        scene.load_stdin(&["--create-table", "--max-memory", "64K", "-"], large).exits(1).says("--max-memory");
        assert_no_ddl(scene);
        scene.load_stdin(&["--create-table", "-"], content.clone()).exits(0);
        assert_eq!(scene.rows(), ["1,v1", "2,v2", "3,v3"]);
    });
}
