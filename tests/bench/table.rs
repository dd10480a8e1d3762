//! Prints medians as a Markdown table, with each ratio beside its target.

use crate::process::Usage;
use crate::receiver::Counts;

pub const MIB: f64 = (1 << 20) as f64;

/// What the scenario's subject must achieve against the row that carries the target.
#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times the row's speed.
    Speed(f64),
    /// At most this many times the row's wall time.
    Time(f64),
    /// Peak RSS under this many MiB; it goes on the subject's own row.
    MemoryMib(f64),
    /// At most this many times the row's peak RSS.
    Memory(f64),
}

/// A row's own target, where that is about neither time nor memory.
pub struct Finding {
    pub found: String,
    pub wanted: String,
    pub is_met: bool,
}

pub struct Sample {
    pub usage: Usage,
    pub sent_bytes: u64,
    pub requests: u64,
    pub connections: u64,
}

impl Sample {
    pub fn between(usage: Usage, before: Counts, after: Counts) -> Sample {
        Sample {
            usage,
            sent_bytes: after.committed_bytes - before.committed_bytes,
            requests: after.requests - before.requests,
            connections: after.connections - before.connections,
        }
    }
}

pub struct Row {
    pub client: &'static str,
    /// Whether this is the row that is compared with the others.
    pub is_subject: bool,
    pub target: Option<Target>,
    pub finding: Option<Finding>,
    /// Every run, or why one failed.
    pub outcome: Result<Vec<Sample>, String>,
}

impl Row {
    pub fn of(client: &'static str, samples: Vec<Sample>) -> Row {
        Row { client, is_subject: true, target: None, finding: None, outcome: Ok(samples) }
    }

    fn median(&self, figure: fn(&Sample) -> f64) -> Option<f64> {
        let mut figures: Vec<f64> = self.outcome.as_ref().ok()?.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        let upper = figures.get(figures.len() / 2)?;
        Some(upper.midpoint(figures[(figures.len() - 1) / 2]))
    }

    fn wall_seconds(&self) -> Option<f64> {
        self.median(|sample| sample.usage.wall.as_secs_f64())
    }

    fn peak_rss_mib(&self) -> Option<f64> {
        self.median(|sample| sample.usage.peak_rss_bytes as f64 / MIB)
    }

    fn figures(&self) -> [String; 6] {
        let (wall, cpu) = (self.wall_seconds(), self.median(|s| s.usage.cpu.as_secs_f64()));
        let time_decimals = if wall.is_some_and(|wall| wall < 0.1) { 4 } else { 2 };
        [
            (wall, time_decimals),
            (cpu, time_decimals),
            (self.peak_rss_mib(), 1),
            (self.median(|sample| sample.sent_bytes as f64 / 1e6), 1),
            (self.median(|sample| sample.requests as f64), 0),
            (self.median(|sample| sample.connections as f64), 0),
        ]
        .map(|(figure, decimals)| figure.map_or_else(String::new, |n| format!("{n:.decimals$}")))
    }

    /// How the subject did against this row, and whether that meets the target if there is one.
    fn compare(&self, subject: &Row) -> Option<(String, Option<bool>)> {
        if let Some(finding) = &self.finding {
            return Some((finding.found.clone(), Some(finding.is_met)));
        }
        let speed = self.wall_seconds()? / subject.wall_seconds()?;
        let (time, mib) = (speed.recip(), subject.peak_rss_mib()?);
        Some(match self.target {
            Some(Target::Speed(min)) => (format!("{speed:.2}x the speed"), Some(speed >= min)),
            Some(Target::Time(max)) => (format!("{time:.2}x the time"), Some(time <= max)),
            Some(Target::MemoryMib(max)) => (format!("{mib:.1} MiB"), Some(mib < max)),
            Some(Target::Memory(max)) => {
                let memory = mib / self.peak_rss_mib()?;
                (format!("{memory:.2}x the memory"), Some(memory <= max))
            }
            None if self.is_subject => return None,
            None => (format!("{speed:.2}x the speed"), None),
        })
    }
}

pub fn print_heading(runs: usize) {
    println!("Medians of {runs} runs. A ratio compares the scenario's first client with that row.\n");
    println!(
        "| Scenario | Client | Wall s | CPU s | Peak RSS MiB | Sent MB | Requests | Connections \
         | Ratio | Target | Verdict |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|---|---|---|");
}

pub fn print_rows(scenario: &str, rows: &[Row]) {
    let subject = rows.iter().find(|row| row.is_subject);
    for row in rows {
        let (ratio, met) = subject.and_then(|subject| row.compare(subject)).unwrap_or_default();
        let target = match row.target {
            Some(Target::Speed(min)) => format!("at least {min}x"),
            Some(Target::Time(max) | Target::Memory(max)) => format!("at most {max}x"),
            Some(Target::MemoryMib(max)) => format!("under {max} MiB"),
            None => row.finding.as_ref().map(|finding| finding.wanted.clone()).unwrap_or_default(),
        };
        let verdict = match (&row.outcome, met) {
            (Err(reason), _) => format!("**FAILED**: {}", reason.replace('|', "\\|").replace('\n', " ")),
            (Ok(_), Some(true)) => "met".to_owned(),
            (Ok(_), Some(false)) => "**missed**".to_owned(),
            (Ok(_), None) => String::new(),
        };
        let (client, figures) = (row.client, row.figures().join(" | "));
        println!("| {scenario} | {client} | {figures} | {ratio} | {target} | {verdict} |");
    }
}
