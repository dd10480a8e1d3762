//! Proxies named by the environment.

use standin::{Fault, Flavour};

use crate::forward_proxy::{ForwardProxy, Rules};
use crate::nginx::free_port;
use crate::site::{FILE, SMALL_RANGES, Site, TELLTALE};

#[test]
fn plain_http_needs_no_tunnel_and_leaves_names_to_the_proxy() {
    for (flavour, variable) in
        [(Flavour::Doris, "http_proxy"), (Flavour::StarRocks, "HTTP_PROXY"), (Flavour::Doris2023, "ALL_PROXY")]
    {
        let (site, proxy) = (Site::new(flavour), ForwardProxy::start(Rules::default()));
        site.server.configure(|config| config.advertised_host = Some("be.invalid".into()));
        site.server.inject(Fault::lose_reply_after_commit());
        let url = site.server.url().replace("127.0.0.1", "fe.invalid");

        site.load_with(&[(variable, &proxy.url)], &["--url", &url, SMALL_RANGES, FILE]).exits(0);

        site.assert_loaded_once();
        assert!(proxy.requests().contains(&format!("PUT {}", site.backend().replace("127.0.0.1", "be.invalid"))));
    }
}

#[test]
fn the_proxy_is_passed_by_where_curl_would_pass_it_by() {
    let cases: [&[(&str, &str)]; 5] = [
        &[("https_proxy", "PROXY")],
        &[("http_proxy", "PROXY"), ("NO_PROXY", "a.invalid, 127.0.0.1")],
        &[("http_proxy", "PROXY"), ("no_proxy", "127.0.0.0/8")],
        &[("http_proxy", "PROXY"), ("no_proxy", "*"), ("NO_PROXY", "a.invalid")],
        &[("all_proxy", "socks9://PROXY"), ("no_proxy", "127.0.0.1")],
    ];
    for case in cases {
        let (site, proxy) = (Site::new(Flavour::Doris), ForwardProxy::start(Rules::default()));
        let values: Vec<String> = case.iter().map(|(_, value)| value.replace("PROXY", &proxy.url)).collect();
        let environment: Vec<(&str, &str)> =
            case.iter().zip(&values).map(|((name, _), value)| (*name, &**value)).collect();

        site.load_with(&environment, &[FILE]).exits(0);

        site.assert_loaded_once();
        assert_eq!(proxy.requests(), [].into(), "{case:?}");
    }
}

#[test]
fn no_proxy_is_judged_for_each_host() {
    let (site, proxy) = (Site::new(Flavour::Doris), ForwardProxy::start(Rules::default()));
    let url = site.server.url().replace("127.0.0.1", "fe.invalid");

    site.load_with(&[("http_proxy", &proxy.url), ("no_proxy", "127.0.0.1")], &["--url", &url, FILE]).exits(0);

    site.assert_loaded_once();
    assert!(proxy.requests().iter().all(|request| request.contains("fe.invalid")), "{:?}", proxy.requests());
}

#[test]
fn a_proxy_gets_its_own_login_and_no_output_shows_it() {
    let site = Site::new(Flavour::Doris);
    let proxy = ForwardProxy::start(Rules { login: Some("me:Zq9xW@:/"), ..Rules::default() });
    let with_password = |password: &str| proxy.url.replace("//", &format!("//me:{TELLTALE}{password}@"));

    site.load_with(&[("http_proxy", &with_password("wrong"))], &[FILE]).exits(1).says("USER:PASSWORD@");
    site.load_with(&[("http_proxy", &with_password("%40%3A%2F"))], &[FILE]).exits(0);

    site.assert_loaded_once();
}

#[test]
fn a_failure_that_may_be_the_proxys_names_the_way_around_it() {
    let (site, proxy) = (Site::new(Flavour::Doris), ForwardProxy::start(Rules::default()));
    let (closed, frontend) = (format!("http://127.0.0.1:{}", free_port()), site.server.url());
    for (variable, value, url) in [
        ("http_proxy", &*closed, &*frontend),
        ("http_proxy", "socks5://me:Zq9xW@127.0.0.1:1", &frontend),
        ("http_proxy", "http://me:Zq9xW/ @127.0.0.1:1", &frontend),
        ("http_proxy", &proxy.url, &closed),
        ("https_proxy", &proxy.url, &frontend.replace("http", "https")),
    ] {
        site.load_with(&[(variable, value)], &["--url", url, FILE]).exits(1).says("NO_PROXY");
    }
    site.assert_empty();
}

#[test]
fn a_backend_that_the_proxy_will_not_reach_is_given_up_soon() {
    let (site, proxy) = (Site::new(Flavour::Doris), ForwardProxy::start(Rules::default()));
    let environment = [("all_proxy", &*proxy.url)];
    for scheme in ["http", "https"] {
        let elsewhere = format!("--map-host={}={scheme}://127.0.0.1:{}", site.backend(), free_port());

        site.load_with(&environment, &[&elsewhere, FILE]).exits(1).says("NO_PROXY");
    }
    site.assert_empty();
}
