//! What the last few seconds say about how much memory a heap needs beyond its live data. Only this reads a clock to
//! decide anything, and no program can tell but by observing the collector.

use std::time::{Duration, Instant};

/// The bounds on the room that a heap gets, however little is alive.
const LEAST_ROOM: usize = 16 << 10;
const MOST_ROOM: usize = 1 << 20;
const FIXED_ROOM: usize = 256 << 10;
/// The room grows while marking takes more than a fraction of the time, and shrinks at under half of that. The fraction
/// is larger while the room is small, since more would then be much of the heap.
const MARKING_DIVISORS: (usize, usize) = (12, 28);
const ROOM_PER_DIVISOR: usize = 2 << 10;
/// A peak is remembered for one or two of these, so that a program that builds and drops in turn keeps its pages.
const PERIOD: Duration = Duration::from_secs(1);

pub struct Appetite {
    /// What a heap may grow by between cycles, so that a small and busy one does not mark all the time.
    room: usize,
    /// For a run that should repeat.
    pub is_room_fixed: bool,
    /// Spent in this cycle, and in the last.
    pub marking_time: Duration,
    last_marking_time: Duration,
    /// When marking last ended, and when this period began.
    times: Option<(Instant, Instant)>,
    /// In this period and in the last.
    peaks: [usize; 2],
}

impl Default for Appetite {
    fn default() -> Appetite {
        let (marking_time, last_marking_time, times, peaks) = Default::default();
        Appetite { room: LEAST_ROOM, is_room_fixed: false, marking_time, last_marking_time, times, peaks }
    }
}

impl Appetite {
    /// Marking has ended, with the heap at this size. Tells whether a period has too.
    pub fn review(&mut self, now: Instant, bytes: usize) -> bool {
        let (last, mut period) = self.times.unwrap_or((now, now));
        let divisor = (self.room / ROOM_PER_DIVISOR).clamp(MARKING_DIVISORS.0, MARKING_DIVISORS.1);
        // One long time may be the system's doing.
        let cost = self.marking_time.min(self.last_marking_time) * divisor as u32;
        self.last_marking_time = std::mem::take(&mut self.marking_time);
        if cost > now - last {
            self.room = (self.room + self.room / 8).min(MOST_ROOM);
        } else if 2 * cost < now - last {
            self.room = (self.room - self.room / 8).max(LEAST_ROOM);
        }
        let has_period_ended = now - period >= PERIOD;
        if has_period_ended {
            (self.peaks, period) = ([0, self.peaks[0]], now);
        }
        self.peaks[0] = self.peaks[0].max(bytes);
        self.times = Some((now, period));
        has_period_ended
    }

    pub fn room(&self) -> usize {
        if self.is_room_fixed { FIXED_ROOM } else { self.room }
    }

    pub fn recent_peak(&self) -> usize {
        self.peaks[0].max(self.peaks[1])
    }

    pub fn forget_peaks(&mut self) {
        self.peaks = [0; 2];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_follows_the_share_of_marking_and_peaks_fade() {
        let (mut appetite, mut now) = (Appetite::default(), Instant::now());
        let mut cycles = |count: usize, marking: u64, whole: u64, bytes: usize| {
            for _ in 0..count {
                (appetite.marking_time, now) = (Duration::from_millis(marking), now + Duration::from_millis(whole));
                appetite.review(now, bytes);
            }
            (appetite.room(), appetite.recent_peak())
        };
        assert_eq!(cycles(5, 0, 1, 900), (LEAST_ROOM, 900));
        assert_eq!(cycles(1, 50, 51, 100), (LEAST_ROOM, 900));
        assert_eq!(cycles(50, 1, 2, 100), (MOST_ROOM, 900));
        assert_eq!(cycles(50, 1, 100, 100), (LEAST_ROOM, 100));
    }
}
