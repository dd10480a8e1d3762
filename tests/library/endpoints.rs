//! Balancing, failover and retry policies.

use std::time::Duration;

use standin::{Action, Fault, Flavour, Node, Point};
use streamloader::{Client, Error, Retry};

use crate::setup::{BOTH, client_with, scene};
use crate::support::{Scene, lines, numbered_rows};

const FRONTENDS: [Node; 2] = [Node::Frontend(0), Node::Frontend(1)];
const BACKENDS: [Node; 2] = [Node::Backend(0), Node::Backend(1)];

fn two_of_each(flavour: Flavour, endpoints: [Node; 2]) -> (Scene, Client) {
    let scene = scene(standin::Config { followers: 1, backends: 2, ..flavour.into() });
    let client =
        client_with(&scene, |config| config.endpoints = endpoints.map(|node| scene.server.url_of(node)).into());
    (scene, client)
}

#[test]
fn large_loads_take_the_endpoints_in_turn() {
    let batch = lines(&vec![format!("1,{}", "x".repeat(1000)); 1100]);
    for flavour in BOTH {
        for endpoints in [FRONTENDS, BACKENDS] {
            let (scene, client) = two_of_each(flavour, endpoints);

            (0..4).for_each(|_| drop(client.load_bytes(batch.as_bytes()).unwrap()));

            let requests = scene.server.requests();
            let loads_at = |node| {
                let is_load =
                    |request: &&standin::Request| request.method == "PUT" && request.header("authorization").is_some();
                requests.iter().filter(is_load).filter(|request| request.node == node).count()
            };
            assert_eq!(endpoints.map(loads_at), [2, 2], "{flavour:?} {endpoints:?}");
            assert_eq!(scene.rows().len(), 4400);
        }
    }
}

#[test]
fn loads_go_on_whichever_endpoint_is_down() {
    for flavour in BOTH {
        for (endpoints, down) in [(FRONTENDS, 0), (FRONTENDS, 1), (BACKENDS, 0), (BACKENDS, 1)] {
            let (scene, client) = two_of_each(flavour, endpoints);
            scene.server.take_down(endpoints[down]);

            let loaded = client.load_bytes(b"1,a\n");

            assert_eq!(scene.rows(), ["1,a"], "{flavour:?} {:?} {loaded:?}", endpoints[down]);
        }
    }
}

#[test]
fn a_client_moves_on_when_its_backend_dies_between_loads() {
    for flavour in BOTH {
        for endpoints in [FRONTENDS, BACKENDS] {
            let (scene, client) = two_of_each(flavour, endpoints);
            client.load_bytes(b"1,v1\n").unwrap();
            scene.server.take_down(scene.server.uploads()[0].node);

            let loaded = client.load_bytes(b"2,v2\n");

            assert_eq!(scene.rows(), numbered_rows(2), "{flavour:?} {endpoints:?} {loaded:?}");
        }
    }
}

#[test]
fn a_retry_policy_bounds_the_attempts() {
    let quick = Retry { interval: Duration::ZERO, ..Retry::default() };
    let cases = [
        (Retry::none(), 1, false),
        (Retry { attempts: Some(3), ..quick }, 3, false),
        (Retry { attempts: Some(4), ..quick }, 4, true),
        (Retry { give_up_after: Duration::ZERO, ..quick }, 1, false),
        (quick, 4, true),
    ];
    for flavour in BOTH {
        for (retry, attempts, succeeds) in cases {
            let scene = scene(flavour);
            scene.server.inject(Fault::overload_late().times(3));

            let report = match client_with(&scene, |config| config.retry = retry).load_bytes(b"1,a\n") {
                Ok(report) => report,
                Err(Error::NothingLoaded(shortfall)) => shortfall.report,
                Err(other) => panic!("{other:?}"),
            };

            assert_eq!(scene.rows().len(), usize::from(succeeds), "{retry:?}");
            assert_eq!((scene.server.uploads().len(), report.requests[0].attempts), (attempts, attempts as u32));
        }
    }
}

#[test]
fn the_total_time_ends_a_load_that_never_gets_through() {
    let scene = scene(Flavour::Doris);
    scene.server.inject(Fault::new(Point::LoadHeaders, Action::Html(503)).always());
    let (interval, give_up_after) = (Duration::from_millis(10), Duration::from_millis(100));
    let client = client_with(&scene, |config| config.retry = Retry { interval, give_up_after, ..Retry::default() });

    assert!(matches!(client.load_bytes(b"1,a\n"), Err(Error::NothingLoaded(_))));
    // Pauses of 10, 20, 40 and 30 ms at the least.
    assert!((2..=6).contains(&scene.server.uploads().len()));
}

#[test]
fn without_retries_a_lost_reply_is_still_settled() {
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.server.inject(Fault::lose_reply_after_commit());

        let report = client_with(&scene, |config| config.retry = Retry::none()).load_bytes(b"1,a\n").unwrap();

        assert_eq!((scene.rows(), report.loaded_rows, report.estimated), (vec!["1,a".to_owned()], 1, true));
    }
}

#[test]
fn a_lost_reply_is_settled_among_backends_of_which_one_is_down() {
    for flavour in BOTH {
        let (scene, client) = two_of_each(flavour, BACKENDS);
        scene.server.take_down(BACKENDS[0]);
        scene.server.inject(Fault::lose_reply_after_commit());

        assert_eq!(client.load_bytes(b"1,a\n").unwrap().loaded_rows, 1);

        assert_eq!(scene.rows(), ["1,a"]);
    }
}
