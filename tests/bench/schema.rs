//! The benchmark's tables. A stand-in holds them, and answers every question about them.

use std::collections::HashMap;
use std::io;
use std::sync::{LazyLock, Mutex};

use standin::StandIn;
use ureq::Agent;

pub const DATABASE: &str = "d";
pub const LINEITEM: &str = "lineitem";
/// `lineitem` with unique keys, which makes the loader commit in input order.
pub const LINEITEM_UNIQUE: &str = "lineitem_unique";
pub const ORDERS: &str = "orders";
pub const EVENTS: &str = "events";
pub const HITS: &str = "hits";
pub const WIDE: &str = "wide";

pub const WIDE_COLUMNS: usize = 1500;

pub const LINEITEM_COLUMNS: [(&str, &str); 16] = [
    ("l_orderkey", "BIGINT"),
    ("l_partkey", "INT"),
    ("l_suppkey", "INT"),
    ("l_linenumber", "INT"),
    ("l_quantity", "DECIMAL(15,2)"),
    ("l_extendedprice", "DECIMAL(15,2)"),
    ("l_discount", "DECIMAL(15,2)"),
    ("l_tax", "DECIMAL(15,2)"),
    ("l_returnflag", "VARCHAR(1)"),
    ("l_linestatus", "VARCHAR(1)"),
    ("l_shipdate", "DATE"),
    ("l_commitdate", "DATE"),
    ("l_receiptdate", "DATE"),
    ("l_shipinstruct", "VARCHAR(25)"),
    ("l_shipmode", "VARCHAR(10)"),
    ("l_comment", "VARCHAR(44)"),
];

const ORDERS_COLUMNS: &str =
    "id BIGINT, customer VARCHAR(60), address VARCHAR(100), amount DECIMAL(15,2), placed DATE, note VARCHAR(300)";
const EVENTS_COLUMNS: &str = "id BIGINT, seen DATETIME(3), tags ARRAY<STRING>, counts ARRAY<INT>, visitor JSON";

/// The types of `hits`: seven times these give the 105 columns of ClickBench, in about its proportions.
pub fn hits_types() -> impl Iterator<Item = &'static str> {
    #[rustfmt::skip]
    const TYPES: [&str; 15] = [
        "BIGINT", "SMALLINT", "STRING", "SMALLINT", "DATETIME", "INT", "SMALLINT", "STRING", "SMALLINT", "INT",
        "SMALLINT", "STRING", "SMALLINT", "INT", "STRING",
    ];
    TYPES.into_iter().cycle().take(105)
}

fn start_standin() -> StandIn {
    let listed = |columns: Vec<String>| columns.join(", ");
    let lineitem = listed(LINEITEM_COLUMNS.iter().map(|(name, kind)| format!("{name} {kind} NOT NULL")).collect());
    let server = StandIn::doris();
    for (table, columns) in [
        (LINEITEM, lineitem.clone()),
        (ORDERS, ORDERS_COLUMNS.to_owned()),
        (EVENTS, EVENTS_COLUMNS.to_owned()),
        (HITS, listed(hits_types().enumerate().map(|(n, kind)| format!("c{n} {kind}")).collect())),
        (WIDE, listed((0..WIDE_COLUMNS).map(|n| format!("c{n} INT")).collect())),
    ] {
        server.create_table(&format!("{DATABASE}.{table}"), &columns);
    }
    server.sql(&format!("CREATE TABLE {DATABASE}.{LINEITEM_UNIQUE} ({lineitem}) UNIQUE KEY (l_orderkey)"));
    server
}

/// A request's target and body.
type Question = (String, Vec<u8>);
/// A reply's status and body.
type Answer = (u16, String);

/// What a Doris frontend answers. Each question is put only once, so that the stand-in's time is not measured.
pub fn ask(target: &str, body: Vec<u8>) -> io::Result<Answer> {
    static SERVER: LazyLock<Mutex<(StandIn, HashMap<Question, Answer>)>> =
        LazyLock::new(|| Mutex::new((start_standin(), HashMap::new())));
    let (server, answers) = &mut *SERVER.lock().expect("a receiver thread panicked");
    let question = (target.to_owned(), body);
    if let Some(answer) = answers.get(&question) {
        return Ok(answer.clone());
    }
    let agent = Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let (url, as_root) = (server.url() + target, "Basic cm9vdDo=");
    let response = match &question.1[..] {
        [] => agent.get(url).header("authorization", as_root).call(),
        body => agent.post(url).header("authorization", as_root).content_type("application/json").send(body),
    };
    let answer =
        response.and_then(|mut response| Ok((response.status().as_u16(), response.body_mut().read_to_string()?)));
    Ok(answers.entry(question).or_insert(answer.map_err(io::Error::other)?).clone())
}
