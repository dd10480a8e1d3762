//! Just enough SQL lexing to tell code from quotes and comments.

use std::collections::HashSet;
use std::iter;

/// A quoted secret may be cut short or escaped anew, so any piece of this length is masked.
const FRAGMENT_CHARS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    Quoted,
    Blank,
    Symbol,
}

/// Tokens with their offsets. Comments count as blanks; an open quote or comment runs to the end.
fn tokens(sql: &str) -> impl Iterator<Item = (Kind, usize, &str)> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut at = 0;
    iter::from_fn(move || {
        let rest = &sql[at..];
        let first = rest.chars().next()?;
        let (kind, length) = match first {
            '\'' | '"' | '`' => (Kind::Quoted, quoted_length(rest.as_bytes())),
            _ if first == '#' || rest.starts_with("--") => (Kind::Blank, rest.find('\n').unwrap_or(rest.len())),
            _ if rest.starts_with("/*") => (Kind::Blank, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ if first.is_whitespace() || first == '\u{feff}' => (Kind::Blank, first.len_utf8()),
            _ if is_word(first) => (Kind::Word, rest.find(|character| !is_word(character)).unwrap_or(rest.len())),
            _ => (Kind::Symbol, first.len_utf8()),
        };
        at += length;
        Some((kind, at - length, &rest[..length]))
    })
}

fn quoted_length(text: &[u8]) -> usize {
    let quote = text[0];
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        if byte == quote && text.get(at + 1) != Some(&quote) {
            return at + 1;
        }
        at += if byte == quote || (byte == b'\\' && quote != b'`') { 2 } else { 1 };
    }
    text.len()
}

fn code(sql: &str) -> impl Iterator<Item = (Kind, usize, &str)> {
    tokens(sql).filter(|(kind, _, _)| *kind != Kind::Blank)
}

pub fn words(sql: &str) -> impl Iterator<Item = &str> {
    tokens(sql).filter(|(kind, _, _)| *kind == Kind::Word).map(|(_, _, word)| word)
}

/// Splits at `symbol` outside quotes, comments and brackets, and trims the blanks and comments
/// around each piece.
pub fn split_outside_quotes<'a>(sql: &'a str, symbol: &str) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    let mut piece: Option<(usize, usize)> = None;
    let mut depth = 0_usize;
    let text = |piece: Option<(usize, usize)>| piece.map_or("", |(start, end)| &sql[start..end]);
    for (_, at, token) in code(sql) {
        match token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        // A partition bound such as `[("a"), ("b"))` is balanced, but a mistyped statement is not.
        if token == symbol && (depth == 0 || symbol == ";") {
            pieces.push(text(piece.take()));
        } else {
            piece = Some((piece.map_or(at, |(start, _)| start), at + token.len()));
        }
    }
    pieces.push(text(piece));
    pieces
}

/// Splits a script at the semicolons outside quotes and comments.
///
/// ```
/// let script = "SELECT ';'; -- one; two\nSHOW LOAD;";
/// assert_eq!(streamloader::split_statements(script), ["SELECT ';'", "SHOW LOAD"]);
/// ```
pub fn split_statements(script: &str) -> Vec<&str> {
    split_outside_quotes(script, ";").into_iter().filter(|statement| !statement.is_empty()).collect()
}

pub fn quote_name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn unquote_name(token: &str) -> String {
    token
        .strip_prefix('`')
        .and_then(|name| name.strip_suffix('`'))
        .map_or(token.to_owned(), |name| name.replace("``", "`"))
}

/// The database that a `USE` statement selects.
pub fn used_database(statement: &str) -> Option<String> {
    match code(statement).map(|(_, _, token)| token).take(3).collect::<Vec<_>>()[..] {
        [verb, name] if verb.eq_ignore_ascii_case("use") => Some(unquote_name(name)),
        _ => None,
    }
}

/// Whether the statement's effect would end with the connection that it runs on.
pub fn needs_a_session(statement: &str) -> bool {
    let words: Vec<String> = words(statement).take(2).map(str::to_ascii_uppercase).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["SET", what] => {
            !["GLOBAL", "PASSWORD", "PROPERTY", "LDAP_ADMIN_PASSWORD"].contains(&what) && !is_default(statement)
        }
        ["BEGIN" | "COMMIT" | "ROLLBACK" | "SWITCH", ..] | ["START", "TRANSACTION"] => true,
        ["USE", ..] => used_database(statement).is_none(),
        _ => false,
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
        if kind == Kind::Quoted && (tokens_since_cue < 2 || (is_cue && token.contains('='))) {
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
    fn semicolons_in_quotes_and_comments_do_not_split() {
        let script = "\u{feff}a 'x;\\';y' \"q\"\";\" `;\\`; /* ; */ b /* ; */ c # ;\n;; -- ;";
        assert_eq!(split_statements(script), ["a 'x;\\';y' \"q\"\";\" `;\\`", "b /* ; */ c"]);
    }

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
