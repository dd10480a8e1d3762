//! A staging table, and `INSERT OVERWRITE` from it.

use crate::mysql_client::Client;
use crate::*;
use standin::{Action, Fault, LabelState, Point, Privilege};

const RANGES: &str =
    "(id INT) PARTITION BY RANGE(id) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))";

/// `d.t` holds `old`, and its copy `d.s` holds `new`.
fn staged(flavour: Flavour, definition: &str, old: &str, new: &str) -> (StandIn, Client) {
    let server = StandIn::start(flavour);
    server.create_table("d.t", definition);
    let mut client = Client::root(&server);
    client.run("CREATE TABLE d.s LIKE d.t");
    client.run(&format!("INSERT INTO d.t (id) VALUES {old}"));
    client.run(&format!("INSERT INTO d.s (id) VALUES {new}"));
    (server, client)
}

fn overwrite(flavour: Flavour, clauses: &str) -> String {
    format!("INSERT OVERWRITE {} d.t {clauses}", if flavour.is_doris() { "TABLE" } else { "" })
}

#[test]
fn only_the_replaced_partitions_lose_their_rows_and_ids() {
    for flavour in Flavour::ALL {
        let (server, mut client) = staged(flavour, RANGES, "(1), (11)", "(2)");
        let before = server.sql("SHOW PARTITIONS FROM d.t");
        client.is_refused(&overwrite(flavour, "PARTITION (high) SELECT * FROM d.s"), "filtered data");
        client.run(&overwrite(flavour, "PARTITION (low) SELECT * FROM d.s"));
        let after = server.sql("SHOW PARTITIONS FROM d.t");
        assert!(before[0] != after[0] && before[1] == after[1]);
        assert_eq!(server.sorted_rows("d.t"), ["11", "2"]);
        client.run(&overwrite(flavour, "SELECT * FROM d.s"));
        assert_eq!(server.rows("d.t"), ["2"]);
    }
}

#[test]
fn without_strict_inserts_rows_outside_the_partitions_are_only_counted() {
    let (server, mut client) = staged(Flavour::Doris, RANGES, "(1)", "(2), (12)");
    client.run("SET enable_insert_strict = false");
    assert!(client.ask(&overwrite(Flavour::Doris, "PARTITION (low) SELECT * FROM d.s")).starts_with("OK 1 1"));
    assert_eq!(server.rows("d.t"), ["2"]);
}

#[test]
fn automatic_partitions_need_a_variable_that_on_starrocks_keeps_old_rows() {
    for (flavour, definition, variable, rows) in [
        (Flavour::Doris, "(id INT) AUTO PARTITION BY LIST (id) ()", "enable_auto_create_when_overwrite", &["2"][..]),
        (Flavour::StarRocks, "(id INT) PARTITION BY (id)", "dynamic_overwrite", &["1", "2"]),
    ] {
        let (server, mut client) = staged(flavour, definition, "(1)", "(2)");
        client.is_refused(&overwrite(flavour, "SELECT * FROM d.s"), "filtered data");
        client.run(&format!("SET {variable} = true"));
        client.run(&overwrite(flavour, "SELECT * FROM d.s"));
        assert_eq!(server.rows("d.t"), rows);
    }
}

#[test]
fn a_generated_column_must_be_left_out_by_a_column_list() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        let (server, mut client) = staged(flavour, "id INT, n BIGINT AUTO_INCREMENT, g INT AS (id * 2)", "(1)", "(2)");
        client.is_refused(&overwrite(flavour, "SELECT * FROM d.s"), "olumn");
        client.run(&overwrite(flavour, "(id, n) SELECT id, n FROM d.s"));
        assert_eq!(server.rows("d.t"), ["2,1,4"]);
    }
}

#[test]
fn the_label_commits_before_the_partitions_are_exchanged() {
    let (server, mut client) = staged(Flavour::Doris, "id INT", "(1)", "(2)");
    server.inject(Fault::new(Point::BeforeReplace, Action::Fail("the leader changed".into())));
    client.is_refused(&overwrite(Flavour::Doris, "WITH LABEL a SELECT * FROM d.s"), "the leader changed");
    assert_eq!((server.label_state("d", "a"), server.rows("d.t")), (LabelState::Visible, vec!["1".to_owned()]));

    server.inject(Fault::new(Point::BeforeReplace, Action::HangUp));
    assert_eq!(client.ask(&overwrite(Flavour::Doris, "SELECT * FROM d.s")), "LOST");
    assert_eq!(server.rows("d.t"), ["2"]);
}

#[test]
fn explain_checks_privileges_and_changes_nothing() {
    let (server, _) = staged(Flavour::StarRocks, "id INT", "(1)", "(2)");
    server.set_user("etl", "");
    server.grant("etl", Privilege::Select, "d.s");
    let (mut client, explain) = (Client::log_in(&server, "etl", 0), "EXPLAIN INSERT OVERWRITE d.t SELECT * FROM d.s");
    client.is_refused(explain, "(INSERT) privilege");
    server.grant("etl", Privilege::Load, "d.t");
    assert!(client.ask(explain).starts_with("PLAN"));
    client.is_refused("DROP TABLE d.s", "(DROP) privilege");
    assert_eq!(server.rows("d.t"), ["1"]);
}

#[test]
fn an_unpublished_load_is_unseen_and_blocks_a_drop() {
    let server = start(Flavour::Doris);
    server.inject(Fault::publish_timeout());
    call(&server, BACKEND, LOAD, "label: a", "1\tx");
    let mut client = Client::root(&server);
    assert_eq!(client.ask("SELECT COUNT(*) FROM d.t"), "0");
    client.is_refused("DROP TABLE d.t", "COMMITTED state");
    server.publish();
    assert_eq!(client.ask("SELECT COUNT(*) FROM d.t"), "1");
    assert_eq!(server.label_state("d", "a"), LabelState::Visible);
}

#[test]
fn a_load_cannot_commit_into_a_new_table_of_the_same_name() {
    let server = start(Flavour::Doris);
    call(&server, BACKEND, LOAD, "label: a;two_phase_commit: true", "1\tx");
    server.sql("DROP TABLE d.t");
    server.create_table("d.t", "id INT, item STRING");
    let reply = call(&server, BACKEND, "PUT /api/d/_stream_load_2pc", "label: a;txn_operation: commit", "");
    assert_holds(&reply["msg"], "unknown table");
}
