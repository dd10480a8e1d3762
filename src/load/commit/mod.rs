//! Making ranges count: the order of commits, settling unclear ones, and staging.

pub mod error;
pub mod order;
pub mod settle;
pub mod staging;
