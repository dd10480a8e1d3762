//! Loads files, bytes and rows into Apache Doris and StarRocks over Stream Load, exactly once.
//!
//! A [`Client`] cuts its input between records, uploads the ranges side by side under labels of
//! their own, and settles every unclear reply. `Ok` means that each record is in the table once, or
//! was filtered as the options allow. An [`Error`] says whether anything was loaded.
//!
//! ```
//! use streamloader::{Client, Config, Error, Format};
//!
//! # let server = standin::StandIn::doris();
//! # server.create_table("shop.orders", "id INT, item STRING");
//! # let url = server.url();
//! let mut config = Config::new([url], "shop", "orders");
//! config.format = Format::csv(",");
//! let client = Client::new(config)?;
//!
//! let report = client.load_bytes(b"1,tea\n2,\"rice, brown\"\n")?;
//! assert_eq!(report.loaded_rows, 2);
//!
//! assert!(matches!(client.load_bytes(b"3,too,many\n"), Err(Error::NothingLoaded(_))));
//! # Ok::<(), Error>(())
//! ```
//!
//! The library logs through [`log`](https://docs.rs/log). It never prints, exits or installs a signal
//! handler. At the trace level `ureq` logs redirects, which on Doris hold the password.

#![warn(missing_docs)]

mod bits;
mod client;
mod format;
mod input;
mod ledger;
mod load;
mod log_prefix;
mod plan;
mod problem;
mod random;
mod schema;
mod server;
mod sort;
mod sync;
mod table;
mod value;
mod warnings;

pub use client::{Client, Sql, create_table_statement};
pub use format::{DecimalMark, Dialect, EmptyRows};
pub use load::{
    Config, Error, Format, InDoubt, Order, PlannedRange, Progress, Report, Request, Rerun, Shard, Shortfall,
    UnfinishedLoad,
};
pub use problem::{Cause, Problem};
pub use schema::split_statements;
pub use server::{GroupCommit, LabelState, Retry, Rows, Server, Timings};
// For the binary, and no part of the stable interface.
#[doc(hidden)]
pub use {
    problem::{nearest_name, printable},
    schema::ends_in_quotes,
    server::{is_secret_header, without_credentials, without_password},
};
