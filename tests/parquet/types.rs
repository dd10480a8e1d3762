//! Each logical type arrives as the value that it is.

use standin::Flavour;

use crate::kit::{file, stored};
use crate::support::Scene;
use crate::write::Cell::{self, Float, Int, Int96, Null};
use crate::write::{Parquet, bytes};

/// A file of one column `v`, as it is written with a dictionary and without.
fn files(field: &str, cells: &[Cell]) -> [Vec<u8>; 2] {
    let field = match field.split_once(" (") {
        Some((physical, logical)) => format!("optional {physical} v ({logical};"),
        None => format!("optional {field} v;"),
    };
    [true, false].map(|has_dictionary| {
        let file = Parquet::new(&format!("required int32 id; {field}")).ids(0..cells.len()).column(cells.to_vec());
        file.with(|properties| properties.set_dictionary_enabled(has_dictionary)).write()
    })
}

fn numbered(values: &[&str]) -> Vec<String> {
    values.iter().enumerate().map(|(id, value)| format!("{id}¦{value}")).collect()
}

#[track_caller]
fn arrives_with(flags: &[&str], field: &str, cells: &[Cell], column: &str, values: &[&str]) {
    for content in files(field, cells) {
        file("a.parquet", content).table(&format!("id INT, v {column}")).with(flags).loads(&numbered(values));
    }
}

#[track_caller]
fn arrives(field: &str, cells: &[Cell], column: &str, values: &[&str]) {
    arrives_with(&[], field, cells, column, values);
}

#[track_caller]
fn stops(field: &str, cell: Cell, column: &str, words: &str) {
    for content in files(field, &[Null, cell.clone()]) {
        file("a.parquet", content).table(&format!("id INT, v {column}")).stops(&["a.parquet row 2", "column v", words]);
    }
}

#[test]
fn integers_keep_their_width_and_sign() {
    arrives("int32 (INT_8)", &[Int(-128), Int(0), Null], "TINYINT", &["-128", "0", "∅"]);
    arrives("int64", &[Int(i64::MIN), Int(i64::MAX)], "BIGINT", &["-9223372036854775808", "9223372036854775807"]);
    arrives("int32 (UINT_32)", &[Int(-1), Int(100_000_000)], "BIGINT", &["4294967295", "100000000"]);
    arrives("int64 (INTEGER(64,false))", &[Int(-1)], "LARGEINT", &["18446744073709551615"]);
    stops("int32 (UINT_32)", Int(-1), "INT", "out of range");
    stops("int64 (UINT_64)", Int(-1), "BIGINT", "out of range");
}

#[test]
fn booleans_suit_their_column() {
    let cells = [Int(1), Int(0), Null];
    arrives("boolean", &cells, "BOOLEAN", &["1", "0", "∅"]);
    arrives("boolean", &cells, "INT", &["1", "0", "∅"]);
    arrives("boolean", &cells, "STRING", &["true", "false", "∅"]);
}

#[test]
fn decimals_of_any_width_keep_every_digit() {
    arrives("int32 (DECIMAL(9,2))", &[Int(-5), Int(999_999_999)], "DECIMAL(9,2)", &["-0.05", "9999999.99"]);
    arrives("int64 (DECIMAL(18,18))", &[Int(1)], "DECIMAL(20,18)", &["0.000000000000000001"]);
    arrives("binary (DECIMAL(5,1))", &[bytes([0xff]), bytes([0, 0xff])], "DECIMAL(5,1)", &["-0.1", "25.5"]);
    let nines = bytes((1 - 10_i128.pow(38)).to_be_bytes());
    let expected = "-9999999999999999999999999999.9999999999";
    arrives("fixed_len_byte_array(16) (DECIMAL(38,10))", &[nines], "DECIMAL(38,10)", &[expected]);
    let two_to_the_128 = bytes([1_u128.to_be_bytes(), [0; 16]].concat());
    let expected = ["3402823669209384634633746074317682114.56", "-0.01"];
    arrives("fixed_len_byte_array(32) (DECIMAL(76,2))", &[two_to_the_128, bytes([0xff; 32])], "STRING", &expected);
}

#[test]
fn a_decimal_is_rounded_only_on_request() {
    arrives("int32 (DECIMAL(9,3))", &[Int(1500)], "DECIMAL(4,1)", &["1.5"]);
    stops("int32 (DECIMAL(9,3))", Int(1250), "DECIMAL(4,1)", "--round");
    stops("int32 (DECIMAL(9,0))", Int(1000), "DECIMAL(4,1)", "out of range");
    arrives_with(&["--round"], "int32 (DECIMAL(9,3))", &[Int(1250), Int(1250)], "DECIMAL(4,1)", &["1.3", "1.3"]);
}

#[test]
fn floats_round_trip() {
    let doubles = [0.1 + 0.2, 1e23, -1e-7, f64::MAX, f64::MIN_POSITIVE];
    let expected = doubles.map(|value| value.to_string());
    arrives("double", &doubles.map(Float), "DOUBLE", &expected.each_ref().map(String::as_str));
    arrives("float", &[Float(0.1), Float(f32::MAX.into())], "FLOAT", &["0.1", &f32::MAX.to_string()]);
    arrives("float", &[Float(0.1)], "DOUBLE", &["0.10000000149011612"]);
    arrives("double", &[Float(7.0), Float(2_f64.powi(62))], "BIGINT", &["7", "4611686018427387904"]);
    stops("double", Float(1.5), "BIGINT", "1.5");
    let halves = [0x3c00_u16, 0xfbff, 0x0001].map(|bits| bytes(bits.to_le_bytes()));
    arrives("fixed_len_byte_array(2) (FLOAT16)", &halves, "DOUBLE", &["1", "-65504", &2_f64.powi(-24).to_string()]);
}

#[test]
fn nan_loads_where_it_can_be_stored_or_is_named_as_null() {
    let cells = [Float(f64::NAN), Float(f64::NEG_INFINITY)];
    for (flavour, code, rows) in [(Flavour::Doris, 0, &["NaN", "-inf"][..]), (Flavour::Doris2023, 1, &[])] {
        let scene = Scene::new(flavour, "id INT, v DOUBLE");
        scene.write("a.parquet", &files("double", &cells)[0]);
        scene.load(&["a.parquet"]).exits(code);
        assert_eq!(stored(&scene), numbered(rows));
    }
    arrives_with(&["--null=NaN"], "double", &[Float(f64::NAN), Float(1.5)], "DOUBLE", &["∅", "1.5"]);
}

#[test]
fn dates_and_times_are_those_of_the_calendar() {
    let days = [Int(-719_162), Int(-1), Int(19_782), Int(2_932_896)];
    arrives("int32 (DATE)", &days, "DATE", &["0001-01-01", "1969-12-31", "2024-02-29", "9999-12-31"]);
    stops("int32 (DATE)", Int(2_932_897), "DATE", "10000-01-01");
    stops("int32 (DATE)", Int(i32::MIN.into()), "DATE", "no date");
    arrives("int32 (TIME_MILLIS)", &[Int(0), Int(86_399_999)], "STRING", &["00:00:00", "23:59:59.999"]);
    arrives("int64 (TIME(NANOS,false))", &[Int(3_600_000_000_001)], "STRING", &["01:00:00.000000001"]);
    let interval = bytes([14_u32, 3, 500].map(u32::to_le_bytes).concat());
    arrives("fixed_len_byte_array(12) (INTERVAL)", &[interval], "STRING", &["P14M3DT0.500S"]);
}

#[test]
fn timestamps_of_each_unit_are_converted_only_if_they_have_a_zone() {
    const BERLIN: &[&str] = &["--timezone=Europe/Berlin"];
    for (unit, per_second) in [("MILLIS", 1000), ("MICROS", 1_000_000), ("NANOS", 1_000_000_000)] {
        let cells = [Int(-per_second / 2), Int(1_719_835_200 * per_second + per_second / 1000)];
        let as_written = ["1969-12-31 23:59:59.500000", "2024-07-01 12:00:00.001000"];
        arrives_with(BERLIN, &format!("int64 (TIMESTAMP({unit},false))"), &cells, "DATETIME(6)", &as_written);
        let converted = ["1970-01-01 00:59:59.500000", "2024-07-01 14:00:00.001000"];
        arrives_with(BERLIN, &format!("int64 (TIMESTAMP({unit},true))"), &cells, "DATETIME(6)", &converted);
    }
    arrives_with(BERLIN, "int96", &[Int96(2_440_588, 1000)], "DATETIME(6)", &["1970-01-01 01:00:00.000001"]);
    arrives_with(BERLIN, "int64 (TIMESTAMP_MILLIS)", &[Int(0)], "STRING", &["1970-01-01 00:00:00Z"]);
    stops("int64 (TIMESTAMP(NANOS,false))", Int(1), "DATETIME(6)", "--round");
    stops("int96", Int96(2_440_588, 1), "DATETIME(6)", "--round");
}

#[test]
fn an_instant_is_stored_in_the_clusters_zone_unless_another_is_named() {
    for flavour in Flavour::ALL {
        let config = standin::Config { time_zone: "Asia/Kolkata".to_owned(), ..flavour.into() };
        let scene = Scene::new(config, "id INT, v DATETIME");
        scene.write("a.parquet", &files("int64 (TIMESTAMP(MICROS,true))", &[Int(0)])[0]);
        scene.load(&["a.parquet"]).exits(0);
        assert_eq!(stored(&scene), ["0¦1970-01-01 05:30:00"]);
    }
}

#[test]
fn an_instant_that_no_column_checks_needs_a_zone() {
    let [content, _] = files("int64 (TIMESTAMP(MICROS,true))", &[Int(1)]);
    let case = || file("a.parquet", &content).table("id INT, v DATETIME(6)").through_backend();
    case().stops(&["a.parquet", "--timezone"]);
    case().with(&["--timezone=+01:00"]).loads(&["0¦1970-01-01 01:00:00.000001"]);
}

#[test]
fn null_and_empty_text_and_lookalikes_stay_apart() {
    let cells = [Null, bytes(""), bytes("NULL"), bytes(" a\t\"b\"\n\\"), bytes("北京")];
    let values = ["∅", "", "NULL", " a\t\"b\"\n\\", "北京"];
    arrives("binary (STRING)", &cells, "STRING", &values);
    for awkward in [r"\N", "a\x1fb", "\x1e", &"long ".repeat(5000)] {
        arrives(
            "binary (STRING)",
            &[&cells[..], &[bytes(awkward)]].concat(),
            "STRING",
            &[&values[..], &[awkward]].concat(),
        );
    }
    let alone = Parquet::new("optional binary v (STRING);").column([bytes(""), Null, bytes("")]).write();
    file("a.parquet", alone).table("v VARCHAR(9)").loads(&["", "∅", ""]);
}

#[test]
fn text_is_read_against_its_column() {
    arrives("binary (STRING)", &[bytes(" 1e2"), bytes("")], "INT", &["100", "∅"]);
    arrives("binary (ENUM)", &[bytes("tea")], "VARCHAR(3)", &["tea"]);
    stops("binary (STRING)", bytes("rice"), "VARCHAR(3)", "4 bytes");
    stops("binary (STRING)", bytes(b"caf\xe9"), "STRING", "UTF-8");
    // Each is half of one character.
    for content in files("binary (STRING)", &[bytes(b"\xc3"), bytes(b"\xa9")]) {
        file("a.parquet", content).stops(&["row 1", "UTF-8"]);
    }
}

#[test]
fn readings_for_text_leave_typed_values_alone() {
    arrives_with(&["--decimal=,"], "int32 (DECIMAL(9,3))", &[Int(1234)], "DECIMAL(9,3)", &["1.234"]);
    arrives_with(&["--decimal=,"], "binary (STRING)", &[bytes("1.234")], "DECIMAL(9,3)", &["1234.000"]);
    arrives_with(&["--date-format=%Y-%d-%m"], "int32 (DATE)", &[Int(1)], "DATE", &["1970-01-02"]);
    arrives_with(&["--date-format=%Y-%d-%m"], "binary (STRING)", &[bytes("1970-01-02")], "DATE", &["1970-02-01"]);
}

#[test]
fn uuids_and_json_arrive_as_they_are_written() {
    let uuid = bytes(0x0123_4567_89ab_cdef_0011_2233_4455_66ff_u128.to_be_bytes());
    arrives("fixed_len_byte_array(16) (UUID)", &[uuid], "CHAR(36)", &["01234567-89ab-cdef-0011-2233445566ff"]);
    let documents = [bytes("{\"a\":\n[1]}"), bytes("\"b\""), bytes("7"), Null];
    arrives("binary (JSON)", &documents, "JSON", &[r#"{"a":[1]}"#, "\"b\"", "7", "∅"]);
    arrives("binary (JSON)", &documents, "STRING", &["{\"a\":\n[1]}", "\"b\"", "7", "∅"]);
    stops("binary (JSON)", bytes("{\"a\":"), "JSON", "no JSON");
}

#[test]
fn binary_loads_into_a_binary_column_or_as_the_text_that_it_is() {
    for field in ["binary", "binary (STRING)"] {
        for content in files(field, &[bytes(b"\xff\0\x1f"), bytes("4142"), bytes(""), bytes(r"\N"), Null]) {
            let scene = Scene::new(Flavour::StarRocks, "id INT, v VARBINARY");
            scene.write("a.parquet", content);
            scene.load(&["a.parquet"]).exits(0);
            assert_eq!(stored(&scene), numbered(&["ff001f", "34313432", "", "5c4e", "∅"]));
        }
    }
    arrives("binary", &[bytes("tea")], "STRING", &["tea"]);
    stops("binary", bytes(b"\xff"), "STRING", "UTF-8");
}

#[test]
fn null_stops_at_a_column_that_refuses_it() {
    for content in files("int32", &[Int(1), Null]) {
        file("a.parquet", content).table("id INT, v INT NOT NULL").stops(&["a.parquet row 2", "NOT NULL"]);
    }
}

#[test]
fn instants_in_a_repeated_hour_do_not_become_one_key() {
    const KEYED: &str = "(t DATETIME NOT NULL, id INT) PRIMARY KEY(t) DISTRIBUTED BY HASH(t)";
    let case = |seconds: [i64; 2]| {
        let times = Parquet::new("required int64 t (TIMESTAMP(MILLIS,true)); required int32 id;");
        let content = times.column(seconds.map(|second| Int(1000 * second))).ids([1, 2]).write();
        file("a.parquet", content).table(KEYED).with(&["--timezone=America/New_York"])
    };
    case([1_730_611_800, 1_730_615_400]).stops(&["row 1", "--timezone UTC"]);
    case([1_730_608_200, 1_730_619_000]).loads(&["2024-11-03 00:30:00¦1", "2024-11-03 02:30:00¦2"]);
}

#[test]
fn strings_show_their_marks_and_their_order_of_days() {
    let days = [bytes("01/02/2024"), Null, bytes("31/12/2024")];
    arrives_with(&[], "binary (STRING)", &days, "DATE", &["2024-02-01", "∅", "2024-12-31"]);
    arrives_with(&[], "binary (STRING)", &[bytes("1,5")], "DOUBLE", &["1.5"]);
}
