//! Decimal marks and the order of dates: inferred where the first records prove them, and else stated.

use crate::kit::{csv, file, records};

const PRICES: &str = "id INT, price DECIMAL(9,3)";
const DAYS: &str = "id INT, day DATE";

#[test]
fn numbers_are_read_with_the_marks_that_they_prove() {
    csv("id;price\n1;2,50\n2;3\n").table(PRICES).loads_saying(&["1¦2.500", "2¦3.000"], "numbers as 1234,5");
    csv("id;price\n1;1.234,50\n12.000;1.250\n").table(PRICES).loads(&["1¦1234.500", "12000¦1250.000"]);
    csv("id;price\n1;1 234,50\n").table(PRICES).loads(&["1¦1234.500"]);
    csv("1,\"1,234.50\"\n\"1,200\",2\n").table(PRICES).loads(&["1¦1234.500", "1200¦2.000"]);
    csv("1,\"1,5\"\n").table(PRICES).with(&["-H", "strict_mode:true"]).loads(&["1¦1.500"]);
    file("a.json", "{\"id\":1,\"price\":\"2,5\"}\n{\"id\":2,\"price\":1.250}")
        .table(PRICES)
        .loads(&["1¦2.500", "2¦1.250"]);
}

#[test]
fn marks_with_two_readings_stop_until_they_are_stated() {
    for content in ["1;1,234\n", "12.000;1\n", "1;2,5\n2;1.250\n", "1;2,5\n2;3.5\n"] {
        csv(format!("id;price\n{content}")).table(PRICES).stops(&["--decimal"]);
    }
    csv("id;price\n1;1,234\n").table(PRICES).with(&["--decimal", ","]).loads(&["1¦1.234"]);
    csv("id;price\n1;1,234\n").table(PRICES).with(&["--decimal", "."]).loads(&["1¦1234.000"]);
    csv("1;2,5\n").table(PRICES).with(&["--no-infer", "--separator=;"]).stops(&["--decimal"]);
}

#[test]
fn dates_are_read_in_the_one_order_that_fits() {
    csv("1,01/02/2024\n2,31/12/2024\n").table(DAYS).loads_saying(&["1¦2024-02-01", "2¦2024-12-31"], "day first in day");
    csv("1,01/02/2024\n2,12/31/2024\n").table(DAYS).loads(&["1¦2024-01-02", "2¦2024-12-31"]);
    csv("1,05.01.2026\n").table(DAYS).loads(&["1¦2026-01-05"]);
    csv("1,31/12/2024\n2,12/31/2024\n").table(DAYS).stops(&["line 2", "--date-format"]);
}

#[test]
fn a_later_record_that_contradicts_the_reading_stops_the_load() {
    let first = |value: &str| records(40_000, |id| format!("{id};{value}\n"));

    csv(first("2,5") + "0;1.250\n").table(PRICES).with(&["--separator=;"]).stops(&["line 40001", "--decimal"]);
    csv(first("31/12/2024") + "0;12/31/2024\n").table(DAYS).stops(&["line 40001", "--date-format"]);
}

#[test]
fn a_stated_format_applies_to_one_column_or_all() {
    let case = |flags| csv("02.11.22,1700000000,45657\n").table("a DATE, b DATETIME, c DATE").with(flags);

    case(&["--date-format=%d.%m.%y", "--date-format=b=unix", "--date-format=C=excel"])
        .loads(&["2022-11-02¦2023-11-14 22:13:20¦2024-12-31"]);
    case(&["--date-format=d=unix"]).stops(&["'d'", "no such column"]);
}

#[test]
fn a_stated_format_takes_no_number_that_is_cut_short() {
    for (format, short, whole) in [
        ("%d%m%y", "10124", "010224"),
        ("%Y%m%d", "2024111", "20240201"),
        ("%d/%m/%y", "01/02/4", "1/2/24"),
        ("%D", "02/01/4", "2/1/24"),
        ("%d %b %y %H%M", "1 Feb 24 000", "1 Feb 24 0000"),
    ] {
        csv(format!("1,{short}\n")).table(DAYS).with(&["--date-format", format]).stops(&["line 1", short]);
        csv(format!("1,{whole}\n")).table(DAYS).with(&["--date-format", format]).loads(&["1¦2024-02-01"]);
    }
}

#[test]
fn unix_time_for_all_columns_does_not_swallow_a_date_of_eight_digits() {
    let case = |flags| csv("1700000000,20240102\n").table("a DATETIME, b DATETIME").with(flags);

    case(&["--date-format=unix"]).stops(&["column b", "COLUMN=unix"]);
    case(&["--date-format=a=unix"]).loads(&["2023-11-14 22:13:20¦2024-01-02 00:00:00"]);
    csv("1,20240102\n").table(DAYS).with(&["--date-format=unix", "--round"]).loads(&["1¦1970-08-23"]);
}

#[test]
fn the_columns_types_tell_a_separator_from_a_decimal_comma() {
    csv("1;12,50\n").table(PRICES).loads(&["1¦12.500"]);
    csv("1;12,50\n").table("a STRING, b STRING").stops(&["--separator"]);
}

#[test]
fn a_point_groups_thousands_only_where_that_is_proved() {
    const PLACES: &str = "id INT, lat DOUBLE, p DECIMAL(9,2)";

    csv("id;p\n1;2,5\n2;1.255\n").table("id INT, p DECIMAL(9,2)").stops(&["line 3", "--decimal"]);
    csv("id;lat;p\n1;48.137;1.234,50\n").table(PLACES).stops(&["column lat", "--decimal"]);
    csv("id;lat;p\n1;48,137;1.234,50\n").table(PLACES).loads(&["1¦48.137¦1234.50"]);
    file("lat=1.250/a.csv", "id;p\n1;1.234,50\n").table(PLACES).loads(&["1¦1.25¦1234.50"]);
}

#[test]
fn a_later_column_can_show_the_marks_of_an_earlier_one() {
    csv("id\tq\tp\n1\t1.234\t1.234,50\n").table("id INT, q INT, p DECIMAL(9,2)").loads(&["1¦1234¦1234.50"]);
}

#[test]
fn groups_before_a_decimal_point_may_come_late() {
    let (plain, rows) = ("1,12.50\n".repeat(40_000), vec!["1¦12.500"; 40_000]);

    csv(plain.clone() + "2,\"1,234.50\"\n").table(PRICES).loads(&[&rows[..], &["2¦1234.500"]].concat());
    csv(plain.clone() + "2,\"1,234\"\n").table(PRICES).stops(&["line 40001", "--decimal"]);
    let early = csv(format!("2,\"1,234.50\"\n{plain}3,\"1,234\"\n"));
    early.table(PRICES).loads(&[&rows[..], &["2¦1234.500", "3¦1234.000"]].concat());
}

#[test]
fn an_order_holds_only_for_dates_with_the_mark_that_proved_it() {
    for content in ["1,01/31/2024\n2,05.01.2026\n", "1,25.03.2024\n2,05/01/2026\n", "1,31/01/2024\n2,05-01-2026\n"] {
        csv(content).table(DAYS).stops(&["line 2", "--date-format"]);
    }
    csv("1,31/01/2024\n2,05.01.2026\n3,13-01-2026\n").table(DAYS).loads(&[
        "1¦2024-01-31",
        "2¦2026-01-05",
        "3¦2026-01-13",
    ]);
}
