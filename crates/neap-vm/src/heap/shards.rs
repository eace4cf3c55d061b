//! A hash table made of many small ones, so that no insertion rehashes more than a few thousand items.
//!
//! Linear hashing picks the shard: they are split, and joined again, one at a time and in order.

use hashbrown::HashTable;

/// Items per shard above which one is split, and below which two are joined.
const SPLIT_LOAD: usize = 512;
const JOIN_LOAD: usize = 8;
/// Inside a shard, the low bits of a hash pick the bucket and the top seven are the tag.
const SHARD_SHIFT: u32 = 12;

pub struct Shards<T> {
    shards: Vec<HashTable<T>>,
    /// The least power of two that covers them, less one.
    mask: usize,
    len: usize,
}

impl<T> Default for Shards<T> {
    fn default() -> Shards<T> {
        Shards { shards: Vec::new(), mask: 0, len: 0 }
    }
}

impl<T> Shards<T> {
    #[inline(always)]
    fn index(&self, hash: u64) -> usize {
        let index = (hash >> SHARD_SHIFT) as usize & self.mask;
        std::hint::select_unpredictable(index < self.shards.len(), index, index & self.mask >> 1)
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, matches: impl FnMut(&T) -> bool) -> Option<&T> {
        self.shards.get(self.index(hash))?.find(hash, matches)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.shards.iter().flatten()
    }

    /// The item must not be there yet.
    #[inline(always)]
    pub fn insert(&mut self, hash: u64, item: T, hash_of: impl Fn(&T) -> u64) {
        if self.shards.is_empty() {
            std::hint::cold_path();
            self.shards = vec![HashTable::new()];
        }
        let index = self.index(hash);
        self.shards[index].insert_unique(hash, item, &hash_of);
        self.len += 1;
        if self.len > SPLIT_LOAD * self.shards.len() {
            self.split(hash_of);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, hash: u64, matches: impl FnMut(&T) -> bool, hash_of: impl Fn(&T) -> u64) -> Option<T> {
        let index = self.index(hash);
        let (item, _) = self.shards.get_mut(index)?.find_entry(hash, matches).ok()?.remove();
        self.len -= 1;
        if self.len < JOIN_LOAD * (self.shards.len() - 1) {
            self.join(hash_of);
        }
        Some(item)
    }

    #[cold]
    fn split(&mut self, hash_of: impl Fn(&T) -> u64) {
        let last = self.shards.len();
        self.mask = (last + 1).next_power_of_two() - 1;
        let half = || HashTable::with_capacity(SPLIT_LOAD);
        let whole = std::mem::replace(&mut self.shards[last & self.mask >> 1], half());
        self.shards.push(half());
        self.spread(whole, hash_of);
    }

    #[cold]
    fn join(&mut self, hash_of: impl Fn(&T) -> u64) {
        let last = self.shards.pop().expect("there are several");
        self.mask = self.shards.len().next_power_of_two() - 1;
        self.spread(last, hash_of);
    }

    fn spread(&mut self, items: HashTable<T>, hash_of: impl Fn(&T) -> u64) {
        // Hashing reads the objects. In a loop of its own, those reads overlap.
        let hashed: Vec<(u64, T)> = items.into_iter().map(|item| (hash_of(&item), item)).collect();
        for (hash, item) in hashed {
            let index = self.index(hash);
            self.shards[index].insert_unique(hash, item, &hash_of);
        }
    }
}
