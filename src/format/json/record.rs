//! One JSON object as a row: its values found, checked against their columns, and written anew if need be.

use std::ops::Range;

use super::keys::{Keys, Route};
use crate::format::columns::Columns;
use crate::format::error::FormatErrorKind;
use crate::format::readings::Readings;
use crate::format::stated::Update;
use crate::format::writer::{Destination, RecordWriter, append_on_one_line, bad_value};
use crate::schema::{Column, ColumnDefault};
use crate::value::json::{self, Flags, after};
use crate::value::{Carrier, Input, Reading, Rule, ValueError};

/// What a record without a field's key means.
#[derive(Clone, PartialEq, Eq)]
enum Missing {
    /// The server does the right thing by itself.
    Leave,
    Default(String),
    /// The `nth` value that the source's name gives.
    FromName(usize),
    Bad(ValueError),
}

/// The value last found for a field.
#[derive(Clone, Default)]
struct Slot {
    /// The number of the record that it is from.
    record: u64,
    value: Range<usize>,
    is_exact: bool,
    is_safe: bool,
}

pub struct Records<'a> {
    pub writer: RecordWriter<'a>,
    pub keys: Keys<'a>,
    /// The fields, the columns from the source's name, and then the withheld ones.
    names: Vec<&'a String>,
    /// Otherwise the server matches the keys by itself.
    knows_fields: bool,
    /// The place in `names` of the mark of a delete, if that is withheld.
    withheld_mark: Option<usize>,
    slots: Vec<Slot>,
    /// One for each of the writer's destinations.
    missing: Vec<Missing>,
    /// How many of them need something done.
    required: usize,
    record: u64,
    /// For each entry of `Keys::paths`, the last record that had its key.
    paths_followed: Vec<u64>,
    /// The field for which a key was last passed over, since another is spelled exactly like it.
    pub shadowed: Option<&'a String>,
}

/// What reading an object has found.
#[derive(Clone, Copy, Default)]
pub struct Found {
    fields: usize,
    required: usize,
    needs_rewriting: bool,
    repeated: Option<usize>,
    withheld: Option<usize>,
}

impl<'a> Records<'a> {
    pub fn new(fields: &'a [String], readings: &'a Readings, writer: RecordWriter<'a>) -> Records<'a> {
        let columns = writer.columns;
        let mut names: Vec<&String> = fields.iter().chain(&readings.from_name).chain(&readings.withheld).collect();
        let knows_fields = !names.is_empty();
        if knows_fields {
            names.extend(columns.unsent_delete_mark(names.iter().copied()));
        } else if !columns.server_finds_delete_mark() {
            names.extend(columns.unsent_delete_mark(columns.positional.iter()));
        }
        let withheld_mark = (fields.len()..names.len()).find(|&field| columns.marks_deletes(names[field]));
        let fills = columns.table.facts.fills_missing_keys;
        let missing_of = |(field, destination): (usize, &Destination)| {
            let column = names.get(field).and_then(|name| columns.stores(name));
            match (columns.stated.update, column.map_or(&ColumnDefault::Unknown, |column| &column.default)) {
                _ if !knows_fields => Missing::Leave,
                _ if field >= fields.len() => Missing::FromName(field - fields.len()),
                (Update::Flexible, _) => Missing::Leave,
                (_, ColumnDefault::Value(default)) if columns.marks_deletes(names[field]) => {
                    Missing::Default(default.clone())
                }
                (Update::Partial, _) => Missing::Bad(ValueError::OtherKeys),
                (_, ColumnDefault::Value(default)) if !fills => Missing::Default(default.clone()),
                (_, ColumnDefault::Computed | ColumnDefault::AutoIncrement) if !fills => {
                    Missing::Bad(ValueError::MissingKey)
                }
                (_, ColumnDefault::None) if destination.refuses_null() => Missing::Bad(ValueError::Null),
                (_, ColumnDefault::None) if columns.guards_stored_values() && !columns.stated.has_delete_condition => {
                    Missing::Bad(ValueError::WouldWipe)
                }
                _ => Missing::Leave,
            }
        };
        let missing: Vec<Missing> = writer.destinations.iter().enumerate().map(missing_of).collect();
        let keys = Keys::new(names.iter().copied(), withheld_mark, columns);
        Records {
            paths_followed: vec![0; keys.paths.len()],
            keys,
            slots: vec![Slot::default(); names.len()],
            required: missing.iter().filter(|missing| **missing != Missing::Leave).count(),
            writer,
            names,
            knows_fields,
            withheld_mark,
            missing,
            record: 0,
            shadowed: None,
        }
    }

    /// Finds the values of the object that `text` starts with, and gives its length. `None` if it is malformed.
    #[inline]
    pub fn read(&mut self, text: &[u8]) -> Option<(Found, usize)> {
        self.record += 1;
        let mut found = Found { needs_rewriting: !self.keys.match_servers(), ..Found::default() };
        let mut place = 0;
        let rest = json::items(text, *b"{}", |member| {
            let (route, after_key) = self.keys.read(place, member)?;
            place += 1;
            let onwards = after(b':', after_key)?;
            let mut flags = Flags::default();
            let rest = json::skip_value_noting(onwards, &mut flags)?;
            let value = text.len() - onwards.len()..text.len() - rest.len();
            match route {
                Route::Exact(field) => self.fill(field, text, value, flags, true, &mut found),
                Route::Escaped(field) => {
                    found.needs_rewriting = true;
                    self.fill(field, text, value, flags, true, &mut found);
                }
                Route::Alike(field) => self.fill(field, text, value, flags, false, &mut found),
                Route::Paths(entry) => self.follow_paths(entry, text, value, &mut found),
                Route::LeftOut | Route::Unpicked => {}
            }
            Some(rest)
        })?;
        let length = text.len() - rest.len();
        for index in 0..self.keys.whole.len() {
            self.fill(self.keys.whole[index], text, 0..length, Flags::ALL, false, &mut found);
        }
        Some((found, length))
    }

    fn follow_paths(&mut self, entry: usize, text: &[u8], value: Range<usize>, found: &mut Found) {
        let is_repeated = std::mem::replace(&mut self.paths_followed[entry], self.record) == self.record;
        for index in 0..self.keys.paths[entry].len() {
            let (field, path) = &self.keys.paths[entry][index];
            let (field, within) = (*field, &text[value.clone()]);
            let selected = path.select(within);
            if is_repeated || selected.is_some_and(|selected| path.is_repeated_after(selected, within)) {
                found.repeated = Some(field);
            }
            match selected {
                Some(selected) => {
                    let start = selected.as_ptr().addr() - text.as_ptr().addr();
                    self.fill(field, text, start..start + selected.len(), Flags::ALL, false, found);
                }
                // A message about the field has to show something from this record.
                None if self.slots[field].record != self.record => self.slots[field].value = value.clone(),
                None => {}
            }
        }
    }

    #[inline(always)]
    fn fill(
        &mut self,
        field: usize,
        text: &[u8],
        value: Range<usize>,
        flags: Flags,
        is_exact: bool,
        found: &mut Found,
    ) {
        let Some(destination) = self.writer.destinations.get(field) else {
            return self.fill_withheld(field, text, value, found);
        };
        let slot = &mut self.slots[field];
        if slot.record == self.record {
            found.needs_rewriting = true;
            // Of two keys that differ in spelling, the one that is spelled like the column holds the value.
            if slot.is_exact == is_exact {
                found.repeated = Some(field);
            } else {
                self.shadowed = Some(self.names[field]);
            }
            if slot.is_exact || !is_exact {
                return;
            }
        } else {
            found.fields += 1;
            found.required += usize::from(!matches!(self.missing[field], Missing::Leave));
        }
        let is_safe = is_safe(destination, &text[value.start..], value.len(), flags, &self.writer.columns.stated.null);
        found.needs_rewriting |= !(is_safe & is_exact);
        (slot.record, slot.value.start, slot.value.end) = (self.record, value.start, value.end);
        (slot.is_exact, slot.is_safe) = (is_exact, is_safe);
    }

    fn fill_withheld(&mut self, field: usize, text: &[u8], value: Range<usize>, found: &mut Found) {
        // A record that says it is no delete loads the same without saying so.
        if Some(field) == self.withheld_mark && !may_delete(self.writer.columns, &text[value.clone()]) {
            found.needs_rewriting |= text[value] != *b"0";
            return;
        }
        found.withheld = Some(field);
        self.slots[field].value = value;
    }

    pub fn knows_fields(&self) -> bool {
        self.knows_fields
    }

    /// Whether the object that was just read can go as it is.
    #[inline]
    pub fn is_clean(&self, found: Found) -> bool {
        let is_whole = found.fields > 0 && found.required == self.required;
        found.withheld.is_none() && (!self.knows_fields || (is_whole && !found.needs_rewriting))
    }

    /// The fields that the object just read has a value for, withheld ones apart.
    pub fn values<'d>(&self, object: &'d [u8]) -> impl Iterator<Item = (usize, &'d [u8])> {
        let filled = self.slots.iter().enumerate().filter(|(_, slot)| slot.record == self.record);
        filled.map(|(field, slot)| (field, &object[slot.value.clone()]))
    }

    /// Appends the object that was just read, as a line.
    pub fn write(&mut self, object: &[u8], found: Found) -> Result<(), FormatErrorKind> {
        if self.is_clean(found) {
            append_on_one_line(&mut self.writer.output, object);
            self.writer.output.push(b'\n');
            return Ok(());
        }
        let start = self.writer.begin();
        self.write_members(object, found).inspect_err(|_| self.writer.undo(start))
    }

    fn write_members(&mut self, object: &[u8], found: Found) -> Result<(), FormatErrorKind> {
        let stated = &self.writer.columns.stated;
        if found.withheld.is_some() && found.withheld == self.withheld_mark {
            let is_by_key = self.knows_fields && stated.jsonpaths.is_none() && !self.writer.columns.are_stated();
            return Err(FormatErrorKind::UnsentDelete { is_late: is_by_key });
        }
        let late = if stated.update == Update::Partial { ValueError::OtherKeys } else { ValueError::LateKey };
        let repeated =
            found.repeated.filter(|_| !stated.trusts_server_casts).map(|field| (field, ValueError::RepeatedKey));
        if let Some((field, error)) = found.withheld.map(|field| (field, late)).or(repeated) {
            return Err(self.bad(field, Input::Json(&object[self.slots[field].value.clone()]), error));
        }
        if found.fields == 0 {
            return Err(FormatErrorKind::NoMatchingKey);
        }
        for field in 0..self.missing.len() {
            let slot = &self.slots[field];
            let value = || &object[slot.value.clone()];
            match &self.missing[field] {
                _ if slot.record == self.record && slot.is_safe => self.writer.push_safe_member(field, value()),
                _ if slot.record == self.record => {
                    let is_null = is_null_word(&self.writer.destinations[field], value(), &stated.null);
                    self.writer.push(field, if is_null { Input::Null } else { Input::Json(value()) })?;
                }
                Missing::Leave => {}
                Missing::Bad(ValueError::WouldWipe) if self.is_delete(object) => {}
                Missing::Default(default) => self.writer.push_default(field, default)?,
                Missing::FromName(nth) => self.writer.push_from_name(*nth)?,
                Missing::Bad(error) => return Err(self.bad(field, Input::Null, error.clone())),
            }
        }
        self.writer.end_object();
        Ok(())
    }

    fn is_delete(&self, object: &[u8]) -> bool {
        let columns = self.writer.columns;
        self.values(object).any(|(field, value)| columns.marks_deletes(self.names[field]) && may_delete(columns, value))
    }

    fn bad(&self, field: usize, input: Input<'_>, error: ValueError) -> FormatErrorKind {
        let name = self.names[field];
        bad_value(self.writer.columns.find(name).unwrap_or(&Column::new(name, "of unknown type")), input, error)
    }
}

/// Whether this value of the mark of a delete says anything but that the row is to be written.
pub fn may_delete(columns: &Columns, value: &[u8]) -> bool {
    let spells_no_delete = || {
        let (rule, mut spelled) = (Rule::new(columns.delete_mark.clone(), false, Reading::default()), Vec::new());
        rule.spell(Input::Json(value), Carrier::Json, &mut spelled).is_ok() && spelled != b"1"
    };
    // Debezium gives the key a letter: for create, read, update, or `d` for delete.
    value == b"1" || !(matches!(value, b"0" | br#""c""# | br#""r""# | br#""u""#) || spells_no_delete())
}

/// `--null` applies to a string unless its column is one of text, as it does to a quoted field.
#[inline(always)]
fn is_null_word(destination: &Destination, value: &[u8], nulls: &[String]) -> bool {
    let is_string_of = |null: &String| matches!(value, [b'"', text @ .., b'"'] if text == null.as_bytes());
    !nulls.is_empty() && !destination.is_text && nulls.iter().any(is_string_of)
}

/// Whether the value at the start of `onwards` is in its safe spelling.
#[inline(always)]
fn is_safe(destination: &Destination, onwards: &[u8], length: usize, flags: Flags, nulls: &[String]) -> bool {
    !is_null_word(destination, &onwards[..length], nulls)
        && destination.rule.as_ref().is_none_or(|rule| rule.keeps_json(onwards, length, flags))
}
