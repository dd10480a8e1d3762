//! The header row turning up again among the records, as it does when files are joined end to end.

use super::syntax::Text;
use crate::bits::{self, LANE_BYTES};
use crate::format::sample::BYTE_ORDER_MARK;
use crate::sort::sort_by;

#[derive(Debug, PartialEq, Eq)]
pub enum Repeat {
    Same,
    /// The records below it would feed the wrong columns.
    Reordered,
}

/// The names as `Text::header` holds them. Empty if they could not be told from the bytes of a line.
pub fn watched_names(text: &Text, names: &[String]) -> Vec<String> {
    let is_plain = |name: &String| {
        bits::find(name.as_bytes(), &text.separator).or(bits::find(name.as_bytes(), &text.delimiter)).is_none()
            && bare(text, name.as_bytes()) == name.as_bytes()
    };
    let names: Vec<String> = names.iter().map(|name| name.trim().to_ascii_lowercase()).collect();
    if names.iter().all(is_plain) && names.iter().any(|name| !name.is_empty()) { names } else { Vec::new() }
}

fn bare<'a>(text: &Text, field: &'a [u8]) -> &'a [u8] {
    match field.trim_ascii() {
        [first, inner @ .., last] if first == last && text.quote.unwrap_or(b'"') == *first => inner.trim_ascii(),
        plain => plain,
    }
}

/// How `line` repeats the header row, if it does.
pub fn repeat_in(text: &Text, line: &[u8]) -> Option<Repeat> {
    if text.header.is_empty() {
        return None;
    }
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    // Nearly every record is told apart here, without being split.
    let first_name = bare(text, &line[..bits::find(line, &text.separator).unwrap_or(line.len())]);
    let known = |name: &[u8]| text.header.iter().find(|known| name.eq_ignore_ascii_case(known.as_bytes()));
    known(first_name)?;
    let mut fields = Vec::new();
    let record = Text::plain(&text.separator, &text.delimiter).scan(line, 0, &mut fields);
    let mut names = fields.iter().map(|field| bare(text, &line[field.span.clone()]));
    let mut moved = Vec::new();
    for expected in &text.header {
        let found = known(names.next().unwrap_or_default())?;
        moved.extend((found != expected).then_some((expected, found)));
    }
    // A trailing separator leaves one empty field more.
    let is_whole_line = names.len() <= 1 && names.all(<[u8]>::is_empty) && !record.terminated;
    let (mut missing, mut instead): (Vec<_>, Vec<_>) = moved.into_iter().unzip();
    sort_by(&mut missing, Ord::cmp);
    sort_by(&mut instead, Ord::cmp);
    let repeat = if missing.is_empty() { Repeat::Same } else { Repeat::Reordered };
    (is_whole_line && missing == instead).then_some(repeat)
}

/// Whether a line of `block` may repeat the header row. It looks for the longest name, which every repeat holds.
pub fn may_repeat(text: &Text, block: &[u8]) -> bool {
    let Some(name) = text.header.iter().map(String::as_bytes).max_by_key(|name| name.len()) else { return false };
    let &[delimiter] = &text.delimiter[..] else { return true };
    let is_in_word = |byte: &u8| {
        byte.is_ascii_alphanumeric()
            && !text.separator.contains(byte)
            && *byte != delimiter
            && Some(*byte) != text.quote
    };
    let mut line_end = 0;
    for base in (0..block.len()).step_by(LANE_BYTES) {
        for at in bits::positions(likely_starts(block, base, name)).map(|place| base + place) {
            let is_name = || block.get(at..at + name.len()).is_some_and(|found| found.eq_ignore_ascii_case(name));
            if at < line_end || block.get(at + name.len()).is_some_and(is_in_word) || !is_name() {
                continue;
            }
            let line_start = bits::rfind_byte(&block[..at], delimiter).map_or(0, |before| before + 1);
            line_end = bits::find_any(&block[at..], [delimiter]).map_or(block.len(), |length| at + length);
            if repeat_in(text, &block[line_start..line_end]).is_some() {
                return true;
            }
        }
    }
    false
}

/// The places in the lane at `base` where the first, middle and last byte of `name` match in either case.
#[inline(always)]
fn likely_starts(block: &[u8], base: usize, name: &[u8]) -> u64 {
    let Some(stretch) = block.get(base..base + LANE_BYTES + name.len()) else { return u64::MAX };
    let mut matches = [1_u8; LANE_BYTES];
    for offset in [0, name.len() / 2, name.len() - 1] {
        for (flag, byte) in matches.iter_mut().zip(&stretch[offset..offset + LANE_BYTES]) {
            *flag &= u8::from(byte | 0x20 == name[offset] | 0x20);
        }
    }
    if matches.iter().fold(0, |any, flag| any | flag) == 0 { 0 } else { bits::mask(&matches, |flag| flag == 1) }
}
