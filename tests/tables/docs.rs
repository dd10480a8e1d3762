//! The commands in `docs/tables.md` run.

use std::path::Path;

use crate::kit::*;
use crate::support::{BINARY, run};

#[test]
fn the_page_runs_from_top_to_bottom() {
    let blocks = include_str!("../../docs/tables.md").split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let script =
        format!("PATH='{}':$PATH\n{}", Path::new(BINARY).parent().unwrap().display(), blocks.collect::<String>());
    on_each_empty(|scene| {
        run(scene.command_of("sh").args(["-ec", &script.replace("http://fe:8030", &scene.server.url())])).exits(0);
        assert_eq!(scene.server.rows("shop.orders"), ["3,10115,9.9900,2026-02-01"]);
        assert_eq!(
            scene.server.sorted_rows("shop.latest"),
            ["1,01234,2.5000,2026-01-05", "2,90210,14.0000,2026-01-06"]
        );
        assert!(scene.server.rows("shop.archive").is_empty());
    });
}
