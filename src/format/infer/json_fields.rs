//! Choosing the columns that a request for JSON records names, from the keys that the first ones have.

use super::clues::Clues;
use super::names::{check_coverage, shape_of};
use super::rows::listed;
use crate::bits;
use crate::format::columns::{Columns, DISCARDED};
use crate::format::json::{Json, JsonPath, Layout, Records, may_delete, rows_at};
use crate::format::readings::Readings;
use crate::format::shape::{Shape, Syntax};
use crate::format::stated::{Stated, Update};
use crate::format::wire::Wire;
use crate::format::writer::RecordWriter;
use crate::schema::ColumnDefault;
use crate::value::json;

/// The well-formed rows of a sample.
pub fn first_objects<'d>(syntax: &Json, stated: &Stated, mut rest: &'d [u8]) -> Vec<&'d [u8]> {
    let (root, mut objects) = (syntax.root_in_records(stated), Vec::new());
    while let Some(at) =
        bits::find_any(rest, [b'{', b']']).filter(|&at| rest[at] == b'{' || syntax.enclosed_at.is_none())
    {
        let record = &rest[at..];
        rest = match json::skip_value(record) {
            Some(after) => {
                let record = json::before(record, after);
                objects
                    .extend(root.as_ref().map_or(Some(vec![record]), |root| rows_at(root, record)).unwrap_or_default());
                after
            }
            None if syntax.layout == Layout::Lines => {
                bits::find(record, &syntax.delimiter).map_or(&[], |end| &record[end..])
            }
            None => break,
        };
        rest = rest.strip_prefix(b"]").filter(|_| syntax.enclosed_at.is_none()).unwrap_or(rest);
    }
    objects
}

/// Each value that `objects` have for one of `fields`, with the number of that field.
pub fn values_in<'d>(objects: &[&'d [u8]], fields: &[String], columns: &Columns) -> Vec<(usize, &'d [u8])> {
    let (readings, wire) = (Readings::default(), Wire::json());
    let mut records = Records::new(fields, &readings, RecordWriter::new(fields, &readings, columns, &wire, false));
    let mut values = Vec::new();
    for object in objects {
        if records.read(object).is_some() {
            values.extend(records.values(object));
        }
    }
    values
}

fn keys_of(object: &[u8]) -> Vec<String> {
    let mut keys = Vec::new();
    json::members(object, |key, _| {
        keys.push(String::from_utf8_lossy(&json::unescape(key).unwrap_or_default()).into_owned())
    });
    keys
}

/// The shape, how the keys are mapped, and what to warn of.
pub fn shape_of_json(
    syntax: Json,
    objects: &[&[u8]],
    clues: &Clues<'_>,
) -> Result<(Shape, String, Vec<String>), String> {
    let Clues { stated, columns, .. } = *clues;
    let first_keys = objects.first().map(|object| keys_of(object)).unwrap_or_default();
    if syntax.by_path {
        let shape = Shape {
            syntax: Syntax::Json(syntax),
            fields: Vec::new(),
            columns: stated.columns.clone(),
            readings: Readings::default(),
        };
        return Ok((shape, String::new(), Vec::new()));
    }
    let listed_paths = stated.jsonpaths.as_deref().and_then(JsonPath::parse_list);
    let is_by_key = listed_paths.is_none() && !columns.are_stated();
    let candidates = match &listed_paths {
        Some(paths) => {
            let fields = clues.fields_of_width(paths.len()).unwrap_or(&clues.field_lists[0]);
            // Names that the user has stated stay, since an expression may use them.
            fields[..if columns.are_stated() { fields.len() } else { fields.len().min(paths.len()) }].to_vec()
        }
        None if columns.are_stated() => columns.positional.clone(),
        None => by_key(&first_keys, clues)?,
    };
    let mut is_seen = vec![false; candidates.len()];
    let surveyed = if stated.update == Update::Partial { &objects[..objects.len().min(1)] } else { objects };
    let values = values_in(surveyed, &candidates, columns);
    values.iter().for_each(|&(field, _)| is_seen[field] = true);

    let (mut fields, mut withheld, mut fed, mut unfed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (name, &is_seen) in candidates.iter().zip(&is_seen) {
        let is_from_name = is_by_key && clues.from_name.contains(name);
        let is_left_to_server = |default: &ColumnDefault| {
            !columns.table.facts.fills_missing_keys
                && matches!(default, ColumnDefault::Computed | ColumnDefault::AutoIncrement)
        };
        let is_withheld = is_by_key
            && !is_seen
            && match stated.update {
                Update::Partial => true,
                Update::Flexible => false,
                _ => {
                    columns.marks_deletes(name)
                        || columns.find(name).is_some_and(|column| is_left_to_server(&column.default))
                }
            };
        match () {
            () if is_from_name => {}
            () if is_withheld => withheld.push(name.clone()),
            () => fields.push(name.clone()),
        }
        match () {
            () if is_seen || is_from_name => fed.push(name),
            () if is_withheld || name.starts_with(DISCARDED) || columns.marks_deletes(name) => {}
            () => unfed.push(name),
        }
    }
    // A delete wipes nothing. Any later record is checked by itself, where the columns' defaults are known.
    let mark = candidates.iter().position(|name| columns.marks_deletes(name));
    let deletes = values.iter().filter(|&&(field, value)| Some(field) == mark && may_delete(columns, value)).count();
    let only_deletes =
        deletes == objects.len() && columns.needed().all(|column| column.default != ColumnDefault::Unknown);
    check_coverage(columns, &fed, !objects.is_empty() && !only_deletes)?;
    let mut shape = shape_of(Syntax::Json(syntax), fields, clues)?;
    shape.readings.withheld = withheld;

    let unknown: Vec<&String> = first_keys.iter().filter(|key| !columns.knows(key)).collect();
    let caution = match () {
        () if shape.fields.is_empty() && first_keys.iter().any(|key| *key != key.to_lowercase()) => {
            Some("a key that differs from its column in letter case is not loaded".to_owned())
        }
        () if unfed.is_empty() || objects.is_empty() => None,
        () if listed_paths.is_some() => {
            Some(format!("jsonpaths selects nothing for {} in the first records", listed(unfed)))
        }
        () if !unknown.is_empty() || !stated.column_map.is_empty() => Some(format!(
            "the first records have no key for {}, and no column is named {}; --column COLUMN=KEY can pair them",
            listed(unfed),
            listed(unknown)
        )),
        () => None,
    };
    let by_name = first_keys.iter().filter(|_| is_by_key).filter_map(|key| Some((key, &columns.fed_by(key)?.name)));
    let by_name =
        by_name.filter(|(key, column)| key != column && columns.mapped(key).is_none() && !first_keys.contains(column));
    let by_flag = stated.column_map.iter().map(|(column, from)| (from, column));
    let renamed: Vec<String> =
        by_name.chain(by_flag).map(|(key, column)| format!("{} -> {column}", listed([key]))).collect();
    let how = if renamed.is_empty() { String::new() } else { format!(", keys mapped ({})", renamed.join(", ")) };
    Ok((shape, how, caution.into_iter().collect()))
}

/// All that a key could feed. Empty if the server has to match the keys by itself.
fn by_key(first_keys: &[String], clues: &Clues<'_>) -> Result<Vec<String>, String> {
    let Clues { stated, columns, .. } = *clues;
    let mark =
        Some(columns.table.facts.delete_mark).filter(|mark| columns.marks_deletes(mark) && !columns.is_computed(mark));
    if !columns.positional.is_empty() {
        let loadable = columns.visible().filter(|column| column.default != ColumnDefault::Generated);
        return Ok(loadable.map(|column| column.name.as_str()).chain(mark).map(str::to_owned).collect());
    }
    if stated.update == Update::Partial {
        return Ok(first_keys.iter().map(|key| columns.find(key).map_or(key, |column| &column.name).clone()).collect());
    }
    let is_found = |key: &str| columns.server_finds_delete_mark() && (stated.hidden_columns || mark == Some(key));
    let is_lost = |key: &&String| columns.marks_deletes(key) && !is_found(key);
    match first_keys.iter().find(is_lost).or(stated.column_map.first().map(|(_, from)| from)) {
        Some(key) => Err(format!(
            "the key '{key}' needs the table's columns; give a frontend in --url, or name them with -H columns:"
        )),
        None => Ok(Vec::new()),
    }
}
