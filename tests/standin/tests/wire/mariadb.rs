//! The MySQL port, driven by a client that we did not write.

use crate::*;
use standin::{Privilege, Tls};
use std::process::{Command, Stdio};

/// What the client prints for a script: its output if it succeeds, else its errors.
fn mariadb(server: &StandIn, flags: &str, script: &str) -> Result<String, String> {
    let mut client = Command::new("mariadb")
        .args(["--no-defaults", "--batch", "--skip-column-names", "--default-character-set=utf8mb4"])
        .args(["--max-allowed-packet=64M", "--host=127.0.0.1"])
        .arg(format!("--port={}", server.mysql_address_of(FRONTEND).port()))
        .args(flags.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("`mariadb` is installed");
    // A client whose login is refused reads nothing.
    let _ = client.stdin.take().unwrap().write_all(script.as_bytes());
    let output = client.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
#[ignore = "needs the mariadb client"]
fn it_creates_fills_and_reads_a_table() {
    for server in Flavour::ALL.map(StandIn::start) {
        let script = "CREATE DATABASE shop;\nUSE shop;\n\
            CREATE TABLE t (id INT, v STRING) DISTRIBUTED BY HASH(id) BUCKETS 1 PROPERTIES ('replication_num' = '1');\n\
            INSERT INTO t VALUES (1, '茶'), (2, NULL);\nSELECT * FROM t;";
        assert_eq!(mariadb(&server, "--skip-ssl --user=root", script).unwrap(), "1\t茶\n2\tNULL\n");
        assert!(
            mariadb(&server, "--skip-ssl --user=root shop", "SELECT x FROM t").unwrap_err().contains("Unknown column")
        );
        assert!(mariadb(&server, "--skip-ssl --user=root none", "").unwrap_err().contains("ERROR 1049"));
    }
}

#[test]
#[ignore = "needs the mariadb client"]
fn it_logs_in_natively_and_through_ldap() {
    let server = start(Flavour::StarRocks);
    server.set_user("ana", "sécret");
    server.set_ldap_user("ben", "sécret");
    for user in ["ana", "ben"] {
        server.grant(user, Privilege::Select, "d.t");
        let count = |password| {
            mariadb(&server, &format!("--skip-ssl --user={user} --password={password} d"), "SELECT COUNT(*) FROM t")
        };
        assert_eq!(count("sécret").unwrap(), "0\n");
        assert!(count("wrong").unwrap_err().contains("ERROR 1045"));
    }
    let sent: Vec<_> = server.mysql_logins().iter().map(|login| login.sent_password).collect();
    assert_eq!(sent, [false, false, true, true]);
}

#[test]
#[ignore = "needs the mariadb client"]
fn packets_of_16_mib_and_more_pass_both_ways() {
    let server = start(Flavour::Doris);
    // With its length in front, the first of these fills a frame exactly.
    for length in [0xff_ffff - 4, 17 << 20] {
        let value = "x".repeat(length);
        let echoed = mariadb(&server, "--skip-ssl --user=root", &format!("SELECT '{value}' AS v")).unwrap();
        assert!(echoed.trim_end() == value, "{} bytes came back of {length}", echoed.len());
    }
}

#[test]
#[ignore = "needs the mariadb client and openssl"]
fn it_upgrades_to_tls() {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=server -keyout -";
    let pem = String::from_utf8(Command::new("openssl").args(request.split(' ')).output().unwrap().stdout).unwrap();
    let tls = Tls { certificate_pem: pem.clone(), key_pem: pem };
    let server = start(Config { mysql_tls: Some(tls), ..Flavour::Doris.into() });
    assert_eq!(mariadb(&server, "--ssl --skip-ssl-verify-server-cert --user=root", "SELECT 1").unwrap(), "1\n");
    assert!(server.mysql_logins()[0].uses_tls);
}
