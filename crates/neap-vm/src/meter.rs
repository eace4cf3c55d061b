//! The reduction budget.
//!
//! A check passes if `budget` is positive, and then takes one. A check that fails has done nothing, and runs again
//! when the task goes on. So any tier may hand a check to another, and the count stays the same.

/// Bytes of copying or searching that cost one reduction, which stands for about 10 ns.
pub const BYTES_PER_REDUCTION: usize = 128;

#[derive(Default)]
pub struct Meter {
    pub budget: i64,
    /// The part of the slice that is hidden so that the next check fails.
    hidden: i64,
    granted: i64,
}

impl Meter {
    #[inline(always)]
    pub fn check(&mut self) -> bool {
        let passes = self.budget > 0;
        if passes {
            self.budget -= 1;
        }
        passes
    }

    #[inline(always)]
    pub fn charge(&mut self, reductions: usize) {
        self.budget -= reductions as i64;
    }

    #[inline(always)]
    pub fn charge_bytes(&mut self, bytes: usize) {
        self.charge(bytes / BYTES_PER_REDUCTION);
    }

    /// Makes a check fail after `checks` more, without shortening the slice.
    pub fn trap_after(&mut self, checks: i64) {
        let surplus = (self.budget - checks).max(0);
        self.budget -= surplus;
        self.hidden += surplus;
    }

    pub fn end_trap(&mut self) {
        self.budget += std::mem::take(&mut self.hidden);
    }

    /// What is left of the slice. Negative after a built-in has overdrawn it.
    #[inline(always)]
    pub fn remaining(&self) -> i64 {
        self.budget + self.hidden
    }

    /// Reductions spent since the isolate was made.
    #[inline(always)]
    pub fn spent(&self) -> u64 {
        (self.granted - self.remaining()) as u64
    }

    /// Starts a slice. A trap that was asked for stays due.
    #[inline(always)]
    pub fn refill(&mut self, slice: i64) {
        self.granted += slice - self.remaining();
        if self.hidden > 0 {
            (self.budget, self.hidden) = (0, slice);
        } else {
            self.budget = slice;
        }
    }
}
