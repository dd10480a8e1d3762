//! Inferring, creating and replacing tables.

mod create;
mod definition;
mod infer;
mod replace;
mod statements;

pub use create::create_statement;

use crate::load::{self, Context, Error, Input, Report};
use crate::warnings;

/// A load, with what its settings ask to be done to the table before and after.
pub fn load(context: Context<'_>, input: Input<'_>) -> Result<Report, Error> {
    let config = &context.settings.config;
    if config.replace.is_some() {
        replace::check_input(&input).map_err(Error::Config)?;
    }
    let (created, warnings) = warnings::collect(|| match config.create_table {
        true => create::if_missing(context, input),
        false => Ok((input, None)),
    });
    let (input, imagined) = created.map_err(Error::before_loading)?;
    // A table that a dry run only imagines has nothing to replace.
    let replacer = imagined.is_none().then(|| replace::ThroughStaging::new(context));
    let pool = imagined.as_ref().unwrap_or(context.pool);
    let mut report =
        load::run(Context { pool, replacer: replacer.as_ref().map(|replacer| replacer as _), ..context }, input)?;
    report.warnings.splice(..0, warnings);
    Ok(report)
}
