//! Uploads as libevent's HTTP server sees them; see `receiver.c`.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use standin::Flavour;

use crate::site::{FILE, Site};
use crate::support::{self, lines, numbered_rows};

const NO_LIMIT: &str = "-1";

struct Receiver {
    site: Site,
    url: String,
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Receiver {
    fn start(body_bytes_max: &str) -> Receiver {
        let site = Site::new(Flavour::Doris);
        site.write("receiver.c", include_str!("receiver.c"));
        site.tool("cc -Wall -Werror -o receiver receiver.c -levent");
        fs::create_dir(site.path("bodies")).unwrap();
        let mut command = site.command_of(site.path("receiver"));
        let mut process = command.arg(body_bytes_max).stderr(Stdio::inherit()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = format!("--url=http://127.0.0.1:{}", output.next().unwrap().unwrap());
        Receiver { site, url, process, output }
    }

    fn aimed<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        [&[&*self.url, "-H", "column_separator:,"], arguments].concat()
    }

    fn load(&self, arguments: &[&str]) -> support::Finished {
        self.site.load(&self.aimed(arguments))
    }

    /// In the order of their labels.
    fn bodies(&self) -> Vec<Vec<u8>> {
        let mut paths: Vec<_> =
            fs::read_dir(self.site.path("bodies")).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().map(|path| fs::read(path).unwrap()).collect()
    }

    fn write_large_file(&self, tail: &[u8]) -> Vec<u8> {
        let content = [lines(&numbered_rows(500_000)).as_bytes(), tail].concat();
        self.site.write("large.csv", &content);
        content
    }

    /// A later load shows that the receiver has got past the earlier connections.
    #[track_caller]
    fn assert_nothing_completed(&self) {
        self.load(&[FILE]).exits(0);
        assert!(self.bodies() == [fs::read(self.site.path(FILE)).unwrap()]);
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
#[ignore = "needs libevent"]
fn chunked_bodies_arrive_intact_on_kept_connections() {
    let receiver = Receiver::start(NO_LIMIT);
    let content = receiver.write_large_file(b"");

    receiver.load(&["--max_byte_per_task=1M", "--workers=2", "large.csv"]).exits(0);

    let bodies = receiver.bodies();
    assert!((3..10).contains(&bodies.len()) && bodies.concat() == content);
}

#[test]
#[ignore = "needs libevent"]
fn a_whole_file_arrives_intact() {
    let receiver = Receiver::start(NO_LIMIT);
    let (file, content) = receiver.site.write_orc();

    receiver.site.load(&[&receiver.url, file]).exits(0);

    assert!(receiver.bodies() == [content]);
}

#[test]
#[ignore = "needs libevent"]
fn an_upload_dropped_at_a_bad_last_record_never_completes() {
    let mut receiver = Receiver::start(NO_LIMIT);
    receiver.write_large_file(b"0,\xff\n");

    receiver.load(&["large.csv"]).exits(1).says("--encoding");

    receiver.assert_nothing_completed();
    assert_eq!(receiver.output.next().unwrap().unwrap(), "flowing");
}

#[test]
#[ignore = "needs libevent"]
fn an_upload_whose_loader_is_stopped_or_killed_never_completes() {
    for (signal, code) in [(libc::SIGTERM, Some(1)), (libc::SIGKILL, None)] {
        let mut receiver = Receiver::start(NO_LIMIT);
        receiver.write_large_file(b"");
        let loader = support::start(&mut receiver.site.command(&receiver.aimed(&["--limit-rate=700K", "large.csv"])));
        assert_eq!(receiver.output.next().unwrap().unwrap(), "flowing");

        loader.signal(signal);

        assert_eq!(loader.wait().code, code);
        receiver.assert_nothing_completed();
    }
}

#[test]
#[ignore = "needs libevent"]
fn a_reply_before_or_during_the_body_is_shown() {
    let receiver = Receiver::start("500000");
    receiver.write_large_file(b"");

    receiver.site.load(&[&receiver.url, receiver.site.write_orc().0]).exits(1).says("HTTP 413");
    receiver.load(&["--limit-rate=20M", "large.csv"]).exits(1).says("HTTP 413");

    receiver.assert_nothing_completed();
}
