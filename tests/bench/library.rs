//! Scenarios that call the library in this process.
//!
//! Each starts its own [`Receiver`](crate::receiver::Receiver), whose `counts` tell how many
//! connections and requests the calls took, and returns rows for the same table as the commands.

use std::io;

use crate::data::Data;
use crate::table::Row;

type Run = fn(&Data, usize) -> io::Result<Vec<Row>>;

/// Each scenario's name, and the function that runs it a given number of times.
pub const ALL: &[(&str, Run)] = &[];
