//! What a client can learn of a table.

use crate::*;
use standin::Privilege;

const AS_ETL: &str = "Authorization: Basic ZXRsOg==";

fn described(flavour: Flavour) -> StandIn {
    let server = StandIn::start(flavour);
    server.create_table(
        "d.t",
        "id BIGINT AUTO_INCREMENT, price DECIMAL(10,2) DEFAULT '1', at DATETIME(3), tags ARRAY<STRING>, next BIGINT AS (id + 1)",
    );
    server
}

/// One column of a result, joined by `|`.
fn column(server: &StandIn, statement: &str, at: usize) -> String {
    server.sql(statement).into_iter().map(|row| row[at].clone().unwrap_or_default()).collect::<Vec<_>>().join("|")
}

#[test]
fn the_schema_call_gives_bare_storage_names() {
    let names = ["DATETIMEV2 ARRAY", "DATETIMEV2 ARRAY", "DATETIME INVALID_TYPE"];
    for (server, names) in Flavour::ALL.map(described).into_iter().zip(names) {
        let reply = call(&server, FRONTEND, "GET /api/d/t/_schema", "", "");
        let columns = reply.get("data").unwrap_or(&reply)["properties"].as_array().unwrap();
        let types: Vec<_> = columns.iter().map(|column| column["type"].as_str().unwrap()).collect();
        assert_eq!(types.join(" "), format!("BIGINT DECIMAL64 {names} BIGINT"));
        assert_eq!(columns[0].get("is_nullable").is_some(), server.flavour() == Flavour::Doris);
    }
}

#[test]
fn desc_spells_types_by_release_and_only_on_doris_tells_of_auto_increment() {
    for (server, types) in Flavour::ALL.map(described).into_iter().zip([
        "bigint|decimal(10,2)|datetime(3)|array<text>|bigint",
        "BIGINT|DECIMALV3(10, 2)|DATETIMEV2(3)|ARRAY<TEXT>|BIGINT",
        "bigint|decimal(10,2)|datetime|array<varchar(65533)>|bigint",
    ]) {
        assert_eq!(column(&server, "DESC d.t", 1), types);
        assert_eq!(column(&server, "DESC d.t", 5).contains("AUTO_INCREMENT"), server.flavour().is_doris());
    }
}

#[test]
fn show_create_table_reads_back_as_the_same_table() {
    for server in Flavour::ALL.map(described) {
        let statement = column(&server, "SHOW CREATE TABLE d.t", 1);
        assert!(statement.contains("AUTO_INCREMENT") && statement.contains("AS (id + 1)"), "{statement}");
        server.sql("DROP TABLE d.t");
        server.sql(&statement.replacen("`t`", "d.t", 1));
        assert_eq!(column(&server, "SHOW CREATE TABLE d.t", 1), statement);
    }
}

#[test]
fn information_schema_lacks_defaults_on_old_doris() {
    for (server, defaults) in Flavour::ALL.map(described).into_iter().zip(["|1", "|", "|1"]) {
        let query = "SELECT COLUMN_DEFAULT FROM information_schema.columns WHERE table_name = 't' LIMIT 2";
        assert_eq!(column(&server, query, 0), defaults);
    }
}

#[test]
fn the_load_privilege_is_enough_for_desc_but_not_for_the_schema_call() {
    let server = described(Flavour::Doris);
    server.set_user("etl", "");
    let describe = || call(&server, FRONTEND, "POST /api/query/internal/d", AS_ETL, r#"{"stmt":"DESC t"}"#);
    assert_holds(&describe()["data"], "Access denied");
    server.grant("etl", Privilege::Load, "d.t");
    assert_eq!(describe()["code"], 0);
    assert_eq!(call(&server, FRONTEND, "GET /api/d/t/_schema", AS_ETL, "")["code"], 401);
}

#[test]
fn the_clusters_zone_is_a_variable() {
    let server = described(Flavour::StarRocks);
    server.sql("SET GLOBAL time_zone = 'Asia/Tokyo'");
    assert_eq!(column(&server, "SELECT @@time_zone", 0), "Asia/Tokyo");
    assert_eq!(column(&server, "SHOW VARIABLES LIKE 'time_zone'", 1), "Asia/Tokyo");
}

#[test]
fn only_the_schema_call_shows_a_generated_partition_column_on_new_starrocks() {
    let server = StandIn::starrocks();
    server.create_table("d.t", "(at BIGINT, v INT) PARTITION BY from_unixtime(at)");
    assert_eq!(column(&server, "DESC d.t", 0), "at|v");
    assert!(send(&server, FRONTEND, "GET /api/d/t/_schema", "", b"").contains("__generated_partition_column_0"));
}

#[test]
fn a_query_over_http_keeps_every_bit_of_a_double() {
    let server = StandIn::doris();
    server.create_table("d.t", "v DOUBLE");
    call(&server, BACKEND, LOAD, "", "2.2250738585072014e-308\n-0\nnan");
    let reply = send(&server, FRONTEND, "POST /api/query/internal/d", "", br#"{"stmt":"SELECT * FROM t"}"#);
    assert!(reply.contains(r#"[[2.2250738585072014e-308],[-0.0],["NaN"]]"#), "{reply}");
}
