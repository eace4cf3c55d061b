//! Small blocks, in slabs of one size each. A slab is an aligned band of the arena, and goes back to it when empty.

use super::arena::{Arena, BAND};
use super::prefetch;
use std::ptr::{NonNull, null_mut};

pub const MAX_SMALL: usize = 1024;
pub const SMALL_ALIGN: usize = 16;
const SIZES: [u16; 20] =
    [16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 288, 368, 448, 512, 544, 704, 848, 1024];
/// For each number of [`SMALL_ALIGN`] bytes.
const CLASS_OF: [u8; MAX_SMALL / SMALL_ALIGN + 1] = {
    let (mut classes, mut index) = ([0; _], 1);
    while index < classes.len() {
        let class = classes[index - 1];
        classes[index] = class + ((SIZES[class as usize] as usize) < index * SMALL_ALIGN) as u8;
        index += 1;
    }
    classes
};
/// A slab's blocks are linked this many bytes at a time, so that a class which is little used touches little.
const LINKED_AT_ONCE: usize = 4096;

struct FreeBlock(*mut FreeBlock);

/// The blocks follow, from the next cache line.
#[repr(align(64))]
struct Slab {
    free: *mut FreeBlock,
    in_use: u32,
    /// The blocks from this offset on have never been linked.
    fresh: u32,
    /// Its neighbours in its class's ring. Null if it is in none.
    next: *mut Slab,
    previous: *mut Slab,
}

/// For each class, a ring of slabs. The first serves allocation, and the others have room.
#[derive(Default)]
pub struct Slabs([*mut Slab; SIZES.len()]);

#[inline(always)]
fn class_of(bytes: usize) -> usize {
    CLASS_OF[bytes.div_ceil(SMALL_ALIGN)].into()
}

impl Slab {
    /// # Safety
    /// It must be in a ring.
    unsafe fn unlink(slab: *mut Slab) {
        // SAFETY: a ring holds only live slabs.
        unsafe {
            let (next, previous) = (std::mem::take(&mut (*slab).next), (*slab).previous);
            if next != slab {
                ((*previous).next, (*next).previous) = (next, previous);
            }
        }
    }

    /// False if it has no fresh block.
    fn link_fresh(&mut self, size: usize) -> bool {
        let (start, from) = (self as *mut Slab as usize, self.fresh as usize);
        let count = ((from + size).next_multiple_of(LINKED_AT_ONCE).min(BAND) - from) / size;
        for index in (0..count).rev() {
            let block = (start + from + index * size) as *mut FreeBlock;
            // SAFETY: it lies in the slab's band, past every block that has been handed out.
            unsafe { block.write(FreeBlock(self.free)) };
            self.free = block;
        }
        self.fresh += (count * size) as u32;
        count > 0
    }
}

impl Slabs {
    /// `None` if it takes a `refill`.
    #[inline(always)]
    pub fn take(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        // SAFETY: a ring holds only live slabs, and their lists only free blocks.
        unsafe {
            let slab = self.0[class_of(bytes)].as_mut()?;
            let block = NonNull::new(slab.free)?;
            (slab.free, slab.in_use) = (block.as_ref().0, slab.in_use + 1);
            prefetch(slab.free as usize);
            Some(block.cast())
        }
    }

    pub fn refill(&mut self, arena: &mut Arena, bytes: usize) -> Option<NonNull<u8>> {
        let (first, size) = (&mut self.0[class_of(bytes)], SIZES[class_of(bytes)].into());
        // SAFETY: a ring holds only live slabs, and a new one is written into a band of its own.
        unsafe {
            loop {
                if first.is_null() {
                    let slab = arena.take(BAND, BAND)?.cast::<Slab>().as_ptr();
                    let fresh = size_of::<Slab>() as u32;
                    slab.write(Slab { free: null_mut(), in_use: 0, fresh, next: slab, previous: slab });
                    *first = slab;
                }
                let slab = *first;
                if !(*slab).free.is_null() || (*slab).link_fresh(size) {
                    return self.take(bytes);
                }
                *first = if (*slab).next == slab { null_mut() } else { (*slab).next };
                Slab::unlink(slab);
            }
        }
    }

    /// # Safety
    /// The block came from here with this size, and is not used again.
    #[inline(always)]
    pub unsafe fn give(&mut self, arena: &mut Arena, block: *mut u8, bytes: usize) {
        let (slab, block) = ((block as usize & !(BAND - 1)) as *mut Slab, block.cast::<FreeBlock>());
        // SAFETY: the caller's duty, and a slab lasts while any of its blocks is in use.
        unsafe {
            block.write(FreeBlock((*slab).free));
            ((*slab).free, (*slab).in_use) = (block, (*slab).in_use - 1);
            if (*slab).in_use == 0 || (*slab).next.is_null() {
                self.relist(arena, slab, bytes);
            }
        }
    }

    /// # Safety
    /// The slab is of this size's class, and is either empty or in no ring.
    #[inline(never)]
    unsafe fn relist(&mut self, arena: &mut Arena, slab: *mut Slab, bytes: usize) {
        let first = &mut self.0[class_of(bytes)];
        // SAFETY: the caller's duty. A slab holds several blocks, so an empty one is in the ring by now.
        unsafe {
            if first.is_null() {
                ((*slab).next, (*slab).previous, *first) = (slab, slab, slab);
            } else if (*slab).next.is_null() {
                // It goes last, to gather more free blocks before its turn.
                let last = std::mem::replace(&mut (**first).previous, slab);
                ((*last).next, (*slab).previous, (*slab).next) = (slab, last, *first);
            } else if slab != *first {
                Slab::unlink(slab);
                arena.give(slab.cast(), BAND);
            }
        }
    }
}
