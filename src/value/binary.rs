//! Binary values, which text can hold only in some encoding.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::error::ValueError;
use crate::schema::BinaryForm;

/// How a file spells binary values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BinarySource {
    /// Hex after `\x` or `0x`, or else the server's own form if nothing else fits.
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
    let decoded = match (source, form) {
        (BinarySource::Raw, _) => return Ok(Cow::Borrowed(text)),
        _ if text.starts_with(br"\x") => marked(br"\x"),
        (_, Some(BinaryForm::Hex)) => marked(b"0x").or_else(|| from_hex(text)),
        (BinarySource::ServerForm, _) => BASE64_STANDARD.decode(text).ok(),
        (BinarySource::Unstated, _) => match (marked(b"0x").or_else(|| from_hex(text)), BASE64_STANDARD.decode(text)) {
            (Some(_), Ok(_)) => return Err(ValueError::UnclearBinary),
            (hex, base64) => hex.or(base64.ok()),
        },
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
