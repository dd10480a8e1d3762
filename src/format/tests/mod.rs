//! Seeded properties, which hold the fast code to slow and obvious readers. For a long run, raise
//! `PROPTEST_CASES` (256 by default) and vary `PROPTEST_RNG_SEED`.

mod boundaries;
mod drive;
mod inspection;
mod json_encoding;
mod json_files;
mod plain_reader;
mod scanning;
mod spreadsheets;
mod text_encoding;
mod text_files;
mod values;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// How many cases a property gets for each one that `PROPTEST_CASES` asks for.
const MANY: f64 = 8.0;
const SOME: f64 = 1.0;
const FEW: f64 = 1.0 / 16.0;

fn check<S: Strategy>(share: f64, cases: S, property: impl Fn(S::Value)) {
    let asked = Config::default();
    let config = Config {
        cases: (f64::from(asked.cases) * share).ceil() as u32,
        rng_seed: if asked.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { asked.rng_seed },
        failure_persistence: None,
        max_local_rejects: u32::MAX,
        ..asked
    };
    let outcome = TestRunner::new(config).run(&cases, |case| {
        property(case);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Bytes that a failure prints legibly.
#[derive(Clone, PartialEq, Eq)]
struct Bytes(Vec<u8>);

impl std::fmt::Debug for Bytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "b\"{}\"", self.0.escape_ascii())
    }
}

/// Random edits to a file.
#[derive(Clone, Debug)]
struct Damage(Vec<(usize, u8, u8)>);

fn damage() -> impl Strategy<Value = Damage> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"\"\\,|\r\n []{}:"[..])];
    prop::collection::vec((0..1_usize << 20, 0..8_u8, byte), 0..4).prop_map(Damage)
}

impl Damage {
    fn done_to(&self, mut data: Vec<u8>) -> Bytes {
        for &(place, kind, byte) in &self.0 {
            let at = place % (data.len() + 1);
            match kind {
                0 => data.truncate(at),
                1 | 2 if at < data.len() => drop(data.remove(at)),
                3 | 4 if at < data.len() => data[at] = byte,
                _ => data.insert(at, byte),
            }
        }
        Bytes(data)
    }
}
