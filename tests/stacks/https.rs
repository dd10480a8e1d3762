//! HTTPS, with nginx and OpenSSL at the other end.

use standin::{Fault, Flavour};

use crate::forward_proxy::{ForwardProxy, Rules};
use crate::nginx::{Nginx, RECOMMENDED, free_port};
use crate::site::{FILE, SMALL_RANGES, Site};
use crate::support::{run, start};

const NEW_CERTIFICATE: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
const TRUST: &str = "--cacert=ca.pem";

fn make_authority(site: &Site, name: &str) {
    site.tool(&format!("{NEW_CERTIFICATE} -subj /CN={name} -keyout {name}.key -out {name}.pem"));
}

/// Makes `server.pem` for `names`, signed by `ca.pem`.
fn issue(site: &Site, names: &str) {
    make_authority(site, "ca");
    site.tool(&format!(
        "{NEW_CERTIFICATE} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName={names}"
    ));
}

fn serve(site: &Site, settings: &str) -> Nginx {
    issue(site, "IP:127.0.0.1");
    Nginx::tls(site, &format!("{RECOMMENDED} proxy_request_buffering off; {settings}"))
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_file_loads_over_either_version_of_tls_under_a_named_authority() {
    for (flavour, protocol) in [(Flavour::Doris, "TLSv1.2"), (Flavour::StarRocks, "TLSv1.3")] {
        let site = Site::new(flavour);
        let nginx = serve(&site, &format!("ssl_protocols {protocol};"));
        site.server.inject(Fault::cut_body_at(30_000));
        site.server.inject(Fault::lose_reply_after_commit());

        site.load(&nginx.through(&[TRUST, SMALL_RANGES, FILE])).exits(0);

        site.assert_loaded_once();
        assert_eq!(site.server.faults_pending(), 0);
    }
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_whole_file_arrives_intact_over_tls() {
    let site = Site::new(Flavour::Doris);
    let (nginx, (file, content)) = (serve(&site, ""), site.write_orc());

    site.load(&nginx.through(&[TRUST, file])).exits(0);

    assert!(site.server.files("d.t") == [content]);
}

#[test]
#[ignore = "needs nginx and openssl"]
fn ssl_cert_file_names_the_authority_unless_cacert_does() {
    let site = Site::new(Flavour::Doris);
    let nginx = serve(&site, "");
    make_authority(&site, "other");
    let environment = [("SSL_CERT_FILE", "ca.pem")];

    site.load_with(&environment, &nginx.through(&["--cacert=other.pem", FILE])).exits(1).says("is not trusted");
    site.load_with(&environment, &nginx.through(&[FILE])).exits(0);

    site.assert_loaded_once();
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_server_that_cannot_be_trusted_gets_no_request() {
    let cases: [(&str, &str, &[&str], &str); 4] = [
        ("IP:127.0.0.1", "", &[FILE], "name its CA with --cacert"),
        ("DNS:elsewhere.test", "", &[TRUST, FILE], "elsewhere.test"),
        (
            "IP:127.0.0.1",
            "ssl_protocols TLSv1.2; ssl_ciphers ECDHE-ECDSA-AES128-SHA;",
            &[TRUST, FILE],
            "TLS 1.2 or 1.3",
        ),
        ("IP:127.0.0.1", "", &["--cacert=server.key", FILE], "holds no PEM certificate"),
    ];
    for (names, settings, arguments, words) in cases {
        let site = Site::new(Flavour::Doris);
        issue(&site, names);
        let nginx = Nginx::tls(&site, settings);

        let finished = site.load(&nginx.through(arguments)).says(words);

        assert!(matches!(finished.code, Some(1 | 2)) && !finished.stderr.contains("trying again"), "{finished}");
        assert_eq!(site.server.requests().len(), 0);
    }
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_self_signed_certificate_is_trusted_once_it_is_made_as_the_error_says() {
    let self_signed = |extension: &str| {
        let site = Site::new(Flavour::Doris);
        site.tool(&format!(
            "{NEW_CERTIFICATE} -subj /CN=server -keyout server.key -out server.pem \
             -addext subjectAltName=IP:127.0.0.1 {extension}"
        ));
        let finished = site.load(&Nginx::tls(&site, RECOMMENDED).through(&["--cacert=server.pem", FILE]));
        (site, finished)
    };

    self_signed("").1.exits(1).says("basicConstraints=CA:FALSE");
    let (site, finished) = self_signed("-addext basicConstraints=CA:FALSE");

    finished.exits(0);
    site.assert_loaded_once();
}

#[test]
#[ignore = "needs nginx and openssl"]
fn credentials_follow_a_redirect_to_plain_http_only_when_allowed() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        let site = Site::new(flavour);
        let nginx = serve(&site, "");

        site.load(&["--url", &nginx.frontend_url, TRUST, FILE]).exits(1).says("--allow-http-redirect");
        assert_eq!(site.server.uploads().len(), 0);

        site.load(&["--url", &nginx.frontend_url, TRUST, "--allow-http-redirect", FILE]).exits(0);
        site.assert_loaded_once();
    }
}

#[test]
#[ignore = "needs nginx and openssl"]
fn the_wrong_scheme_for_a_port_is_named() {
    let site = Site::new(Flavour::Doris);
    site.load(&["--url", &serve(&site, "").frontend_url.replace("https", "http"), FILE]).exits(1).says("HTTPS port");

    let site = Site::new(Flavour::Doris);
    let nginx = Nginx::plain(&site, RECOMMENDED);
    site.load(&["--url", &nginx.frontend_url.replace("http", "https"), FILE]).exits(1).says("try http://");
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_refusal_in_the_middle_of_an_encrypted_upload_is_shown() {
    let site = Site::new(Flavour::Doris);
    issue(&site, "IP:127.0.0.1");
    site.write("large.csv", "1,some text\n".repeat(2_000_000));
    let nginx = Nginx::tls(&site, "ignore_invalid_headers off; client_max_body_size 100k; lingering_close off;");

    site.load(&nginx.through(&[TRUST, "large.csv"])).exits(1).says("lower --max-byte-per-task");

    site.assert_empty();
}

#[test]
#[ignore = "needs nginx and openssl"]
fn https_is_tunnelled_through_https_proxy() {
    let site = Site::new(Flavour::Doris);
    let (nginx, proxy) = (serve(&site, ""), ForwardProxy::start(Rules { tunnels: true, ..Rules::default() }));

    site.load_with(&[("https_proxy", &proxy.url)], &nginx.through(&[TRUST, SMALL_RANGES, FILE])).exits(0);

    site.assert_loaded_once();
    let tunnel = |url: &str| url.replace("https://", "CONNECT ");
    assert_eq!(proxy.requests(), [tunnel(&nginx.frontend_url), tunnel(&nginx.backend_url)].into());
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_demand_for_a_client_certificate_is_named() {
    let site = Site::new(Flavour::Doris);
    let nginx = serve(&site, "ssl_verify_client on; ssl_client_certificate ca.pem;");

    site.load(&nginx.through(&[TRUST, FILE])).exits(1).says("demands a client certificate");

    // Other servers refuse in the handshake.
    for (protocol, words) in [("-tls1_3", "demands a client certificate"), ("-tls1_2", "want no client certificate")] {
        let address = format!("127.0.0.1:{}", free_port());
        let arguments = ["s_server", "-www", "-Verify", "1", "-cert", "server.pem", "-key", "server.key", protocol];
        let _server = start(site.command_of("openssl").args(arguments).args(["-accept", &address]));

        let url = format!("https://{address}");
        site.load(&["--url", &url, "--auto_retry_times=60", "--auto_retry_interval=1", TRUST, FILE])
            .exits(1)
            .says(words);
    }
}

#[test]
#[ignore = "needs nginx and openssl"]
fn a_certificate_of_the_first_version_is_named() {
    let site = Site::new(Flavour::Doris);
    issue(&site, "IP:127.0.0.1");
    site.tool("openssl req -new -key server.key -subj /CN=server -out server.csr");
    // From version 3.2 on, OpenSSL makes one only when told to.
    let has_option = run(site.command_of("openssl").args(["req", "-help"])).stderr.contains("-x509v1");
    let sign = if has_option { "req -x509v1 -config /dev/null" } else { "x509 -req -set_serial 2" };
    site.tool(&format!("openssl {sign} -in server.csr -CA ca.pem -CAkey ca.key -out server.pem"));

    site.load(&Nginx::tls(&site, RECOMMENDED).through(&[TRUST, FILE])).exits(1).says("X.509 v1");
}
