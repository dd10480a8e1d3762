//! Logging in, with and without TLS.

use serde_json::json;
use standin::StandIn;

use crate::server::MariaDb;

const TLS_VERSION: &str = "SHOW SESSION STATUS LIKE 'Ssl_version'";

#[test]
#[ignore = "needs mariadb-server"]
fn a_native_password_logs_in_and_any_other_login_is_explained() {
    let server = MariaDb::plain();
    let users = "CREATE USER bare@'127.0.0.1'; INSTALL SONAME 'auth_ed25519';
        CREATE USER curved@'127.0.0.1' IDENTIFIED VIA ed25519 USING PASSWORD('x');
        CREATE USER second@'127.0.0.1' IDENTIFIED VIA unix_socket OR mysql_native_password USING PASSWORD('x')";
    server.rows(&[users]);

    for (user, password) in [("bare", ""), ("second", "x")] {
        let who = server.rows(&["-u", user, "-p", password, "--db=information_schema", "SELECT CURRENT_USER() AS u"]);
        assert_eq!(who, [json!({"u": format!("{user}@127.0.0.1")})]);
    }
    server.sql(&["-p", "wrong", "SELECT 1"]).exits(1).says("Access denied").says("check the user");
    server.sql(&["-u", "curved", "-p", "x", "SELECT 1"]).exits(1).says("logs in by client_ed25519");
}

#[test]
#[ignore = "needs mariadb-server and openssl"]
fn a_named_authority_turns_on_either_version_of_tls_and_is_checked() {
    for version in ["TLSv1.2", "TLSv1.3"] {
        let server = MariaDb::with_tls(&[&format!("--tls-version={version}"), "--require-secure-transport"]);

        assert_eq!(server.rows(&["--cacert=ca.pem", TLS_VERSION])[0]["Value"], version);
        let long = server.rows(&["--cacert=ca.pem", &format!("SELECT REPEAT('{}', 20) AS v", "x".repeat(100_000))]);
        assert_eq!(long[0]["v"].as_str().map(str::len), Some(2_000_000));

        server.sql(&["--cacert=other.pem", "SELECT 1"]).exits(1).says("is not trusted");
        server.sql(&["SELECT 1"]).exits(1).says("--cacert");
    }
}

#[test]
#[ignore = "needs mariadb-server and openssl"]
fn no_password_goes_to_a_port_without_tls_beside_https_or_under_cacert() {
    let (trusted, plain, http) = (MariaDb::with_tls(&[]), MariaDb::plain(), StandIn::doris());
    let beside = |url: String| format!("--url={url},{}", plain.url());
    let to_plain = format!("--url={}", plain.url());

    trusted.sql(&[&to_plain, "--cacert=ca.pem", "SELECT 1"]).exits(1).says("offers no TLS, which --cacert asks for");
    trusted.sql(&[&beside(http.url().replace("http", "https")), "SELECT 1"]).exits(1).says("offers no TLS");

    // Beside plain HTTP there is nothing to protect.
    assert_eq!(trusted.rows(&[&beside(http.url()), "--cacert=ca.pem", TLS_VERSION])[0]["Value"], "");
}
