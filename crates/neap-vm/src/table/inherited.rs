//! A cache of lookups through `__index` chains, by metatable and name.
//!
//! An entry points at the place that held the value, so overwriting a method needs no notice. Every table on the way
//! is marked as watched, and rearranging one of those forgets the whole cache by moving to a new epoch.

use super::{Table, flag};
use crate::heap::{Gc, Heap};
use crate::meta::Event;
use crate::string::Str;
use crate::value::{Slot, Value};

const MAX_ENTRIES: usize = 1024;
/// Longer chains are walked every time.
const MAX_CHAIN: usize = 32;
const _: () = assert!(MAX_CHAIN <= crate::meta::FREE_LINKS);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InheritedEntry {
    pub metatable: usize,
    pub key: usize,
    pub epoch: u64,
    /// [`Slot::absent`] if no table in the chain has the key.
    pub slot: Slot,
}

const _: () = assert!(size_of::<InheritedEntry>() == 32);

const UNUSED: InheritedEntry = InheritedEntry { metatable: 0, key: 0, epoch: 0, slot: Slot::NULL };

pub struct Inherited {
    /// Where `entries` starts, for compiled code.
    pub first: *const InheritedEntry,
    /// Picks an entry's byte offset out of [`Inherited::mix`].
    pub offset_mask: usize,
    pub epoch: u64,
    entries: Vec<InheritedEntry>,
    collisions: usize,
}

impl Default for Inherited {
    fn default() -> Inherited {
        Inherited { first: const { &UNUSED }, offset_mask: 0, epoch: 1, entries: Vec::new(), collisions: 0 }
    }
}

impl Inherited {
    #[inline(always)]
    fn mix(metatable: Gc<Table>, key: Gc<Str>) -> usize {
        (metatable.address() << 1) ^ key.hash.get() as usize
    }

    #[inline(always)]
    fn index(&self, metatable: Gc<Table>, key: Gc<Str>) -> usize {
        (Self::mix(metatable, key) & self.offset_mask) / size_of::<InheritedEntry>()
    }

    pub fn forget(&mut self) {
        self.epoch += 1;
    }

    /// The cached place of `key` for an object with this metatable and no such key of its own.
    #[inline(always)]
    pub fn get(&self, metatable: Gc<Table>, key: Gc<Str>) -> Option<Slot> {
        let entry = self.entries.get(self.index(metatable, key))?;
        let is_hit = entry.metatable == metatable.address() && entry.key == key.address() && entry.epoch == self.epoch;
        (is_hit && (!entry.slot.get().is_nil() || entry.slot == Slot::absent())).then_some(entry.slot)
    }

    fn insert(&mut self, metatable: Gc<Table>, key: Gc<Str>, slot: Slot) {
        if self.entries.is_empty() {
            self.entries = vec![UNUSED];
        }
        self.collisions += usize::from(self.entries[self.index(metatable, key)].epoch == self.epoch);
        if self.collisions > self.entries.len() && self.entries.len() < MAX_ENTRIES {
            self.entries = vec![UNUSED; 4 * self.entries.len()];
            self.offset_mask = (self.entries.len() - 1) * size_of::<InheritedEntry>();
            self.collisions = 0;
        }
        let index = self.index(metatable, key);
        self.entries[index] =
            InheritedEntry { metatable: metatable.address(), key: key.address(), epoch: self.epoch, slot };
        self.first = self.entries.as_ptr();
    }
}

impl Heap {
    /// Finds a short string through a chain of `__index` tables. `None` if the chain holds anything but tables, or
    /// a veiled one.
    #[inline(always)]
    pub fn inherit(&mut self, metatable: Gc<Table>, key: Gc<Str>) -> Option<Slot> {
        self.inherited.get(metatable, key).or_else(|| self.walk_chain(metatable, key))
    }

    /// Where a key that is not charged for gets its value, through a short chain of `__index` tables. Computed keys
    /// mostly go through chains that keep changing, such as scopes, so this caches nothing.
    #[inline(always)]
    pub fn find_through(&self, mut table: Gc<Table>, key: Value) -> Option<Slot> {
        for _ in 0..MAX_CHAIN {
            if let Some(slot) = table.find(key).filter(|slot| !slot.get().is_nil()) {
                return Some(slot);
            }
            let Some(metatable) = table.metatable.get() else { return Some(Slot::absent()) };
            let handler = self.metamethod(metatable, Event::Index);
            if handler.is_nil() {
                return Some(Slot::absent());
            }
            table = handler.as_table()?;
        }
        None
    }

    #[inline(never)]
    fn walk_chain(&mut self, first: Gc<Table>, key: Gc<Str>) -> Option<Slot> {
        let mut metatable = Some(first);
        for _ in 0..MAX_CHAIN {
            if metatable.is_some_and(|metatable| metatable.has(flag::VEILED)) {
                return None;
            }
            let handler = metatable.map_or(Value::NIL, |metatable| {
                metatable.set_flag(flag::WATCHED, true);
                self.metamethod(metatable, Event::Index)
            });
            let slot = if handler.is_nil() {
                Slot::absent()
            } else {
                let table = handler.as_table().filter(|table| !table.has(flag::VEILED))?;
                table.set_flag(flag::WATCHED, true);
                metatable = table.metatable.get();
                let Some(slot) = table.find_short(key).filter(|slot| !slot.get().is_nil()) else { continue };
                slot
            };
            self.inherited.insert(first, key, slot);
            return Some(slot);
        }
        None
    }
}
