//! Serves a stand-in cluster until killed.

fn main() {
    let Err(error) = standin::run_standalone(std::env::args().skip(1));
    eprintln!("{error}");
    std::process::exit(2);
}
