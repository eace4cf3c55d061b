//! Limits on an isolate and on each of a host's calls.

use super::CallId;
use crate::Vm;
use crate::heap::Gc;
use crate::scheduler::{Cause, Failure, Task};

use std::time::{Duration, Instant};

/// Bounds on what scripts may use. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub(crate) reductions: Option<u64>,
    pub(crate) time: Option<Duration>,
    pub(crate) memory: Option<usize>,
}

impl Limits {
    pub const fn new() -> Limits {
        Limits { reductions: None, time: None, memory: None }
    }

    /// Kills after this much work. A reduction is a call, a turn of a loop, or about 10 ns in a built-in.
    pub const fn reductions(self, reductions: u64) -> Limits {
        Limits { reductions: Some(reductions), ..self }
    }

    /// Kills after this much real time, waiting included.
    pub const fn time(self, time: Duration) -> Limits {
        Limits { time: Some(time), ..self }
    }

    /// Raises Lua's memory error when live data passes this many bytes. For a call, they count from the size that the
    /// heap had at its start.
    pub const fn memory(self, bytes: usize) -> Limits {
        Limits { memory: Some(bytes), ..self }
    }

    #[inline(always)]
    pub(crate) fn are_none(&self) -> bool {
        self.reductions.is_none() && self.time.is_none() && self.memory.is_none()
    }
}

/// What a call or an isolate has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    pub reductions: u64,
    /// Freed or not, with the buffers that the host has declared. Small objects are handed out a page at a time, and
    /// compiled code does without some, so it is not exact and does not repeat.
    pub allocated_bytes: u64,
}

impl Usage {
    pub fn since(self, earlier: Usage) -> Usage {
        Usage {
            reductions: self.reductions.saturating_sub(earlier.reductions),
            allocated_bytes: self.allocated_bytes.saturating_sub(earlier.allocated_bytes),
        }
    }
}

/// What is left of some limits.
#[derive(Clone, Copy)]
pub struct Allowance {
    reductions: u64,
    pub spent: u64,
    pub deadline: Option<Instant>,
    /// A size of the heap.
    pub memory: usize,
}

impl Allowance {
    #[inline(always)]
    pub fn new(limits: &Limits, heap_bytes: impl FnOnce() -> usize) -> Allowance {
        Allowance {
            reductions: limits.reductions.unwrap_or(u64::MAX),
            spent: 0,
            deadline: limits.time.and_then(|time| Instant::now().checked_add(time)),
            memory: limits.memory.map_or(usize::MAX, |bytes| bytes.saturating_add(heap_bytes())),
        }
    }

    #[inline]
    pub fn left(&self) -> u64 {
        self.reductions.saturating_sub(self.spent)
    }

    /// Time aside.
    pub fn is_limited(&self) -> bool {
        self.reductions < u64::MAX || self.memory < usize::MAX
    }

    pub fn exhaust(&mut self) {
        self.reductions = self.reductions.min(self.spent);
    }

    pub fn within(self, outer: &Allowance) -> Allowance {
        Allowance {
            reductions: self.reductions.min(outer.left()),
            deadline: earliest(self.deadline, outer.deadline),
            memory: self.memory.min(outer.memory),
            ..self
        }
    }

    #[inline]
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

pub fn earliest(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    one.into_iter().chain(other).min()
}

impl Vm {
    /// Replaces the isolate's own limits. Reductions and time count from now.
    pub fn set_limits(&mut self, limits: Limits) {
        self.settle_accounts();
        self.replace_allowance(Allowance::new(&limits, || 0));
    }

    fn replace_allowance(&mut self, allowance: Allowance) {
        self.scheduler.calls.isolate = allowance;
        self.scheduler.keeps_accounts = true;
        if let Some(member) = &mut self.scheduler.member {
            member.books.restart(&self.scheduler.calls.isolate);
        }
        self.apply_limits();
    }

    /// Starts the accounts and the first slice of the running call, which is synchronous. It has spent nothing.
    #[inline(always)]
    pub(crate) fn grant_call(&mut self, id: CallId, limits: &Limits) {
        self.scheduler.counted = self.heap.meter.spent();
        self.scheduler.current.reductions.set(0);
        // One call with no limits of its own can go on with the accounts and the slice of another.
        if !self.scheduler.calls.is_grant_shared || !limits.are_none() {
            self.grant_afresh(id, *limits);
        }
    }

    #[inline(never)]
    fn grant_afresh(&mut self, id: CallId, limits: Limits) {
        let (allowance, spent) = (Allowance::new(&limits, || self.heap.bytes_in_use()), self.heap.meter.spent());
        let calls = &mut self.scheduler.calls;
        calls.isolate.spent += spent - std::mem::replace(&mut calls.settled, spent);
        calls.get(id).allowance = allowance;
        calls.is_grant_shared = limits.are_none() && calls.isolate.deadline.is_none();
        // With its time up, the isolate must not get through a call that is shorter than a slice.
        let left = if calls.isolate.is_late() { 0 } else { allowance.reductions.min(calls.isolate.left()) };
        self.heap.meter.refill(left.min(self.options.slice.into()) as i64);
        self.limit_memory(allowance.memory.min(self.scheduler.calls.isolate.memory));
    }

    /// The isolate's own. `usize::MAX` is none.
    pub fn memory_limit(&self) -> usize {
        self.scheduler.calls.isolate.memory
    }

    /// Gives the old one.
    pub fn replace_memory_limit(&mut self, bytes: usize) -> usize {
        self.settle_accounts();
        let old = self.scheduler.calls.isolate;
        self.replace_allowance(Allowance { memory: bytes, ..old });
        old.memory
    }

    pub fn usage(&self) -> Usage {
        Usage { reductions: self.heap.meter.spent(), allocated_bytes: self.heap.bytes_allocated() }
    }

    /// After a poll: what the host does next is no call's doing.
    #[inline]
    pub fn leave_calls(&mut self) {
        self.settle_accounts();
        self.scheduler.calls.running = None;
        self.lift_call_limits();
    }

    #[inline(always)]
    pub(crate) fn lift_call_limits(&mut self) {
        self.heap.limit.has_refused = false;
        self.heap.set_limit(self.scheduler.calls.isolate.memory);
    }

    /// Charges what has been spent to those who were running.
    #[inline(always)]
    pub(crate) fn settle_accounts(&mut self) {
        let (calls, spent) = (&mut self.scheduler.calls, self.heap.meter.spent());
        let due = spent - std::mem::replace(&mut calls.settled, spent);
        calls.isolate.spent += due;
        calls.nested.iter_mut().for_each(|(allowance, _)| allowance.spent += due);
        let allocated = self.heap.pacing.allocated;
        let bytes = allocated - std::mem::replace(&mut calls.settled_bytes, allocated);
        if let Some(call) = calls.running_mut() {
            call.allowance.spent += due;
            call.allocated += bytes;
        }
    }

    /// Has the slice end, and the heap stop growing, where a limit on the running code says.
    #[inline]
    pub(crate) fn apply_limits(&mut self) {
        let calls = &self.scheduler.calls;
        let (mut left, mut memory) = (calls.isolate.left(), calls.isolate.memory);
        for allowance in calls.nested().chain(calls.running().map(|call| &call.allowance)) {
            (left, memory) = (left.min(allowance.left()), memory.min(allowance.memory));
        }
        self.shorten_slice(left);
        self.limit_memory(memory);
    }

    #[inline(always)]
    fn limit_memory(&mut self, bytes: usize) {
        self.heap.set_limit(bytes);
        // It may have been asked for at the very end of a slice.
        if self.heap.limit.is_passed {
            self.heap.meter.trap_after(0);
        }
    }

    /// The current task's slice has ended.
    pub(crate) fn enforce_limits(&mut self, task: Gc<Task>) {
        self.settle_accounts();
        self.share_limits();
        let calls = &self.scheduler.calls;
        if calls.isolate.left() == 0 {
            let failure = self.out_of_reductions(task, calls.isolate);
            self.abort(failure);
        } else if let Some(allowance) = calls.running().map(|call| call.allowance).filter(|own| own.left() == 0) {
            let failure = self.out_of_reductions(task, allowance);
            self.kill_running(failure);
        } else if std::mem::take(&mut self.heap.limit.is_overrun) {
            let failure = self.killed(task, Cause::Memory, "for ignoring that there is not enough memory");
            if self.options.is_embedded { self.kill_running(failure) } else { self.abort(failure) }
        }
    }

    /// Why a call from inside a host function must end, if it must.
    pub(crate) fn nested_overdraft(&mut self, task: Gc<Task>) -> Option<Failure> {
        let overdrawn = self.scheduler.calls.nested().find(|allowance| allowance.left() == 0).copied();
        let is_late = self.scheduler.calls.nested().any(Allowance::is_late);
        overdrawn
            .map(|allowance| self.out_of_reductions(task, allowance))
            .or_else(|| is_late.then(|| self.out_of_time(task)))
    }

    fn out_of_reductions(&mut self, task: Gc<Task>, allowance: Allowance) -> Failure {
        self.killed(task, Cause::Reductions, &format!("at the limit of {} reductions", allowance.reductions))
    }

    fn out_of_time(&mut self, task: Gc<Task>) -> Failure {
        self.killed(task, Cause::Timeout, "by a timeout")
    }

    pub(crate) fn killed(&mut self, task: Gc<Task>, cause: Cause, why: &str) -> Failure {
        let message = format!("{} was killed {why}", self.title_of(task)).into();
        Failure { cause, message, traceback: self.traceback_of(task) }
    }

    pub(crate) fn next_time_limit(&self) -> Option<Instant> {
        let calls = &self.scheduler.calls;
        earliest(calls.isolate.deadline, calls.deadlines.first().map(|(deadline, _)| *deadline))
    }

    /// Acts on requests from other threads and on deadlines that have passed, and tells whether there were any.
    #[inline(never)]
    pub(crate) fn serve_limits(&mut self) -> bool {
        let mut has_served = self.serve_interrupts();
        while let Some(&(_, id)) = self.scheduler.calls.deadlines.first().filter(|first| first.0 <= Instant::now()) {
            self.scheduler.calls.deadlines.pop_first();
            let tasks = self.scheduler.calls.get(id).all_tasks();
            if let Some(task) = self.suspect_among(&tasks) {
                let failure = self.out_of_time(task);
                self.kill_call(id, failure);
                has_served = true;
            }
        }
        if self.scheduler.calls.isolate.is_late()
            && let Some(task) = self.suspect_among(&self.heap.tasks.oldest_first())
        {
            let failure = self.out_of_time(task);
            self.abort(failure);
            has_served = true;
        }
        has_served
    }

    /// The one whose traceback best explains where the time went.
    fn suspect_among(&self, tasks: &[Gc<Task>]) -> Option<Gc<Task>> {
        tasks.iter().find(|task| **task == self.scheduler.current).or(tasks.first()).copied()
    }
}
