//! What sessions learn from, and run on, each release of the stand-in.

use std::time::Duration;

use standin::{Config, Flavour, Privilege, StandIn};

use super::{Access, Cluster, Network, Pool, Retry, Session, Url};
use crate::schema::{BinaryForm, ColumnDefault, ColumnType, Table};

fn pool(urls: &[String], user: &str) -> Pool {
    let urls = urls.iter().map(|url| Url::endpoint(url).unwrap().0).collect();
    let [user, password, database, table] = [user, "", "d", "t"].map(str::to_owned);
    let access = Access { user, password, database, table, host_map: Vec::new(), allow_http_redirect: false };
    Pool::new(Cluster::new(urls, access, Network::new(None, Duration::from_secs(60)).unwrap(), None))
}

fn learn(urls: &[String], user: &str) -> (Table, Option<String>) {
    let pool = pool(urls, user);
    let session = &mut Session::new(pool.cluster.clone());
    let known = pool.table(session).unwrap();
    (known.table.clone(), known.zone(session).unwrap())
}

/// The user `loader` may load the table and nothing else.
fn serve(config: Config, definition: &str) -> StandIn {
    let server = StandIn::start(Config { time_zone: "Europe/Oslo".into(), ..config });
    server.create_table("d.t", definition);
    server.set_user("loader", "");
    server.grant("loader", Privilege::Load, "d.t");
    server
}

#[test]
fn a_user_who_may_only_load_learns_the_whole_definition_over_either_port() {
    let without_http_sql = [Config::starrocks((3, 1, 17)), Config { all_http_auth: true, ..Flavour::Doris.into() }];
    let cases = Flavour::ALL.map(|flavour| (flavour.into(), false)).into_iter();
    for (config, needs_mysql) in cases.chain(without_http_sql.map(|config| (config, true))) {
        let definition = "(id BIGINT NOT NULL, price DECIMAL(5,2) DEFAULT '1.5', code VARCHAR(4), at DATETIME, \
            seen DATETIME DEFAULT CURRENT_TIMESTAMP, tags ARRAY<INT>) PRIMARY KEY(id)";
        let server = serve(config, definition);
        let mut urls = vec![server.url()];
        if needs_mysql {
            assert_eq!(learn(&urls, "loader").0.columns, []);
            urls.push(server.mysql_url());
        }

        let (table, zone) = learn(&urls, "loader");

        let scale = Some(if server.flavour().is_doris() { 0 } else { 6 });
        let expected = [
            (ColumnType::Integer { bits: 64 }, false, ColumnDefault::None),
            (ColumnType::Decimal { precision: 5, scale: 2 }, true, ColumnDefault::Value("1.5".into())),
            (ColumnType::Text { bytes_max: Some(4), is_padded: false }, true, ColumnDefault::None),
            (ColumnType::DateTime { scale }, true, ColumnDefault::None),
            (ColumnType::DateTime { scale }, true, ColumnDefault::Computed),
            (ColumnType::Array(ColumnType::Integer { bits: 32 }.into()), true, ColumnDefault::None),
        ];
        let learned = table.columns.iter().map(|c| (c.kind.clone(), c.is_nullable.unwrap(), c.default.clone()));
        assert_eq!(learned.collect::<Vec<_>>(), expected, "{:?}", server.flavour());
        assert_eq!(table.columns.iter().filter(|column| column.is_key).count(), 1);
        assert_eq!((table.last_row_wins, table.takes_deletes), (Some(true), Some(true)));
        assert_eq!(zone.as_deref(), Some("Europe/Oslo"));
    }
}

#[test]
fn columns_that_the_server_fills_are_marked() {
    for flavour in [Flavour::Doris, Flavour::StarRocks] {
        let server = serve(flavour.into(), "id BIGINT NOT NULL AUTO_INCREMENT, n INT, next INT AS (n + 1)");
        let defaults: Vec<_> = learn(&[server.url()], "root").0.columns.into_iter().map(|c| c.default).collect();
        assert_eq!(defaults, [ColumnDefault::AutoIncrement, ColumnDefault::None, ColumnDefault::Generated]);
    }
}

#[test]
fn what_the_schema_call_leaves_out_stays_unknown_and_a_backend_tells_nothing() {
    let server = serve(Config::starrocks((3, 1, 17)), "price DECIMAL(5,2), code VARCHAR(4)");

    let (table, zone) = learn(&[server.url()], "root");
    let kinds: Vec<_> = table.columns.iter().map(|column| column.kind.clone()).collect();
    assert_eq!(
        kinds,
        [ColumnType::Decimal { precision: 5, scale: 2 }, ColumnType::Text { bytes_max: None, is_padded: false }]
    );
    assert_eq!((&table.columns[0].default, table.last_row_wins, zone), (&ColumnDefault::Unknown, None, None));

    let (table, zone) = learn(&[server.backend_url()], "root");
    assert_eq!((table.columns.len(), table.facts.delete_mark, zone), (0, "__op", None));
    assert_eq!(learn(&[server.backend_url(), server.mysql_url()], "root").0.columns.len(), 2);
}

#[test]
fn releases_are_told_apart_where_a_type_depends_on_them() {
    for (config, stores_non_finite) in [(Config::from(Flavour::Doris), true), (Config::doris((3, 0, 5)), false)] {
        let server = serve(config, "id INT, x DOUBLE");
        assert_eq!(learn(&[server.url()], "root").0.facts.stores_non_finite, stores_non_finite);
    }
    for (version, form) in [((3, 1, 17), BinaryForm::Hex), ((3, 2, 16), BinaryForm::Base64)] {
        let server = serve(Config::starrocks(version), "id INT, x VARBINARY");
        assert_eq!(learn(&[server.url(), server.mysql_url()], "root").0.facts.binary_form, Some(form));
    }
}

#[test]
fn variables_hold_for_one_statement_and_those_that_a_release_lacks_are_passed_over() {
    for config in [Flavour::Doris.into(), Config::starrocks((3, 3, 9))] {
        let server = serve(config, "id INT");
        let session = &mut Session::new(pool(&[server.url()], "root").cluster.clone());
        let (variables, ask) = ([("insert_timeout", "77"), ("time_zone", "'UTC'")], "SELECT @@time_zone");

        assert_eq!(session.execute_with(&variables, ask, Duration::ZERO, Retry::none()).unwrap().rows, [["UTC"]]);
        assert_eq!(session.execute(ask, Retry::none()).unwrap().rows, [["Europe/Oslo"]]);
    }
}
