//! Runs a scenario's clients in turn, and checks that each run did the work.

use std::io;
use std::path::Path;

use crate::client::{Client, Earlier, Programs};
use crate::data::Data;
use crate::process::{self, Finished};
use crate::receiver::{Mode, Receiver};
use crate::scenarios::Scenario;
use crate::table::{Row, Sample};

/// The loader's exit code for a partial load.
pub const EXIT_PARTIAL: i32 = 3;

pub fn run(scenario: &Scenario, programs: &Programs, data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let mut entries = Vec::new();
    for (index, client) in scenario.clients.iter().enumerate() {
        if let Some(program) = client.program(programs) {
            client.input.cache()?;
            let row = Row { is_subject: index == 0, target: client.target, ..Row::of(client.name, Vec::new()) };
            entries.push((client, program, row));
        }
    }

    // Clients alternate, so that a change in the machine's load falls on all of them alike.
    for _ in 0..runs * scenario.runs_factor {
        for (client, program, row) in &mut entries {
            let Ok(samples) = &mut row.outcome else {
                continue;
            };
            if scenario.cold {
                client.input.evict()?;
            }
            match run_once(client, program, scenario.mode, data.scratch()?.path()) {
                Ok(sample) => samples.push(sample),
                Err(error) => row.outcome = Err(error.to_string()),
            }
        }
    }
    Ok(entries.into_iter().map(|(_, _, row)| row).collect())
}

fn run_once(client: &Client, program: &Path, mode: Mode, scratch: &Path) -> io::Result<Sample> {
    let receiver = Receiver::start(mode)?;
    let launch = |rerun| process::measure(&client.command(program, &receiver, scratch, rerun));
    let text_bytes = client.input.text_bytes;

    match client.earlier {
        None => {}
        Some(Earlier::Finished) => expect_exit(&launch("--restart")?, 0)?,
        Some(Earlier::FailedNearEnd) => {
            receiver.refuse_beyond(Some(text_bytes / 10 * 9));
            expect_exit(&launch("--restart")?, EXIT_PARTIAL)?;
            receiver.refuse_beyond(None);
        }
    }
    let before = receiver.counts();
    let finished = launch(if client.earlier.is_some() { "--resume" } else { "--restart" })?;
    expect_exit(&finished, client.exit_code)?;

    // An exit code is not enough: the Go tool and curl both exit 0 after a failed load.
    let after = receiver.counts();
    client.body.check(after.committed_bytes, &client.input)?;
    Ok(Sample::between(finished.usage, before, after))
}

pub fn expect_exit(finished: &Finished, code: i32) -> io::Result<()> {
    let Finished { status, stderr, .. } = finished;
    if status.code() == Some(code) {
        return Ok(());
    }
    let reason = stderr.lines().find(|line| line.starts_with("error")).or(stderr.lines().last()).unwrap_or_default();
    Err(io::Error::other(format!("{status}, not {code}: {reason}")))
}
