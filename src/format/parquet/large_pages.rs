//! Pages that several threads read at once. DuckDB puts up to 100 MB in one, which spans many ranges.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use parquet::column::page::Page;

use crate::sync::Locked;

/// A smaller page is sooner decompressed again than shared.
pub const LARGE_PAGE_BYTES: u64 = 2 << 20;

/// Empty until the first thread that wants the page has decompressed it. The others wait for its lock.
pub type SharedPage = Mutex<Option<Page>>;

/// Those of one file, by where they start. Each lives for as long as a thread is reading it.
#[derive(Clone, Debug, Default)]
pub struct LargePages(Arc<Mutex<HashMap<u64, Weak<SharedPage>>>>);

impl LargePages {
    pub fn at(&self, start: u64) -> Arc<SharedPage> {
        let mut pages = self.0.locked();
        pages.retain(|_, page| page.strong_count() > 0);
        let page = pages.get(&start).and_then(Weak::upgrade).unwrap_or_default();
        pages.insert(start, Arc::downgrade(&page));
        page
    }
}
