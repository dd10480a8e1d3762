//! Just enough SQL lexing to tell code from quotes and comments, and to write names.

use std::iter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Quoted,
    Blank,
    Symbol,
}

/// Tokens with their offsets. Comments count as blanks; an open quote or comment runs to the end.
fn tokens(sql: &str) -> impl Iterator<Item = (TokenKind, usize, &str)> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut at = 0;
    iter::from_fn(move || {
        let rest = &sql[at..];
        let first = rest.chars().next()?;
        let (kind, length) = match first {
            '\'' | '"' | '`' => (TokenKind::Quoted, quoted_length(rest.as_bytes())),
            _ if first == '#' || rest.starts_with("--") => (TokenKind::Blank, rest.find('\n').unwrap_or(rest.len())),
            _ if rest.starts_with("/*") => (TokenKind::Blank, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ if first.is_whitespace() || first == '\u{feff}' => (TokenKind::Blank, first.len_utf8()),
            _ if is_word(first) => (TokenKind::Word, rest.find(|character| !is_word(character)).unwrap_or(rest.len())),
            _ => (TokenKind::Symbol, first.len_utf8()),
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

/// The tokens that are neither blank nor comment, with their offsets.
pub fn code(sql: &str) -> impl Iterator<Item = (TokenKind, usize, &str)> {
    tokens(sql).filter(|(kind, _, _)| *kind != TokenKind::Blank)
}

pub fn words(sql: &str) -> impl Iterator<Item = &str> {
    tokens(sql).filter(|(kind, _, _)| *kind == TokenKind::Word).map(|(_, _, word)| word)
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

/// Whether `sql` ends inside a quoted string or name.
pub fn ends_in_quotes(sql: &str) -> bool {
    // A blank after the text is a token of its own, unless an open quote takes it in.
    tokens(&format!("{sql} ")).last().is_some_and(|(kind, _, _)| kind == TokenKind::Quoted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semicolons_in_quotes_and_comments_do_not_split() {
        let script = "\u{feff}a 'x;\\';y' \"q\"\";\" `;\\`; /* ; */ b /* ; */ c # ;\n;; -- ;";
        assert_eq!(split_statements(script), ["a 'x;\\';y' \"q\"\";\" `;\\`", "b /* ; */ c"]);
    }
}
