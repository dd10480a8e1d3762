//! Turning signals into an orderly end.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::low_level;

use super::error::Exit;

/// The same signal twice within this time is one request: GNU `timeout` signals its child, and then its whole group.
const ECHO_MILLISECONDS: u64 = 500;

static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static HAS_LOST_PAGE: AtomicBool = AtomicBool::new(false);

/// Makes SIGINT, SIGTERM and SIGHUP ask for an orderly stop. A later SIGINT or SIGTERM ends the process at once,
/// which the ledger survives like any crash.
pub fn catch() {
    let started = Instant::now();
    let catch_one = |signal: i32, can_insist: bool| {
        let first_at = AtomicU64::new(u64::MAX);
        let handle = move || {
            let now = started.elapsed().as_millis() as u64;
            let is_echo = now.abs_diff(first_at.fetch_min(now, SeqCst)) <= ECHO_MILLISECONDS;
            if IS_SIGNALLED.swap(true, SeqCst) && can_insist && !is_echo {
                low_level::exit(Exit::PartlyOrUnknown as i32);
            }
        };
        // SAFETY: the handler only reads the clock, updates atomics and calls `_exit`, as a signal handler may.
        unsafe { low_level::register(signal, handle) }.expect("this signal can be caught");
    };
    catch_one(SIGINT, true);
    catch_one(SIGTERM, true);
    #[cfg(unix)]
    {
        // `nohup` asks us to outlive the terminal by starting us with SIGHUP ignored.
        if !is_ignored(libc::SIGHUP) {
            catch_one(libc::SIGHUP, false);
        }
        bus_error::catch();
    }
}

#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn must_stop() -> bool {
    IS_SIGNALLED.load(SeqCst) || has_lost_page()
}

/// Whether part of a mapped file could not be read.
pub fn has_lost_page() -> bool {
    HAS_LOST_PAGE.load(SeqCst)
}

/// Touching a page that was truncated away raises SIGBUS. Zeros are put in its place so that the
/// thread can go on, and the load is cancelled so that they never commit.
#[cfg(unix)]
mod bus_error {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use libc::{c_int, c_void, siginfo_t};

    static PAGE_BYTES: AtomicUsize = AtomicUsize::new(0);

    pub fn catch() {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            PAGE_BYTES.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
        }
    }

    extern "C" fn handle(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
        super::HAS_LOST_PAGE.store(true, SeqCst);
        let page_bytes = PAGE_BYTES.load(SeqCst);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: the kernel passes a valid `info`. The page replaced is one that cannot be read, in
        // a read-only map that is unmapped as a whole later. Both calls are plain system calls.
        unsafe {
            let page = (*info).si_addr().map_addr(|address| address & !(page_bytes - 1));
            if (*info).si_code != libc::BUS_ADRERR
                || libc::mmap(page, page_bytes, libc::PROT_READ, flags, -1, 0) != page
            {
                libc::_exit(super::Exit::PartlyOrUnknown as c_int);
            }
        }
    }
}
