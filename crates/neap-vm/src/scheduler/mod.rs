//! Tasks, and who runs next.
//!
//! Q1. A task that has not ended is in `Heap::tasks`, which the collector goes through in pieces. So the run queue, the
//!     timers and the wait queues are no roots, and their links need no barrier.
//! Q2. A task is in the run queue exactly when it is ready, or has the flag `RESERVED`, or was killed while there.
//! Q3. A built-in that waits saves its frame as a call that has not begun. Whoever wakes the task says in its state
//!     what the call returns, or else the call is made again. So a wake-up touches no stack.
//! Q4. The schedule depends on the program, the slice and the clock alone: never on the collector or the tier.

mod family;
mod functions;
mod host;
mod library;
mod observe;
mod options;
mod random;
mod run_queue;
mod steering;
mod task;
mod turn;
mod wait;

pub use family::accounts::Postage;
pub use family::ties::Tie;
pub use family::{Birth, Life};
pub use functions::{CHANNEL_METHODS, SHIELD, cancel_task, join_task, open_tasks, task_status};
pub use host::CallId;
pub use host::interrupt::Interrupt;
pub use host::limits::{Limits, Usage};
pub use host::withdrawals::Withdrawals;
pub use library::entered::Survey;
pub use library::gates::{Chunk, Libraries};
pub use library::modules::RUN_MODULE;
pub use observe::profile::Sample;
pub use observe::{Recorded, TraceEvent, Tracer};
pub use options::{ClockKind, Console, Preemption};
pub use task::{Task, Tasks};
pub use wait::channel::{Channel, Segment};
pub use wait::futures::Finish;

use crate::function::Native;
use crate::heap::{Gc, Heap};
use crate::on_demand::OnDemand;
use crate::table::Table;
use crate::thread::Thread;
use crate::{Options, Vm};
use std::task::{Context, Waker};
use std::time::Instant;

/// Why a program failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The main task raised an error.
    Error,
    /// Other tasks did, which has been reported, and nobody joined them.
    Unjoined,
    Deadlock,
    Reductions,
    Timeout,
    Memory,
    Cancelled,
    Killed,
}

impl Cause {
    /// Whether no more Lua code may run after it, not even a finalizer.
    pub fn is_fatal(self) -> bool {
        matches!(self, Cause::Reductions | Cause::Timeout | Cause::Memory | Cause::Killed)
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub message: Vec<u8>,
    /// Empty if there is none.
    pub traceback: Vec<u8>,
}

impl Failure {
    fn plain(cause: Cause, message: &str) -> Failure {
        Failure { cause, message: message.into(), traceback: Vec::new() }
    }
}

/// How far [`Vm::poll`] has got.
#[derive(Debug)]
pub enum Progress {
    /// Every task has ended.
    Done(Result<(), Failure>),
    /// There is more to do at once.
    Busy,
    /// There is nothing to do until the context's waker is woken, or this instant has come.
    Idle(Option<Instant>),
}

pub struct Scheduler {
    /// The task that runs, or ran last.
    current: Gc<Task>,
    main: Option<Gc<Task>>,
    queue: run_queue::RunQueue,
    timers: OnDemand<wait::timers::Timers>,
    futures: OnDemand<wait::futures::Futures>,
    clock: wait::clock::Clock,
    calls: host::Calls,
    pub holding: library::Holding,
    loading: OnDemand<library::modules::Loading>,
    origins: OnDemand<task::origins::Origins>,
    /// Reductions spent when the current task's own count was last brought up to date.
    counted: u64,
    /// Reductions spent at which the timers are next looked at.
    next_tick: u64,
    /// Whether a seed, a stress mode or a recording has a say in each turn.
    watches_turns: bool,
    /// Whether there are, or may come to be, limits or a host's calls.
    keeps_accounts: bool,
    /// With more tasks than this, those that wait may be packed.
    crowd: usize,
    pub switches: u64,
    spawned: u32,
    /// Tasks that have not ended, apart from daemons.
    foreground: usize,
    has_new_daemons: bool,
    /// Tasks that have failed and not been joined.
    unjoined: usize,
    /// At least the calls of `task.atomic` that are under way. While there is none, nobody looks for one.
    atomic_calls: usize,
    /// What the current task has stopped to have killed.
    doomed: Option<Gc<Task>>,
    /// For the next synchronous call.
    spare_task: Option<Gc<Task>>,
    spare_threads: Vec<Gc<Thread>>,
    random: random::Random,
    /// The metatable of the errors that cancel tasks.
    error_metatable: Option<Gc<Table>>,
    failure: Option<Box<Failure>>,
    recorder: Option<Box<observe::Recorder>>,
    member: Option<Box<family::Member>>,
}

impl Scheduler {
    /// `thread` must be fit to be spare.
    pub fn new(heap: &mut Heap, options: &Options, thread: Gc<Thread>) -> Scheduler {
        let nobody = heap.task(0);
        Scheduler {
            current: nobody,
            main: None,
            queue: Default::default(),
            timers: Default::default(),
            futures: Default::default(),
            clock: wait::clock::Clock::new(options.clock),
            calls: host::Calls::new(&options.limits),
            holding: Default::default(),
            loading: Default::default(),
            origins: Default::default(),
            counted: 0,
            next_tick: 0,
            watches_turns: options.seed.is_some() || options.stress.collect || options.stress.move_stack,
            keeps_accounts: !options.limits.are_none() || options.is_embedded,
            crowd: if options.stress.move_stack { 0 } else { task::stacks::CROWD },
            switches: 0,
            spawned: 0,
            foreground: 0,
            has_new_daemons: false,
            unjoined: 0,
            atomic_calls: 0,
            doomed: None,
            spare_task: Some(nobody),
            spare_threads: vec![thread],
            random: random::Random::new(options.seed.unwrap_or(0)),
            error_metatable: None,
            failure: None,
            recorder: None,
            member: None,
        }
    }

    pub fn mark_roots(&self, heap: &mut Heap) {
        heap.mark(self.current);
        heap.mark_optional(self.main);
        heap.mark_optional(self.spare_task);
        self.holding.mark_roots(heap);
        self.calls.nested.iter().for_each(|(_, thread)| heap.mark(*thread));
        heap.mark_optional(self.error_metatable);
        self.spare_threads.iter().for_each(|thread| heap.mark(*thread));
    }
}

impl Vm {
    /// Queues `main` as the task whose error ends the program.
    pub fn start_main(&mut self, main: &'static Native) {
        let task = self.spawn(main.into(), crate::value::Slot::NULL, 0, false);
        (self.scheduler.main, self.scheduler.current) = (Some(task), task);
    }

    /// Runs tasks for about this many reductions, rounded up to a slice or two. Never blocks.
    pub fn poll(&mut self, context: &mut Context<'_>, reductions: u64) -> Progress {
        let until = self.heap.meter.spent().saturating_add(reductions.max(1));
        // Anything may have happened since the last poll.
        self.scheduler.next_tick = 0;
        loop {
            let spent = self.heap.meter.spent();
            // Every turn costs something, so this comes round even if no task uses up its slice.
            if spent >= self.scheduler.next_tick {
                self.scheduler.next_tick = spent + u64::from(self.options.slice);
                let must_return = self.scheduler.member.is_some() && self.serve_family();
                self.serve_limits();
                self.serve_timers();
                self.serve_futures();
                if spent >= until || must_return {
                    return Progress::Busy;
                }
            }
            if let Some(task) = self.next_task(spent) {
                self.take_turn(task);
            } else if let Some(progress) = self.idle(context.waker()) {
                return progress;
            }
        }
    }

    /// No task is ready. `None` if that has changed.
    #[inline(never)]
    fn idle(&mut self, host: &Waker) -> Option<Progress> {
        if self.heap.tasks.is_empty() {
            return Some(Progress::Done(self.conclude()));
        }
        let through_family = self.scheduler.member.as_deref().map(family::Member::waker);
        let waker = through_family.as_ref().unwrap_or(host);
        if self.serve_timers() | self.serve_futures() || !self.scheduler.futures.call_back(waker) {
            return None;
        }
        if through_family.is_some() && (self.serve_ties() || !self.member().ties.call_back(waker)) {
            return None;
        }
        self.listen_for_interrupts(waker);
        if self.serve_limits() {
            return None;
        }
        let time_limit = self.next_time_limit();
        if through_family.is_some() {
            return self.rest_in_family(host, time_limit);
        }
        let is_manual = self.options.clock == ClockKind::Manual;
        let Some(deadline) = self.scheduler.timers.next_deadline().filter(|_| !is_manual) else {
            if self.scheduler.futures.are_pending() || self.options.is_embedded {
                return Some(Progress::Idle(time_limit));
            }
            self.abort_for_deadlock();
            return None;
        };
        let until = self.scheduler.clock.wait_until(deadline, self.heap.meter.spent())?;
        Some(Progress::Idle(host::limits::earliest(Some(until), time_limit)))
    }

    fn conclude(&mut self) -> Result<(), Failure> {
        debug_assert!(self.scheduler.timers.next_deadline().is_none(), "a timer has outlived its task");
        self.flush_output();
        let message = match std::mem::take(&mut self.scheduler.unjoined) {
            0 => None,
            1 => Some("1 task failed and was never joined".into()),
            count => Some(format!("{count} tasks failed and were never joined")),
        };
        let unjoined = message.map(|text| Failure { cause: Cause::Unjoined, message: text.into(), traceback: vec![] });
        self.scheduler.failure.take().map(|failure| *failure).or(unjoined).map_or(Ok(()), Err)
    }

    fn flush_output(&mut self) {
        (self.options.console.flush)(self);
    }
}
