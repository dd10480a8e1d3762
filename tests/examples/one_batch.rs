//! Loads one batch of CSV: `cargo run --example one_batch -- http://fe:8030`.

use streamloader::{Client, Config, Format};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give the address of a frontend")?;
    let mut config = Config::new([url], "shop", "orders");
    config.format = Format::csv(",");
    let report = Client::new(config)?.load_bytes(b"1,tea\n2,rice\n")?;
    println!("loaded {} rows", report.loaded_rows);
    Ok(())
}
