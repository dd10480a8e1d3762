//! A log file that rotates, with the Go tool's limits and file names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use log::Level;

const BYTES_MAX: u64 = 100 << 20;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const KEPT_MAX: usize = 30;
const STAMP_PATTERN: &str = "0000-00-00T00-00-00.000";

pub struct LogFile {
    path: PathBuf,
    file: File,
}

impl LogFile {
    pub fn open(path: &Path) -> io::Result<LogFile> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let log = LogFile { path: path.to_owned(), file: File::options().append(true).create(true).open(path)? };
        log.remove_old();
        Ok(log)
    }

    /// A log that cannot be written must not stop a load.
    pub fn write(&mut self, level: Level, message: &str) {
        let now = Utc::of(SystemTime::now());
        let level = if level == Level::Warn { "warning".to_owned() } else { level.as_str().to_lowercase() };
        let line = format!("time={} {} level={level} msg={message}\n", now.date, now.time);
        if self.file.metadata().is_ok_and(|about| about.len() + line.len() as u64 > BYTES_MAX) {
            let _ = self.rotate(&now);
        }
        let _ = self.file.write_all(line.as_bytes());
    }

    /// What stands before and after the time in the name of a rotated file.
    fn affixes(&self) -> (String, String) {
        let extension = self.path.extension().map(|extension| format!(".{}", extension.display()));
        (format!("{}-", self.path.file_stem().unwrap_or_default().display()), extension.unwrap_or_default())
    }

    fn rotate(&mut self, now: &Utc) -> io::Result<()> {
        let (prefix, suffix) = self.affixes();
        let name = format!("{prefix}{}T{}.{:03}{suffix}", now.date, now.time.replace(':', "-"), now.milliseconds);
        fs::rename(&self.path, self.path.with_file_name(name))?;
        *self = LogFile::open(&self.path)?;
        Ok(())
    }

    fn remove_old(&self) {
        let (prefix, suffix) = self.affixes();
        let is_rotated = |name: &str| {
            let stamp = name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(&suffix));
            stamp.is_some_and(|stamp| stamp.replace(|character: char| character.is_ascii_digit(), "0") == STAMP_PATTERN)
        };
        let entries = fs::read_dir(self.path.with_file_name(".")).into_iter().flatten().flatten();
        let mut rotated: Vec<PathBuf> = entries
            .filter(|entry| is_rotated(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect();
        rotated.sort_unstable();
        for (newer, path) in rotated.iter().rev().enumerate() {
            let age = fs::metadata(path).and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
            if newer >= KEPT_MAX || age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

struct Utc {
    date: String,
    time: String,
    milliseconds: u32,
}

impl Utc {
    fn of(time: SystemTime) -> Utc {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (mut days, seconds) = (since.as_secs() / 86_400, since.as_secs() % 86_400);
        let (mut year, mut month) = (1970_u64, 1);
        loop {
            let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
            let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
            if days < length {
                break;
            }
            (days, year, month) = (days - length, year + u64::from(month == 12), month % 12 + 1);
        }
        Utc {
            date: format!("{year}-{month:02}-{:02}", days + 1),
            time: format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
            milliseconds: since.subsec_millis(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_cross_leap_days_and_years() {
        let at = |seconds| {
            let utc = Utc::of(UNIX_EPOCH + Duration::from_secs(seconds));
            format!("{} {}", utc.date, utc.time)
        };
        assert_eq!(
            [0, 951_868_799, 1_735_689_600].map(at),
            ["1970-01-01 00:00:00", "2000-02-29 23:59:59", "2025-01-01 00:00:00"]
        );
    }
}
