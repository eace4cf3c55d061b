//! Tells threads apart, for what is bound to one.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Unlike an address, it is never used again. Unlike `thread::current().id()`, it is one load.
#[inline(always)]
pub fn thread_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    thread_local! {
        static NUMBER: Cell<u64> = const { Cell::new(0) };
    }
    if NUMBER.get() == 0 {
        NUMBER.set(LAST.fetch_add(1, Ordering::Relaxed) + 1);
    }
    NUMBER.get()
}
