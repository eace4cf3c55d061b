//! The steps that read and write tables, with their inline caches.

use super::handlers::{computed_key, named_object};
use super::operators::apply;
use super::steps::Stepped;
use crate::Vm;
use crate::heap::Gc;
use crate::meta::{Applied, Event};
use crate::meter::is_costly_key;
use crate::shape::Shape;
use crate::site::{ADDS, LACKS, Pc, seen};
use crate::string::Str;
use crate::table::{Table, flag};
use crate::value::{Slot, Tag, Value};
use neap_compiler::bytecode::Op;

#[inline(always)]
pub fn name(base: Slot, pc: Pc) -> Gc<Str> {
    // SAFETY: the compiler and the verifier see to it that a name is a string. A check would cost the handlers a frame.
    unsafe { Gc::from_address(base.proto().constants.get().at(pc.operand()).get().bits() as usize) }
}

#[inline(always)]
fn fill_cache(vm: &mut Vm, base: Slot, pc: Pc, shape: Gc<Shape>, kind: u64, index: usize) {
    vm.note_evicted_shape(base, pc);
    vm.heap.barrier_object(base.proto(), shape);
    pc.cache.set(shape.address() as u64 | kind);
    pc.c.set(index as u8);
}

#[inline(always)]
pub fn get_named(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let (object, key) = (named_object(op, base, pc), name(base, pc));
    if op == Op::GetMethod {
        base.at(pc.a).at(2u8).set(object);
    }
    let (own, metatable) = match object.as_table() {
        Some(table) => (get_own(vm, base, pc, table, key), table.metatable.get()),
        None => {
            pc.see(if object.tag() == Tag::Userdata { seen::OTHER } else { seen::STRINGS });
            (Value::NIL, vm.metatable(object))
        }
    };
    let found = match metatable.filter(|metatable| own.is_nil() && metatable.may_have(Event::Index)) {
        Some(metatable) => {
            pc.see(seen::BEYOND);
            vm.heap.inherit(metatable, key).map(Slot::get)
        }
        None => (object.tag() == Tag::Table).then_some(own),
    };
    let Some(value) = found else { return index(vm, base, pc, object, key.into()) };
    if value.is_nil() {
        pc.see(seen::MISS);
    }
    base.at(pc.a).set(value);
    Ok(false)
}

#[inline(always)]
fn get_own(vm: &mut Vm, base: Slot, pc: Pc, table: Gc<Table>, key: Gc<Str>) -> Value {
    let shape = table.shape.get();
    if pc.cache.get() == shape.address() as u64 | LACKS {
        return Value::NIL;
    }
    if table.has(flag::DICTIONARY) {
        return find_entry(vm, base, pc, table, key).map_or(Value::NIL, Slot::get);
    }
    let index = shape.find(key);
    if pc.cached_shape() != Some(shape) {
        fill_cache(vm, base, pc, shape, if index.is_some() { 0 } else { LACKS }, index.unwrap_or(0));
    }
    pc.see(seen::HIT);
    index.map_or(Value::NIL, |index| table.fields.get().at(index).get())
}

/// Looks in a table that is a dictionary, and caches where the name is.
#[inline(always)]
fn find_entry(vm: &mut Vm, base: Slot, pc: Pc, table: Gc<Table>, key: Gc<Str>) -> Option<Slot> {
    pc.see(seen::HASHED);
    let (slot, dictionary) = (table.find_short(key)?, table.dictionary()?);
    if !table.has(flag::VEILED) {
        vm.note_evicted_shape(base, pc);
        pc.cache_entry(dictionary.index_of(slot));
    }
    Some(slot)
}

/// The place of the name's value, if it has one where the site last found it in a dictionary.
#[inline(always)]
pub fn cached_entry(base: Slot, pc: Pc, table: Gc<Table>) -> Option<Slot> {
    let index = pc.cached_entry()?;
    table.dictionary()?.find_at(index, name(base, pc)).filter(|slot| !slot.get().is_nil())
}

#[inline(never)]
fn index(vm: &mut Vm, base: Slot, pc: Pc, object: Value, key: Value) -> Stepped {
    let applied = vm.index(object, key);
    pc.see(if matches!(applied, Ok(Applied::Call(..))) { seen::META } else { seen::OTHER });
    apply(vm, base, pc, applied, &[pc.b])
}

#[inline(always)]
pub fn set_named(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let (object, value) = (named_object(op, base, pc), base.at(pc.a).get());
    let Some(table) = object.as_table() else { return assign(vm, base, pc, object, name(base, pc).into(), true) };
    let is_plain = !table.has(flag::GUARDED) && !table.may_handle(Event::NewIndex);
    if let Some(shape) = pc.cached_shape().filter(|_| pc.cache.get() & ADDS != 0)
        && shape.parent == Some(table.shape.get())
        && is_plain
        && !value.is_nil()
    {
        vm.heap.barrier(table, value);
        table.add_field(&mut vm.heap, shape, value);
        return Ok(false);
    }
    let (key, before) = (name(base, pc), table.shape.get());
    let had_value = !table.get_short(key).is_nil();
    if key.event_bit.get() != 0 || !is_plain && (!had_value || table.is_frozen()) {
        return assign(vm, base, pc, object, key.into(), true);
    }
    pc.see(if had_value { seen::HIT } else { seen::MISS });
    table.set_field(&mut vm.heap, key, value);
    let shape = table.shape.get();
    if table.has(flag::DICTIONARY) {
        find_entry(vm, base, pc, table, key);
    } else if let Some(index) = shape.find(key) {
        let kind = if shape == before { 0 } else { ADDS };
        if pc.cache.get() != shape.address() as u64 | kind {
            fill_cache(vm, base, pc, shape, kind, index);
        }
    } else {
        pc.see(seen::BEYOND);
    }
    Ok(false)
}

#[inline(never)]
fn assign(vm: &mut Vm, base: Slot, pc: Pc, object: Value, key: Value, is_name: bool) -> Stepped {
    let applied = vm.assign(object, key, base.at(pc.a).get(), is_name);
    vm.check_growth(base, pc)?;
    pc.see(if matches!(applied, Ok(Applied::Call(..))) { seen::META } else { seen::OTHER });
    apply(vm, base, pc, applied, &[pc.b])
}

#[inline(always)]
fn see_key(pc: Pc, table: Gc<Table>, key: Value) {
    match key.as_integer() {
        Some(key) if table.item_slot(key).is_some() => pc.see(seen::HIT),
        Some(key) if table.dictionary().is_none() || key as usize == table.capacity() + 1 => pc.see(seen::BEYOND),
        Some(_) => pc.see(seen::HASHED),
        None if key.tag() == Tag::Float => pc.see(seen::FLOAT_KEYS),
        None => pc.see(seen::STRINGS),
    }
}

#[inline(always)]
pub fn get_computed(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let (object, key) = (base.at(pc.b).get(), computed_key(op, base, pc));
    let Some(table) = object.as_table().filter(|_| !is_costly_key(key)) else {
        return index(vm, base, pc, object, key);
    };
    let value = table.get(key);
    see_key(pc, table, key);
    if value.is_nil() {
        if table.may_handle(Event::Index) {
            let Some(inherited) = vm.heap.find_through(table, key) else { return index(vm, base, pc, object, key) };
            pc.see(seen::OTHER);
            base.at(pc.a).set(inherited.get());
            return Ok(false);
        }
        pc.see(seen::MISS);
    }
    base.at(pc.a).set(value);
    Ok(false)
}

#[inline(always)]
pub fn set_computed(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let (object, key, value) = (base.at(pc.b).get(), computed_key(op, base, pc), base.at(pc.a).get());
    if let Some(table) = object.as_table().filter(|table| !table.may_handle(Event::NewIndex) && !is_costly_key(key)) {
        see_key(pc, table, key);
        let old = key.as_integer().and_then(|key| table.item_slot(key)).map(Slot::get);
        if old.is_none_or(Value::is_nil) || value.is_nil() {
            pc.see(seen::MISS);
        }
        if table.set(&mut vm.heap, key, value).is_ok() {
            return vm.check_growth(base, pc).map(|()| false);
        }
    }
    assign(vm, base, pc, object, key, false)
}
