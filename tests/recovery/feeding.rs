//! `--feed`: each run loads what is new.

use std::fs;

use standin::{Fault, Flavour};

use crate::kit::*;
use crate::support::{Scene, lines, run, start};

#[test]
fn each_file_of_a_drop_directory_is_loaded_once_whatever_its_name_and_format() {
    on_both_servers(|scene| {
        fs::create_dir(scene.path("drop")).unwrap();
        feeds(scene, "drop", 0);
        scene.write("drop/m.csv", format!("id,v\n{}", lines(&rows()[..20])));
        feeds(scene, "drop", 20);
        feeds(scene, "drop", 0);
        scene.write("drop/a.csv.gz", gzip(lines(&rows()[20..40])));
        scene.write("drop/z.json", format!("[{}]", objects(&rows()[40..60]).join(",")));
        scene.write("drop/deep/b.jsonl", lines(&objects(&rows()[60..80])));
        scene.write("drop/c.csv.part", lines(&rows()[80..]));
        scene.write("drop/empty.csv", "");
        feeds(scene, "drop", 60);
        scene.forget();
        fs::remove_file(scene.path("drop/m.csv")).unwrap();
        rename(scene, "drop/z.json", "drop/z.done.json");
        rename(scene, "drop/c.csv.part", "drop/c.csv");
        feeds(scene, "drop", 20);

        for name in ["a.csv.gz", "z.done.json", "deep/b.jsonl", "c.csv"] {
            spoil_unnoticeably(&scene.path("drop").join(name));
        }
        feeds(scene, "drop", 0);
        scene.holds_all();
    });
}

#[test]
fn what_is_appended_is_loaded_up_to_its_last_whole_record() {
    let all = &rows()[..12];
    let quoted: Vec<String> = all.iter().map(|row| format!("{},\"{}\"", &row[..3], &row[4..])).collect();
    let utf16 = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pretty = objects(all).iter().map(|object| object.replace(',', ",\n ")).collect::<Vec<_>>();
    let contents: [Vec<u8>; 7] = [
        lines(all).into(),
        format!("id,v\r\n{}\r\n", quoted.join("\r\n")).into(),
        lines(&objects(all)).into(),
        lines(&pretty).into(),
        format!("[{}]\n[{}]", objects(&all[..6]).join(",\n"), objects(&all[6..]).join(",")).into(),
        utf16(lines(all)),
        all.chunks(4).flat_map(|part| gzip(lines(part))).collect(),
    ];
    for (index, content) in contents.iter().enumerate() {
        let scene = scene_of([Flavour::Doris, Flavour::StarRocks][index % 2], DUPLICATE);
        for part in content.chunks(content.len() / 14 + 1) {
            append(&scene.path("log"), part);
            feed(&scene, &["log"]).exits(0);
            assert!(all.starts_with(&scene.rows()), "{index}: {:?}", scene.rows());
        }
        assert_eq!(scene.rows(), all, "{index}");
    }
}

#[test]
fn an_unfinished_last_line_waits_for_five_minutes() {
    on_both_servers(|scene| {
        let log = scene.write("log", "1,tea\n2,rice");
        feeds(scene, "log", 1).says("log: its last record is unfinished");
        feeds(scene, "log", 0).says("five minutes");
        make_old(&log, SETTLED);
        feeds(scene, "log", 1);
        append(&log, "\n3,salt\n4,so");
        make_old(&log, SETTLED);
        feeds(scene, "log", 2);

        append(&log, "up\n5,oil\n");
        let stopped = feed(scene, &["log"]).exits(3).says("has since gone on with 'up'");
        assert!(!stopped.stderr.contains("--rejects"), "{stopped}");
        feeds(scene, "log", 1);
        assert_eq!(scene.rows(), ["1,tea", "2,rice", "3,salt", "4,so", "5,oil"]);
    });
}

#[test]
fn a_cut_off_compressed_file_waits_and_then_fails() {
    on_both_servers(|scene| {
        let whole = gzip(lines(&rows()[10..]));
        scene.write("drop/a.csv", lines(&rows()[..10]));
        let cut = scene.write("drop/b.csv.gz", &whole[..whole.len() - 20]);
        feeds(scene, "drop", 10).says("b.csv.gz: it may be cut off");
        make_old(&cut, SETTLED);
        feed(scene, &["drop"]).exits(3).says("b.csv.gz");
        scene.write("drop/b.csv.gz", whole);
        feeds(scene, "drop", 90);
        scene.holds_all();
    });
}

#[test]
fn a_rotated_log_is_loaded_to_its_end_before_its_successor() {
    type Rotate = fn(&Scene);
    let ways: [Rotate; 3] = [
        |scene| rename(scene, "logs/app.log", "logs/app.log.1"),
        |scene| {
            make_old(&scene.write("logs/app-1.log.gz", gzip(fs::read(scene.path("logs/app.log")).unwrap())), 1);
            fs::remove_file(scene.path("logs/app.log")).unwrap();
        },
        |scene| {
            make_old(&scene.write("logs/app.log.1", fs::read(scene.path("logs/app.log")).unwrap()), 1);
            scene.write("logs/app.log", "");
        },
    ];
    for (index, rotate) in ways.iter().enumerate() {
        for source in ["logs", "logs/app.log"] {
            let scene = Scene::new(Flavour::Doris, "(id INT, v STRING) UNIQUE KEY(id)");
            let log = scene.write("logs/app.log", lines(&rows()[..30]));
            feeds(&scene, source, 30);
            append(&log, lines(&rows()[30..50]));
            rotate(&scene);
            append(&log, lines(&rows()[50..90]));
            assert_eq!(feeds(&scene, source, 60).stderr.contains("truncated in place"), index == 2);
            append(&log, lines(&rows()[90..]));
            feeds(&scene, source, 10);
            assert_eq!(scene.server.commits().into_iter().flat_map(|commit| commit.rows).collect::<Vec<_>>(), rows());
        }
    }
}

#[test]
fn a_copy_is_a_new_file_while_the_original_is_there() {
    on_both_servers(|scene| {
        scene.write("drop/a.csv", "1,tea\n");
        feeds(scene, "drop", 1);
        scene.write("drop/b.csv", "1,tea\n");
        feeds(scene, "drop", 1);
        // This is how a rotation by copying begins.
        let copy = scene.write("drop/a.csv.1", "1,tea\n");
        feeds(scene, "drop", 0).says("may be being rotated");
        make_old(&copy, SETTLED);
        feed(scene, &["drop"]).exits(3).says("a.csv.1: it repeats drop/a.csv");
        rename(scene, "drop/a.csv.1", "drop/c.csv");
        feeds(scene, "drop", 1);
    });
}

#[test]
fn a_rewritten_file_stops_the_feed_until_it_is_renamed() {
    for (content, words) in [("1,TEA\n2,rice\n3,salt\n", "was rewritten"), ("3,salt\n", "truncated in place")] {
        on_both_servers(|scene| {
            scene.write("drop/a.csv", "1,tea\n2,rice\n");
            feeds(scene, "drop", 2);
            scene.write("drop/a.csv", content);
            feed(scene, &["drop"]).exits(3).says("drop/a.csv").says(words);
            assert_eq!(scene.rows().len(), 2);
            rename(scene, "drop/a.csv", "drop/b.csv");
            feeds(scene, "drop", content.lines().count());
        });
    }
}

#[test]
fn where_the_last_row_wins_files_load_in_the_order_they_arrived() {
    let scene = Scene::new(Flavour::StarRocks, "(id INT, v STRING) PRIMARY KEY(id)");
    for (name, age) in [("m", 30), ("z", 20), ("a", 10)] {
        make_old(&scene.write(format!("drop/{name}.csv"), format!("1,{name}\n")), age);
    }
    feeds(&scene, "drop", 3);
    assert_eq!((scene.rows(), scene.server.commits().len()), (vec!["1,a".to_owned()], 1));
}

#[test]
fn a_bad_file_can_be_mended_or_removed() {
    on_both_servers(|scene| {
        let many: Vec<String> = (100_000..140_000).map(|id| format!("{id},v")).collect();
        let flags = ["--max_byte_per_task=90000", "--workers=1", "drop"];
        scene.write("drop/a.csv", lines(&many).replace("135000,v", "135000,v,extra"));
        feed(scene, &flags).exits(3).says("a.csv line 35001");
        scene.write("drop/a.csv", lines(&many));
        feed(scene, &flags).exits(0);
        assert!(scene.rows() == many);

        scene.write("drop/b.csv", "1,one\n");
        scene
            .server
            .inject(Fault::new(standin::Point::BeforeCommit, standin::Action::Fail("data size exceeds quota".into())));
        feed(scene, &flags).exits(3);
        fs::remove_file(scene.path("drop/b.csv")).unwrap();
        scene.write("drop/c.csv", "2,two\n");
        feed(scene, &flags).exits(0).says("b.csv has gone before all of it was loaded");
        assert_eq!(scene.rows()[many.len()..], ["2,two"]);
    });
}

#[test]
fn with_rejects_the_ratio_covers_the_whole_feed() {
    on_both_servers(|scene| {
        let flags = ["--rejects=drop/bad.jsonl", "-H", "max_filter_ratio:0.02", "drop"];
        let log = scene.write("drop/log.csv", lines(&rows()));
        feed(scene, &flags).exits(0);
        for (bad, code) in [("1,2,3", 0), ("4,5,6", 0), ("7,8,9", 3)] {
            append(&log, format!("{bad}\n"));
            feed(scene, &flags).exits(code);
        }
        append(&log, lines(&rows()));
        feed(scene, &flags).exits(0);
        let rejects = fs::read_to_string(scene.path("drop/bad.jsonl")).unwrap();
        let line = |reject: &str| serde_json::from_str::<serde_json::Value>(reject).unwrap()["line"].as_u64().unwrap();
        assert_eq!((rejects.lines().map(line).collect(), scene.rows().len()), (vec![101, 102, 103], 200));
    });
}

#[test]
fn a_file_that_has_gone_is_forgotten_after_thirty_days() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let path = scene.write("drop/a.csv", "1,tea\n");
    feeds(&scene, "drop", 1);
    for (days, loaded) in [(29, 0), (31, 1)] {
        fs::remove_file(&path).unwrap();
        feeds(&scene, "drop", 0);
        (0..days).for_each(|_| scene.ledger().age());
        scene.write(format!("drop/{days}.csv"), format!("{days},day\n"));
        feeds(&scene, "drop", 1);
        scene.write("drop/a.csv", "1,tea\n");
        feeds(&scene, "drop", loaded);
    }
}

#[test]
fn a_feed_is_refused_where_it_could_not_load_exactly_once() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    for (flag, words) in [
        ("--atomic", "--atomic"),
        ("--shard=0/2", "--shard"),
        ("--group-commit=sync", "group commit"),
        ("--state-dir=data.csv/state", "ledger on disk"),
        ("-", "need files"),
    ] {
        feed(&scene, &[flag, "data.csv"]).exits(2).says(words);
    }
    scene.load(&["--feed", "data.csv"]).exits(2).says("--label");
    assert_eq!(feed(&scene, &["--dry-run", "data.csv"]).exits(0).result()["TotalRows"], 100);
    scene.holds_first(0);

    scene.stop_at(3, &["--label=feed", "--feed"]);
    run(scene.bare(&["unloaded"]).args(scene.data(&["--label=feed"]).get_args())).exits(2).says("a feed has no rest");
    fs::remove_dir_all(scene.path("state")).unwrap();
    scene.run(&["--label=feed", "--feed"]).exits(3).says("feed_0 to feed_2");
    scene.holds_first(30);
}

#[test]
fn files_that_begin_alike_are_told_apart_when_they_are_put_aside_after_loading() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let content = |number: usize| format!("1,{}\n2,file {number}\n", "x".repeat(5000));
    for round in 0..3 {
        let numbers = 40 * round..40 * (round + 1);
        numbers.clone().for_each(|number| drop(scene.write(format!("drop/orders.{number}.csv"), content(number))));
        feeds(&scene, "drop/*.csv*", 80);
        for number in numbers {
            let name = format!("drop/orders.{number}.csv");
            fs::remove_file(scene.path(&name)).unwrap();
            match number % 3 {
                0 => drop(scene.write(format!("drop/orders.{number}.done"), content(number))),
                1 => drop(scene.write(format!("drop/done-{number}.csv.gz"), gzip(content(number)))),
                _ => {}
            }
        }
    }
    feeds(&scene, "drop/*.csv*", 0);
    assert_eq!(scene.rows().len(), 240);
}

#[test]
fn a_log_that_is_truncated_while_it_is_sent_is_finished_from_its_copy() {
    on_both_servers(|scene| {
        // Long enough to be read in several windows.
        let all: Vec<String> = (100..500).map(|id| format!("{id},{}", "v".repeat(50_000))).collect();
        let log = scene.write("logs/app.log", lines(&all));
        scene.server.inject(Fault::stall_before_continue());
        let running = start(&mut scene.command(&["--label=feed", "--feed", "logs"]));
        scene.server.wait_for_stalls(1);
        fs::copy(&log, scene.path("logs/app.log.1")).unwrap();
        fs::write(&log, "500,new\n").unwrap();
        scene.server.release_stalls();
        running.wait().exits(0);
        assert!(scene.sorted_rows() == [all, vec!["500,new".to_owned()]].concat());
    });
}

#[test]
fn a_path_that_has_never_led_to_a_file_is_an_error() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    for source in ["dorp", "dorp/*.csv", "app.log"] {
        feed(&scene, &[source]).exits(1).says("it does not exist, and this feed knows no file from there");
    }
    feeds(&scene, "*.log", 0);
    scene.write("drop/a.csv", "1,tea\n");
    scene.write("app.log", "2,rice\n");
    feed(&scene, &["dorp", "drop", "app.log"]).exits(3).says("dorp: it does not exist");
    assert_eq!(scene.rows().len(), 2);
    fs::remove_dir_all(scene.path("drop")).unwrap();
    rename(&scene, "app.log", "app.log.1");
    (0..2).for_each(|_| drop(feed(&scene, &["drop", "app.log"]).exits(0)));
}

#[test]
fn a_file_dated_in_the_future_has_not_settled() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let path = scene.write("drop/a.csv", "1,tea\n2,ri");
    let ahead = std::time::SystemTime::now() + std::time::Duration::from_secs(600);
    fs::File::open(path).unwrap().set_modified(ahead).unwrap();
    feeds(&scene, "drop", 1).says("its last record is unfinished");
}

#[test]
fn a_feed_passes_over_its_own_log() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    scene.write("drop/load-2027-01-04T10-00-00.000.log", "time=2027-01-04 level=info msg=loaded\n");
    for id in 1..3 {
        scene.write(format!("drop/load-{id}.csv"), format!("{id},tea\n"));
        feed(&scene, &["--log-filename=drop/load.log", "drop"]).exits(0);
    }
    assert_eq!(scene.rows(), ["1,tea", "2,tea"]);
}

#[test]
fn a_feed_over_its_ratio_is_given_advice_that_it_can_take() {
    let scene = scene_of(Flavour::Doris, DUPLICATE);
    let flags = ["--rejects=bad.jsonl", "-H", "max_filter_ratio:0.01", "data.csv"];
    feed(&scene, &flags).exits(0);
    append(&scene.path("data.csv"), "x,a\n".repeat(20));
    let stopped = feed(&scene, &flags).exits(3).says("max_filter_ratio covers all that has been loaded; raise it");
    let stopped = stopped.says("loaded before: 0 of 100").says("0 rows are known to be loaded by this run");
    assert!(!stopped.stderr.contains("--atomic") && !stopped.stderr.contains("add --rejects"), "{stopped}");
    let stopped = feed(&scene, &flags[1..]).exits(3);
    assert!(!stopped.stderr.contains("--atomic"), "{stopped}");
    feed(&scene, &["--rejects=bad.jsonl", "-H", "max_filter_ratio:0.2", "data.csv"]).exits(0);
    scene.holds_all();
}
