//! Into a wait, and out of it.

pub mod channel;
pub mod clock;
pub mod futures;
pub mod inbox;
mod permits;
pub mod queue;
pub mod timers;

use super::task::{State, flag};
use super::{Channel, Task, TraceEvent};
use crate::Vm;
use crate::api::{Call, Flow, Result};
use crate::driver::Pause;
use crate::frame::Outcome;
use crate::heap::Gc;
use crate::thread::Next;
use crate::value::Slot;
use queue::WaitQueue;
use timers::MAX_DUE;

/// Makes a task ready, in this state.
pub type Wake = fn(&mut Vm, Gc<Task>, State);

impl Vm {
    /// Stops the current task, which has been queued somewhere, in the built-in at `base` (Q3).
    #[inline(always)]
    pub(super) fn wait(&mut self, base: Slot, count: usize) -> Outcome {
        self.pause = Some(Pause::Wait);
        self.stop(base, base.at(count), Next::Call).into()
    }

    #[inline(always)]
    pub(super) fn wait_on(&mut self, channel: Gc<Channel>, state: State, base: Slot, count: usize) -> Outcome {
        let outcome = self.wait(base, count);
        self.queue_on(self.scheduler.current, state, channel);
        outcome
    }

    /// `object` holds the queue.
    #[inline(always)]
    fn enqueue<T>(&mut self, waiter: Gc<Task>, state: State, object: Gc<T>, queue: &WaitQueue) {
        waiter.state.set(state);
        waiter.awaited.set(object.address() as u64);
        queue.push(waiter);
        self.heap.barrier_object(waiter, object);
    }

    #[inline(always)]
    pub(super) fn queue_on(&mut self, waiter: Gc<Task>, state: State, channel: Gc<Channel>) {
        self.enqueue(waiter, state, channel, &channel.waiters);
    }

    /// Queues the current task for the end of a task or a region.
    pub(super) fn queue_for_end(&mut self, state: State, awaited: Gc<Task>) {
        let (task, joiners) = (self.scheduler.current, &awaited.rare(&mut self.heap).joiners);
        self.enqueue(task, state, awaited, joiners);
        self.scheduler.queue.bring_brood_forward(task, self.heap.meter.spent());
    }

    /// Takes a task or a stand-in out of every queue that it waits in. The caller gives it its next state.
    pub(super) fn withdraw(&mut self, waiter: Gc<Task>) {
        if let Some(channel) = waiter.channel() {
            channel.waiters.remove(waiter);
        } else if let Some(awaited) = waiter.awaited_task() {
            awaited.rare(&mut self.heap).joiners.remove(waiter);
        } else if let Some(library) = waiter.awaited_library() {
            self.heap.libraries.get(library).waiters.remove(waiter);
        } else if waiter.state.get() == State::Sleeping {
            self.scheduler.timers.remove(waiter);
        } else if matches!(waiter.state.get(), State::Blocked | State::Awaiting) {
            self.drop_future(waiter);
        } else if waiter.state.get() == State::Selecting {
            self.withdraw_cases(waiter);
            self.untie(waiter);
        }
        waiter.state.set(State::Paused);
    }

    #[inline]
    pub(super) fn withdraw_cases(&mut self, task: Gc<Task>) {
        let cases = task.rare(&mut self.heap).cases.borrow();
        cases.iter().take_while(|case| case.state.get().is_waiting()).for_each(|case| self.withdraw(*case));
    }

    /// For a wake-up from outside. They go before the spinners, but not so many that timers find no room.
    #[inline]
    pub(super) fn wake_promptly(&mut self, task: Gc<Task>, state: State) {
        if self.scheduler.queue.due_len() < MAX_DUE { self.wake_on_time(task, state) } else { self.wake(task, state) }
    }

    #[inline(always)]
    pub(super) fn wake(&mut self, task: Gc<Task>, state: State) {
        task.state.set(state);
        if self.scheduler.recorder.is_some() || task.has(flag::RESERVED) || !self.scheduler.queue.try_push(task) {
            self.wake_slowly(task);
        }
    }

    #[inline(never)]
    fn wake_slowly(&mut self, task: Gc<Task>) {
        self.note_event(|_| TraceEvent::Woken { task: task.id.get() });
        if !task.has(flag::RESERVED) {
            self.scheduler.queue.push(task);
        }
    }

    #[inline(always)]
    pub(super) fn wake_on_time(&mut self, task: Gc<Task>, state: State) {
        self.note_event(|_| TraceEvent::Woken { task: task.id.get() });
        task.state.set(state);
        if !task.has(flag::RESERVED) {
            self.scheduler.queue.push_due(task);
        }
    }
}

impl Call<'_> {
    /// As [`Vm::wait`].
    pub(super) fn wait(&mut self) -> Result<Flow> {
        Ok(self.suspend(Some(Pause::Wait), Next::Call))
    }
}
