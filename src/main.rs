//! The `streamloader` command. It uses nothing but the library's public API.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main().into()
}
