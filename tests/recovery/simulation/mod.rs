//! The seeded fault simulation. `SEEDS=17` or `SEEDS=0..10000` picks the seeds.
//!
//! A seed fixes the load and its faults. Threads are scheduled by the system, so a rare failure may
//! take a few reruns to show again.

mod dice;
mod scenario;
mod schedule;
mod trial;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::time::Instant;
use std::{env, thread};

use trial::{Ending, Trial};

const QUICK_SEEDS: Range<u64> = 0..200;
/// A trial mostly waits.
const THREADS_PER_CORE: usize = 8;
const THREADS_MAX: usize = 32;

#[derive(Default)]
struct Summary {
    endings: Vec<Ending>,
    runs: usize,
    crashes: usize,
    faults: usize,
    evictions: usize,
    cancellations: usize,
    failures: Vec<(u64, String)>,
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("SEEDS") else { return QUICK_SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is a number or a range, as in 17 or 0..10000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(from, to)| number(from)..number(to))
}

fn try_seed(seed: u64, summary: &Mutex<Summary>) {
    let mut trial = Trial::new(seed);
    let played = panic::catch_unwind(AssertUnwindSafe(|| trial.play()));
    let mut summary = summary.lock().unwrap();
    summary.runs += trial.runs;
    summary.crashes += trial.crashes;
    summary.faults += trial.schedule.fired_count();
    summary.evictions += trial.evictions;
    summary.cancellations += trial.cancellations;
    match played {
        Ok(ending) => summary.endings.push(ending),
        Err(panic) => {
            let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            summary.failures.push((seed, format!("{}\n\n{}", trial.story.join("\n"), why.unwrap_or_default())));
        }
    }
}

#[test]
fn every_record_arrives_exactly_once_or_the_loader_says_that_it_cannot_know() {
    let (started, seeds, summary) = (Instant::now(), Mutex::new(seeds()), Mutex::<Summary>::default());
    let next_seed = || seeds.lock().unwrap().next().filter(|_| summary.lock().unwrap().failures.is_empty());
    let threads = THREADS_PER_CORE * thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 0..threads.min(THREADS_MAX) {
            scope.spawn(|| std::iter::from_fn(next_seed).for_each(|seed| try_seed(seed, &summary)));
        }
    });

    let Summary { endings, runs, crashes, faults, evictions, cancellations, failures } = summary.into_inner().unwrap();
    if let Some((seed, story)) = failures.iter().min() {
        panic!("{story}\n\nseed {seed} failed; rerun it with: SEEDS={seed} cargo test --test recovery simulation");
    }
    let count = |wanted| endings.iter().filter(|&&ending| ending == wanted).count();
    let (told, unknown) = (count(Ending::ExactOnceTold), count(Ending::Unknown));
    println!("{} seeds in {:.0?}: {runs} runs, {crashes} crashes,", endings.len(), started.elapsed());
    println!("{faults} faults fired, {evictions} label evictions, {cancellations} labels freed with `cancel`");
    println!(
        "{} exact, {} truthfully unknown ({told} of them exact after --in-doubt)",
        count(Ending::Exact),
        told + unknown
    );
    assert!(!endings.is_empty(), "SEEDS names no seed");
}
