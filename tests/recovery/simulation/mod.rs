//! The seeded fault simulation. `SEEDS=17` or `SEEDS=0..10000` picks the seeds.
//!
//! A seed fixes the load and its faults. Threads are scheduled by the system, so a rare failure may
//! take a few reruns to show again.

mod detours;
mod dice;
mod feed;
mod scenario;
mod schedule;
mod trial;
mod writer;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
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
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("SEEDS") else { return QUICK_SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("SEEDS is a number or a range, as in 17 or 0..10000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(from, to)| number(from)..number(to))
}

/// Plays seeds side by side until one fails. `play` adds to the story as it goes.
fn for_each_seed(name: &str, seeds: Range<u64>, play: impl Fn(u64, &mut Vec<String>) + Sync) {
    assert!(!seeds.is_empty(), "SEEDS names no seed");
    let (seeds, failures) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next_seed = || seeds.lock().unwrap().next().filter(|_| failures.lock().unwrap().is_empty());
    let try_seed = |seed: u64| {
        let mut story = Vec::new();
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| play(seed, &mut story))) {
            let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            failures.lock().unwrap().push((seed, format!("{}\n\n{:.4000}", story.join("\n"), why.unwrap_or_default())));
        }
    };
    let threads = THREADS_PER_CORE * thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 0..threads.min(THREADS_MAX) {
            scope.spawn(|| std::iter::from_fn(next_seed).for_each(try_seed));
        }
    });
    if let Some((seed, story)) = failures.into_inner().unwrap().into_iter().min() {
        panic!(
            "{story}\n\nseed {seed} failed; rerun it with: SEEDS={seed} cargo test --test recovery simulation::{name}"
        );
    }
}

#[test]
fn every_record_arrives_exactly_once_or_the_loader_says_that_it_cannot_know() {
    let (started, summary) = (Instant::now(), Mutex::<Summary>::default());
    for_each_seed("every_record", seeds(), |seed, story| {
        let mut trial = Trial::new(seed, story);
        let ending = trial.play();
        let mut summary = summary.lock().unwrap();
        summary.endings.push(ending);
        summary.runs += trial.runs;
        summary.crashes += trial.crashes;
        summary.faults += trial.schedule.fired_count();
        summary.evictions += trial.evictions;
        summary.cancellations += trial.cancellations;
    });

    let Summary { endings, runs, crashes, faults, evictions, cancellations } = summary.into_inner().unwrap();
    let count = |wanted| endings.iter().filter(|&&ending| ending == wanted).count();
    let (told, unknown) = (count(Ending::ExactOnceTold), count(Ending::Unknown));
    println!("{} seeds in {:.0?}: {runs} runs, {crashes} crashes,", endings.len(), started.elapsed());
    println!("{faults} faults fired, {evictions} label evictions, {cancellations} labels freed with `cancel`");
    println!(
        "{} exact, {} truthfully unknown ({told} of them exact after --in-doubt)",
        count(Ending::Exact),
        told + unknown
    );
}

#[test]
fn a_feed_lands_each_whole_record_once_while_its_files_come_and_go() {
    // A feed takes many more runs than a load.
    let Range { start, end } = seeds();
    let (started, runs) = (Instant::now(), AtomicUsize::new(0));
    let seeds = start..start + (end - start).div_ceil(4);
    for_each_seed("a_feed", seeds.clone(), |seed, story| {
        runs.fetch_add(feed::play(seed, story), Relaxed);
    });
    println!("{} feeds in {:.0?}: {} runs", seeds.count(), started.elapsed(), runs.into_inner());
}
