//! The slow definition on worked cases, and the fast test against it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::schema::{BinaryForm, Column, ValueFacts};

fn rule(type_name: &str, reading: &Reading) -> Rule {
    Rule::new(Column::new("c", type_name), false, reading.clone())
}

fn spelled(rule: &Rule, text: &str) -> Result<String, ValueError> {
    let mut output = Vec::new();
    let form = rule.spell(Input::Text(text.as_bytes()), Carrier::Text, &mut output)?.form;
    Ok(if form == Form::Null { "∅".to_owned() } else { String::from_utf8(output).unwrap() })
}

/// Each case is `input => spelling`, or an input alone that has to be refused.
#[track_caller]
fn assert_reads(type_name: &str, reading: &Reading, cases: &[&str]) {
    let rule = rule(type_name, reading);
    for case in cases {
        let (text, expected) = case.split_once(" => ").map_or((*case, None), |(text, to)| (text, Some(to)));
        assert_eq!(spelled(&rule, text).ok().as_deref(), expected, "{text} as {type_name}");
    }
}

#[test]
fn numbers_are_exact_or_refused() {
    let plain = Reading::default();
    let integers = ["1.0 => 1", "1e+05 => 100000", " +7  => 7", "NULL => ∅", " => ∅", "-2147483648 => -2147483648"];
    assert_reads("INT", &plain, &integers);
    assert_reads("INT", &plain, &["2147483648", "1.5", "1,200", "1e-1", "-", ".", "0x10", "1e999999999", "NA", "1 2"]);
    assert_reads("INT", &plain, &["0e999999999 => 0", "00000000000000012 => 12", "1 200 => 1200", "250e-1 => 25"]);
    assert_reads("LARGEINT", &plain, &[&format!("{0} => {0}", i128::MIN), &format!("{}", 1_u128 << 127)]);
    let decimals = ["1.500 => 1.50", ".5 => 0.5", "5. => 5", "1.25e2 => 125", "-1E-2 => -0.01", "999.99 => 999.99"];
    assert_reads("DECIMAL(5,2)", &plain, &decimals);
    assert_reads("DECIMAL(5,2)", &plain, &["1234.5", "1.005", "1,5", "12%", "$3", "NaN", "1e3", "1e-3"]);
    assert_reads("DECIMAL(2,2)", &plain, &["0.50 => 0.5", "0 => 0", "1"]);
    assert_reads("FLOAT", &plain, &["1e39", "1e38 => 1e38", "0.1 => 0.1", "1e-99 => 0e0", "inf", "nancy"]);
    let stores = Reading { facts: ValueFacts { stores_non_finite: true, ..plain.facts }, ..plain.clone() };
    assert_reads("DOUBLE", &stores, &["NaN => nan", "-Infinity => -inf", "1e309", "information"]);
    assert_reads("BOOLEAN", &plain, &["t => 1", "No => 0", "1.0 => 1", "OFF => 0", "TRUE => TRUE", "2", "maybe"]);
}

#[test]
fn rounding_goes_half_away_from_zero_and_stays_in_range() {
    let round = Reading { may_round: true, ..Reading::default() };
    let cases =
        ["1.005 => 1.01", "-1.005 => -1.01", "9.999 => 10.00", "0.004 => 0.00", "-0.0004 => 0.00", "5e-3 => 0.01"];
    assert_reads("DECIMAL(5,2)", &round, &cases);
    assert_reads("DECIMAL(5,2)", &round, &["999.995", "1e-999999999 => 0.00"]);
    assert_reads("TINYINT", &round, &["2.5 => 3", "-0.5 => -1", "0.4 => 0", "127.5"]);
    assert_reads("DATE", &round, &["2024-01-02 23:59:59 => 2024-01-02"]);
    assert_reads("DATETIME(0)", &round, &["2024-12-31 23:59:59.5 => 2025-01-01 00:00:00", "9999-12-31 23:59:59.9"]);
}

#[test]
fn marks_mean_what_the_file_has_shown() {
    let with = |marks| Reading { marks, ..Reading::default() };
    assert_reads("DOUBLE", &with(Marks::Comma), &["1.234,50 => 1234.50", "1 234,5 => 1234.5", "1.250 => 1250", "1.5"]);
    assert_reads("DOUBLE", &with(Marks::BareComma), &["2,5 => 2.5", "1.250"]);
    assert_reads("INT", &with(Marks::BareComma), &["1.250 => 1250", "12.000"]);
    assert_reads("DOUBLE", &with(Marks::Point), &["1,234 => 1234", "12,34,567.5 => 1234567.5", "1,5", "0,123", "1,23"]);
    assert_reads("INT", &with(Marks::Doubtful), &["12.000", "12.0 => 12"]);
}

#[test]
fn dates_with_one_meaning_are_read_and_zones_converted() {
    let paris = Reading { zone: load_zone("Europe/Paris"), ..Reading::default() };
    let dates = [
        "2024/1/2",
        "20240102",
        "2 Jan 2024",
        "Tue, January 2, 2024",
        "02-JAN-2024",
        "2024年1月2日",
        "2024-01-02T00:00:00Z",
    ];
    dates.iter().for_each(|date| assert_reads("DATE", &paris, &[&format!("{date} => 2024-01-02")]));
    let refused = [
        "02.11.22",
        "1/5/26",
        "01/02/2024",
        "2023-02-29",
        "0000-00-00",
        "45657",
        "2024-01-02 00:00:01",
        "2024-01-02abc",
    ];
    assert_reads("DATE", &paris, &refused);
    let times = [
        "2024-01-02 10:00:00 PM => 2024-01-02 22:00:00",
        "2024-01-02 12:30 am => 2024-01-02 00:30:00",
        "2024-01-02 02:30:00+02 => 2024-01-02 01:30:00",
        "2024-07-02 02:30:00.120-0530 => 2024-07-02 10:00:00.120",
        "2024-07-02 02:30:00 America/Lima => 2024-07-02 09:30:00",
        "9999-12-31 20:00:00Z => 9999-12-31 21:00:00",
        "20240102030405 => 2024-01-02 03:04:05",
        "2024-01-02 03:04:05.120000 => 2024-01-02 03:04:05.120",
        "2024-01-02 03:04:05.1234",
        "2024-01-02 24:00:00",
        "2024-01-02 13:00 PM",
        "2024-01-02 03:04:05 CST",
        "2024-01-02 03:04:05 BC",
        "2024-01-02 03:04.5",
    ];
    assert_reads("DATETIME(3)", &paris, &times);
    assert_eq!(spelled(&rule("DATETIME(0)", &Reading::default()), "2024-01-02 03:04Z"), Err(ValueError::NoZone));
    assert_eq!(spelled(&rule("DATETIME", &paris), "2024-01-02 03:04:05.5"), Err(ValueError::UnknownScale));
}

#[test]
fn stated_formats_are_followed() {
    let with = |name: &str| Reading {
        dates: DateReading { formats: vec![DateFormat::named(name).unwrap()], ..DateReading::default() },
        zone: load_zone("+08:00"),
        ..Reading::default()
    };
    let day_first = [
        "1/2/2024 => 2024-02-01",
        "01/02/2024 3:04 PM => 2024-02-01 15:04:00",
        "1/2/24",
        "1/13/2024",
        "2024-01-02 => 2024-01-02",
    ];
    assert_reads("DATETIME(3)", &with("%d/%m/%Y"), &day_first);
    assert_reads("DATE", &with("%d.%m.%y"), &["02.11.22 => 2022-11-02", "02.11.2022"]);
    assert_reads("DATE", &with("%Y-%d-%m"), &["2024-01-02 => 2024-02-01", "2024-01-13"]);
    assert_reads("DATETIME(3)", &with("unix"), &["0 => 1970-01-01 08:00:00", "-1.5 => 1970-01-01 07:59:58.5"]);
    assert_reads("DATETIME(3)", &with("unix-ms"), &["1701011200123 => 2023-11-26 23:06:40.123"]);
    assert_reads("DATETIME(0)", &with("excel"), &["45657.3333333333 => 2024-12-31 08:00:00", "12"]);
    assert_eq!(["%d/%m", "dd/mm/yyyy", "%"].map(DateFormat::named), [None, None, None]);
}

#[test]
fn nested_values_are_written_as_each_server_reads_them() {
    let as_json = Reading::default();
    let as_text = Reading { facts: ValueFacts { casts_from_text: true, ..as_json.facts }, ..as_json.clone() };
    for reading in [&as_json, &as_text] {
        assert_reads(
            "ARRAY<INT>",
            reading,
            &["[1, null, \"3\"] => [1,null,3]", "{1,NULL} => [1,null]", "{} => []", "[1,x]", "1,2", "[1,]"],
        );
        assert_reads(
            "ARRAY<STRING>",
            reading,
            &[
                r#"{a,"b c","NULL",it's,[x]} => ["a","b c","NULL","it's","[x]"]"#,
                "['a', b] => [\"a\",\"b\"]",
                "[None]",
                "{{a}}",
            ],
        );
        assert_reads("ARRAY<ARRAY<DATE>>", reading, &[r#"{{2024-1-2},{}} => [["2024-01-02"],[]]"#]);
        assert_reads(
            "STRUCT<x:INT,y:STRING>",
            reading,
            &[r#"{"Y":"a"} => {"x":null,"y":"a"}"#, r#"{1,"a"} => {"x":1,"y":"a"}"#, r#"{"z":1}"#],
        );
        assert_reads("MAP<STRING,INT>", reading, &[r#"{a=1, 'b': 2} => {"a":1,"b":2}"#, r#"{"a":1,"a":2}"#]);
        assert_reads(
            "JSON",
            reading,
            &[r#"{"a": [1.5]} => {"a": [1.5]}"#, "{bad", "[123456789012345678901]", r#""\ud800""#],
        );
    }
    assert_reads("ARRAY<STRING>", &as_json, &[r#"["a\nb\\"] => ["a\nb\\"]"#]);
    assert_reads("ARRAY<STRING>", &as_text, &["[\"a\\nb\", \"\\\"\"] => [\"a\nb\",'\"']", r#"["a\\"]"#, r#"["'\""]"#]);
}

#[test]
fn binary_values_reach_the_servers_form() {
    let reading = Reading {
        facts: ValueFacts { binary_form: Some(BinaryForm::Base64), ..Default::default() },
        ..Reading::default()
    };
    assert_reads(
        "VARBINARY(3)",
        &reading,
        &[r"\x4142 => QUI=", "QUI=", "41", "0x4142 => QUI=", r"\xAABB", r"\xAA => qg==", "4142", r"\x41424344", "?"],
    );
}

struct OneValue<'a> {
    padded: &'a [u8],
    length: usize,
    passes: bool,
}

impl Glance for &mut OneValue<'_> {
    fn run(self, doubt: impl Fn(&Front, u64) -> u64) {
        self.passes = doubt(self.padded.first_chunk().unwrap(), self.length as u64) == 0;
    }

    fn doubt_all(self) {}
}

/// Whether a glance, and whether the quick test, passes a value that `filler` follows.
fn verdicts(quick: Quick, value: &[u8], filler: u8) -> (bool, bool) {
    let mut padded = [filler; 48];
    padded[..value.len()].copy_from_slice(value);
    let mut one = OneValue { padded: &padded, length: value.len(), passes: false };
    quick.glance(&mut one);
    (one.passes, quick.passes(&padded, value.len()))
}

#[test]
fn a_glance_agrees_with_the_quick_test_on_every_short_number() {
    let number = |whole_max, scale| Quick::Number { whole_max, scale };
    let tests = [Quick::Integer { digits_max: 9, bits: 32 }, number(3, 2), number(0, 2), number(4, 0), number(7, 30)];
    for length in 0..=9 {
        for shape in 0..4_u32.pow(length) {
            let value: Vec<u8> = (0..length).map(|at| b"7-./"[(shape >> (2 * at)) as usize % 4]).collect();
            for quick in tests {
                let (at_a_glance, quickly) = verdicts(quick, &value, b",7.-"[shape as usize % 7 % 4]);
                assert_eq!(at_a_glance, quickly && length <= 8, "{quick:?} {}", value.escape_ascii());
            }
        }
    }
}

#[test]
fn only_days_of_the_calendar_and_times_of_the_clock_pass() {
    let passes_safely = |type_name: &str, text: String| {
        let rule = rule(type_name, &Reading::default());
        let (at_a_glance, quickly) = verdicts(rule.quick, text.as_bytes(), b',');
        assert!(quickly || !at_a_glance, "{text}");
        assert!(!quickly || spelled(&rule, &text) == Ok(text.clone()), "{text}");
        (u32::from(at_a_glance), u32::from(quickly))
    };
    let add = |(a, b), (c, d)| (a + c, b + d);
    let pairs = || (0..100).flat_map(|first| (0..100).map(move |second| (first, second)));
    for (year, days) in [("0000", 365), ("1900", 365), ("2023", 365), ("2024", 366)] {
        let counts = pairs().map(|(month, day)| passes_safely("DATE", format!("{year}-{month:02}-{day:02}")));
        assert_eq!(counts.fold((0, 0), add), (365, days));
    }
    let times = pairs().map(|(hour, minute)| format!("2024-01-31 {hour:02}:{minute:02}:{minute:02}"));
    assert_eq!(times.map(|time| passes_safely("DATETIME(0)", time)).fold((0, 0), add), (1440, 1440));
}

#[test]
fn the_quick_test_passes_only_what_the_definition_leaves_alone() {
    let types = [
        "TINYINT",
        "SMALLINT",
        "INT",
        "BIGINT",
        "LARGEINT",
        "DECIMAL(5,2)",
        "DECIMAL(2,2)",
        "DECIMAL(27,9)",
        "DECIMAL(4,0)",
        "FLOAT",
        "BOOLEAN",
        "DATE",
        "DATETIME(0)",
        "DATETIME(3)",
        "DATETIME",
        "CHAR(4)",
        "VARCHAR(9)",
    ];
    let seeds = [
        "127",
        "-32768",
        "2147483647",
        "9223372036854775807",
        "-123.45",
        "0.5",
        "1.250",
        "12345678901.123456789",
        "2024-02-28",
        "2000-02-29",
        "1999-12-31T23:59:59.999",
        "2023-10-30 19:00:00",
        "true",
        "1",
    ];
    let marks = [Marks::Plain, Marks::Doubtful, Marks::Point, Marks::BareComma, Marks::Comma];
    let edits = vec(
        (
            0..24_usize,
            0..2_usize,
            select(&["", "0", "1", "2", "3", "8", "9", "-", ".", ",", ":", " ", "e", "\0", "é"][..]),
        ),
        0..3,
    );
    let config = ProptestConfig {
        failure_persistence: None,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    };
    let [tried, passed, glanced] = [0; 3].map(std::cell::Cell::new);
    proptest!(ProptestConfig { cases: 40 * config.cases, ..config.clone() }, |(seed in select(seeds.to_vec()), edits in edits, marks in select(marks.to_vec()), after in select(&[",12345678", "99999999", ".5", ""][..]))| {
        let mut characters: Vec<char> = seed.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at % (characters.len() + 1);
            characters.splice(at..characters.len().min(at + removed), inserted.chars());
        }
        let text: String = characters.into_iter().collect();
        tried.set(tried.get() + 1);
        for rule in types.map(|name| rule(name, &Reading { marks, ..Reading::default() })) {
            let padded = format!("{text}{after}{after:9<24}");
            let mut one = OneValue { padded: padded.as_bytes(), length: text.len(), passes: false };
            rule.quick.glance(&mut one);
            glanced.set(glanced.get() + u32::from(one.passes));
            if one.passes || rule.quick.passes(format!("{text}{after}").as_bytes(), text.len()) {
                prop_assert_eq!(spelled(&rule, &text), Ok(text.clone()), "{}", rule.column.type_name);
                passed.set(passed.get() + 1);
            }
        }
    });
    assert!(passed.get() > tried.get() && glanced.get() > tried.get() / 2);
}

#[test]
fn the_json_walk_takes_exactly_what_the_parser_takes() {
    let values =
        [r#""a\"\u00e9\n/ 0123456789""#, "-0.5e+10", "10", "0", "true", "false", "null", "1E5", r#"[{"a":[]},{},1]"#];
    let edits = ["", "\"", "\\", "\t", "\x1f", "\x0c", "0", "-", "+", ".", "e", ",", ":", "}", "{", "[", "]", "g", " "];
    for record in values.map(|value| format!(r#"{{"k":{value}, "l" :{value}}}"#)) {
        for (at, edit, removed) in
            (1..record.len()).flat_map(|at| edits.map(|edit| [(at, edit, 0), (at, edit, 1)])).flatten()
        {
            let edited = format!("{}{edit}{}", &record[..at], &record[at + removed..]);
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&edited).is_ok();
            for rest in [json::skip_value(edited.as_bytes()), json::members(edited.as_bytes(), |_, _| ())] {
                assert_eq!(rest.map(json::skip_blanks) == Some(&[]), is_valid, "{edited:?}");
            }
        }
    }
}

#[test]
fn nested_json_is_kept_only_where_the_definition_would_write_the_same() {
    #[rustfmt::skip]
    let parts = [
        "1", "-7", "300", "1.0", "2.50", "2.505", "1e2", "1e999", "12345678901234567890123", "true", "null", "[1]", "{}",
        r#""""#, r#""1""#, r#""a,b""#, r#""toolong""#, r#""a\nb""#, r#""\ud83d""#, r#""NULL""#, r#""2024-01-02""#, r#""2024-02-30""#,
    ];
    let elements = ["TINYINT", "DECIMAL(5,2)", "DOUBLE", "BOOLEAN", "VARCHAR(4)", "DATE", "DATETIME(0)", "ARRAY<INT>"];
    let mut kept = 0;
    for (name, casts_from_text) in
        (elements.map(|name| format!("ARRAY<{name}>")).into_iter().chain(["JSON".to_owned()]))
            .flat_map(|name| [(name.clone(), false), (name, true)])
    {
        let rule = rule(
            &name,
            &Reading { facts: ValueFacts { casts_from_text, ..ValueFacts::default() }, ..Reading::default() },
        );
        for value in parts.iter().flat_map(|first| parts.map(|second| format!("[{first},{second}]"))) {
            let (onwards, mut flags, mut output) =
                (format!("{value},\"next\":1}}"), json::Flags::default(), Vec::new());
            json::skip_value_noting(onwards.as_bytes(), &mut flags).unwrap();
            if rule.keeps_json(onwards.as_bytes(), value.len(), flags) {
                let is_rounded = rule
                    .spell(Input::Json(value.as_bytes()), Carrier::Json, &mut output)
                    .map(|spelled| spelled.is_rounded);
                assert_eq!((is_rounded, String::from_utf8(output).unwrap()), (Ok(false), value), "{name}");
                kept += 1;
            }
        }
    }
    assert!(kept > 500, "{kept}");
}
