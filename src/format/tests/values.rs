//! The fast path through typed text against the field-by-field one.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::drive::{checks_against, send, shape};
use super::text_files::rfc_4180;
use super::{MANY, check};
use crate::format::text::Text;
use crate::format::{Columns, Dialect, Stated, Syntax};
use crate::schema::{Column, Table};

/// For each column: its type, and fields as they may be written, the ordinary first.
#[rustfmt::skip]
const COLUMNS: [(&str, &[&str]); 4] = [
    ("INT", &["1", "-25", "123456789", "", "NULL", r"\N", "1.0", "2.5", "-999", "\"7\"", "\"\"", "x", "2147483648"]),
    ("VARCHAR(5)", &["a", "tea", "é", "", "\"\"", "NULL", "\"NULL\"", r"\N", r"\\N", r#""\N""#, r"a\nb", r"\,", r"\101", "\"a,b\"", "\"a\"\"\"", "a\r", "toolong", "-999"]),
    ("DATE", &["2024-01-02", "2024-02-29", "1999-12-31", "2024/1/2", "", r"\N", "2023-02-29"]),
    ("CHAR(2)", &["x", "yz", "y", "", r"\N", "a\0", r"\0", r"\r", "\"\r\""]),
];

/// A few records, each after a run of ordinary ones that may reach into the next tile or stretch.
fn records() -> impl Strategy<Value = String> {
    let field = |column: usize| prop_oneof![8 => select(&COLUMNS[column].1[..3]), 1 => select(COLUMNS[column].1)];
    let record = ([0, 1, 2, 3].map(field), select(&["\n", "\n", "\n", "\r\n"][..]));
    let run = prop_oneof![400 => Just(0), 20 => 0..70_usize, 1 => 1700..1800_usize];
    let record = (run, record, prop_oneof![30 => Just(4), 1 => 1..4_usize])
        .prop_map(|(run, (fields, end), width)| "12,b,2020-01-01,z\n".repeat(run) + &fields[..width].join(",") + end);
    vec(record, 1..12).prop_map(|records| records.concat())
}

#[test]
fn values_are_spelled_and_refused_alike_on_both_paths() {
    let dialect = select(vec![
        None,
        Some(Dialect::Postgres),
        Some(Dialect::PostgresCsv),
        Some(Dialect::Mysql),
        Some(Dialect::MysqlBatch),
    ]);
    let nulls = select(vec![vec![], vec![String::new()], vec!["-999".to_owned(), "NULL".to_owned()]]);
    check(
        2.0 * MANY,
        (records(), dialect, nulls, any::<[bool; 2]>()),
        |(data, dialect, nulls, [has_quotes, is_nullable])| {
            let names = ["a", "b", "c", "d"];
            let column = |(name, (kind, _))| Column { is_nullable: Some(is_nullable), ..Column::new(name, kind) };
            let table = Table { columns: names.into_iter().zip(COLUMNS).map(column).collect(), ..Table::default() };
            let columns = Columns::new(table, Stated::default(), None).unwrap();
            let escape = dialect.is_some_and(Dialect::has_escapes).then_some(b'\\');
            let text = Text { dialect, escape, nulls, quote: has_quotes.then_some(b'"'), ..rfc_4180() };

            // No field has spaces around it, so trimming them changes nothing but the path.
            let [fast, slow] = [false, true].map(|trim_space| {
                let sent = send(
                    &shape(Syntax::Text(Text { trim_space, ..text.clone() }), &names),
                    data.as_bytes(),
                    checks_against(&columns),
                );
                (sent.body.escape_ascii().to_string(), sent.wire, sent.records, sent.rejected, sent.stop)
            });

            assert_eq!(fast, slow);
        },
    );
}
