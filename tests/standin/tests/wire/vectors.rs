//! Loads one value into one column, with and without strict mode.

use crate::*;

pub const NULL: &str = r"\N";
pub const FILTERED: &str = "(filtered)";
pub const FAILS: &str = "(the request fails)";

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Csv(&'static str),
    /// The JSON text of the value.
    Json(&'static str),
    MissingKey,
    /// A CSV field, under this `columns` header.
    Mapped(&'static str, &'static str),
}

/// What a column stores of an input: without strict mode, and with it.
pub type Outcomes = [&'static str; 2];

/// A bad value, by the rule that both servers share.
pub const BAD: Outcomes = [NULL, FILTERED];

pub const fn both(outcome: &'static str) -> Outcomes {
    [outcome, outcome]
}

#[track_caller]
pub fn check(config: impl Into<Config>, vectors: &[(&str, Input, Outcomes)]) {
    let config = config.into();
    let server = StandIn::start(config.clone());
    for (column, input, expected) in vectors {
        let found = [false, true].map(|is_strict| outcome(&server, column, *input, is_strict));
        assert_eq!(&found, expected, "{input:?} as {column} on {:?} {:?}", config.flavour, config.version);
    }
}

fn outcome(server: &StandIn, column: &str, input: Input, is_strict: bool) -> String {
    server.sql("DROP TABLE IF EXISTS d.t");
    server.create_table("d.t", &format!("id INT, c {column}"));
    let (headers, body) = match input {
        Input::Csv(field) => (String::new(), format!("1\t{field}")),
        Input::Json(value) => ("format: json;".to_owned(), format!(r#"{{"id":1,"c":{value}}}"#)),
        Input::MissingKey => ("format: json;".to_owned(), r#"{"id":1}"#.to_owned()),
        Input::Mapped(columns, field) => (format!("columns: {columns};"), format!("1\t{field}")),
    };
    let reply = call(server, BACKEND, LOAD, &format!("{headers}strict_mode: {is_strict}"), body);
    match server.values("d.t").pop() {
        Some(mut row) => row.remove(1).unwrap_or(NULL.to_owned()),
        None if reply["NumberFilteredRows"] == 1 => FILTERED.to_owned(),
        None => FAILS.to_owned(),
    }
}
