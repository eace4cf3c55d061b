//! `coroutine.yield` of one value, which is what a generator does, without a call.

use super::Translator;
use crate::emit::Address;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_vm::tier::abi::{VALUE_BYTES, offset, yielding};

impl Translator<'_, '_> {
    /// The call has been laid out at `base`. Goes on only if the thread may not yield, for the built-in to say why.
    pub(super) fn yield_one(&mut self, base: Value) {
        let (thread, refused) = (self.emit.load(self.vm, offset::THREAD), self.emit.new_block(true));
        for (field, mask) in yielding::OBSTACLES {
            let byte = self.emit.load_byte(thread, field);
            let is_clear = self.emit.lacks(byte, mask);
            self.emit.stay_if(is_clear, refused, &[]);
        }
        let stack = self.emit.load(thread, offset::THREAD_STACK);
        let from = self.emit.ins().isub(base, stack);
        let to = self.emit.add(from, VALUE_BYTES.into());
        self.emit.store_u32(Address(thread, offset::THREAD_BASE), from);
        self.emit.store_u32(Address(thread, offset::THREAD_TOP), to);
        for (field, value) in yielding::THREAD_BYTES {
            let value = self.emit.byte(value);
            self.emit.store(Address(thread, field), value);
        }
        let (pause, outcome) = (self.emit.byte(yielding::PAUSE), self.emit.word(yielding::OUTCOME));
        self.emit.store(Address(self.vm, offset::PAUSE), pause);
        self.finish(outcome);
        self.emit.enter(refused);
    }
}
