//! The end of a task: its results, and what that means for its joiners, its scope and the program.

use super::cancel::Cancellation;
use super::{Body, State, Task, flag};
use crate::Vm;
use crate::error::NO_MEMORY;
use crate::heap::Gc;
use crate::scheduler::{Cause, Failure};
use crate::thread::Status;
use crate::value::{Slot, Value};

impl Vm {
    /// The current task's thread has ended.
    #[inline(always)]
    pub(crate) fn finish(&mut self, task: Gc<Task>) {
        let thread = self.thread;
        if thread.status.get() == Status::Failed {
            self.keep_error(task);
        } else {
            if task.has(flag::INTERRUPTED) && task.cancellation() != Cancellation::None {
                task.state.set(State::Cancelled);
            } else {
                self.keep_results(task, thread.base(), thread.top().above(thread.base()));
            }
            self.retire_thread(thread);
        }
        self.heap.tasks.remove(task);
        self.announce_end(task);
    }

    #[inline(always)]
    fn keep_results(&mut self, task: Gc<Task>, first: Slot, count: usize) {
        task.state.set(State::Done);
        if count == 1 {
            task.set_body(Body::Value);
            task.set_value(&mut self.heap, first.get());
        } else if count > 1 {
            let results = Slot::new(self.heap.allocate_buffer(count * size_of::<Value>()).cast());
            first.copy_to(results, count);
            task.set_body(Body::Results(results, count));
            results.values(count).for_each(|value| self.heap.barrier(task, value));
        }
    }

    #[cold]
    fn keep_error(&mut self, task: Gc<Task>) {
        let thread = self.thread;
        let (error, traceback) = (thread.rare().error.get().unwrap_or(Value::NIL), thread.rare().traceback.take());
        let is_cancelled = task.cancellation() != Cancellation::None;
        task.state.set(if is_cancelled { State::Cancelled } else { State::Failed });
        task.set_body(Body::Value);
        task.set_value(&mut self.heap, error);
        if Some(task) == self.scheduler.main {
            let message = self.error_text(error);
            self.scheduler.failure.get_or_insert(Box::new(Failure { cause: Cause::Error, message, traceback }));
            return self.cancel_tasks();
        }
        let rare = task.rare(&mut self.heap);
        if !task.has(flag::KEEPER) {
            task.replace_traceback(&mut self.heap, traceback);
        }
        if self.fail_call(task) && (!is_cancelled || task.is_cancelled_with(error)) {
            return;
        }
        let scope = rare.scope.get().filter(|scope| !scope.state.get().has_ended());
        match scope {
            _ if task.is_cancelled_with(error) => {}
            // Its clean-up has failed, and `join` will not say so.
            _ if is_cancelled => self.report_failure(task),
            Some(scope) => self.fail_scope(scope, error),
            None if rare.joiners.first().is_some() => {}
            None => {
                task.set(flag::UNJOINED, true);
                self.scheduler.unjoined += 1;
                if let Some(member) = &mut self.scheduler.member {
                    member.has_starved |= error.as_string().is_some_and(|text| text.bytes() == NO_MEMORY.as_bytes());
                }
                self.report_failure(task);
            }
        }
    }

    /// The first error cancels the scope's tasks and its body.
    pub(crate) fn fail_scope(&mut self, scope: Gc<Task>, error: Value) {
        let failure = &scope.rare(&mut self.heap).failure;
        if failure.get().is_some() {
            return;
        }
        failure.set(Some(error));
        self.heap.barrier(scope, error);
        self.cancel_members(scope);
        if scope.state.get() == State::Running {
            self.cancel(scope, Vm::wake);
        }
    }

    #[inline(always)]
    fn announce_end(&mut self, task: Gc<Task>) {
        if task.rare_if_any().is_some() {
            self.release_dependants(task);
        }
        if self.scheduler.holding.is_active() {
            self.free_libraries(task, &[]);
        }
        self.scheduler.foreground -= usize::from(!task.has(flag::DAEMON));
        if self.scheduler.foreground == 0 && std::mem::take(&mut self.scheduler.has_new_daemons) {
            self.cancel_tasks();
        }
    }

    #[inline(never)]
    fn release_dependants(&mut self, task: Gc<Task>) {
        self.drop_future(task);
        self.untie(task);
        self.leave_call(task);
        let rare = task.rare(&mut self.heap);
        for member in task.members() {
            match member.body() {
                Body::Region(_) => drop(self.close_region(member)),
                _ if task.state.get() == State::Killed => self.release(member),
                // A permit that was not released may have been passed on.
                _ => {}
            }
        }
        drop((rare.members.take(), rare.cases.take(), rare.granted.take()));
        while let Some(joiner) = rare.joiners.pop() {
            let state = match task.body() {
                _ if task.state.get() != State::Done => State::Granted,
                Body::Nothing => State::Rested,
                Body::Value => {
                    joiner.set_value(&mut self.heap, task.value());
                    State::Answered
                }
                _ => State::Granted,
            };
            self.wake(joiner, state);
        }
        let Some(scope) = rare.scope.take() else { return };
        self.remove_member(scope, task);
        while !scope.has_members()
            && let Some(owner) = scope.rare(&mut self.heap).joiners.pop()
        {
            self.wake(owner, State::Rested);
        }
    }

    /// Cancels every task, so that each cleans up and ends. A host may do so between two polls.
    pub fn cancel_tasks(&mut self) {
        self.heap.tasks.oldest_first().into_iter().for_each(|task| self.cancel(task, Vm::wake));
    }

    /// Ends a task that is not running, with no more of its code run.
    pub(crate) fn end_at_once(&mut self, task: Gc<Task>, end: State) {
        // One that is in the run queue leaves the list of tasks when it comes to the front (Q1, Q2).
        if task.state.get().is_waiting() {
            self.withdraw(task);
            if !task.has(flag::RESERVED) {
                self.heap.tasks.remove(task);
            }
        }
        task.state.set(end);
        self.discard_frames(task);
        self.announce_end(task);
    }

    /// Kills a task and those of its scopes. The current task must have stopped.
    pub(crate) fn kill(&mut self, task: Gc<Task>) {
        let (mut doomed, mut visited) = (vec![task], 0);
        while let Some(task) = doomed.get(visited) {
            let children = task.members().into_iter().flat_map(Gc::<Task>::members).collect::<Vec<_>>();
            doomed.extend(children);
            visited += 1;
        }
        self.heap.meter.charge(doomed.len() - 1);
        // The innermost go first, so that their scopes find nothing left to cancel.
        for task in doomed.into_iter().rev() {
            if task.state.get() == State::Running {
                self.put_thread(task, self.thread);
                self.wake(task, State::Paused);
            }
            if !task.state.get().has_ended() {
                self.end_at_once(task, State::Killed);
            }
        }
    }

    /// Does what the current task has stopped for, and tells whether that task is still alive.
    pub(crate) fn kill_doomed(&mut self) -> bool {
        if let Some(task) = self.scheduler.doomed.take() {
            self.kill(task);
        }
        if let Some(panic) = self.scheduler.calls.raised_panic.take() {
            self.kill_for_panic(panic);
        }
        self.scheduler.current.state.get() == State::Running
    }

    #[inline(always)]
    pub(crate) fn is_current_task_dead(&self) -> bool {
        self.scheduler.current.state.get().has_ended()
    }

    /// The current task is about to stop, so that it is killed for a panic, or rid of the frames that a kill has left.
    pub(crate) fn prepare_to_die(&mut self, panic: Option<Box<dyn std::any::Any + Send>>) {
        self.scheduler.calls.raised_panic = panic.filter(|_| !self.is_current_task_dead());
        self.scheduler.current.set(flag::INTERRUPTED, true);
    }

    /// Ends the program at once.
    pub(crate) fn abort(&mut self, failure: Failure) {
        self.scheduler.calls.fail_all(&failure);
        self.scheduler.failure = Some(Box::new(failure));
        self.heap.tasks.oldest_first().into_iter().for_each(|task| self.kill(task));
    }
}
