//! What a statement needs, starts, and must not show.

use std::collections::HashSet;

use crate::schema::{TokenKind, code, quote_name, unquote_name, words};

/// A quoted secret may be cut short or escaped anew, so any piece of this length is masked.
const FRAGMENT_CHARS: usize = 4;

/// What a statement does to the session that it runs in.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// `USE` of a database.
    Selects(String),
    /// It moves to another catalog.
    Switches,
    /// It leaves something behind that ends with the connection.
    Sets,
    Begins,
    /// `COMMIT` or `ROLLBACK`.
    Ends,
}

pub fn effect_of(statement: &str) -> Effect {
    let tokens: Vec<&str> = code(statement).map(|(_, _, token)| token).take(3).collect();
    let words: Vec<String> = words(statement).take(2).map(str::to_ascii_uppercase).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["USE", ..] if tokens.len() == 2 => Effect::Selects(unquote_name(tokens[1])),
        ["USE" | "SWITCH", ..] | ["SET", "CATALOG"] => Effect::Switches,
        ["SET", "GLOBAL" | "PASSWORD" | "PROPERTY" | "LDAP_ADMIN_PASSWORD"] => Effect::None,
        ["SET", ..] if !is_default(statement) => Effect::Sets,
        ["CREATE", "TEMPORARY"] | ["EXECUTE", "AS"] => Effect::Sets,
        ["BEGIN", ..] | ["START", "TRANSACTION"] => Effect::Begins,
        ["COMMIT" | "ROLLBACK", ..] => Effect::Ends,
        _ => Effect::None,
    }
}

/// As in `SET DEFAULT ROLE` and `SET name AS DEFAULT STORAGE VAULT`.
fn is_default(statement: &str) -> bool {
    code(statement)
        .map(|(_, _, token)| token)
        .take_while(|token| *token != "=")
        .any(|token| token.eq_ignore_ascii_case("default"))
}

pub fn creates_database(statement: &str) -> bool {
    let mut words = words(statement).map(str::to_ascii_uppercase);
    words.next().is_some_and(|verb| verb == "CREATE")
        && words.next().is_some_and(|what| what == "DATABASE" || what == "SCHEMA")
}

/// The quoted values that follow a name such as `password`, or hold one as in `?password=x`, and the
/// passwords in addresses.
fn secrets(statement: &str) -> Vec<&str> {
    const CUES: [&str; 10] =
        ["password", "pwd", "secret", "_key", ".key", "token", "identified", "credential", "jaas", "keytab"];
    let mut secrets = Vec::new();
    let mut tokens_since_cue = usize::MAX;
    for (kind, _, token) in code(statement) {
        let lower = token.to_lowercase();
        let is_cue = CUES.iter().any(|cue| lower.contains(cue));
        if kind == TokenKind::Quoted && (tokens_since_cue < 2 || (is_cue && token.contains('='))) {
            secrets.push(token.trim_matches(['\'', '"']));
        }
        let authorities = token.split("://").skip(1).filter_map(|rest| rest.split([' ', '?']).next());
        secrets.extend(authorities.filter_map(|authority| Some(authority.rsplit_once('@')?.0.split_once(':')?.1)));
        tokens_since_cue = match token {
            _ if is_cue => 0,
            "," => usize::MAX,
            _ => tokens_since_cue.saturating_add(1),
        };
    }
    secrets
}

/// Masks the credentials of `statement` in `text`, as servers quote statements in their errors.
pub fn without_secrets(text: &str, statement: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let mut is_secret = vec![false; characters.len()];
    for secret in secrets(statement).into_iter().filter(|secret| !secret.is_empty()) {
        let secret: Vec<char> = secret.chars().collect();
        let length = secret.len().min(FRAGMENT_CHARS);
        let fragments: HashSet<&[char]> = secret.windows(length).collect();
        for (at, _) in characters.windows(length).enumerate().filter(|(_, window)| fragments.contains(window)) {
            is_secret[at..at + length].fill(true);
        }
    }
    let mut masked = String::new();
    for (at, character) in characters.into_iter().enumerate() {
        match is_secret[at] {
            false => masked.push(character),
            true if at > 0 && is_secret[at - 1] => {}
            true => masked += "***",
        }
    }
    masked
}

/// The job that a `LOAD LABEL` statement starts.
#[derive(Debug, PartialEq, Eq)]
pub struct BrokerLoad {
    pub database: Option<String>,
    pub label: String,
}

impl BrokerLoad {
    pub fn started_by(statement: &str) -> Option<BrokerLoad> {
        let tokens: Vec<&str> = code(statement).map(|(_, _, token)| token).take_while(|token| *token != "(").collect();
        let [load, keyword, name @ ..] = &tokens[..] else { return None };
        if !load.eq_ignore_ascii_case("load") || !keyword.eq_ignore_ascii_case("label") {
            return None;
        }
        match name {
            [database, ".", label] => {
                Some(BrokerLoad { database: Some(unquote_name(database)), label: unquote_name(label) })
            }
            [label] => Some(BrokerLoad { database: None, label: unquote_name(label) }),
            _ => None,
        }
    }

    pub fn show_statement(&self) -> String {
        let from = self.database.as_ref().map_or(String::new(), |database| format!(" FROM {}", quote_name(database)));
        format!("SHOW LOAD{from} WHERE LABEL = '{}'", self.label.replace('\\', r"\\").replace('\'', "''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_and_other_values_stay() {
        let statement = r#"LOAD LABEL l WITH S3 ("AWS_SECRET_KEY" = "s3cr3t", "region" = "north") IDENTIFIED BY 'pw1'"#;
        assert_eq!(without_secrets("near s3cr3t north pw1", statement), "near *** north ***");
        assert_eq!(without_secrets("near 's3cr...", statement), "near '***...");
    }

    #[test]
    fn a_broker_load_is_followed_by_its_own_label() {
        let job = BrokerLoad::started_by("/* x */ load label `my db`.day_1 (DATA INFILE('a') INTO TABLE t)").unwrap();
        assert_eq!(job.show_statement(), "SHOW LOAD FROM `my db` WHERE LABEL = 'day_1'");
        assert_eq!(BrokerLoad::started_by("SHOW LOAD"), None);
    }
}
