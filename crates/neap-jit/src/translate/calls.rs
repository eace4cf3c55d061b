//! Calls that are really made, and returns.

use super::{Emitted, Gone, Translator};
use crate::emit::Address;
use crate::state::{Cell, Content, Top, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::{MULTI, Op};
use neap_vm::api::Native;
use neap_vm::tier::abi::{self, Caller, FrameLink, HEADER, Helper, Tag, VALUE_BYTES, offset, seen};
use neap_vm::tier::{Callee, Intrinsic, SiteProfile};

/// Below this many values, passing `...` on is free.
pub const FREE_VALUES: usize = 16;

#[derive(Clone, Copy)]
pub enum Arguments {
    Fixed(usize),
    /// From this slot up to the stored top.
    Open(usize),
}

/// A call whose callee and arguments are in their slots.
#[derive(Clone, Copy)]
pub struct CallSite {
    pub callee: usize,
    pub arguments: Arguments,
    pub wanted: u8,
    pub caller: Caller,
    pub is_tail: bool,
}

impl Translator<'_, '_> {
    /// The values from the slot `first` that an operand counts.
    pub(super) fn value_count(&self, first: usize, operand: u8) -> Arguments {
        match self.state.top {
            _ if operand != MULTI => Arguments::Fixed(operand.into()),
            Top::At(top) => Arguments::Fixed(top - first),
            Top::Stored | Top::Closed => Arguments::Open(first),
        }
    }

    pub(super) fn count_word(&mut self, values: Arguments) -> Value {
        match values {
            Arguments::Fixed(count) => self.emit.word(count as i64),
            Arguments::Open(first) => {
                let (top, first) = (self.emit.load(self.vm, offset::TOP), self.pointer_to(first));
                let bytes = self.emit.ins().isub(top, first);
                self.emit.ins().ushr_imm_u(bytes, i64::from(VALUE_BYTES.ilog2()))
            }
        }
    }

    pub(super) fn call_instruction(&mut self) -> Emitted {
        let (op, callee) = (self.op(), self.slot(self.op().a));
        let (arguments, is_tail) = (self.value_count(callee + HEADER, op.b), op.op == Op::TailCall);
        self.call(CallSite {
            callee,
            arguments,
            wanted: if is_tail { MULTI } else { op.c },
            caller: Caller::Instruction,
            is_tail,
        })?;
        self.allow_resuming()
    }

    /// Leaves the results from the callee's slot on.
    pub(super) fn call(&mut self, call: CallSite) -> Emitted {
        if !self.calls_tables(call) {
            return self.call_function(call);
        }
        let (slow, callee) = (self.slow.take(), self.get_slot(call.callee));
        let (mut returned, mut others) = (Vec::new(), Vec::new());
        if self.narrow(callee, Types::TABLE, &mut others).and_then(|_| self.call_table(call)).is_ok() {
            returned.push(self.park());
        }
        if self.merge(others).and_then(|()| self.call_function(call)).is_ok() {
            returned.push(self.park());
        }
        self.slow = slow;
        self.merge(returned)
    }

    /// Tries the callees that are worth knowing, and then calls whatever it is.
    pub(super) fn call_function(&mut self, call: CallSite) -> Emitted {
        let (site, mut returned) = (self.site(), Vec::new());
        let slow = self.slow.take();
        let known: Vec<Callee> =
            site.callees.iter().copied().filter(|callee| self.is_worth_knowing(call, *callee)).collect();
        let is_open_ended = known.len() < site.callees.len() || known.is_empty() || site.seen & seen::MANY != 0;
        let is_open_ended = is_open_ended
            || !self.snapshot.trusts_feedback
            || site.seen & seen::META != 0 && call.caller == Caller::Instruction && !self.calls_tables(call);
        let mut is_reached = true;
        for (case, &callee) in known.iter().enumerate() {
            self.slow = (is_open_ended || case + 1 < known.len()).then(Vec::new);
            let is_it = self.choosing(|this| this.expect_callee(call.callee, callee));
            let others = self.slow.take().unwrap_or_default();
            if is_it.and_then(|()| self.call_known(call, callee)).is_ok() {
                returned.push(self.park());
            }
            is_reached = self.merge(others).is_ok();
            if !is_reached {
                break;
            }
        }
        if is_reached && self.call_unknown(call).is_ok() {
            returned.push(self.park());
        }
        self.slow = slow;
        self.merge(returned)
    }

    fn is_worth_knowing(&self, call: CallSite, callee: Callee) -> bool {
        match callee {
            _ if self.site().seen & seen::MANY != 0 => false,
            Callee::Lua { id } => self.snapshot.index_of(id).is_some_and(|profile| self.can_inline(call, profile)),
            Callee::Native { has_state, .. } => !has_state || self.site().callees.len() == 1,
        }
    }

    pub(super) fn expect_native(&mut self, value: Val, address: u64) -> Emitted {
        let known = Val::Constant(Tag::Native, address);
        let value = self.expect_types(value, Types::of(Tag::Native))?;
        if value.is_static() && value != known {
            return Err(self.fail());
        }
        if value != known {
            let bits = self.bits_of(value);
            let is_it = self.emit.is(bits, address as i64);
            self.guard(is_it);
            self.state.replace(value, known);
        }
        Ok(())
    }

    fn expect_callee(&mut self, slot: usize, callee: Callee) -> Emitted {
        let value = self.get_slot(slot);
        match callee {
            Callee::Lua { id } => self.expect_function(value, id),
            Callee::Native { native, has_state: false } => self.expect_native(value, abi::native_address(native)),
            Callee::Native { native, has_state: true } => {
                let closure = self.expect(value, Tag::NativeClosure)?;
                let actual = self.emit.load(closure, offset::NATIVE_CLOSURE_NATIVE);
                let is_it = self.emit.is(actual, abi::native_address(native) as i64);
                self.guard(is_it);
                Ok(())
            }
        }
    }

    fn call_known(&mut self, call: CallSite, callee: Callee) -> Emitted {
        match callee {
            Callee::Lua { id } => self.inline(call, self.snapshot.index_of(id).expect("it can be inlined")),
            Callee::Native { native, .. } => {
                // Once a guess of the intrinsic's has kept failing, its failures make the call instead of an exit.
                self.slow = (self.is_blamed() || !self.snapshot.trusts_feedback).then(Vec::new);
                let emitted = self.intrinsic(call, native);
                let refused = self.slow.take().unwrap_or_default();
                let Some(emitted) = emitted else { return self.call_native(call, native) };
                let mut returned = Vec::from_iter(emitted.is_ok().then(|| self.park()));
                if self.merge(refused).and_then(|()| self.call_native(call, native)).is_ok() {
                    returned.push(self.park());
                }
                self.merge(returned)
            }
        }
    }

    pub(super) fn link_for(&self, call: CallSite) -> FrameLink {
        // An operator's link has a note in place of a count, and arithmetic needs none.
        let wanted = if call.caller == Caller::Operator { 0 } else { call.wanted };
        let distance = (call.callee + HEADER - self.current().base) as u16;
        FrameLink { caller: call.caller, pc: self.pc() as u32, wanted, distance, is_tail_called: false }
    }

    /// Flushes for a call, and gives its base and its count.
    pub(super) fn lay_out(&mut self, call: CallSite, link: FrameLink) -> (Value, Value) {
        self.set_content(call.callee + 1, Content::Link(link));
        if let Arguments::Fixed(_) = call.arguments {
            self.state.top = Top::Closed;
        }
        self.flush();
        (self.pointer_to(call.callee + HEADER), self.count_word(call.arguments))
    }

    fn call_native(&mut self, call: CallSite, native: &'static Native) -> Emitted {
        if call.is_tail {
            self.close_upvalues(0);
        }
        self.charge();
        if let (Some(Intrinsic::Resume { is_wrapped }), Arguments::Fixed(given)) = (native.intrinsic(), call.arguments)
            && (is_wrapped || given > 0)
            && call.wanted != MULTI
            && self.has_room()
        {
            return self.resume_coroutine(call, native, is_wrapped, given);
        }
        let (base, count) = self.lay_out(call, self.link_for(call));
        if let (Some(Intrinsic::Yield), Arguments::Fixed(1)) = (native.intrinsic(), call.arguments) {
            self.yield_one(call, base);
        }
        let outcome = self.emit.call(abi::native_entry(native), &[self.vm, base, count]);
        self.take_results(call, outcome);
        self.expect_one_result(call, outcome);
        Ok(())
    }

    fn call_unknown(&mut self, call: CallSite) -> Emitted {
        if call.is_tail {
            let (callee, mut natives) = (self.get_slot(call.callee), Vec::new());
            let has_natives = |site: &SiteProfile| {
                site.callees.is_empty() || site.callees.iter().any(|callee| matches!(callee, Callee::Native { .. }))
            };
            let is_lua = !has_natives(self.site()) && !self.is_blamed();
            let callee = if is_lua {
                self.guessing(|this| this.expect_types(callee, Types::of(Tag::Closure)))?
            } else {
                self.expect_types(callee, Types::FUNCTION)?
            };
            self.close_upvalues(0);
            if self.narrow(callee, Types::of(Tag::Closure), &mut natives).is_ok() {
                self.tail_call(call);
            }
            self.merge(natives)?;
        }
        let outcome = self.call_dynamic(call, self.link_for(call));
        self.expect_one_result(call, outcome);
        Ok(())
    }

    /// Calls compiled code directly, and anything else through the machine.
    pub(super) fn call_dynamic(&mut self, call: CallSite, link: FrameLink) -> Value {
        let callee = self.get_allocated(call.callee);
        let (base, count) = self.lay_out(call, link);
        let site = self.site();
        let is_lua = |callee: &Callee| matches!(callee, Callee::Lua { .. });
        let is_only_lua = site.callees.iter().all(is_lua) && site.seen & seen::MANY == 0;
        let after = self.emit.next_block();
        let other = self.emit.new_block(is_only_lua || self.emit.is_cold(after));
        if callee.types().has(Tag::Closure) {
            if let Val::Boxed { tag, .. } = callee {
                let is_closure = self.emit.is(tag, Tag::Closure as i64);
                self.emit.stay_if(is_closure, other, &[]);
            }
            let closure = self.bits_of(callee);
            let (entry, links) = self.code_of(closure, other);
            let outcome = self.emit.call_compiled(entry, [self.vm, base, count, links]);
            self.emit.jump(after, &[outcome]);
        } else {
            self.emit.jump(other, &[]);
        }
        self.emit.enter(other);
        let outcome = self.helper(Helper::Call, &[self.vm, base, count]);
        self.emit.jump(after, &[outcome]);
        self.emit.enter(after);
        let outcome = self.emit.add_parameter(after, I64);
        self.take_results(call, outcome);
        outcome
    }

    /// A closure's entry and links. Goes to `interpreted` if it has none.
    fn code_of(&mut self, closure: Value, interpreted: cranelift_codegen::ir::Block) -> (Value, Value) {
        let proto = self.emit.load(closure, offset::CLOSURE_PROTO);
        let entry = self.emit.load(proto, offset::PROTO_ENTRY);
        self.emit.stay_if(entry, interpreted, &[]);
        (entry, self.emit.load(proto, offset::PROTO_LINKS))
    }

    pub(super) fn take_results(&mut self, call: CallSite, outcome: Value) {
        self.unwind_if_asked(outcome);
        self.after_other_code(call.callee);
        self.release_stored();
        if call.wanted == MULTI {
            return self.open_list_at(call.callee, outcome);
        }
        self.state.top = Top::Closed;
        for index in 0..usize::from(call.wanted) {
            let (is_missing, address) = (
                self.emit.compare(IntCC::UnsignedLessThanOrEqual, outcome, index as i64),
                self.address(call.callee + index),
            );
            self.emit.when(is_missing, true, |emit| {
                let nil = emit.byte(Tag::Nil as u8);
                emit.store(address.plus(offset::VALUE_TAG), nil);
            });
        }
    }

    /// Most open lists hold one value, and what takes them can be translated far better knowing that. If the guess
    /// fails, the call is over, so the frame goes on in the interpreter at the next instruction.
    pub(super) fn expect_one_result(&mut self, call: CallSite, outcome: Value) {
        let (site, pc) = (self.site(), self.pc());
        let is_blamed = self.snapshot.blamed.contains(&abi::blame(self.current().profile.id, pc + 1));
        if call.wanted != MULTI
            || site.seen & seen::LISTS != 0
            || site.is_resumed
            || is_blamed
            || !self.snapshot.trusts_feedback
        {
            return;
        }
        self.current_mut().pc = pc + 1;
        let is_one = self.emit.is(outcome, 1);
        self.guess(is_one);
        self.current_mut().pc = pc;
        self.state.top = Top::At(call.callee + 1);
    }

    /// Lets a frame come back in just after the current call, if that is often suspended.
    pub(super) fn allow_resuming(&mut self) -> Emitted {
        if !self.is_in_root() || !self.site().is_resumed {
            return Ok(());
        }
        let call = self.pc();
        self.current_mut().pc += 1;
        let mut edge = self.park();
        self.drop_dead(&mut edge.state);
        self.resume(edge);
        // A value of no known type that is in registers stays there, and the way loads it.
        let is_closed = self.state.top == Top::Closed;
        let is_loose = |cell: &Cell| is_closed && cell.is_dirty && matches!(cell.value(), Some(Val::Boxed { .. }));
        let loose: Vec<_> = self.state.cells.iter().copied().enumerate().filter(|(_, cell)| is_loose(cell)).collect();
        loose.iter().for_each(|(slot, _)| self.state.cells[*slot] = Cell::UNKNOWN);
        self.flush();
        self.release_stored();
        let keeps = |cell: &Cell| if cell.types().single().is_some() { *cell } else { Cell::UNKNOWN };
        let (expected, top): (Vec<_>, _) = (self.state.cells.iter().map(keeps).collect(), self.state.top);
        self.state.cells.clone_from(&expected);
        loose.iter().for_each(|(slot, cell)| self.state.cells[*slot] = *cell);
        self.go_to(call + 1);
        if self.open_way([call], &expected, top).is_ok() {
            self.state.cells = expected;
            for (slot, _) in loose {
                self.get_slot(slot);
            }
            self.go_to(call + 1);
        }
        self.current_mut().pc = call;
        Err(Gone)
    }

    /// Where the compiled function's own call was laid out.
    pub(super) fn root_origin(&mut self) -> Value {
        if !self.snapshot.profiles[0].function.is_vararg {
            return self.base;
        }
        let distance = self.emit.load_u32(self.base, offset::LINK_DISTANCE - VALUE_BYTES);
        let bytes = self.emit.shift_left(distance, VALUE_BYTES.ilog2());
        self.emit.ins().isub(self.base, bytes)
    }

    /// The callee is a closure, and the frame's upvalues have been closed.
    fn tail_call(&mut self, call: CallSite) -> Gone {
        if let Some(sink) = self.current().sink {
            return self.tail_call_from_inlined(call, sink);
        }
        let callee = self.get_slot(call.callee);
        let (closure, count, origin) = (self.bits_of(callee), self.count_word(call.arguments), self.root_origin());
        if let Arguments::Fixed(count) = call.arguments {
            let values: Vec<Val> = (0..count).map(|index| self.get_allocated(call.callee + HEADER + index)).collect();
            (0..)
                .zip(values)
                .for_each(|(index, value)| self.store_value(Address(origin, index * VALUE_BYTES), value, None));
        } else {
            self.copy_open(call.callee + HEADER, Address(origin, 0), count);
        }
        let marks = self.emit.byte(abi::TAIL_CALLED);
        self.emit.store(Address(origin, -(HEADER as i32) * VALUE_BYTES), closure);
        self.emit.store(Address(origin, offset::LINK_MARKS - VALUE_BYTES), marks);
        self.settle_budget();
        self.report_removed();
        let interpreted = self.emit.new_block(true);
        let (entry, links) = self.code_of(closure, interpreted);
        self.emit.tail_call_compiled(entry, [self.vm, origin, count, links]);
        self.emit.enter(interpreted);
        let outcome = self.helper(Helper::CallLater, &[self.vm, origin, count]);
        self.finish(outcome)
    }

    pub(super) fn return_instruction(&mut self) -> Emitted {
        let (op, first) = (self.op(), self.slot(self.op().a));
        if op.c != 0 {
            self.close(0)?;
        }
        let results = self.value_count(first, op.b);
        if let Some(sink) = self.current().sink {
            return Err(self.return_from_inlined(sink, first, results));
        }
        let (count, to) = (self.count_word(results), Address(self.root_origin(), -(HEADER as i32) * VALUE_BYTES));
        if let Arguments::Fixed(count) = results {
            let values: Vec<Val> = (first..first + count).map(|slot| self.get_allocated(slot)).collect();
            (0..).zip(values).for_each(|(index, value)| self.store_value(to.plus(index * VALUE_BYTES), value, None));
        } else {
            self.copy_open(first, to, count);
        }
        self.settle_budget();
        self.report_removed();
        Err(self.finish(count))
    }

    /// Copies the `count` values from the slot `first` down to `to`.
    pub(super) fn copy_open(&mut self, first: usize, to: Address, count: Value) {
        self.store_slots(first..self.state.cells.len());
        self.copy_values(self.address(first), to, count);
    }

    /// To a lower address, or to one that the values do not reach.
    pub(super) fn copy_values(&mut self, from: Address, to: Address, count: Value) {
        let (start, end) = (self.emit.word(0), self.emit.shift_left(count, VALUE_BYTES.ilog2()));
        let (turn, after) = (self.emit.next_block(), self.emit.next_block());
        self.emit.stay_if(count, after, &[]);
        self.emit.jump(turn, &[start]);
        self.emit.enter(turn);
        let done = self.emit.add_parameter(turn, I64);
        let (source, target) = (self.emit.ins().iadd(from.0, done), self.emit.ins().iadd(to.0, done));
        let value = self.load_value(Address(source, from.1), Types::ANY);
        self.store_value(Address(target, to.1), value, None);
        let next = self.emit.add(done, VALUE_BYTES.into());
        let is_over = self.emit.same(next, end);
        self.emit.stay_if(is_over, turn, &[next]);
        self.emit.jump(after, &[]);
        self.emit.enter(after);
    }

    /// Memory holds an open list of `count` values from the slot `first`, and nothing above it.
    pub(super) fn open_list_at(&mut self, first: usize, count: Value) {
        self.state.cells.truncate(first);
        let pointer = self.pointer_to(first);
        let top = self.emit.element(pointer, count, VALUE_BYTES);
        self.emit.store(Address(self.vm, offset::TOP), top);
        (self.state.top, self.state.checkpoint) = (Top::Stored, None);
    }
}
