//! Writing by name: fields and globals.

use super::allocation::event_bit;
use super::{Emitted, Gone, Translator};
use crate::emit::Address;
use crate::state::{Fact, Link, Place, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_vm::tier::Names;
use neap_vm::tier::abi::{Event, Helper, MAX_INLINE_VALUES, Tag, offset, seen, table_flag};

impl Translator<'_, '_> {
    pub(super) fn set_named(&mut self) -> Emitted {
        let (object, name) = self.object_and_name();
        if event_bit(&self.bytes(name)) != 0 {
            return self.step();
        }
        self.expect_types(object, Types::TABLE)?;
        self.get_allocated(self.slot(self.op().a));
        if let (Val::Virtual(id), _) = self.object_and_name()
            && self.set_virtual_field(id, name)?
        {
            return Ok(());
        }
        let (object, _) = self.object_and_name();
        let (table, site) = (self.expect(object, Tag::Table)?, self.site());
        if let Some(index) = self.steady_entry() {
            let address = self.guessing(|this| this.expect_entry(table, name, index));
            let address = self.emit.pointer(address);
            let value = self.get(self.op().a);
            self.overwrite_found(table, Place::Field(table, name), address, value)?;
            return self.set_by_helper(table, name);
        }
        let is_open_ended = self.seen_or(seen::MANY) & (seen::HASHED | seen::MANY | seen::BEYOND) != 0;
        let is_long = (is_open_ended || site.shapes.len() > 1) && self.state.shape_of(table).is_none();
        let goes_to_helper = site.seen & seen::MANY != 0 || is_long && !self.has_room();
        let is_open_ended = is_open_ended || goes_to_helper;
        let mut cases: Vec<(Link, Option<Link>)> = Vec::new();
        for case in site.shapes.iter().filter(|_| !goes_to_helper) {
            let (shape, count) = (self.shape_link(&case.names), case.names.iter().count());
            let before =
                if case.is_added { self.shape_link(&Names::new(case.names.iter().take(count - 1))) } else { shape };
            cases.push((before, case.is_added.then_some(shape)));
        }
        if let Some(known) = self.state.shape_of(table) {
            cases.retain(|(before, _)| *before == known);
        }
        for (case, &(before, after)) in cases.iter().enumerate() {
            let is_last = case + 1 == cases.len() && !is_open_ended || self.state.shape_of(table).is_some();
            let other = (!is_last).then(|| {
                let has_shape = self.has_shape(table, before);
                let other = self.branch(has_shape);
                self.state.facts.push(Fact::Shape(table, before));
                other
            });
            let emitted = self.expect_shape(table, before).and_then(|()| self.store_field(table, name, before, after));
            self.end_case(emitted);
            self.resume(other.ok_or(Gone)?);
        }
        if !is_open_ended {
            return Err(self.fail());
        }
        let (place, value) = (Place::Field(table, name), self.get(self.op().a));
        let mut found = self.state.found_at(place);
        if found.is_none()
            && site.seen & (seen::HASHED | seen::MANY) != 0
            && site.seen & seen::MISS == 0
            && self.has_room()
        {
            found = Some(self.find_among(table, name, &[], site.seen)?.0);
        }
        if let Some(address) = found {
            self.overwrite_found(table, place, address, value)?;
        }
        self.set_by_helper(table, name)
    }

    fn set_by_helper(&mut self, table: Value, name: Link) -> Emitted {
        let value = self.get(self.op().a);
        let (key, tag, bits) = (self.load_link(name), self.tag_of(value), self.bits_of(value));
        let is_done = self.helper(Helper::SetField, &[self.vm, table, key, tag, bits]);
        self.guess(is_done);
        self.after_rearranging();
        Ok(())
    }

    /// False if the table has to be allocated for this.
    fn set_virtual_field(&mut self, id: u32, name: Link) -> Emitted<bool> {
        let (description, value) = (self.state.virtual_table(id), self.get(self.op().a));
        let index = self.index_in(description.shape, name);
        let may_be_absent = index.is_none_or(|index| description.fields[index].types().has(Tag::Nil));
        let is_full = description.fields.len() + description.layout.item_room >= MAX_INLINE_VALUES;
        if index.is_none() && (is_full || value.types().has(Tag::Nil) && self.site().seen & seen::BEYOND != 0) {
            return Ok(false);
        }
        if may_be_absent {
            self.guessing(|this| this.expect_value_ignores(Val::Virtual(id), Event::NewIndex.bit()));
        }
        if let Some(index) = index {
            self.state.virtual_table_mut(id).fields[index] = value;
            return Ok(true);
        }
        let value = self.expect_present(value)?;
        let names = Names::new(self.names(description.shape).iter().chain([&*self.bytes(name)]));
        let shape = self.shape_link(&names);
        let table = self.state.virtual_table_mut(id);
        table.fields.push(value);
        (table.shape, table.layout.field_room) =
            (shape, table.layout.field_room.max(table.fields.len()).min(MAX_INLINE_VALUES - table.layout.item_room));
        Ok(true)
    }

    /// Guards that a nil slot of the table can be filled with no more ado.
    fn expect_open(&mut self, table: Value) {
        self.guessing(|this| {
            this.expect_lacks(table, offset::TABLE_FLAGS, table_flag::GUARDED);
            this.expect_ignores(table, Event::NewIndex.bit());
        });
    }

    fn store_field(&mut self, table: Value, name: Link, shape: Link, extended: Option<Link>) -> Emitted {
        let (mut value, mut old) = (self.get(self.op().a), Val::NIL);
        if extended.is_some() {
            value = self.guessing(|this| this.expect_present(value))?;
            self.expect_open(table);
            self.make_room_for_field(table, self.names(shape).iter().count());
        } else {
            old = self.field_of_shape(table, shape, name);
            if self.site().seen & seen::MISS == 0 {
                old = self.expect_present(old)?;
            } else if old.types().has(Tag::Nil) {
                self.expect_open(table);
            }
            value = if old.is_static() { value } else { self.get(self.op().a) };
        }
        let index = self.index_in(extended.unwrap_or(shape), name).expect("the store made or found the field");
        let address = self.field_address(table, index);
        self.store_value(address, value, old.types().single().filter(|_| extended.is_none()));
        self.state.forget(|fact| match fact {
            Fact::Holds(Place::Field(_, other) | Place::Inherited(_, other), _) => *other == name,
            Fact::Holds(Place::Item(_, key), _) => key.types().has(Tag::String),
            Fact::Shape(_, other) => extended.is_some() && *other == shape,
            Fact::Found(..) => extended.is_some(),
            _ => false,
        });
        self.state.facts.push(Fact::Holds(Place::Field(table, name), value));
        self.state.checkpoint = None;
        let Some(extended) = extended else {
            self.barrier(table, value);
            return Ok(());
        };
        let shape_word = self.load_link(extended);
        self.emit.store(Address(table, offset::TABLE_SHAPE), shape_word);
        self.state.facts.push(Fact::Shape(table, extended));
        self.when_marked(table, |this| {
            let (shape_word, field) = (this.load_link(extended), this.emit.pointer(address));
            this.emit.call_rarely(Helper::MarkField, [this.vm, shape_word, field]);
        });
        Ok(())
    }

    fn make_room_for_field(&mut self, table: Value, index: usize) {
        let (vm, capacity) = (self.vm, self.emit.load_byte(table, offset::TABLE_FIELD_CAPACITY));
        let is_full = self.emit.ins().icmp_imm_u(IntCC::Equal, capacity, index as i64);
        self.emit.when(is_full, true, |emit| emit.call_rarely(Helper::GrowFields, [vm, table]));
        self.state.forget(|fact| matches!(fact, Fact::Word(Address(_, offset::TABLE_FIELDS), _)));
    }
}
