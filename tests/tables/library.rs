//! Creating and replacing from a program.

use streamloader::{Client, Config, Error};

use crate::kit::*;

#[test]
fn rows_create_a_table_and_bytes_replace_them() {
    on_each_empty(|scene| {
        let mut config = Config::new([scene.server.url()], "d", "t");
        (config.create_table, config.key) = (true, vec!["id".to_owned()]);
        let client = Client::new(config.clone()).unwrap();
        client.load_rows([1, 2, 1].map(|id| serde_json::json!({ "id": id, "v": "a" }))).unwrap();
        client.load_reader(&b"3,b\n"[..]).unwrap();
        assert_eq!(scene.sorted_rows(), ["1,a", "2,a", "3,b"]);

        config.replace = Some(Vec::new());
        let client = Client::new(config).unwrap();
        assert!(matches!(client.load_reader(&b"4,c\n"[..]), Err(Error::Config(_))));
        assert!(matches!(client.load_bytes(b"4,c\nx,d\n"), Err(Error::NothingLoaded(_))));
        assert_eq!(client.load_bytes(b"4,c\n").unwrap().loaded_rows, 1);
        assert_eq!((scene.rows(), tables(&scene.server)), (vec!["4,c".to_owned()], vec!["t".to_owned()]));
    });
}
