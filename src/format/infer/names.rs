//! Finding the column for each of a source's named fields, and checking what that leaves out.

use std::collections::HashSet;

use super::clues::Clues;
use super::rows::listed;
use crate::format::columns::{Columns, DISCARDED};
use crate::format::error::FormatErrorKind;
use crate::format::readings::Readings;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::Update;
use crate::schema::{Column, ColumnDefault};

/// Where a source's fields go.
#[derive(Default)]
pub struct Mapping {
    /// The column or variable that each feeds. Empty if unknown.
    pub fields: Vec<String>,
    /// The names of those that feed no column.
    pub left_out: Vec<String>,
    /// `name -> column`, for each that feeds a column of another name.
    pub renamed: Vec<String>,
}

impl Mapping {
    pub fn new(names: &[String], fields: Vec<String>) -> Mapping {
        let (left_out, fed): (Vec<_>, Vec<_>) =
            names.iter().zip(&fields).partition(|(_, field)| field.starts_with(DISCARDED));
        let renamed = fed.into_iter().filter(|(name, field)| name.trim() != *field);
        Mapping {
            left_out: left_out.into_iter().map(|(name, _)| name.clone()).collect(),
            renamed: renamed.map(|(name, field)| format!("{} -> {field}", listed([name]))).collect(),
            fields,
        }
    }
}

pub fn map_by_name(names: &[String], clues: &Clues<'_>) -> Result<Mapping, String> {
    let (columns, names) = (clues.columns, &clues.columns.told_apart(names)[..]);
    let field = |(place, name): (usize, &String)| match columns.fed_by(name) {
        Some(column) if column.default != ColumnDefault::Generated => column.name.clone(),
        None if columns.table.columns.is_empty() && !name.trim().is_empty() => {
            columns.mapped(name).unwrap_or(name.trim()).to_owned()
        }
        _ => format!("{DISCARDED}_{place}"),
    };
    let fields: Vec<String> = names.iter().enumerate().map(field).collect();
    let mut fed = HashSet::new();
    if let Some((twice, _)) = names.iter().zip(&fields).find(|(_, field)| !fed.insert(field.to_lowercase())) {
        return Err(format!(
            "the header row names {} twice; rename one, or name the fields with -H columns:",
            listed([twice])
        ));
    }
    let is_absent =
        |(_, from): &&(String, String)| !names.iter().any(|name| name.trim().eq_ignore_ascii_case(from.trim()));
    if let Some((column, from)) = clues.stated.column_map.iter().find(is_absent) {
        return Err(format!(
            "there is no field '{from}' for --column {column}={from}; the fields are {}",
            listed(names)
        ));
    }
    let unknown: Vec<&String> =
        names.iter().filter(|name| columns.fed_by(name).is_none() && !columns.table.columns.is_empty()).collect();
    let unfed: Vec<&String> =
        clues.needed().map(|column| &column.name).filter(|name| !fed.contains(&name.to_lowercase())).collect();
    if unknown.is_empty() || unfed.is_empty() {
        return Ok(Mapping::new(names, fields));
    }
    // With one field for each column and none out of place, the user's word makes it a matter of other names.
    let is_in_place =
        |list: &&Vec<String>| fields.iter().zip(*list).all(|(field, own)| field == own || field.starts_with(DISCARDED));
    match clues.fields_of_width(names.len()).filter(is_in_place) {
        Some(list) if clues.header_row() == Some(true) => Ok(Mapping::new(names, list.clone())),
        _ => Err(format!(
            "the table has no column for {}, and no field feeds {}; pair them with --column COLUMN=FIELD, \
             or say what each field is with -H columns:",
            listed(unknown),
            listed(unfed)
        )),
    }
}

/// Stops a load that would wipe a stored value, or lose a delete.
pub fn check_coverage(columns: &Columns, fed: &[&String], has_rows: bool) -> Result<(), String> {
    let table = &columns.table;
    if let Some(mark) =
        fed.iter().find(|field| columns.marks_deletes(field)).filter(|_| table.takes_deletes == Some(false))
    {
        return Err(format!(
            "the field {mark} marks deletes, but this table has no key to delete by; remove those rows, and the field"
        ));
    }
    if fed.is_empty() || !has_rows || !columns.guards_stored_values() {
        return Ok(());
    }
    let fed: HashSet<String> = fed.iter().map(|field| field.to_lowercase()).collect();
    let is_wiped = |column: &&Column| {
        matches!(column.default, ColumnDefault::None | ColumnDefault::Unknown)
            && !fed.contains(&column.name.to_lowercase())
    };
    match &columns.needed().filter(is_wiped).map(|column| &column.name).collect::<Vec<_>>()[..] {
        [] => Ok(()),
        wiped => Err(format!(
            "nothing feeds {}, so stored values would be wiped where a key exists; \
             pass -H partial_columns:true to keep them, or -H partial_columns:false to replace whole rows",
            listed(wiped.iter().copied())
        )),
    }
}

/// Stops if a source's own `names` have the mark of a delete, and the `fields` that the user has stated do not.
pub fn check_deletes_are_sent(columns: &Columns, names: &[String], fields: &[String]) -> Result<(), FormatErrorKind> {
    let has_mark = names.iter().any(|name| columns.marks_deletes(name));
    match has_mark && columns.are_stated() && columns.unsent_delete_mark(fields.iter()).is_some() {
        true => Err(FormatErrorKind::UnsentDelete { is_late: false }),
        false => Ok(()),
    }
}

/// The shape of a source whose fields are known: what its name adds, and how the server is told.
pub fn shape_of(syntax: Syntax, fields: Vec<String>, clues: &Clues<'_>) -> Result<Shape, String> {
    let columns = clues.columns;
    let is_fed = |column: &&String| fields.iter().any(|field| field.eq_ignore_ascii_case(column));
    let from_name: Vec<String> = clues.from_name.iter().filter(|column| !is_fed(column)).cloned().collect();
    if let Some(column) = from_name.first().filter(|_| fields.is_empty()) {
        return Err(format!(
            "{column} cannot be fed from the path while the other fields are unknown; name them with -H columns:"
        ));
    }
    let sent = [&fields[..], &from_name].concat();
    let cannot_be_text = |field: &String| {
        !columns.stated.trusts_server_casts
            && !columns.table.facts.casts_from_text
            && columns.stores(field).is_some_and(|column| column.kind.is_nested())
    };
    let mut readings = Readings { from_name, needs_json: sent.iter().any(cannot_be_text), ..Readings::default() };
    let mut header = columns.header(&sent).filter(|_| columns.stated.update != Update::Flexible);
    if let Some(dotted) = columns.unnameable(&sent) {
        if columns.has_expressions()
            || columns.stated.update == Update::Partial
            || sent.iter().any(|field| columns.marks_deletes(field))
        {
            return Err(format!(
                "Doris gives '{dotted}' no value in a load that has to name its columns; rename it without the dot"
            ));
        }
        // The keys of a JSON record need no header to find their columns.
        let is_padded = matches!(&syntax, Syntax::Text(text) if text.trailing_separator)
            || (sent.len() == 1 && !matches!(syntax, Syntax::Json(_)));
        readings.needs_json |= is_padded || !columns.are_assumed(&sent);
        header = None;
    }
    Ok(Shape { syntax, fields, columns: header, readings })
}

/// The server refuses a request that leaves out a column for which it has nothing to store.
pub fn check_required(columns: &Columns, shape: &Shape) -> Result<(), String> {
    let fed: HashSet<String> =
        shape.fields.iter().chain(&shape.readings.from_name).map(|field| field.to_lowercase()).collect();
    let is_lacked = |column: &&Column| {
        column.is_nullable == Some(false)
            && column.default == ColumnDefault::None
            && !fed.contains(&column.name.to_lowercase())
    };
    let is_whole_row = !fed.is_empty()
        && !columns.stated.has_delete_condition
        && !matches!(columns.stated.update, Update::Partial | Update::Flexible);
    match columns.needed().find(is_lacked).filter(|_| is_whole_row && !columns.are_stated()) {
        Some(column) => {
            Err(format!("nothing feeds '{}', which is NOT NULL and has no default; add it to the file", column.name))
        }
        None => Ok(()),
    }
}
