//! Writing out the records that an unfinished load has not stored, so that they can be mended.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::check::blocks::records_end;
use super::commit::settle::{Sequel, Settler};
use super::conclusion::{RunState, conclude};
use super::config::EmptyRows;
use super::context::Context;
use super::recorded;
use super::report::Error;
use super::stop::Stop;
use crate::format::{BLOCK_BYTES, Json, Layout, Shape, Syntax};
use crate::ledger::Ledger;
use crate::plan::{Catalog, Piece, Planner, Range};
use crate::problem::{Cause, Problem, printable};

/// `only` limits the output to one of the load's files.
pub fn write_unloaded(
    context: Context<'_>,
    arguments: &[PathBuf],
    only: Option<&Path>,
    output: &mut dyn Write,
) -> Result<(), Error> {
    let started = Instant::now();
    let mut state = RunState::default();
    let result = hand_over(context, arguments, only, output, &mut state);
    conclude(context.settings, state, result, started.elapsed()).map(drop)
}

fn hand_over(
    context: Context<'_>,
    arguments: &[PathBuf],
    only: Option<&Path>,
    output: &mut dyn Write,
    state: &mut RunState<'_>,
) -> Result<(), Problem> {
    let Context { settings, pool, .. } = context;
    let none = || Cause::Ledger.says("there is no ledger of this load; repeat its exact arguments and --state-dir");
    let store = recorded::open_store(settings, arguments)?.ok_or_else(none)?;
    let (header, history) = store.read()?.ok_or_else(none)?;
    let catalog = &*state.catalog.insert(recorded::recorded_catalog(&header, settings, &pool.cluster)?);
    if history.is_finished {
        log::info!("this load is complete, so no record is left");
        return Ok(());
    }
    let ledger = &*state.ledger.insert(Ledger::reopen(header, history, store));
    let stop = Stop::new(context.cancel_when.cloned());
    let (retry, session) = (settings.config.retry, &mut pool.lend(stop.abandon()));
    Settler { ledger, retry, stop: &stop, session }.close_all(Sequel::None, settings.config.in_doubt)?;

    let only = only.map(|path| source_at(path, catalog)).transpose()?;
    let interrupt = {
        let stop = stop.clone();
        Arc::new(move || stop.is_cancelled())
    };
    let each_piece = |visit: &mut dyn FnMut(&Range, &Piece) -> Result<(), Problem>| {
        let surveyor = settings.surveyor(&[], interrupt.clone());
        let mut planner = Planner::new(catalog, surveyor, None, ledger.header.sizes, settings.config.memory_max);
        while let Some(range) = planner.next_range()? {
            if !ledger.history().admits(range.number, range.span()) {
                return Err(Cause::Ledger.says("the input no longer splits into the ranges that the ledger records"));
            }
            if settings.owns_range(range.number) && !ledger.history().is_complete(range.number) {
                let mut wanted = range.pieces.iter().filter(|piece| only.is_none_or(|only| piece.source() == only));
                wanted.try_for_each(|piece| visit(&range, piece))?;
            }
        }
        Ok::<(), Problem>(())
    };
    if ledger.header.shapes.len() > 1 || ledger.header.shapes.iter().any(|shape| shape.to_shape().is_whole()) {
        let mut left = Vec::new();
        each_piece(&mut |range, piece| {
            left.push((piece.source(), range.dialect.shape.clone()));
            Ok(())
        })?;
        left.dedup();
        check_one_stream_holds(&left, catalog)?;
    }
    ledger.hand_over()?;

    let mut writer = Writer { output, has_begun: false, open_array_ends_at: None };
    each_piece(&mut |range, piece| {
        if interrupt() {
            return Err(Problem::cancelled());
        }
        if !std::mem::replace(&mut writer.has_begun, true) {
            let start = ledger.header.files[piece.source()].start;
            let stream = settings.surveyor(&[], interrupt.clone()).open(catalog, piece.source(), None)?;
            io::copy(&mut stream.take(start), writer.output).map_err(unwritable)?;
        }
        writer.write(range, piece, catalog)
    })?;
    writer.close_array().and_then(|()| writer.output.flush()).map_err(unwritable)?;
    catalog.check_unchanged()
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
        "the files that are left differ in format or header, so one output cannot hold them; write each with --only FILE"
    } else {
        return Ok(());
    };
    let names: Vec<_> = left.iter().map(|(source, _)| printable(&catalog.sources[*source].name)).collect();
    Err(Cause::Input.says(format!("{why}:\n{}", names.join("\n"))))
}

struct Writer<'a> {
    output: &'a mut dyn Write,
    has_begun: bool,
    /// The source and offset up to which an unclosed JSON array has been written.
    open_array_ends_at: Option<(usize, u64)>,
}

impl Writer<'_> {
    fn write(&mut self, range: &Range, piece: &Piece, catalog: &Catalog<'_>) -> Result<(), Problem> {
        let shape = &range.dialect.shape;
        let mut view = range.view(piece, catalog)?;
        let mut start = 0;
        if matches!(shape.syntax, Syntax::Json(Json { layout: Layout::Array, .. })) {
            start = self.continue_array(piece, &view).map_err(unwritable)?;
        }
        // A file's end mark would be data once anything follows it.
        let length = records_end(shape, piece, &view, Some(EmptyRows::Load));
        for at in (start..length).step_by(BLOCK_BYTES) {
            let end = length.min(at + BLOCK_BYTES);
            view.focus(at..end).map_err(|error| catalog.sources[piece.source()].unreadable(&error))?;
            self.output.write_all(&view[at..end]).map_err(unwritable)?;
        }
        // A file's last record needs no delimiter, but must not be glued to the next file's first.
        if piece.ends_source && !view[..length].ends_with(shape.delimiter()) {
            self.output.write_all(shape.delimiter()).map_err(unwritable)?;
        }
        Ok(())
    }

    /// Makes each run of elements an array of its own, and says where the piece's own text starts.
    fn continue_array(&mut self, piece: &Piece, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        if self.open_array_ends_at != Some((piece.source(), piece.span.first.offset)) {
            self.close_array()?;
            if !piece.starts_source {
                self.output.write_all(b"[")?;
                start = bytes.trim_ascii_start().strip_prefix(b",").map_or(0, |rest| bytes.len() - rest.len());
            }
        }
        self.open_array_ends_at = (!piece.ends_source).then_some((piece.source(), piece.span.last.offset + 1));
        Ok(start)
    }

    fn close_array(&mut self) -> io::Result<()> {
        self.open_array_ends_at.take().map_or(Ok(()), |_| self.output.write_all(b"]\n"))
    }
}
