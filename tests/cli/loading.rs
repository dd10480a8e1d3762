//! Plain loads on every kind of server.

use standin::Flavour;

use crate::support::{Scene, lines, numbered_rows, sorted};

#[test]
fn every_record_arrives_once_however_the_load_is_run() {
    let rows = numbered_rows(5000);
    for flavour in Flavour::ALL {
        for flag in ["--workers=1", "--workers=8", "--compress", "--atomic", "--order=file", "--group-commit=sync"] {
            let scene = Scene::new(flavour, "id INT, v STRING");
            scene.write("a.csv", lines(&rows));

            let result = scene.load(&[flag, "--max_byte_per_task=9K", "a.csv"]).exits(0).result();

            assert_eq!(scene.sorted_rows(), sorted(rows.clone()), "{flavour:?} {flag}");
            assert_eq!([&result["TotalRows"], &result["LoadedRows"], &result["Ranges"]], [5000, 5000, 6]);
        }
    }
}
