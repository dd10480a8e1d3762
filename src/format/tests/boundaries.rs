//! Cutting a file where `Shape::boundary` says changes none of its records.

use proptest::collection::vec;
use proptest::prelude::*;

use super::drive::{send_pieces, thorough};
use super::json_files::json_file;
use super::text_files::{TextFile, long_text_file, text_file};
use super::{MANY, SOME, check, damage, plain_reader};
use crate::format::Shape;
use crate::format::text::RESYNC_BYTES;

/// Goals, each with the length of the window that the planner sees.
fn looks(length: usize) -> impl Strategy<Value = Vec<(usize, usize)>> {
    vec((0..length, 0..2 * length), 1..8)
}

fn assert_is_last_end_within_goal((file, looks): (TextFile, Vec<(usize, usize)>)) {
    let (shape, data) = (file.shape(), &file.data.0);
    let records = plain_reader::read(&file.text, data);
    for (goal, window) in looks {
        let window = &data[..window.min(data.len())];
        let mut ends = records.iter().filter(|record| record.terminated).map(|record| record.next);
        let first = ends.next().filter(|&end| end <= window.len());
        let expected = ends.rfind(|&end| end <= goal.min(window.len())).or(first);
        assert_eq!(shape.boundary(window, goal, true), expected, "goal {goal} in {} bytes", window.len());
    }
}

#[test]
fn a_text_boundary_holds_whatever_follows_the_window() {
    check(MANY, (text_file(), looks(200)), assert_is_last_end_within_goal);
}

#[test]
fn a_text_boundary_holds_far_from_the_start() {
    check(SOME, (long_text_file(3 * RESYNC_BYTES), looks(3 * RESYNC_BYTES)), assert_is_last_end_within_goal);
}

fn assert_cuts_change_nothing(shape: &Shape, data: &[u8], looks: &[(usize, usize)]) {
    let (mut cuts, mut start) = (Vec::new(), 0);
    for &(goal, window) in looks {
        let window = &data[start..data.len().min(start + window)];
        if let Some(length) = shape.boundary(window, goal, start == 0) {
            assert!((1..=window.len()).contains(&length));
            start += length;
            cuts.push(start);
        }
    }
    let outcome = |cuts: &[usize]| {
        let sent = send_pieces(shape, data, cuts, thorough(), 0);
        // A JSON line keeps the blanks around it only where its block goes as it lies.
        let lines: Vec<_> = sent.lines().iter().map(|line| line.trim_ascii().to_vec()).collect();
        let lines: Vec<_> = lines.iter().map(|line| line.escape_ascii().to_string().replace("\\r", " ")).collect();
        sent.stop.is_none().then_some((lines, sent.rejected.len()))
    };
    assert_eq!(outcome(&cuts), outcome(&[]), "cut at {cuts:?}");
}

#[test]
fn text_in_pieces_is_the_same_text() {
    check(MANY, (text_file(), looks(100)), |(file, looks)| {
        assert_cuts_change_nothing(&file.shape(), &file.data.0, &looks);
    });
}

#[test]
fn json_in_pieces_is_the_same_json() {
    check(MANY, (json_file(0), prop::option::of(damage()), looks(200)), |(file, damage, looks)| {
        let data = damage.map_or(file.data.clone(), |damage| damage.done_to(file.data.0.clone()));
        assert_cuts_change_nothing(&file.shape(), &data.0, &looks);
    });
}

#[test]
fn json_can_be_cut_after_every_object() {
    check(SOME, json_file(0), |file| {
        let (shape, data) = (file.shape(), &file.data.0);
        let next = |&start: &usize| Some(start + shape.boundary(&data[start..], 0, start == 0)?);
        let cuts: Vec<_> = std::iter::successors(next(&0), next).collect();
        // The last line needs no delimiter.
        assert!(cuts.len() + 1 >= file.records.iter().filter(|record| record.is_object()).count());
        assert_eq!(send_pieces(&shape, data, &cuts, thorough(), 0).stop, None);
    });
}
