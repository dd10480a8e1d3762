//! A fast way through a flat JSON object. It declines whatever is nested or malformed and leaves
//! that to `serde_json`, which the property tests hold it to.

use crate::bits;

/// Whether `record` is one well-formed object of scalars, each of whose keys `skip_key` takes.
/// That is given the text from the key's opening quote, and returns what follows its closing one.
#[inline(always)]
pub fn is_flat_object<'a>(record: &'a [u8], mut skip_key: impl FnMut(&'a [u8]) -> Option<&'a [u8]>) -> bool {
    let mut members = || {
        let mut rest = after(b'{', record)?;
        loop {
            rest = skip_scalar(after(b':', skip_key(rest)?)?)?;
            match after(b',', rest) {
                Some(next) => rest = next,
                None => return after(b'}', rest),
            }
        }
    };
    members().is_some_and(<[u8]>::is_empty)
}

/// What follows `mark` and the blanks around it.
#[inline(always)]
fn after(mark: u8, text: &[u8]) -> Option<&[u8]> {
    skip_blanks(text).strip_prefix(&[mark]).map(skip_blanks)
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn skip_scalar(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'"', ..] => skip_string(text),
        [b'n', b'u', b'l', b'l', rest @ ..] | [b't', b'r', b'u', b'e', rest @ ..] => Some(rest),
        [b'f', b'a', b'l', b's', b'e', rest @ ..] => Some(rest),
        [b'-', number @ ..] | number => skip_unsigned(number),
    }
}

#[inline(always)]
pub fn skip_string(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"\"")?;
    loop {
        rest = match &rest[bits::find_any_or_control(rest, [b'"', b'\\'])?..] {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => &rest[4..],
            _ => return None,
        };
    }
}

#[inline(always)]
fn skip_unsigned(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"0").or_else(|| skip_digits(text))?;
    if let [b'.', fraction @ ..] = rest {
        rest = skip_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => skip_digits(exponent),
        _ => Some(rest),
    }
}

/// At least one.
#[inline(always)]
fn skip_digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &text[count..])
}
