//! Learning what a table holds, and the cluster's time zone.

mod backends;
mod ddl;
mod describe;
mod learn;
mod schema_call;
mod zone;
