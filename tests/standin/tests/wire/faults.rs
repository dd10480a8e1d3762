//! Injected failures.

use crate::*;
use standin::{Fault, LabelState, Point, Transient};

#[test]
fn every_transient_failure_leaves_the_label_free() {
    for flavour in Flavour::ALL {
        for transient in Transient::all(flavour) {
            let server = start(flavour);
            server.inject(transient.fault());
            let reply = match transient.point {
                Point::FrontendLoad => call(&server, FRONTEND, LOAD, "Expect: 100-continue", ""),
                Point::TransactionCall => {
                    transaction(&server, BACKEND, "begin", "");
                    transaction(&server, BACKEND, "prepare", "")
                }
                _ => call(&server, BACKEND, LOAD, "label: a", "1\tx"),
            };
            assert_holds(reply.get("Message").unwrap_or(&reply["msg"]), &transient.message);
            assert_eq!(call(&server, BACKEND, LOAD, "label: a", "1\tx")["Status"], "Success", "{transient:?}");
        }
    }
}

#[test]
fn a_gateway_answers_504_and_forwards_the_load_later() {
    let server = start(Flavour::Doris);
    server.inject(Fault::gateway_forwards_later());
    assert!(send(&server, BACKEND, LOAD, "label: a", b"1\ttea").starts_with("HTTP/1.1 504"));
    server.wait_for_stalls(1);
    assert_eq!(server.label_state("d", "a"), LabelState::Unknown);

    server.inject(Fault::stall_before_reply());
    server.release_stalls();
    while server.faults_pending() > 0 {
        std::thread::yield_now();
    }
    assert_eq!(server.rows("d.t"), ["1,tea"]);
}

#[test]
fn an_early_success_claims_two_phases_and_loads_nothing() {
    let server = start(Flavour::Doris);
    server.inject(Fault::early_success());
    let reply = call(&server, BACKEND, LOAD, "label: a", "1\ttea");
    assert_eq!([&reply["Status"], &reply["TwoPhaseCommit"], &reply["Label"]], ["Success", "true", "a"]);
    assert!(server.rows("d.t").is_empty());
}

#[test]
fn the_schema_call_fails_once() {
    for server in Flavour::ALL.map(start) {
        server.inject(Fault::schema_call_fails());
        assert!(send(&server, FRONTEND, "GET /api/d/t/_schema", "", b"").contains("not ready"));
        assert!(send(&server, FRONTEND, "GET /api/d/t/_schema", "", b"").contains("item"));
    }
}

#[test]
fn five_thousand_long_names_pass_a_backend_but_not_every_frontend() {
    let names: Vec<_> = (0..5000).map(|number| format!("a_column_with_quite_a_long_name_{number}")).collect();
    let headers = format!("Expect: 100-continue;columns: {}", names.join(","));
    for (flavour, status) in Flavour::ALL.into_iter().zip(["307", "431", "400"]) {
        let server = StandIn::start(flavour);
        server.create_table("d.t", &format!("{} INT", names.join(" INT, ")));
        assert_eq!(&send(&server, FRONTEND, LOAD, &headers, b"")[9..12], status);
        assert!(send(&server, BACKEND, LOAD, &headers, ["1"; 5000].join("\t").as_bytes()).contains("Success"));
    }
}
