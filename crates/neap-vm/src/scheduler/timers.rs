//! Sleepers, in one queue for each tick that has any. A sleep costs the same however many share the ticks.
//!
//! A queue is served whole, once its latest deadline has come. So a lone timer is exact, and none is a tick late. A
//! wheel would move each far timer several times, and miss the cache each time.

use super::Task;
use super::clock::NEVER;
use super::task::{Body, State};
use super::wait_queue::WaitQueue;
use crate::Vm;
use crate::heap::Gc;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// A tick is 65 µs.
const TICK_SHIFT: u32 = 16;
/// Woken tasks that are enough to be going on with. Their objects are still in the cache when they run.
pub const MAX_DUE: usize = 256;

#[derive(Default)]
struct Tick {
    latest: u64,
    sleepers: WaitQueue,
}

#[derive(Default)]
pub struct Timers {
    ticks: BTreeMap<u64, Tick>,
    /// Kept for its capacity.
    sorted: Vec<(u64, Gc<Task>)>,
}

impl Timers {
    #[inline]
    pub fn add(&mut self, sleeper: Gc<Task>, deadline: u64) {
        sleeper.state.set(State::Sleeping);
        sleeper.awaited.set(deadline);
        if deadline != NEVER {
            let tick = self.ticks.entry(deadline >> TICK_SHIFT).or_default();
            tick.latest = tick.latest.max(deadline);
            tick.sleepers.push(sleeper);
        }
    }

    pub fn remove(&mut self, sleeper: Gc<Task>) {
        if let Entry::Occupied(tick) = self.ticks.entry(sleeper.awaited.get() >> TICK_SHIFT) {
            tick.get().sleepers.remove(sleeper);
            if tick.get().sleepers.first().is_none() {
                tick.remove();
            }
        }
    }

    pub fn next_deadline(&self) -> Option<u64> {
        self.ticks.first_key_value().map(|(_, tick)| tick.latest)
    }
}

impl Vm {
    /// Tells whether any was due.
    #[inline(never)]
    pub(super) fn serve_timers(&mut self) -> bool {
        if self.scheduler.timers.ticks.is_empty() {
            return false;
        }
        let (now, mut has_served) = (self.now(), false);
        let mut sorted = std::mem::take(&mut self.scheduler.timers.sorted);
        while self.scheduler.queue.due_len() < MAX_DUE
            && let Some(tick) = self.scheduler.timers.ticks.first_entry().filter(|tick| tick.get().latest <= now)
        {
            for sleeper in tick.remove().sleepers.iter() {
                sleeper.prefetch_stack();
                // One timer may withdraw another, which must then be found in no queue.
                sorted.push((sleeper.awaited.replace(NEVER), sleeper));
            }
            sorted.sort_by_key(|(deadline, _)| *deadline);
            sorted.drain(..).for_each(|(_, sleeper)| self.ring(sleeper));
            has_served = true;
        }
        self.scheduler.timers.sorted = sorted;
        has_served
    }

    #[inline(always)]
    fn ring(&mut self, sleeper: Gc<Task>) {
        if sleeper.state.get() != State::Sleeping {
            return;
        }
        match sleeper.body() {
            Body::Case(owner) => {
                self.withdraw(owner);
                owner.set_value(&mut self.heap, crate::value::Value::NIL);
                self.wake_on_time(owner, State::Answered);
            }
            Body::Region(_) => {
                sleeper.state.set(State::Paused);
                self.cancel(sleeper, Vm::wake_on_time);
            }
            _ => self.wake_on_time(sleeper, State::Rested),
        }
    }
}
