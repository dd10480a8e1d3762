//! Repeated header rows and empty rows at the end are treated alike wherever a file is cut.

use proptest::collection::vec;
use proptest::sample::select;

use super::text_files::rfc_4180;
use super::{MANY, check};
use crate::format::text::Text;
use crate::format::text::{may_repeat, repeat_in};

const PIECES: &[&str] =
    &["id,name", "NAME,id", "id", "name", "names", ",", ",", "\n", "\n", "\r\n", "\"", " ", "\u{feff}", "\x1a"];

fn headed() -> Text {
    Text { header: vec!["id".to_owned(), "name".to_owned()], may_have_tail: true, ..rfc_4180() }
}

#[test]
fn the_quick_search_finds_exactly_the_blocks_with_a_repeated_header() {
    check(MANY, (0..200_usize, vec(select(PIECES), 0..12)), |(lead, pieces)| {
        let (text, block) = (headed(), format!("{}\n{}", "x".repeat(lead), pieces.concat()));
        let has_repeat = block.split('\n').any(|line| repeat_in(&text, line.as_bytes()).is_some());
        assert_eq!(may_repeat(&text, block.as_bytes()), has_repeat);
    });
}

#[test]
fn no_cut_falls_inside_a_record_or_the_tail() {
    check(MANY, (1..40_usize, vec(select(PIECES), 0..30)), |(goal, pieces)| {
        let (text, data) = (headed(), pieces.concat().into_bytes());
        let next = |&start: &usize| (start < data.len()).then(|| text.scan(&data, start, &mut Vec::new()).next);
        let record_starts: Vec<usize> = std::iter::successors(Some(0), next).collect();
        let mut at = 0;
        while let Some(length) = text.boundary_before_tail(&data[at..], goal) {
            at += length;
            assert!(length > 0 && record_starts.contains(&at) && at <= text.records_end(&data));
        }
        assert_eq!(at + text.records_end(&data[at..]), text.records_end(&data));
    });
}
