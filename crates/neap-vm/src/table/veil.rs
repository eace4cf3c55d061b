//! Keeps dead objects in a weak table from being read while the collector clears it, over several steps.
//!
//! No fast path has a read barrier. So a veiled table shows them no array and an empty dictionary in which a miss is
//! not final, and they all fall to the slow paths. Those go on to the contents, and take a dead object for nil.

use super::{Dictionary, DictionaryHeader, Table, flag};
use crate::heap::{Gc, Heap, Weakness};
use crate::value::{Slot, Tag, Value};
use std::cell::Cell;
use std::rc::Rc;

/// The flags that describe the contents.
const CONTENTS: u8 = flag::OWNS_ARRAY | flag::OWNS_FIELDS | flag::DICTIONARY | flag::SKIPS;

#[repr(C)]
struct Veil {
    /// First, so that the table's `fields` lead here.
    dictionary: DictionaryHeader,
    buckets: [u32; 2],
    /// Marked, like the table, so stores into it have the barrier.
    contents: Table,
    weakness: Weakness,
    /// The last round of marking that has ended.
    ended_round: Rc<Cell<u8>>,
}

impl Veil {
    fn contents(&self) -> Gc<Table> {
        // SAFETY: a veil is lifted only in a collector step, so H1 covers it.
        unsafe { Gc::from_address(&raw const self.contents as usize) }
    }

    fn is_dead(&self, value: Value) -> bool {
        let is_unmarked = value.as_object().is_some_and(|object| !object.has_mark_of(&self.contents.header));
        is_unmarked && value.tag() != Tag::String && self.ended_round.get() >= self.weakness.round
    }
}

impl Table {
    fn take_contents(&self, from: &Table) {
        self.flags.set(self.flags.get() & !CONTENTS | from.flags.get() & CONTENTS);
        self.event_bits.set(from.event_bits.get());
        self.field_capacity.set(from.field_capacity.get());
        self.shape.set(from.shape.get());
        self.fields.set(from.fields.get());
        self.array.set(from.array.get());
        self.capacity.set(from.capacity.get());
        self.border.set(from.border.get());
    }
}

impl Gc<Table> {
    /// For a table that this cycle has traced.
    pub fn veil(self, heap: &mut Heap, weakness: Weakness, ended_round: Rc<Cell<u8>>) {
        self.before_rearranging(heap);
        let shape = heap.shapes.dictionary;
        let contents = Table { header: self.header.clone(), ..Table::new(shape, 0, 0, 0) };
        contents.take_contents(&self);
        contents.metatable.set(self.metatable.get());
        let dictionary = DictionaryHeader::veiling();
        let veil = Box::into_raw(Box::new(Veil { dictionary, buckets: [0; 2], contents, weakness, ended_round }));
        // SAFETY: it has just been made.
        unsafe { (*veil).dictionary.buckets = (&raw mut (*veil).buckets).cast() };
        self.set_flag(CONTENTS, false);
        self.set_flag(flag::DICTIONARY | flag::VEILED, true);
        self.shape.set(shape);
        self.fields.set(Slot::new(veil.cast()));
        self.capacity.set(0);
    }

    pub fn unveil(self) {
        if self.has(flag::VEILED) {
            // SAFETY: `veil` put the box there, and `take_contents` overwrites that pointer.
            let veil = unsafe { Box::from_raw(self.fields.get().pointer().cast::<Veil>()) };
            self.take_contents(&veil.contents);
            self.set_flag(flag::VEILED, false);
        }
    }

    #[inline(always)]
    fn as_veil<'v>(self) -> Option<&'v Veil> {
        // SAFETY: the flag says what `fields` points at.
        self.has(flag::VEILED)
            .then(|| unsafe { &*self.dictionary().map_or(std::ptr::null_mut(), Dictionary::raw).cast() })
    }

    /// The table itself, or what its veil hides.
    pub fn contents(self) -> Gc<Table> {
        self.as_veil().map_or(self, Veil::contents)
    }

    /// Restores T1 after the collector has cleared items.
    pub fn repair_cleared_border(self) {
        self.contents().lower_border();
        self.border.set(self.contents().border.get());
    }

    #[cold]
    #[inline(never)]
    pub(super) fn find_veiled(self, key: Value) -> Option<Slot> {
        let veil = self.as_veil()?;
        let slot = veil.contents().find(key)?;
        if veil.weakness.values && veil.is_dead(slot.get()) {
            slot.clear();
            self.repair_cleared_border();
        }
        Some(slot)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn next_veiled(self, mut position: usize) -> Option<(usize, Value, Value)> {
        let veil = self.as_veil()?;
        loop {
            let (after, key, value) = veil.contents().next_from(position)?;
            if !(veil.is_dead(key) || veil.weakness.values && veil.is_dead(value)) {
                return Some((after, key, value));
            }
            position = after;
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn change_veiled(self, change: impl FnOnce(Gc<Table>)) {
        let contents = self.contents();
        change(contents);
        self.border.set(contents.border.get());
        self.event_bits.set(contents.event_bits.get());
    }
}
