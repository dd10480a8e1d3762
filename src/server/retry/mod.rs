//! Trying again: `policy` decides whether and when, and `retrier` is the one loop that does it.

mod policy;
mod retrier;

pub use policy::Retry;
pub use retrier::{FailedAttempt, Retrier, connect};
