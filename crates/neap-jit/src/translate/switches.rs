//! What a generator does, without a call of a built-in: yielding one value, and being resumed from there.
//!
//! A yield leaves a *shortcut* in its thread, which spares the resume every lookup and most checks:
//! ```text
//! low | the table of links, 6 bytes | the slot of the yield's base | the way in, negated | high
//! ```
//! It serves only a thread's first frame, whose place and link are known. It stays good: the frame keeps its prototype,
//! which keeps all of its code, and a stack never shrinks below the extent of a frame. Newer code takes over after the
//! frame's next exit or trap.

use super::calls::CallSite;
use super::{Emitted, Translator};
use crate::emit::{Address, Emitter, WORD_BYTES};
use crate::state::{Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use neap_vm::api::Native;
use neap_vm::tier::ENTRY_LINK;
use neap_vm::tier::abi::switching::{self, NextKind, Status};
use neap_vm::tier::abi::{self, Caller, HEADER, Tag, VALUE_BYTES, offset};

const SLOT_BYTE: i32 = 6;
const WAY_BYTE: i32 = 7;

/// A yield that will leave one, if there turns out to be a way in after it.
pub struct Shortcut {
    pc: u32,
    slot: u8,
    constant: Value,
}

fn set_byte(emit: &mut Emitter, object: Value, offset: i32, byte: u8) {
    let byte = emit.byte(byte);
    emit.store(Address(object, offset), byte);
}

fn stay_if_byte_is(emit: &mut Emitter, object: Value, offset: i32, expected: u8, other: Block) {
    let byte = emit.load_byte(object, offset);
    let is_expected = emit.is(byte, expected.into());
    emit.stay_if(is_expected, other, &[]);
}

fn stay_if_byte_lacks(emit: &mut Emitter, object: Value, offset: i32, mask: u8, other: Block) {
    let byte = emit.load_byte(object, offset);
    let is_clear = emit.lacks(byte, mask);
    emit.stay_if(is_clear, other, &[]);
}

/// The thread stops in the built-in at `base`, whose frame holds `count` values.
fn save(emit: &mut Emitter, thread: Value, base: Value, count: usize, next: NextKind, operand: Value) {
    let stack = emit.load(thread, offset::THREAD_STACK);
    let from = emit.ins().isub(base, stack);
    // Stores bound a switch, so one writes both the base and the top.
    const { assert!(offset::THREAD_TOP == offset::THREAD_BASE + 4) };
    let to = emit.add(from, count as i64 * i64::from(VALUE_BYTES));
    let to = emit.shift_left(to, u32::BITS);
    let both = emit.ins().iadd(from, to);
    emit.store(Address(thread, offset::THREAD_BASE), both);
    emit.store(Address(thread, offset::THREAD_NEXT_OPERAND), operand);
    set_byte(emit, thread, offset::THREAD_NEXT_KIND, next as u8);
}

/// The collector must not be marking.
fn switch_to(emit: &mut Emitter, vm: Value, thread: Value, stack: Value) {
    let size = emit.load_u32(thread, offset::THREAD_SIZE);
    let end = emit.element(stack, size, VALUE_BYTES);
    emit.store(Address(vm, offset::THREAD), thread);
    emit.store(Address(vm, offset::STACK_END), end);
}

impl Translator<'_, '_> {
    /// The call has been laid out at `base`. Goes on only if the thread may not yield, for the built-in to say why.
    pub(super) fn yield_one(&mut self, call: CallSite, base: Value) {
        let (shortcut, emit) = (self.shortcut_to(call), &mut self.emit);
        let (thread, refused) = (emit.load(self.vm, offset::THREAD), emit.new_block(true));
        for (field, mask) in switching::YIELD_OBSTACLES {
            stay_if_byte_lacks(emit, thread, field, mask, refused);
        }
        save(emit, thread, base, 1, NextKind::Yield, shortcut);
        set_byte(emit, thread, offset::THREAD_STATUS, Status::Suspended as u8);
        set_byte(emit, self.vm, offset::PAUSE, switching::PAUSES[1]);
        let outcome = emit.word(switching::YIELDED_ONE);
        self.finish(outcome);
        self.emit.enter(refused);
    }

    /// Its slot stays zero, where no yield is, unless it is completed.
    fn shortcut_to(&mut self, call: CallSite) -> Value {
        let (constant, is_plain) = (self.emit.word(0), call.caller == Caller::Instruction && call.wanted <= 1);
        let slot = u8::try_from(call.callee + HEADER).ok();
        if let Some(slot) = slot.filter(|_| is_plain && self.is_in_root() && !self.function().is_vararg) {
            self.shortcuts.push(Shortcut { pc: self.pc() as u32, slot, constant });
        }
        self.emit.ins().iadd(self.link_table, constant)
    }

    pub(super) fn complete_shortcuts(&mut self) {
        for Shortcut { pc, slot, constant } in std::mem::take(&mut self.shortcuts) {
            let way = self.ways.iter().rposition(|(from, _)| *from == pc);
            if let Some(way) = way.and_then(|index| i8::try_from(-1 - index as isize).ok()) {
                self.emit.patch_word(constant, i64::from(slot) << (8 * SLOT_BYTE) | i64::from(way) << (8 * WAY_BYTE));
            }
        }
    }

    /// A call with `given` arguments. Leaves all but a shortcut to the built-in.
    pub(super) fn resume_coroutine(
        &mut self,
        call: CallSite,
        native: &'static Native,
        is_wrapped: bool,
        given: usize,
    ) -> Emitted {
        let (first, own) = (call.callee + HEADER, usize::from(!is_wrapped));
        // Only the built-in wants these in memory.
        let passed: Vec<Val> = (first + own..first + given).map(|slot| self.get_allocated(slot)).collect();
        self.state.cells.truncate(first + own);
        self.lay_out(call, self.link_for(call));
        let coroutine = if is_wrapped {
            let closure = self.get_slot(call.callee);
            let closure = self.bits_of(closure);
            self.load_value(Address(closure, offset::NATIVE_CLOSURE_VALUES), Types::ANY)
        } else {
            self.get_slot(first)
        };
        let (tag, coroutine) = (self.tag_of(coroutine), self.bits_of(coroutine));
        let (refused, ended) = (self.emit.next_block(), self.emit.next_block());
        let is_thread = self.emit.is(tag, Tag::Thread as i64);
        self.emit.stay_if(is_thread, refused, &[]);

        let [continuation, go_on] = switching::ends_of_resume(is_wrapped);
        let wanted = passed.first().copied().unwrap_or(Val::NIL);
        let outcome = self.take_shortcut(coroutine, wanted, (first, own, continuation), refused);
        let (has_yielded, other) = (self.emit.is(outcome, switching::YIELDED_ONE), self.emit.new_block(true));
        self.emit.stay_if(has_yielded, other, &[]);
        let before = self.state.clone();
        let yielded = self.come_back_from(coroutine);
        self.after_other_code(call.callee);
        self.release_stored();
        self.give_results(call.callee, call.wanted, [Val::boolean(true), yielded][1 - own..].to_vec());
        let direct = self.park();

        self.state = before;
        self.emit.enter(other);
        let base = self.pointer_to(first);
        let outcome = self.emit.call(go_on, &[self.vm, base, outcome, coroutine]);
        self.emit.jump(ended, &[outcome]);
        self.emit.enter(refused);
        (first + own..).zip(passed).for_each(|(slot, value)| self.store_value(self.address(slot), value, None));
        let (base, count) = (self.pointer_to(first), self.emit.word(given as i64));
        let outcome = self.emit.call(abi::native_entry(native), &[self.vm, base, count]);
        self.emit.jump(ended, &[outcome]);
        self.emit.enter(ended);
        let outcome = self.emit.add_parameter(ended, I64);
        self.take_results(call, outcome);
        // With the results in registers on both edges, the merge stores neither.
        for slot in (call.callee..).take(usize::from(call.wanted).min(own + 1)) {
            self.get_slot(slot);
        }
        let by_built_in = self.park();
        self.merge(vec![direct, by_built_in])
    }

    /// Gives the outcome of the coroutine's code. `frame` is the resume's slot, its values, and its continuation.
    fn take_shortcut(&mut self, coroutine: Value, passed: Val, frame: (usize, usize, usize), refused: Block) -> Value {
        let ((first, own, continuation), vm) = (frame, self.vm);
        let (parent, depth) = self.stay_if_able_to_resume(refused);
        let (base, emit) = (self.pointer_to(first), &mut self.emit);
        stay_if_byte_is(emit, coroutine, offset::THREAD_STATUS, Status::Suspended as u8, refused);
        stay_if_byte_is(emit, coroutine, offset::THREAD_NEXT_KIND, NextKind::Yield as u8, refused);
        stay_if_byte_lacks(emit, coroutine, offset::THREAD_FLAGS, switching::WATCHED, refused);
        let slot = emit.load_byte(coroutine, offset::THREAD_NEXT_OPERAND + SLOT_BYTE);
        let (slot, actual) = (emit.widen(slot), emit.load_u32(coroutine, offset::THREAD_BASE));
        let expected = emit.shift_left(slot, VALUE_BYTES.ilog2());
        let is_in_first_frame = emit.same(expected, actual);
        emit.stay_if(is_in_first_frame, refused, &[]);

        let continuation = emit.word(continuation as i64);
        save(emit, parent, base, own, NextKind::Continue, continuation);
        // A first frame has no depth of its own.
        let (depth, stack) = (emit.add(depth, 1), emit.load(coroutine, offset::THREAD_STACK));
        emit.store(Address(coroutine, offset::THREAD_DEPTH), depth);
        emit.store(Address(coroutine, offset::THREAD_PARENT), parent);
        set_byte(emit, coroutine, offset::THREAD_STATUS, Status::Active as u8);
        switch_to(emit, vm, coroutine, stack);

        let yielded = emit.ins().iadd(stack, actual);
        self.store_value(Address(yielded, -(HEADER as i32) * VALUE_BYTES), passed, None);
        let emit = &mut self.emit;
        let shortcut = emit.load(coroutine, offset::THREAD_NEXT_OPERAND);
        let way = emit.ins().sshr_imm_u(shortcut, i64::from(8 * WAY_BYTE));
        let links = emit.and(shortcut, (1 << (8 * SLOT_BYTE)) - 1);
        let entry = emit.load(links, ENTRY_LINK as i32 * WORD_BYTES);
        let frame = emit.add(stack, HEADER as i64 * i64::from(VALUE_BYTES));
        emit.call_compiled(entry, [vm, frame, way, links])
    }

    /// Gives the running thread, and its depth as a byte.
    fn stay_if_able_to_resume(&mut self, refused: Block) -> (Value, Value) {
        let (vm, emit) = (self.vm, &mut self.emit);
        stay_if_byte_is(emit, vm, offset::BARRIER_MARK, switching::NOT_MARKING, refused);
        stay_if_byte_is(emit, vm, offset::WATCHES_RETURNS, 0, refused);
        stay_if_byte_is(emit, vm, offset::HAS_UNSEEN_ASSIGNMENTS, 0, refused);
        let (pointer, limit) = (emit.ins().get_stack_pointer(I64), emit.load(vm, offset::NATIVE_LIMIT));
        let lowest = emit.add(pointer, -(switching::DRIVER_BYTES as i64));
        let has_room = emit.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, lowest, limit);
        emit.stay_if(has_room, refused, &[]);
        let thread = emit.load(vm, offset::THREAD);
        stay_if_byte_is(emit, thread, offset::THREAD_DEPTH + 1, 0, refused);
        let (depth, most) = (emit.load_byte(thread, offset::THREAD_DEPTH), emit.byte(switching::MAX_RESUMER_DEPTH));
        let is_shallow = emit.ins().icmp(IntCC::UnsignedLessThanOrEqual, depth, most);
        emit.stay_if(is_shallow, refused, &[]);
        (thread, depth)
    }

    /// Gives the one value that the coroutine has yielded. No trap has come in between, so marking has not begun.
    fn come_back_from(&mut self, coroutine: Value) -> Val {
        let (vm, emit) = (self.vm, &mut self.emit);
        let (stack, base) = (emit.load(coroutine, offset::THREAD_STACK), emit.load_u32(coroutine, offset::THREAD_BASE));
        emit.store_u32(Address(coroutine, offset::THREAD_TOP), base);
        let (parent, nobody) = (emit.load(coroutine, offset::THREAD_PARENT), emit.word(0));
        emit.store(Address(coroutine, offset::THREAD_PARENT), nobody);
        // Only the first frame's own code, with what it has inlined, gives that outcome.
        set_byte(emit, coroutine, offset::THREAD_DEPTH, 0);
        set_byte(emit, vm, offset::PAUSE, switching::PAUSES[0]);
        let parents_stack = emit.load(parent, offset::THREAD_STACK);
        switch_to(emit, vm, parent, parents_stack);
        let yielded = emit.ins().iadd(stack, base);
        self.load_value(Address(yielded, 0), Types::ANY)
    }
}
