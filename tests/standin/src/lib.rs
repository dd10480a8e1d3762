//! A stand-in for a Doris or StarRocks cluster, for the loader's tests.
//!
//! It serves Stream Load, labels, transactions and SQL, over HTTP and the MySQL protocol on loopback
//! ports, and keeps the rows in memory.
//! It imitates the servers' traps and defects, is never bent to suit a client, and
//! shares no code with the loader.
//!
//! ```
//! use standin::{Fault, StandIn};
//!
//! let server = StandIn::doris();
//! server.create_table("shop.orders", "id INT, item STRING");
//! server.inject(Fault::lose_reply_after_commit());
//!
//! // A test would point the loader at `server.url()` here.
//! server.sql("INSERT INTO shop.orders VALUES (1, 'tea'), (2, NULL)");
//!
//! assert_eq!(server.rows("shop.orders"), ["1,tea", r"2,\N"]);
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Start | [`StandIn::start`] with a [`Flavour`] or a [`Config`]; dropping it stops everything |
//! | Pick a release | [`Config::doris`], [`Config::starrocks`], [`Config::cloud_doris`] |
//! | Find it | [`Cluster::url`], [`Cluster::backend_url`], [`Cluster::url_of`], [`Cluster::mysql_url`]; the user is `root`, with no password |
//! | Set it up | [`Cluster::create_table`], [`Cluster::sql`], [`Cluster::set_user`], [`Cluster::set_ldap_user`], [`Cluster::grant`], [`Cluster::configure`] |
//! | Disturb a request | [`Cluster::inject`] a [`Fault`], or [`Cluster::set_hook`] to choose an [`Action`] at every [`Point`] |
//! | Fail as a busy or restarting cluster does | [`Transient::all`], [`Fault::fail_early`], [`Fault::fail_late`] |
//! | Disturb a statement | [`Fault::for_statement`] at [`Point::Sql`], [`Point::BeforeReplace`] or [`Point::SqlReply`] |
//! | Hold a request | [`Action::Stall`], [`Cluster::wait_for_stalls`], [`Cluster::release_stalls`] |
//! | Disturb the cluster | [`Cluster::take_down`], [`Cluster::bring_up`], [`Cluster::fail_over`], [`Cluster::evict_oldest_labels`], [`Cluster::expire_precommits`], [`Cluster::close_mysql_ports`], [`Cluster::publish`] |
//! | See the data | [`Cluster::rows`], [`Cluster::sorted_rows`], [`Cluster::values`], [`Cluster::files`], [`Cluster::commits`] |
//! | See the traffic | [`Cluster::requests`], [`Cluster::uploads`], [`Cluster::peak_uploads`], [`Cluster::labels`], [`Cluster::statements`], [`Cluster::mysql_logins`] |
//! | Run it alone | [`run_standalone`], or `cargo run -p standin --example standin` |
//!
//! # Values
//!
//! Each release casts as the real one does, silent damage included. A stored value reads back as
//! the same text through [`Cluster::values`] and `SELECT`:
//!
//! | Type | Text |
//! |---|---|
//! | `BOOLEAN` | `1` or `0` |
//! | `DECIMAL` | With all the digits of its scale |
//! | `FLOAT`, `DOUBLE` | The fewest digits that round-trip, as Rust's `to_string` gives them; `NaN`, `inf`, `-inf` |
//! | `DATETIME` | With the digits of its scale on Doris; with six or, if they are zero, none on StarRocks |
//! | `VARBINARY` | Lower-case hex |
//! | `JSON`, `VARIANT` | Compact JSON, with keys in the order written |
//! | `ARRAY`, `MAP`, `STRUCT` | Compact JSON of the texts above, with all but numbers quoted |
//! | `BITMAP`, `HLL` | The sorted JSON array of the members |
//!
//! # What it leaves out
//!
//! - Parquet, ORC and Arrow bodies are kept whole, not decoded. Snappy, LZO and `lz4_block` fail.
//! - A body is parsed after its last byte, so counts always cover all of it.
//! - Compute groups, HTTPS, `redirect-policy` and `_http_stream`.
//! - Group commit and merge commit give every request a transaction of its own.
//! - SQL covers the statements that a loader needs. Broker and Routine Load jobs load no rows.
//! - `ALTER TABLE`, and so table swaps and temporary partitions. Dynamic partitions take every row.
//! - A load that is open while its partition is replaced keeps its rows.
//! - Where a server's exact words are not known, a message is an imitation. Match on as little as possible.

mod backend;
mod cluster;
mod config;
mod exchange;
mod faults;
mod format;
mod frontend;
mod http;
mod inspect;
mod listener;
mod mysql;
mod release;
mod sql;
mod standalone;
mod store;
mod value;

pub use cluster::{Cluster, Node, StandIn};
pub use config::{Config, Tls};
pub use faults::{Action, Cause, Event, Fault, Overload, Point, Transient};
pub use inspect::{Commit, Request};
pub use mysql::MysqlLogin;
pub use release::{Flavour, Version};
pub use standalone::run_standalone;
pub use store::{LabelState, Privilege, Row};
