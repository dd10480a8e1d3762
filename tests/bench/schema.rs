//! The benchmark's tables, as a Doris frontend describes them.

use serde_json::{Value, json};

pub const DATABASE: &str = "d";
pub const LINEITEM: &str = "lineitem";
/// `lineitem` with unique keys, which makes the loader commit in input order.
pub const LINEITEM_UNIQUE: &str = "lineitem_unique";
pub const ORDERS: &str = "orders";
pub const WIDE: &str = "wide";

pub const WIDE_COLUMNS: usize = 1500;

const LINEITEM_COLUMNS: [(&str, &str); 16] = [
    ("l_orderkey", "BIGINT"),
    ("l_partkey", "INT"),
    ("l_suppkey", "INT"),
    ("l_linenumber", "INT"),
    ("l_quantity", "DECIMAL64"),
    ("l_extendedprice", "DECIMAL64"),
    ("l_discount", "DECIMAL64"),
    ("l_tax", "DECIMAL64"),
    ("l_returnflag", "VARCHAR"),
    ("l_linestatus", "VARCHAR"),
    ("l_shipdate", "DATEV2"),
    ("l_commitdate", "DATEV2"),
    ("l_receiptdate", "DATEV2"),
    ("l_shipinstruct", "VARCHAR"),
    ("l_shipmode", "VARCHAR"),
    ("l_comment", "VARCHAR"),
];

const ORDERS_COLUMNS: [(&str, &str); 6] = [
    ("id", "BIGINT"),
    ("customer", "VARCHAR"),
    ("address", "VARCHAR"),
    ("amount", "DECIMAL64"),
    ("placed", "DATEV2"),
    ("note", "VARCHAR"),
];

/// The `data` of a `_schema` reply, or `None` for an unknown table.
pub fn describe(table: &str) -> Option<Value> {
    let listed =
        |columns: &[(&str, &str)]| -> Vec<Value> { columns.iter().map(|(name, kind)| column(name, kind)).collect() };
    let (keys_type, columns) = match table {
        LINEITEM => ("DUP_KEYS", listed(&LINEITEM_COLUMNS)),
        LINEITEM_UNIQUE => ("UNIQUE_KEYS", listed(&LINEITEM_COLUMNS)),
        ORDERS => ("DUP_KEYS", listed(&ORDERS_COLUMNS)),
        WIDE => {
            let columns = (0..WIDE_COLUMNS).map(|n| column(&format!("c{n}"), "INT"));
            ("DUP_KEYS", columns.collect())
        }
        _ => return None,
    };
    Some(json!({"status": 200, "keysType": keys_type, "properties": columns}))
}

fn column(name: &str, kind: &str) -> Value {
    let mut column = json!({
        "name": name, "type": kind, "comment": "", "aggregation_type": "", "is_nullable": "Yes",
    });
    if kind == "DECIMAL64" {
        column["precision"] = "15".into();
        column["scale"] = "2".into();
    }
    column
}
