//! An isolate's own part in its family: how it makes a child, rests, keeps the common time, and takes its leave.

pub mod accounts;
mod presence;
pub mod ties;

use super::wait::clock::NEVER;
use super::{Cause, ClockKind, Failure, Interrupt, Limits, Progress};
use crate::api::{Call, Continuation};
use crate::{Options, Statistics, Vm};
use accounts::Books;
use presence::{Family, Mood, Presence};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;
use std::time::{Duration, Instant};
use ties::Ties;

pub struct Member {
    presence: Arc<Presence>,
    /// As its parent calls it. `None` for the head.
    number: Option<u32>,
    is_resting: bool,
    /// Its key among the sleepers.
    sleep: Option<(u64, usize)>,
    own_timeout: Option<Timeout>,
    must_return: bool,
    /// A task has run out of memory with nobody there to hear of it.
    pub has_starved: bool,
    /// The rest of `task.select`, when a case is no channel of this isolate's.
    pub select: Option<Continuation>,
    pub ties: Ties,
    pub books: Books,
}

/// A time limit that is not the parent's too, and so may end a deadlock.
#[derive(Clone, Copy)]
struct Timeout {
    /// When it runs out on a virtual clock, if real time has not by then.
    virtual_deadline: Option<u64>,
}

impl Member {
    fn virtual_deadline(&self) -> Option<u64> {
        self.own_timeout?.virtual_deadline
    }

    fn new(presence: Arc<Presence>, number: Option<u32>, own_timeout: Option<Timeout>, books: Books) -> Box<Member> {
        let (is_resting, sleep, must_return, has_starved, select, ties) = Default::default();
        Box::new(Member {
            presence,
            number,
            is_resting,
            sleep,
            own_timeout,
            must_return,
            has_starved,
            select,
            ties,
            books,
        })
    }

    pub fn waker(&self) -> Waker {
        self.presence.clone().into()
    }

    fn resume(&mut self) {
        self.is_resting = false;
        self.presence.turn(Mood::Running);
        if let Some(key) = self.sleep.take() {
            self.presence.family.sleepers.lock().remove(&key);
        }
    }
}

/// All that it takes to make a child, on any thread.
pub struct Birth {
    options: Options,
    deadline: Option<Instant>,
    own_timeout: Option<Timeout>,
    interrupt: Interrupt,
    presence: Arc<Presence>,
    number: u32,
    books: Books,
}

/// Counts a child as a member. Drop it after the child, and after waking its parent (R1).
pub struct Life(Arc<Presence>);

impl Drop for Life {
    fn drop(&mut self) {
        self.0.turn(Mood::Gone);
        self.0.family.descendants.fetch_sub(1, SeqCst);
        self.0.family.review();
    }
}

impl Birth {
    pub fn interrupt_handle(&self) -> Interrupt {
        self.interrupt.clone()
    }

    pub fn into_isolate(self) -> Box<Vm> {
        let mut vm = Vm::new(self.options);
        let scheduler = &mut vm.scheduler;
        (scheduler.calls.isolate.deadline, scheduler.calls.interrupt) = (self.deadline, Some(self.interrupt));
        scheduler.keeps_accounts |= self.books.are_kept();
        scheduler.member = Some(Member::new(self.presence, Some(self.number), self.own_timeout, self.books));
        vm
    }
}

impl Call<'_> {
    /// For a child that the next task to be spawned will keep. It gets the isolate's options, and counts against its
    /// limits, and those of the running call unless it is a daemon. `None` if too many limits are above it.
    pub fn conceive(&mut self, limits: Limits, is_daemon: bool) -> Option<(Birth, Life)> {
        let vm = &mut *self.vm;
        let (books, inherited) = vm.open_books_for_child(&limits, is_daemon)?;
        let own_deadline = limits.time.and_then(|time| Instant::now().checked_add(time));
        let deadline = super::host::limits::earliest(own_deadline, inherited.deadline);
        let number = vm.scheduler.spawned.wrapping_add(1);
        let options = Options {
            limits: Limits { memory: limits.memory.into_iter().chain(inherited.memory).min(), time: None, ..limits },
            is_embedded: false,
            seed: vm.options.seed.map(|seed| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(number.into())),
            ..vm.options.clone()
        };
        vm.keep_time();
        let presence = Presence::new(vm.member().presence.family.clone());
        presence.family.descendants.fetch_add(1, SeqCst);
        let own_timeout = own_deadline.and(limits.time).map(|time| {
            let deadline = (vm.options.clock == ClockKind::Virtual).then(|| vm.deadline_after(time.as_secs_f64()));
            Timeout { virtual_deadline: deadline.filter(|deadline| *deadline != NEVER) }
        });
        let (life, interrupt) = (Life(presence.clone()), Interrupt::default());
        Some((Birth { options, deadline, own_timeout, interrupt, presence, number, books }, life))
    }

    /// Has `task.select` go on with `select` when a case is a userdata.
    pub fn extend_select(&mut self, select: Continuation) {
        self.vm.member().select = Some(select);
    }

    /// Ends the slice, and the poll with it.
    pub fn return_to_host(&mut self) {
        self.vm.member().must_return = true;
        self.vm.scheduler.next_tick = 0;
        self.vm.shorten_slice(0);
    }

    /// What ends the whole isolate. `None` if the program is a host's, which an isolate's end does not end.
    pub fn program_handle(&mut self) -> Option<Interrupt> {
        (!self.vm.options.is_embedded).then(|| self.vm.interrupt_handle())
    }

    pub fn seed(&self) -> Option<u64> {
        self.vm.options.seed
    }

    /// As [`Vm::outlive_descendants`].
    pub fn outlive_descendants(&mut self, patience: Duration) {
        self.vm.outlive_descendants(patience);
    }
}

impl Vm {
    /// An isolate that is in no family yet becomes the head of one.
    pub(super) fn member(&mut self) -> &mut Member {
        self.scheduler.member.get_or_insert_with(|| {
            let family = Family { has_virtual_clock: self.options.clock == ClockKind::Virtual, ..Family::default() };
            let presence = Presence::new(Arc::new(family));
            if !self.options.is_embedded {
                presence.family.head.get_or_init(|| Arc::downgrade(&presence));
            }
            let is_limited = self.options.is_embedded || self.scheduler.calls.isolate.is_limited();
            Member::new(presence, None, None, Books::of_head(is_limited))
        })
    }

    /// Once a slice. Tells whether the poll must end.
    #[inline(never)]
    pub(super) fn serve_family(&mut self) -> bool {
        let member = self.member();
        if member.is_resting {
            member.resume();
        }
        if member.presence.is_deadlocked.load(SeqCst) {
            member.presence.is_deadlocked.store(false, SeqCst);
            self.ask_children_for_dumps();
            self.abort_for_deadlock();
        }
        self.keep_time();
        if self.member().virtual_deadline().is_some_and(|deadline| deadline <= self.now()) {
            self.scheduler.calls.isolate.deadline = Some(Instant::now());
        }
        self.serve_ties();
        std::mem::take(&mut self.member().must_return)
    }

    /// R2
    fn keep_time(&mut self) {
        if self.options.clock == ClockKind::Real {
            return;
        }
        let (now, family) = (self.now(), &self.member().presence.family);
        let time = family.time.fetch_max(now, SeqCst);
        if now > time {
            family.wake_sleepers(&mut family.sleepers.lock());
        }
        self.scheduler.clock.skip(time.saturating_sub(now));
    }

    /// As `idle`, for a member, once whatever can wake it has its waker.
    pub(super) fn rest_in_family(&mut self, host: &Waker, time_limit: Option<Instant>) -> Option<Progress> {
        self.tidy_for_family();
        self.keep_time();
        let (timer, spent) = (self.scheduler.timers.next_deadline(), self.heap.meter.spent());
        let (alarm, sleep) = match timer {
            Some(deadline) if self.options.clock == ClockKind::Real => {
                (self.scheduler.clock.wait_until(deadline, spent), None)
            }
            Some(deadline) if deadline <= self.now() => return None,
            _ => (None, timer),
        };
        let is_hopeful = alarm.is_some() || self.scheduler.futures.are_pending();
        let (is_embedded, member) = (self.options.is_embedded, self.member());
        let (family, is_hopeless) = (&member.presence.family, !is_hopeful && !is_embedded && member.ties.is_empty());
        let sleep = sleep.into_iter().chain(member.virtual_deadline()).min();
        if let Some(deadline) = sleep.or(is_hopeless.then_some(NEVER)) {
            let (mut sleepers, key) = (family.sleepers.lock(), (deadline, Arc::as_ptr(&member.presence).addr()));
            sleepers.insert(*member.sleep.insert(key), Arc::downgrade(&member.presence));
            family.wake_sleepers(&mut sleepers);
        }
        member.is_resting = true;
        if !member
            .presence
            .rest(if is_hopeful || member.own_timeout.is_some() { Mood::Hopeful } else { Mood::Stuck }, host)
        {
            self.scheduler.next_tick = 0;
            return None;
        }
        family.review();
        Some(Progress::Idle(super::host::limits::earliest(alarm, time_limit)))
    }

    pub(super) fn abort_for_deadlock(&mut self) {
        let message = [&b"deadlock: every task is waiting\n"[..], &self.dump_tasks()].concat();
        self.abort(Failure { cause: Cause::Deadlock, message, traceback: Vec::new() });
    }

    /// For a child, when its parent asks.
    pub(super) fn report_dump(&mut self) {
        let heading = format!("in isolate {}:\n", self.member().number.unwrap_or(0));
        let text = [heading.as_bytes(), &self.dump_tasks(), b"\n\n"].concat();
        (self.options.console.report)(self, &text);
        self.ask_children_for_dumps();
    }

    /// For a child that will run no more: charges the last of its work, and adds its statistics to the head's.
    pub fn take_leave(&mut self) {
        self.share_limits();
        self.keep_time();
        let own = Statistics { isolates: 1, ..self.own_statistics() };
        self.member().presence.family.totals.lock().add(&own);
    }

    /// For a child: whether a task that nobody was joining has failed for lack of memory.
    pub fn has_starved(&self) -> bool {
        self.scheduler.member.as_ref().is_some_and(|member| member.has_starved)
    }

    /// With those of the descendants that have ended, for the head.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = self.own_statistics();
        if let Some(head) = self.scheduler.member.as_ref().filter(|member| member.number.is_none()) {
            statistics.add(&head.presence.family.totals.lock());
        }
        statistics
    }

    /// For the head, before the process ends: kills its descendants, and blocks until they have closed their files, or
    /// for this long. One may be stuck in a call of C.
    pub fn outlive_descendants(&mut self, patience: Duration) {
        let Some(head) = self.scheduler.member.as_ref().filter(|member| member.number.is_none()) else { return };
        head.ties.children().for_each(Interrupt::kill);
        let start = Instant::now();
        while head.presence.family.descendants.load(SeqCst) > 0 && start.elapsed() < patience {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
}

impl Statistics {
    fn add(&mut self, other: &Statistics) {
        self.reductions += other.reductions;
        self.switches += other.switches;
        self.library_cycles += other.library_cycles;
        self.compiled_functions += other.compiled_functions;
        self.compiled_exits += other.compiled_exits;
        self.gc_cycles += other.gc_cycles;
        self.isolates += other.isolates;
        self.gc_longest_step = self.gc_longest_step.max(other.gc_longest_step);
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
    }
}
