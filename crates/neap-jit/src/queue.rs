//! The process's one compiler thread, which takes the hottest function first.

use crate::backend;
use neap_vm::tier::{Refusal, Snapshot};
use parking_lot::{Condvar, Mutex};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once};
use std::time::Instant;

static WAITING: Mutex<Vec<Snapshot>> = Mutex::new(Vec::new());
static ARRIVED: Condvar = Condvar::new();
static UNFINISHED: AtomicU32 = AtomicU32::new(0);

/// On one processor the compiler's time is the program's, so it always counts as this far behind.
const SHARED_PROCESSOR_BACKLOG: u32 = 3;
/// There it also gets only this part of the time since a function first got hot, so that a short script loses nothing.
const SHARED_PROCESSOR_DIVISOR: u64 = 6;
/// The thread's first compilation costs about this much more than it measures.
const START_MICROSECONDS: u64 = 1500;
static BUSY_MICROSECONDS: AtomicU64 = AtomicU64::new(START_MICROSECONDS);

pub fn backlog() -> u32 {
    static ALONE_SINCE: LazyLock<Option<Instant>> =
        LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|count| count.get() == 1).then(Instant::now));
    match *ALONE_SINCE {
        None => UNFINISHED.load(Relaxed),
        Some(start)
            if BUSY_MICROSECONDS.load(Relaxed) * SHARED_PROCESSOR_DIVISOR > start.elapsed().as_micros() as u64 =>
        {
            u32::MAX
        }
        Some(_) => UNFINISHED.load(Relaxed) + SHARED_PROCESSOR_BACKLOG,
    }
}

pub fn submit(snapshot: Snapshot) {
    UNFINISHED.fetch_add(1, Relaxed);
    static START: Once = Once::new();
    // With no thread to be had, functions stay interpreted.
    START.call_once(|| drop(std::thread::Builder::new().name("neap-jit".into()).spawn(serve)));
    WAITING.lock().push(snapshot);
    ARRIVED.notify_one();
}

fn serve() {
    loop {
        let (snapshot, start) = (take_hottest(), Instant::now());
        // Its chunk may have been collected while it waited.
        if Arc::strong_count(&snapshot.shared) > 1 {
            // A fault in the compiler leaves one function interpreted, not all that come after it.
            let compiled = catch_unwind(AssertUnwindSafe(|| backend::compile(&snapshot, false)));
            snapshot.shared.publish(compiled.unwrap_or(Err(Refusal::CompilerFault)));
        }
        BUSY_MICROSECONDS.fetch_add(start.elapsed().as_micros() as u64, Relaxed);
        UNFINISHED.fetch_sub(1, Relaxed);
    }
}

fn take_hottest() -> Snapshot {
    let mut waiting = WAITING.lock();
    ARRIVED.wait_while(&mut waiting, |waiting| waiting.is_empty());
    let hottest = (0..waiting.len()).max_by_key(|&index| waiting[index].shared.heat());
    waiting.swap_remove(hottest.expect("it is not empty"))
}
