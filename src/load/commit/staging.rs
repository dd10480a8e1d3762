//! Committing every staged range, or none.

use super::settle::{Sequel, Settler, range_label, transaction_of};
use crate::ledger::{History, Ledger, LedgerHeader, RangeState};
use crate::load::check::ratio::filtered_max;
use crate::load::config::Config;
use crate::plan::Catalog;
use crate::problem::{Cause, Problem};
use crate::server::{LabelState, ServerErrorKind, Session, connect};
use crate::warnings::warn;

/// What an earlier run staged would hold its labels until it expires. That blocks a load under the
/// same chosen label, which could no longer tell that they are its own.
pub fn abort_leftovers(
    header: &LedgerHeader,
    history: &History,
    config: &Config,
    session: &mut Session,
) -> Result<(), Problem> {
    use RangeState::*;
    for (&number, known) in &history.ranges {
        if matches!(known.standing, Staging | Staged { .. } | Unstaged | Intended(_)) {
            let label = range_label(&header.id, number);
            let may_pass = |kind: ServerErrorKind| kind.is_passing() || kind == ServerErrorKind::Abandoned;
            connect(session, config.retry, |session| match session.abort(&label, transaction_of(&known.standing)) {
                Err(failure) if config.label.is_none() || !may_pass(failure.kind) => {
                    log::debug!("cannot roll back {label}: {}", failure.message);
                    Ok(())
                }
                aborted => aborted,
            })?;
        }
    }
    Ok(())
}

/// Commits every range if `staged` says that all are staged and they pass the last checks, and else none.
pub fn finish_staging(
    mut settler: Settler<'_>,
    catalog: &Catalog<'_>,
    max_filter_ratio: f64,
    staged: Result<(), Problem>,
) -> Result<(), Problem> {
    let Settler { ledger, stop, .. } = settler;
    let decided = match staged {
        _ if stop.is_overdue() => Err(Cause::Server.says(format!(
            "staging took over {} minutes, and the server would soon drop the first range; load less at a time",
            ledger.header.server.staging_time_max().as_secs() / 60
        ))),
        Ok(()) if stop.is_cancelled() => Err(Problem::cancelled()),
        staged => staged
            .and_then(|()| check_ratio(ledger, max_filter_ratio))
            .and_then(|()| check_still_staged(ledger, catalog, settler.session))
            .and_then(|()| ledger.decide_to_commit()),
    };
    if let Err(problem) = decided {
        let _ =
            settler.close_all(Sequel::None, None).inspect_err(|why| warn!("staged ranges are left to expire: {why}"));
        return Err(problem);
    }
    settler.close_all(Sequel::Load, None)?;
    match ledger.history().is_decided {
        true => Ok(()),
        false => Err(Cause::Server
            .says("the server dropped a staged range before its commit, so the later ones were rolled back")),
    }
}

/// Finding a dropped range only at its turn would leave those before it committed. Where nobody can
/// be asked, the commits have to show it.
fn check_still_staged(ledger: &Ledger, catalog: &Catalog<'_>, session: &mut Session) -> Result<(), Problem> {
    let ranges = ledger.history().ranges.clone();
    // The first range to commit has none before it.
    for (number, known) in
        ranges.iter().filter(|(_, known)| matches!(known.standing, RangeState::Staged { .. })).skip(1)
    {
        match session.label_state(&range_label(&ledger.header.id, *number)) {
            Ok(LabelState::Aborted | LabelState::Unknown) => {
                let place = catalog.describe(known.span);
                return Err(Cause::Server.says(format!("{place}: the server dropped this staged range")));
            }
            Ok(_) => {}
            Err(_) => break,
        }
    }
    Ok(())
}

fn check_ratio(ledger: &Ledger, ratio: f64) -> Result<(), Problem> {
    let (mut filtered, mut selected) = (0u64, 0u64);
    for known in ledger.history().ranges.values() {
        if let RangeState::Staged { tally, .. } | RangeState::Committed(tally) | RangeState::Passed(tally) =
            &known.standing
        {
            filtered = filtered.saturating_add(tally.counts.filtered);
            selected = selected.saturating_add(tally.counts.total.saturating_sub(tally.counts.unselected));
        }
    }
    match filtered <= filtered_max(ratio, selected) {
        true => Ok(()),
        false => Err(Cause::Data.says(format!(
            "too many filtered rows: {filtered} of {selected} are bad, more than max_filter_ratio {ratio} allows; \
             --rejects FILE lists them"
        ))),
    }
}
