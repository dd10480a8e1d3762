//! `--dialect`, and what a file that states none may hold.

use crate::kit::{WORDS, csv, file, pairs, plain_csv, records, scenes, stored};

#[test]
fn each_dialect_gives_what_its_writer_meant() {
    let rows = ["1¦a\nb\tc\\d", "2¦∅", "3¦", "4¦\\N", "5¦x\r"];
    let cases = [
        ("--dialect=postgres", "1\ta\\nb\\tc\\\\d\n2\t\\N\n3\t\n4\t\\\\N\n5\tx\\r\n\\.\n"),
        ("--dialect=postgres-csv", "1,\"a\nb\tc\\d\"\n2,\n3,\"\"\n4,\\N\n5,\"x\r\"\n"),
        ("--dialect=mysql", "1\ta\\\nb\\\tc\\\\d\n2\t\\N\n3\t\n4\t\\\\N\n5\tx\r\n"),
        ("--dialect=mysql-batch", "id\tv\n1\ta\\nb\\tc\\\\d\n2\tNULL\n3\t\n4\t\\\\N\n5\tx\r\n"),
    ];
    for (dialect, content) in cases {
        file("a.txt", content).with(&[dialect]).loads(&rows);
        file("a.txt", content).with(&[dialect, "--max_byte_per_task=1"]).loads(&rows);
    }
    file("a.txt", "1\ta\\0b\\Z\n").with(&["--dialect=mysql"]).loads(&["1¦a\0b\x1a"]);
    file("a.txt", "1\t\\101\\x42\\f\n").with(&["--dialect=postgres"]).loads(&["1¦AB\x0c"]);
    file("a.txt", "1;\"a\\\"b\"\r\n2;\\N\r\n")
        .with(&["--dialect=mysql", "--separator=;", "--quote=\""])
        .loads(&["1¦a\"b", "2¦∅"]);
}

#[test]
fn a_backslash_between_tabs_has_two_readings_wherever_it_lies() {
    let late = records(40_000, |id| format!("{id}\tv{id}\n")) + "0\ta\\nb\n";
    file("a.txt", &late).stops(&["line 40001", "--dialect"]);
    for content in ["1\ta\\nb\n", "1\ta\\0b\n", "1\ta\\\\b\n", "1\ta\\\nb\n"] {
        file("a.txt", content).stops(&["line 1", "--dialect"]);
    }
    file("a.txt", "1\ta\\0b\n").with(&["-H", "escape:\\"]).stops(&["line 1", "--dialect"]);
    file("a.txt", "1\ta\\nb\n").with(&["--dialect=plain"]).loads(&["1¦a\\nb"]);
    file("a.txt", "1\ta\\nb\n").with(&["-H", "columns:id,v"]).loads_saying(&["1¦a\\nb"], "--dialect");
    file("a.txt", "1\tC:\\Users\\tom\n").loads(&["1¦C:\\Users\\tom"]);
    file("a.txt", "1\t{\"a\":\"b\\n\"}\n2\t\\N\n").loads(&["1¦{\"a\":\"b\\n\"}", "2¦∅"]);
    csv("1,a\\nb\n").loads(&["1¦a\\nb"]);
}

#[test]
fn quotes_tell_empty_text_from_null() {
    csv("1,\"\"\n2,\n").loads_saying(&["1¦", "2¦∅"], "dialect postgres-csv");
    csv("1,\"\"\n2,\n").with(&["--null="]).loads(&["1¦", "2¦∅"]);
    csv("1,\"NA\"\n2,NA\n").with(&["--null=NA"]).loads(&["1¦NA", "2¦∅"]);
    csv("\"1\",\"NA\"\n\"NA\",\"b\"\n").with(&["--null=NA"]).loads(&["1¦∅", "∅¦b"]);
    csv("1,\n2,b\n").loads(&["1¦", "2¦b"]);
    csv("1,\"\"\n2,\n3,\\N\n").stops(&["--dialect"]);
    for (first, last) in [("0,\n", "0,\"\"\n"), ("0,\"\"\n", "0,\n")] {
        csv([first, &plain_csv(40_000), last].concat())
            .with(&["--max_byte_per_task=64K"])
            .stops(&["--dialect postgres-csv"]);
    }
}

#[test]
fn the_word_null_in_text_is_unclear_only_beside_one_elsewhere() {
    csv("1,NULL\n2,b\n").loads(&["1¦NULL", "2¦b"]);
    csv("1,NULL\nNULL,b\n").stops(&["--null NULL", "--dialect plain"]);
    csv(["NULL,b\n", &plain_csv(40_000), "1,NULL\n"].concat()).stops(&["line 40002", "--null NULL"]);
    csv("1,NULL\nNULL,b\n").with(&["--null=NULL"]).loads(&["1¦∅", "∅¦b"]);
    csv("1,NULL\nNULL,b\n").with(&["--dialect=plain"]).loads(&["1¦NULL", "∅¦b"]);
}

#[test]
fn a_blank_line_in_one_column_may_be_a_value() {
    let case = |content| file("a.txt", content).table("v STRING");

    case("tea\n\nrice\n").stops(&["line 2", "--empty-rows"]);
    case("tea\n\nrice\n").with(&["--empty-rows=load"]).loads(&["", "rice", "tea"]);
    case("tea\n\nrice\n").with(&["--empty-rows=skip"]).loads(&["rice", "tea"]);
    case("tea\n\n\"\"\n\n").with(&["--dialect=postgres-csv"]).loads(&["", "tea", "∅", "∅"]);
    case("tea\nrice\n\n").loads(&["rice", "tea"]);
}

#[test]
fn quotes_throughout_are_never_data_in_silence() {
    for content in ["1,'x'\n", "1|\"a\\\"b\"\n", "1\t\"a\"\n2\t\"b\"\n", "1\tx\n2\t\"a\"\"b\"\n"] {
        file("a.txt", content).stops(&["--quote"]);
    }
    let late = records(40_000, |id| format!("{id}\tv{id}\n")) + "0\t\"a\"\"b\"\n";
    file("a.txt", late).stops(&["line 40001", "--quote"]);
    for content in [
        "\"1\"\t\"v1\"\n\"2\"\t\"v2\"\n",
        "\"id\"\t\"v\"\n1\t\"v1\"\n2\tv2\n",
        "'id','v'\n1,'v1'\n2,'v2'\n",
        "'1'|'v1'\n'2'|'v2'\n",
    ] {
        file("a.txt", content).loads(&pairs(1..=2));
    }
    csv("1,'x'\n").with(&["-H", "enclose:"]).loads(&["1¦'x'"]);
    csv("1,'x'\n2,it's\n").loads(&["1¦'x'", "2¦it's"]);
}

#[test]
fn spaces_and_separators_with_two_readings_stop() {
    csv("1, a\n2, b\n").stops(&["trim_space"]);
    csv("1, a\n").with(&["-H", "trim_space:true"]).loads(&["1¦a"]);
    csv("1, a\n").with(&["-H", "trim_space:false"]).loads(&["1¦ a"]);
    csv("1, 2\n").table("id INT, v INT").loads(&["1¦2"]);
    csv("1,v1\n   \n2,v2\n").loads(&pairs(1..=2));
    csv("007\t,x\t,y\n").table("a STRING, b STRING, c STRING").stops(&["separator could be"]);
    csv("\"007\t\",x\n").table(WORDS).loads(&["007\t¦x"]);
    file("a.txt", "1\ta,b\n").loads(&["1¦a,b"]);
}

#[test]
fn the_line_break_that_ends_a_file_is_no_part_of_its_last_record() {
    csv("1,v1|2,v2\n").with(&["-H", "line_delimiter:|"]).loads(&pairs(1..=2));
    csv("1,v1|2,v2|\r\n").with(&["-H", "line_delimiter:|"]).loads(&pairs(1..=2));
}

#[test]
fn a_record_like_a_short_header_of_text_has_two_readings() {
    let content = "a,b\nx,y\na,b\n";
    csv(content).table(WORDS).stops(&["line 3", "--header-row", "--skip-lines"]);
    csv(content).table(WORDS).with(&["--header-row"]).loads(&["x¦y"]);
    csv(content).table(WORDS).with(&["-H", "skip_lines:1"]).loads(&["a¦b", "x¦y"]);
}

#[test]
fn the_text_that_looks_like_null_sends_its_request_again_as_json() {
    for scene in scenes("id INT, v STRING") {
        scene.write("a.csv", plain_csv(40_000) + "0,\\N\n");

        scene.load(&["--dialect=postgres-csv", "a.csv"]).exits(0);

        let rows = stored(&scene);
        assert_eq!((rows.len(), rows[0].as_str()), (40_001, "0¦\\N"));
    }
}

#[test]
fn a_return_that_ends_every_line_of_a_mysql_export_may_be_data() {
    let case = |flags| file("a.txt", "1\ta\r\n2\tb\r\n").with(flags);

    case(&["--dialect=mysql"]).stops(&["line 1", "line_delimiter"]);
    case(&["--dialect=mysql", "-H", r"line_delimiter:\r\n"]).loads(&["1¦a", "2¦b"]);
    case(&["--dialect=mysql", "-H", r"line_delimiter:\n"]).loads(&["1¦a\r", "2¦b\r"]);
    file("a.txt", "a\t1\r\n").table("v STRING, id INT").with(&["--dialect=mysql"]).loads(&["a¦1"]);
}
