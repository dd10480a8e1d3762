//! Rows that the library serialises.

use std::collections::BTreeMap;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::json;
use standin::Flavour;
use streamloader::Error;

use crate::setup::{BOTH, assert_says, client, client_with, scene};
use crate::support::{Scene, numbered_rows};

#[derive(Serialize)]
struct Row<V> {
    id: usize,
    v: V,
}

#[test]
fn awkward_text_arrives_unaltered() {
    let texts = [Some("a,\"b\"\n\tc\\"), Some("北京 🍵"), Some(""), Some("\u{1}\u{2}"), None];
    for flavour in Flavour::ALL {
        let scene = scene(flavour);

        client(&scene).load_rows(texts.iter().enumerate().map(|(id, v)| Row { id, v })).unwrap();

        let stored: Vec<_> = scene.server.values("d.t").into_iter().map(|row| row[1].clone()).collect();
        assert_eq!(stored, texts.map(|text| text.map(str::to_owned)), "{flavour:?}");
    }
}

#[test]
fn keys_name_the_columns_in_any_order_and_case() {
    for flavour in Flavour::ALL {
        let scene = scene(flavour);
        client(&scene).load_rows([json!({"V": "a", "ID": 1}), json!({"V": "b", "ID": 2})]).unwrap();
        assert_eq!(scene.rows(), ["1,a", "2,b"], "{flavour:?}");
    }
}

#[test]
fn rows_are_written_as_serde_json_writes_them() {
    #[derive(Serialize)]
    enum Shape {
        Unit,
        New(f32),
        Tuple(i128, char),
        Struct { raw: Box<serde_json::value::RawValue>, map: BTreeMap<u8, (f64, ())> },
    }
    let raw = serde_json::value::to_raw_value(&[1]).unwrap();
    let nested = Shape::Struct { raw, map: [(1, (0.1, ()))].into() };
    let row = Row { id: 1, v: [Shape::Unit, Shape::New(0.1), Shape::Tuple(-5, 'x'), nested] };
    let scene = Scene::new(Flavour::Doris, "id INT, v JSON");

    client(&scene).load_rows([&row]).unwrap();

    assert_eq!(String::from_utf8_lossy(&scene.server.uploads()[0].body).trim(), serde_json::to_string(&row).unwrap());
}

#[test]
fn a_float_that_json_cannot_hold_is_refused_and_never_becomes_null() {
    let scene = Scene::new(Flavour::Doris, "id INT, v DOUBLE");
    let client = client(&scene);
    let refusals = [
        (client.load_rows([Row { id: 1, v: 1.5 }, Row { id: 2, v: f64::NAN }]), "row 2: JSON has no NaN"),
        (client.load_rows([Row { id: 1, v: Some(f32::INFINITY) }]), "row 1: JSON has no inf"),
        (client.load_rows([BTreeMap::from([("v", vec![(0, f64::NEG_INFINITY)])])]), "row 1: JSON has no -inf"),
        (client.load_rows([(1, 1.5)]), "row 1: it is no struct or map"),
        (client.load_rows([[Row { id: 1, v: 1.5 }]]), "row 1: it is no struct or map"),
    ];
    for (refused, words) in refusals {
        let Err(error @ Error::NothingLoaded(_)) = refused else { panic!("{refused:?}") };
        assert_says(error, words);
    }
    assert!(scene.rows().is_empty());
}

#[test]
fn a_row_that_fails_midway_ends_the_load_after_whole_earlier_rows() {
    struct Brittle(usize);
    impl Serialize for Brittle {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                90_000 => Err(S::Error::custom("the lock is poisoned")),
                id => serializer.collect_str(&format_args!("v{id}")),
            }
        }
    }
    for flavour in BOTH {
        let scene = scene(flavour);
        let client = client_with(&scene, |config| (config.range_bytes_max, config.workers) = (128 << 10, 1));

        let error = client.load_rows((1..100_000).map(|id| Row { id, v: Brittle(id) })).unwrap_err();

        assert_says(&error, "row 90000: the lock is poisoned");
        let Error::PartlyLoaded(shortfall) = error else { panic!("{error:?}") };
        assert_eq!(scene.rows(), numbered_rows(shortfall.report.loaded_rows as usize));
    }
}
