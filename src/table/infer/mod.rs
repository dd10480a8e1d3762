//! Finding the table that takes some sources whole, with no value changed.
//!
//! One pass profiles every value. A second, which is a dry run against the table to be, is made only where a
//! type depends on what a load will infer, and turns each column that does not stand it into text.

mod fields;
mod first_range;
mod names;
mod parquet;
mod scan;
mod sources;

pub use first_range::{for_decoded, read_ahead};

use self::scan::{Misfit, Scan};
use super::definition::{Definition, Field};
use crate::input::{Interrupt, Source};
use crate::load::Settings;
use crate::problem::{Cause, Problem, printable};
use crate::server::Server;
use crate::value::ValueError;
use crate::warnings::warn;

pub fn infer(
    settings: &Settings,
    server: Server,
    sources: &[Source<'_>],
    interrupt: &Interrupt,
) -> Result<Definition, Problem> {
    let scan = Scan { settings, interrupt };
    let sorted = sources::sort(scan, sources)?;
    let mut found = fields::find(scan, &sorted, false)?;
    if found.needs_close_look {
        found = fields::find(scan, &sorted, true)?;
    }
    let fields::Found { mut fields, mut needs_dry_run, is_positional, notes, .. } = found;
    notes.iter().for_each(|note| log::info!("{note}"));
    needs_dry_run |= fields.iter().any(|field| field.bytes_max > server.ddl().long_text_bytes as usize);
    loop {
        let definition = Definition::new(server, fields.clone(), &settings.config.key, is_positional)?;
        let Some(misfit) = scan.first_misfit(&definition, sources, needs_dry_run)? else { return Ok(definition) };
        widen(&mut fields, misfit)?;
    }
}

fn widen(fields: &mut [Field], Misfit { value, message }: Misfit) -> Result<(), Problem> {
    let field = fields.iter_mut().find(|field| field.name == value.column);
    if !field.is_some_and(|field| field.widen_for(&value.error)) {
        return Err(Cause::Data.says(message));
    }
    if !matches!(value.error, ValueError::TooLong { .. }) {
        warn!("the column {} will be text, because of {}", printable(&value.column), message);
    }
    Ok(())
}
