//! What StarRocks makes of a value.

use crate::vectors::Input::{Csv, Json, Mapped, MissingKey};
use crate::vectors::*;
use standin::{Config, Flavour};

const MONEY: &str = "DECIMAL(5,2)";

#[test]
fn numbers() {
    check(
        Flavour::StarRocks,
        &[
            ("INT", Csv("abc"), BAD),
            ("INT", Csv(""), BAD),
            ("INT", Csv("NULL"), BAD),
            ("INT", Csv(r"\N"), both(NULL)),
            ("INT NOT NULL DEFAULT \"5\"", Csv(r"\N"), both(FILTERED)),
            ("INT", Csv(" +7 "), both("7")),
            ("INT", Csv("1.5"), both("1")),
            ("INT", Csv("-1.9"), both("-1")),
            ("INT", Csv("1e3"), both("1000")),
            ("INT", Csv("2147483648"), BAD),
            ("BIGINT", Csv("1e19"), both("-8446744073709551616")),
            ("BIGINT", Csv("0.9999999999"), both("1")),
            ("BIGINT", Csv("9223372036854775808"), BAD),
            ("BIGINT", Json("-9223372036854775809"), BAD),
            ("LARGEINT", Json("1.5"), BAD),
            ("INT", Mapped("id, c, spare = c + 1", "abc"), both(NULL)),
            ("INT", Mapped("id, c, spare = c + 1", "1.5"), both(NULL)),
            ("INT DEFAULT \"5\"", MissingKey, both(NULL)),
            ("INT DEFAULT \"5\"", Json("null"), both(NULL)),
            ("INT", Json("\"\""), BAD),
            ("INT", Json("true"), BAD),
            (MONEY, Csv("1.005"), both("1.01")),
            (MONEY, Csv("123.456"), both("123.45")),
            (MONEY, Json("123.456"), both("123.46")),
            (MONEY, Csv("1000"), BAD),
            (MONEY, Json("1000"), both(FILTERED)),
            (MONEY, Json("1e20"), BAD),
            ("DECIMAL(50,2)", Csv("1"), both(FAILS)),
            ("DOUBLE", Csv("nancy"), both("NaN")),
            ("DOUBLE", Csv("1e309"), BAD),
            ("FLOAT", Csv("1e39"), both("inf")),
            ("BOOLEAN", Csv("TRUE"), both("1")),
            ("BOOLEAN", Csv("2"), both("1")),
            ("BOOLEAN", Csv("t"), BAD),
            ("BOOLEAN", Csv("yes"), BAD),
        ],
    );
}

#[test]
fn text_dates_and_binary() {
    check(
        Flavour::StarRocks,
        &[
            ("VARCHAR(3)", Csv("abcd"), BAD),
            ("VARCHAR(3)", Csv("éé"), BAD),
            ("VARCHAR(3)", Json("\"abcd\""), BAD),
            ("VARCHAR", Csv("ab"), BAD),
            ("STRING", Json(r#"{ "a b": [1.50, "\" "] }"#), both(r#"{"a b":[1.50,"\" "]}"#)),
            ("DATE", Csv("2023-02-29"), BAD),
            ("DATE", Csv("31/12/2024"), BAD),
            ("DATE", Csv("12/11/24"), both("2012-11-24")),
            ("DATE", Csv("45123"), both("2045-12-03")),
            ("DATE", Csv("2024-01-02abc"), both("2024-01-02")),
            ("DATE", Csv("2024-01-02 03:04:05"), both("2024-01-02")),
            ("DATE", Json("\"\""), BAD),
            ("DATETIME", Csv("20240102T030405"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-01-02T03:04:05-05:00"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-01-02 03:04+08:00"), both("2024-01-02 03:04:08")),
            ("DATETIME", Csv("2024-01-02 03:04:05 PM"), both("2024-01-02 03:04:05")),
            ("DATETIME", Csv("2024-01-02 03:04:05.9999999"), both("2024-01-02 03:04:05.999999")),
            ("DATETIME", Csv("2024-01-02_03:04:05"), both("2024-01-02 00:00:00")),
            ("DATETIME", Csv("2024-01-02 24:00:00"), BAD),
            ("VARBINARY", Csv("4142"), both("e35e36")),
            ("VARBINARY", Csv("a b"), both("612062")),
        ],
    );
}

#[test]
fn nested_values() {
    check(
        Flavour::StarRocks,
        &[
            ("JSON", Csv(r#"{"a":"#), BAD),
            ("JSON", Csv("12"), both("\"12\"")),
            ("JSON", Json(r#""{}""#), both(r#""{}""#)),
            ("JSON", Json("18446744073709551616"), both("1.8446744073709552e+19")),
            ("ARRAY<INT>", Csv("[1,x]"), BAD),
            ("ARRAY<INT>", Json(r#"[1,"x"]"#), both("[1,null]")),
            ("ARRAY<INT>", Json(r#""[1]""#), BAD),
            ("ARRAY<STRING>", Csv(r#"["a", "b"]"#), BAD),
            ("ARRAY<STRING>", Csv(r#"["a""b","\n",null]"#), both(r#"["a\"b","\\n",null]"#)),
            ("ARRAY<STRING>", Json(r#"["a\nb"]"#), both(r#"["a\nb"]"#)),
            ("MAP<STRING,INT>", Csv(r#"{"a":1,"b":x}"#), [r#"{"a":1,"b":null}"#, FILTERED]),
            ("MAP<STRING,ARRAY<INT>>", Csv(r#"{"a":[1,2]}"#), BAD),
            ("STRUCT<a INT>", Csv(r#"{"a":1}"#), both(FAILS)),
            ("STRUCT<a INT, b DATE>", Json(r#"{"b":"2024/1/2","A":1}"#), both(r#"{"a":null,"b":"2024-01-02"}"#)),
        ],
    );
}

#[test]
fn older_versions() {
    check(Config::starrocks((2, 5, 22)), &[("INT", Csv("-"), both("0"))]);
    check(
        Config::starrocks((3, 1, 17)),
        &[
            ("VARBINARY", Csv("4142"), both("4142")),
            ("DOUBLE", Csv("1.2.3"), both("1.2")),
            ("ARRAY<INT>", Json(r#"[1,"x"]"#), BAD),
            ("MAP<STRING,INT>", Json(r#"{"a":1}"#), BAD),
        ],
    );
}
