//! The separators that records travel with.

use super::error::FormatErrorKind;
use crate::bits;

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
    /// The top level, JSON lines, carries any value.
    pub const JSON_LEVEL: u32 = u32::MAX;

    pub fn json() -> Wire {
        Wire { level: Wire::JSON_LEVEL, ..Wire::own(b"", b"\n") }
    }

    #[inline]
    pub fn is_json(&self) -> bool {
        self.level == Wire::JSON_LEVEL
    }

    /// The file's own separators.
    pub fn own(separator: &[u8], delimiter: &[u8]) -> Wire {
        Wire { level: 0, separator: separator.to_vec(), delimiter: delimiter.to_vec(), pads: false }
    }

    /// Control bytes: one of each at level 1, and above it eight, which differ from level to level.
    pub fn control(level: u32, pads: bool) -> Wire {
        // The first byte never recurs, so no match can straddle a value and a real separator.
        let sequence = |first: u8| -> Vec<u8> {
            let digits = u64::from(level).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let rest = (0..if level == 1 { 0 } else { 7 }).map(|place| 0x10 + (digits >> (61 - 3 * place) & 7) as u8);
            [first].into_iter().chain(rest).collect()
        };
        Wire { level, separator: sequence(UNIT_SEPARATOR), delimiter: sequence(RECORD_SEPARATOR), pads }
    }

    pub fn single_bytes(&self) -> Option<(u8, u8)> {
        match (&self.separator[..], &self.delimiter[..]) {
            (&[separator], &[delimiter]) => Some((separator, delimiter)),
            _ => None,
        }
    }

    /// Fails if the server would not read `value` back as it is. Between longer separators of the file's
    /// own, that depends on its neighbours, and is for the caller to check.
    #[inline]
    pub fn check_carries(&self, value: &[u8]) -> Result<(), FormatErrorKind> {
        let found = match self.single_bytes() {
            Some((separator, delimiter)) => bits::find_any(value, [separator, delimiter]),
            None if self.level == 0 => None,
            None => bits::find(value, &self.separator).or(bits::find(value, &self.delimiter)),
        };
        found.map_or(Ok(()), |_| Err(self.collision()))
    }

    /// Asks for the next wire.
    pub fn collision(&self) -> FormatErrorKind {
        FormatErrorKind::Collision { level: self.level + 1 }
    }
}
