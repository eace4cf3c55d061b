//! Reading and writing by name: fields, globals and methods.

use super::allocation::event_bit;
use super::{Emitted, Gone, Translator};
use crate::emit::Address;
use crate::state::{Fact, Link, Place, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use neap_compiler::bytecode::Op;
use neap_vm::tier::LinkSpec;
use neap_vm::tier::abi::{self, Event, Helper, MAX_INLINE_VALUES, Tag, VALUE_BYTES, offset, seen, table_flag};
use std::sync::Arc;

const TABLE: Types = Types::of(Tag::Table);
const NIL: Types = Types::of(Tag::Nil);

impl Translator<'_, '_> {
    pub(super) fn name_link(&mut self, name: &[u8]) -> Link {
        self.link(LinkSpec::String(name.into()))
    }

    pub(super) fn shape_link(&mut self, shape: usize) -> Link {
        self.link(LinkSpec::Shape(self.snapshot.shapes[shape].clone()))
    }

    pub(super) fn names(&self, shape: Link) -> &[Arc<[u8]>] {
        let LinkSpec::Shape(names) = &self.links[shape as usize] else { unreachable!("a shape") };
        names
    }

    pub(super) fn bytes(&self, name: Link) -> Arc<[u8]> {
        let LinkSpec::String(bytes) = &self.links[name as usize] else { unreachable!("a string") };
        bytes.clone()
    }

    fn index_in(&self, shape: Link, name: Link) -> Option<usize> {
        self.names(shape).iter().position(|other| *other == self.bytes(name))
    }

    pub(super) fn object_and_name(&mut self) -> (Val, Link) {
        let op = self.op();
        let object =
            if matches!(op.op, Op::GetGlobal | Op::SetGlobal) { self.get_upvalue(op.b) } else { self.get(op.b) };
        let Val::Text(name) = self.constant(op.k) else { unreachable!("a verified name") };
        (object, name)
    }

    fn has_shape(&mut self, table: Value, shape: Link) -> Value {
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
        let (metatable, none) = (self.header_word(table, offset::TABLE_METATABLE), self.emit.byte(0));
        let (after, inside) = (self.emit.next_block(), self.emit.next_block());
        self.emit.ins().brif(metatable, inside, &[], after, &[BlockArg::Value(none)]);
        self.emit.enter(inside);
        let events = self.emit.load_byte(metatable, offset::TABLE_EVENT_BITS);
        self.emit.jump(after, &[events]);
        self.emit.enter(after);
        let events = self.emit.add_parameter(after, cranelift_codegen::ir::types::I8);
        let ignores = self.emit.lacks(events, bits);
        self.guard(ignores);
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

    fn field_address(&mut self, table: Value, index: usize) -> Address {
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

    fn remembered(&mut self, place: Place, locate: impl FnOnce(&mut Self) -> Emitted<Address>) -> Emitted<Val> {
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
        let expects_others = seen & (seen::STRINGS | seen::OTHER) != 0 && object.types() != TABLE;
        let mut others = Vec::new();
        if seen & (seen::HIT | seen::HASHED) == 0 && expects_others {
            others.push(self.park());
        } else if let Ok(table) = self.require(object, TABLE, expects_others.then_some(&mut others)) {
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
            self.header_word(self.vm, offset::TYPE_METATABLES + tag as i32 * size_of::<usize>() as i32)
        } else {
            // Tables and userdata have no entry there.
            let tag = self.tag_of(object);
            let tag = self.emit.widen(tag);
            let bytes = self.emit.shift_left(tag, size_of::<usize>().ilog2());
            let entry = self.emit.ins().iadd(self.vm, bytes);
            self.emit.load(entry, offset::TYPE_METATABLES)
        };
        self.guard(metatable);
        Ok(metatable)
    }

    fn get_from_table(&mut self, table: Val, name: Link, seen: u8) -> Emitted<Val> {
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
        if let Ok(value) = self.narrow(own, Types::ANY.without(NIL), &mut absent) {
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
        let shapes: Vec<Link> = self.site().shapes.iter().map(|case| self.shape_link(case.shape)).collect();
        let only = shapes.first().copied().filter(|_| shapes.len() == 1 && !is_open_ended);
        if let Some(shape) = self.state.shape_of(table).or(only) {
            self.expect_shape(table, shape)?;
            return Ok(self.field_of_shape(table, shape, name));
        }
        if !is_open_ended && shapes.iter().all(|&shape| self.index_in(shape, name).is_none()) {
            return self.find_among(table, name, &shapes, seen).map(|_| Val::NIL);
        }
        let shapes = if seen & seen::MANY != 0 { &[] } else { &shapes[..] };
        self.remembered(Place::Field(table, name), |this| this.find_among(table, name, shapes, seen))
    }

    /// Where the value is, in a table of one of `shapes`, or of any kind if the site has seen others.
    fn find_among(&mut self, table: Value, name: Link, shapes: &[Link], seen: u8) -> Emitted<Address> {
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

    /// Looks up a short string in any table, and jumps to `found` with the value's address.
    pub(super) fn find_short(&mut self, table: Value, key: Value, expects_dictionary: bool, found: Block) {
        if expects_dictionary {
            let (flags, shaped) = (self.emit.load_byte(table, offset::TABLE_FLAGS), self.emit.next_block());
            let is_dictionary = self.emit.and(flags, table_flag::DICTIONARY.into());
            self.emit.stay_if(is_dictionary, shaped, &[]);
            self.search_dictionary(table, key, found);
            self.emit.enter(shaped);
        }
        let (collided, emit) = (self.emit.new_block(true), &mut self.emit);
        let (shape, hash) = (emit.load(table, offset::TABLE_SHAPE), emit.load_u32(key, offset::STRING_HASH));
        let (mask, buckets) = (emit.load(shape, offset::SHAPE_MASK), emit.load(shape, offset::SHAPE_BUCKETS));
        let bucket = emit.ins().band(hash, mask);
        let bucket = emit.ins().iadd(buckets, bucket);
        let (number, len) = (emit.load_byte(bucket, 0), emit.load_byte(shape, offset::SHAPE_LEN));
        let (number, len) = (emit.widen(number), emit.widen(len));
        let (index, absent) = (emit.add(number, -1), emit.word(abi::absent_address() as i64));
        let is_own = emit.ins().icmp(IntCC::UnsignedLessThan, index, len);
        if expects_dictionary {
            emit.stay_if(is_own, found, &[absent]);
        } else {
            // A dictionary's shape has no keys.
            let lacking = emit.next_block();
            emit.stay_if(is_own, lacking, &[]);
            let here = emit.block();
            emit.enter(lacking);
            let flags = emit.load_byte(table, offset::TABLE_FLAGS);
            let is_shaped = emit.lacks(flags, table_flag::DICTIONARY);
            emit.ins().brif(is_shaped, found, &[BlockArg::Value(absent)], collided, &[]);
            emit.enter(here);
        }
        let (keys, bytes) = (emit.load(shape, offset::SHAPE_KEYS), emit.shift_left(index, size_of::<usize>().ilog2()));
        let place = emit.ins().iadd(keys, bytes);
        let candidate = emit.load(place, 0);
        let is_key = emit.same(candidate, key);
        emit.stay_if(is_key, collided, &[]);
        let (fields, bytes) = (emit.load(table, offset::TABLE_FIELDS), emit.shift_left(index, VALUE_BYTES.ilog2()));
        let address = emit.ins().iadd(fields, bytes);
        emit.jump(found, &[address]);
        emit.enter(collided);
        let address = self.helper(Helper::FindShort, &[table, key]);
        self.emit.jump(found, &[address]);
    }

    fn search_dictionary(&mut self, table: Value, key: Value, found: Block) {
        let emit = &mut self.emit;
        let dictionary = emit.load(table, offset::TABLE_FIELDS);
        let (hash, mask) =
            (emit.load_u32(key, offset::STRING_HASH), emit.load_u32(dictionary, offset::DICTIONARY_MASK));
        let (bucket, buckets) = (emit.ins().band(hash, mask), emit.load(dictionary, offset::DICTIONARY_BUCKETS));
        let bytes = emit.shift_left(bucket, size_of::<u32>().ilog2());
        let bucket = emit.ins().iadd(buckets, bytes);
        let (first, chain, onward) = (emit.load_u32(bucket, 0), emit.next_block(), emit.next_block());
        emit.jump(chain, &[first]);
        emit.enter(chain);
        let (place, absent) = (emit.add_parameter(chain, I64), emit.word(abi::absent_address() as i64));
        let missed = emit.next_block();
        emit.stay_if(place, missed, &[]);
        let entry = emit.ins().iadd(dictionary, place);
        let bits = emit.load(entry, offset::PAIR_KEY_BITS);
        let has_bits = emit.same(bits, key);
        emit.stay_if(has_bits, onward, &[]);
        let tag = emit.load_byte(entry, offset::PAIR_KEY_TAG);
        let is_string = emit.is(tag, Tag::String as i64);
        emit.stay_if(is_string, onward, &[]);
        emit.jump(found, &[entry]);
        emit.enter(onward);
        let next = emit.load_u32(entry, offset::PAIR_NEXT);
        emit.jump(chain, &[next]);
        emit.enter(missed);
        let (unmoved, unsure) = (emit.load_u32(dictionary, offset::DICTIONARY_UNMOVED), emit.new_block(true));
        emit.ins().brif(unmoved, unsure, &[], found, &[BlockArg::Value(absent)]);
        emit.enter(unsure);
        let address = self.helper(Helper::FindShort, &[table, key]);
        self.emit.jump(found, &[address]);
    }

    /// Probes the isolate's cache of `__index` chains.
    fn inherited(&mut self, metatable: Value, name: Link) -> Emitted<Val> {
        self.remembered(Place::Inherited(metatable, name), |this| {
            if !this.has_room() {
                let key = this.load_link(name);
                let slot = this.helper(Helper::Inherited, &[this.vm, metatable, key]);
                this.guard(slot);
                return Ok(Address(slot, 0));
            }
            let (vm, key, emit) = (this.vm, this.load_link(name), &mut this.emit);
            let (doubled, hash) = (emit.ins().iadd(metatable, metatable), emit.load_u32(key, offset::STRING_HASH));
            let (mixed, mask) = (emit.ins().bxor(doubled, hash), emit.load(vm, offset::INHERITED_MASK));
            let (bytes, first) = (emit.ins().band(mixed, mask), emit.load(vm, offset::INHERITED_FIRST));
            let (entry, epoch) = (emit.ins().iadd(first, bytes), emit.load(vm, offset::INHERITED_EPOCH));
            let (found, missed) = (emit.next_block(), emit.new_block(true));
            for (field, expected) in
                [(offset::ENTRY_METATABLE, metatable), (offset::ENTRY_KEY, key), (offset::ENTRY_EPOCH, epoch)]
            {
                let actual = emit.load(entry, field);
                let is_same = emit.same(actual, expected);
                emit.stay_if(is_same, missed, &[]);
            }
            // A value that has been removed may have uncovered another, further up the chain.
            let slot = emit.load(entry, offset::ENTRY_SLOT);
            let (tag, is_nil) = (emit.load_byte(slot, offset::VALUE_TAG), emit.next_block());
            emit.ins().brif(tag, found, &[BlockArg::Value(slot)], is_nil, &[]);
            emit.enter(is_nil);
            emit.cursor.func.layout.set_cold(is_nil);
            let is_absent = emit.is(slot, abi::absent_address() as i64);
            emit.ins().brif(is_absent, found, &[BlockArg::Value(slot)], missed, &[]);
            emit.enter(missed);
            emit.call_rarely(Helper::FindInherited, [vm, metatable, key]);
            let slot = emit.load(vm, offset::FOUND);
            let (checkpoint, run) = (this.state.checkpoint, this.state.run);
            this.guard(slot);
            (this.state.checkpoint, this.state.run) = (checkpoint, run);
            this.emit.jump(found, &[slot]);
            this.emit.enter(found);
            Ok(Address(this.emit.add_parameter(found, I64), 0))
        })
    }

    pub(super) fn set_named(&mut self) -> Emitted {
        let (object, name) = self.object_and_name();
        if event_bit(&self.bytes(name)) != 0 {
            return self.step();
        }
        self.expect_types(object, TABLE)?;
        self.get_allocated(self.slot(self.op().a));
        if let (Val::Virtual(id), _) = self.object_and_name()
            && self.set_virtual_field(id, name)?
        {
            return Ok(());
        }
        let (object, _) = self.object_and_name();
        let (table, site) = (self.expect(object, Tag::Table)?, self.site());
        let is_open_ended = self.seen_or(seen::MANY) & (seen::HASHED | seen::MANY | seen::BEYOND) != 0;
        let is_long = (is_open_ended || site.shapes.len() > 1) && self.state.shape_of(table).is_none();
        let goes_to_helper = site.seen & seen::MANY != 0 || is_long && !self.has_room();
        let is_open_ended = is_open_ended || goes_to_helper;
        let mut cases: Vec<(Link, Option<Link>)> = Vec::new();
        for case in site.shapes.iter().filter(|_| !goes_to_helper) {
            let (names, shape) = (&self.snapshot.shapes[case.shape], self.shape_link(case.shape));
            let before =
                if case.is_added { self.link(LinkSpec::Shape(names[..names.len() - 1].to_vec())) } else { shape };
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
        let names = [self.names(description.shape), &[self.bytes(name)]].concat();
        let shape = self.link(LinkSpec::Shape(names));
        let table = self.state.virtual_table_mut(id);
        table.fields.push(value);
        (table.shape, table.layout.field_room) =
            (shape, table.layout.field_room.max(table.fields.len()).min(MAX_INLINE_VALUES - table.layout.item_room));
        Ok(true)
    }

    /// Guards that a nil slot of the table can be filled with no more ado.
    pub(super) fn expect_open(&mut self, table: Value) {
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
            self.make_room_for_field(table, self.names(shape).len());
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
            _ => false,
        });
        self.state.facts.push(Fact::Holds(Place::Field(table, name), value));
        self.state.checkpoint = None;
        let Some(extended) = extended else { return Ok(self.barrier(table, value)) };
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
