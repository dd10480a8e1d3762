//! Getting ranges into the table exactly once: the thread pool, retries, commit order and ledger.

mod atomic;
mod blocks;
mod board;
mod body;
mod conclusion;
mod config;
mod courier;
mod diagnosis;
mod dispatch;
mod dry_run;
mod job;
mod ledger;
mod meter;
mod outcome;
mod rejects;
mod report;
mod retry;
mod run;
mod screen;
mod settings;
mod settle;
mod start;
mod stop;
mod unloaded;

pub use config::{Config, EmptyRows, Format, InDoubt, Order, Rerun, Retry, Shard};
pub use job::{Context, Input};
pub use meter::{Progress, ProgressHook};
pub use report::{Error, PlannedRange, Report, Request, Shortfall};
pub use retry::connect;
pub use run::run;
pub use settings::{Settings, cluster_of};
pub use settle::range_label;
pub use stop::Stop;
pub use unloaded::write_unloaded;
