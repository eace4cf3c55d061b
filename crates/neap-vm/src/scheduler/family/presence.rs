//! An isolate that a host has made, its *head*, and all that descend from it. Only they can wake each other's ties, so
//! together they can tell when every task waits: for a deadlock, and for a virtual clock's jump.
//!
//! R1. A member counts as running from when it is spawned or woken until it rests or has gone. Whoever wakes it says
//!     so, and is running meanwhile if it is a member. So the count is never zero while a wake-up is on its way.
//! R2. Unless the clock is real, the family's time is the latest that any member has reached.
//! R3. A deadlock fails a member whose tasks wait only for each other, if there is one, and otherwise the head. Until
//!     the whole family is stuck, a parent could still cancel that member.

use crate::Statistics;
use crate::scheduler::wait::clock::NEVER;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::task::{Wake, Waker};

#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Running,
    /// Running, and it must look again before it rests.
    Woken,
    /// It rests, and something outside the family may wake it.
    Hopeful,
    Stuck,
    Gone,
}

impl Mood {
    /// What it adds to [`Family::tally`].
    fn weight(self) -> u64 {
        match self {
            Mood::Running | Mood::Woken => 1,
            Mood::Hopeful => 1 << u32::BITS,
            Mood::Stuck | Mood::Gone => 0,
        }
    }
}

/// By deadline, and then by address. Those whose tasks wait only for each other come last (R3).
type Sleepers = BTreeMap<(u64, usize), Weak<Presence>>;

#[derive(Default)]
pub struct Family {
    /// The members that run, in the low half, and the hopeful ones in the high half.
    pub tally: AtomicU64,
    /// Not set if a host may call it again.
    pub head: OnceLock<Weak<Presence>>,
    pub has_virtual_clock: bool,
    pub time: AtomicU64,
    pub sleepers: Mutex<Sleepers>,
    pub descendants: AtomicUsize,
    /// Of the descendants that have ended.
    pub totals: Mutex<Statistics>,
}

impl Family {
    pub fn wake_sleepers(&self, sleepers: &mut Sleepers) {
        while let Some(sleeper) = sleepers.first_entry().filter(|first| first.key().0 <= self.time.load(SeqCst)) {
            sleeper.remove().upgrade().into_iter().for_each(Wake::wake);
        }
    }

    /// A member has stopped running.
    pub fn review(&self) {
        let is_anyone_running = || self.tally.load(SeqCst) as u32 > 0;
        if is_anyone_running() {
            return;
        }
        let mut sleepers = self.sleepers.lock();
        match sleepers.first_key_value() {
            _ if is_anyone_running() => {}
            Some((&(deadline, _), _)) if deadline != NEVER && self.has_virtual_clock => {
                self.time.fetch_max(deadline, SeqCst);
                self.wake_sleepers(&mut sleepers);
            }
            _ if self.tally.load(SeqCst) != 0 => {}
            _ => {
                let hopeless = sleepers.range((NEVER, 0)..).map(|(_, member)| member).next();
                if let Some(victim) = hopeless.or(self.head.get()).and_then(Weak::upgrade) {
                    victim.is_deadlocked.store(true, SeqCst);
                    victim.wake();
                }
            }
        }
    }
}

/// Stands between a member's wakers and its host's (R1).
pub struct Presence {
    state: Mutex<(Mood, Option<Waker>)>,
    pub is_deadlocked: AtomicBool,
    pub family: Arc<Family>,
}

impl Presence {
    pub fn new(family: Arc<Family>) -> Arc<Presence> {
        family.tally.fetch_add(Mood::Running.weight(), SeqCst);
        Arc::new(Presence { state: Mutex::new((Mood::Running, None)), is_deadlocked: AtomicBool::new(false), family })
    }

    fn change(&self, mood: &mut Mood, new: Mood) {
        if *mood != Mood::Gone {
            let difference = new.weight().wrapping_sub(std::mem::replace(mood, new).weight());
            if difference != 0 {
                self.family.tally.fetch_add(difference, SeqCst);
            }
        }
    }

    /// Gives the host's waker, if it was resting.
    pub fn turn(&self, new: Mood) -> Option<Waker> {
        let (mood, host) = &mut *self.state.lock();
        self.change(mood, new);
        host.take()
    }

    /// False if it has been woken since it last tried.
    pub fn rest(&self, new: Mood, waker: &Waker) -> bool {
        let (mood, host) = &mut *self.state.lock();
        let rests = *mood != Mood::Woken;
        self.change(mood, if rests { new } else { Mood::Running });
        *host = rests.then(|| waker.clone());
        rests
    }
}

impl Wake for Presence {
    fn wake(self: Arc<Presence>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Presence>) {
        self.turn(Mood::Woken).into_iter().for_each(Waker::wake);
    }
}
