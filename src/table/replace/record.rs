//! What the ledger holds about a replacement, and what that means for the next run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ledger::{History, Ledger};
use crate::load::Rerun;
use crate::problem::{Cause, Problem};
use crate::random::random;

const FACT: &str = "replacement";

/// Part of the ledger's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub staging_table: String,
    /// The ids of the partitions that it was created with. `None` until it is known to exist.
    pub first_ids: Option<BTreeSet<String>>,
    /// Those that it had when it was last seen. They tell it from another table of that name.
    pub ids: BTreeSet<String>,
    /// Whether it keeps every row, so that its count has to be the ledger's.
    pub keeps_duplicates: bool,
    /// Those that were about to be sent, and are not known to have failed.
    pub overwrites: Vec<SentOverwrite>,
    pub has_replaced: bool,
    pub is_given_up: bool,
    /// Nothing is left to drop.
    pub is_dropped: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SentOverwrite {
    pub label: String,
    /// Of the partitions that it replaces.
    pub old_ids: BTreeSet<String>,
}

impl Record {
    /// No other table can have the name.
    pub fn new() -> Record {
        Record { staging_table: format!("streamloader_staging_{:016x}", random()), ..Record::default() }
    }

    pub fn read(history: &History) -> Result<Option<Record>, Problem> {
        let read = history.facts.get(FACT).map(|text| serde_json::from_str(text)).transpose();
        read.map_err(|error| Cause::Ledger.says(format!("the ledger's record of --replace cannot be read ({error})")))
    }

    pub fn write(&self, ledger: &Ledger) -> Result<(), Problem> {
        ledger.remember(FACT, &serde_json::to_string(self).expect("it holds only text"))
    }

    pub fn may_have_replaced(&self) -> bool {
        self.has_replaced || !self.overwrites.is_empty()
    }

    /// Whether a later run could tell that the staging table still holds what was loaded into it.
    fn can_be_trusted(&self) -> bool {
        self.first_ids.is_none() || self.keeps_duplicates || !self.ids.is_empty()
    }
}

/// Starting again doubles no row, so it is the answer wherever going on is not asked for or not possible.
/// `fits` says whether the files and options are those that the ledger records.
pub fn rerun(stated: Rerun, replaces: bool, earlier: Option<&History>, fits: &dyn Fn(&History) -> bool) -> Rerun {
    let Some(history) = earlier else {
        return if replaces && stated == Rerun::Resume { Rerun::Plain } else { stated };
    };
    let Ok(Some(record)) = Record::read(history) else { return stated };
    match stated {
        _ if history.is_superseded || record.is_given_up => Rerun::Restart,
        _ if history.is_finished => stated,
        Rerun::Plain if replaces || !record.may_have_replaced() => Rerun::Restart,
        Rerun::Resume if !replaces || record.may_have_replaced() => stated,
        Rerun::Resume if !record.can_be_trusted() || !fits(history) => Rerun::Restart,
        _ => stated,
    }
}
