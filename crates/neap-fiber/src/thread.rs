//! What a thread needs before its first fiber, and what happens when it exits.
//!
//! The crate's other thread-locals have no destructors. So they cost one instruction to reach, and still work for a fiber
//! that is dropped by some other thread-local's destructor.

use crate::overflow::{self, SignalStack};
use crate::stack::{StackError, pool};
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Unprepared,
    Running,
    /// Thread-locals are being destroyed.
    Exiting,
}

struct AtExit(Cell<Option<SignalStack>>);

impl Drop for AtExit {
    fn drop(&mut self) {
        PHASE.set(Phase::Exiting);
        pool::close();
    }
}

thread_local! {
    static PHASE: Cell<Phase> = const { Cell::new(Phase::Unprepared) };
    static AT_EXIT: AtExit = const { AtExit(Cell::new(None)) };
}

#[inline(always)]
pub(crate) fn phase() -> Phase {
    PHASE.get()
}

#[inline(always)]
pub(crate) fn prepare() -> Result<Phase, StackError> {
    if phase() == Phase::Unprepared {
        prepare_first()?;
    }
    Ok(phase())
}

#[cold]
fn prepare_first() -> Result<(), StackError> {
    overflow::install_handler();
    let signal_stack = SignalStack::unless_present()?;
    AT_EXIT.with(|at_exit| at_exit.0.set(signal_stack));
    PHASE.set(Phase::Running);
    Ok(())
}
