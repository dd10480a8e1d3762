//! Files whose first rows, or whose look, suggest another reading than the right one.

use standin::Flavour;

use crate::kit::{WORDS, csv, file, gzip, records, stored};
use crate::support::Scene;

#[test]
fn records_above_a_header_row_are_no_title() {
    for content in ["1,a\n2,b\nid,v,extra\n3,c,x\n", "1,a,\n2,b,\nid,v\n3,c\n"] {
        csv(content).stops(&["line 3", "look like records"]);
    }
    csv("Sales\nMade,today,by,me\nid,v\n3,c\n").loads_saying(&["3¦c"], "title lines skipped: 2");
}

#[test]
fn the_end_of_a_postgres_dump_is_no_record() {
    for content in ["a\n\nb\n\\.\n", "a\n\nb\n\\.\n\n\n"] {
        for range_bytes in [1, 3, 5, 8, 9, 1000] {
            let flags = ["--dialect=postgres", "--workers=1", &format!("--max-byte-per-task={range_bytes}")];
            file("a.txt", content).table("v VARCHAR(9)").with(&flags).loads(&["a", "", "b"]);
        }
    }
}

#[test]
fn a_quoted_null_word_is_text_once_any_field_stands_bare() {
    let quoted = |count: usize| format!("\"a\",\"b\"\n{}NA,\"x\"\n\"NA\",\"y\"\n", "\"p\",\"q\"\n".repeat(count));
    let rows = |count: usize| [vec!["p¦q"; count], vec!["∅¦x", "NA¦y"]].concat();

    csv(quoted(30)).table(WORDS).with(&["--null=NA"]).loads(&rows(30));
    csv(quoted(40_000)).table(WORDS).with(&["--null=NA"]).stops(&["line 40003", "--dialect plain"]);
    csv(quoted(40_000)).table(WORDS).with(&["--null=NA", "--dialect=plain"]).loads(&rows(40_000));
}

#[test]
fn quotes_around_a_column_that_starts_empty_are_asked_about() {
    let empty = |separator: char| records(30, |id| format!("{id}{separator}\n"));

    csv(empty('|') + "31|\"Bob\"\n32|\"Al\"\n").stops(&["line 31", "double quotes"]);
    csv(empty(',') + "31,'Bob'\n32,'Al'\n").stops(&["line 31", "single quotes"]);
    csv(",1\n".repeat(30) + "'Bob',2\n").table("v STRING, id INT").stops(&["line 31", "single quotes"]);
}

#[test]
fn spaces_after_separators_are_asked_about_beside_empty_and_quoted_fields() {
    for second in ["2,, Paris", "2,\"Smith, J\", Paris"] {
        csv(format!("1, Bob, Rome\n{second}\n")).table("id INT, a STRING, b STRING").stops(&["trim_space"]);
    }
}

#[test]
fn a_line_of_spaces_in_one_column_of_numbers_is_a_blank_line() {
    csv("1\n  \n2\n").table("id INT").stops(&["line 2", "--empty-rows"]);
}

#[test]
fn three_digits_after_a_point_between_semicolons_may_be_thousands() {
    csv("id;p\n1;1.200\n2;950\n").table("id INT, p DECIMAL(10,2)").stops(&["line 2", "--decimal"]);
}

#[test]
fn dates_with_points_and_with_slashes_say_nothing_about_each_other() {
    const DAYS: &str = "a DATE, b DATE";

    csv("12/31/2024,05.03.2024\n").table(DAYS).loads(&["2024-12-31¦2024-03-05"]);
    csv("12.31.2024,05.03.2024\n").table(DAYS).loads(&["2024-12-31¦2024-05-03"]);
    csv("25.03.2024,03/04/2024\n").table(DAYS).stops(&["--date-format"]);
    csv("25.03.2024,01.02.2024\n").table(DAYS).with(&["--date-format=%m.%d.%Y"]).stops(&["25.03.2024"]);
    let late = csv("01.01.2024,\n".repeat(30_000) + "02.01.2024,03.01.2024\n");
    late.table(DAYS).loads(&[vec!["2024-01-01¦∅"; 30_000], vec!["2024-01-02¦2024-01-03"]].concat());
}

#[test]
fn json_text_whose_backslashes_are_all_doubled_may_be_an_export() {
    file("a.tsv", "1\t{\"m\":\"a\\\\nb\"}\n").stops(&["--dialect"]);
    file("a.tsv", "1\t{\"m\":\"a\\nb\"}\n").loads(&["1¦{\"m\":\"a\\nb\"}"]);
}

#[test]
fn numbers_between_spaces_in_an_array_are_not_one_number() {
    csv("1,[100 200 300]\n").table("id INT, v ARRAY<BIGINT>").stops(&["line 1", "column v"]);
}

#[test]
fn doris_gets_an_array_without_the_blanks_that_it_would_keep() {
    let scene = Scene::new(Flavour::Doris, "id INT, v ARRAY<STRING>");
    scene.write(
        "a.json",
        "[{\"id\":1,\"v\":[\n\t\"a\" ,\n\t\"b\"\n]},{\"id\":2,\"v\":[ ]},{\"id\":3,\"v\":[\"c\", \"d\"]}]",
    );
    scene.write("b.json", r#"{"id":1,"v":["'q'"]}"#);

    scene.load(&["a.json"]).exits(0);
    scene.load(&["b.json"]).exits(1).says("quotes of its own");

    let body = String::from_utf8_lossy(&scene.server.uploads()[0].body).into_owned();
    assert_eq!(
        body,
        "{\"id\":1,\"v\":\"[\\\"a\\\",\\\"b\\\"]\"}\n{\"id\":2,\"v\":\"[]\"}\n{\"id\":3,\"v\":[\"c\", \"d\"]}\n"
    );
}

#[test]
fn a_later_json_record_without_a_key_wipes_no_stored_value() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        let scene = Scene::new(flavour, "id INT");
        let key = if flavour == Flavour::Doris { "UNIQUE" } else { "PRIMARY" };
        scene.server.sql("DROP TABLE d.t");
        scene.server.sql(&format!("CREATE TABLE d.t (id INT NOT NULL, a STRING, b STRING) {key} KEY (id)"));
        let whole = |id: u32| format!("{{\"id\":{id},\"a\":\"x\",\"b\":\"y\",\"__op\":0}}\n");
        scene.write("sparse.json", whole(1) + "{\"id\":1,\"a\":\"z\"}\n");
        scene.write("deletes.json", whole(1) + &whole(2) + "{\"id\":2,\"__op\":1}\n");

        scene.load(&["sparse.json"]).exits(1).says("line 2").says("partial_columns:false");
        scene.load(&["deletes.json"]).exits(0);
        assert_eq!(stored(&scene), ["1¦x¦y"]);
        scene.load(&["-H", "partial_columns:false", "sparse.json"]).exits(0);
        assert_eq!(stored(&scene), ["1¦z¦∅"]);
    }
}

#[test]
fn joined_json_lines_may_each_start_with_a_byte_order_mark() {
    file("a.jsonl", "\u{feff}{\"id\":1}\n\u{feff}{\"id\":2}\n").loads(&["1¦∅", "2¦∅"]);
}

#[test]
fn quotes_around_a_column_that_is_blank_beyond_the_first_records_are_asked_about() {
    for (separator, blank, value) in [('\t', "", "\"a\""), ('|', r"\N", "\"a\""), (',', "", "'a'"), ('\t', "", "\"\"")]
    {
        let first = records(50_000, |id| format!("{id}{separator}{blank}\n"));
        csv(format!("{first}0{separator}{value}\n")).stops(&["line 50001", "--quote"]);
    }
    let content = "1,\n".repeat(100_000) + &"2,plain\n".repeat(50_000) + "3,'a'\n";
    csv(content).loads(&[vec!["1¦"; 100_000], vec!["2¦plain"; 50_000], vec!["3¦'a'"]].concat());
}

#[test]
fn a_late_backslash_that_is_taken_as_data_is_warned_of() {
    let content = "1\tv\n".repeat(80_000) + "2\ta\\nb\n";
    let rows = [vec!["1¦v"; 80_000], vec!["2¦a\\nb"]].concat();
    for flags in [&["--separator", r"\t"], &["-H", "columns:id,v"]] {
        file("a.txt", &content).with(flags).loads_saying(&rows, "line 80001: backslashes are loaded as data");
    }
}

#[test]
fn quotes_in_one_column_are_asked_about_whatever_the_file_is_named() {
    for value in ["\"\"", "\"a,b\""] {
        file("a.txt", format!("v\nx\n{value}\ny\n")).table("v STRING").stops(&["line 3", "--quote"]);
    }
}

#[test]
fn a_resume_stops_at_the_same_late_value() {
    for (first, last, flag) in
        [("1\t\t\t\n", "2\t\"a\"\t\t\n", "--quote"), ("1\tv\t12/31/2024\t\n", "2\tv\t05.01.2026\t\n", "--date-format")]
    {
        let scene = Scene::new(Flavour::Doris, "id INT, v STRING, day DATE, n INT");
        scene.write("a.gz", gzip(first.repeat(80_000) + last));
        let flags = ["--max_byte_per_task=64K", "--workers=1", "a.gz"];

        scene.load(&flags).exits(3).says("line 80001").says(flag);
        scene.load(&[&["--resume"], &flags[..]].concat()).exits(3).says("line 80001").says(flag);
    }
}
