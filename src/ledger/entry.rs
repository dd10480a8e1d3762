//! The lines of a ledger. `docs/ledger.md` describes them. A key that is added needs a default, for
//! older ledgers; any other change needs a new version and a migration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::file::{RecordedFile, RecordedPiece, SeenFile};
use super::shape::RecordedShape;
use super::state::{Moment, RangeState, Tally, Witness};
use crate::plan::{Place, Sizes, Span};
use crate::server::Server;

pub const VERSION: u64 = 2;

/// The first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LedgerHeader {
    pub version: u64,
    pub id: String,
    /// Whether the user chose the id.
    pub is_labelled: bool,
    pub database: String,
    pub table: String,
    #[serde(with = "RecordedServer")]
    pub server: Server,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Server", rename_all = "lowercase")]
pub(super) enum RecordedServer {
    Doris,
    StarRocks,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Entry {
    Terms(Terms),
    /// The next of the shapes that files refer to.
    Shape(RecordedShape),
    /// Replaces what was known about the file with this id.
    File(RecordedFile),
    /// The files that a feed has seen and left for later. The last entry counts.
    Waiting(Vec<SeenFile>),
    /// The files that the following ranges are cut from. One line, so that a crash leaves all or none.
    Batch {
        #[serde(with = "RecordedSizes")]
        sizes: Sizes,
        is_feed: bool,
        files: Vec<RecordedFile>,
    },
    /// What a range holds. It comes before the range's first state, and again once its checksums are known.
    Cut {
        number: u64,
        pieces: Vec<RecordedPiece>,
    },
    Range {
        number: u64,
        #[serde(with = "RecordedSpan")]
        span: Span,
        at: Moment,
        standing: RangeState,
    },
    /// Something that a later run must know, by name. The last value counts.
    Fact {
        name: String,
        value: String,
    },
    /// Every range of an atomic load is staged, and all are to be committed.
    Decided,
    /// `unloaded` has written out the rest.
    HandedOver,
    /// A new run has set out to replace this load, so the table may have been emptied.
    Superseded,
    /// That run could not have gone ahead.
    Reinstated,
    /// The batch is complete.
    Finished,
    /// Stands for the finished batches in a compacted ledger.
    Summary {
        totals: Totals,
        witness: Option<Witness>,
    },
}

/// What a load runs under. The last entry counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// Of all its runs, without credentials.
    pub endpoints: Vec<String>,
    /// Those that change what a record means or does.
    pub options: BTreeMap<String, String>,
    /// Set after version 1, which recorded no others than these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_options: Option<Vec<String>>,
    /// What continues the load, without secrets, and where it ran.
    pub command: Option<String>,
    pub directory: Option<String>,
}

/// The ranges that are complete and no longer listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Totals {
    /// They have the numbers below this.
    pub next_range: u64,
    pub ranges: u64,
    pub estimated_ranges: u64,
    pub tally: Tally,
}

impl Totals {
    pub fn add(&mut self, tally: &Tally) {
        // A server can claim any count.
        let add = |sum: &mut u64, count: u64| *sum = sum.saturating_add(count);
        let sum = &mut self.tally;
        add(&mut sum.counts.total, tally.counts.total);
        add(&mut sum.counts.loaded, tally.counts.loaded);
        add(&mut sum.counts.filtered, tally.counts.filtered);
        add(&mut sum.counts.unselected, tally.counts.unselected);
        add(&mut sum.bytes, tally.bytes);
        add(&mut self.ranges, 1);
        add(&mut self.estimated_ranges, tally.estimated.into());
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sizes", deny_unknown_fields)]
pub(super) struct RecordedSizes {
    mapped: u64,
    streamed: u64,
    json: u64,
    #[serde(default)]
    mixes_files: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Span", deny_unknown_fields)]
pub(super) struct RecordedSpan {
    #[serde(with = "RecordedPlace")]
    first: Place,
    #[serde(with = "RecordedPlace")]
    last: Place,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Place", deny_unknown_fields)]
struct RecordedPlace {
    source: usize,
    offset: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
}
