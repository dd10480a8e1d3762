//! The separators that delimited text travels with.

use super::bits;
use super::shape::{Shape, Syntax};
use super::text::Text;
use crate::server::can_declare;

const UNIT_SEPARATOR: u8 = 0x1f;
const RECORD_SEPARATOR: u8 = 0x1e;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wire {
    /// 0 is the file's own separators, so that its bytes can go as they are. Each level above is
    /// less likely to occur in the data than the one before.
    pub level: u32,
    pub separator: Vec<u8>,
    pub delimiter: Vec<u8>,
    /// Whether an empty field is appended, lest an empty value alone become a blank line.
    pub pads: bool,
}

impl Wire {
    /// The wire at `level`, or the lowest above it that can carry this shape.
    pub fn new(shape: &Shape, level: u32) -> Wire {
        let Syntax::Text(text) = &shape.syntax else {
            return Wire { level: 0, separator: Vec::new(), delimiter: b"\n".to_vec(), pads: false };
        };
        if level == 0 && can_declare(&text.separator) && can_declare(&text.delimiter) {
            return Wire { level, separator: text.separator.clone(), delimiter: text.delimiter.clone(), pads: false };
        }
        let level = level.max(1);
        // The first byte never recurs, so no match can straddle a value and a real separator.
        let sequence = |first: u8| -> Vec<u8> {
            let digits = u64::from(level).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let rest = (0..if level == 1 { 0 } else { 7 }).map(|place| 0x10 + (digits >> (61 - 3 * place) & 7) as u8);
            [first].into_iter().chain(rest).collect()
        };
        let pads = shape.fields.len() == 1 && !text.trailing_separator;
        Wire { level, separator: sequence(UNIT_SEPARATOR), delimiter: sequence(RECORD_SEPARATOR), pads }
    }

    /// A record that travelled on this wire, spelled as a file in that dialect would hold it.
    pub fn as_written(&self, sent: &str, text: &Text) -> String {
        let [sent_separator, separator, delimiter] =
            [&self.separator, &text.separator, &text.delimiter].map(|mark| String::from_utf8_lossy(mark));
        let spell = |value: &str| match text.quote.map(char::from) {
            Some(quote) if value.contains(quote) || value.contains(&*separator) || value.contains(&*delimiter) => {
                format!("{quote}{}{quote}", value.replace(quote, &format!("{quote}{quote}")))
            }
            _ => value.to_owned(),
        };
        let sent = sent.strip_suffix(&*sent_separator).filter(|_| self.pads).unwrap_or(sent);
        sent.split(&*sent_separator).map(spell).collect::<Vec<_>>().join(&separator)
    }

    pub fn single_bytes(&self) -> Option<(u8, u8)> {
        match (&self.separator[..], &self.delimiter[..]) {
            (&[separator], &[delimiter]) => Some((separator, delimiter)),
            _ => None,
        }
    }

    /// Whether the server would read `value` back as it is. `rewritten` is false for a value that
    /// stands between the file's own separators just so.
    #[inline]
    pub fn carries(&self, value: &[u8], rewritten: bool) -> bool {
        match self.single_bytes() {
            _ if self.level == 0 && !rewritten => true,
            Some((separator, delimiter)) => bits::find_any(value, [separator, delimiter]).is_none(),
            None => {
                self.level > 0 && bits::find(value, &self.separator).or(bits::find(value, &self.delimiter)).is_none()
            }
        }
    }
}
