//! Time, in nanoseconds since the isolate was made.

use crate::Vm;
use crate::scheduler::ClockKind;
use std::time::{Duration, Instant};

const VIRTUAL_NANOSECONDS_PER_REDUCTION: u64 = 10;
/// The deadline of a wait that time does not end.
pub const NEVER: u64 = u64::MAX;
/// About 146 years. No clock passes it, so sums of times do not overflow.
const END_OF_TIME: u64 = 1 << 62;

pub enum Clock {
    Real { start: Instant },
    Virtual { skipped: u64 },
    Manual { now: u64 },
}

/// The last reading of the real clock for a timer. The next few timers can use it, since a reading stalls the processor
/// for as long as all the rest of a sleep takes.
#[derive(Default)]
pub struct Reading {
    cycles: u64,
    time: u64,
    /// What timers last started from. It never goes back, so equal delays end in order.
    given: u64,
}

/// A reading is good for this many cycles. No counter is slower than 1 GHz, so they take as many nanoseconds at most.
const FRESH_CYCLES: u64 = 4096;

/// The processor's own counter, where that is quick to read.
#[inline(always)]
fn cycles() -> Option<u64> {
    cfg_select! {
        // SAFETY: every such processor has the instruction, and it touches no memory.
        target_arch = "x86_64" => Some(unsafe { std::arch::x86_64::_rdtsc() }),
        _ => None,
    }
}

impl Reading {
    /// The time since `start`, or a few microseconds more.
    #[inline(always)]
    fn at_least_now(&mut self, start: &Instant, cycles: u64) -> u64 {
        if cycles.wrapping_sub(self.cycles) < FRESH_CYCLES {
            self.given = self.time + FRESH_CYCLES;
        } else {
            let time = start.elapsed().as_nanos() as u64;
            *self = Reading { cycles, time, given: self.given.max(time) };
        }
        self.given
    }
}

impl Clock {
    pub fn new(kind: ClockKind) -> Clock {
        match kind {
            ClockKind::Real => Clock::Real { start: Instant::now() },
            ClockKind::Virtual => Clock::Virtual { skipped: 0 },
            ClockKind::Manual => Clock::Manual { now: 0 },
        }
    }

    #[inline]
    fn now(&self, spent: u64) -> u64 {
        match self {
            Clock::Real { start } => start.elapsed().as_nanos() as u64,
            Clock::Virtual { skipped } => skipped + spent * VIRTUAL_NANOSECONDS_PER_REDUCTION,
            Clock::Manual { now } => *now,
        }
    }

    /// A real clock stays as it is.
    pub fn skip(&mut self, nanoseconds: u64) {
        if let Clock::Virtual { skipped: time } | Clock::Manual { now: time } = self {
            *time += nanoseconds;
        }
    }

    /// The instant to wait for. A virtual clock jumps there instead.
    pub fn wait_until(&mut self, deadline: u64, spent: u64) -> Option<Instant> {
        let ahead = deadline.saturating_sub(self.now(spent));
        match self {
            Clock::Real { start } => return Some(*start + Duration::from_nanos(deadline)),
            Clock::Virtual { skipped } => *skipped += ahead,
            Clock::Manual { .. } => unreachable!("nobody waits for a manual clock"),
        }
        None
    }
}

impl Vm {
    /// False unless the clock is manual.
    pub fn advance_clock(&mut self, time: Duration) -> bool {
        let Clock::Manual { now } = &mut self.scheduler.clock else { return false };
        *now = (u128::from(*now) + time.as_nanos()).min(END_OF_TIME.into()) as u64;
        true
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.scheduler.clock.now(self.heap.meter.spent())
    }

    /// A negative delay counts as none. The extra nanosecond rounds up, but would cost a manual clock a step.
    #[inline]
    pub(crate) fn deadline_after(&mut self, seconds: f64) -> u64 {
        let start = match (&self.scheduler.clock, cycles()) {
            (Clock::Real { start }, Some(cycles)) => self.scheduler.timers.reading.at_least_now(start, cycles),
            _ => self.now(),
        };
        let deadline = start + ((seconds * 1e9) as i64).max(0) as u64;
        if deadline < END_OF_TIME { deadline + u64::from(self.options.clock != ClockKind::Manual) } else { NEVER }
    }
}
