//! Making closures.

use super::Translator;
use crate::emit::{Address, WORD_BYTES};
use crate::state::Val;
use neap_compiler::Capture;
use neap_vm::tier::abi::{self, CELL_ALIGN, Helper, Tag, offset};

/// A closure with more is left to a helper.
const MAX_UPVALUES: usize = 16;

impl Translator<'_, '_> {
    pub(super) fn new_closure(&mut self) -> Val {
        let (child, base, parent) = (self.op().k, self.current().base, self.closure());
        self.function().reads(self.pc(), |register| self.store_slot(base + usize::from(register)));
        self.state.checkpoint = None;
        let upvalues = &self.function().children[child as usize].upvalues;
        if upvalues.len() > MAX_UPVALUES || !self.has_room() {
            let (frame, child) = (self.pointer_to(base), self.emit.word(child.into()));
            return Val::Typed(Tag::Closure, self.helper(Helper::NewClosure, &[self.vm, frame, parent, child]));
        }
        // Capturing may allocate, so it comes before there is a cell that is not filled yet.
        let captured: Vec<_> = (upvalues.iter())
            .map(|upvalue| {
                let Capture::Register(register) = upvalue.from else { return None };
                let slot = self.pointer_to(self.slot(register));
                Some(self.helper(Helper::Capture, &[self.vm, slot]))
            })
            .collect();
        let bytes = offset::CLOSURE_UPVALUES as usize + upvalues.len() * size_of::<usize>();
        let closure = self.allocate_cell(bytes.next_multiple_of(CELL_ALIGN) as i32);
        let header = self.emit.word(abi::closure_header(upvalues.len()) as i64);
        self.emit.store(Address(closure, 0), header);
        let proto = self.header_word(parent, offset::CLOSURE_PROTO);
        let children = self.emit.load(proto, offset::PROTO_CHILDREN);
        let proto = self.emit.load(children, child as i32 * WORD_BYTES);
        self.emit.store(Address(closure, offset::CLOSURE_PROTO), proto);
        let place = |index: usize| offset::CLOSURE_UPVALUES + index as i32 * WORD_BYTES;
        for (index, (upvalue, captured)) in upvalues.iter().zip(captured).enumerate() {
            let cell = match upvalue.from {
                Capture::Upvalue(inherited) => self.emit.load(parent, place(inherited.into())),
                Capture::Register(_) => captured.expect("it has been captured"),
            };
            self.emit.store(Address(closure, place(index)), cell);
        }
        Val::Typed(Tag::Closure, closure)
    }
}
