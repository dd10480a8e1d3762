//! A client's statement, over either port, with the moments at which a fault may strike.

use super::{Login, Outcome, Session, first_word};
use crate::{Cluster, Node, Point};

/// `failure_at` consults the faults. Its error, and so this function's outer one, ends the connection.
pub(crate) fn execute<E>(
    cluster: &Cluster,
    node: Node,
    login: &mut Login,
    statement: &str,
    failure_at: &mut dyn FnMut(Point) -> Result<Option<String>, E>,
) -> Result<Result<Outcome, String>, E> {
    if let Some(message) = failure_at(Point::Sql)?.or_else(|| forwarding_failure(cluster, node, statement)) {
        return Ok(Err(message));
    }
    let started = Session { cluster, state: &mut cluster.state(), login, is_setup: false }.run(statement);
    let outcome = match started {
        Ok((outcome, Some(overwrite))) => match failure_at(Point::BeforeReplace) {
            Ok(Some(message)) => Err(message),
            // A statement does not stop when its client has gone.
            connection => {
                let replaced = cluster.state().replace(overwrite);
                connection.map(|_| replaced.map(|()| outcome))?
            }
        },
        started => started.map(|(outcome, _)| outcome),
    };
    Ok(failure_at(Point::SqlReply)?.map_or(outcome, Err))
}

/// A follower passes writes and DDL to the leader.
fn forwarding_failure(cluster: &Cluster, node: Node, statement: &str) -> Option<String> {
    let is_local =
        ["SELECT", "SHOW", "DESC", "DESCRIBE", "EXPLAIN", "SET", "USE"].contains(&first_word(statement).as_str());
    let fails = node != Node::LEADER && !is_local && !cluster.listener(Node::LEADER).is_up();
    fails.then(|| crate::faults::forwarding_error(cluster.flavour).to_owned())
}
