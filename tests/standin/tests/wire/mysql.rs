//! The MySQL port: logins, sessions, replies and faults.

use crate::mysql_client::{Client, MULTI_STATEMENTS};
use crate::*;
use standin::Fault;

#[test]
fn a_session_keeps_its_database_and_variables_to_itself() {
    for server in Flavour::ALL.map(start) {
        let mut client = Client::root(&server);
        client.run("USE d");
        client.run("SET query_timeout = 7");
        assert!(client.ask("INSERT INTO t VALUES (1, NULL), (2, 'x')").starts_with("OK 2 0 {'label':"));
        assert_eq!(client.ask("SELECT item FROM t"), "NULL x");
        assert_eq!(client.ask("SELECT @@query_timeout"), "7");
        assert_ne!(Client::root(&server).ask("SELECT @@query_timeout"), "7");
        Client::root(&server).is_refused("SELECT * FROM t", "No database selected");
    }
}

#[test]
fn each_product_has_its_own_errors() {
    let doris = "ERROR 1105 errCode = 2, detailMessage = Unsupported system variable: socket";
    let errors = [doris, doris, "ERROR 1193 Unknown system variable 'socket'"];
    for (server, error) in Flavour::ALL.map(start).into_iter().zip(errors) {
        assert_eq!(Client::root(&server).ask("SELECT @@socket"), error);
    }
}

#[test]
fn doris_answers_only_the_last_statement_unless_asked() {
    let request = "SELECT ';'; SELECT 2";
    assert_eq!(Client::root(&start(Flavour::Doris)).ask(request), "2");
    assert_eq!(Client::log_in(&start(Flavour::Doris), "root", MULTI_STATEMENTS).ask(request), "; / 2");
    let answers = Client::root(&start(Flavour::StarRocks)).ask("SELECT 1; USE x; SELECT 3");
    assert_eq!(answers, "1 / ERROR 1049 Unknown database 'x'");
}

#[test]
fn an_ldap_user_is_asked_for_the_password_itself() {
    let server = start(Flavour::Doris);
    server.set_ldap_user("ana", "secret");
    for (password, verdict) in [("secret\0", 0), ("wrong\0", 0xff)] {
        let mut client = Client::greet(&server, "ana", 0);
        assert_eq!(client.read().unwrap(), b"\xfemysql_clear_password\0");
        client.write(3, password.as_bytes());
        assert_eq!(client.read().unwrap()[0], verdict);
    }
    assert!(server.mysql_logins().iter().all(|login| login.sent_password && !login.uses_tls));
}

#[test]
fn a_statement_or_its_reply_can_be_lost() {
    let server = start(Flavour::StarRocks);
    server.inject(Fault::lose_statement("insert"));
    server.inject(Fault::lose_reply_to_statement("insert"));
    server.inject(Fault::forwarding_breaks_after_statement(Flavour::StarRocks, "insert"));
    for (id, answer) in ["LOST", "LOST", "ERROR"].into_iter().enumerate() {
        assert!(Client::root(&server).ask(&format!("INSERT INTO d.t VALUES ({id}, 'x')")).starts_with(answer));
    }
    assert_eq!(server.rows("d.t"), ["1,x", "2,x"]);
}

#[test]
fn only_a_recent_doris_tells_an_ordinary_user_its_mysql_port() {
    for server in Flavour::ALL.map(start) {
        assert_eq!(server.sql("SHOW FRONTENDS")[0][3], Some(server.mysql_address_of(FRONTEND).port().to_string()));
        server.set_user("etl", "");
        let answer = Client::log_in(&server, "etl", 0).ask("SHOW FRONTENDS");
        assert_eq!(answer.contains("Access denied"), server.flavour() != Flavour::Doris);
    }
}
