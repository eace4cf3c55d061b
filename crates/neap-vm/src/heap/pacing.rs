//! When the collector works, and how much at a time.

use super::{Heap, NO_BARRIER};
use std::time::{Duration, Instant};

/// Bytes allocated between two steps.
const STEP_BYTES: usize = 32 << 10;
/// Bytes traced, or swept, for each one allocated.
const WORK_RATIO: usize = 8;
/// The least that a heap may grow between cycles, so that a small one does not pay for its roots all the time.
const MIN_GROWTH: usize = 512 << 10;

/// Removed allocations free nothing, so they count for this much less.
const REMOVED_DISCOUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Idle,
    Marking,
    Sweeping,
}

pub struct Pacing {
    pub phase: Phase,
    /// Includes garbage, and cells that wait in free lists.
    bytes: usize,
    /// Allocation left until the collector is next heard.
    allowance: isize,
    /// The size at which the next cycle starts.
    threshold: usize,
    /// What this cycle has marked.
    pub(super) live: usize,
    /// Bytes of marking that the next trap must do.
    owed: usize,
    /// Bytes that compiled code would have allocated, had it not removed them.
    pub removed: usize,
    pub is_stopped: bool,
    /// The size at which a cycle starts, in percent of the live data.
    pub pause: usize,
    pub cycles: u64,
    pub longest_step: Duration,
    pub peak_bytes: usize,
}

impl Default for Pacing {
    fn default() -> Pacing {
        Pacing {
            phase: Phase::Idle,
            bytes: 0,
            allowance: MIN_GROWTH as isize,
            threshold: MIN_GROWTH,
            live: 0,
            owed: 0,
            removed: 0,
            is_stopped: false,
            pause: 200,
            cycles: 0,
            longest_step: Duration::ZERO,
            peak_bytes: 0,
        }
    }
}

impl Heap {
    #[inline(always)]
    pub fn note_allocated(&mut self, bytes: usize) {
        self.pacing.bytes += bytes;
        self.note_work(bytes);
    }

    #[inline(always)]
    pub fn note_freed(&mut self, bytes: usize) {
        self.pacing.bytes -= bytes;
    }

    /// Brings the next step nearer, as allocating `bytes` would.
    #[inline(always)]
    pub fn note_work(&mut self, bytes: usize) {
        self.pacing.allowance -= bytes as isize;
        if self.pacing.allowance < 0 {
            self.allowance_spent();
        }
    }

    /// The work of one step that comes `late` bytes late.
    pub fn work_for(late: usize) -> usize {
        late.saturating_add(STEP_BYTES).saturating_mul(WORK_RATIO)
    }

    #[cold]
    #[inline(never)]
    fn allowance_spent(&mut self) {
        let work = Self::work_for(self.pacing.allowance.unsigned_abs());
        self.pacing.allowance = STEP_BYTES as isize;
        self.pacing.peak_bytes = self.pacing.peak_bytes.max(self.pacing.bytes);
        if self.pacing.is_stopped {
            return;
        }
        // Allocation sweeps the pages that it needs, just before it uses them. The rest can wait while there is room.
        if self.pacing.phase == Phase::Sweeping && self.pacing.bytes > self.pacing.threshold {
            self.sweep(work, self.pacing.threshold - STEP_BYTES);
        }
        match self.pacing.phase {
            Phase::Sweeping => {}
            Phase::Idle if self.pacing.bytes < self.pacing.threshold => {
                self.pacing.allowance = (self.pacing.threshold - self.pacing.bytes) as isize;
            }
            Phase::Idle | Phase::Marking => {
                self.pacing.owed = self.pacing.owed.saturating_add(work);
                self.meter.trap_after(0);
            }
        }
    }

    /// Sweeps until it has looked at `work` bytes or the heap is under `goal`.
    fn sweep(&mut self, mut work: usize, goal: usize) {
        while work > 0 && self.pacing.bytes >= goal {
            let Some(swept) = self.sweep_next() else {
                self.pacing.phase = Phase::Idle;
                return;
            };
            work = work.saturating_sub(swept);
        }
    }

    pub fn finish_sweep(&mut self) {
        if self.pacing.phase == Phase::Sweeping {
            self.sweep(usize::MAX, 0);
        }
    }

    /// The marking that allocation has asked for.
    pub fn take_owed_work(&mut self) -> usize {
        // A program that makes garbage until something is collected must end, even if its garbage is never made.
        let removed = std::mem::take(&mut self.pacing.removed) / REMOVED_DISCOUNT;
        if removed > 0 {
            self.pacing.threshold = self.pacing.threshold.saturating_sub(removed).max(STEP_BYTES);
            self.note_work(removed);
            self.meter.end_trap();
        }
        std::mem::take(&mut self.pacing.owed)
    }

    /// Does about `work` bytes of the current phase, starting a cycle if none is under way. `roots` marks the roots.
    ///
    /// # Safety
    /// H1: nothing may hold an object but through `roots`.
    pub unsafe fn step(&mut self, work: usize, roots: &dyn Fn(&mut Heap)) {
        let start = Instant::now();
        self.pacing.peak_bytes = self.pacing.peak_bytes.max(self.pacing.bytes);
        if self.pacing.phase == Phase::Sweeping {
            self.sweep(work, 0);
        } else {
            self.mark_step(work, roots);
        }
        self.pacing.longest_step = self.pacing.longest_step.max(start.elapsed());
    }

    fn mark_step(&mut self, work: usize, roots: &dyn Fn(&mut Heap)) {
        if self.pacing.phase == Phase::Idle {
            self.marked = 3 - self.marked;
            self.barrier_mark = self.marked;
            (self.pacing.phase, self.pacing.live) = (Phase::Marking, 0);
            self.tasks.start_marking();
        }
        // Roots have no barrier. There are few, so each step marks them again.
        roots(self);
        self.mark_own_roots();
        if !self.trace_gray(work) {
            return;
        }
        let resurrected = self.settle_weak_references();
        self.inherited.forget();
        self.barrier_mark = NO_BARRIER;
        self.start_sweep();
        let pacing = &mut self.pacing;
        let live = pacing.live - resurrected;
        pacing.threshold = (live / 100).saturating_mul(pacing.pause).max(pacing.live + MIN_GROWTH);
        pacing.phase = Phase::Sweeping;
        pacing.allowance = STEP_BYTES as isize;
        pacing.cycles += 1;
    }

    /// What objects occupy, garbage included.
    pub fn bytes_in_use(&self) -> usize {
        self.pacing.bytes - self.unused_bytes()
    }

    pub fn peak_bytes(&self) -> usize {
        self.pacing.peak_bytes.max(self.pacing.bytes)
    }
}
