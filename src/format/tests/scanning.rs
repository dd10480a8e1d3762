//! `Text::scan` against the plain reader and the `csv` crate.

use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::text_files::{TextFile, rfc_4180, text_file};
use super::{MANY, SOME, check, plain_reader};
use crate::format::error::{FIELDS_MAX, FormatErrorKind};
use crate::format::text::value_of;

#[test]
fn records_and_fields_are_the_plain_readers() {
    check(MANY, text_file(), |TextFile { text, data, .. }| {
        let mut fields = Vec::new();
        for plain in plain_reader::read(&text, &data.0) {
            let record = text.scan(&data.0, plain.span.start, &mut fields);
            assert_eq!(
                (record.span, record.next, record.terminated, record.fault.map(|fault| fault.kind)),
                (plain.span, plain.next, plain.terminated, plain.flaw)
            );
            let found: Vec<_> = fields.iter().map(|field| (&field.span, field.quoted, field.escaped)).collect();
            let expected = plain
                .fields
                .iter()
                .map(|field| (&field.span, field.quoted, field.bytes.iter().any(|&(_, is_protected)| is_protected)));
            assert_eq!(found, expected.collect::<Vec<_>>());
        }
    });
}

#[test]
fn well_formed_csv_reads_as_the_csv_crate_reads_it() {
    let value = vec(select(&b"ab,\"\r\n \\\0\xff"[..]), 0..12);
    check(SOME, (vec(vec(value, 1..5), 0..10), any::<[bool; 2]>()), |(rows, [quotes_all, ends_in_crlf])| {
        let mut writer = WriterBuilder::new()
            .flexible(true)
            .quote_style(if quotes_all { QuoteStyle::Always } else { QuoteStyle::Necessary })
            .terminator(if ends_in_crlf { Terminator::CRLF } else { Terminator::Any(b'\n') })
            .from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let data = writer.into_inner().unwrap();

        let (text, mut fields, mut start) = (rfc_4180(), Vec::new(), 0);
        for expected in ReaderBuilder::new().flexible(true).has_headers(false).from_reader(&data[..]).byte_records() {
            start = text.scan(&data, start, &mut fields).next;
            let values = fields.iter().map(|field| value_of(&text, &data, field, &mut Vec::new()).0.to_vec());
            assert_eq!(expected.unwrap(), values.collect::<Vec<_>>());
        }
        assert_eq!(start, data.len());
    });
}

#[test]
fn a_flaw_that_can_be_set_aside_does_not_hide_a_runaway_quote() {
    let record = rfc_4180().scan(b"\"a\"x,\"open\n1,2\n3,\"c\"\n", 0, &mut Vec::new());
    assert_eq!(record.fault.map(|fault| (fault.kind, fault.at)), Some((FormatErrorKind::RunawayQuote, 5)));
}

#[test]
fn a_record_of_endless_fields_takes_bounded_memory() {
    let (data, mut fields) = (",".repeat(2 * FIELDS_MAX) + "\n1\n", Vec::new());
    let record = rfc_4180().scan(data.as_bytes(), 0, &mut fields);
    assert_eq!((fields.len(), record.next), (FIELDS_MAX, data.len() - 2));
    assert_eq!(record.fault.map(|fault| fault.kind), Some(FormatErrorKind::TooManyFields));
}
