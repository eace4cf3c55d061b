//! `coroutine.yield` of one value, which is what a generator does, without a call.

use super::Translator;
use super::calls::CallSite;
use crate::emit::Address;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_vm::tier::abi::{Caller, HEADER, VALUE_BYTES, offset, yielding};

/// A yield that a resume can go straight back to, if there turns out to be a way in after it.
pub struct Shortcut {
    pc: u32,
    distance: usize,
    wanted: u8,
    constant: Value,
}

impl Translator<'_, '_> {
    /// The call has been laid out at `base`. Goes on only if the thread may not yield, for the built-in to say why.
    pub(super) fn yield_one(&mut self, call: CallSite, base: Value) {
        let (thread, refused) = (self.emit.load(self.vm, offset::THREAD), self.emit.new_block(true));
        for (field, mask) in yielding::OBSTACLES {
            let byte = self.emit.load_byte(thread, field);
            let is_clear = self.emit.lacks(byte, mask);
            self.emit.stay_if(is_clear, refused, &[]);
        }
        let stack = self.emit.load(thread, offset::THREAD_STACK);
        let from = self.emit.ins().isub(base, stack);
        // The base and the top lie side by side, and a switch is bound by its stores.
        let (to, shortcut) = (self.emit.add(from, VALUE_BYTES.into()), self.shortcut_to(call));
        let to = self.emit.shift_left(to, u32::BITS);
        let extent = self.emit.ins().bor(from, to);
        self.emit.store(Address(thread, offset::THREAD_BASE), extent);
        self.emit.store(Address(thread, offset::THREAD_SHORTCUT), shortcut);
        for (field, value) in yielding::THREAD_BYTES {
            let value = self.emit.byte(value);
            self.emit.store(Address(thread, field), value);
        }
        let (pause, outcome) = (self.emit.byte(yielding::PAUSE), self.emit.word(yielding::OUTCOME));
        self.emit.store(Address(self.vm, offset::PAUSE), pause);
        self.finish(outcome);
        self.emit.enter(refused);
    }

    fn shortcut_to(&mut self, call: CallSite) -> Value {
        let (constant, is_plain) = (self.emit.word(0), call.caller == Caller::Instruction);
        if is_plain && self.is_in_root() && !self.function().is_vararg {
            let distance = call.callee + HEADER - self.current().base;
            self.shortcuts.push(Shortcut { pc: self.pc() as u32, distance, wanted: call.wanted, constant });
        }
        self.emit.ins().iadd(self.link_table, constant)
    }

    pub(super) fn complete_shortcuts(&mut self) {
        for Shortcut { pc, distance, wanted, constant } in std::mem::take(&mut self.shortcuts) {
            let way = self.ways.iter().rposition(|(from, _)| *from == pc);
            if let Some(bits) = way.and_then(|index| yielding::shortcut(distance, wanted, index + 1)) {
                self.emit.patch_word(constant, bits as i64);
            }
        }
    }
}
