//! What the servers make of encoded text is what the plain reader makes of the file.

use proptest::prelude::*;

use super::drive::{Sent, send, send_pieces, thorough};
use super::plain_reader::{self, PlainRecord, Verdict};
use super::text_files::{TextFile, long_text_file, rfc_4180, text_file};
use super::{Bytes, FEW, MANY, check};
use crate::format::error::FormatErrorKind;
use crate::format::text::Text;
use crate::format::{BLOCK_BYTES, Checks, Depth};

fn assert_arrives_intact(file: &TextFile, checks: Checks<'_>, level: u32) {
    let TextFile { text, width, data } = file;
    let sent = send_pieces(&file.shape(), &data.0, &[], checks, level);
    let padding = ((text.trailing_separator || sent.wire.pads) && !sent.wire.is_json()).then(Vec::new);
    let (mut expected, mut filtered) = (Vec::new(), 0);
    let is_blank = |record: &&PlainRecord| {
        record.span.is_empty()
            || (*width > 1 && record.fields.len() == 1 && data.0[record.span.clone()].trim_ascii().is_empty())
    };
    for record in plain_reader::read(text, &data.0).iter().filter(|record| !is_blank(record)) {
        match record.verdict(text, *width, checks.utf8) {
            Verdict::Load(values) => expected.push([values, Vec::from_iter(padding.clone())].concat()),
            Verdict::Filter => filtered += 1,
            Verdict::Stop => return assert_eq!(sent.stop.map(|fault| fault.record), Some(record.span.clone())),
        }
    }
    assert_eq!(sent.stop, None);
    let fits = |row: &Vec<Vec<u8>>| *width == 0 || row.len() == width + usize::from(padding.is_some());
    let (loaded, misfits): (Vec<_>, Vec<_>) = sent.rows().into_iter().partition(fits);
    assert!(loaded == expected, "sent {}", sent.body.escape_ascii());
    // Where fields are not counted here, a line of spaces is the server's to refuse.
    let is_record = |row: &&Vec<Vec<u8>>| *width < 2 || row.len() > 1 || !row[0].trim_ascii().is_empty();
    assert_eq!(sent.rejected.len() + misfits.iter().filter(is_record).count(), filtered);
    assert!(checks.depth == Depth::Quick || misfits.is_empty());
}

fn assert_arrives_intact_at_both_depths((file, utf8, level): (TextFile, bool, u32)) {
    for depth in [Depth::Quick, Depth::Records] {
        assert_arrives_intact(&file, Checks { depth, utf8, ..thorough() }, level);
    }
}

fn first_level() -> impl Strategy<Value = u32> {
    prop::sample::select(&[0, 0, 0, 1, 1, 2][..])
}

#[test]
fn values_arrive_intact() {
    check(2.0 * MANY, (text_file(), any::<bool>(), first_level()), assert_arrives_intact_at_both_depths);
}

#[test]
fn values_arrive_intact_across_blocks() {
    let cases = (long_text_file(BLOCK_BYTES + 5000), any::<bool>(), first_level());
    check(FEW / 2.0, cases, assert_arrives_intact_at_both_depths);
}

fn quick(text: Text, width: usize, data: &[u8]) -> Sent {
    let shape = TextFile { text, width, data: Bytes(Vec::new()) }.shape();
    send(&shape, data, Checks { depth: Depth::Quick, ..thorough() })
}

#[test]
fn marks_keep_their_meaning_at_every_place_in_a_lane() {
    for shift in 0..130 {
        for rest in [",\"a\"\"b\"\r\n\"\",\"c,\r\n\"\r\n", ",a\rb\n", ",\"a\r\"\n", ",\"a\"b\n", ",a\"b\"\n"] {
            let data = Bytes(("x".repeat(shift) + rest).into_bytes());
            assert_arrives_intact_at_both_depths((TextFile { text: rfc_4180(), width: 2, data }, true, 0));
        }
    }
}

#[test]
fn text_that_needs_no_change_goes_as_it_lies() {
    assert!(quick(rfc_4180(), 2, &b"1,a\n2,\\N\n".repeat(BLOCK_BYTES / 4)).is_verbatim);
}

#[test]
fn a_record_may_be_many_blocks_long() {
    let quotes = "\"".repeat(2 * BLOCK_BYTES);
    let sent = quick(rfc_4180(), 2, format!("1,a\n2,\"{quotes}{quotes}\"\n3,b\n").as_bytes());
    assert!(sent.body == format!("1,a\n2,{quotes}\n3,b\n").as_bytes());
}

#[test]
fn an_unclosed_quote_is_reported_where_it_opens() {
    let data = [&b"1,a\n2,\"b\n"[..], &b"3,c\n".repeat(BLOCK_BYTES)].concat();
    assert_eq!(
        quick(rfc_4180(), 2, &data).stop.map(|fault| (fault.kind, fault.at)),
        Some((FormatErrorKind::UnclosedQuote, 6))
    );
}

#[test]
fn an_empty_quoted_value_is_not_taken_for_a_trailing_separator() {
    let text = Text { trailing_separator: true, ..rfc_4180() };
    assert_eq!(quick(text, 2, b"1,a,\n2,\"\"\n").body, b"1,a,\n2,,\n");
}

#[test]
fn spaces_after_a_trailing_separator_are_trimmed_too() {
    let text = Text { trailing_separator: true, trim_space: true, ..rfc_4180() };
    assert_eq!(quick(text, 2, b"1 , a , \n").body, b"1,a,\n");
}

#[test]
fn trimming_spares_escaped_spaces_and_quotes() {
    let text = Text { quote: None, escape: Some(b'\\'), trim_space: true, trim_quotes: true, ..rfc_4180() };
    assert_eq!(quick(text, 3, br#"a\  ,b\\ ,"c\""#).body, b"a ,b\\,\"c\"\n");
}

#[test]
fn a_trailing_separator_does_not_merge_with_the_delimiter() {
    let text = Text { delimiter: b",,".to_vec(), trailing_separator: true, ..rfc_4180() };
    assert_eq!(quick(text, 1, b"a,\"\",,").rows(), [[&b"a"[..], b""]]);
}

#[test]
fn a_separator_that_is_a_carriage_return_never_ends_a_line() {
    let text = Text { separator: b"\r".to_vec(), ..rfc_4180() };
    assert_eq!(quick(text, 2, b"a\r\"\"\n").rows(), [[&b"a"[..], b""]]);
}
