//! `streamloader sql`: statements, scripts and their output.

use serde_json::json;
use standin::{Action, Fault, Flavour, Node, Point, Privilege};

use crate::setup::{BOTH, assert_says, command, json_lines, scene};
use crate::support::{BINARY, Finished, Scene, run};

const BROKER_LOAD: &str = "LOAD LABEL d.day_1 (DATA INFILE('s3://b/*') INTO TABLE t) WITH S3 ('s3.region' = 'north')";

fn sql(scene: &Scene, script: &str) -> Finished {
    command(scene, &["sql", script])
}

#[test]
fn a_script_on_standard_input_sets_up_a_database_and_its_user() {
    let scene = scene(standin::Config { default_replicas: 1, ..Flavour::Doris.into() });
    let script = "\u{feff}-- the shop; all of it\r\nCREATE DATABASE `my-shop`;\r\nUSE `my-shop`;;\n\
        CREATE TABLE notes (id INT, /* ; */ note STRING);\n\
        CREATE USER ana IDENTIFIED BY 'a;b'; GRANT SELECT_PRIV ON `my-shop`.* TO ana;\n\
        INSERT INTO notes VALUES (1, 'it''s; -- fine'), (2, \"北京\") # the end;";

    assert_eq!(scene.load_stdin(&["sql", "-"], script).exits(0).text(), "");

    let as_ana = command(&scene, &["sql", "-u", "ana", "-p", "a;b", "SELECT note FROM `my-shop`.notes"]).exits(0);
    assert_eq!(json_lines(&as_ana), [json!({"note": "it's; -- fine"}), json!({"note": "北京"})]);
}

#[test]
fn the_database_of_the_flag_can_be_created_by_the_script() {
    for flavour in Flavour::ALL {
        let scene = scene(standin::Config { default_replicas: 1, ..flavour.into() });
        let script = "CREATE DATABASE fresh; CREATE TABLE t (id INT) DISTRIBUTED BY HASH(id); INSERT INTO t VALUES (7)";

        scene.load(&["sql", "--db=fresh", script]).exits(0);

        assert_eq!(scene.server.rows("fresh.t"), ["7"]);
    }
}

#[test]
fn piped_rows_are_json_lines_in_the_order_of_the_columns() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        scene.server.sql("INSERT INTO d.t VALUES (1, 'a\"b'), (2, NULL)");

        let finished = sql(&scene, "SELECT v, id FROM t; SELECT id FROM t WHERE id > 5; SHOW TABLES").exits(0);

        assert!(finished.text().starts_with("{\"v\":\"a\\\"b\",\"id\":1}\n{\"v\":null,\"id\":2}\n"), "{finished}");
        assert_eq!(json_lines(&finished)[2].as_object().unwrap().values().collect::<Vec<_>>(), ["t"]);
    }
}

#[test]
fn long_numbers_keep_every_digit() {
    let scene = scene(Flavour::Doris);
    let reply = r#"{"code":0,"data":{"type":"result_set","meta":[{"name":"a","type":"DECIMAL"},
        {"name":"b","type":"LARGEINT"},{"name":"c","type":"DOUBLE"},{"name":"d","type":"BIGINT"}],
        "data":[[12345678901234567890.10,170141183460469231731687303715884105727,0.1,-9223372036854775808]]}}"#;
    scene.server.inject(Fault::new(Point::Sql, Action::Reply(200, reply.to_owned())));

    let expected = json!({"a": "12345678901234567890.10", "b": i128::MAX.to_string(), "c": 0.1, "d": i64::MIN});
    assert_eq!(json_lines(&sql(&scene, "SELECT * FROM t").exits(0)), [expected]);
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_a_table() {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::null_mut;

    let scene = scene(Flavour::StarRocks);
    scene.server.sql("INSERT INTO d.t VALUES (1, 'tea'), (200, NULL)");
    let (mut screen, mut device) = (0, 0);
    // SAFETY: the call fills in two new descriptors, and each gets one owner.
    let (mut screen, device) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(device))
    };

    let arguments = ["sql", "--url", &scene.server.url(), "SELECT * FROM d.t"];
    run(scene.command_of(BINARY).args(arguments).stdout(device.try_clone().unwrap())).exits(0);

    let expected = "id   v\r\n---  ----\r\n1    tea\r\n200  NULL\r\n(2 rows)\r\n";
    // A short table would otherwise leave the read waiting.
    std::io::Write::write_all(&mut &device, expected.as_bytes()).unwrap();
    let mut shown = vec![0; expected.len()];
    screen.read_exact(&mut shown).unwrap();
    assert_eq!(String::from_utf8_lossy(&shown), expected);
}

#[test]
fn a_broker_load_is_started_shown_and_cancelled() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);

        let script = format!("{BROKER_LOAD}; SHOW LOAD; CANCEL LOAD WHERE LABEL = 'day_1'; SHOW LOAD");
        let shown = json_lines(&sql(&scene, &script).exits(0));

        assert_eq!(shown.iter().map(|job| &job["State"]).collect::<Vec<_>>(), ["PENDING", "CANCELLED"]);
    }
}

#[test]
fn wait_follows_a_broker_load_and_exits_by_its_outcome() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let wait = || command(&scene, &["sql", "--wait", "--auto_retry_interval=0", BROKER_LOAD]);

        scene.server.fail_next_broker_load("no such bucket");
        wait().exits(1).says("no such bucket");

        // The label is free again, and a poll that goes unanswered is repeated.
        scene.server.inject(Fault::new(Point::Sql, Action::HangUp).for_statement("SHOW LOAD"));
        let finished = wait().exits(0).says("day_1 is LOADING");
        assert_eq!(json_lines(&finished).iter().map(|job| &job["State"]).collect::<Vec<_>>(), ["FINISHED"]);
        assert_eq!(scene.server.faults_pending(), 0);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_wait_says_how_to_find_the_job() {
    let scene = scene(Flavour::Doris);
    scene.server.inject(Fault::new(Point::Sql, Action::Stall).after(1));
    let waiting = crate::support::start(&mut scene.command(&["sql", "--wait", BROKER_LOAD]));
    scene.server.wait_for_stalls(1);

    waiting.signal(libc::SIGINT);

    waiting.wait().exits(3).says("may still be running; see SHOW LOAD FROM `d` WHERE LABEL = 'day_1'");
}

#[test]
fn a_routine_load_is_created_paused_resumed_and_stopped() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        let steps = [
            ("CREATE ROUTINE LOAD d.feed ON t FROM KAFKA ('kafka_topic' = 'orders')", "RUNNING"),
            ("PAUSE ROUTINE LOAD FOR feed", "PAUSED"),
            ("RESUME ROUTINE LOAD FOR feed", "RUNNING"),
            ("STOP ROUTINE LOAD FOR feed", "STOPPED"),
        ];
        for (statement, state) in steps {
            let finished = sql(&scene, &format!("{statement}; SHOW ALL ROUTINE LOAD FOR feed")).exits(0);
            assert_eq!(json_lines(&finished)[0]["State"], state);
        }
    }
}

#[test]
fn without_a_mysql_port_starrocks_refuses_a_script_with_a_change_before_any_of_it_runs() {
    let scene = scene(Flavour::StarRocks);
    scene.server.close_mysql_ports();
    for statement in ["CREATE DATABASE x", "insert into t values (1, 'a')", "GRANT ALL ON d.t TO root", BROKER_LOAD] {
        let refused = sql(&scene, &format!("SELECT 1;\n{statement}")).exits(1).says("line 2").says("mysql://HOST:9030");
        assert_eq!(refused.says("StarRocks takes only queries and SHOW").text(), "");
    }
    assert!(scene.server.statements().iter().all(|statement| statement == "SHOW FRONTENDS"));
}

#[test]
fn show_load_on_starrocks_finds_the_leader_or_the_mysql_port_or_asks_for_one() {
    let scene = scene(standin::Config { followers: 1, ..Flavour::StarRocks.into() });
    let (follower, leader) = (scene.server.url_of(Node::Frontend(1)), scene.server.url());

    scene.load(&["sql", "--url", &follower, "SHOW LOAD"]).exits(0);
    scene.server.close_mysql_ports();
    scene.load(&["sql", "--url", &format!("{follower},{leader}"), "SHOW LOAD; SHOW LOAD"]).exits(0);
    scene.load(&["sql", "--url", &follower, "SHOW LOAD"]).exits(1).says("only the leader");
}

#[test]
fn both_ports_give_the_same_output() {
    for flavour in Flavour::ALL {
        let scene = Scene::new(flavour, "id BIGINT, big LARGEINT, price DECIMAL(20,2), x DOUBLE, day DATE, v STRING");
        scene.server.sql("INSERT INTO d.t VALUES (-1, 7, 123456789012345678.10, 0.5, '2026-01-02', '北京'), (2, NULL, NULL, NULL, NULL, '')");
        let script = "SELECT * FROM t; SHOW TABLES; SELECT id FROM t WHERE id > 5";

        let over_http = sql(&scene, script).exits(0).text();
        assert!(scene.server.mysql_logins().is_empty());
        let over_mysql = scene.load(&["sql", "--url", &scene.server.mysql_url(), script]).exits(0).text();

        assert_eq!((over_http.lines().count(), over_mysql), (3, over_http));
    }
}

#[test]
fn a_script_that_sets_a_variable_runs_in_one_session() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        scene.server.create_table("other.t", "id INT");

        let script = "USE other; SET time_zone = 'Asia/Tokyo'; INSERT INTO t VALUES (5); SELECT @@time_zone";
        assert_says(sql(&scene, script).exits(0).text(), "Asia/Tokyo");

        assert_eq!((scene.server.rows("other.t"), scene.server.mysql_logins().len()), (vec!["5".to_owned()], 1));
    }
}

#[test]
fn an_ldap_user_names_the_mysql_port_that_the_frontend_will_not_tell() {
    let scene = scene(Flavour::StarRocks);
    scene.server.set_ldap_user("ana", "s3cret-pw");
    scene.server.grant("ana", Privilege::Load, "d.t");
    let insert = |url: &str, password| {
        scene.load(&["sql", "--url", url, "-u", "ana", "-p", password, "INSERT INTO t VALUES (1, 'a')"])
    };
    let both = format!("{},{}", scene.server.url(), scene.server.mysql_url());

    insert(&scene.server.url(), "s3cret-pw").exits(1).says("mysql://HOST:9030");
    insert(&both, "wrong").exits(1).says("check the user");
    insert(&both.replace("http:", "https:"), "s3cret-pw").exits(1).says("offers no TLS");
    assert!(scene.rows().is_empty());
    insert(&both, "s3cret-pw").exits(0);

    assert_eq!(scene.rows(), ["1,a"]);
}

#[test]
fn a_port_of_the_wrong_kind_is_named() {
    let scene = scene(Flavour::Doris);
    scene.write("a.csv", "1,a\n");
    let (mysql, http) = (scene.server.mysql_url(), scene.server.url());

    scene.load(&["--url", &mysql, "a.csv"]).exits(1).says("add the HTTP port");
    scene.load(&["sql", "--url", &format!("{mysql}/d"), "SELECT 1"]).exits(2).says("--db");
    let silent = ["sql", "--stall-timeout=1", "--url", &http.replace("http", "mysql"), "SELECT 1"];
    scene.load(&silent).exits(1).says("is this the MySQL port");
}

#[test]
fn mistakes_get_one_clear_message() {
    for flavour in BOTH {
        let scene = scene(flavour);
        let backend = scene.server.backend_url();
        let cases: [(&[&str], i32, &str); 6] = [
            (&[], 2, "give a statement"),
            (&["/* nothing */ ;"], 2, "no statement"),
            (&["SHOW", "TABLES"], 2, "one quoted argument"),
            (&["SELECT * FROM missing"], 1, "missing"),
            (&["--password=wrong", "SELECT 1"], 1, "password"),
            (&["--url", &backend, "SELECT 1"], 1, "only a frontend"),
        ];
        for (arguments, code, words) in cases {
            let finished = scene.load(&[&["sql"], arguments].concat()).exits(code);
            assert_says(&finished.stderr, words);
            assert_eq!(finished.text(), "");
        }
    }
}

#[test]
fn a_script_that_starts_with_a_comment_follows_a_lone_double_dash() {
    let scene = scene(Flavour::Doris);
    scene.load(&["sql", "--", "-- one row\nINSERT INTO t VALUES (1, 'a')"]).exits(0);
    assert_eq!(scene.rows(), ["1,a"]);
}

#[test]
fn starrocks_explains_a_query() {
    let scene = scene(Flavour::StarRocks);

    let plan = crate::setup::client(&scene).sql().execute("EXPLAIN SELECT id FROM t").unwrap();

    assert_eq!(plan.columns, ["Explain String"]);
    assert!(!plan.rows.is_empty());
}

#[cfg(unix)]
#[test]
fn the_manual_leads_from_an_empty_cluster_to_each_kind_of_load_on_every_server() {
    let page = include_str!("../../docs/sql.md");
    let walk = page.split("\n## `sql`").next().unwrap();
    let directory = std::path::Path::new(BINARY).parent().unwrap().display();
    for flavour in Flavour::ALL {
        let other = if flavour.is_doris() { "# StarRocks" } else { "# Doris" };
        let blocks = walk.split("```").filter_map(|block| block.strip_prefix("sh\n"));
        let script: String = blocks.filter(|block| !block.starts_with(other)).collect();
        let scene = scene(flavour);
        let script = format!("PATH='{directory}':$PATH\n{}", script.replace("http://fe:8030", &scene.server.url()));

        let printed = run(scene.command_of("sh").args(["-ec", &script])).exits(0).text();

        let rows = ["2026-01-05,rice,2", "2026-01-05,tea,7", "2026-02-01,tea,1", "2026-02-02,salt,5"];
        assert_eq!(scene.server.sorted_rows("shop.sales"), rows);
        assert_eq!(scene.server.rows("shop.raw_sales").len(), 4);
        assert_says(&printed, r#""State":"FINISHED""#);
        assert_says(&printed, r#""State":"RUNNING""#);
    }
}
