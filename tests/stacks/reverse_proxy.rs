//! nginx between the loader and the cluster.

use standin::{Action, Fault, Flavour, Point};

use crate::nginx::{Nginx, RECOMMENDED};
use crate::site::{FILE, SMALL_RANGES, Site};
use crate::support::{lines, numbered_rows};

fn with_each_server_and_buffering(settings: &str, story: impl Fn(&Site, &Nginx)) {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        for buffering in ["on", "off"] {
            println!("{flavour:?}, buffering {buffering}");
            let site = Site::new(flavour);
            story(&site, &Nginx::plain(&site, &format!("{settings} proxy_request_buffering {buffering};")));
        }
    }
}

#[test]
#[ignore = "needs nginx"]
fn every_kind_of_load_passes_through() {
    for option in ["--order=any", "--order=file", "--atomic", "--compress"] {
        with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
            site.load(&nginx.through(&[option, SMALL_RANGES, FILE])).exits(0);

            site.assert_loaded_once();
        });
    }
}

#[test]
#[ignore = "needs nginx"]
fn broken_and_refused_uploads_are_sent_again() {
    with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
        for fault in [Fault::cut_body_at(10_000), Fault::overload_early(), Fault::lose_reply_after_commit()] {
            site.server.inject(fault);
        }

        site.load(&nginx.through(&[SMALL_RANGES, FILE])).exits(0);

        site.assert_loaded_once();
        assert_eq!(site.server.faults_pending(), 0);
    });
}

#[test]
#[ignore = "needs nginx"]
fn a_504_after_the_commit_does_not_double_the_rows() {
    with_each_server_and_buffering(&format!("{RECOMMENDED} proxy_read_timeout 1s;"), |site, nginx| {
        site.server.inject(Fault::stall_before_reply());

        site.load(&nginx.through(&[FILE])).exits(0).says("504");

        site.assert_loaded_once();
    });
}

#[test]
#[ignore = "needs nginx"]
fn a_504_with_only_a_backend_to_ask_does_not_double_the_rows() {
    with_each_server_and_buffering(&format!("{RECOMMENDED} proxy_read_timeout 1s;"), |site, nginx| {
        site.server.inject(Fault::stall_before_reply());

        site.load(&["--url", &nginx.backend_url, "-H", "column_separator:,", FILE]).exits(0).says("504");

        site.assert_loaded_once();
    });
}

#[test]
#[ignore = "needs nginx"]
fn a_body_size_limit_names_the_flag_that_gets_under_it() {
    let settings = RECOMMENDED.replace("client_max_body_size 0", "client_max_body_size 100k");
    with_each_server_and_buffering(&settings, |site, nginx| {
        site.load(&nginx.through(&[FILE])).exits(1).says("lower --max-byte-per-task");
        site.assert_empty();

        site.load(&nginx.through(&[SMALL_RANGES, FILE])).exits(0);
        site.assert_loaded_once();
    });
}

#[test]
#[ignore = "needs nginx"]
fn an_upload_that_the_loader_drops_is_not_completed_by_the_proxy() {
    with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
        site.write("bad.csv", [lines(&numbered_rows(300_000)).as_bytes(), b"0,\xff\n"].concat());

        site.load(&nginx.through(&["bad.csv"])).exits(1).says("--encoding");
        site.load(&nginx.through(&[FILE])).exits(0);

        site.assert_loaded_once();
    });
}

#[test]
#[ignore = "needs nginx"]
fn the_rows_that_the_server_refused_are_fetched_through_the_proxy() {
    with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
        site.load(&nginx.through(&site.refused_load())).exits(1).says("the server refused '");

        assert_eq!(site.server.rows("d.required").len(), 0);
    });
}

#[test]
#[ignore = "needs nginx"]
fn a_gateway_error_from_the_frontend_is_waited_out() {
    with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
        site.server.inject(Fault::new(Point::FrontendLoad, Action::HangUp).times(2));

        site.load(&nginx.through(&[FILE])).exits(0).says("502");

        site.assert_loaded_once();
    });
}

#[test]
#[ignore = "needs nginx"]
fn rows_refused_because_nginx_dropped_the_separator_name_its_setting() {
    with_each_server_and_buffering("proxy_http_version 1.1;", |site, nginx| {
        site.load(&nginx.through(&[FILE])).exits(1).says("set ignore_invalid_headers off");

        site.assert_empty();
    });
}

#[test]
#[ignore = "needs nginx"]
fn a_header_whose_loss_would_go_unnoticed_is_sent_only_through_a_gateway_that_keeps_it() {
    for option in ["--order=any", "--atomic"] {
        let strict = [option, "-H", "strict_mode:true"];
        with_each_server_and_buffering("proxy_http_version 1.1;", |site, nginx| {
            site.load(&nginx.through(&[&strict[..], &[FILE]].concat())).exits(1).says("strict_mode would be ignored");

            site.assert_empty();
        });
        with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
            site.load(&nginx.through(&[&strict[..], &[FILE]].concat())).exits(0);

            site.assert_loaded_once();
        });
    }
}

#[test]
#[ignore = "needs nginx"]
fn a_used_label_is_refused_even_if_the_backends_refusal_would_be_lost() {
    with_each_server_and_buffering(RECOMMENDED, |site, nginx| {
        site.load(&nginx.through(&["--label=day1", FILE])).exits(0);
        site.write("other.csv", "0,other\n");
        site.server.inject(Fault::new(Point::LoadHeaders, Action::HangUp));

        // As on another host, where no ledger knows the label.
        site.load(&nginx.through(&["--label=day1", "--state-dir=elsewhere", "other.csv"]))
            .exits(1)
            .says("not by this load");

        site.assert_loaded_once();
    });
}
