//! Loads structs into `shop.orders (id, item)`, and tells the failures apart:
//! `cargo run --example json_rows -- http://fe:8030`.

use serde::Serialize;
use streamloader::{Client, Config, Error};

#[derive(Serialize)]
struct Order {
    id: u32,
    item: Option<&'static str>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(run(&std::env::args().nth(1).ok_or("give the address of a frontend")?)?)
}

pub fn run(url: &str) -> Result<(), Error> {
    let client = Client::new(Config::new([url], "shop", "orders"))?;
    let orders = (1..=1000).map(|id| Order { id, item: (id % 2 == 1).then_some("tea") });

    let result = client.load_rows(orders);
    match &result {
        Ok(report) => println!("loaded {} rows in {:?}", report.loaded_rows, report.elapsed),
        Err(Error::Config(_) | Error::NothingLoaded(_)) => eprintln!("nothing was loaded; it is safe to try again"),
        Err(Error::PartlyLoaded(shortfall)) => eprintln!("{} rows are in the table", shortfall.report.loaded_rows),
        Err(Error::Unknown(_)) => eprintln!("look in the table before trying again"),
    }
    result.map(drop)
}
