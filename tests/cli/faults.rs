//! Whatever the server does, each row lands once or the loader says that it did not.

use std::time::Duration;

use standin::{Action, Config, Fault, Flavour, Overload, Point, Privilege, Transient};

use crate::setting::*;
use crate::support::{numbered_rows, sorted};

fn passing_faults() -> Vec<Fault> {
    let reply = |body: &str| Action::Reply(200, body.to_owned());
    vec![
        Fault::lose_reply_after_commit(),
        Fault::hang_up_before_commit(),
        Fault::cut_body_at(0),
        Fault::cut_body_at(4001),
        Fault::html_after_commit(200),
        Fault::html_after_commit(504),
        Fault::html_without_commit(200),
        Fault::html_without_commit(502),
        Fault::new(Point::LoadHeaders, Action::Html(503)),
        Fault::new(Point::LoadHeaders, Action::HangUp),
        Fault::new(Point::BeforeReply, reply(r#"{"Status":"Succ"#)),
        Fault::new(Point::BeforeCommit, reply("")),
        Fault::overload_early(),
        Fault::overload_late(),
        Fault::new(Point::BeforeCommit, Action::Overload(Overload::Memory)),
        Fault::commit_call_fails_but_commits(),
        Fault::commit_call_fails_and_aborts(),
        Fault::publish_timeout(),
    ]
}

fn assert_survives(fault: Fault, flags: &[&str], to_backend: bool) {
    for scene in stocked_scenes() {
        scene.server.inject(fault.clone());
        let url = if to_backend { scene.server.backend_url() } else { scene.server.url() };

        let finished = scene.load(&[flags, &["--url", &url, SMALL_RANGES, NO_PAUSE, "a.csv"]].concat());

        println!("{:?} {fault:?}", scene.server.flavour());
        assert_loaded_once(&scene, finished);
        assert_eq!(scene.server.faults_pending(), 0);
    }
}

#[test]
fn a_passing_fault_neither_loses_nor_doubles_a_row() {
    passing_faults().into_iter().for_each(|fault| assert_survives(fault.after(1).times(2), &[], false));
}

#[test]
fn nor_does_it_when_only_a_backend_is_known() {
    passing_faults().into_iter().for_each(|fault| assert_survives(fault.after(1).times(2), &[], true));
}

#[test]
fn nor_does_it_with_a_label_and_compression() {
    passing_faults().into_iter().for_each(|fault| assert_survives(fault, &["--label=l", "--compress"], false));
}

#[test]
fn a_frontend_may_be_slow_or_send_continue_before_its_redirect() {
    // Past the second after which HTTP clients commonly stop waiting and send the body.
    assert_survives(Fault::slow_frontend(Duration::from_millis(1200)), &[], false);
    assert_survives(Fault::continue_then_redirect(), &[], false);
}

#[test]
fn a_stall_at_any_point_is_given_up_and_settled() {
    let stalls = [
        Fault::stall_before_continue(),
        Fault::stall_body_at(100),
        Fault::stall_before_commit(),
        Fault::stall_before_reply(),
    ];
    std::thread::scope(|scope| {
        for fault in stalls {
            scope.spawn(|| assert_survives(fault, &["--stall-timeout=1"], false));
        }
    });
}

#[test]
fn every_reply_may_be_lost_and_the_result_then_says_that_it_is_estimated() {
    for scene in stocked_scenes() {
        scene.server.inject(Fault::lose_reply_after_commit().always());

        let finished = assert_loaded_once(&scene, scene.load(&[SMALL_RANGES, NO_PAUSE, "a.csv"]));

        assert_eq!(finished.result()["Estimated"], true);
    }
}

#[test]
fn a_label_that_is_slow_to_roll_back_is_freed() {
    for flavour in Flavour::ALL {
        let scene = stocked(Config { rollback_delay: Duration::from_secs(3600), ..Config::new(flavour) });
        scene.server.inject(Fault::cut_body_at(100));

        assert_loaded_once(&scene, scene.load(&[NO_PAUSE, "a.csv"]));
    }
}

#[test]
fn a_count_that_differs_from_ours_is_reported_and_never_resent() {
    for difference in [-1, 1] {
        for scene in stocked_scenes() {
            scene.server.inject(Fault::miscount_rows(difference));
            let words = format!("5000 records were sent, but the server counted {}", 5000 + difference);

            scene.load(&["a.csv"]).exits(3).says(&words);
            scene.load(&["--resume", "a.csv"]).exits(3).says(&words);

            assert_eq!(scene.sorted_rows(), sorted(numbered_rows(ROWS)));
        }
    }
}

#[test]
fn a_fault_that_lasts_fails_after_the_stated_attempts() {
    for fault in [Fault::overload_early(), Fault::html_without_commit(200), Fault::cut_body_at(10)] {
        for scene in stocked_scenes() {
            scene.server.inject(fault.clone().always());

            scene.load(&["--auto_retry_times=3", NO_PAUSE, "a.csv"]).exits(1).says("after 3 attempts");

            assert_eq!(scene.server.uploads().len(), 3);
            assert_no_rows(&scene);
        }
    }
}

#[test]
fn a_frontend_that_names_no_backend_is_never_taken_for_a_success() {
    for (status, body, words) in [
        (307, "", "no usable Location"),
        (200, "<html><b>Success</b></html>", "unexpected reply (HTTP 200): Success"),
        (200, r#"{"status":"FAILED","msg":"No backend load available."}"#, "No backend load available"),
        (200, r#"{"msg":"Unauthorized","code":401,"data":"Go away","count":0}"#, "check the user"),
    ] {
        for scene in stocked_scenes() {
            scene.server.inject(Fault::new(Point::FrontendLoad, Action::Reply(status, body.to_owned())).always());

            scene.load(&["--auto_retry_times=2", NO_PAUSE, "a.csv"]).exits(1).says(words);

            assert_no_rows(&scene);
        }
    }
}

#[test]
fn every_failure_of_a_clusters_ordinary_day_is_waited_out() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        for transient in Transient::all(flavour) {
            let scene = stocked(flavour);
            // More often than a failure in unknown words is put up with.
            scene.server.inject(transient.fault().times(4));
            let mode = if transient.point == Point::TransactionCall { "--atomic" } else { "--order=any" };

            assert_loaded_once(&scene, scene.load(&[mode, NO_PAUSE, "a.csv"]));

            assert_eq!(scene.server.faults_pending(), 0, "{transient:?}");
        }
    }
}

#[test]
fn a_failure_in_unknown_words_gets_three_attempts_and_one_about_the_request_gets_one() {
    for fail in [Fault::fail_early, Fault::fail_late] {
        assert_survives(fail("something new").times(2), &[], false);
        for (words, attempts) in [("something new", 3), ("[ANALYSIS_ERROR]Duplicate column: v", 1)] {
            let scene = stocked(Flavour::Doris);
            scene.server.inject(fail(words).always());

            scene.load(&[NO_PAUSE, "a.csv"]).exits(1).says(words);

            assert_eq!(scene.server.uploads().len(), attempts);
            assert_no_rows(&scene);
        }
    }
}

#[test]
fn a_lost_reply_is_settled_while_the_frontends_elect_a_leader() {
    for scene in stocked_scenes() {
        scene.server.inject(Fault::lose_reply_after_commit());
        scene.server.inject(Fault::no_master_for_state_query().times(4));

        assert_loaded_once(&scene, scene.load(&[NO_PAUSE, "a.csv"]));
    }
}

#[test]
fn doris_in_cloud_mode_settles_and_frees_labels_for_a_user_of_one_table() {
    let scene = stocked(Config { rollback_delay: Duration::from_secs(3600), ..Config::cloud_doris() });
    scene.server.set_user("loader", "");
    scene.server.grant("loader", Privilege::Load, "d.t");
    for (range, fault) in [Fault::gateway_forwards_later(), Fault::cut_body_at(100), Fault::hang_up_before_commit()]
        .into_iter()
        .enumerate()
    {
        scene.server.inject(fault.for_label(&format!("_{range}")));
    }

    assert_loaded_once(&scene, scene.load(&["-u", "loader", "--label=l", SMALL_RANGES, NO_PAUSE, "a.csv"]));

    assert!(scene.load(&["status", "l"]).exits(0).text().contains("l_5"));
    assert!(scene.load(&["status", "other"]).exits(0).text().contains("UNKNOWN"));
}

#[test]
fn a_staged_success_before_the_data_ends_in_a_result() {
    let reply = r#"{"TxnId":7,"Status":"Success","TwoPhaseCommit":"true"}"#;
    for mode in ["--order=any", "--atomic"] {
        let scene = stocked(Flavour::Doris);
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Reply(200, reply.to_owned())));

        let finished = scene.load(&[mode, "a.csv"]).exits(1).says("before it had all the data");

        assert_eq!(finished.result()["Outcome"], "NothingLoaded");
        assert_no_rows(&scene);
    }
}

#[test]
fn a_short_stall_timeout_outlasts_a_missing_continue() {
    // Like a proxy that never passes `100 Continue` on, this backend is silent for longer than the timeout.
    let scene = stocked(Flavour::Doris);
    scene.server.inject(Fault::new(Point::BeforeContinue, Action::Delay(Duration::from_secs(5))));

    assert_loaded_once(&scene, scene.load(&["--stall-timeout=4", "--auto_retry_times=1", "a.csv"]));
}
