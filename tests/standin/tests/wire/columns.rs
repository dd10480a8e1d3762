//! Columns that the server fills, deletes, partial updates, zones and the error log.

use crate::*;

const JSON: &str = "format: json;read_json_by_line: true";

fn with_table(config: impl Into<Config>, definition: &str) -> StandIn {
    let server = StandIn::start(config);
    server.create_table("d.t", definition);
    server
}

/// Holds the row `1,old,old`.
fn keyed(config: impl Into<Config>) -> StandIn {
    let server = with_table(config, "(id INT, a STRING, b STRING DEFAULT 'none') PRIMARY KEY(id)");
    server.sql("INSERT INTO d.t VALUES (1, 'old', 'old')");
    server
}

fn load(server: &StandIn, headers: &str, body: &str) -> Value {
    call(server, BACKEND, LOAD, headers, body)
}

#[test]
fn only_doris_expects_fields_for_auto_increment_and_generated_columns() {
    let definition = "id BIGINT AUTO_INCREMENT, n INT, twice INT AS (n * 2)";
    let doris = with_table(Flavour::Doris, definition);
    load(&doris, "", "7\t1\t0\n\\N\t2\t0");
    assert_eq!(doris.rows("d.t"), ["7,1,2", "1,2,4"]);

    let starrocks = with_table(Flavour::StarRocks, definition);
    load(&starrocks, JSON, r#"{"id":7,"n":1}"#);
    load(&starrocks, "columns: id,n", "7\t2");
    assert_eq!(starrocks.rows("d.t"), ["1,1,2", "7,2,4"]);
    assert_eq!(load(&starrocks, "columns: id,n", "\\N\t2")["NumberFilteredRows"], 1);
    assert_holds(&load(&starrocks, "columns: n,twice", "1\t2")["Message"], "can not be specified");
}

#[test]
fn the_default_zone_is_shanghai_but_on_the_newest_doris() {
    for (flavour, hour) in Flavour::ALL.into_iter().zip(["01", "08", "08"]) {
        let config = Config { time_zone: "Europe/Paris".into(), ..flavour.into() };
        let server = with_table(config, "id INT, at DATETIME DEFAULT CURRENT_TIMESTAMP");
        load(&server, "columns: id", "1");
        load(&server, "columns: id;timezone: +02:00", "2");
        assert_eq!(server.rows("d.t"), [format!("1,2026-01-01 {hour}:00:00"), "2,2026-01-01 02:00:00".into()]);
        assert_holds(&load(&server, "timezone: Mars", "3")["Message"], "time zone");
    }
}

#[test]
fn each_product_deletes_by_its_own_pseudo_column() {
    for (flavour, headers, body, rows_left) in [
        (Flavour::Doris, "hidden_columns: __DORIS_DELETE_SIGN__", "1\tx\tx\t1", 0),
        (Flavour::Doris2023, "columns: id,__DORIS_DELETE_SIGN__", "1\t1", 0),
        (Flavour::Doris, "columns: id,__op", "1\t1", 1),
        (Flavour::StarRocks, "columns: id,__op", "1\t1", 0),
        (Flavour::StarRocks, "columns: id,__op='delete'", "1", 0),
        (Flavour::StarRocks, JSON, r#"{"id":1,"__op":1}"#, 0),
        (Flavour::StarRocks, "columns: id,__DORIS_DELETE_SIGN__", "1\t1", 1),
    ] {
        let server = keyed(flavour);
        assert_eq!(load(&server, headers, body)["Status"], "Success");
        assert_eq!(server.rows("d.t").len(), rows_left, "{flavour:?} {headers}");
    }
}

#[test]
fn a_partial_update_keeps_the_columns_it_does_not_name_and_wipes_a_missing_key() {
    for server in Flavour::ALL.map(keyed) {
        let headers = format!("{JSON};partial_columns: true;partial_update: true;columns: id,a");
        load(&server, &headers, "{\"id\":1}\n{\"id\":2,\"a\":\"new\"}");
        assert_eq!(server.rows("d.t"), [r"1,\N,old", "2,new,none"]);
    }
    let reply = load(&keyed(Flavour::StarRocks), "format: json;partial_update: true", r#"{"id":1}"#);
    assert_holds(&reply["Message"], "key column id not in partial update columns");
}

#[test]
fn strict_mode_filters_new_keys_of_a_partial_update_before_doris_3_1() {
    let headers = "partial_columns: true;columns: id,a;strict_mode: true";
    let reply = load(&keyed(Config::doris((3, 0, 5))), headers, "2\tnew");
    assert_holds(&reply["Message"], "too many filtered rows");
    assert!(reply.get("ErrorURL").is_none());

    let server = keyed(Flavour::Doris);
    let refusing = format!("{headers};partial_update_new_key_behavior: ERROR");
    assert_holds(&load(&server, &refusing, "2\tnew")["Message"], "Can't append new rows");
    assert_eq!(load(&server, headers, "2\tnew")["Status"], "Success");
}

#[test]
fn a_flexible_update_sets_the_keys_that_each_record_has() {
    let (server, headers) = (keyed(Flavour::Doris), format!("{JSON};unique_key_update_mode: UPDATE_FLEXIBLE_COLUMNS"));
    load(&server, &headers, "{\"id\":1,\"b\":\"new\"}\n{\"id\":2,\"a\":\"new\"}");
    assert_eq!(server.rows("d.t"), ["1,old,new", "2,new,none"]);
    assert_holds(&load(&server, &format!("{headers};columns: id"), "{}")["Message"], "'columns' is specified");
}

#[test]
fn current_doris_loses_a_dotted_name_in_columns() {
    for (flavour, first) in Flavour::ALL.into_iter().zip([r"\N", "1", "1"]) {
        let server = with_table(flavour, "`a.b` INT");
        load(&server, "columns: `a.b`;strict_mode: true", "1");
        load(&server, "", "2");
        assert_eq!(server.rows("d.t"), [first, "2"]);
    }
}

#[test]
fn sketches_merge_by_union() {
    let server = with_table(Flavour::StarRocks, "id INT, seen BITMAP BITMAP_UNION, names HLL HLL_UNION");
    load(&server, "columns: id,x,seen=to_bitmap(x),names=hll_hash(x)", "1\t10\n1\t9\n1\t9");
    assert_eq!(server.rows("d.t"), [r#"1,[9,10],["10","9"]"#]);
}

#[test]
fn only_a_reader_logs_the_source_row() {
    for (flavour, shown) in [
        (Flavour::Doris, ["src line [x a];", "src line [NULL a];", "src line [];", "src line [1];"]),
        (Flavour::StarRocks, ["Row: x,a", "Row: [NULL, 'a']", "Row: 1,long", "Row: 1"]),
    ] {
        let server = with_table(flavour, "id INT NOT NULL, v VARCHAR(1)");
        let reply = load(&server, "column_separator: ,;strict_mode: true", "x,a\n\\N,a\n1,long\n1");
        let path = reply["ErrorURL"].as_str().unwrap().strip_prefix(&server.backend_url()).unwrap();
        let log = send(&server, BACKEND, &format!("GET {path}"), "", b"");
        let entries: Vec<_> = log.split_once("\r\n\r\n").unwrap().1.lines().map(str::trim_end).collect();
        assert!(entries.len() == 4 && entries.iter().zip(shown).all(|(entry, end)| entry.ends_with(end)), "{log}");
    }
}
