//! Calling, or inlining, a table's metamethod where the site has seen which it is.

use super::calls::{Arguments, CallSite, FREE_VALUES};
use super::{Emitted, Gone, Translator};
use crate::emit::Address;
use crate::state::{Types, Val};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use neap_compiler::bytecode::Op;
use neap_vm::tier::abi::{Caller, Event, HEADER, MAX_BATCH, MAX_EXTENT, Tag, seen};

impl Translator<'_, '_> {
    /// Whether the metamethods that the instruction has called are few, and had a table as their first operand.
    pub(super) fn has_known_metamethod(&self) -> bool {
        let site = self.site();
        site.seen & seen::META != 0 && site.seen & seen::MANY == 0 && !site.callees.is_empty() && !self.is_blamed()
    }

    /// The current instruction, for operands that its fast path has refused.
    pub(super) fn through_metamethod(&mut self) -> Emitted {
        let op = self.op();
        let event = match op.op {
            Op::GetGlobal | Op::GetField | Op::GetMethod | Op::GetItem | Op::GetIndex => Event::Index,
            Op::SetGlobal | Op::SetField | Op::SetItem | Op::SetIndex => Event::NewIndex,
            Op::JumpLt | Op::JumpLtK => Event::Less,
            Op::JumpLe | Op::JumpLeK => Event::LessEqual,
            Op::JumpEq => Event::Equal,
            Op::Length => Event::Length,
            Op::Negate => Event::Negate,
            Op::BitNot => Event::BitNot,
            _ => op.op.arithmetic().map(|(operator, _)| operator.into()).ok_or_else(|| self.fail())?,
        };
        let handler = self.guessing(|this| this.find_handler(event))?;
        let (callee, (a, b)) = (self.slot(self.function().frame_size), self.metamethod_operands(event));
        let values = [Some(a), Some(b), (event == Event::NewIndex).then(|| self.get(op.a))];
        self.set_slot(callee, handler);
        (callee + HEADER..).zip(values.iter().flatten()).for_each(|(slot, value)| self.set_slot(slot, *value));
        if op.op == Op::GetMethod {
            self.set(op.a + 2, a);
        }
        let arguments = Arguments::Fixed(values.iter().flatten().count());
        self.call(CallSite { callee, arguments, wanted: 1, caller: Caller::Operator, is_tail: false })?;
        let result = self.get_slot(callee);
        match event {
            Event::NewIndex => {}
            Event::Less | Event::LessEqual | Event::Equal => return Err(self.jump_on_truth(result)),
            _ => self.set(op.a, result),
        }
        Ok(())
    }

    fn metamethod_operands(&mut self, event: Event) -> (Val, Val) {
        match (event, self.op().op) {
            (_, Op::GetItem | Op::GetIndex | Op::SetItem | Op::SetIndex) => {
                let key = self.key();
                (self.get(self.op().b), key)
            }
            (Event::Index | Event::NewIndex, _) => {
                let (object, name) = self.object_and_name();
                (object, Val::Text(name))
            }
            (Event::Less | Event::LessEqual | Event::Equal, _) => self.compared(),
            (Event::Length | Event::Negate | Event::BitNot, _) => (self.get(self.op().b), self.get(self.op().b)),
            _ => self.operands(),
        }
    }

    /// Guards that the instruction calls the first operand's own handler for `event`, and gives that.
    fn find_handler(&mut self, event: Event) -> Emitted<Val> {
        if self.slot(self.function().frame_size) + 3 * HEADER > MAX_EXTENT {
            return Err(self.fail());
        }
        let (a, _) = self.metamethod_operands(event);
        let mut table = self.expect_types(a, Types::TABLE)?;
        if matches!(event, Event::Index | Event::NewIndex | Event::Equal) {
            table = self.allocated(table);
            let (bits, (_, other)) = (self.bits_of(table), self.metamethod_operands(event));
            if event == Event::Equal {
                let other = self.expect(other, Tag::Table)?;
                let differ = self.emit.ins().icmp(IntCC::NotEqual, bits, other);
                self.guard(differ);
            } else {
                let (tag, key) = (self.tag_of(other), self.bits_of(other));
                let slot = self.find_by_helper(bits, other, tag, key);
                let own = self.load_value(Address(slot, 0), Types::ANY);
                self.expect_types(own, Types::NIL)?;
            }
        }
        self.handler_of(table, event)
    }

    fn handler_of(&mut self, table: Val, event: Event) -> Emitted<Val> {
        let (metatable, name) = (self.expect_metatable(table)?, self.name_link(event.name().as_bytes()));
        let handler = match self.site().shapes[..] {
            [ref only] if self.op().op.arithmetic().is_some() => {
                let shape = self.shape_link(&only.names);
                self.expect_shape(metatable, shape)?;
                self.field_of_shape(metatable, shape, name)
            }
            _ => self.field_of_any(metatable, name)?,
        };
        self.expect_types(handler, if event == Event::Call { Types::of(Tag::Closure) } else { Types::FUNCTION })
    }

    /// Whether the site has called tables, through Lua functions, with arguments that are free to shift.
    pub(super) fn calls_tables(&self, call: CallSite) -> bool {
        let is_short = matches!(call.arguments, Arguments::Fixed(count) if count < FREE_VALUES && call.callee + HEADER + count < MAX_EXTENT);
        is_short && self.site().seen & seen::META != 0 && call.caller == Caller::Instruction && !self.is_blamed()
    }

    /// Calls a table through its `__call`.
    pub(super) fn call_table(&mut self, call: CallSite) -> Emitted {
        let Arguments::Fixed(count) = call.arguments else { return Err::<(), Gone>(self.fail()) };
        if self.state.pending >= MAX_BATCH {
            self.settle_budget();
        }
        // This makes an exit from before the arguments move. It must serve until the call has begun, as nothing on
        // the way there has an effect.
        let table = self.get_slot(call.callee);
        let handler = self.guessing(|this| this.handler_of(table, Event::Call))?;
        let first = call.callee + HEADER;
        self.move_slots(first, first + 1, count);
        self.set_slot(first, table);
        self.set_slot(call.callee, handler);
        self.call_function(CallSite { arguments: Arguments::Fixed(count + 1), ..call })
    }
}
