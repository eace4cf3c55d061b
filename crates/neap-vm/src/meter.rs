//! The reduction budget.
//!
//! A check passes if `budget` is positive, and then takes one. A check that fails has done nothing, and runs again
//! when the task goes on. So any tier may hand a check to another, and the count stays the same.

use crate::value::Value;

/// Bytes of copying or searching that cost one reduction, which stands for about 10 ns.
pub const BYTES_PER_REDUCTION: usize = 128;

/// Bytes of a numeral that are read for one reduction.
const NUMERAL_BYTES_PER_REDUCTION: usize = 16;
/// A table's key of this many bytes is charged for at each lookup, since that may compare them all.
const COSTLY_KEY_BYTES: usize = 1024;

#[derive(Default)]
pub struct Meter {
    pub budget: i64,
    /// The part of the slice that is hidden so that the next check fails.
    hidden: i64,
    granted: i64,
}

/// Fast paths leave such a key to those that charge for it.
#[inline(always)]
pub fn is_costly_key(key: Value) -> bool {
    key.as_string().is_some_and(|key| key.len >= COSTLY_KEY_BYTES)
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

    /// For reading a value as a number.
    #[inline]
    pub fn charge_numeral(&mut self, value: Value) {
        self.charge(value.as_string().map_or(0, |numeral| numeral.len / NUMERAL_BYTES_PER_REDUCTION));
    }

    #[inline(always)]
    pub fn charge_key(&mut self, key: Value) {
        if let Some(key) = key.as_string().filter(|_| is_costly_key(key)) {
            self.charge_bytes(key.len);
        }
    }

    /// For passing over a table's empty slots. A short run is free, as it may depend on how the table is laid out.
    #[inline(always)]
    pub fn charge_empty_slots(&mut self, slots: usize) {
        if slots >= 256 {
            std::hint::cold_path();
            self.charge(slots / 256 * 8);
        }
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

    /// Lengthens the slice, or shortens it. What has been spent stays the same.
    pub fn extend(&mut self, reductions: i64) {
        self.granted += reductions;
        self.budget += reductions;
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
