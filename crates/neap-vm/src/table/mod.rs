//! Tables: an array part, and either a shape with its fields or a dictionary.
//!
//! T1. `border` is a border: its item is not nil, or it is zero, and the next item is nil. So `#` is one load.
//! T2. The key `capacity + 1` is never in the dictionary. So a sequence is wholly in the array, however it was filled.
//! T3. Which part holds a key, the order of keys, and `border` depend only on the operations done to the table.
//! T4. Overwriting a value with another, neither nil, needs only the barrier, unless the key names a metamethod.
//!
//! ```text
//! | Table | room for `inline` values: the first fields, then the first items |
//! ```

mod array;
mod dictionary;
mod fields;
mod frozen;
mod inherited;
mod iterate;
mod keyed;
#[cfg(test)]
mod tests;
mod veil;

pub use dictionary::{Dictionary, DictionaryHeader, EntryData, KEY_MULTIPLIER, kill_entry};
pub use inherited::{Inherited, InheritedEntry};

use crate::heap::{Gc, Header, Heap, Kind};
use crate::meta::Event;
use crate::shape::{MAX_FIELDS, Shape};
use crate::string::Str;
use crate::value::{Slot, Tag, Value};
use neap_compiler::number::float_to_integer;
use std::cell::Cell;

pub mod flag {
    pub const OWNS_ARRAY: u8 = 1;
    pub const OWNS_FIELDS: u8 = 2;
    pub const DICTIONARY: u8 = 4;
    /// A cached lookup went through this table.
    pub const WATCHED: u8 = 8;
    /// The nil in the first item remembers how many nils lead the array.
    pub const SKIPS: u8 = 16;
    pub const FINALIZABLE: u8 = 32;
    /// The collector has traced some of its pieces.
    pub const PARTLY_TRACED: u8 = 64;
    /// It looks like an empty dictionary, while the collector clears its real contents.
    pub const VEILED: u8 = 128;
    /// With any of these, only this module may fill a nil slot.
    pub const GUARDED: u8 = WATCHED | SKIPS;
}

/// Values that `{}` has room for, whichever part asks first.
pub const SPARE_ROOM: usize = 4;

/// From this many places on, an array or a dictionary that looks full grows without being gone through.
const HUGE: usize = 1 << 14;
/// How many places are looked at to tell.
const SAMPLE: usize = 128;

#[repr(C)]
pub struct Table {
    header: Header,
    pub flags: Cell<u8>,
    /// The [`Event::bit`] of each metamethod that has ever been a key here.
    pub event_bits: Cell<u8>,
    pub inline: u8,
    pub field_capacity: Cell<u8>,
    pub shape: Cell<Gc<Shape>>,
    /// The values of the shape's fields, or the dictionary.
    pub fields: Cell<Slot>,
    pub metatable: Cell<Option<Gc<Table>>>,
    pub array: Cell<Slot>,
    /// Every slot of the array up to here holds a value, if only nil.
    pub capacity: Cell<u32>,
    pub border: Cell<u32>,
}

const _: () = assert!(size_of::<Table>() == 48);

impl Table {
    #[inline(always)]
    fn new(shape: Gc<Shape>, inline: usize, field_room: usize, item_room: usize) -> Table {
        Table {
            header: Header::new(Kind::Table),
            flags: Cell::new(0),
            event_bits: Cell::new(shape.event_bits),
            inline: inline as u8,
            field_capacity: Cell::new(field_room as u8),
            shape: Cell::new(shape),
            fields: Cell::new(Slot::NULL),
            metatable: Cell::new(None),
            array: Cell::new(Slot::NULL),
            capacity: Cell::new(item_room as u32),
            border: Cell::new(0),
        }
    }
}

/// Why a store cannot be made.
#[derive(Clone, Copy, Debug)]
pub enum BadKey {
    Nil,
    NaN,
    Frozen,
}

impl BadKey {
    pub fn message(self) -> &'static str {
        match self {
            BadKey::Nil => "table index is nil",
            BadKey::NaN => "table index is NaN",
            BadKey::Frozen => "attempt to modify a frozen table",
        }
    }
}

/// How a constructor's table is laid out in its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableLayout {
    pub field_room: usize,
    /// Zero if the array is allocated apart.
    pub item_room: usize,
    pub items: usize,
}

impl TableLayout {
    pub const NO_ROOM: TableLayout = TableLayout { field_room: 0, item_room: 0, items: 0 };
    pub const MAX_INLINE: usize = (crate::heap::MAX_CELL - size_of::<Table>()) / size_of::<Value>();

    #[inline(always)]
    pub fn new(fields: usize, items: usize) -> TableLayout {
        let field_room = if fields == 0 && items == 0 { SPARE_ROOM } else { fields.min(Self::MAX_INLINE) };
        TableLayout { field_room, item_room: if field_room + items <= Self::MAX_INLINE { items } else { 0 }, items }
    }
}

impl Heap {
    /// A table is at its limit. The store is not made, and its maker raises an error, or else the next check does.
    #[cold]
    fn refuse_growth(&mut self) {
        self.has_refused_growth = true;
        self.meter.trap_after(0);
    }

    pub fn table(&mut self, fields: usize, items: usize) -> Gc<Table> {
        self.table_with(TableLayout::new(fields, items), self.empty_shape(), Slot::NULL, 0)
    }

    /// A table whose fields, and then whose first `items` items, are the values at `values`.
    #[inline(always)]
    pub fn table_with(&mut self, layout: TableLayout, shape: Gc<Shape>, values: Slot, items: usize) -> Gc<Table> {
        let inline = layout.field_room + layout.item_room;
        let table = Table::new(shape, inline, layout.field_room, layout.item_room);
        let table = self.allocate(table, inline * size_of::<Value>());
        let room = Slot::new(table.trailing());
        table.fields.set(room);
        table.array.set(room.at(layout.field_room));
        values.copy_down(room, shape.len());
        if layout.items > 0 {
            if layout.item_room == 0 {
                table.resize_array(self, layout.items);
            } else {
                table.array.get().clear_range(items, layout.item_room);
            }
            values.at(shape.len()).copy_down(table.array.get(), items);
            table.set_constructed_border(items);
        }
        table
    }
}

impl Gc<Table> {
    #[inline(always)]
    pub fn has(self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn set_flag(self, flags: u8, on: bool) {
        self.flags.set(if on { self.flags.get() | flags } else { self.flags.get() & !flags });
    }

    #[inline(always)]
    pub fn may_have(self, event: Event) -> bool {
        self.event_bits.get() & event.bit() != 0
    }

    /// Whether its metatable might handle `event`.
    #[inline(always)]
    pub fn may_handle(self, event: Event) -> bool {
        self.metatable.get().is_some_and(|metatable| metatable.may_have(event))
    }

    #[inline(always)]
    pub fn dictionary(self) -> Option<Dictionary> {
        // SAFETY: the flag says what `fields` points at.
        self.has(flag::DICTIONARY).then(|| unsafe { Dictionary::from_raw(self.fields.get().pointer().cast()) })
    }

    /// Where the value of a short string is, if the key has a place.
    #[inline(always)]
    pub fn find_short(self, key: Gc<Str>) -> Option<Slot> {
        match self.dictionary() {
            Some(dictionary) => self.slot_of(dictionary.find_short(key), key.into()),
            None => self.shape.get().find(key).map(|index| self.fields.get().at(index)),
        }
    }

    #[inline(always)]
    pub fn find_integer(self, key: i64) -> Option<Slot> {
        self.item_slot(key).or_else(|| self.slot_of(self.dictionary()?.find_plain(key.into()), key.into()))
    }

    /// Finishes a lookup in the dictionary.
    #[inline(always)]
    fn slot_of(self, found: Option<dictionary::Entry>, key: Value) -> Option<Slot> {
        match found {
            None if self.has(flag::VEILED) => self.find_veiled(key),
            _ => found.map(dictionary::Entry::value),
        }
    }

    #[inline(always)]
    pub fn find(self, key: Value) -> Option<Slot> {
        if let Some(string) = key.as_string().filter(|string| string.is_short()) {
            return self.find_short(string);
        }
        if let Some(integer) = key.as_integer() {
            return self.find_integer(integer);
        }
        self.find_other(key)
    }

    #[inline(never)]
    fn find_other(self, key: Value) -> Option<Slot> {
        let key = normalise(key).ok()?;
        match key.as_integer() {
            Some(integer) => self.find_integer(integer),
            None => self.slot_of(self.dictionary()?.find(key), key),
        }
    }

    #[inline(always)]
    pub fn get(self, key: Value) -> Value {
        self.find(key).map_or(Value::NIL, Slot::get)
    }

    #[inline(always)]
    pub fn get_short(self, key: Gc<Str>) -> Value {
        self.find_short(key).map_or(Value::NIL, Slot::get)
    }

    #[inline(always)]
    pub fn get_integer(self, key: i64) -> Value {
        self.find_integer(key).map_or(Value::NIL, Slot::get)
    }

    /// Stores under a computed key.
    #[inline]
    pub fn set(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), BadKey> {
        if self.is_frozen() {
            return Err(BadKey::Frozen);
        }
        let key = if key.tag() >= Tag::String { key } else { normalise(key)? };
        if let Some(integer) = key.as_integer() {
            self.set_integer(heap, integer, value);
        } else if let Some(string) = key.as_string().filter(|string| string.is_short()) {
            self.set_short(heap, string, value, false);
        } else {
            self.set_in_dictionary(heap, key, value);
        }
        Ok(())
    }

    /// Stores under a short string that is a name in a program, and so may extend the shape. A frozen table ignores it.
    #[inline]
    pub fn set_field(self, heap: &mut Heap, key: Gc<Str>, value: Value) {
        if !self.is_frozen() {
            self.set_short(heap, key, value, true);
        }
    }

    #[inline(always)]
    fn set_short(self, heap: &mut Heap, key: Gc<Str>, value: Value, is_name: bool) {
        let slot = self.find_short(key);
        heap.barrier(self, value);
        if let Some(slot) = slot.filter(|slot| !slot.get().is_nil() && key.event_bit.get() == 0) {
            return slot.set(value);
        }
        // Many constructors set their class's `__index` again for each object, which must not empty the caches.
        let is_same = |old: Value| old.tag() == Tag::Table && value.tag() == Tag::Table && old.bits() == value.bits();
        if slot.map_or(value.is_nil(), |slot| is_same(slot.get())) {
            return;
        }
        if self.has(flag::VEILED) {
            return self.set_short_veiled(heap, key, value, is_name);
        }
        self.event_bits.set(self.event_bits.get() | key.event_bit.get());
        self.before_rearranging(heap);
        match (slot, self.dictionary()) {
            (Some(slot), None) => slot.set(value),
            (Some(slot), Some(dictionary)) => dictionary.revive(slot, value),
            (None, None) if is_name && self.shape.get().len() < MAX_FIELDS => {
                let shape = heap.extend_shape(self.shape.get(), key);
                self.add_field(heap, shape, value);
            }
            (None, _) => self.insert(heap, key.into(), value),
        }
    }

    #[cold]
    #[inline(never)]
    fn set_short_veiled(self, heap: &mut Heap, key: Gc<Str>, value: Value, is_name: bool) {
        self.change_veiled(|contents| contents.set_short(heap, key, value, is_name));
    }

    /// Call before a key appears, a value moves or a metamethod changes.
    #[inline(always)]
    fn before_rearranging(self, heap: &mut Heap) {
        if self.has(flag::WATCHED) {
            heap.inherited.forget();
            self.set_flag(flag::WATCHED, self.is_frozen());
        }
    }

    pub fn set_metatable(self, heap: &mut Heap, metatable: Option<Gc<Table>>) {
        self.before_rearranging(heap);
        self.metatable.set(metatable);
        let Some(metatable) = metatable else { return };
        heap.barrier_object(self, metatable);
        if !self.has(flag::FINALIZABLE) && !heap.metamethod(metatable, Event::Gc).is_nil() {
            self.set_flag(flag::FINALIZABLE, true);
            heap.register_finalizable(self.into());
        }
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let mut bytes = size_of::<Table>() + usize::from(self.inline) * size_of::<Value>();
        if self.has(flag::OWNS_ARRAY) {
            bytes += self.capacity() * size_of::<Value>();
        }
        if self.has(flag::OWNS_FIELDS) {
            bytes += self.field_bytes();
        }
        bytes
    }

    /// # Safety
    /// Nothing may use the table again.
    #[inline(always)]
    pub unsafe fn release(self, heap: &mut Heap) {
        if self.has(flag::OWNS_ARRAY | flag::OWNS_FIELDS) {
            self.replace_fields(heap, Slot::NULL, 0);
            self.replace_array(heap, Slot::NULL);
        }
    }
}

/// Places spread over `0..len` with no period, so that a sample of a huge table stands for all of it.
fn sample(len: usize) -> impl Iterator<Item = usize> {
    (1..=SAMPLE as u32).map(move |index| ((u64::from(index.wrapping_mul(0x9e37_79b9)) * len as u64) >> 32) as usize)
}

/// Gives each key one form: floats with integer values become integers, and booleans lose their stray bits.
#[inline(always)]
fn normalise(key: Value) -> Result<Value, BadKey> {
    match key.as_float() {
        Some(float) if float.is_nan() => Err(BadKey::NaN),
        Some(float) => Ok(float_to_integer(float).map_or(key, Value::from)),
        None if key.is_nil() => Err(BadKey::Nil),
        None if key.tag() <= Tag::True => Ok(key.is_truthy().into()),
        None => Ok(key),
    }
}
