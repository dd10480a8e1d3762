//! Whatever the loader accepts, every flavour stores exactly. `FORMAT_SEEDS` sets the number of seeds.

use std::env;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::json;
use standin::{Config, Flavour};

use crate::kit::rejected_lines;
use crate::support::{Scene, TABLE};

/// A value as it is written, and what it means; `None` if no column of its type can hold that.
type Case = (String, Option<String>);

/// `units` hundredths, in one of several spellings.
fn hundredths(units: i64, spelling: u8) -> String {
    let (sign, whole, cents) = (if units < 0 { "-" } else { "" }, units.abs() / 100, units.abs() % 100);
    match spelling % 5 {
        0 => format!("{sign}{whole}.{cents:02}"),
        1 => format!("{units}e-2"),
        2 => format!(" {sign}00{whole}.{cents:02}000 "),
        3 => format!("{sign}0.{:08}E+6", units.abs()),
        _ => format!("{sign}{whole}.{cents:02}").trim_end_matches('0').to_owned(),
    }
}

fn cases_of(kind: &str) -> BoxedStrategy<Case> {
    let units = prop_oneof![-400_i64..400, (-40_000_i64..40_000).prop_map(|whole| 100 * whole), -120_000_i64..120_000];
    let numbers = (units, any::<u8>());
    match kind {
        "SMALLINT" => numbers
            .prop_map(|(units, spelling)| {
                (
                    hundredths(units, spelling),
                    i16::try_from(units / 100).ok().filter(|_| units % 100 == 0).map(|whole| whole.to_string()),
                )
            })
            .boxed(),
        "DECIMAL(4,1)" => numbers
            .prop_map(|(units, spelling)| {
                let exact = hundredths(units, 0).strip_suffix('0').map(str::to_owned);
                (hundredths(units, spelling), exact.filter(|_| units.abs() < 100_000))
            })
            .boxed(),
        "DOUBLE" => any::<f64>()
            .prop_filter("finite", |number| number.is_normal())
            .prop_map(|number| (format!("{number:e}"), Some(number.to_string())))
            .boxed(),
        "DATETIME" => (1..14_u8, 1..33_u8, 0..25_u8, any::<bool>())
            .prop_map(|(month, day, hour, has_half_days)| {
                let is_real = month <= 12
                    && day <= [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][usize::from(month - 1) % 12]
                    && hour < 24;
                let plain = format!("2023-{month:02}-{day:02} {hour:02}:04:05");
                let half_days = format!(
                    "2023/{month}/{day} {}:04:05 {}",
                    (hour + 11) % 12 + 1,
                    if hour < 12 { "AM" } else { "pm" }
                );
                (if has_half_days && hour < 24 { half_days } else { plain.clone() }, is_real.then_some(plain))
            })
            .boxed(),
        _ => prop::collection::vec(
            select(vec!["a", "é", "😀", ",", "\"", "\n", "\r", "\t", "\\", "N", " ", "\x1f", "\x1e"]),
            0..6,
        )
        .prop_map(|pieces| (pieces.concat(), Some(pieces.concat()).filter(|text| text.len() <= 6)))
        .boxed(),
    }
}

#[test]
fn each_value_is_stored_exactly_or_rejected() {
    let servers =
        || Flavour::ALL.map(Config::new).into_iter().chain([Config::doris((2, 1, 6)), Config::doris((3, 0, 5))]);
    for seed in 0..env::var("FORMAT_SEEDS").map_or(1, |seeds| seeds.parse::<u64>().unwrap()) {
        let bytes: Vec<u8> = seed.to_le_bytes().repeat(4);
        let mut runner = TestRunner::new_with_rng(Default::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &bytes));
        for kind in ["SMALLINT", "DECIMAL(4,1)", "DOUBLE", "DATETIME", "VARCHAR(6)"] {
            let cases: Vec<Case> = prop::collection::vec(cases_of(kind), 400).new_tree(&mut runner).unwrap().current();
            let written = |record: fn(usize, &str) -> String| {
                cases.iter().enumerate().map(|(id, (value, _))| record(id, value)).collect::<String>()
            };
            let csv = written(|id, value| format!("{id},\"{}\"\n", value.replace('"', "\"\"")));
            let json = written(|id, value| format!("{}\n", json!({"id": id, "v": value})));
            let expected = cases
                .iter()
                .enumerate()
                .filter_map(|(id, (_, meant))| Some(vec![Some(id.to_string()), Some(meant.clone()?)]));
            let expected: Vec<_> = expected.collect();
            for (server, (name, content)) in
                servers().flat_map(|server| [(server.clone(), ("a.csv", &csv)), (server, ("a.json", &json))])
            {
                let scene = Scene::new(server, &format!("id INT, v {kind}"));
                scene.write(name, content);
                let dialect = if name == "a.csv" { "--dialect=postgres-csv" } else { "--dialect=plain" };

                scene.load(&[dialect, "--rejects=rejects.jsonl", "-H", "max_filter_ratio:1", name]).exits(0);

                assert_eq!(
                    scene.server.values(TABLE),
                    expected,
                    "seed {seed}, {kind}, {name}, {:?}",
                    scene.server.flavour()
                );
                assert_eq!(rejected_lines(&scene).len(), cases.len() - expected.len());
            }
        }
    }
}
