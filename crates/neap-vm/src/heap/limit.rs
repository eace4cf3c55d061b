//! The memory limit.
//!
//! Only a collection tells garbage from live data, and by H1 none can run where memory is allocated. So passing the
//! limit asks for a trap, which collects and then raises if the heap is still too large. Until then the heap may grow to
//! the *ceiling*, twice the limit. A block that would pass that, or is larger than the limit by itself, is refused.

use super::Heap;

/// At least this fraction of the limit is allocated between two such collections, so that a full heap does not thrash,
/// and a script that has caught the error has room to clean up.
const SLACK_DIVISOR: usize = 16;

pub struct MemoryLimit {
    pub bytes: usize,
    /// How much of it other isolates hold.
    pub elsewhere: usize,
    /// The size at which the next collection is due.
    trigger: usize,
    /// The next trap must collect.
    pub is_passed: bool,
    /// That is only to free what an error has let go of.
    is_tidying: bool,
    /// The last error found live data above the ceiling.
    has_warned: bool,
    /// So did the one before: a script has caught its memory errors and gone on.
    pub is_overrun: bool,
    /// The next error is because of the limit.
    pub has_refused: bool,
}

impl MemoryLimit {
    pub fn new(bytes: usize) -> MemoryLimit {
        let (is_passed, is_tidying, has_warned, is_overrun, has_refused) = Default::default();
        MemoryLimit { bytes, elsewhere: 0, trigger: bytes, is_passed, is_tidying, has_warned, is_overrun, has_refused }
    }

    fn ceiling(&self) -> usize {
        self.bytes.saturating_mul(2)
    }
}

impl Heap {
    #[inline(always)]
    fn limited_bytes(&self) -> usize {
        self.counted_bytes() + self.limit.elsewhere
    }

    #[inline]
    pub fn set_limit(&mut self, bytes: usize) {
        if self.limit.bytes != bytes {
            let has_warned = self.limit.has_warned;
            self.limit = MemoryLimit { has_warned, ..MemoryLimit::new(bytes) };
            self.stop_at_limit();
        }
    }

    /// Bytes until the heap, garbage and all, reaches the limit.
    pub fn room(&self) -> usize {
        self.limit.bytes.saturating_sub(self.bytes_in_use())
    }

    /// After some allocation.
    pub fn watch_limit(&mut self) {
        if self.limited_bytes() > self.limit.trigger {
            self.limit.is_passed = true;
            self.meter.trap_after(0);
        }
        self.stop_at_limit();
    }

    /// Sees that `watch_limit` is called in time.
    pub fn stop_at_limit(&mut self) {
        self.cap_allowance(self.limit.trigger.saturating_sub(self.limited_bytes()));
    }

    /// After the collection that `is_passed` asks for. Tells whether the running code must raise.
    pub fn review_limit(&mut self) -> bool {
        #[cfg(debug_assertions)]
        if self.feigns_shortage() {
            self.limit.is_passed = false;
            return true;
        }
        let (live, limit) = (self.limited_bytes(), &mut self.limit);
        let has_grown = !std::mem::take(&mut limit.is_tidying) || live > limit.trigger;
        let must_raise = has_grown && live > limit.bytes;
        limit.trigger = limit.bytes.max(live + limit.bytes / SLACK_DIVISOR);
        (limit.is_passed, limit.is_tidying) = (must_raise, must_raise);
        if must_raise {
            limit.is_overrun = limit.has_warned && live > limit.ceiling();
            limit.has_warned = live > limit.ceiling();
            if limit.is_overrun {
                self.meter.refill(0);
            }
            self.meter.trap_after(0);
        }
        must_raise
    }

    /// Whether a block of this size must not be allocated.
    #[inline]
    pub fn refuses(&mut self, bytes: usize) -> bool {
        let refuses = bytes > self.limit.bytes || self.limited_bytes().saturating_add(bytes) > self.limit.ceiling();
        #[cfg(debug_assertions)]
        let refuses = refuses || self.feigns_refusal();
        self.limit.has_refused |= refuses;
        refuses
    }
}
