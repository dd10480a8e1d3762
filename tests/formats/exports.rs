//! Files as spreadsheets, databases and data tools save them.

use crate::kit::{PAIRS, csv, file, gzip, pairs, plain_csv, scenes, stored, utf16le};

#[test]
fn excel_csv_loads_like_the_clean_file() {
    let saved = [
        "\u{feff}id,v\r\n1,é\r\n2,\"a,;b\"\r\n",
        "\u{feff}id;v\r\n1;é\r\n2;\"a,;b\"\r\n",
        "sep=;\r\nid;v\r\n1;é\r\n2;\"a,;b\"\r\n",
        "\u{feff}sep=;\r\n1;é\r\n2;\"a,;b\"\r\n",
        "id,v\r\n1,é\r\n2,\"a,;b\"\r\n\x1a",
        "id,v\r\n1,é\r\n2,\"a,;b\"\x1a",
        "id,v,\r\n1,é,\r\n2,\"a,;b\",\r\n\r\n",
        "id,v\r1,é\r2,\"a,;b\"\r",
        "id,v\r\n1,é\n\r\n2,\"a,;b\"\r\r\n",
    ];
    for content in saved {
        csv(content).loads(&["1¦é", "2¦a,;b"]);
    }
}

#[test]
fn empty_rows_at_the_end_are_neither_loaded_nor_dropped_unasked() {
    for saved in ["id,v\r\n1,a\r\n,\r\n,\r\n\r\n\x1a", "id,v,\n1,a,\n,,\n,,\n", "id,v\r1,a\r,\r,\r"] {
        csv(saved).stops(&["line 3", "--empty-rows"]);
        file("a.gz", gzip(saved)).stops(&["a.gz line 3", "--empty-rows"]);
        csv(saved).with(&["--empty-rows=skip"]).loads(&["1¦a"]);
        csv(saved).with(&["--empty-rows=load"]).loads(&["1¦a", "∅¦", "∅¦"]);
    }
}

#[test]
fn empty_rows_above_another_record_are_records() {
    let content = format!("id,v\n{}{}0,\n{}", plain_csv(50), ",\n".repeat(200), ",\n".repeat(300));
    let rows = [pairs(1..=50), vec!["∅¦".to_owned(); 200], vec!["0¦".to_owned()]].concat();
    for size in ["--max_byte_per_task=100", "--max_byte_per_task=1M"] {
        csv(&content).with(&[size, "--empty-rows=skip"]).loads(&rows);
        file("a.gz", gzip(&content)).with(&[size, "--empty-rows=skip"]).loads(&rows);
    }
    csv("id,v\n1,a\n\"\",\n").loads(&["1¦a", "∅¦"]);
    csv("1,a\n,\n").loads_saying(&["1¦a", "∅¦"], "loaded as a record of empty values");
    csv("id,v\n1,a\n,\n").with(&["-H", "skip_lines:1"]).loads(&["1¦a", "∅¦"]);
}

#[test]
fn utf16_is_known_by_its_mark_or_named() {
    let big_endian: Vec<u8> = "\u{feff}1,茶😀\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    file("a.txt", utf16le("\u{feff}id\tv\r\n1\t茶😀\r\n")).loads(&["1¦茶😀"]);
    file("a.txt", big_endian).loads(&["1¦茶😀"]);
    file("a.txt", utf16le("1,tea\n")).stops(&["a.txt line 1", "--encoding utf-16le"]);
    file("a.txt", utf16le("1,tea\n")).with(&["--encoding=utf-16le"]).loads(&["1¦tea"]);
}

#[test]
fn quotes_in_excels_unicode_text_are_not_loaded_unasked() {
    let saved = utf16le("\u{feff}id\tv\r\n1\t\"a, b\"\r\n2\t\"5\"\" disk\"\r\n");
    file("a.txt", &saved).stops(&["a.txt line 2", "--quote"]);
    file("a.txt", &saved).with(&["-H", "enclose:\""]).loads(&["1¦a, b", "2¦5\" disk"]);
}

#[test]
fn quoted_names_above_tab_separated_records_prove_the_quotes() {
    file("a.tsv", "\"id\"\t\"v\"\n1\t\"a\"\n").loads(&["1¦a"]);
}

#[test]
fn spaces_after_the_separators_have_two_readings() {
    csv("id, v\n1, a\n").stops(&["-H trim_space:true"]);
    csv("id, v\n1, a\n").with(&["-H", "trim_space:false"]).loads(&["1¦ a"]);
}

#[test]
fn a_byte_order_mark_left_by_joining_files_is_pointed_out() {
    csv("\u{feff}a,1\n\u{feff}b,2\n").table("v STRING, id INT").loads_saying(&["a¦1", "\u{feff}b¦2"], "one by one");
}

#[test]
fn legacy_encodings_load_once_they_are_named() {
    // The second byte of 東 in GBK is a bar, and that of 表 in Shift JIS a backslash.
    let cases = [("gbk", "東京"), ("shift_jis", "表示"), ("big5", "許功"), ("windows-1252", "€ café")];
    for (name, value) in cases {
        let text = format!("id|v\n1|a\n2|{value}\n");
        let bytes = encoding_rs::Encoding::for_label(name.as_bytes()).unwrap().encode(&text).0;
        csv(&bytes).with(&["-H", "column_separator:|"]).stops(&["a.csv line 3", "--encoding"]);
        csv(&bytes).with(&["--encoding", name, "-H", "escape:\\"]).loads(&["1¦a", &format!("2¦{value}")]);
    }
}

#[test]
fn bytes_that_are_invalid_in_the_named_encoding_are_never_replaced() {
    csv(b"1,a\n2,\x81\n3,c\n").with(&["--encoding=gbk"]).stops(&["a.csv line 2", "--encoding"]);
    csv([utf16le("\u{feff}1,a\n2,b"), vec![0x3d, 0xd8]].concat()).stops(&["a.csv line 2", "--encoding"]);
}

#[test]
fn invalid_bytes_are_passed_on_when_the_check_is_off() {
    for scene in scenes(PAIRS) {
        scene.write("a.csv", b"1,a\n2,\xff\n");

        scene.load(&["--check_utf8=false", "-H", "max_filter_ratio:1", "a.csv"]).exits(0);

        assert_eq!(*scene.server.uploads()[0].body, b"1,a\n2,\xff\n");
    }
}

#[test]
fn mysql_outfiles_load_with_their_escape_stated() {
    let outfile = "1\t\\N\n2\ta\\\tb\n3\tc\\\nd\n4\tC:\\\\dir\n";
    file("t.txt", outfile).stops(&["t.txt line 2", "--dialect"]);
    file("t.txt", outfile).with(&["-H", "escape:\\"]).loads(&["1¦∅", "2¦a\tb", "3¦c\nd", "4¦C:\\dir"]);
    file("t.txt", "4\tC:\\\\dir\n").stops(&["t.txt line 1", "--dialect"]);
}

#[test]
fn postgres_copy_output_loads() {
    csv("id,v\n1,\n2,\"a\n\"\"b\"\n").with(&["--null="]).loads(&["1¦∅", "2¦a\n\"b"]);
    file("t.dat", "1\t\\N\n2\ta\\nb\n").with(&["--dialect=postgres"]).loads(&["1¦∅", "2¦a\nb"]);
}

#[test]
fn a_pandas_index_and_other_unnamed_columns_are_left_out() {
    for saved in [",id,v\n0,1,a\n1,2,b\n", "id,v,,\n1,a,,\n2,b,,\n"] {
        csv(saved).loads_saying(&["1¦a", "2¦b"], "leaving out the unnamed field");
    }
}

#[test]
fn a_spark_directory_loads_its_parts_and_nothing_else() {
    for scene in scenes(PAIRS) {
        scene.write("out/part-00000-c000.csv", "id,v\n1,a\n");
        scene.write("out/part-00001-c000.csv", "id,v\n");
        scene.write("out/part-00002-c000.csv", "");
        scene.write("out/part-00003-c000.csv.gz", gzip("id,v\n2,b\n"));
        for other in ["_SUCCESS", ".part-00000-c000.csv.crc", "_temporary/0/part-00009.csv"] {
            scene.write(format!("out/{other}"), "9,z\n");
        }

        scene.load(&["out"]).exits(0).says("passing over out/_SUCCESS");

        assert_eq!(stored(&scene), ["1¦a", "2¦b"]);
    }
}

#[test]
fn a_file_that_holds_no_records_is_named_for_what_it_is() {
    let cases: [(&[u8], &str); 4] = [
        (b"PK\x03\x04\x14\0", "save it as CSV"),
        (b"\xfd7zXZ\0\0", "xz -dc"),
        (b"-- MySQL dump 10.13\nINSERT INTO t VALUES (1,'a');\n", "database dump"),
        (b"--\n-- PostgreSQL database dump\n--\n", "database dump"),
    ];
    for (content, words) in cases {
        file("export", content).stops(&["export line 1", words]);
    }
}
