//! What the stories of this suite share.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};

use crate::support::{Finished, start};

/// Only a hang takes this long.
const RUN_TIME_MAX: Duration = Duration::from_secs(120);

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// What a write beyond the file size limit does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtLimit {
    /// SIGXFSZ kills the process, with the write torn at that byte.
    Dies,
    /// The write fails, as on a full disk.
    Fails,
}

/// The ledger is the only file that a load writes, so this limits the ledger.
pub fn limit_file_size(command: &mut Command, bytes: u64, at_limit: AtLimit) -> &mut Command {
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    let disposition = if at_limit == AtLimit::Dies { libc::SIG_DFL } else { libc::SIG_IGN };
    // SAFETY: these are plain system calls, which a forked child may make.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, disposition);
            match libc::setrlimit(libc::RLIMIT_CORE, &limit(0)) | libc::setrlimit(libc::RLIMIT_FSIZE, &limit(bytes)) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        })
    }
}

/// The loader that is running, for a hook of the server to signal.
#[derive(Clone, Default)]
pub struct Target(Arc<Mutex<Option<i32>>>);

impl Target {
    pub fn run(&self, command: &mut Command) -> Finished {
        let mut process = self.0.lock().unwrap();
        let running = start(command);
        let id = running.child.id();
        *process = Some(id as i32);
        drop(process);
        let (ended, has_ended) = mpsc::channel();
        thread::spawn(move || {
            // SAFETY: all zeros is a valid `siginfo_t`. WNOWAIT leaves the id taken until `wait` below.
            unsafe { libc::waitid(libc::P_PID, id, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
            ended.send(())
        });
        let has_hung = has_ended.recv_timeout(RUN_TIME_MAX).is_err();
        self.0.lock().unwrap().take();
        running.signal(libc::SIGKILL);
        let finished = running.wait();
        assert!(!has_hung, "it hung: {finished}");
        finished
    }

    /// Each run gets at most one.
    pub fn signal(&self, signal: i32) {
        let mut process = self.0.lock().unwrap();
        // SAFETY: while the id is in here, the child has not been waited for.
        process.take().map(|id| unsafe { libc::kill(id, signal) });
    }
}
