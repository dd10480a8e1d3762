//! Tables where the last row wins.

use standin::{Action, Fault, Flavour, Point};

use crate::kit::*;
use crate::support::{Scene, lines, run, start};

fn unique(flavour: Flavour) -> Scene {
    scene_of(
        flavour,
        if flavour.is_doris() { "(id INT, v STRING) UNIQUE KEY(id)" } else { "(id INT, v STRING) PRIMARY KEY(id)" },
    )
}

fn whole_bodies(scene: &Scene) -> usize {
    scene.server.uploads().iter().filter(|upload| upload.body_bytes == 90).count()
}

#[test]
fn ranges_upload_side_by_side_and_commit_in_order() {
    for_both_servers(|flavour| {
        let direct = scene_of(flavour, DUPLICATE);
        for (flag, scene) in [
            ("--order=auto".to_owned(), unique(flavour)),
            ("--order=auto".to_owned(), scene_of(flavour, "(id INT, v STRING REPLACE) AGGREGATE KEY(id)")),
            ("--order=file".to_owned(), scene_of(flavour, DUPLICATE)),
            (format!("--url={}", direct.server.backend_url()), direct),
        ] {
            scene.server.inject(Fault::stall_before_commit().for_label("_0"));
            let running = start(&mut scene.data(&[&flag, "--workers=4"]));
            scene.server.wait_for_stalls(1);
            wait_until(|| whole_bodies(&scene) == 4);
            scene.holds_first(0);
            scene.server.release_stalls();
            running.wait().exits(0);
            assert_eq!(scene.rows(), rows(), "{flag}");
        }
    });
}

#[test]
fn where_order_does_not_matter_no_range_waits() {
    for_both_servers(|flavour| {
        for (scene, flag) in [(scene_of(flavour, DUPLICATE), "--order=auto"), (unique(flavour), "--order=any")] {
            scene.server.inject(Fault::stall_before_commit().for_label("_0"));
            let running = start(&mut scene.data(&[flag, "--workers=4"]));
            scene.server.wait_for_stalls(1);
            wait_until(|| scene.rows().len() == 90);
            scene.server.release_stalls();
            running.wait().exits(0);
            scene.holds_all();
        }
    });
}

#[test]
fn no_range_commits_after_one_that_failed() {
    for_both_servers(|flavour| {
        let scene = unique(flavour);
        scene
            .server
            .inject(Fault::new(Point::BeforeCommit, Action::Fail("data size exceeds quota".into())).for_label("_3"));
        scene.run(&["--workers=8"]).exits(3);
        scene.holds_first(30);
        scene.run(&["--workers=8", "--resume"]).exits(0);
        assert_eq!(scene.rows(), rows());
    });
}

#[test]
fn later_ranges_make_way_when_they_hold_all_the_servers_transactions() {
    for_both_servers(|flavour| {
        let scene = unique(flavour);
        scene.server.configure(|config| config.running_transactions_max = 2);
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_0"));
        let running = start(&mut scene.data(&["--workers=3"]));
        scene.server.wait_for_stalls(1);
        wait_until(|| whole_bodies(&scene) == 2);
        scene.server.release_stalls();
        running.wait().exits(0).says("current running txns");
        assert_eq!(scene.rows(), rows());
    });
}

#[test]
fn arguments_load_in_the_order_typed_only_where_that_matters() {
    for_both_servers(|flavour| {
        for (scene, expected) in
            [(unique(flavour), &["1,changed"][..]), (scene_of(flavour, DUPLICATE), &["1,early", "1,changed", "1,full"])]
        {
            for (name, row) in [("full.csv", "1,full"), ("changes/2.csv", "1,changed"), ("changes/1.csv", "1,early")] {
                scene.write(name, lines(&[row.to_owned()]));
            }
            run(&mut scene.in_tens(&["full.csv", "changes"])).exits(0);
            assert_eq!(scene.rows(), expected);
        }
    });
}
