//! Chooses how each instruction is translated, and has the simple ones.

use super::{Emitted, Gone, Translator};
use crate::emit::{Address, WORD_BYTES};
use crate::state::{Fact, Place, Top, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::{Instruction, MULTI, Op};
use neap_vm::tier::Profile;
use neap_vm::tier::abi::{self, Helper, Tag, offset, seen};

/// Whether the interpreter records feedback whenever it runs the instruction.
fn has_feedback(op: Op) -> bool {
    use Op::*;
    op.arithmetic().is_some()
        || matches!(
            op,
            GetGlobal | SetGlobal | GetField | SetField | GetMethod | GetItem | SetItem | GetIndex | SetIndex
        )
        || matches!(
            op,
            Negate | BitNot | Length | Concat | JumpEq | JumpLt | JumpLe | JumpLtK | JumpLeK | JumpGtK | JumpGeK
        )
        || matches!(op, ForPrepare | IterPrepare | IterCall | Call | TailCall | MarkClose)
}

pub fn has_never_run(profile: &Profile, pc: usize) -> bool {
    let site = &profile.sites[pc];
    has_feedback(profile.function.code[pc].op) && site.seen == 0 && site.callees.is_empty()
}

impl Translator<'_, '_> {
    pub(super) fn instruction(&mut self) {
        if self.has_only_loops && self.is_in_root() && !self.current().analysis.is_in_loop[self.pc()] {
            return self.leave_to_interpreter();
        }
        if self.snapshot.trusts_feedback && has_never_run(self.current().profile, self.pc()) {
            self.exit();
            return;
        }
        let (is_call, needs_step) = (matches!(self.op().op, Op::Call | Op::TailCall | Op::IterCall), self.needs_step());
        let has_metamethod = !is_call && self.has_known_metamethod();
        self.slow = (needs_step || has_metamethod).then(Vec::new);
        // With nothing but metamethods seen, the fast path would only be in the way.
        let is_only_metamethod = has_metamethod && self.site().seen == seen::META;
        self.is_choosing = has_metamethod;
        let emitted = if is_only_metamethod { Err(self.fail()) } else { self.fast_path(self.op()) };
        self.is_choosing = false;
        self.end_case(emitted);
        if has_metamethod && self.take_refused(needs_step).is_ok() {
            let emitted = self.through_metamethod();
            self.end_case(emitted);
        }
        if matches!(self.op().op, Op::GetItem | Op::GetIndex)
            && self.site().seen & seen::OTHER != 0
            && self.take_refused(true).is_ok()
        {
            let emitted = self.get_through_tables();
            self.end_case(emitted);
        }
        if self.take_refused(false).is_ok() {
            let emitted = self.step();
            self.end_case(emitted);
        }
    }

    /// Goes on with the paths that guards have refused so far. With `gathers_more`, later guards gather too.
    pub(super) fn take_refused(&mut self, gathers_more: bool) -> Emitted {
        let refused = std::mem::replace(&mut self.slow, gathers_more.then(Vec::new));
        self.merge(refused.unwrap_or_default())
    }

    /// Whether failed guards lead to the interpreter's step for the instruction, rather than out of the code.
    fn needs_step(&self) -> bool {
        use Op::*;
        let (op, site) = (self.op().op, self.site());
        let unusual = match op {
            Call | TailCall | IterCall | ForLoop | Loop | Return | Close | Closure | IterTest | Vararg | SetList => {
                return false;
            }
            JumpEq | JumpEqK => seen::META,
            IterPrepare | Concat => seen::META,
            Length => seen::META | seen::OTHER,
            GetField | GetGlobal | GetMethod | SetField | SetGlobal | GetItem | GetIndex | SetItem | SetIndex => {
                seen::META | seen::OTHER
            }
            JumpLt | JumpLe | JumpLtK | JumpLeK | JumpGtK | JumpGeK => seen::META | seen::OTHER,
            NewTable | ForPrepare => 0,
            _ => seen::META | seen::STRINGS | seen::OTHER,
        };
        let unusual = if self.has_known_metamethod() { unusual & !seen::META } else { unusual };
        site.seen & unusual != 0 || self.is_blamed() || !self.snapshot.trusts_feedback
    }

    fn fast_path(&mut self, instruction: Instruction) -> Emitted {
        let Instruction { op, a, b, k, .. } = instruction;
        let result = match op {
            Op::Move => self.get(b),
            Op::LoadConstant => self.constant(k),
            Op::GetUpvalue => self.get_upvalue(b),
            Op::GetGlobal | Op::GetField | Op::GetMethod => return self.get_named(),
            Op::SetGlobal | Op::SetField => return self.set_named(),
            Op::GetItem | Op::GetIndex => self.get_computed()?,
            Op::SetItem | Op::SetIndex => return self.set_computed(),
            Op::NewTable => self.new_table()?,
            Op::SetList => return self.set_list(),
            Op::Length => self.length()?,
            Op::Concat => self.concat()?,
            Op::Not => self.not(),
            Op::Negate | Op::BitNot => self.unary()?,
            Op::LoadNil => {
                (a..a + b).for_each(|register| self.set(register, Val::NIL));
                return Ok(());
            }
            Op::SetUpvalue => {
                self.set_upvalue(b, a);
                return Ok(());
            }
            Op::Closure => self.new_closure(),
            Op::Vararg => return self.vararg(),
            Op::Jump => return Err(self.go_to(self.target())),
            Op::JumpIf => {
                let value = self.get(a);
                return Err(self.jump_on_truth(value));
            }
            Op::JumpEq | Op::JumpEqK => return self.equality(),
            Op::JumpLt | Op::JumpLe | Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => return self.order(),
            Op::Loop => return self.repeat(),
            Op::ForPrepare => return self.prepare_count(),
            Op::ForLoop => return self.count(),
            Op::IterPrepare => return self.prepare_iteration(),
            Op::IterCall => return self.iterate(),
            Op::IterTest => return self.test_iteration(),
            Op::Call | Op::TailCall => return self.call_instruction(),
            Op::Return => return self.return_instruction(),
            Op::Close => return self.close(a),
            Op::MarkClose => return self.step(),
            Op::Add | Op::AddK | Op::KAdd | Op::Sub | Op::SubK | Op::KSub | Op::Mul | Op::MulK | Op::KMul => {
                return self.arithmetic();
            }
            Op::Mod | Op::ModK | Op::KMod | Op::Pow | Op::PowK | Op::KPow | Op::Div | Op::DivK | Op::KDiv => {
                return self.arithmetic();
            }
            Op::FloorDiv | Op::FloorDivK | Op::KFloorDiv | Op::And | Op::AndK | Op::KAnd => return self.arithmetic(),
            Op::Or | Op::OrK | Op::KOr | Op::Xor | Op::XorK | Op::KXor => return self.arithmetic(),
            Op::Shl | Op::ShlK | Op::KShl | Op::Shr | Op::ShrK | Op::KShr => return self.arithmetic(),
        };
        self.set(a, result);
        Ok(())
    }

    pub(super) fn target(&self) -> usize {
        self.op().target(self.pc()).expect("a jump")
    }

    /// Has the interpreter do the whole instruction.
    pub(super) fn step(&mut self) -> Emitted {
        let (instruction, pc, base) = (self.op(), self.pc(), self.current().base);
        self.flush();
        let (frame, site) = (self.pointer_to(base), self.site_address(base, pc));
        let outcome = self.emit.call(abi::step_address(instruction.op), &[self.vm, frame, site]);
        self.unwind_if_asked(outcome);
        let end = self.slot(self.function().frame_size);
        let destroys_rest =
            matches!(instruction.op, Op::Concat | Op::Vararg) || instruction.op == Op::Return && instruction.b == MULTI;
        self.after_other_code(if destroys_rest { self.slot(instruction.a) } else { end });
        self.function().writes(pc, |register| self.reload(base + usize::from(register), Types::ANY));
        match instruction.op {
            Op::ForPrepare => (0..4).for_each(|index| self.reload(self.slot(instruction.a) + index, Types::ANY)),
            Op::Vararg if instruction.b == MULTI => self.state.top = Top::Stored,
            _ => {}
        }
        if let Some(target) = instruction.target(pc) {
            let stays = self.emit.is(outcome, 0);
            let jumps = self.branch(stays);
            self.send(jumps, target);
        }
        Ok(())
    }

    fn upvalue_cell(&mut self, closure: Value, index: u8) -> Value {
        self.header_word(closure, offset::CLOSURE_UPVALUES + i32::from(index) * WORD_BYTES)
    }

    pub(super) fn get_upvalue(&mut self, index: u8) -> Val {
        let closure = self.closure();
        self.state.held_at(Place::Upvalue(closure, index)).unwrap_or_else(|| {
            let cell = self.upvalue_cell(closure, index);
            let slot = self.emit.load(cell, offset::UPVALUE_SLOT);
            let value = self.load_value(Address(slot, 0), Types::ANY);
            self.state.facts.push(Fact::Holds(Place::Upvalue(closure, index), value));
            value
        })
    }

    fn set_upvalue(&mut self, index: u8, register: u8) {
        let (closure, value) = (self.closure(), self.get(register));
        let (value, cell) = (self.allocated(value), self.upvalue_cell(closure, index));
        let slot = self.emit.load(cell, offset::UPVALUE_SLOT);
        let place = Place::Upvalue(closure, index);
        self.store_value(Address(slot, 0), value, self.state.held_at(place).and_then(|old| old.types().single()));
        self.barrier(cell, value);
        // Any two upvalues may have been joined.
        self.state.forget(|fact| matches!(fact, Fact::Holds(Place::Upvalue(..), _)));
        self.state.facts.push(Fact::Holds(place, value));
        self.state.checkpoint = None;
        self.forget_assigned_captures();
    }

    /// Whether any variable of the function may have to be closed.
    pub(super) fn has_closers(&self, profile: &Profile) -> bool {
        profile.function.code.iter().zip(&profile.sites).enumerate().any(|(pc, (instruction, site))| {
            let is_doubted =
                !self.snapshot.trusts_feedback || self.snapshot.blamed.contains(&abi::blame(profile.id, pc));
            instruction.op == Op::MarkClose
                || instruction.op == Op::IterPrepare && (site.seen & seen::META != 0 || is_doubted)
        })
    }

    /// For `Close`, and for a `Return` that closes.
    pub(super) fn close(&mut self, from: u8) -> Emitted {
        if self.has_closers(self.current().profile) {
            return self.step();
        }
        self.close_upvalues(from);
        Ok(())
    }

    pub(super) fn close_upvalues(&mut self, from: u8) {
        if self.current().analysis.captured[self.pc()].iter().any(|register| register >= from.into()) {
            let from = self.pointer_to(self.slot(from));
            self.helper(Helper::CloseUpvalues, &[self.vm, from]);
            self.state.checkpoint = None;
        }
    }

    fn not(&mut self) -> Val {
        let value = self.get(self.op().b);
        if value.types().is_within(Types::FALSY) || !value.types().meets(Types::FALSY) {
            return Val::boolean(value.types().meets(Types::FALSY));
        }
        let tag = self.tag_of(value);
        let is_falsy = self.emit.compare(IntCC::UnsignedLessThanOrEqual, tag, Tag::False as i64);
        let (tag, bits) = (self.emit.ins().iadd_imm_u(is_falsy, Tag::False as i64), self.emit.word(0));
        Val::Boxed { tag, bits, types: Types::of(Tag::False).or(Types::of(Tag::True)) }
    }

    pub(super) fn jump_on_truth(&mut self, value: Val) -> Gone {
        let mut falsy = Vec::new();
        if self.narrow(value, Types::ANY.without(Types::FALSY), &mut falsy).is_ok() {
            self.decided(true);
        }
        self.all_decided(falsy, false)
    }

    fn concat(&mut self) -> Emitted<Val> {
        let (first, count) = (self.slot(self.op().a), usize::from(self.op().b));
        self.store_slots(first..first + count);
        let (values, count_word) = (self.pointer_to(first), self.emit.word(count as i64));
        let string = self.helper(Helper::Concat, &[self.vm, values, count_word]);
        self.guard(string);
        self.after_unknown_charge();
        (first..first + count).for_each(|slot| self.reload(slot, Types::ANY));
        Ok(Val::Typed(Tag::String, string))
    }
}
