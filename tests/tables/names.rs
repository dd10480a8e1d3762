//! Names from a file stay names, and every later load finds their columns.

use crate::kit::*;

#[rustfmt::skip]
const AWKWARD: [&str; 22] = [
    "a`); DROP TABLE d.t; --", "x\" = \"y", "First Name", "first_name", "FIRST_NAME", "price ($)", "price (%)", "%", "#", "user.city",
    "select", "2024", "mv_total", "__DORIS_VERSION_COL__", "___count___", "__streamloader_unused", "名称", "größe cm", "a\\", "line\nbreak",
    "\u{1b}[2J", "a=b,c",
];

fn awkward() -> Vec<String> {
    AWKWARD.map(String::from).into_iter().chain(["n".repeat(2000), "n".repeat(2001)]).collect()
}

#[test]
fn any_header_gives_a_column_for_each_field() {
    let names: Vec<String> = ["", "twice", "twice", "twice_2"].map(String::from).into_iter().chain(awkward()).collect();
    let header: Vec<String> = names.iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).collect();
    let row = (0..names.len()).map(|place| place.to_string()).collect::<Vec<_>>().join(",");
    on_each_empty(|scene| {
        let content = format!("{}\n{row}\n", header.join(","));
        let finished = create(scene, "a.csv", content, &["--header-row"]).exits(0).says("'price ($)' -> price");
        assert!(!finished.stderr.contains('\u{1b}'));
        scene.load(&["a.csv"]).exits(0);
        assert_eq!(scene.rows(), [row.clone(), row.clone()]);
        assert_eq!(column_names(scene)[..5], ["unnamed_1", "twice", "twice_3", "twice_2", "a_DROP_TABLE_d_t"]);
        assert!(column_names(scene).contains(&"名称".to_owned()));

        scene.load(&["a.csv", "--replace"]).exits(0);
        assert_eq!((scene.rows(), tables(&scene.server)), (vec![row.clone()], vec!["t".to_owned()]));
    });
}

#[test]
fn any_json_keys_give_a_column_each_in_whatever_order_they_come() {
    let names: Vec<String> = awkward().into_iter().chain(["", " select"].map(String::from)).collect();
    let member = |(place, name): (usize, &String)| format!("{}:{place}", serde_json::Value::from(name.as_str()));
    let members: Vec<String> = names.iter().enumerate().map(member).collect();
    let row = (0..names.len()).map(|place| place.to_string()).collect::<Vec<_>>().join(",");
    on_each_empty(|scene| {
        create(scene, "a.jsonl", format!("{{{}}}\n", members.join(",")), &[]).exits(0);
        scene.write("b.jsonl", format!("{{{}}}\n", members.iter().rev().cloned().collect::<Vec<_>>().join(",")));
        scene.load(&["b.jsonl"]).exits(0);
        assert_eq!(scene.rows(), [row.clone(), row.clone()]);
    });
}

#[test]
fn a_header_with_an_unnamed_or_repeated_field_is_found_unasked() {
    on_each_empty(|scene| {
        create(scene, "a.csv", ",Unit Price,n,n\n0,5,6,7\n", &[]).exits(0);
        assert_eq!(column_names(scene), ["unnamed_1", "Unit_Price", "n", "n_2"]);
        assert_eq!(scene.rows(), ["0,5,6,7"]);
    });
}
