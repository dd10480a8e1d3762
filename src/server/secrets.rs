//! Keeping our secrets out of text in which a server or proxy echoes our request.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::url::without_credentials;

/// A shorter secret turns up in text by chance, and masking it there would give it away.
const MASKED_BYTES_MIN: usize = 6;

#[derive(Default)]
pub struct Secrets {
    /// User and password, as the `Authorization` header holds them.
    login: String,
    password: String,
}

impl Secrets {
    pub fn new(user: &str, password: &str) -> Secrets {
        Secrets { login: BASE64_STANDARD.encode(format!("{user}:{password}")), password: password.to_owned() }
    }

    pub fn authorization(&self) -> String {
        format!("Basic {}", self.login)
    }

    /// Has to see the text before that is cut or escaped.
    pub fn scrub(&self, text: &str) -> String {
        let text = without_logins_in_links(text);
        if self.password.len() < MASKED_BYTES_MIN {
            return text.replace(&self.authorization(), "***");
        }
        mask(&text.replace(&self.login, "***"), &self.password)
    }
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
            rests.sort_unstable_by_key(|rest| rest.len());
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
