//! What the values of one field have in common.

use std::ops::Range;

use super::number::Numbers;
use crate::format::stated::{DecimalMark, Stated};
use crate::format::writer::NULL;
use crate::schema::{Column, legal_name};
use crate::value::{
    Carrier, DateReading, DayOrder, Input, Marks, PLACEHOLDERS, Quick, Reading, Rule, Sieve, ValueError, is_null_word,
    json,
};

const DATE_BYTES: usize = "2024-01-02".len();
/// No number that a column can hold is longer, and no date.
const TYPED_BYTES_MAX: usize = 400;

/// Values of two kinds have only text in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Unseen,
    Boolean,
    Number,
    /// With or without a time.
    Date,
    /// A JSON object or array.
    Document,
    Text,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub kind: Kind,
    /// How many records have the field.
    pub count: u64,
    pub bytes_max: usize,
    pub has_null: bool,
    /// A value that is NULL unless the column is one of text.
    pub has_blank: bool,
    /// A word such as `NA`, which makes it text whatever the other values are.
    pub placeholder: Option<&'static str>,
    pub numbers: Numbers,
    pub has_time: bool,
    has_zoned_time: bool,
    has_local_time: bool,
    /// Some date does not start with its year, so that only a load's own reading can say what it means.
    pub has_local_date: bool,
}

impl Profile {
    fn add_kind(&mut self, kind: Kind) {
        self.kind = match (self.kind, kind) {
            (Kind::Unseen, only) | (only, Kind::Unseen) => only,
            // Converting only some to the load's zone would make them look alike.
            _ if self.kind != kind || (self.has_zoned_time && self.has_local_time) => Kind::Text,
            _ => kind,
        };
    }

    pub fn merge(&mut self, other: &Profile) {
        self.count += other.count;
        self.bytes_max = self.bytes_max.max(other.bytes_max);
        self.has_null |= other.has_null;
        self.has_blank |= other.has_blank;
        self.placeholder = self.placeholder.max(other.placeholder);
        self.numbers.merge(&other.numbers);
        self.has_time |= other.has_time;
        self.has_zoned_time |= other.has_zoned_time;
        self.has_local_time |= other.has_local_time;
        self.has_local_date |= other.has_local_date;
        self.add_kind(other.kind);
    }
}

/// Fills a profile. Most values are only tested, to see that they would add nothing to it.
pub struct Observer {
    pub profile: Profile,
    quick: Quick,
    /// Whether to find out if each number is kept by a `DOUBLE`, which is slow.
    looks_closely: bool,
    /// It has no zone to convert to, so it tells which values have their own.
    time_rule: Rule,
    document_rule: Rule,
    /// A format is stated for this very column, so even a number is a date.
    prefers_dates: bool,
    spelled: Vec<u8>,
}

impl Observer {
    pub fn new(name: &str, stated: &Stated, looks_closely: bool) -> Observer {
        let is_own = |column: &String| legal_name(column).eq_ignore_ascii_case(&legal_name(name));
        let prefers_dates = stated.date_formats.iter().any(|(column, _)| column.as_ref().is_some_and(is_own));
        let meant = stated.date_formats.iter().filter(|(column, _)| column.as_ref().map_or(!prefers_dates, is_own));
        let dates = DateReading {
            formats: meant.map(|(_, format)| format.clone()).collect(),
            order: Some(DayOrder::DayFirst),
            ..DateReading::default()
        };
        let marks = if stated.decimal == Some(DecimalMark::Comma) { Marks::Comma } else { Marks::Plain };
        Observer {
            profile: Profile::default(),
            quick: Quick::Never,
            looks_closely,
            time_rule: Rule::new(
                Column::new(name, "DATETIME(6)"),
                false,
                Reading { dates, marks, ..Reading::default() },
            ),
            document_rule: Rule::new(Column::new(name, "JSON"), false, Reading::default()),
            prefers_dates,
            spelled: Vec::new(),
        }
    }

    /// Adds the fields that lie at `spans` in `data`.
    pub fn add_fields(&mut self, data: &[u8], mut spans: impl Iterator<Item = Range<usize>>) {
        loop {
            let (kind, bytes_max) = (self.profile.kind, &mut self.profile.bytes_max);
            let Some(span) = self.quick.sift(FirstUnusual { data, spans: &mut spans, kind, bytes_max }) else { return };
            match &data[span] {
                NULL => self.profile.has_null = true,
                text => self.add_text(text),
            }
        }
    }

    pub fn add_text(&mut self, text: &[u8]) {
        self.profile.bytes_max = self.profile.bytes_max.max(text.len());
        let kind = match self.profile.kind {
            Kind::Text => return,
            Kind::Number if !self.looks_closely && self.profile.numbers.is_usual_with_comma(text) => return,
            // The dry run that such a column needs will judge the value, and it has no time to tell of.
            Kind::Date if self.profile.has_local_date && is_like_a_local_date(text) => return,
            _ if text.len() > TYPED_BYTES_MAX || text.trim_ascii().len() < text.len() => Kind::Text,
            _ if is_null_word(text) => return self.profile.has_blank = true,
            _ if !self.prefers_dates && self.profile.numbers.add_text(text, self.looks_closely) => Kind::Number,
            _ if Quick::Boolean.passes(text, text.len()) && !self.prefers_dates => Kind::Boolean,
            _ => match PLACEHOLDERS.into_iter().find(|word| word.as_bytes() == text) {
                Some(word) => return self.profile.placeholder = self.profile.placeholder.max(Some(word)),
                None => self.add_date(text),
            },
        };
        self.add_kind(kind);
    }

    /// Adds the JSON value of `length` bytes that `onwards` starts with. A string is never a number.
    #[inline]
    pub fn add_json(&mut self, onwards: &[u8], length: usize) {
        let (value, known) = (&onwards[..length], self.profile.kind);
        self.profile.bytes_max = self.profile.bytes_max.max(length);
        let kind = match value[0] {
            b'n' => return self.profile.has_null = true,
            _ if known == Kind::Text => return,
            b'"' if known == Kind::Date && is_usual(self.quick, known, &onwards[1..], length - 2) => return,
            b'-' | b'0'..=b'9' if known == Kind::Number && is_usual(self.quick, known, onwards, length) => return,
            b't' | b'f' => Kind::Boolean,
            _ => self.kind_of_json(value),
        };
        self.add_kind(kind);
    }

    fn kind_of_json(&mut self, value: &[u8]) -> Kind {
        match value[0] {
            b'{' | b'[' => {
                self.spelled.clear();
                let spelled = self.document_rule.spell(Input::Json(value), Carrier::Json, &mut self.spelled);
                spelled.map_or(Kind::Text, |_| Kind::Document)
            }
            b'"' => match json::unescape(value) {
                Some(text) if is_null_word(&text) || text.trim_ascii().len() < text.len() => Kind::Text,
                Some(text) => self.add_date(&text),
                None => Kind::Text,
            },
            _ if self.prefers_dates => self.add_date(value),
            _ if self.profile.numbers.add_unmarked(value, self.looks_closely) => Kind::Number,
            _ => Kind::Text,
        }
    }

    fn add_date(&mut self, text: &[u8]) -> Kind {
        // `20240102` is as likely a number, or a code.
        if !self.prefers_dates
            && text.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.')
            && text.iter().filter(|&&byte| byte == b'.').count() < 2
        {
            return Kind::Text;
        }
        let mut spell = |rule: &Rule| {
            self.spelled.clear();
            rule.spell(Input::Text(text), Carrier::Text, &mut self.spelled).map(|_| self.spelled.len())
        };
        let mut spelled = spell(&self.time_rule);
        if spelled == Err(ValueError::NotInDateFormat) {
            let order = &mut self.time_rule.reading.dates.order;
            *order = order.map(DayOrder::opposite);
            spelled = spell(&self.time_rule);
        }
        let profile = &mut self.profile;
        match spelled {
            Ok(length) => profile.has_local_time |= length > DATE_BYTES,
            // In another zone these may lie outside the calendar.
            Err(ValueError::NoZone) if text.starts_with(b"9999") || text.starts_with(b"0000") => return Kind::Text,
            Err(ValueError::NoZone) => profile.has_zoned_time = true,
            Err(_) => return Kind::Text,
        }
        profile.has_time = profile.has_local_time || profile.has_zoned_time;
        profile.has_local_date |= crate::bits::count_digits(text) != 4;
        Kind::Date
    }

    fn add_kind(&mut self, kind: Kind) {
        self.profile.add_kind(kind);
        self.quick = match self.profile.kind {
            Kind::Text => Quick::ANY_TEXT,
            Kind::Boolean => Quick::Boolean,
            Kind::Number if !self.looks_closely => self.profile.numbers.quick(),
            Kind::Date if self.profile.has_local_time => self.time_rule.quick,
            Kind::Date if self.time_rule.quick != Quick::Never => Quick::Date,
            _ => Quick::Never,
        };
    }
}

/// As `31.12.2024` is.
fn is_like_a_local_date(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', _, mark @ (b'.' | b'/' | b'-'), _, _, same, _, _, _, b'0'..=b'9'] if mark == same)
}

#[inline(always)]
fn is_usual(quick: Quick, kind: Kind, onwards: &[u8], length: usize) -> bool {
    adds_nothing(kind, onwards, length, |onwards, length| quick.passes(onwards, length))
}

/// A column's own test passes `007`, `\N` as text and `1` as true, each of which is news here.
#[inline(always)]
fn adds_nothing(kind: Kind, onwards: &[u8], length: usize, passes: impl Fn(&[u8], usize) -> bool) -> bool {
    match kind {
        Kind::Number => {
            let sign = usize::from((length > 1) & onwards.starts_with(b"-"));
            let (onwards, length) = (&onwards[sign..], length - sign);
            let starts_well = match onwards {
                [b'0', next, ..] => (length == 1) | (*next == b'.'),
                [first, ..] => *first != b'-',
                [] => false,
            };
            starts_well & passes(onwards, length)
        }
        Kind::Text => length != NULL.len() || !onwards.starts_with(NULL),
        _ => length > 1 && passes(onwards, length),
    }
}

/// Goes through fields up to the first that may add something.
struct FirstUnusual<'a, I> {
    data: &'a [u8],
    spans: &'a mut I,
    kind: Kind,
    bytes_max: &'a mut usize,
}

impl<I: Iterator<Item = Range<usize>>> Sieve for FirstUnusual<'_, I> {
    type Output = Option<Range<usize>>;

    #[inline]
    fn run(self, passes: impl Fn(&[u8], usize) -> bool) -> Option<Range<usize>> {
        let mut bytes_max = *self.bytes_max;
        let found = self.spans.find(|span| {
            bytes_max = bytes_max.max(span.len());
            !adds_nothing(self.kind, &self.data[span.start..], span.len(), &passes)
        });
        *self.bytes_max = bytes_max;
        found
    }
}
