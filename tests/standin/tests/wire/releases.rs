//! Where versions and cloud mode differ.

use crate::*;
use standin::{LabelState, Privilege};

const TWO_PHASE: &str = "PUT /api/d/_stream_load_2pc";
const SQL: &str = "POST /api/v1/catalogs/default_catalog/sql";

#[test]
fn cloud_doris_never_answers_unknown() {
    let reply = call(&start(Config::cloud_doris()), FRONTEND, "GET /api/d/get_load_state?label=a", "", "");
    assert_eq!(reply["code"], 1);
    assert_holds(&reply["data"], "Label [a] has not found");
}

#[test]
fn cloud_doris_refuses_two_phases_on_merge_on_write() {
    let reply = call(&start(Config::cloud_doris()), BACKEND, LOAD, "two_phase_commit: true", "1\tx");
    assert_holds(&reply["Message"], "unsupported for mow table");
}

#[test]
fn cloud_doris_reports_an_abort_by_label_that_did_nothing() {
    let server = StandIn::start(Config::cloud_doris());
    server.create_table("d.t", "id INT");
    server.set_user("etl", "");
    server.grant("etl", Privilege::Load, "d.t");
    call(&server, BACKEND, LOAD, "label: a;two_phase_commit: true", "1");
    for (login, state) in [("Authorization: Basic ZXRsOg==;", LabelState::Precommitted), ("", LabelState::Aborted)] {
        let reply = call(&server, BACKEND, TWO_PHASE, &format!("{login}label: a;txn_operation: abort"), "");
        assert_eq!(reply["status"], "Success");
        assert_eq!(server.label_state("d", "a"), state);
    }
}

#[test]
fn doris_2_0_finishes_a_transaction_only_by_its_id() {
    let server = start(Flavour::Doris2023);
    let id = &call(&server, BACKEND, LOAD, "label: a;two_phase_commit: true", "1\tx")["TxnId"];
    for (node, message) in [(FRONTEND, "No transaction id selected."), (BACKEND, "convert txn_id [] failed")] {
        assert_holds(&call(&server, node, TWO_PHASE, "label: a;txn_operation: commit", "")["msg"], message);
    }
    call(&server, BACKEND, TWO_PHASE, &format!("txn_id: {id};txn_operation: commit"), "");
    assert_eq!(server.rows("d.t"), ["1,x"]);
}

#[test]
fn the_two_phase_path_is_not_percent_decoded() {
    let server = StandIn::doris();
    server.create_table("é.t", "id INT");
    call(&server, BACKEND, "PUT /api/%C3%A9/t/_stream_load", "label: a;two_phase_commit: true", "1");
    let commit =
        |db| call(&server, BACKEND, &format!("PUT /api/{db}/_stream_load_2pc"), "label: a;txn_operation: commit", "");
    assert_holds(&commit("%C3%A9")["msg"], "unknown database");
    assert_eq!(commit("é")["status"], "Success");
}

#[test]
fn a_starrocks_backend_holds_a_label_that_only_the_frontend_aborted() {
    let server = start(Flavour::StarRocks);
    transaction(&server, BACKEND, "begin", "");
    call(&server, FRONTEND, "POST /api/d/t/_cancel?label=a", "", "");
    assert_holds(&transaction(&server, FRONTEND, "rollback", "")["Message"], "has already aborted");
    assert_eq!(transaction(&server, BACKEND, "begin", "")["Status"], "LABEL_ALREADY_EXISTS");
    assert_eq!(transaction(&server, BACKEND, "rollback", "")["Status"], "OK");
    assert_eq!(transaction(&server, BACKEND, "begin", "")["Status"], "OK");
}

#[test]
fn starrocks_words_a_failed_rollback_by_version() {
    for (version, unknown, committed) in [
        ((2, 5, 22), "has no backend", "cannot abort committed"),
        ((3, 2, 16), "has no node", "cannot abort committed"),
        ((3, 3, 0), "No transaction found", "Can not abort"),
    ] {
        let server = start(Config::starrocks(version));
        assert_holds(&transaction(&server, FRONTEND, "rollback", "")["Message"], unknown);
        call(&server, BACKEND, LOAD, "label: a", "1\tx");
        assert_holds(&transaction(&server, FRONTEND, "rollback", "")["Message"], committed);
    }
}

#[test]
fn starrocks_has_http_sql_from_3_2_and_explains_in_a_shape_of_its_own() {
    let query = json!({ "query": "EXPLAIN SELECT * FROM d.t" }).to_string();
    assert!(send(&start(Config::starrocks((3, 1, 17))), FRONTEND, SQL, "", query.as_bytes()).contains(" 404 "));
    let reply = call(&start(Config::starrocks((3, 2, 0))), FRONTEND, SQL, "", query);
    assert_eq!(reply.as_object().unwrap().keys().collect::<Vec<_>>(), ["explain"]);
}

#[test]
fn starrocks_decompresses_json_from_3_2_7() {
    let body = zstd::encode_all(&br#"{"id":1}"#[..], 1).unwrap();
    for (version, message) in [((3, 2, 6), "illegal json started with"), ((3, 2, 7), "OK")] {
        let reply = call(&start(Config::starrocks(version)), BACKEND, LOAD, "format: json;compression: zstd", &body);
        assert_holds(&reply["Message"], message);
    }
}

#[test]
fn only_doris_takes_a_colon_in_a_label() {
    for server in Flavour::ALL.map(start) {
        let reply = call(&server, BACKEND, LOAD, "label: a:b", "1\tx");
        assert_eq!(reply["Status"] == "Success", server.flavour().is_doris());
    }
}

#[test]
fn merge_commit_ignores_the_label_and_when_asynchronous_hides_failure() {
    let server = start(Flavour::StarRocks);
    let headers = "label: a;enable_merge_commit: true;merge_commit_interval_ms: 5;merge_commit_parallel: 1";
    for _ in 0..2 {
        assert_eq!(call(&server, BACKEND, LOAD, headers, "1\tx")["RequestId"], "a");
    }
    assert_eq!(
        call(&server, BACKEND, LOAD, &format!("{headers};merge_commit_async: true"), "bad")["Status"],
        "Success"
    );
    assert_eq!(server.commits().len(), 2);
}
