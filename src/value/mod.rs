//! A value against its column. The servers' casts round, clamp and drop in silence, each version in its
//! own way, so every value is read here and sent in a spelling that all of them store exactly.
//!
//! [`Rule::spell`] is the slow definition. [`Quick`] passes only values that it would leave as they are,
//! and a [`Glance`] passes the commonest of those faster still.

mod binary;
mod date;
mod date_format;
mod document;
mod error;
mod glance;
pub mod json;
mod literal;
mod nested;
mod number;
mod quick;
mod rule;
mod scalar;
#[cfg(test)]
mod tests;

pub use binary::BinarySource;
pub use date::{DayOrder, date_mark, load_zone, order_shown_by};
pub use date_format::{DateFormat, DateReading};
pub use error::ValueError;
pub use glance::{Front, Glance};
pub use number::{Marks, Shown, marks_shown_by};
pub use quick::{Quick, Sieve};
pub use rule::{Carrier, Form, Input, Rule};
pub use scalar::{PLACEHOLDERS, Reading, is_null_word};
