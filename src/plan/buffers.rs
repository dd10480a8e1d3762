//! The memory that holds ranges of streams: a fixed number of buffers, used over and over.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::input::Interrupt;
use crate::problem::Problem;

const WAIT_STEP: Duration = Duration::from_millis(50);

/// Goes back to its pool when dropped.
pub struct Buffer {
    pub bytes: Vec<u8>,
    home: Sender<Vec<u8>>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // The pool is gone once the last range has been cut.
        let _ = self.home.send(mem::take(&mut self.bytes));
    }
}

pub struct Buffers {
    capacity: usize,
    pub count: usize,
    unmade: AtomicUsize,
    home: Sender<Vec<u8>>,
    returned: Receiver<Vec<u8>>,
}

impl Buffers {
    pub fn new(range_bytes: u64, memory_max: u64) -> Buffers {
        let (home, returned) = unbounded();
        let count = usize::try_from(memory_max / range_bytes).unwrap_or(usize::MAX).max(1);
        // One byte more tells whether a source ends with the range.
        Buffers { capacity: range_bytes as usize + 1, count, unmade: count.into(), home, returned }
    }

    /// Waits while all are in use.
    pub fn take(&self, interrupt: &Interrupt) -> Result<Buffer, Problem> {
        let mut wait = Duration::ZERO;
        let mut bytes = loop {
            match self.returned.recv_timeout(wait) {
                Ok(bytes) => break bytes,
                Err(_) if self.unmade.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() => {
                    break Vec::with_capacity(self.capacity);
                }
                Err(_) if interrupt() => return Err(Problem::cancelled()),
                Err(_) => wait = WAIT_STEP,
            }
        };
        bytes.clear();
        // A record longer than a range may have made it grow.
        bytes.shrink_to(self.capacity);
        Ok(Buffer { bytes, home: self.home.clone() })
    }
}
