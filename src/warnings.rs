//! Warnings go to the log, and also into the report of the load that they are about.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use crate::sync::Locked;

/// A load that follows files may run for months.
const KEPT_MAX: usize = 1000;

type List = Arc<Mutex<Vec<String>>>;

thread_local! {
    static OF_LOAD: RefCell<Option<List>> = const { RefCell::new(None) };
}

macro_rules! warning {
    ($($format:tt)*) => {{
        let message = format!($($format)*);
        log::warn!("{message}");
        $crate::warnings::keep(&message);
    }};
}
pub(crate) use warning as warn;

pub fn keep(message: &str) {
    OF_LOAD.with_borrow(|list| {
        if let Some(mut list) = list.as_ref().map(|list| list.locked()).filter(|list| list.len() < KEPT_MAX) {
            list.push(crate::printable(message).into_owned());
        }
    });
}

fn with_list<T>(list: Option<List>, work: impl FnOnce() -> T) -> T {
    let outer = OF_LOAD.replace(list);
    let result = work();
    OF_LOAD.set(outer);
    result
}

/// Gives what `work` gives, and what it warned of.
pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let list = List::default();
    let result = with_list(Some(list.clone()), work);
    (result, std::mem::take(&mut list.locked()))
}

/// Makes work for another thread warn into this thread's list.
pub fn shared<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let list = OF_LOAD.with_borrow(Clone::clone);
    move || with_list(list, work)
}
