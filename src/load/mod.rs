//! Getting ranges into the table exactly once: the thread pool, retries, commit order and ledger.

mod admission;
mod batch;
mod check;
mod commit;
mod conclusion;
mod config;
mod context;
mod dispatch;
mod feed;
mod files;
mod findings;
mod job;
mod labels;
mod meter;
mod options;
mod replacer;
mod report;
mod run;
mod settings;
mod stated;
mod stop;
mod target;
mod unfinished;
mod unloaded;
mod upload;
mod workers;

pub use check::blocks::{BadRecord, Blocks, OnBad, ReadError};
pub use commit::settle::range_label;
pub use config::{Config, Format, InDoubt, Order, Rerun, Shard};
pub use context::{Context, Input};
pub use meter::{Progress, ProgressHook};
pub use replacer::{Aftermath, Replacer};
pub use report::{Error, PlannedRange, Report, Request, Shortfall};
pub use run::{is_pipe, may_be_continued, run};
pub use settings::{Settings, cluster_of};
#[cfg(test)]
pub use stated::take_stated;
pub use stop::Stop;
pub use unfinished::{UnfinishedLoad, unfinished_loads};
pub use unloaded::write_unloaded;
