//! `streamloader unloaded`: the rest of a load, to be mended.

use std::process::Command;

use standin::{Action, Fault, Point};

use crate::kit::*;
use crate::support::{Finished, Scene, lines, run};

fn unloaded(scene: &Scene, load: &Command, flags: &[&str]) -> Finished {
    run(scene.bare(&["unloaded"]).args(flags).args(load.get_args()))
}

#[test]
fn a_bad_row_is_mended_by_the_printed_command_and_the_rest_loaded() {
    on_both_servers(|scene| {
        // Far enough in that the look at the start of the file does not find it.
        let all: Vec<String> = (100_000..140_000).map(|id| format!("{id},v")).collect();
        scene.write("data.csv", format!("id,v\n{}", lines(&all).replace("135000,v", "135000,,")));
        // Without the check of values, a small file is not read through ahead either.
        let load = |flags: &[&str]| {
            scene.run(&[&["--max_byte_per_task=90000", "--header=strict_mode:false"], flags].concat()).exits(3)
        };
        let earlier_rest = scene.write("rest", "kept");
        let failed = load(&[]);
        let printed = failed.stderr.lines().find(|line| line.contains(" unloaded ")).expect(&failed.stderr);
        run(scene.command_of("sh").args(["-c", printed])).exits(0);
        assert_eq!(std::fs::read_to_string(earlier_rest).unwrap(), "kept");
        let written = scene.path(printed.rsplit(' ').next().unwrap());
        let rest = std::fs::read_to_string(written).unwrap().replace("135000,,", "135000,v");
        assert_eq!(rest, format!("id,v\n{}", lines(&all[30_000..])));

        load(&["--resume"]).says("handed over");
        load(&[]).says("handed over");
        scene.write("mended.csv", rest);
        scene.load(&["mended.csv"]).exits(0);
        assert_eq!(scene.rows(), all);
    });
}

#[test]
fn the_rest_of_any_format_loads_even_with_holes_in_it() {
    let (front, back) = (&rows()[..45], &rows()[45..]);
    let quoted = |rows: &[String]| {
        let records: Vec<_> = rows.iter().map(|row| format!("\"{}\",{}", &row[4..], &row[..3])).collect();
        format!("\u{feff}v,id\r\n{}", records.join("\r\n"))
    };
    let array = |rows: &[String]| format!("[\n  {}\n]", objects(rows).join(",\n  "));
    let cases: [[Vec<u8>; 2]; 7] = [
        [front, back].map(|rows| format!("{}\x1a", quoted(rows)).into()),
        [front, back].map(|rows| format!("{}\r\n\x1a", quoted(rows)).into()),
        [front, back].map(|rows| quoted(rows).into()),
        [front, back].map(|rows| gzip(quoted(rows))),
        [front, back].map(|rows| objects(rows).join("\n").into()),
        [front, back].map(|rows| array(rows).into()),
        [front, back].map(|rows| gzip(array(rows))),
    ];
    for_both_servers(|flavour| {
        for files in &cases {
            let scene = Scene::new(flavour, DUPLICATE);
            scene.write("in/a", &files[0]);
            scene.write("in/b", &files[1]);
            // Ranges 0 and 2 stay out while 1 and 3 get in.
            scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_0"));
            scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_2"));
            scene.server.inject(refuse(4));
            let mut load = scene.command(&["--max_byte_per_task=120", "--workers=3", "in"]);
            run(&mut load).exits(3);
            // Compressed files are cut side by side, so a later range can overtake 4.
            assert!(scene.server.commits().len() >= 2 || files[0].starts_with(b"\x1f"));

            scene.write("rest", unloaded(&scene, &load, &[]).exits(0).stdout);
            scene.load(&["rest"]).exits(0);
            scene.holds_all();
        }
    });
}

#[test]
fn files_with_different_headers_are_written_one_at_a_time() {
    on_both_servers(|scene| {
        let swapped: Vec<String> = rows()[50..].iter().map(|row| format!("{},{}", &row[4..], &row[..3])).collect();
        scene.write("a.csv", format!("id,v\n{}", lines(&rows()[..50])));
        scene.write("b.csv", format!("v,id\n{}", lines(&swapped)));
        scene.server.inject(refuse(3));
        let mut load = scene.in_tens(&["a.csv", "b.csv"]);
        run(&mut load).exits(3);
        assert!(unloaded(scene, &load, &[]).exits(3).says("--only FILE").stdout.is_empty());
        unloaded(scene, &load, &["--only=data.csv"]).exits(3).says("not a file of this load");
        for name in ["a.csv", "b.csv"] {
            scene.write("rest", unloaded(scene, &load, &["--only", name]).exits(0).stdout);
            scene.load(&["rest"]).exits(0);
        }
        scene.holds_all();
    });
}

#[test]
fn open_intents_are_settled_first_and_doubt_writes_nothing() {
    on_both_servers(|scene| {
        scene.kill_at(3, true, &[]);
        assert_eq!(unloaded(scene, &scene.data(&[]), &[]).exits(0).text(), lines(&rows()[40..]));

        scene.kill_at(5, true, &["--restart"]);
        scene.forget();
        assert!(unloaded(scene, &scene.data(&[]), &[]).exits(3).says("lines 51-60").stdout.is_empty());
        assert_eq!(unloaded(scene, &scene.data(&[]), &["--in-doubt=skip"]).exits(0).text(), lines(&rows()[60..]));
    });
}

#[test]
fn a_finished_load_leaves_nothing_and_an_unknown_one_is_refused() {
    on_both_servers(|scene| {
        assert!(unloaded(scene, &scene.data(&[]), &[]).exits(1).says("no ledger").stdout.is_empty());
        scene.run(&[]).exits(0);
        assert!(unloaded(scene, &scene.data(&[]), &[]).exits(0).stdout.is_empty());
        scene.holds_all();
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_rest_that_cannot_be_written_leaves_the_load_to_be_resumed() {
    on_both_servers(|scene| {
        scene.stop_at(3, &[]);
        let full = std::fs::File::create("/dev/full").unwrap();
        run(scene.bare(&["unloaded"]).args(scene.data(&[]).get_args()).stdout(full)).exits(3).says("cannot write");
        scene.run(&["--resume"]).exits(0);
        scene.holds_all();
    });
}

#[test]
fn the_rest_of_an_array_inside_a_document_is_written_at_the_same_root() {
    const ROOT: &str = "--header=json_root:$.page.rows";
    for_both_servers(|flavour| {
        let scene = Scene::new(flavour, DUPLICATE);
        scene.write("a", format!(r#"{{"n":1,"page":{{"rows":[{}],"more":false}}}}"#, objects(&rows()).join(",")));
        // Range 0 stays out while 1 gets in.
        scene.server.inject(Fault::new(Point::LoadHeaders, Action::Stall).for_label("_0"));
        scene.server.inject(refuse(2));
        let mut load = scene.command(&[ROOT, "--max_byte_per_task=120", "--workers=2", "a"]);
        run(&mut load).exits(3);

        scene.write("rest", unloaded(&scene, &load, &[]).exits(0).stdout);
        scene.load(&[ROOT, "rest"]).exits(0);

        scene.holds_all();
    });
}
