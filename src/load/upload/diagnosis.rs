//! Showing users the rows that the server refused.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::encoded::EncodedRange;
use crate::format::{Syntax, Wire};
use crate::load::check::precheck::{FAULTS_SHOWN, RecordCounts};
use crate::load::check::ratio::{is_judged_so_far, ratio_advice};
use crate::load::job::Job;
use crate::log_prefix::LogPrefix;
use crate::plan::Range;
use crate::problem::{Cause, Problem, excerpt};
use crate::server::{Reply, ServerError, Session, Stage};
use crate::warnings::warn;

/// An entry of the server's error log.
struct RefusedRow {
    reason: String,
    text: String,
    /// Whether `text` is a record, in the file's own dialect, rather than the server's rendering of one.
    is_record: bool,
}

pub struct Diagnosis<'a> {
    pub job: &'a Job<'a>,
    pub session: &'a mut Session,
    pub range: &'a Range,
    pub wire: &'a Wire,
    pub counted: &'a OnceCell<RecordCounts>,
    pub reply: &'a Reply,
}

impl Diagnosis<'_> {
    /// Why the server failed the range. Its log has no line numbers, so the range is read again for them.
    pub fn explain(&mut self, failure: &ServerError) -> Problem {
        let job = self.job;
        let mut lines = vec![format!("{}: {}", job.catalog.describe(self.range.span()), failure.message)];
        let counted = job.precheck().read(self.range, &mut |_| {});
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
        let is_unchecked = job.target.table().columns.is_empty() && !job.settings.stated.trusts_server_casts;
        if is_unchecked && job.settings.stated.null.is_empty() {
            let advice = "the server refuses an empty field unless its column is text; \
                          give a frontend in --url, so that values are checked here, or pass --null ''";
            lines.push(advice.to_owned());
        }
        lines.push(ratio_advice(job.settings, is_judged_so_far(job.settings, job.catalog)));
        Cause::Data.says(lines.join("\n"))
    }

    /// Tells of the rows that the server filtered from a range that it took.
    pub fn report_filtered(&mut self) -> Result<(), Problem> {
        let Some(filtered) = self.reply.counts.map(|counts| counts.filtered).filter(|&filtered| filtered > 0) else {
            return Ok(());
        };
        let refused = self.refused_rows();
        let first = refused.first().map(|row| format!("; {}", describe(row))).unwrap_or_default();
        warn!("{LogPrefix}rows filtered by the server: {filtered}{first}");
        self.keep(&refused)
    }

    fn refused_rows(&mut self) -> Vec<RefusedRow> {
        let Some(url) = &self.reply.error_url else { return Vec::new() };
        self.session.enter(Stage::Settling);
        let fetched = self.session.error_log(url);
        let entries = fetched
            .inspect_err(|failure| warn!("{LogPrefix}cannot fetch {url}: {}", failure.message))
            .unwrap_or_default();
        let never_sent = self.never_sent(entries.iter().map(|(_, row)| row.as_bytes()).collect());
        let refused = |(reason, row): &(String, String)| {
            let is_record = !never_sent.contains(row.as_bytes());
            let text = match &self.range.wired.shape.syntax {
                Syntax::Text(text) if is_record && !self.wire.is_json() => self.wire.as_written(row, text),
                _ => row.clone(),
            };
            RefusedRow { reason: reason.clone(), text, is_record }
        };
        entries.iter().map(refused).collect()
    }

    /// Those of the logged rows that are no record of the request. For most reasons a server logs its own
    /// rendering of the values, or nothing.
    fn never_sent<'r>(&self, mut rows: HashSet<&'r [u8]>) -> HashSet<&'r [u8]> {
        let mut encoded = EncodedRange::new(self.job, self.range, self.wire, self.counted, None, false);
        let delimiter = &self.wire.delimiter[..];
        let is_readable = !self.range.wired.shape.is_whole() && !delimiter.is_empty();
        let is_wanted = |rows: &HashSet<&[u8]>| rows.iter().any(|row| !row.is_empty()) && !self.job.stop.is_cancelled();
        while is_readable && is_wanted(&rows) && !encoded.is_finished && encoded.step().is_ok() {
            let mut rest = encoded.current();
            while !rest.is_empty() {
                let end = rest.windows(delimiter.len()).position(|window| window == delimiter).unwrap_or(rest.len());
                if end > 0 {
                    rows.remove(&rest[..end]);
                }
                rest = rest.get(end + delimiter.len()..).unwrap_or_default();
            }
        }
        rows
    }

    fn keep(&self, refused: &[RefusedRow]) -> Result<(), Problem> {
        let Some(rejects) = &self.job.rejects else { return Ok(()) };
        let span = self.range.span();
        let file =
            (span.first.source == span.last.source).then(|| self.job.catalog.sources[span.first.source].name.as_str());
        let mut batch = rejects.batch(self.range.number);
        for RefusedRow { reason, text, is_record } in refused {
            match is_record {
                true => batch.add(file, None, reason, text.as_bytes()),
                false if text.is_empty() => batch.add(file, None, reason, b""),
                false => batch.add(file, None, &format!("{reason}; the server shows the row as: {text}"), b""),
            }
        }
        let records = refused.iter().filter(|row| row.is_record).count() as u64;
        let unlisted = self.reply.counts.map_or(0, |counts| counts.filtered.saturating_sub(records));
        if unlisted > 0 {
            warn!(
                "{LogPrefix}{}: the server filtered {unlisted} more rows than its log quotes; their records are missing from {}",
                self.job.catalog.describe(span),
                rejects.path.display()
            );
        }
        batch.finish()
    }
}

fn describe(RefusedRow { reason, text, .. }: &RefusedRow) -> String {
    format!("the server refused '{}': {}", excerpt(text.as_bytes(), 80), excerpt(reason.as_bytes(), 240))
}
