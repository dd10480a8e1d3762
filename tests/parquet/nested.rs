//! Lists, maps and structs, in each way that writers spell them.

use crate::kit::file;
use crate::write::Cell::{Int, Null};
use crate::write::{Entry, Parquet, bytes};

pub const LIST: &str = "optional group v (LIST) { repeated group list { optional int32 element; } }";

#[track_caller]
fn arrives<const N: usize>(field: &str, leaves: [Vec<Entry>; N], columns: &[&str], values: &[&str]) {
    let start = Parquet::new(&format!("required int32 id; {field}")).ids(0..values.len());
    let content = leaves.into_iter().fold(start, Parquet::leaf).write();
    let rows: Vec<String> = values.iter().enumerate().map(|(id, value)| format!("{id}¦{value}")).collect();
    for column in columns {
        file("a.parquet", &content).table(&format!("id INT, v {column}")).loads(&rows);
    }
}

#[test]
fn a_null_list_an_empty_one_and_a_null_item_stay_apart() {
    let items = vec![(0, 0, Null), (0, 1, Null), (0, 2, Null), (0, 3, Int(1)), (1, 2, Null), (1, 3, Int(2))];
    arrives(LIST, [items], &["ARRAY<INT>", "JSON", "STRING"], &["∅", "[]", "[null]", "[1,null,2]"]);
}

#[test]
fn lists_of_older_writers_are_read_by_the_formats_rules() {
    let items = || vec![(0, 1, Int(1)), (1, 1, Int(2)), (0, 0, Null)];
    let listed = |repeated: &str| format!("required group v (LIST) {{ {repeated} }}");
    for field in
        ["repeated int32 v;", &listed("repeated int32 array;"), &listed("repeated group bag { required int32 x; }")]
    {
        arrives(field, [items()], &["ARRAY<INT>"], &["[1,2]", "[]"]);
    }
    for name in ["array", "v_tuple"] {
        let field = listed(&format!("repeated group {name} {{ required int32 x; }}"));
        arrives(&field, [items()], &["JSON"], &[r#"[{"x":1},{"x":2}]"#, "[]"]);
    }
    let field = listed("repeated group element { required int32 x; required int32 y; }");
    arrives(&field, [items(), items()], &["JSON"], &[r#"[{"x":1,"y":1},{"x":2,"y":2}]"#, "[]"]);
    let inner = vec![(0, 2, Int(1)), (2, 2, Int(2)), (1, 1, Null), (1, 2, Int(3))];
    let field = listed("repeated group array (LIST) { repeated int32 array; }");
    arrives(&field, [inner], &["ARRAY<ARRAY<INT>>"], &["[[1,2],[],[3]]"]);
}

#[test]
fn maps_pair_their_keys_and_values() {
    for annotation in ["MAP", "MAP_KEY_VALUE"] {
        let entry = "repeated group key_value { required binary key (STRING); optional int32 value; }";
        let keys = vec![(0, 2, bytes("a")), (1, 2, bytes("b, c")), (0, 1, Null), (0, 0, Null)];
        let values = vec![(0, 3, Int(1)), (1, 2, Null), (0, 1, Null), (0, 0, Null)];
        let field = format!("optional group v ({annotation}) {{ {entry} }}");
        arrives(&field, [keys, values], &["MAP<STRING,INT>", "JSON"], &[r#"{"a":1,"b, c":null}"#, "{}", "∅"]);
    }
}

#[test]
fn a_map_with_a_null_or_repeated_key_stops() {
    let field = "required int32 id; required group v (MAP) { repeated group map { optional int32 key; required int32 value; } }";
    for (second_key, words) in [((1, 1, Null), "NULL key"), ((1, 2, Int(1)), "repeated")] {
        let map = Parquet::new(field).ids([1, 2]).leaf([(0, 0, Null), (0, 2, Int(1)), second_key]).leaf([
            (0, 0, Null),
            (0, 1, Int(7)),
            (1, 1, Int(8)),
        ]);
        file("a.parquet", map.write()).table("id INT, v MAP<INT,INT>").stops(&["a.parquet row 2", "column v", words]);
    }
}

#[test]
fn structs_hold_values_of_any_type() {
    let field =
        format!("optional group v {{ optional int32 day (DATE); required int32 price (DECIMAL(5,2)); {LIST} }}");
    let days = vec![(0, 2, Int(1)), (0, 1, Null), (0, 0, Null)];
    let prices = vec![(0, 1, Int(125)), (0, 1, Int(-1)), (0, 0, Null)];
    let items = vec![(0, 4, Int(1)), (1, 4, Int(2)), (0, 1, Null), (0, 0, Null)];
    let values = [r#"{"day":"1970-01-02","price":1.25,"v":[1,2]}"#, r#"{"day":null,"price":-0.01,"v":null}"#, "∅"];
    let columns = ["STRUCT<day:DATE,price:DECIMAL(5,2),v:ARRAY<INT>>", "JSON", "STRING"];
    arrives(&field, [days, prices, items], &columns, &values);
}

#[test]
fn items_are_checked_like_values() {
    let content =
        Parquet::new(&format!("required int32 id; {LIST}")).ids([1, 2]).leaf([(0, 3, Int(1)), (0, 3, Int(300))]);
    file("a.parquet", content.write()).table("id INT, v ARRAY<TINYINT>").stops(&["a.parquet row 2", "out of range"]);
    let content = Parquet::new("required int32 id; repeated binary v;").ids([1]).leaf([(0, 1, bytes(b"\xff"))]);
    file("a.parquet", content.write()).table("id INT, v ARRAY<STRING>").stops(&["a.parquet row 1", "UTF-8"]);
}
