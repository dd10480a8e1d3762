//! The parser on damaged bytes. `PROPTEST_CASES` sets the number of cases.

use proptest::prelude::*;
use proptest::sample::Index;

use super::lines::{Parsed, parse};

const LEDGER: &[u8] = include_bytes!("../../fixtures/ledger-v2/unfinished.ledger");

fn whole_lines(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_ledger_cut_anywhere_keeps_its_whole_lines(cut in 0..=LEDGER.len(), zeros in 0..600usize) {
        // After a power cut a file can be longer than what reached the disk.
        let Parsed { contents, length, .. } = parse(&[&LEDGER[..cut], &vec![0; zeros]].concat()).unwrap();
        let has_batch = str::from_utf8(&LEDGER[..length]).unwrap().contains(r#"{"batch":"#);
        prop_assert_eq!((contents.is_some(), length), (has_batch, whole_lines(&LEDGER[..cut])));
    }

    #[test]
    fn damage_is_refused_unless_only_the_end_has_it(
        edits in prop::collection::vec((any::<Index>(), 0..3usize, prop::collection::vec(any::<u8>(), 0..3)), 1..4),
    ) {
        let mut bytes = LEDGER.to_vec();
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), inserted);
        }
        if let Ok(Parsed { length, .. }) = parse(&bytes) {
            prop_assert_eq!(&bytes[..length], &LEDGER[..length]);
            let mut dropped = bytes[length..].split_inclusive(|&byte| byte == b'\n');
            prop_assert!(dropped.all(|line| !LEDGER.split_inclusive(|&byte| byte == b'\n').any(|good| good == line)));
        }
    }
}
