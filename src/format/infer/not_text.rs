//! Recognising files that hold no text records, to say what they are instead.

use crate::format::error::{FormatError, unclear};
use crate::format::stated::Stated;
use crate::input::Codec;

const SQL_DUMP: &str = "a database dump; export the table's rows as CSV or JSON instead";

/// Files that people bring by mistake, by their first bytes.
const UNREADABLE: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"),
    (b"\xfd7zXZ\0", "xz-compressed; pipe it in through xz -dc"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it"),
    (b"Obj\x01", "Avro, which Stream Load does not take; convert it"),
    (b"ARROW1\0\0", "an Arrow or Feather file; convert it to Parquet"),
    (b"\xff\xff\xff\xff", "an Arrow stream; convert it to Parquet"),
    (b"\0\0\xfe\xff", "UTF-32; convert it to UTF-8"),
    (b"-- MySQL dump", SQL_DUMP),
    (b"-- MariaDB dump", SQL_DUMP),
    (br"/*M!999999\-", SQL_DUMP),
    (b"--\n-- PostgreSQL database", SQL_DUMP),
    (b"PGDMP", SQL_DUMP),
];

pub fn check_is_text(bytes: &[u8], stated: &Stated) -> Result<(), FormatError> {
    if let Some((_, what)) = UNREADABLE.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(unclear(format!("the file is {what}")));
    }
    // Text can start with these letters too.
    if bytes.starts_with(b"FEA1") && bytes.iter().take(256).any(|&byte| byte == 0) {
        return Err(unclear("the file is a Feather file; convert it to Parquet"));
    }
    if bytes.starts_with(b"PAR1\x15") {
        return Err(unclear("the file is Parquet; state -H format:parquet"));
    }
    if bytes.get(257..262) == Some(b"ustar") && bytes[99] == 0 {
        return Err(unclear("the file is a tar archive; unpack it"));
    }
    if let Some(codec) = Codec::by_magic(bytes) {
        return Err(unclear(format!(
            "the file is compressed; decompress it, or state -H compress_type:{}",
            codec.name()
        )));
    }
    // ASCII in UTF-16 is valid UTF-8, with a zero byte beside each character.
    let head = &bytes[..bytes.len().min(256)];
    let zeros_at = |parity: usize| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let order = if zeros_at(1) > zeros_at(0) { "le" } else { "be" };
    if head.len() >= 4 && 4 * zeros_at(0).max(zeros_at(1)) > head.len() && !bytes.starts_with(b"ORC") {
        let what = if stated.encoding.is_some() || bytes[0] == 0 && zeros_at(0).min(zeros_at(1)) > 0 {
            "UTF-32 or binary; convert it to UTF-8".to_owned()
        } else {
            format!("UTF-16; pass --encoding utf-16{order}")
        };
        return Err(unclear(format!("every other byte is zero, so the file looks like {what}")));
    }
    Ok(())
}
