//! Encoding a source's first records as a load would. That finds most mistakes before anything is sent,
//! and shows which readings have to be inferred and which wire is needed.

use super::clues::Clues;
use super::inspection::Inspection;
use super::json_fields::{first_objects, values_in};
use super::readings::infer_readings;
use crate::bits;
use crate::format::block::{Checks, Position};
use crate::format::encoder::Encoder;
use crate::format::error::{FormatError, FormatErrorKind};
use crate::format::sample::Sample;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::Dialect;
use crate::format::text::{Text, value_of};
use crate::format::writer::NULL;
use crate::value::json;

/// `tolerates` says whether the load goes on without a record that can be set aside.
pub fn check_first_records(
    inspection: &mut Inspection,
    clues: &Clues<'_>,
    checks: Checks<'_>,
    tolerates: bool,
) -> Result<(), FormatError> {
    let (Inspection { shape, start, wire_level, .. }, sample) = (inspection, clues.sample);
    let records = &sample.bytes[*start..];
    let length = if sample.is_complete {
        shape.records_end(records)
    } else {
        shape.boundary(records, records.len(), true).unwrap_or(0)
    };
    let data = &records[..length];
    let (mut may_infer, proofs) = (clues.stated.infer, clues.siblings.of(&shape.syntax));
    let holds_null_mark = |text: &Text| {
        bits::find(data, NULL).is_some() && texts_in(text, data, &|_| true).iter().any(|(_, value)| value == NULL)
    };
    let mut has_bare_nulls = proofs.has_bare_nulls;
    shape.readings.is_draft = true;
    let ended = loop {
        if let Syntax::Text(text) = &mut shape.syntax
            && has_bare_nulls
            && text.doubts.nulls
            && !holds_null_mark(text)
        {
            // What only another file has proved stays in doubt.
            (text.dialect, text.doubts.nulls) = (Some(Dialect::PostgresCsv), proofs.has_bare_nulls);
        }
        let (mut first_error, mut needs_readings) = (None, proofs.has_decimal_comma || !proofs.day_orders.is_empty());
        let ended = encode(shape, *wire_level, data, sample, checks, &mut |error| {
            // Only the first bad value of a record is heard of, and it may hide one that shows a reading.
            let is_bad_value = matches!(error.kind, FormatErrorKind::BadValue(_));
            needs_readings |= is_bad_value;
            let is_tolerated = error.kind.is_notice() || (tolerates && (!is_bad_value || checks.sets_values_aside));
            if !is_tolerated && first_error.is_none() {
                first_error = Some(error.clone());
            }
            true
        });
        match ended.as_ref().map_err(|error| &error.kind) {
            Err(&FormatErrorKind::Collision { level }) => *wire_level = level,
            Err(FormatErrorKind::MixedEmpties) if !has_bare_nulls => has_bare_nulls = true,
            _ if needs_readings && std::mem::take(&mut may_infer) => {
                let values = texts_of(shape, data, checks);
                infer_readings(shape, clues, &values);
            }
            _ => break first_error.map_or(ended, Err),
        }
    };
    shape.readings.is_draft = false;
    ended.map_err(|error| FormatError { at: *start + error.at, record: 0..0, ..error })
}

/// It goes on past every record that can be set aside, so that all the values have their say.
fn encode(
    shape: &Shape,
    level: u32,
    data: &[u8],
    sample: &Sample<'_>,
    checks: Checks<'_>,
    hear: &mut dyn FnMut(&FormatError) -> bool,
) -> Result<(), FormatError> {
    let wire = shape.wire(level);
    let mut encoder = Encoder::new(shape, &wire, Checks { sets_values_aside: true, ..checks });
    encoder.begin_source(sample.name);
    let mut position = Position { offset: 0, starts_source: true, ends_source: sample.is_complete };
    while position.offset < data.len() {
        encoder.encode(data, &mut position, hear)?;
    }
    Ok(())
}

/// The values that are written as text, each with the number of its field.
fn texts_of(shape: &Shape, data: &[u8], checks: Checks<'_>) -> Vec<(usize, Vec<u8>)> {
    match &shape.syntax {
        Syntax::Text(text) => {
            let kinds = shape.fields.iter().map(|field| checks.columns.stores(field).map(|column| &column.kind));
            let has_marks: Vec<bool> =
                kinds.map(|kind| kind.is_some_and(|kind| kind.is_number() || kind.is_date())).collect();
            texts_in(text, data, &|field| has_marks.get(field) == Some(&true))
        }
        Syntax::Json(syntax) => {
            let values = values_in(&first_objects(syntax, &checks.columns.stated, data), &shape.fields, checks.columns);
            let strings = values.into_iter().filter(|(_, value)| value.starts_with(b"\""));
            strings.filter_map(|(field, string)| Some((field, json::unescape(string)?.into_owned()))).collect()
        }
        Syntax::Parquet(_) | Syntax::Whole(_) => Vec::new(),
    }
}

fn texts_in(text: &Text, data: &[u8], is_wanted: &dyn Fn(usize) -> bool) -> Vec<(usize, Vec<u8>)> {
    let (mut values, mut fields, mut buffer, mut start) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while start < data.len() {
        start = text.scan(data, start, &mut fields).next;
        let wanted = fields.iter().enumerate().filter(|&(place, _)| is_wanted(place));
        values.extend(wanted.map(|(place, field)| (place, value_of(text, data, field, &mut buffer).0.to_vec())));
    }
    values
}
