//! The report, and the errors that tell what is in the table.

use standin::{Action, Fault, Flavour, Point};
use streamloader::{Cause, Error, GroupCommit, Server};

use crate::setup::{BOTH, assert_says, client, client_with, in_small_steps, scene};
use crate::support::{Scene, lines, numbered_rows};

#[test]
fn the_report_gives_the_totals_and_each_request() {
    for (flavour, server) in [(Flavour::Doris, Server::Doris), (Flavour::StarRocks, Server::StarRocks)] {
        let scene = scene(flavour);
        let text = lines(&numbered_rows(1000));

        let report = client_with(&scene, in_small_steps).load_bytes(text.as_bytes()).unwrap();

        assert_eq!((report.total_rows, report.loaded_rows, report.bytes), (1000, 1000, text.len() as u64));
        assert_eq!((report.server, report.ranges, report.estimated), (Some(server), 3, false));
        let labels: Vec<_> = report.requests.iter().map(|request| request.label.clone()).collect();
        assert_eq!(labels, scene.server.committed_labels());
        for (range, request) in (0..).zip(&report.requests) {
            assert_eq!((request.range, request.attempts, &request.error_url), (range, 1, &None));
            assert!(request.transaction.is_some());
        }
    }
}

#[test]
fn a_request_carries_the_servers_timings() {
    let scene = scene(Flavour::Doris);
    let reply = r#"{"TxnId":7,"Label":"timed_0","Status":"Success","NumberTotalRows":1,"NumberLoadedRows":1,
        "NumberFilteredRows":0,"NumberUnselectedRows":0,"LoadTimeMs":60,"BeginTxnTimeMs":1,"StreamLoadPutTimeMs":2,
        "ReadDataTimeMs":3,"WriteDataTimeMs":4,"CommitAndPublishTimeMs":5}"#;
    scene.server.inject(Fault::new(Point::BeforeReply, Action::Reply(200, reply.to_owned())));

    let report = client(&scene).with_label("timed").unwrap().load_bytes(b"1,a\n").unwrap();

    let took = report.requests[0].timings;
    let parts = [took.load, took.begin, took.plan, took.read, took.write, took.commit];
    assert_eq!(parts.map(|part| part.as_millis()), [60, 1, 2, 3, 4, 5]);
}

#[test]
fn rows_that_the_server_refuses_come_with_an_error_url() {
    for flavour in BOTH {
        let scene = Scene::new(flavour, "id INT NOT NULL, v STRING");
        let batch = b"1,a\n\\N,b\n";
        let unchecked = |ratio: &str| {
            let options = [("strict_mode", "false"), ("max_filter_ratio", ratio)];
            client_with(&scene, |config| {
                config.options.extend(options.map(|(name, value)| (name.into(), value.into())))
            })
        };

        let Err(Error::NothingLoaded(refused)) = unchecked("0").load_bytes(batch) else { panic!("it was not refused") };
        let report = unchecked("0.5").load_bytes(batch).unwrap();

        assert_eq!((refused.problem.cause, refused.report.failed_rows), (Cause::Data, 2));
        assert_eq!((report.loaded_rows, report.filtered_rows), (1, 1));
        assert!(refused.report.requests[0].error_url.is_some() && report.requests[0].error_url.is_some());
        assert_eq!(scene.rows(), ["1,a"]);
    }
}

#[test]
fn a_wrong_password_loads_nothing_and_is_not_shown() {
    for flavour in BOTH {
        let scene = scene(flavour);

        let error = client_with(&scene, |config| config.password = Some("hunter22".into())).load_bytes(b"1,a\n");

        assert!(matches!(error, Err(Error::NothingLoaded(_))) && !format!("{error:?}").contains("hunter22"));
        assert!(scene.rows().is_empty());
    }
}

#[test]
fn a_bad_record_in_a_later_range_is_partly_loaded() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let text = lines(&numbered_rows(30_000)) + "30001,too,many\n";

        // Without the check of values, a small input is not read through ahead either.
        let unchecked = client_with(&scene, |config| {
            in_small_steps(config);
            config.options.push(("strict_mode".into(), "false".into()));
        });

        let error = unchecked.load_bytes(text.as_bytes()).unwrap_err();

        assert_says(&error, "in the table: ");
        let Error::PartlyLoaded(shortfall) = error else { panic!("{error:?}") };
        let report = shortfall.report;
        assert_eq!(
            (report.total_rows, report.loaded_rows + report.failed_rows, shortfall.resumable),
            (30_001, 30_001, false)
        );
        assert_eq!(scene.rows(), numbered_rows(report.loaded_rows as usize));
    }
}

#[test]
fn a_lost_reply_that_cannot_be_settled_is_unknown_and_never_resent() {
    for flavour in BOTH {
        for group_commit in [GroupCommit::Off, GroupCommit::Sync, GroupCommit::Async] {
            let scene = scene(flavour);
            scene.server.inject(Fault::lose_reply_after_commit());
            scene.server.inject(Fault::new(Point::StateQuery, Action::Html(503)).always());
            let client = client_with(&scene, |config| {
                (config.group_commit, config.retry.attempts) = (group_commit, Some(3));
                config.retry.give_up_after = std::time::Duration::from_millis(200);
            });

            let error = client.load_bytes(b"1,a\n");

            assert!(matches!(error, Err(Error::Unknown(_))), "{flavour:?} {group_commit:?} {error:?}");
            assert_eq!((scene.rows().len(), scene.server.uploads().len()), (1, 1));
        }
    }
}
