//! Generates the inputs, each once, from TPC-H `lineitem` or from a fixed seed.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::{Compression, write::GzEncoder};
use tempfile::TempDir;

use crate::records::{self, Layout};
use crate::{duckdb, schema};

pub const MB: u64 = 1_000_000;

const PIPES: &[&str] = &["column_separator:|"];

/// A file or directory, and what a client must be told to load it.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    pub table: &'static str,
    pub headers: &'static [&'static str],
    /// The size of its records as uncompressed UTF-8.
    pub text_bytes: u64,
}

pub struct Data {
    directory: PathBuf,
    /// What every size is divided by.
    shrink: u64,
}

impl Data {
    pub fn open(directory: PathBuf, shrink: u64) -> io::Result<Data> {
        fs::create_dir_all(&directory)?;
        Ok(Data { directory, shrink })
    }

    pub fn scaled(&self, full_size: u64) -> u64 {
        (full_size / self.shrink).max(1)
    }

    /// A temporary directory on the data's disk: the system's may be in memory, where a sync is free.
    pub fn scratch(&self) -> io::Result<TempDir> {
        TempDir::with_prefix_in("scratch-", &self.directory)
    }

    /// TPC-H `lineitem` at scale 1: 6 million rows in 760 MB.
    pub fn lineitem(&self) -> io::Result<Input> {
        let scale = format!("--scale-factor={}", 1.0 / self.shrink as f64);
        lineitem_input(self.once("lineitem.tbl", |path| {
            let mut generate = Command::new("tpchgen-cli");
            run_tool(generate.args([&scale, "--tables=lineitem", "--stdout"]).stdout(File::create(path)?))
        })?)
    }

    /// The first rows of `lineitem`.
    pub fn lineitem_head(&self, rows: u64) -> io::Result<Input> {
        let mut lines = self.lineitem_reader()?.lines().take(rows as usize);
        lineitem_input(self.once(&format!("lineitem-{rows}.tbl"), |path| {
            write_file(path, |out| lines.try_for_each(|line| writeln!(out, "{}", line?)))
        })?)
    }

    /// One row whose only fault is a text too long for its column. `_schema` gives no lengths.
    pub fn lineitem_with_bad_value(&self) -> io::Result<Input> {
        let row = fs::read_to_string(self.lineitem_head(1)?.path)?.replace("|N|O|", "|NN|O|");
        lineitem_input(self.once("lineitem-bad.tbl", |path| fs::write(path, row))?)
    }

    pub fn lineitem_gzip(&self) -> io::Result<Input> {
        let plain = self.lineitem_head(self.scaled(2_000_000))?;
        let path = self.once("lineitem.tbl.gz", |path| write_gzip(path, &fs::read(&plain.path)?))?;
        Ok(Input { path, ..plain })
    }

    /// A directory of 24 gzip files.
    pub fn lineitem_gzips(&self) -> io::Result<Input> {
        let (plain, mut reader) = (self.lineitem()?, self.lineitem_reader()?);
        let path = self.once("lineitem-gzips", |directory| {
            fs::create_dir(directory)?;
            (0..24).try_for_each(|n| {
                let mut piece = Vec::new();
                reader.by_ref().take(plain.text_bytes / 24).read_to_end(&mut piece)?;
                reader.read_until(b'\n', &mut piece)?;
                write_gzip(&directory.join(format!("part-{n:02}.tbl.gz")), &piece)
            })
        })?;
        Ok(Input { path, ..plain })
    }

    /// A directory of `count` files.
    pub fn lineitem_pieces(&self, count: u64, rows_each: usize) -> io::Result<Input> {
        let mut lines = self.lineitem_reader()?.lines();
        lineitem_input(self.once(&format!("lineitem-{count}-pieces-of-{rows_each}"), |directory| {
            fs::create_dir(directory)?;
            (0..count).try_for_each(|n| {
                write_file(&directory.join(format!("part-{n:06}.tbl")), |out| {
                    lines.by_ref().take(rows_each).try_for_each(|line| writeln!(out, "{}", line?))
                })
            })
        })?)
    }

    /// Rows of `lineitem` as DuckDB writes them to Parquet.
    pub fn parquet(&self, text: Input, rows_per_group: u64) -> io::Result<Input> {
        let name =
            format!("{}-groups-of-{rows_per_group}.parquet", text.path.file_stem().unwrap_or_default().display());
        let path = self.once(&name, |path| {
            let (from, to) = (duckdb::read_lineitem(), path.to_string_lossy().replace('\'', "''"));
            let copy = format!("COPY (FROM {from}) TO '{to}' (FORMAT parquet, ROW_GROUP_SIZE {rows_per_group})");
            run_tool(Command::new("python3").args(["-c", duckdb::SCRIPT, &copy]).arg(&text.path))
        })?;
        Ok(Input { path, headers: &[], ..text })
    }

    /// Ten times `lineitem`, in one file that goes when `scratch` does.
    pub fn lineitem_tenfold(&self, scratch: &TempDir) -> io::Result<Input> {
        let source = self.lineitem()?.path;
        let path = scratch.path().join("lineitem.tbl");
        let mut file = File::create(&path)?;
        for _ in 0..10 {
            io::copy(&mut File::open(&source)?, &mut file)?;
        }
        file.sync_all()?;
        lineitem_input(path)
    }

    /// Seeded records, of `full_size` bytes as UTF-8.
    pub fn records(&self, layout: Layout, full_size: u64) -> io::Result<Input> {
        const JSON_LINES: &[&str] = &["format:json", "read_json_by_line:true"];
        let (table, headers): (_, &[&str]) = match layout {
            Layout::QuotedCsv => (schema::ORDERS, &["column_separator:,", "enclose:\""]),
            Layout::JsonLines | Layout::RespelledJson => (schema::ORDERS, JSON_LINES),
            Layout::JsonArray => (schema::ORDERS, &["format:json", "strip_outer_array:true"]),
            Layout::NestedJson => (schema::EVENTS, JSON_LINES),
            Layout::Hits => (schema::HITS, PIPES),
            Layout::Wide => (schema::WIDE, PIPES),
            _ => (schema::ORDERS, PIPES),
        };
        let text_bytes = self.scaled(full_size);
        let path = self.once(&format!("{layout:?}-{}mb", full_size / MB), |path| {
            write_file(path, |out| records::write(out, layout, text_bytes))
        })?;
        Ok(Input {
            text_bytes: if layout.is_utf8() { path.metadata()?.len() } else { text_bytes },
            path,
            table,
            headers,
        })
    }

    fn lineitem_reader(&self) -> io::Result<BufReader<File>> {
        File::open(self.lineitem()?.path).map(BufReader::new)
    }

    /// Generates under another name, so that an interrupted run leaves no short input behind.
    fn once(&self, name: &str, generate: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
        let path =
            self.directory.join(if self.shrink == 1 { name.to_owned() } else { format!("{}th-{name}", self.shrink) });
        if !path.exists() {
            eprintln!("generating {}", path.display());
            let scratch = self.scratch()?;
            let partial = scratch.path().join(name);
            generate(&partial)?;
            // Otherwise the write-back would compete with the first runs.
            File::open(&partial)?.sync_all()?;
            fs::rename(partial, &path)?;
        }
        Ok(path)
    }
}

impl Input {
    /// Brings the input into the page cache.
    pub fn cache(&self) -> io::Result<()> {
        let mut buffer = vec![0; 1 << 20];
        for path in files(&self.path)? {
            let mut file = File::open(path)?;
            while file.read(&mut buffer)? > 0 {}
        }
        Ok(())
    }

    /// Drops the input from the page cache. A virtual machine's host may still hold it.
    #[cfg(target_os = "linux")]
    pub fn evict(&self) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        let file = File::open(&self.path)?;
        // Dirty pages would stay.
        file.sync_all()?;
        // SAFETY: the descriptor is open, and the call touches no memory of ours.
        match unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn evict(&self) -> io::Result<()> {
        Err(io::Error::other("emptying the page cache needs Linux"))
    }
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect()
}

fn lineitem_input(path: PathBuf) -> io::Result<Input> {
    let sizes = files(&path)?.into_iter().map(|file| Ok(file.metadata()?.len()));
    Ok(Input { text_bytes: sizes.sum::<io::Result<u64>>()?, path, table: schema::LINEITEM, headers: PIPES })
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
    write(&mut out)?;
    out.flush()
}

fn write_gzip(path: &Path, text: &[u8]) -> io::Result<()> {
    let mut encoder = GzEncoder::new(File::create(path)?, Compression::default());
    encoder.write_all(text).and_then(|()| encoder.try_finish())
}

fn run_tool(command: &mut Command) -> io::Result<()> {
    let status = command.status().map(|status| (status.success(), status.to_string()));
    match status.unwrap_or_else(|error| (false, error.to_string())) {
        (true, _) => Ok(()),
        (false, why) => {
            Err(io::Error::other(format!("{}: {why}; pip install tpchgen-cli duckdb", command.get_program().display())))
        }
    }
}
