//! Doris's CSV reader, under its current rules and those of 2023.

use super::{BYTE_ORDER_MARK, Dialect, Field, Record, find, split, take_until, text};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rules {
    Current,
    Old,
}

pub(crate) fn read<'a>(mut body: &'a [u8], dialect: &Dialect, rules: Rules, emit: &mut dyn FnMut(Record<'a>)) {
    let mut number = 0;
    while !body.is_empty() {
        let (mut source, mut fields, is_terminated) = match dialect.enclose {
            Some(enclose) => take_enclosed(&mut body, dialect, enclose, rules),
            None => {
                let (line, is_terminated) = take_until(&mut body, &dialect.delimiter);
                (line, split(line, &dialect.separator), is_terminated)
            }
        };
        number += 1;
        if rules == Rules::Current {
            if is_terminated && dialect.delimiter == b"\n" {
                for bytes in [&mut source, fields.last_mut().expect("a record has a field")] {
                    *bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
                }
            }
            if number == 1 {
                for bytes in [&mut source, &mut fields[0]] {
                    *bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
                }
            }
        }
        if number > dialect.skip && !source.is_empty() {
            let fields = match str::from_utf8(source) {
                Ok(_) => Ok(fields.iter().map(|field| value(field, dialect, rules)).collect()),
                Err(_) => Err("Invalid file encoding: all CSV files must be UTF-8 encoded".to_owned()),
            };
            emit(Record { source, fields });
        }
    }
}

/// Takes one record off `body`: its bytes, its raw fields, and whether a delimiter ended it.
fn take_enclosed<'a>(
    body: &mut &'a [u8],
    dialect: &Dialect,
    enclose: u8,
    rules: Rules,
) -> (&'a [u8], Vec<&'a [u8]>, bool) {
    let bytes = *body;
    let (mut fields, mut start, mut at) = (Vec::new(), 0, 0);
    while at < bytes.len() && !bytes[at..].starts_with(&dialect.delimiter) {
        if at == start && bytes[at] == enclose {
            at = match rules {
                Rules::Current => end_of_quotes(bytes, at + 1, dialect, enclose),
                Rules::Old => old_end_of_quotes(bytes, at + 1, dialect, enclose),
            };
        } else if bytes[at..].starts_with(&dialect.separator) {
            fields.push(&bytes[start..at]);
            at += dialect.separator.len();
            start = at;
        } else {
            at += 1;
        }
    }
    fields.push(&bytes[start..at]);
    *body = bytes.get(at + dialect.delimiter.len()..).unwrap_or_default();
    (&bytes[..at], fields, at < bytes.len())
}

fn end_of_quotes(bytes: &[u8], from: usize, dialect: &Dialect, enclose: u8) -> usize {
    let escape = dialect.escape.unwrap_or(0);
    let (mut is_escaped, mut follows_quote) = (false, false);
    for (at, &byte) in bytes.iter().enumerate().skip(from) {
        if byte == escape && escape != enclose {
            is_escaped = !is_escaped;
        } else if is_escaped {
            is_escaped = false;
        } else if follows_quote && byte != enclose {
            return at;
        } else {
            follows_quote = !follows_quote && byte == enclose;
        }
    }
    bytes.len()
}

fn old_end_of_quotes(bytes: &[u8], from: usize, dialect: &Dialect, enclose: u8) -> usize {
    let mut is_escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(from) {
        if byte == dialect.escape.unwrap_or(0) {
            is_escaped = !is_escaped;
        } else if is_escaped {
            is_escaped = false;
        } else if byte == enclose {
            let rest = &bytes[at + 1..];
            // Unless a separator follows at once, the rest of the physical line joins the field.
            return at
                + 1
                + if rest.starts_with(&dialect.separator) {
                    0
                } else {
                    find(rest, &dialect.delimiter).unwrap_or(rest.len())
                };
        }
    }
    bytes.strip_suffix(&dialect.delimiter[..]).unwrap_or(bytes).len().max(from)
}

fn value(mut field: &[u8], dialect: &Dialect, rules: Rules) -> Field<'static> {
    fn unquoted(field: &[u8], quote: u8) -> Option<&[u8]> {
        field.strip_prefix(&[quote])?.strip_suffix(&[quote])
    }
    // The old reader leaves an enclosing `"` to `trim_double_quotes`, which then strips one pair.
    let shares_trim = rules == Rules::Old && dialect.enclose == Some(b'"');
    if let Some(enclose) = dialect.enclose.filter(|_| !shares_trim || dialect.trim_double_quotes) {
        field = unquoted(field, enclose).unwrap_or(field);
    }
    if field.is_empty() && dialect.empty_field_as_null {
        return Field::Null;
    }
    match unquoted(field, b'"').filter(|_| dialect.trim_double_quotes && !shares_trim) {
        Some(trimmed) => field = trimmed,
        None if field == b"\\N" => return Field::Null,
        None => {}
    }
    let Some(escape) = dialect.escape else {
        return text(field);
    };
    let mut unescaped = Vec::with_capacity(field.len());
    let mut bytes = field.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if byte == escape {
            unescaped.extend(bytes.next());
            continue;
        }
        if rules == Rules::Current && Some(byte) == dialect.enclose {
            bytes.next_if_eq(&byte);
        }
        unescaped.push(byte);
    }
    text(&unescaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Options: `Q` encloses with `"`, `E` escapes with `\`, `D` escapes with `"`, `C` ends lines with CRLF.
    fn records(options: &str, input: &str, rules: Rules) -> String {
        let dialect = Dialect {
            separator: b",".into(),
            delimiter: if options.contains('C') { b"\r\n".into() } else { b"\n".into() },
            enclose: options.contains('Q').then_some(b'"'),
            escape: options.contains('E').then_some(b'\\').or(options.contains('D').then_some(b'"')),
            trim_double_quotes: rules == Rules::Old,
            ..Dialect::default()
        };
        let (input, mut records) = (input.replace('␊', "\n").replace('␍', "\r"), Vec::new());
        read(input.as_bytes(), &dialect, rules, &mut |record| records.push(crate::format::shown(record, "¦")));
        records.join(" ").replace('\n', "␊").replace('\r', "␍")
    }

    #[test]
    fn both_readers_agree_with_the_modelled_vectors() {
        for (options, input, current, old) in [
            ("", "a,b␊c,d", "[a¦b] [c¦d]", None),
            ("", "a,b␍␊␍␊␊c,d␍", "[a¦b] [c¦d␍]", Some("[a¦b␍] [␍] [c¦d␍]")),
            ("C", "a,b␍␊c␊d,e␍␊", "[a¦b] [c␊d¦e]", None),
            ("", r#""a␊b",c␊"#, r#"["a] [b"¦c]"#, None),
            ("", r#"\N,,"\N"␊"#, r#"[NULL¦¦"\N"]"#, Some(r"[NULL¦¦\N]")),
            ("E", r"a\␊b,c\,d␊", "[a] [b¦c¦d]", None),
            ("Q", r#""a␊b","c,d"␊e,f␊"#, "[a␊b¦c,d] [e¦f]", None),
            ("Q", r#"a"b,c␊d",e␊"#, r#"[a"b¦c] [d"¦e]"#, None),
            ("Q", r#"a, "b␊c"␊"#, r#"[a¦ "b] [c"]"#, None),
            ("Q", r#""a""␊b",c␊"#, r#"[a""␊b¦c]"#, Some(r#"[a"] [b"¦c]"#)),
            ("QE", r#""a""␊b",c␊"#, r#"[a"␊b¦c]"#, Some(r#"[a"] [b"¦c]"#)),
            ("QD", r#""a""b",c␊d,e␊"#, r#"[a"b¦c] [d¦e]"#, Some(r#"[a"b,c␊d,e]"#)),
            ("QE", r#""a\"␊b",c␊"#, r#"[a"␊b¦c]"#, None),
            ("QE", r#""a\\",b␊c,d␊"#, r"[a\¦b] [c¦d]", None),
            ("QE", r#""a"\␊b,c␊"#, r#"["a"␊b¦c]"#, Some(r#"["a"] [b¦c]"#)),
            ("Q", r#""a"x,"b␊c"␊"#, r#"["a"x¦b␊c]"#, Some(r#"["a"x,"b] [c"]"#)),
            ("Q", r#""\N",""␊"#, "[NULL¦]", None),
            ("Q", r#"a,"b␊c,d␊"#, r#"[a¦"b␊c,d␊]"#, Some(r#"[a¦"b␊c,d]"#)),
        ] {
            assert_eq!(records(options, input, Rules::Current), current, "current, {options} {input}");
            assert_eq!(records(options, input, Rules::Old), old.unwrap_or(current), "old, {options} {input}");
        }
    }
}
