//! Records made from a fixed seed.

use std::io::{self, Write};

use crate::schema::{WIDE_COLUMNS, hits_types};

/// What the records look like. All but the last three are rows of `orders`.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Unquoted, and in need of no change.
    Plain,
    /// `NA` in one field of every row.
    Nulls,
    /// A backslash escape in every row.
    Escapes,
    /// One row in a thousand is bad: short of fields, or with an impossible date, in turn.
    BadRows,
    /// Three quoted fields a row, which hold commas and now and then a doubled quote.
    QuotedCsv,
    JsonLines,
    /// Its keys are capitalised, unlike the columns.
    RespelledJson,
    JsonArray,
    /// Unquoted Chinese text, as are the next two.
    Utf8,
    Gbk,
    Utf16,
    NestedJson,
    Hits,
    Wide,
}

impl Layout {
    pub fn is_utf8(self) -> bool {
        !matches!(self, Layout::Gbk | Layout::Utf16)
    }
}

pub fn write(out: &mut impl Write, layout: Layout, text_bytes: u64) -> io::Result<()> {
    let (opening, closing): (&[u8], &[u8]) = match layout {
        Layout::JsonArray => (b"[", b"\n]\n"),
        Layout::Utf16 => (b"\xff\xfe", b""),
        _ => (b"", b""),
    };
    out.write_all(opening)?;
    let mut random = Random::new();
    let (mut id, mut written) = (0, 0);
    while written < text_bytes {
        id += 1;
        let row = match layout {
            Layout::NestedJson => event(id, &mut random),
            Layout::Hits => hit(&mut random),
            Layout::Wide => joined((0..WIDE_COLUMNS).map(|_| random.below(100_000).to_string())),
            _ => order(layout, id, &mut random),
        };
        written += row.len() as u64;
        match layout {
            Layout::Gbk => out.write_all(&encoding_rs::GBK.encode(&row).0)?,
            Layout::Utf16 => row.encode_utf16().try_for_each(|unit| out.write_all(&unit.to_le_bytes()))?,
            _ => out.write_all(row.as_bytes())?,
        }
    }
    out.write_all(closing)
}

#[rustfmt::skip]
const ENGLISH: &[&str] = &[
    "tea", "rice", "north", "harbour", "express", "parcel", "lane", "morning",
    "fragile", "green", "market", "deliver", "before", "station", "oak", "warehouse",
];

#[rustfmt::skip]
const CHINESE: &[&str] = &[
    "绿茶", "大米", "北京", "上海市", "快递", "包裹", "中山路", "上午",
    "易碎品", "仓库", "市场", "送货", "A12", "车站", "请签收", "No.7",
];

fn order(layout: Layout, id: u64, random: &mut Random) -> String {
    let words = match layout {
        Layout::Utf8 | Layout::Gbk | Layout::Utf16 => CHINESE,
        _ => ENGLISH,
    };
    let note_words = 3 + random.below(8);
    let [customer, street, city, note] = [2, 2, 1, note_words].map(|n| random.phrase(words, n));
    let amount = format!("{}.{:02}", random.below(100_000), random.below(100));
    let (month, day) = (1 + random.below(12), 1 + random.below(28));
    let placed = format!("{}-{month:02}-{day:02}", 2015 + random.below(10));
    let json = || {
        format!(
            "{{\"id\":{id},\"customer\":\"{customer}\",\"address\":\"{street}, {city}\",\
             \"amount\":{amount},\"placed\":\"{placed}\",\"note\":\"{note}\"}}"
        )
    };
    match layout {
        Layout::QuotedCsv => {
            let remark = if id.is_multiple_of(10) { " \"\"rush\"\"" } else { "" };
            format!("{id},\"{customer}\",\"{street}, {city}\",{amount},{placed},\"{note}{remark}\"\n")
        }
        Layout::JsonLines => json() + "\n",
        Layout::RespelledJson => {
            let keys = ["Id", "Customer", "Address", "Amount", "Placed", "Note"].map(|key| format!("\"{key}\":"));
            keys.iter().fold(json(), |json, key| json.replace(&key.to_lowercase(), key)) + "\n"
        }
        Layout::JsonArray => format!("{}\n{}", if id == 1 { "" } else { "," }, json()),
        Layout::BadRows if id.is_multiple_of(2000) => format!("{id}|{customer}\n"),
        Layout::BadRows if id.is_multiple_of(1000) => format!("{id}|{customer}|{city}|{amount}|2023-02-29|{note}\n"),
        Layout::Nulls if id.is_multiple_of(2) => format!("{id}|{customer}|{street} {city}|NA|{placed}|{note}\n"),
        Layout::Nulls => format!("{id}|NA|{street} {city}|{amount}|{placed}|{note}\n"),
        Layout::Escapes => {
            let escape = [r"\n", r"\t", r"\\"][random.below(3)];
            format!("{id}|{customer}|{street}{escape}{city}|{amount}|{placed}|{note}\n")
        }
        _ => format!("{id}|{customer}|{street} {city}|{amount}|{placed}|{note}\n"),
    }
}

fn joined(fields: impl Iterator<Item = String>) -> String {
    fields.collect::<Vec<_>>().join("|") + "\n"
}

fn moment(random: &mut Random) -> String {
    let [day, hour, minute, second] = [28, 24, 60, 60].map(|bound| random.below(bound));
    format!("2025-07-{:02} {hour:02}:{minute:02}:{second:02}", day + 1)
}

fn event(id: u64, random: &mut Random) -> String {
    let [first_tag, second_tag, name, city] = [1, 1, 2, 1].map(|n| random.phrase(ENGLISH, n));
    let (seen, [milliseconds, views, clicks]) = (moment(random), [1000, 5000, 20].map(|bound| random.below(bound)));
    format!(
        "{{\"id\":{id},\"seen\":\"{seen}.{milliseconds:03}\",\"tags\":[\"{first_tag}\",\"{second_tag}\"],\
         \"counts\":[{views},{clicks}],\"visitor\":{{\"name\":\"{name}\",\"home\":{{\"city\":\"{city}\",\"floor\":{clicks}}}}}}}\n"
    )
}

/// As in ClickBench, most numbers are 0 and most texts are empty.
fn hit(random: &mut Random) -> String {
    joined(hits_types().map(|kind| match (kind, random.below(4)) {
        ("BIGINT", _) => (random.below(1 << 31) << 31 | random.below(1 << 31)).to_string(),
        ("DATETIME", _) => moment(random),
        ("STRING", 0) => format!("http://example.org/{}", random.phrase(ENGLISH, 5).replace(' ', "/")),
        ("STRING", _) => String::new(),
        ("INT", 0 | 1) => (random.below(1 << 31) as i64 - (1 << 30)).to_string(),
        (_, 0) => random.below(2000).to_string(),
        _ => "0".to_owned(),
    }))
}

/// Xorshift, so that every machine gets the same inputs.
struct Random(u64);

impl Random {
    fn new() -> Random {
        Random(0x9e37_79b9_7f4a_7c15)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 32) as usize % bound
    }

    fn phrase(&mut self, words: &[&str], length: usize) -> String {
        let picked: Vec<&str> = (0..length).map(|_| words[self.below(words.len())]).collect();
        picked.join(" ")
    }
}
