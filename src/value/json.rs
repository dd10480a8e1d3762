//! Walking through JSON text without building anything. It takes exactly what `serde_json` takes,
//! which the property tests hold it to, and leaves the wording of errors to that.

use std::borrow::Cow;

use crate::bits::{self, append};

/// Both servers' parser stops at 1024.
pub const DEPTH_MAX: usize = 1000;

#[inline(always)]
pub fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// What follows `mark` and the blanks around it.
#[inline(always)]
pub fn after(mark: u8, text: &[u8]) -> Option<&[u8]> {
    skip_blanks(text).strip_prefix(&[mark]).map(skip_blanks)
}

/// The part of `text` that stands before `rest`.
#[inline(always)]
pub fn before<'a>(text: &'a [u8], rest: &[u8]) -> &'a [u8] {
    &text[..text.len() - rest.len()]
}

/// What follows the well-formed value that `text` starts with.
#[inline(always)]
pub fn skip_value(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'{' | b'[', ..] => walk(text, &mut |_, _| ()),
        _ => skip_scalar(text, &mut false),
    }
}

/// What in a value calls for a closer look.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub has_escape: bool,
    /// Inside an array or object, a number that 64 bits may not hold.
    pub has_odd_number: bool,
}

impl Flags {
    /// For a value that has not been looked through.
    pub const ALL: Flags = Flags { has_escape: true, has_odd_number: true };
}

/// Like `skip_value`, and raises `flags`.
#[inline(always)]
pub fn skip_value_noting<'a>(text: &'a [u8], flags: &mut Flags) -> Option<&'a [u8]> {
    match text {
        [b'{' | b'[', ..] => walk(text, &mut |scalar, has_escape| {
            flags.has_escape |= has_escape;
            flags.has_odd_number |= is_odd_number(scalar);
        }),
        _ => skip_scalar(text, &mut flags.has_escape),
    }
}

/// Every decimal number of this many digits comes back from a 64-bit float as it went in.
pub const DOUBLE_DIGITS: usize = 15;

/// One with more digits is longer by its point too, or else a whole number that 64 bits hold.
#[inline(always)]
pub fn is_odd_number(scalar: &[u8]) -> bool {
    matches!(scalar[0], b'-' | b'0'..=b'9')
        && (scalar.len() > DOUBLE_DIGITS + 1 || scalar.iter().any(|byte| byte | 0x20 == b'e'))
}

/// Whether `double` prints with the digits of `number`, whatever marks stand among them. Where it lies just between
/// two shortest spellings, Rust takes the larger and most others the even one.
pub fn prints_as(double: f64, number: &[u8]) -> bool {
    let digits_of = |text: &[u8]| {
        let mantissa = text.iter().take_while(|&byte| byte | 0x20 != b'e');
        mantissa.filter(|byte| byte.is_ascii_digit()).map(|&byte| char::from(byte)).collect::<String>()
    };
    let (written, shortest) = (digits_of(number), digits_of(format!("{double:e}").as_bytes()));
    let is_written = |digits: &str| digits.trim_matches('0') == written.trim_matches('0');
    let even = || digits_of(format!("{double:.*e}", shortest.len() - 1).as_bytes());
    double.is_finite() && (is_written(&shortest) || is_written(&even()))
}

/// Like `skip_value`, and shows `visit` each key and scalar, and whether it has an escape.
/// It keeps its own stack, so depth costs no recursion.
pub fn walk<'a>(mut rest: &'a [u8], visit: &mut impl FnMut(&'a [u8], bool)) -> Option<&'a [u8]> {
    // One bit for each open bracket, set for an object.
    let (mut objects, mut depth) = ([0_u64; DEPTH_MAX.div_ceil(64)], 0);
    loop {
        let mut needs_comma = true;
        match rest {
            // The record around a value is one level too.
            [b'{' | b'[', ..] if depth + 1 >= DEPTH_MAX => return None,
            [opening @ (b'{' | b'['), inner @ ..] => {
                objects[depth / 64] &= !(1 << (depth % 64));
                objects[depth / 64] |= u64::from(*opening == b'{') << (depth % 64);
                (rest, depth, needs_comma) = (inner, depth + 1, false);
            }
            scalar => {
                let mut has_escape = false;
                rest = skip_scalar(scalar, &mut has_escape)?;
                visit(before(scalar, rest), has_escape);
            }
        }
        let is_in_object = loop {
            let Some(inner) = depth.checked_sub(1) else { return Some(rest) };
            let is_in_object = objects[inner / 64] >> (inner % 64) & 1 == 1;
            rest = skip_blanks(rest);
            match rest.strip_prefix(if is_in_object { b"}" } else { b"]" }) {
                Some(after_closing) => (rest, depth, needs_comma) = (after_closing, inner, true),
                None => break is_in_object,
            }
        };
        if needs_comma {
            rest = after(b',', rest)?;
        }
        if is_in_object {
            let mut has_escape = false;
            let after_key = skip_string_noting(rest, &mut has_escape)?;
            visit(before(rest, after_key), has_escape);
            rest = after(b':', after_key)?;
        }
    }
}

/// Walks the object or array that `text` starts with. `item` is given the text from each key or element,
/// and returns what follows that member or element.
#[inline(always)]
pub fn items<'a>(
    text: &'a [u8],
    [opening, closing]: [u8; 2],
    mut item: impl FnMut(&'a [u8]) -> Option<&'a [u8]>,
) -> Option<&'a [u8]> {
    let mut rest = skip_blanks(text.strip_prefix(&[opening])?);
    if let Some(after_empty) = rest.strip_prefix(&[closing]) {
        return Some(after_empty);
    }
    loop {
        match skip_blanks(item(rest)?) {
            [b',', next @ ..] => rest = skip_blanks(next),
            last => return last.strip_prefix(&[closing]),
        }
    }
}

/// Shows `visit` each key, with its quotes, and each value of an object. Returns what follows the object.
pub fn members<'a>(text: &'a [u8], mut visit: impl FnMut(&'a [u8], &'a [u8])) -> Option<&'a [u8]> {
    items(text, *b"{}", |member| {
        let after_key = skip_string(member)?;
        let value = after(b':', after_key)?;
        skip_value(value).inspect(|rest| visit(before(member, after_key), before(value, rest)))
    })
}

pub fn elements<'a>(text: &'a [u8], mut visit: impl FnMut(&'a [u8])) -> Option<&'a [u8]> {
    items(text, *b"[]", |element| skip_value(element).inspect(|rest| visit(before(element, rest))))
}

#[inline(always)]
fn skip_scalar<'a>(text: &'a [u8], has_escape: &mut bool) -> Option<&'a [u8]> {
    match text {
        [b'"', ..] => skip_string_noting(text, has_escape),
        [b'n', b'u', b'l', b'l', rest @ ..] | [b't', b'r', b'u', b'e', rest @ ..] => Some(rest),
        [b'f', b'a', b'l', b's', b'e', rest @ ..] => Some(rest),
        number => skip_number(number),
    }
}

#[inline(always)]
pub fn skip_string(text: &[u8]) -> Option<&[u8]> {
    skip_string_noting(text, &mut false)
}

/// Sets `has_escape` if the string holds a backslash.
#[inline(always)]
fn skip_string_noting<'a>(text: &'a [u8], has_escape: &mut bool) -> Option<&'a [u8]> {
    let mut rest = text.strip_prefix(b"\"")?;
    loop {
        rest = match &rest[bits::find_any_or_control(rest, [b'"', b'\\'])?..] {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => &rest[4..],
            _ => return None,
        };
        *has_escape = true;
    }
}

#[inline(always)]
pub fn skip_number(text: &[u8]) -> Option<&[u8]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| skip_digits(unsigned))?;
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
    let count = bits::count_digits(text);
    (count > 0).then(|| &text[count..])
}

/// The text of a well-formed string. `None` if it holds half of a surrogate pair, which is no character.
pub fn unescape(string: &[u8]) -> Option<Cow<'_, [u8]>> {
    let inner = &string[1..string.len() - 1];
    if bits::find_any(inner, [b'\\']).is_none() {
        return Some(Cow::Borrowed(inner));
    }
    serde_json::from_slice::<String>(string).ok().map(|text| Cow::Owned(text.into_bytes()))
}

/// Whether an escape in well-formed JSON stands for NUL or may be half of a surrogate pair.
pub fn has_risky_escape(mut string: &[u8]) -> bool {
    while let Some(at) = bits::find_any(string, [b'\\']) {
        if let [b'u', b'd' | b'D', b'8'..=b'f', ..] | [b'u', b'0', b'0', b'0', b'0', ..] = &string[at + 1..] {
            return true;
        }
        string = &string[at + 2..];
    }
    false
}

/// Bytes that are not UTF-8 pass as they are, for `--check_utf8=false`.
pub fn write_string(mut text: &[u8], output: &mut Vec<u8>) {
    output.push(b'"');
    while let Some(at) = bits::find_any_or_control(text, [b'"', b'\\']) {
        append(output, &text[..at]);
        match text[at] {
            b'\n' => output.extend_from_slice(br"\n"),
            control @ ..b' ' => output.extend_from_slice(format!(r"\u{control:04x}").as_bytes()),
            mark => output.extend_from_slice(&[b'\\', mark]),
        }
        text = &text[at + 1..];
    }
    append(output, text);
    output.push(b'"');
}
