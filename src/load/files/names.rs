//! What the name of one file says about its tie to another.

use std::borrow::Cow;
use std::path::Path;

use crate::input::without_codec_ending;
use crate::ledger::SeenFile;

const SEPARATORS: [char; 3] = ['.', '-', '_'];
/// What editors, `sed -i` and `patch` call the old version of a file.
const BACKUP_ENDINGS: [&str; 6] = ["~", ".bak", ".backup", ".bkp", ".orig", ".save"];

pub fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Up to the first dot.
pub fn stem_of(name: &str) -> &str {
    name.split('.').find(|part| !part.is_empty()).unwrap_or_default()
}

pub fn is_backup(path: &Path) -> bool {
    BACKUP_ENDINGS.iter().any(|ending| name_of(path).ends_with(ending))
}

/// `app.log` for `app.log.1`, `app.log-20270104`, `app.1.log`, `app-2027-01-04.log` and `app-2.log.gz`.
/// Not for `app-2.log` or `app-8080.log`, which may well be another program's log.
pub fn rotated_from(name: &str) -> Option<String> {
    around_count(name).map(|(front, back)| [front, back].concat())
}

/// What comes before and after the number or date in a rotated name.
pub fn around_count(name: &str) -> Option<(&str, &str)> {
    let is_count = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.chars().all(|next| next.is_ascii_digit() || ".-_:T".contains(next))
    };
    let (whole, name) = (name, without_codec_ending(name));
    if let Some((at, _)) = name.match_indices(SEPARATORS).find(|&(at, _)| at > 0 && is_count(&name[at + 1..])) {
        return Some((&name[..at], ""));
    }
    let (front, extension) = name.split_at(name.rfind('.')?);
    let is_generation = |mark: &str, count: &str| match count.bytes().take_while(u8::is_ascii_digit).count() {
        _ if mark == "." => true,
        ..4 => name != whole,
        4 => count.len() > 4 && count.starts_with("20"),
        digits => digits > 5,
    };
    let mut counts = front.match_indices(SEPARATORS).map(|(at, mark)| (at, mark, &front[at + 1..]));
    let (at, ..) = counts.find(|&(at, mark, count)| at > 0 && is_count(count) && is_generation(mark, count))?;
    Some((&front[..at], extension))
}

/// The name under which the file was written.
pub fn log_of(file: &SeenFile) -> String {
    let name = name_of(file.path.as_path());
    rotated_from(&name).filter(|_| file.is_outside).unwrap_or_else(|| name.into_owned())
}

/// Whether rotating, compressing or renaming the file at `old` may have given it this other name.
pub fn is_named_after(new: &Path, old: &Path) -> bool {
    let (name, old_name) = (name_of(new), name_of(old));
    let plain = without_codec_ending(&old_name);
    let stands_apart = |(at, _)| {
        !name[..at].ends_with(char::is_alphanumeric) && !name[at + plain.len()..].starts_with(char::is_alphanumeric)
    };
    // Two numbered names are generations of a log if that is there, and otherwise just two files.
    let is_of_same_log = |log: String| {
        log == plain || (rotated_from(&old_name).as_ref() == Some(&log) && new.with_file_name(log).exists())
    };
    name != old_name && (name.match_indices(plain).any(stands_apart) || rotated_from(&name).is_some_and(is_of_same_log))
}

/// The names that a copy with this one may have been made from: `a.csv` for `a.csv.1`, `a-old.csv` and `a (2).csv`.
pub fn originals_of(name: &str) -> Vec<String> {
    let name = without_codec_ending(name);
    let mut originals = Vec::new();
    for (at, _) in name.rmatch_indices(['.', '-', '_', ' ']).filter(|&(at, _)| at > 0) {
        originals.push(name[..at].to_owned());
        let extension = name.rfind('.').filter(|&dot| dot > at).map(|dot| &name[dot..]);
        originals.extend(extension.map(|extension| format!("{}{extension}", &name[..at])));
    }
    originals
}
