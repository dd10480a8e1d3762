//! What one file of a load proves bears on the others that are written like it, whichever comes first.

use crate::kit::{Case, WORDS, csv, file, gzip, records, scenes, stored};

const PRICES: &str = "id INT, v DECIMAL(9,3)";
const DAYS: &str = "id INT, v DATE";

/// The file that proves something is `proof.csv`, and the other comes before it or after.
fn in_either_order<'a>(proof: &str, other: &str) -> [Case<'a>; 2] {
    [file("a.csv", other).and("proof.csv", proof), file("proof.csv", proof).and("z.csv.gz", gzip(other))]
}

#[test]
fn a_decimal_comma_in_one_file_puts_three_digits_after_a_point_in_doubt() {
    for proof in ["id;v\n1;1.234,50\n", "id;v\n1;2,5\n"] {
        for case in in_either_order(proof, "id;v\n3;1.250\n") {
            case.table(PRICES).stops(&["line 2", "'1.250'", "--decimal"]);
        }
    }
    for case in in_either_order("1\t1.234,50\t12.000\n", "2\t7\t12.000\n") {
        case.table("id INT, p DECIMAL(9,2), q INT").stops(&["'12.000'", "--decimal"]);
    }
    let late = records(40_000, |id| format!("{id};7\n")) + "0;1.250\n";
    csv("1;1.234,50\n2;1\n").and("b.csv", late).table(PRICES).stops(&["b.csv line 40001", "--decimal"]);
}

#[test]
fn a_file_that_shows_its_own_marks_or_has_another_separator_keeps_them() {
    for other in ["id;v\n2;1.250\n3;2.5\n", "id,v\n2,1.250\n3,2.500\n"] {
        for case in in_either_order("id;v\n1;1.234,50\n", other) {
            case.table(PRICES).loads(&["1¦1234.500", "2¦1.250", "3¦2.500"]);
        }
    }
    csv("id;v\n1;2,5\n").and("b.csv", "id;v\n2;7\n").table(PRICES).loads(&["1¦2.500", "2¦7.000"]);
}

#[test]
fn the_order_of_days_holds_for_files_that_do_not_show_their_own() {
    for (proof, other) in [("1,01.31.2024\n", "2,02.01.2024\n"), ("1,31/01/2024\n", "2,01/02/2024\n")] {
        for case in in_either_order(proof, other) {
            case.table(DAYS).loads(&["1¦2024-01-31", "2¦2024-02-01"]);
        }
    }
    for mark in ["/", "."] {
        let [day_first, month_first, either] =
            ["1,31/01/2024\n", "2,01/31/2024\n", "3,01/02/2024\n"].map(|row| row.replace('/', mark));
        let both = || csv(&day_first).and("c.csv", &month_first).table(DAYS);
        both().loads(&["1¦2024-01-31", "2¦2024-01-31"]);
        both().and("b.csv", either).stops(&["b.csv line 1", "--date-format"]);
    }
}

#[test]
fn null_is_written_alike_in_all_files() {
    for case in in_either_order("id,v\n1,\"\"\n2,\n", "id,v\n3,\n") {
        case.loads(&["1¦", "2¦∅", "3¦∅"]);
    }
    for case in in_either_order("id,n,v\n1,NULL,a\n", "id,n,v\n3,1,NULL\n") {
        case.table("id INT, n INT, v STRING").stops(&["line 2", "--null NULL"]);
    }
}

#[test]
fn a_row_of_words_may_be_a_header_row_if_another_file_has_one() {
    for case in in_either_order("a,b\nx,y\n", "key,value\nc,d\n") {
        case.table(WORDS).stops(&["line 1", "--header-row"]);
    }
    csv("a,b\nx,y\n").and("b.csv", "7,value\n").table(WORDS).loads(&["x¦y", "7¦value"]);
    let booleans = csv("id,v\nParis,true\n").and("b.csv", "Rome,true\n").table("id VARCHAR(9), v BOOLEAN");
    booleans.loads(&["Paris¦1", "Rome¦1"]);
}

#[test]
fn a_dialect_that_only_another_file_has_shown_does_not_make_text_of_other_nulls() {
    let beside_postgres =
        |content: String| csv("1,\"\",1\n2,,2\n").and("b.csv", content).table("id INT, v STRING, n INT");
    beside_postgres("3,abc,3\n".repeat(40_000) + "4,\\N,4\n").stops(&["b.csv line 40001", "--dialect postgres-csv"]);
    beside_postgres("3,NULL,NULL\n".to_owned()).stops(&["b.csv line 1", "--null NULL"]);
}

#[test]
fn a_feed_remembers_what_its_earlier_files_proved() {
    for scene in scenes("id INT, v DOUBLE, day DATE") {
        let feed = || scene.load(&["--label=feed", "--feed", "in"]);
        scene.write("in/a.csv", "id;v;day\n1;7;02.01.2024\n");
        scene.write("in/b.csv", "id;v;day\n2;1.234,5;01.31.2024\n");
        feed().exits(0);
        scene.write("in/c.csv", "id;v;day\n3;7;03.01.2024\n");
        feed().exits(0);
        scene.write("in/d.csv", "id;v;day\n4;1.250;03.01.2024\n");
        feed().exits(3).says("d.csv line 2").says("--decimal");

        assert_eq!(stored(&scene), ["1¦7¦2024-02-01", "2¦1234.5¦2024-01-31", "3¦7¦2024-03-01"]);
    }
}
