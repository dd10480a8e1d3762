//! Whatever table is created takes the whole input, with no value changed. `SEED` repeats one trial, and
//! `TRIALS` asks for more.

use standin::Flavour;

use crate::dice::Dice;
use crate::kit::*;

/// A value as it is written, and what it means in a column that is not text.
#[derive(Clone, Debug)]
struct Value {
    written: String,
    meaning: Option<String>,
    is_json: bool,
}

/// How the file's writer spells numbers and dates.
#[derive(Clone, Copy)]
struct Locale {
    has_decimal_comma: bool,
    is_day_first: bool,
}

const FAMILIES: u64 = 9;
#[rustfmt::skip]
const ODD_TEXTS: [&str; 24] = [
    "007", "-0012", "+1", "1.", "1e5", "0x1F", " 7", "7 ", "NA", "NaN", "inf", "--5", "-", "1.2.3", "2023-02-29", "0000-00-00",
    "2024-01-01 25:00:00", "2024-01-01 00:00:00.1234567", "茶", "a\"b", "a,b;c", "two\nlines", "\u{1f}\u{1e}", "01/02/03",
];

fn digits(dice: &mut Dice, count_max: u64) -> String {
    let first = dice.within(1..10).to_string();
    first + &(0..dice.within(0..count_max)).map(|_| dice.within(0..10).to_string()).collect::<String>()
}

fn value(dice: &mut Dice, family: u64, size: u64, locale: Locale) -> Value {
    let sign = if dice.one_in(4) { "-" } else { "" };
    let (year, month, day) = (dice.within(1900..2100), dice.within(1..13), dice.within(1..29));
    let date = format!("{year}-{month:02}-{day:02}");
    let local = |number: &str| if locale.has_decimal_comma { number.replace('.', ",") } else { number.to_owned() };
    let (written, meaning, is_json) = match family {
        0 | 1 => {
            let number = format!("{sign}{}", digits(dice, size));
            (number.clone(), number, true)
        }
        2 => {
            let whole = if dice.one_in(4) { "0".to_owned() } else { digits(dice, size) };
            let fraction: String = digits(dice, size).chars().rev().collect();
            let number = format!("{sign}{whole}.{fraction}");
            (local(&number), number, true)
        }
        3 => {
            let double =
                dice.within(1..10_u64.pow(size.min(17) as u32)) as f64 * 10_f64.powi(dice.within(0..60) as i32 - 50);
            let written = format!("{double:e}");
            (
                local(&if written.contains("e-") { written } else { written.replace('e', "e+") }),
                double.to_string(),
                true,
            )
        }
        4 => {
            let is_true = dice.one_in(2);
            (is_true.to_string(), u8::from(is_true).to_string(), true)
        }
        5 => (date.clone(), date, false),
        6 => {
            let time = format!("{date} {:02}:04:05{}", dice.within(0..24), dice.pick(&["", ".5", ".123456"]));
            (time.replace(' ', dice.pick(&[" ", "T"])), time, false)
        }
        7 if locale.is_day_first => (format!("{day:02}/{month:02}/{year}"), date, false),
        7 => (format!("{month}/{day}/{year}"), date, false),
        _ => return Value { written: dice.pick(&ODD_TEXTS).to_owned(), meaning: None, is_json: false },
    };
    Value { written, meaning: Some(meaning), is_json }
}

fn write(rows: &[Vec<Option<Value>>], is_json: bool, separator: &str) -> String {
    let width = rows[0].len();
    let as_text = |value: &Option<Value>| match value {
        None => r"\N".to_owned(),
        Some(Value { written, .. }) if written.contains([',', ';', '"', '\n']) => {
            format!("\"{}\"", written.replace('"', "\"\""))
        }
        Some(Value { written, .. }) => written.clone(),
    };
    let as_member = |(at, value): (usize, &Option<Value>)| match value {
        None => format!("\"f{at}\":null"),
        Some(Value { written, is_json: true, .. }) => format!("\"f{at}\":{written}"),
        Some(Value { written, .. }) => format!("\"f{at}\":{}", serde_json::Value::from(written.as_str())),
    };
    let line = |(id, row): (usize, &Vec<Option<Value>>)| match is_json {
        true => format!("{{\"id\":{id},{}}}\n", row.iter().enumerate().map(as_member).collect::<Vec<_>>().join(",")),
        false => format!("{id}{separator}{}\n", row.iter().map(as_text).collect::<Vec<_>>().join(separator)),
    };
    let header: String = (0..width).map(|at| format!("{separator}f{at}")).collect();
    let header = if is_json { String::new() } else { format!("id{header}\n") };
    header + &rows.iter().enumerate().map(line).collect::<String>()
}

/// Gives the number of columns that were not created as text.
fn trial(seed: u64) -> usize {
    let dice = &mut Dice(seed);
    let is_json = dice.one_in(3);
    let locale = Locale { has_decimal_comma: !is_json && dice.one_in(3), is_day_first: dice.one_in(2) };
    let separator = if locale.has_decimal_comma || dice.one_in(4) { ";" } else { "," };
    let columns: Vec<(u64, u64)> =
        (0..dice.within(1..8)).map(|_| (dice.within(0..FAMILIES), dice.pick(&[2, 3, 8, 19, 21, 40]))).collect();
    let count = dice.pick(&[1, 3, 40, 1500]);
    let cell = |dice: &mut Dice, &(family, size): &(u64, u64)| {
        let family = if dice.one_in(3 * count + 1) { dice.within(0..FAMILIES) } else { family };
        (!dice.one_in(10)).then(|| value(dice, family, size, locale))
    };
    let rows: Vec<Vec<_>> = (0..count).map(|_| columns.iter().map(|column| cell(dice, column)).collect()).collect();

    let scene = empty(Flavour::ALL[seed as usize % Flavour::ALL.len()]);
    println!("SEED={seed}");
    let flags = ["--order", "file", "--max-byte-per-task", dice.pick(&["20K", "1G"])];
    create(&scene, if is_json { "a.jsonl" } else { "a.csv" }, write(&rows, is_json, separator), &flags).exits(0);

    let (statement, stored) = (created(&scene), scene.server.values("d.t"));
    let is_text: Vec<bool> = (0..columns.len()).map(|at| statement.contains(&format!("`f{at}` VARCHAR"))).collect();
    assert_eq!(stored.len(), rows.len());
    for (row, stored) in rows.iter().zip(&stored) {
        for ((value, stored), &is_text) in row.iter().zip(&stored[1..]).zip(&is_text) {
            let (expected, found) = match is_text {
                true => (value.as_ref().map(|value| value.written.as_str()), stored.as_deref()),
                false => (
                    value.as_ref().map(|value| value.meaning.as_deref().map_or("text", trimmed)),
                    stored.as_deref().map(|stored| trimmed(stored).trim_end_matches(" 00:00:00")),
                ),
            };
            assert_eq!(found, expected, "SEED={seed}: {value:?} in {statement}");
        }
    }
    is_text.iter().filter(|is_text| !**is_text).count()
}

#[test]
fn a_created_table_takes_its_whole_input_unchanged() {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    if let Some(seed) = number("SEED") {
        trial(seed);
        return;
    }
    let trials = number("TRIALS").unwrap_or(90);
    let typed_columns: usize = (0..trials).map(trial).sum();
    // Making everything text would lose nothing either.
    assert!(typed_columns as u64 > trials, "{typed_columns}");
}
