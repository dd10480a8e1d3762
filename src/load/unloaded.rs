//! Writing out the records that an unfinished load has not stored, so that they can be mended.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::batch::Run;
use super::check::blocks::records_end;
use super::commit::settle::Sequel;
use super::conclusion::{RunState, conclude};
use super::config::InDoubt;
use super::context::Context;
use super::files;
use super::report::Error;
use super::target::Target;
use crate::format::{BLOCK_BYTES, Depth, EmptyRows, Encoder, Inspector, Json, JsonPath, Layout, Shape, Syntax, Wire};
use crate::input::Stream;
use crate::ledger::{self, Ledger, Located};
use crate::plan::{Catalog, Piece, Planner, Range, Surveyor, Window};
use crate::problem::{Cause, Problem, printable};
use crate::sync::Locked;

/// `only` limits the output to one of the load's files.
pub fn write_unloaded(
    context: Context<'_>,
    arguments: &[PathBuf],
    only: Option<&Path>,
    output: &mut dyn Write,
) -> Result<(), Error> {
    let started = Instant::now();
    let mut state = RunState::default();
    let result = hand_over(&Run::new(context), arguments, only, output, &mut state);
    conclude(context.settings, state, result, started.elapsed()).map(drop)
}

fn open_ledger(run: &Run<'_>, arguments: &[PathBuf], state: &RunState<'_>) -> Result<Ledger, Problem> {
    let directory = run.context.settings.config.state_dir.as_ref();
    let located = directory.map(|directory| ledger::locate(directory, &files::identity(run.context, arguments)));
    let why = match located.transpose().map(Option::unwrap_or_default) {
        Ok(Located { store: Some(store), earlier: Some((header, history)), .. }) => {
            return Ok(Ledger::reopen(header, history, store));
        }
        Ok(Located { damage: Some(why), .. }) => Cause::Ledger.says(why),
        Ok(Located { elsewhere: Some(urls), .. }) => {
            files::cannot_continue(format!("--url has changed from {}", urls.join(",")))
        }
        Ok(_) => {
            return Err(
                Cause::Ledger.says("there is no ledger of this load; repeat its exact arguments and --state-dir")
            );
        }
        Err(problem) => problem,
    };
    state.findings.locked().is_ledger_lost = true;
    Err(why)
}

fn hand_over(
    run: &Run<'_>,
    arguments: &[PathBuf],
    only: Option<&Path>,
    output: &mut dyn Write,
    state: &mut RunState<'_>,
) -> Result<(), Problem> {
    let settings = run.context.settings;
    let ledger = open_ledger(run, arguments, state)?;
    if run.is_feed(&ledger.history()) {
        let what = "a feed has no rest to hand over; mend the bad record where it is, or set it aside with --rejects";
        return Err(Cause::Settings.says(what));
    }
    if ledger.history().is_finished {
        log::info!("this load is complete, so no record is left");
        return Ok(());
    }
    state.ledger = Some(ledger);
    run.presume_catalog(state);
    let ledger = state.ledger.as_ref().expect("set above");
    run.check_options(&ledger.history())?;
    ledger.check_writable()?;
    run.settle(ledger, Sequel::None)?;
    if ledger.history().in_doubt().next().is_some() && settings.config.in_doubt.is_none() {
        return Err(Cause::Server.says(
            "a gateway may yet deliver a request; --resume settles that. Or look in the table later, \
             and add --in-doubt resend to write its records out or --in-doubt skip to leave them out",
        ));
    }
    run.refresh(ledger, run.find_again(arguments, true)?)?;
    run.open_catalog(state);
    let (Some(catalog), Some(ledger)) = (&state.catalog, &state.ledger) else { unreachable!("set above") };

    let only = only.map(|path| source_at(path, catalog)).transpose()?;
    let shapes = ledger.history().shapes.clone();
    if shapes.len() > 1 || shapes.iter().any(|shape| shape.to_shape().is_whole()) {
        let mut left = Vec::new();
        each_piece_left(run, catalog, ledger, only, &mut |_, piece| {
            left.push((piece.source(), catalog.shape(piece.source()).clone()));
            Ok(())
        })?;
        left.dedup();
        check_one_stream_holds(&left, catalog)?;
    }
    let mut writer = Writer { output, has_begun: false, open_array: None };
    let mut target = None;
    each_piece_left(run, catalog, ledger, only, &mut |range, piece| {
        if piece.rows.is_some() {
            // How a value is written as JSON depends on its column.
            let target = match &target {
                Some(target) => target,
                None => target.insert(run.connect()?.1),
            };
            return write_rows(piece, catalog, target, writer.output);
        }
        let is_enclosed =
            matches!(&catalog.shape(piece.source()).syntax, Syntax::Json(Json { enclosed_at: Some(_), .. }));
        if !std::mem::replace(&mut writer.has_begun, true) && !is_enclosed {
            let (source, reading) = (&catalog.sources[piece.source()], catalog.readings[piece.source()].get());
            let stream = Stream::new(source.open(&run.when_cancelled())?, settings.decoding);
            let mut header =
                stream.map_err(|error| source.unreadable(&error))?.take(reading.map_or(0, |reading| reading.start));
            io::copy(&mut header, writer.output).map_err(unwritable)?;
        }
        writer.write(range, piece, catalog)?;
        catalog.sources[piece.source()].check_unchanged()
    })?;
    writer.close_array().and_then(|()| writer.output.flush()).map_err(unwritable)?;
    // Until all of it is written, resuming is the only way to finish.
    ledger
        .hand_over()
        .map_err(|problem| problem.and("do not load what was written out, since the load can still be resumed"))
}

fn each_piece_left(
    run: &Run<'_>,
    catalog: &Catalog<'_>,
    ledger: &Ledger,
    only: Option<usize>,
    visit: &mut dyn FnMut(&Range, &Piece) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let (settings, history) = (run.context.settings, ledger.history());
    let sizes = history.batch.as_ref().expect("an unfinished load has one").sizes;
    let surveyor = Surveyor::new(Inspector::default(), settings.decoding, run.when_cancelled());
    let mut planner =
        Planner::new(catalog, surveyor, None, (sizes, settings.config.memory_max), files::earlier_cuts(&history));
    while let Some(range) = planner.next_range()? {
        if run.stop.is_cancelled() {
            return Err(Problem::cancelled());
        }
        let is_in_doubt = history.ranges.get(&range.number).is_some_and(|known| known.standing.is_in_doubt());
        if settings.owns_range(range.number) && !(is_in_doubt && settings.config.in_doubt == Some(InDoubt::Skip)) {
            let mut wanted = range.pieces.iter().filter(|piece| only.is_none_or(|only| piece.source() == only));
            wanted.try_for_each(|piece| visit(&range, piece))?;
        }
    }
    Ok(())
}

/// Parquet is written as JSON lines.
fn write_rows(piece: &Piece, catalog: &Catalog<'_>, target: &Target, output: &mut dyn Write) -> Result<(), Problem> {
    let (source, wire) = (piece.source(), Wire::json());
    let mut encoder = Encoder::new(catalog.shape(source), &wire, target.inspector.checks(Depth::Records));
    encoder.begin_source(&catalog.sources[source].name);
    piece.open_rows(catalog, encoder.parquet())?;
    while !encoder.parquet().is_done() {
        let encoded = encoder.parquet().encode_as_json_lines();
        encoded.map_err(|fault| catalog.problem(source, fault.at as u64 + 1, &fault.kind))?;
        output.write_all(encoder.output()).map_err(unwritable)?;
    }
    catalog.sources[source].check_unchanged()
}

fn unwritable(error: io::Error) -> Problem {
    Cause::Input.says(format!("cannot write the unloaded records: {error}"))
}

fn source_at(path: &Path, catalog: &Catalog<'_>) -> Result<usize, Problem> {
    catalog.source_at(path).ok_or_else(|| Cause::Input.says(format!("{} is not a file of this load", path.display())))
}

fn check_one_stream_holds(left: &[(usize, Shape)], catalog: &Catalog<'_>) -> Result<(), Problem> {
    let why = if left.iter().any(|(_, shape)| shape.is_whole()) {
        "files that go to the server whole are not written out; load the ones that are left by name"
    } else if left.iter().any(|(_, shape)| *shape != left[0].1) {
        "the files that are left differ in format or header row, so one output cannot hold them; write each with --only FILE"
    } else {
        return Ok(());
    };
    let names: Vec<_> = left.iter().map(|(source, _)| printable(&catalog.sources[*source].name)).collect();
    Err(Cause::Input.says(format!("{why}:\n{}", names.join("\n"))))
}

struct Writer<'a> {
    output: &'a mut dyn Write,
    has_begun: bool,
    /// The source and offset up to which an unclosed JSON array has been written, and what closes the document around it.
    open_array: Option<((usize, u64), String)>,
}

impl Writer<'_> {
    fn write(&mut self, range: &Range, piece: &Piece, catalog: &Catalog<'_>) -> Result<(), Problem> {
        let (shape, mut from) = (catalog.shape(piece.source()), 0);
        while from < piece.bytes() {
            let Window { mut view, length } = range.window(piece, from, catalog)?;
            let mut start = 0;
            if let (0, Syntax::Json(json @ Json { layout: Layout::Array, .. })) = (from, &shape.syntax) {
                start = self.continue_array(json, piece, &view).map_err(unwritable)?;
            }
            from += length as u64;
            let ends_source = piece.ends_source && from == piece.bytes();
            // A file's end mark would be data once anything follows it.
            let length = if ends_source { records_end(shape, &view, Some(EmptyRows::Load)) } else { length };
            for at in (start..length).step_by(BLOCK_BYTES) {
                let end = length.min(at + BLOCK_BYTES);
                view.focus(at..end).map_err(|error| catalog.sources[piece.source()].unreadable(&error))?;
                self.output.write_all(&view[at..end]).map_err(unwritable)?;
            }
            // A file's last record needs no delimiter, but must not be glued to the next file's first.
            if ends_source && !view[..length].ends_with(shape.delimiter()) {
                self.output.write_all(shape.delimiter()).map_err(unwritable)?;
            }
        }
        Ok(())
    }

    /// Makes each run of elements an array of its own, and says where the piece's own text starts.
    fn continue_array(&mut self, json: &Json, piece: &Piece, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        let (opening, closing) = json.enclosed_at.as_ref().map(JsonPath::frame).unwrap_or_default();
        if self.open_array.as_ref().is_none_or(|(end, _)| *end != (piece.source(), piece.span.first.offset)) {
            self.close_array()?;
            self.output.write_all(opening.as_bytes())?;
            if !piece.starts_source {
                self.output.write_all(b"[")?;
                start = bytes.trim_ascii_start().strip_prefix(b",").map_or(0, |rest| bytes.len() - rest.len());
            }
        }
        self.open_array = (!piece.ends_source).then_some(((piece.source(), piece.span.last.offset + 1), closing));
        Ok(start)
    }

    fn close_array(&mut self) -> io::Result<()> {
        self.open_array.take().map_or(Ok(()), |(_, closing)| writeln!(self.output, "]{closing}"))
    }
}
