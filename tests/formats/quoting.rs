//! Quotes, escapes and NULLs give the same values on every server.

use crate::kit::{WORDS, csv, file, pairs, plain_csv, records, scenes, stored};

#[test]
fn quoted_values_arrive_as_rfc_4180_reads_them() {
    csv("1,\"a\"\r\n2,\"b\"\r\n").loads(&["1¦a", "2¦b"]);
    csv("\"\"\"hi\"\" there\",1").table("v STRING, id INT").loads(&["\"hi\" there¦1"]);
    csv("1,\"a,b\"\n2,\"c\nd\"\n3,\"e\r\nf\"\n4,\"g\r\"\n").loads(&["1¦a,b", "2¦c\nd", "3¦e\r\nf", "4¦g\r"]);
    csv("1,\"\"\n2,\"\"\"\"\n3,\"a\\\"\n4,\" b \"\n").loads(&["1¦", "2¦\"", "3¦a\\", "4¦ b "]);
    csv("1;\"a;b\"\n2;c,d\n3;e\n").loads(&["1¦a;b", "2¦c,d", "3¦e"]);
}

#[test]
fn a_quote_inside_a_field_is_data() {
    csv("1,5\" disk\n2,x\n").loads(&["1¦5\" disk", "2¦x"]);
    csv("1,5\" disk\n2,3\" disk\n").loads(&["1¦5\" disk", "2¦3\" disk"]);
}

#[test]
fn a_byte_order_mark_comes_off_each_file_before_its_first_quote() {
    let content = "\u{feff}\"1\",\"a,b\"";
    csv(content).and("b.csv", content).loads(&["1¦a,b", "1¦a,b"]);
}

#[test]
fn a_quote_that_never_closes_is_named_by_the_line_where_it_opened() {
    csv("1,a\n2,\"b\n3,c\n4,d\n").stops(&["a.csv line 2", "never closes"]);
    csv("1,a\n2,\"b\n3,c\n4,\"d\"\n").stops(&["a.csv line 2", "never closes"]);
    csv("1,a\n2,\"b\n3,c\n").with(&["-H", "max_filter_ratio:1"]).stops(&["a.csv line 2", "never closes"]);
}

#[test]
fn a_comma_implies_quoting_even_where_the_first_quote_comes_late() {
    let rows = [pairs(1..=40_000), vec!["0¦a,\nb".to_owned()]].concat();
    csv(plain_csv(40_000) + "0,\"a,\nb\"\n").loads(&rows);
}

#[test]
fn a_tab_never_implies_quoting() {
    file("a.tsv", "1\t\"a\"\n2\t\"b\n3\tc,d\n").loads(&["1¦\"a\"", "2¦\"b", "3¦c,d"]);
    file("a.tsv", "1\t\"a\"\n").stops(&["--quote '\"' to remove them"]);
}

#[test]
fn stated_quotes_and_escapes_are_applied_as_stated() {
    csv("1|'a|b'\n2|'it''s'\n").with(&["-H", "enclose:'"]).loads(&["1¦a|b", "2¦it's"]);
    csv("1,\"a\\\"b\"\n2,c\\,d\n3,\"e\\\\\"\n").with(&["-H", "escape:\\"]).loads(&["1¦a\"b", "2¦c,d", "3¦e\\"]);
    csv("1,\"a\"\n2,\"b\n").with(&["-H", "enclose:"]).loads(&["1¦\"a\"", "2¦\"b"]);
    csv("1\t\"a\"\n").with(&["-H", "trim_double_quotes:true"]).loads(&["1¦a"]);
    csv("1 , \"a, b\" \n").with(&["-H", "trim_space:true"]).loads(&["1¦a, b"]);
    csv("1,\"a\"\n").with(&["--no-infer", "-H", "column_separator:,"]).loads(&["1¦\"a\""]);
}

#[test]
fn quoting_that_can_be_read_two_ways_stops_with_the_header_that_settles_it() {
    csv("1|\"a\"\n2|\"b\"\n").stops(&["a.csv line 1", "--quote"]);
    csv("1,a\n2,\"b\\\"c\"\n").stops(&["a.csv line 2", "escape"]);
}

#[test]
fn values_may_hold_the_control_bytes_that_records_travel_between() {
    csv("1,\"a,\x1f\"\n2,\x1eb\n").loads(&["1¦a,\x1f", "2¦\x1eb"]);

    let late = records(30_000, |id| format!("{id},\"v{id}\"\n")) + "0,\"a,b\"\n0,\"\x1f\n\x1e\"\n";
    csv(late).loads(&[pairs(1..=30_000), vec!["0¦a,b".to_owned(), "0¦\x1f\n\x1e".to_owned()]].concat());
}

#[test]
fn the_servers_are_never_asked_to_parse_quotes_or_skip_lines() {
    for scene in scenes(WORDS) {
        scene.write("a.csv", "x,y\n\"1,\",\"2\\\"\"\n");

        let headers = "format:csv_with_names?enclose:\"?escape:\\?trim_double_quotes:true";
        scene.load(&["--header", headers, "a.csv"]).exits(0);

        assert_eq!(stored(&scene), ["1,¦2\""]);
        let upload = &scene.server.uploads()[0];
        for name in ["enclose", "escape", "trim_double_quotes", "trim_space", "skip_lines", "skip_header"] {
            assert_eq!(upload.header(name), None, "{name}");
        }
    }
}

#[test]
fn an_empty_value_in_a_single_column_is_a_row() {
    csv("a\n\"\"\n\nb\n").table("v STRING").with(&["--empty-rows=skip"]).loads(&["a", "", "b"]);
}

#[test]
fn null_is_backslash_n_and_whatever_the_user_names() {
    csv("1,\\N\n2,\n3,NULL\n").loads(&["1¦∅", "2¦", "3¦NULL"]);
    csv("NA,NA\n2,NAB\n3,-\n4,\n").with(&["--null", "NA", "--null=-"]).loads(&["∅¦∅", "2¦NAB", "3¦∅", "4¦"]);
    csv("1,\n2,a\n").with(&["--null="]).loads(&["1¦∅", "2¦a"]);
    csv("1,\n2,a\n").with(&["-H", "empty_field_as_null:true"]).loads(&["1¦∅", "2¦a"]);
    csv("1,\\N\n").with(&["-H", "escape:\\"]).loads(&["1¦∅"]);
}

#[test]
fn text_that_unescapes_to_the_null_marker_stays_text() {
    csv("1,a\n2,\\\\N\n").with(&["-H", "escape:\\"]).loads(&["1¦a", "2¦\\N"]);
}

#[test]
fn returns_within_the_first_quotes_are_no_line_ends() {
    csv("1,\"a\rb\rc\"\n2,d\n").loads(&["1¦a\rb\rc", "2¦d"]);
    csv("1,\"a\nb\"\r2,d\r3,e\r").loads(&["1¦a\nb", "2¦d", "3¦e"]);
}
