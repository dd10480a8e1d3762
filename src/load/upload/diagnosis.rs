//! Showing users the rows that the server refused.

use crate::format::{Syntax, Wire};
use crate::load::check::precheck::FAULTS_SHOWN;
use crate::load::job::Job;
use crate::load::settings::Commit;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem, excerpt};
use crate::server::{Reply, ServerError, Session, Stage};

/// What to add when a range has more bad records than it may.
pub fn ratio_advice(job: &Job<'_>) -> &'static str {
    match job.settings.max_filter_ratio > 0.0 {
        true if job.settings.commit == Commit::Staged => "raise max_filter_ratio, or mend the records",
        true => "max_filter_ratio is judged for each range; --atomic judges it over the whole input",
        false if job.rejects.is_some() => "to load the rest without them, add -H max_filter_ratio:0.01",
        false => "to load the rest without them, add -H max_filter_ratio:0.01 --rejects FILE",
    }
}

pub struct Diagnosis<'a> {
    pub job: &'a Job<'a>,
    pub session: &'a mut Session,
    pub range: &'a Range,
    pub wire: &'a Wire,
    pub reply: &'a Reply,
}

impl Diagnosis<'_> {
    /// Why the server failed the range. Its log has no line numbers, so the range is read again for them.
    pub fn explain(&mut self, failure: &ServerError) -> Problem {
        let job = self.job;
        let mut lines = vec![format!("{}: {}", job.catalog.describe(self.range.span()), failure.message)];
        let casts = job.inspector.casts(&self.range.dialect.shape).filter(|casts| casts.strict);
        let counted = job.precheck().read(self.range, casts.as_ref(), &mut |_| {});
        if let Some(problem) =
            counted.problem.filter(|problem| matches!(problem.cause, Cause::Input | Cause::Truncated))
        {
            return problem;
        }
        lines.extend(counted.first_faults);
        let refused = self.refused_rows();
        lines.extend(refused.iter().take(FAULTS_SHOWN).map(describe));
        lines.extend(self.reply.error_url.iter().map(|url| format!("the server's log of them: {url}")));
        lines.extend(self.keep(&refused).err().map(|problem| problem.message));
        lines.push(ratio_advice(job).to_owned());
        Cause::Data.says(lines.join("\n"))
    }

    /// Tells of the rows that the server filtered from a range that it took.
    pub fn report_filtered(&mut self) -> Result<(), Problem> {
        let Some(filtered) = self.reply.counts.map(|counts| counts.filtered).filter(|&filtered| filtered > 0) else {
            return Ok(());
        };
        let refused = self.refused_rows();
        let first = refused.first().map(|row| format!("; {}", describe(row))).unwrap_or_default();
        log::warn!("{LogPrefix}rows filtered by the server: {filtered}{first}");
        self.keep(&refused)
    }

    /// Reasons, and rows in the file's own dialect.
    fn refused_rows(&mut self) -> Vec<(String, String)> {
        let Some(url) = &self.reply.error_url else { return Vec::new() };
        self.session.enter(Stage::Settling);
        let fetched = self.session.error_log(url);
        let mut rows = fetched
            .inspect_err(|failure| log::warn!("{LogPrefix}cannot fetch {url}: {}", failure.message))
            .unwrap_or_default();
        if let Syntax::Text(text) = &self.range.dialect.shape.syntax {
            rows.iter_mut().for_each(|(_, row)| *row = self.wire.as_written(row, text));
        }
        rows
    }

    fn keep(&self, refused: &[(String, String)]) -> Result<(), Problem> {
        let Some(rejects) = &self.job.rejects else { return Ok(()) };
        let span = self.range.span();
        let file =
            (span.first.source == span.last.source).then(|| self.job.catalog.sources[span.first.source].name.as_str());
        let mut batch = rejects.batch(self.range.number);
        refused.iter().for_each(|(reason, row)| batch.add(file, None, reason, row.as_bytes()));
        let unlisted = self.reply.counts.map_or(0, |counts| counts.filtered.saturating_sub(refused.len() as u64));
        if unlisted > 0 {
            log::warn!(
                "{LogPrefix}{}: the server filtered {unlisted} more rows than its log lists; they are missing from {}",
                self.job.catalog.describe(span),
                rejects.path.display()
            );
        }
        batch.finish()
    }
}

fn describe((reason, row): &(String, String)) -> String {
    format!("the server refused '{}': {}", excerpt(row.as_bytes(), 80), excerpt(reason.as_bytes(), 240))
}
