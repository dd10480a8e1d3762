//! The loop that repeats a call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::policy::{Retry, Streak, pause_after};
use crate::log_prefix::LogPrefix;
use crate::problem::Problem;
use crate::random::random;
use crate::server::cluster::Cluster;
use crate::server::error::{ServerError, ServerErrorKind};
use crate::server::net::Watchdog;
use crate::server::session::Session;
use crate::warnings::warn;

/// No list of passing failures can be complete, but one that is not on ours may well be final.
const UNEXPLAINED_ATTEMPTS_MAX: u32 = 3;

/// An error, with what the caller knows that bears on the next attempt.
pub struct FailedAttempt {
    pub error: ServerError,
    /// Whether the address that failed may be wrong although some other has answered.
    pub is_unreached: bool,
    /// While other requests commit, the cluster is not given up on.
    pub last_commit: Option<Instant>,
    pub pause_max: Duration,
}

impl From<ServerError> for FailedAttempt {
    fn from(error: ServerError) -> FailedAttempt {
        FailedAttempt { error, is_unreached: false, last_commit: None, pause_max: Duration::MAX }
    }
}

/// Holds no borrow of the session, so that the attempts can use it.
pub struct Retrier {
    policy: Retry,
    cluster: Arc<Cluster>,
    watchdog: Watchdog,
}

impl Retrier {
    pub fn new(session: &Session, policy: Retry) -> Retrier {
        Retrier { policy, cluster: session.cluster.clone(), watchdog: session.watchdog.clone() }
    }

    /// Repeats `attempt` while its failures are passing ones and the policy allows, and then gives the last.
    pub fn run<T, E: Into<FailedAttempt>>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, ServerError> {
        let (began, mut first_failure, mut failures, mut unexplained) = (Instant::now(), None, 0, 0);
        loop {
            let FailedAttempt { error, is_unreached, last_commit, pause_max } = match attempt() {
                Ok(value) => return Ok(value),
                Err(failed) => failed.into(),
            };
            failures += 1;
            let first_failure = *first_failure.get_or_insert_with(Instant::now);
            let streak = Streak {
                failures,
                fruitless_for: last_commit.map_or(first_failure, |commit| commit.max(first_failure)).elapsed(),
                unreached_for: (is_unreached || !self.cluster.has_answered()).then(|| began.elapsed()),
            };
            let pause = pause_after(&self.policy, streak, random() as f64 / u64::MAX as f64);
            unexplained += u32::from(error.kind == ServerErrorKind::Unexplained);
            let may_pass = match error.kind {
                ServerErrorKind::Unexplained => unexplained < UNEXPLAINED_ATTEMPTS_MAX,
                kind => kind.is_passing(),
            };
            let Some(pause) = pause.filter(|_| may_pass).map(|pause| pause.min(pause_max)) else {
                return Err(error);
            };
            // The few quick tries at a misnamed server would only repeat the error that follows them.
            let is_quiet = !self.cluster.has_answered() && self.policy.attempts.is_none();
            let message = format!("{LogPrefix}{}; trying again in {pause:.1?}", error.message);
            if is_quiet {
                log::debug!("{message}")
            } else {
                warn!("{message}")
            }
            if !self.watchdog.pause(pause) {
                return Err(ServerErrorKind::Abandoned.says(error.message));
            }
        }
    }
}

/// Repeats a call that is harmless to repeat, for as long as the policy allows.
pub fn connect<T>(
    session: &mut Session,
    policy: Retry,
    mut call: impl FnMut(&mut Session) -> Result<T, ServerError>,
) -> Result<T, Problem> {
    Retrier::new(session, policy).run(|| call(session)).map_err(|error| {
        let is_silent = !session.cluster.has_answered() && error.kind.is_passing();
        let problem = Problem::from(error);
        if is_silent { problem.and("check --url, and that the server is up") } else { problem }
    })
}
