//! The password stays out of every output, and foreign text cannot drive the terminal.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use standin::{Action, Fault, Flavour, Point, StandIn};

use crate::setting::*;
use crate::support::{Finished, Scene, run};

/// No escaping changes its two ends, so a search for them finds any spelling and either half.
const PASSWORD: &str = "Zqx7p@ss/w#?:%41 +'\",$x<\\Wvk9";
/// As Doris spells it in a redirect.
const IN_LOCATION: &str = "Zqx7p%40ss%2Fw%23%3F:%2541%20+'%22,$x%3C%5CWvk9";

fn basic_login() -> String {
    BASE64_STANDARD.encode(format!("root:{PASSWORD}"))
}

fn guarded(flavour: Flavour) -> Scene {
    let scene = stocked(flavour);
    scene.server.set_user("root", PASSWORD);
    scene
}

fn load_logging_all(scene: &Scene) -> Command {
    scene.command(&["--debug", "--log_filename=log", "--log_also_to_stderr", NO_PAUSE, "--auto_retry_times=2", "a.csv"])
}

#[track_caller]
fn assert_kept_secret(scene: &Scene, finished: Finished) -> Finished {
    let ledgers = fs::read_dir(scene.path("state")).into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = ledgers.chain([scene.path("log")]).map(|path| fs::read_to_string(path).unwrap_or_default());
    for text in files.chain([finished.text(), finished.stderr.clone()]) {
        for secret in ["Zqx7", "Wvk9", &basic_login()[4..16], &BASE64_STANDARD.encode(PASSWORD)[..8]] {
            assert!(!text.contains(secret), "{secret} is in {text}");
        }
    }
    finished
}

#[test]
fn a_password_given_in_any_way_works_and_appears_nowhere() {
    let ways: [fn(&Scene, &mut Command); 6] = [
        |_, load| _ = load.args(["-p", PASSWORD]),
        |_, load| _ = load.arg(format!("--password={PASSWORD}")),
        |scene, load| _ = load.arg("--password-file").arg(scene.write("pw", format!("{PASSWORD}\r\n"))),
        |_, load| _ = load.env("STREAMLOADER_PASSWORD", PASSWORD),
        |scene, load| {
            _ = load.args(["--url", &with_login(scene, &utf8_percent_encode(PASSWORD, NON_ALPHANUMERIC).to_string())])
        },
        |scene, load| _ = load.args(["--url", &with_login(scene, &PASSWORD.replace('%', "%25"))]),
    ];
    for give_password in ways {
        for scene in Flavour::ALL.map(guarded) {
            scene.server.inject(Fault::lose_reply_after_commit());
            scene.server.inject(Fault::overload_early().for_label("_3").times(2));
            let mut load = load_logging_all(&scene);
            give_password(&scene, load.args([SMALL_RANGES, "--workers=1"]));

            let stopped = assert_kept_secret(&scene, run(&mut load).exits(3));
            assert!(stopped.result()["ResumeCommand"].is_string());

            assert_kept_secret(&scene, assert_loaded_once(&scene, run(load.arg("--resume"))));
        }
    }
}

fn with_login(scene: &Scene, password: &str) -> String {
    scene.server.url().replace("://", &format!("://root:{password}@"))
}

#[test]
fn a_mistyped_command_does_not_quote_the_password() {
    let scene = guarded(Flavour::Doris);
    let cases: [&[&str]; 10] = [
        &[&format!("-p{PASSWORD}")],
        &[&format!("--pasword={PASSWORD}")],
        &["--db", "-p", PASSWORD],
        &[&format!("--url=root:{PASSWORD}@fe:8030")],
        &["--url=root:Zqx7://Wvk9@fe:8030"],
        &[&format!("--url=http://root:{PASSWORD}@fe:port")],
        &["--url=http://root:Zqx7,x://Wvk9@fe:port"],
        &["-u", &format!("root:{PASSWORD}")],
        &["-H", &format!("Authorization: Basic {}", basic_login())],
        &[&with_login(&scene, PASSWORD)],
    ];
    for flags in cases {
        assert_kept_secret(&scene, run(load_logging_all(&scene).args(flags)).exits(2));
    }
}

#[test]
fn a_server_that_echoes_the_password_is_not_quoted_on_it() {
    let echoes =
        [PASSWORD, IN_LOCATION, &basic_login(), &format!("http://root:{IN_LOCATION}@be/api")].map(String::from);
    for echo in echoes {
        // Long replies are cut short, perhaps within the password.
        let (long, longer) = (format!("{} {echo}", "x".repeat(140)), format!("{} {echo}", "x".repeat(580)));
        let no_table = json!({"code": 1, "msg": "Error", "data": format!("unknown table for {echo}"), "count": 0});
        for fault in [
            Fault::new(Point::LoadHeaders, Action::Fail(echo.clone())),
            Fault::new(Point::LoadHeaders, Action::Fail(longer)),
            Fault::new(Point::FrontendLoad, Action::Reply(400, format!("<p>{echo}</p>"))),
            Fault::new(Point::FrontendLoad, Action::Reply(400, json!({"error": echo}).to_string())),
            Fault::new(Point::FrontendLoad, Action::Reply(400, long)),
            Fault::new(Point::FrontendRequest, Action::Reply(200, no_table.to_string())),
        ] {
            let scene = guarded(Flavour::Doris);
            scene.server.inject(fault.always());

            assert_kept_secret(&scene, run(load_logging_all(&scene).args(["-p", PASSWORD])).exits(1));
        }
    }
}

#[test]
fn an_error_log_on_another_host_is_fetched_without_credentials() {
    let (scene, store) = (guarded(Flavour::Doris), StandIn::doris());
    let link = format!("{}/api/_load_error_log?file=x", store.backend_url());
    let reply = json!({"Status": "Fail", "Message": "too many filtered rows", "ErrorURL": link});
    scene.server.inject(Fault::new(Point::BeforeCommit, Action::Reply(200, reply.to_string())));

    scene.load(&["-p", PASSWORD, "a.csv"]).exits(1).says(&link);

    assert_eq!(store.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), [None]);
}

#[cfg(unix)]
#[test]
fn control_characters_from_servers_files_and_arguments_are_escaped() {
    const NASTY: &str = "\x1b[2J\x07\r\u{9b}";
    let scene = Scene::new(Flavour::Doris, "id INT, v STRING NOT NULL, w STRING");
    let assert_escaped = |flags: &[&str]| {
        let finished = scene.load(&[&["--debug", "--log_filename=log", "--log_also_to_stderr"], flags].concat());
        let all = [finished.text(), fs::read_to_string(scene.path("log")).unwrap_or_default(), finished.stderr.clone()];
        assert!(!all.concat().contains(['\x1b', '\x07', '\r', '\u{9b}']), "{all:?}");
        finished.says("[2J");
    };
    scene.write("good.csv", "1,a,b\n");
    scene.write(format!("named/{NASTY}.csv"), "1,a,b\n");
    scene.write("refused.csv", format!("1,a,b\n1,\\N,{NASTY}\n"));
    scene.write("value.csv", format!("1,a,b\n{NASTY},a,b\n"));
    scene.write("header.csv", format!("id,v,\"{NASTY}\"\n1,a,b\n"));

    assert_escaped(&["--header=strict_mode:false", "refused.csv"]);
    for argument in ["named", "value.csv", "header.csv", NASTY, &format!("--{NASTY}")] {
        assert_escaped(&[argument]);
    }
    assert_escaped(&["--table", NASTY, "good.csv"]);
    for action in [Action::Fail(NASTY.to_owned()), Action::Reply(400, NASTY.to_owned())] {
        scene.server.inject(Fault::new(Point::LoadHeaders, action));
        assert_escaped(&["--auto-retry-times=1", "good.csv"]);
    }
}

#[cfg(unix)]
#[test]
fn the_value_of_a_foreign_header_appears_nowhere_and_the_resume_command_asks_for_it() {
    const KEY: &str = "Zqx7 key'Wvk9";
    let (single, list) = (format!("X-Api-Key: {KEY}"), format!("--header=timezone:UTC?x-api-key:{KEY}?format:csv"));
    for flags in [&["-H", &single, "-H", "timezone:UTC"][..], &[&list]] {
        let scene = stocked(Flavour::Doris);
        let echo = Action::Fail(format!("{FINAL_FAILURE} for {KEY}"));
        scene.server.inject(Fault::new(Point::LoadHeaders, echo).for_label("_3"));

        let stopped = run(load_logging_all(&scene).args(flags).args(["--workers=1", SMALL_RANGES])).exits(3);

        let result = assert_kept_secret(&scene, stopped).says("with HEADER_X_API_KEY set to the value of").result();
        let mut resume = scene.command_of("sh");
        resume.args(["-c", result["ResumeCommand"].as_str().unwrap()]);
        assert_ne!(run(&mut resume).says("HEADER_X_API_KEY").code, Some(0));
        assert_kept_secret(&scene, assert_loaded_once(&scene, run(resume.env("HEADER_X_API_KEY", KEY))));
        assert_eq!(["x-api-key", "timezone"].map(|name| sent_header(&scene, name).unwrap()), [KEY, "UTC"]);
    }
}
