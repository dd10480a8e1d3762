//! Numbers that only have to differ from run to run: ids, and jitter.

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

pub fn random() -> u64 {
    RandomState::new().hash_one(Instant::now())
}
