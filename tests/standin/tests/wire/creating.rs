//! What a client's `CREATE TABLE` must keep to.

use crate::mysql_client::Client;
use crate::*;

const ONE_REPLICA: &str = "PROPERTIES ('replication_num' = '1')";

#[test]
fn replicas_may_not_outnumber_the_live_backends() {
    for server in Flavour::ALL.map(|flavour| start(Config { backends: 3, ..flavour.into() })) {
        let mut client = Client::root(&server);
        client.run("CREATE TABLE d.a (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1");
        server.take_down(BACKEND);
        client.is_refused("CREATE TABLE d.b (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1", "replication num");
        client.is_refused("CREATE TABLE d.b LIKE d.a", "replication num");
    }
    Client::root(&start(Config::cloud_doris())).run("CREATE TABLE d.a (id INT)");
}

#[test]
fn each_release_refuses_its_own_definitions() {
    let releases =
        [Flavour::Doris.into(), Flavour::Doris2023.into(), Flavour::StarRocks.into(), Config::starrocks((2, 5, 22))];
    let servers = releases.map(start);
    let hashed = |columns: &str| format!("(id INT, {columns}) DISTRIBUTED BY HASH(id) BUCKETS 1");
    // One mark for each release above: `+` if it takes the definition.
    for (definition, verdicts) in [
        (hashed("`unit price` STRING"), "++++"),
        (hashed("at DATETIME(6)"), "++--"),
        (hashed("`名称` INT"), "+-++"),
        (hashed("`a(b)` INT"), "+-++"),
        (hashed("`a=b` INT"), "+---"),
        (hashed("mv_x INT"), "+-++"),
        (hashed("__op INT"), "++--"),
        (hashed("ID INT"), "----"),
        (hashed("v VARCHAR(65534)"), "--++"),
        (hashed("v DECIMAL(39,0)"), "--+-"),
        (hashed("v STRUCT<a:INT>"), "++--"),
        ("(id INT)".to_owned(), "+-+-"),
        ("(v DOUBLE, id INT) DISTRIBUTED BY HASH(id)".to_owned(), "----"),
        ("(v STRING, id INT) DISTRIBUTED BY HASH(id)".to_owned(), "--++"),
        ("(v INT, id INT) UNIQUE KEY(id) DISTRIBUTED BY HASH(id)".to_owned(), "----"),
        ("(id INT, v INT) UNIQUE KEY(id) DISTRIBUTED BY RANDOM".to_owned(), "----"),
        ("(id INT, v INT) PRIMARY KEY(id) DISTRIBUTED BY HASH(id)".to_owned(), "--++"),
    ] {
        let found = servers.each_ref().map(|server| {
            server.sql("DROP TABLE IF EXISTS d.new");
            let answer = Client::root(server).ask(&format!("CREATE TABLE d.new {definition} {ONE_REPLICA}"));
            if answer.starts_with("OK") { "+" } else { "-" }
        });
        assert_eq!(found.concat(), verdicts, "{definition}");
    }
}

#[test]
fn doris_takes_any_first_column_in_a_table_without_keys() {
    let server = start(Flavour::Doris2023);
    let mut client = Client::root(&server);
    let rest = "DISTRIBUTED BY RANDOM BUCKETS AUTO PROPERTIES ('replication_num' = '1', 'enable_duplicate_without_keys_by_default' = 'true')";
    client.run(&format!("CREATE TABLE d.a (v STRING) {rest}"));
    client.is_refused(&format!("CREATE TABLE d.b (id INT) DUPLICATE KEY(id) {rest}"), "without_keys");
    client.is_refused(&format!("CREATE TABLE d._b (v STRING) {rest}"), "Incorrect table name");
    client.is_refused(&format!("CREATE TABLE e.b (v STRING) {rest}"), "Unknown database");
    assert_eq!(client.ask("SHOW TABLES FROM d"), "a t");
}
