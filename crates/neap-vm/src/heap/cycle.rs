//! The stages of one cycle. The program runs between any two steps, and the barrier is on until the sweep.
//!
//! A stage that traces ends in a step that marks the roots and then finds nothing left to trace.

use super::{Heap, NO_BARRIER, Phase};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The first round: what the program can reach.
    Tracing,
    ClearingValues,
    /// Finds the objects that are due to be finalized.
    Sorting,
    /// The second round: what they can reach.
    Resurrecting,
    ClearingKeys,
    /// Traces what the program has made meanwhile.
    Finishing,
}

impl Heap {
    pub(super) fn start_marking(&mut self) {
        self.marked = 3 - self.marked;
        self.barrier_mark = self.marked;
        (self.pacing.phase, self.pacing.live, self.stage) = (Phase::Marking, 0, Stage::Tracing);
        self.tasks.start_marking();
        self.finalizers.start_marking();
        self.weak.start_marking();
    }

    /// Does about `allowed` bytes of work, or twice that where a round ends. The roots have just been marked.
    pub(super) fn advance_marking(&mut self, allowed: usize) {
        let allowed = isize::try_from(allowed).unwrap_or(isize::MAX);
        let mut work = allowed;
        while self.finish_stage(&mut work) {
            self.stage = match self.stage {
                Stage::Tracing => {
                    self.weak.end_round();
                    self.finalizers.start_sorting();
                    // A few small weak tables are then cleared in this step, and never veiled.
                    work = allowed;
                    Stage::ClearingValues
                }
                Stage::ClearingValues => Stage::Sorting,
                Stage::Sorting => {
                    self.pacing.reachable = self.pacing.live;
                    Stage::Resurrecting
                }
                Stage::Resurrecting => {
                    self.weak.end_round();
                    Stage::ClearingKeys
                }
                Stage::ClearingKeys => Stage::Finishing,
                Stage::Finishing => return self.end_marking(),
            };
        }
        self.veil_the_rest();
    }

    fn finish_stage(&mut self, work: &mut isize) -> bool {
        match self.stage {
            Stage::Tracing | Stage::Resurrecting | Stage::Finishing => self.trace_gray(work) && self.veil_most(work),
            Stage::ClearingValues => self.clear_weak_values(work),
            Stage::Sorting => self.sort_finalizable(work),
            Stage::ClearingKeys => self.clear_weak_tables(work),
        }
    }

    fn end_marking(&mut self) {
        if self.is_checked {
            self.check_marking();
        }
        self.forget_ephemerons();
        self.inherited.forget();
        self.barrier_mark = NO_BARRIER;
        self.finalizers.release_due();
        self.discard_surplus(|heap| &mut heap.gray);
        self.start_sweep();
        if self.pacing.start_sweeping(self.limit.bytes) {
            self.discard_spare_reservation();
        }
    }
}
