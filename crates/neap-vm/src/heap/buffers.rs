//! Memory that an object owns and frees: a stack, an array part, a dictionary.
//!
//! A huge one is a mapping, so it grows without a copy or a fill, and goes back to the system a piece at a time.

use super::mapping::{GRAIN, Mapping};
use super::{Heap, allocate_raw, layout};
use std::ptr::NonNull;

/// From this size on, whatever part of a buffer is new holds zeroes.
pub const HUGE_BUFFER: usize = 2 * GRAIN;
/// Giving back a small page takes about as long as tracing this many bytes.
const WORK_PER_PAGE: usize = 1024;

/// # Safety
/// It must be a huge buffer of this size.
unsafe fn mapping_of(buffer: *mut u8, bytes: usize) -> Mapping {
    // SAFETY: the caller's duty.
    unsafe { Mapping::from_parts(NonNull::new_unchecked(buffer), bytes) }
}

impl Heap {
    #[inline]
    pub fn allocate_buffer(&mut self, bytes: usize) -> *mut u8 {
        if bytes >= HUGE_BUFFER {
            return self.allocate_huge(bytes);
        }
        self.note_allocated(bytes);
        allocate_raw(bytes).as_ptr()
    }

    #[cold]
    fn allocate_huge(&mut self, bytes: usize) -> *mut u8 {
        self.note_mapped(bytes);
        Mapping::new(bytes).start.as_ptr()
    }

    /// # Safety
    /// `buffer` came from `allocate_buffer(bytes)` and is not used again.
    #[inline]
    pub unsafe fn free_buffer(&mut self, buffer: *mut u8, bytes: usize) {
        self.note_freed(bytes);
        // SAFETY: the caller's duty.
        unsafe {
            if bytes >= HUGE_BUFFER {
                self.discard(mapping_of(buffer, bytes))
            } else {
                std::alloc::dealloc(buffer, layout(bytes))
            }
        }
    }

    /// # Safety
    /// As for `free_buffer`.
    pub unsafe fn resize_buffer(&mut self, buffer: *mut u8, old: usize, new: usize) -> *mut u8 {
        // SAFETY: the caller's duty; no buffer is empty, and the copy fits both.
        unsafe {
            if old.max(new) < HUGE_BUFFER {
                self.note_freed(old);
                self.note_allocated(new);
                let moved = std::alloc::realloc(buffer, layout(old), new);
                if moved.is_null() { std::alloc::handle_alloc_error(layout(new)) } else { moved }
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

    /// # Safety
    /// Nothing may use the mapping again.
    #[cold]
    pub(super) unsafe fn discard(&mut self, mapping: Mapping) {
        self.discarded.push(mapping);
        self.meter.trap_after(0);
    }

    /// Gives some discarded memory back to the system. False if there was none.
    pub(super) fn release_discarded(&mut self, work: usize) -> bool {
        let Some(mapping) = self.discarded.pop() else { return false };
        // SAFETY: the duty of whoever discarded it.
        self.discarded.extend(unsafe { mapping.release(work.div_ceil(WORK_PER_PAGE)) });
        true
    }
}
