//! The process's one compiler thread, which takes the hottest function first.

use crate::backend;
use neap_vm::tier::{Refusal, Snapshot};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, Once, PoisonError};

static WAITING: Mutex<Vec<Snapshot>> = Mutex::new(Vec::new());
static ARRIVED: Condvar = Condvar::new();
static UNFINISHED: AtomicU32 = AtomicU32::new(0);

/// On one processor the compiler's time is the program's, so it always counts as this far behind.
const SHARED_PROCESSOR_BACKLOG: u32 = 4;

pub fn backlog() -> u32 {
    static IS_ALONE: LazyLock<bool> =
        LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|count| count.get() == 1));
    UNFINISHED.load(Relaxed) + if *IS_ALONE { SHARED_PROCESSOR_BACKLOG } else { 0 }
}

pub fn submit(snapshot: Snapshot) {
    UNFINISHED.fetch_add(1, Relaxed);
    static START: Once = Once::new();
    // With no thread to be had, functions stay interpreted.
    START.call_once(|| drop(std::thread::Builder::new().name("neap-jit".into()).spawn(serve)));
    WAITING.lock().unwrap_or_else(PoisonError::into_inner).push(snapshot);
    ARRIVED.notify_one();
}

fn serve() {
    loop {
        let snapshot = take_hottest();
        // Its chunk may have been collected while it waited.
        if Arc::strong_count(&snapshot.shared) > 1 {
            // A fault in the compiler leaves one function interpreted, not all that come after it.
            let compiled = catch_unwind(AssertUnwindSafe(|| backend::compile(&snapshot, false)));
            snapshot.shared.publish(compiled.unwrap_or(Err(Refusal::CompilerFault)));
        }
        UNFINISHED.fetch_sub(1, Relaxed);
    }
}

fn take_hottest() -> Snapshot {
    let waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut waiting = ARRIVED.wait_while(waiting, |waiting| waiting.is_empty()).unwrap_or_else(PoisonError::into_inner);
    let hottest = (0..waiting.len()).max_by_key(|&index| waiting[index].shared.heat());
    waiting.swap_remove(hottest.expect("it is not empty"))
}
