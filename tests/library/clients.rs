//! What a `Config` says, and what clones of a client share.

use std::collections::HashSet;
use std::thread;

use standin::{Fault, Flavour, Privilege};
use streamloader::{Client, Config, Error, Format, Report};

use crate::setup::{BOTH, assert_says, client, client_with, scene};
use crate::support::{lines, numbered_rows, sorted};

#[test]
fn each_typed_format_gives_the_same_rows() {
    let csv =
        |separator: &str, delimiter: &str| Format::Csv { separator: separator.into(), delimiter: delimiter.into() };
    let cases = [
        (Format::Auto, "1\ta b\n2\tc\n"),
        (Format::csv(","), "1,\"a b\"\r\n2,c"),
        (Format::csv("\t"), "1\ta b\n2\tc\n"),
        (Format::csv("§"), "1§a b\n2§c\n"),
        (Format::csv(r"\x"), "1\\xa b\n2\\xc\n"),
        (csv("||", "\r\n"), "1||a b\r\n2||c\r\n"),
        (csv("\x01", "\x02"), "1\x01a b\x022\x01c\x02"),
        (Format::JsonLines, "{\"id\":1,\"v\":\"a b\"}\n{\"v\":\"c\",\"id\":2}"),
        (Format::JsonArray, "[{\"id\":1,\"v\":\"a b\"},\n {\"id\":2,\"v\":\"c\"}]"),
    ];
    for flavour in Flavour::ALL {
        for (format, text) in &cases {
            let scene = scene(flavour);
            let loaded = client_with(&scene, |config| config.format = format.clone()).load_bytes(text.as_bytes());
            assert_eq!(scene.rows(), ["1,a b", "2,c"], "{flavour:?} {format:?} {loaded:?}");
        }
    }
}

#[test]
fn the_login_and_free_form_options_reach_the_server() {
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.server.set_user("ana", "p@ss:/word");
        scene.server.grant("ana", Privilege::Load, "d.t");
        let client = client_with(&scene, |config| {
            (config.user, config.password) = (Some("ana".into()), Some("p@ss:/word".into()));
            config.options = vec![("columns".into(), "v,id".into()), ("where".into(), "id > 1".into())];
        });

        let report = client.load_bytes(b"a,1\nb,2\n").unwrap();

        assert_eq!(scene.rows(), ["2,b"]);
        assert_eq!((report.total_rows, report.loaded_rows, report.unselected_rows), (2, 1, 1));
        assert!(!format!("{client:?}{report:?}").contains("p@ss"));
    }
}

#[test]
fn invalid_settings_are_refused_before_any_request() {
    type Change = fn(&mut Config);
    let cases: [(Change, &str); 6] = [
        (|config| config.endpoints.clear(), "no server"),
        (|config| config.label = Some("a b".into()), "the label 'a b'"),
        (|config| config.label_prefix = Some("é".into()), "the label 'é'"),
        (|config| config.workers = 0, "above 0"),
        (|config| config.format = Format::csv(""), "separator"),
        (|config| config.options.push(("column_sepatator".into(), ",".into())), "column_separator"),
    ];
    let scene = scene(Flavour::Doris);
    for (change, words) in cases {
        let mut config = Config::new([scene.server.url()], "d", "t");
        change(&mut config);
        let Err(Error::Config(problem)) = Client::new(config) else { panic!("not refused: {words}") };
        assert_says(problem, words);
    }
    assert!(scene.server.requests().is_empty());
}

#[test]
fn a_label_loads_once_and_a_prefix_starts_a_new_label_each_time() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let prefixed = client_with(&scene, |config| config.label_prefix = Some("app".into()));
        let labelled = client_with(&scene, |config| config.label = Some("monday".into()));

        let ids = [b"1,a\n", b"2,b\n"].map(|batch| prefixed.load_bytes(batch).unwrap().label.unwrap());
        labelled.load_bytes(b"3,c\n").unwrap();
        let again = [labelled.load_bytes(b"4,d\n"), prefixed.with_label("monday").unwrap().load_bytes(b"5,e\n")];

        assert!(ids[0] != ids[1] && ids.iter().all(|id| id.starts_with("app_")), "{ids:?}");
        assert_eq!(scene.server.committed_labels(), [&ids[0], &ids[1], "monday"].map(|id| format!("{id}_0")));
        again.into_iter().for_each(|refused| assert_says(refused.unwrap_err(), "already been loaded"));
        assert_eq!(scene.rows(), ["1,a", "2,b", "3,c"]);
    }
}

#[test]
fn many_threads_share_one_client_and_lose_nothing_to_faults() {
    fn is_shareable<T: Send + Sync + Clone + 'static>() {}
    is_shareable::<(Client, Config, Report, Error)>();

    let rows = numbered_rows(3200);
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.server.inject(Fault::lose_reply_after_commit().after(20).times(5));
        scene.server.inject(Fault::hang_up_before_commit().after(60).times(5));
        let client = client(&scene);

        thread::scope(|scope| {
            for share in rows.chunks(200) {
                let client = client.clone();
                scope.spawn(move || {
                    for batch in share.chunks(20) {
                        assert_eq!(client.load_bytes(lines(batch).as_bytes()).unwrap().loaded_rows, 20);
                    }
                });
            }
        });

        assert_eq!(scene.sorted_rows(), sorted(rows.clone()));
        assert_eq!(scene.server.faults_pending(), 0);
    }
}

#[test]
fn after_the_first_load_a_small_one_is_one_request_on_the_same_connection() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        let client = client(&scene);
        client.load_bytes(b"1,a\n").unwrap();
        let before = scene.server.requests().len();

        client.load_bytes(b"2,b\n").unwrap();
        client.clone().load_reader(&b"3,c\n"[..]).unwrap();
        client.with_label("four").unwrap().load_rows([serde_json::json!({"id": 4, "v": "d"})]).unwrap();
        client.load_paths([scene.write("a.csv", "5,e\n")]).unwrap();

        let later = &scene.server.requests()[before..];
        assert_eq!(later.len(), 4, "{flavour:?} {later:#?}");
        assert_eq!(scene.server.uploads().iter().map(|upload| upload.connection).collect::<HashSet<_>>().len(), 1);
        assert_eq!(scene.rows(), ["1,a", "2,b", "3,c", "4,d", "5,e"]);
    }
}

#[test]
fn a_table_that_is_mended_after_a_failure_is_seen_at_once() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let client = client(&scene);
        client.load_bytes(b"1,a,x\n").unwrap_err();
        scene.server.sql("DROP TABLE d.t");
        scene.server.create_table("d.t", "id INT, v STRING, w STRING");

        client.load_bytes(b"w,v,id\nx,a,1\n").unwrap();

        assert_eq!(scene.rows(), ["1,a,x"]);
    }
}
