//! Reading pipes, which may stay silent for ever, in a way that can be interrupted.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

/// True once the reading should stop.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, Read};
    use std::os::fd::AsRawFd;

    const WAIT_STEP_MS: i32 = 50;

    pub struct Pipe(File, super::Interrupt);

    impl Pipe {
        pub fn new(file: File, interrupt: &super::Interrupt) -> Pipe {
            // SAFETY: the descriptor is open. A larger buffer lets the writer run on while we are
            // busy; if this is no pipe the call fails and changes nothing.
            #[cfg(target_os = "linux")]
            unsafe {
                libc::fcntl(file.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20);
            }
            Pipe(file, interrupt.clone())
        }
    }

    impl Read for Pipe {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let mut wanted = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            while !(self.1)() {
                // SAFETY: `wanted` is one valid entry that outlives the call.
                let read = match unsafe { libc::poll(&mut wanted, 1, WAIT_STEP_MS) } {
                    1.. => self.0.read(buffer),
                    _ => Err(io::ErrorKind::WouldBlock.into()),
                };
                // Asked after the read: Ctrl-C also kills the writer, and that end is not the data's.
                if !matches!(read, Ok(1..)) && (self.1)() {
                    break;
                }
                if !read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                    return read;
                }
            }
            Err(io::Error::other("interrupted"))
        }
    }
}

#[cfg(unix)]
pub fn open(path: &Path, interrupt: &Interrupt) -> io::Result<Box<dyn Read + Send>> {
    use std::os::unix::fs::OpenOptionsExt;
    // Opening a FIFO waits for its writer. On Linux `poll` can do that waiting instead.
    let flags = if cfg!(target_os = "linux") { libc::O_NONBLOCK } else { 0 };
    let file = std::fs::File::options().read(true).custom_flags(flags).open(path)?;
    Ok(Box::new(unix::Pipe::new(file, interrupt)))
}

#[cfg(unix)]
pub fn stdin(interrupt: &Interrupt) -> io::Result<Box<dyn Read + Send>> {
    use std::os::fd::AsFd;
    Ok(Box::new(unix::Pipe::new(io::stdin().as_fd().try_clone_to_owned()?.into(), interrupt)))
}

#[cfg(not(unix))]
pub fn open(path: &Path, _: &Interrupt) -> io::Result<Box<dyn Read + Send>> {
    Ok(Box::new(std::fs::File::open(path)?))
}

#[cfg(not(unix))]
pub fn stdin(_: &Interrupt) -> io::Result<Box<dyn Read + Send>> {
    Ok(Box::new(io::stdin()))
}
