//! Working out the dialect of delimited text from its first records.

use super::rows::{Row, read_rows};
use crate::bits;
use crate::format::columns::Columns;
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::sample::Sample;
use crate::format::stated::Stated;
use crate::format::text::{Text, show};

/// Tab is the servers' default, and comes first so that a file they read correctly stays so.
const CANDIDATES: [u8; 5] = [b'\t', b',', b';', b'|', 0x01];
/// The dialect that follows from what was stated, given the separator.
fn dialect(stated: &Stated, separator: &[u8], delimiter: &[u8]) -> Text {
    let implied = (stated.infer && matches!(separator, b"," | b";")).then_some(b'"');
    let quote = stated.enclose.as_ref().map_or(implied, |stated| stated.first().copied());
    Text {
        separator: separator.to_vec(),
        delimiter: delimiter.to_vec(),
        quote,
        // Quotes that escape themselves are the rule anyway.
        escape: stated.escape.filter(|&escape| Some(escape) != quote),
        nulls: stated.null.clone(),
        trim_space: stated.trim_space,
        trim_quotes: stated.trim_double_quotes && quote != Some(b'"'),
        ..Text::default()
    }
}

/// How well a separator explains the sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    Splits,
    /// Most rows have as many fields as each other.
    Even,
    /// Most rows have as many fields as the table.
    Width,
    Header,
}

fn fit(rows: &[Row], columns: &Columns) -> Fit {
    let most = |test: &dyn Fn(&Row) -> bool| {
        2 * rows.iter().filter(|row| row.fault.is_none() && test(row)).count() >= rows.len().max(1)
    };
    let width = columns.positional.len();
    let usual = rows.last().map_or(0, |row| row.values.len());
    if rows.iter().any(|row| row.names().len() > 1 && row.is_header(columns)) {
        Fit::Header
    } else if width > 1 && most(&|row| row.values.len() == width || row.is_padded(width)) {
        Fit::Width
    } else if usual > 1 && most(&|row| row.values.len() == usual) {
        Fit::Even
    } else if rows.iter().any(|row| row.values.len() > 1 || row.fault.is_some()) {
        Fit::Splits
    } else {
        Fit::None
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

pub fn infer_dialect(
    stated: &Stated,
    declared: Option<u8>,
    columns: &Columns,
    sample: &Sample<'_>,
    start: usize,
) -> Result<Text, FormatError> {
    let has = |byte: u8| bits::find_any(sample.bytes, [byte]).is_some();
    let first_return = || bits::find_any(sample.bytes, [b'\r', b'\n']).filter(|&at| sample.bytes[at] == b'\r');
    let ends_in_returns = stated.infer
        && first_return().is_some_and(|at| {
            let rest = sample.bytes[at..].trim_ascii_end();
            // An LF may still stand inside a quoted value, but not before a second record has ended.
            let before_feed = &rest[..bits::find_any(rest, [b'\n']).unwrap_or(rest.len())];
            !rest.is_empty()
                && (before_feed.len() == rest.len() || bits::count_byte(before_feed.trim_ascii(), b'\r') > 0)
        });
    let delimiter = stated.line_delimiter.as_deref().unwrap_or(if ends_in_returns { b"\r" } else { b"\n" });
    let with = |separator: u8| dialect(stated, &[separator], delimiter);
    let text = match stated.column_separator.clone().or(declared.map(|separator| vec![separator])) {
        Some(separator) => dialect(stated, &separator, delimiter),
        None if !stated.infer => with(b'\t'),
        None => {
            let present = CANDIDATES.into_iter().filter(|&byte| has(byte) && !delimiter.contains(&byte));
            let fits: Vec<(u8, Fit)> =
                present.map(|byte| (byte, fit(&read_rows(&with(byte), sample, start), columns))).collect();
            with(
                choose(&fits, columns.positional.len(), sample.has_extension(&["csv"]))
                    .map_err(|flaw| flaw.at(start))?,
            )
        }
    };
    check_quotes_are_data(stated, columns, sample, start, &text)?;
    Ok(text)
}

fn choose(fits: &[(u8, Fit)], width: usize, is_named_csv: bool) -> Result<u8, FormatErrorKind> {
    let fit_of = |wanted: u8| fits.iter().find(|(byte, _)| *byte == wanted).map_or(Fit::None, |(_, fit)| *fit);
    let best = fits.iter().map(|(_, fit)| *fit).max().unwrap_or(Fit::None);
    if best == Fit::None || (width == 1 && best != Fit::Header) {
        // One value a line. Only the file's name says whether quotes around it are syntax.
        return Ok(if is_named_csv && fit_of(b',') == Fit::None && fit_of(b'\t') == Fit::None { b',' } else { b'\t' });
    }
    let winners: Vec<u8> = fits.iter().filter(|(_, fit)| *fit == best).map(|(byte, _)| *byte).collect();
    match winners[..] {
        _ if fit_of(b'\t') >= Fit::Width.min(best) => Ok(b'\t'),
        [only] => Ok(only),
        // None of them gives the table's width, which the check of the records will report.
        [first, ..] if width > 0 && best < Fit::Width => Ok(first),
        _ => {
            let listed: Vec<String> = winners.iter().map(|&byte| show(&[byte])).collect();
            Err(FormatErrorKind::Unclear(format!(
                "the separator could be {}; state it, as in -H 'column_separator:,'",
                listed.join(" or ")
            )))
        }
    }
}

/// The first rows, read with quotes, if they have well-formed quoted fields that `text` takes for data.
pub fn doubtful_quotes(stated: &Stated, text: &Text, sample: &Sample<'_>, start: usize) -> Option<Vec<Row>> {
    let is_settled = !stated.infer || stated.enclose.is_some() || text.quote.is_some() || text.trim_quotes;
    if is_settled || text.separator.contains(&b'"') || bits::find_any(sample.bytes, [b'"']).is_none() {
        return None;
    }
    let rows = read_rows(&Text { quote: Some(b'"'), ..text.clone() }, sample, start);
    (rows.iter().any(|row| row.has_quotes) && rows.iter().all(|row| row.fault.is_none())).then_some(rows)
}

/// Beside a separator that says nothing about quoting, well-formed quoted fields could be either.
fn check_quotes_are_data(
    stated: &Stated,
    columns: &Columns,
    sample: &Sample<'_>,
    start: usize,
    text: &Text,
) -> Result<(), FormatError> {
    let rows = doubtful_quotes(stated, text, sample, start).unwrap_or_default();
    // The servers read tabs by themselves, unless the file is UTF-16 or its header row is quoted.
    let has_quoted_header = || {
        stated.skip_lines.is_none()
            && stated.header_row != Some(false)
            && rows.iter().any(|row| row.has_quotes && row.is_header(columns))
    };
    if text.separator == b"\t" && !sample.was_utf16 && !has_quoted_header() {
        return Ok(());
    }
    match rows.iter().find(|row| row.has_quotes) {
        Some(row) if fit(&rows, columns) >= Fit::Even => {
            let what = "a field stands in double quotes, which may be syntax or data; \
                        pass -H 'enclose:\"' to remove them, or -H enclose: to load them";
            Err(FormatErrorKind::Unclear(what.to_owned()).at(row.span.start))
        }
        _ => Ok(()),
    }
}
