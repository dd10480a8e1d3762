//! Reading the value of a flag. Numbers and booleans are spelled as the Go tool takes them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use streamloader::ends_in_quotes;

/// An error says what the value should have been, and never quotes it.
pub struct Value(pub OsString);

type Parsed<T> = Result<T, String>;

const HEADER_LIST_FORM: &str = "name:value?name:value (for a value that holds '?', use -H name:value; \
    for a first row of column names, --header-row)";

impl Value {
    pub fn text(&self) -> Parsed<String> {
        self.0.to_str().map(str::to_owned).ok_or("UTF-8 text".to_owned())
    }

    /// `None` if it is empty.
    pub fn path(&self) -> Option<PathBuf> {
        (!self.0.is_empty()).then(|| PathBuf::from(&self.0))
    }

    pub fn boolean(&self) -> Parsed<bool> {
        match self.text()?.as_str() {
            "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
            "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
            _ => Err("true or false".to_owned()),
        }
    }

    pub fn integer(&self) -> Parsed<i64> {
        go_integer(&self.text()?).ok_or("a whole number".to_owned())
    }

    pub fn size(&self) -> Parsed<i64> {
        let text = self.text()?.to_ascii_uppercase();
        let scaled = || {
            let number = text.trim_end_matches('B').trim_end_matches('I');
            let (digits, unit) = number.split_at_checked(number.len().checked_sub(1)?)?;
            let power = ["K", "M", "G", "T"].iter().position(|&known| known == unit)? as i32 + 1;
            digits
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .map(|number| (number * 1024_f64.powi(power)) as i64)
        };
        go_integer(&text).or_else(scaled).ok_or("a size such as 500K, 64M or 1G".to_owned())
    }

    pub fn positive_size(&self) -> Parsed<u64> {
        u64::try_from(self.size()?).ok().filter(|&size| size > 0).ok_or("a size above 0".to_owned())
    }

    pub fn seconds(&self) -> Parsed<Duration> {
        let seconds = self.text()?.parse().ok().and_then(|seconds: f64| Duration::try_from_secs_f64(seconds).ok());
        seconds.ok_or("a number of seconds".to_owned())
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Parsed<T> {
        let chosen = choices.iter().find(|(name, _)| self.0.eq_ignore_ascii_case(name)).map(|(_, choice)| *choice);
        chosen.ok_or_else(|| format!("one of {}", choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")))
    }

    pub fn pair(&self, mark: char, form: &str) -> Parsed<(String, String)> {
        self.text()?.split_once(mark).map(|(left, right)| (left.to_owned(), right.to_owned())).ok_or(form.to_owned())
    }

    /// `name:value?name:value`. A question mark within the quotes of an expression stays in it.
    pub fn headers(&self) -> Parsed<Vec<(String, String)>> {
        let mut headers: Vec<(String, String)> = Vec::new();
        for piece in self.text()?.split('?') {
            match (headers.last_mut(), piece.split_once(':')) {
                (Some((name, value)), _) if holds_expressions(name) && ends_in_quotes(value) => {
                    *value += &format!("?{piece}")
                }
                (_, Some((name, value))) => headers.push((name.to_owned(), value.to_owned())),
                _ if piece.trim().is_empty() => {}
                _ => return Err(HEADER_LIST_FORM.to_owned()),
            }
        }
        Ok(headers)
    }
}

fn holds_expressions(header: &str) -> bool {
    ["where", "columns", "jsonpaths", "delete"].iter().any(|name| header.trim().eq_ignore_ascii_case(name))
}

/// Go reads `0x2b` as hexadecimal and `010` as octal, and allows `1_000`.
fn go_integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned.as_str()),
    };
    let magnitude = i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Splits at commas, but not within a password.
pub fn split_urls(list: &str) -> Vec<String> {
    let starts_url = |piece: &str| {
        ["http://", "https://", "mysql://"]
            .iter()
            .any(|scheme| piece.trim_start().to_ascii_lowercase().starts_with(scheme))
    };
    let pieces: Vec<&str> = list.split(',').collect();
    let mut urls: Vec<String> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let is_in_login =
            pieces[index..].iter().take_while(|piece| !starts_url(piece)).any(|piece| piece.contains('@'));
        match urls.last_mut() {
            Some(url) if is_in_login => *url += &format!(",{piece}"),
            _ => urls.push((*piece).to_owned()),
        }
    }
    urls.iter().map(|url| url.trim().to_owned()).filter(|url| !url.is_empty()).collect()
}

/// Splits at the commas outside braces, unless the whole is a path.
pub fn split_sources(list: &OsStr) -> Vec<PathBuf> {
    if Path::new(list).exists() {
        return vec![list.into()];
    }
    let mut depth = 0_usize;
    let pieces = list.as_encoded_bytes().split(|&byte| {
        depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        byte == b',' && depth == 0
    });
    // SAFETY: the pieces come from an `OsStr`, and were split at an ASCII character.
    pieces
        .filter(|piece| !piece.is_empty())
        .map(|piece| unsafe { OsStr::from_encoded_bytes_unchecked(piece) }.into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_go_reads_them_and_sizes_take_units() {
        let size = |text: &str| Value(text.into()).size().ok();
        assert_eq!(["0x2b", "010", "1_0", "-1", "0"].map(size), [43, 8, 10, -1, 0].map(Some));
        assert_eq!(["2k", "64M", "1.5G", "1MiB", "3KB"].map(size), [2048, 64 << 20, 3 << 29, 1 << 20, 3072].map(Some));
        assert_eq!(["", "M", "1X", "--1", "09", "é"].map(size), [None; 6]);
    }

    #[test]
    fn a_question_mark_in_a_quoted_expression_does_not_split() {
        let headers = Value("enclose:\"?where:u='a?b:c'??columns:a".into()).headers().unwrap();
        let joined: Vec<String> = headers.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(joined, ["enclose=\"", "where=u='a?b:c'", "columns=a"]);
    }

    #[test]
    fn lists_split_only_between_their_items() {
        assert_eq!(
            split_urls("http://u:a ,b://@fe:1, http://fe:2,fe:3,"),
            ["http://u:a ,b://@fe:1", "http://fe:2", "fe:3"]
        );
        assert_eq!(split_sources("a,{b,c}.csv,,d".as_ref()), ["a", "{b,c}.csv", "d"].map(PathBuf::from));
    }
}
