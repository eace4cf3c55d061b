//! Sleepers, in one queue for each tick that has any. A sleep costs the same however many share the ticks.
//!
//! A queue is served whole, once its latest deadline has come. So a lone timer is exact, and none is a tick late. A
//! wheel would move each far timer several times, and miss the cache each time.

use super::clock::{NEVER, Reading};
use super::queue::WaitQueue;
use crate::Vm;
use crate::heap::{Gc, prefetch};
use crate::on_demand::OnDemand;
use crate::scheduler::Task;
use crate::scheduler::task::{Body, State};
use slab::Slab;
use std::collections::BTreeMap;

/// A tick is 65 µs.
const TICK_SHIFT: u32 = 16;
/// Woken tasks that are enough to be going on with. Their objects are still in the cache when they run.
pub const MAX_DUE: usize = 256;
/// With more ticks than this, a cache of this many spares most sleeps the search of the tree.
const FEW_TICKS: usize = 16;
const CACHED_TICKS: usize = 256;
/// How many sleepers ahead are fetched, and for how many of a tick's at most.
const LOOKAHEAD: usize = 12;
const MAX_HINTS: usize = 8192;
const RADIX_SORTED_FROM: usize = 128;

#[derive(Default)]
struct Tick {
    number: u64,
    latest: u64,
    sleepers: WaitQueue,
    arrivals: usize,
    /// The addresses of all but the first few to arrive. Following the queue's links alone would miss the cache each time.
    hints: Vec<usize>,
}

#[derive(Default)]
pub struct Timers {
    ticks: Slab<Tick>,
    /// By number, each tick's key.
    order: BTreeMap<u64, usize>,
    /// Likely keys, by the low bits of the number.
    recent: Box<[u32]>,
    /// Kept for its capacity.
    sorted: Vec<(u64, Gc<Task>)>,
    pub reading: Reading,
}

impl Timers {
    #[inline]
    pub fn add(&mut self, sleeper: Gc<Task>, deadline: u64) {
        sleeper.state.set(State::Sleeping);
        sleeper.awaited.set(deadline);
        if deadline == NEVER {
            return;
        }
        let number = deadline >> TICK_SHIFT;
        let key = self.cached(number).unwrap_or_else(|| self.find_or_add(number));
        let tick = &mut self.ticks[key];
        tick.latest = tick.latest.max(deadline);
        tick.sleepers.push(sleeper);
        tick.arrivals += 1;
        if (LOOKAHEAD + 1..MAX_HINTS).contains(&tick.arrivals) {
            tick.hints.push(sleeper.address());
        }
    }

    #[inline(always)]
    fn cached(&self, number: u64) -> Option<usize> {
        let key = *self.recent.get(number as usize % CACHED_TICKS)? as usize;
        (self.ticks.get(key)?.number == number).then_some(key)
    }

    #[inline(never)]
    fn find_or_add(&mut self, number: u64) -> usize {
        let key = *self.order.entry(number).or_insert_with(|| self.ticks.insert(Tick { number, ..Tick::default() }));
        if self.recent.is_empty() && self.order.len() > FEW_TICKS {
            self.recent = [0; CACHED_TICKS].into();
        }
        self.recent.get_mut(number as usize % CACHED_TICKS).into_iter().for_each(|cached| *cached = key as u32);
        key
    }

    pub fn remove(&mut self, sleeper: Gc<Task>) {
        let number = sleeper.awaited.get() >> TICK_SHIFT;
        let Some(key) = self.cached(number).or_else(|| self.order.get(&number).copied()) else { return };
        let tick = &mut self.ticks[key];
        tick.sleepers.remove(sleeper);
        tick.arrivals -= 1;
        // Which hint goes does not matter much: a wrong one only fetches in vain.
        tick.hints.truncate(tick.arrivals.saturating_sub(LOOKAHEAD));
        if tick.hints.capacity() > 4 * tick.arrivals {
            tick.hints.shrink_to(2 * tick.arrivals);
        }
        if tick.sleepers.first().is_none() {
            self.take(key);
        }
    }

    fn take(&mut self, key: usize) -> Tick {
        let tick = self.ticks.remove(key);
        self.order.remove(&tick.number);
        if self.ticks.is_empty() && self.ticks.capacity() > CACHED_TICKS {
            self.ticks = Slab::new();
        }
        tick
    }

    fn take_due(&mut self, now: u64) -> Option<Tick> {
        let key = *self.order.first_key_value()?.1;
        (self.ticks[key].latest <= now).then(|| self.take(key))
    }
}

impl OnDemand<Timers> {
    pub fn next_deadline(&self) -> Option<u64> {
        let timers = self.if_made()?;
        timers.order.first_key_value().map(|(_, key)| timers.ticks[*key].latest)
    }
}

impl Vm {
    /// Tells whether any was due.
    #[inline(never)]
    pub(crate) fn serve_timers(&mut self) -> bool {
        if self.scheduler.timers.if_made().is_none_or(|timers| timers.ticks.is_empty()) {
            return false;
        }
        let (now, mut has_served) = (self.now(), false);
        let mut sorted = std::mem::take(&mut self.scheduler.timers.sorted);
        while self.scheduler.queue.due_len() < MAX_DUE
            && let Some(tick) = self.scheduler.timers.take_due(now)
        {
            let mut hints = tick.hints.iter();
            for sleeper in tick.sleepers.iter() {
                hints.next().into_iter().for_each(|address| prefetch(*address));
                // One timer may withdraw another, which must then be found in no queue.
                sorted.push((sleeper.awaited.replace(NEVER), sleeper));
            }
            if sorted.len() < RADIX_SORTED_FROM {
                sorted.sort_by_key(|(deadline, _)| *deadline);
            } else {
                const { assert!(TICK_SHIFT == u16::BITS) };
                radsort::sort_by_key(&mut sorted, |(deadline, _)| *deadline as u16);
            }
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
            Body::Case(owner) if !self.secure(owner) => {}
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
