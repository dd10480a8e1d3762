//! Profiling the sources, and turning what they and their paths hold into typed fields.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;

use super::names::{Names, stated_names};
use super::parquet::common_type;
use super::scan::Scan;
use super::sources::Sorted;
use crate::format::{Choice, Columns, FIELDS_MAX, FileMarks, Profile, Profiles, Stated, choose, profile_of};
use crate::input::Source;
use crate::problem::{Cause, Problem, printable};
use crate::schema::{Column, ColumnType, Table, legal_name, told_apart};
use crate::table::definition::{Field, TEXT};

pub struct Found {
    pub fields: Vec<Field>,
    /// Some source goes by position, so the fields have to keep their order.
    pub is_positional: bool,
    pub needs_close_look: bool,
    pub needs_dry_run: bool,
    /// What the user should know about the names and the types.
    pub notes: Vec<String>,
}

fn table_of_text(columns: &[String], delete_mark: &'static str) -> Table {
    let mut table =
        Table { columns: columns.iter().map(|name| Column::new(name, "STRING")).collect(), ..Table::default() };
    table.facts.delete_mark = delete_mark;
    table
}

pub fn find(scan: Scan<'_>, sorted: &Sorted<'_>, looks_closely: bool) -> Result<Found, Problem> {
    let stated = &scan.settings.stated;
    let keys = scan.profile(Table::default(), stated.for_profile(), &sorted.json, looks_closely)?;
    let mut lists: Vec<Vec<String>> = sorted.headers.iter().map(|names| told_apart(names)).collect();
    let numbered =
        sorted.unnamed_width.filter(|_| lists.is_empty()).map(|width| (1..=width).map(|place| format!("c{place}")));
    lists.extend(numbered.map(Iterator::collect));
    lists.push(keys.fields.iter().map(|(key, _)| key.clone()).collect());
    lists.extend(sorted.declared.iter().map(|declared| declared.names.clone()));
    let listed = stated.columns.as_deref().map(stated_names).transpose()?;
    check_fields(listed.iter().chain(&lists).flatten(), !scan.settings.config.key.is_empty())?;
    let mut names = listed.clone().map_or_else(|| Names::new(&lists, stated), Names::exactly);

    let for_text = Stated { column_map: stated.column_map.clone(), ..stated.for_profile() };
    let mut profiles = Profiles::default();
    if !sorted.text.is_empty() {
        profiles = scan.profile(table_of_text(&names.columns, "__op"), for_text, &sorted.text, looks_closely)?;
    }
    for (key, profile) in &keys.fields {
        names.column_of(key).into_iter().for_each(|column| profiles.add(column, profile));
    }
    profiles.records += keys.records;
    add_path_fields(&mut names, &mut profiles, sorted.text.iter().chain(&sorted.json).chain(&sorted.parquet), stated)?;
    if names.columns.is_empty() || (profiles.records == 0 && sorted.headers.is_empty() && sorted.declared.is_empty()) {
        return Err(Cause::Data.says("the input has no record to infer a table from"));
    }

    let marks = FileMarks::new(profiles.fields.iter().map(|(_, profile)| profile), stated.decimal, &sorted.separators);
    let changes = names.changes();
    let mut found = Found {
        fields: Vec::new(),
        is_positional: listed.is_none() && sorted.unnamed_width.is_some(),
        needs_close_look: false,
        needs_dry_run: !sorted.parquet.is_empty() || !stated.date_formats.is_empty() || stated.decimal.is_some(),
        notes: Vec::from_iter((!changes.is_empty()).then(|| format!("column names: {}", changes.join(", ")))),
    };
    let declared = declared_types(sorted, &names);
    for name in names.columns {
        let profile = profiles.get(&name).cloned().unwrap_or_default();
        let is_source_name = stated.filename_column.as_ref().is_some_and(|column| column.eq_ignore_ascii_case(&name));
        let choice = if is_source_name { Choice::of(TEXT) } else { choose(&profile, marks) };
        found.needs_close_look |= choice.needs_close_look;
        found.needs_dry_run |= choice.depends_on_reading;
        found
            .notes
            .extend(choice.advice.map(|advice| format!("the column {} will be text: {advice}", printable(&name))));
        let has_null =
            profile.has_null || profile.count < profiles.records || (profile.has_blank && !choice.kind.is_text());
        let kind = match declared.get(&name.to_lowercase()) {
            Some(declared) if profiles.get(&name).is_none() => declared.clone(),
            Some(declared) => common_type(choice.kind, declared),
            None => choice.kind,
        };
        let is_measured = !declared.contains_key(&name.to_lowercase());
        found.fields.push(Field { name, kind, has_null, bytes_max: profile.bytes_max, is_measured });
    }
    Ok(found)
}

/// By column, in lower case.
fn declared_types(sorted: &Sorted<'_>, names: &Names) -> HashMap<String, ColumnType> {
    let mut types: HashMap<String, ColumnType> = HashMap::new();
    for (field, kind) in sorted.declared.iter().flat_map(|declared| declared.names.iter().zip(&declared.kinds)) {
        let column = names.column_of(field).unwrap_or(field).to_lowercase();
        let known = types.remove(&column).unwrap_or_else(|| kind.clone());
        types.insert(column, common_type(known, kind));
    }
    types
}

fn check_fields<'f>(fields: impl Iterator<Item = &'f String>, has_key: bool) -> Result<(), Problem> {
    let fields: HashSet<&String> = fields.collect();
    match fields.iter().find(|field| Columns::is_delete_mark(field)) {
        _ if fields.len() > FIELDS_MAX => Err(Cause::Data
            .says(format!("the input has over {FIELDS_MAX} fields or keys, which is more than a table has columns"))),
        Some(mark) if !has_key => {
            Err(Cause::Data.says(format!("the field {mark} marks deletes, so the table needs a --key")))
        }
        _ => Ok(()),
    }
}

/// Adds `--filename-column` and the `key=value` folders, with the values that they give.
fn add_path_fields<'s>(
    names: &mut Names,
    profiles: &mut Profiles,
    sources: impl Iterator<Item = &'s Source<'s>> + Clone,
    stated: &Stated,
) -> Result<(), Problem> {
    for source in sources.clone() {
        let folders = source.name.rsplit_once(std::path::is_separator).map_or("", |(folders, _)| folders);
        for (key, _) in folders.split(std::path::is_separator).filter_map(|folder| folder.split_once('=')) {
            let key = percent_decode_str(key).decode_utf8_lossy();
            if names.column_of(&key).is_none() {
                names.add(&key, legal_name(&key));
            }
        }
    }
    stated.filename_column.iter().for_each(|column| names.add(column, column.clone()));
    let for_paths = Stated { filename_column: stated.filename_column.clone(), ..stated.for_profile() };
    let columns = Columns::new(table_of_text(&names.columns, ""), for_paths, None)?;
    // A field that every record has takes nothing from the path.
    let is_own = |(_, profile): &&(String, Profile)| profile.count >= profiles.records;
    let own: HashSet<String> = profiles.fields.iter().filter(is_own).map(|(name, _)| name.clone()).collect();
    for (column, value) in
        sources.flat_map(|source| columns.fed_by_path(&source.name)).filter(|(column, _)| !own.contains(column))
    {
        let mut profile = profile_of(&column, stated, [value.as_deref()]);
        profile.count = profiles.records;
        profiles.add(&column, &profile);
    }
    Ok(())
}
