//! When the collector works, and how much at a time.

use super::Heap;
use super::appetite::Appetite;
use crate::on_demand::OnDemand;
use std::time::Instant;

/// Bytes allocated between two looks at what the collector owes.
const STEP_BYTES: usize = 8 << 10;
/// Bytes traced, or swept, for each one allocated.
const WORK_RATIO: usize = 8;
/// The work of one step: some tens of microseconds, when every object misses the cache.
pub const STEP_WORK: usize = STEP_BYTES * WORK_RATIO;
/// Checks between two steps while more is owed, and while all of that is for mappings, which take long to fill.
const STEP_GAP: i64 = 64;
const SLOW_STEP_GAP: i64 = 1024;
const MAX_HASTE: usize = 32;
/// Work that may be owed before any step grows: that of a few large tables that double at once.
const GRACE: usize = (4 << 20) * WORK_RATIO;
/// What one `collectgarbage("step")` stands for.
const REQUESTED_STEP_BYTES: usize = 32 << 10;
/// The size at which the first cycle starts.
const FIRST_THRESHOLD: usize = 64 << 10;
/// Taken off the goal, so that the room of a heap this small is only what its marking time asks for.
const SMALL_HEAP: usize = 64 << 10;
/// Free memory that is never worth giving back to the system.
const ALWAYS_KEPT: usize = 1 << 20;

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
    /// All that has ever been added to that.
    pub allocated: u64,
    /// Allocation left until the collector is next heard.
    allowance: isize,
    /// The size at which the next cycle starts.
    threshold: usize,
    pub appetite: OnDemand<Appetite>,
    /// A program has asked for this cycle, and so expects all that it frees to go back to the system.
    is_requested: bool,
    /// What this cycle has marked.
    pub(super) live: usize,
    /// The part of that which is not alive only to be finalized.
    pub(super) reachable: usize,
    /// Work that allocation has asked for and steps have not done.
    pub owed: usize,
    /// The part of that which is for mappings, and the part of the rest which has come since the last step.
    slowly_owed: usize,
    recently_owed: usize,
    /// Bytes that compiled code would have allocated, had it not removed them.
    pub removed: usize,
    pub is_stopped: bool,
    /// The size at which a cycle starts, in percent of the live data.
    pub pause: usize,
    pub cycles: u64,
    pub peak_bytes: usize,
}

impl Default for Pacing {
    fn default() -> Pacing {
        Pacing {
            phase: Phase::Idle,
            bytes: 0,
            allocated: 0,
            allowance: FIRST_THRESHOLD as isize,
            threshold: FIRST_THRESHOLD,
            appetite: OnDemand::default(),
            is_requested: false,
            live: 0,
            reachable: 0,
            owed: 0,
            slowly_owed: 0,
            recently_owed: 0,
            removed: 0,
            is_stopped: false,
            pause: 200,
            cycles: 0,
            peak_bytes: 0,
        }
    }
}

impl Pacing {
    /// Tells whether memory that has lain unused should go now.
    pub(super) fn start_sweeping(&mut self, limit: usize) -> bool {
        let has_period_ended = self.appetite.review(Instant::now(), self.bytes);
        // The heap goes on growing while the next cycle marks.
        let goal = (self.reachable / 100).saturating_mul(self.pause).saturating_sub(SMALL_HEAP);
        self.threshold = goal.saturating_sub(self.live / WORK_RATIO).max(self.live + self.appetite.room());
        // Reaching the memory limit brings a whole cycle with no pause, so one should have ended before that.
        let half_of_room = (limit.saturating_sub(self.live) / 2).max(STEP_BYTES);
        self.threshold = self.threshold.min(self.live + half_of_room);
        (self.phase, self.allowance, self.owed) = (Phase::Sweeping, STEP_BYTES as isize, 0);
        self.cycles += 1;
        if self.is_requested {
            self.appetite.forget_peaks();
        }
        has_period_ended || self.is_requested
    }

    /// The cycle under way, or else the next, is one that a program has asked for.
    pub fn note_request(&mut self) {
        self.is_requested = true;
    }

    /// For a heap that is being freed.
    pub(super) fn expect_nothing(&mut self) {
        self.threshold = 0;
        self.appetite.forget_peaks();
    }

    /// How much memory the heap should hold on to, used or not.
    pub(super) fn kept_bytes(&self) -> usize {
        let expected = self.threshold.max(self.appetite.recent_peak());
        expected.saturating_add(expected / 4 + ALWAYS_KEPT)
    }

    /// Whether the program allocates faster than short steps can keep up with.
    fn is_outrun(&self) -> bool {
        self.bytes > self.threshold.saturating_add(self.threshold / 4)
    }
}

impl Heap {
    #[inline(always)]
    pub fn note_allocated(&mut self, bytes: usize) {
        self.pacing.bytes += bytes;
        self.pacing.allocated += bytes as u64;
        self.note_work(bytes);
    }

    /// For memory that has cost no time so far, and so excuses no long step.
    pub(super) fn note_mapped(&mut self, bytes: usize) {
        let recently_owed = self.pacing.recently_owed;
        self.note_allocated(bytes);
        self.pacing.slowly_owed += std::mem::replace(&mut self.pacing.recently_owed, recently_owed) - recently_owed;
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

    /// The work of a step that a program asks for, as if it had allocated `bytes`.
    pub fn work_for(bytes: usize) -> usize {
        bytes.saturating_add(REQUESTED_STEP_BYTES).saturating_mul(WORK_RATIO)
    }

    #[cold]
    #[inline(never)]
    fn allowance_spent(&mut self) {
        self.keep_pace();
        self.watch_limit();
    }

    pub(super) fn cap_allowance(&mut self, bytes: usize) {
        self.pacing.allowance = self.pacing.allowance.min(bytes.try_into().unwrap_or(isize::MAX));
    }

    #[inline(always)]
    pub(super) fn counted_bytes(&self) -> usize {
        self.pacing.bytes
    }

    #[inline(always)]
    pub fn is_work_owed(&self) -> bool {
        self.pacing.owed > 0
    }

    /// How many times faster than usual the collector must work, to go round well before the memory limit.
    fn haste(&self) -> usize {
        let room = self.limit.bytes.saturating_sub(self.pacing.bytes).max(1);
        (self.pacing.bytes / 2).div_ceil(room).clamp(1, MAX_HASTE)
    }

    fn keep_pace(&mut self) {
        let mut work = (self.pacing.allowance.unsigned_abs() + STEP_BYTES).saturating_mul(WORK_RATIO * self.haste());
        self.pacing.allowance = STEP_BYTES as isize;
        self.pacing.peak_bytes = self.pacing.peak_bytes.max(self.pacing.bytes);
        if self.pacing.is_stopped {
            return;
        }
        // Allocation sweeps the pages that it needs, just before it uses them. The rest can wait while there is room.
        if self.pacing.phase == Phase::Sweeping && self.pacing.bytes > self.pacing.threshold {
            self.observed(|heap| heap.sweep(STEP_WORK, heap.pacing.threshold - STEP_BYTES));
            work -= STEP_WORK;
        }
        let pacing = &mut self.pacing;
        match pacing.phase {
            Phase::Sweeping if pacing.bytes <= pacing.threshold => pacing.owed = 0,
            Phase::Idle if pacing.bytes < pacing.threshold => {
                (pacing.allowance, pacing.owed) = ((pacing.threshold - pacing.bytes) as isize, 0);
            }
            _ => {
                pacing.owed = pacing.owed.saturating_add(work);
                pacing.recently_owed = pacing.recently_owed.saturating_add(work);
                self.meter.trap_after(0);
            }
        }
    }

    /// Sweeps until it has looked at `work` bytes or the heap is under `goal`.
    fn sweep(&mut self, mut work: usize, goal: usize) {
        while work > 0 && self.pacing.bytes >= goal {
            let Some(swept) = self.sweep_next() else {
                (self.pacing.phase, self.pacing.owed, self.pacing.is_requested) = (Phase::Idle, 0, false);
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

    /// The work of the next step. It is longer only if the heap would otherwise run away, because the program has
    /// allocated much before its earlier debts were paid, and then in proportion.
    pub fn take_owed_work(&mut self) -> usize {
        // A program that makes garbage until something is collected must end, even if its garbage is never made.
        let removed = std::mem::take(&mut self.pacing.removed) / REMOVED_DISCOUNT;
        if removed > 0 {
            self.pacing.threshold = self.pacing.threshold.saturating_sub(removed).max(STEP_BYTES);
            self.note_work(removed);
            self.meter.end_trap();
        }
        if self.has_discarded() {
            self.timed(|heap| _ = heap.release_discarded(STEP_WORK));
        }
        let pacing = &mut self.pacing;
        let recently_owed = std::mem::take(&mut pacing.recently_owed);
        let overdue = pacing.owed.saturating_sub(recently_owed + pacing.slowly_owed + GRACE);
        let work = pacing.owed.min(STEP_WORK.max(if pacing.is_outrun() { recently_owed.min(overdue) } else { 0 }));
        pacing.owed -= work;
        pacing.slowly_owed = pacing.slowly_owed.min(pacing.owed);
        if pacing.is_stopped { 0 } else { work }
    }

    /// Asks for another trap if the last one has left work to do.
    pub fn plan_next_step(&mut self) {
        if self.pacing.owed > 0 || self.has_discarded() {
            let gap = if self.pacing.owed > self.pacing.slowly_owed { STEP_GAP } else { SLOW_STEP_GAP };
            self.meter.trap_after(gap / self.haste() as i64);
        }
    }

    /// Does about `work` bytes of the current phase, starting a cycle if none is under way. `roots` marks the roots.
    ///
    /// # Safety
    /// H1: nothing may hold an object but through `roots`.
    pub unsafe fn step(&mut self, work: usize, roots: &dyn Fn(&mut Heap)) {
        self.pacing.peak_bytes = self.pacing.peak_bytes.max(self.pacing.bytes);
        let is_marking = self.pacing.phase != Phase::Sweeping;
        let time = self.timed(|heap| {
            match heap.pacing.phase {
                Phase::Sweeping => return heap.sweep(work, 0),
                Phase::Idle => heap.start_marking(),
                Phase::Marking => {}
            }
            // Roots have no barrier. There are few, so each step marks them again.
            roots(heap);
            heap.advance_marking(work);
        });
        if is_marking && !self.pacing.is_requested {
            self.pacing.appetite.marking_time += time;
        }
        if self.is_checked {
            self.check_now_and_then();
        }
    }

    /// What objects occupy, garbage included.
    pub fn bytes_in_use(&self) -> usize {
        self.pacing.bytes - self.unused_bytes()
    }

    /// Less the cells that wait in free lists.
    pub fn bytes_allocated(&self) -> u64 {
        self.pacing.allocated - self.unused_bytes() as u64
    }

    pub fn peak_bytes(&self) -> usize {
        self.pacing.peak_bytes.max(self.pacing.bytes)
    }
}
