//! The type that each kind of value gets.

use crate::kit::*;
use crate::support::{lines, numbered_rows};

const TEXT: &str = "VARCHAR(65533)";

#[test]
fn each_column_gets_a_type_that_loses_nothing() {
    let (wide, wider) = ("9".repeat(38), "9".repeat(39));
    let cases: &[([&str; 2], &str, [&str; 2])] = &[
        (["1", "-20"], "BIGINT", ["1", "-20"]),
        (["1", "007"], TEXT, ["1", "007"]),
        (["-1", "-07"], TEXT, ["-1", "-07"]),
        (["1", "+49"], TEXT, ["1", "+49"]),
        (["1", " 2"], TEXT, ["1", " 2"]),
        (["12", "12E3"], TEXT, ["12", "12E3"]),
        (["", "9223372036854775807"], "BIGINT", [r"\N", "9223372036854775807"]),
        (["1000000000000000000", "9223372036854775808"], "LARGEINT", ["1000000000000000000", "9223372036854775808"]),
        (["1", &wide], "LARGEINT", ["1", &wide]),
        (["1", &wider], TEXT, ["1", &wider]),
        (["5", "1e+05"], "BIGINT", ["5", "100000"]),
        (["2.50", "3"], "DECIMAL(18, 4)", ["2.5000", "3.0000"]),
        (["0.5", "0.30000000000000004"], "DECIMAL(38, 19)", ["0.5000000000000000000", "0.3000000000000000400"]),
        (["0.5", "1e-7"], "DOUBLE", ["0.5", "0.0000001"]),
        (["0.12345678901234567", "1e-40"], TEXT, ["0.12345678901234567", "1e-40"]),
        (
            ["0.30000000000000004", "1e-40"],
            "DOUBLE",
            ["0.30000000000000004", "0.0000000000000000000000000000000000000001"],
        ),
        (["1.5", "NaN"], TEXT, ["1.5", "NaN"]),
        (["true", "FALSE"], "BOOLEAN", ["1", "0"]),
        (["true", "1"], TEXT, ["true", "1"]),
        (["yes", "no"], TEXT, ["yes", "no"]),
        (["2024-02-29", r"\N"], "DATE", ["2024-02-29", r"\N"]),
        (["2024-01-01", "2023-02-29"], TEXT, ["2024-01-01", "2023-02-29"]),
        (["20240101", "20240102"], "BIGINT", ["20240101", "20240102"]),
        (["01/02/2024", "31/12/2024"], "DATE", ["2024-02-01", "2024-12-31"]),
        (
            ["2024-01-01", "2024-01-02 03:04:05.000006"],
            "DATETIME",
            ["2024-01-01 00:00:00", "2024-01-02 03:04:05.000006"],
        ),
        (["2024-01-01T00:00:00+02:00", ""], "DATETIME", ["2023-12-31 22:00:00", r"\N"]),
        (["2024-01-01 00:00:00", "2024-01-01 00:00:00Z"], TEXT, ["2024-01-01 00:00:00", "2024-01-01 00:00:00Z"]),
        (["2024-01-01 00:00:00.123456789", ""], TEXT, ["2024-01-01 00:00:00.123456789", ""]),
        (["", ""], TEXT, ["", ""]),
    ];
    let row = |of: &dyn Fn(usize) -> String| (0..cases.len()).map(of).collect::<Vec<_>>().join("|");
    let content =
        lines(&[row(&|at| format!("f{at}")), row(&|at| cases[at].0[0].into()), row(&|at| cases[at].0[1].into())]);
    on_each_empty(|scene| {
        create(scene, "a.txt", &content, &[]).exits(0);
        let (statement, stored) = (created(scene), scene.server.values("d.t"));
        for (at, (written, kind, expected)) in cases.iter().enumerate() {
            assert!(statement.contains(&format!("`f{at}` {kind}")), "{written:?}: {statement}");
            let value =
                |row: usize| stored[row][at].as_deref().map_or(r"\N", |value| value.trim_end_matches(".000000"));
            assert_eq!([value(0), value(1)], *expected);
        }
    });
}

#[test]
fn json_keeps_its_own_kinds() {
    let content = r#"{"id":1,"code":"12","ok":true,"day":"2026-01-05","doc":{"a":[1]},"mixed":1,"blank":"2026-01-05","big":[1e999]}
{"id":2.5,"code":"13","ok":null,"doc":[],"mixed":"x","blank":"","late":7}
"#;
    on_each_empty(|scene| {
        create(scene, "a.jsonl", content, &[]).exits(0);
        let kinds = [
            "`id` DECIMAL",
            "`code` VARCHAR",
            "`ok` BOOLEAN",
            "`day` DATE",
            "`doc` JSON",
            "`mixed` VARCHAR",
            "`late` BIGINT",
        ];
        kinds.iter().for_each(|kind| assert!(created(scene).contains(kind), "{kind}"));
        assert_eq!(
            scene.rows(),
            [r#"1.0000,12,1,2026-01-05,{"a":[1]},1,2026-01-05,[1e999],\N"#, r"2.5000,13,\N,\N,[],x,,\N,7"]
        );
    });
}

#[test]
fn types_come_from_the_whole_of_every_file() {
    on_each_empty(|scene| {
        scene.write("in/a.csv", format!("id,v\n{}", lines(&numbered_rows(50_000))));
        scene.write("in/b.csv", format!("id,v\n{}0123,{}\n", lines(&numbered_rows(50_000)), "é".repeat(40_000)));
        scene.load(&["--create-table", "in", "--max-byte-per-task", "200K", "--order", "file"]).exits(0);
        assert_eq!(scene.rows()[100_000..], [format!("0123,{}", "é".repeat(40_000))]);
    });
}

#[test]
fn the_next_file_may_hold_larger_values() {
    on_each_empty(|scene| {
        create(scene, "a.csv", "id,price,name,at\n1,2.5,a,2026-01-05 10:00:00\n", &[]).exits(0);
        let larger = format!("9000000000,1234567.1234,{},2026-01-05 10:00:00.123456", "n".repeat(5000));
        create(scene, "b.csv", format!("id,price,name,at\n{larger}\n,,,\n"), &["--empty-rows", "load"]).exits(0);
        assert_eq!(scene.rows()[1..], [larger.as_str(), r"\N,\N,,\N"]);
    });
}

#[test]
fn local_numbers_and_dates_are_typed_as_the_load_will_read_them() {
    for (content, flags, expected) in [
        ("n;d\n1.234,50;05.01.2026\n2,5;31.12.2026\n", &[][..], ["1234.5,2026-01-05", "2.5,2026-12-31"]),
        ("n,d\n\"1,234.50\",12/31/2026\n\"7,000\",01/02/2026\n", &[], ["1234.5,2026-12-31", "7000,2026-01-02"]),
        (
            "n;d\n12.000;01/02/2026\n1.500;03/04/2026\n",
            &["--decimal", ",", "--date-format", "%m/%d/%Y"],
            ["12000,2026-01-02", "1500,2026-03-04"],
        ),
        (
            "n,d\nNA,0\n5,86400\n",
            &["--null", "NA", "--date-format", "d=unix"],
            [r"\N,1970-01-01 00:00:00", "5,1970-01-02 00:00:00"],
        ),
    ] {
        on_each_empty(|scene| {
            create(scene, "a.csv", content, flags).exits(0);
            let line = |row: &Vec<Option<String>>| {
                row.iter().map(|value| value.as_deref().map_or(r"\N", trimmed)).collect::<Vec<_>>().join(",")
            };
            assert_eq!(scene.server.values("d.t").iter().map(line).collect::<Vec<_>>(), expected);
        });
    }
}

#[test]
fn what_has_two_readings_stays_text_and_the_flag_is_named() {
    let late_proof = format!("id;v\n{}2;31/12/2026\n", "1;01/02/2026\n".repeat(30_000));
    for (content, last, flag) in [
        ("id;v\n1;12.000\n", "1,12.000", "--decimal"),
        ("id;v\n1;1,234\n", "1,1,234", "--decimal"),
        ("p;v\n2,50;1.250\n3,10;2.125\n", "3.1000,2.125", "--decimal"),
        ("p;v\n2,5;192.168.100.200\n", "2.5000,192.168.100.200", "--decimal"),
        ("id,v\n1,\"1,2\"\n2,\"1,20\"\n", "2,1,20", "--decimal"),
        ("id,v\n1,\"101,102,103\"\n2,\"104,105\"\n", "2,104,105", "--decimal"),
        ("p,v\n2.5,\"104,105\"\n", "2.5000,104,105", "--decimal"),
        ("id;v\n1;01/02/2026\n", "1,01/02/2026", "--date-format"),
        (&late_proof, "2,31/12/2026", "--date-format"),
        ("id;v\n1;5\n2;NA\n", "2,NA", "--null NA"),
    ] {
        on_each_empty(|scene| {
            create(scene, "a.csv", content, &[]).exits(0).says("the column v will be text").says(flag);
            assert_eq!(scene.rows().last().unwrap(), last);
        });
    }
}

#[test]
fn rounding_and_rejects_are_no_reason_for_a_narrower_type() {
    on_each_empty(|scene| {
        let flags = ["--round", "--rejects", "bad", "-H", "max_filter_ratio:1"];
        create(scene, "a.csv", "id,d\n1,31/12/2026\n2,12/31/2026\n", &flags).exits(0);
        assert_eq!(scene.rows(), ["1,31/12/2026", "2,12/31/2026"]);
    });
}

#[test]
fn what_one_file_shows_bears_on_the_others() {
    on_each_empty(|scene| {
        scene.write("a.csv", "id;v\n1;1.234,50\n");
        create(scene, "b.csv", "key;value\nc;d\n", &["a.csv"]).exits(1).says("b.csv line 1").says("--header-row");
        assert_no_ddl(scene);

        create(scene, "b.csv", "id;v\n3;1.250\n", &["a.csv"]).exits(0).says("the column v will be text");
        assert_eq!(scene.sorted_rows(), ["1,1.234,50", "3,1.250"]);
    });
}
