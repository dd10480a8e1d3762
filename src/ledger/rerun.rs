//! What a run does about the ledger of an earlier one. Nothing else decides that.

use super::history::History;

/// What to do about the ledger of an earlier run of the same load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rerun {
    /// Starts a new load, unless the earlier one is partly in the table.
    Plain,
    /// Sends only what is missing.
    Resume,
    /// Starts a new load in any case.
    Restart,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Start {
    New,
    Continue,
    Refuse(&'static str),
}

const NO_LEDGER: &str = "there is no ledger of this load, so it cannot be continued; \
    repeat its exact arguments and --state-dir, or drop --resume to load everything";

/// `fits` says whether the files and options are still those that the earlier run recorded.
pub fn decide(rerun: Rerun, earlier: Option<&History>, is_labelled: bool, fits: impl FnOnce() -> bool) -> Start {
    match (rerun, earlier) {
        (Rerun::Resume, None) if !is_labelled => Start::Refuse(NO_LEDGER),
        (Rerun::Restart, _) | (_, None) => Start::New,
        (Rerun::Resume, Some(history)) if history.is_handed_over => Start::Refuse(
            "the rest of this load was handed over by `streamloader unloaded`; load what that wrote instead",
        ),
        // With nothing loaded, a mended file can simply be loaded from its start.
        (Rerun::Resume, Some(history)) if !history.has_effect() && !history.is_finished && !fits() => Start::New,
        (Rerun::Resume, Some(_)) => Start::Continue,
        (Rerun::Plain, Some(history)) if history.is_finished && is_labelled => {
            Start::Refuse("this --label has already been loaded; choose another, or add --resume to accept that")
        }
        (Rerun::Plain, Some(history)) if history.is_finished || !history.has_effect() => Start::New,
        (Rerun::Plain, Some(history)) if history.is_handed_over => Start::Refuse(
            "part of this load is in the table, and the rest was handed over by `streamloader unloaded`; \
             load what that wrote, or pass --restart if the table has been emptied since",
        ),
        (Rerun::Plain, Some(_)) => Start::Refuse(
            "an earlier run of this load is unfinished, and loading all again would double its rows; \
             pass --resume to send only what is missing, or --restart if the table has been emptied since",
        ),
    }
}
