//! Locking without ceremony.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Locked<T> {
    /// A panic in a caller's hook ends the load anyway, so poison tells nothing new.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
