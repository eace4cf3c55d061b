//! The memory of a thread's stack: how it grows, moves and shrinks.
//!
//! A deep stack has more `room` than `size`. Only `size` slots count, so one that has been deep is cheap to trace.

use super::{MAX_FRAME, MAX_STACK, OVERFLOW_STACK, Role, Thread, flag};
use crate::heap::{Gc, Heap};
use crate::value::{Slot, Value};
use std::ops::Range;

/// The most slots that a stack is given at a time, beyond those that it needs.
const MAX_GROWTH: usize = 4 << 10;
/// The most slots that the collector leaves above a stack's top, and that it copies.
const MAX_SLACK: usize = 1024;
const MAX_COPIED: usize = 2048;
/// A stack with this much room asks for address space for the largest, and then grows without a copy.
const DEEP: Range<usize> = 16 << 10..MAX_STACK + 2 * OVERFLOW_STACK;
const RESERVED_BYTES: usize = DEEP.end * size_of::<Value>();

#[inline(always)]
pub(super) fn allocate_stack(heap: &mut Heap, room: usize) -> Slot {
    let bytes = room * size_of::<Value>();
    if DEEP.contains(&room) {
        heap.work_off_backlog(RESERVED_BYTES);
        if let Some(start) = heap.reserve(RESERVED_BYTES) {
            heap.note_allocated(bytes);
            return Slot::new(start.cast());
        }
    }
    Slot::new(heap.allocate_buffer(bytes).cast())
}

impl Gc<Thread> {
    pub fn limit(self) -> usize {
        if self.has(flag::OVERFLOWED) { MAX_STACK + OVERFLOW_STACK } else { MAX_STACK }
    }

    /// Makes the stack at least `needed` slots long, unless that is past the limit. F2 applies.
    #[must_use]
    pub fn grow(self, heap: &mut Heap, needed: usize) -> bool {
        /// Keeps one deep coroutine from making all of its kind large.
        const MAX_HINT: usize = 64;
        if needed > self.limit() {
            return false;
        }
        if needed > self.size() {
            let size = needed.max(self.size() + self.size().min(MAX_GROWTH)).min(self.limit());
            if !self.find_room(heap, size) {
                self.move_stack(heap, size.max(2 * self.room()).min(self.limit()));
            }
            self.extend(size);
            if let (Role::Coroutine, Some(body)) = (self.role, self.stack.get().get().as_closure()) {
                body.proto.stack_hint.set(needed.min(MAX_HINT) as u8);
            }
        }
        true
    }

    pub(super) fn room(self) -> usize {
        self.room.get() as usize
    }

    fn is_reserved(self, heap: &Heap) -> bool {
        DEEP.contains(&self.room()) && heap.is_reservation(self.stack.get().pointer().cast())
    }

    /// Tells whether it can hold `size` slots where it lies.
    fn find_room(self, heap: &mut Heap, size: usize) -> bool {
        if size > self.room() && self.is_reserved(heap) && DEEP.contains(&size) {
            heap.note_allocated((size - self.room()) * size_of::<Value>());
            self.room.set(size as u32);
        }
        size <= self.room()
    }

    /// Moves the stack to a new block, unless it grows and has room. F2 applies.
    pub fn resize(self, heap: &mut Heap, size: usize) {
        if size <= self.size() {
            self.move_stack(heap, size);
        } else if !self.find_room(heap, size) {
            // Some callers ask for a few slots at a time, and a deep stack must not be copied for each.
            let room = if size < DEEP.start { size } else { size + size / 8 };
            self.move_stack(heap, if DEEP.contains(&size) { room.min(DEEP.end - 1) } else { room });
        }
        self.extend(size);
    }

    fn extend(self, size: usize) {
        self.end().initialise(size - self.size());
        self.size.set(size as u32);
    }

    fn move_stack(self, heap: &mut Heap, room: usize) {
        let (old, kept) = (self.stack.get(), self.size().min(room));
        let new = allocate_stack(heap, room);
        old.copy_to(new, kept);
        self.open().for_each(|upvalue| upvalue.slot.set(new.at(upvalue.slot.get().above(old))));
        if cfg!(debug_assertions) {
            // SAFETY: the block is this long. Garbage makes a stale pointer fail soon.
            unsafe { old.pointer().write_bytes(0x0b, self.size()) };
        }
        self.free_stack(heap);
        self.stack.set(new);
        self.size.set(kept as u32);
        self.room.set(room as u32);
    }

    fn free_stack(self, heap: &mut Heap) {
        if self.size() == 0 {
            return;
        }
        let (block, bytes) = (self.stack.get().pointer().cast(), self.room() * size_of::<Value>());
        // SAFETY: `allocate_stack` made it in this way, and the callers replace it.
        unsafe {
            if self.is_reserved(heap) {
                heap.note_freed(bytes);
                heap.end_reservation(block, bytes);
            } else {
                heap.free_buffer(block, bytes);
            }
        }
    }

    /// Gives back the stack of a thread that will not run again.
    pub fn release_stack(self, heap: &mut Heap) {
        if self.size() > 0 {
            self.close_upvalues(heap, self.stack.get());
            self.free_stack(heap);
            self.size.set(0);
            self.room.set(0);
            self.set(flag::HAS_CLOSERS, false);
        }
    }

    /// Gives back most of a stack that is mostly empty, and the room that an overflow was lent. F2 applies.
    pub fn shrink(self, heap: &mut Heap) {
        let needed = self.index_of(self.top()) + MAX_FRAME;
        if self.room() > 4 * needed && needed <= MAX_COPIED {
            self.resize(heap, needed.min(self.size()));
        }
        // A built-in's pushes and a hook's arguments may lie past the limit.
        self.size.set(self.size().min(needed + MAX_SLACK).min(self.limit().max(needed)) as u32);
    }
}
