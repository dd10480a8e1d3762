//! Reading a range as it will be sent: its blocks, its bad records, and the dry run.

pub mod blocks;
pub mod dry_run;
pub mod precheck;
pub mod ratio;
pub mod rejects;
pub mod whole_input;
