//! A stream that can be read until a deadline, so that the records of a slow pipe need not wait.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, ops, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::codec::Codec;
use super::encoding::Encoding;
use super::pipe::Interrupt;
use super::source::{Origin, Source};
use super::stream::{Decoding, Stream};
use crate::problem::Problem;

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 2;

/// The decoded offsets of what was malformed in the source's encoding, and its original bytes.
pub type Malformed = Vec<(u64, Vec<u8>)>;

/// How long the records of a pipe or a reader may wait.
#[derive(Clone)]
pub struct Pace {
    pub flush_every: Duration,
    /// True once what has arrived should be sent, and no more be read.
    pub is_ending: Interrupt,
}

/// Why `append_to` returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Full,
    Ended,
    /// What has arrived has waited long enough.
    Due,
}

pub struct Flow<'a> {
    pub codec: Option<Codec>,
    pub encoding: Option<Encoding>,
    pub is_decoded: bool,
    supply: Supply<'a>,
    /// Its part `unread` comes next.
    chunk: Vec<u8>,
    unread: ops::Range<usize>,
    raw_bytes: u64,
    malformed: Malformed,
    pace: Option<Pace>,
    waits_since: Option<Instant>,
}

enum Supply<'a> {
    Here(Stream<'a>),
    /// A decoder cannot be left in the middle of a read, so a thread of its own waits for the pipe.
    Relay {
        filled: Receiver<io::Result<Chunk>>,
        emptied: Sender<Vec<u8>>,
        _is_wanted: Arc<()>,
    },
    Ended,
    /// The source has not ended, but is read no further.
    Stopped,
}

struct Chunk {
    bytes: Vec<u8>,
    /// 0 at the end.
    length: usize,
    raw_bytes: u64,
    malformed: Malformed,
    decoded_as: (Option<Codec>, Option<Encoding>, bool),
}

impl Chunk {
    fn read(stream: &mut Stream<'_>, mut bytes: Vec<u8>) -> io::Result<Chunk> {
        bytes.resize(CHUNK_BYTES, 0);
        let length = loop {
            match stream.read(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => break read?,
            }
        };
        let decoded_as = (stream.codec, stream.encoding, stream.is_decoded());
        Ok(Chunk { bytes, length, raw_bytes: stream.raw_bytes(), malformed: stream.take_malformed(), decoded_as })
    }
}

impl<'a> Flow<'a> {
    /// `reader` stands in for opening the source. `pace` does not apply to files.
    pub fn open(
        source: &Source<'a>,
        reader: Option<Box<dyn Read + 'a>>,
        decoding: Decoding,
        interrupt: &Interrupt,
        pace: Option<&Pace>,
    ) -> Result<Flow<'a>, Problem> {
        let pace = pace.filter(|_| source.size().is_none()).cloned();
        let pipe = match &source.origin {
            Origin::Pipe(path) => Some(Origin::Pipe(path.clone())),
            Origin::Stdin => Some(Origin::Stdin),
            Origin::Opened(pipe) => Some(Origin::Opened(pipe.clone())),
            _ => None,
        };
        let opened = match pipe.zip(pace.clone()) {
            Some((origin, pace)) => {
                Flow::relayed(Source { name: source.name.clone(), origin }, decoding, interrupt, pace)
            }
            None => Stream::new(reader.map_or_else(|| source.open(interrupt), Ok)?, decoding).map(|stream| {
                let (codec, encoding, is_decoded) = (stream.codec, stream.encoding, stream.is_decoded());
                Flow { codec, encoding, is_decoded, ..Flow::of(Supply::Here(stream), pace) }
            }),
        };
        opened.map_err(|error| error.downcast().unwrap_or_else(|error| source.unreadable(&error)))
    }

    fn of(supply: Supply<'a>, pace: Option<Pace>) -> Flow<'a> {
        let (chunk, malformed) = (Vec::new(), Vec::new());
        let (codec, encoding, waits_since) = (None, None, None);
        Flow {
            codec,
            encoding,
            is_decoded: false,
            supply,
            chunk,
            unread: 0..0,
            raw_bytes: 0,
            malformed,
            pace,
            waits_since,
        }
    }

    fn relayed(pipe: Source<'static>, decoding: Decoding, interrupt: &Interrupt, pace: Pace) -> io::Result<Flow<'a>> {
        let ((to_fill, filled), (emptied, to_reuse)) = (bounded(CHUNKS_AHEAD), bounded(CHUNKS_AHEAD + 2));
        let is_wanted = Arc::new(());
        let (wanted, interrupt, is_ending) = (Arc::downgrade(&is_wanted), interrupt.clone(), pace.is_ending.clone());
        let should_stop: Interrupt = Arc::new(move || wanted.strong_count() == 0 || is_ending() || interrupt());
        thread::Builder::new().spawn(move || {
            let relay = || {
                let mut stream = Stream::new(pipe.open(&should_stop).map_err(io::Error::other)?, decoding)?;
                loop {
                    let chunk = Chunk::read(&mut stream, to_reuse.try_recv().unwrap_or_default())?;
                    let is_last = chunk.length == 0;
                    if to_fill.send(Ok(chunk)).is_err() || is_last {
                        return Ok(());
                    }
                }
            };
            relay().or_else(|error| to_fill.send(Err(error))).ok()
        })?;
        let first = filled.recv().map_err(io::Error::other)??;
        let (codec, encoding, is_decoded) = first.decoded_as;
        let supply = Supply::Relay { filled, emptied, _is_wanted: is_wanted };
        let mut flow = Flow { codec, encoding, is_decoded, ..Flow::of(supply, Some(pace)) };
        flow.take_in(first);
        Ok(flow)
    }

    /// Appends up to `amount` bytes.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, amount: usize) -> io::Result<Fill> {
        let goal = buffer.len() + amount;
        let since = *self.waits_since.get_or_insert_with(Instant::now);
        let deadline = self.pace.as_ref().and_then(|pace| since.checked_add(pace.flush_every));
        loop {
            let taken = self.unread.len().min(goal - buffer.len());
            buffer.extend_from_slice(&self.chunk[self.unread.start..][..taken]);
            self.unread.start += taken;
            if buffer.len() == goal {
                return Ok(Fill::Full);
            }
            let is_overdue = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            let chunk = match &mut self.supply {
                Supply::Ended => return Ok(Fill::Ended),
                Supply::Stopped => return Ok(Fill::Due),
                _ if is_overdue && taken > 0 => return Ok(Fill::Due),
                Supply::Here(stream) if self.pace.is_none() => {
                    let has_ended = stream.append_to(buffer, goal - buffer.len())?;
                    self.raw_bytes = stream.raw_bytes();
                    self.malformed.extend(stream.take_malformed());
                    return Ok(if has_ended { Fill::Ended } else { Fill::Full });
                }
                Supply::Here(stream) => Chunk::read(stream, mem::take(&mut self.chunk))?,
                Supply::Relay { filled, .. } => {
                    match deadline.map_or_else(|| Ok(filled.recv()?), |deadline| filled.recv_deadline(deadline)) {
                        Err(RecvTimeoutError::Timeout) => return Ok(Fill::Due),
                        Err(RecvTimeoutError::Disconnected) => return Err(io::ErrorKind::BrokenPipe.into()),
                        Ok(Err(_)) if self.pace.as_ref().is_some_and(|pace| (pace.is_ending)()) => {
                            self.supply = Supply::Stopped;
                            continue;
                        }
                        Ok(chunk) => chunk?,
                    }
                }
            };
            self.take_in(chunk);
        }
    }

    fn take_in(&mut self, chunk: Chunk) {
        let used = mem::replace(&mut self.chunk, chunk.bytes);
        if let Supply::Relay { emptied, .. } = &self.supply {
            let _ = emptied.try_send(used);
        }
        (self.unread, self.raw_bytes) = (0..chunk.length, chunk.raw_bytes);
        self.malformed.extend(chunk.malformed);
        if chunk.length == 0 {
            self.supply = Supply::Ended;
        }
    }

    /// Starts the next wait. Fails if nothing more will come, although the source has not ended.
    pub fn wait_anew(&mut self) -> Result<(), Problem> {
        self.waits_since = None;
        if matches!(self.supply, Supply::Stopped) { Err(Problem::cancelled()) } else { Ok(()) }
    }

    /// Puts bytes that were read back in front.
    pub fn unread(mut self, mut bytes: Vec<u8>) -> Flow<'a> {
        bytes.extend_from_slice(&self.chunk[self.unread.clone()]);
        (self.unread, self.chunk) = (0..bytes.len(), bytes);
        self
    }

    /// How much of the source itself has been read.
    pub fn raw_bytes(&self) -> u64 {
        self.raw_bytes
    }

    /// What was malformed before this decoded offset, and has not been taken yet.
    pub fn take_malformed(&mut self, before: u64) -> Malformed {
        self.malformed.drain(..self.malformed.partition_point(|(offset, _)| *offset < before)).collect()
    }
}
