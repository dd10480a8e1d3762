//! `Inspector::inspect` has a sound answer for any bytes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::drive::{send_pieces, thorough};
use super::json_files::json_file;
use super::text_files::text_file;
use super::{Bytes, MANY, check, damage, plain_reader};
use crate::format::error::FormatErrorKind;
use crate::format::{Checks, Columns, Depth, FormatError, Inspection, Inspector, Sample, Stated, Syntax};
use crate::schema::{Column, Table};
use crate::server::Options;

const HEADS: &[&[u8]] = &[
    b"",
    b"",
    b"",
    b"\xef\xbb\xbf",
    b"id,name\n",
    b"Title\n\nname;id\r\n",
    b"id\n",
    b"id,",
    b"\"",
    b"PAR1",
    b"ORC",
    b"[",
];
const HEADERS: &[(&str, &str)] = &[
    ("format", "json"),
    ("format", "csv_with_names"),
    ("column_separator", ","),
    ("column_separator", "||"),
    ("line_delimiter", r"\r\n"),
    ("line_delimiter", r"\t"),
    ("line_delimiter", "\"\""),
    ("enclose", "'"),
    ("enclose", ","),
    ("enclose", ""),
    ("escape", "\\"),
    ("escape", ";"),
    ("skip_lines", "2"),
    ("trim_space", "true"),
    ("trim_double_quotes", "true"),
    ("empty_field_as_null", "true"),
    ("columns", "name,x,id=x+1"),
    ("columns", "id=1"),
    ("json_root", "$.id[0]"),
    ("strip_outer_array", "true"),
];

fn columns(width: usize, stated: Stated) -> Columns {
    let columns = [Column::new("id", "INT"), Column::new("name", "VARCHAR"), Column::new("day", "DATE")];
    Columns::new(Table { columns: columns[..width].to_vec(), ..Table::default() }, stated, None).unwrap()
}

/// `None` if the headers are refused.
fn stated(headers: &[(&str, &str)]) -> Option<Stated> {
    let headers: Vec<_> = headers.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    crate::load::take_stated(&mut Options::parse(&headers).ok()?).ok()
}

fn sample(bytes: &[u8]) -> Sample<'_> {
    Sample { name: "data.csv", bytes, is_complete: true, codec: None, was_utf16: false, rows_max: 24 }
}

fn any_bytes() -> impl Strategy<Value = Bytes> {
    let words = select(&["id", "name", "day", "1", "2024-02-30", "-9e99", ",", "\t", ";", "\n", "\r", "\"", " "][..]);
    let body = prop_oneof![
        vec(any::<u8>(), 0..300),
        vec(words, 0..30).prop_map(|words| words.concat().into_bytes()),
        text_file().prop_map(|file| file.data.0),
        json_file(0).prop_map(|file| file.data.0),
    ];
    (select(HEADS), body, damage()).prop_map(|(head, body, damage)| damage.done_to([head, &body].concat()))
}

fn assert_is_sound(inspection: &Inspection, sample: &Sample<'_>, checks: Checks<'_>) {
    let (skipped, records) = sample.bytes.split_at(inspection.start);
    if let Syntax::Text(text) = &inspection.shape.syntax {
        let skipped = plain_reader::read(text, skipped.strip_prefix(b"\xef\xbb\xbf").unwrap_or(skipped));
        let is_swallowed =
            |flaw: &FormatErrorKind| matches!(flaw, FormatErrorKind::UnclosedQuote | FormatErrorKind::RunawayQuote);
        assert!(!skipped.iter().filter_map(|record| record.flaw.as_ref()).any(is_swallowed), "records were skipped");
    }
    if sample.is_complete {
        let records = &records[..inspection.shape.records_end(records)];
        assert_eq!(send_pieces(&inspection.shape, records, &[], checks, inspection.wire_level).stop, None);
    }
}

#[test]
fn any_bytes_get_a_sound_answer() {
    let choices = (vec(select(HEADERS), 0..3), any::<Option<bool>>(), 0..=3_usize, any::<[bool; 3]>());
    check(2.0 * MANY, (any_bytes(), choices, prop::bool::weighted(0.9)), |(data, choices, infer)| {
        let (headers, header_row, width, [is_complete, checks_utf8, tolerates]) = choices;
        let Some(stated) = stated(&headers).map(|stated| Stated { header_row, infer, ..stated }) else { return };
        let sample = Sample { is_complete, ..sample(&data.0) };
        let columns = columns(width, stated).into();
        let inspector = Inspector {
            columns,
            checks_utf8,
            tolerates_bad_records: tolerates,
            sets_values_aside: true,
            ..Inspector::default()
        };
        match inspector.inspect(&sample) {
            Ok(Some(inspection)) => assert_is_sound(&inspection, &sample, inspector.checks(Depth::Records)),
            Ok(None) => assert!(!is_complete, "there is no longer sample to ask for"),
            Err(fault) => assert!(fault.at <= data.0.len()),
        }
    });
}

fn inspect(data: &str, header_row: Option<bool>) -> Result<Inspection, FormatError> {
    let stated = Stated { infer: true, header_row, ..Stated::default() };
    Inspector { columns: columns(2, stated).into(), checks_utf8: true, ..Inspector::default() }
        .inspect(&sample(data.as_bytes()))
        .map(Option::unwrap)
}

#[test]
fn an_unclosed_quote_does_not_turn_the_file_into_its_header_row() {
    for header_row in [None, Some(true)] {
        for data in ["\"1,a\n2,b\n", "id,\"name\n1,a\n2,b\n"] {
            assert_eq!(inspect(data, header_row).err().map(|fault| fault.kind), Some(FormatErrorKind::UnclosedQuote));
        }
    }
}

#[test]
fn ordinary_files_need_no_settings() {
    let in_order = Some("`id`,`name`");
    let cases = [
        ("1\t\"a\"\n2\tb,c\n", "1\t\"a\"\n2\tb,c\n", in_order),
        ("\u{feff}ID, Name\r\n1,\"a\"\r\n", "1,a\n", in_order),
        ("Report\n\nname;id\na;1\n", "a;1\n", Some("`name`,`id`")),
        ("1|a|\n2|b|\n", "1|a|\n2|b|\n", Some("`id`,`name`,__streamloader_unused")),
        ("id,name\r1,a\r2,b", "1,a\r2,b\r", in_order),
        ("1,\"a,b\"\n", "1\x1fa,b\x1e", in_order),
        ("id,name\n", "", in_order),
        ("", "", in_order),
        ("\u{feff}{\"ID\":1}\n{\"id\":2}", "{\"id\":1}\n{\"id\":2}\n", in_order),
        ("{\n\"id\":1\n}{\"id\":2}", "{ \"id\":1 }\n{\"id\":2}\n", in_order),
        (" [{\"id\":1},\n{\"id\":2}]\n", "{\"id\":1}\n{\"id\":2}\n", in_order),
    ];
    for (data, body, columns) in cases {
        let Inspection { shape, start, wire_level, .. } = inspect(data, None).unwrap();
        let sent = send_pieces(&shape, &data.as_bytes()[start..], &[], thorough(), wire_level);
        assert_eq!(str::from_utf8(&sent.body), Ok(body), "{data:?}");
        assert_eq!(shape.columns_header(&sent.wire).as_deref(), columns, "{data:?}");
    }
}

#[test]
fn doubtful_files_stop_with_the_setting_that_settles_them() {
    let cases = [
        ("id,title\n1,a\n", "--header-row"),
        ("key,title\n1,a\n", "--header-row"),
        ("x,a;b\ny,c;d\n", "--separator"),
        ("1|\"a\"\n2|\"b\"\n", "--quote"),
        ("1\0,\0a\0\n\0", "--encoding utf-16le"),
    ];
    for (data, setting) in cases {
        let message = inspect(data, None).err().map(|fault| fault.kind.to_string()).unwrap_or_default();
        assert!(message.contains(setting), "{data:?}: {message}");
    }
}
