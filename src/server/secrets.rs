//! Keeping our secrets out of text in which a server or proxy echoes our request.

use std::collections::BTreeSet;
use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::url::without_credentials;
use crate::sort::sort_by_key;
use crate::sync::Locked;

/// A shorter secret turns up in text by chance, and masking it there would give it away.
const MASKED_BYTES_MIN: usize = 6;

#[derive(Default)]
pub struct Secrets {
    /// User and password, as the `Authorization` header holds them.
    login: String,
    password: String,
    /// Names and values of the headers that are no load headers, and so may be a gateway's key.
    headers: Mutex<BTreeSet<(String, String)>>,
}

impl Secrets {
    pub fn new(user: &str, password: &str) -> Secrets {
        Secrets {
            login: BASE64_STANDARD.encode(format!("{user}:{password}")),
            password: password.to_owned(),
            ..Secrets::default()
        }
    }

    pub fn authorization(&self) -> String {
        format!("Basic {}", self.login)
    }

    pub fn add_header(&self, name: &str, value: &str) {
        self.headers.locked().insert((name.to_owned(), value.to_owned()));
    }

    /// Has to see the text before that is cut or escaped.
    pub fn scrub(&self, text: &str) -> String {
        let headers = self.headers.locked();
        let text =
            headers.iter().fold(without_logins_in_links(text), |text, (name, value)| mask_header(text, name, value));
        if self.password.len() < MASKED_BYTES_MIN {
            return text.replace(&self.authorization(), "***");
        }
        mask(&text.replace(&self.login, "***"), &self.password)
    }
}

fn mask_header(mut text: String, name: &str, value: &str) -> String {
    // In `Bearer TOKEN` the last word is the secret, and may be quoted alone.
    for secret in [value, value.rsplit(' ').next().unwrap_or(value)] {
        if secret.len() >= MASKED_BYTES_MIN {
            text = mask(&text, secret);
        }
    }
    // A short value can be told only by the name before it.
    let name_ends: Vec<usize> = text.to_ascii_lowercase().rmatch_indices(name).map(|(at, _)| at + name.len()).collect();
    for end in name_ends {
        let start = text.len() - text[end..].trim_start_matches([':', '=', ' ', '"', '\'']).len();
        if start > end && text[start..].starts_with(value) {
            text.replace_range(start..start + value.len(), "***");
        }
    }
    text
}

fn without_logins_in_links(text: &str) -> String {
    let mut pieces = text.split("://");
    let front = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(front, |text, link| {
        let (authority, rest) = link.split_at(link.find(['/', ' ']).unwrap_or(link.len()));
        text + "://" + &without_credentials(authority) + rest
    })
}

/// Replaces `secret`, whichever of its characters are escaped: no two encoders agree on that.
fn mask(mut text: &str, secret: &str) -> String {
    let spellings: Vec<_> = secret.chars().map(spellings_of).collect();
    let mut masked = String::new();
    while let Some(first) = text.chars().next() {
        let mut rests = vec![text];
        for choices in &spellings {
            rests =
                rests.iter().flat_map(|rest| choices.iter().filter_map(|choice| rest.strip_prefix(choice))).collect();
            sort_by_key(&mut rests, |rest| rest.len());
            rests.dedup();
        }
        let (kept, rest) = text.split_at(first.len_utf8());
        masked += if rests.is_empty() { kept } else { "***" };
        text = rests.first().copied().unwrap_or(rest);
    }
    masked
}

/// In plain text, a URL, JSON, HTML and our own messages.
fn spellings_of(character: char) -> Vec<String> {
    let (plain, code) = (character.to_string(), u32::from(character));
    let percent: String = plain.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let named = [(' ', "+"), ('<', "&lt;"), ('>', "&gt;"), ('&', "&amp;"), ('"', "&quot;"), ('/', r"\/")];
    let escapes = [percent.to_lowercase(), percent, format!(r"\u{code:04x}"), format!("&#{code};")];
    let named = named.into_iter().filter(|(known, _)| *known == character).map(|(_, name)| name.to_owned());
    [plain, character.escape_default().to_string()].into_iter().chain(escapes).chain(named).collect()
}
