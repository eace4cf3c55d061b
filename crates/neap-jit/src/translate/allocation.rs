//! Table constructors. A new table is only a description, until something needs its address.

use super::calls::Arguments;
use super::{Emitted, Translator};
use crate::emit::{Address, WORD_BYTES};
use crate::state::{Fact, Place, Top, Types, Val, VirtualTable};
use cranelift_codegen::ir::Value;
use neap_compiler::Constant;
use neap_compiler::bytecode::MULTI;
use neap_vm::tier::Names;
use neap_vm::tier::abi::{self, CELL_ALIGN, Event, Helper, TableLayout, Tag, VALUE_BYTES, offset, table_flag};
use std::rc::Rc;

fn cell_bytes(layout: TableLayout) -> i32 {
    offset::TABLE_INLINE + (layout.field_room + layout.item_room) as i32 * VALUE_BYTES
}

pub fn event_bit(name: &[u8]) -> u8 {
    let events = if name.starts_with(b"__") { Event::ALL } else { &[] };
    events.iter().find(|event| event.name().as_bytes() == name).map_or(0, |event| event.bit())
}

impl Translator<'_, '_> {
    pub(super) fn new_table(&mut self) -> Emitted<Val> {
        let (op, function) = (self.op(), self.function());
        let layout = abi::table_layout(op, function);
        if layout.item_room != layout.items {
            self.step()?;
            self.reload(self.slot(op.a), Types::TABLE);
            return Ok(self.get(op.a));
        }
        let last = self.slot(op.a) + usize::from(op.b + op.c);
        if op.c > 0 && self.state.cell(last - 1).types().has(Tag::Nil) {
            let item = self.get_slot(last - 1);
            self.guessing(|this| this.expect_present(item))?;
        }
        let mut fields: Vec<Val> = (self.slot(op.a)..last).map(|slot| self.get_allocated(slot)).collect();
        let items = fields.split_off(op.b.into());
        let names =
            function.templates[op.k as usize].fields.iter().map(|&name| match &function.constants[name as usize] {
                Constant::String(bytes) => &**bytes,
                _ => unreachable!("a verified template"),
            });
        let (id, shape) = (self.fresh_number(), self.shape_link(&Names::new(names)));
        self.state.virtuals.push((id, Rc::new(VirtualTable { layout, shape, fields, items, metatable: None })));
        self.state.removed += cell_bytes(layout) as u32;
        Ok(Val::Virtual(id))
    }

    pub(super) fn get_allocated(&mut self, slot: usize) -> Val {
        let value = self.get_slot(slot);
        self.allocated(value)
    }

    /// The value itself, or for a virtual table the real one that takes its place everywhere.
    pub(super) fn allocated(&mut self, value: Val) -> Val {
        let Val::Virtual(id) = value else { return value };
        let description = self.state.virtual_table(id);
        let VirtualTable { layout, shape, ref fields, ref items, metatable } = *description;
        let table = self.allocate_cell(cell_bytes(layout));
        let (first_field, at) = (Address(table, offset::TABLE_INLINE), |offset| Address(table, offset));
        let first_item = first_field.plus(layout.field_room as i32 * VALUE_BYTES);
        let event_bits = self.names(shape).iter().fold(0, |bits, name| bits | event_bit(name));
        let header = [
            (0, self.emit.word(abi::table_header(layout, event_bits) as i64)),
            (offset::TABLE_SHAPE, self.load_link(shape)),
            (offset::TABLE_FIELDS, self.emit.pointer(first_field)),
            (offset::TABLE_METATABLE, self.bits_of(metatable.unwrap_or(Val::NIL))),
            (offset::TABLE_ARRAY, self.emit.pointer(first_item)),
            (offset::TABLE_CAPACITY, self.emit.word((items.len() << 32 | layout.item_room) as i64)),
        ];
        header.into_iter().for_each(|(offset, word)| self.emit.store(at(offset), word));
        let items = items.iter().copied().chain(std::iter::repeat(Val::NIL)).take(layout.item_room);
        for (first, values) in [(first_field, fields.clone()), (first_item, items.collect())] {
            (0..).zip(values).for_each(|(index, value)| self.store_value(first.plus(index * VALUE_BYTES), value, None));
        }
        let real = Val::Typed(Tag::Table, table);
        self.state.virtuals.retain(|(other, _)| *other != id);
        self.state.replace(value, real);
        self.state.removed = self.state.removed.saturating_sub(cell_bytes(layout) as u32);
        self.state.facts.push(Fact::Shape(table, shape));
        self.state.facts.extend(metatable.is_none().then_some(Fact::Ignores(table, u8::MAX)));
        real
    }

    pub(super) fn allocate_cell(&mut self, bytes: i32) -> Value {
        let class = bytes / CELL_ALIGN as i32;
        let (vm, list) = (self.vm, offset::FREE_LISTS + class * WORD_BYTES);
        let first = self.emit.load(vm, list);
        let cell = self.emit.or_else(first, first, |emit| {
            let class = emit.word(class.into());
            emit.call_rarely(Helper::Refill, [vm, class]);
            emit.load(vm, list)
        });
        let next = self.emit.load(cell, offset::FREE_CELL_NEXT);
        self.emit.store(Address(vm, list), next);
        cell
    }

    /// Tells the collector of allocations that were removed, so that a loop which waits for it ends.
    pub(super) fn report_removed(&mut self) {
        let removed = std::mem::take(&mut self.state.removed);
        if removed > 0 {
            self.emit.add_to_memory(Address(self.vm, offset::REMOVED_BYTES), removed.into());
        }
    }

    pub(super) fn set_list(&mut self) -> Emitted {
        let (op, first) = (self.op(), self.slot(self.op().a) + 1);
        let arguments = self.value_count(first, op.b);
        if let (Arguments::Fixed(1), true) = (arguments, op.b == MULTI && op.k > 0 && self.has_room()) {
            self.complete_list(first)?;
        }
        let table = self.expect_register(op.a, Tag::Table)?;
        self.store_slots(first..self.state.cells.len());
        let (before, values, count) = (self.emit.word(op.k.into()), self.pointer_to(first), self.count_word(arguments));
        self.helper(Helper::SetList, &[self.vm, table, before, values, count]);
        self.after_rearranging();
        if op.b == MULTI {
            self.state.top = Top::Closed;
        }
        Ok(())
    }

    /// Stores the one value that ends a constructor, which has made room for it. Goes on if that is not all it takes.
    fn complete_list(&mut self, slot: usize) -> Emitted {
        let (table, before) = (self.expect_register(self.op().a, Tag::Table)?, i64::from(self.op().k));
        let (value, mut others) = (self.get_allocated(slot), Vec::new());
        if let Ok(value) = self.narrow(value, Types::PRESENT, &mut others) {
            let (capacity, flags) =
                (self.header_count(table, offset::TABLE_CAPACITY), self.emit.load_byte(table, offset::TABLE_FLAGS));
            let fits = self.emit.is(capacity, before + 1);
            others.push(self.branch_rarely(fits));
            let is_plain = self.emit.lacks(flags, table_flag::GUARDED | table_flag::DICTIONARY);
            others.push(self.branch_rarely(is_plain));
            let address = self.item_address(table, Val::integer(before + 1));
            self.write_item(table, address, value, None);
            self.emit.store_u32(Address(table, offset::TABLE_BORDER), capacity);
            self.forget_borders();
            self.state.top = Top::Closed;
            self.end_case(Ok(()));
        }
        self.merge(others)
    }

    /// A helper has changed a table in any way, and may have charged for it.
    pub(super) fn after_rearranging(&mut self) {
        self.state.forget(|fact| {
            !matches!(fact, Fact::Function(..) | Fact::SingleByte(..) | Fact::Holds(Place::Upvalue(..), _))
        });
        self.after_unknown_charge();
    }
}
