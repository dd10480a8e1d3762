//! Where a range stands. These types are part of the ledger's format.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::server::Counts;

/// A range that has no state, or is `NotCommitted` or `Unstaged`, is sent (again).
///
/// ```text
///                 nothing to store
///   (unsent) ──────────────────────────────────────────────────▶ Passed
///     │  │                                                         ▲
///     │  │        all but the final chunk is sent                  │ --in-doubt skip
///     │  └──────────────────────────────────────▶ Intended ────────┤
///     │ --atomic                                   ▲    │          │ a reply, or the label's state
///     ▼               every range is staged        │    ▼          ▼
///   Staging ──▶ Staged ────────────────────────────┘ NotCommitted  Committed
///     │           │
///     └───────────┴──▶ Unstaged
/// ```
///
/// `Staging` and `Intended` reach the disk before the step that they announce, so a crash can
/// leave a range in doubt, but never committed without a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum RangeState {
    /// A transaction of ours may be open under its label.
    Staging,
    Staged {
        tally: Tally,
        transaction: Option<u64>,
    },
    /// Rolled back. A request that was still on its way can have opened a transaction since.
    Unstaged,
    /// It may have committed.
    Intended(Intent),
    /// `may_arrive` if the server had not seen the attempt, which a proxy may yet deliver.
    NotCommitted {
        may_arrive: bool,
    },
    Committed(Tally),
    /// Complete with no commit known under its label: it had nothing to store, or was skipped.
    Passed(Tally),
}

impl RangeState {
    /// Whether its rows may be in the table, or may yet get there, without our doing anything more.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self, RangeState::Intended(_) | RangeState::NotCommitted { may_arrive: true })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    pub tally: Tally,
    pub via: Via,
    pub witness: Option<Witness>,
    /// Whether a gateway may still hold an earlier request for this range, and deliver it later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_stray: bool,
    /// Whether an earlier attempt may have left the label aborted, so that an abort says nothing about this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reuses_label: bool,
}

/// What commits a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Via {
    FinalChunk,
    CommitCall {
        transaction: Option<u64>,
    },
    /// There is no label to ask about.
    GroupCommit,
}

/// A range that committed before an intent. Servers forget the oldest labels first, so while they
/// know this one they would know the intent's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Witness {
    pub range: u64,
    pub at: Moment,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    /// Records set aside by the loader count as filtered.
    #[serde(with = "RecordedCounts")]
    pub counts: Counts,
    /// On the wire.
    pub bytes: u64,
    /// The counts are ours, since no reply gave the server's.
    pub estimated: bool,
    /// How the server's account differs from ours.
    pub discrepancy: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Counts", deny_unknown_fields)]
struct RecordedCounts {
    total: u64,
    loaded: u64,
    filtered: u64,
    unselected: u64,
}

impl Tally {
    pub fn estimate(sent: u64, set_aside: u64, bytes: u64) -> Tally {
        let counts = Counts { total: sent + set_aside, loaded: sent, filtered: set_aside, unselected: 0 };
        Tally { counts, bytes, estimated: true, discrepancy: None }
    }
}

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment(pub u64);

impl Moment {
    pub fn of(time: SystemTime) -> Moment {
        Moment(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64)
    }

    pub fn now() -> Moment {
        Moment::of(SystemTime::now())
    }

    pub fn is_older_than(self, time: Duration) -> bool {
        u128::from(Moment::now().0.saturating_sub(self.0)) > time.as_millis()
    }

    /// False too if the clock has been set back since.
    pub fn is_within(self, time: Duration) -> bool {
        Moment::of(SystemTime::now()).0.checked_sub(self.0).is_some_and(|age| u128::from(age) <= time.as_millis())
    }
}
