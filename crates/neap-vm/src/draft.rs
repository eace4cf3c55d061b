//! A growable run of bytes that can become a string where it lies, so that finishing a long one copies nothing.
//!
//! ```text
//! | room for a `Str` | len bytes | the rest of the capacity | room for the NUL |
//!                    ^ bytes
//! ```
//! D1. With a capacity of zero there is no block. Otherwise the block has `capacity + OVERHEAD` bytes, from the heap's
//!     allocator, and the first `len` after `bytes` have been written.

use crate::heap::{Gc, Heap, MAX_SMALL, allocate_raw, layout, spares};
use crate::string::Str;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;

const OVERHEAD: usize = size_of::<Str>() + 1;
const MIN_CAPACITY: usize = 128;
const MAX_WASTE: usize = 64 << 10;

pub struct Draft {
    bytes: NonNull<u8>,
    len: usize,
    capacity: usize,
}

// SAFETY: it owns its block, as a `Vec` does.
unsafe impl Send for Draft {}

impl Draft {
    /// One with more room than this gives its block to the string. A smaller one is copied, and can be used again.
    pub const MAX_REUSED: usize = 32 << 10;

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline(always)]
    pub fn reserve(&mut self, count: usize) {
        if count > self.capacity - self.len {
            self.set_capacity(self.len.saturating_add(count).max(2 * self.capacity).max(MIN_CAPACITY));
        }
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.fill(byte, 1);
    }

    #[inline(always)]
    pub fn fill(&mut self, byte: u8, count: usize) {
        if count > 0 {
            // SAFETY: it writes all `count` bytes.
            unsafe { self.extend(count).write_bytes(byte, count) };
        }
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        let (from, count) = (bytes.as_ptr(), bytes.len());
        // SAFETY: each case writes all `count` bytes and no others, and `&mut self` rules out overlap.
        unsafe {
            let to = self.extend(count);
            let copy = |offset: usize, len: usize| to.add(offset).copy_from_nonoverlapping(from.add(offset), len);
            // Most pieces are short, and a few moves that overlap beat a call of memcpy.
            match count {
                0 => {}
                1..4 => [0, count / 2, count - 1].into_iter().for_each(|offset| copy(offset, 1)),
                4..8 => [0, count - 4].into_iter().for_each(|offset| copy(offset, 4)),
                8..=16 => [0, count - 8].into_iter().for_each(|offset| copy(offset, 8)),
                _ => copy(0, count),
            }
        }
    }

    #[inline]
    pub fn append_own(&mut self, range: Range<usize>) {
        let count = self[range.clone()].len();
        // SAFETY: the range was just checked to lie in the written part, which the new bytes come after.
        unsafe {
            let to = self.extend(count);
            to.copy_from_nonoverlapping(self.bytes.as_ptr().add(range.start), count);
        }
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// # Safety
    /// The caller writes `count` bytes at the result before any are read.
    #[inline(always)]
    unsafe fn extend(&mut self, count: usize) -> *mut u8 {
        self.reserve(count);
        self.len += count;
        self.bytes.as_ptr().wrapping_add(self.len - count)
    }

    fn block(&self) -> *mut u8 {
        self.bytes.as_ptr().wrapping_sub(size_of::<Str>())
    }

    /// `capacity` is positive, and at least `len`.
    #[cold]
    #[inline(never)]
    fn set_capacity(&mut self, capacity: usize) {
        let wanted = layout(capacity.saturating_add(OVERHEAD));
        let spare = (capacity > self.capacity).then(|| spares::take(wanted.size())).flatten();
        if let Some((block, bytes)) = spare {
            // SAFETY: the block has room for a `Str` and all that has been written.
            unsafe {
                let mut moved = Draft { bytes: block.add(size_of::<Str>()), len: 0, capacity: bytes - OVERHEAD };
                moved.append(self);
                return *self = moved;
            }
        }
        let block = if self.capacity == 0 {
            allocate_raw(wanted.size())
        } else {
            // SAFETY: D1, and `layout` has checked the new size.
            let moved = unsafe { std::alloc::realloc(self.block(), layout(self.capacity + OVERHEAD), wanted.size()) };
            NonNull::new(moved).unwrap_or_else(|| std::alloc::handle_alloc_error(wanted))
        };
        // SAFETY: the block is longer than a `Str`.
        (self.bytes, self.capacity) = (unsafe { block.add(size_of::<Str>()) }, capacity);
    }
}

impl Heap {
    /// Leaves the draft empty.
    #[inline]
    pub fn string_from_draft(&mut self, draft: &mut Draft) -> Gc<Str> {
        if draft.capacity > Draft::MAX_REUSED && draft.len > MAX_SMALL {
            return self.adopt_draft(std::mem::take(draft));
        }
        let string = self.string(draft);
        draft.len = 0;
        string
    }

    #[inline(never)]
    fn adopt_draft(&mut self, draft: Draft) -> Gc<Str> {
        let mut draft = std::mem::ManuallyDrop::new(draft);
        let len = draft.len;
        // A block that keeps its size will suit the next draft that grows in the same way.
        if draft.capacity - len > (len / 3).min(MAX_WASTE) {
            draft.set_capacity(len);
        }
        // SAFETY: by D1 the block has room for the header and the NUL, and the draft will not free it.
        unsafe {
            draft.bytes.add(len).write(0);
            self.adopt_block(draft.bytes.sub(size_of::<Str>()), draft.capacity + OVERHEAD, Str::new(len, 0))
        }
    }
}

impl Default for Draft {
    #[inline(always)]
    fn default() -> Draft {
        Draft { bytes: NonNull::dangling(), len: 0, capacity: 0 }
    }
}

impl Drop for Draft {
    #[inline]
    fn drop(&mut self) {
        if self.capacity > 0 {
            // SAFETY: D1.
            unsafe { std::alloc::dealloc(self.block(), layout(self.capacity + OVERHEAD)) };
        }
    }
}

impl Deref for Draft {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: D1.
        unsafe { std::slice::from_raw_parts(self.bytes.as_ptr(), self.len) }
    }
}

impl DerefMut for Draft {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: D1.
        unsafe { std::slice::from_raw_parts_mut(self.bytes.as_ptr(), self.len) }
    }
}

impl std::fmt::Write for Draft {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.append(text.as_bytes());
        Ok(())
    }
}
