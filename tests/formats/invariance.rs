//! Seeded: the rows depend on the records alone, not on how they are stored, cut, packed or sent.

use std::env;

use serde_json::json;
use standin::Flavour;

use crate::kit::{assert_same, gzip, stored};
use crate::support::{Finished, Scene, sorted};

const SEEDS: u64 = 40;
const TABLE: &str = "id INT, x STRING, y STRING";
const PLAIN: &[&str] = &["a", "bc ", "é", "茶", "😀", "'", "\"", "\\", ",", ";", "{", "]", "\x1f", "\x1e"];
const BREAKS: &[&str] = &["\n", "\r\n", "\r", "\t", "\"\n\"", "\nid,x,y\n", "\n,,\n"];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Tabs,
    Quoted,
    JsonLines,
    JsonArray,
    JsonPretty,
}

type Record = (usize, String, String);

fn draw_records(random: &mut Random, format: Format) -> Vec<Record> {
    let pieces = if format == Format::Tabs { PLAIN.to_vec() } else { [PLAIN, BREAKS].concat() };
    // Rare oddities leave stretches for the fast paths.
    let (count, rarity) = (random.pick(&[1, 20, 300, 3000]), random.pick(&[1, 30, 1000]));
    let mut value = || match random.below(rarity) {
        0 => (0..random.pick(&[0, 1, 3, 8, 60])).map(|_| random.pick(&pieces)).collect(),
        other => format!("w{other}"),
    };
    (0..count).map(|id| (id, value(), value())).collect()
}

fn write(random: &mut Random, format: Format, records: &[Record]) -> Vec<u8> {
    let (mark, end) = (random.pick(&["", "\u{feff}"]), random.pick(&["\n", "\r\n"]));
    let objects = || records.iter().map(|(id, x, y)| json!({"id": id, "X": x, "y": y}));
    let mut lines: Vec<String> = match format {
        Format::Tabs => records.iter().map(|(id, x, y)| format!("{id}\t{x}\t{y}")).collect(),
        Format::Quoted => {
            let quotes_all = random.below(2) == 0;
            let field = |value: &str| match quotes_all || value.starts_with('"') || value.contains([',', '\r', '\n']) {
                true => format!("\"{}\"", value.replace('"', "\"\"")),
                false => value.to_owned(),
            };
            let rows = records.iter().map(|(id, x, y)| format!("{},{id},{}", field(y), field(x)));
            ["y,id,x".to_owned()].into_iter().chain(rows).collect()
        }
        Format::JsonLines => objects().map(|object| object.to_string()).collect(),
        Format::JsonPretty => objects().map(|object| format!("{object:#}")).collect(),
        Format::JsonArray if random.below(2) == 0 => vec![json!(objects().collect::<Vec<_>>()).to_string()],
        Format::JsonArray => vec![format!("{:#}", json!(objects().collect::<Vec<_>>()))],
    };
    lines.extend((random.below(2) == 0).then(String::new));
    format!("{mark}{}", lines.join(end)).into_bytes()
}

fn load_one_way(random: &mut Random, scene: &Scene, format: Format, records: &[Record]) -> Finished {
    let mut arguments = vec![
        format!("--max_byte_per_task={}", random.pick(&[3, 10, 100]) * (records.len() + 1) / 4 + random.below(9) + 1),
        format!("--workers={}", random.pick(&[1, 3, 8])),
        format!("--compress={}", random.below(3) == 0),
    ];
    let mut piped = None;
    for (index, part) in records.chunks(records.len().div_ceil(random.pick(&[1, 2, 7]))).enumerate() {
        let content = write(random, format, part);
        let content = if random.below(3) == 0 { gzip(content) } else { content };
        if piped.is_none() && random.below(3) == 0 {
            piped = Some(content);
            arguments.push("-".to_owned());
        } else {
            arguments.push(format!("part{index}"));
            scene.write(format!("part{index}"), content);
        }
    }
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    scene.load_stdin(&arguments, piped.unwrap_or_default())
}

/// `FORMAT_SEEDS` asks for more seeds.
#[test]
fn the_rows_never_depend_on_how_the_records_are_read_or_sent() {
    for seed in 0..env::var("FORMAT_SEEDS").map_or(SEEDS, |count| count.parse().unwrap()) {
        let mut random = Random(seed);
        let formats = [Format::Tabs, Format::Quoted, Format::JsonLines, Format::JsonArray, Format::JsonPretty];
        let format = formats[seed as usize % formats.len()];
        let records = draw_records(&mut random, format);
        let rows = sorted(records.iter().map(|(id, x, y)| format!("{id}¦{x}¦{y}")).collect());
        for flavour in Flavour::ALL {
            let scene = Scene::new(flavour, TABLE);

            let run = load_one_way(&mut random, &scene, format, &records);

            let context = format!("seed {seed}, {format:?}, {flavour:?}: {run}");
            assert_eq!(run.code, Some(0), "{context}");
            assert_same(&stored(&scene), &rows, &context);
        }
    }
}
