//! What outlives a load: open connections, and what is known about the table.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::cluster::Cluster;
use super::error::ServerError;
use super::net::Abandon;
use super::session::Session;
use crate::schema::Table;
use crate::sync::Locked;

/// Short, because a header row is mapped by the columns known here.
const TABLE_KEPT_FOR: Duration = Duration::from_secs(30);

pub struct Pool {
    pub cluster: Arc<Cluster>,
    idle: Mutex<Vec<Session>>,
    table: Mutex<Option<(Arc<KnownTable>, Instant)>>,
}

pub struct KnownTable {
    pub table: Table,
    zone: OnceLock<Option<String>>,
}

impl KnownTable {
    /// The cluster's own time zone, or `None` if it cannot be learned. It is asked for only when needed.
    pub fn zone(&self, session: &mut Session) -> Result<Option<String>, ServerError> {
        if let Some(zone) = self.zone.get() {
            return Ok(zone.clone());
        }
        let zone = session.zone()?;
        Ok(self.zone.get_or_init(|| zone).clone())
    }
}

impl Pool {
    pub fn new(cluster: Cluster) -> Pool {
        Pool { cluster: Arc::new(cluster), idle: Mutex::default(), table: Mutex::default() }
    }

    /// For a dry run against a table that does not exist yet. No value is stored, so any zone will do.
    pub fn imagining(cluster: Cluster, table: Table) -> Pool {
        let known = Arc::new(KnownTable { table, zone: OnceLock::from(Some("UTC".to_owned())) });
        Pool { table: Mutex::new(Some((known, Instant::now()))), ..Pool::new(cluster) }
    }

    pub fn lend(&self, abandon: Abandon) -> Lent<'_> {
        let mut session = self.idle.locked().pop().unwrap_or_else(|| Session::new(self.cluster.clone()));
        session.abandon_when(abandon);
        Lent { pool: self, session: Some(session) }
    }

    pub fn table(&self, session: &mut Session) -> Result<Arc<KnownTable>, ServerError> {
        if let Some((known, _)) = self.table.locked().as_ref().filter(|(_, since)| since.elapsed() < TABLE_KEPT_FOR) {
            return Ok(known.clone());
        }
        let known = Arc::new(KnownTable { table: session.table()?, zone: OnceLock::new() });
        *self.table.locked() = Some((known.clone(), Instant::now()));
        Ok(known)
    }

    /// After a failure, whose remedy may be to alter the table.
    pub fn forget_table(&self) {
        *self.table.locked() = None;
    }
}

/// A session that goes back to its pool when dropped.
pub struct Lent<'a> {
    pool: &'a Pool,
    session: Option<Session>,
}

impl Deref for Lent<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().expect("held until dropped")
    }
}

impl DerefMut for Lent<'_> {
    fn deref_mut(&mut self) -> &mut Session {
        self.session.as_mut().expect("held until dropped")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.pool.idle.locked().extend(self.session.take());
    }
}
