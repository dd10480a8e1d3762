//! Hosts that the cluster names: its backends, and the place of its error logs.

use serde_json::json;
use standin::{Action, Config, Fault, Flavour, Point, StandIn};

use crate::nginx::free_port;
use crate::site::{FILE, SMALL_RANGES, Site};

#[test]
fn a_backend_out_of_reach_loads_once_it_is_mapped_as_the_error_suggests() {
    for (flavour, option) in
        [(Flavour::Doris, "--order=any"), (Flavour::Doris, "--atomic"), (Flavour::StarRocks, "--atomic")]
    {
        let (site, port) = (Site::new(flavour), free_port());
        site.server.configure(|config| config.advertised_port = Some(port));

        site.load(&[option, FILE]).exits(1).says(&format!("--map-host 127.0.0.1:{port}=HOST:PORT"));
        site.assert_empty();

        site.load(&[option, &format!("--map-host=127.0.0.1:{port}={}", site.backend()), FILE]).exits(0);
        site.assert_loaded_once();
    }
}

#[test]
fn a_mapped_name_keeps_its_port_and_serves_the_error_log_too() {
    let site = Site::new(Flavour::Doris);
    site.server.configure(|config| config.advertised_host = Some("be-0.doris.invalid".into()));
    let map = "--map-host=be-0.doris.invalid=127.0.0.1";

    site.load(&[&[map], &site.refused_load()[..]].concat()).exits(1).says("the server refused 'NULL b'");
    site.load(&[map, FILE]).exits(0);

    site.assert_loaded_once();
}

#[test]
#[ignore = "needs IPv6 on loopback"]
fn a_cluster_on_ipv6_loads_and_settles_a_lost_reply() {
    for flavour in Flavour::ALL {
        let site = Site::new(Config { ipv6: true, ..Config::new(flavour) });
        assert!(site.server.url().starts_with("http://[::1]:"));
        site.server.inject(Fault::lose_reply_after_commit());
        let closed = format!("http://[::1]:{}", free_port());

        site.load_with(&[("http_proxy", &closed), ("no_proxy", "::1")], &[SMALL_RANGES, FILE]).exits(0);

        site.assert_loaded_once();
    }
}

#[test]
fn an_error_log_on_another_host_is_fetched_without_credentials() {
    let (site, elsewhere) = (Site::new(Flavour::Doris), StandIn::doris());
    let log = format!("{}/api/_load_error_log?file=log", elsewhere.backend_url());
    let reply = json!({"Status": "Fail", "Message": "too many filtered rows", "ErrorURL": log});
    site.server.inject(Fault::new(Point::BeforeCommit, Action::Reply(200, reply.to_string())));

    site.load(&[FILE]).exits(1).says(&log);

    let requests = elsewhere.requests();
    assert_eq!(requests.iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), [None]);
}

#[test]
fn a_refusal_in_the_middle_of_a_whole_file_is_shown() {
    let site = Site::new(Flavour::Doris);
    let refusal = Action::AfterBytes(1000, Box::new(Action::Html(413)));
    site.server.inject(Fault::new(Point::LoadHeaders, refusal));

    site.load(&[site.write_orc().0]).exits(1).says("HTTP 413");

    assert_eq!(site.server.files("d.t").len(), 0);
}
