//! What keeps a table from being replaced, as far as that shows before anything is uploaded.

use crate::format::{Shape, Syntax};
use crate::load::{Input, Settings, is_pipe};
use crate::plan::Catalog;
use crate::problem::{Cause, Problem, excerpt};
use crate::schema::{Column, ColumnDefault, Table, quote_name};
use crate::table::statements::Partitions;

pub fn check_input(input: &Input<'_>) -> Result<(), Problem> {
    let is_piped = match input {
        Input::Paths(arguments) => arguments.iter().any(|argument| is_pipe(argument)),
        Input::Bytes(_) => false,
        Input::Reader(_) | Input::Sources(_) => true,
    };
    let why = "--replace needs files, since a pipe whose writer dies looks complete; write it to a file first";
    if is_piped { Err(Cause::Settings.says(why)) } else { Ok(()) }
}

/// The partitions that are to be replaced, as the table spells them. No name means all.
pub fn named_partitions(names: &[String], all: &Partitions) -> Result<Partitions, Problem> {
    let find = |name: &String| {
        let found = all.get_key_value(name).or_else(|| all.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)));
        found.map(|(name, id)| (name.clone(), id.clone())).ok_or_else(|| {
            let known = excerpt(all.keys().cloned().collect::<Vec<_>>().join(", ").as_bytes(), 200);
            let known = if all.is_empty() { "none" } else { &known };
            Cause::Server.says(format!("--replace names '{name}', but the table has no such partition; it has {known}"))
        })
    };
    if names.is_empty() { Ok(all.clone()) } else { names.iter().map(find).collect() }
}

/// The columns to copy from the staging table, as a list for SQL. The server makes the others.
pub fn copied_columns(table: &Table, catalog: &Catalog<'_>, settings: &Settings) -> Result<String, Problem> {
    if table.columns.iter().all(|column| column.default == ColumnDefault::Unknown) {
        let why = "--replace has to know the table's definition; give a frontend in --url, and grant the user SELECT";
        return Err(Cause::Server.says(why));
    }
    let mut shapes: Vec<&Shape> =
        catalog.readings.iter().filter_map(|reading| Some(&reading.get()?.wired.shape)).collect();
    shapes.dedup_by(|next, shape| std::ptr::eq(*next, *shape));
    let is_mark = |field: &&String| field.eq_ignore_ascii_case(table.facts.delete_mark);
    if let Some(mark) = shapes.iter().flat_map(|shape| &shape.fields).find(is_mark) {
        return Err(Cause::Data
            .says(format!("--replace takes no deletes, which {mark} marks; remove those rows and the field")));
    }
    let mut copied = Vec::new();
    for column in table.columns.iter().filter(|column| !column.is_hidden) {
        let is_copied = match column.default {
            ColumnDefault::Generated => false,
            ColumnDefault::AutoIncrement => is_fed(column, table, &shapes, settings)?,
            _ => true,
        };
        copied.extend(is_copied.then(|| quote_name(&column.name)));
    }
    Ok(copied.join(", "))
}

/// Ids that the staging table made up must not be copied: the table's own counter would give them out again.
fn is_fed(column: &Column, table: &Table, shapes: &[&Shape], settings: &Settings) -> Result<bool, Problem> {
    let is_named = |name: &String| name.eq_ignore_ascii_case(&column.name);
    let feeds = |shape: &&Shape| match (&settings.stated.columns, &shape.syntax) {
        (Some(stated), _) => Some(crate::schema::words(stated).any(|word| word.eq_ignore_ascii_case(&column.name))),
        // There the request names every column, whichever keys the records have.
        (None, Syntax::Json(_)) if table.facts.fills_missing_keys => None,
        _ if shape.fields.is_empty() => None,
        _ => Some(shape.fields.iter().chain(&shape.readings.from_name).any(is_named)),
    };
    let agreed = shapes.iter().map(feeds).reduce(|all, next| all.filter(|_| all == next));
    agreed.unwrap_or(Some(true)).ok_or_else(|| {
        Cause::Data.says(format!(
            "--replace has to know whether the input holds the auto-increment column '{}'; \
             name the fields that it holds with -H columns:",
            column.name
        ))
    })
}
