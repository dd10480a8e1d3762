//! A ledger's bytes: one checksummed line of JSON for the header, and one for each entry.

use serde::Serialize;
use serde_json::Value;
use twox_hash::XxHash3_64;

use super::entry::{Entry, LedgerHeader, VERSION};
use super::history::History;
use super::shape::RecordedShape;

/// Far beyond any real offset or range number, and far from overflowing.
const NUMBER_MAX: u64 = 1 << 60;
/// This much is allocated for each range of a stream.
const STREAMED_BYTES_MAX: u64 = 1 << 30;

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    header: &'a LedgerHeader,
}

pub fn header_line(header: &LedgerHeader) -> String {
    line(&Versioned { version: VERSION, header })
}

pub fn line(entry: &impl Serialize) -> String {
    let json = serde_json::to_string(entry).expect("entries are plain data");
    format!("{:016x} {json}\n", XxHash3_64::oneshot(json.as_bytes()))
}

/// What a ledger says, and the length of the lines that say it. Only its end can be torn.
pub fn parse(bytes: &[u8]) -> Result<(Option<(LedgerHeader, History)>, usize), String> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').enumerate();
    let mut contents: Option<(LedgerHeader, History)> = None;
    let mut length = 0;
    while let Some((index, line)) = lines.next() {
        let Some(json) = verified(line) else {
            // A crash tears one write. A whole first line that is wrong was never ours to drop.
            let is_torn = lines.all(|(_, later)| verified(later).is_none()) && (index > 0 || !bytes.contains(&b'\n'));
            return if is_torn { Ok((contents, length)) } else { Err(format!("line {} is damaged", index + 1)) };
        };
        let unknown = |error: serde_json::Error| format!("line {} is not understood: {error}", index + 1);
        let impossible = || format!("line {} describes no possible load", index + 1);
        match &mut contents {
            Some((header, history)) => {
                let entry = serde_json::from_slice(json).map_err(unknown)?;
                is_possible_entry(&entry, header).then(|| history.apply(entry)).ok_or_else(impossible)?;
            }
            None => {
                let first: Value = serde_json::from_slice(json).map_err(unknown)?;
                if first["version"] != VERSION {
                    return Err(format!(
                        "its format version is {}, and this release knows {VERSION}",
                        first["version"]
                    ));
                }
                let header = Some(serde_json::from_value(first).map_err(unknown)?).filter(is_possible_header);
                contents = Some((header.ok_or_else(impossible)?, History::default()));
            }
        }
        length += line.len();
    }
    Ok((contents, length))
}

fn verified(line: &[u8]) -> Option<&[u8]> {
    let (checksum, json) = line.strip_suffix(b"\n")?.split_at_checked(17)?;
    (checksum == format!("{:016x} ", XxHash3_64::oneshot(json)).as_bytes()).then_some(json)
}

/// A checksum shows only that a line is as it was written, not that we wrote it.
fn is_possible_header(header: &LedgerHeader) -> bool {
    let sizes = header.sizes;
    sizes.mapped.min(sizes.json) > 0
        && (1..=STREAMED_BYTES_MAX).contains(&sizes.streamed)
        && header.shapes.iter().all(RecordedShape::is_possible)
        && header.files.iter().all(|file| file.shape < header.shapes.len() && file.start < NUMBER_MAX)
}

fn is_possible_entry(entry: &Entry, header: &LedgerHeader) -> bool {
    let Entry::Range { number, span, .. } = entry else { return true };
    *number < NUMBER_MAX
        && [span.first, span.last].iter().all(|place| place.source < header.files.len() && place.offset < NUMBER_MAX)
}
