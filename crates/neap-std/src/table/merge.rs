//! A stable merge sort that can stop at any comparison. It knows nothing of Lua.
//!
//! Comparisons are what a Lua sort pays for, and merging needs close to the fewest possible, on any input. It also ends,
//! with every key still there, whatever the answers are.
//!
//! The keys are cut into a power of two of runs, each of at most one key, so that every merge is balanced. Merges go
//! depth first, for the cache's sake, and each level writes to the half of the buffer that the level below read from.

/// Runs this long are first tested for being in order already. For shorter ones that wastes too many comparisons.
const PROBED_RUN: usize = 8;
/// Keys that are copied without a comparison before the caller gets a chance to pause.
pub const COPIED_PIECE: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Key {
    /// What the caller knows of its place in the order.
    pub rank: u64,
    pub index: usize,
}

pub enum Progress {
    /// A comparison got no answer. It will be asked again.
    Unanswered,
    CopiedPiece,
    Done,
}

#[derive(Default)]
pub struct Merger {
    len: usize,
    levels: u32,
    /// The merge under way joins the last `1 << level` of the first `runs` runs.
    level: u32,
    runs: usize,
    /// Positions in the buffer.
    left: usize,
    left_end: usize,
    right: usize,
    right_end: usize,
    out: usize,
    is_probing: bool,
    /// The runs are in order, so what is left is to copy.
    is_ordered: bool,
}

impl Merger {
    /// For a buffer of `2 * len` keys, whose first half is to be sorted. `len` is from 2 to `1 << 31`.
    pub fn new(len: usize) -> Merger {
        let mut merger =
            Merger { len, levels: len.next_power_of_two().ilog2(), level: 1, runs: 2, ..Merger::default() };
        merger.begin_merge();
        merger
    }

    /// Where the keys are once they are sorted.
    pub fn sorted_start(&self) -> usize {
        self.half(self.levels)
    }

    #[inline(always)]
    fn half(&self, level: u32) -> usize {
        (level as usize & 1) * self.len
    }

    #[inline(always)]
    fn begin_merge(&mut self) {
        let boundary = |run: usize| ((run as u64 * self.len as u64) >> self.levels) as usize;
        let (start, middle) = (boundary(self.runs - (1 << self.level)), boundary(self.runs - (1 << (self.level - 1))));
        let (end, source) = (boundary(self.runs), self.half(self.level - 1));
        (self.left, self.left_end) = (source + start, source + middle);
        (self.right, self.right_end) = (source + middle, source + end);
        self.out = self.half(self.level) + start;
        (self.is_probing, self.is_ordered) = (middle - start >= PROBED_RUN, false);
    }

    /// Sorts for as long as `is_less` answers.
    #[inline(always)]
    pub fn advance(&mut self, keys: &mut [Key], mut is_less: impl FnMut(Key, Key) -> Option<bool>) -> Progress {
        loop {
            if self.is_probing {
                let Some(overlaps) = is_less(keys[self.right], keys[self.left_end - 1]) else {
                    return Progress::Unanswered;
                };
                (self.is_probing, self.is_ordered) = (false, !overlaps);
            }
            if !self.is_ordered && !self.interleave(keys, &mut is_less) {
                return Progress::Unanswered;
            }
            if !self.copy_rest(keys) {
                return Progress::CopiedPiece;
            }
            if self.level == self.levels {
                return Progress::Done;
            }
            if self.level < self.runs.trailing_zeros() {
                self.level += 1;
            } else {
                (self.level, self.runs) = (1, self.runs + 2);
            }
            self.begin_merge();
        }
    }

    /// True once one run is used up.
    #[inline(always)]
    fn interleave(&mut self, keys: &mut [Key], is_less: &mut impl FnMut(Key, Key) -> Option<bool>) -> bool {
        let Merger { mut left, mut right, mut out, left_end, right_end, .. } = *self;
        while left < left_end && right < right_end {
            let Some(takes_right) = is_less(keys[right], keys[left]) else { break };
            keys[out] = keys[std::hint::select_unpredictable(takes_right, right, left)];
            right += usize::from(takes_right);
            left += usize::from(!takes_right);
            out += 1;
        }
        (self.left, self.right, self.out) = (left, right, out);
        left == left_end || right == right_end
    }

    /// True once both runs are used up.
    #[inline(always)]
    fn copy_rest(&mut self, keys: &mut [Key]) -> bool {
        let limit = self.out + COPIED_PIECE;
        for (next, end) in [(&mut self.left, self.left_end), (&mut self.right, self.right_end)] {
            while *next < end {
                if self.out == limit {
                    return false;
                }
                keys[self.out] = keys[*next];
                (self.out, *next) = (self.out + 1, *next + 1);
            }
        }
        true
    }
}
