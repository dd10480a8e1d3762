//! Frontends, backends, and lists of them.

use standin::{Action, Config, Fault, Flavour, Node, Point, Privilege, StandIn};

use crate::setting::*;
use crate::support::Scene;

fn two_of_each(flavour: Flavour) -> Scene {
    stocked(Config { followers: 1, backends: 2, ..Config::new(flavour) })
}

fn url_flag(scene: &Scene, nodes: &[Node]) -> String {
    format!("--url={}", nodes.iter().map(|node| scene.server.url_of(*node)).collect::<Vec<_>>().join(","))
}

#[test]
fn any_mix_of_frontends_and_backends_is_recognised_and_gets_no_empty_load() {
    use Node::*;
    for nodes in [&[Frontend(1)][..], &[Backend(1)], &[Backend(0), Backend(1)], &[Backend(0), Frontend(0)]] {
        for (scene, product) in Flavour::ALL.map(two_of_each).into_iter().zip(["Doris", "Doris", "StarRocks"]) {
            let finished = assert_loaded_once(&scene, scene.load(&[&url_flag(&scene, nodes), SMALL_RANGES, "a.csv"]));

            assert_eq!(finished.result()["Server"], product);
            assert_eq!(scene.server.labels().len(), 6, "{finished}");
        }
    }
}

#[test]
fn a_dead_address_in_the_list_is_named_once_and_passed_over() {
    for nodes in [[Node::Frontend(1), Node::Frontend(0)], [Node::Backend(1), Node::Backend(0)]] {
        for scene in Flavour::ALL.map(two_of_each) {
            scene.server.take_down(nodes[0]);
            scene.server.inject(Fault::lose_reply_after_commit());

            let finished = scene.load(&[&url_flag(&scene, &nodes), SMALL_RANGES, NO_PAUSE, "a.csv"]);

            let finished = assert_loaded_once(&scene, finished);
            let naming = format!("warning: cannot reach {}", scene.server.address_of(nodes[0]));
            assert_eq!(finished.stderr.matches(&naming).count(), 1, "{finished}");
        }
    }
}

#[test]
fn a_silent_frontend_is_waited_for_once_and_not_for_every_request() {
    let scene = two_of_each(Flavour::Doris);
    scene.server.set_hook(|event| if event.node == Node::Frontend(1) { Action::Stall } else { Action::Proceed });
    let urls = url_flag(&scene, &[Node::Frontend(1), Node::Frontend(0)]);

    assert_loaded_once(&scene, scene.load(&[&urls, "--stall-timeout=3", SMALL_RANGES, "a.csv"]));

    assert_eq!(scene.server.requests().iter().filter(|request| request.node == Node::Frontend(1)).count(), 1);
}

#[test]
fn the_load_goes_on_when_a_node_dies_in_the_middle() {
    use Node::*;
    for (nodes, dying) in [
        ([Frontend(0), Frontend(1)], Frontend(1)),
        ([Frontend(0), Frontend(1)], Backend(0)),
        ([Backend(0), Backend(1)], Backend(0)),
    ] {
        for scene in Flavour::ALL.map(two_of_each) {
            scene.server.inject(Fault::stall_before_continue().after(2));
            let flags = [&url_flag(&scene, &nodes), "--workers=1", SMALL_RANGES, NO_PAUSE, "a.csv"];
            let running = crate::support::start(&mut scene.command(&flags));

            scene.server.wait_for_stalls(1);
            scene.server.take_down(dying);
            scene.server.release_stalls();

            assert_loaded_once(&scene, running.wait());
        }
    }
}

#[test]
fn a_frontend_that_fails_to_answer_is_asked_again() {
    for action in [Action::HangUp, Action::Html(502), Action::Html(503), Action::Html(200)] {
        for passes in 0..3 {
            for scene in stocked_scenes() {
                scene.server.inject(Fault::new(Point::FrontendRequest, action.clone()).after(passes));

                let finished = assert_loaded_once(&scene, scene.load(&[NO_PAUSE, "a.csv"]));

                assert!(!finished.stderr.contains("cannot be learned"), "{finished}");
            }
        }
    }
}

#[test]
fn an_address_may_end_in_a_slash_and_have_a_scheme_in_capitals() {
    let scene = stocked(Flavour::Doris);
    let url = format!("--url= {}/", scene.server.url().to_uppercase());

    assert_loaded_once(&scene, scene.load(&[&url, "a.csv"]));
}

#[test]
fn a_user_who_may_only_load_can_load() {
    for scene in stocked_scenes() {
        scene.server.set_user("etl", "pw");
        scene.server.grant("etl", Privilege::Load, "d.t");

        assert_loaded_once(&scene, scene.load(&["-u", "etl", "-p", "pw", SMALL_RANGES, "a.csv"]));
    }
}

#[test]
fn a_server_that_demands_a_login_everywhere_is_still_recognised() {
    for node in [Node::Frontend(0), Node::Backend(0)] {
        let scene = stocked(Config { all_http_auth: true, ..Config::new(Flavour::Doris) });

        assert_loaded_once(&scene, scene.load(&[&url_flag(&scene, &[node]), "a.csv"]));
    }
}

#[test]
fn the_wrong_product_is_refused() {
    let (scene, other) = (stocked(Flavour::Doris), StandIn::starrocks());
    let both = format!("--url={},{}", scene.server.url(), other.url());

    scene.load(&["--server=starrocks", "a.csv"]).exits(1).says("is Doris, not StarRocks");
    scene.load(&[&both, "a.csv"]).exits(1).says("is StarRocks, not Doris");

    assert_no_rows(&scene);
}

/// A table whose header comes in another order, so that it loads right only if the columns are learned.
fn with_swapped_header(server: impl Into<standin::Config>) -> crate::support::Scene {
    let scene = scene(server);
    scene.write("a.tsv", "v\tid\ntea\t1\n");
    scene
}

#[test]
fn a_passing_error_never_makes_a_load_go_on_without_its_columns() {
    use standin::{Action, Fault, Point};
    let without_sql = || standin::Config::starrocks((3, 1, 17));
    for (config, point) in [
        (standin::Flavour::Doris.into(), Point::Sql),
        (standin::Flavour::StarRocks.into(), Point::Sql),
        (without_sql(), Point::SchemaQuery),
    ] {
        let not_ready = Action::Fail("Node catalog is not ready".to_owned());
        for action in [not_ready, Action::Html(500), Action::Html(503), Action::Html(200), Action::HangUp] {
            let scene = with_swapped_header(standin::Config::clone(&config));
            scene.server.inject(Fault::new(point, action).times(5));

            scene.load(&["--auto_retry_times=3", NO_PAUSE, "a.tsv"]).exits(1);
            assert_no_rows(&scene);
            scene.load(&["--auto_retry_times=3", NO_PAUSE, "a.tsv"]).exits(0);

            assert_eq!(scene.rows(), ["1,tea"]);
        }
    }
}

#[test]
fn the_columns_are_learned_in_one_call_or_else_from_the_schema_endpoint() {
    for scene in standin::Flavour::ALL.map(with_swapped_header) {
        scene.load(&["a.tsv"]).exits(0);
        assert_eq!((scene.rows(), scene.server.statements().len()), (vec!["1,tea".to_owned()], 1));
        assert!(scene.server.requests().iter().all(|request| !request.path.ends_with("_schema")));
    }
    // Here SQL over HTTP is for administrators.
    let scene = with_swapped_header(standin::Config { all_http_auth: true, ..standin::Flavour::Doris.into() });
    scene.server.set_user("loader", "");
    for privilege in [standin::Privilege::Load, standin::Privilege::Select] {
        scene.server.grant("loader", privilege, "d.t");
    }
    scene.load(&["-u", "loader", "a.tsv"]).exits(0);
    assert_eq!(scene.rows(), ["1,tea"]);
}
