//! Writing to standard output and standard error, so that a reader who has stalled cannot hold up a signal.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::cli::error::{CommandError, Exit};

const ERASE_LINE: &str = "\r\x1b[K";

/// The progress bar as it stands on the terminal; empty if there is none.
static BAR: Mutex<String> = Mutex::new(String::new());

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str) -> Result<(), CommandError> {
    match write(io::stdout().lock(), text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError { exit: Exit::Failed, message: format!("cannot write to standard output: {error}") })
        }
        _ => Ok(()),
    }
}

pub fn print_above_bar(line: &str) {
    let bar = locked(&BAR);
    write_to_stderr(&format!("{}{line}\n{bar}", if bar.is_empty() { "" } else { ERASE_LINE }));
}

pub fn replace_bar(new: String) {
    let mut bar = locked(&BAR);
    if *bar != new {
        write_to_stderr(&format!("{ERASE_LINE}{new}"));
        *bar = new;
    }
}

/// A closed standard error must not stop a load.
fn write_to_stderr(text: &str) {
    let _ = write(io::stderr().lock(), text);
}

#[cfg(not(unix))]
fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

/// A write to a full pipe blocks through any signal. So this waits for room first, and then writes no more than a
/// pipe takes at once.
#[cfg(unix)]
fn write(mut stream: impl Write + std::os::fd::AsRawFd, text: &str) -> io::Result<()> {
    use crate::cli::signals;

    const POLL_MILLISECONDS: i32 = 200;
    /// The streams that were full after a signal. Nobody waits for them again.
    static STALLED: Mutex<Vec<i32>> = Mutex::new(Vec::new());

    let mut wanted = libc::pollfd { fd: stream.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
    for piece in text.as_bytes().chunks(libc::PIPE_BUF) {
        loop {
            let is_last_try = signals::must_stop();
            let patience = if locked(&STALLED).contains(&wanted.fd) { 0 } else { POLL_MILLISECONDS };
            // SAFETY: it is given one valid `pollfd`.
            match unsafe { libc::poll(&mut wanted, 1, patience) } {
                0 if is_last_try => {
                    locked(&STALLED).extend((patience > 0).then_some(wanted.fd));
                    return Err(io::Error::other("interrupted while nothing was reading it"));
                }
                0 => {}
                -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        stream.write_all(piece).and_then(|()| stream.flush())?;
    }
    Ok(())
}
