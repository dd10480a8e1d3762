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
const EXIT_PARTIAL: i32 = 3;

pub fn run(scenario: &Scenario, programs: &Programs, data: &Data, runs: usize) -> io::Result<Vec<Row>> {
    let mut entries = Vec::new();
    for (index, client) in scenario.clients.iter().enumerate() {
        if let Some(program) = client.program(programs) {
            client.input.cache()?;
            let row =
                Row { client: client.name, is_subject: index == 0, target: client.target, outcome: Ok(Vec::new()) };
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
    let launch = |resume| process::measure(&client.command(program, &receiver, scratch, resume));
    let text_bytes = client.input.text_bytes;

    match client.earlier {
        None => {}
        Some(Earlier::Finished) => expect_exit(&launch(false)?, 0)?,
        Some(Earlier::FailedNearEnd) => {
            receiver.refuse_beyond(Some(text_bytes / 10 * 9));
            expect_exit(&launch(false)?, EXIT_PARTIAL)?;
            receiver.refuse_beyond(None);
        }
    }
    let before = receiver.counts();
    let finished = launch(client.earlier.is_some())?;
    expect_exit(&finished, 0)?;

    // An exit code is not enough: the Go tool and curl both exit 0 after a failed load.
    let after = receiver.counts();
    let fraction = after.committed_bytes as f64 / text_bytes as f64;
    if !client.body.fraction().contains(&fraction) {
        return Err(io::Error::other(format!(
            "{} bytes were committed for an input of {text_bytes}",
            after.committed_bytes,
        )));
    }
    Ok(Sample {
        usage: finished.usage,
        sent_bytes: after.committed_bytes - before.committed_bytes,
        requests: after.requests - before.requests,
        connections: after.connections - before.connections,
    })
}

fn expect_exit(finished: &Finished, code: i32) -> io::Result<()> {
    let Finished { status, stderr, .. } = finished;
    if status.code() == Some(code) {
        return Ok(());
    }
    let last_line = stderr.lines().last().unwrap_or_default();
    Err(io::Error::other(format!("{status}, not {code}: {last_line}")))
}
