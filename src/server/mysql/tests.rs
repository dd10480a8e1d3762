//! The readers, fed whole, cut and garbled replies.

use std::io::{self, Cursor, Read, Write};

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

use super::login::{Greeting, log_in};
use super::packets::Packets;
use super::reply::{Answer, Refusal, read_reply};

/// Hands out what the server sent a few bytes at a time, and keeps what we send.
struct Wire {
    incoming: Cursor<Vec<u8>>,
    sent: Vec<u8>,
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(if self.incoming.get_ref().len() > 1 << 20 { 1 << 16 } else { 7 });
        self.incoming.read(&mut buffer[..length])
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sent.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn receiving(bytes: &[u8]) -> Packets<Wire> {
    Packets::new(Wire { incoming: Cursor::new(bytes.to_vec()), sent: Vec::new() }, 0)
}

fn framed(payloads: &[Vec<u8>]) -> Vec<u8> {
    payloads.iter().flat_map(|payload| [&(payload.len() as u32).to_le_bytes()[..], payload].concat()).collect()
}

fn counted(text: &str) -> Vec<u8> {
    match text.len() {
        short @ ..251 => [&[short as u8], text.as_bytes()].concat(),
        long => [&[0xfc], &(long as u16).to_le_bytes()[..], text.as_bytes()].concat(),
    }
}

type Table = Vec<Vec<Option<String>>>;

fn result_set(width: usize, rows: &Table, status: u8) -> Vec<Vec<u8>> {
    let names = ["def", "d", "t", "t", "c", "c"].map(counted).concat();
    let column = [&names[..], &[0x0c, 33, 0, 0, 0, 0, 0, 253, 0, 0, 0, 0, 0]].concat();
    let end = vec![0xfe, 0, 0, status, 0];
    let row =
        |row: &Vec<Option<String>>| row.iter().flat_map(|value| value.as_deref().map_or(vec![0xfb], counted)).collect();
    [vec![vec![width as u8]], vec![column; width], vec![end.clone()], rows.iter().map(row).collect(), vec![end]]
        .concat()
}

fn tables() -> impl Strategy<Value = (usize, Table)> {
    let value = || proptest::option::of(prop_oneof![".{0,6}", "x{249,253}"]);
    (1..4_usize).prop_flat_map(move |width| (Just(width), vec(vec(value(), width), 0..4)))
}

fn greeting() -> Vec<u8> {
    [
        &b"\x0a5.7.99\0\x01\0\0\0saltsalt\0\0\x8a\x21\0\0\x08\0\x15"[..],
        &[0; 10],
        b"saltsaltsalt\0mysql_native_password\0",
    ]
    .concat()
}

proptest! {
    #[test]
    fn a_whole_result_is_read_exactly((width, rows) in tables()) {
        let answer = read_reply(&mut receiving(&framed(&result_set(width, &rows, 0)))).unwrap().unwrap();
        let expected: Vec<Vec<Value>> = rows.into_iter().map(|row| row.into_iter().map(Value::from).collect()).collect();
        prop_assert_eq!((answer.rows.columns.len(), answer.rows.rows), (width, expected));
    }

    #[test]
    fn a_reply_that_is_cut_anywhere_is_no_result((width, rows) in tables(), cut in any::<prop::sample::Index>()) {
        // The first result announces a second, so a cut between the two must show as well.
        let whole = framed(&[result_set(width, &rows, 8), vec![vec![0, 0, 0, 0, 0, 0, 0]]].concat());
        prop_assert!(read_reply(&mut receiving(&whole)).is_ok());
        prop_assert!(read_reply(&mut receiving(&whole[..cut.index(whole.len())])).is_err());
    }

    #[test]
    fn a_garbled_reply_never_gives_a_ragged_result(
        (width, rows) in tables(),
        changes in vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0xfb..=0xff_u8]), 1..4),
    ) {
        let mut bytes = framed(&result_set(width, &rows, 0));
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        if let Ok(Ok(Answer { rows, .. })) = read_reply(&mut receiving(&bytes)) {
            prop_assert!(rows.rows.iter().all(|row| row.len() == rows.columns.len()));
        }
    }

    #[test]
    fn only_an_ok_packet_ends_a_login(payloads in vec(vec(prop_oneof![any::<u8>(), Just(0xfe)], 0..30), 0..3)) {
        let greeting = Greeting::read(&greeting()).unwrap().unwrap();
        let logged_in = matches!(log_in(&mut receiving(&framed(&payloads)), &greeting, false, ("u", "p")), Ok(Ok(())));
        prop_assert_eq!(logged_in, payloads.first().is_some_and(|first| first.starts_with(&[0])));
    }

    #[test]
    fn a_greeting_needs_all_of_its_salt(length in 0..greeting().len()) {
        prop_assert_eq!(Greeting::read(&greeting()[..length]).is_ok(), length >= greeting().len() - 23);
    }
}

#[test]
fn an_error_among_the_rows_is_the_reply() {
    let mut payloads = result_set(1, &vec![vec![None]], 0);
    *payloads.last_mut().unwrap() = b"\xff\x28\x04#HY000out of memory".to_vec();
    let refusal = Refusal { code: 1064, message: "out of memory".to_owned() };
    assert_eq!(read_reply(&mut receiving(&framed(&payloads))).unwrap(), Err(refusal));
}

#[test]
fn a_request_for_a_local_file_is_not_served() {
    let mut packets = receiving(&framed(&[b"\xfborders.csv".to_vec()]));
    assert!(read_reply(&mut packets).is_err() && packets.stream.get_ref().sent.is_empty());
}

#[test]
fn a_payload_at_the_limit_of_one_packet_comes_back_whole() {
    for length in [0, 0xff_fffe, 0xff_ffff, 0x100_0000] {
        let (mut sender, payload) = (receiving(&[]), vec![7; length]);
        sender.send(&payload).and_then(|()| sender.send(b"next")).unwrap();
        let mut receiver = receiving(&sender.stream.get_ref().sent);
        assert!(receiver.receive().unwrap() == payload && receiver.receive().unwrap() == b"next");
    }
}
