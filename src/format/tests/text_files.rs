//! Dialects, and files in them that range from tidy to broken.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::drive::shape;
use super::{Bytes, damage};
use crate::format::text::Text;
use crate::format::{Shape, Syntax};

const ODD_SEPARATORS: &[&[u8]] = &[b"\t", b"|", b"||", b"|,|", b"xyx", b"\xc3\xa9", b"\x1f", b"\xfe", b" ", b"\r"];
const ODD_DELIMITERS: &[&[u8]] = &[b"\r\n", b"\r", b"||", b"|\n", b";", b"\x1e", b";x;", b"\n\n", b",,"];

#[derive(Clone, Debug)]
pub struct TextFile {
    pub text: Text,
    /// 0 if unknown.
    pub width: usize,
    pub data: Bytes,
}

impl TextFile {
    pub fn shape(&self) -> Shape {
        shape(Syntax::Text(self.text.clone()), &["a", "b", "c"][..self.width])
    }
}

pub fn rfc_4180() -> Text {
    Text { separator: b",".to_vec(), delimiter: b"\n".to_vec(), quote: Some(b'"'), ..Text::default() }
}

fn dialect() -> impl Strategy<Value = Text> {
    let separator = prop_oneof![Just(&b","[..]), select(ODD_SEPARATORS)];
    let delimiter = prop_oneof![2 => Just(&b"\n"[..]), 1 => select(ODD_DELIMITERS)];
    let marks = (separator, delimiter).prop_filter("the separator holds the delimiter", |(separator, delimiter)| {
        !separator.windows(delimiter.len()).any(|window| window == *delimiter)
    });
    let quote = select(&[Some(b'"'), Some(b'"'), Some(b'"'), Some(b'\''), None][..]);
    let escape = select(&[None, None, None, None, Some(b'\\'), Some(b'\\'), Some(b'^')][..]);
    let nulls = prop_oneof![8 => Just(vec![]), 1 => vec(select(&["", "NULL"][..]).prop_map(str::to_owned), 1..3)];
    (marks, quote, escape, nulls, prop::array::uniform3(prop::bool::weighted(0.15))).prop_map(
        |((separator, delimiter), quote, escape, nulls, [trim_space, trim_quotes, trailing_separator])| Text {
            separator: separator.to_vec(),
            delimiter: delimiter.to_vec(),
            quote,
            escape,
            nulls,
            trim_space,
            trim_quotes: trim_quotes && quote != Some(b'"'),
            trailing_separator,
            ..Text::default()
        },
    )
}

/// What values are made of, the harmless first.
fn alphabet(text: &Text) -> Vec<Vec<u8>> {
    let long_wire = shape(Syntax::Text(text.clone()), &[]).wire(2);
    let pieces: [&[u8]; ALPHABET_LENGTH] = [
        b"x",
        b"moves what follows in its lane",
        "\u{4e2d}".as_bytes(),
        b" ",
        br"\N",
        b"NULL",
        b"\"",
        &text.separator,
        &text.delimiter,
        &[text.quote.unwrap_or(b'y')],
        b"\r",
        b"\n",
        &[text.escape.unwrap_or(b'\\')],
        &text.separator[..1],
        &text.delimiter[..1],
        b"N",
        b"\x1f",
        b"\x1e",
        b"\0",
        b"\xff",
        &long_wire.separator,
    ];
    pieces.map(<[u8]>::to_vec).into()
}

const ALPHABET_LENGTH: usize = 21;

/// Whether a cell is quoted, and its pieces.
type Cell = (bool, Vec<usize>);

/// How far into each list of choices a file reaches. The fast paths take only files that are tidy throughout.
#[derive(Clone, Copy, Debug)]
struct Reach {
    unquoted: usize,
    quoted: usize,
    endings: usize,
}

fn write_row(text: &Text, width: usize, reach: Reach, cells: &[Cell], ending: usize) -> Vec<u8> {
    let alphabet = alphabet(text);
    let write_cell = |(quoted, pieces): &Cell| {
        let value = |reach: usize| pieces.iter().flat_map(|piece| alphabet[piece % reach].clone()).collect::<Vec<_>>();
        let Some(quote) = text.quote.filter(|_| *quoted && reach.quoted > 0) else { return value(reach.unquoted) };
        let doubled = value(reach.quoted).into_iter().flat_map(|byte| vec![byte; 1 + usize::from(byte == quote)]);
        [quote].into_iter().chain(doubled).chain([quote]).collect()
    };
    let (count, is_padded, before_delimiter) = match ending % reach.endings {
        0 | 1 => (width, text.trailing_separator, &b""[..]),
        2 => (width, text.trailing_separator, &b"\r"[..]),
        3 => (width, !text.trailing_separator, &b""[..]),
        4 => (width, text.trailing_separator, &text.delimiter[..]),
        5 => (width + 1, false, &b""[..]),
        _ => (width - 1, text.trailing_separator, &b"\r\r"[..]),
    };
    let mut row = cells[..count].iter().map(write_cell).collect::<Vec<_>>();
    row.extend(is_padded.then(Vec::new));
    [&row.join(&text.separator[..]), before_delimiter, &text.delimiter].concat()
}

pub fn text_file() -> impl Strategy<Value = TextFile> {
    let reach = (prop_oneof![1..=6_usize, 1..=ALPHABET_LENGTH], 0..=ALPHABET_LENGTH, 1..=7_usize)
        .prop_map(|(unquoted, quoted, endings)| Reach { unquoted, quoted, endings });
    let rows = vec((vec((any::<bool>(), vec(0..1000_usize, 0..4)), 4), 0..420_usize), 0..8);
    let oddities = (prop::bool::weighted(0.1), prop::bool::weighted(0.3), prop::option::weighted(0.3, damage()));
    (dialect(), 1..=3_usize, reach, rows, oddities).prop_map(|(text, width, reach, rows, oddities)| {
        let (hides_width, lacks_last_delimiter, damage) = oddities;
        let mut data: Vec<u8> =
            rows.iter().flat_map(|(cells, ending)| write_row(&text, width, reach, cells, *ending)).collect();
        if lacks_last_delimiter {
            data.truncate(data.len().saturating_sub(text.delimiter.len()));
        }
        let data = if let Some(damage) = damage { damage.done_to(data) } else { Bytes(data) };
        TextFile { width: if hides_width && !text.trailing_separator { 0 } else { width }, text, data }
    })
}

/// A small file repeated to more than `length` bytes, then damaged.
pub fn long_text_file(length: usize) -> impl Strategy<Value = TextFile> {
    (text_file(), damage()).prop_map(move |(file, damage)| {
        let data = damage.done_to(file.data.0.repeat(length / file.data.0.len().max(1) + 1));
        TextFile { data, ..file }
    })
}
