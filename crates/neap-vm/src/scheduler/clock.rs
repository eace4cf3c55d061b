//! Time, in nanoseconds since the isolate was made.

use super::ClockKind;
use crate::Vm;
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
    pub(super) fn now(&self) -> u64 {
        self.scheduler.clock.now(self.heap.meter.spent())
    }

    /// A negative delay counts as none. The extra nanosecond rounds up, but would cost a manual clock a step.
    #[inline]
    pub(super) fn deadline_after(&self, seconds: f64) -> u64 {
        let deadline = self.now().saturating_add((seconds * 1e9) as u64);
        if deadline < END_OF_TIME { deadline + u64::from(self.options.clock != ClockKind::Manual) } else { NEVER }
    }
}
