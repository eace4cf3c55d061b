//! The order of a table: the array ascending, then the other keys as they first came.
//!
//! A position counts the array's slots and then the fields or entries.

use super::{Table, flag, normalise};
use crate::heap::Gc;
use crate::meter::{Meter, is_costly_key};
use crate::value::{Slot, Value};

/// Leading nils that are worth remembering.
const LONG_SKIP: usize = 32;

impl Gc<Table> {
    /// The first pair at or after `position`, and the position after it.
    #[inline(always)]
    pub fn next_from(self, mut position: usize) -> Option<(usize, Value, Value)> {
        let capacity = self.capacity();
        while position < capacity {
            let item = self.array.get().at(position).get();
            position += 1;
            if !item.is_nil() {
                return Some((position, Value::from(position as i64), item));
            }
        }
        loop {
            let Some((key, slot)) = self.keyed_slot(position - capacity) else {
                return if self.has(flag::VEILED) { self.next_veiled(position) } else { None };
            };
            position += 1;
            if !slot.get().is_nil() {
                return Some((position, key, slot.get()));
            }
        }
    }

    /// Each pair, after the position that follows it.
    pub fn placed_pairs(self) -> impl Iterator<Item = (usize, Value, Value)> {
        std::iter::successors(self.next_from(0), move |(position, ..)| self.next_from(*position))
    }

    /// As `next_from`, for a program.
    #[inline(always)]
    pub fn next_charging(self, position: usize, meter: &mut Meter) -> Option<(usize, Value, Value)> {
        let found = self.next_from(position);
        let end = found.map_or_else(|| self.slot_count(), |(after, ..)| after);
        meter.charge_empty_slots(end.saturating_sub(position));
        found
    }

    /// The position after the last.
    #[inline]
    pub fn slot_count(self) -> usize {
        let table = self.contents();
        table.capacity() + table.dictionary().map_or_else(|| table.shape.get().len(), |entries| entries.used())
    }

    #[inline(always)]
    fn keyed_slot(self, index: usize) -> Option<(Value, Slot)> {
        match self.dictionary() {
            Some(dictionary) => dictionary.entries(index, usize::MAX).next().map(|entry| (entry.key(), entry.value())),
            None => {
                let shape = self.shape.get();
                (index < shape.len()).then(|| (shape.key(index).into(), self.fields.get().at(index)))
            }
        }
    }

    /// Where a traversal goes on after `key`. `None` if the key has no place in the table.
    pub fn position_after(self, key: Value, meter: &mut Meter) -> Option<usize> {
        if self.has(flag::VEILED) {
            return self.contents().position_after(key, meter);
        }
        if key.is_nil() {
            return Some(self.first_position(meter));
        }
        let key = normalise(key).ok()?;
        if let Some(integer) = key.as_integer().filter(|&integer| self.item_slot(integer).is_some()) {
            return Some(integer as usize);
        }
        let slot = self.find(key)?;
        let index = self.dictionary().map_or_else(|| slot.above(self.fields.get()), |entries| entries.index_of(slot));
        // The very key that the table holds is found at once, as it is by a loop's cursor.
        if is_costly_key(key) && self.keyed_slot(index).is_some_and(|(own, _)| own.bits() != key.bits()) {
            meter.charge_key(key);
        }
        Some(self.capacity() + index + 1)
    }

    /// As `position_after`, without a lookup if `cursor` is the answer.
    #[inline(always)]
    pub fn position_after_hinted(self, key: Value, cursor: usize, meter: &mut Meter) -> Option<usize> {
        let is_right = match cursor.checked_sub(self.capacity() + 1) {
            None => cursor > 0 && key.as_integer() == Some(cursor as i64),
            Some(index) => self.keyed_slot(index).is_some_and(|(k, _)| k.bits() == key.bits() && k.tag() == key.tag()),
        };
        if is_right { Some(cursor) } else { self.position_after(key, meter) }
    }

    /// Skips removed keys and remembers how many, so that draining a table from the front is linear.
    fn first_position(self, meter: &mut Meter) -> usize {
        let (array, capacity) = (self.array.get(), self.capacity());
        let known = if self.has(flag::SKIPS) { array.get().bits() as usize } else { 0 };
        let skip = known + array.at(known).values(capacity - known).take_while(|item| item.is_nil()).count();
        meter.charge_empty_slots(skip - known);
        if skip >= LONG_SKIP {
            array.set(Value::nil_with(skip as u64));
            self.set_flag(flag::SKIPS, true);
        }
        if skip < capacity { skip } else { capacity + self.dictionary().map_or(0, |entries| entries.first_live(meter)) }
    }

    /// The item at `index` is about to be filled.
    #[cold]
    pub(super) fn limit_skip(self, index: usize) {
        let first = self.array.get();
        first.set(Value::nil_with(first.get().bits().min(index as u64)));
        self.set_flag(flag::SKIPS, index > 0);
    }

    /// Visits every place outside the array, removed ones too.
    #[inline(always)]
    pub(super) fn for_each_keyed_slot(self, mut visit: impl FnMut(Value, Slot)) {
        match self.dictionary() {
            Some(dictionary) => dictionary.entries(0, usize::MAX).for_each(|entry| visit(entry.key(), entry.value())),
            None => (0..).map_while(|index| self.keyed_slot(index)).for_each(|(key, slot)| visit(key, slot)),
        }
    }

    /// Visits places `from..to` of the array and of the other keys, removed ones too. Tells whether either goes on.
    #[inline(always)]
    pub fn for_each_slot_in(self, from: usize, to: usize, mut visit: impl FnMut(Value, Slot)) -> bool {
        (from..to.min(self.capacity()))
            .for_each(|index| visit(Value::from(index as i64 + 1), self.array.get().at(index)));
        (from..to).map_while(|index| self.keyed_slot(index)).for_each(|(key, slot)| visit(key, slot));
        self.capacity() > to || self.keyed_slot(to).is_some()
    }
}
