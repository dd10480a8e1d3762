//! What is read of a Parquet file.

use std::collections::HashMap;

use super::error::{Result, damaged};
use super::footer::Footer;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parquet {
    /// The file's name for each field. Its other columns are never decoded.
    pub names: Vec<String>,
}

impl Parquet {
    /// The file's column for each field.
    pub fn columns_in(&self, footer: &Footer) -> Result<Vec<usize>> {
        let places: HashMap<&str, usize> = footer.names().zip(0..).collect();
        let place = |name: &String| places.get(&**name).copied().ok_or_else(|| damaged("it has gone").in_column(name));
        self.names.iter().map(place).collect()
    }
}
