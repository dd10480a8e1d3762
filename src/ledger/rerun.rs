//! What a run does about the ledger of an earlier one. Nothing else decides that.

use super::directory::Located;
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
    Refuse(String),
}

/// `fits` says whether the files and options are still just those that the earlier run recorded.
pub fn decide(rerun: Rerun, located: &Located, is_labelled: bool, fits: impl FnOnce(&History) -> bool) -> Start {
    let refuse = |why: &str| Start::Refuse(why.to_owned());
    let history = match (rerun, located) {
        (Rerun::Restart, _) => return Start::New,
        (_, Located { earlier: Some((_, history)), .. }) => history,
        (_, Located { damage: Some(damage), .. }) => {
            return Start::Refuse(format!(
                "{damage}, so what an earlier run loaded is unknown; \
                 check the table, and pass --restart to load everything"
            ));
        }
        (_, Located { elsewhere: Some(endpoints), .. }) => {
            return Start::Refuse(format!(
                "--url has changed from {}, where this load has already run. If that is the same cluster, \
                 add one of those addresses to --url; if it is another, pass --restart, which keeps the first ledger",
                endpoints.join(",")
            ));
        }
        (Rerun::Resume, _) if !is_labelled => {
            return refuse(
                "there is no ledger of this load, so it cannot be continued; \
                 repeat its exact arguments and --state-dir, or drop --resume to load everything",
            );
        }
        _ => return Start::New,
    };
    let is_past = !history.has_effect() || (history.is_finished && !is_labelled);
    match rerun {
        // The run that superseded it is the one to finish, and that sent nothing.
        _ if history.is_superseded && is_past => Start::New,
        _ if history.is_superseded => refuse(
            "a run with --restart ended before it sent anything, so the table may have been emptied of this load; \
             if it has, pass --restart again, and if not, `streamloader unloaded` writes out what is missing",
        ),
        Rerun::Resume if history.is_handed_over => {
            refuse("the rest of this load was handed over by `streamloader unloaded`; load what that wrote instead")
        }
        // With nothing loaded, mended or added files can simply be loaded from the start.
        Rerun::Resume if !history.has_effect() && !history.is_finished && !fits(history) => Start::New,
        Rerun::Resume => Start::Continue,
        _ if history.is_finished && is_labelled => {
            refuse("this --label has already been loaded; choose another, or add --resume to accept that")
        }
        _ if is_past => Start::New,
        _ if history.is_handed_over => refuse(
            "part of this load is in the table, and the rest was handed over by `streamloader unloaded`; \
             load what that wrote, or pass --restart if the table has been emptied since",
        ),
        _ => refuse(
            "an earlier run of this load is unfinished, and loading all again would double its rows; \
             pass --resume to send only what is missing, or --restart if the table has been emptied since",
        ),
    }
}
