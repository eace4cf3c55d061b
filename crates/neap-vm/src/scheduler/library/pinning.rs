//! A task that comes to a library's gate under a synchronous call. Rust frames *pin* it to the native stack, so it cannot
//! end its turn. It runs the library's holders from where it stands instead, until it is let in.
//!
//! P1. Only its own wait goes on with a pinned task. One that it holds up in turn enters anyway, as in a cycle.
//! P2. The holders have turns like any other, outside the pinned task's calls. Those pay for the wait all the same, so
//!     that their limits end it.

use crate::Vm;
use crate::call::native_stack_pointer;
use crate::heap::{Gc, Heap};
use crate::scheduler::host::limits::Allowance;
use crate::scheduler::task::State;
use crate::scheduler::{CallId, Failure, Task};
use crate::thread::Thread;

/// Each holder may use as much native stack as any task, above those that are pinned. So they are few and shallow.
const MAX_PINNED: usize = 3;
const MAX_PINNED_BYTES: usize = 128 << 10;

pub struct Pinned {
    pub task: Gc<Task>,
    /// Its part of [`Calls::nested`](crate::scheduler::host::Calls::nested).
    nested: Vec<(Allowance, Gc<Thread>)>,
}

impl Pinned {
    pub fn mark_roots(&self, heap: &mut Heap) {
        heap.mark(self.task);
        self.nested.iter().for_each(|(_, thread)| heap.mark(*thread));
    }
}

impl Vm {
    /// The current task has stopped at a gate, or has been killed. False if it is dead; otherwise it is running again.
    /// It is an error if a call from a host function has spent its own allowance meanwhile.
    #[cold]
    pub(crate) fn wait_pinned(&mut self, task: Gc<Task>) -> Result<bool, Failure> {
        if task.state.get().has_ended() {
            return Ok(false);
        }
        let (call, was_recorded, mut overdraft) = (self.scheduler.calls.running, self.record_turn_end(), None);
        while task.state.get() == State::Entering && overdraft.is_none() {
            if self.may_pin() {
                self.lend_turn(task, call)
            } else {
                self.admit_anyway(task)
            }
            if !task.state.get().has_ended() {
                self.enforce_limits(task);
            }
            self.serve_limits();
            overdraft = self.nested_overdraft(task);
        }
        if task.state.get().has_ended() {
            return Ok(false);
        }
        self.withdraw(task);
        self.scheduler.queue.remove(task);
        self.thread = self.take_thread(task);
        task.state.set(State::Running);
        self.set_gates(task);
        // This serves a cancellation that came meanwhile.
        self.heap.meter.refill(0);
        if was_recorded {
            self.record_turn_start();
        }
        overdraft.map_or(Ok(true), Err)
    }

    /// Any task's part of [`Calls::nested`](crate::scheduler::host::Calls::nested).
    pub(crate) fn callers_of_host(&self, task: Gc<Task>) -> &[(Allowance, Gc<Thread>)] {
        match self.scheduler.holding.waits.pinned.iter().find(|pinned| pinned.task == task) {
            Some(pinned) => &pinned.nested,
            None if task == self.scheduler.current => &self.scheduler.calls.nested,
            None => &[],
        }
    }

    fn may_pin(&self) -> bool {
        let calls = &self.scheduler.calls;
        let is_shallow =
            calls.nested.is_empty() || calls.native_base.saturating_sub(native_stack_pointer()) < MAX_PINNED_BYTES;
        is_shallow && self.scheduler.holding.waits.pinned.len() < MAX_PINNED
    }

    /// Gives one turn to a task that this one cannot do without (P2).
    fn lend_turn(&mut self, task: Gc<Task>, call: Option<CallId>) {
        self.settle_accounts();
        let (before, calls) = (self.heap.meter.spent(), &mut self.scheduler.calls);
        let (native_base, nested) = (calls.native_base, std::mem::take(&mut calls.nested));
        calls.is_synchronous = false;
        self.scheduler.holding.waits.pinned.push(Pinned { task, nested });

        self.run_blocker_of(task);

        self.settle_accounts();
        let (waited, calls) = (self.heap.meter.spent() - before, &mut self.scheduler.calls);
        calls.nested = self.scheduler.holding.waits.pinned.pop().expect("it was pushed above").nested;
        calls.nested.iter_mut().for_each(|(allowance, _)| allowance.spent += waited);
        let is_charged = calls.running == call;
        calls.running = call.filter(|id| calls.is_open(*id));
        if let Some(own) = calls.running_mut().filter(|_| !is_charged) {
            own.allowance.spent += waited;
        }
        (calls.is_synchronous, calls.native_base, self.scheduler.current) = (true, native_base, task);
    }
}
