//! Finding a short string in a table whose shape is not known, or through a chain of `__index` tables.

use super::{Emitted, Translator};
use crate::emit::{Address, Emitter, WORD_BYTES};
use crate::state::{Link, Place, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use neap_compiler::bytecode::Op;
use neap_vm::tier::LinkSpec;
use neap_vm::tier::abi::{self, Helper, Tag, VALUE_BYTES, offset, seen, table_flag};

/// As a dictionary hashes a key that is no string.
fn hash_bits(emit: &mut Emitter, dictionary: Value, bits: Value) -> Value {
    let (seed, group) = (emit.load_u32(dictionary, offset::DICTIONARY_SEED), emit.ins().ushr_imm_u(bits, 4));
    let (seed, multiplier) = (emit.ins().imul_imm_s(seed, 0x1_0000_0001), emit.word(abi::KEY_MULTIPLIER as i64));
    let seeded = emit.ins().bxor(group, seed);
    let (high, low) = (emit.ins().umulhi(seeded, multiplier), emit.ins().imul(seeded, multiplier));
    let middle = emit.ins().ushr_imm_u(low, 32);
    let mixed = emit.ins().bxor(high, middle);
    emit.ins().iadd(mixed, bits)
}

impl Translator<'_, '_> {
    /// Looks up a short string in any table, and jumps to `found` with the value's address.
    pub(super) fn find_short(&mut self, table: Value, key: Value, expects_dictionary: bool, found: Block) {
        if expects_dictionary {
            let (flags, shaped) = (self.emit.load_byte(table, offset::TABLE_FLAGS), self.emit.next_block());
            let is_dictionary = self.emit.and(flags, table_flag::DICTIONARY.into());
            self.emit.stay_if(is_dictionary, shaped, &[]);
            self.search_dictionary(table, Tag::String, key, found);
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
        let keys = emit.load(shape, offset::SHAPE_KEYS);
        let place = emit.element(keys, index, WORD_BYTES);
        let candidate = emit.load(place, 0);
        let is_key = emit.same(candidate, key);
        emit.stay_if(is_key, collided, &[]);
        let fields = emit.load(table, offset::TABLE_FIELDS);
        let address = emit.element(fields, index, VALUE_BYTES);
        emit.jump(found, &[address]);
        emit.enter(collided);
        let address = self.helper(Helper::FindShort, &[table, key]);
        self.emit.jump(found, &[address]);
    }

    /// Where the site has always found its name in a dictionary, if it is worth guessing that it will again.
    pub(super) fn steady_entry(&self) -> Option<u16> {
        // Globals start out in a shape, and never go back to one.
        let is_only_hashed = self.site().shapes.is_empty() || matches!(self.op().op, Op::GetGlobal | Op::SetGlobal);
        let is_plain = self.site().seen & !seen::HIT == seen::HASHED && is_only_hashed;
        self.site().entry.filter(|_| is_plain && self.slow.is_none())
    }

    /// Guards that the table is a dictionary with `name` in this entry, whose value may be nil.
    pub(super) fn expect_entry(&mut self, table: Value, name: Link, index: u16) -> Address {
        let flags = self.emit.load_byte(table, offset::TABLE_FLAGS);
        let is_dictionary = self.emit.and(flags, table_flag::DICTIONARY.into());
        self.guard(is_dictionary);
        let dictionary = self.emit.load(table, offset::TABLE_FIELDS);
        let used = self.emit.load_u32(dictionary, offset::DICTIONARY_USED);
        let is_used = self.emit.compare(IntCC::UnsignedGreaterThan, used, index.into());
        self.guard(is_used);
        let entry = offset::DICTIONARY_PAIRS + i32::from(index) * offset::PAIR_BYTES;
        let (key, bits) = (self.load_link(name), self.emit.load(dictionary, entry + offset::PAIR_KEY_BITS));
        let has_bits = self.emit.same(bits, key);
        self.guard(has_bits);
        let tag = self.emit.load_byte(dictionary, entry + offset::PAIR_KEY_TAG);
        let is_string = self.emit.is(tag, Tag::String as i64);
        self.guard(is_string);
        Address(dictionary, entry)
    }

    /// For a short string or an integer.
    pub(super) fn search_dictionary(&mut self, table: Value, tag: Tag, key: Value, found: Block) {
        let emit = &mut self.emit;
        let dictionary = emit.load(table, offset::TABLE_FIELDS);
        let hash =
            if tag == Tag::String { emit.load_u32(key, offset::STRING_HASH) } else { hash_bits(emit, dictionary, key) };
        let mask = emit.load_u32(dictionary, offset::DICTIONARY_MASK);
        let (bucket, buckets) = (emit.ins().band(hash, mask), emit.load(dictionary, offset::DICTIONARY_BUCKETS));
        let bucket = emit.element(buckets, bucket, size_of::<u32>() as i32);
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
        let actual = emit.load_byte(entry, offset::PAIR_KEY_TAG);
        let has_tag = emit.is(actual, tag as i64);
        emit.stay_if(has_tag, onward, &[]);
        emit.jump(found, &[entry]);
        emit.enter(onward);
        let next = emit.load_u32(entry, offset::PAIR_NEXT);
        emit.jump(chain, &[next]);
        emit.enter(missed);
        let (unmoved, unsure) = (emit.load_u32(dictionary, offset::DICTIONARY_UNMOVED), emit.new_block(true));
        emit.ins().brif(unmoved, unsure, &[], found, &[BlockArg::Value(absent)]);
        emit.enter(unsure);
        let address =
            self.helper(if tag == Tag::String { Helper::FindShort } else { Helper::FindInteger }, &[table, key]);
        self.emit.jump(found, &[address]);
    }

    /// What `name` is through the `__index` chain of a metatable.
    pub(super) fn inherited(&mut self, metatable: Value, name: Link) -> Emitted<Val> {
        self.remembered(Place::Inherited(metatable, name), |this| Ok(this.find_inherited(metatable, name)))
    }

    /// The site keeps the first answer of each epoch of the isolate's cache, unless it is known to meet several classes.
    fn find_inherited(&mut self, metatable: Value, name: Link) -> Address {
        if (self.site().shapes.len() > 1 || self.site().seen & seen::MANY != 0) && self.has_room() {
            let key = self.load_link(name);
            let slot = self.probe_inherited(metatable, key);
            return Address(slot, 0);
        }
        let [kept_epoch, kept_metatable, kept_slot] = [(); 3].map(|()| self.scratch_word());
        let (has_room, vm, emit) = (self.has_room(), self.vm, &mut self.emit);
        let (found, other) = (emit.next_block(), emit.new_block(!has_room));
        let epoch = emit.load(vm, offset::INHERITED_EPOCH);
        for (kept, expected) in [(kept_metatable, metatable), (kept_epoch, epoch)] {
            let actual = emit.load_as(I64, kept);
            let is_same = emit.same(actual, expected);
            emit.stay_if(is_same, other, &[]);
        }
        let slot = emit.load_as(I64, kept_slot);
        let tag = emit.load_byte(slot, offset::VALUE_TAG);
        emit.ins().brif(tag, found, &[BlockArg::Value(slot)], other, &[]);

        emit.enter(other);
        let key = self.load_link(name);
        let slot = if has_room {
            self.probe_inherited(metatable, key)
        } else {
            let slot = self.helper(Helper::Inherited, &[vm, metatable, key]);
            self.guard_off_path(slot);
            slot
        };
        let emit = &mut self.emit;
        let (epoch, kept) = (emit.load(vm, offset::INHERITED_EPOCH), emit.load_as(I64, kept_epoch));
        let is_stale = emit.ins().icmp(IntCC::NotEqual, kept, epoch);
        emit.when(is_stale, true, |emit| {
            let words = [(kept_epoch, epoch), (kept_metatable, metatable), (kept_slot, slot)];
            words.into_iter().for_each(|(address, word)| emit.store(address, word));
        });
        emit.jump(found, &[slot]);
        emit.enter(found);
        Address(emit.add_parameter(found, I64), 0)
    }

    fn scratch_word(&mut self) -> Address {
        self.links.push(LinkSpec::Scratch);
        Address(self.link_table, (self.links.len() as i32 - 1) * WORD_BYTES)
    }

    /// Looks in the isolate's cache of `__index` chains. Guards that the chain holds only tables.
    fn probe_inherited(&mut self, metatable: Value, key: Value) -> Value {
        let (vm, emit) = (self.vm, &mut self.emit);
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
        let (tag, is_nil) = (emit.load_byte(slot, offset::VALUE_TAG), emit.new_block(true));
        emit.ins().brif(tag, found, &[BlockArg::Value(slot)], is_nil, &[]);
        emit.enter(is_nil);
        let is_absent = emit.is(slot, abi::absent_address() as i64);
        emit.ins().brif(is_absent, found, &[BlockArg::Value(slot)], missed, &[]);
        emit.enter(missed);
        emit.call_rarely(Helper::FindInherited, [vm, metatable, key]);
        let slot = emit.load(vm, offset::FOUND);
        self.guard_off_path(slot);
        self.emit.jump(found, &[slot]);
        self.emit.enter(found);
        self.emit.add_parameter(found, I64)
    }

    /// A guard that the usual path does not pass, and so cannot share.
    fn guard_off_path(&mut self, condition: Value) {
        let (checkpoint, run) = (self.state.checkpoint, self.state.run);
        self.guard(condition);
        (self.state.checkpoint, self.state.run) = (checkpoint, run);
    }
}
