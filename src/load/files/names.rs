//! What the name of one file says about its tie to another.

use std::borrow::Cow;
use std::path::Path;

use crate::input::without_codec_ending;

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
/// Not for `app-2.log`, which may well be another program's log.
pub fn rotated_from(name: &str) -> Option<String> {
    let is_count = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.chars().all(|next| next.is_ascii_digit() || ".-_:T".contains(next))
    };
    let (whole, name) = (name, without_codec_ending(name));
    if let Some((at, _)) = name.match_indices(SEPARATORS).find(|&(at, _)| at > 0 && is_count(&name[at + 1..])) {
        return Some(name[..at].to_owned());
    }
    let (front, extension) = name.rsplit_once('.')?;
    let is_date = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count() >= 4;
    let is_generation = |mark: &str, count: &str| is_count(count) && (mark == "." || is_date(count) || name != whole);
    let (at, _) =
        front.match_indices(SEPARATORS).find(|&(at, mark)| at > 0 && is_generation(mark, &front[at + 1..]))?;
    Some(format!("{}.{extension}", &front[..at]))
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
    let is_extended =
        || name.match_indices(plain).any(stands_apart) || originals_of(&name).iter().any(|name| name == plain);
    name != old_name && (is_extended() || rotated_from(&name).is_some_and(is_of_same_log))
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
