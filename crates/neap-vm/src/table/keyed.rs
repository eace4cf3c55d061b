//! Stores into a table's dictionary, and when that is made, doubled, compacted or rebuilt.

use super::{Dictionary, HUGE, Table, dictionary, flag};
use crate::heap::{Gc, Heap};
use crate::meta::Event;
use crate::value::{Slot, Tag, Value};

/// The most places that a dictionary gets, beyond twice its keys, because they keep changing.
const CHURN_ROOM: usize = 256;

impl Gc<Table> {
    /// `key` is normalised, and has no place in the array.
    pub(super) fn set_in_dictionary(self, heap: &mut Heap, key: Value, value: Value) {
        if self.has(flag::VEILED) {
            return self.change_veiled(|contents| contents.set_in_dictionary(heap, key, value));
        }
        heap.barrier(self, value);
        if let Some(dictionary) = self.dictionary()
            && let Some(entry) = dictionary.find(key)
        {
            if !entry.value().get().is_nil() || value.is_nil() {
                return entry.value().set(value);
            }
            // A vacated long string may be collected at any time, so by T3 its place is never taken again.
            if key.tag() != Tag::String {
                heap.barrier(self, key);
                return dictionary.revive(entry.value(), value);
            }
            dictionary.unlink(entry);
        }
        if !value.is_nil() {
            self.insert(heap, key, value);
        }
    }

    /// Adds a key that has no place yet. The caller sees to the value's barrier.
    #[inline(always)]
    pub(super) fn insert(self, heap: &mut Heap, key: Value, value: Value) {
        heap.barrier(self, key);
        match self.dictionary().filter(|dictionary| !dictionary.is_full() && !dictionary.may_need_compaction()) {
            Some(dictionary) => dictionary.push(key, value),
            None => self.insert_after_making_room(heap, key, value),
        }
    }

    #[inline(never)]
    fn insert_after_making_room(self, heap: &mut Heap, key: Value, value: Value) {
        if self.dictionary().is_none() && self.shape.get().len() == 0 {
            self.before_rearranging(heap);
            let dictionary = Dictionary::new(heap, 1);
            self.adopt_dictionary(heap, dictionary);
            return dictionary.push(key, value);
        }
        if let Some(dictionary) = self.dictionary().filter(|dictionary| !dictionary.is_full()) {
            return self.compact_if_due(heap, dictionary).push(key, value);
        }
        if let Some(integer) = key.as_integer()
            && self.absorb_dense_keys(heap, integer)
        {
            return self.set_integer(heap, integer, value);
        }
        let dictionary = match self.dictionary().filter(|dictionary| dictionary.doubles_in_place()) {
            Some(huge) => self.double_dictionary(heap, huge),
            None => self.rebuild_dictionary(heap, 1),
        };
        if dictionary.is_full() { heap.refuse_growth() } else { dictionary.push(key, value) }
    }

    fn double_dictionary(self, heap: &mut Heap, dictionary: Dictionary) -> Dictionary {
        self.before_rearranging(heap);
        self.charge_growth(heap, dictionary.used() / 16);
        // SAFETY: it is replaced at once.
        let doubled = unsafe { dictionary.double(heap) };
        self.fields.set(Slot::new(doubled.raw().cast()));
        doubled
    }

    /// Gives the dictionary that it has afterwards, which has room.
    fn compact_if_due(self, heap: &mut Heap, dictionary: Dictionary) -> Dictionary {
        // The collector would miss a weak entry that moved behind it, and must not mark one.
        if !dictionary.is_compaction_due()
            || heap.weak_position(self).is_some_and(|at| dictionary.would_compact_past(at))
        {
            return dictionary;
        }
        self.before_rearranging(heap);
        self.charge_growth(heap, dictionary::COMPACTED_AT_ONCE / 2);
        let has_ended = dictionary.compact_some(|moved| {
            if self.has(flag::PARTLY_TRACED) {
                heap.mark_value(moved.key());
                heap.mark_value(moved.value().get());
            }
        });
        let is_mostly_empty = has_ended && dictionary.used() < HUGE.min(dictionary.room() / 4);
        if is_mostly_empty { self.rebuild_dictionary(heap, 1) } else { dictionary }
    }

    /// When a weak table grows, and by how much, depends on the collector. So that is free.
    #[inline(always)]
    pub(super) fn charge_growth(self, heap: &mut Heap, reductions: usize) {
        if !self.may_handle(Event::Mode) {
            heap.meter.charge(reductions);
        }
    }

    /// Moves the live keys outside the array to a new dictionary, with room for at least `extra` more.
    pub(super) fn rebuild_dictionary(self, heap: &mut Heap, extra: usize) -> Dictionary {
        self.before_rearranging(heap);
        heap.before_reordering(self);
        let mut live = 0;
        self.for_each_keyed_slot(|_, slot| live += usize::from(!slot.get().is_nil()));
        // A table that has lost keys will lose more, and should not be rebuilt again soon.
        let is_churning = self.dictionary().is_some_and(|old| old.used() > live + live / 8);
        let spare = if is_churning { live + (2 * live).min(CHURN_ROOM) } else { live / 4 };
        let dictionary = Dictionary::new(heap, live + spare + extra);
        self.for_each_keyed_slot(|key, slot| {
            if !slot.get().is_nil() {
                dictionary.push(key, slot.get());
            }
        });
        self.charge_growth(heap, live / 4);
        self.adopt_dictionary(heap, dictionary);
        dictionary
    }

    #[inline(always)]
    pub(super) fn adopt_dictionary(self, heap: &mut Heap, dictionary: Dictionary) {
        if self.dictionary().is_none() {
            // The shape kept the keys alive, and may not have been traced yet.
            heap.barrier_object(self, self.shape.get());
        }
        self.replace_fields(heap, Slot::new(dictionary.raw().cast()), flag::OWNS_FIELDS | flag::DICTIONARY);
        self.shape.set(heap.shapes.dictionary);
    }
}
