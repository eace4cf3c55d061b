//! A host's calls: each is a main task, the tasks that descend from it, and what they may spend together.
//!
//! C1. A call lists only tasks that have not ended, so by Q1 it is no root. Its outcome is in its main task, which the
//!     host's roots keep.
//! C2. A call's record lasts until it has no tasks and its host has let go of it.

pub mod interrupt;
pub mod limits;
mod standing_hook;
mod synchronous;
pub mod withdrawals;

use super::task::{Body, State};
use super::{Cause, Failure, Task};
use crate::Vm;
use crate::heap::Gc;
use crate::thread::Thread;
use crate::value::{Slot, Value};
use interrupt::Interrupt;
use limits::{Allowance, Limits, Usage};
use slab::Slab;
use std::any::Any;
use std::collections::BTreeSet;
use std::task::Waker;
use std::time::Instant;

/// Names a call from [`Vm::start_call`] until [`Vm::end_call`] or [`Vm::abandon_call`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId(u32);

pub struct HostCall {
    pub allowance: Allowance,
    /// Made for its first child isolate.
    pub share: Option<Box<super::family::accounts::Share>>,
    /// Bytes. Only a call that has a root counts them from zero.
    pub allocated: u64,
    pub main: Option<Gc<Task>>,
    others: Vec<Gc<Task>>,
    /// Where the main task is kept for the host. `None` for a synchronous call.
    root: Option<u32>,
    is_abandoned: bool,
    /// Why it was killed.
    pub failure: Option<Box<Failure>>,
    panic: Option<Box<dyn Any + Send>>,
    /// Who waits for its end, and whether they can drive the isolate.
    waiter: Option<(Waker, bool)>,
}

impl HostCall {
    pub fn all_tasks(&self) -> Vec<Gc<Task>> {
        self.main.iter().chain(&self.others).copied().collect()
    }

    #[inline]
    fn has_ended(&self) -> bool {
        self.main.is_none() && self.others.is_empty()
    }
}

pub struct Calls {
    all: Slab<HostCall>,
    /// A record that is out of use, kept so that one call after another moves none.
    spare: Option<CallId>,
    /// The current task's.
    pub running: Option<CallId>,
    pub isolate: Allowance,
    /// Reductions spent when the allowances were last brought up to date.
    pub settled: u64,
    /// And bytes allocated by then.
    pub settled_bytes: u64,
    pub deadlines: BTreeSet<(Instant, CallId)>,
    pub interrupt: Option<Interrupt>,
    /// Whether the current task is below a synchronous call.
    pub is_synchronous: bool,
    /// See Y1.
    pub lingering: Option<CallId>,
    /// Lua code may hold the synchronous call's task, so that cannot be used again.
    pub is_task_exposed: bool,
    /// The next call may go on with the lingering one's allowance, if it has no limits either.
    pub is_grant_shared: bool,
    /// For each host function that is calling back: that call's allowance, and the thread that the function is on.
    pub nested: Vec<(Allowance, Gc<Thread>)>,
    /// The lowest of those functions' places on the native stack.
    pub native_base: usize,
    /// What the current task has stopped to be killed for.
    pub raised_panic: Option<Box<dyn Any + Send>>,
    /// For the host to go on with.
    due_panic: Option<Box<dyn Any + Send>>,
    /// Where the search for a driver starts.
    next_driver: usize,
}

impl Calls {
    pub fn new(limits: &Limits) -> Calls {
        Calls {
            all: Slab::new(),
            spare: None,
            running: None,
            isolate: Allowance::new(limits, || 0),
            settled: 0,
            settled_bytes: 0,
            deadlines: BTreeSet::new(),
            interrupt: None,
            is_synchronous: false,
            lingering: None,
            is_task_exposed: false,
            is_grant_shared: false,
            nested: Vec::new(),
            native_base: 0,
            raised_panic: None,
            due_panic: None,
            next_driver: 0,
        }
    }

    #[inline(always)]
    pub fn get(&mut self, id: CallId) -> &mut HostCall {
        &mut self.all[id.0 as usize]
    }

    /// False once it has ended and its host has let go of it (C2).
    pub fn is_open(&self, id: CallId) -> bool {
        self.all.get(id.0 as usize).is_some_and(|call| !(call.is_abandoned && call.has_ended()))
    }

    #[inline]
    pub fn nested(&self) -> impl Iterator<Item = &Allowance> {
        self.nested.iter().map(|(allowance, _)| allowance)
    }

    #[inline]
    pub fn running(&self) -> Option<&HostCall> {
        self.all.get(self.running?.0 as usize)
    }

    #[inline]
    pub fn running_mut(&mut self) -> Option<&mut HostCall> {
        self.all.get_mut(self.running?.0 as usize)
    }

    #[inline(always)]
    pub fn open(&mut self, main: Gc<Task>, allowance: Allowance, root: Option<u32>) -> CallId {
        let id = self.spare.take().unwrap_or_else(|| self.add_record());
        let call = self.get(id);
        (call.main, call.allowance, call.root, call.is_abandoned) = (Some(main), allowance, root, false);
        id
    }

    /// Needed once the call may outlast a slice.
    pub fn watch_deadline(&mut self, id: CallId) {
        let call = &mut self.all[id.0 as usize];
        self.deadlines.extend(call.allowance.deadline.map(|deadline| (deadline, id)));
    }

    #[inline(never)]
    fn add_record(&mut self) -> CallId {
        if self.all.capacity() == 0 {
            // Most isolates never have two.
            self.all.reserve_exact(1);
        }
        let (main, others, root, is_abandoned, failure, panic, waiter, share, allocated) = Default::default();
        let call = HostCall {
            allowance: self.isolate,
            main,
            others,
            root,
            is_abandoned,
            failure,
            panic,
            waiter,
            share,
            allocated,
        };
        CallId(self.all.insert(call) as u32)
    }

    /// The host has no more use for the call.
    #[inline(always)]
    pub fn let_go(&mut self, id: CallId) {
        let call = &mut self.all[id.0 as usize];
        (call.is_abandoned, call.waiter) = (true, None);
        if call.panic.is_some() {
            self.due_panic = call.panic.take();
        }
        if call.has_ended() {
            if let Some(deadline) = call.allowance.deadline.filter(|_| !self.deadlines.is_empty()) {
                self.deadlines.remove(&(deadline, id));
            }
            (call.failure, call.share) = (None, None);
            if let Some(other) = self.spare.replace(id) {
                self.all.remove(other.0 as usize);
            }
            self.running.take_if(|running| *running == id);
        }
    }

    pub fn fail_all(&mut self, failure: &Failure) {
        for (_, call) in self.all.iter_mut().filter(|(_, call)| !call.has_ended()) {
            call.failure.get_or_insert_with(|| Box::new(failure.clone()));
        }
    }
}

impl Drop for Calls {
    /// So that those who wait learn that the isolate is gone.
    fn drop(&mut self) {
        self.all.drain().filter_map(|call| call.waiter).for_each(|(waker, _)| waker.wake());
    }
}

impl Gc<Task> {
    pub(super) fn call(self) -> Option<CallId> {
        self.rare_if_any()?.call.get().map(|(id, _)| id)
    }
}

impl Vm {
    /// Queues a call of the value at `first` in the transfer stack with those above it, and takes them off. One that is
    /// started by running code gets no more than that code's call has left.
    pub fn start_call(&mut self, first: usize, limits: &Limits, is_from_lua: bool) -> CallId {
        if !is_from_lua {
            self.serve_interrupts();
        }
        self.settle_accounts();
        let mut allowance = Allowance::new(limits, || self.heap.bytes_in_use());
        if let Some(outer) = self.scheduler.calls.running().filter(|_| is_from_lua) {
            allowance = allowance.within(&outer.allowance);
        }
        let (mut values, running) = (self.host.transfer.split_off(first), self.scheduler.calls.running.take());
        let main = self.spawn(values[0], Slot::new(values.as_mut_ptr()).at(1u8), values.len() - 1, false);
        let root = self.add_root(main.into());
        let id = self.scheduler.calls.open(main, allowance, Some(root));
        self.scheduler.calls.get(id).allocated = 0;
        self.scheduler.calls.watch_deadline(id);
        main.rare(&mut self.heap).call.set(Some((id, 0)));
        self.scheduler.calls.running = running;
        id
    }

    /// A task that the running call has just spawned.
    #[inline(never)]
    pub(super) fn join_running_call(&mut self, task: Gc<Task>) {
        let Some(id) = self.scheduler.calls.running else { return };
        let others = &mut self.scheduler.calls.get(id).others;
        task.rare(&mut self.heap).call.set(Some((id, others.len() as u32)));
        others.push(task);
    }

    /// The task has ended.
    pub(super) fn leave_call(&mut self, task: Gc<Task>) {
        let Some((id, position)) = task.rare_if_any().and_then(|rare| rare.call.take()) else { return };
        self.settle_accounts();
        let call = self.scheduler.calls.get(id);
        if call.main.take_if(|main| *main == task).is_none() {
            call.others.swap_remove(position as usize);
            if let Some(moved) = call.others.get(position as usize) {
                moved.rare(&mut self.heap).call.set(Some((id, position)));
            }
        }
        if call.is_abandoned {
            self.scheduler.calls.let_go(id);
        } else if let Some((waker, _)) = call.has_ended().then(|| call.waiter.take()).flatten() {
            waker.wake();
        }
    }

    /// If the current task, which has failed, is the main task of a call that the host still waits for, cancels the
    /// rest of that call and says so.
    pub(super) fn fail_call(&mut self, task: Gc<Task>) -> bool {
        let Some(call) = self.scheduler.calls.running().filter(|call| call.main == Some(task)) else { return false };
        let (others, is_awaited) = (call.others.clone(), !call.is_abandoned);
        others.into_iter().for_each(|other| self.cancel(other, Vm::wake));
        is_awaited
    }

    pub(super) fn kill_call(&mut self, id: CallId, failure: Failure) {
        let call = self.scheduler.calls.get(id);
        call.failure.get_or_insert_with(|| Box::new(failure));
        call.all_tasks().into_iter().for_each(|task| self.kill(task));
    }

    /// Kills the current task, which has stopped, and the rest of its call.
    pub(super) fn kill_running(&mut self, failure: Failure) {
        match self.scheduler.calls.running {
            Some(id) => self.kill_call(id, failure),
            None => self.kill(self.scheduler.current),
        }
    }

    pub(super) fn kill_for_panic(&mut self, panic: Box<dyn Any + Send>) {
        match self.scheduler.calls.running_mut() {
            Some(call) => call.panic = Some(panic),
            None => self.scheduler.calls.due_panic = Some(panic),
        }
        self.kill_running(Failure::plain(Cause::Killed, "killed by a panic in a host function"));
    }

    /// What a host function has panicked with, once its call has been ended or abandoned.
    #[inline]
    pub fn take_panic(&mut self) -> Option<Box<dyn Any + Send>> {
        self.scheduler.calls.due_panic.take()
    }

    #[inline(always)]
    pub(crate) fn has_panic(&self) -> bool {
        self.scheduler.calls.due_panic.is_some()
    }

    pub fn has_call_ended(&mut self, id: CallId) -> bool {
        self.scheduler.calls.get(id).has_ended()
    }

    pub fn call_usage(&mut self, id: CallId) -> Usage {
        self.settle_accounts();
        let call = self.scheduler.calls.get(id);
        Usage { reductions: call.allowance.spent, allocated_bytes: call.allocated }
    }

    /// Says whom to wake when the call ends, and whether they poll the isolate when woken.
    pub fn set_call_waiter(&mut self, id: CallId, waiter: Option<(Waker, bool)>) {
        self.scheduler.calls.get(id).waiter = waiter;
    }

    /// Wakes someone who will poll the isolate.
    pub fn wake_driver(&mut self) {
        let calls = &mut self.scheduler.calls;
        for index in (calls.next_driver..calls.all.capacity()).chain(0..calls.next_driver) {
            if let Some((waker, true)) = calls.all.get(index).and_then(|call| call.waiter.as_ref()) {
                calls.next_driver = index;
                return waker.wake_by_ref();
            }
        }
    }

    #[inline]
    pub fn has_tasks(&self) -> bool {
        !self.heap.tasks.is_empty()
    }

    /// For a call that has ended. Pushes its results, or else the value of its error, on the transfer stack.
    pub fn end_call(&mut self, id: CallId) -> Result<(), Failure> {
        let root = self.scheduler.calls.get(id).root.expect("it was started by `start_call`");
        let main = self.root(root).as_task().expect("C1");
        self.remove_root(root);
        self.hand_over(id, main)
    }

    /// Cancels the call's tasks, and keeps its outcome for the host. No task may be running.
    pub fn cancel_call(&mut self, id: CallId) {
        self.scheduler.calls.get(id).all_tasks().into_iter().for_each(|task| self.cancel(task, Vm::wake));
    }

    /// Cancels or kills the call's tasks, and forgets it. No task may be running.
    pub fn abandon_call(&mut self, id: CallId, kills: bool) {
        let call = self.scheduler.calls.get(id);
        let (root, tasks) = (call.root, call.all_tasks());
        root.into_iter().for_each(|root| self.remove_root(root));
        self.scheduler.calls.let_go(id);
        tasks.into_iter().for_each(|task| if kills { self.kill(task) } else { self.cancel(task, Vm::wake) });
    }

    #[inline(always)]
    pub(super) fn hand_over(&mut self, id: CallId, main: Gc<Task>) -> Result<(), Failure> {
        let failure = self.scheduler.calls.get(id).failure.take();
        self.scheduler.calls.let_go(id);
        let failure = match (failure, main.state.get(), main.body()) {
            (Some(failure), ..) => *failure,
            (_, State::Done, body) => {
                match body {
                    Body::Value => self.host.transfer.push(main.value()),
                    Body::Results(first, count) => self.host.transfer.extend(first.values(count)),
                    _ => {}
                }
                return Ok(());
            }
            (_, State::Failed, _) => {
                let traceback = main.replace_traceback(&mut self.heap, Vec::new());
                return Err(self.hand_over_error(main.value(), traceback));
            }
            (_, State::Cancelled, _) => Failure::plain(Cause::Cancelled, "task cancelled"),
            _ => Failure::plain(Cause::Killed, "task killed"),
        };
        self.host.transfer.push(Value::NIL);
        Err(failure)
    }

    pub(crate) fn hand_over_error(&mut self, error: Value, traceback: Vec<u8>) -> Failure {
        self.host.transfer.push(error);
        let message = self.error_text(error);
        if message == crate::error::NO_MEMORY.as_bytes() {
            return Failure { cause: Cause::Memory, message, traceback: std::mem::take(&mut self.memory_traceback) };
        }
        Failure { cause: if self.is_cancellation(error) { Cause::Cancelled } else { Cause::Error }, message, traceback }
    }
}
