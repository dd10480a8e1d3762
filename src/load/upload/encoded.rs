//! A range as the bytes that go on the wire: its blocks, encoded and perhaps compressed.

use std::cell::OnceCell;

use super::lz4::Frame;
use crate::format::{Depth, Wire};
use crate::load::admission::SetAside;
use crate::load::check::blocks::{BadRecord, Blocks, OnBad, ReadError};
use crate::load::check::precheck::RecordCounts;
use crate::load::commit::error::DeliveryError;
use crate::load::job::Job;
use crate::plan::Range;

pub struct EncodedRange<'a> {
    blocks: Blocks<'a>,
    /// Set once the range has been read through, and its bad records set aside.
    counted: &'a OnceCell<RecordCounts>,
    /// Until the end of a range whose bad records are set aside as it is sent.
    set_aside: Option<SetAside<'a>>,
    /// One frame for the whole request: StarRocks silently drops what follows the first.
    frame: Option<Frame>,
    pub is_finished: bool,
}

impl<'a> EncodedRange<'a> {
    pub fn new(
        job: &'a Job<'a>,
        range: &'a Range,
        wire: &'a Wire,
        counted: &'a OnceCell<RecordCounts>,
        set_aside: Option<SetAside<'a>>,
        compresses: bool,
    ) -> EncodedRange<'a> {
        let has_bad = set_aside.is_some() || counted.get().is_some_and(|counted| counted.bad > 0);
        let checks = job.target.inspector.checks(if has_bad { Depth::Records } else { Depth::Quick });
        let mut blocks = Blocks::new(range, job.catalog, wire, checks);
        if counted.get().is_some_and(|counted| counted.verbatim_at == Some(wire.level)) {
            blocks.skip_encoding();
        }
        EncodedRange { blocks, counted, set_aside, frame: compresses.then(Frame::new), is_finished: false }
    }

    /// What the last step gave. It may be empty, as when the compressor waits for more.
    pub fn current(&self) -> &[u8] {
        self.frame.as_ref().map_or(self.blocks.current(), |frame| &frame.output)
    }

    /// Encodes the next block, and says whether there is now something to send or the range has ended.
    /// What the compressor gave for earlier blocks stays current until [`discard`](Self::discard).
    pub fn step(&mut self) -> Result<bool, DeliveryError> {
        let advanced = match (&mut self.set_aside, self.counted.get()) {
            (Some(set_aside), _) => {
                self.blocks.advance(&mut OnBad::Report(&mut |bad: BadRecord<'_>| set_aside.note(&bad)))
            }
            (None, Some(counted)) if counted.bad > 0 => self.blocks.advance(&mut OnBad::Skip),
            (None, _) => self.blocks.advance(&mut OnBad::Stop),
        };
        self.is_finished = !advanced.map_err(|error| match error {
            ReadError::Problem(problem) if self.set_aside.is_none() => DeliveryError::Fatal(problem),
            // The next attempt reads the range first, and so lists the bad records before a fault.
            ReadError::Problem(_) | ReadError::Collision => DeliveryError::StartOver,
        })?;
        if let Some(set_aside) = self.set_aside.take_if(|set_aside| self.is_finished || set_aside.is_full()) {
            let admitted = if self.is_finished { set_aside.admit(self.blocks.records)? } else { None };
            let counted = admitted.ok_or(DeliveryError::StartOver)?;
            self.counted.get_or_init(|| counted);
        }
        match &mut self.frame {
            Some(frame) if self.is_finished => frame.finish(),
            Some(frame) => frame.write(self.blocks.current()),
            None => {}
        }
        Ok(self.is_finished || !(self.blocks.current().is_empty() || self.current().is_empty()))
    }

    /// The current bytes have been sent.
    pub fn discard(&mut self) {
        self.frame.iter_mut().for_each(|frame| frame.output.clear());
    }

    pub fn input_bytes_read(&self) -> u64 {
        self.blocks.bytes_read
    }

    pub fn rounded_values(&self) -> u64 {
        self.blocks.rounded()
    }

    pub fn has_met_a_record(&self) -> bool {
        self.records() > 0
    }

    /// The records that the server is to count.
    pub fn records(&self) -> u64 {
        self.counted.get().map_or(self.blocks.records, |counted| counted.good)
    }

    pub fn records_set_aside(&self) -> u64 {
        self.counted.get().map_or(0, |counted| counted.bad)
    }
}
