//! What one attempt means for its range. Nothing here needs a clock or a socket.

use crate::ledger::Tally;
use crate::load::check::ratio::filtered_max;
use crate::server::{Counts, Reply, ServerError, ServerErrorKind, Verdict};

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    Staged,
    LabelFinished,
    LabelBusy,
    /// This attempt has stored nothing, and never will.
    RolledBack(ServerError),
    Unclear(ServerError),
}

/// `is_released` says whether the server may have had enough of the body to commit.
pub fn judge(sent: &Result<Reply, ServerError>, is_released: bool) -> Outcome {
    use ServerErrorKind::*;
    match sent.as_ref().map(|reply| &reply.verdict) {
        Ok(Verdict::Committed) => Outcome::Committed,
        Ok(Verdict::Staged) => Outcome::Staged,
        Ok(Verdict::LabelFinished) => Outcome::LabelFinished,
        Ok(Verdict::LabelBusy) => Outcome::LabelBusy,
        // Any other `Fail` may come from a commit call that broke after committing.
        Ok(Verdict::Failed(failure))
            if matches!(failure.kind, Overloaded | BadData | NothingToStore | CompressionUnsupported | Denied) =>
        {
            Outcome::RolledBack(failure.clone())
        }
        Ok(Verdict::Failed(failure)) | Err(failure) if is_released => Outcome::Unclear(failure.clone()),
        Ok(Verdict::Failed(failure)) | Err(failure) => Outcome::RolledBack(failure.clone()),
    }
}

/// What a reply has to agree with.
pub struct Expected<'a> {
    pub ours: Tally,
    /// False if the server makes any number of rows from a record.
    pub counts_rows: bool,
    pub is_released: bool,
    pub label: Option<&'a str>,
    pub max_filter_ratio: f64,
}

impl Expected<'_> {
    /// The tally of a range that the server has taken.
    pub fn reconcile(self, reply: &Reply) -> Tally {
        let discrepancy = self.discrepancy(reply);
        let Some(theirs) = reply.counts else { return Tally { discrepancy, ..self.ours } };
        let set_aside = self.ours.counts.filtered;
        let [total, filtered] = [theirs.total, theirs.filtered].map(|count| count.saturating_add(set_aside));
        let counts = Counts { total, filtered, ..theirs };
        Tally { counts, bytes: self.ours.bytes, estimated: false, discrepancy }
    }

    fn discrepancy(&self, reply: &Reply) -> Option<String> {
        if !self.is_released {
            return Some("the server reported success before it had all the data".to_owned());
        }
        if let (Some(ours), Some(theirs)) = (self.label, &reply.label)
            && ours != theirs
        {
            return Some(format!(
                "the server used the label '{theirs}' for '{ours}', so a retry could not be told apart"
            ));
        }
        let (sent, Counts { total, loaded, filtered, unselected }) = (self.ours.counts.loaded, reply.counts?);
        if self.counts_rows && total != sent {
            Some(format!("{sent} records were sent, but the server counted {total}"))
        } else if loaded.saturating_add(filtered).saturating_add(unselected) != total {
            Some(format!(
                "of {total} rows the server loaded {loaded}, filtered {filtered} and left {unselected} unselected"
            ))
        } else if filtered > filtered_max(self.max_filter_ratio, total - unselected) {
            Some(format!("the server filtered {filtered} of {total} rows, more than max_filter_ratio allows"))
        } else {
            None
        }
    }

    /// The tally of a range that StarRocks failed for storing no row, if that is as it should be.
    pub fn explain_emptiness(self, reply: &Reply, has_where: bool) -> Option<Tally> {
        if reply.counts.is_some_and(|counts| counts.total > 0 || !self.counts_rows) {
            return Some(self.reconcile(reply)).filter(|tally| tally.discrepancy.is_none() && tally.counts.loaded == 0);
        }
        let ours = self.ours.counts;
        let counts = match has_where {
            true => Counts { loaded: 0, unselected: ours.loaded, ..ours },
            false if self.max_filter_ratio >= 1.0 => Counts { loaded: 0, filtered: ours.total, ..ours },
            false => return None,
        };
        self.is_released.then_some(Tally { counts, ..self.ours })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(verdict: Verdict, counts: [u64; 4]) -> Reply {
        let [total, loaded, filtered, unselected] = counts;
        let counts = Some(Counts { total, loaded, filtered, unselected });
        Reply {
            verdict,
            label: Some("l_0".into()),
            transaction: None,
            label_holder: None,
            counts,
            error_url: None,
            timings: Default::default(),
        }
    }

    #[test]
    fn after_the_final_chunk_only_a_known_refusal_is_a_rollback() {
        let failed = |kind: ServerErrorKind| Ok(reply(Verdict::Failed(kind.says("")), [0; 4]));
        assert!(matches!(judge(&failed(ServerErrorKind::BadData), true), Outcome::RolledBack(_)));
        assert!(matches!(judge(&failed(ServerErrorKind::Refused), true), Outcome::Unclear(_)));
        assert!(matches!(judge(&failed(ServerErrorKind::Refused), false), Outcome::RolledBack(_)));
        // A proxy's 503 says nothing about the backend.
        assert!(matches!(judge(&Err(ServerErrorKind::Overloaded.says("")), true), Outcome::Unclear(_)));
    }

    #[test]
    fn an_account_that_differs_from_ours_is_a_discrepancy() {
        let differs = |label, is_released, counts| {
            let ours = Tally { counts: Counts { total: 10, loaded: 10, ..Counts::default() }, ..Tally::default() };
            let expected = Expected { ours, counts_rows: true, is_released, label: Some(label), max_filter_ratio: 0.1 };
            expected.reconcile(&reply(Verdict::Committed, counts)).discrepancy.is_some()
        };
        assert!(!differs("l_0", true, [10, 9, 1, 0]));
        assert!(differs("l_1", true, [10, 10, 0, 0]));
        assert!(differs("l_0", false, [10, 10, 0, 0]));
        assert!(differs("l_0", true, [9, 9, 0, 0]));
        assert!(differs("l_0", true, [10, 9, 0, 0]));
        assert!(differs("l_0", true, [10, 8, 2, 0]));
    }
}
