//! Memory that an object owns and frees: a stack, an array part, a dictionary.
//!
//! A huge one is a mapping, so it grows without a copy or a fill, and goes back to the system a piece at a time.

use super::Heap;
use super::mapping::{GRAIN, Mapping};
use std::ptr::NonNull;

/// From this size on, whatever part of a buffer is new holds zeroes.
pub const HUGE_BUFFER: usize = 2 * GRAIN;

/// # Safety
/// It must be a huge buffer of this size.
unsafe fn mapping_of(buffer: *mut u8, bytes: usize) -> Mapping {
    // SAFETY: the caller's duty.
    unsafe { Mapping::from_parts(NonNull::new_unchecked(buffer), bytes) }
}

impl Heap {
    #[inline(always)]
    pub fn allocate_buffer(&mut self, bytes: usize) -> *mut u8 {
        #[cfg(debug_assertions)]
        self.count_allocation();
        if bytes >= HUGE_BUFFER {
            return self.allocate_huge(bytes);
        }
        self.note_allocated(bytes);
        self.take_block(bytes).as_ptr()
    }

    #[cold]
    fn allocate_huge(&mut self, bytes: usize) -> *mut u8 {
        self.work_off_backlog(bytes);
        self.note_mapped(bytes);
        Mapping::new(bytes).start.as_ptr()
    }

    /// # Safety
    /// `buffer` came from `allocate_buffer(bytes)` and is not used again.
    #[inline(always)]
    pub unsafe fn free_buffer(&mut self, buffer: *mut u8, bytes: usize) {
        self.note_freed(bytes);
        // SAFETY: the caller's duty.
        unsafe {
            if bytes >= HUGE_BUFFER { self.discard(mapping_of(buffer, bytes)) } else { self.give_block(buffer, bytes) }
        }
    }

    /// # Safety
    /// As for `free_buffer`.
    pub unsafe fn resize_buffer(&mut self, buffer: *mut u8, old: usize, new: usize) -> *mut u8 {
        // SAFETY: the caller's duty; no buffer is empty, and the copy fits both.
        unsafe {
            if (old..HUGE_BUFFER).contains(&new) && self.extend_block(buffer, old, new) {
                self.note_allocated(new - old);
                buffer
            } else if old >= HUGE_BUFFER && new >= old {
                self.note_mapped(new - old);
                mapping_of(buffer, old).resize(new).start.as_ptr()
            } else {
                let moved = self.allocate_buffer(new);
                moved.copy_from_nonoverlapping(buffer, old.min(new));
                self.free_buffer(buffer, old);
                moved
            }
        }
    }
}
