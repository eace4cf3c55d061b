//! A vector that can grow to any length without a long copy.

use super::mapping::Mapping;
use super::{Heap, layout};
use std::ptr::NonNull;

/// From this size on, the items lie in a mapping.
const MAPPED_BYTES: usize = 64 << 10;

pub struct List<T: Copy> {
    first: NonNull<T>,
    len: usize,
    capacity: usize,
}

impl<T: Copy> Default for List<T> {
    fn default() -> List<T> {
        List { first: NonNull::dangling(), len: 0, capacity: 0 }
    }
}

impl<T: Copy> List<T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.len == self.capacity {
            self.grow();
        }
        // SAFETY: there is room.
        unsafe { self.first.add(self.len).write(item) };
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: `push` wrote it.
        Some(unsafe { self.first.add(self.len).read() })
    }

    #[inline(always)]
    pub fn swap_remove(&mut self, index: usize) {
        self[index] = self[self.len - 1];
        self.len -= 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn is_well_filled(&self) -> bool {
        self.len > self.capacity / 4
    }

    /// For one whose own memory is not counted. It never makes a long copy.
    #[inline]
    pub fn shrink_if_sparse(&mut self) {
        if self.capacity > 16 && !self.is_well_filled() && self.len * size_of::<T>() < MAPPED_BYTES {
            std::mem::take(self).iter().for_each(|item| self.push(*item));
        }
    }

    fn bytes(&self) -> usize {
        self.capacity * size_of::<T>()
    }

    fn mapping(&self) -> Option<Mapping> {
        // SAFETY: `grow` mapped it with this size.
        (self.bytes() >= MAPPED_BYTES).then(|| unsafe { Mapping::from_parts(self.first.cast(), self.bytes()) })
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        const { assert!(align_of::<T>() <= 8 && size_of::<T>() > 0) };
        let capacity = (2 * self.capacity).max(4);
        let bytes = capacity * size_of::<T>();
        if let Some(mapping) = self.mapping() {
            // SAFETY: only `first` points at it, and is replaced.
            (self.first, self.capacity) = (unsafe { mapping.resize(bytes) }.start.cast(), capacity);
            return;
        }
        let block = if bytes >= MAPPED_BYTES { Mapping::new(bytes).start } else { super::allocate_raw(bytes) };
        // SAFETY: the new block is larger.
        unsafe { block.cast().copy_from_nonoverlapping(self.first, self.len) };
        *self = List { first: block.cast(), len: self.len, capacity };
    }

    /// Takes the memory of a list that is empty and has been very long.
    pub(super) fn surplus(&mut self) -> Option<Mapping> {
        let mapping = self.mapping().filter(|_| self.len == 0 && self.bytes() > 4 * MAPPED_BYTES)?;
        std::mem::forget(std::mem::take(self));
        Some(mapping)
    }
}

impl Heap {
    pub(super) fn discard_surplus<T: Copy>(&mut self, list: impl FnOnce(&mut Heap) -> &mut List<T>) {
        if let Some(mapping) = list(self).surplus() {
            // SAFETY: the list has let go of it.
            unsafe { self.discard(mapping) };
        }
    }
}

impl<T: Copy> Drop for List<T> {
    fn drop(&mut self) {
        // SAFETY: `grow` allocated it in this way.
        unsafe {
            if let Some(mapping) = self.mapping() {
                mapping.release(usize::MAX);
            } else if self.capacity > 0 {
                std::alloc::dealloc(self.first.as_ptr().cast(), layout(self.bytes()));
            }
        }
    }
}

impl<T: Copy> std::ops::Deref for List<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `push` wrote `len` items there.
        unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.len) }
    }
}

impl<T: Copy> std::ops::DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.first.as_ptr(), self.len) }
    }
}
