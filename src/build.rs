//! Names the commit for `--version`, from a packaged crate or from git.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn git(arguments: &[&str]) -> Option<String> {
    // A source tree may lie inside another project's repository.
    Path::new(".git").exists().then_some(())?;
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

fn packaged() -> Option<String> {
    let record = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    record.split('"').skip_while(|&word| word != "sha1").nth(2).map(str::to_owned)
}

fn main() {
    let commit = env::var("STREAMLOADER_COMMIT").ok().or_else(packaged).or_else(|| git(&["rev-parse", "HEAD"]));
    println!("cargo::rustc-env=STREAMLOADER_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
    println!("cargo::rerun-if-env-changed=STREAMLOADER_COMMIT");
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
}
