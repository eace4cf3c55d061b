//! The values of weak keys that marking has not reached yet.
//!
//! Such a key bears the mark [`AWAITED`], so marking it finds its values with one lookup, and a chain of any length is
//! followed in one pass. The keys are in a linear hash table, which grows by one bucket at a time.

use super::list::List;
use super::{Gc, Header, Heap};

/// An unmarked object, which is the weak key of an unmarked value.
pub const AWAITED: u8 = 4;
/// What one entry counts for, in bytes of tracing.
pub const WORK_PER_VALUE: usize = 384;
/// No entry.
const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Entry {
    key: Gc<Header>,
    value: Gc<Header>,
    /// The next key in its bucket, and the next value of its key. Only a key's first entry is in a bucket.
    next_key: usize,
    next_value: usize,
}

#[derive(Default)]
pub struct Ephemerons {
    buckets: List<usize>,
    entries: List<Entry>,
    /// The entries of keys that have been marked.
    released: List<usize>,
}

impl Ephemerons {
    /// Objects that are near each other get buckets that are, since they tend to come up together.
    fn bucket(&self, key: Gc<Header>) -> usize {
        let (cell, mask) = (key.address() >> 4, self.buckets.len().next_power_of_two() - 1);
        let index = (cell ^ cell >> 2 ^ cell >> 12 ^ cell >> 22) & mask;
        if index < self.buckets.len() { index } else { index & mask >> 1 }
    }

    fn link(&mut self, index: usize) {
        let bucket = self.bucket(self.entries[index].key);
        self.entries[index].next_key = std::mem::replace(&mut self.buckets[bucket], index);
    }

    fn add_bucket(&mut self) {
        let last = self.buckets.len();
        self.buckets.push(NONE);
        let mut index = std::mem::replace(&mut self.buckets[last - (last + 1).next_power_of_two() / 2], NONE);
        while let Some(entry) = self.entries.get(index) {
            let moved = std::mem::replace(&mut index, entry.next_key);
            self.link(moved);
        }
    }

    /// For a key that has been awaited.
    fn find(&self, key: Gc<Header>) -> usize {
        let mut index = self.buckets[self.bucket(key)];
        while self.entries[index].key != key {
            index = self.entries[index].next_key;
        }
        index
    }

    /// Both are unmarked.
    pub fn add(&mut self, key: Gc<Header>, value: Gc<Header>) {
        let index = self.entries.len();
        self.entries.push(Entry { key, value, next_key: NONE, next_value: NONE });
        if key.mark.replace(AWAITED) == AWAITED {
            let first = self.find(key);
            self.entries[index].next_value = std::mem::replace(&mut self.entries[first].next_value, index);
        } else {
            self.add_bucket();
            self.link(index);
        }
    }

    #[cold]
    #[inline(never)]
    pub fn note_reached(&mut self, key: Gc<Header>) {
        self.released.push(self.find(key));
    }

    /// A value whose key has been marked.
    pub fn next_released(&mut self) -> Option<Gc<Header>> {
        let Entry { value, next_value, .. } = self.entries[self.released.pop()?];
        if next_value != NONE {
            self.released.push(next_value);
        }
        Some(value)
    }
}

impl Heap {
    /// The keys that are still awaited have died.
    pub(super) fn forget_ephemerons(&mut self) {
        let were_many = self.ephemerons.entries.is_well_filled();
        self.ephemerons.buckets.truncate(0);
        self.ephemerons.entries.truncate(0);
        // The next cycle is likely to need as much.
        if were_many {
            return;
        }
        self.discard_surplus(|heap| &mut heap.ephemerons.buckets);
        self.discard_surplus(|heap| &mut heap.ephemerons.entries);
        self.discard_surplus(|heap| &mut heap.ephemerons.released);
    }
}
