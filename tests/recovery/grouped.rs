//! Group commit in Doris and merge commit in StarRocks, which have no labels.

use standin::{Fault, Flavour};

use crate::kit::*;
use crate::support::{Scene, lines, numbered_rows};

#[test]
fn both_modes_load_and_retry_what_was_certainly_refused() {
    for mode in ["--group-commit=sync", "--group-commit=async"] {
        on_both_servers(|scene| {
            scene.server.inject(Fault::overload_early());
            // In async mode StarRocks replies before it can know of a late failure.
            if mode.ends_with("=sync") || scene.server.flavour().is_doris() {
                scene.server.inject(Fault::overload_late().after(2));
            }
            assert_eq!(scene.run(&[mode, "--workers=3"]).exits(0).result()["LoadedRows"], 100);
            scene.holds_all();
            assert!(scene.server.committed_labels().iter().all(|label| label.contains("_commit_")));
        });
    }
}

#[test]
fn an_unknown_outcome_is_reported_and_resent_only_on_the_users_word() {
    for (fault, loaded, answer) in [
        (Fault::lose_reply_after_commit(), 40, "--in-doubt=skip"),
        (Fault::hang_up_before_commit(), 30, "--in-doubt=resend"),
    ] {
        on_both_servers(|scene| {
            scene.server.inject(fault.clone().after(3));
            for flags in [&["--group-commit=sync"][..], &["--group-commit=sync", "--resume"], &["--resume"]] {
                scene.run(flags).exits(3).says("no label to ask about").says("lines 31-40");
                scene.holds_first(loaded);
            }
            scene.run(&["--group-commit=sync", "--resume", answer]).exits(0);
            scene.holds_all();
        });
    }
}

#[test]
fn a_large_request_that_doris_fails_may_have_passed_rows_on_and_is_not_resent() {
    for fault in [Fault::overload_late(), Fault::cut_body_at(100_000)] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        scene.write("large.csv", lines(&numbered_rows(20_000)));
        scene.server.inject(fault);
        scene.load(&["--group-commit=sync", "large.csv"]).exits(3).says("in doubt");
        assert_eq!((scene.server.uploads().len(), scene.rows().len()), (1, 0));
    }
}

#[test]
fn starrocks_gets_a_merge_commit_in_bodies_that_it_can_hold() {
    let scene = Scene::new(Flavour::StarRocks, DUPLICATE);
    scene.write("large.csv", format!("1,{}\n", "x".repeat(50_000)).repeat(800));
    scene.load(&["--group-commit=sync", "--workers=1", "large.csv"]).exits(0);
    assert!(scene.server.uploads().iter().all(|upload| upload.body_bytes < 33 << 20));
    assert_eq!(scene.rows().len(), 800);
}
