//! Reading by name: fields, globals and methods.

use super::{Emitted, Translator};
use crate::emit::{Address, WORD_BYTES};
use crate::state::{Fact, Link, Place, Types, Val};
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::types::I64;
use neap_compiler::bytecode::Op;
use neap_vm::tier::abi::{self, Event, Helper, Tag, VALUE_BYTES, offset, seen};
use neap_vm::tier::{LinkSpec, Names};
use std::sync::Arc;

impl Translator<'_, '_> {
    pub(super) fn name_link(&mut self, name: &[u8]) -> Link {
        self.link(LinkSpec::String(name.into()))
    }

    pub(super) fn shape_link(&mut self, names: &Names) -> Link {
        self.link(LinkSpec::Shape(names.clone()))
    }

    pub(super) fn names(&self, shape: Link) -> &Names {
        let LinkSpec::Shape(names) = &self.links[shape as usize] else { unreachable!("a shape") };
        names
    }

    pub(super) fn bytes(&self, name: Link) -> Arc<[u8]> {
        let LinkSpec::String(bytes) = &self.links[name as usize] else { unreachable!("a string") };
        bytes.clone()
    }

    pub(super) fn index_in(&self, shape: Link, name: Link) -> Option<usize> {
        let name = self.bytes(name);
        self.names(shape).iter().position(|other| *other == *name)
    }

    pub(super) fn object_and_name(&mut self) -> (Val, Link) {
        let op = self.op();
        let object =
            if matches!(op.op, Op::GetGlobal | Op::SetGlobal) { self.get_upvalue(op.b) } else { self.get(op.b) };
        let Val::Text(name) = self.constant(op.k) else { unreachable!("a verified name") };
        (object, name)
    }

    pub(super) fn has_shape(&mut self, table: Value, shape: Link) -> Value {
        let (actual, expected) = (self.emit.load(table, offset::TABLE_SHAPE), self.load_link(shape));
        self.emit.same(actual, expected)
    }

    pub(super) fn expect_shape(&mut self, table: Value, shape: Link) -> Emitted {
        match self.state.shape_of(table) {
            Some(known) if known == shape => {}
            Some(_) => return Err(self.fail()),
            None => {
                let has_shape = self.has_shape(table, shape);
                self.guard(has_shape);
                self.state.facts.push(Fact::Shape(table, shape));
            }
        }
        Ok(())
    }

    pub(super) fn expect_metatable(&mut self, table: Val) -> Emitted<Value> {
        if let Val::Virtual(id) = table {
            return self
                .state
                .virtual_table(id)
                .metatable
                .map(|metatable| self.bits_of(metatable))
                .ok_or_else(|| self.fail());
        }
        let table = self.bits_of(table);
        let metatable = self.header_word(table, offset::TABLE_METATABLE);
        self.guard(metatable);
        Ok(metatable)
    }

    /// Guards that the table's metatable, if it has one, has none of the events in `bits`.
    pub(super) fn expect_ignores(&mut self, table: Value, bits: u8) {
        if self
            .state
            .facts
            .iter()
            .any(|fact| matches!(fact, Fact::Ignores(other, known) if *other == table && bits & !known == 0))
        {
            return;
        }
        let metatable = self.header_word(table, offset::TABLE_METATABLE);
        self.guard_when(metatable, false, |emit| {
            let events = emit.load_byte(metatable, offset::TABLE_EVENT_BITS);
            emit.lacks(events, bits)
        });
        self.state.facts.push(Fact::Ignores(table, bits));
    }

    /// The same, for a table that may be virtual.
    pub(super) fn expect_value_ignores(&mut self, table: Val, bits: u8) {
        let Val::Virtual(id) = table else {
            let table = self.bits_of(table);
            return self.expect_ignores(table, bits);
        };
        if let Some(metatable) = self.state.virtual_table(id).metatable {
            let metatable = self.bits_of(metatable);
            self.expect_lacks(metatable, offset::TABLE_EVENT_BITS, bits);
        }
    }

    pub(super) fn expect_lacks(&mut self, object: Value, offset: i32, bits: u8) {
        let byte = self.emit.load_byte(object, offset);
        let lacks = self.emit.lacks(byte, bits);
        self.guard(lacks);
    }

    pub(super) fn field_address(&mut self, table: Value, index: usize) -> Address {
        Address(self.header_word(table, offset::TABLE_FIELDS), index as i32 * VALUE_BYTES)
    }

    /// What a table that is known to have `shape` holds under `name`.
    pub(super) fn field_of_shape(&mut self, table: Value, shape: Link, name: Link) -> Val {
        let Some(index) = self.index_in(shape, name) else { return Val::NIL };
        self.remembered(Place::Field(table, name), |this| Ok(this.field_address(table, index))).unwrap_or(Val::NIL)
    }

    /// What any table holds under `name`.
    pub(super) fn field_of_any(&mut self, table: Value, name: Link) -> Emitted<Val> {
        self.remembered(Place::Field(table, name), |this| this.find_among(table, name, &[], seen::MANY))
    }

    pub(super) fn remembered(
        &mut self,
        place: Place,
        locate: impl FnOnce(&mut Self) -> Emitted<Address>,
    ) -> Emitted<Val> {
        if let Some(value) = self.state.held_at(place) {
            return Ok(value);
        }
        let address = locate(self)?;
        let value = self.load_value(address, Types::ANY);
        self.state.facts.push(Fact::Holds(place, value));
        Ok(value)
    }

    pub(super) fn get_named(&mut self) -> Emitted {
        let (object, name) = self.object_and_name();
        let seen = self.seen_or(seen::HIT | seen::HASHED | seen::MANY | seen::BEYOND | seen::MISS);
        let expects_others = seen & (seen::STRINGS | seen::OTHER) != 0 && object.types() != Types::TABLE;
        let mut others = Vec::new();
        if seen & (seen::HIT | seen::HASHED) == 0 && expects_others {
            others.push(self.park());
        } else if let Ok(table) = self.require(object, Types::TABLE, expects_others.then_some(&mut others)) {
            let emitted = self.get_from_table(table, name, seen).map(|value| self.finish_get(value));
            self.end_case(emitted);
        }
        self.merge(others)?;
        let (object, _) = self.object_and_name();
        let metatable = self.metatable_of_other(object, seen & seen::STRINGS == 0)?;
        let value = self.inherited(metatable, name)?;
        let value = self.expect_present(value)?;
        self.finish_get(value);
        Ok(())
    }

    fn finish_get(&mut self, value: Val) {
        let op = self.op();
        if op.op == Op::GetMethod {
            let object = self.get(op.b);
            self.set(op.a + 2, object);
        }
        self.set(op.a, value);
    }

    fn metatable_of_other(&mut self, object: Val, is_userdata: bool) -> Emitted<Value> {
        let metatable = if is_userdata {
            let userdata = self.expect(object, Tag::Userdata)?;
            self.emit.load(userdata, offset::USERDATA_METATABLE)
        } else if let Some(tag) = object.types().single() {
            self.header_word(self.vm, offset::TYPE_METATABLES + tag as i32 * WORD_BYTES)
        } else {
            // Tables and userdata have no entry there.
            let tag = self.tag_of(object);
            let tag = self.emit.widen(tag);
            let entry = self.emit.element(self.vm, tag, WORD_BYTES);
            self.emit.load(entry, offset::TYPE_METATABLES)
        };
        self.guard(metatable);
        Ok(metatable)
    }

    fn get_from_table(&mut self, table: Val, name: Link, seen: u8) -> Emitted<Val> {
        if let (Val::Typed(_, table), Some(index)) = (table, self.steady_entry()) {
            return self.guessing(|this| {
                let place = Place::Field(table, name);
                let value = this.remembered(place, |this| Ok(this.expect_entry(table, name, index)))?;
                this.expect_present(value)
            });
        }
        if let Val::Typed(_, table) = table
            && seen & (seen::HASHED | seen::MANY) != 0
            && self.state.shape_of(table).is_none()
            && self.state.held_at(Place::Field(table, name)).is_none()
            && !self.has_room()
        {
            let key = self.load_link(name);
            let slot = self.helper(Helper::FindNamed, &[self.vm, table, key]);
            self.guard(slot);
            let value = self.load_value(Address(slot, 0), Types::ANY);
            return if seen & seen::MISS == 0 { self.expect_present(value) } else { Ok(value) };
        }
        let own = self.own_field(table, name, seen)?;
        if seen & (seen::BEYOND | seen::MISS) == 0 {
            return self.expect_present(own);
        }
        let (mut absent, mut found) = (Vec::new(), Vec::new());
        if let Ok(value) = self.narrow(own, Types::PRESENT, &mut absent) {
            found.push(self.park_with(value));
        }
        if self.merge(absent).is_ok() {
            if let (true, Val::Typed(_, table)) = (seen & seen::BEYOND != 0 && seen & seen::MISS != 0, table) {
                let metatable = self.header_word(table, offset::TABLE_METATABLE);
                let mut bare = self.branch(metatable);
                bare.state.carried = Some(Val::NIL);
                found.push(bare);
            }
            if let Ok(value) = self.get_absent(table, name, seen) {
                found.push(self.park_with(value));
            }
        }
        self.merge_carried(found)
    }

    fn get_absent(&mut self, table: Val, name: Link, seen: u8) -> Emitted<Val> {
        let is_bare = matches!(table, Val::Virtual(id) if self.state.virtual_table(id).metatable.is_none());
        if seen & seen::BEYOND == 0 || is_bare {
            self.expect_value_ignores(table, Event::Index.bit());
            return Ok(Val::NIL);
        }
        let metatable = self.expect_metatable(table)?;
        let value = self.inherited(metatable, name)?;
        if seen & seen::MISS == 0 { self.expect_present(value) } else { Ok(value) }
    }

    fn own_field(&mut self, table: Val, name: Link, seen: u8) -> Emitted<Val> {
        if let Val::Virtual(id) = table {
            let description = self.state.virtual_table(id);
            return Ok(self.index_in(description.shape, name).map_or(Val::NIL, |index| description.fields[index]));
        }
        let table = self.bits_of(table);
        if let Some(value) = self.state.held_at(Place::Field(table, name)) {
            return Ok(value);
        }
        let is_open_ended = seen & (seen::HASHED | seen::MANY) != 0;
        let shapes: Vec<Link> = self.site().shapes.iter().map(|case| self.shape_link(&case.names)).collect();
        let only = shapes.first().copied().filter(|_| shapes.len() == 1 && !is_open_ended);
        if let Some(shape) = self.state.shape_of(table).or(only) {
            self.expect_shape(table, shape)?;
            return Ok(self.field_of_shape(table, shape, name));
        }
        if !is_open_ended && shapes.iter().all(|&shape| self.index_in(shape, name).is_none()) {
            return self.find_among(table, name, &shapes, seen).map(|_| Val::NIL);
        }
        let shapes = if seen & seen::MANY != 0 { &[] } else { &shapes[..] };
        self.remembered(Place::Field(table, name), |this| {
            let address = this.find_among(table, name, shapes, seen)?;
            this.state.facts.extend(is_open_ended.then_some(Fact::Found(Place::Field(table, name), address.0)));
            Ok(address)
        })
    }

    /// Where the value is, in a table of one of `shapes`, or of any kind if the site has seen others.
    pub(super) fn find_among(&mut self, table: Value, name: Link, shapes: &[Link], seen: u8) -> Emitted<Address> {
        let is_open_ended = seen & (seen::HASHED | seen::MANY) != 0;
        if shapes.is_empty() && !is_open_ended {
            return Err(self.fail());
        }
        let found = self.emit.next_block();
        for (case, &shape) in shapes.iter().enumerate() {
            let (has_shape, next) = (self.has_shape(table, shape), self.emit.next_block());
            if case + 1 == shapes.len() && !is_open_ended {
                self.guard(has_shape)
            } else {
                self.emit.stay_if(has_shape, next, &[])
            }
            let address = match self.index_in(shape, name) {
                Some(index) => Address(self.emit.load(table, offset::TABLE_FIELDS), index as i32 * VALUE_BYTES),
                None => Address(self.emit.word(abi::absent_address() as i64), 0),
            };
            let address = self.emit.pointer(address);
            self.emit.jump(found, &[address]);
            self.emit.enter(next);
        }
        if is_open_ended {
            let key = self.load_link(name);
            self.find_short(table, key, seen & seen::HASHED != 0, found);
        }
        self.emit.enter(found);
        Ok(Address(self.emit.add_parameter(found, I64), 0))
    }
}
