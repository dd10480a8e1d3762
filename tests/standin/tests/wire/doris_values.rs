//! What Doris makes of a value. Every version is asked, unless a test names some.

use crate::vectors::Input::{Csv, Json, Mapped, MissingKey};
use crate::vectors::*;
use standin::{Config, Version};

const V2_0: Version = (2, 0, 7);
const V2_1: Version = (2, 1, 6);
const V3: Version = (3, 0, 5);
const V4: Version = (4, 1, 0);
const OLD: [Version; 3] = [V2_0, V2_1, V3];
const MONEY: &str = "DECIMAL(5,2)";

#[track_caller]
fn check_on(versions: &[Version], vectors: &[(&str, Input, Outcomes)]) {
    for version in versions {
        check(Config::doris(*version), vectors);
    }
}

#[test]
fn every_version_agrees_on_these() {
    check_on(
        &[V2_0, V2_1, V3, V4],
        &[
            ("INT", Csv("abc"), BAD),
            ("INT", Csv(""), BAD),
            ("INT", Csv(r"\N"), both(NULL)),
            ("INT", Csv("NULL"), BAD),
            ("INT NOT NULL", Csv(r"\N"), both(FILTERED)),
            ("INT", Csv(" +7 "), both("7")),
            ("TINYINT", Csv("128"), BAD),
            ("INT", Csv("1e3"), BAD),
            ("INT", Csv(".5"), BAD),
            (
                "LARGEINT",
                Json("170141183460469231731687303715884105727"),
                both("170141183460469231731687303715884105727"),
            ),
            ("INT", Mapped("id, tmp, c = tmp", "abc"), both(NULL)),
            ("INT DEFAULT 5", MissingKey, both("5")),
            ("INT DEFAULT 5", Json("null"), both(NULL)),
            (MONEY, Csv("1.235"), both("1.24")),
            (MONEY, Csv("$3"), BAD),
            ("DOUBLE", Csv("1,5"), BAD),
            ("FLOAT", Csv("0.100000001"), both("0.1")),
            ("BOOLEAN", Csv("TRUE"), both("1")),
            ("BOOLEAN", Csv("2"), BAD),
            ("VARCHAR(3)", Csv("éé"), both(FILTERED)),
            ("VARCHAR(9)", Csv(" a "), both(" a ")),
            ("VARCHAR(9)", Json("true"), both("1")),
            ("CHAR(9)", Csv("a\0b"), both("a")),
            ("DATE", Csv("2023-02-29"), BAD),
            ("DATE", Csv("12/31/2024"), BAD),
            ("DATE", Csv("0000-00-00"), BAD),
            ("DATE", Csv("20240102"), both("2024-01-02")),
            ("DATE", Csv("2024-01-02 03:04:05"), both("2024-01-02")),
            ("DATE", Csv("01/02/03"), both("2001-02-03")),
            ("DATE", Csv("02.11.22"), both("2002-11-22")),
            ("DATE", Csv("0001-01-01"), both("0001-01-01")),
            ("DATETIME", Csv("2024-01-02 03:04:05.6"), both("2024-01-02 03:04:06")),
            ("DATETIME(3)", Csv("2024-01-02 23:59:59.9995"), both("2024-01-03 00:00:00.000")),
            ("DATETIME(6)", Csv("9999-12-31 23:59:59.999999"), both("9999-12-31 23:59:59.999999")),
            ("ARRAY<INT>", Csv("[1,x,3]"), both("[1,null,3]")),
            ("ARRAY<INT>", Csv("1,2"), BAD),
            ("ARRAY<STRING>", Csv(r#"["a", 'b,',c,null,"null"]"#), both(r#"["a","b,","c",null,"null"]"#)),
            ("ARRAY<VARCHAR(1)>", Csv("[ab]"), both(FILTERED)),
            ("MAP<STRING,ARRAY<INT>>", Csv(r#"{"k":[1,2],k2:[]}"#), both(r#"{"k":[1,2],"k2":[]}"#)),
            ("MAP<STRING,INT>", Csv("{k}"), BAD),
            ("STRUCT<x:INT,y:STRING>", Csv(r#"{1,"a"}"#), both(r#"{"x":1,"y":"a"}"#)),
            ("STRUCT<x:INT,y:INT>", Json(r#"{"x":1,"y":2}"#), both(r#"{"x":1,"y":2}"#)),
            ("STRUCT<x:INT,y:INT>", Json(r#"{"y":2,"x":1}"#), BAD),
            ("JSON", Csv("{bad"), BAD),
            ("JSON", Json(r#""123""#), both("123")),
            ("JSON", Json(r#""abc""#), BAD),
            ("JSON", Csv(r#"{ "b": [1.50, null], "a": "\u00e9" }"#), both(r#"{"b":[1.5,null],"a":"é"}"#)),
            ("BITMAP", Csv("1"), both(FAILS)),
            ("BITMAP", Mapped("id, tmp, c = to_bitmap(tmp)", "x"), both("[]")),
        ],
    );
}

#[test]
fn the_old_casts_damage_values_in_silence() {
    check_on(
        &OLD,
        &[
            (MONEY, Csv("1234.5"), both("999.99")),
            (MONEY, Csv("-1234.5"), both("-999.99")),
            (MONEY, Csv("999.995"), both(FILTERED)),
            (MONEY, Csv("1,5"), both("1.00")),
            (MONEY, Csv("1.2345x"), both("123.45")),
            (MONEY, Csv("."), both("0.00")),
            ("DOUBLE", Csv("NaN"), BAD),
            ("FLOAT", Csv("1e39"), BAD),
            ("BOOLEAN", Csv("yes"), BAD),
            ("VARCHAR(3)", Csv("abcd"), both(FILTERED)),
            ("DATE", Csv("1/2/24"), both("0001-02-24")),
            ("DATE", Csv("41012"), both("2041-01-02")),
            ("DATE", Csv("2024-01-02T20:00:00Z"), both("2024-01-03")),
            ("DATETIME", Csv("1701011200"), both("2017-01-01 12:00:00")),
            ("DATETIME", Csv("2024-01-02T03:04:05Z"), both("2024-01-02 11:04:05")),
            ("DATETIME", Csv("2024-07-02 12:00:00Europe/Paris"), both("2024-07-02 19:00:00")),
            ("DATETIME", Csv("2024-01-02 03:04:05 PM"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-01-02 03:04:05 +02:00"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-01-02 03:04:05+08"), BAD),
            ("JSON", Csv("0.12345678901234567890"), both("0.12345678901234568")),
        ],
    );
}

#[test]
fn version_4_casts_more_exactly_but_cuts_strings() {
    check_on(
        &[V4],
        &[
            (MONEY, Csv("1234.5"), BAD),
            (MONEY, Csv("999.995"), BAD),
            (MONEY, Csv("1,5"), BAD),
            ("DOUBLE", Csv("NaN"), both("NaN")),
            ("FLOAT", Csv("1e39"), both("inf")),
            ("BOOLEAN", Csv("yes"), both("1")),
            ("VARCHAR(3)", Csv("abcd"), ["abc", FILTERED]),
            ("DATE", Csv("1/2/24"), BAD),
            ("DATE", Csv("2024-01-02T20:00:00-08:00"), both("2024-01-02")),
            ("DATETIME", Csv("2024-01-02T03:04:05Z"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-07-02 12:00:00 Europe/Paris"), both("2024-07-02 10:00:00")),
            ("DATETIME", Csv("2024-01-02 03:04:05 PM"), BAD),
            ("DATETIME", Csv("2024-01-02 03:04:05+08"), both("2024-01-01 19:04:05")),
            ("DATETIME", Csv("2024-01-02 03:04:05 -0130"), both("2024-01-02 04:34:05")),
            ("MAP<INT,INT>", Csv("{1:1,1:2}"), both(r#"{"1":2}"#)),
        ],
    );
}

#[test]
fn a_fraction_in_an_integer_column_is_dropped_from_3_0() {
    check_on(&[V2_0, V2_1], &[("INT", Csv("1.5"), BAD)]);
    check_on(&[V3, V4], &[("INT", Csv("1.5"), both("1"))]);
}

#[test]
fn version_2_1_adds_types_and_drops_backslashes_in_nested_strings() {
    check_on(&[V2_0], &[("ARRAY<STRING>", Json(r#"["a\nb"]"#), both(r#"["a\\nb"]"#))]);
    check_on(
        &[V2_1, V3, V4],
        &[
            ("ARRAY<STRING>", Json(r#"["a\nb"]"#), both(r#"["anb"]"#)),
            ("ARRAY<STRING>", Json(r#"["a\",b"]"#), both(r#"["a","b\""]"#)),
            ("VARIANT", Csv("{bad"), both(r#""{bad""#)),
            ("VARIANT", Json(r#"{"a":null,"b":1}"#), both(r#"{"b":1}"#)),
            ("IPV4", Csv("1.2.3.256"), BAD),
            ("IPV6", Csv("2001:DB8:0:0:0:0:0:1"), both("2001:db8::1")),
        ],
    );
}
