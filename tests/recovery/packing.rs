//! Many small files, files that are decoded side by side, and files too large to map.

use std::os::unix::process::CommandExt;

use standin::{Config, Fault, Flavour};

use crate::kit::*;
use crate::support::{Scene, lines, numbered_rows, run, sorted};

const UNIQUE: &str = "(id INT, v STRING) UNIQUE KEY(id)";

#[test]
fn small_files_of_alternating_kinds_share_requests() {
    type Write = fn(&str) -> Vec<u8>;
    let plain: Write = |row| format!("{row}\n").into();
    let swapped: Write = |row| format!("v,id\n{}\n", row.rsplit(',').collect::<Vec<_>>().join(",")).into();
    let cases: [(&str, Write, usize); 5] = [
        (DUPLICATE, |row| gzip(format!("{row}\n")), 1),
        (UNIQUE, |row| gzip(format!("{row}\n")), 1),
        (DUPLICATE, |row| format!("id,v\n{row}\n").into(), 1),
        (UNIQUE, |row| format!("id,v\n{row}\n").into(), 1),
        (DUPLICATE, swapped, 2),
    ];
    for (table, other, requests) in cases {
        let (scene, rows) = (Scene::new(Flavour::Doris, table), numbered_rows(2000));
        for (index, row) in rows.iter().enumerate() {
            scene.write(format!("in/{index:04}.csv"), [plain, other][index % 2](row));
        }
        scene.load(&["in"]).exits(0);
        assert_eq!(scene.server.commits().len(), requests);
        assert!(scene.sorted_rows() == sorted(rows.clone()));
        assert!(table == DUPLICATE || scene.server.commits()[0].rows == rows);
    }
}

#[test]
fn compressed_files_are_decoded_side_by_side_and_resumed_in_any_order() {
    for_both_servers(|flavour| {
        let (scene, rows) = (Scene::new(flavour, DUPLICATE), numbered_rows(12_000));
        for (index, part) in rows.chunks(1000).enumerate() {
            scene.write(format!("in/{index:02}.csv.gz"), gzip(lines(part)));
        }
        let load = |flags: &[&str]| scene.load(&[&["--label=l", "--max_byte_per_task=2000", "in"], flags].concat());
        scene.server.inject(refuse(25));
        load(&["--workers=4"]).exits(3);
        let first_ids: Vec<u64> = scene
            .ledger()
            .entries()
            .iter()
            .filter_map(|entry| Some((entry["cut"]["number"].as_u64()?, entry["cut"]["pieces"][0]["source"].as_u64()?)))
            .collect::<std::collections::BTreeMap<_, _>>()
            .into_values()
            .collect();
        let has_cores = std::thread::available_parallelism().unwrap().get() > 1;
        assert!(!has_cores || !first_ids.is_sorted(), "one file after another: {first_ids:?}");

        scene.server.inject(refuse(45));
        load(&["--resume", "--workers=2", "--order=file"]).exits(3);
        load(&["--resume", "--workers=8", "--max-memory=8000"]).exits(0);
        assert!(scene.sorted_rows() == sorted(rows));
    });
}

#[test]
fn a_file_larger_than_the_address_space_is_loaded_and_known_again() {
    const LIMIT: u64 = 160 << 20;
    let scene = Scene::new(Config { keep_bodies: false, ..Config::new(Flavour::Doris) }, DUPLICATE);
    // White space makes the file large and leaves the rows small.
    let record = |id: u64| format!("{{\"id\":{id},\"v\":\"v{id}\"}}{}\n", " ".repeat(50_000));
    let count = LIMIT / 50_000 + 100;
    let path = scene.write("data.json", (1..=count).map(record).collect::<String>());
    let load = |flags: &[&str]| {
        let mut command = scene.command(&[&["--workers=2", "data.json"], flags].concat());
        let limit = libc::rlimit { rlim_cur: LIMIT, rlim_max: LIMIT };
        // SAFETY: it is a plain system call, which a forked child may make.
        unsafe {
            command.pre_exec(move || {
                (libc::setrlimit(libc::RLIMIT_AS, &limit) == 0).then_some(()).ok_or_else(std::io::Error::last_os_error)
            })
        };
        // The C library would reserve 64 MiB for each thread.
        run(command.env("MALLOC_ARENA_MAX", "1"))
    };
    scene.server.inject(Fault::lose_reply_after_commit());
    scene.server.inject(refuse(9));
    load(&[]).exits(3);
    make_old(&path, 60);
    load(&["--resume"]).exits(0);
    assert!(scene.sorted_rows() == sorted(numbered_rows(count as usize)));
}
