//! Printing rows: a table on a terminal, JSON lines otherwise.

use std::io::{self, IsTerminal};

use serde_json::Value;
use streamloader::printable;
use unicode_width::UnicodeWidthStr;

use super::streams::print;
use super::units::counted;
use crate::cli::error::CommandError;

pub fn print_rows(columns: &[String], rows: &[Vec<Value>]) -> Result<(), CommandError> {
    match io::stdout().is_terminal() {
        _ if columns.is_empty() => Ok(()),
        true => print(&table(columns, rows)),
        false => print(&rows.iter().map(|row| json_line(columns, row)).collect::<String>()),
    }
}

/// Written by hand, since a map would lose the order of columns and those of equal name.
fn json_line(columns: &[String], row: &[Value]) -> String {
    let members: Vec<String> =
        columns.iter().zip(row).map(|(name, value)| format!("{}:{value}", Value::from(name.as_str()))).collect();
    escape_controls(&format!("{{{}}}\n", members.join(",")))
}

/// JSON leaves the control characters above 0x7e as they are, and terminals obey some.
pub fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn table(columns: &[String], rows: &[Vec<Value>]) -> String {
    let cell = |value: &Value| match value {
        Value::Null => "NULL".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    // A value such as a table's definition keeps its lines.
    let lines = |text: String| text.split('\n').map(|line| printable(line).into_owned()).collect::<Vec<_>>();
    let mut cells: Vec<Vec<Vec<String>>> = vec![columns.iter().cloned().map(lines).collect()];
    cells.extend(rows.iter().map(|row| row.iter().map(cell).map(lines).collect()));
    let widest = |column: usize| {
        cells.iter().filter_map(|row| row.get(column)).flatten().map(|line| line.width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..columns.len()).map(widest).collect();
    cells.insert(1, widths.iter().map(|&width| vec!["-".repeat(width)]).collect());

    let mut text = String::new();
    for row in &cells {
        for index in 0..row.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = |(cell, wanted): (&Vec<String>, &usize)| {
                let line = cell.get(index).map_or("", String::as_str);
                format!("{line}{}", " ".repeat(wanted - line.width() + 2))
            };
            text += row.iter().zip(&widths).map(padded).collect::<String>().trim_end();
            text.push('\n');
        }
    }
    text + &format!("({})\n", counted(rows.len() as u64, "row"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_table_lines_up_wide_and_long_values_and_defuses_escapes() {
        let rows = [vec![json!("北京"), json!(1)], vec![json!("a\nb\x1b"), json!(null)]];
        let expected = "city     n\n-------  ----\n北京     1\na        NULL\nb\\u{1b}\n(2 rows)\n";
        assert_eq!(table(&["city".into(), "n".into()], &rows), expected);
    }
}
