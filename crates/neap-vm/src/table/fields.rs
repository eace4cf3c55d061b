//! The values of a table that has a shape. They start in its cell, and move to a buffer when they outgrow that.

use super::{Dictionary, SPARE_ROOM, Table, flag};
use crate::heap::{Gc, Heap};
use crate::shape::{MAX_FIELDS, Shape};
use crate::value::{Slot, Value};

impl Gc<Table> {
    /// Moves to `shape`, whose parent is the current one. The caller sees to the value's barrier.
    #[inline]
    pub fn add_field(self, heap: &mut Heap, shape: Gc<Shape>, value: Value) {
        let index = shape.len() - 1;
        if index == usize::from(self.field_capacity.get()) {
            self.grow_fields(heap);
        }
        self.fields.get().at(index).set(value);
        self.shape.set(shape);
        heap.barrier_object(self, shape);
    }

    /// Gives a table that has never had a field the places for these, and room for `spare` more.
    pub fn reserve_fields(self, heap: &mut Heap, shape: Gc<Shape>, spare: usize) {
        if self.shape.get() == heap.empty_shape() {
            self.before_rearranging(heap);
            self.move_fields(heap, (shape.len() + spare).clamp(self.field_capacity.get().max(1).into(), MAX_FIELDS));
            self.fields.get().initialise(shape.len());
            self.event_bits.set(shape.event_bits);
            self.shape.set(shape);
            heap.barrier_object(self, shape);
        }
    }

    #[inline(never)]
    pub fn grow_fields(self, heap: &mut Heap) {
        self.move_fields(heap, (2 * usize::from(self.field_capacity.get())).clamp(SPARE_ROOM, MAX_FIELDS));
    }

    #[inline(always)]
    fn move_fields(self, heap: &mut Heap, capacity: usize) {
        let fields = Slot::new(heap.allocate_buffer(capacity * size_of::<Value>()).cast());
        self.fields.get().copy_down(fields, self.field_capacity.get().into());
        self.replace_fields(heap, fields, flag::OWNS_FIELDS);
        self.field_capacity.set(capacity as u8);
    }

    #[inline(always)]
    pub(super) fn replace_fields(self, heap: &mut Heap, fields: Slot, flags: u8) {
        if self.has(flag::OWNS_FIELDS) {
            // SAFETY: the flag says that `fields` is a buffer of this size, and it is replaced below.
            unsafe { heap.free_buffer(self.fields.get().pointer().cast(), self.field_bytes()) };
        }
        self.fields.set(fields);
        self.set_flag(flags, true);
    }

    #[inline(always)]
    pub(super) fn field_bytes(self) -> usize {
        self.dictionary().map_or(usize::from(self.field_capacity.get()) * size_of::<Value>(), Dictionary::bytes)
    }
}
