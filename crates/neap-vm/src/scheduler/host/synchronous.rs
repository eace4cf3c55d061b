//! Calls that a host waits for on its own stack. No sibling runs meanwhile, unless it must first leave a library. So
//! waiting is an error, but limits hold.
//!
//! From outside, such a call is a task of its own. From a host function it is a further thread of the current task,
//! with a driver of its own above the function's native frames.
//!
//! Y1. A call from outside that simply returns *lingers*: its task, thread and record stay in place for the next one.
//!     So nothing else may look at the scheduler before [`Vm::end_lingering`].

use super::CallId;
use super::limits::{Allowance, Limits};
use crate::Vm;
use crate::call::native_stack_pointer;
use crate::driver::Stop;
use crate::error::MAX_DEPTH;
use crate::frame::{HEADER, Link};
use crate::heap::Gc;
use crate::scheduler::task::cancel::Occasion;
use crate::scheduler::task::stacks::is_reusable;
use crate::scheduler::task::{State, flag};
use crate::scheduler::{Cause, Failure, Task};
use crate::thread::{Next, Status, Thread};
use crate::value::{Slot, Value};

/// How a call has ended well: with this one result, or else with its results on the transfer stack.
type Called = Result<Option<Value>, Box<Failure>>;

/// Native stack that host functions and the Lua code between them may use. Tokio's workers have 2 MiB.
const MAX_NESTED_BYTES: usize = 512 << 10;

impl Vm {
    /// A thread that calls the value at `first` in the transfer stack with those above it. Takes them off.
    fn thread_from_transfer(&mut self, first: usize) -> Gc<Thread> {
        let (function, count) = (self.host.transfer[first], self.host.transfer.len() - first - 1);
        let thread = match function.as_closure() {
            Some(closure) => self.thread_for(closure, count),
            None => self.new_thread(function, count),
        };
        let base = thread.base();
        Slot::new(self.host.transfer[first + 1..].as_mut_ptr()).copy_down(base, count);
        self.host.transfer.truncate(first);
        thread.set_top(base.at(count));
        thread
    }

    /// Runs `Vm::thread` until it ends, which gives `Ok(true)`, or its task is killed, or a nested allowance is spent.
    #[inline]
    fn run_unpaused(&mut self, task: Gc<Task>, has_overrun: &mut bool) -> Result<bool, Failure> {
        loop {
            self.apply_limits();
            let stop = self.run(self.thread);
            self.count_reductions();
            match stop {
                Stop::Ended => return Ok(true),
                Stop::Waiting if self.attend(task) => self.settle_accounts(),
                Stop::Waiting if self.wait_pinned(task)? => {}
                Stop::Waiting => return Ok(false),
                Stop::SliceEnded => {
                    *has_overrun = true;
                    if !self.renew_slice(task)? {
                        return Ok(false);
                    }
                }
            }
        }
    }

    /// False if the task has been killed.
    #[inline(never)]
    fn renew_slice(&mut self, task: Gc<Task>) -> Result<bool, Failure> {
        self.enforce_limits(task);
        self.scheduler.calls.running.into_iter().for_each(|id| self.scheduler.calls.watch_deadline(id));
        self.serve_limits();
        if task.state.get().has_ended() {
            return Ok(false);
        }
        self.nested_overdraft(task).map_or(Ok(()), Err)?;
        self.heap.meter.refill(self.options.slice.into());
        if task.has(flag::INTERRUPTED) {
            self.raise_if_cancelled(task, Occasion::SliceEnd);
        }
        Ok(true)
    }

    /// No task may be running. The arguments are copied before anything else is written.
    #[inline(always)]
    pub(crate) fn call_from_outside(
        &mut self,
        function: Value,
        arguments: Slot,
        count: usize,
        limits: &Limits,
    ) -> Called {
        let id = match self.scheduler.calls.lingering.take() {
            Some(id) if !self.has_interrupts() => id,
            lingering => self.open_synchronous(lingering),
        };
        let (task, thread) = (self.scheduler.current, self.thread);
        self.scheduler.spawned = self.scheduler.spawned.wrapping_add(1);
        task.id.set(self.scheduler.spawned);
        self.grant_call(id, limits);
        if HEADER + count > thread.size() {
            std::hint::cold_path();
            thread.resize(&mut self.heap, HEADER + count);
        }
        let base = thread.stack.get().at(HEADER);
        base.callee().set(function);
        base.set_link(Link::ROOT);
        (0..count).for_each(|index| base.at(index).set(arguments.at(index).get()));

        if self.scheduler.holding.is_active() | self.has_standing_hook {
            std::hint::cold_path();
            thread.save(base, base.at(count), Next::Call);
            return self.go_on_from_outside(id, task, None);
        }
        self.start_run(thread);
        let results = self.call(base, count).count().ok();
        let is_simple = task.is_as_it_began() && self.scheduler.spawned == task.id.get();
        if results.is_none() || !is_simple || self.scheduler.calls.is_task_exposed || !is_reusable(thread) {
            return self.go_on_from_outside(id, task, results);
        }
        let result = if results == Some(1) { Some(base.callee().get()) } else { self.transfer_results(results) };
        base.callee().clear();
        thread.save(base, base, Next::Call);
        self.scheduler.calls.lingering = Some(id);
        self.lift_call_limits();
        Ok(result)
    }

    #[inline(never)]
    fn transfer_results(&mut self, count: Option<usize>) -> Option<Value> {
        let stack = self.thread.stack.get();
        self.host.transfer.extend(stack.values(count?));
        stack.at(HEADER).set_link(Link::ROOT);
        None
    }

    /// Makes a new call the running one, with nothing to call yet.
    #[cold]
    fn open_synchronous(&mut self, lingering: Option<CallId>) -> CallId {
        self.scheduler.calls.lingering = lingering;
        self.end_lingering();
        self.serve_interrupts();
        self.settle_accounts();
        let task = self.scheduler.spare_task.take().unwrap_or_else(|| self.heap.task(0));
        task.state.set(State::Running);
        self.heap.add_task(task);
        self.scheduler.foreground += 1;
        self.thread = self.scheduler.spare_threads.pop().unwrap_or_else(|| self.new_thread(Value::NIL, 0));
        let calls = &mut self.scheduler.calls;
        let id = calls.open(task, calls.isolate, None);
        (self.scheduler.current, calls.running) = (task, Some(id));
        (calls.is_synchronous, calls.is_task_exposed, calls.is_grant_shared) = (true, false, false);
        id
    }

    #[inline(always)]
    pub(crate) fn end_lingering(&mut self) {
        #[inline(never)]
        fn end(vm: &mut Vm, id: CallId) {
            let task = vm.scheduler.current;
            vm.retire_thread(vm.thread);
            vm.heap.tasks.remove(task);
            vm.scheduler.foreground -= 1;
            (vm.scheduler.spare_task, vm.scheduler.counted) = (Some(task), vm.heap.meter.spent());
            vm.close_synchronous(id);
            vm.scheduler.calls.let_go(id);
        }
        if let Some(id) = self.scheduler.calls.lingering {
            self.scheduler.calls.lingering = None;
            end(self, id);
        }
    }

    fn close_synchronous(&mut self, id: CallId) {
        self.leave_calls();
        self.scheduler.calls.is_synchronous = false;
        self.scheduler.calls.get(id).main = None;
    }

    #[cold]
    fn go_on_from_outside(&mut self, id: CallId, task: Gc<Task>, results: Option<usize>) -> Called {
        results.into_iter().for_each(|count| _ = self.end_thread(count));
        self.scheduler.calls.watch_deadline(id);
        self.settle_accounts();
        if self.scheduler.holding.is_active() {
            self.set_gates(task);
        }
        if self.run_unpaused(task, &mut false).is_ok_and(|has_ended| has_ended) {
            self.finish(task);
        } else {
            // It would leave the list of tasks only at the next poll, and there may never be one.
            if self.scheduler.queue.remove(task) {
                self.heap.tasks.remove(task);
            }
        }
        self.close_synchronous(id);
        self.hand_over(id, task).map(|()| None).map_err(Box::new)
    }

    /// The current thread must have been saved. Unless `may_collect`, native frames hold objects, so by H1 the
    /// collector waits until the call is over.
    pub(crate) fn call_from_inside(&mut self, first: usize, limits: &Limits, may_collect: bool) -> Result<(), Failure> {
        let (task, outer, calls) = (self.scheduler.current, self.thread, &mut self.scheduler.calls);
        if calls.nested.is_empty() {
            calls.native_base = native_stack_pointer();
        }
        let is_too_deep = calls.native_base.saturating_sub(native_stack_pointer()) > MAX_NESTED_BYTES;
        if task.state.get().has_ended() || is_too_deep || outer.depth.get() + 1 >= MAX_DEPTH {
            self.host.transfer.truncate(first);
            let overflow = Failure::plain(Cause::Error, "C stack overflow");
            return Err(self.without_value(if task.state.get().has_ended() { self.why_killed() } else { overflow }));
        }
        self.settle_accounts();
        let allowance = Allowance::new(limits, || self.heap.bytes_in_use());
        let (native_limit, could_collect, calls) = (self.native_limit, self.may_collect, &mut self.scheduler.calls);
        let was_synchronous = std::mem::replace(&mut calls.is_synchronous, true);
        calls.nested.push((allowance, outer));
        self.may_collect &= may_collect;
        self.thread = self.thread_from_transfer(first);
        self.thread.depth.set(outer.depth.get() + 1);

        let mut has_overrun = false;
        let outcome = match self.run_unpaused(task, &mut has_overrun) {
            Ok(true) => self.take_nested_outcome(),
            Ok(false) => Err(self.without_value(self.why_killed())),
            Err(failure) => {
                self.abandon_frames(self.thread.chain_frames().map(|(_, frame)| frame));
                self.put_thread(task, self.thread);
                self.discard_frames(task);
                Err(self.without_value(failure))
            }
        };

        self.settle_accounts();
        let calls = &mut self.scheduler.calls;
        calls.nested.pop();
        (calls.is_synchronous, self.native_limit, self.may_collect) = (was_synchronous, native_limit, could_collect);
        self.switch_to(outer);
        self.apply_limits();
        if has_overrun {
            self.shorten_slice(0);
        } else if self.heap.is_work_owed() {
            self.heap.meter.trap_after(0);
        }
        outcome
    }

    /// What the depth of host functions on the native stack is measured from.
    pub(crate) fn native_base(&mut self) -> &mut usize {
        &mut self.scheduler.calls.native_base
    }

    fn take_nested_outcome(&mut self) -> Result<(), Failure> {
        let thread = self.thread;
        if thread.status.get() == Status::Failed {
            let error = thread.rare().error.get().unwrap_or(Value::NIL);
            return Err(self.hand_over_error(error, thread.rare().traceback.take()));
        }
        self.host.transfer.extend(thread.base().values(thread.top().above(thread.base())));
        self.retire_thread(thread);
        Ok(())
    }

    fn why_killed(&self) -> Failure {
        let failure = self.scheduler.calls.running().and_then(|call| call.failure.as_deref());
        failure.cloned().unwrap_or_else(|| Failure::plain(Cause::Killed, "task killed"))
    }

    fn without_value(&mut self, failure: Failure) -> Failure {
        self.host.transfer.push(Value::NIL);
        failure
    }
}
