//! `--follow` and `--flush-every`: records arrive while their source is still being written.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use standin::{Action, Flavour, Point};
use streamloader::{Client, Config};

use crate::kit::*;
use crate::support::{Running, Scene, lines, numbered_rows, sorted, start};

fn follow(scene: &Scene, arguments: &[&str]) -> Running {
    let flags = ["--label=feed", "--follow", "--flush-every=0.02", "--auto_retry_interval=0"];
    start(&mut scene.command(&[&flags, arguments].concat()))
}

#[test]
fn a_signal_sends_the_whole_records_that_are_there_and_exits_0() {
    on_both_servers(|scene| {
        let logs = ["a", "b"].map(|name| scene.write(format!("logs/{name}.csv"), "id,v\n"));
        append(&logs[0], lines(&rows()[..10]));
        let running = follow(scene, &["--flush-every=3600", "logs"]);
        wait_until(|| scene.rows().len() == 10);
        append(&logs[0], lines(&rows()[10..50]) + "200,unfinis");
        append(&logs[1], lines(&rows()[50..]));
        running.signal(libc::SIGTERM);
        assert_eq!(running.wait().exits(0).result()["LoadedRows"], 100);
        scene.holds_all();
        assert_eq!(scene.server.commits().len(), 2, "one flush is one request");
    });
}

#[test]
fn it_outlives_a_cluster_that_is_down() {
    on_both_servers(|scene| {
        let (is_down, refused) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
        let (down, count) = (is_down.clone(), refused.clone());
        scene.server.set_hook(move |_| match down.load(SeqCst) {
            true => (count.fetch_add(1, SeqCst), Action::HangUp).1,
            false => Action::Proceed,
        });
        let log = scene.write("app.log", lines(&rows()[..10]));
        let running = follow(scene, &["--auto_retry_times=1", "app.log"]);
        wait_until(|| scene.rows().len() == 10);
        is_down.store(true, SeqCst);
        append(&log, lines(&rows()[10..50]));
        wait_until(|| refused.load(SeqCst) > 3);
        fs::rename(&log, scene.path("app.log.1")).unwrap();
        append(&log, lines(&rows()[50..]));
        is_down.store(false, SeqCst);
        wait_until(|| scene.rows().len() >= 100);
        running.signal(libc::SIGINT);
        running.wait().exits(0).says("trying again");
        scene.holds_all();
    });
}

#[test]
fn a_wrong_password_or_a_bad_record_ends_it() {
    on_both_servers(|scene| {
        follow(scene, &["-p", "wrong", "data.csv"]).wait().exits(1);
        let running = follow(scene, &["data.csv"]);
        wait_until(|| scene.rows().len() == 100);
        append(&scene.path("data.csv"), "1,2,3\n");
        running.wait().exits(3).says("data.csv line 101");
        scene.holds_all();
    });
}

#[test]
fn it_notices_that_the_table_has_changed() {
    on_both_servers(|scene| {
        let (text, json) =
            (scene.write("logs/a.csv", "1,tea\n"), scene.write("logs/b.jsonl", "{\"id\":2,\"v\":\"rice\"}\n"));
        let running = follow(scene, &["logs"]);
        wait_until(|| scene.rows().len() == 2);
        scene.server.sql("DROP TABLE d.t");
        scene.server.create_table("d.t", "(id INT, note STRING, v STRING) DUPLICATE KEY(id)");
        append(&text, "3,salt\n");
        append(&json, "{\"id\":4,\"v\":\"oil\",\"note\":\"new\"}\n");
        wait_until(|| scene.rows().len() == 2);
        running.signal(libc::SIGTERM);
        running.wait().exits(0).says("columns have changed");
        assert_eq!(scene.sorted_rows(), ["3,\\N,salt", "4,new,oil"]);
    });
}

#[test]
fn each_record_of_a_rotating_log_lands_once_however_often_the_loader_is_killed() {
    on_both_servers(|scene| {
        let (all, log) = (numbered_rows(3000), scene.write("logs/app.log", ""));
        thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for (generation, part) in all.chunks(500).enumerate() {
                    for bytes in lines(part).as_bytes().chunks(97) {
                        append(&log, bytes);
                        thread::sleep(Duration::from_millis(8));
                    }
                    fs::rename(&log, scene.path(format!("logs/app.log.{generation}"))).unwrap();
                }
            });
            for pause in (1..).map(|round| round * 37 % 300).take_while(|_| !writer.is_finished()) {
                let running = follow(scene, &["-H", "column_separator:,", "--max_byte_per_task=500", "logs"]);
                thread::sleep(Duration::from_millis(pause));
                running.signal(libc::SIGKILL);
                let killed = running.wait();
                assert_eq!(killed.code, None, "{killed}");
            }
        });
        scene.load(&["--label=feed", "--feed", "-H", "column_separator:,", "--max_byte_per_task=500", "logs"]).exits(0);
        assert!(scene.sorted_rows() == sorted(all));
    });
}

#[test]
fn the_library_follows_until_its_hook_says_so_and_its_ledger_stays_small() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let mut config = Config::new([scene.server.url()], "d", "t");
    (config.label, config.state_dir) = (Some("feed".into()), Some(scene.path("state")));
    (config.follow, config.flush_every) = (true, Duration::from_millis(1));
    let is_over = Arc::new(AtomicBool::new(false));
    let hook = is_over.clone();
    let client = Client::new(config).unwrap().cancel_when(move || hook.load(SeqCst));
    let (all, log) = (numbered_rows(150), scene.write("app.csv", ""));
    let (report, most_lines) = thread::scope(|scope| {
        let following = scope.spawn(|| client.load_paths([&log]));
        let mut most_lines = 0;
        for (index, row) in all.iter().enumerate() {
            append(&log, format!("{row}\n"));
            wait_until(|| scene.rows().len() > index || following.is_finished());
            most_lines = most_lines.max(scene.ledger().text().lines().count());
        }
        is_over.store(true, SeqCst);
        (following.join().unwrap().unwrap(), most_lines)
    });
    assert_eq!((report.loaded_rows, report.ranges, scene.rows()), (150, 150, all));
    assert!(most_lines < 300 && scene.ledger().entries().len() == 5, "{most_lines}");
}

#[test]
fn an_append_that_is_caught_between_its_time_and_its_size_does_not_stop_a_feed() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let (log, is_halfway) = (scene.write("app.csv", "1,tea\n"), Arc::new(AtomicBool::new(false)));
    let (path, halfway, first) = (log.clone(), is_halfway.clone(), Once::new());
    scene.server.set_hook(move |event| {
        if event.point == Point::BeforeContinue {
            first.call_once(|| {
                make_old(&path, 1);
                halfway.store(true, SeqCst);
            });
        }
        Action::Proceed
    });
    let mut config = Config::new([scene.server.url()], "d", "t");
    (config.feed, config.label, config.state_dir) = (true, Some("feed".into()), Some(scene.path("state")));
    // The hook is called once more when the batch has failed.
    let path = log.clone();
    let client = Client::new(config).unwrap().on_progress(move |_| {
        if is_halfway.swap(false, SeqCst) {
            append(&path, "2,rice\n");
        }
    });
    client.load_paths([&log]).unwrap();
    client.load_paths([&log]).unwrap();
    assert_eq!(scene.rows(), ["1,tea", "2,rice"]);
}

#[test]
fn the_whole_records_of_a_slow_pipe_do_not_wait_for_more() {
    let cases: [[Vec<u8>; 3]; 4] = [
        ["1,a\n2,", "b\n", "3,c"].map(Vec::from),
        ["id,v\n1,a\n", "2,\"b\"\n3,\"", "c\"\n"].map(Vec::from),
        [r#"[{"id":1,"v":"a"},{"id""#, r#":2,"v":"b"}"#, r#",{"id":3,"v":"c"}]"#].map(Vec::from),
        ["1,a\n", "2,b\n", "3,c\n"].map(gzip),
    ];
    for parts in cases {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let mut running = start(scene.command(&["--flush-every=0.05", "-"]).stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        for (index, part) in parts.iter().enumerate() {
            wait_until(|| scene.rows().len() == index);
            stdin.write_all(part).unwrap();
        }
        drop(stdin);
        running.wait().exits(0);
        assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
    }
}

#[test]
fn an_array_that_a_pipe_leaves_open_after_a_flush_is_an_error() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let mut running = start(scene.command(&["--flush-every=0.05", "-"]).stdin(Stdio::piped()));
    running.child.stdin.as_ref().unwrap().write_all(br#"[{"id":1,"v":"a"},{"id":2,"v":"b"}"#).unwrap();
    wait_until(|| scene.rows().len() == 2);
    drop(running.child.stdin.take());
    running.wait().exits(3).says("never closes");
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_sends_the_whole_records_that_a_slow_pipe_has_delivered_unless_the_load_is_atomic() {
    use std::os::fd::AsRawFd;
    for (flag, code, loaded) in [("--flush-every=3600", 3, 100), ("--atomic", 1, 0)] {
        let scene = Scene::new(Flavour::Doris, DUPLICATE);
        let mut running = start(scene.command(&[flag, "-"]).stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        stdin.write_all((lines(&rows()) + "200,unfinis").as_bytes()).unwrap();
        wait_until(|| {
            let mut unread = 1;
            // SAFETY: the descriptor is open, and the call writes one integer.
            unsafe { libc::ioctl(stdin.as_raw_fd(), libc::FIONREAD, &mut unread) };
            unread == 0
        });
        running.signal(libc::SIGTERM);
        running.wait().exits(code).says("interrupted");
        scene.holds_first(loaded);
    }
}

#[test]
fn with_rejects_the_ratio_covers_all_that_a_slow_pipe_has_delivered() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let flags = ["--flush-every=0.05", "--rejects=bad.jsonl", "-H", "max_filter_ratio:0.01", "-"];
    let mut running = start(scene.command(&flags).stdin(Stdio::piped()));
    let mut stdin = running.child.stdin.take().unwrap();
    let mut send = |text: &str| {
        stdin.write_all(text.as_bytes()).unwrap();
        // The loader hears of a commit a moment after the table shows it.
        thread::sleep(Duration::from_millis(500));
    };
    send(&lines(&rows()));
    wait_until(|| scene.rows().len() == 100);
    for text in ["", "x,bad\n", "200,good\n", "y,bad\n"] {
        send(text);
    }
    drop(stdin);
    running.wait().exits(3).says("line 103").says("loaded before: 1 of 102");
    assert_eq!(scene.rows().len(), 101);
}

#[test]
fn a_log_that_comes_and_is_rotated_during_an_outage_is_loaded() {
    let scene = Scene::new(Flavour::Doris, DUPLICATE);
    let (is_down, refused) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
    let (down, count) = (is_down.clone(), refused.clone());
    scene.server.set_hook(move |_| match down.load(SeqCst) {
        true => (count.fetch_add(1, SeqCst), Action::HangUp).1,
        false => Action::Proceed,
    });
    let log = scene.write("app.log", "1,tea\n");
    let running = follow(&scene, &["--auto_retry_times=1", "app.log"]);
    wait_until(|| refused.load(SeqCst) > 0);
    rename(&scene, "app.log", "app.log.1");
    append(&log, "2,rice\n");
    is_down.store(false, SeqCst);
    wait_until(|| scene.rows().contains(&"2,rice".to_owned()));
    running.signal(libc::SIGINT);
    running.wait().exits(0);
    assert_eq!(scene.rows(), ["1,tea", "2,rice"]);
}
