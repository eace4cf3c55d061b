//! Finds blocks and descriptors that outlive their isolate.

use crate::trial::Verdict;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering};
use std::time::Duration;

const REPEATS: isize = 12;

static BLOCKS: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it hands everything to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BLOCKS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's duty is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BLOCKS.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

fn held() -> [isize; 2] {
    [BLOCKS.load(Ordering::Relaxed), std::fs::read_dir("/dev/fd").unwrap().count() as isize]
}

/// Pools and caches grow too, and other threads may still be busy. But only a leak grows each time, again and again.
pub fn watch(trial: impl Fn() -> Verdict) -> Verdict {
    let mut growth = [0; 2];
    for repeats in [1, REPEATS, REPEATS, REPEATS, REPEATS] {
        let before = held();
        (0..repeats).try_for_each(|_| trial())?;
        std::thread::sleep(Duration::from_millis(if repeats > 1 { 2 } else { 0 }));
        let after = held();
        growth = [0, 1].map(|kind| (after[kind] - before[kind]) / repeats);
        if growth.iter().all(|&count| count <= 0) {
            return Ok(());
        }
    }
    Err(format!("each run leaks {} blocks and {} descriptors", growth[0], growth[1]).into())
}
