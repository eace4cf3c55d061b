//! What a library may do to tasks from outside the scheduler.

use super::task::flag;
use super::{ClockKind, functions};

use crate::api::{Call, Result, Value};

impl<'h> Call<'h> {
    /// Whether no other task could run while this one waits, and no timer could end the wait.
    #[inline]
    pub fn is_alone(&self) -> bool {
        self.vm.heap.tasks.len() == 1
            && self.vm.scheduler.timers.next_deadline().is_none()
            && self.vm.next_time_limit().is_none()
            && !self.vm.options.is_embedded
    }

    /// After a synchronous call: false if it has certainly changed nothing for the other tasks.
    #[inline(always)]
    pub fn may_need_driver(&self) -> bool {
        self.vm.scheduler.calls.lingering.is_none() || !self.vm.scheduler.queue.is_empty()
    }

    /// Whether the task, or a part of it, has been cancelled. A wait may then raise at once.
    pub fn is_cancelled(&self) -> bool {
        self.vm.scheduler.current.has(flag::INTERRUPTED)
    }

    /// Whether the host has asked for a schedule that repeats.
    pub fn is_replayable(&self) -> bool {
        self.vm.is_replayable()
    }

    /// As `task.daemon`, for the function at `index` and the arguments after it.
    pub fn spawn_daemon(&mut self, index: usize) -> Result<()> {
        functions::spawn_from(self, index, true).map(drop)
    }

    /// As `task.channel`. It has its methods once `neap.task` has been opened.
    pub fn channel(&mut self, capacity: usize) -> Value<'h> {
        Value::new(self.vm.heap.channel(capacity).into())
    }

    /// Sends without waiting, and tells whether there was room. `None` for anything but an open channel.
    pub fn offer(&mut self, channel: Value<'h>, value: Value<'h>) -> Option<bool> {
        let channel = channel.raw.as_channel().filter(|channel| !channel.is_closed.get())?;
        Some(self.vm.try_send(channel, value.raw))
    }
}

impl crate::Vm {
    /// Whether the host has asked for a schedule that repeats.
    pub fn is_replayable(&self) -> bool {
        self.options.seed.is_some() || self.options.clock != ClockKind::Real
    }
}
