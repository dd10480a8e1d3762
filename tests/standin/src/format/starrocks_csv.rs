//! StarRocks's CSV reader: plain splitting, or a state machine once `enclose` or `escape` is set.

use super::{Dialect, Field, Record, split, take_until, text};

pub(crate) fn read<'a>(mut body: &'a [u8], dialect: &Dialect, emit: &mut dyn FnMut(Record<'a>)) {
    let mut skipped = 0;
    while skipped < dialect.skip && !body.is_empty() {
        take_until(&mut body, &dialect.delimiter);
        skipped += 1;
    }
    let value = |field: &[u8]| if field == b"\\N" { Field::Null } else { text(field) };
    while !body.is_empty() {
        let (source, fields) = if dialect.enclose.is_some() || dialect.escape.is_some() {
            let (source, fields) = take_by_state(&mut body, dialect);
            (source, fields.iter().map(|field| value(field)).collect())
        } else {
            let (line, _) = take_until(&mut body, &dialect.delimiter);
            let fields = split(line, &dialect.separator).into_iter();
            (line, fields.map(|field| value(if dialect.trim_space { without_spaces(field) } else { field })).collect())
        };
        if !source.is_empty() {
            emit(Record {
                source,
                fields: str::from_utf8(source).map(|_| fields).map_err(|_| "Invalid UTF-8 row".to_owned()),
            });
        }
    }
}

fn without_spaces(mut field: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [rest @ .., b' '] = field {
        field = rest;
    }
    field
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Bare,
    Quoted,
}

/// Takes one record off `body`: its bytes and its fields.
fn take_by_state<'a>(body: &mut &'a [u8], dialect: &Dialect) -> (&'a [u8], Vec<Vec<u8>>) {
    let bytes = *body;
    let (enclose, escape) = (dialect.enclose.unwrap_or(0), dialect.escape.unwrap_or(0));
    // Defect: a delimiter of several bytes is missed when it is the last thing in the body.
    let is_delimiter = |rest: &[u8]| {
        rest.starts_with(&dialect.delimiter) && (dialect.delimiter.len() == 1 || rest.len() > dialect.delimiter.len())
    };
    let finish = |mut field: Vec<u8>, began_quoted: bool| {
        if began_quoted {
            while dialect.trim_space && field.pop_if(|byte| *byte == b' ').is_some() {}
            // Defect: the last byte is taken for the closing quote, whatever it is.
            field.pop();
        }
        field
    };
    let (mut fields, mut field) = (Vec::new(), Vec::new());
    let (mut state, mut began_quoted) = (State::Start, false);
    let (mut at, mut start, mut previous_start) = (0, 0, 0);
    while let Some(&byte) = bytes.get(at) {
        let (rest, next) = (&bytes[at..], bytes.get(at + 1).copied());
        let mut step = 1;
        if state == State::Quoted && byte == enclose {
            field.push(byte);
            if next == Some(enclose) { step = 2 } else { state = State::Bare }
        } else if state == State::Start && dialect.trim_space && byte == b' ' {
            // Leading spaces are dropped.
        } else if state != State::Quoted && is_delimiter(rest) {
            break;
        } else if state != State::Quoted && rest.starts_with(&dialect.separator) {
            fields.push(finish(std::mem::take(&mut field), began_quoted));
            (state, began_quoted, step) = (State::Start, false, dialect.separator.len());
            (previous_start, start) = (start, at + step);
        } else if byte == escape {
            let specials = [&dialect.delimiter[..], &dialect.separator, &[escape], &[enclose]];
            let special = specials.iter().find(|special| rest[1..].starts_with(special));
            step += special.map_or(next.iter().len(), |special| special.len());
            field.extend(&rest[1..step]);
            if special.is_none() || state == State::Start {
                state = State::Bare;
            }
        } else if byte == enclose && state == State::Start {
            (state, began_quoted) = (State::Quoted, true);
        } else if byte == enclose {
            field.extend(next);
            step += next.iter().len();
        } else {
            field.push(byte);
            if state == State::Start {
                state = State::Bare;
            }
        }
        at += step;
    }
    // Defect: a body that ends on a separator repeats the previous field.
    fields.push(if start == bytes.len() { bytes[previous_start..].to_vec() } else { finish(field, began_quoted) });
    *body = bytes.get(at + dialect.delimiter.len()..).unwrap_or_default();
    (&bytes[..at], fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Options: `Q` encloses with `"`, `E` escapes with `\`, `T` trims spaces, `C` ends rows with
    /// CRLF, `S` skips one line.
    fn records(options: &str, input: &str) -> String {
        let dialect = Dialect {
            separator: b",".into(),
            delimiter: if options.contains('C') { b"\r\n".into() } else { b"\n".into() },
            enclose: options.contains('Q').then_some(b'"'),
            escape: options.contains('E').then_some(b'\\'),
            trim_space: options.contains('T'),
            skip: options.contains('S').into(),
            ..Dialect::default()
        };
        let mut records = Vec::new();
        read(input.as_bytes(), &dialect, &mut |record| records.push(crate::format::shown(record, "][")));
        records.join(" / ")
    }

    #[test]
    fn both_modes_agree_on_unquoted_text() {
        for (options, input, expected) in [
            ("", "a,b\n\n\nc,d\n\n", "[a][b] / [c][d]"),
            ("", "a,b\nc,d", "[a][b] / [c][d]"),
            ("", "a,b\r\n\r\n", "[a][b\r] / [\r]"),
            ("", "\u{feff}a,b\n", "[\u{feff}a][b]"),
            ("S", "\nh,h\na,b\n", "[h][h] / [a][b]"),
        ] {
            assert_eq!(records(options, input), expected, "{input:?}");
            assert_eq!(records(&format!("Q{options}"), input), expected, "Q {input:?}");
        }
    }

    #[test]
    fn the_reader_agrees_with_the_upstream_parser() {
        for (options, input, expected) in [
            ("", "a,\"b\nc\"\n", "[a][\"b] / [c\"]"),
            ("", "a,b\nc,", "[a][b] / [c][]"),
            ("C", "a,b\r\nc,d\r\n", "[a][b] / [c][d]"),
            ("T", " a , b \n", "[a][b]"),
            ("QT", " a , b \n", "[a ][b ]"),
            ("Q", "a,\"b\nc\"\n", "[a][b\nc]"),
            ("Q", "\"a\"\"b\",c\n", "[a\"b][c]"),
            ("Q", "a\"b,c\n", "[ab][c]"),
            ("Q", "a,5\"\nd,e\n", "[a][5\nd][e]"),
            ("Q", "\"a\"b,c\n", "[a\"][c]"),
            ("Q", "\u{feff}\"a\",b\n", "[\u{feff}a,b]"),
            ("Q", "a,b\nc,\"d\ne,f\n", "[a][b] / [c][d\ne,f]"),
            ("Q", "a,b\nc,", "[a][b] / [c][c,]"),
            ("Q", "a,\"b\"\r\n", "[a][b\"]"),
            ("QC", "a,b\r\nc,d\r\n", "[a][b] / [c][d\r\n]"),
            ("QC", "a,\"b\"\r\nc,\"d\"\r\n", "[a][b] / [c][d\"\r]"),
            ("QC", "a,\"b\"\r\nc,\"d\"", "[a][b] / [c][d]"),
            ("QE", "a\\,b,c\n", "[a,b][c]"),
            ("QE", "a,b\\\nc\n", "[a][b\nc]"),
            ("QE", "\"a\\\"b\",c\n", "[a\"b][c]"),
            ("QE", "a,\\N\n", "[a][N]"),
            ("QE", "\"a\\nb,c\",d\n", "[an][c,d]"),
        ] {
            assert_eq!(records(options, input), expected, "{options} {input:?}");
        }
    }
}
