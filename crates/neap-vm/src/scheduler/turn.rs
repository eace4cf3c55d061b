//! One turn of one task.

use super::task::cancel::Occasion;
use super::task::{State, flag};
use super::{Preemption, Task};
use crate::Vm;
use crate::driver::Stop;
use crate::frame::{Caller, Outcome, Unwind};
use crate::heap::Gc;
use crate::thread::{Next, Thread};
use crate::value::Value;

impl Vm {
    #[inline(always)]
    pub(super) fn next_task(&mut self, spent: u64) -> Option<Gc<Task>> {
        loop {
            if self.options.seed.is_some() {
                self.scheduler.queue.shuffle(&mut self.scheduler.random);
            }
            let task = self.scheduler.queue.pop(spent, self.options.slice.into())?;
            // Storing only if need be spares the turn's many tests of the flags a wait for the store.
            if task.has(flag::RESERVED) {
                task.set(flag::RESERVED, false);
            }
            match task.state.get() {
                state if state < State::Running => return Some(task),
                state if state.has_ended() => self.heap.tasks.remove(task),
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub(super) fn take_turn(&mut self, task: Gc<Task>) {
        self.scheduler.switches += u64::from(task != self.scheduler.current);
        self.scheduler.current = task;
        let (state, thread) = (task.state.replace(State::Running), self.take_thread(task));
        self.heap.meter.refill(self.options.slice.into());
        if task.has(flag::INTERRUPTED) || self.scheduler.watches_turns || self.scheduler.holding.is_active() {
            return self.take_watched_turn(task, state, thread);
        }
        if self.scheduler.keeps_accounts {
            self.open_accounts(task);
        }
        self.start_run(thread);
        let base = thread.base();
        let outcome = match state {
            State::Sent | State::Rested => self.return_to_instruction(base, []),
            State::Received => self.return_to_instruction(base, [task.given(), true.into()]),
            State::Paused
                if !task.has_started()
                    && base.link().caller() == Caller::Root
                    && matches!(thread.next(), Next::Call) =>
            {
                let results = self.call(base, thread.top().above(base)).count();
                Some(results.map_or(Unwind, |count| self.end_thread(count)).into())
            }
            _ => None,
        };
        let outcome = outcome.unwrap_or_else(|| {
            self.answer(task, state, thread);
            // The stack may have moved.
            self.stack_end = thread.end();
            Outcome::UNWIND
        });
        let stop = self.finish_run(outcome);
        if !self.end_turn(task, stop, false) {
            self.run_turn(task, false);
        }
    }

    #[inline(never)]
    fn take_watched_turn(&mut self, task: Gc<Task>, state: State, thread: Gc<Thread>) {
        let is_holding = self.scheduler.holding.is_active();
        self.answer(task, state, thread);
        self.thread = thread;
        self.adjust_turn(task, state);
        self.run_turn(task, is_holding);
        self.record_turn_end();
        if is_holding {
            self.serve_urgent();
        }
    }

    #[inline(never)]
    fn run_turn(&mut self, task: Gc<Task>, is_holding: bool) {
        loop {
            let stop = self.run(self.thread);
            if self.end_turn(task, stop, is_holding) {
                return;
            }
        }
    }

    /// False if the turn goes on after all.
    #[inline(always)]
    fn end_turn(&mut self, task: Gc<Task>, stop: Stop, is_holding: bool) -> bool {
        self.count_reductions();
        let is_plain = || !task.has(flag::INTERRUPTED) && !is_holding && !self.may_be_unable_to_wait();
        match stop {
            Stop::Waiting if is_plain() && !matches!(task.state.get(), State::Running | State::Blocked) => {
                self.park(task)
            }
            Stop::Waiting => return !self.attend(task),
            Stop::SliceEnded => self.preempt(task),
            Stop::Ended => self.finish(task),
        }
        true
    }

    /// Brings the current task's count up to date.
    #[inline(always)]
    pub(super) fn count_reductions(&mut self) {
        let spent = self.heap.meter.spent();
        let own = spent - std::mem::replace(&mut self.scheduler.counted, spent);
        self.scheduler.current.reductions.update(|reductions| reductions + own);
    }

    /// Puts what the task's call returns in that call's frame (Q3).
    #[inline(never)]
    fn answer(&mut self, task: Gc<Task>, state: State, thread: Gc<Thread>) {
        match state {
            State::Paused | State::Granted => {}
            State::Sent | State::Rested => self.give(thread, []),
            State::Received => self.give(thread, [task.given(), true.into()]),
            State::Answered => self.give(thread, [task.given()]),
            State::Drained => self.give(thread, [Value::NIL, false.into()]),
            _ => {
                let (case, is_open) = (task.awaited.get() as i64 >> 1, task.awaited.get() & 1 != 0);
                self.give(thread, [(case + 1).into(), task.given(), is_open.into()]);
            }
        }
    }

    #[inline(always)]
    fn give<const N: usize>(&mut self, thread: Gc<Thread>, results: [Value; N]) {
        if N > 0 && thread.base().at(N) > thread.end() {
            thread.resize(&mut self.heap, thread.index_of(thread.base()) + N);
        }
        let base = thread.base();
        results.into_iter().enumerate().for_each(|(index, value)| base.at(index).set(value));
        thread.set_top(base.at(N));
        thread.set_next(Next::Return(0));
    }

    #[inline(never)]
    fn open_accounts(&mut self, task: Gc<Task>) {
        self.settle_accounts();
        self.scheduler.calls.running = task.call();
        self.apply_limits();
        self.share_limits();
    }

    fn adjust_turn(&mut self, task: Gc<Task>, state: State) {
        if self.scheduler.holding.is_active() {
            self.set_gates(task);
        }
        if self.options.seed.is_some() {
            let slice = self.scheduler.random.slice(self.options.slice.into());
            self.heap.meter.refill(slice as i64);
        }
        self.open_accounts(task);
        if task.has(flag::INTERRUPTED) {
            self.raise_if_cancelled(task, if state <= State::Rested { Occasion::SliceEnd } else { Occasion::None });
        }
        if self.options.stress.collect || self.options.stress.move_stack {
            self.heap.meter.trap_after(0);
        }
        self.record_turn_start();
    }

    pub(super) fn shorten_slice(&mut self, reductions: u64) {
        if i64::try_from(reductions).is_ok_and(|reductions| reductions < self.heap.meter.remaining()) {
            self.heap.meter.refill(reductions as i64);
        }
    }

    /// Whether the current task, were it to stop while ready, would be the next to run, with nothing else changed.
    #[inline(always)]
    pub(super) fn would_run_again(&self) -> bool {
        let scheduler = &self.scheduler;
        let is_plain = !scheduler.current.has(flag::INTERRUPTED) && !scheduler.calls.is_synchronous;
        let is_alone = scheduler.queue.is_empty() && !scheduler.futures.have_rung();
        self.heap.meter.budget > 0 && is_plain && is_alone && !self.may_be_unable_to_wait()
    }

    #[inline(always)]
    fn may_be_unable_to_wait(&self) -> bool {
        self.scheduler.atomic_calls > 0 || self.is_finalizing()
    }

    /// The task has stopped for something other than a plain wait. Tells whether it goes on with its turn.
    #[inline(never)]
    pub(super) fn attend(&mut self, task: Gc<Task>) -> bool {
        if task.state.get().has_ended() {
            self.put_thread(task, self.thread);
            self.discard_frames(task);
            return false;
        }
        if task.state.get() == State::Running {
            return self.kill_doomed();
        }
        // A wait at a gate is none of the task's choosing, and counts as a preemption.
        let is_at_gate = task.state.get() == State::Entering;
        let (obstacle, occasion) =
            if is_at_gate { (None, Occasion::SliceEnd) } else { (self.obstacle_to_waiting(), Occasion::Wait) };
        let is_interrupted = task.has(flag::INTERRUPTED) && self.raise_if_cancelled(task, occasion);
        if obstacle.is_none() && !is_interrupted {
            if is_at_gate {
                self.stop_at_gate(task);
            } else if task.state.get() == State::Blocked {
                self.take_libraries(task);
            } else {
                self.free_libraries(task, &[]);
            }
            self.park(task);
            return false;
        }
        self.scheduler.queue.take_back(task);
        self.withdraw(task);
        task.state.set(State::Running);
        if let Some(place) = obstacle.filter(|_| !is_interrupted) {
            let caller = self.thread.frame().and_then(|frame| frame.walk().find(|frame| frame.pc.is_some()));
            self.set_error_at(caller, format!("attempt to wait inside {place}").as_bytes());
            self.raise_in_top_frame();
        }
        true
    }

    #[inline(never)]
    fn preempt(&mut self, task: Gc<Task>) {
        task.state.set(State::Paused);
        self.put_thread(task, self.thread);
        self.take_libraries(task);
        let has_siblings = self.heap.tasks.len() > 1;
        if self.options.preemption == Preemption::None || has_siblings && self.is_atomic() {
            self.scheduler.queue.push_first(task);
        } else {
            self.scheduler.queue.push(task);
        }
        if self.scheduler.keeps_accounts {
            self.enforce_limits(task);
        }
    }
}
