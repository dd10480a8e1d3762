//! Starting and stopping a cluster, and setting it up for a test.

use crate::faults::Faults;
use crate::listener::{Listener, Protocol};
use crate::store::{State, TableName};
use crate::{Config, Flavour, Privilege, Row, sql};
use std::any::Any;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{io, panic, thread};

/// A member of the cluster. Frontend 0 is the leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Frontend(usize),
    Backend(usize),
}

impl Node {
    pub(crate) const LEADER: Node = Node::Frontend(0);
}

/// A running cluster, which stops when this is dropped. Its methods are those of [`Cluster`].
pub struct StandIn(Arc<Cluster>);

impl StandIn {
    /// Starts a cluster from a [`Flavour`] or a [`Config`], with the user `root` and no password.
    pub fn start(config: impl Into<Config>) -> StandIn {
        StandIn::try_start(config.into()).expect("the stand-in could not listen")
    }

    pub fn try_start(config: Config) -> io::Result<StandIn> {
        let ip: IpAddr = if config.ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
        let frontends = (0..=config.followers).map(Node::Frontend);
        let http = frontends.clone().chain((0..config.backends).map(Node::Backend)).map(|node| (node, Protocol::Http));
        let reserve = |(node, protocol)| {
            let port = match (node, protocol) {
                (Node::LEADER, Protocol::Http) => config.port,
                (Node::LEADER, Protocol::Mysql) => config.mysql_port,
                _ => 0,
            };
            Listener::reserve(node, protocol, SocketAddr::new(ip, port))
        };
        let listeners =
            http.chain(frontends.map(|node| (node, Protocol::Mysql))).map(reserve).collect::<io::Result<_>>()?;
        let server = StandIn(Arc::new_cyclic(|itself| Cluster {
            flavour: config.flavour,
            itself: itself.clone(),
            listeners,
            state: Mutex::new(State::new(config)),
            faults: Faults::default(),
            first_panic: Mutex::default(),
        }));
        server.listeners.iter().try_for_each(|listener| listener.start(server.0.clone()))?;
        Ok(server)
    }

    pub fn doris() -> StandIn {
        StandIn::start(Flavour::Doris)
    }

    pub fn doris_2023() -> StandIn {
        StandIn::start(Flavour::Doris2023)
    }

    pub fn starrocks() -> StandIn {
        StandIn::start(Flavour::StarRocks)
    }
}

impl Deref for StandIn {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.0
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.faults.shut_down();
        self.listeners.iter().for_each(Listener::stop);
        self.listeners.iter().for_each(Listener::join);
        let first_panic = self.first_panic.lock().unwrap().take();
        if let Some(first_panic) = first_panic.filter(|_| !thread::panicking()) {
            panic::resume_unwind(first_panic);
        }
    }
}

/// The controls of a running cluster. Tables are named `"db.table"`.
pub struct Cluster {
    pub(crate) flavour: Flavour,
    pub(crate) faults: Faults,
    pub(crate) first_panic: Mutex<Option<Box<dyn Any + Send>>>,
    itself: Weak<Cluster>,
    listeners: Vec<Listener>,
    state: Mutex<State>,
}

/// Addresses and setup.
impl Cluster {
    pub fn flavour(&self) -> Flavour {
        self.flavour
    }

    /// The leader frontend's URL.
    pub fn url(&self) -> String {
        self.url_of(Node::LEADER)
    }

    /// The first backend's URL.
    pub fn backend_url(&self) -> String {
        self.url_of(Node::Backend(0))
    }

    pub fn url_of(&self, node: Node) -> String {
        format!("http://{}", self.address_of(node))
    }

    pub fn address_of(&self, node: Node) -> SocketAddr {
        self.listener(node).address
    }

    /// The leader's MySQL port, as `mysql://127.0.0.1:PORT`.
    pub fn mysql_url(&self) -> String {
        self.mysql_url_of(Node::LEADER)
    }

    pub fn mysql_url_of(&self, frontend: Node) -> String {
        format!("mysql://{}", self.mysql_address_of(frontend))
    }

    pub fn mysql_address_of(&self, frontend: Node) -> SocketAddr {
        self.port(frontend, Protocol::Mysql).address
    }

    pub fn configure(&self, change: impl FnOnce(&mut Config)) {
        change(&mut self.state().config);
    }

    /// Creates a table, and its database if need be. `definition` is a column list such as
    /// `id INT, item STRING`, or all that follows the name in `CREATE TABLE`, such as
    /// `(id INT, item STRING) UNIQUE KEY(id)`.
    ///
    /// One definition suits every flavour: StarRocks takes `DATETIME(6)` here, a `STRUCT` may be
    /// spelled either way, and on Doris a `UNIQUE` or `PRIMARY KEY` table merges on write.
    #[track_caller]
    pub fn create_table(&self, table: &str, definition: &str) {
        let TableName { db, table } = TableName::parse(table);
        let (db, table) = (db.replace('`', "``"), table.replace('`', "``"));
        let definition =
            if definition.trim_start().starts_with('(') { definition.to_owned() } else { format!("({definition})") };
        self.sql(&format!("CREATE TABLE `{db}`.`{table}` {definition}"));
    }

    /// Runs a statement as an administrator's MySQL client would, on any flavour, and returns its
    /// rows. `CREATE TABLE` also creates a missing database, and is spared the rules on names, keys,
    /// distribution and replicas that a client must keep. Panics on an error.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<Row> {
        match self.try_sql(statement) {
            Ok(rows) => rows,
            Err(error) => panic!("{error}, in: {statement}"),
        }
    }

    pub fn try_sql(&self, statement: &str) -> Result<Vec<Row>, String> {
        let login = &mut sql::Login::new("root", None);
        let state = &mut *self.state();
        let (outcome, overwrite) = sql::Session { cluster: self, state, login, is_setup: true }.run(statement)?;
        overwrite.map_or(Ok(()), |overwrite| state.replace(overwrite))?;
        Ok(outcome.rows().unwrap_or_default().rows)
    }

    /// Adds a user with no privileges, or changes the password of an existing one such as `root`.
    pub fn set_user(&self, user: &str, password: &str) {
        self.state().users.set_password(user, password);
    }

    /// As [`Cluster::set_user`], for a user whom the MySQL port asks for the password in clear.
    pub fn set_ldap_user(&self, user: &str, password: &str) {
        self.set_user(user, password);
        self.state().users.set_ldap(user);
    }

    /// Grants a privilege on `"db.table"`, on `"db.*"` (database level) or on `"*.*"`.
    #[track_caller]
    pub fn grant(&self, user: &str, privilege: Privilege, on: &str) {
        let granted = self.state().users.grant(user, privilege, TableName::parse(on));
        granted.unwrap();
    }
}

/// Events in the life of a cluster.
impl Cluster {
    /// Makes a node refuse connections and cuts those it has. A backend's open loads are aborted.
    pub fn take_down(&self, node: Node) {
        self.ports_of(node).for_each(Listener::stop);
        self.state().abort_loads_on(node);
    }

    /// Brings a node back on the same ports.
    pub fn bring_up(&self, node: Node) {
        let cluster = self.itself.upgrade().expect("the cluster is borrowed");
        self.ports_of(node).for_each(|port| port.start(cluster.clone()).expect("the port is reserved"));
    }

    /// Makes the MySQL ports refuse connections, as a firewall might, until [`Cluster::bring_up`].
    pub fn close_mysql_ports(&self) {
        self.listeners.iter().filter(|listener| listener.protocol == Protocol::Mysql).for_each(Listener::stop);
    }

    /// Ends every [`Config::publish_delay`] now.
    pub fn publish(&self) {
        self.state().publish(Duration::ZERO);
    }

    /// Forgets the loads that are still uploading, as a new leader does; their commits will fail.
    pub fn fail_over(&self) {
        self.state().forget_uploading();
    }

    /// Forgets the `count` transactions that finished first.
    pub fn evict_oldest_labels(&self, count: usize) {
        self.state().evict_oldest(count);
    }

    /// Forgets every finished transaction.
    pub fn evict_all_labels(&self) {
        self.evict_oldest_labels(usize::MAX);
    }

    /// Aborts every precommitted or prepared transaction, as its timeout would.
    pub fn expire_precommits(&self) {
        self.state().expire_precommits();
    }

    /// Ends every [`Config::rollback_delay`] now.
    pub fn finish_rollbacks(&self) {
        self.state().finish_rollbacks();
    }
}

impl Cluster {
    /// Locks the state and applies the timeouts that are due, which saves a timer thread.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.abort_overdue();
        let delay = state.config.publish_delay;
        state.publish(delay);
        state
    }

    fn ports_of(&self, node: Node) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().filter(move |listener| listener.node == node)
    }

    pub(crate) fn port(&self, node: Node, protocol: Protocol) -> &Listener {
        let port = self.ports_of(node).find(|listener| listener.protocol == protocol);
        port.unwrap_or_else(|| panic!("the cluster has no {protocol:?} port on {node:?}"))
    }

    /// The node's HTTP port.
    pub(crate) fn listener(&self, node: Node) -> &Listener {
        self.port(node, Protocol::Http)
    }

    pub(crate) fn backends(&self) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().filter(|listener| matches!(listener.node, Node::Backend(_)))
    }

    /// The host and port under which the cluster knows a backend.
    pub(crate) fn advertised(&self, backend: Node) -> (String, u16) {
        self.state().config.advertised(self.address_of(backend))
    }

    pub(crate) fn advertised_authority(&self, backend: Node) -> String {
        match self.advertised(backend) {
            (host, port) if host.contains(':') => format!("[{host}]:{port}"),
            (host, port) => format!("{host}:{port}"),
        }
    }
}
