//! Reading a table from the text of `SHOW CREATE TABLE`.
//!
//! ```text
//! CREATE TABLE `t` (
//!   `id` bigint NOT NULL AUTO_INCREMENT(1),
//!   `tags` map<text,int> REPLACE NULL DEFAULT "{}" COMMENT "any text",
//!   `next` bigint NULL AS id + 1,
//!   INDEX by_id (`id`) USING BITMAP
//! ) ENGINE=OLAP
//! AGGREGATE KEY(`id`)
//! ```

use crate::schema::{Column, ColumnDefault, Table, TokenKind, code, unquote_name};

/// As `schema::code` gives it: kind, offset and text.
type Token<'a> = (TokenKind, usize, &'a str);

/// `deleting_keys` is the kind of key under which a row can delete. `None` for a view, and for text
/// that does not read with certainty.
pub fn read_create_table(ddl: &str, deleting_keys: &str) -> Option<Table> {
    let tokens: Vec<Token<'_>> = code(ddl).collect();
    let open = tokens.iter().position(|token| token.2 == "(")?;
    tokens[..open].iter().find(|token| is(token, "TABLE"))?;

    let (mut rest, mut columns, mut replaces) = (&tokens[open..], Vec::new(), false);
    while rest.split_off_first()?.2 != ")" {
        let name = rest.first()?.2;
        let type_tokens = if name.starts_with('`') { &rest[1..1 + type_length(&rest[1..])?] } else { &[] };
        let attributes = rest.split_off(..entry_length(rest, 1 + type_tokens.len())?)?.get(1 + type_tokens.len()..)?;
        if let (Some((_, start, _)), Some((_, last, text))) = (type_tokens.first(), type_tokens.last()) {
            columns.push(column(&unquote_name(name), &ddl[*start..last + text.len()], attributes));
            replaces |= attributes.iter().any(|word| is(word, "REPLACE") || is(word, "REPLACE_IF_NOT_NULL"));
        }
    }
    // Some versions do not escape the quotes in a comment, which could hide the columns after it.
    let listed = ddl.lines().take_while(|line| !line.starts_with(')')).filter(|line| line.starts_with("  `")).count();
    if columns.is_empty() || listed > columns.len() {
        return None;
    }

    let kind = match rest.windows(2).position(|pair| is(&pair[1], "KEY")) {
        Some(at) => {
            let keys: Vec<String> =
                rest[at..].iter().take_while(|token| token.2 != ")").skip(3).map(|key| unquote_name(key.2)).collect();
            columns.iter_mut().for_each(|column| column.is_key = keys.contains(&column.name));
            Some(rest[at].2.to_ascii_uppercase())
        }
        // A table that keeps duplicates can do without a sort key.
        None => rest.iter().any(|token| is(token, "OLAP")).then(|| "DUPLICATE".to_owned()),
    };
    Some(Table {
        columns,
        last_row_wins: kind.as_ref().map(|kind| kind != "DUPLICATE" && (kind != "AGGREGATE" || replaces)),
        takes_deletes: kind.map(|kind| kind == deleting_keys),
        ..Table::default()
    })
}

fn is((kind, _, text): &Token<'_>, word: &str) -> bool {
    *kind == TokenKind::Word && text.eq_ignore_ascii_case(word)
}

/// The tokens of a type: its name, what is in brackets after it, and `unsigned`.
fn type_length(tokens: &[Token<'_>]) -> Option<usize> {
    let (mut length, mut depth) = (1, 0);
    loop {
        let token = tokens.get(length)?;
        match token.2 {
            "(" | "<" => depth += 1,
            _ if depth == 0 && !is(token, "UNSIGNED") => return Some(length),
            ")" | ">" => depth -= 1,
            _ => {}
        }
        length += 1;
    }
}

/// Up to the comma or bracket that ends an entry. After the type, `<` and `>` are comparisons.
fn entry_length(tokens: &[Token<'_>], after_type: usize) -> Option<usize> {
    let mut depth = 0;
    let is_end = |token: &Token<'_>| {
        match token.2 {
            "," | ")" if depth == 0 => return true,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        false
    };
    Some(after_type + tokens.get(after_type..)?.iter().position(is_end)?)
}

fn column(name: &str, type_name: &str, attributes: &[Token<'_>]) -> Column {
    let attributes = attributes.split(|token| is(token, "COMMENT")).next().unwrap_or_default();
    let find = |word: &str| attributes.iter().position(|token| is(token, word));
    let default = match find("DEFAULT") {
        _ if find("AS").is_some() => ColumnDefault::Generated,
        _ if find("AUTO_INCREMENT").is_some() => ColumnDefault::AutoIncrement,
        Some(at) => stated_default(attributes[at + 1..].split(|token| is(token, "ON")).next().unwrap_or_default()),
        None => ColumnDefault::None,
    };
    let is_not_null = attributes.windows(2).any(|pair| is(&pair[0], "NOT") && is(&pair[1], "NULL"));
    Column { is_nullable: Some(!is_not_null), default, ..Column::new(name, type_name) }
}

/// Whatever cannot be read exactly is left to the server.
fn stated_default(tokens: &[Token<'_>]) -> ColumnDefault {
    let text: String = tokens.iter().map(|token| token.2).collect();
    let is_number = text.parse::<f64>().is_ok() && text.ends_with(|last: char| last.is_ascii_digit());
    match tokens {
        [only] if is(only, "NULL") => ColumnDefault::None,
        // Versions differ in whether they escape, so a backslash or an inner quote has two readings.
        [(TokenKind::Quoted, ..)] => match text.get(1..text.len() - 1) {
            Some(value) if !value.contains('\\') && !value.contains(&text[..1]) => {
                ColumnDefault::Value(value.to_owned())
            }
            _ => ColumnDefault::Computed,
        },
        _ if is_number => ColumnDefault::Value(text),
        _ => ColumnDefault::Computed,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::schema::ColumnType;

    const DDL: &str = r#"CREATE TABLE `a(b` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT(1) COMMENT "DEFAULT, AS (",
  `m` map<varchar(3),decimal(5, 2)> NULL COMMENT 'NOT NULL',
  `less` boolean NULL AS id < array_length([1, 2]) COMMENT "",
  `at` datetime(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  `a``b` text NOT NULL DEFAULT "x, y",
  `n` double NULL DEFAULT -1.5,
  `path` text NULL DEFAULT "a\\b",
  `none` int NULL DEFAULT NULL,
  INDEX by_id (`id`, `n`) USING BITMAP COMMENT ''
) ENGINE=OLAP
UNIQUE KEY(`id`, `a``b`)
DISTRIBUTED BY HASH(`id`);"#;

    #[test]
    fn each_column_gets_its_type_nullability_default_and_key() {
        use ColumnDefault::*;
        let table = read_create_table(DDL, "UNIQUE").unwrap();
        let read: Vec<_> = table
            .columns
            .iter()
            .map(|c| (c.name.as_str(), c.is_nullable.unwrap(), c.is_key, c.default.clone()))
            .collect();
        let expected = [
            ("id", false, true, AutoIncrement),
            ("m", true, false, None),
            ("less", true, false, Generated),
            ("at", true, false, Computed),
            ("a`b", false, true, Value("x, y".into())),
            ("n", true, false, Value("-1.5".into())),
            ("path", true, false, Computed),
            ("none", true, false, None),
        ];
        assert_eq!(read, expected);
        assert_eq!(table.columns[1].type_name, "MAP<VARCHAR(3),DECIMAL(5, 2)>");
        assert_eq!(table.columns[3].kind, ColumnType::DateTime { scale: Some(3) });
        assert_eq!((table.last_row_wins, table.takes_deletes), (Some(true), Some(true)));
    }

    #[test]
    fn names_and_comments_do_not_pass_for_a_key_clause() {
        let table = |rest: &str| {
            let ddl = format!("CREATE TABLE `t` (`DUPLICATE KEY` int COMMENT \"DUPLICATE KEY\", {rest}");
            read_create_table(&ddl, "PRIMARY").unwrap().last_row_wins
        };
        assert_eq!(table("`v` int) PRIMARY KEY(`k`)"), Some(true));
        assert_eq!(table("`v` int REPLACE_IF_NOT_NULL) AGGREGATE KEY(`k`)"), Some(true));
        assert_eq!(table("`replace` int SUM) AGGREGATE KEY(`k`)"), Some(false));
        assert_eq!(table("`v` int) ENGINE=OLAP DISTRIBUTED BY RANDOM"), Some(false));
        assert_eq!(table("`v` int)"), None);
    }

    #[test]
    fn a_view_and_a_comment_that_hides_a_column_are_not_read() {
        let hiding = "CREATE TABLE `t` (\n  `a` int COMMENT 'it's',\n  `b` int COMMENT 'it's'\n) ENGINE=OLAP";
        for ddl in [hiding, "CREATE VIEW `v` (`a` COMMENT '') AS SELECT 1"] {
            assert_eq!(read_create_table(ddl, "UNIQUE"), None);
        }
    }

    proptest! {
        #[test]
        fn damaged_text_never_panics(start in 0..DDL.len(), length in 0..DDL.len(), noise in "[`\"'(),<>é]{0,3}") {
            read_create_table(&format!("{}{noise}{}", &DDL[..start], &DDL[DDL.len().min(start + length)..]), "UNIQUE");
        }
    }
}
