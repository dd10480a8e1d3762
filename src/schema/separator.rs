//! Separators as the servers' frontends read them in a header.

const SEPARATOR_BYTES_MAX: usize = 50;

/// Whether both servers can be told this separator. They mangle hex above 0x7f, trim blanks and
/// read backslashes, so one that is not ASCII has to be plain UTF-8.
pub fn can_declare(separator: &[u8]) -> bool {
    separator.len() <= SEPARATOR_BYTES_MAX && (separator.is_ascii() || as_literal(separator).is_some())
}

fn as_literal(separator: &[u8]) -> Option<&str> {
    let plain = |byte: &u8| !byte.is_ascii() || (byte.is_ascii_graphic() && !b"\\0".contains(byte));
    str::from_utf8(separator).ok().filter(|_| separator.iter().all(plain))
}

pub fn declare(separator: &[u8]) -> String {
    as_literal(separator).map_or_else(|| as_hex(separator), str::to_owned)
}

/// One prefix for all the bytes is the only hex that both servers read.
pub fn as_hex(separator: &[u8]) -> String {
    separator.iter().fold(r"\x".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

/// Reads a separator as either server would: all hex after `\x` or `0x`, else with C-like escapes.
pub fn read_separator(value: &str) -> Option<Vec<u8>> {
    let lower = value.to_ascii_lowercase();
    if let Some(hex) = lower.strip_prefix(r"\x").or(lower.strip_prefix("0x")) {
        let hex = hex.replace(r"\x", "");
        let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        return (0..hex.len().max(1)).step_by(2).map(byte).collect();
    }
    let mut bytes = Vec::new();
    let mut rest = value.as_bytes();
    while !rest.is_empty() {
        let (byte, length) = match rest {
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', literal @ (b'\\' | b'\'' | b'"'), ..] => (*literal, 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}
