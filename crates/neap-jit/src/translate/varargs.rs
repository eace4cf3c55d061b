//! `...`, which is a run of known slots in an inlined function, and of unknown length in the compiled one.

use super::calls::FREE_VALUES;
use super::{Emitted, Translator};
use crate::emit::Address;
use crate::state::{Top, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::{MULTI, Op};
use neap_vm::tier::abi::{self, HEADER, VALUE_BYTES, offset};
use neap_vm::tier::{Callee, Intrinsic};

impl Translator<'_, '_> {
    /// The first of the compiled function's own extra arguments, and their count.
    pub(super) fn root_varargs(&mut self) -> (Address, Value) {
        let (parameters, origin) = (i32::from(self.function().parameters), self.root_origin());
        let distance = self.emit.load_u32(self.base, offset::LINK_DISTANCE - VALUE_BYTES);
        (Address(origin, parameters * VALUE_BYTES), self.emit.add(distance, -i64::from(parameters) - HEADER as i64))
    }

    pub(super) fn vararg(&mut self) -> Emitted {
        let (op, activation) = (self.op(), self.current());
        if self.is_in_root() {
            return if op.b == MULTI { self.pass_root_varargs() } else { self.take_root_varargs() };
        }
        let extra = activation.origin + usize::from(self.function().parameters)..activation.base - HEADER;
        let (first, count) = (self.slot(op.a), if op.b == MULTI { extra.len() } else { op.b.into() });
        for index in 0..count {
            let value = if index < extra.len() { self.get_slot(extra.start + index) } else { Val::NIL };
            if op.b == MULTI { self.set_slot(first + index, value) } else { self.set(op.a + index as u8, value) }
        }
        if op.b == MULTI {
            self.state.top = Top::At(first + count);
        }
        Ok(())
    }

    fn take_root_varargs(&mut self) -> Emitted {
        let (op, (first, count)) = (self.op(), self.root_varargs());
        for index in 0..op.b {
            let index_word = self.emit.word(index.into());
            let value = self.value_or_nil(first, index_word, count);
            self.set(op.a + index, value);
        }
        Ok(())
    }

    /// The value at `index` among the `count` at `first`.
    pub(super) fn value_or_nil(&mut self, first: Address, index: Value, count: Value) -> Val {
        let first = self.emit.pointer(first);
        let (address, absent) =
            (self.emit.element(first, index, VALUE_BYTES), self.emit.word(abi::absent_address() as i64));
        let is_there = self.emit.ins().icmp(IntCC::UnsignedLessThan, index, count);
        let address = self.emit.ins().select(is_there, address, absent);
        self.load_value(Address(address, 0), Types::ANY)
    }

    fn pass_root_varargs(&mut self) -> Emitted {
        let (next, site) = (self.function().code[self.pc() + 1], &self.current().profile.sites[self.pc() + 1]);
        let is_select = |callee: &Callee| matches!(callee, Callee::Native { native, .. } if matches!(native.intrinsic(), Some(Intrinsic::Select)));
        if let [callee @ Callee::Native { native, .. }] = &site.callees[..]
            && is_select(callee)
            && (next.op, usize::from(next.a) + HEADER + 1) == (Op::Call, self.op().a.into())
            && !self.is_blamed()
            && let Some(emitted) = self.select_from_root_varargs(next, native)
        {
            return emitted;
        }
        let to = self.slot(self.op().a);
        if self.is_blamed() || to + FREE_VALUES > abi::MAX_EXTENT || !self.snapshot.trusts_feedback {
            return self.step();
        }
        let (from, count) = self.root_varargs();
        let is_free = self.emit.compare(IntCC::UnsignedLessThan, count, FREE_VALUES as i64);
        self.guess(is_free);
        self.extent = self.extent.max(to + FREE_VALUES);
        self.copy_values(from, self.address(to), count);
        self.open_list_at(to, count);
        Ok(())
    }
}
