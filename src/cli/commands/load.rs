//! The commands that work on files: a load, and `unloaded`.

use std::io::{self, BufWriter};
use std::path::Path;

use streamloader::{Cause, Error, Report};

use super::client::client;
use crate::cli::error::{CommandError, Exit};
use crate::cli::flags::Arguments;
use crate::cli::output::result::{self, Failed};
use crate::cli::output::units::{counted, size};
use crate::cli::output::{print, progress};
use crate::cli::signals;

const LOST_PAGE: &str = "part of a file could not be read: it was truncated, or its disk failed";
const SET_ASIDE: &str = "--rejects FILE -H max_filter_ratio:RATIO to leave bad records out";

pub fn load(arguments: &Arguments) -> Result<(), CommandError> {
    let (client, sources) = (client(arguments)?, arguments.sources()?);
    if arguments.config.state_dir.is_none() && !arguments.config.dry_run {
        log::warn!("there is no home directory for a ledger, so this load cannot be resumed; see --state-dir");
    }
    // A followed load has no end to measure progress against.
    let loaded = match arguments.logging.is_quiet || arguments.config.follow {
        true => client.load_paths(sources),
        false => progress::show(client, arguments.progress_every, |client| client.load_paths(sources)),
    };
    let error = match loaded {
        // Being told to stop is how a followed load succeeds, but a lost page is no such request.
        Ok(report) if arguments.config.follow && signals::has_lost_page() => {
            let failed = Failed { outcome: "PartlyLoaded", error: LOST_PAGE, resume_command: None };
            print_result(&report, arguments, Some(&failed));
            return Err(CommandError { exit: Exit::PartlyOrUnknown, message: LOST_PAGE.to_owned() });
        }
        Ok(report) => {
            summarise(&report, arguments);
            print_result(&report, arguments, None);
            return Ok(());
        }
        Err(error) => error,
    };
    let Some(shortfall) = error.shortfall() else { return Err(error.into()) };
    let mut failure = CommandError::from(error.clone());
    if signals::has_lost_page() && shortfall.problem.cause != Cause::Truncated {
        let message = format!("{LOST_PAGE}\n{}", failure.message);
        failure = CommandError { exit: Exit::PartlyOrUnknown, message };
    }
    let is_resumable = shortfall.resumable && failure.exit == Exit::PartlyOrUnknown;
    let resume_command = is_resumable.then(|| arguments.typed.with("--resume", &arguments.operands));
    let outcome = match error {
        Error::PartlyLoaded(_) => "PartlyLoaded",
        Error::Unknown(_) => "Unknown",
        _ => "NothingLoaded",
    };
    let failed = Failed { outcome, error: &failure.message, resume_command: resume_command.as_deref() };
    print_result(&shortfall.report, arguments, Some(&failed));

    let by = if is_feed(arguments) { " by this run" } else { "" };
    match error {
        Error::NothingLoaded(_) if !arguments.config.dry_run => failure.message += "\nNothing was loaded.",
        Error::NothingLoaded(_) => {}
        _ if shortfall.report.loaded_rows == 1 => failure.message += &format!("\n1 row is known to be loaded{by}."),
        _ => failure.message += &format!("\n{} rows are known to be loaded{by}.", shortfall.report.loaded_rows),
    }
    if shortfall.problem.cause == Cause::Cancelled {
        let read = counted(shortfall.report.total_rows, "record");
        failure.message += &format!(" The result counts only the {read} read before the interrupt.");
    }
    if let Some(resume) = resume_command {
        failure.message += &how_to_finish(arguments, &resume, shortfall.problem.cause);
    }
    Err(failure)
}

fn is_feed(arguments: &Arguments) -> bool {
    arguments.config.feed || arguments.config.follow
}

/// Tells the user how to finish a load that can be resumed.
fn how_to_finish(arguments: &Arguments, resume: &str, cause: Cause) -> String {
    let secrets = arguments.typed.what_to_put_back();
    if cause != Cause::Data {
        return format!(" To finish the load, run{secrets}:\n  {resume}");
    }
    if is_feed(arguments) {
        let or = if arguments.config.rejects.is_some() { String::new() } else { format!(", or add {SET_ASIDE}") };
        return format!("\nTo go on, mend that record or remove its file and run this{or}{secrets}:\n  {resume}");
    }
    let unloaded = arguments.typed.with("unloaded", &arguments.operands);
    // The name must be new: `> rest` would empty the input if that is the `rest` of an earlier load.
    let mut names = ["rest".to_owned()].into_iter().chain((2_u32..).map(|number| format!("rest-{number}")));
    let rest = names.find(|name| Path::new(name).symlink_metadata().is_err()).unwrap_or_default();
    format!(
        " Do not edit the input.\nTo finish, add to this a flag named above, or {SET_ASIDE}{secrets}:\n  {resume}\n\
         Or write out the rest, mend it and load that:\n  {unloaded} > {rest}"
    )
}

fn summarise(report: &Report, arguments: &Arguments) {
    let left_out = [(report.filtered_rows, "filtered"), (report.unselected_rows, "unselected")];
    let left_out: String =
        left_out.iter().filter(|(rows, _)| *rows > 0).map(|(rows, why)| format!(", {rows} {why}")).collect();
    let seconds = report.elapsed.as_secs_f64();
    if arguments.config.dry_run {
        log::info!("checked {}{left_out} in {seconds:.1} s; nothing was sent", counted(report.total_rows, "record"));
    } else {
        let about = if report.estimated { " (estimated)" } else { "" };
        log::info!(
            "loaded {}{about}{left_out}, {}, in {seconds:.1} s",
            counted(report.loaded_rows, "row"),
            size(report.bytes)
        );
    }
}

/// The exit code speaks of the table, so it stands even if this cannot be written.
fn print_result(report: &Report, arguments: &Arguments, failed: Option<&Failed<'_>>) {
    let prefix = if arguments.typed.has_go_name() { "Load Result: " } else { "" };
    if let Err(failure) = print(&format!("{prefix}{}", result::render(report, arguments.config.dry_run, failed))) {
        log::warn!("{}", failure.message);
    }
}

pub fn write_unloaded(arguments: &Arguments) -> Result<(), CommandError> {
    let output = BufWriter::new(io::stdout().lock());
    Ok(client(arguments)?.write_unloaded(arguments.sources()?, arguments.only.as_deref(), output)?)
}
