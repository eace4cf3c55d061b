//! The array part of a table, and which integer keys belong in it.

use super::dictionary::Entry;
use super::{Dictionary, HUGE, SAMPLE, SPARE_ROOM, Table, flag, sample};
use crate::heap::{Gc, HUGE_BUFFER, Heap, make_resident};
use crate::meter::BYTES_PER_REDUCTION;
use crate::value::{Slot, Value};

/// An array this long takes 8 GiB.
const MAX_CAPACITY: usize = 1 << 29;
/// From this capacity on, the memory limit is asked before an array doubles.
const LONG: usize = 1024;
/// Up to this capacity, a loop clears an array sooner than a call of memset.
const FEW: usize = 8;
/// An array with fewer than one value in this many slots does not grow.
const SPARSENESS: usize = 4;
/// A full array that is a mapping grows by this many slots, whose pages it takes at once. Doubling would leave each page
/// to two faults, as a slot is read before it is written.
const STRIDE: usize = 8 << 10;

impl Gc<Table> {
    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.capacity.get() as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.border.get() as usize
    }

    #[inline(always)]
    pub fn item_slot(self, key: i64) -> Option<Slot> {
        let index = (key as usize).wrapping_sub(1);
        (index < self.capacity()).then(|| self.array.get().at(index))
    }

    #[inline(always)]
    fn has_item(self, key: usize) -> bool {
        self.item_slot(key as i64).is_some_and(|slot| !slot.get().is_nil())
    }

    #[inline(always)]
    pub fn set_integer(self, heap: &mut Heap, key: i64, value: Value) {
        let Some(slot) = self.item_slot(key) else { return self.set_outside_array(heap, key, value) };
        heap.barrier(self, value);
        match (slot.get().is_nil(), value.is_nil()) {
            (false, false) => slot.set(value),
            (true, true) => {}
            (true, false) => {
                if self.has(flag::SKIPS) {
                    self.limit_skip(key as usize - 1);
                }
                slot.set(value);
                if key as usize == self.len() + 1 {
                    self.advance_border();
                }
            }
            (false, true) => {
                slot.clear();
                if key as usize == self.len() {
                    self.retreat_border();
                }
            }
        }
    }

    /// Moves the border for a value that is about to go in the array's slot for `key`, if that is all that it takes.
    #[inline(always)]
    pub fn prepare_append(self, key: i64) -> bool {
        let appends = key as usize == self.len() + 1 && !self.has(flag::GUARDED) && !self.has_item(key as usize + 1);
        if appends {
            self.border.set(key as u32);
        }
        appends
    }

    #[inline(always)]
    fn advance_border(self) {
        let mut border = self.len();
        while self.has_item(border + 1) {
            border += 1;
        }
        self.border.set(border as u32);
    }

    #[inline(always)]
    fn retreat_border(self) {
        let mut border = self.len().min(self.capacity());
        while border > 0 && !self.has_item(border) {
            border -= 1;
        }
        self.border.set(border as u32);
    }

    /// Restores T1 after items have changed in bulk.
    pub fn repair_border(self) {
        self.set_flag(flag::SKIPS, false);
        self.retreat_border();
        self.advance_border();
    }

    /// Restores T1 after items have been removed, in logarithmic time.
    pub(super) fn lower_border(self) {
        if self.is_frozen() {
            self.lower_frozen_border();
        } else if self.len() > 0 && !self.has_item(self.len()) {
            self.border.set(self.border_below(self.len()) as u32);
        }
    }

    /// Picks the border that stock Lua finds in a constructor of `count` items, which programs have come to rely on.
    #[inline(always)]
    pub fn set_constructed_border(self, count: usize) {
        let border = if count == 0 || self.has_item(count) { count } else { self.border_below(count) };
        self.border.set(border as u32);
    }

    #[inline(never)]
    fn border_below(self, mut absent: usize) -> usize {
        if self.has_item(absent - 1) {
            return absent - 1;
        }
        let mut present = 0;
        while absent - present > 1 {
            let middle = present.midpoint(absent);
            *(if self.has_item(middle) { &mut present } else { &mut absent }) = middle;
        }
        present
    }

    /// Stores `count` values as the items after the first `before`, as a constructor does.
    pub fn set_list(self, heap: &mut Heap, before: usize, values: Slot, count: usize) {
        if self.has(flag::VEILED) {
            return self.change_veiled(|contents| contents.set_list(heap, before, values, count));
        }
        let end = before + count;
        if before > self.capacity() || self.is_frozen() {
            // Only a hand-made binary chunk does either.
            return (before..end).zip(values.values(count)).for_each(|(i, v)| self.set_integer(heap, i as i64 + 1, v));
        }
        if end > self.capacity() {
            self.grow_array(heap, end);
        }
        let to = self.array.get().at(before);
        if count > FEW {
            values.copy_to(to, count)
        } else {
            values.copy_down(to, count)
        }
        if heap.needs_barrier(self) {
            heap.mark_values(values, count);
        }
        self.set_constructed_border(end);
        if end == self.capacity() && !self.has(flag::SKIPS | flag::DICTIONARY) {
            return;
        }
        self.repair_border();
        self.restore_reach(heap);
    }

    #[inline(never)]
    fn set_outside_array(self, heap: &mut Heap, key: i64, value: Value) {
        let capacity = self.capacity();
        // A sparse array, or a queue whose indices have moved on, takes this way for every store.
        if let Some(dictionary) = self.dictionary().filter(|_| !self.has(flag::WATCHED | flag::VEILED)) {
            match dictionary.find_plain(key.into()).map(|entry| entry.value()) {
                Some(slot) if !slot.get().is_nil() => {
                    heap.barrier(self, value);
                    return slot.set(value);
                }
                None if !value.is_nil() && key as usize != capacity + 1 => {
                    heap.barrier(self, value);
                    return self.insert(heap, key.into(), value);
                }
                _ => {}
            }
        }
        let appends = key as usize == capacity + 1 && self.len() == capacity && !value.is_nil();
        if !appends || capacity >= LONG || self.has(flag::DICTIONARY | flag::SKIPS) || !self.is_dense() {
            return self.set_outside_array_slowly(heap, key, value);
        }
        self.resize_array_inline(heap, (2 * capacity).max(SPARE_ROOM));
        self.array.get().at(capacity).set(value);
        self.border.set(key as u32);
        heap.barrier(self, value);
    }

    #[inline(never)]
    fn set_outside_array_slowly(self, heap: &mut Heap, key: i64, value: Value) {
        if self.is_frozen() {
            return;
        }
        if self.has(flag::VEILED) {
            return self.change_veiled(|contents| contents.set_integer(heap, key, value));
        }
        if key as usize != self.capacity() + 1 || value.is_nil() {
            return self.set_in_dictionary(heap, key.into(), value);
        }
        let more = if self.grows_in_strides() { STRIDE } else { 2 * self.capacity() };
        if self.capacity() >= MAX_CAPACITY || self.capacity() >= LONG && heap.refuses(more * size_of::<Value>()) {
            heap.refuse_growth();
        } else if self.grow_if_dense(heap) {
            self.set_integer(heap, key, value);
            self.restore_reach(heap);
        } else {
            self.set_in_dictionary(heap, key.into(), value);
        }
    }

    /// Restores T2 after the array has grown.
    pub(super) fn restore_reach(self, heap: &mut Heap) {
        while self.dictionary().is_some() && !self.get_integer(self.capacity() as i64 + 1).is_nil() {
            if heap.has_refused_growth || self.capacity() >= MAX_CAPACITY {
                return heap.refuse_growth();
            }
            self.grow_if_dense(heap);
        }
    }

    fn count_items(self) -> usize {
        self.array.get().values(self.capacity()).filter(|item| !item.is_nil()).count()
    }

    #[inline(always)]
    fn is_dense(self) -> bool {
        let capacity = self.capacity();
        let wanted = capacity.div_ceil(SPARSENESS);
        let items = self.array.get().values(capacity).rev();
        let looks_dense = capacity >= HUGE && self.items_in_sample() > SAMPLE / 2;
        capacity <= SPARE_ROOM || looks_dense || items.filter(|item| !item.is_nil()).nth(wanted - 1).is_some()
    }

    fn grows_in_strides(self) -> bool {
        let capacity = self.capacity();
        (HUGE_BUFFER / size_of::<Value>()..=MAX_CAPACITY - STRIDE).contains(&capacity)
            && self.len() == capacity
            && self.dictionary().is_none_or(|dictionary| dictionary.integer_keys() == 0)
            && self.items_in_sample() > SAMPLE / 2
    }

    /// Lengthens the array, or else cuts it back to its first gap.
    fn grow_if_dense(self, heap: &mut Heap) -> bool {
        let capacity = self.capacity();
        if self.grows_in_strides() {
            self.resize_array(heap, capacity + STRIDE);
            make_resident(self.array.get().at(capacity).pointer().addr(), STRIDE * size_of::<Value>());
            return true;
        }
        let is_dense = self.is_dense();
        if is_dense {
            self.grow_array(heap, (2 * capacity).clamp(SPARE_ROOM, MAX_CAPACITY));
        } else {
            self.shrink_array(heap);
        }
        is_dense
    }

    fn shrink_array(self, heap: &mut Heap) {
        let kept = (0..).find(|&index| !self.has_item(index + 1)).expect("the array ends");
        let evicted = self.count_items() - kept;
        let dictionary = match self.dictionary().filter(|dictionary| dictionary.room() > evicted) {
            Some(dictionary) => dictionary,
            None => self.rebuild_dictionary(heap, evicted + 1),
        };
        if dictionary.room() <= evicted {
            return heap.refuse_growth();
        }
        heap.before_reordering(self);
        for (key, item) in (1..).zip(self.array.get().values(self.capacity())).skip(kept) {
            if item.is_nil() {
                continue;
            }
            match dictionary.find_plain(Value::from(key)) {
                Some(entry) => dictionary.revive(entry.value(), item),
                None => dictionary.push(Value::from(key), item),
            }
        }
        self.resize_array(heap, kept);
        self.repair_border();
    }

    /// Takes from the dictionary the keys that now fit.
    fn grow_array(self, heap: &mut Heap, capacity: usize) {
        let old = self.capacity();
        self.resize_array(heap, capacity);
        let Some(dictionary) = self.dictionary().filter(|dictionary| dictionary.integer_keys() > 0) else { return };
        heap.before_reordering(self);
        let absorb = |entry: Entry| {
            let slot = entry.key().as_integer().filter(|&key| key > old as i64).and_then(|key| self.item_slot(key));
            if let Some(slot) = slot {
                slot.set(entry.value().get());
                entry.value().clear();
            }
        };
        if dictionary.used() < capacity - old {
            dictionary.entries(0, usize::MAX).for_each(absorb);
        } else {
            (old + 1..=capacity).filter_map(|key| dictionary.find_plain(Value::from(key as i64))).for_each(absorb);
        }
        self.repair_border();
    }

    /// Before a full dictionary grows for the key `new`: extends the array if that would leave it dense, and tells
    /// whether it did.
    pub(super) fn absorb_dense_keys(self, heap: &mut Heap, new: i64) -> bool {
        let Some(size) = self.dictionary().and_then(|dictionary| self.size_to_absorb(dictionary, new)) else {
            return false;
        };
        self.grow_array(heap, size);
        self.restore_reach(heap);
        self.rebuild_dictionary(heap, 1);
        true
    }

    fn size_to_absorb(self, dictionary: Dictionary, new: i64) -> Option<usize> {
        let (capacity, used) = (self.capacity(), dictionary.used());
        // A huge array with gaps doubles as soon as a few keys lie just past it, while they are quick to move.
        if (HUGE..=MAX_CAPACITY / 2).contains(&capacity)
            && (SPARE_ROOM..HUGE).contains(&dictionary.integer_keys())
            && (capacity..=2 * capacity).contains(&(new as usize))
            && self.items_in_sample() > SAMPLE / (SPARSENESS + 1)
        {
            return Some(2 * capacity);
        }
        // Counting a long array for a few keys would make churn in the dictionary quadratic.
        if dictionary.integer_keys() * SPARSENESS < capacity {
            return None;
        }
        // A guess may spare going through a huge dictionary.
        if used >= HUGE {
            dense_size(capacity + 1, integers_of(dictionary.sample()), used / SAMPLE)
                .filter(|&size| size > capacity)?;
        }
        let keys = integers_of(dictionary.entries(0, usize::MAX)).chain([new]);
        dense_size(self.count_items(), keys, 1).filter(|&size| size > capacity)
    }

    fn items_in_sample(self) -> usize {
        sample(self.capacity()).filter(|index| self.has_item(index + 1)).count()
    }

    #[inline(never)]
    pub(super) fn resize_array(self, heap: &mut Heap, capacity: usize) {
        self.resize_array_inline(heap, capacity);
    }

    #[inline(always)]
    fn resize_array_inline(self, heap: &mut Heap, capacity: usize) {
        let (old, bytes) = (self.capacity(), capacity * size_of::<Value>());
        let is_extended = old * size_of::<Value>() >= HUGE_BUFFER && capacity > old;
        self.charge_growth(
            heap,
            if is_extended { bytes - old * size_of::<Value>() } else { bytes } / BYTES_PER_REDUCTION,
        );
        let room = usize::from(self.field_capacity.get());
        let room_is_unused = !self.has(flag::OWNS_FIELDS) && self.shape.get().len() == 0;
        if old == 0 && room_is_unused && capacity <= room {
            self.field_capacity.set(0);
            self.array.set(self.fields.get());
        } else if capacity == 0 {
            self.replace_array(heap, Slot::NULL);
        } else if self.has(flag::OWNS_ARRAY) {
            // SAFETY: the flag says that `array` is a buffer of this size, and it is replaced at once.
            let array =
                unsafe { heap.resize_buffer(self.array.get().pointer().cast(), old * size_of::<Value>(), bytes) };
            self.array.set(Slot::new(array.cast()));
        } else {
            let array = Slot::new(heap.allocate_buffer(bytes).cast());
            self.array.get().copy_down(array, old.min(capacity));
            self.array.set(array);
            self.set_flag(flag::OWNS_ARRAY, true);
        }
        if capacity <= FEW {
            self.array.get().clear_range(old, capacity);
        } else if capacity > old && bytes < HUGE_BUFFER {
            self.array.get().at(old).initialise(capacity - old);
        }
        self.capacity.set(capacity as u32);
    }

    #[inline(always)]
    pub(super) fn replace_array(self, heap: &mut Heap, array: Slot) {
        if self.has(flag::OWNS_ARRAY) {
            // SAFETY: the flag says that `array` is a buffer of this size, and it is replaced below.
            unsafe { heap.free_buffer(self.array.get().pointer().cast(), self.capacity() * size_of::<Value>()) };
        }
        self.set_flag(flag::OWNS_ARRAY, false);
        self.array.set(array);
    }

    /// Copies `count` items from key `from` to key `to`, if both ranges lie in the array.
    pub fn move_items(self, heap: &mut Heap, from: i64, to: i64, count: usize) -> bool {
        let fits = |key: i64| key >= 1 && (key as usize - 1).saturating_add(count) <= self.capacity();
        if !fits(from) || !fits(to) || self.has(flag::VEILED) || self.is_frozen() {
            return false;
        }
        let (source, target) = (self.array.get().at(from as usize - 1), self.array.get().at(to as usize - 1));
        source.copy_to(target, count);
        if heap.needs_barrier(self) {
            heap.mark_values(target, count);
        }
        self.repair_border();
        true
    }
}

fn integers_of(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = i64> {
    entries.filter(|entry| !entry.value().get().is_nil()).filter_map(|entry| entry.key().as_integer())
}

/// The largest array that would be dense with these items and keys, of which each stands for `weight`.
fn dense_size(mut items: usize, keys: impl Iterator<Item = i64>, weight: usize) -> Option<usize> {
    let mut by_magnitude = [0usize; MAX_CAPACITY.ilog2() as usize + 1];
    for key in keys.filter(|key| (1..=MAX_CAPACITY as i64).contains(key)) {
        by_magnitude[(key as usize).next_power_of_two().ilog2() as usize] += weight;
    }
    let mut best = None;
    for (magnitude, keys) in by_magnitude.into_iter().enumerate() {
        items += keys;
        if keys > 0 && items * SPARSENESS > 1 << magnitude {
            best = Some(1 << magnitude);
        }
    }
    best
}
