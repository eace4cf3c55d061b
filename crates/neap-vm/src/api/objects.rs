//! Making strings, tables, closures and userdata, and raw access to them.

use super::value::handle;
use super::{Call, Draft, MAX_STRING, Native, Result, Str, Value};
use crate::heap::Gc;
use crate::meta::{Event, number_to_string};
use std::any::Any;
use std::cell::RefMut;

handle!(Table, crate::table::Table);
handle!(Userdata, crate::userdata::Userdata);

/// The most items that a new table gets room for, whatever is asked.
const MAX_PRESIZE: usize = 1 << 24;

impl<'h> Call<'h> {
    /// Charges nothing: the caller does, for all of its work.
    #[inline(always)]
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Str<'h> {
        Str::new(self.vm.heap.string(bytes.as_ref()))
    }

    /// These bytes of `whole` as a string, if they need not be copied.
    #[inline(always)]
    pub fn share(&mut self, whole: Str<'h>, range: std::ops::Range<usize>) -> Option<Str<'h>> {
        self.vm.heap.share(whole.raw, range).map(Str::new)
    }

    /// The parts joined, with one copy. They must add up to `len`.
    #[inline]
    pub fn join<'p>(&mut self, len: usize, parts: impl IntoIterator<Item = &'p [u8]>) -> Result<Str<'h>> {
        if self.may_allocate(len) { Ok(Str::new(self.vm.heap.join(len, parts))) } else { Err(self.memory_error()) }
    }

    /// Leaves the draft empty. Copies no more than [`Draft::MAX_REUSED`] bytes.
    #[inline]
    pub fn finish_string(&mut self, draft: &mut Draft) -> Result<Str<'h>> {
        if draft.len() > MAX_STRING {
            Err(self.memory_error())
        } else {
            Ok(Str::new(self.vm.heap.string_from_draft(draft)))
        }
    }

    /// The memory limit would refuse a longer one, whatever else the heap held.
    pub fn longest_string(&self) -> usize {
        self.vm.heap.limit.bytes.min(MAX_STRING)
    }

    /// A string as it is, or a number's text.
    #[inline]
    pub fn coerce_to_string(&mut self, value: Value<'h>) -> Option<Str<'h>> {
        value.as_string().or_else(|| Some(Str::new(number_to_string(&mut self.vm.heap, value.as_number()?))))
    }

    /// An empty table with room for this many named fields and items.
    #[inline]
    pub fn table(&mut self, fields: usize, items: usize) -> Table<'h> {
        Table::new(self.vm.heap.table(fields, items.min(MAX_PRESIZE)))
    }

    /// A table of built-ins, with room for `spare` more fields.
    pub fn table_of(&mut self, natives: &'static [Native], spare: usize) -> Table<'h> {
        let table = self.table(natives.len() + spare, 0);
        table.register(self, natives);
        table
    }

    /// The metatable of one kind of object.
    pub fn class(&mut self, name: &str, methods: &'static [Native], metamethods: &'static [Native]) -> Table<'h> {
        let (metatable, methods, name) = (self.table_of(metamethods, 2), self.table_of(methods, 0), self.string(name));
        metatable.set_field(self, "__index", methods);
        metatable.set_field(self, "__name", name);
        metatable
    }

    /// A table of the frame's values from `first` on, as `{...}` would make it.
    pub fn pack(&mut self, first: usize) -> Table<'h> {
        let count = self.len().saturating_sub(first);
        let table = self.table(1, count);
        table.raw.set_list(&mut self.vm.heap, 0, self.base.at(first), count);
        table
    }

    /// A built-in with values of its own, which it finds with [`Call::upvalue`].
    pub fn closure<const N: usize>(&mut self, native: &'static Native, upvalues: [Value<'h>; N]) -> Value<'h> {
        Value::new(self.vm.heap.native_closure(native, &upvalues.map(|value| value.raw)).into())
    }

    /// Nil if the running built-in has no such upvalue.
    #[inline]
    pub fn upvalue(&self, index: u8) -> Value<'h> {
        self.upvalues([index])[0]
    }

    #[inline(always)]
    pub fn upvalues<const N: usize>(&self, indices: [u8; N]) -> [Value<'h>; N] {
        let closure = self.frame().function().as_native_closure();
        indices.map(|index| match closure {
            Some(closure) if index < closure.count => Value::new(closure.upvalues().at(index).get()),
            _ => Value::NIL,
        })
    }

    #[inline]
    pub fn set_upvalue(&mut self, index: u8, value: impl Into<Value<'h>>) {
        let closure = self.frame().function().as_native_closure().filter(|closure| index < closure.count);
        let (closure, value) = (closure.expect("the built-in has that upvalue"), value.into().raw);
        closure.upvalues().at(index).set(value);
        self.vm.heap.barrier(closure, value);
    }

    /// `data` is dropped when the userdata is collected. It has room for `values` Lua values.
    pub fn userdata<T: Any + Send>(&mut self, data: T, values: u16) -> Userdata<'h> {
        Userdata::new(self.vm.heap.userdata(Box::new(data), values))
    }

    #[inline(always)]
    pub fn metatable(&self, value: Value<'h>) -> Option<Table<'h>> {
        self.vm.metatable(value.raw).map(Table::new)
    }

    /// For anything but a table or a userdata, sets the metatable of its whole type.
    #[inline]
    pub fn set_metatable(&mut self, value: impl Into<Value<'h>>, metatable: Option<Table<'h>>) {
        self.vm.set_metatable(value.into().raw, metatable.map(|metatable| metatable.raw));
    }

    /// Raises for a frozen table. Needed before a change that cannot raise by itself.
    #[inline(always)]
    pub fn check_not_frozen(&mut self, value: impl Into<Value<'h>>) -> Result<()> {
        let is_frozen = value.into().as_table().is_some_and(Table::is_frozen);
        if is_frozen { Err(self.error(crate::table::BadKey::Frozen.message())) } else { Ok(()) }
    }

    /// Nil if there is none.
    #[inline(always)]
    pub fn metamethod(&self, value: Value<'h>, event: Event) -> Value<'h> {
        Value::new(self.vm.metamethod(value.raw, event))
    }
}

/// None of these looks at metatables.
impl<'h> Table<'h> {
    #[inline(always)]
    pub fn get(self, key: impl Into<Value<'h>>) -> Value<'h> {
        Value::new(self.raw.get(key.into().raw))
    }

    #[inline(always)]
    pub fn get_item(self, key: i64) -> Value<'h> {
        Value::new(self.raw.get_integer(key))
    }

    pub fn get_field(self, call: &mut Call<'h>, name: &str) -> Value<'h> {
        self.get(call.string(name))
    }

    #[inline]
    pub fn set(self, call: &mut Call<'h>, key: impl Into<Value<'h>>, value: impl Into<Value<'h>>) -> Result<()> {
        self.raw.set(&mut call.vm.heap, key.into().raw, value.into().raw).map_err(|bad| {
            let message = call.string(bad.message());
            call.raise(message)
        })
    }

    #[inline(always)]
    pub fn set_item(self, call: &mut Call<'h>, key: i64, value: impl Into<Value<'h>>) {
        self.raw.set_integer(&mut call.vm.heap, key, value.into().raw);
    }

    /// For a name that the library chose, so that tables with the same names share a shape.
    pub fn set_field(self, call: &mut Call<'h>, name: &'static str, value: impl Into<Value<'h>>) {
        let name = call.string(name).raw;
        assert!(name.is_short());
        self.raw.set_field(&mut call.vm.heap, name, value.into().raw);
    }

    /// Adds each built-in under the last part of its name.
    pub fn register(self, call: &mut Call<'h>, natives: &'static [Native]) {
        natives.iter().for_each(|native| self.register_one(call, native));
    }

    /// Fixes the order of these distinct, short names in a new table, whenever they come to be set.
    pub fn reserve_names<'n>(self, call: &mut Call<'h>, names: impl IntoIterator<Item = &'n str>, spare: usize) {
        let heap = &mut call.vm.heap;
        let shape = names.into_iter().fold(heap.empty_shape(), |shape, name| {
            let name = heap.string(name.as_bytes());
            assert!(name.is_short() && shape.find(name).is_none() && shape.len() < crate::shape::MAX_FIELDS);
            heap.extend_shape(shape, name)
        });
        self.raw.reserve_fields(heap, shape, spare);
    }

    pub fn register_one(self, call: &mut Call<'h>, native: &'static Native) {
        self.set_field(call, native.field_name(), native);
    }

    /// Then [`Table::set`] raises, and the other stores do nothing.
    #[inline(always)]
    pub fn is_frozen(self) -> bool {
        self.raw.is_frozen()
    }

    pub fn set_frozen(self, call: &mut Call<'h>, is_frozen: bool) {
        self.raw.set_frozen(&mut call.vm.heap, is_frozen);
    }

    /// `#`
    #[inline(always)]
    pub fn border(self) -> usize {
        self.raw.len()
    }

    /// False if its metatable certainly has no such metamethod. Quick, for choosing a raw path.
    #[inline(always)]
    pub fn may_handle(self, event: Event) -> bool {
        self.raw.may_handle(event)
    }

    /// Copies `count` items from key `from` to key `to`, overlapping or not, if all of them lie in the array part.
    #[must_use]
    #[inline]
    pub fn move_items(self, call: &mut Call<'h>, from: i64, to: i64, count: usize) -> bool {
        self.raw.move_items(&mut call.vm.heap, from, to, count)
    }

    /// In the order of `next`.
    pub fn pairs(self) -> impl Iterator<Item = (Value<'h>, Value<'h>)> {
        self.placed_pairs().map(|(_, key, value)| (key, value))
    }

    /// The same, each after the position from which [`Table::next_from`] finds it.
    pub fn placed_pairs(self) -> impl Iterator<Item = (usize, Value<'h>, Value<'h>)> {
        self.raw.placed_pairs().map(|(after, key, value)| (after - 1, Value::new(key), Value::new(value)))
    }
}

impl<'h> Userdata<'h> {
    /// `None` if it holds another type, or is borrowed already.
    #[inline]
    pub fn borrow<T: Any>(self) -> Option<RefMut<'h, T>> {
        // SAFETY: by A1 the userdata outlives `'h`.
        let data = unsafe { &*std::ptr::from_ref(&self.raw.data) };
        RefMut::filter_map(data.try_borrow_mut().ok()?, |data| data.downcast_mut()).ok()
    }

    pub fn value(self, index: usize) -> Option<Value<'h>> {
        (index < self.raw.count.into()).then(|| Value::new(self.raw.values().at(index).get()))
    }

    /// False if it has no room for that value.
    pub fn set_value(self, call: &mut Call<'h>, index: usize, value: Value<'h>) -> bool {
        let has_room = index < self.raw.count.into();
        if has_room {
            self.raw.values().at(index).set(value.raw);
            call.vm.heap.barrier(self.raw, value.raw);
        }
        has_room
    }

    pub fn owned_bytes(self) -> usize {
        self.raw.owned_bytes.get()
    }

    /// Declares how much memory it holds outside the heap, so that the collector keeps pace.
    pub fn set_owned_bytes(self, call: &mut Call<'h>, bytes: usize) {
        let before = self.raw.owned_bytes.replace(bytes);
        call.vm.heap.note_freed(before.saturating_sub(bytes));
        call.vm.heap.note_allocated(bytes.saturating_sub(before));
    }
}
