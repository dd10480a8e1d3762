//! Stream Load and its traps, on the three flavours.

use crate::*;
use standin::{Fault, LabelState};

#[test]
fn a_label_loads_once_though_bodies_are_cut_and_replies_lost() {
    for server in Flavour::ALL.map(start) {
        assert!(send(&server, FRONTEND, LOAD, "Expect: 100-continue", b"").starts_with("HTTP/1.1 307"));
        server.inject(Fault::cut_body_at(3));
        server.inject(Fault::lose_reply_after_commit());
        for state in [LabelState::Aborted, LabelState::Visible] {
            assert_eq!(send(&server, BACKEND, LOAD, "label: a", b"1\ttea\n2\t\\N\n1\trice"), "");
            assert_eq!(server.label_state("d", "a"), state);
        }
        assert_eq!(call(&server, BACKEND, LOAD, "label: a", "")["ExistingJobStatus"], "FINISHED");
        assert_eq!(server.rows("d.t"), ["1,rice", r"2,\N"]);
        assert_eq!(server.uploads()[0].body_bytes, 3);
    }
}

#[test]
fn only_current_doris_erases_the_label_of_a_chunked_load() {
    for server in Flavour::ALL.map(start) {
        let reply = call(&server, BACKEND, LOAD, "label: a;Transfer-Encoding: chunked", "3\r\n1\tx\r\n0\r\n\r\n");
        assert_eq!(reply["Status"], "Success");
        assert_eq!(reply["Label"] != "a", server.flavour() == Flavour::Doris);
    }
}

#[test]
fn old_doris_loads_only_the_first_of_several_json_lines() {
    for server in Flavour::ALL.map(start) {
        let reply = call(&server, BACKEND, LOAD, "format: json", "{\"id\":1}\n{\"id\":2}\n");
        assert_eq!(reply["NumberTotalRows"], if server.flavour() == Flavour::Doris2023 { 1 } else { 2 });
    }
}

#[test]
fn a_cut_off_lz4_frame_commits_only_in_doris() {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(b"1\ttea\n2\trice\n").unwrap();
    let frame = encoder.finish().unwrap();
    for (flavour, header, status) in
        [(Flavour::Doris, "compress_type: lz4", "Success"), (Flavour::StarRocks, "format: lz4", "Fail")]
    {
        let server = start(flavour);
        assert_eq!(call(&server, BACKEND, LOAD, header, &frame)["NumberLoadedRows"], 2);
        assert_eq!(call(&server, BACKEND, LOAD, header, &frame[..frame.len() - 4])["Status"], status);
    }
}

#[test]
fn precommitted_rows_show_only_after_the_commit() {
    let doris = start(Flavour::Doris);
    call(&doris, BACKEND, LOAD, "label: a;two_phase_commit: true;columns: `id`,x,item=x;where: id > 1", "1\ta\n2\tb");
    assert!(doris.rows("d.t").is_empty());
    assert_eq!(
        call(&doris, BACKEND, "PUT /api/d/_stream_load_2pc", "label: a;txn_operation: commit", "")["status"],
        "Success"
    );
    assert_eq!(doris.rows("d.t"), ["2,b"]);

    let starrocks = start(Flavour::StarRocks);
    for (node, operation, body) in
        [(BACKEND, "begin", ""), (BACKEND, "load", "2\tb\n"), (BACKEND, "prepare", ""), (FRONTEND, "commit", "")]
    {
        assert!(starrocks.rows("d.t").is_empty());
        assert_eq!(transaction(&starrocks, node, operation, body)["Status"], "OK");
    }
    assert_eq!(starrocks.rows("d.t"), ["2,b"]);
}

#[test]
fn sql_creates_fills_and_reads_a_partitioned_aggregate_table() {
    let server = start(Flavour::Doris);
    let sql = |statement| {
        call(
            &server,
            FRONTEND,
            "POST /api/query/default_cluster/d",
            "",
            json!({ "stmt": statement }).to_string(),
        )["data"]
            .take()
    };
    sql(
        "CREATE TABLE s (day DATE, n BIGINT SUM DEFAULT '0') AGGREGATE KEY(day) PARTITION BY RANGE(day) (PARTITION p VALUES LESS THAN ('2030-01-01')) DISTRIBUTED BY HASH(day) BUCKETS 1 PROPERTIES ('replication_num' = '1');",
    );
    sql("INSERT INTO s VALUES ('2024-01-02', 1), ('2024-01-02', 2)");
    assert_eq!(sql("SELECT * FROM s ORDER BY day")["data"], json!([["2024-01-02", 3]]));
    sql("LOAD LABEL d.job (DATA INFILE('file') INTO TABLE s) WITH BROKER b");
    for state in ["PENDING", "LOADING", "FINISHED"] {
        assert_eq!(sql("SHOW LOAD WHERE LABEL = 'job'")["data"][0][2], state);
    }
}

#[test]
fn a_node_that_is_down_refuses_connections_until_it_is_back() {
    let server = start(Flavour::StarRocks);
    server.take_down(FRONTEND);
    assert!(TcpStream::connect(server.address_of(FRONTEND)).is_err());
    server.bring_up(FRONTEND);
    assert_eq!(call(&server, FRONTEND, "GET /api/health", "", "")["online_backend_num"], 1);
}

#[test]
fn dropping_the_stand_in_ends_a_stalled_load() {
    let server = start(Flavour::Doris);
    server.inject(Fault::stall_before_continue());
    let mut socket = TcpStream::connect(server.address_of(BACKEND)).unwrap();
    write!(socket, "{LOAD} HTTP/1.1\r\nAuthorization: Basic cm9vdDo=\r\nlabel: a\r\nContent-Length: 1\r\n\r\n")
        .unwrap();
    server.wait_for_stalls(1);
    assert_eq!(server.label_state("d", "a"), LabelState::Prepare);
}
