//! What is settled for one source about its values and where they go, beside its syntax.

use std::collections::BTreeMap;
use std::fmt;

use crate::value::{DayOrder, Marks};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Readings {
    pub marks: Marks,
    /// Fields that may hold fractions and show no decimal comma of their own, so that `1.250` may be meant as written.
    pub ungrouped: Vec<String>,
    /// By field.
    pub day_orders: BTreeMap<String, DayOrder>,
    /// By field: the marks of the dates that its order holds for, such as `/`. Without an entry it holds for all.
    pub day_marks: BTreeMap<String, String>,
    /// Fields of text without a value in the first records, which so have not shown whether quotes are data.
    pub blank: Vec<String>,
    /// Columns that the source's name feeds. They follow the fields on the wire.
    pub from_name: Vec<String>,
    /// Columns that the request does not name, so that a JSON record cannot give them a value.
    pub withheld: Vec<String>,
    /// Delimited text cannot carry these fields, so they go as JSON.
    pub needs_json: bool,
    /// Set while the first records are tried out, so that `1,234.50` among them calls for inference.
    pub is_draft: bool,
}

impl Readings {
    /// Without what only changes how values are read here.
    pub fn for_server(self) -> Readings {
        Readings {
            from_name: self.from_name,
            withheld: self.withheld,
            needs_json: self.needs_json,
            ..Readings::default()
        }
    }
}

impl fmt::Display for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.marks {
            Marks::Plain | Marks::Doubtful | Marks::Unsettled => {}
            Marks::Point => f.write_str(", numbers as 1,234.5")?,
            Marks::BareComma => f.write_str(", numbers as 1234,5")?,
            Marks::Comma => f.write_str(", numbers as 1.234,5")?,
        }
        let is_proved = |field: &String| self.day_marks.get(field).is_none_or(|marks| !marks.is_empty());
        for (field, order) in self.day_orders.iter().filter(|(field, _)| is_proved(field)) {
            write!(f, ", {} first in {field}", if *order == DayOrder::DayFirst { "day" } else { "month" })?;
        }
        self.from_name.iter().try_for_each(|column| write!(f, ", {column} from its path"))
    }
}
