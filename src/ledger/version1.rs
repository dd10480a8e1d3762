//! Turning a ledger of version 1 into the entries of version 2.
//!
//! It has no checksums, so its files are known by size and time alone.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::entry::{Entry, LedgerHeader, RecordedServer, RecordedSizes, Terms, VERSION};
use super::file::{Access, RecordedFile, RecordedPath, RecordedPiece, Stretch};
use super::history::History;
use super::shape::RecordedShape;
use super::spelling::{spell_bytes, spell_list};
use crate::plan::{Sizes, Span};
use crate::server::Server;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    #[serde(rename = "version")]
    _version: u64,
    id: String,
    database: String,
    table: String,
    endpoints: Vec<String>,
    #[serde(with = "RecordedServer")]
    server: Server,
    stated: Stated,
    range_bytes_max: u64,
    #[serde(with = "RecordedSizes")]
    sizes: Sizes,
    shapes: Vec<RecordedShape>,
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: String,
    path: RecordedPath,
    stamp: Stamp,
    shape: usize,
    start: u64,
    streamed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stamp {
    size: u64,
    modified_ns: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    format: Option<String>,
    compress_type: Option<String>,
    column_separator: Option<Vec<u8>>,
    line_delimiter: Option<Vec<u8>>,
    enclose: Option<Vec<u8>>,
    escape: Option<u8>,
    skip_lines: Option<u64>,
    trim_double_quotes: bool,
    trim_space: bool,
    columns: Option<String>,
    strip_outer_array: Option<bool>,
    jsonpaths: Option<String>,
    json_root: Option<String>,
    hidden_columns: bool,
    header_row: Option<bool>,
    null: Vec<String>,
    encoding: Option<String>,
    infer: bool,
}

impl Header {
    pub fn migrate(self) -> (LedgerHeader, Vec<Entry>) {
        let Header { id, database, table, endpoints, server, stated, range_bytes_max, sizes, shapes, files, .. } = self;
        let options = stated.into_options(range_bytes_max);
        let terms = Terms {
            endpoints,
            known_options: Some(options.keys().cloned().collect()),
            options: options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            ..Terms::default()
        };
        let files = (0..).zip(files).map(|(id, file)| file.migrate(id)).collect();
        let mut entries = vec![Entry::Terms(terms)];
        entries.extend(shapes.into_iter().map(Entry::Shape));
        entries.push(Entry::Batch { sizes, is_feed: false, files });
        // An id that the user did not choose ends in 16 hex digits.
        let is_random = |(_, end): (&str, &str)| end.len() == 16 && end.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_labelled = !id.rsplit_once('_').is_some_and(is_random);
        (LedgerHeader { version: VERSION, id, is_labelled, database, table, server }, entries)
    }
}

impl File {
    fn migrate(self, id: u64) -> RecordedFile {
        RecordedFile {
            id,
            name: self.name,
            path: self.path,
            size: self.stamp.size,
            modified_ns: self.stamp.modified_ns,
            inode: None,
            shape: self.shape,
            columns: None,
            access: if self.streamed { Access::Streamed } else { Access::Mapped },
            start: self.start,
            end: None,
            head: None,
            first_record: None,
            loaded: vec![Stretch(0, self.start, None)],
            last_block: None,
            footer: None,
            has_records: false,
            is_outside: false,
            is_rotated: false,
            gone_since: None,
        }
    }
}

impl Stated {
    fn into_options(self, range_bytes_max: u64) -> BTreeMap<String, Option<String>> {
        let switch = |is_on: bool| is_on.then(|| "true".to_owned());
        let options = [
            ("max_byte_per_task", Some(range_bytes_max.to_string())),
            ("format", self.format),
            ("compress_type", self.compress_type),
            ("column_separator", self.column_separator.as_deref().map(spell_bytes)),
            ("line_delimiter", self.line_delimiter.as_deref().map(spell_bytes)),
            ("enclose", self.enclose.as_deref().map(spell_bytes)),
            ("escape", self.escape.map(|byte| spell_bytes(&[byte]))),
            ("skip_lines", self.skip_lines.map(|count| count.to_string())),
            ("trim_double_quotes", switch(self.trim_double_quotes)),
            ("trim_space", switch(self.trim_space)),
            ("columns", self.columns),
            ("strip_outer_array", self.strip_outer_array.map(|strips| strips.to_string())),
            ("jsonpaths", self.jsonpaths),
            ("json_root", self.json_root),
            ("hidden_columns", switch(self.hidden_columns)),
            ("--header-row", self.header_row.map(|has_one| has_one.to_string())),
            ("--null", spell_list(&self.null)),
            ("--encoding", self.encoding),
            ("--no-infer", switch(!self.infer)),
        ];
        options.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// The cut that version 1 left unsaid: a range holds all that lies within its span.
pub fn cut_before(entry: &Entry, history: &History) -> Option<Entry> {
    let Entry::Range { number, span: Span { first, last }, .. } = entry else { return None };
    let piece = |(id, file): (&u64, &RecordedFile)| {
        let source = *id as usize;
        let size = if file.access == Access::Mapped { file.size } else { Stretch::UNKNOWN_END };
        let from = if source == first.source { first.offset } else { file.start };
        let to = if source == last.source { last.offset.saturating_add(1) } else { size };
        let stretch = Stretch(from, to, None);
        (from < to).then_some(RecordedPiece { source, stretch, last_block: None, ends_file: to == size })
    };
    let files = history.files.range(first.source as u64..).take_while(|(id, _)| **id <= last.source as u64);
    Some(Entry::Cut { number: *number, pieces: files.filter_map(piece).collect() })
}
