//! A range as the body of one request. Its end, which commits, is held back until that is safe.

use std::io::{self, BufRead, Read, Write};

use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};

use crate::format::{Checks, Depth, Wire};
use crate::ledger::{Intent, Moment, RangeState, Tally, Via};
use crate::load::check::blocks::{Blocks, OnBad, Snag};
use crate::load::check::precheck::RecordCounts;
use crate::load::commit::order::{Recall, Ticket};
use crate::load::commit::settle::LABEL_TRUSTED_FOR;
use crate::load::job::Job;
use crate::load::settings::Commit;
use crate::plan::Range;
use crate::problem::Problem;
use crate::server::Upload;

/// Why the body broke off.
pub enum Breakoff {
    Snag(Snag),
    Recall(Recall),
    /// The server took the label too late for that to say anything about the earlier attempt.
    TooLateToSettle,
}

impl From<Problem> for Breakoff {
    fn from(problem: Problem) -> Breakoff {
        Breakoff::Snag(Snag::Problem(problem))
    }
}

pub struct Body<'a> {
    job: &'a Job<'a>,
    range: &'a Range,
    ticket: Ticket<'a>,
    counted: Option<&'a RecordCounts>,
    /// When an earlier attempt was sent whose outcome only this one can settle.
    unsettled_since: Option<Moment>,
    blocks: Blocks<'a>,
    /// One frame for the whole request: StarRocks silently drops what follows the first.
    frame: Option<FrameEncoder<Vec<u8>>>,
    is_last_part: bool,
    /// How much of the current part has been sent, and how much the rate allows.
    sent: usize,
    allowed: usize,
    wire_bytes: u64,
    progress_bytes: u64,
    /// Whether the server may have enough of it to commit.
    pub is_released: bool,
    pub breakoff: Option<Breakoff>,
}

impl<'a> Body<'a> {
    pub fn new(
        job: &'a Job<'a>,
        range: &'a Range,
        wire: &'a Wire,
        ticket: Ticket<'a>,
        counted: Option<&'a RecordCounts>,
        unsettled_since: Option<Moment>,
        compresses: bool,
    ) -> Body<'a> {
        let depth = if counted.is_some_and(|counted| counted.bad > 0) { Depth::Records } else { Depth::Quick };
        let checks = Checks { depth, utf8: job.settings.config.check_utf8, casts: None };
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB);
        Body {
            job,
            range,
            ticket,
            counted,
            unsettled_since,
            blocks: Blocks::new(range, job.catalog, wire, checks, job.settings.config.empty_rows),
            frame: compresses.then(|| FrameEncoder::with_frame_info(frame, Vec::new())),
            is_last_part: false,
            sent: 0,
            allowed: 0,
            wire_bytes: 0,
            progress_bytes: 0,
            is_released: false,
            breakoff: None,
        }
    }

    /// Encodes up to the first record, and says whether there is one.
    pub fn has_records(&mut self) -> Result<bool, Breakoff> {
        self.next_part()?;
        Ok(self.blocks.records > 0 || self.range.dialect.shape.is_whole())
    }

    /// The records that the server is to count.
    pub fn records(&self) -> u64 {
        self.counted.map_or(self.blocks.records, |counted| counted.good)
    }

    pub fn commits_piecemeal(&self) -> bool {
        let Job { settings, ledger, .. } = self.job;
        settings.commit == Commit::Grouped && self.records() > ledger.header.server.group_rows_held_max()
    }

    /// Our own account, which stands if no reply gives the server's.
    pub fn tally(&self) -> Tally {
        Tally::estimate(self.records(), self.counted.map_or(0, |counted| counted.bad), self.wire_bytes)
    }

    fn part(&self) -> &[u8] {
        self.frame.as_ref().map_or(self.blocks.current(), |frame| frame.get_ref())
    }

    fn next_part(&mut self) -> Result<(), Breakoff> {
        (self.sent, self.allowed) = (0, 0);
        self.frame.iter_mut().for_each(|frame| frame.get_mut().clear());
        let mut on_bad = if self.counted.is_some() { OnBad::Skip } else { OnBad::Stop };
        loop {
            self.ticket.check().map_err(Breakoff::Recall)?;
            self.is_last_part = !self.blocks.advance(&mut on_bad).map_err(Breakoff::Snag)?;
            match &mut self.frame {
                Some(frame) if self.is_last_part => frame.try_finish().expect("a vector takes any frame"),
                Some(frame) => frame.write_all(self.blocks.current()).expect("a vector takes any frame"),
                None => {}
            }
            self.report_progress();
            if self.is_last_part || !(self.blocks.current().is_empty() || self.part().is_empty()) {
                return Ok(());
            }
        }
    }

    fn report_progress(&mut self) {
        let share = u128::from(self.blocks.bytes_read) * u128::from(self.range.weight) / u128::from(self.range.bytes);
        self.job.meter.add(share as u64 - self.progress_bytes, 0);
        self.progress_bytes = share as u64;
    }

    fn prepare_bytes(&mut self) -> Result<(), Breakoff> {
        if self.wire_bytes == 0 && self.allowed == 0 {
            self.begin()?;
        }
        if self.sent == self.part().len() && !self.is_last_part {
            self.next_part()?;
        }
        if self.sent == self.allowed {
            self.ticket.check().map_err(Breakoff::Recall)?;
            self.allowed += self.job.meter.allow(self.part().len() - self.sent);
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<(), Breakoff> {
        if self.unsettled_since.is_some_and(|since| !since.is_within(LABEL_TRUSTED_FOR)) {
            return Err(Breakoff::TooLateToSettle);
        }
        // Rows are ordered by when they join a group, which can be before their request ends.
        let joins_in_order = self.job.settings.commit == Commit::Grouped && self.job.order.keeps_order();
        if self.commits_piecemeal() || joins_in_order { self.release() } else { Ok(()) }
    }

    fn release(&mut self) -> Result<(), Breakoff> {
        let Job { settings, ledger, catalog, .. } = self.job;
        self.ticket.await_turn().map_err(Breakoff::Recall)?;
        self.range.check_unchanged(catalog)?;
        if !self.is_released && settings.commit != Commit::Staged && self.unsettled_since.is_none() {
            let via = if settings.commit == Commit::Grouped { Via::GroupCommit } else { Via::FinalChunk };
            let witness = ledger.history().witness;
            let intent = Intent { tally: self.tally(), via, witness };
            ledger.promise(self.range.number, self.range.span(), RangeState::Intended(intent))?;
        }
        self.is_released = true;
        Ok(())
    }

    fn break_off(&mut self, why: Breakoff) -> io::Error {
        self.breakoff = Some(why);
        io::Error::other("the upload was broken off")
    }
}

impl Drop for Body<'_> {
    fn drop(&mut self) {
        self.job.meter.take_back(self.progress_bytes);
    }
}

impl BufRead for Body<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.prepare_bytes().map_err(|why| self.break_off(why))?;
        Ok(&self.part()[self.sent..self.allowed])
    }

    fn consume(&mut self, amount: usize) {
        self.sent += amount;
        self.wire_bytes += amount as u64;
    }
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

impl Upload for Body<'_> {
    fn length(&self) -> Option<u64> {
        // Doris loads no rows from chunked Parquet or ORC, and reports success.
        self.range.dialect.shape.is_whole().then_some(self.range.bytes)
    }

    fn before_end(&mut self) -> io::Result<()> {
        self.release().map_err(|why| self.break_off(why))
    }
}
