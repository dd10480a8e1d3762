//! The body of one request: a range's encoded bytes, at the permitted rate, ending at its commit gate.

use std::io;

use super::encoded::EncodedRange;
use super::gate::CommitGate;
use crate::ledger::Tally;
use crate::load::commit::error::DeliveryError;
use crate::load::meter::Meter;
use crate::plan::Range;
use crate::server::Upload;

pub struct Body<'a> {
    range: &'a Range,
    meter: &'a Meter,
    encoded: EncodedRange<'a>,
    pub gate: CommitGate<'a>,
    /// How many of the current bytes have been sent, and how many the rate allows.
    sent: usize,
    allowed: usize,
    wire_bytes: u64,
    /// What the progress meter has been told of this attempt.
    progress_bytes: u64,
    /// Why we broke the request off. HTTP can carry only an `io::Error`.
    pub error: Option<DeliveryError>,
}

impl<'a> Body<'a> {
    pub fn new(range: &'a Range, meter: &'a Meter, encoded: EncodedRange<'a>, gate: CommitGate<'a>) -> Body<'a> {
        Body { range, meter, encoded, gate, sent: 0, allowed: 0, wire_bytes: 0, progress_bytes: 0, error: None }
    }

    /// Encodes up to the first record, and says whether there is one.
    pub fn has_records(&mut self) -> Result<bool, DeliveryError> {
        self.encode_more()?;
        Ok(self.encoded.has_met_a_record() || self.range.wired.shape.is_whole())
    }

    /// Our own account, which stands if no reply gives the server's.
    pub fn tally(&self) -> Tally {
        Tally::estimate(self.encoded.records(), self.encoded.records_set_aside(), self.wire_bytes)
    }

    pub fn rounded_values(&self) -> u64 {
        self.encoded.rounded_values()
    }

    /// Whether some rows may have committed even if the request as a whole fails.
    pub fn may_commit_in_part(&self) -> bool {
        self.gate.is_released && self.gate.commits_piecemeal(self.encoded.records())
    }

    fn encode_more(&mut self) -> Result<(), DeliveryError> {
        (self.sent, self.allowed) = (0, 0);
        self.encoded.discard();
        loop {
            self.gate.ticket.check()?;
            let is_ready = self.encoded.step()?;
            self.report_progress();
            if is_ready {
                return Ok(());
            }
        }
    }

    fn report_progress(&mut self) {
        let read = u128::from(self.encoded.input_bytes_read());
        let share = (read * u128::from(self.range.weight) / u128::from(self.range.bytes)) as u64;
        self.meter.add(share - self.progress_bytes, 0);
        self.progress_bytes = share;
    }

    fn prepare_bytes(&mut self) -> Result<(), DeliveryError> {
        if self.sent == self.encoded.current().len() && !self.encoded.is_finished {
            self.encode_more()?;
        }
        if self.sent == self.allowed {
            self.gate.ticket.check()?;
            self.allowed += self.meter.allow(self.encoded.current().len() - self.sent);
        }
        Ok(())
    }

    fn break_off(&mut self, why: DeliveryError) -> io::Error {
        self.error = Some(why);
        io::Error::other("the upload was broken off")
    }
}

impl Drop for Body<'_> {
    fn drop(&mut self) {
        self.meter.take_back(self.progress_bytes);
    }
}

impl Upload for Body<'_> {
    fn length(&self) -> Option<u64> {
        // Doris loads no rows from chunked Parquet or ORC, and reports success.
        self.range.wired.shape.is_whole().then_some(self.range.bytes)
    }

    fn before_start(&mut self) -> io::Result<()> {
        self.gate.before_start(self.tally()).map_err(|why| self.break_off(why))
    }

    fn pending(&mut self) -> io::Result<&[u8]> {
        self.prepare_bytes().map_err(|why| self.break_off(why))?;
        Ok(&self.encoded.current()[self.sent..self.allowed])
    }

    fn consume(&mut self, amount: usize) {
        self.sent += amount;
        self.wire_bytes += amount as u64;
    }

    fn before_end(&mut self) -> io::Result<()> {
        self.gate.release(self.tally()).map_err(|why| self.break_off(why))
    }
}
