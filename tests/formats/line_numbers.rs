//! Faults are named by their line in the file, wherever they lie and however it is read.

use standin::Flavour;

use crate::kit::{PAIRS, gzip, records, rejected_lines, utf16le};
use crate::support::Scene;

/// Past the start that is inspected before sending, and past the first mebibyte.
const COUNT: usize = 9000;
const BAD: [usize; 2] = [8500, 8999];

struct Format {
    /// What stands above and below the records.
    around: [&'static str; 2],
    /// `#` stands for a long value.
    good: &'static str,
    bad: &'static str,
    line_end: char,
}

const FORMATS: [Format; 6] = [
    Format { around: ["", ""], good: "1\t#\n", bad: "1\n", line_end: '\n' },
    Format {
        around: ["\u{feff}Title\r\n\r\nid,v\r\n", ""],
        good: "1,\"#\n\r\n\"\r\n\r\n",
        bad: "1,a,b\r\n",
        line_end: '\n',
    },
    Format { around: ["id,v\r", ""], good: "1,#\r", bad: "1,\"a\"b\r", line_end: '\r' },
    Format { around: ["", ""], good: "{\"v\":\"#\"}\r\n", bad: "{\"v\":}\r\n", line_end: '\n' },
    Format { around: ["[\n", "{\"id\":1}]"], good: "{\n\"v\":\"#\"\n},\n", bad: "7,\n", line_end: '\n' },
    Format { around: ["", ""], good: "{\n\"v\":\"#\"\n}\n", bad: "{\"other\":1}\n", line_end: '\n' },
];

impl Format {
    fn content(&self) -> String {
        let good = self.good.replace('#', &"x".repeat(120));
        let body = records(COUNT, |id| if BAD.contains(&id) { self.bad.to_owned() } else { good.clone() });
        format!("{}{body}{}", self.around[0], self.around[1])
    }

    fn bad_lines(&self, content: &str) -> Vec<u64> {
        let line_at = |at: usize| 1 + content[..at].matches(self.line_end).count() as u64;
        content.match_indices(self.bad).map(|(at, _)| line_at(at)).collect()
    }
}

/// Each format as a file, a gzip file, UTF-16 and a pipe, with the flavours taking turns.
fn each_reading(check: impl Fn(&Scene, &str, Vec<u8>, &[u64])) {
    let mut flavours = Flavour::ALL.into_iter().cycle();
    for format in FORMATS {
        let content = format.content();
        let lines = format.bad_lines(&content);
        assert_eq!(lines.len(), BAD.len());
        let marked = format!("\u{feff}{}", content.trim_start_matches('\u{feff}'));
        let readings = [
            ("a", content.clone().into()),
            ("a.gz", gzip(&content)),
            ("a.txt", utf16le(&marked)),
            ("-", content.into()),
        ];
        for (name, bytes) in readings {
            let scene = Scene::new(flavours.next().unwrap(), PAIRS);
            scene.write(name, &bytes);
            check(&scene, name, bytes, &lines);
        }
    }
}

#[test]
fn an_error_names_the_line_of_the_first_fault() {
    each_reading(|scene, name, bytes, lines| {
        let finished = scene.load_stdin(&["--max_byte_per_task=200K", "--workers=1", name], bytes);

        // A plain file is checked whole before any of it is sent.
        finished.exits(if name == "a" || name == "a.txt" { 1 } else { 3 }).says(&format!("{name} line {}:", lines[0]));
    });
}

#[test]
fn the_rejects_file_names_the_line_of_every_fault() {
    each_reading(|scene, name, bytes, lines| {
        let flags = ["--max_byte_per_task=200K", "--rejects=rejects.jsonl", "-H", "max_filter_ratio:0.1", name];

        scene.load_stdin(&flags, bytes).exits(0);

        assert_eq!(rejected_lines(scene), lines, "{name}");
        assert_eq!(scene.rows().iter().filter(|row| row.contains("xx")).count(), COUNT - BAD.len());
    });
}
