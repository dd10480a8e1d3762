//! The least of a MySQL client, for users without a password and replies with short values.

use crate::*;

pub const MULTI_STATEMENTS: u32 = 1 << 16;
/// `PROTOCOL_41`, `SECURE_CONNECTION` and `PLUGIN_AUTH`.
const BASIC_FLAGS: u32 = 1 << 9 | 1 << 15 | 1 << 19;

pub struct Client(TcpStream);

impl Client {
    /// Answers the greeting, and leaves the server's verdict unread.
    pub fn greet(server: &StandIn, user: &str, flags: u32) -> Client {
        let mut client = Client(TcpStream::connect(server.mysql_address_of(FRONTEND)).unwrap());
        assert_eq!(client.read().unwrap()[0], 10);
        let flags = (BASIC_FLAGS | flags).to_le_bytes();
        client.write(1, &[&flags[..], &[0; 28], user.as_bytes(), b"\0\0mysql_native_password\0"].concat());
        client
    }

    pub fn log_in(server: &StandIn, user: &str, flags: u32) -> Client {
        let mut client = Client::greet(server, user, flags);
        assert_eq!(client.read().unwrap()[0], 0);
        client
    }

    pub fn root(server: &StandIn) -> Client {
        Client::log_in(server, "root", 0)
    }

    pub fn write(&mut self, sequence: u8, packet: &[u8]) {
        self.0.write_all(&[&(packet.len() as u32).to_le_bytes()[..3], &[sequence], packet].concat()).unwrap();
    }

    pub fn read(&mut self) -> Option<Vec<u8>> {
        let mut header = [0; 4];
        self.0.read_exact(&mut header).ok()?;
        let mut packet = vec![0; u32::from_le_bytes(header) as usize & 0xff_ffff];
        self.0.read_exact(&mut packet).ok().map(|()| packet)
    }

    /// Every answer to a request, parted by ` / `: `OK rows warnings message`, `ERROR number message`,
    /// the first value of each row, or `LOST`.
    pub fn ask(&mut self, request: &str) -> String {
        self.write(0, &[&[3], request.as_bytes()].concat());
        let mut answers = Vec::new();
        loop {
            let (answer, status) = self.answer().unwrap_or(("LOST".to_owned(), 0));
            answers.push(answer);
            if status & 8 == 0 {
                return answers.join(" / ");
            }
        }
    }

    #[track_caller]
    pub fn run(&mut self, statement: &str) {
        let answer = self.ask(statement);
        assert!(answer.starts_with("OK"), "{answer}, in: {statement}");
    }

    #[track_caller]
    pub fn is_refused(&mut self, statement: &str, part: &str) {
        let answer = self.ask(statement);
        assert!(answer.starts_with("ERROR") && answer.contains(part), "{answer}, in: {statement}");
    }

    fn answer(&mut self) -> Option<(String, u8)> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match &self.read()?[..] {
            [0, rows, _, status, _, warnings, _, message @ ..] => {
                let message = text(message.get(1..).unwrap_or_default());
                return Some((format!("OK {rows} {warnings} {message}").trim_end().to_owned(), *status));
            }
            [0xff, low, high, rest @ ..] => {
                return Some((format!("ERROR {} {}", u16::from_le_bytes([*low, *high]), text(&rest[6..])), 0));
            }
            _ => while self.read()?[0] != 0xfe {},
        }
        let mut values = Vec::new();
        loop {
            match &self.read()?[..] {
                [0xfe, _, _, status, _] => return Some((values.join(" "), *status)),
                [0xfb, ..] => values.push("NULL".to_owned()),
                row => values.push(text(&row[1..=row[0].into()])),
            }
        }
    }
}
