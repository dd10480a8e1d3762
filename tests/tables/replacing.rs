//! `--replace` on a sound cluster.

use standin::{Config, Flavour, Privilege};

use crate::kit::*;
use crate::support::{Finished, Scene};

const OLD: [&str; 3] = ["1,old", "11,old", "21,old"];

fn by_day(flavour: Flavour) -> &'static str {
    match flavour.is_doris() {
        true => "(day DATE NOT NULL, v INT) AUTO PARTITION BY RANGE (date_trunc(day, 'day')) ()",
        false => "(day DATE NOT NULL, v INT) PARTITION BY date_trunc('day', day)",
    }
}

pub fn ranges(config: impl Into<Config>) -> Scene {
    holding(config, RANGES, "VALUES (1, 'old'), (11, 'old'), (21, 'old')")
}

fn replace(scene: &Scene, content: &str, flags: &[&str]) -> Finished {
    scene.write("a.csv", content);
    scene.load(&[&["--replace", "a.csv"], flags].concat())
}

#[track_caller]
pub fn assert_holds(scene: &Scene, rows: &[&str]) {
    assert_eq!(scene.sorted_rows(), rows);
    assert_eq!(tables(&scene.server), ["t"]);
}

#[track_caller]
pub fn assert_untouched(scene: &Scene) {
    assert_holds(scene, &OLD);
}

#[test]
fn the_whole_table_gets_the_new_rows_each_time() {
    let older = [Config::doris((2, 1, 7)), Config::cloud_doris(), Config::starrocks((3, 1, 17))];
    for config in Flavour::ALL.map(Config::new).into_iter().chain(older) {
        let scene = holding(config, "id INT, v VARCHAR(20)", "VALUES (1, 'old')");
        let urls = format!("{},{}", scene.server.url(), scene.server.mysql_url());
        for flags in [&["--url", &urls][..], &["--url", &urls, "--atomic"]] {
            assert_eq!(replace(&scene, "2,new\n2,new\n", flags).exits(0).result()["LoadedRows"], 2);
            assert_holds(&scene, &["2,new", "2,new"]);
        }
    }
}

#[test]
fn only_the_named_partitions_are_replaced() {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        replace(&scene, "2,new\n", &["--replace=low,MID"]).exits(0);
        assert_holds(&scene, &["2,new", "21,old"]);
    }
}

#[test]
fn rows_outside_the_named_partitions_fail_it_whatever_the_clusters_settings() {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        scene.server.sql("SET GLOBAL enable_insert_strict = false");
        let finished = replace(&scene, "2,new\n12,new\n", &["--replace=low", "-H", "max_filter_ratio:1"]);
        assert_eq!(finished.exits(1).says("lie outside low").says("the table is unchanged").result()["LoadedRows"], 0);
        assert_untouched(&scene);

        replace(&scene, "2,new\n12,new\n", &["--replace=low", "-H", "where:id < 10"]).exits(0);
        assert_holds(&scene, &["11,old", "2,new", "21,old"]);
    }
}

#[test]
fn bad_or_empty_input_leaves_the_table_untouched() {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        replace(&scene, "2,new\nx,new\n", &[]).exits(1).says("line 2");
        replace(
            &scene,
            &format!("{}5000,new\n", "2,new\n".repeat(500)),
            &["--max-byte-per-task", "1K", "--workers", "1"],
        )
        .exits(1);
        for (content, flags) in [("", &[][..]), ("id,v\n", &[]), ("2,new\n", &["-H", "where:id > 5"])] {
            replace(&scene, content, flags).exits(1).says("no row to store");
        }
        assert_untouched(&scene);
    }
}

#[test]
fn what_cannot_replace_is_refused_before_anything_is_made() {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        for flags in [
            &["--shard", "0/2"][..],
            &["--group-commit", "sync"],
            &["--feed", "--label", "l"],
            &["-H", "partial_columns:true"],
            &["-H", "merge_type:DELETE"],
            &["-H", "columns:id,v,__op=1"],
            &["-H", "partitions:low"],
            &["--replace="],
            &["-"],
        ] {
            replace(&scene, "2,new\n", flags).exits(2).says("--replace");
        }
        scene.load(&["unloaded", "--replace", "a.csv"]).exits(2);
        replace(&scene, "2,new\n", &["--replace=lo"]).exits(1).says("it has high, low, mid");
        replace(&scene, "2,new\n", &["--url", &scene.server.backend_url()]).exits(1).says("frontend");
        replace(&scene, "2,new\n", &["--dry-run"]).exits(0);
        replace(&scene, "2,new\n", &["--dry-run", "--replace=lo"]).exits(1);
        scene.server.close_mysql_ports();
        replace(&scene, "2,new\n", &["--auto-retry-times", "1"]).exits(1).says("needs the MySQL port");
        assert_no_ddl(&scene);
        assert_untouched(&scene);

        let scene = holding(flavour, "(id INT NOT NULL, v INT) PRIMARY KEY(id)", "VALUES (1, 1)");
        replace(&scene, "id,v,__op\n1,1,1\n", &[]).exits(1).says("takes no deletes");
        assert_no_ddl(&scene);
    }
}

#[test]
fn a_missing_privilege_shows_before_the_upload() {
    use Privilege::*;
    for flavour in Flavour::ALL {
        for lacked in [Some(Create), Some(Drop), Some(Select), Some(Load), None] {
            let scene = ranges(flavour);
            scene.server.set_user("ann", "");
            let held = [Create, Drop, Select, Load].into_iter().filter(|privilege| Some(*privilege) != lacked);
            held.for_each(|privilege| scene.server.grant("ann", privilege, "d.*"));
            let urls = format!("{},{}", scene.server.url(), scene.server.mysql_url());
            let finished = replace(&scene, "2,new\n", &["-u", "ann", "--url", &urls]);
            if lacked.is_none() {
                finished.exits(0);
                continue;
            }
            finished.exits(1).says("denied").says("--replace needs to");
            assert!(scene.server.uploads().is_empty());
            assert_untouched(&scene);
        }
    }
}

#[test]
fn keys_and_sums_apply_among_the_new_rows_only() {
    for flavour in Flavour::ALL {
        for (definition, expected) in
            [("(id INT NOT NULL, v INT) UNIQUE KEY(id)", "1,3"), ("(id INT, v INT SUM) AGGREGATE KEY(id)", "1,5")]
        {
            let scene = holding(flavour, definition, "VALUES (1, 100), (2, 100)");
            replace(&scene, "1,2\n1,3\n", &[]).exits(0);
            assert_holds(&scene, &[expected]);
        }
    }
}

#[test]
fn generated_and_auto_increment_columns_work() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        let scene = holding(flavour, "v INT, id BIGINT NOT NULL AUTO_INCREMENT, next INT AS (v + 1)", "(v) VALUES (7)");
        replace(&scene, "v,id\n5,70\n", &[]).exits(0);
        assert_holds(&scene, &["5,70,6"]);

        // The table's own counter gives the ids, so later rows get others.
        replace(&scene, "v\n1\n2\n", &[]).exits(0);
        scene.load(&["a.csv"]).exits(0);
        let mut ids = scene.server.sql("SELECT id FROM d.t ORDER BY id");
        ids.dedup();
        assert_eq!(ids.len(), 4);

        scene.write("b.jsonl", "{\"v\":3}\n");
        if flavour.is_doris() {
            scene.load(&["--replace", "b.jsonl"]).exits(1).says("auto-increment");
        }
        scene.load(&["--replace", "b.jsonl", "-H", "columns:v"]).exits(0);
        assert_eq!(scene.server.sql("SELECT next FROM d.t"), [[Some("4".to_owned())]]);
    }
}

#[test]
fn automatic_partitions_are_made_or_the_table_stays_untouched() {
    const OLD_DAYS: [&str; 2] = ["2026-01-01,0", "2026-01-02,0"];
    let two_days =
        |config: Config| holding(config.clone(), by_day(config.flavour), "VALUES ('2026-01-01', 0), ('2026-01-02', 0)");
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        for rows in [&["2026-01-02,1"][..], &["2026-01-01,1", "2026-01-02,1", "2026-01-03,1"]] {
            let scene = two_days(flavour.into());
            replace(&scene, &rows.join("\n"), &[]).exits(0);
            assert_holds(&scene, rows);
        }
        let scene = two_days(flavour.into());
        let first = scene.server.sql("SHOW PARTITIONS FROM d.t")[0][1].clone().unwrap();
        replace(&scene, "2026-01-03,1\n", &[&format!("--replace={first}")]).exits(1).says("lie outside");
        let finished = replace(&scene, "2026-01-02,1\n2026-01-03,1\n", &[]);
        match flavour.is_doris() {
            true => drop(finished.exits(0)),
            false => drop(finished.exits(1).says("cannot both add")),
        }
        assert_holds(&scene, if flavour.is_doris() { &["2026-01-02,1", "2026-01-03,1"] } else { &OLD_DAYS });

        let scene = Scene::new(flavour, by_day(flavour));
        replace(&scene, "2026-01-03,1\n", &[]).exits(0);
        assert_holds(&scene, &["2026-01-03,1"]);
    }
    for config in [Config::doris((2, 1, 7)), Config::starrocks((3, 3, 0))] {
        let scene = two_days(config);
        replace(&scene, "2026-01-01,1\n2026-01-02,1\n2026-01-03,1\n", &[]).exits(1).says("need a new partition");
        assert_holds(&scene, &OLD_DAYS);
    }
}

#[test]
fn a_label_replaces_once_and_is_not_used_up_by_a_failure() {
    for flavour in Flavour::ALL {
        let scene = ranges(flavour);
        replace(&scene, "12,new\n", &["--label", "may", "--replace=low"]).exits(1);
        replace(&scene, "2,new\n", &["--label", "may", "--replace=low"]).exits(0);
        scene.server.sql("INSERT INTO d.t VALUES (3, 'later')");
        scene.load(&["a.csv", "--label", "may", "--replace=low"]).exits(1).says("already been loaded");
        scene.load(&["a.csv", "--label", "may", "--replace=low", "--resume"]).exits(0);
        assert_holds(&scene, &["11,old", "2,new", "21,old", "3,later"]);
    }
}

#[test]
fn one_command_creates_the_table_or_replaces_its_rows() {
    on_each_empty(|scene| {
        replace(scene, "id,v\n1,a\n", &["--create-table"]).exits(0);
        replace(scene, "id,v\n2,b\n", &["--create-table"]).exits(0);
        assert_holds(scene, &["2,b"]);
    });
}
