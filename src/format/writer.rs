//! Writing records for the wire a value at a time, each checked against its column. Every format ends here.

use std::cell::Cell;

use super::columns::{Columns, DISCARDED};
use super::error::{BadValue, FormatErrorKind};
use super::readings::Readings;
use super::stated::{DecimalMark, Dialect, Stated};
use super::wire::Wire;
use crate::bits::append;
use crate::problem::excerpt;
use crate::schema::{Column, ColumnDefault, ColumnType};
use crate::value::{BinarySource, Carrier, DateReading, Form, Input, Marks, Quick, Reading, Rule, ValueError, json};

/// NULL in delimited text, to both servers.
pub const NULL: &[u8] = br"\N";

/// Values up to this long leave a field blank, so that NULLs stay on the fast path and the first real value does not.
pub const BLANK_BYTES_MAX: usize = NULL.len();

/// Where one field goes.
pub struct Destination {
    /// `None` if its values are not read against a column.
    pub rule: Option<Rule>,
    /// Whether it is stored as text, or may be.
    pub is_text: bool,
    /// `"name":` for a JSON record. Empty if the field is left out.
    pub key: Vec<u8>,
    /// It is text, and no value has yet shown whether the file wraps it in quotes.
    pub is_blank: Cell<bool>,
}

impl Destination {
    pub fn quick(&self) -> Quick {
        let limit = |bytes_max: usize| if self.is_blank.get() { bytes_max.min(BLANK_BYTES_MAX) } else { bytes_max };
        match self.rule.as_ref().map_or(Quick::ANY_TEXT, |rule| rule.quick) {
            Quick::Text { bytes_max } => Quick::Text { bytes_max: limit(bytes_max) },
            Quick::PaddedText { bytes_max } => Quick::PaddedText { bytes_max: limit(bytes_max) },
            quick => quick,
        }
    }

    pub fn refuses_null(&self) -> bool {
        self.rule.as_ref().is_some_and(|rule| rule.refuses_null)
    }

    pub fn is_left_out(&self) -> bool {
        self.key.is_empty()
    }
}

pub struct RecordWriter<'a> {
    pub columns: &'a Columns,
    pub wire: &'a Wire,
    /// One for each field, and then for each column that the source's name feeds.
    pub destinations: Vec<Destination>,
    from_name: &'a [String],
    /// Their values for the current source.
    name_values: Vec<Option<Vec<u8>>>,
    /// Whether an empty field ends each record.
    is_padded: bool,
    spelled: Vec<u8>,
    pub output: Vec<u8>,
    /// Values that `--round` has changed.
    pub rounded: u64,
}

fn rule_for(column: &Column, field: &str, readings: &Readings, columns: &Columns, has_deletes: bool) -> Rule {
    let Stated { date_formats, decimal, dialect, round, .. } = &columns.stated;
    let formats_for = |wanted: Option<&Column>| -> Vec<_> {
        let meant =
            date_formats.iter().filter(|(name, _)| name.as_ref().map(|name| columns.find(name)) == wanted.map(Some));
        meant.map(|(_, format)| format.clone()).collect()
    };
    let own_formats = Some(formats_for(Some(column))).filter(|formats| !formats.is_empty());
    let facts = columns.table.facts;
    let is_among = |fields: &[String]| fields.iter().any(|other| other == field);
    let reading = Reading {
        marks: match decimal {
            Some(DecimalMark::Comma) => Marks::Comma,
            Some(DecimalMark::Point) => Marks::Point,
            // What a file shows says nothing about the name of its folder.
            None if is_among(&readings.from_name) => Marks::Plain,
            None if is_among(&readings.ungrouped) => Marks::BareComma,
            None => readings.marks,
        },
        takes_clear_groups: columns.stated.infer && !readings.is_draft,
        dates: DateReading {
            are_formats_shared: own_formats.is_none()
                && !date_formats.is_empty()
                && columns.visible().filter(|column| column.kind.is_date()).nth(1).is_some(),
            formats: own_formats.unwrap_or_else(|| formats_for(None)),
            order: readings.day_orders.get(field).copied(),
            order_marks: readings.day_marks.get(field).cloned(),
        },
        binary: match dialect {
            Some(Dialect::Plain) => BinarySource::ServerForm,
            Some(dialect) if dialect.is_mysql() => BinarySource::Raw,
            _ => BinarySource::Unstated,
        },
        zone: columns.zone.clone(),
        is_unique_key: column.is_key && columns.table.last_row_wins == Some(true),
        may_round: *round,
        facts,
    };
    let refuses_null = match column.default {
        ColumnDefault::AutoIncrement => !facts.generates_ids_for_null,
        // A row that deletes needs only its key. The server refuses a NULL in any other, and says so.
        _ if has_deletes && !column.is_key && column.kind != ColumnType::DeleteMark => false,
        _ => column.is_nullable == Some(false),
    };
    Rule::new(column.clone(), refuses_null, reading)
}

impl<'a> RecordWriter<'a> {
    pub fn new(
        fields: &[String],
        readings: &'a Readings,
        columns: &'a Columns,
        wire: &'a Wire,
        has_spare_field: bool,
    ) -> RecordWriter<'a> {
        let stated = &columns.stated;
        let has_deletes = stated.has_delete_condition
            || columns.is_computed(columns.table.facts.delete_mark)
            || fields.iter().any(|field| columns.marks_deletes(field));
        let destination = |field: &String| {
            let column = columns.stores(field);
            let checked = column.filter(|column| !stated.trusts_server_casts || column.kind == ColumnType::DeleteMark);
            let mut key = Vec::new();
            if !field.starts_with(DISCARDED) {
                json::write_string(field.as_bytes(), &mut key);
                key.push(b':');
            }
            let rule = checked.map(|column| rule_for(column, field, readings, columns, has_deletes));
            Destination {
                rule,
                is_text: column.is_none_or(|column| column.kind.is_text()),
                key,
                is_blank: Cell::new(readings.blank.contains(field)),
            }
        };
        RecordWriter {
            columns,
            wire,
            destinations: fields.iter().chain(&readings.from_name).map(destination).collect(),
            from_name: &readings.from_name,
            name_values: vec![None; readings.from_name.len()],
            is_padded: has_spare_field || wire.pads,
            spelled: Vec::new(),
            output: Vec::new(),
            rounded: 0,
        }
    }

    pub fn count_blank_fields(&self) -> usize {
        self.destinations.iter().filter(|destination| destination.is_blank.get()).count()
    }

    /// The records that follow come from the source of this name.
    pub fn begin_source(&mut self, name: &str) {
        if !self.from_name.is_empty() {
            let found = self.columns.fed_by_path(name);
            let value_of = |wanted: &String| found.iter().find(|(column, _)| column == wanted)?.1.clone();
            self.name_values = self.from_name.iter().map(value_of).collect();
        }
    }

    /// Gives the place to go back to if the record turns out bad.
    #[inline]
    pub fn begin(&mut self) -> RecordStart {
        let start = RecordStart { length: self.output.len(), rounded: self.rounded };
        if self.wire.is_json() {
            self.output.push(b'{');
        }
        start
    }

    pub fn undo(&mut self, start: RecordStart) {
        self.output.truncate(start.length);
        self.rounded = start.rounded;
    }

    /// Appends a value and the separator after it. On a text wire every field has to be pushed, in order.
    #[inline]
    pub fn push(&mut self, field: usize, input: Input<'_>) -> Result<(), FormatErrorKind> {
        if self.wire.is_json() {
            return self.push_member(field, input);
        }
        self.write_field(field, input)?;
        self.push_separator();
        Ok(())
    }

    #[inline(always)]
    fn push_separator(&mut self) {
        match self.wire.separator[..] {
            [byte] => self.output.push(byte),
            ref longer => self.output.extend_from_slice(longer),
        }
    }

    /// Appends a value as a field of delimited text, with nothing around it.
    #[inline]
    pub fn write_field(&mut self, field: usize, input: Input<'_>) -> Result<(), FormatErrorKind> {
        let (destination, start) = (self.destinations.get(field), self.output.len());
        let rule = destination.and_then(|destination| destination.rule.as_ref());
        match spell(rule, input, Carrier::Text, &mut self.output, &mut self.rounded)? {
            Form::Null => self.output.extend_from_slice(NULL),
            Form::Text if self.output[start..] != *NULL || destination.is_some_and(Destination::is_left_out) => {
                self.wire.check_carries(&self.output[start..])?;
            }
            // Without the names of the fields there can be no JSON.
            _ if destination.is_none() => return Err(FormatErrorKind::NullLookalike),
            _ => return Err(FormatErrorKind::Collision { level: Wire::JSON_LEVEL }),
        }
        Ok(())
    }

    fn push_member(&mut self, field: usize, input: Input<'_>) -> Result<(), FormatErrorKind> {
        let Destination { rule, key, .. } = &self.destinations[field];
        if key.is_empty() {
            return Ok(());
        }
        self.spelled.clear();
        let form = spell(rule.as_ref(), input, Carrier::Json, &mut self.spelled, &mut self.rounded)?;
        append(&mut self.output, key);
        match form {
            Form::Null => self.output.extend_from_slice(b"null"),
            Form::Text => json::write_string(&self.spelled, &mut self.output),
            Form::Json => append_on_one_line(&mut self.output, &self.spelled),
        }
        self.output.push(b',');
        Ok(())
    }

    /// Appends a member of a JSON record whose value is known to be safe as it is written.
    #[inline]
    pub fn push_safe_member(&mut self, field: usize, value: &[u8]) {
        append(&mut self.output, &self.destinations[field].key);
        match value[0] {
            b'{' | b'[' => append_on_one_line(&mut self.output, value),
            _ => append(&mut self.output, value),
        }
        self.output.push(b',');
    }

    /// Appends a column's default as a member of a JSON record. It is the server's own text, which no reading of the file concerns.
    pub fn push_default(&mut self, field: usize, default: &str) -> Result<(), FormatErrorKind> {
        let Destination { rule, key, .. } = &self.destinations[field];
        if rule.as_ref().is_some_and(|rule| rule.column.kind.is_nested() || rule.column.kind.is_json()) {
            return self.push_member(field, Input::Text(default.as_bytes()));
        }
        append(&mut self.output, key);
        json::write_string(default.as_bytes(), &mut self.output);
        self.output.push(b',');
        Ok(())
    }

    /// Pushes the `nth` of the values that the source's name gives.
    pub fn push_from_name(&mut self, nth: usize) -> Result<(), FormatErrorKind> {
        let value = self.name_values[nth].take();
        let field = self.destinations.len() - self.name_values.len() + nth;
        let pushed = self.push(field, value.as_deref().map_or(Input::Null, Input::Text));
        self.name_values[nth] = value;
        pushed
    }

    pub fn push_all_from_name(&mut self) -> Result<(), FormatErrorKind> {
        (0..self.name_values.len()).try_for_each(|nth| self.push_from_name(nth))
    }

    /// Each with its column. `None` is NULL.
    pub fn values_from_name(&self) -> impl Iterator<Item = (&str, Option<&[u8]>)> {
        self.from_name.iter().map(String::as_str).zip(self.name_values.iter().map(Option::as_deref))
    }

    pub fn has_values_from_name(&self) -> bool {
        !self.name_values.is_empty()
    }

    /// Ends a record whose fields have all been pushed, with the values that the source's name gives.
    #[inline]
    pub fn end(&mut self, start: RecordStart) -> Result<(), FormatErrorKind> {
        self.push_all_from_name()?;
        if self.wire.is_json() {
            self.end_object();
            return Ok(());
        }
        if !self.is_padded {
            self.output.truncate(self.output.len() - self.wire.separator.len());
        }
        // Both servers skip a blank line, and Doris drops a CR before an LF.
        match (&self.output[start.length..], &self.wire.delimiter[..]) {
            ([], _) if self.destinations.is_empty() => return Err(FormatErrorKind::EmptyValueAlone),
            ([], _) | ([.., b'\r'], b"\n") => return Err(self.wire.collision()),
            (_, &[delimiter]) => self.output.push(delimiter),
            (_, delimiter) => self.output.extend_from_slice(delimiter),
        }
        Ok(())
    }

    pub fn end_object(&mut self) {
        self.output.pop_if(|last| *last == b',');
        self.output.extend_from_slice(b"}\n");
    }
}

#[derive(Clone, Copy)]
pub struct RecordStart {
    pub length: usize,
    rounded: u64,
}

#[inline]
fn spell(
    rule: Option<&Rule>,
    input: Input<'_>,
    carrier: Carrier,
    output: &mut Vec<u8>,
    rounded: &mut u64,
) -> Result<Form, FormatErrorKind> {
    let (form, value) = match (rule, input) {
        (Some(rule), _) => {
            let spelled = rule.spell(input, carrier, output).map_err(|error| bad_value(&rule.column, input, error))?;
            *rounded += u64::from(spelled.is_rounded);
            return Ok(spelled.form);
        }
        (None, Input::Null) => (Form::Null, &[][..]),
        (None, Input::Json(value)) => (Form::Json, value),
        (None, Input::Text(value) | Input::Bytes(value)) => (Form::Text, value),
    };
    append(output, value);
    Ok(form)
}

#[cold]
pub fn bad_value(column: &Column, input: Input<'_>, error: ValueError) -> FormatErrorKind {
    let value = match input {
        Input::Null | Input::Json(b"null") => "NULL".to_owned(),
        Input::Json([b'"', text @ .., b'"']) | Input::Json(text) | Input::Text(text) | Input::Bytes(text) => {
            format!("'{}'", excerpt(text, 40))
        }
    };
    FormatErrorKind::BadValue(Box::new(BadValue {
        column: column.name.clone(),
        type_name: column.type_name.clone(),
        value,
        error,
    }))
}

/// In well-formed JSON a line break stands only between tokens, where a space does as well.
pub fn append_on_one_line(output: &mut Vec<u8>, json: &[u8]) {
    let is_break = |byte: u8| (byte == b'\n') | (byte == b'\r');
    match crate::bits::any_byte(json, is_break) {
        true => output.extend(json.iter().map(|&byte| if is_break(byte) { b' ' } else { byte })),
        false => append(output, json),
    }
}
