//! A hash map that keeps its entries in insertion order, in one block.
//!
//! ```text
//! | DictionaryHeader | `capacity` entries | twice as many buckets |
//! ```
//! Buckets and chains hold byte offsets from the header, with zero for none. A removed entry keeps its key and has a
//! nil value, until the dictionary is rebuilt or, if it is huge, compacted.
//!
//! Rebuilding a huge one would be a long pause, so that has [`doubling`] and [`compaction`], which go in pieces.

mod compaction;
mod doubling;

pub use compaction::COMPACTED_AT_ONCE;

use super::{HUGE, sample};
use crate::heap::{Gc, HUGE_BUFFER, Heap};
use crate::meter::Meter;
use crate::string::Str;
use crate::value::{Slot, Tag, Value};
use std::cell::Cell;

pub const KEY_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Keeps offsets in 32 bits.
pub(super) const MAX_CAPACITY: usize = 1 << 27;
/// Pushes, or lookups in old buckets, for each piece of a doubling or a compaction.
const MOVE_PERIOD: usize = 16;
/// In the bits of a dead key: they hold the hash of the string that it was.
const HOLDS_HASH: u64 = 1 << 63;
/// In `unmoved`: this is the empty dictionary of a veiled table.
const VEILING: u32 = u32::MAX;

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
    /// Unless this is zero, a miss is not final.
    pub unmoved: Cell<u32>,
    pub seed: u32,
}

impl DictionaryHeader {
    fn new(buckets: *mut u32, capacity: usize, seed: u32) -> DictionaryHeader {
        let (used, first, integer_keys, unmoved) = Default::default();
        DictionaryHeader { buckets, mask: 2 * capacity as u32 - 1, used, first, integer_keys, unmoved, seed }
    }

    /// The caller gives it two empty buckets.
    pub(super) fn veiling() -> DictionaryHeader {
        DictionaryHeader { unmoved: Cell::new(VEILING), ..DictionaryHeader::new(std::ptr::null_mut(), 1, 0) }
    }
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
        if let Some(string) = self.key().as_string() {
            self.data().key_bits.set(HOLDS_HASH | u64::from(string.key_hash()));
        }
        self.data().key_tag.set(Tag::DeadKey);
        self.value().clear();
    }
}

/// For the slot of a key that is an object and no short string, which only a dictionary can hold.
pub fn kill_entry(value: Slot) {
    Entry(value.pointer().cast()).kill();
}

#[derive(Clone, Copy)]
pub struct Dictionary(*mut DictionaryHeader);

impl Dictionary {
    /// It has less room than asked if that is past the limit.
    #[inline(always)]
    pub fn new(heap: &mut Heap, room: usize) -> Dictionary {
        let capacity = room.next_power_of_two().clamp(4, MAX_CAPACITY);
        let block = heap.allocate_buffer(Self::bytes_for(capacity));
        // SAFETY: both writes are inside the block, which is sized for them.
        unsafe {
            let buckets = Self::empty_buckets(block, capacity);
            block.cast::<DictionaryHeader>().write(DictionaryHeader::new(
                buckets,
                capacity,
                heap.strings.key_seed() as u32,
            ));
        }
        Dictionary(block.cast())
    }

    /// # Safety
    /// `block` is a buffer for `capacity` entries, in which the place of the buckets is new.
    #[inline(always)]
    unsafe fn empty_buckets(block: *mut u8, capacity: usize) -> *mut u32 {
        let buckets = block.wrapping_add(Self::offset_of(capacity)).cast::<u32>();
        if Self::bytes_for(capacity) < HUGE_BUFFER {
            // SAFETY: the caller's duty.
            unsafe { buckets.cast::<u8>().write_bytes(0, Self::bytes_for(capacity) - Self::offset_of(capacity)) };
        }
        buckets
    }

    /// For a huge one.
    pub fn sample(self) -> impl Iterator<Item = Entry> {
        sample(self.used()).map(move |index| self.entry_at(Self::offset_of(index)))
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

    #[inline(always)]
    fn bytes_for(capacity: usize) -> usize {
        let compaction = if capacity >= HUGE { size_of::<compaction::Compaction>() } else { 0 };
        Self::offset_of(capacity) + 2 * capacity * size_of::<u32>() + compaction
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

    /// The value's place, if the entry with this index has this key, which is a short string.
    #[inline(always)]
    pub fn find_at(self, index: usize, key: Gc<Str>) -> Option<Slot> {
        let entry = (index < self.used()).then(|| self.entry_at(Self::offset_of(index)))?;
        (entry.key().as_string() == Some(key)).then(|| entry.value())
    }

    /// The index of the first live entry, or `used`. Remembered, so that draining from the front is linear.
    #[inline]
    pub fn first_live(self, meter: &mut Meter) -> usize {
        let from = self.header().first.get() as usize;
        let first = from + self.entries(from, usize::MAX).take_while(|entry| entry.value().get().is_nil()).count();
        self.header().first.set(first as u32);
        meter.charge_empty_slots(first - from);
        first
    }

    #[inline(always)]
    fn hash_bits(self, bits: u64) -> u32 {
        // Compiled code does the same. A run of close keys goes to a run of buckets, with no collisions among them.
        let product =
            u128::from((bits >> 4) ^ (u64::from(self.header().seed) * 0x1_0000_0001)) * u128::from(KEY_MULTIPLIER);
        ((product >> 64) as u64 ^ product as u64 >> 32).wrapping_add(bits) as u32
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
        let (mut offset, mut is_second) = (self.bucket(hash).get(), false);
        loop {
            while offset != 0 {
                let entry = self.entry_at(offset as usize);
                if matches(entry.key()) {
                    return Some(entry);
                }
                offset = entry.data().next.get();
            }
            if self.header().unmoved.get() == 0 || is_second {
                return None;
            }
            (offset, is_second) = (self.second_chain(hash), true);
        }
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
        if self.header().unmoved.get() != 0 && self.used().is_multiple_of(MOVE_PERIOD) {
            self.move_some();
        }
        let (header, offset) = (self.header(), Self::offset_of(self.used()));
        let entry = EntryData {
            value_bits: Cell::new(value.bits()),
            value_tag: Cell::new(value.tag()),
            key_tag: Cell::new(key.tag()),
            next: Cell::new(self.chain(self.hash(key)).replace(offset as u32)),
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
        self.redirect(entry, entry.data().next.get());
        entry.kill();
    }

    /// Makes the link that leads to the entry, if there is one, lead to `offset` instead.
    #[inline(always)]
    fn redirect(self, entry: Entry, offset: u32) {
        let mut link = self.chain(self.hash_of(entry));
        while link.get() != 0 {
            let linked = self.entry_at(link.get() as usize);
            if linked.0 == entry.0 {
                return link.set(offset);
            }
            link = &linked.data().next;
        }
    }

    /// A dead key still has the hash that it had.
    #[inline(always)]
    fn hash_of(self, entry: Entry) -> u32 {
        let key = entry.key();
        if key.tag() == Tag::DeadKey && key.bits() & HOLDS_HASH != 0 { key.bits() as u32 } else { self.hash(key) }
    }
}
