//! Values between memory and registers, and tests of their types.

use super::{Edge, Emitted, Translator};
use crate::emit::Address;
use crate::state::{Fact, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::Constant;
use neap_compiler::bytecode::MAX_SHORT_STRING;
use neap_vm::tier::LinkSpec;
use neap_vm::tier::abi::{Helper, Tag, VALUE_BYTES, offset};

impl Translator<'_, '_> {
    pub(super) fn constant(&mut self, index: u32) -> Val {
        match &self.function().constants[index as usize] {
            Constant::Nil => Val::NIL,
            Constant::Boolean(truth) => Val::boolean(*truth),
            Constant::Integer(integer) => Val::integer(*integer),
            Constant::Float(float) => Val::Constant(Tag::Float, float.to_bits()),
            Constant::String(bytes) if bytes.len() <= MAX_SHORT_STRING => {
                Val::Text(self.link(LinkSpec::String(bytes.clone())))
            }
            Constant::String(_) => {
                let closure = self.closure();
                let proto = self.header_word(closure, offset::CLOSURE_PROTO);
                let constants = self.emit.load(proto, offset::PROTO_CONSTANTS);
                self.load_value(Address(constants, index as i32 * VALUE_BYTES), Types::STRING)
            }
        }
    }

    pub(super) fn text(&mut self, text: &str) -> Val {
        Val::Text(self.link(LinkSpec::String(text.as_bytes().into())))
    }

    /// A word of an object's header, loaded once for as long as nothing can have changed it.
    pub(super) fn header_word(&mut self, object: Value, offset: i32) -> Value {
        self.header_field(Address(object, offset), |this| this.emit.load(object, offset))
    }

    pub(super) fn header_count(&mut self, object: Value, offset: i32) -> Value {
        self.header_field(Address(object, offset), |this| this.emit.load_u32(object, offset))
    }

    pub(super) fn header_field(&mut self, address: Address, load: impl FnOnce(&mut Self) -> Value) -> Value {
        let known = self.state.facts.iter().find_map(|fact| match fact {
            Fact::Word(other, value) if *other == address => Some(*value),
            _ => None,
        });
        known.unwrap_or_else(|| {
            let value = load(self);
            self.state.facts.push(Fact::Word(address, value));
            value
        })
    }

    pub(super) fn load_value(&mut self, address: Address, types: Types) -> Val {
        match types.single() {
            Some(tag) if types.is_within(Types::BARE) => Val::Constant(tag, 0),
            Some(Tag::Float) => Val::Typed(Tag::Float, self.emit.load_as(F64, address)),
            Some(tag) => Val::Typed(tag, self.emit.load_as(I64, address)),
            None => {
                let tag = self.emit.load_byte(address.0, address.1 + offset::VALUE_TAG);
                Val::Boxed { tag, bits: self.emit.load_as(I64, address), types }
            }
        }
    }

    /// The value must not be virtual.
    pub(super) fn store_value(&mut self, address: Address, value: Val, stored_tag: Option<Tag>) {
        if !value.types().is_within(Types::BARE) {
            let bits = if let Val::Typed(_, bits) = value { bits } else { self.bits_of(value) };
            self.emit.store(address, bits);
        }
        if stored_tag.is_none() || stored_tag != value.types().single() {
            let tag = self.tag_of(value);
            self.emit.store(address.plus(offset::VALUE_TAG), tag);
        }
    }

    pub(super) fn tag_of(&mut self, value: Val) -> Value {
        match value {
            Val::Boxed { tag, .. } => tag,
            _ => self.emit.byte(value.types().bounds().0),
        }
    }

    /// As a word. The value must not be virtual.
    pub(super) fn bits_of(&mut self, value: Val) -> Value {
        match value {
            Val::Constant(_, bits) => self.emit.word(bits as i64),
            Val::Text(link) => self.load_link(link),
            Val::Typed(Tag::Float, float) => self.emit.float_bits(float),
            Val::Typed(_, bits) | Val::Boxed { bits, .. } => bits,
            Val::Virtual(_) => unreachable!("it has been allocated"),
        }
    }

    /// A value of one known type, in the kind of register that suits it.
    pub(super) fn unboxed(&mut self, value: Val) -> Value {
        match value {
            Val::Constant(Tag::Float, bits) => self.emit.ins().f64const(f64::from_bits(bits)),
            Val::Typed(_, value) => value,
            _ => self.bits_of(value),
        }
    }

    /// What the value is now known to be, which may be more than when it was read.
    pub(super) fn assume(&mut self, value: Val, wanted: Types) -> Val {
        let Val::Boxed { tag, bits, types } = value else { return value };
        let types = types.and(wanted);
        let refined = match types.single() {
            Some(tag) if types.is_within(Types::BARE) => Val::Constant(tag, 0),
            Some(Tag::Float) => Val::Typed(Tag::Float, self.emit.bits_as_float(bits)),
            Some(tag) => Val::Typed(tag, bits),
            None => Val::Boxed { tag, bits, types },
        };
        self.state.replace(value, refined);
        refined
    }

    /// Whether a boxed value has one of the `wanted` types.
    pub(super) fn test_types(&mut self, value: Val, wanted: Types) -> Value {
        let (tag, inside, outside) = (self.tag_of(value), value.types().and(wanted), value.types().without(wanted));
        let (low, high) = inside.bounds();
        if low == high {
            return self.emit.is(tag, low.into());
        }
        if let Some(other) = outside.single() {
            return self.emit.compare(IntCC::NotEqual, tag, other as i64);
        }
        if outside.bounds().1 < low {
            return self.emit.compare(IntCC::UnsignedGreaterThanOrEqual, tag, low.into());
        }
        if !outside.meets(Types::between(low, high)) {
            let distance = self.emit.add(tag, -i64::from(low));
            return self.emit.compare(IntCC::UnsignedLessThanOrEqual, distance, (high - low).into());
        }
        let mask = self.emit.ins().iconst(I32, i64::from(inside.mask()));
        let shifted = self.emit.ins().ushr(mask, tag);
        self.emit.and(shifted, 1)
    }

    pub(super) fn expect_types(&mut self, value: Val, wanted: Types) -> Emitted<Val> {
        if value.types().is_within(wanted) {
            return Ok(value);
        }
        let Val::Boxed { tag, .. } = value else { return Err(self.fail()) };
        if !value.types().meets(wanted) {
            return Err(self.fail());
        }
        let earlier = self.loose_guards.get(&tag).filter(|(_, run)| *run == self.state.run && self.slow.is_none());
        if let (Some(&(test, _)), Some(only)) = (earlier, value.types().and(wanted).single()) {
            self.emit.patch_test(test, tag, only as u8);
            self.loose_guards.remove(&tag);
        } else {
            let test = self.test_types(value, wanted);
            self.guard(test);
        }
        Ok(self.assume(value, wanted))
    }

    pub(super) fn expect_present(&mut self, value: Val) -> Emitted<Val> {
        let Val::Boxed { tag, types: Types::ANY, .. } = value else { return self.expect_types(value, Types::PRESENT) };
        let test = self.test_types(value, Types::PRESENT);
        self.guard(test);
        if self.slow.is_none() {
            self.loose_guards.insert(tag, (test, self.state.run));
        }
        Ok(self.assume(value, Types::PRESENT))
    }

    /// The unboxed form of a value that must have this tag. A virtual table is allocated.
    pub(super) fn expect(&mut self, value: Val, tag: Tag) -> Emitted<Value> {
        let value = self.expect_types(value, Types::of(tag))?;
        let value = self.allocated(value);
        Ok(self.unboxed(value))
    }

    pub(super) fn expect_register(&mut self, register: u8, tag: Tag) -> Emitted<Value> {
        let value = self.get(register);
        self.expect(value, tag)
    }

    /// Goes on with the value if it has one of the `wanted` types. Otherwise control goes to `others`.
    pub(super) fn narrow(&mut self, value: Val, wanted: Types, others: &mut Vec<Edge>) -> Emitted<Val> {
        if value.types().is_within(wanted) {
            return Ok(value);
        }
        if !value.types().meets(wanted) {
            others.push(self.park());
            return Err(super::Gone);
        }
        let test = self.test_types(value, wanted);
        let other = self.branch(test);
        let stayed = self.park();
        self.resume(other);
        self.assume(value, Types::ANY.without(wanted));
        others.push(self.park());
        self.resume(stayed);
        Ok(self.assume(value, wanted))
    }

    /// Keeps the collector's rule after `value` has been stored in `owner`.
    pub(super) fn barrier(&mut self, owner: Value, value: Val) {
        if value.types().meets(Types::OBJECT) {
            self.when_marked(owner, |this| {
                let arguments = [this.vm, this.tag_of(value), this.bits_of(value)];
                this.emit.call_rarely(Helper::Mark, arguments);
            });
        }
    }

    /// `body` must leave the state as it is.
    pub(super) fn when_marked(&mut self, owner: Value, body: impl FnOnce(&mut Self)) {
        let (mark, marked) =
            (self.emit.load_byte(owner, offset::OBJECT_MARK), self.emit.load_byte(self.vm, offset::BARRIER_MARK));
        let (is_marked, after, inside) =
            (self.emit.same(mark, marked), self.emit.next_block(), self.emit.new_block(true));
        self.emit.ins().brif(is_marked, inside, &[], after, &[]);
        self.emit.enter(inside);
        body(self);
        self.emit.jump(after, &[]);
        self.emit.enter(after);
    }
}
