//! Statements, their results and their failures.

use std::time::Duration;

use serde_json::json;
use streamloader::{Client, Config, Error};

use crate::server::{MariaDb, PASSWORD};
use crate::support::start;

fn client(server: &MariaDb) -> Client {
    let mut config = Config::new([server.url()], "d", "");
    (config.user, config.password) = (Some("ana".to_owned()), Some(PASSWORD.to_owned()));
    Client::new(config).unwrap()
}

#[test]
#[ignore = "needs mariadb-server"]
fn values_come_back_typed_and_with_every_digit() {
    let server = MariaDb::plain();
    let script = "CREATE TABLE t (i BIGINT, u BIGINT UNSIGNED, n DECIMAL(30,2), f DOUBLE, s TEXT, b BLOB, day DATE);
        INSERT INTO t VALUES (-9223372036854775808, 18446744073709551615, 1234567890123456789012.10, 0.1, '北京😀;', x'00ff', '2026-01-02'),
            (NULL, NULL, NULL, NULL, NULL, NULL, NULL), (0, 0, 0, 0, '', 'NULL', NULL);
        SELECT * FROM t; SELECT * FROM t WHERE i = 5";

    let expected = [
        json!({"i": i64::MIN, "u": u64::MAX, "n": "1234567890123456789012.10", "f": 0.1, "s": "北京😀;", "b": "0x00ff", "day": "2026-01-02"}),
        json!({"i": null, "u": null, "n": null, "f": null, "s": null, "b": null, "day": null}),
        json!({"i": 0, "u": 0, "n": "0.00", "f": 0.0, "s": "", "b": "NULL", "day": null}),
    ];
    assert_eq!(server.rows(&[script]), expected);
}

#[test]
#[ignore = "needs mariadb-server"]
fn a_script_is_one_session() {
    let server = MariaDb::plain();
    let script = "SET @n = 7; CREATE DATABASE fresh; CREATE TABLE t (id INT);
        BEGIN; INSERT INTO t VALUES (1); ROLLBACK; BEGIN; INSERT INTO t VALUES (@n); COMMIT;
        USE d; SELECT id, DATABASE() AS db FROM fresh.t";

    assert_eq!(server.rows(&["--db=fresh", script]), [json!({"id": 7, "db": "d"})]);

    server.sql(&["BEGIN; DELETE FROM fresh.t"]).exits(3).says("end it with COMMIT");
    assert_eq!(server.rows(&["SELECT id FROM fresh.t"]), [json!({"id": 7})]);
}

#[test]
#[ignore = "needs mariadb-server"]
fn packets_of_over_16_mib_go_both_ways() {
    let server = MariaDb::plain();
    let client = client(&server);
    let mut sql = client.sql();
    // A request and a row that fill one packet exactly, and so need an empty one after them; then longer ones.
    let full = 0xff_ffff;
    for length in [full - "\x03SELECT '' AS v".len(), full - 4, full + 1, 2 * full + 9] {
        let text = "x".repeat(length);
        let rows = sql.execute(&format!("SELECT '{text}' AS v")).unwrap().rows;
        assert!(rows == [[text]], "{length}");
    }
    assert!(sql.execute(&format!("SELECT '{}'", "x".repeat(41 << 20))).is_err());
    assert_eq!(sql.execute("SELECT 1").unwrap().rows, [[1]]);
}

#[test]
#[ignore = "needs mariadb-server"]
fn a_failure_says_whether_anything_ran_and_shows_no_secret() {
    let server = MariaDb::plain();

    server.sql(&["SELECT * FROM missing; CREATE TABLE t (id INT)"]).exits(1).says("d.missing");
    server.sql(&["CREATE TABLE t (id INT); SELEC 1"]).exits(3).says("2 of 2; those before it have run");
    server.sql(&["--db=missing", "SELECT 1"]).exits(1).says("Unknown database");
    server.sql(&["CREATE USER, a IDENTIFIED BY 'Zq9xW77'"]).exits(1).says("syntax");
    // This one fails after its first row has been sent.
    let midway = server.sql(&["SELECT (SELECT seq FROM seq_1_to_2 WHERE seq <= o.seq) FROM seq_1_to_2 o"]);
    assert_eq!(midway.exits(1).says("more than 1 row").text(), "");
}

#[test]
#[ignore = "needs mariadb-server"]
fn a_silent_statement_is_given_up_with_its_outcome_unknown() {
    let server = MariaDb::plain();
    server.sql(&["--stall-timeout=2", "SELECT SLEEP(600)"]).exits(3).says("stalled").says("may or may not");

    let running = start(&mut server.command(&["DO SLEEP(601)"]));
    while server.rows(&["SELECT id FROM information_schema.processlist WHERE info = 'DO SLEEP(601)'"]).is_empty() {
        std::thread::sleep(Duration::from_millis(20));
    }
    running.signal(libc::SIGTERM);
    running.wait().exits(3).says("may or may not");
}

#[test]
#[ignore = "needs mariadb-server"]
fn a_lost_connection_is_replaced_only_if_it_held_no_settings() {
    let server = MariaDb::plain();
    let client = client(&server);
    let mut sql = client.sql();
    let cut = |sql: &mut streamloader::Sql<'_>| {
        let id = sql.execute("SELECT CONNECTION_ID()").unwrap().rows[0][0].clone();
        server.rows(&[&format!("KILL {id}")]);
        while !server.rows(&[&format!("SELECT id FROM information_schema.processlist WHERE id = {id}")]).is_empty() {}
    };

    cut(&mut sql);
    assert_eq!(sql.execute("SELECT DATABASE()").unwrap().rows, [["d"]]);

    sql.execute("SET @n = 1").unwrap();
    cut(&mut sql);
    let lost = sql.execute("SELECT @n").unwrap_err();
    assert!(matches!(lost, Error::NothingLoaded(_)) && lost.to_string().contains("session's settings"), "{lost}");
}
