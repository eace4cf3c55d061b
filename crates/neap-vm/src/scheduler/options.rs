//! What a host chooses about scheduling.

use crate::Vm;
use std::io::Write;

/// Who may be interleaved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preemption {
    /// Any tasks, but a library serves one at a time.
    #[default]
    Safe,
    All,
    /// Siblings take over only where a task waits.
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClockKind {
    #[default]
    Real,
    /// Advances with the reductions spent, and jumps when every task waits.
    Virtual,
    /// Stands still until the host advances it.
    Manual,
}

/// The host's output.
#[derive(Clone, Copy)]
pub struct Console {
    /// Writes out what scripts have printed, before the thread blocks, before a report and at the end.
    pub flush: fn(&mut Vm),
    /// Takes the report of a task that has failed.
    pub report: fn(&mut Vm, &[u8]),
    /// Sets the sinks for text and warnings, once a script could write to them.
    pub connect: Option<fn(&mut Vm)>,
}

impl Default for Console {
    fn default() -> Console {
        Console { flush: |_| {}, report: |_, text| drop(std::io::stderr().write_all(text)), connect: None }
    }
}
