//! A turn of a loop over `next`, when the pair that it wants is in the very next place.

use super::{Edge, Translator};
use crate::emit::{Address, Emitter, WORD_BYTES};
use crate::state::{Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use neap_vm::tier::abi::{Tag, VALUE_BYTES, offset, seen, table_flag};

/// The loop's state. The cursor counts the array's slots and then the other keys, and is only a hint: it must agree
/// with the last key.
#[derive(Clone, Copy)]
struct Turn {
    table: Value,
    cursor: Value,
    last_tag: Value,
    last_bits: Value,
    /// Takes the key's tag and bits, and the value's address.
    found: Block,
    refused: Block,
}

impl Turn {
    fn need(self, emit: &mut Emitter, condition: Value) {
        emit.stay_if(condition, self.refused, &[]);
    }

    fn need_last_key(self, emit: &mut Emitter, tag: Value, bits: Value) {
        for (actual, expected) in [(self.last_tag, tag), (self.last_bits, bits)] {
            let is_same = emit.same(actual, expected);
            self.need(emit, is_same);
        }
    }

    /// The cursor is at the start, or just after an item.
    fn need_counted(self, emit: &mut Emitter) {
        let (integer, nil) = (emit.byte(Tag::Integer as u8), emit.byte(Tag::Nil as u8));
        let tag = emit.ins().select(self.cursor, integer, nil);
        let bits = emit.ins().select(self.cursor, self.cursor, self.last_bits);
        self.need_last_key(emit, tag, bits);
    }

    /// The cursor is before key number `index` outside the array. `previous` gives the key before that.
    fn need_before(
        self,
        emit: &mut Emitter,
        index: Value,
        count: Value,
        previous: impl FnOnce(&mut Emitter) -> (Value, Value),
    ) {
        let is_there = emit.ins().icmp(IntCC::UnsignedLessThan, index, count);
        self.need(emit, is_there);
        let (first, agreed) = (emit.next_block(), emit.next_block());
        emit.stay_if(index, first, &[]);
        let (tag, bits) = previous(emit);
        self.need_last_key(emit, tag, bits);
        emit.jump(agreed, &[]);
        emit.enter(first);
        self.need_counted(emit);
        emit.jump(agreed, &[]);
        emit.enter(agreed);
    }

    fn item(self, emit: &mut Emitter) {
        self.need_counted(emit);
        let array = emit.load(self.table, offset::TABLE_ARRAY);
        let found =
            [emit.byte(Tag::Integer as u8), emit.add(self.cursor, 1), emit.element(array, self.cursor, VALUE_BYTES)];
        emit.jump(self.found, &found);
    }

    fn entry(self, emit: &mut Emitter, index: Value) {
        let dictionary = emit.load(self.table, offset::TABLE_FIELDS);
        let (used, first) =
            (emit.load_u32(dictionary, offset::DICTIONARY_USED), emit.add(dictionary, offset::DICTIONARY_PAIRS.into()));
        let entry = emit.element(first, index, offset::PAIR_BYTES);
        let key_at = |emit: &mut Emitter, at: i32| {
            (emit.load_byte(entry, at + offset::PAIR_KEY_TAG), emit.load(entry, at + offset::PAIR_KEY_BITS))
        };
        self.need_before(emit, index, used, |emit| key_at(emit, -offset::PAIR_BYTES));
        let (tag, bits) = key_at(emit, 0);
        emit.jump(self.found, &[tag, bits, entry]);
    }

    /// A dictionary's shape has no keys, so this refuses one.
    fn field(self, emit: &mut Emitter, index: Value) {
        let shape = emit.load(self.table, offset::TABLE_SHAPE);
        let (len, keys) = (emit.load_byte(shape, offset::SHAPE_LEN), emit.load(shape, offset::SHAPE_KEYS));
        let (len, key, string) = (emit.widen(len), emit.element(keys, index, WORD_BYTES), emit.byte(Tag::String as u8));
        self.need_before(emit, index, len, |emit| (string, emit.load(key, -WORD_BYTES)));
        let fields = emit.load(self.table, offset::TABLE_FIELDS);
        let found = [string, emit.load(key, 0), emit.element(fields, index, VALUE_BYTES)];
        emit.jump(self.found, &found);
    }
}

impl Translator<'_, '_> {
    /// Gives the next cursor, key and value, and the edge for every other case.
    pub(super) fn next_pair(&mut self, table: Value, cursor: Value, last: Val) -> ([Val; 3], Edge) {
        let (last_tag, last_bits, parts) = (self.tag_of(last), self.bits_of(last), self.site().seen);
        let emit = &mut self.emit;
        let turn = Turn { table, cursor, last_tag, last_bits, found: emit.next_block(), refused: emit.next_block() };
        let capacity = emit.load_u32(table, offset::TABLE_CAPACITY);
        if parts & seen::PAIRS_OF_ITEMS != 0 {
            let (is_item, keyed) = (emit.ins().icmp(IntCC::UnsignedLessThan, cursor, capacity), emit.next_block());
            emit.stay_if(is_item, keyed, &[]);
            turn.item(emit);
            emit.enter(keyed);
        }
        let index = emit.ins().isub(cursor, capacity);
        if parts & seen::PAIRS_OF_ENTRIES != 0 {
            let (flags, shaped) = (emit.load_byte(table, offset::TABLE_FLAGS), emit.next_block());
            let is_dictionary = emit.and(flags, table_flag::DICTIONARY.into());
            emit.stay_if(is_dictionary, shaped, &[]);
            turn.entry(emit, index);
            emit.enter(shaped);
        }
        if parts & seen::PAIRS_OF_FIELDS != 0 {
            turn.field(emit, index)
        } else {
            emit.jump(turn.refused, &[])
        }
        emit.enter(turn.found);
        let [tag, bits, address] = [I8, I64, I64].map(|ty| emit.add_parameter(turn.found, ty));
        let (value_tag, value_bits) =
            (emit.load_byte(address, offset::VALUE_TAG), emit.load_as(I64, Address(address, 0)));
        turn.need(emit, value_tag);
        let (next, types) = (emit.add(cursor, 1), Types::PRESENT);
        let refused = self.edge_into(turn.refused);
        let (key, value) = (Val::Boxed { tag, bits, types }, Val::Boxed { tag: value_tag, bits: value_bits, types });
        ([Val::Typed(Tag::Integer, next), key, value], refused)
    }
}
