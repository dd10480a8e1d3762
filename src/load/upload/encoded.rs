//! A range as the bytes that go on the wire: its blocks, encoded and perhaps compressed.

use std::io::Write;

use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};

use crate::format::{Depth, Wire};
use crate::load::check::blocks::{Blocks, OnBad, ReadError};
use crate::load::check::precheck::RecordCounts;
use crate::load::commit::error::DeliveryError;
use crate::load::job::Job;
use crate::plan::Range;

pub struct EncodedRange<'a> {
    blocks: Blocks<'a>,
    /// Set if the range has been read before, and its bad records set aside.
    counted: Option<&'a RecordCounts>,
    /// One frame for the whole request: StarRocks silently drops what follows the first.
    frame: Option<FrameEncoder<Vec<u8>>>,
    pub is_finished: bool,
}

impl<'a> EncodedRange<'a> {
    pub fn new(
        job: &'a Job<'a>,
        range: &'a Range,
        wire: &'a Wire,
        counted: Option<&'a RecordCounts>,
        compresses: bool,
    ) -> EncodedRange<'a> {
        let depth = if counted.is_some_and(|counted| counted.bad > 0) { Depth::Records } else { Depth::Quick };
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB);
        EncodedRange {
            blocks: Blocks::new(range, job.catalog, wire, job.target.inspector.checks(depth)),
            counted,
            frame: compresses.then(|| FrameEncoder::with_frame_info(frame, Vec::new())),
            is_finished: false,
        }
    }

    /// What the last step gave. It may be empty, as when the compressor waits for more.
    pub fn current(&self) -> &[u8] {
        self.frame.as_ref().map_or(self.blocks.current(), |frame| frame.get_ref())
    }

    /// Encodes the next block, and says whether there is now something to send or the range has ended.
    /// What the compressor gave for earlier blocks stays current until [`discard`](Self::discard).
    pub fn step(&mut self) -> Result<bool, DeliveryError> {
        let mut on_bad = if self.counted.is_some() { OnBad::Skip } else { OnBad::Stop };
        self.is_finished = !self.blocks.advance(&mut on_bad).map_err(|error| match error {
            ReadError::Collision => DeliveryError::StartOver,
            ReadError::Problem(problem) => DeliveryError::Fatal(problem),
        })?;
        match &mut self.frame {
            Some(frame) if self.is_finished => frame.try_finish().expect("a vector takes any frame"),
            Some(frame) => frame.write_all(self.blocks.current()).expect("a vector takes any frame"),
            None => {}
        }
        Ok(self.is_finished || !(self.blocks.current().is_empty() || self.current().is_empty()))
    }

    /// The current bytes have been sent.
    pub fn discard(&mut self) {
        self.frame.iter_mut().for_each(|frame| frame.get_mut().clear());
    }

    pub fn input_bytes_read(&self) -> u64 {
        self.blocks.bytes_read
    }

    pub fn rounded_values(&self) -> u64 {
        self.blocks.rounded()
    }

    pub fn has_met_a_record(&self) -> bool {
        self.blocks.records > 0
    }

    /// The records that the server is to count.
    pub fn records(&self) -> u64 {
        self.counted.map_or(self.blocks.records, |counted| counted.good)
    }

    pub fn records_set_aside(&self) -> u64 {
        self.counted.map_or(0, |counted| counted.bad)
    }
}
