//! Inferring separators and header rows. A header row is never loaded as data.

use crate::kit::{PAIRS, WORDS, csv, file, gzip, pairs, plain_csv, records, scenes, stored};

const TRIPLES: &str = "id INT, x STRING, y STRING";

#[test]
fn the_separator_is_inferred_and_announced() {
    for (separator, shown) in [("\t", "'\\t'"), (",", "','"), (";", "';'"), ("|", "'|'"), ("\x01", "'\\u{1}'")] {
        let content = format!("1{separator}a b\n2{separator}c\n");
        file("data", content).loads_saying(&["1¦a b", "2¦c"], &format!("reading data as text separated by {shown}"));
    }
}

#[test]
fn two_plausible_separators_stop_the_load_until_one_is_stated() {
    csv("a,b;c\nd,e;f\n").table(WORDS).stops(&["a.csv line 1", "',' or ';'", "--separator"]);
    csv("p,q;r\n").table(WORDS).with(&["-H", "column_separator:;"]).loads(&["p,q¦r"]);
}

#[test]
fn without_inference_a_file_is_tab_separated_and_has_no_header_row() {
    csv("a\tb\nc,d\te\n").table(WORDS).with(&["--no-infer"]).loads(&["a¦b", "c,d¦e"]);
    csv("1,a\n").with(&["--no-infer"]).stops(&["a.csv line 1", "1 field where 2 are expected"]);
}

#[test]
fn each_file_is_mapped_by_its_own_header() {
    csv("id,x,y\n1,x1,y1\n")
        .and("b.csv", "id,y,x\n2,y2,x2\n")
        .and("c.csv", " Y ;\"ID\"\ny3;3\n")
        .and("d.csv", "4,x4,y4\n")
        .table(TRIPLES)
        .loads(&["1¦x1¦y1", "2¦x2¦y2", "3¦∅¦y3", "4¦x4¦y4"]);
}

#[test]
fn column_names_may_be_keywords_or_any_text() {
    csv("名称,order,unit price\n茶,1,2\n").table("`order` INT, `unit price` INT, `名称` STRING").loads(&["1¦2¦茶"]);
}

#[test]
fn a_title_and_blank_rows_above_the_header_change_nothing() {
    for top in ["Sales report\n\n", "Sales report;\n;\n", "\r\n\r\n", "\"Sales;\n2024\"\n"] {
        csv(format!("{top}id;v\n1;a\n2;b\n")).loads(&["1¦a", "2¦b"]);
    }
}

#[test]
fn records_above_a_header_row_are_not_taken_for_a_title() {
    csv("1,a\nid,v\n2,b\n").stops(&["a.csv line 2", "look like records"]);
    csv("1,\nid,v\n2,b\n").stops(&["a.csv line 2", "look like records"]);
}

#[test]
fn a_row_that_may_be_a_header_stops_the_load() {
    let cases = [
        (PAIRS, "id,value\n1,a\n", "line 1"),
        (PAIRS, "key,value\n1,a\n", "line 1"),
        (PAIRS, "key,value\n", "line 1"),
        (WORDS, "a,other\nx,y\n", "line 1"),
        ("v STRING", "Report\n\nv\nx\n", "line 3"),
        (WORDS, "Report,\na,other\nx,y\n", "line 2"),
        ("region STRING, last STRING, this STRING", "region,2023,2024\nnorth,1,2\n", "line 1"),
    ];
    for (table, content, line) in cases {
        csv(content).table(table).stops(&[&format!("a.csv {line}"), "--header-row"]);
    }
}

#[test]
fn the_header_row_flag_settles_the_doubt_either_way() {
    let flag = &["--header-row"];
    csv("key,value\n1,a\n").with(flag).loads(&["1¦a"]);
    csv("Report\n\nid,value\n1,a\n").with(flag).loads(&["1¦a"]);
    csv("Report\n\nv\nx\n").table("v STRING").with(flag).loads(&["x"]);
    csv("v,extra,id\na,x,1\n").with(flag).loads_saying(&["1¦a"], "leaving out 'extra'");
    csv("Last Name,First Name\nDoe,Jo\n").table("first_name STRING, last_name STRING").with(flag).loads(&["Jo¦Doe"]);
    csv("a,b\nx,y\na,b\n").table(WORDS).with(&["--header-row=false"]).loads(&["a¦b", "x¦y", "a¦b"]);
}

#[test]
fn a_header_that_cannot_be_mapped_stops_the_load() {
    csv("value,id\na,1\n").with(&["--header-row"]).stops(&["a.csv line 1", "'value'", "columns"]);
    csv("id,v,V\n1,a,b\n").stops(&["a.csv line 1", "twice"]);
}

#[test]
fn a_value_that_happens_to_name_a_column_is_data() {
    csv("1,v\n2,id\n").loads(&["1¦v", "2¦id"]);
    csv("a,1\nb,2\n").table(WORDS).loads(&["a¦1", "b¦2"]);
    csv("v\na\nv\n").table("v STRING").with(&["-H", "skip_lines:1"]).loads(&["a", "v"]);
}

#[test]
fn stated_columns_and_skipped_lines_stay_positional() {
    csv("p,q\n1,a\n").and("b.csv", "p,q\n2,b\n").with(&["-H", "skip_lines:1"]).loads(&["1¦a", "2¦b"]);
    csv("p,q\nint,text\n1,a\n").with(&["-H", "format:csv_with_names_and_types"]).loads(&["1¦a"]);
    csv("id,v\na,1\n").with(&["-H", "columns:v,id"]).loads_saying(&["1¦a"], "another order");
    csv("v,id\na,1\n").with(&["-H", "format:csv_with_names", "-H", "columns:v,id"]).loads(&["1¦a"]);
    csv("v,id\na,1\n").with(&["-H", "format:csv_with_names"]).stops(&["a.csv line 1", "another order"]);
}

#[test]
fn rows_that_all_end_in_the_separator_load() {
    file("lineitem.tbl", "1|a|\n2||\n3|c|").loads(&["1¦a", "2¦", "3¦c"]);
    csv("v,id,\n\"a,\",1,\n").loads(&["1¦a,"]);
    file("a.tbl", "1|a|\n2|b|\n3|c|d\n").stops(&["a.tbl line 3", "3 fields where 2 are expected"]);
}

#[test]
fn a_misspelt_header_is_refused_with_the_right_name() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", "1,a\n");

        scene.load(&["--header=column_sepatator:,", "a.csv"]).exits(2).says("did you mean 'column_separator'");

        assert!(scene.server.requests().is_empty());
    }
}

#[test]
fn a_header_repeated_by_joining_files_is_not_loaded() {
    let more = records(40_000, |id| format!("{},v{}\n", id + 40_000, id + 40_000));
    let joined = format!("id,v\n{}\u{feff}\"ID\",\"v\"\r\n{more}id,v", plain_csv(40_000));
    csv(&joined).loads_saying(&pairs(1..=80_000), "a.csv line 40002: the header row is repeated");
    file("a.gz", gzip(&joined)).with(&["--max_byte_per_task=100K"]).loads(&pairs(1..=80_000));

    csv("a\tb\nx\ty\na\tb\nb\tb\n").table(WORDS).with(&["--header-row"]).loads(&["x¦y", "b¦b"]);
    csv("id,v\n1,a\nid,v\n2,b\n").with(&["-H", "format:csv_with_names"]).loads(&["1¦a", "2¦b"]);
    csv("id\n1\nid\n2\n").table("id INT").loads(&["1", "2"]);
    csv("id,v\n1,\"a\nid,v\nb\"\n").loads(&["1¦a\nid,v\nb"]);
}

#[test]
fn a_second_header_in_another_order_stops_the_load() {
    let joined = format!("id,v\n{}v,id\nx,0\n", plain_csv(40_000));
    csv(joined).with(&["-H", "max_filter_ratio:1"]).stops(&["a.csv line 40002", "another order", "one by one"]);
}

#[test]
fn through_a_backend_a_possible_header_row_stops_the_load() {
    csv("id,v\n1,a\n").through_backend().stops(&["a.csv line 1", "--header-row"]);
    csv("b,a\nx,y\n").table(WORDS).through_backend().stops(&["a.csv line 1", "--header-row"]);

    csv("b,a\nx,y\n").table(WORDS).through_backend().with(&["--header-row"]).loads(&["y¦x"]);
    csv(",v,id\n0,a,1\n").through_backend().with(&["--header-row"]).loads(&["1¦a"]);
    csv("1,\"a,b\"\r\n2,c\r\n").through_backend().loads(&["1¦a,b", "2¦c"]);
    csv("p\tq\n").table(WORDS).through_backend().loads_saying(&["p¦q"], "pass --header-row");
    csv("1|a|\n").through_backend().with(&["-H", "columns:id,v,spare"]).loads(&["1¦a"]);
}

#[test]
fn headers_are_spelled_for_the_server_at_hand() {
    for scene in scenes(PAIRS) {
        scene.write("a.txt", "title$1,a$2,b$");

        scene.load(&["-H", "row_delimiter:$", "-H", "skip_header:1", "-H", "load_dop:2", "a.txt"]).exits(0);

        assert_eq!(stored(&scene), ["1¦a", "2¦b"]);
        let is_doris = scene.server.flavour().is_doris();
        let (own, foreign) =
            if is_doris { ("send_batch_parallelism", "merge_condition:v") } else { ("load_dop", "fuzzy_parse:true") };
        assert_eq!(scene.server.uploads()[0].header(own), Some("2"));
        scene.load(&["-H", foreign, "a.txt"]).exits(1).says("would silently ignore");
    }
}
