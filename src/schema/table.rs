//! What is known of the table that a load goes to.

use super::column::Column;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// Empty if they cannot be learned.
    pub columns: Vec<Column>,
    /// Whether a later row can replace an earlier one. `None` if that is not known.
    pub last_row_wins: Option<bool>,
    /// Whether a row can delete its key. `None` if that is not known.
    pub takes_deletes: Option<bool>,
    pub facts: ValueFacts,
}

/// How the server at hand treats values. The default suits no server in particular.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueFacts {
    /// It stores NaN and the infinities.
    pub stores_non_finite: bool,
    /// It turns every field into text before it casts, so a nested or JSON value travels as its text,
    /// also inside a JSON record. Otherwise such a value has to be part of a JSON record.
    pub casts_from_text: bool,
    /// How it reads a binary value in delimited text. `None` if that is not known.
    pub binary_form: Option<BinaryForm>,
    /// A key that a JSON record lacks gets the column's default, rather than NULL.
    pub fills_missing_keys: bool,
    /// NULL in an auto-increment column gets a new id, rather than being refused.
    pub generates_ids_for_null: bool,
    /// A column whose name holds a dot may get no value if the `columns` header names it.
    pub loses_dotted_names: bool,
    /// The field in `columns` whose value 1 deletes the row's key.
    pub delete_mark: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryForm {
    Hex,
    Base64,
}
