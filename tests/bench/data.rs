//! Generates the inputs, each once, from TPC-H `lineitem` or from a fixed seed.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::{Compression, write::GzEncoder};
use tempfile::TempDir;

use crate::schema::{self, WIDE_COLUMNS};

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

/// The ways in which rows of the `orders` table are written.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Three quoted fields a row, which hold commas and now and then a doubled quote.
    QuotedCsv,
    JsonLines,
    JsonArray,
    /// Unquoted, with one row in a thousand short of fields.
    BadRows,
    /// Unquoted Chinese text, as are the next two.
    Utf8,
    Gbk,
    Utf16,
}

pub struct Data {
    directory: PathBuf,
}

impl Data {
    pub fn open(directory: PathBuf) -> io::Result<Data> {
        fs::create_dir_all(&directory)?;
        Ok(Data { directory })
    }

    /// A temporary directory on the data's disk: the system's may be in memory, where a sync is free.
    pub fn scratch(&self) -> io::Result<TempDir> {
        TempDir::with_prefix_in("scratch-", &self.directory)
    }

    /// TPC-H `lineitem` at scale 2: 1.5 GB.
    pub fn lineitem(&self) -> io::Result<Input> {
        let path = self.once("lineitem.tbl", |path| {
            let status = Command::new("tpchgen-cli")
                .args(["--scale-factor=2", "--tables=lineitem", "--stdout"])
                .stdout(File::create(path)?)
                .status()
                .map_err(|error| io::Error::other(format!("tpchgen-cli: {error}; pip install tpchgen-cli")))?;
            let failure = || io::Error::other(format!("tpchgen-cli: {status}"));
            status.success().then_some(()).ok_or_else(failure)
        })?;
        lineitem_input(path)
    }

    /// The first rows of `lineitem`.
    pub fn lineitem_head(&self, rows: usize) -> io::Result<Input> {
        let mut lines = self.lineitem_reader()?.lines().take(rows);
        lineitem_input(self.once(&format!("lineitem-{rows}.tbl"), |path| {
            write_file(path, |out| lines.try_for_each(|line| writeln!(out, "{}", line?)))
        })?)
    }

    pub fn lineitem_gzip(&self) -> io::Result<Input> {
        let plain = self.lineitem_head(4_000_000)?;
        let path = self.once("lineitem-4000000.tbl.gz", |path| {
            let mut encoder = GzEncoder::new(File::create(path)?, Compression::default());
            io::copy(&mut File::open(&plain.path)?, &mut encoder)?;
            encoder.try_finish()
        })?;
        Ok(Input { path, ..plain })
    }

    /// A directory of files of about 4 kB each.
    pub fn lineitem_pieces(&self, count: u64) -> io::Result<Input> {
        let mut lines = self.lineitem_reader()?.lines();
        lineitem_input(self.once(&format!("lineitem-{count}-pieces"), |directory| {
            fs::create_dir(directory)?;
            (0..count).try_for_each(|n| {
                write_file(&directory.join(format!("part-{n:05}.tbl")), |out| {
                    let mut piece = lines.by_ref().take(32);
                    piece.try_for_each(|line| writeln!(out, "{}", line?))
                })
            })
        })?)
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

    pub fn orders(&self, layout: Layout, text_bytes: u64) -> io::Result<Input> {
        let (name, headers): (_, &[&str]) = match layout {
            Layout::QuotedCsv => ("quoted.csv", &["column_separator:,", "enclose:\""]),
            Layout::JsonLines => ("lines.jsonl", &["format:json", "read_json_by_line:true"]),
            Layout::JsonArray => ("array.json", &["format:json", "strip_outer_array:true"]),
            Layout::BadRows => ("bad.txt", &["column_separator:|", "max_filter_ratio:0.1"]),
            Layout::Utf8 => ("utf8.txt", PIPES),
            Layout::Gbk => ("gbk.txt", PIPES),
            Layout::Utf16 => ("utf16.txt", PIPES),
        };
        let path = self.once(&format!("orders-{}mb-{name}", text_bytes / MB), |path| {
            write_file(path, |out| write_orders(out, layout, text_bytes))
        })?;
        Ok(Input { path, table: schema::ORDERS, headers, text_bytes })
    }

    pub fn wide(&self, text_bytes: u64) -> io::Result<Input> {
        let path = self.once(&format!("wide-{}mb.txt", text_bytes / MB), |path| {
            write_file(path, |out| write_wide(out, text_bytes))
        })?;
        Ok(Input { path, table: schema::WIDE, headers: PIPES, text_bytes })
    }

    fn lineitem_reader(&self) -> io::Result<BufReader<File>> {
        File::open(self.lineitem()?.path).map(BufReader::new)
    }

    /// Generates under another name, so that an interrupted run leaves no short input behind.
    fn once(&self, name: &str, generate: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
        let path = self.directory.join(name);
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

fn write_orders(out: &mut impl Write, layout: Layout, text_bytes: u64) -> io::Result<()> {
    let (opening, closing): (&[u8], &[u8]) = match layout {
        Layout::JsonArray => (b"[", b"\n]\n"),
        Layout::Utf16 => (b"\xff\xfe", b""),
        _ => (b"", b""),
    };
    out.write_all(opening)?;
    let mut random = Random::new();
    let (mut id, mut written) = (0, 0);
    while written < text_bytes {
        id += 1;
        let row = order(layout, id, &mut random);
        written += row.len() as u64;
        match layout {
            Layout::Gbk => out.write_all(&encoding_rs::GBK.encode(&row).0)?,
            Layout::Utf16 => row.encode_utf16().try_for_each(|unit| out.write_all(&unit.to_le_bytes()))?,
            _ => out.write_all(row.as_bytes())?,
        }
    }
    out.write_all(closing)
}

const ENGLISH: &[&str] = &[
    "tea",
    "rice",
    "north",
    "harbour",
    "express",
    "parcel",
    "lane",
    "morning",
    "fragile",
    "green",
    "market",
    "deliver",
    "before",
    "station",
    "oak",
    "warehouse",
];

const CHINESE: &[&str] = &[
    "绿茶",
    "大米",
    "北京",
    "上海市",
    "快递",
    "包裹",
    "中山路",
    "上午",
    "易碎品",
    "仓库",
    "市场",
    "送货",
    "A12",
    "车站",
    "请签收",
    "No.7",
];

fn order(layout: Layout, id: u64, random: &mut Random) -> String {
    let words = match layout {
        Layout::Utf8 | Layout::Gbk | Layout::Utf16 => CHINESE,
        _ => ENGLISH,
    };
    let note_words = 3 + random.below(8);
    let [customer, street, city, note] = [2, 2, 1, note_words].map(|n| random.phrase(words, n));
    let amount = format!("{}.{:02}", random.below(100_000), random.below(100));
    let (month, day) = (1 + random.below(12), 1 + random.below(28));
    let placed = format!("{}-{month:02}-{day:02}", 2015 + random.below(10));
    let json = || {
        format!(
            "{{\"id\":{id},\"customer\":\"{customer}\",\"address\":\"{street}, {city}\",\
             \"amount\":{amount},\"placed\":\"{placed}\",\"note\":\"{note}\"}}"
        )
    };
    match layout {
        Layout::QuotedCsv => {
            let remark = if id.is_multiple_of(10) { " \"\"rush\"\"" } else { "" };
            format!("{id},\"{customer}\",\"{street}, {city}\",{amount},{placed},\"{note}{remark}\"\n")
        }
        Layout::JsonLines => json() + "\n",
        Layout::JsonArray => format!("{}\n{}", if id == 1 { "" } else { "," }, json()),
        Layout::BadRows if id.is_multiple_of(1000) => format!("{id}|{customer}\n"),
        _ => format!("{id}|{customer}|{street} {city}|{amount}|{placed}|{note}\n"),
    }
}

fn write_wide(out: &mut impl Write, text_bytes: u64) -> io::Result<()> {
    let mut random = Random::new();
    let mut written = 0;
    while written < text_bytes {
        let mut row = String::new();
        for column in 1..=WIDE_COLUMNS {
            let end = if column == WIDE_COLUMNS { '\n' } else { '|' };
            write!(row, "{}{end}", random.below(100_000)).map_err(io::Error::other)?;
        }
        out.write_all(row.as_bytes())?;
        written += row.len() as u64;
    }
    Ok(())
}

/// Xorshift, so that every machine gets the same inputs.
struct Random(u64);

impl Random {
    fn new() -> Random {
        Random(0x9e37_79b9_7f4a_7c15)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 32) as usize % bound
    }

    fn phrase(&mut self, words: &[&str], length: usize) -> String {
        let picked: Vec<&str> = (0..length).map(|_| words[self.below(words.len())]).collect();
        picked.join(" ")
    }
}
