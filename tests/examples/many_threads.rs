//! Loads batches into `shop.orders (id, item)` from four threads that share one client:
//! `cargo run --example many_threads -- http://fe:8030`.

use std::error::Error;
use std::thread;

use streamloader::{Client, Config, Format};

fn main() -> Result<(), Box<dyn Error>> {
    run(&std::env::args().nth(1).ok_or("give the address of a frontend")?)
}

pub fn run(url: &str) -> Result<(), Box<dyn Error>> {
    let mut config = Config::new([url], "shop", "orders");
    config.format = Format::csv(",");
    config.label_prefix = Some("orders".to_owned());
    let client = Client::new(config)?;

    let threads: Vec<_> = (0..4)
        .map(|part| {
            // Clones share their connections.
            let client = client.clone();
            let batch: String = (part * 100..(part + 1) * 100).map(|id| format!("{id},tea\n")).collect();
            thread::spawn(move || client.load_bytes(batch.as_bytes()))
        })
        .collect();
    for thread in threads {
        let report = thread.join().expect("a load does not panic")?;
        println!("loaded {} rows as {}", report.loaded_rows, report.requests[0].label);
    }
    Ok(())
}
