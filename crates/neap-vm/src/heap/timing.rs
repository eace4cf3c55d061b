//! How long the collector's steps take.

use super::Heap;
use std::time::{Duration, Instant};

/// Told when a piece of the collector's work begins, with true, and when it ends.
pub type StepObserver = Box<dyn FnMut(bool) + Send>;

#[derive(Default)]
pub struct Timing {
    pub longest_step: Duration,
    pub observer: Option<StepObserver>,
}

impl Heap {
    /// For a step in a trap.
    pub(super) fn timed(&mut self, step: impl FnOnce(&mut Heap)) -> Duration {
        self.observed(|heap| {
            let start = Instant::now();
            step(heap);
            let time = start.elapsed();
            heap.timing.longest_step = heap.timing.longest_step.max(time);
            time
        })
    }

    /// For the sweeping that allocation does, which is too short and frequent to read a clock for.
    #[inline(always)]
    pub(super) fn observed<T>(&mut self, work: impl FnOnce(&mut Heap) -> T) -> T {
        self.tell_observer(true);
        let result = work(self);
        self.tell_observer(false);
        result
    }

    #[inline(always)]
    fn tell_observer(&mut self, begins: bool) {
        if let Some(observer) = &mut self.timing.observer {
            observer(begins);
        }
    }
}
