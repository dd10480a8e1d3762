//! Load headers: passed through, translated or refused.

use standin::Flavour;

use crate::setting::*;
use crate::support::Scene;

#[test]
fn either_servers_spelling_works_on_both() {
    for headers in [
        "column_separator:|?line_delimiter:;?skip_lines:1?time_zone:UTC?send_batch_parallelism:2",
        "Column_Separator: |?ROW_DELIMITER: ;?skip_header: 1?timezone: UTC?load_dop: 2",
    ] {
        for scene in scenes() {
            scene.write("a", "title;1|a;2|b;");

            scene.load(&["--header", headers, "a"]).exits(0);

            assert_eq!(scene.rows(), ["1,a", "2,b"]);
            let names = match scene.server.flavour() {
                Flavour::StarRocks => ["row_delimiter", "timezone", "load_dop"],
                _ => ["line_delimiter", "timezone", "send_batch_parallelism"],
            };
            assert_eq!(names.map(|name| sent_header(&scene, name).unwrap()), [";", "UTC", "2"]);
        }
    }
}

#[test]
fn columns_and_where_reach_the_server_whole_and_unselected_rows_are_counted() {
    for flags in [
        &["--header", "columns:v,id?where:v = 'a?b:c'"][..],
        &["-H", "where:v = 'a?b:c'", "--header=where:id = 2", "-H=columns: v, id"],
    ] {
        for scene in scenes() {
            scene.write("a.tsv", "a?b:c\t1\nother\t2\n");

            let result = scene.load(&[flags, &["a.tsv"]].concat()).exits(0).result();

            assert_eq!(scene.rows(), ["1,a?b:c"]);
            assert_eq!([&result["TotalRows"], &result["LoadedRows"], &result["UnselectedRows"]], [2, 1, 1]);
        }
    }
}

#[test]
fn a_range_that_where_leaves_empty_is_no_failure() {
    for scene in stocked_scenes() {
        let result = scene.load(&["-H", "where:id = 7", SMALL_RANGES, "a.csv"]).exits(0).result();

        assert_eq!(scene.rows(), ["7,v7"]);
        assert_eq!(result["UnselectedRows"], ROWS - 1);
    }
}

#[test]
fn a_header_that_this_server_would_ignore_is_refused_with_its_equivalent() {
    for (flavour, header, remedy) in [
        (Flavour::StarRocks, "merge_type:DELETE", "__op"),
        (Flavour::StarRocks, "function_column.sequence_col:id", "merge_condition"),
        (Flavour::Doris, "merge_condition:id", "function_column.sequence_col"),
    ] {
        let scene = stocked(flavour);

        scene.load(&["-H", header, "a.csv"]).exits(1).says("would silently ignore").says(remedy);

        assert!(scene.server.uploads().is_empty());
    }
}

#[test]
fn an_unknown_header_passes_and_a_timeout_is_always_sent() {
    for (flag, timeout) in
        [("--quiet", "36000"), ("--timeout=70", "70"), ("-Htimeout:80", "80"), ("--timeout=999999", "259200")]
    {
        let scene = stocked(Flavour::Doris);

        assert_loaded_once(&scene, scene.load(&[flag, "-H", "X-Team: 北京", "a.csv"]));

        assert_eq!(["timeout", "x-team"].map(|name| sent_header(&scene, name).unwrap()), [timeout, "北京"]);
    }
}

#[test]
fn a_column_list_too_long_for_a_frontend_goes_only_to_the_backend() {
    let names: Vec<String> = (0..1500).map(|index| format!("a_rather_long_column_name_{index}")).collect();
    for flavour in Flavour::ALL {
        let scene = Scene::new(flavour, &(names.join(" INT, ") + " INT"));
        let row = ["7"; 1500].join(",");
        scene.write("a.csv", &row);

        scene.load(&["-H", &format!("columns:{}", names.join(",")), "a.csv"]).exits(0);

        assert_eq!(scene.rows(), [row]);
    }
}

#[test]
fn odd_database_table_and_column_names_stay_text() {
    for (database, table) in [("my-db", "a b"), ("库", "订单"), ("a/b", "t?x=1#y"), ("%41", "o'`k")] {
        for scene in scenes() {
            // StarRocks deletes the backticks from a name as it creates it.
            let kept =
                |name: &str| if scene.server.flavour().is_doris() { name.to_owned() } else { name.replace('`', "") };
            let (table, ticked) = (&kept(table), kept("a`b"));
            let name = format!("{database}.{table}");
            scene.server.create_table(&name, "`order` INT, `名 字` STRING, `a``b` STRING, `x=1, y` STRING");
            scene.write("a.csv", format!("\"x=1, y\",{ticked},名 字,order\nc,b,a,1\n"));
            scene.server.inject(standin::Fault::lose_reply_after_commit());

            scene.load(&["--db", database, "--table", table, "a.csv"]).exits(0);

            assert_eq!(scene.server.rows(&name), ["1,a,b,c"]);
        }
    }
}
