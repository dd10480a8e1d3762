//! What the start of a source says about how to read it.

use crate::format::shape::Shape;

pub struct Inspection {
    pub shape: Shape,
    /// Where the records start, past any byte-order mark, title and header row.
    pub start: usize,
    /// The lowest wire that carries the first records.
    pub wire_level: u32,
    /// How the fields find their columns, for the log.
    pub how: String,
    /// What is read as the rules say, but perhaps not as the user expects.
    pub cautions: Vec<String>,
}
