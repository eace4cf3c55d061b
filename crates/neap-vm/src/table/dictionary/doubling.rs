//! A huge dictionary doubles in place. Its old buckets then lie in the room for new entries, and stay in use until
//! their chains have been moved to the new ones. That goes on in order, and frees the room faster than pushes
//! take it.
//! ```text
//! | DictionaryHeader | old entries | new entries | free | `unmoved` old buckets | free | new buckets |
//! ```

use super::{Dictionary, DictionaryHeader, EntryData, MAX_CAPACITY, MOVE_PERIOD, VEILING};
use crate::heap::{Heap, prefetch};
use crate::table::HUGE;
use std::cell::Cell;

/// Old buckets whose chains are moved at a time.
const MOVED_AT_ONCE: u32 = 128;
const _: () = assert!(MOVED_AT_ONCE as usize * size_of::<u32>() >= MOVE_PERIOD * size_of::<EntryData>());

impl Dictionary {
    pub fn doubles_in_place(self) -> bool {
        (HUGE..MAX_CAPACITY).contains(&self.capacity())
    }

    /// # Safety
    /// It must be full, and is not used again.
    pub unsafe fn double(self, heap: &mut Heap) -> Dictionary {
        let (old_bytes, capacity) = (self.bytes(), 2 * self.capacity());
        // SAFETY: the caller's duty. The new buckets start past the end of the old block.
        unsafe {
            let block = heap.resize_buffer(self.0.cast(), old_bytes, Self::bytes_for(capacity));
            let header = &mut *block.cast::<DictionaryHeader>();
            (header.buckets, header.mask) = (Self::empty_buckets(block, capacity), 2 * capacity as u32 - 1);
            header.unmoved.set(capacity as u32);
            Dictionary(block.cast())
        }
    }

    /// Moves the chains of the next few old buckets.
    #[cold]
    #[inline(never)]
    pub(super) fn move_some(self) {
        let unmoved = self.header().unmoved.get();
        let first = self.capacity() - unmoved as usize;
        // One link of every chain at a time: no branch depends on a chain's length, and the cache misses overlap.
        let (mut links, mut count) = ([0; MOVED_AT_ONCE as usize], 0);
        for index in first..first + links.len() {
            links[count] = self.old_bucket(index).get();
            prefetch(self.0 as usize + links[count] as usize);
            count += usize::from(links[count] != 0);
        }
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                links[count] = self.move_entry(links[index]);
                count += usize::from(links[count] != 0);
            }
        }
        self.header().unmoved.set(unmoved - MOVED_AT_ONCE);
    }

    /// The bucket for this hash, whether old or new.
    #[inline(always)]
    pub(super) fn chain<'d>(self, hash: u32) -> &'d Cell<u32> {
        let (unmoved, index) = (self.header().unmoved.get() as usize, hash as usize & (self.capacity() - 1));
        if unmoved == 0 || index < self.capacity() - unmoved { self.bucket(hash) } else { self.old_bucket(index) }
    }

    /// After a miss in the new buckets. Also moves chains, so that a dictionary which is only read gets quick again.
    #[cold]
    #[inline(never)]
    pub(super) fn second_chain(self, hash: u32) -> u32 {
        if self.header().unmoved.get() == VEILING || std::ptr::eq(self.chain(hash), self.bucket(hash)) {
            return 0;
        }
        if (hash as usize).is_multiple_of(MOVE_PERIOD) {
            self.move_some();
        }
        self.chain(hash).get()
    }

    /// For one that is among the unmoved.
    #[inline(always)]
    fn old_bucket<'d>(self, index: usize) -> &'d Cell<u32> {
        let buckets = self.0.wrapping_byte_add(Self::offset_of(self.capacity() / 2)).cast::<Cell<u32>>();
        // SAFETY: there are `capacity` old buckets there, and no entry has been written over this one.
        unsafe { &*buckets.add(index) }
    }

    /// Links the entry into its new chain, and gives the next of its old one.
    #[inline(always)]
    fn move_entry(self, offset: u32) -> u32 {
        let entry = self.entry_at(offset as usize);
        entry.data().next.replace(self.bucket(self.hash_of(entry)).replace(offset))
    }
}
