//! Finding out what became of ranges that may have committed, and finishing staged ones.

use std::time::{Duration, Instant};

use crate::ledger::{Intent, Ledger, Moment, RangeState, Via};
use crate::load::config::InDoubt;
use crate::load::stop::Stop;
use crate::log_prefix::LogPrefix;
use crate::plan::Span;
use crate::problem::{Cause, Problem};
use crate::server::{LabelState, Retrier, Retry, ServerError, ServerErrorKind, Session, Stage};

/// No server forgets a label this soon.
pub const LABEL_TRUSTED_FOR: Duration = Duration::from_secs(60);
/// Leaves a resend the time to reach the backend within that minute.
pub const RESEND_SETTLES_FOR: Duration = Duration::from_secs(50);
const POLL_MIN: Duration = Duration::from_millis(20);
const POLL_MAX: Duration = Duration::from_secs(2);
/// Asking is harmless, so even a policy of no retries asks this often.
const ASKS_MIN: u32 = 3;
const ASK_INTERVAL_MAX: Duration = Duration::from_secs(10);

pub fn range_label(id: &str, range: u64) -> String {
    format!("{id}_{range}")
}

/// The id of a staged range's transaction, if the server gave one.
pub fn transaction_of(state: &RangeState) -> Option<u64> {
    match state {
        RangeState::Staged { transaction, .. }
        | RangeState::Intended(Intent { via: Via::CommitCall { transaction }, .. }) => *transaction,
        _ => None,
    }
}

/// Whether a gateway may still deliver an earlier request for a range. That lasts until the range
/// commits, after which its label refuses such a request.
pub fn may_arrive(state: &RangeState) -> bool {
    matches!(
        state,
        RangeState::NotCommitted { may_arrive: true } | RangeState::Intended(Intent { follows_stray: true, .. })
    )
}

/// Waiting for a transaction that holds a label to end.
pub struct LabelWait {
    began: Instant,
    cancel_after: Duration,
    give_up_after: Duration,
    /// The transaction that holds it, if known.
    pub holder: Option<u64>,
}

impl LabelWait {
    /// Each attempt gets longer, lest a slow commit be cancelled every time.
    pub fn new(patience: Duration, earlier_attempts: u32) -> LabelWait {
        let cancel_after = Duration::from_secs(1 << (2 * earlier_attempts.min(4)));
        let give_up_after = patience.clamp(Duration::from_secs(10), Retry::default().give_up_after);
        LabelWait { began: Instant::now(), cancel_after, give_up_after, holder: None }
    }

    /// Waits a little. A transaction that is ours is cancelled once it looks stale.
    pub fn wait(&mut self, session: &mut Session, stop: &Stop, label: &str, is_ours: bool) -> Result<(), Problem> {
        let waited = self.began.elapsed();
        if waited > self.give_up_after {
            return Err(Cause::Server.says(format!(
                "the label {label} is still held by a running load; `streamloader cancel {label}` frees it"
            )));
        }
        if is_ours && (waited >= self.cancel_after || stop.is_cancelled()) {
            log::debug!("{LogPrefix}cancelling the stale load under {label}");
            self.cancel_after = waited + POLL_MAX;
            // It may be committing just now, which the next look shows.
            let _ = session
                .abort(label, self.holder)
                .inspect_err(|failure| log::debug!("{LogPrefix}{label}: {}", failure.message));
        }
        session.pause((waited / 4).clamp(POLL_MIN, POLL_MAX))
    }
}

/// What is known of a request's way to the backend.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Journey {
    /// It has ended: the backend replied, or a gateway refused the request for good.
    Over,
    /// No reply came. Unless the server has seen the label, a gateway may yet deliver the request.
    Unknown,
    /// We or a gateway gave up waiting, or the run died, and the label has been used before. An aborted transaction may be that
    /// earlier one, so it does not show that this request has arrived.
    PerhapsHeld,
}

pub enum Fate {
    Committed,
    NotCommitted {
        /// Whether a gateway could still deliver a request for the range.
        may_arrive: bool,
    },
    /// Nobody can say, for this reason.
    Unknowable(&'static str),
}

pub const NO_LABEL: &str = "group commit has no label to ask about";
pub const ONLY_BACKENDS: &str = "a backend cannot be asked about a label; with a frontend in --url it can be";
const FORGOTTEN: &str = "the server no longer knows the label";

/// What comes after unfinished ranges have been closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    None,
    Load,
    /// A load whose resends keep the label and the intent, so that a backend's reply settles it.
    PlainLoad,
}

pub struct Settler<'a> {
    pub ledger: &'a Ledger,
    pub retry: Retry,
    pub stop: &'a Stop,
    pub session: &'a mut Session,
}

impl Settler<'_> {
    /// Learns the fate of an intent and records it. A staged range is committed if `may_commit`.
    pub fn settle(
        &mut self,
        number: u64,
        earlier_attempts: u32,
        may_commit: bool,
        journey: Journey,
    ) -> Result<Fate, Problem> {
        let known = self.ledger.history().ranges[&number].clone();
        let RangeState::Intended(intent) = known.standing else { unreachable!("only an intent is settled") };
        self.session.enter(Stage::Settling);
        let label = range_label(&self.ledger.header.id, number);
        let mut label_wait = LabelWait::new(self.retry.give_up_after, earlier_attempts);
        label_wait.holder = transaction_of(&RangeState::Intended(intent.clone()));
        let fate = loop {
            match self.retrier().run(|| self.ask(&label, &intent, known.at, may_commit))? {
                Some(Fate::NotCommitted { may_arrive: is_unseen }) => {
                    let is_stray = journey == Journey::PerhapsHeld || (journey == Journey::Unknown && is_unseen);
                    break Fate::NotCommitted { may_arrive: is_stray || intent.follows_stray };
                }
                Some(fate) => break fate,
                None => label_wait.wait(self.session, self.stop, &label, true)?,
            }
        };
        match fate {
            Fate::Committed => self.ledger.note(number, known.span, RangeState::Committed(intent.tally))?,
            Fate::NotCommitted { may_arrive } => {
                self.ledger.note(number, known.span, RangeState::NotCommitted { may_arrive })?
            }
            Fate::Unknowable(_) => {}
        }
        Ok(fate)
    }

    fn retrier(&self) -> Retrier {
        let policy = Retry {
            attempts: self.retry.attempts.map(|attempts| attempts.max(ASKS_MIN)),
            // A long pause would let the minute pass in which an unknown label means something.
            interval: self.retry.interval.min(ASK_INTERVAL_MAX),
            interval_max: self.retry.interval_max.min(ASK_INTERVAL_MAX),
            ..self.retry
        };
        Retrier::new(self.session, policy)
    }

    /// `None` while the transaction is still open.
    fn ask(&mut self, label: &str, intent: &Intent, at: Moment, may_commit: bool) -> Result<Option<Fate>, ServerError> {
        let refusal = match intent.via {
            Via::GroupCommit => return Ok(Some(Fate::Unknowable(NO_LABEL))),
            Via::CommitCall { transaction } if may_commit => match self.session.commit(label, transaction) {
                Ok(true) => return Ok(Some(Fate::Committed)),
                Ok(false) => return Ok(Some(Fate::NotCommitted { may_arrive: false })),
                Err(failure) => Some(failure),
            },
            _ => None,
        };
        let state = match self.session.label_state(label) {
            Err(_) if !self.session.cluster.may_have_frontend() => {
                // Only the refusal of the commit call is left to go by. Once the label is old, the server may
                // have forgotten the transaction and would refuse for ever, so it is no longer retried.
                let may_pass = |refusal: &ServerError| {
                    at.is_within(LABEL_TRUSTED_FOR)
                        || matches!(refusal.kind, ServerErrorKind::Unreachable | ServerErrorKind::Abandoned)
                };
                return refusal.filter(may_pass).map_or(Ok(Some(Fate::Unknowable(ONLY_BACKENDS))), Err);
            }
            state => state?,
        };
        Ok(Some(match state {
            LabelState::Committed | LabelState::Visible => Fate::Committed,
            LabelState::Aborted => Fate::NotCommitted { may_arrive: false },
            LabelState::Running | LabelState::Precommitted => return refusal.map_or(Ok(None), Err),
            // No resend follows to take the label, so a proxy could still deliver the attempt.
            LabelState::Unknown if self.stop.is_cancelled() => return Err(ServerErrorKind::Abandoned.says("")),
            LabelState::Unknown if self.would_be_known(intent, at)? => Fate::NotCommitted { may_arrive: true },
            LabelState::Unknown => Fate::Unknowable(FORGOTTEN),
        }))
    }

    /// Whether the server would still know the label, had the intent committed. Servers forget the oldest
    /// labels first, so it would if it still knows the witness: a range that committed before this one.
    fn would_be_known(&mut self, intent: &Intent, at: Moment) -> Result<bool, ServerError> {
        let is_recent = at.is_within(LABEL_TRUSTED_FOR);
        let Some(witness) = intent.witness else { return Ok(is_recent) };
        let state = self.session.label_state(&range_label(&self.ledger.header.id, witness.range))?;
        // A witness that is forgotten within the minute shows that the minute cannot be trusted.
        Ok(matches!(state, LabelState::Committed | LabelState::Visible)
            || (is_recent && !witness.at.is_within(LABEL_TRUSTED_FOR)))
    }

    /// Rolls back what a range may have staged.
    pub fn unstage(&mut self, number: u64, span: Span, transaction: Option<u64>) -> Result<(), Problem> {
        self.session.enter(Stage::Settling);
        self.retrier().run(|| self.session.abort(&range_label(&self.ledger.header.id, number), transaction))?;
        self.ledger.note(number, span, RangeState::Unstaged)
    }

    /// Brings every unfinished range to an end, in order: intents are settled, and staged ranges
    /// committed or rolled back. A decided load rolls forward if it has a sequel.
    pub fn close_all(&mut self, sequel: Sequel, in_doubt: Option<InDoubt>) -> Result<(), Problem> {
        let ledger = self.ledger;
        let ranges = ledger.history().ranges.clone();
        let mut doubt = None;
        for (number, known) in ranges {
            let may_commit = sequel != Sequel::None && ledger.history().is_decided;
            // The user's word covers only what was in doubt when they looked.
            let in_doubt = in_doubt.filter(|_| matches!(known.standing, RangeState::Intended(_)));
            let journey = match known.standing {
                RangeState::Intended(Intent { reuses_label: true, .. }) => Journey::PerhapsHeld,
                _ => Journey::Unknown,
            };
            let (tally, can_resend) = match known.standing {
                RangeState::Staged { tally, transaction } if may_commit => {
                    let witness = ledger.history().witness;
                    let intent = Intent {
                        tally: tally.clone(),
                        via: Via::CommitCall { transaction },
                        witness,
                        follows_stray: false,
                        reuses_label: false,
                    };
                    ledger.promise(number, known.span, RangeState::Intended(intent))?;
                    (tally, false)
                }
                RangeState::Staging | RangeState::Staged { .. } => {
                    self.unstage(number, known.span, transaction_of(&known.standing))?;
                    continue;
                }
                RangeState::Intended(intent) => {
                    let is_resent = sequel == Sequel::PlainLoad && intent.via == Via::FinalChunk;
                    (intent.tally, is_resent && known.at.is_within(RESEND_SETTLES_FOR))
                }
                _ => continue,
            };
            let settled = self.settle(number, 0, may_commit, journey);
            let is_answered = in_doubt.is_some() && !self.session.cluster.may_have_frontend();
            let why = match settled {
                Ok(Fate::Unknowable(why)) => why,
                Ok(_) => continue,
                // A backend refuses a forgotten transaction like one that it cannot commit just now.
                Err(problem) if is_answered && problem.cause == Cause::Server => ONLY_BACKENDS,
                Err(problem) => return Err(problem),
            };
            match in_doubt {
                _ if why == ONLY_BACKENDS && can_resend => {}
                Some(InDoubt::Resend) => {
                    ledger.note(number, known.span, RangeState::NotCommitted { may_arrive: true })?
                }
                Some(InDoubt::Skip) => ledger.note(number, known.span, RangeState::Passed(tally))?,
                None => doubt = Some(Cause::Server.says(why)),
            }
            if may_commit && doubt.is_some() {
                break;
            }
        }
        ledger.sync()?;
        doubt.map_or(Ok(()), Err)
    }
}
