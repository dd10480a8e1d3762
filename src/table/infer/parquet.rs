//! The fields of a Parquet file, whose footer declares their types.

use super::scan::Scan;
use crate::format::{Columns, Footer, Inspector, Sample};
use crate::input::{Flow, Source};
use crate::plan::{open_bytes, read_to_end, undecodable};
use crate::problem::Problem;
use crate::schema::{ColumnType, Table, legal_name, told_apart};
use crate::table::definition::TEXT;

const HEAD_BYTES: usize = 256;
const DECIMAL_DIGITS_MAX: u32 = 38;

#[derive(PartialEq)]
pub struct Declared {
    pub names: Vec<String>,
    pub kinds: Vec<ColumnType>,
    pub has_rows: bool,
}

/// `None` if the source is not Parquet.
pub fn declared_by(scan: Scan<'_>, source: &Source<'_>) -> Result<Option<Declared>, Problem> {
    let settings = scan.settings;
    let (mut flow, mut bytes) = (Flow::open(source, None, settings.decoding, scan.interrupt, None)?, Vec::new());
    flow.append_to(&mut bytes, HEAD_BYTES).map_err(|error| source.unreadable(&error))?;
    let columns = Columns::new(Table::default(), settings.stated.for_profile(), None)?.into();
    let codec = flow.codec.filter(|codec| !codec.is_decoded_here());
    let sample = Sample { name: &source.name, bytes: &bytes, is_complete: false, codec, was_utf16: false, rows_max: 0 };
    if !(Inspector { columns, ..Inspector::default() }).is_parquet(&sample) {
        return Ok(None);
    }
    let footer = match flow.is_decoded {
        _ if bytes.is_empty() => return Ok(Some(Declared { names: Vec::new(), kinds: Vec::new(), has_rows: false })),
        true => {
            read_to_end(source, &mut flow, &mut bytes, settings.config.memory_max).map(|()| Footer::open(&bytes))?
        }
        false => Footer::open(&*open_bytes(source)?),
    };
    let footer = footer.map_err(|error| undecodable(source, error))?;
    let names = told_apart(&footer.names().map(str::to_owned).collect::<Vec<_>>());
    let kinds = (0..names.len()).map(|place| for_a_table(footer.column_type(place))).collect();
    Ok(Some(Declared { names, kinds, has_rows: footer.rows() > 0 }))
}

/// A document holds what the servers cannot nest, and keeps the names that they would change.
fn for_a_table(kind: ColumnType) -> ColumnType {
    let is_plain = |name: &String| name.is_ascii() && legal_name(name).to_lowercase() == *name;
    let cannot_be_nested = |part: &ColumnType| match part {
        ColumnType::Struct(members) => members.is_empty() || !members.iter().all(|(name, _)| is_plain(name)),
        ColumnType::Map(key, _) => key.is_nested(),
        _ => part.is_json() || matches!(part, ColumnType::Binary { .. }),
    };
    match kind {
        ColumnType::Text { .. } | ColumnType::Unknown => TEXT,
        _ if kind.is_nested() && kind.holds(&cannot_be_nested) => ColumnType::Json,
        _ => kind,
    }
}

/// A type that holds the values of both.
pub fn common_type(one: ColumnType, other: &ColumnType) -> ColumnType {
    use ColumnType::*;
    let digits = |kind: &ColumnType| match *kind {
        Integer { bits } => Some(((u128::MAX >> (129 - bits)).ilog10() + 1, 0)),
        Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    };
    match (&one, other) {
        _ if one == *other => one,
        (Integer { bits }, Integer { bits: others }) => Integer { bits: *bits.max(others) },
        (Float | Double, Float | Double) => Double,
        _ if one.is_date() && other.is_date() => DateTime { scale: None },
        _ if [&one, other].iter().all(|kind| kind.is_nested() || kind.is_json()) => Json,
        _ => match digits(&one).zip(digits(other)).map(|(one, other)| (one.0.max(other.0), one.1.max(other.1))) {
            Some((whole, scale)) if whole + scale <= DECIMAL_DIGITS_MAX => Decimal { precision: whole + scale, scale },
            _ => TEXT,
        },
    }
}
