//! The separators that delimited text travels with.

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
    /// For JSON, and for files that go whole.
    pub fn lines() -> Wire {
        Wire::own(b"", b"\n")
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
