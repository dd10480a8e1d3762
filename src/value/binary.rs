//! Binary values, which text can hold only in some encoding.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::error::ValueError;
use crate::schema::BinaryForm;

/// How a file spells binary values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BinarySource {
    /// Only hex after `\x` or `0x`. Other text may be hex, base64 or the bytes themselves.
    #[default]
    Unstated,
    /// Hex after `\x`, or else the server's own form.
    ServerForm,
    /// The field's bytes are the value.
    Raw,
}

fn from_hex(hex: &[u8]) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let (pairs, []) = hex.as_chunks::<2>() else { return None };
    pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect()
}

pub fn decode(text: &[u8], source: BinarySource, form: Option<BinaryForm>) -> Result<Cow<'_, [u8]>, ValueError> {
    let marked = |prefix: &[u8]| text.strip_prefix(prefix).and_then(from_hex);
    let base64 = || BASE64_STANDARD.decode(text).ok();
    // PostgreSQL writes hex in lower case. DuckDB writes `\xAA` for one byte, and a printable byte as itself.
    let may_be_escaped =
        || text.len() > br"\xAA".len() && (text[2..].contains(&b'\\') || text.iter().any(u8::is_ascii_uppercase));
    let decoded = match (source, form) {
        (BinarySource::Raw, _) => return Ok(Cow::Borrowed(text)),
        (BinarySource::Unstated, _) if text.starts_with(br"\x") && may_be_escaped() => {
            return Err(ValueError::UnclearBinary);
        }
        _ if text.starts_with(br"\x") => marked(br"\x"),
        (BinarySource::ServerForm, Some(BinaryForm::Hex)) => marked(b"0x").or_else(|| from_hex(text)),
        (BinarySource::ServerForm, _) => base64(),
        (BinarySource::Unstated, _) => {
            let hex = marked(b"0x").filter(|_| form == Some(BinaryForm::Hex) || base64().is_none());
            return hex.map(Cow::Owned).ok_or(ValueError::UnclearBinary);
        }
    };
    decoded.map(Cow::Owned).ok_or(ValueError::Malformed("hex or base64"))
}

pub fn encode(bytes: &[u8], form: Option<BinaryForm>, output: &mut Vec<u8>) -> Result<(), ValueError> {
    match form.ok_or(ValueError::Unsendable("binary data"))? {
        BinaryForm::Base64 => output.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes()),
        BinaryForm::Hex => {
            let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            output.extend(digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
    }
    Ok(())
}
