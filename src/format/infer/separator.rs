//! Working out what separates the fields and the records of delimited text.

use super::clues::Clues;
use super::rows::{Fit, Row, fit, is_number_or_date, read_rows};
use crate::bits;
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::sample::BYTE_ORDER_MARK;
use crate::format::stated::{Dialect, Stated};
use crate::format::text::{Text, show};
use crate::schema::ColumnType;

/// Tab is the servers' default, and comes first.
const CANDIDATES: [u8; 5] = [b'\t', b',', b';', b'|', 0x01];

/// The syntax that follows from what was stated, given the separator.
fn with_separator(stated: &Stated, separator: &[u8], delimiter: &[u8]) -> Text {
    let has_escapes = stated.dialect.is_some_and(Dialect::has_escapes);
    let is_csv = stated.dialect == Some(Dialect::PostgresCsv)
        || (stated.infer && !has_escapes && matches!(separator, b"," | b";"));
    let quote = stated.enclose.as_ref().map_or(is_csv.then_some(b'"'), |stated| stated.first().copied());
    Text {
        quote,
        // Quotes that escape themselves are the rule anyway.
        escape: stated.escape.or(has_escapes.then_some(b'\\')).filter(|&escape| Some(escape) != quote),
        nulls: stated.null.clone(),
        trim_space: stated.trim_space == Some(true),
        trim_quotes: stated.trim_double_quotes == Some(true) && quote != Some(b'"'),
        dialect: stated.dialect,
        ..Text::plain(separator, delimiter)
    }
}

/// Excel's `sep=;` line: the separator that it declares, and where the file goes on.
pub fn separator_line(stated: &Stated, bytes: &[u8], start: usize) -> (Option<u8>, usize) {
    let is_ours = |separator: u8| {
        stated.infer
            && stated.skip_lines.is_none()
            && stated.line_delimiter.as_ref().is_none_or(|delimiter| delimiter.ends_with(b"\n"))
            && CANDIDATES.contains(&separator)
            && stated.column_separator.as_ref().is_none_or(|stated| *stated == [separator])
    };
    match bytes[start..].split_at_checked(4) {
        Some((b"sep=" | b"SEP=", [separator, b'\n', rest @ ..] | [separator, b'\r', b'\n', rest @ ..]))
            if is_ours(*separator) =>
        {
            (Some(*separator), bytes.len() - rest.len())
        }
        _ => (None, start),
    }
}

fn infer_delimiter(stated: &Stated, bytes: &[u8]) -> &'static [u8] {
    if stated.dialect.is_some_and(Dialect::is_mysql) {
        // There a CR before an LF is data, unless every line has one.
        let has_returns =
            bytes.windows(2).filter(|pair| pair[1] == b'\n' && pair[0] != b'\\').map(|pair| pair[0] == b'\r');
        return if has_returns.reduce(|all, has| all && has) == Some(true) { b"\r\n" } else { b"\n" };
    }
    let first_return = first_line_end(stated, bytes).filter(|&at| bytes[at] == b'\r' && stated.infer);
    let ends_in_returns = first_return.is_some_and(|at| {
        let rest = bytes[at..].trim_ascii_end();
        // An LF may still stand inside a quoted value, but not before a second record has ended.
        let before_feed = &rest[..bits::find_any(rest, [b'\n']).unwrap_or(rest.len())];
        !rest.is_empty() && (before_feed.len() == rest.len() || bits::count_byte(before_feed.trim_ascii(), b'\r') > 0)
    });
    if ends_in_returns { b"\r" } else { b"\n" }
}

/// The first CR or LF that no quoted field holds.
fn first_line_end(stated: &Stated, bytes: &[u8]) -> Option<usize> {
    let quote = stated.enclose.as_ref().map_or(Some(b'"'), |stated| stated.first().copied()).unwrap_or(b'\n');
    let ends_field =
        |byte: &u8| CANDIDATES.iter().chain(stated.column_separator.iter().flatten()).any(|mark| mark == byte);
    let (text, mut at) = (Text { escape: stated.escape.filter(|&escape| escape != quote), ..Text::default() }, 0);
    loop {
        at += bits::find_any(&bytes[at..], [b'\r', b'\n', quote])?;
        if matches!(bytes[at], b'\r' | b'\n') {
            return Some(at);
        }
        let opens = bytes[..at].last().is_none_or(ends_field) || bytes[..at] == *BYTE_ORDER_MARK;
        let closes =
            |closing: &usize| bytes.get(closing + 1).is_none_or(|next| ends_field(next) || b"\r\n".contains(next));
        let closing = opens.then(|| text.closing_quote(bytes, at)).flatten().map(|(closing, _)| closing);
        at = closing.filter(closes).unwrap_or(at) + 1;
    }
}

/// MySQL writes a value's CR as it is, so one before every LF may end the line or the last value.
pub fn check_returns_end_lines(
    text: &Text,
    rows: &[Row],
    fields: &[String],
    clues: &Clues<'_>,
) -> Result<(), FormatError> {
    let Clues { stated, columns, .. } = *clues;
    if text.delimiter != b"\r\n" || stated.line_delimiter.is_some() || clues.header_row() == Some(true) {
        return Ok(());
    }
    let follows_no_text =
        |row: &Row| row.quoted.last() == Some(&true) || row.values.last().is_some_and(|last| last == r"\N");
    let is_typed = match fields.last().and_then(|field| columns.stores(field)).filter(|_| !stated.trusts_server_casts) {
        Some(column) => !column.kind.is_text() && !matches!(column.kind, ColumnType::Binary { .. }),
        None => rows.iter().filter_map(|row| row.values.last()).all(|last| is_number_or_date(last)),
    };
    match rows.first().filter(|_| !is_typed && !rows.iter().any(follows_no_text)) {
        Some(first) => Err(first.unclear(
            r"the CR that ends every line may be part of the last value; pass -H 'line_delimiter:\r\n' to drop it, or -H 'line_delimiter:\n' to load it"
                .to_owned(),
        )),
        None => Ok(()),
    }
}

pub fn infer_marks(clues: &Clues<'_>, declared: Option<u8>, start: usize) -> Result<Text, FormatError> {
    let Clues { stated, sample, .. } = *clues;
    let delimiter = stated.line_delimiter.as_deref().unwrap_or_else(|| infer_delimiter(stated, sample.bytes));
    let with = |separator: u8| with_separator(stated, &[separator], delimiter);
    let is_csv = stated.dialect == Some(Dialect::PostgresCsv);
    if let Some(separator) = stated.column_separator.clone().or(declared.map(|separator| vec![separator])) {
        return Ok(with_separator(stated, &separator, delimiter));
    }
    if !stated.infer || stated.dialect.is_some_and(Dialect::has_escapes) {
        return Ok(with(if is_csv { b',' } else { b'\t' }));
    }
    let has = |byte: u8| bits::any_byte(sample.bytes, |found| found == byte);
    let quotes: Vec<u8> = [b'"', b'\''].into_iter().filter(|&quote| stated.enclose.is_none() && has(quote)).collect();
    // Whether there are quotes is settled later, so each separator is tried with those that the sample holds.
    let candidate = |separator: u8| {
        let text = with(separator);
        let quoted = quotes
            .iter()
            .filter(|&&quote| Some(quote) != text.quote)
            .map(|&quote| Text { quote: Some(quote), ..text.clone() });
        let quoted = quoted
            .map(|text| read_rows(&text, sample, start))
            .filter(|rows| rows.iter().all(|row| row.error.is_none()));
        let tried = quoted.chain([read_rows(&text, sample, start)]).map(|rows| Candidate {
            separator,
            fit: fit(&rows, clues),
            rows,
        });
        tried.max_by_key(|candidate| candidate.fit).expect("there is the one without")
    };
    let present = CANDIDATES.into_iter().filter(|&byte| has(byte) && !delimiter.contains(&byte));
    choose(&present.map(candidate).collect::<Vec<_>>(), clues).map(with).map_err(|kind| kind.at(start))
}

struct Candidate {
    separator: u8,
    rows: Vec<Row>,
    fit: Fit,
}

fn choose(candidates: &[Candidate], clues: &Clues<'_>) -> Result<u8, FormatErrorKind> {
    let fit_of =
        |wanted: u8| candidates.iter().find(|found| found.separator == wanted).map_or(Fit::None, |found| found.fit);
    let best = candidates.iter().map(|candidate| candidate.fit).max().unwrap_or(Fit::None);
    if best == Fit::None || (clues.fields_of_width(1).is_some() && best < Fit::Named) {
        // One value a line. Only the file's name says whether quotes around it are syntax.
        let is_named_csv =
            clues.sample.has_extension(&["csv"]) && fit_of(b',') == Fit::None && fit_of(b'\t') == Fit::None;
        return Ok(if is_named_csv || clues.stated.dialect == Some(Dialect::PostgresCsv) { b',' } else { b'\t' });
    }
    let winners: Vec<&Candidate> = candidates.iter().filter(|candidate| candidate.fit == best).collect();
    let quoted: Vec<_> = winners.iter().filter(|winner| winner.rows.iter().any(Row::has_quotes)).collect();
    let suits_columns =
        |winner: &Candidate| winner.rows.iter().all(|row| clues.can_hold(&row.values) || clues.can_hold(row.names()));
    let suitable: Vec<_> = winners.iter().filter(|winner| best >= Fit::Width && suits_columns(winner)).collect();
    // A file that the servers read by themselves stays so, unless the other reading suits the table as well.
    let is_tabs = |tabs: &Candidate, others: &[&Candidate]| {
        tabs.separator == b'\t'
            && (best < Fit::Width || clues.stated.prefers_plain || !others.iter().any(|other| suits_columns(other)))
    };
    // With no table to say how many fields there are, a header row shows that the commas below it are decimal marks.
    let is_regular = |winner: &&&Candidate| {
        winner.rows.iter().all(|row| row.error.is_none() && row.values.len() == winner.rows[0].values.len())
    };
    let regular: Vec<_> = winners.iter().filter(is_regular).collect();
    match (&winners[..], &quoted[..]) {
        ([only], _) => Ok(only.separator),
        (_, [proved]) if best >= Fit::Width => Ok(proved.separator),
        ([tabs, others @ ..], _) if is_tabs(tabs, others) => Ok(b'\t'),
        _ if suitable.len() == 1 => Ok(suitable[0].separator),
        _ if clues.field_lists.is_empty() && regular.len() == 1 => Ok(regular[0].separator),
        // None of them gives the table's width, which the check of the records will report.
        ([first, ..], _) if !clues.field_lists.is_empty() && best < Fit::Width => Ok(first.separator),
        _ => {
            let listed: Vec<String> = winners.iter().map(|winner| show(&[winner.separator])).collect();
            Err(FormatErrorKind::Unclear(format!(
                "the separator could be {}; state it, as in --separator , or --separator '\\t'",
                listed.join(" or ")
            )))
        }
    }
}
