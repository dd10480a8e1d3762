//! Whether quotes and spaces around the fields of delimited text are syntax or data.

use super::clues::Clues;
use super::rows::{Fit, Row, fit, read_all_rows, read_rows};
use crate::bits;
use crate::format::error::FormatError;
use crate::format::stated::{Dialect, Stated};
use crate::format::text::{Doubts, Text, doubtful_quotes};
use crate::schema::Column;

/// Programs write these bare, even in a column that they quote.
const NO_VALUES: [&str; 5] = ["", r"\N", "NULL", "null", "NA"];

/// The rows that are records, and the column that each field is stored in, as far as that is known.
fn records_of<'r, 'c>(rows: &'r [Row], clues: &'c Clues<'_>) -> (&'r [Row], Vec<Option<&'c Column>>) {
    if let Some(place) = rows.iter().position(|row| row.is_header(clues)) {
        return (&rows[place + 1..], rows[place].values.iter().map(|name| clues.columns.fed_by(name)).collect());
    }
    let fields = rows.last().and_then(|row| clues.fields_of_width(row.values.len()));
    let is_first_skipped = clues.header_row() == Some(true) || clues.stated.skip_lines.is_some_and(|count| count > 0);
    let records = rows.get(usize::from(is_first_skipped)..).unwrap_or_default();
    (records, fields.into_iter().flatten().map(|field| clues.columns.stores(field)).collect())
}

/// The columns in which every value is wrapped. `None` stands for one that is not known.
fn wrapped_columns<'c>(
    rows: &[Row],
    clues: &'c Clues<'_>,
    is_wrapped: impl Fn(&Row, usize) -> bool,
) -> Vec<Option<&'c Column>> {
    let (records, columns) = records_of(rows, clues);
    let is_wrapped_throughout = |&place: &usize| {
        let has_value = |row: &&Row| row.values.get(place).is_some_and(|value| !NO_VALUES.contains(&value.as_str()));
        records.iter().filter(has_value).map(|row| is_wrapped(row, place)).reduce(|all, is| all && is) == Some(true)
    };
    let places = 0..records.last().map_or(0, |row| row.values.len());
    let found = places.filter(is_wrapped_throughout).map(|place| columns.get(place).copied().flatten());
    // A JSON string has quotes of its own.
    found.filter(|column| !column.is_some_and(|column| column.kind.is_json())).collect()
}

fn is_wrapped_in(quote: u8, row: &Row, place: usize) -> bool {
    !row.quoted[place] && matches!(row.values[place].as_bytes(), [first, .., last] if [*first, *last] == [quote; 2])
}

fn are_quotes_stated(text: &Text, stated: &Stated) -> bool {
    !stated.infer
        || stated.enclose.is_some()
        || stated.trim_double_quotes.is_some()
        || stated.dialect.is_some_and(|dialect| dialect != Dialect::Plain)
        || text.separator.contains(&b'"')
}

/// The fields of text in which only a record beyond the sample can show whether there are quotes.
pub fn blank_fields(text: &Text, fields: &[String], mut start: usize, clues: &Clues<'_>) -> Vec<String> {
    let Clues { stated, sample, columns, .. } = *clues;
    if sample.is_complete || stated.trusts_server_casts || are_quotes_stated(text, stated) {
        return Vec::new();
    }
    let blank_so_far = clues.siblings.of_text(text).blank.as_ref();
    let may_be_blank = |field: &String| {
        columns.stores(field).is_some_and(|column| column.kind.is_text())
            && blank_so_far.is_none_or(|blank| blank.contains(field))
    };
    let mut places: Vec<usize> = (0..fields.len()).filter(|&place| may_be_blank(&fields[place])).collect();
    let is_null = |value: &[u8]| {
        NO_VALUES.into_iter().chain(text.nulls.iter().map(String::as_str)).any(|word| word.as_bytes() == value)
    };
    let mut found = Vec::new();
    while start < sample.bytes.len() && !places.is_empty() {
        let record = text.scan(sample.bytes, start, &mut found);
        start = record.next;
        if record.terminated {
            places.retain(|&place| found.get(place).is_none_or(|field| is_null(&sample.bytes[field.span.clone()])));
        }
    }
    places.into_iter().map(|place| fields[place].clone()).collect()
}

/// Adds the quote that the first rows prove, and stops where they leave two readings.
pub fn settle_quotes(text: Text, clues: &Clues<'_>, start: usize) -> Result<Text, FormatError> {
    let sample = clues.sample;
    if are_quotes_stated(&text, clues.stated) {
        return Ok(text);
    }
    let rows = read_rows(&text, sample, start);
    let first_rows = &sample.bytes[start..rows.last().map_or(start, |row| row.next)];
    let has = |quote: u8| bits::find_any(first_rows, [quote]).is_some();
    for quote in [b'"', b'\''].into_iter().filter(|&quote| text.quote != Some(quote) && has(quote)) {
        let quoting = Text { quote: Some(quote), ..text.clone() };
        let quoted_rows = read_rows(&quoting, sample, start);
        let first_quoted = quoted_rows.iter().find(|row| row.has_quotes());
        let is_well_formed = first_quoted.is_some() && quoted_rows.iter().all(|row| row.error.is_none());
        if is_well_formed && !rows.iter().any(Row::has_quotes) && are_proved(&quoted_rows, &rows, clues) {
            return Ok(quoting);
        }
        let looks_wrapped = |row: &Row, place: usize| is_wrapped_in(quote, row, place);
        let is_throughout = !wrapped_columns(&rows, clues, looks_wrapped).is_empty()
            || rows.first().is_some_and(|first| {
                first.values.len() > 1 && (0..first.values.len()).all(|place| looks_wrapped(first, place))
            });
        // Between tabs the servers take quotes as data, and so does a file that is written for them. There only
        // a field that needs its quotes raises a doubt, which the encoder finds.
        let is_syntax_here = quote == b'"' && (text.separator != b"\t" || sample.was_utf16);
        if is_throughout || (is_well_formed && is_syntax_here && fit(&quoted_rows, clues) >= Fit::Even) {
            return Err(doubtful_quotes(quote).at(first_quoted.map_or(start, |row| row.span.start)));
        }
    }
    // A column may be empty in the first rows.
    for quote in [b'"', b'\''].into_iter().filter(|&quote| text.quote != Some(quote)) {
        let later = &sample.bytes[start + first_rows.len()..];
        let after = |mark: &[u8]| bits::find(later, &[mark, &[quote]].concat()).map(|at| at + mark.len());
        let first = bits::find_any(later, [quote]);
        let Some(at) =
            first.and_then(|at| (at == 0).then_some(0).or(after(&text.separator)).or(after(&text.delimiter)))
        else {
            continue;
        };
        let all_rows = read_all_rows(&text, sample, start);
        if !wrapped_columns(&all_rows, clues, |row, place| is_wrapped_in(quote, row, place)).is_empty() {
            return Err(doubtful_quotes(quote).at(start + first_rows.len() + at));
        }
    }
    // A program that quotes would have quoted a field that holds a quote.
    let shows_data = rows
        .iter()
        .flat_map(|row| &row.values)
        .any(|value| value.contains('"') && !value.starts_with('"') && !value.ends_with('"'));
    Ok(Text { doubts: Doubts { quotes: text.quote.is_none() && !shows_data, ..text.doubts }, ..text })
}

fn are_proved(quoted_rows: &[Row], rows: &[Row], clues: &Clues<'_>) -> bool {
    let is_typed = |column: &Option<&Column>| column.is_some_and(|column| !column.kind.is_text());
    let is_header_read = clues.stated.skip_lines.is_none() && clues.header_row() != Some(false);
    let (records, _) = records_of(quoted_rows, clues);
    let width_fit = |rows: &[Row]| fit(records_of(rows, clues).0, clues);
    (is_header_read && quoted_rows.iter().any(|row| row.has_quotes() && row.is_header(clues)))
        || wrapped_columns(quoted_rows, clues, |row, place| row.quoted[place]).iter().any(is_typed)
        || (records.first().is_some_and(|row| row.values.len() > 1) && is_all_quoted(records))
        || (width_fit(quoted_rows) == Fit::FullWidth && width_fit(rows) < Fit::FullWidth)
}

pub fn is_all_quoted(rows: &[Row]) -> bool {
    !rows.is_empty() && rows.iter().all(|row| row.quoted[..row.names().len()].iter().all(|&is_quoted| is_quoted))
}

/// A space after every separator is a way of typing, or the start of each value. Numbers and dates read alike either way.
pub fn check_spaces_are_data(text: &Text, clues: &Clues<'_>, start: usize) -> Result<(), FormatError> {
    if !clues.stated.infer
        || clues.stated.trim_space.is_some()
        || clues.stated.dialect.is_some_and(|dialect| dialect != Dialect::Plain)
    {
        return Ok(());
    }
    let rows = read_rows(text, clues.sample, start);
    let (records, columns) = records_of(&rows, clues);
    // An empty field or a quoted one says nothing either way.
    let telling = |row: &Row| {
        let places = (1..row.names().len()).filter(|&place| !row.quoted[place] && !row.values[place].is_empty());
        places.map(|place| row.values[place].starts_with(' ')).collect::<Vec<bool>>()
    };
    let is_spaced = records.iter().flat_map(telling).reduce(|all, is| all && is) == Some(true);
    let keeps_spaces = |place: usize| columns.get(place).copied().flatten().is_none_or(|column| column.kind.is_text());
    match records.first() {
        Some(first) if is_spaced && (1..first.names().len()).any(keeps_spaces) => Err(first.unclear(
            "a space follows every separator, and may be layout or part of each value; \
             pass -H trim_space:true to remove them, or -H trim_space:false to load them"
                .to_owned(),
        )),
        _ => Ok(()),
    }
}
