//! A MariaDB server of a test's own.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{BINARY, Finished, Running, run, start};

pub const PASSWORD: &str = "p@ss:/Zq9xW ö";
const NEW_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";

/// It has the database `d` and the user `ana`. Its fields drop in this order, so it stops before its files go.
pub struct MariaDb {
    _process: Running,
    pub port: u16,
    directory: TempDir,
}

impl MariaDb {
    pub fn plain() -> MariaDb {
        MariaDb::start(TempDir::new().unwrap(), &["--skip-ssl"])
    }

    /// Its certificate is signed by `ca.pem`, and not by `other.pem`.
    pub fn with_tls(options: &[&str]) -> MariaDb {
        let directory = TempDir::new().unwrap();
        let leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        for (name, rest) in [("ca", ""), ("other", ""), ("server", leaf)] {
            let arguments = format!("{NEW_CERTIFICATE} -subj /CN={name} -keyout {name}.key -out {name}.pem {rest}");
            run(program(&directory, "openssl").args(arguments.split_whitespace())).exits(0);
        }
        let [certificate, key] = [("cert", "pem"), ("key", "key")]
            .map(|(option, suffix)| format!("--ssl-{option}={}/server.{suffix}", directory.path().display()));
        MariaDb::start(directory, &[&[certificate.as_str(), &key], options].concat())
    }

    fn start(directory: TempDir, options: &[&str]) -> MariaDb {
        let path = directory.path().display().to_string();
        let user = run(program(&directory, "id").arg("-un")).exits(0).text();
        let common = format!(
            "--no-defaults --datadir={path}/data --tmpdir={path} --user={} --innodb-log-file-size=4M --innodb-buffer-pool-size=16M",
            user.trim()
        );
        run(program(&directory, "mariadb-install-db").args(common.split(' ')).arg("--skip-test-db")).exits(0);
        let setup = format!(
            "SET NAMES utf8mb4;\nCREATE DATABASE d CHARACTER SET utf8mb4;\n\
             GRANT ALL ON *.* TO ana@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        );
        fs::write(directory.path().join("setup.sql"), setup).unwrap();

        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let own = format!(
            "--bind-address=127.0.0.1 --port={port} --socket={path}/socket --init-file={path}/setup.sql \
             --skip-name-resolve --max-allowed-packet=40M"
        );
        let mut process =
            start(program(&directory, "mariadbd").args(common.split(' ')).args(own.split(' ')).args(options));
        // It listens before it has run its setup, but greets only afterwards.
        while !TcpStream::connect(("127.0.0.1", port)).is_ok_and(|stream| stream.peek(&mut [0]).is_ok()) {
            if process.child.try_wait().unwrap().is_some() {
                panic!("MariaDB did not start: {}", process.wait());
            }
            thread::sleep(Duration::from_millis(50));
        }
        MariaDb { _process: process, port, directory }
    }

    pub fn url(&self) -> String {
        format!("mysql://127.0.0.1:{}", self.port)
    }

    /// `streamloader sql` as `ana` in `d`. Later flags override these.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = program(&self.directory, BINARY);
        command.args(["sql", "--url", &self.url(), "--db=d", "-u", "ana", "-p", PASSWORD, "--debug"]).args(arguments);
        command
    }

    #[track_caller]
    pub fn sql(&self, arguments: &[&str]) -> Finished {
        let finished = run(&mut self.command(arguments));
        assert!(!finished.stderr.contains("Zq9xW"), "a password got out: {finished}");
        finished
    }

    /// The rows of a script that has to succeed.
    #[track_caller]
    pub fn rows(&self, arguments: &[&str]) -> Vec<Value> {
        self.sql(arguments).exits(0).text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn program(directory: &TempDir, name: &str) -> Command {
    let mut command = Command::new(name);
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default());
    command.current_dir(directory.path()).env_clear().env("PATH", path);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}
