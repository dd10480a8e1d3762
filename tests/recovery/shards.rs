//! `--shard I/N`.

use crate::kit::*;
use crate::support::{lines, run, start};

#[test]
fn shards_side_by_side_load_each_record_once() {
    on_both_servers(|scene| {
        scene.write("parts/a.csv", lines(&rows()[..33]));
        scene.write("parts/b.gz", gzip(lines(&rows()[33..])));
        let shards = [
            ["--shard=0/3", "parts/a.csv", "parts/b.gz"],
            ["--shard=1/3", "parts/b.gz", "parts/a.csv"],
            ["--shard=2/3", "--max-memory=100", "parts"],
        ];
        let running = shards.map(|arguments| start(scene.in_tens(&arguments).args(["--label=day1", "--resume"])));
        let loaded = running.map(|shard| shard.wait().exits(0).result()["LoadedRows"].as_u64().unwrap());
        assert_eq!(loaded.iter().sum::<u64>(), 100);
        scene.holds_all();
    });
}

#[test]
fn each_shard_is_resumed_by_itself() {
    on_both_servers(|scene| {
        scene.stop_at(5, &["--shard=1/2"]);
        scene.run(&["--shard=0/2"]).exits(0);
        assert_eq!(scene.rows().len(), 70);
        scene.run(&["--shard=1/2"]).exits(3);
        scene.run(&["--shard=1/2", "--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_shard_with_no_range_succeeds() {
    on_both_servers(|scene| {
        assert_eq!(scene.run(&["--shard=10/11"]).exits(0).result()["TotalRows"], 0);
        scene.holds_first(0);
    });
}

#[test]
fn shards_are_refused_where_they_cannot_be_right() {
    for_both_servers(|flavour| {
        let scene = scene_of(flavour, "(id INT, v STRING) UNIQUE KEY(id)");
        for (flag, code, words) in
            [("--atomic", 2, "--atomic"), ("--order=file", 2, "--order"), ("-", 2, "pipe"), ("-q", 1, "--order any")]
        {
            run(&mut scene.data(&["--shard=0/1", flag])).exits(code).says(words);
        }
        scene.holds_first(0);
        scene.run(&["--shard=0/1", "--order=any"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn a_shard_cuts_the_gaps_between_its_ranges_as_the_others_do() {
    for stop in 0..11 {
        let scene = scene_of(standin::Flavour::Doris, DUPLICATE);
        for (index, part) in rows().chunks(17).enumerate() {
            scene.write(format!("parts/{index}"), if index % 4 > 1 { gzip(lines(part)) } else { lines(part).into() });
        }
        scene.server.inject(refuse(stop));
        for shard in ["--shard=0/3", "--shard=1/3", "--shard=2/3"].repeat(2) {
            run(&mut scene.in_tens(&["--label=l", "--resume", "--workers=2", shard, "parts"]));
        }
        scene.holds_all();
    }
}
