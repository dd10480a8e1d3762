//! SQL tokens, and a cursor over them.

use crate::release::Release;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A keyword, a bare name or a symbol.
    Word(String),
    Backticked(String),
    Text(String),
    Number(String),
}

/// Words that cannot be a column's name without backticks.
const RESERVED: &str = "ADD ALL AND AS ASC BETWEEN BY CASE COLUMN CREATE DATABASE DEFAULT DELETE DESC DISTINCT DROP ELSE \
    FALSE FOR FROM FUNCTION GRANT GROUP HAVING IN INDEX INSERT INT INTO IS JOIN KEY KEYS LEFT LIKE LIMIT LOAD NOT NULL ON \
    OR ORDER PARTITION RANGE RIGHT ROW ROWS SELECT SET SHOW TABLE THEN TO TRUE UNION UPDATE USE VALUES WHEN WHERE WITH";

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()
}

/// The tokens of a text, and where each one lies.
fn tokens(source: &str) -> Result<(Vec<Token>, Vec<Range<usize>>), String> {
    let (mut tokens, mut spans, mut rest) = (Vec::new(), Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let run = |test: fn(char) -> bool| rest.find(|c| !test(c)).unwrap_or(rest.len());
        let length = if first.is_ascii_whitespace() {
            1
        } else if rest.starts_with("--") || first == '#' {
            run(|c| c != '\n')
        } else if rest.starts_with("/*") {
            rest.find("*/").ok_or("Syntax error: unclosed comment")? + 2
        } else if matches!(first, '`' | '\'' | '"') {
            let (text, length) = quoted(rest, first).ok_or(format!("Syntax error: unclosed {first}"))?;
            tokens.push(if first == '`' { Token::Backticked(text) } else { Token::Text(text) });
            length
        } else if first.is_ascii_digit() && run(|c| c.is_ascii_digit()) == run(is_name_character) {
            let length = run(|c| c.is_ascii_digit() || c == '.');
            tokens.push(Token::Number(rest[..length].to_owned()));
            length
        } else {
            let is_pair = ["<=", ">=", "<>", "!="].iter().any(|pair| rest.starts_with(pair));
            let length = if is_pair { 2 } else { run(is_name_character).max(1) };
            tokens.push(Token::Word(rest[..length].to_owned()));
            length
        };
        let start = source.len() - rest.len();
        spans.resize(tokens.len(), start..start + length);
        rest = &rest[length..];
    }
    Ok((tokens, spans))
}

/// The content of the quoted token that starts `source`, and the token's length.
fn quoted(source: &str, quote: char) -> Option<(String, usize)> {
    let (mut text, mut characters) = (String::new(), source.char_indices().skip(1).peekable());
    loop {
        let (at, c) = characters.next()?;
        if c == quote && characters.next_if(|(_, next)| *next == quote).is_none() {
            return Some((text, at + 1));
        }
        text.push(match (c == '\\' && quote != '`').then(|| characters.next()).flatten() {
            Some((_, 'n')) => '\n',
            Some((_, 'r')) => '\r',
            Some((_, 't')) => '\t',
            Some((_, '0')) => '\0',
            Some((_, escaped)) => escaped,
            None => c,
        });
    }
}

/// A statement's first word in upper case, after any comments.
pub(crate) fn first_word(statement: &str) -> String {
    match tokens(statement).unwrap_or_default().0.first() {
        Some(Token::Word(word)) => word.to_ascii_uppercase(),
        _ => String::new(),
    }
}

/// The statements of a request. One that cannot be cut up is left whole, to fail when it runs.
pub(crate) fn statements(request: &str) -> Vec<&str> {
    let (tokens, spans) = tokens(request).unwrap_or_default();
    let tokens: Vec<_> = tokens.iter().zip(spans).collect();
    let groups = tokens.split(|(token, _)| matches!(token, Token::Word(word) if word == ";"));
    let statements: Vec<_> =
        groups.filter_map(|group| Some(&request[group.first()?.1.start..group.last()?.1.end])).collect();
    if statements.len() > 1 { statements } else { vec![request] }
}

pub(crate) struct Parser {
    source: String,
    tokens: Vec<Token>,
    spans: Vec<Range<usize>>,
    at: usize,
    pub(super) is_doris: bool,
    /// Whether to take either product's spelling, as a test's own statements may.
    pub is_lenient: bool,
}

impl Parser {
    pub fn new(text: &str, release: Release) -> Result<Parser, String> {
        let ((mut tokens, spans), is_doris) = (tokens(text)?, release.is_doris());
        for token in &mut tokens {
            // The trap: StarRocks deletes the backticks inside a name.
            if let Token::Backticked(name) = token
                && !is_doris
            {
                name.retain(|c| c != '`');
            }
        }
        Ok(Parser { source: text.to_owned(), tokens, spans, at: 0, is_doris, is_lenient: false })
    }

    /// What `read` returns, and the text that it has read.
    pub fn with_text<T>(&mut self, read: impl FnOnce(&mut Parser) -> Result<T, String>) -> Result<(T, String), String> {
        let first = self.at;
        let value = read(self)?;
        Ok((value, self.source[self.spans[first].start..self.spans[self.at - 1].end].to_owned()))
    }

    pub(super) fn peek(&self) -> Option<&Token> {
        self.tokens.get(self.at)
    }

    pub fn unexpected<T>(&self) -> Result<T, String> {
        Err(match self.peek() {
            Some(Token::Word(text) | Token::Backticked(text) | Token::Text(text) | Token::Number(text)) => {
                format!("Syntax error near '{text}'")
            }
            None => "Syntax error at the end of the statement".to_owned(),
        })
    }

    /// Whether these space-separated keywords or symbols come next.
    pub fn sees(&self, words: &str) -> bool {
        let mut ahead = self.tokens[self.at..].iter();
        words.split(' ').all(|word| matches!(ahead.next(), Some(Token::Word(next)) if next.eq_ignore_ascii_case(word)))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let is_there = self.sees(words);
        if is_there {
            self.at += words.split(' ').count();
        }
        is_there
    }

    pub fn expect(&mut self, words: &str) -> Result<(), String> {
        if self.eat(words) { Ok(()) } else { self.unexpected() }
    }

    /// Checks that nothing but a semicolon is left.
    pub fn end(&mut self) -> Result<(), String> {
        self.eat(";");
        if self.peek().is_none() { Ok(()) } else { self.unexpected() }
    }

    pub(super) fn take(&mut self, accept: impl Fn(&Token) -> Option<&String>) -> Result<String, String> {
        let Some(text) = self.peek().and_then(accept).cloned() else {
            return self.unexpected();
        };
        self.at += 1;
        Ok(text)
    }

    /// A bare word, reserved or not.
    pub fn word(&mut self) -> Result<String, String> {
        self.take(|token| match token {
            Token::Word(word) if word.starts_with(is_name_character) => Some(word),
            _ => None,
        })
    }

    pub fn name(&mut self) -> Result<String, String> {
        self.take(|token| match token {
            Token::Word(word)
                if word.starts_with(is_name_character)
                    && !RESERVED.split(' ').any(|reserved| word.eq_ignore_ascii_case(reserved)) =>
            {
                Some(word)
            }
            Token::Backticked(name) => Some(name),
            _ => None,
        })
    }

    /// A string or a number.
    pub fn literal(&mut self) -> Result<String, String> {
        let sign = if self.eat("-") { "-" } else { "" };
        let text = self.take(|token| match token {
            Token::Text(text) | Token::Number(text) => Some(text),
            _ => None,
        })?;
        Ok(format!("{sign}{text}"))
    }

    pub fn number(&mut self) -> Result<u32, String> {
        self.literal()?.parse().or_else(|_| self.unexpected())
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Parser) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn bracketed<T>(&mut self, item: impl FnMut(&mut Parser) -> Result<T, String>) -> Result<Vec<T>, String> {
        self.expect("(")?;
        let items = if self.sees(")") { Vec::new() } else { self.list(item)? };
        self.expect(")")?;
        Ok(items)
    }

    /// Passes over one token, or over a whole group if it is `open`.
    pub fn skip(&mut self, open: &str, close: &str) -> Result<(), String> {
        if self.eat(open) {
            while !self.eat(close) {
                self.skip(open, close)?;
            }
        } else if self.peek().is_some() {
            self.at += 1;
        } else {
            return self.unexpected();
        }
        Ok(())
    }

    /// Passes over the rest of an item in a bracketed list.
    pub fn skip_item(&mut self) -> Result<(), String> {
        while !self.sees(",") && !self.sees(")") {
            self.skip("(", ")")?;
        }
        Ok(())
    }

    /// Passes over clauses that make no difference to the stand-in.
    pub fn skip_rest(&mut self) -> Result<(), String> {
        while self.peek().is_some() && !self.sees(";") {
            self.skip("(", ")")?;
        }
        self.end()
    }
}
