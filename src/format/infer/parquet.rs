//! Finding where the columns of a Parquet file go. Unlike the fields of text, they are only ever known by name.

use std::sync::Arc;

use super::caution::about_left_out;
use super::clues::Clues;
use super::inspection::Inspection;
use super::names::{check_coverage, check_deletes_are_sent, check_required, map_by_name, shape_of};
use super::readings::infer_readings;
use super::rows::listed;
use crate::format::columns::DISCARDED;
use crate::format::parquet::{Footer, Parquet, SharedBytes, first_strings};
use crate::format::readings::Readings;
use crate::format::shape::{Shape, Syntax};

/// Nothing is sent of it, so its columns do not matter.
pub fn without_rows() -> Inspection {
    let syntax = Syntax::Parquet(Parquet::default());
    let shape = Shape { syntax, fields: Vec::new(), columns: None, readings: Readings::default() };
    Inspection { shape, start: 0, wire_level: 0, how: String::new(), cautions: Vec::new() }
}

pub fn inspect_parquet(footer: &Arc<Footer>, file: &SharedBytes<'_>, clues: &Clues<'_>) -> Result<Inspection, String> {
    let (columns, names) = (clues.columns, footer.names().map(str::to_owned).collect::<Vec<_>>());
    let (mut how, mut cautions) = (String::new(), Vec::new());
    let fed: Vec<(usize, String)> = if columns.are_stated() {
        check_deletes_are_sent(columns, &names, &columns.positional)
            .map_err(|kind| format!("{kind}; {}", kind.remedy()))?;
        pick_stated(&names, clues)?
    } else {
        // Without its lists of fields, nothing is loaded by position.
        let mapping =
            map_by_name(&names, &Clues { field_lists: Vec::new(), from_name: clues.from_name.clone(), ..*clues })?;
        cautions.extend(about_left_out(&mapping));
        if !mapping.renamed.is_empty() {
            how = format!(" ({})", mapping.renamed.join(", "));
        }
        mapping.fields.into_iter().enumerate().filter(|(_, field)| !field.starts_with(DISCARDED)).collect()
    };
    if fed.is_empty() {
        return Err(format!("the table has no column for {}; pair them with --column COLUMN=FIELD", listed(&names)));
    }
    // Values that are read against a column have their zone checked there. Any other's would be dropped by the server.
    let is_unchecked = |field: &str| columns.stated.trusts_server_casts || columns.stores(field).is_none();
    let lacks_zone = |(column, field): &&(usize, String)| {
        columns.zone.is_none() && is_unchecked(field) && footer.has_instants(*column)
    };
    if let Some((column, _)) = fed.iter().find(lacks_zone) {
        return Err(format!(
            "{} holds times in UTC; name the zone to convert them to with --timezone",
            listed([&names[*column]])
        ));
    }
    let needs_reading = |field: &String| {
        clues.stated.infer
            && !is_unchecked(field)
            && columns.stores(field).is_some_and(|column| column.kind.is_number() || column.kind.is_date())
    };
    let mut strings = Vec::new();
    for (place, (column, _)) in fed.iter().enumerate().filter(|(_, (_, field))| needs_reading(field)) {
        strings.extend(first_strings(footer, file, *column).into_iter().map(|string| (place, string)));
    }
    let (names, fields) = fed.into_iter().map(|(column, field)| (names[column].clone(), field)).unzip();
    let mut shape = shape_of(Syntax::Parquet(Parquet { names }), fields, clues)?;
    if !strings.is_empty() {
        infer_readings(&mut shape, clues, &strings);
    }
    let fed: Vec<&String> = shape.fields.iter().chain(&shape.readings.from_name).collect();
    check_coverage(columns, &fed, true).and_then(|()| check_required(columns, &shape))?;
    Ok(Inspection { shape, start: 0, wire_level: 0, how, cautions })
}

/// The file's column for each field of `-H columns:`, but for those that its path gives.
fn pick_stated(names: &[String], clues: &Clues<'_>) -> Result<Vec<(usize, String)>, String> {
    let (columns, mut fed) = (clues.columns, Vec::new());
    for field in &columns.positional {
        let is_same = |name: &str| name.trim().to_lowercase() == field.to_lowercase();
        let is_paired = |name: &String| columns.mapped(name).is_some_and(is_same);
        let is_named = |name: &String| is_same(name) || (columns.marks_deletes(name) && columns.marks_deletes(field));
        let places =
            |test: &dyn Fn(&String) -> bool| (0..names.len()).filter(|&place| test(&names[place])).collect::<Vec<_>>();
        match Some(places(&is_paired)).filter(|paired| !paired.is_empty()).unwrap_or_else(|| places(&is_named))[..] {
            [column] => fed.push((column, field.clone())),
            [] if clues.from_name.iter().any(|name| is_same(name)) => {}
            [] => {
                return Err(format!("-H columns: names {}, but the file has only {}", listed([field]), listed(names)));
            }
            _ => return Err(format!("the file has two columns named {}; export it with one", listed([field]))),
        }
    }
    Ok(fed)
}
