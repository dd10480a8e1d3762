//! `streamloader sql` never runs a statement twice, in vain, or with its secrets on show.

use std::fs;

use standin::{Action, Fault, Flavour, Node, Point};

use crate::setup::{BOTH, command, scene};

const INSERT: &str = "INSERT INTO t VALUES (1, 'a')";

#[test]
fn a_statement_is_never_resent_after_an_unclear_reply() {
    let unclear = [
        Action::HangUp,
        Action::Html(504),
        Action::Html(200),
        Action::Reply(504, r#"{"message":"The upstream server is timing out"}"#.to_owned()),
        Action::Reply(200, r#"{"code":0,"data":{"ty"#.to_owned()),
        Action::Stall,
    ];
    for flavour in BOTH {
        let statement = if flavour.is_doris() { INSERT } else { "SELECT 1" };
        for action in &unclear {
            let scene = scene(standin::Config { followers: 1, ..flavour.into() });
            let urls = format!("{},{}", scene.server.url(), scene.server.url_of(Node::Frontend(1)));
            scene.server.inject(Fault::new(Point::SqlReply, action.clone()));
            let patience = if *action == Action::Stall { "--stall-timeout=1.5" } else { "--stall-timeout=60" };

            scene
                .load(&["sql", "--url", &urls, patience, &format!("{statement}; SELECT 2")])
                .exits(3)
                .says("may or may not");

            assert_eq!(scene.server.statements(), [statement], "{action:?}");
        }
    }
}

#[test]
fn nor_is_it_over_the_mysql_port_or_after_a_follower_lost_the_leader() {
    for flavour in BOTH {
        for fault in [
            Fault::lose_reply_to_statement("INSERT"),
            Fault::lose_statement("INSERT"),
            Fault::stall_at_statement("INSERT"),
            Fault::forwarding_breaks_after_statement(flavour, "INSERT"),
        ] {
            let scene = scene(standin::Config { followers: 1, ..flavour.into() });
            let urls = format!("{},{}", scene.server.mysql_url_of(Node::Frontend(1)), scene.server.mysql_url());
            scene.server.inject(fault.clone());

            let script = format!("{INSERT}; SELECT 2");
            scene.load(&["sql", "--url", &urls, "--stall-timeout=2", &script]).exits(3).says("may or may not");

            assert_eq!(scene.server.statements(), ["USE `d`", INSERT], "{fault:?}");
        }
    }
}

#[test]
fn a_mysql_port_that_is_down_is_passed_over_and_a_failed_login_is_tried_again() {
    let scene = scene(standin::Config { followers: 1, ..Flavour::StarRocks.into() });
    let urls = format!("{},{}", scene.server.mysql_url_of(Node::Frontend(1)), scene.server.mysql_url());
    scene.server.take_down(Node::Frontend(1));
    scene.server.inject(Fault::new(Point::MysqlConnect, Action::HangUp));

    scene.load(&["sql", "--url", &urls, INSERT]).exits(0);

    assert_eq!((scene.rows(), scene.server.faults_pending()), (vec!["1,a".to_owned()], 0));
}

#[test]
fn a_frontend_that_is_down_is_passed_over() {
    let scene = scene(standin::Config { followers: 1, ..Flavour::Doris.into() });
    let urls = format!("{},{}", scene.server.url_of(Node::Frontend(1)), scene.server.url());
    scene.server.take_down(Node::Frontend(1));

    scene.load(&["sql", "--url", &urls, &format!("{INSERT}; {INSERT}")]).exits(0);

    assert_eq!(scene.rows(), ["1,a", "1,a"]);
}

#[test]
fn a_script_stops_at_its_first_failure_and_says_whether_any_of_it_ran() {
    let scene = scene(Flavour::Doris);

    command(&scene, &["sql", &format!("DROP TABLE missing; {INSERT}")]).exits(1).says("line 1 (1 of 2)");
    let midway = command(&scene, &["sql", &format!("{INSERT};\n\nDROP TABLE missing;\n{INSERT}")]);

    midway.exits(3).says("line 3 (2 of 3; those before it have run)");
    assert_eq!(scene.rows(), ["1,a"]);
}

#[test]
fn without_a_mysql_port_what_needs_a_session_is_refused_before_anything_runs() {
    let scene = scene(Flavour::Doris);
    scene.server.close_mysql_ports();
    for statement in [
        "BEGIN",
        "start transaction",
        "ROLLBACK",
        "SET time_zone = 'UTC'",
        "SET a = DEFAULT",
        "SWITCH hive",
        "USE hive.d",
    ] {
        command(&scene, &["sql", &format!("{INSERT}; {statement}")]).exits(1).says("would have no effect");
    }
    assert!(scene.server.statements().iter().all(|statement| statement == "SHOW FRONTENDS"));

    command(&scene, &["sql", "SET GLOBAL time_zone = 'UTC'"]).exits(0);
    crate::setup::client(&scene).sql().check("SET vault AS DEFAULT STORAGE VAULT").unwrap();
}

#[test]
fn credentials_in_a_statement_reach_no_output() {
    let load = "LOAD LABEL l (DATA INFILE('s3://b') INTO TABLE t) WITH S3";
    let statements = [
        "CREATE USER ana IDENTIFIED BY 'Zq7Xw9Kj'".to_owned(),
        "SET PASSWORD FOR 'ana'@'%' = PASSWORD('Zq7X\\'w9Kj')".to_owned(),
        format!("{load} ('AWS_ACCESS_KEY' = 'Zq7X', 's3.secret_key'='Zq7Xw9Kj')"),
        format!("{load} ('name' = 'tokens', 'password' = 'Zq7Xw9Kj')"),
        format!("{load} ('uri' = 'jdbc:mysql://h/d?user=u&password=Zq7Xw9Kj')"),
        format!("{load} ('uri' = 'ftp://u:Zq7Xw9Kj@h/d')"),
        format!("{load} ('s3.session_token' = '{}')", "Zq7Xw9Kj".repeat(200)),
    ];
    for statement in &statements {
        let echo = format!("Syntax error in line 1:\n{statement}\n  ^");
        for action in [Action::Proceed, Action::Fail(echo.clone()), Action::Reply(502, echo.clone()), Action::HangUp] {
            let scene = scene(Flavour::Doris);
            scene.server.inject(Fault::new(Point::Sql, action));
            scene.server.fail_next_broker_load(&echo);

            let finished = command(&scene, &["sql", "--debug", "--wait", "--log_filename=log", statement]);

            let all = [finished.text(), finished.stderr, fs::read_to_string(scene.path("log")).unwrap()].concat();
            assert!(!all.contains("Zq7X") && !all.contains("w9Kj"), "{all}");
            assert_eq!(&scene.server.statements()[0], statement);
        }
    }
}

#[test]
fn a_script_that_is_taken_for_a_flag_is_not_echoed() {
    let scene = scene(Flavour::Doris);

    let finished =
        command(&scene, &["sql", "-- note\nCREATE USER a IDENTIFIED BY 'hunter22'"]).exits(2).says("lone --");

    assert!(!finished.stderr.contains("hunter22"), "{finished}");
}
