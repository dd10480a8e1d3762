//! `--create-table` and `--key`.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use standin::{Action, Config, Fault, Flavour, Node, Point, Privilege};

use crate::kit::*;
use crate::support::{Scene, lines, numbered_rows, start};

const ORDERS: &str = "id,item,sold_on\n1,tea,2026-01-05\n2,\"rice, brown\",\n";
const ROWS: [&str; 2] = ["1,tea,2026-01-05", r"2,rice, brown,\N"];

#[test]
fn an_empty_cluster_of_any_release_gets_the_database_the_table_and_the_rows() {
    let older =
        [Config::doris((2, 1, 7)), Config::cloud_doris(), Config::starrocks((2, 5, 22)), Config::starrocks((3, 1, 17))];
    for config in Flavour::ALL.map(Config::new).into_iter().chain(older) {
        let scene = empty(config);
        let urls = format!("{},{}", scene.server.url(), scene.server.mysql_url());
        create(&scene, "orders.csv", ORDERS, &["--url", &urls])
            .exits(0)
            .says("created the database")
            .says("`sold_on` DATE");
        assert_eq!(scene.rows(), ROWS);
    }
}

#[test]
fn the_replicas_suit_the_backends_that_are_up() {
    for flavour in Flavour::ALL {
        for (backends, replicas) in [(1, 1), (2, 2), (5, 3)] {
            let scene = empty(Config { backends, ..Config::new(flavour) });
            create(&scene, "orders.csv", ORDERS, &[]).exits(0);
            assert!(created(&scene).contains(&format!("\"replication_num\" = \"{replicas}\"")));
        }
        let scene = empty(Config { backends: 3, ..Config::new(flavour) });
        scene.server.take_down(Node::Backend(2));
        let result = create(&scene, "orders.csv", ORDERS, &QUICK_RETRIES).exits(0).result();
        assert!(result["Warnings"][0].as_str().unwrap().contains("only 2 of 3 backends"), "{result}");
    }
}

#[test]
fn backends_that_share_a_host_get_fewer_replicas() {
    let scene = empty(Config { backends: 3, ..Config::new(Flavour::StarRocks) });
    let refusal = Action::Fail("Table replication num should be less than the number of hosts".into());
    scene.server.inject(Fault::new(Point::Sql, refusal).for_statement("\"replication_num\" = \"3\"").always());
    create(&scene, "orders.csv", ORDERS, &[]).exits(0).says("cannot hold 3 replicas");
    assert!(created(&scene).contains("\"replication_num\" = \"2\""));
}

#[test]
fn a_table_that_exists_is_left_as_it_is() {
    for flavour in Flavour::ALL {
        let scene = Scene::new(flavour, "id INT, item STRING, sold_on DATE");
        create(&scene, "orders.csv", ORDERS, &[]).exits(0);
        create(&scene, "orders.csv", ORDERS, &["--key", "id"]).exits(1).says("does not win by this --key");
        assert_no_ddl(&scene);
        assert_eq!(scene.rows(), ROWS);
    }
}

#[test]
fn a_user_who_cannot_create_is_told_and_needs_no_right_to_databases() {
    for flavour in Flavour::ALL {
        let scene = Scene::new(flavour, "id INT");
        scene.server.sql("DROP TABLE d.t");
        scene.server.set_user("ann", "");
        [Privilege::Load, Privilege::Select]
            .into_iter()
            .for_each(|privilege| scene.server.grant("ann", privilege, "d.*"));
        let flags = ["-u", "ann", "--url", &format!("{},{}", scene.server.url(), scene.server.mysql_url())];
        create(&scene, "orders.csv", ORDERS, &flags).exits(1).says("denied").says("streamloader schema");
        scene.server.grant("ann", Privilege::Create, "d.*");
        create(&scene, "orders.csv", ORDERS, &flags).exits(0);
        assert!(statements_starting(&scene.server, "CREATE DATABASE").is_empty());
    }
}

#[test]
fn a_lost_reply_to_the_statement_does_no_harm() {
    on_each_empty(|scene| {
        scene.server.inject(Fault::lose_reply_to_statement("CREATE DATABASE"));
        scene.server.inject(Fault::lose_reply_to_statement("CREATE TABLE"));
        create(scene, "orders.csv", ORDERS, &QUICK_RETRIES).exits(0);
        assert_eq!(scene.rows(), ROWS);
    });
}

#[test]
fn a_dry_run_prints_the_statement_checks_the_input_and_runs_no_ddl() {
    on_each_empty(|scene| {
        let content = "id,at\n1,2026-01-05T10:00:00Z\n";
        let finished = create(scene, "a.csv", content, &["--dry-run", "--replace"]).exits(0).says("`at` DATETIME");
        assert_eq!(finished.result()["TotalRows"], 1);
        assert_no_ddl(scene);
        assert!(scene.server.uploads().is_empty());
    });
}

#[test]
fn bad_input_creates_nothing() {
    on_each_empty(|scene| {
        let ragged = format!("id,v\n{}7,too,many\n", lines(&numbered_rows(40_000)));
        create(scene, "a.csv", &ragged, &[]).exits(1).says("a.csv line 40002");
        create(scene, "b.csv", "", &[]).exits(1).says("no record");
        create(scene, "c.csv", "name,city\nann,rome\n", &[]).exits(1).says("pass --header-row");
        create(scene, "d.csv", "region,2023,2024\nnorth,5,6\n", &[]).exits(1).says("pass --header-row");
        create(scene, "f.orc", b"ORC\x00\x01\x02", &[]).exits(1).says("no table can be inferred");
        create(scene, "g.csv", ORDERS, &["-H", "columns:a,b,c,d=a+1"]).exits(2).says("expression");
        let many_keys: String = (0..10_100).map(|key| format!("{{\"k{key}\":1}}\n")).collect();
        create(scene, "h.jsonl", many_keys, &[]).exits(1).says("over 10000");
        assert_no_ddl(scene);

        create(scene, "a.csv", &ragged, &["-H", "max_filter_ratio:0.1"]).exits(0);
        assert_eq!(scene.rows().len(), 40_000);
    });
}

#[test]
fn text_that_no_column_holds_is_refused_or_set_aside() {
    let scene = empty(Flavour::StarRocks);
    let content = format!("id,v\n1,a\n2,{}\n", "x".repeat((1 << 20) + 1));
    create(&scene, "a.csv", &content, &[]).exits(1).says("a.csv line 3");
    assert_no_ddl(&scene);
    create(&scene, "a.csv", &content, &["--rejects", "bad", "-H", "max_filter_ratio:0.5"]).exits(0);
    assert_eq!(scene.rows(), ["1,a"]);
}

#[test]
fn the_last_row_wins_by_a_key_wherever_it_stands_in_the_header() {
    on_each_empty(|scene| {
        let content = "stock,Item Code,shop\n1,a,7\n2,b,7\n3,a,7\n4,a,8\n";
        create(scene, "a.csv", content, &["--key", "shop,Item Code"]).exits(0);
        assert_eq!(column_names(scene), ["shop", "Item_Code", "stock"]);
        assert_eq!(scene.sorted_rows(), ["7,a,3", "7,b,2", "8,a,4"]);
        assert!(created(scene).contains(if scene.server.flavour().is_doris() {
            "merge_on_write"
        } else {
            "PRIMARY KEY"
        }));

        create(scene, "b.csv", "shop,Item Code,stock,__op\n7,b,0,1\n", &["--key", "shop,Item Code"]).exits(0);
        assert_eq!(scene.sorted_rows(), ["7,a,3", "8,a,4"]);
    });
}

#[test]
fn a_key_takes_any_values() {
    let long = "k".repeat(300);
    for key in [r"\N", "1.5", "1e-300", &long] {
        on_each_empty(|scene| {
            create(scene, "a.csv", format!("k,v\n{key},1\n2,2\n{key},3\n"), &["--key", "k"]).exits(0);
            let values: Vec<_> =
                scene.server.sql("SELECT v FROM d.t ORDER BY v").into_iter().flatten().flatten().collect();
            assert_eq!(values, ["2", "3"]);
        });
    }
}

#[test]
fn a_key_that_cannot_be_is_refused() {
    on_each_empty(|scene| {
        create(scene, "a.csv", ORDERS, &["--key", "nope"]).exits(1).says("the columns are id, item, sold_on");
        create(scene, "a.csv", ORDERS, &["--key", "id,ID"]).exits(1).says("more than once");
        create(scene, "b.csv", "1,tea\n2,rice\n", &["--key", "c2"]).exits(1).says("keep their order");
        create(scene, "c.csv", "id,v,__op\n1,a,0\n", &[]).exits(1).says("needs a --key");
        scene.load(&["--key", "id", "a.csv"]).exits(2).says("--create-table");
        assert_no_ddl(scene);
    });
}

#[test]
fn a_first_column_that_cannot_be_a_key_moves_only_if_it_has_a_name() {
    on_each_empty(|scene| {
        create(scene, "a.csv", "1e-7,5\n", &[]).exits(0);
        assert_eq!(column_names(scene), ["c1", "c2"]);
        let row = scene.server.values("d.t").remove(0);
        assert_eq!((row[0].as_ref().unwrap().parse(), row[1].as_deref()), (Ok(1e-7), Some("5")));
    });
    on_each_empty(|scene| {
        create(scene, "a.csv", "x,id\n1e-7,5\n", &[]).exits(0);
        assert!(created(scene).contains("`x` DOUBLE"));
        assert_eq!(column_names(scene), if scene.server.flavour().is_doris() { ["x", "id"] } else { ["id", "x"] });
    });
}

#[test]
fn several_files_share_one_table() {
    on_each_empty(|scene| {
        scene.write("in/a.csv", "id,Name\n1,tea\n");
        scene.write("in/b.tsv", "name\tid\textra\nrice\t2.5\t7\n");
        scene.write("in/c.jsonl", "{\"id\":3,\"tags\":[\"x\"]}\n");
        scene.write("in/empty.csv", "");
        scene.load(&["--create-table", "in"]).exits(0);
        assert_eq!(scene.sorted_rows(), [r"1.0000,tea,\N,\N", r"2.5000,rice,7,\N", r#"3.0000,\N,\N,["x"]"#]);
    });
    on_each_empty(|scene| {
        scene.write("part/0", "id,v\n1,a\n");
        scene.write("part/1", "2,b\n");
        scene.load(&["--create-table", "part"]).exits(0);
        assert_eq!(scene.sorted_rows(), ["1,a", "2,b"]);
    });
}

#[test]
fn folders_the_file_name_and_mapped_fields_become_columns() {
    on_each_empty(|scene| {
        scene.write("in/day=2026-01-05/a.jsonl", "{\"n\":1,\"user\":{\"age\":30}}\n");
        scene.write("in/day=__HIVE_DEFAULT_PARTITION__/a.jsonl", "{\"n\":2}\n");
        let flags = ["--filename-column", "file", "--column", "id=n", "--column", "age=user.age"];
        scene.load(&[&["--create-table", "in"], &flags[..]].concat()).exits(0);
        let rows = scene.server.sql("SELECT id, age, day, file FROM d.t ORDER BY id");
        assert_eq!(rows[0], ["1", "30", "2026-01-05", "in/day=2026-01-05/a.jsonl"].map(|value| Some(value.to_owned())));
        assert_eq!(rows[1][1..3], [None, None]);
        assert!(created(scene).contains("`day` DATE") && created(scene).contains("`age` BIGINT"));
    });
    on_each_empty(|scene| {
        create(scene, "shop=007/a.csv", "Nr,v\n1,a\n", &["--column", "id=Nr"]).exits(0);
        assert_eq!(
            (column_names(scene), scene.rows()),
            (["id", "v", "shop"].map(String::from).into(), vec!["1,a,007".into()])
        );
    });
}

#[test]
fn stated_columns_and_skipped_lines_name_the_fields() {
    for (content, flags) in [
        ("1,tea\n", &["-H", "columns:id,item"][..]),
        ("a,b\n1,tea\n", &["-H", "columns:id,item", "--header-row"]),
        ("id,item\n1,tea\n", &["-H", "format:csv_with_names", "--separator", ","]),
        ("Sales in May\n\nid,item\n1,tea\n", &[]),
        ("id,item,\n1,tea,\n", &[]),
        ("id||item\n1||tea\n", &["--separator", "||"]),
        (r#"{"a":{"b":1},"c":"tea"}"#, &["-H", "columns:id,item", "-H", r#"jsonpaths:["$.a.b","$.c"]"#]),
        (r#"{"rows":[{"id":1,"item":"tea"}]}"#, &["-H", "json_root:$.rows"]),
    ] {
        on_each_empty(|scene| {
            create(scene, "input", content, flags).exits(0);
            assert_eq!(column_names(scene), ["id", "item"], "{content}");
            assert_eq!(scene.rows(), ["1,tea"]);
            assert!(created(scene).contains("`id` BIGINT"), "{content}");
        });
    }
}

#[test]
fn a_pipe_is_typed_by_its_first_range_and_loaded_whole() {
    let rows = numbered_rows(30_000);
    let objects: Vec<String> = (1..=rows.len()).map(|id| format!("{{\"id\":{id},\"v\":\"v{id}\"}}")).collect();
    let text = format!("id,v\n{}", lines(&rows));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    for input in
        [text.into_bytes(), gzip.finish().unwrap(), lines(&objects).into(), format!("[{}]", objects.join(",\n")).into()]
    {
        on_each_empty(|scene| {
            scene
                .load_stdin(&["--create-table", "--max-memory", "128K", "--order", "file", "-"], input.clone())
                .exits(0);
            assert!(scene.rows() == rows && created(scene).contains("`id` BIGINT"));
        });
    }
    on_each_empty(|scene| {
        scene.load_stdin(&["--create-table", "-"], ORDERS).exits(0);
        assert_eq!(scene.rows(), ROWS);
    });
}

#[test]
fn a_slow_pipe_does_not_have_to_end_first() {
    on_each_empty(|scene| {
        let mut running = start(scene.command(&["--create-table", "--flush-every", "0.2", "-"]).stdin(Stdio::piped()));
        let mut stdin = running.child.stdin.take().unwrap();
        stdin.write_all(b"id,v\n1,a\n2,").unwrap();
        while scene.server.commits().is_empty() && running.child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = stdin.write_all(b"b\n");
        drop(stdin);
        running.wait().exits(0);
        assert_eq!(scene.rows(), ["1,a", "2,b"]);
    });
}

#[test]
fn a_ledger_is_not_continued_into_a_new_table() {
    on_each_empty(|scene| {
        create(scene, "a.csv", ORDERS, &["--label", "once", "--resume"]).exits(0);
        scene.server.sql("DROP TABLE d.t");
        scene.load(&["--create-table", "a.csv", "--label", "once", "--resume"]).exits(1).says("choose another --label");
        scene.load(&["--create-table", "a.csv", "--resume"]).exits(1).says("--restart");
        assert!(tables(&scene.server).is_empty());
    });
}
