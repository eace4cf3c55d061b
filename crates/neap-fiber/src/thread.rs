//! What a thread needs before its first fiber, and what happens when it exits.
//!
//! X1. A thread's *epoch* advances just before each of its thread-locals is destroyed. A fiber runs only in the epoch in
//!     which it was made, so whatever thread-local it has borrowed is still there.
//!
//! The crate's other thread-locals have no destructors. So they cost one instruction to reach, and still work for a fiber
//! that is dropped by some other thread-local's destructor.

#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod destructors;

/// Here the epoch advances only with the crate's own thread-local, and X1 misses any that is destroyed before it.
#[cfg(not(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"))))]
mod destructors {
    pub fn watch() {}
}

use crate::overflow::{self, SignalStack};
use crate::stack::{StackError, pool};
use std::cell::Cell;

pub(crate) type Epoch = u32;

struct AtExit(Cell<Option<SignalStack>>);

impl Drop for AtExit {
    fn drop(&mut self) {
        advance_epoch();
        pool::close();
    }
}

thread_local! {
    /// Zero until the thread is prepared.
    static EPOCH: Cell<Epoch> = const { Cell::new(0) };
    static AT_EXIT: AtExit = const { AtExit(Cell::new(None)) };
}

#[inline(always)]
pub(crate) fn epoch() -> Epoch {
    EPOCH.get()
}

fn advance_epoch() {
    if epoch() > 0 {
        EPOCH.set(epoch() + 1);
    }
}

#[inline(always)]
pub(crate) fn prepare() -> Result<Epoch, StackError> {
    if epoch() == 0 {
        prepare_first()?;
    }
    Ok(epoch())
}

#[cold]
fn prepare_first() -> Result<(), StackError> {
    destructors::watch();
    overflow::install_handler();
    let signal_stack = SignalStack::unless_present()?;
    AT_EXIT.with(|at_exit| at_exit.0.set(signal_stack));
    EPOCH.set(1);
    Ok(())
}
