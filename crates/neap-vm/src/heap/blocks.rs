//! Where the heap's memory comes from, and how it goes back. Counts nothing.
//!
//! A small heap uses the global allocator, and so has no fixed cost. A larger one has an arena. A block is freed to
//! wherever it came from, which its address tells.

use super::arena::Arena;
use super::mapping::{self, Mapping};
use super::slabs::{MAX_SMALL, SMALL_ALIGN, Slabs};
use super::{HUGE_BUFFER, Heap, allocate_raw, layout, poison, spares};
use std::alloc::Layout;
use std::ptr::NonNull;

/// The size from which a heap has an arena.
const ARENA_FROM: usize = 128 << 10;
/// A small block from the global allocator is this far off the alignment that those in slabs have.
const STRAY_OFFSET: usize = SMALL_ALIGN / 2;
/// Giving memory back to the system takes as long as tracing a fraction of it.
const RELEASED_PER_WORK: usize = 3;
/// What one call of the system counts for at least.
const WORK_PER_RELEASE: usize = 8 << 10;
/// From this size on, a dead block of the global allocator's is emptied first if the heap is shrinking; and always.
const EMPTIED_IF_SHRINKING: usize = 32 << 10;
const ALWAYS_EMPTIED: usize = 32 << 20;

#[derive(Default)]
pub struct Blocks {
    arena: Arena,
    slabs: Slabs,
    /// A block of a slab, and its size, that was given back just now and is still in the cache.
    warm: Option<(NonNull<u8>, usize)>,
    /// What is on its way back to the system.
    discarded: Vec<Discarded>,
    pub(super) reservations: super::reservations::Reservations,
}

enum Discarded {
    Mapping(Mapping),
    /// From the global allocator. Its first `resident` bytes have yet to be emptied.
    Block {
        start: *mut u8,
        bytes: usize,
        resident: usize,
    },
}

fn stray_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes + STRAY_OFFSET, SMALL_ALIGN).expect("it is small")
}

impl Heap {
    /// The sanitizer knows only the global allocator's blocks.
    fn uses_arena(&self) -> bool {
        !poison::IS_ON
            && (self.blocks.if_made().is_some_and(|blocks| blocks.arena.is_begun())
                || self.counted_bytes() >= ARENA_FROM)
    }

    #[inline(always)]
    pub(super) fn take_block(&mut self, bytes: usize) -> NonNull<u8> {
        if bytes > MAX_SMALL {
            return self.take_run(bytes, bytes, 1);
        }
        self.blocks
            .if_made_mut()
            .and_then(|blocks| blocks.slabs.take(bytes))
            .unwrap_or_else(|| self.take_small_slowly(bytes))
    }

    /// As `allocate_buffer`, where one of the same size has often just gone to `free_warm_buffer`.
    #[inline(always)]
    pub fn allocate_warm_buffer(&mut self, bytes: usize) -> *mut u8 {
        let warm = self.blocks.if_made_mut().and_then(|blocks| blocks.warm.take_if(|(_, size)| *size == bytes));
        warm.map_or_else(|| self.allocate_buffer(bytes), |(block, _)| block.as_ptr())
    }

    /// # Safety
    /// As for `free_buffer`.
    #[inline(always)]
    pub unsafe fn free_warm_buffer(&mut self, buffer: *mut u8, bytes: usize) {
        let mut freed = NonNull::new(buffer).map(|block| (block, bytes));
        // One from a slab goes with the arena, so it need never be freed.
        if bytes <= MAX_SMALL && buffer as usize & STRAY_OFFSET == 0 {
            std::mem::swap(&mut self.blocks.warm, &mut freed);
        }
        if let Some((block, bytes)) = freed {
            // SAFETY: the duty of this caller, or of the last.
            unsafe { self.free_buffer(block.as_ptr(), bytes) }
        }
    }

    #[inline(never)]
    fn take_small_slowly(&mut self, bytes: usize) -> NonNull<u8> {
        if self.uses_arena()
            && let Blocks { slabs, arena, .. } = &mut *self.blocks
            && let Some(block) = slabs.refill(arena, bytes)
        {
            return block;
        }
        let layout = stray_layout(bytes);
        // SAFETY: the layout is longer than the offset.
        unsafe {
            let block = NonNull::new(std::alloc::alloc(layout));
            block.unwrap_or_else(|| std::alloc::handle_alloc_error(layout)).add(STRAY_OFFSET)
        }
    }

    /// In the arena it takes up `room` bytes.
    #[inline(never)]
    fn take_run(&mut self, bytes: usize, room: usize, alignment: usize) -> NonNull<u8> {
        let run = (room < HUGE_BUFFER && self.uses_arena()).then(|| self.blocks.arena.take(room, alignment));
        run.flatten().unwrap_or_else(|| allocate_raw(bytes))
    }

    /// Pages are aligned powers of two, so that one fits wherever others have been.
    pub(super) fn take_page(&mut self, bytes: usize) -> NonNull<u8> {
        self.take_run(bytes, bytes.next_power_of_two(), bytes.next_power_of_two())
    }

    /// # Safety
    /// It came from `take_page(bytes)`, and is not used again.
    pub(super) unsafe fn give_page(&mut self, page: *mut u8, bytes: usize) {
        // SAFETY: the caller's duty.
        unsafe { self.give_run(page, bytes, bytes.next_power_of_two()) }
    }

    /// # Safety
    /// It came from `take_block(bytes)`, or from `allocate_raw(bytes)` if it is not small, and is not used again.
    #[inline(always)]
    pub(super) unsafe fn give_block(&mut self, block: *mut u8, bytes: usize) {
        // SAFETY: the caller's duty.
        unsafe {
            if bytes > MAX_SMALL {
                self.give_run(block, bytes, bytes);
            } else if block as usize & STRAY_OFFSET == 0 {
                let Blocks { slabs, arena, .. } = &mut *self.blocks;
                slabs.give(arena, block, bytes);
            } else {
                std::alloc::dealloc(block.sub(STRAY_OFFSET), stray_layout(bytes));
            }
        }
    }

    /// # Safety
    /// It came from `take_run` with these sizes, and is not used again.
    #[inline(never)]
    unsafe fn give_run(&mut self, start: *mut u8, bytes: usize, room: usize) {
        // SAFETY: the caller's duty.
        if self.blocks.if_made_mut().is_some_and(|blocks| unsafe { blocks.arena.give(start, room) }) {
            return;
        }
        if bytes >= ALWAYS_EMPTIED || bytes >= EMPTIED_IF_SHRINKING && self.counted_bytes() > self.pacing.kept_bytes() {
            return self.queue_release(Discarded::Block { start, bytes, resident: bytes });
        }
        // SAFETY: the caller's duty.
        unsafe { spares::keep_or_free(NonNull::new_unchecked(start), bytes) }
    }

    /// Lengthens a block where it lies, if it can.
    #[inline(always)]
    pub(super) fn extend_block(&mut self, block: *mut u8, old: usize, new: usize) -> bool {
        old > MAX_SMALL && self.blocks.if_made_mut().is_some_and(|blocks| blocks.arena.extend(block, old, new))
    }

    /// # Safety
    /// Nothing may use the mapping again.
    pub(super) unsafe fn discard(&mut self, mapping: Mapping) {
        self.queue_release(Discarded::Mapping(mapping));
    }

    #[cold]
    fn queue_release(&mut self, discarded: Discarded) {
        self.blocks.discarded.push(discarded);
        self.meter.trap_after(0);
    }

    pub(super) fn has_discarded(&self) -> bool {
        self.blocks.if_made().is_some_and(|blocks| !blocks.discarded.is_empty())
    }

    /// Before a large block is taken. Traps give memory back at a pace in reductions, which a program may outrun.
    #[cold]
    pub fn work_off_backlog(&mut self, bytes: usize) {
        const MAX_BACKLOG: usize = 4;
        for _ in 0..2 {
            if self.blocks.discarded.len() > MAX_BACKLOG {
                self.release_discarded(bytes.div_ceil(RELEASED_PER_WORK));
            }
        }
    }

    /// Gives some discarded memory back to the system. False if there was none.
    pub(super) fn release_discarded(&mut self, work: usize) -> bool {
        let Some(discarded) = self.blocks.if_made_mut().and_then(|blocks| blocks.discarded.pop()) else { return false };
        let most = work * RELEASED_PER_WORK;
        // SAFETY: the duty of whoever discarded it.
        let rest = unsafe {
            match discarded {
                Discarded::Mapping(mapping) => mapping.release(most).map(Discarded::Mapping),
                Discarded::Block { start, bytes, resident } => {
                    // A cut inside one of the system's pages would leave that page resident.
                    let cut = (start as usize + resident).saturating_sub(most) & !(mapping::MAX_PAGE - 1);
                    let left = cut.saturating_sub(start as usize);
                    mapping::drop_contents(start as usize + left, resident - left);
                    if left == 0 {
                        std::alloc::dealloc(start, layout(bytes));
                    }
                    (left > 0).then_some(Discarded::Block { start, bytes, resident: left })
                }
            }
        };
        self.blocks.discarded.extend(rest);
        true
    }

    /// Gives the system some of the arena that the heap is not likely to need soon, and tells the work.
    pub(super) fn trim_arena(&mut self, work: usize) -> Option<usize> {
        let bytes = self.blocks.arena.trim(self.pacing.kept_bytes(), work * RELEASED_PER_WORK)?;
        Some((bytes / RELEASED_PER_WORK).max(WORK_PER_RELEASE))
    }
}
