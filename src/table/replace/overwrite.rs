//! `INSERT OVERWRITE`, and finding out whether it took effect.
//!
//! The server commits the statement's label, and only then exchanges the partitions. So the label
//! proves nothing by itself, and neither do new partition ids, which anyone's statement may have caused.

use std::time::Duration;

use super::checks::named_partitions;
use super::record::SentOverwrite;
use super::staging::{LAG_MAX, Staging};
use crate::load::Config;
use crate::problem::{Cause, Problem, excerpt};
use crate::random::random;
use crate::schema::quote_name;
use crate::server::LabelState;
use crate::table::statements::{Partitions, ids_of};
use crate::warnings::warn;

/// In one run. Each may write the whole table.
const ATTEMPTS_MAX: u32 = 3;
/// The servers' own default is four hours, and they refuse more than three days.
const SECONDS_MIN: u64 = 4 * 3600;
const SECONDS_MAX: u64 = 3 * 24 * 3600;

fn time_allowed(config: &Config) -> Duration {
    Duration::from_secs(config.timeout.as_secs().clamp(SECONDS_MIN, SECONDS_MAX))
}

impl Staging<'_> {
    pub fn target_partitions(&mut self) -> Result<Partitions, Problem> {
        let found = self.statements.partitions(&self.ledger.header.table)?;
        found.ok_or_else(|| Cause::Server.says(format!("the table {} has gone", self.target())))
    }

    /// Ends only once the table holds the staged rows.
    pub fn overwrite(&mut self, columns: &str, config: &Config) -> Result<(), Problem> {
        let mut attempts = 0;
        while !self.record.has_replaced {
            attempts += 1;
            match self.send_overwrite(columns, config) {
                Ok(()) => self.record.has_replaced = true,
                Err(Failure::Final(problem)) => return Err(problem),
                Err(Failure::Unanswered(problem)) => {
                    warn!("{problem}; finding out whether the overwrite took effect");
                    self.settle_overwrites(config)?;
                    if !self.record.has_replaced && attempts >= ATTEMPTS_MAX {
                        return Err(problem);
                    }
                }
            }
        }
        Ok(())
    }

    /// Waits for the overwrites whose replies were lost, and notes if one took effect.
    pub fn settle_overwrites(&mut self, config: &Config) -> Result<(), Problem> {
        for sent in self.record.overwrites.clone() {
            if self.record.has_replaced {
                break;
            }
            let ended =
                |state: LabelState| Some(state).filter(|state| !state.is_open() && *state != LabelState::Committed);
            match self.poll(time_allowed(config), |staging| staging.statements.label_state(&sent.label).map(ended))? {
                None => return Err(Cause::Server.says(format!("the overwrite {} is still running", sent.label))),
                Some(LabelState::Visible) => self.record.has_replaced = self.shows_effect_of(&sent)?,
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn shows_effect_of(&mut self, sent: &SentOverwrite) -> Result<bool, Problem> {
        let are_new = |now: Partitions| (!now.is_empty() && ids_of(&now).is_disjoint(&sent.old_ids)).then_some(());
        Ok(self.poll(LAG_MAX, |staging| staging.target_partitions().map(are_new))?.is_some())
    }

    fn send_overwrite(&mut self, columns: &str, config: &Config) -> Result<(), Failure> {
        let names = config.replace.as_deref().unwrap_or_default();
        let staged = self.recognise()?;
        self.check_rows()?;
        let replaced = named_partitions(names, &self.target_partitions()?)?;
        let makes_partitions = names.is_empty() && self.needs_new_partitions(&staged, &replaced)?;

        let facts = self.ledger.header.server.ddl();
        let sent = SentOverwrite { label: format!("sl_overwrite_{:016x}", random()), old_ids: ids_of(&replaced) };
        let listed: Vec<String> = replaced.keys().map(|name| quote_name(name)).collect();
        let clause = if names.is_empty() { String::new() } else { format!(" PARTITION ({})", listed.join(", ")) };
        let (verb, target, source, label) = (facts.overwrite, self.target(), self.name(), &sent.label);
        let statement =
            format!("{verb} {target}{clause} WITH LABEL {label} ({columns}) SELECT {columns} FROM {source}");
        let seconds = time_allowed(config).as_secs().to_string();
        let variables = [
            // Otherwise rows that fit no partition would be dropped in silence.
            ("enable_insert_strict", "true"),
            ("insert_max_filter_ratio", "0"),
            ("query_timeout", &seconds),
            ("insert_timeout", &seconds),
            (facts.new_partitions_variable, if makes_partitions { "true" } else { "false" }),
        ];

        self.record.overwrites.push(sent.clone());
        self.save().inspect_err(|_| drop(self.record.overwrites.pop()))?;
        log::info!("overwriting {target} from {source}");
        match self.statements.session.execute_with(&variables, &statement, time_allowed(config), config.retry) {
            Ok(_) if self.shows_effect_of(&sent)? => Ok(()),
            Ok(_) => Err(Cause::Server
                .says("the server reports the overwrite as done, but still lists old partitions")
                .into()),
            Err(error) if error.may_have_run => Err(Failure::Unanswered(error.into())),
            Err(error) => {
                // A follower may have passed it on twice, and report on the second.
                let is_untouched =
                    replaced.is_empty() || !ids_of(&self.target_partitions()?).is_disjoint(&sent.old_ids);
                if !is_untouched {
                    return Err(Failure::Unanswered(error.into()));
                }
                self.record.overwrites.pop();
                self.save()?;
                Err(explain_refusal(error.into(), names, makes_partitions).into())
            }
        }
    }

    /// Whether rows have made automatic partitions in the staging table that the table lacks.
    fn needs_new_partitions(&self, staged: &Partitions, old: &Partitions) -> Result<bool, Problem> {
        let is_made = |id: &String| self.record.first_ids.as_ref().is_some_and(|first| !first.contains(id));
        let new = staged.iter().find(|(name, id)| is_made(id) && !old.contains_key(*name));
        let untouched = old.keys().find(|name| !staged.get(*name).is_some_and(is_made));
        match (new, untouched) {
            _ if !self.ledger.header.server.ddl().new_partitions_keep_untouched => Ok(true),
            (Some((new, _)), Some(untouched)) => Err(Cause::Data.says(format!(
                "{} cannot both add the partition {new} and empty {untouched} in one overwrite; first drop the \
                 partitions that the input has no rows for, or add the new ones",
                self.ledger.header.server
            ))),
            _ => Ok(new.is_some()),
        }
    }
}

enum Failure {
    /// The statement may have run.
    Unanswered(Problem),
    Final(Problem),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure::Final(problem)
    }
}

/// The staging table took the rows, so what the table refuses can only be their partitions.
fn explain_refusal(problem: Problem, names: &[String], makes_partitions: bool) -> Problem {
    let said = problem.message.to_lowercase();
    if !["filtered data", "no partition for", "out of partition"].iter().any(|words| said.contains(words)) {
        return problem;
    }
    let why = match names {
        [] if makes_partitions => {
            "some rows need a new partition, which this version does not make in an overwrite; add it first".to_owned()
        }
        [] => "some rows fit none of the table's partitions; add those first".to_owned(),
        _ => format!(
            "some rows lie outside {}; name their partitions too, or leave them out with -H where:",
            excerpt(names.join(", ").as_bytes(), 200)
        ),
    };
    Cause::Data.says(format!("{why} (the server says: {})", problem.message))
}
