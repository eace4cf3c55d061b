//! Each thread's free lists of stacks that still have their memory. Sizes are powers of two, with one list for each.
//!
//! A stack's record lies at its own top, so taking one and giving it back allocate nothing.

use super::memory::GUARD_SIZE;
use super::slab::Slot;
use super::{Bounds, StackError};
use crate::{checkers, thread};
use std::cell::Cell;
use std::ptr::NonNull;

/// Enough to unwind, which takes about 6 KiB.
const SMALLEST: usize = 16 << 10;
const LARGEST: usize = 1 << 40;
const CLASSES: usize = LARGEST.ilog2() as usize + 1;
/// The most memory that a thread's idle stacks can hold.
const CAPACITY: usize = 32 << 20;
/// Tops are staggered by this many cache lines. At one offset in the page, they would all compete for the same cache sets.
const COLOURS: usize = 16;

#[repr(align(16))]
struct Record {
    next: Option<NonNull<Record>>,
    limit: usize,
    class: usize,
    /// While pooled, the most memory that the stack can be holding.
    weight: usize,
    slot: Slot,
    checker_number: usize,
}

struct Pool {
    idle: [Cell<Option<NonNull<Record>>>; CLASSES],
    room: Cell<usize>,
}

thread_local! {
    static POOL: Pool = const { Pool { idle: [const { Cell::new(None) }; CLASSES], room: Cell::new(CAPACITY) } };
}

impl Pool {
    #[inline(always)]
    fn pop(&self, class: usize) -> Option<NonNull<Record>> {
        let record = self.idle[class].get()?;
        // SAFETY: a pooled record is alive, and only the pool has it.
        let Record { next, weight, .. } = unsafe { record.as_ref() };
        self.idle[class].set(*next);
        self.room.set(self.room.get() + weight);
        Some(record)
    }

    /// # Safety
    /// The caller owns the record, and gives it up if this succeeds.
    #[inline(always)]
    unsafe fn try_push(&self, mut pointer: NonNull<Record>) -> bool {
        // SAFETY: the caller's promise.
        let record = unsafe { pointer.as_mut() };
        let Some(room) = self.room.get().checked_sub(record.weight) else { return false };
        self.room.set(room);
        record.next = self.idle[record.class].replace(Some(pointer));
        true
    }

    /// Frees idle stacks of one size until there is room for `bytes`.
    fn evict(&self, class: usize, bytes: usize) {
        while self.room.get() < bytes
            && let Some(record) = self.pop(class)
        {
            // SAFETY: the pool has given the record up.
            unsafe { free(record) };
        }
    }
}

/// # Safety
/// The caller owns the record, and does not use it or its stack again.
unsafe fn free(record: NonNull<Record>) {
    // SAFETY: the caller's promise. The record is moved off the stack before its slot is dropped.
    let Record { slot, checker_number, .. } = unsafe { record.read() };
    checkers::deregister_stack(checker_number);
    drop(slot);
}

/// Gives the memory of this thread's idle stacks back to the system. They never hold more than 32 MiB, and are freed anyway
/// when the thread exits.
pub fn release_pool() {
    POOL.with(|pool| (0..CLASSES).for_each(|class| pool.evict(class, usize::MAX)));
}

/// Empties the pool for good.
pub(crate) fn close() {
    release_pool();
    POOL.with(|pool| pool.room.set(0));
}

/// A guarded stack that goes back to the pool when dropped.
#[derive(Debug)]
pub(super) struct Region(NonNull<Record>);

impl Region {
    #[inline(always)]
    pub fn new(size: usize) -> Result<Region, StackError> {
        if size > LARGEST {
            return Err(StackError::TooLarge(size));
        }
        let class = size.max(SMALLEST).next_power_of_two().ilog2() as usize;
        let mut region = match POOL.with(|pool| pool.pop(class)) {
            Some(record) => Region(record),
            None => Region::carve(class)?,
        };
        region.set_weight(1 << class);
        Ok(region)
    }

    #[cold]
    fn carve(class: usize) -> Result<Region, StackError> {
        thread::prepare()?;
        let slot = Slot::new(1 << class)?;
        let (limit, top) = (slot.limit(), slot.end() - slot.index % COLOURS * 64 - size_of::<Record>());
        let checker_number = checkers::register_stack(limit, top);
        // SAFETY: `top` is aligned, and the record fits between it and the end of the slot, which is ours.
        unsafe {
            let record = NonNull::new_unchecked(top as *mut Record);
            record.write(Record { next: None, limit, class, weight: 0, slot, checker_number });
            Ok(Region(record))
        }
    }

    #[inline(always)]
    fn record(&self) -> &Record {
        // SAFETY: a region owns its record.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        let limit = self.record().limit;
        Bounds { guard: limit - GUARD_SIZE, limit, top: self.0.as_ptr() as usize }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        1 << self.record().class
    }

    /// Says how much memory the stack can be holding.
    #[inline(always)]
    pub fn set_weight(&mut self, bytes: usize) {
        // SAFETY: a region owns its record.
        unsafe { self.0.as_mut().weight = bytes };
    }

    /// Stacks of other sizes make way, or they could keep the size that is now in use out of the pool for ever.
    ///
    /// # Safety
    /// As for [`free`].
    #[cold]
    unsafe fn return_to_full_pool(record: NonNull<Record>) {
        // SAFETY: the caller's promise.
        unsafe {
            let (class, weight) = (record.as_ref().class, record.as_ref().weight);
            POOL.with(|pool| {
                if weight <= CAPACITY {
                    (0..CLASSES).filter(|&other| other != class).for_each(|other| pool.evict(other, weight));
                }
                if !pool.try_push(record) {
                    free(record);
                }
            });
        }
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the region owns its record, and is going away.
        unsafe {
            if !POOL.with(|pool| pool.try_push(self.0)) {
                Region::return_to_full_pool(self.0);
            }
        }
    }
}
