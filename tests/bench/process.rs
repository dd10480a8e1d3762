//! Measures one command: wall time, CPU time and peak memory.
//!
//! Linux starts a child's `ru_maxrss` at its parent's, and the benchmark grows as it generates
//! data and receives loads. So each command is started by a launcher, a fresh copy of this
//! program that does nothing else. The launcher's own 2 MiB or so is the floor of the figure.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, mem};

const LAUNCHER_FLAG: &str = "--launch";

/// For a pipeline, `cpu` is the sum over its processes and `peak_rss_bytes` the largest.
#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_rss_bytes: u64,
}

pub struct Finished {
    pub status: ExitStatus,
    pub usage: Usage,
    pub stderr: String,
}

/// Runs a command to its end, discarding its standard output.
pub fn measure(command: &[OsString]) -> io::Result<Finished> {
    let output = Command::new(env::current_exe()?).arg(LAUNCHER_FLAG).args(command).output()?;
    let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    let Ok((status, wall, cpu, peak_rss_bytes)) = serde_json::from_slice(&output.stdout) else {
        return Err(io::Error::other(format!("{:?}: {stderr}", command[0])));
    };
    Ok(Finished { status: ExitStatus::from_raw(status), usage: Usage { wall, cpu, peak_rss_bytes }, stderr })
}

/// Does the launcher's job if this process was started as one.
pub fn serve_as_launcher() -> Option<io::Result<()>> {
    match env::args_os().collect::<Vec<_>>().as_slice() {
        [_, flag, program, arguments @ ..] if flag == LAUNCHER_FLAG => {
            Some(launch(Command::new(program).args(arguments)))
        }
        _ => None,
    }
}

fn launch(command: &mut Command) -> io::Result<()> {
    // The traffic must stay on loopback, whatever proxy the environment names.
    command.env("NO_PROXY", "*").env("no_proxy", "*");
    command.stdin(Stdio::null()).stdout(Stdio::null());

    let start = Instant::now();
    let pid = command.spawn()?.id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals, and nothing else waits for this child.
    if unsafe { libc::wait4(pid, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let wall = start.elapsed();

    let cpu = duration(usage.ru_utime) + duration(usage.ru_stime);
    let rss_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let figures = (status, wall, cpu, usage.ru_maxrss * rss_unit);
    Ok(serde_json::to_writer(io::stdout(), &figures)?)
}

fn duration(time: libc::timeval) -> Duration {
    Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
}
