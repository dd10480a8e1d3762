//! Loads one batch of CSV into `shop.orders (id, item)`:
//! `cargo run --example one_batch -- http://fe:8030`.

use std::error::Error;

use streamloader::{Client, Config, Format};

fn main() -> Result<(), Box<dyn Error>> {
    run(&std::env::args().nth(1).ok_or("give the address of a frontend")?)
}

pub fn run(url: &str) -> Result<(), Box<dyn Error>> {
    let mut config = Config::new([url], "shop", "orders");
    config.format = Format::csv(",");
    let report = Client::new(config)?.load_bytes(b"1,tea\n2,rice\n")?;
    println!("loaded {} rows", report.loaded_rows);
    Ok(())
}
