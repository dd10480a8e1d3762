//! What is settled for one source about its values and where they go, beside its syntax.

use std::collections::BTreeMap;
use std::fmt;

use crate::value::{DayOrder, Marks};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Readings {
    pub marks: Marks,
    /// By field.
    pub day_orders: BTreeMap<String, DayOrder>,
    /// Columns that the source's name feeds. They follow the fields on the wire.
    pub from_name: Vec<String>,
    /// Columns that the request does not name, so that a JSON record cannot give them a value.
    pub withheld: Vec<String>,
    /// Delimited text cannot carry these fields, so they go as JSON.
    pub needs_json: bool,
}

impl fmt::Display for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.marks {
            Marks::Plain | Marks::Doubtful => {}
            Marks::Point => f.write_str(", numbers as 1,234.5")?,
            Marks::BareComma => f.write_str(", numbers as 1234,5")?,
            Marks::Comma => f.write_str(", numbers as 1.234,5")?,
        }
        for (field, order) in &self.day_orders {
            write!(f, ", {} first in {field}", if *order == DayOrder::DayFirst { "day" } else { "month" })?;
        }
        self.from_name.iter().try_for_each(|column| write!(f, ", {column} from its path"))
    }
}
