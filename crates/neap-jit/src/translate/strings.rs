//! The common cases of `string.byte`, `char`, `len` and `sub`, in place of a call.

use super::{Emitted, Translator};
use crate::emit::Address;
use crate::state::{Fact, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_vm::tier::Intrinsic;
use neap_vm::tier::abi::{self, Helper, Tag, offset};

/// The most bytes that one call is expected to give.
pub const MAX_BYTES: u8 = 8;

impl Translator<'_, '_> {
    pub(super) fn string_len(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let string = self.argument(first, Types::STRING)?;
        Ok(vec![self.string_length(string)])
    }

    fn first_byte(&mut self, string: Value) -> Value {
        self.header_field(Address(string, offset::STRING_BYTES), |Translator { emit, .. }| {
            let form = emit.load_byte(string, offset::STRING_FORM);
            let is_own = emit.compare(IntCC::NotEqual, form, abi::EXCERPT.into());
            let own = emit.add(string, offset::STRING_BYTES.into());
            emit.or_else(is_own, own, |emit| emit.load(string, offset::STRING_BYTES))
        })
    }

    fn is_inside(&mut self, string: Value, position: Value) -> Value {
        let (index, len) = (self.emit.add(position, -1), self.emit.load(string, offset::STRING_LEN));
        self.emit.ins().icmp(IntCC::UnsignedLessThan, index, len)
    }

    /// The bytes from `position` on, which must all be inside the string.
    fn bytes_at(&mut self, string: Value, position: Value, count: u8) -> Vec<Value> {
        let start = self.first_byte(string);
        let after = self.emit.ins().iadd(start, position);
        let bytes: Vec<Value> = (0..count).map(|index| self.emit.load_byte(after, i32::from(index) - 1)).collect();
        bytes.into_iter().map(|byte| self.emit.widen(byte)).collect()
    }

    /// With three arguments, it is a guess that they name as many bytes as are wanted.
    pub(super) fn string_byte(&mut self, _: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        let string = self.unboxed_argument(first, Tag::String)?;
        let position = if count == 1 { self.emit.word(1) } else { self.unboxed_argument(first + 1, Tag::Integer)? };
        let (is_inside, mut wanted) = (self.is_inside(string, position), 1);
        self.guard(is_inside);
        if count == 3 {
            wanted = self.wanted_bytes();
            let last = self.unboxed_argument(first + 2, Tag::Integer)?;
            let expected = self.emit.add(position, i64::from(wanted) - 1);
            let is_expected = self.emit.same(last, expected);
            self.guard(is_expected);
            let is_inside = self.is_inside(string, last);
            self.guard(is_inside);
        }
        Ok(self.bytes_at(string, position, wanted).into_iter().map(|byte| Val::Typed(Tag::Integer, byte)).collect())
    }

    fn wanted_bytes(&self) -> u8 {
        Some(self.op().c).filter(|wanted| (1..=MAX_BYTES).contains(wanted)).unwrap_or(1)
    }

    pub(super) fn string_char(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let byte = self.unboxed_argument(first, Tag::Integer)?;
        let is_byte = self.emit.compare(IntCC::UnsignedLessThanOrEqual, byte, u8::MAX.into());
        self.guard(is_byte);
        Ok(vec![self.single_byte_string(byte)])
    }

    fn single_byte_string(&mut self, byte: Value) -> Val {
        let first = self.emit.word(abi::single_byte_strings() as i64);
        let string = self.emit.element(first, byte, offset::SINGLE_BYTE_STRING_BYTES);
        self.state.facts.push(Fact::SingleByte(string, byte));
        Val::Typed(Tag::String, string)
    }

    pub(super) fn substring(&mut self, _: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        let string = self.unboxed_argument(first, Tag::String)?;
        let from = self.unboxed_argument(first + 1, Tag::Integer)?;
        let to = if count == 2 { self.emit.word(-1) } else { self.unboxed_argument(first + 2, Tag::Integer)? };
        let start = self.get_slot(first + 1);
        let is_one_byte = count == 3 && start == self.get_slot(first + 2) && start.as_integer().is_none_or(|at| at > 0);
        if is_one_byte && !self.is_blamed() {
            let is_inside = self.is_inside(string, from);
            self.guard(is_inside);
            let byte = self.bytes_at(string, from, 1)[0];
            return Ok(vec![self.single_byte_string(byte)]);
        }
        let mut parts = Vec::new();
        if is_one_byte {
            let is_inside = self.is_inside(string, from);
            let (outside, byte) = (self.branch_rarely(is_inside), self.bytes_at(string, from, 1)[0]);
            let part = self.single_byte_string(byte);
            parts.push(self.park_with(part));
            self.resume(outside);
        }
        let part = self.helper(Helper::ShortPart, &[self.vm, string, from, to]);
        self.guard(part);
        parts.push(self.park_with(Val::Typed(Tag::String, part)));
        Ok(vec![self.merge_carried(parts)?])
    }

    /// The string's only byte, if it is known to have just one.
    pub(super) fn only_byte(&mut self, string: Val) -> Option<Value> {
        if let Val::Text(link) = string {
            let [byte] = *self.bytes(link) else { return None };
            return Some(self.emit.word(byte.into()));
        }
        self.state.facts.iter().find_map(|fact| match *fact {
            Fact::SingleByte(known, byte) if string == Val::Typed(Tag::String, known) => Some(byte),
            _ => None,
        })
    }
}
