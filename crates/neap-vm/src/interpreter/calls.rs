//! The handlers that enter and leave frames, interpreted or compiled.

use super::Handlers;
use super::steps::{self, Step};
use crate::call::replace_frame;
use crate::frame::{Caller, HEADER, Link, Outcome};
use crate::function::Proto;
use crate::heap::Gc;
use crate::site::{Pc, Target, seen};
use crate::value::{Slot, Tag, Value};
use crate::{Vm, builtins};
use neap_compiler::bytecode::{ITER_VARS, MULTI, Op};

#[inline(always)]
pub(super) fn value_count(vm: &Vm, first: Slot, operand: u8) -> usize {
    if operand != MULTI {
        return operand.into();
    }
    crate::value::keep_as_written();
    vm.top.above(first)
}

/// The callee's base, its number of arguments and the results wanted, for any kind of call instruction.
#[inline(always)]
pub(super) fn layout(vm: &Vm, op: Op, base: Slot, pc: Pc) -> (Slot, usize, u8) {
    let arguments = base.at(pc.a).at(HEADER);
    match op {
        Op::IterCall => (arguments.at(ITER_VARS), 2, pc.c.get()),
        Op::TailCall => (arguments, value_count(vm, arguments, pc.b), MULTI),
        _ => (arguments, value_count(vm, arguments, pc.b), pc.c.get()),
    }
}

#[inline(always)]
fn is_noted(pc: Pc, target: Target) -> bool {
    pc.holds_target(target) || pc.has_seen(seen::MANY)
}

/// Does the checks on entry if all of them pass and there is nothing else to do.
#[inline(always)]
fn begins_plainly(vm: &mut Vm, proto: Gc<Proto>, base: Slot) -> bool {
    let is_plain = proto.heat.get() > 0 && !proto.is_vararg && base.at(proto.frame_size) <= vm.stack_end;
    let begins = is_plain && vm.heap.meter.check();
    if begins {
        proto.heat.update(|heat| heat - 1);
    }
    begins
}

pub fn call(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (arguments, count, wanted) = layout(vm, Op::Call, base, pc);
    let Some(closure) = arguments.callee().get().as_closure() else { return call_native(vm, base, pc, table) };
    let proto = closure.proto;
    if !is_noted(pc, Target::lua(proto)) || !begins_plainly(vm, proto, arguments) {
        return call_any(vm, base, pc, table);
    }
    arguments.set_link(Link::from_lua(Caller::Interpreter, pc, wanted, usize::from(pc.a) + HEADER));
    arguments.clear_range(count, proto.parameters.into());
    dispatch!(vm, arguments, proto.code.get(), table)
}

#[inline(never)]
fn call_native(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (arguments, count, wanted) = layout(vm, Op::Call, base, pc);
    let callee = arguments.callee().get();
    let is_known = |native| is_noted(pc, Target::native(native, callee.tag() == Tag::NativeClosure));
    let Some(native) = callee.as_native().filter(|native| is_known(*native)) else {
        return call_any(vm, base, pc, table);
    };
    arguments.set_link(Link::from_lua(Caller::Instruction, pc, wanted, usize::from(pc.a) + HEADER));
    Vm::note_arguments(pc, native, arguments, count);
    vm.heap.meter.charge(1);
    let Ok(results) = (native.entry)(vm, arguments, count).count() else { return Outcome::UNWIND };
    vm.take_results(pc, base.at(pc.a), results, pc.c.get());
    dispatch!(vm, base, pc.next(), table)
}

#[inline(never)]
fn call_any(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (arguments, count, wanted) = layout(vm, pc.op, base, pc);
    let callee = arguments.callee().get();
    vm.note_call(base, pc, callee);
    let proto = callee.as_closure().map(|closure| closure.proto);
    if let Some(proto) = proto.filter(|&proto| !vm.is_compiled(proto) && !vm.warm_call(proto)) {
        arguments.set_link(Link::from_lua(Caller::Interpreter, pc, wanted, arguments.above(base)));
        let Ok(base) = vm.begin_lua(proto, arguments, count) else { return Outcome::UNWIND };
        dispatch!(vm, base, proto.code.get(), table);
    }
    if let Some(native) = callee.as_native() {
        Vm::note_arguments(pc, native, arguments, count);
    }
    arguments.set_link(Link::from_lua(Caller::Instruction, pc, wanted, arguments.above(base)));
    let Ok(results) = vm.call(arguments, count).count() else { return Outcome::UNWIND };
    vm.take_results(pc, arguments.callee(), results, wanted);
    dispatch!(vm, base, pc.next(), table)
}

pub fn tail_call(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (arguments, count, _) = layout(vm, Op::TailCall, base, pc);
    let callee = arguments.callee().get();
    let Some(closure) = callee.as_closure() else { return tail_call_any(vm, base, pc, table) };
    let proto = closure.proto;
    let is_plain = is_noted(pc, Target::lua(proto)) && base.link().caller() != Caller::Vararg;
    if !is_plain || vm.thread.has_open_upvalues(base) || !begins_plainly(vm, proto, base) {
        return tail_call_any(vm, base, pc, table);
    }
    replace_frame(base, arguments, count);
    base.clear_range(count, proto.parameters.into());
    dispatch!(vm, base, proto.code.get(), table)
}

#[inline(never)]
fn tail_call_any(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (arguments, count, _) = layout(vm, Op::TailCall, base, pc);
    let callee = arguments.callee().get();
    vm.thread.close_upvalues(&mut vm.heap, base);
    if !callee.is_function() {
        vm.note_call(base, pc, callee);
        arguments.set_link(Link::from_lua(Caller::Instruction, pc, MULTI, arguments.above(base)));
        return vm.tail_call_object(arguments, count).into();
    }
    let Some(closure) = callee.as_closure() else { return call_any(vm, base, pc, table) };
    vm.note_call(base, pc, callee);
    let (origin, proto) = (base.origin(), closure.proto);
    replace_frame(origin, arguments, count);
    if vm.is_compiled(proto) || vm.warm_call(proto) {
        let outcome = vm.noting_return(origin, |vm| vm.enter_compiled(proto, origin, count as isize));
        return after_compiled(vm, outcome, table);
    }
    let Ok(base) = vm.begin_lua(proto, origin, count) else { return Outcome::UNWIND };
    dispatch!(vm, base, proto.code.get(), table)
}

/// Goes on after compiled code has run the rest of a frame.
#[inline(always)]
fn after_compiled(vm: &mut Vm, outcome: Outcome, table: &'static Handlers) -> Outcome {
    let (first, link) = vm.returned;
    match outcome.count() {
        Ok(count) if link.caller() == Caller::Interpreter => {
            vm.take_results(link.instruction(), first, count, link.wanted());
            dispatch!(vm, first.at(HEADER).below(link.distance()), link.instruction().next(), table)
        }
        _ => outcome,
    }
}

/// A back edge has been taken often enough, or compiled code is waiting for it.
#[cold]
#[inline(never)]
pub fn hot_loop(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let outcome = vm.warm_loop(base, pc).and_then(|way| vm.enter_loop(base, pc, way));
    let Some(outcome) = outcome else { dispatch!(vm, base, pc.jump(), table) };
    after_compiled(vm, outcome, table)
}

pub fn leave(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let link = base.link();
    if pc.c.get() != 0 || link.caller() != Caller::Interpreter {
        return leave_any(vm, base, pc, table);
    }
    let (results, first) = (base.at(pc.a), base.callee());
    if pc.b == 1 && link.wanted() == 1 {
        first.set(results.get());
    } else {
        let count = value_count(vm, results, pc.b);
        results.copy_down(first, count);
        vm.take_results(link.instruction(), first, count, link.wanted());
    }
    dispatch!(vm, base.below(link.distance()), link.instruction().next(), table)
}

#[inline(never)]
fn leave_any(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    if pc.c.get() != 0 && steps::step_for(Op::Return)(vm, base, pc) == Step::Unwind {
        return Outcome::UNWIND;
    }
    let (origin, results) = (base.origin(), base.at(pc.a));
    let count = value_count(vm, results, pc.b);
    vm.returned = (origin.callee(), origin.link());
    results.copy_down(origin.callee(), count);
    after_compiled(vm, Outcome::results(count), table)
}

/// Steps `next` and the iterator of `ipairs` in place, and does the `IterTest` that follows.
pub fn iterate(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let state = base.at(pc.a);
    let iterator = state.get();
    let is = |native| iterator.tag() == Tag::Native && iterator.bits() == Value::from(native).bits();
    if is(&builtins::NEXT) {
        return iterate_pairs(vm, base, pc, table);
    }
    if is(&builtins::IPAIRS_STEP)
        && let (Some(items), Some(index)) = (state.at(1u8).get().as_table(), state.at(2u8).get().as_integer())
    {
        let key = index.wrapping_add(1);
        if let Some(item) = items.item_slot(key).map(Slot::get).filter(|item| !item.is_nil()) {
            pc.see(seen::HIT);
            return next_iteration(vm, base, pc, table, Some((key.into(), item)));
        }
        if key as usize == items.len() + 1 && !items.may_handle(crate::meta::Event::Index) {
            pc.see(seen::HIT);
            return next_iteration(vm, base, pc, table, None);
        }
    }
    iterate_by_call(vm, base, pc, table)
}

#[inline(never)]
fn iterate_pairs(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let state = base.at(pc.a);
    if !builtins::step_pairs(state, &mut vm.heap.meter) {
        return iterate_by_call(vm, base, pc, table);
    }
    let part = match state.at(1u8).get().as_table() {
        Some(table) if state.at(4u8).get().bits() as usize <= table.capacity() => seen::PAIRS_OF_ITEMS,
        Some(table) if table.dictionary().is_some() => seen::PAIRS_OF_ENTRIES,
        _ => seen::PAIRS_OF_FIELDS,
    };
    pc.see(seen::HASHED);
    if !state.at(ITER_VARS).get().is_nil() {
        pc.see(part);
    }
    let (key, value) = (state.at(ITER_VARS).get(), state.at(ITER_VARS).at(1u8).get());
    next_iteration(vm, base, pc, table, (!key.is_nil()).then_some((key, value)))
}

#[inline(always)]
fn next_iteration(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers, pair: Option<(Value, Value)>) -> Outcome {
    vm.heap.meter.charge(1);
    let Some((key, value)) = pair else { dispatch!(vm, base, pc.next().jump(), table) };
    let (state, variables) = (base.at(pc.a), base.at(pc.a).at(ITER_VARS));
    state.at(2u8).set(key);
    variables.set(key);
    variables.at(1u8).set(value);
    variables.clear_range(2, pc.c.get().into());
    dispatch!(vm, base, pc.offset(2), table)
}

#[inline(always)]
fn iterate_by_call(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let (state, callee) = (base.at(pc.a), base.at(pc.a).at(ITER_VARS));
    callee.set(state.get());
    state.at(1u8).copy_down(callee.at(HEADER), 2);
    call_any(vm, base, pc, table)
}
