//! Reading and writing by computed key, and `#`.

use super::{Edge, Emitted, Translator};
use crate::emit::Address;
use crate::state::{Fact, Place, Types, Val};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use neap_compiler::bytecode::{MAX_SHORT_STRING, Op};
use neap_vm::tier::abi::{self, Event, Helper, Tag, VALUE_BYTES, offset, seen, table_flag};

const NOT_INTEGERS: u8 = seen::STRINGS | seen::FLOAT_KEYS;
const ANY_KEY: u8 = seen::HIT | seen::MISS | seen::HASHED | seen::STRINGS;

impl Translator<'_, '_> {
    pub(super) fn key(&mut self) -> Val {
        let op = self.op();
        if matches!(op.op, Op::GetItem | Op::SetItem) {
            Val::integer(op.k.into())
        } else {
            self.get_allocated(self.slot(op.c))
        }
    }

    /// Whether an integer key lies in the array part.
    pub(super) fn is_in_array(&mut self, table: Value, key: Value) -> Value {
        let (index, capacity) = (self.emit.add(key, -1), self.header_count(table, offset::TABLE_CAPACITY));
        self.emit.ins().icmp(IntCC::UnsignedLessThan, index, capacity)
    }

    pub(super) fn item_address(&mut self, table: Value, key: Val) -> Address {
        let array = self.header_word(table, offset::TABLE_ARRAY);
        if let Some(key) = key.as_integer().and_then(|key| i16::try_from(key).ok()) {
            return Address(array, (i32::from(key) - 1) * VALUE_BYTES);
        }
        let key = self.unboxed(key);
        Address(self.emit.element(array, key, VALUE_BYTES), -VALUE_BYTES)
    }

    /// The index in a virtual table's items that a constant key names.
    fn virtual_item(&mut self) -> Option<(u32, usize)> {
        let (key, Val::Virtual(id)) = (self.key(), self.get(self.op().b)) else { return None };
        let index = usize::try_from(key.as_integer()?.checked_sub(1)?).ok()?;
        (index < self.state.virtual_table(id).items.len()).then_some((id, index))
    }

    pub(super) fn get_computed(&mut self) -> Emitted<Val> {
        let seen = self.seen_or(ANY_KEY);
        let (table, value) = match self.virtual_item() {
            Some((id, index)) => (Val::Virtual(id), self.state.virtual_table(id).items[index]),
            None => {
                let table = self.expect_register(self.op().b, Tag::Table)?;
                (Val::Typed(Tag::Table, table), self.raw_item(table, seen)?)
            }
        };
        if seen & seen::MISS == 0 {
            return self.expect_present(value);
        }
        if let (Val::Boxed { tag, .. }, Val::Typed(_, table)) = (value, table) {
            // Most tables have no metatable, and then it does not matter whether the value is nil.
            let metatable = self.header_word(table, offset::TABLE_METATABLE);
            self.guard_when(metatable, true, |emit| {
                let (events, is_present) =
                    (emit.load_byte(metatable, offset::TABLE_EVENT_BITS), emit.compare(IntCC::NotEqual, tag, 0));
                let ignores = emit.lacks(events, Event::Index.bit());
                emit.ins().bor(ignores, is_present)
            });
        } else if value.types().has(Tag::Nil) {
            self.expect_value_ignores(table, Event::Index.bit());
        }
        Ok(value)
    }

    pub(super) fn get_through_tables(&mut self) -> Emitted {
        let (table, key) = (self.expect_register(self.op().b, Tag::Table)?, self.key());
        let (tag, bits) = (self.tag_of(key), self.bits_of(key));
        let address = self.helper(Helper::FindThrough, &[self.vm, table, tag, bits]);
        self.guard(address);
        let value = self.load_value(Address(address, 0), Types::ANY);
        self.set(self.op().a, value);
        Ok(())
    }

    fn raw_item(&mut self, table: Value, seen: u8) -> Emitted<Val> {
        let mut key = self.key();
        if seen & NOT_INTEGERS == 0 {
            key = self.expect_types(key, Types::INTEGER)?;
        }
        if let Some(value) = self.state.held_at(Place::Item(table, key)) {
            return Ok(value);
        }
        let address = if key.types() == Types::INTEGER && seen & (seen::BEYOND | seen::HASHED) == 0 {
            let integer = self.unboxed(key);
            let is_inside = self.is_in_array(table, integer);
            self.guard(is_inside);
            self.item_address(table, key)
        } else {
            let address = self.find_item(table, key, seen);
            self.state.facts.push(Fact::Found(Place::Item(table, key), address.0));
            address
        };
        let value = self.load_value(address, Types::ANY);
        self.state.facts.push(Fact::Holds(Place::Item(table, key), value));
        Ok(value)
    }

    pub(super) fn find_item(&mut self, table: Value, key: Val, seen: u8) -> Address {
        if key.types() == Types::INTEGER || seen & NOT_INTEGERS == seen::FLOAT_KEYS || self.has_room() {
            return self.find_anywhere(table, key, seen);
        }
        let (tag, bits) = (self.tag_of(key), self.bits_of(key));
        Address(self.find_by_helper(table, key, tag, bits), 0)
    }

    /// Guards that the key is not one that is charged for.
    pub(super) fn find_by_helper(&mut self, table: Value, key: Val, tag: Value, bits: Value) -> Value {
        if key.types() == Types::INTEGER {
            return self.helper(Helper::FindInteger, &[table, bits]);
        }
        let address = self.helper(Helper::Find, &[table, tag, bits]);
        if key.types().has(Tag::String) {
            self.guard(address);
        }
        address
    }

    /// Where the value of any key is, with the likely cases inline. Learns no facts.
    fn find_anywhere(&mut self, table: Value, key: Val, seen: u8) -> Address {
        let (found, facts) = (self.emit.next_block(), self.state.facts.clone());
        let (tag, bits, general) = (self.tag_of(key), self.bits_of(key), self.emit.next_block());
        for (wanted, is_likely) in [
            (Tag::Integer, seen & (seen::HIT | seen::BEYOND | seen::HASHED) != 0),
            (Tag::Float, seen & seen::FLOAT_KEYS != 0),
            (Tag::String, seen & seen::STRINGS != 0),
        ] {
            if !is_likely || !key.types().has(wanted) {
                continue;
            }
            let (has_type, next) = (self.emit.is(tag, wanted as i64), self.emit.next_block());
            self.emit.stay_if(has_type, next, &[]);
            if wanted == Tag::Integer {
                let outside = self.emit.next_block();
                self.find_in_array(table, bits, found, outside);
                self.emit.enter(outside);
                let (flags, absent) =
                    (self.emit.load_byte(table, offset::TABLE_FLAGS), self.emit.word(abi::absent_address() as i64));
                let is_dictionary = self.emit.and(flags, table_flag::DICTIONARY.into());
                self.emit.stay_if(is_dictionary, found, &[absent]);
                if seen & seen::HASHED != 0 && self.has_room() {
                    self.search_dictionary(table, Tag::Integer, bits, found);
                } else {
                    self.emit.jump(general, &[]);
                }
            } else if wanted == Tag::Float {
                let float = match key {
                    Val::Typed(_, float) => float,
                    _ => self.emit.bits_as_float(bits),
                };
                let integer = self.emit.ins().fcvt_to_sint_sat(I64, float);
                let back = self.emit.ins().fcvt_from_sint(F64, integer);
                let is_whole = self.emit.ins().fcmp(FloatCC::Equal, back, float);
                self.emit.stay_if(is_whole, general, &[]);
                self.find_in_array(table, integer, found, general);
            } else {
                let len = self.emit.load(bits, offset::STRING_LEN);
                let is_short = self.emit.compare(IntCC::UnsignedLessThanOrEqual, len, MAX_SHORT_STRING as i64);
                self.emit.stay_if(is_short, general, &[]);
                self.find_short(table, bits, true, found);
            }
            self.emit.enter(next);
            self.state.facts.clone_from(&facts);
        }
        self.emit.jump(general, &[]);
        self.emit.enter(general);
        let address = self.find_by_helper(table, key, tag, bits);
        self.emit.jump(found, &[address]);
        self.emit.enter(found);
        Address(self.emit.add_parameter(found, I64), 0)
    }

    fn find_in_array(&mut self, table: Value, key: Value, found: Block, outside: Block) {
        let is_inside = self.is_in_array(table, key);
        self.emit.stay_if(is_inside, outside, &[]);
        let address = self.item_address(table, Val::Typed(Tag::Integer, key));
        let address = self.emit.pointer(address);
        self.emit.jump(found, &[address]);
    }

    pub(super) fn set_computed(&mut self) -> Emitted {
        let (op, seen) = (self.op(), self.seen_or(ANY_KEY));
        let value = self.get_allocated(self.slot(op.a));
        if let Some((id, index)) = self.virtual_item()
            && !value.types().or(self.state.virtual_table(id).items[index].types()).has(Tag::Nil)
        {
            self.state.virtual_table_mut(id).items[index] = value;
            return Ok(());
        }
        let table = self.expect_register(op.b, Tag::Table)?;
        let (key, mut others) = (self.key(), Vec::new());
        let mut found = self.state.found_at(Place::Item(table, key));
        if found.is_none() && seen & NOT_INTEGERS == seen::FLOAT_KEYS && self.has_room() {
            found = Some(self.find_anywhere(table, key, seen).0);
        }
        if let Some(address) = found {
            self.overwrite_found(table, Place::Item(table, key), address, value)?;
        }
        let mut done = Vec::new();
        if seen & (seen::HIT | seen::BEYOND) == 0 || seen != seen::HIT && !self.has_room() {
            others.push(self.park());
        } else if let Ok(key) = self.require(key, Types::INTEGER, (seen & NOT_INTEGERS != 0).then_some(&mut others)) {
            let (value, may_grow) = (self.get(op.a), seen & (seen::MISS | seen::BEYOND | seen::HASHED) != 0);
            if value == Val::NIL {
                self.remove_item(table, key, &mut done, &mut others);
            } else if may_grow {
                self.store_item(table, key, value, &mut done, &mut others);
            } else if self.overwrite_item(table, key, value).is_ok() {
                done.push(self.park());
            }
        }
        done.into_iter().for_each(|edge| self.send(edge, self.pc() + 1));
        self.merge(others)?;
        let (key, value) = (self.key(), self.get(op.a));
        self.store_by_helper(table, key, value);
        Ok(())
    }

    /// Ends the instruction if it replaces one value with another at `address` (neap-vm's T4). Otherwise it goes on.
    pub(super) fn overwrite_found(&mut self, table: Value, place: Place, address: Value, value: Val) -> Emitted {
        let mut others = Vec::new();
        // Removing a key takes no more than that either, unless it is in the array.
        let allowed = match place {
            Place::Item(_, key)
                if key.types() == Types::INTEGER && value == Val::NIL && self.site().seen & seen::HASHED != 0 =>
            {
                let key = self.unboxed(key);
                let is_inside = self.is_in_array(table, key);
                let is_outside = self.emit.is(is_inside, 0);
                others.push(self.branch(is_outside));
                Types::ANY
            }
            Place::Item(_, key) if key.types().meets(Types::NUMBER) => Types::PRESENT,
            _ => Types::ANY,
        };
        if let Ok(value) = self.narrow(value, allowed, &mut others) {
            let old = self.emit.load_byte(address, offset::VALUE_TAG);
            others.push(self.branch(old));
            let flags = self.emit.load_byte(table, offset::TABLE_FLAGS);
            let is_plain = self.emit.lacks(flags, table_flag::WATCHED | table_flag::VEILED);
            others.push(self.branch(is_plain));
            self.write_item(table, Address(address, 0), value, None);
            self.state.forget(|fact| match (place, fact) {
                (Place::Field(_, name), Fact::Holds(Place::Field(_, other) | Place::Inherited(_, other), _)) => {
                    name == *other
                }
                (Place::Item(_, key), Fact::Holds(Place::Field(..) | Place::Inherited(..), _)) => {
                    key.types().has(Tag::String)
                }
                _ => false,
            });
            self.end_case(Ok(()));
        }
        self.merge(others)
    }

    /// Removes an item if that moves the border by one at most. Otherwise control goes to `others`.
    pub(super) fn remove_item(&mut self, table: Value, key: Val, done: &mut Vec<Edge>, others: &mut Vec<Edge>) {
        let integer = self.unboxed(key);
        let is_inside = self.is_in_array(table, integer);
        others.push(self.branch(is_inside));
        let address = self.item_address(table, key);
        let old = self.emit.load_byte(address.0, address.1 + offset::VALUE_TAG);
        others.push(self.branch(old));
        let (write, hard, emit) = (self.emit.next_block(), self.emit.next_block(), &mut self.emit);
        let border = emit.load_u32(table, offset::TABLE_BORDER);
        let (is_last, moves, before) = (emit.same(border, integer), emit.next_block(), emit.add(integer, -1));
        emit.stay_if(is_last, write, &[]);
        emit.stay_if(before, moves, &[]);
        let previous = emit.load_byte(address.0, address.1 - VALUE_BYTES + offset::VALUE_TAG);
        emit.ins().brif(previous, moves, &[], hard, &[]);
        others.push(self.edge_into(hard));
        done.push(self.write_at_border(table, address, Val::NIL, before, [moves, write]));
    }

    /// Writes an item in the block `write`. Control that comes by `moves` first makes `border` the table's border.
    fn write_at_border(
        &mut self,
        table: Value,
        address: Address,
        value: Val,
        border: Value,
        [moves, write]: [Block; 2],
    ) -> Edge {
        self.emit.enter(moves);
        self.emit.store_u32(Address(table, offset::TABLE_BORDER), border);
        self.emit.jump(write, &[]);
        self.emit.enter(write);
        self.write_item(table, address, value, None);
        self.forget_borders();
        self.park()
    }

    pub(super) fn forget_borders(&mut self) {
        self.state.forget(|fact| matches!(fact, Fact::Word(Address(_, offset::TABLE_BORDER), _)));
    }

    fn overwrite_item(&mut self, table: Value, key: Val, value: Val) -> Emitted {
        let value = self.expect_present(value)?;
        let old = self.raw_item(table, seen::HIT)?;
        let old = self.expect_present(old)?;
        // What is known of the old value may have come from outside the array.
        let integer = self.unboxed(key);
        let is_inside = self.is_in_array(table, integer);
        self.guard(is_inside);
        let address = self.item_address(table, key);
        self.write_item(table, address, value, old.types().single());
        self.state.facts.push(Fact::Holds(Place::Item(table, key), value));
        Ok(())
    }

    pub(super) fn write_item(&mut self, table: Value, address: Address, value: Val, stored_tag: Option<Tag>) {
        self.store_value(address, value, stored_tag);
        self.barrier(table, value);
        self.state.forget(|fact| matches!(fact, Fact::Holds(Place::Item(..), _)));
        self.state.checkpoint = None;
    }

    /// Stores under an integer key if that needs no growth and removes nothing. Otherwise control goes to `others`.
    pub(super) fn store_item(
        &mut self,
        table: Value,
        key: Val,
        value: Val,
        done: &mut Vec<Edge>,
        others: &mut Vec<Edge>,
    ) {
        let Ok(value) = self.narrow(value, Types::PRESENT, others) else { return };
        let integer = self.unboxed(key);
        let is_inside = self.is_in_array(table, integer);
        others.push(self.branch(is_inside));
        let address = self.item_address(table, key);
        let (write, emit) = (self.emit.next_block(), &mut self.emit);
        let old = emit.load_byte(address.0, address.1 + offset::VALUE_TAG);
        let was_nil = emit.is(old, 0);
        emit.stay_if(was_nil, write, &[]);

        // A hole. Filling the one after the border moves the border, by one unless the next item is there too.
        let (hard, flags) = (emit.new_block(true), emit.load_byte(table, offset::TABLE_FLAGS));
        let is_open = emit.lacks(flags, table_flag::GUARDED);
        emit.stay_if(is_open, hard, &[]);
        let (metatable, plain) = (emit.load(table, offset::TABLE_METATABLE), emit.next_block());
        emit.stay_if(metatable, plain, &[]);
        let events = emit.load_byte(metatable, offset::TABLE_EVENT_BITS);
        let ignores = emit.lacks(events, Event::NewIndex.bit());
        emit.ins().brif(ignores, plain, &[], hard, &[]);
        emit.enter(plain);
        let (border, before) = (emit.load_u32(table, offset::TABLE_BORDER), emit.add(integer, -1));
        let (appends, moves) = (emit.same(border, before), emit.next_block());
        emit.stay_if(appends, write, &[]);
        let capacity = emit.load_u32(table, offset::TABLE_CAPACITY);
        let has_next = emit.ins().icmp(IntCC::NotEqual, integer, capacity);
        emit.stay_if(has_next, moves, &[]);
        let next = emit.load_byte(address.0, address.1 + VALUE_BYTES + offset::VALUE_TAG);
        emit.ins().brif(next, hard, &[], moves, &[]);
        others.push(self.edge_into(hard));
        done.push(self.write_at_border(table, address, value, integer, [moves, write]));
    }

    pub(super) fn store_by_helper(&mut self, table: Value, key: Val, value: Val) {
        let (key_tag, key_bits, tag, bits) =
            (self.tag_of(key), self.bits_of(key), self.tag_of(value), self.bits_of(value));
        let is_done = if key.types() == Types::INTEGER {
            self.helper(Helper::SetInteger, &[self.vm, table, key_bits, tag, bits])
        } else {
            self.helper(Helper::Set, &[self.vm, table, key_tag, key_bits, tag, bits])
        };
        self.guard(is_done);
        self.after_rearranging();
    }

    pub(super) fn length(&mut self) -> Emitted<Val> {
        let (register, seen) = (self.op().b, self.seen_or(seen::HIT | seen::STRINGS));
        let (value, mut others, mut lengths) = (self.get(register), Vec::new(), Vec::new());
        if seen & seen::STRINGS == 0 {
            others.push(self.park());
        } else if let Ok(string) = self.require(value, Types::STRING, (seen & seen::HIT != 0).then_some(&mut others)) {
            let len = self.string_length(string);
            lengths.push(self.park_with(len));
        }
        if self.merge(others).is_ok() {
            let value = self.get(register);
            if let Ok(table) = self.expect_types(value, Types::TABLE) {
                self.expect_value_ignores(table, Event::Length.bit());
                let len = self.border(table);
                lengths.push(self.park_with(len));
            }
        }
        self.merge_carried(lengths)
    }

    pub(super) fn string_length(&mut self, string: Val) -> Val {
        if let Val::Text(link) = string {
            return Val::integer(self.bytes(link).len() as i64);
        }
        let string = self.bits_of(string);
        Val::Typed(Tag::Integer, self.emit.load(string, offset::STRING_LEN))
    }

    pub(super) fn border(&mut self, table: Val) -> Val {
        if let Val::Virtual(id) = table {
            return Val::integer(self.state.virtual_table(id).items.len() as i64);
        }
        let table = self.bits_of(table);
        Val::Typed(Tag::Integer, self.header_count(table, offset::TABLE_BORDER))
    }
}
