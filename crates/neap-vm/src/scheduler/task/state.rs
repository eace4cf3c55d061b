//! What a task is doing, and the words for that.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum State {
    // Ready, with nothing done that a cancellation would lose.
    /// Goes on as its thread says.
    Paused,
    /// Its call returns nothing.
    Rested,
    // Ready, with a call that has had its effect.
    /// Its call returns nothing.
    Sent,
    /// Its call is made again, and finds what it waited for: a permit, or the end of a task.
    Granted,
    /// Its call returns its value.
    Answered,
    /// Its call returns its value and true.
    Received,
    /// Its call returns nil and false.
    Drained,
    /// Its call returns the case in `awaited`, its value, and whether the channel was open.
    Selected,
    Running,
    // Waiting.
    /// For a Rust future, in a call that blocks in stock Lua.
    Blocked,
    Sleeping,
    Sending,
    Receiving,
    Acquiring,
    Joining,
    /// For the tasks of a scope.
    Gathering,
    Selecting,
    /// For a module that another task is running.
    Requiring,
    /// For a library that another task holds.
    Entering,
    /// For a Rust future.
    Awaiting,
    // Ended. The results or the error are its value, or its body.
    Done,
    Failed,
    Cancelled,
    Killed,
}

impl State {
    #[inline(always)]
    pub fn is_waiting(self) -> bool {
        self > State::Running && !self.has_ended()
    }

    #[inline(always)]
    pub fn has_ended(self) -> bool {
        self >= State::Done
    }

    /// As `t:status()` gives it.
    pub fn name(self) -> &'static str {
        match self {
            State::Running => "running",
            State::Done => "done",
            State::Failed => "failed",
            State::Cancelled | State::Killed => "cancelled",
            _ if self.is_waiting() => "waiting",
            _ => "ready",
        }
    }

    pub fn activity(self) -> &'static str {
        match self {
            State::Sleeping => "sleeping",
            State::Sending => "waiting to send",
            State::Receiving => "waiting to receive",
            State::Acquiring => "waiting for a lock or a permit",
            State::Joining => "waiting to join",
            State::Gathering => "waiting for the tasks of its scope",
            State::Selecting => "waiting in a select",
            State::Requiring => "waiting for another task's require",
            State::Entering => "waiting for a library",
            State::Blocked => "waiting for a file or a process",
            State::Awaiting => "waiting for a socket, a signal or the host",
            _ => self.name(),
        }
    }
}
