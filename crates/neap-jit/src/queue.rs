//! The process's one compiler thread, which takes the hottest function first.

use crate::backend;
use neap_vm::tier::Snapshot;
use std::sync::{Arc, Condvar, Mutex, Once, PoisonError};

static WAITING: Mutex<Vec<Snapshot>> = Mutex::new(Vec::new());
static ARRIVED: Condvar = Condvar::new();

pub fn submit(snapshot: Snapshot) {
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
            snapshot.shared.publish(backend::compile(&snapshot));
        }
    }
}

fn take_hottest() -> Snapshot {
    let waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut waiting = ARRIVED.wait_while(waiting, |waiting| waiting.is_empty()).unwrap_or_else(PoisonError::into_inner);
    let hottest = (0..waiting.len()).max_by_key(|&index| waiting[index].shared.heat());
    waiting.swap_remove(hottest.expect("it is not empty"))
}
