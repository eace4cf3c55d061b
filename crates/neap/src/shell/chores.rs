//! What could not be done at once, because the machine was in use or is another thread's. The last entry to end does it.

use super::{Entry, Shell, Stay, Ticket, stop_out_of_turn};
use crate::fiber::Footing;
use crate::guard::{has_postponed, resume};
use crate::{Error, Lua};
use neap_vm::api::Call;
use neap_vm::{CallId, Vm};
use parking_lot::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

enum Chore {
    RemoveRoot(u32),
    /// Waits until no task is running.
    Abandon {
        call: CallId,
        kills: bool,
    },
    /// So does this.
    Cancel(CallId),
}

#[derive(Default)]
pub struct Chores {
    list: Mutex<Vec<Chore>>,
    has_any: AtomicBool,
}

impl Chores {
    #[inline(always)]
    fn has_any(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    fn add(&self, chore: Chore) {
        let mut chores = self.list.lock();
        chores.push(chore);
        self.has_any.store(true, Relaxed);
    }

    #[cold]
    fn take(&self, is_taken: impl Fn(&Chore) -> bool) -> Vec<Chore> {
        let mut chores = self.list.lock();
        let taken = chores.extract_if(.., |chore| is_taken(chore)).collect();
        self.has_any.store(!chores.is_empty(), Relaxed);
        taken
    }
}

/// Does the chores of an entry that a panic or a fiber's cancellation has ended.
pub struct Unwinding<'a>(pub Entry<'a>);

impl Drop for Unwinding<'_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        if !self.0.state.is_entered() && self.0.state.is_idle() && self.0.has_chores() {
            self.0.leave();
        }
    }
}

impl Shell {
    pub fn release(&self, root: u32) {
        if self.shares.end_one(root) {
            return;
        }
        // Waiting for the lock could deadlock two isolates that hold each other's handles.
        if let Some(state) = self.state.try_lock() {
            if !state.call.get().is_null() {
                // SAFETY: by E1 nothing else is using the machine, and this runs no code of the host's.
                return unsafe { (*state.call.get()).remove_root(root) };
            } else if state.machine.get().is_none() {
                return;
            }
        }
        self.chores.add(Chore::RemoveRoot(root));
    }
}

impl Lua {
    /// Has a future that is asleep look at the isolate again, as soon as it could.
    pub(crate) fn rouse(&self) {
        let outcome = self.enter(|entry| {
            entry.wake_driver();
            Ok(())
        });
        if let Err(Error::IsolateBusy) = outcome {
            self.shell.state.lock().must_rouse.set(true);
        }
    }

    /// Cancels or kills a call, as soon as no task is running.
    pub(crate) fn abandon(&self, call: CallId, kills: bool) {
        self.shell.chores.add(Chore::Abandon { call, kills });
        let _ = self.enter(|_| Ok(()));
    }

    /// Cancels a call that the host keeps, as soon as no task is running.
    pub(crate) fn cancel(&self, call: CallId) {
        self.shell.chores.add(Chore::Cancel(call));
        let _ = self.enter(|_| Ok(()));
    }
}

impl Entry<'_> {
    #[inline(always)]
    pub(crate) fn remove_released_roots(self) {
        self.with(|call| self.remove_released_roots_through(call));
    }

    #[inline(always)]
    pub(crate) fn remove_released_roots_through(self, call: &mut Call<'_>) {
        if self.lua.shell.chores.has_any() {
            for chore in self.lua.shell.chores.take(|chore| matches!(chore, Chore::RemoveRoot(_))) {
                if let Chore::RemoveRoot(root) = chore {
                    call.remove_root(root);
                }
            }
        }
    }

    /// For a call that has ended, whose number may go to another.
    #[inline]
    pub(crate) fn forget_cancellation(self, ended: CallId) {
        if self.lua.shell.chores.has_any() {
            self.lua.shell.chores.take(|chore| matches!(chore, Chore::Cancel(call) if *call == ended));
        }
    }

    #[inline(always)]
    pub(super) fn has_chores(self) -> bool {
        let is_asked = self.state.is_closing.get() | self.state.must_rouse.get() | self.lua.shell.chores.has_any();
        is_asked | has_postponed() | self.with(|call| call.has_chores())
    }

    /// Does what had to wait until the thread was out of the machine.
    #[cold]
    pub(super) fn leave(self) {
        // An entry that a coroutine has made under a fiber function is not counted once that has stopped (E4).
        if !self.state.is_idle() {
            stop_out_of_turn();
        }
        let _footing = Footing::take(self, Stay::Open);
        // What is dropped meanwhile must not come here again.
        self.state.innermost.set(Ticket::OWN);
        // SAFETY: no task is running, and by E2 nobody holds a value.
        self.with(|call| unsafe { call.catch_up_with_collection() });
        while self.lua.shell.chores.has_any() || self.state.must_rouse.get() {
            if self.state.must_rouse.take() {
                self.with_vm(Vm::serve_withdrawals);
                self.wake_driver();
            }
            for chore in self.lua.shell.chores.take(|_| true) {
                match chore {
                    Chore::RemoveRoot(root) => self.with(|call| call.remove_root(root)),
                    Chore::Cancel(call) => {
                        self.with_vm(|vm| vm.cancel_call(call));
                        self.wake_driver();
                    }
                    Chore::Abandon { call, kills } => {
                        self.with_vm(|vm| vm.abandon_call(call, kills));
                        self.wake_driver();
                    }
                }
            }
        }
        if self.state.is_closing.get() {
            self.run_finalizers();
        }
        let panic = self.with_vm(Vm::take_panic);
        if self.state.is_closing.get() {
            self.close();
        }
        self.state.innermost.set(Ticket::OUTSIDE);
        resume(panic);
    }
}
