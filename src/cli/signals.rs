//! Turning signals into an orderly end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Exit;

static HAS_LOST_PAGE: AtomicBool = AtomicBool::new(false);

/// Returns what says whether to stop. A second signal ends the process at once, which the ledger
/// survives like any crash.
pub fn watch() -> impl Fn() -> bool + Send + Sync {
    let is_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        let registered =
            flag::register_conditional_shutdown(signal, Exit::PartlyOrUnknown as i32, is_signalled.clone());
        registered.and_then(|_| flag::register(signal, is_signalled.clone())).expect("these signals can be caught");
    }
    #[cfg(unix)]
    bus_error::catch();
    move || is_signalled.load(SeqCst) || has_lost_page()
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
