//! A hash map that keeps its entries in insertion order, in one block.
//!
//! ```text
//! | DictionaryHeader | `capacity` entries | twice as many buckets |
//! ```
//! Buckets and chains hold byte offsets from the header, with zero for none. A removed entry keeps its key and has a
//! nil value, until the dictionary is rebuilt.

use crate::heap::{Gc, Heap};
use crate::string::Str;
use crate::value::{Slot, Tag, Value};
use std::cell::Cell;

/// Keeps offsets in 32 bits.
const MAX_CAPACITY: usize = 1 << 27;

#[repr(C)]
pub struct DictionaryHeader {
    pub buckets: *mut u32,
    /// The number of buckets, a power of two, less one.
    pub mask: u32,
    pub used: Cell<u32>,
    /// No live entry comes before this one.
    first: Cell<u32>,
    /// Removed ones included.
    integer_keys: Cell<u32>,
    seed: u64,
}

/// Starts like a `Value`, and uses its padding.
#[repr(C)]
pub struct EntryData {
    value_bits: Cell<u64>,
    value_tag: Cell<Tag>,
    pub key_tag: Cell<Tag>,
    pub next: Cell<u32>,
    pub key_bits: Cell<u64>,
}

#[derive(Clone, Copy)]
pub struct Entry(*mut EntryData);

impl Entry {
    #[inline(always)]
    fn data<'e>(self) -> &'e EntryData {
        // SAFETY: entries are only made for the used part of a live dictionary.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub fn key(self) -> Value {
        // SAFETY: they were stored from a value, and the collector kills the key before it frees the object.
        unsafe { Value::from_parts(self.data().key_tag.get(), self.data().key_bits.get()) }
    }

    #[inline(always)]
    pub fn value(self) -> Slot {
        Slot::new(self.0.cast())
    }

    pub fn kill(self) {
        self.data().key_tag.set(Tag::DeadKey);
        self.value().clear();
    }
}

#[derive(Clone, Copy)]
pub struct Dictionary(*mut DictionaryHeader);

impl Dictionary {
    /// It has less room than asked if that is past the limit.
    pub fn new(heap: &mut Heap, room: usize) -> Dictionary {
        let capacity = room.next_power_of_two().clamp(4, MAX_CAPACITY);
        let block = heap.allocate_buffer(Self::bytes_for(capacity));
        let (mask, seed) = (2 * capacity as u32 - 1, heap.strings.key_seed());
        // SAFETY: both writes are inside the block, which is sized for them.
        unsafe {
            let buckets = block.add(Self::offset_of(capacity)).cast::<u32>();
            buckets.write_bytes(0, 2 * capacity);
            let (used, first, integer_keys) = Default::default();
            block.cast::<DictionaryHeader>().write(DictionaryHeader { buckets, mask, used, first, integer_keys, seed });
        }
        Dictionary(block.cast())
    }

    /// # Safety
    /// `raw` must have come from a dictionary that is still alive.
    #[inline(always)]
    pub unsafe fn from_raw(raw: *mut DictionaryHeader) -> Dictionary {
        Dictionary(raw)
    }

    pub fn raw(self) -> *mut DictionaryHeader {
        self.0
    }

    #[inline(always)]
    fn header<'d>(self) -> &'d DictionaryHeader {
        // SAFETY: a `Dictionary` is dropped before its table replaces the block.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    fn offset_of(index: usize) -> usize {
        size_of::<DictionaryHeader>() + index * size_of::<EntryData>()
    }

    fn bytes_for(capacity: usize) -> usize {
        Self::offset_of(capacity) + 2 * capacity * size_of::<u32>()
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        self.header().mask as usize / 2 + 1
    }

    pub fn bytes(self) -> usize {
        Self::bytes_for(self.capacity())
    }

    #[inline(always)]
    pub fn used(self) -> usize {
        self.header().used.get() as usize
    }

    #[inline(always)]
    pub fn room(self) -> usize {
        self.capacity() - self.used()
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.room() == 0
    }

    pub fn integer_keys(self) -> usize {
        self.header().integer_keys.get() as usize
    }

    #[inline(always)]
    fn entry_at(self, offset: usize) -> Entry {
        Entry(self.0.wrapping_byte_add(offset).cast())
    }

    #[inline(always)]
    pub fn index_of(self, value: Slot) -> usize {
        (value.pointer() as usize - self.0 as usize - Self::offset_of(0)) / size_of::<EntryData>()
    }

    #[inline(always)]
    pub fn entries(self, from: usize, to: usize) -> impl Iterator<Item = Entry> {
        (from..to.min(self.used())).map(move |index| self.entry_at(Self::offset_of(index)))
    }

    /// The index of the first live entry, or `used`. Remembered, so that draining from the front is linear.
    #[inline]
    pub fn first_live(self) -> usize {
        let from = self.header().first.get() as usize;
        let first = from + self.entries(from, usize::MAX).take_while(|entry| entry.value().get().is_nil()).count();
        self.header().first.set(first as u32);
        first
    }

    #[inline(always)]
    fn hash_bits(self, bits: u64) -> u32 {
        let product = u128::from(bits ^ self.header().seed) * 0x9e37_79b9_7f4a_7c15;
        ((product >> 64) as u64 ^ product as u64 >> 32) as u32
    }

    #[inline(always)]
    fn hash(self, key: Value) -> u32 {
        key.as_string().map_or_else(|| self.hash_bits(key.bits()), Gc::key_hash)
    }

    #[inline(always)]
    fn bucket<'d>(self, hash: u32) -> &'d Cell<u32> {
        // SAFETY: the mask keeps the index among the buckets, which `new` zeroed.
        unsafe { &*self.header().buckets.add((hash & self.header().mask) as usize).cast() }
    }

    #[inline(always)]
    fn search(self, hash: u32, matches: impl Fn(Value) -> bool) -> Option<Entry> {
        let mut offset = self.bucket(hash).get();
        while offset != 0 {
            let entry = self.entry_at(offset as usize);
            if matches(entry.key()) {
                return Some(entry);
            }
            offset = entry.data().next.get();
        }
        None
    }

    #[inline(always)]
    pub fn find_short(self, key: Gc<Str>) -> Option<Entry> {
        self.search(key.hash.get(), |other| other.bits() == key.address() as u64 && other.tag() == Tag::String)
    }

    /// For a normalised key that is no string.
    #[inline(always)]
    pub fn find_plain(self, key: Value) -> Option<Entry> {
        self.search(self.hash_bits(key.bits()), |other| other.bits() == key.bits() && other.tag() == key.tag())
    }

    /// For any normalised key.
    #[inline]
    pub fn find(self, key: Value) -> Option<Entry> {
        match key.as_string() {
            Some(string) => self.search(string.key_hash(), |other| other.as_string().is_some_and(|s| s.equals(string))),
            None => self.find_plain(key),
        }
    }

    /// Appends a key that is not here. There must be room.
    #[inline(always)]
    pub fn push(self, key: Value, value: Value) {
        assert!(!self.is_full());
        let (header, offset) = (self.header(), Self::offset_of(self.used()));
        let entry = EntryData {
            value_bits: Cell::new(value.bits()),
            value_tag: Cell::new(value.tag()),
            key_tag: Cell::new(key.tag()),
            next: Cell::new(self.bucket(self.hash(key)).replace(offset as u32)),
            key_bits: Cell::new(key.bits()),
        };
        // SAFETY: there is room, as asserted.
        unsafe { self.entry_at(offset).0.write(entry) };
        header.used.update(|used| used + 1);
        header.integer_keys.update(|count| count + u32::from(key.tag() == Tag::Integer));
    }

    /// Stores into an entry that may have been removed.
    #[inline]
    pub fn revive(self, slot: Slot, value: Value) {
        self.header().first.update(|first| first.min(self.index_of(slot) as u32));
        slot.set(value);
    }

    /// Takes a removed entry out of its chain, so that its key can be added again at the end.
    pub fn unlink(self, entry: Entry) {
        let mut link = self.bucket(self.hash(entry.key()));
        while self.entry_at(link.get() as usize).0 != entry.0 {
            link = &self.entry_at(link.get() as usize).data().next;
        }
        link.set(entry.data().next.get());
        entry.kill();
    }
}
