//! A look into Thrift's compact encoding, in which footers and page headers are written. In a footer it finds
//! sizes that the decoder would try to allocate and depths that would overflow its stack, since neither can be caught.

const DEPTH_MAX: usize = 16;
const LIST_LENGTH_MAX: u64 = 1 << 22;

/// What `walk` shows of a struct.
#[derive(Clone, Copy)]
pub enum Seen {
    Integer(i64),
    Boolean(bool),
    /// A struct has ended.
    End,
}

/// Shows `visit` what the struct at the start of `bytes` holds, each with the field ids that lead to it.
/// Gives its length, or `None` if it is malformed or goes on beyond `bytes`.
pub fn walk(bytes: &[u8], visit: &mut dyn FnMut(&[i64], Seen)) -> Option<usize> {
    let mut walker = Walker { rest: bytes, path: Vec::new(), visit };
    walker.value(STRUCT, 0)?;
    Some(bytes.len() - walker.rest.len())
}

/// Seven bits to a byte, the lowest first. The top bit says that more follow.
pub fn take_unsigned(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;
const UUID: u8 = 13;

struct Walker<'a> {
    rest: &'a [u8],
    path: Vec<i64>,
    visit: &'a mut dyn FnMut(&[i64], Seen),
}

impl Walker<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn skip(&mut self, count: u64) -> Option<()> {
        self.rest.split_off(..usize::try_from(count).ok()?).map(drop)
    }

    /// The lowest bit is the sign.
    fn signed(&mut self) -> Option<i64> {
        take_unsigned(&mut self.rest).map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > DEPTH_MAX => None,
            TRUE | FALSE | BYTE => self.skip(1),
            I16..=I64 => self.signed().map(|number| (self.visit)(&self.path, Seen::Integer(number))),
            DOUBLE => self.skip(8),
            UUID => self.skip(16),
            BINARY => take_unsigned(&mut self.rest).and_then(|length| self.skip(length)),
            LIST | SET => {
                let head = self.byte()?;
                let length = if head >> 4 == 15 { take_unsigned(&mut self.rest)? } else { u64::from(head >> 4) };
                (length <= LIST_LENGTH_MAX).then_some(())?;
                (0..length).try_for_each(|_| self.value(head & 15, depth + 1))
            }
            STRUCT => self.fields(depth),
            _ => None,
        }
    }

    fn fields(&mut self, depth: usize) -> Option<()> {
        let mut id = 0_i64;
        while let head @ 1.. = self.byte()? {
            id = if head >> 4 == 0 { self.signed()? } else { id.checked_add(i64::from(head >> 4))? };
            self.path.push(id);
            match head & 15 {
                // A field's type is all there is of a boolean.
                kind @ (TRUE | FALSE) => (self.visit)(&self.path, Seen::Boolean(kind == TRUE)),
                kind => self.value(kind, depth + 1)?,
            }
            self.path.pop();
        }
        (self.visit)(&self.path, Seen::End);
        Some(())
    }
}
