//! Getting ranges into the table exactly once: the thread pool, retries, commit order and ledger.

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
mod format_headers;
mod job;
mod labels;
mod meter;
mod options;
mod report;
mod run;
mod settings;
mod stop;
mod unfinished;
mod unloaded;
mod upload;
mod workers;

pub use commit::settle::range_label;
pub use config::{Config, EmptyRows, Format, InDoubt, Order, Rerun, Shard};
pub use context::{Context, Input};
#[cfg(test)]
pub use format_headers::take_stated;
pub use meter::{Progress, ProgressHook};
pub use report::{Error, PlannedRange, Report, Request, Shortfall};
pub use run::run;
pub use settings::{Settings, cluster_of};
pub use stop::Stop;
pub use unfinished::{UnfinishedLoad, unfinished_loads};
pub use unloaded::write_unloaded;
