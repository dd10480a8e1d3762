//! Progress on standard error: a bar on a terminal, and a plain line now and then otherwise.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use streamloader::{Client, Progress};

use super::streams::{locked, replace_bar};
use super::units::{clock, counted, rounded, size};

const BAR_EVERY: Duration = Duration::from_millis(250);
const BAR_WIDTH_MAX: usize = 40;

/// Runs `load`, and shows what its client reports. The display has its own thread, so that the rate
/// and the time left stay true while nothing moves.
pub fn show<T>(client: Client, line_every: Duration, load: impl FnOnce(Client) -> T) -> T {
    let has_terminal = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let period = if has_terminal { BAR_EVERY } else { line_every };
    let (started, latest) = (Instant::now(), Arc::new(Mutex::new(Progress::default())));
    let reported = latest.clone();
    let client = client.on_progress(move |progress| *locked(&reported) = progress);
    thread::scope(|scope| {
        let (_is_loading, has_ended) = mpsc::channel::<()>();
        let display = move || {
            while has_ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                let progress = *locked(&latest);
                match has_terminal {
                    true => replace_bar(draw(progress, started.elapsed(), terminal_columns())),
                    false => log::info!("progress: {}", describe(progress, started.elapsed()).trim_start()),
                }
            }
            replace_bar(String::new());
        };
        // The load matters more than its display.
        let _ = thread::Builder::new().spawn_scoped(scope, display);
        load(client)
    })
}

fn fraction(progress: Progress) -> Option<f64> {
    progress.total_bytes.map(|total| (progress.bytes as f64 / total.max(1) as f64).min(1.0))
}

fn describe(progress: Progress, elapsed: Duration) -> String {
    // Nothing is reported while files are surveyed, or a server is slow to answer.
    if progress == Progress::default() {
        return format!("working, {} so far", clock(elapsed.as_secs()));
    }
    let rate = progress.bytes.saturating_sub(progress.skipped_bytes) as f64 / elapsed.as_secs_f64();
    let (done, speed) = (size(progress.bytes), size(rate as u64));
    let (Some(total), Some(fraction)) = (progress.total_bytes, fraction(progress)) else {
        return format!("{done}, {speed}/s, {} stored", counted(progress.rows, "row"));
    };
    let left = match total.saturating_sub(progress.bytes) {
        0 => "finishing".to_owned(),
        _ if rate < 1.0 => "starting".to_owned(),
        bytes => format!("{} left", clock((bytes as f64 / rate).ceil() as u64)),
    };
    let rows = if progress.rows == 1 { "1 row".to_owned() } else { format!("{} rows", rounded(progress.rows)) };
    format!("{:3}% {done} of {}, {rows}, {speed}/s, {left}", (100.0 * fraction) as u32, size(total))
}

/// Stays short of the last column, where some terminals wrap.
fn draw(progress: Progress, elapsed: Duration, columns: usize) -> String {
    /// The widest description, so that the bar keeps its size.
    const TEXT_WIDTH: usize = "100% 999.9 MB of 999.9 MB, 999.9M rows, 999.9 MB/s, 10:00:00 left".len();
    let width = columns.saturating_sub(TEXT_WIDTH + 4).min(BAR_WIDTH_MAX);
    let filled =
        fraction(progress).filter(|_| width >= 10).map(|fraction| "#".repeat((fraction * width as f64) as usize));
    let mut line =
        filled.map(|filled| format!("[{filled:.<width$}] ")).unwrap_or_default() + &describe(progress, elapsed);
    line.truncate(columns.saturating_sub(1));
    line
}

fn terminal_columns() -> usize {
    #[cfg(unix)]
    {
        let mut window = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: this request writes one `winsize`, or nothing if it fails.
        unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut window) };
        if window.ws_col > 0 {
            return window.ws_col.into();
        }
    }
    80
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_fits_its_terminal_and_leaves_skipped_bytes_out_of_the_rate() {
        let mut progress = Progress::default();
        (progress.bytes, progress.skipped_bytes, progress.total_bytes) =
            (750_000_000, 550_000_000, Some(1_500_000_000));
        progress.rows = 6_001_215;
        let at = |columns| draw(progress, Duration::from_secs(2), columns);
        assert_eq!(at(80), "[#####......]  50% 750.0 MB of 1.5 GB, 6.0M rows, 100.0 MB/s, 0:08 left");
        assert!((1..200).all(|columns| at(columns).len() < columns));
    }
}
