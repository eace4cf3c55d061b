//! One turn of one task.

use super::cancel::Occasion;
use super::task::{State, flag};
use super::{Preemption, Task};
use crate::Vm;
use crate::driver::Stop;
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
            task.set(flag::RESERVED, false);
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
        let (state, thread) = (task.state.get(), self.take_thread(task));
        self.answer(task, state, thread);
        task.state.set(State::Running);
        self.thread = thread;
        self.heap.meter.refill(self.options.slice.into());
        let is_holding = self.scheduler.holding.is_active();
        let is_adjusted = task.has(flag::INTERRUPTED) || self.scheduler.adjusts_turns || is_holding;
        if is_adjusted {
            self.adjust_turn(task, state);
        }
        self.run_turn(task, is_holding);
        if is_adjusted {
            self.end_adjusted_turn(is_holding);
        }
    }

    #[inline(never)]
    fn end_adjusted_turn(&mut self, is_holding: bool) {
        self.record_turn_end();
        if is_holding {
            self.serve_urgent();
        }
    }

    #[inline(always)]
    fn run_turn(&mut self, task: Gc<Task>, is_holding: bool) {
        loop {
            let stop = self.run(self.thread);
            self.count_reductions();
            let is_plain = !task.has(flag::INTERRUPTED) && !is_holding && !self.may_be_unable_to_wait();
            match stop {
                Stop::Waiting if is_plain && !matches!(task.state.get(), State::Running | State::Blocked) => {
                    return self.park(task);
                }
                Stop::Waiting if self.attend(task) => {}
                Stop::Waiting => return,
                Stop::SliceEnded => return self.preempt(task),
                Stop::Ended => return self.finish(task),
            }
        }
    }

    /// Brings the current task's count up to date.
    #[inline(always)]
    pub(super) fn count_reductions(&mut self) {
        let spent = self.heap.meter.spent();
        let own = spent - std::mem::replace(&mut self.scheduler.counted, spent);
        self.scheduler.current.reductions.update(|reductions| reductions + own);
    }

    /// Puts what the task's call returns in that call's frame (Q3).
    #[inline(always)]
    fn answer(&mut self, task: Gc<Task>, state: State, thread: Gc<Thread>) {
        if state == State::Received {
            self.give(thread, [task.value(), true.into()]);
        } else if matches!(state, State::Sent | State::Rested) {
            self.give(thread, []);
        } else if state != State::Paused {
            self.answer_rare(task, state, thread);
        }
    }

    #[inline(never)]
    fn answer_rare(&mut self, task: Gc<Task>, state: State, thread: Gc<Thread>) {
        match state {
            State::Granted => {}
            State::Answered => self.give(thread, [task.value()]),
            State::Drained => self.give(thread, [Value::NIL, false.into()]),
            _ => {
                let (case, is_open) = (task.awaited.get() as i64 >> 1, task.awaited.get() & 1 != 0);
                self.give(thread, [(case + 1).into(), task.value(), is_open.into()]);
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
    fn adjust_turn(&mut self, task: Gc<Task>, state: State) {
        if self.scheduler.holding.is_active() {
            self.set_gates(task);
        }
        if self.options.seed.is_some() {
            let slice = self.scheduler.random.slice(self.options.slice.into());
            self.heap.meter.refill(slice as i64);
        }
        self.settle_accounts();
        self.scheduler.calls.running = task.call();
        self.apply_limits();
        if task.has(flag::INTERRUPTED) {
            self.interrupt(task, if state <= State::Rested { Occasion::SliceEnd } else { Occasion::None });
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
        let is_interrupted = task.has(flag::INTERRUPTED) && self.interrupt(task, occasion);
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
        if self.scheduler.adjusts_turns {
            self.enforce_limits(task);
        }
    }
}
