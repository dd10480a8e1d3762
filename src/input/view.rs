//! Bytes of a file in memory: mapped, or read when mapping would cost more.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Deref, Range};

use memmap2::{Mmap, MmapOptions};

const MAPPED_BYTES_MIN: usize = 256 << 10;
/// Pages come and go in steps of this size: a system call for each block would cost more.
const STEP_BYTES: usize = 2 << 20;
const FOLIO_BYTES_MAX: usize = 2 << 20;

pub enum View<'a> {
    Borrowed(&'a [u8]),
    Read(Vec<u8>),
    /// Only the pages within `resident` count towards the process's memory.
    Mapped {
        map: Mmap,
        resident: Range<usize>,
    },
}

impl View<'_> {
    /// Only the first `front_bytes` if the range cannot be mapped, or if address space is scarce.
    pub fn of_file(file: File, range: Range<u64>, front_bytes: usize) -> io::Result<View<'static>> {
        let whole = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        let front = whole.min(front_bytes);
        let length = if front < whole && is_address_space_scarce() { front } else { whole };
        if length >= MAPPED_BYTES_MIN {
            // SAFETY: another process can change the file under the map. The scanners index with
            // bounds checks, and no request commits unless the file is unchanged at its end.
            // Touching a page that was truncated away raises SIGBUS: `focus` reports such pages
            // first, and the binary catches the signal for the moment that remains.
            // Some file systems cannot map; those are read.
            if let Ok(map) = unsafe { MmapOptions::new().offset(range.start).len(length).map(&file) } {
                read_ahead(&map);
                return Ok(View::Mapped { map, resident: 0..0 });
            }
        }
        View::read(file, range.start, front)
    }

    pub fn read(mut file: File, start: u64, length: usize) -> io::Result<View<'static>> {
        let mut bytes = vec![0; length];
        if start > 0 {
            file.seek(SeekFrom::Start(start))?;
        }
        file.read_exact(&mut bytes)?;
        Ok(View::Read(bytes))
    }

    /// Says that reading goes on within `wanted`: releases the pages before it, and fails if the file
    /// no longer reaches its end.
    pub fn focus(&mut self, wanted: Range<usize>) -> io::Result<()> {
        let View::Mapped { map, resident } = self else { return Ok(()) };
        if wanted.end.min(map.len()) <= resident.end {
            return Ok(());
        }
        // Touching a page maps the whole of its folio, which can reach back into what was released.
        release(map, resident.start.min(wanted.start).saturating_sub(FOLIO_BYTES_MAX)..wanted.start);
        *resident = wanted.start..wanted.end.max(wanted.start + STEP_BYTES).min(map.len());
        // Fetching all of them at once is slower than letting them fault.
        fetch(map, resident.end - 1..resident.end)
    }

    /// Releases every page, after a pass that did not say where it read.
    pub fn release_all(&mut self) {
        if let View::Mapped { map, resident } = self {
            release(map, 0..map.len());
            *resident = 0..0;
        }
    }
}

/// Under `ulimit -v` a large map may succeed, and leave nothing for the next allocation.
#[cfg(unix)]
fn is_address_space_scarce() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for the call.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0;
    usize::BITS < 64 || (is_known && limit.rlim_cur != libc::RLIM_INFINITY)
}

#[cfg(not(unix))]
fn is_address_space_scarce() -> bool {
    usize::BITS < 64
}

#[cfg(unix)]
fn release(map: &Mmap, range: Range<usize>) {
    // SAFETY: the map is shared and read-only, so a released page is merely read again if needed.
    // Failing costs only memory.
    let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
}

#[cfg(not(unix))]
fn release(_: &Mmap, _: Range<usize>) {}

#[cfg(target_os = "linux")]
fn fetch(map: &Mmap, range: Range<usize>) -> io::Result<()> {
    match map.advise_range(memmap2::Advice::PopulateRead, range.start, range.len()) {
        Err(error) if error.raw_os_error() == Some(libc::EFAULT) => Err(error),
        // Kernels before 5.14 lack the call, and fetch pages as they are touched.
        _ => Ok(()),
    }
}

/// Has the kernel read what is not cached in large folios, which halves the cost of a cold file.
#[cfg(target_os = "linux")]
fn read_ahead(map: &Mmap) {
    let _ = [memmap2::Advice::HugePage, memmap2::Advice::Sequential].map(|advice| map.advise(advice));
}

#[cfg(not(target_os = "linux"))]
fn read_ahead(_: &Mmap) {}

#[cfg(not(target_os = "linux"))]
fn fetch(_: &Mmap, _: Range<usize>) -> io::Result<()> {
    Ok(())
}

impl Deref for View<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            View::Borrowed(bytes) => bytes,
            View::Read(bytes) => bytes,
            View::Mapped { map, .. } => map,
        }
    }
}
