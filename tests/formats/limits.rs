//! The stated limits: what lies within them loads, and what lies beyond is refused by name.

use std::fs::File;
use std::io::{self, Read};
use std::process::Stdio;
use std::thread;

use standin::Flavour;

use crate::kit::{PAIRS, csv, file, records, stored};
use crate::support::{Scene, start};

#[test]
fn json_nests_a_thousand_levels_and_no_more() {
    let record = |depth: usize| format!("{{\"id\":1,\"deep\":{}{}}}\n", "[".repeat(depth - 1), "]".repeat(depth - 1));
    file("a.json", record(1000)).loads(&["1¦∅"]);
    file("a.json", record(2) + &record(1001)).stops(&["a.json line 2", "deeper than 1000"]);
    file("a.json", format!("[{}]", record(200_000))).stops(&["a.json line 1", "deeper than 1000"]);
    file("a.json", "[".repeat(500_000)).stops(&["a.json line 1"]);
}

#[test]
fn a_record_of_too_many_fields_is_refused() {
    csv(format!("1,a\n2,b\n{}\n", "1,".repeat(1 << 18))).stops(&["a.csv line 3", "more than 262144 fields"]);
}

#[test]
fn a_table_of_1500_columns_is_mapped_by_name() {
    let table = records(1500, |index| format!(",c{index} INT"));
    let reversed = |prefix: &str| records(1500, |index| format!(",{prefix}{}", 1501 - index))[1..].to_owned();
    let row = records(1500, |index| format!("¦{index}"));
    csv(format!("{}\n{}\n", reversed("c"), reversed(""))).table(&table[1..]).loads(&[row.trim_start_matches('¦')]);
}

#[test]
fn a_record_of_several_megabytes_loads() {
    let value = "x".repeat(3 << 20);
    csv(format!("1,\"{value}\",a\n2,,b\n"))
        .with(&["--max_byte_per_task=1M", "-H", "columns:id,unused,v"])
        .loads(&["1¦a", "2¦b"]);
}

#[test]
fn a_record_beyond_256_mib_is_refused_in_a_file() {
    let scene = Scene::new(Flavour::Doris, PAIRS);
    let path = scene.write("a.tsv", "1\ta\n".repeat(100));
    // A hole takes no disk space, and reads as zeros.
    File::options().write(true).open(path).unwrap().set_len(257 << 20).unwrap();

    scene
        .load(&["--atomic", "a.tsv"])
        .exits(1)
        .says("a.tsv line 101: the record that starts here is longer than 256 MiB");

    assert!(stored(&scene).is_empty());
}

#[test]
fn a_record_that_never_ends_is_refused_in_a_pipe() {
    let scene = Scene::new(Flavour::Doris, PAIRS);
    let mut running = start(scene.command(&["--atomic", "-"]).stdin(Stdio::piped()));
    let mut stdin = running.child.stdin.take().unwrap();
    thread::spawn(move || io::copy(&mut b"1\ta\n2\tb\n3\t".chain(io::repeat(b'x')), &mut stdin));

    running.wait().exits(1).says("- line 3: the record that starts here is longer than 256 MiB");

    assert!(stored(&scene).is_empty());
}
