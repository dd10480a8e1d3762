//! OK, ERR and result sets.

use super::Connection;
use super::handshake::{DEPRECATE_EOF, UTF8};
use super::packets::{integer, string};
use crate::Flavour;
use crate::sql::{Outcome, Report, ResultColumn, ResultSet};
use crate::value::Type;
use std::io;

const MORE_RESULTS: u16 = 8;
const NULL: u8 = 0xfb;
const END: u8 = 0xfe;

impl Connection<'_> {
    pub(super) fn reply(&mut self, outcome: &Result<Outcome, String>, has_more: bool) -> io::Result<()> {
        let (flavour, status) = (self.cluster.flavour, if has_more { MORE_RESULTS } else { 0 });
        // The trap: Doris obeys this flag even where it has not offered it.
        let omits_eof = flavour.is_doris() && self.flags & DEPRECATE_EOF != 0;
        self.channel.write(&match outcome {
            Ok(Outcome::Done(report)) => vec![ok(0, report, status)],
            Ok(Outcome::Rows(result)) => result_set(result, status, omits_eof),
            Err(message) => vec![error(flavour, message)],
        })
    }
}

/// Unlike MySQL's, the message has its length in front.
fn ok(marker: u8, report: &Report, status: u16) -> Vec<u8> {
    let message = if report.message.is_empty() { Vec::new() } else { string(&report.message) };
    let warnings = (report.filtered as u16).to_le_bytes();
    [&[marker][..], &integer(report.loaded), &[0], &status.to_le_bytes(), &warnings, &message].concat()
}

/// One number covers nearly every cause.
fn error(flavour: Flavour, message: &str) -> Vec<u8> {
    let (code, state, prefix): (u16, _, _) = match flavour.is_doris() {
        _ if message.starts_with("Access denied for user") => (1045, "28000", ""),
        _ if message.starts_with("Unknown database") => (1049, "42000", ""),
        true => (1105, "HY000", "errCode = 2, detailMessage = "),
        false if message.starts_with("Unknown system variable") => (1193, "HY000", ""),
        false => (1064, "HY000", ""),
    };
    [&[0xff][..], &code.to_le_bytes(), format!("#{state}{prefix}{message}").as_bytes()].concat()
}

fn result_set(result: &ResultSet, status: u16, omits_eof: bool) -> Vec<Vec<u8>> {
    let eof = [[END, 0, 0].as_slice(), &status.to_le_bytes()].concat();
    let mut packets = vec![integer(result.columns.len() as u64)];
    packets.extend(result.columns.iter().map(column_definition));
    packets.extend((!omits_eof).then(|| eof.clone()));
    let cell = |value: &Option<String>| value.as_deref().map_or(vec![NULL], string);
    packets.extend(result.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().concat()));
    packets.push(if omits_eof { ok(END, &Report::default(), status) } else { eof });
    packets
}

fn column_definition(column: &ResultColumn) -> Vec<u8> {
    let (code, scale) = match column.kind {
        Type::Boolean | Type::Integer { bits: 8 } => (1, 0),
        Type::Integer { bits: 16 } => (2, 0),
        Type::Integer { bits: 32 } => (3, 0),
        Type::Integer { bits: 64 } => (8, 0),
        Type::Float => (4, 0),
        Type::Double => (5, 0),
        Type::Date => (10, 0),
        Type::DateTime { scale } => (12, scale),
        Type::Decimal { scale, .. } => (246, scale),
        Type::String => (252, 0),
        Type::Varchar(_) => (253, 0),
        _ => (254, 0),
    };
    let names = ["def", "", "", "", &column.name, &column.name].map(string).concat();
    // The length of what follows, the character set, the display width, the type, no flags, the scale.
    [&names[..], &[12], &[UTF8, 0], &255u32.to_le_bytes(), &[code], &[0, 0], &[scale as u8], &[0, 0]].concat()
}
