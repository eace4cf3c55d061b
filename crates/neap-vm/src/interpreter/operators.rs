//! The steps of operators that may call a metamethod, and how each goes on with the metamethod's result.

use super::calls::value_count;
use super::concat::join;
use super::handlers::{arithmetic_operands, ordered_operands};
use super::steps::Stepped;
use crate::Vm;
use crate::frame::{Caller, HEADER, Link, Unwind};
use crate::meta::{Applied, Arguments, Event, Fault, is_text};
use crate::site::{Pc, seen};
use crate::thread::Next;
use crate::value::{Slot, Tag, Value};
use neap_compiler::bytecode::{MULTI, Op};

/// Calls a metamethod at `callee`, and gives its first result. If that unwinds, [`finish_operator`] gets the result,
/// with `note` in the link.
#[inline(always)] // Values that were passed in memory would be read in wider pieces than they were written.
fn call_at(vm: &mut Vm, base: Slot, pc: Pc, callee: Slot, call: (Value, Arguments), note: u8) -> Result<Value, Unwind> {
    let (handler, Arguments(values, count)) = call;
    let (mut arguments, distance) = (callee.at(HEADER), callee.above(base) + HEADER);
    let must_grow = arguments.at(count) > vm.stack_end;
    if must_grow {
        let index = vm.thread.index_of(arguments);
        if !vm.grow_stack(arguments.at(count)) {
            vm.thread.save(base, base.at(base.proto().frame_size), Next::Run(pc));
            return Err(vm.raise_overflow());
        }
        arguments = vm.thread.stack.get().at(index);
    }
    arguments.callee().set(handler);
    arguments.set_link(Link::from_lua(Caller::Operator, pc, note, distance));
    let [first, second, third] = values;
    arguments.set(first);
    arguments.at(1u8).set(second);
    if count > 2 {
        arguments.at(2u8).set(third);
    }
    if must_grow {
        return Err(vm.stop(arguments, arguments.at(count), Next::Call));
    }
    let results = vm.call(arguments, count).count()?;
    Ok(if results > 0 { callee.get() } else { Value::NIL })
}

#[inline(always)]
pub fn apply(vm: &mut Vm, base: Slot, pc: Pc, applied: Result<Applied, Fault>, operands: &[u8]) -> Stepped {
    apply_negated(vm, base, pc, applied, operands, false)
}

#[inline(always)]
fn apply_negated(
    vm: &mut Vm,
    base: Slot,
    pc: Pc,
    applied: Result<Applied, Fault>,
    operands: &[u8],
    negated: bool,
) -> Stepped {
    let result = match applied {
        Ok(Applied::Value(value)) => value,
        Ok(Applied::Call(handler, arguments)) => {
            vm.note_metamethod(base, pc, handler, arguments.0[0]);
            call_at(vm, base, pc, base.at(base.proto().frame_size), (handler, arguments), negated.into())?
        }
        Err(fault) => return Err(vm.raise_fault(base, pc, fault, operands)),
    };
    Ok(take_result(base, pc, result, negated))
}

/// Tells whether the instruction jumps.
#[inline(always)]
fn take_result(base: Slot, pc: Pc, result: Value, negated: bool) -> bool {
    match pc.op {
        Op::SetGlobal | Op::SetField | Op::SetItem | Op::SetIndex => false,
        Op::JumpEq | Op::JumpEqK | Op::JumpLt | Op::JumpLe | Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => {
            u8::from(result.is_truthy() != negated) == pc.c.get()
        }
        _ => {
            base.at(pc.a).set(result);
            false
        }
    }
}

/// Ends an instruction whose metamethod, called at `callee`, has returned to the driver. Gives where to go on.
pub fn finish_operator(vm: &mut Vm, base: Slot, link: Link, callee: Slot, result: Value) -> Result<Pc, Unwind> {
    let pc = link.instruction();
    match pc.op {
        Op::Close | Op::Return => {
            vm.top = callee;
            Ok(pc)
        }
        Op::Concat => {
            callee.below(2).set(result);
            concat_values(vm, base, pc, callee.above(base.at(pc.a)) - 1)?;
            Ok(pc.next())
        }
        _ => Ok(if take_result(base, pc, result, link.wanted() != 0) { pc.jump() } else { pc.next() }),
    }
}

#[inline(always)]
fn see_operands(pc: Pc, a: Value, b: Value) {
    pc.see(seen::of_operands(a, b));
}

pub fn arithmetic(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let (operator, a, b) = arithmetic_operands(pc.op, base, pc);
    see_operands(pc, a, b);
    let registers = [pc.b, pc.c.get()];
    let has_two =
        pc.op.arithmetic().is_some_and(|(_, operands)| operands == neap_compiler::bytecode::Operands::Registers);
    apply(vm, base, pc, vm.arithmetic(operator, a, b), &registers[..1 + usize::from(has_two)])
}

pub fn unary(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let value = base.at(pc.b).get();
    let applied = match pc.op {
        Op::Length => vm.length(value),
        Op::Negate => vm.unary(Event::Negate, value),
        _ => vm.unary(Event::BitNot, value),
    };
    match (&applied, value.tag()) {
        (Ok(Applied::Value(_)), Tag::Table) => pc.see(seen::HIT),
        _ => see_operands(pc, value, value),
    }
    apply(vm, base, pc, applied, &[pc.b])
}

#[inline(always)]
pub fn equal(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let (a, b) = (base.at(pc.a).get(), if op == Op::JumpEq { base.at(pc.b).get() } else { pc.constant(pc.b) });
    let applied = vm.equal(a, b);
    match (&applied, a.tag(), b.tag()) {
        (Applied::Call(..), ..) => pc.see(seen::META),
        (_, Tag::Table, Tag::Table) => pc.see(seen::TABLES),
        (_, Tag::Table, _) => pc.see(seen::OTHER),
        _ => see_operands(pc, a, b),
    }
    apply(vm, base, pc, Ok(applied), &[])
}

pub fn order(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let (a, b, or_equal) = ordered_operands(pc.op, base, pc);
    see_operands(pc, a, b);
    let ordered = vm.order(a, b, or_equal);
    let negated = matches!(ordered, Ok((_, true)));
    apply_negated(vm, base, pc, ordered.map(|(applied, _)| applied), &[], negated)
}

pub fn concat(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let Some(joined) = join(&mut vm.heap, base.at(pc.a), pc.b.into()) else {
        return concat_values(vm, base, pc, pc.b.into());
    };
    pc.see(seen::STRINGS);
    base.at(pc.a).set(joined);
    Ok(false)
}

/// Works from the right. A metamethod is called just above the `count` values that are left, which records the count.
#[inline(never)]
fn concat_values(vm: &mut Vm, base: Slot, pc: Pc, mut count: usize) -> Stepped {
    let first = base.at(pc.a);
    while count > 1 {
        let run = first.values(count).rev().take_while(|value| is_text(*value)).count();
        if run > 1 {
            pc.see(seen::STRINGS);
            count -= run - 1;
            let Some(joined) = join(&mut vm.heap, first.at(count - 1), run) else {
                vm.set_final_error(crate::error::NO_MEMORY);
                return Err(vm.raise_pending(base, pc));
            };
            first.at(count - 1).set(joined);
            continue;
        }
        pc.see(seen::META);
        let (left, register) = (first.at(count - 2), pc.a + count as u8 - 2);
        match vm.concat_metamethod(left.get(), left.at(1u8).get()) {
            Ok(Applied::Call(handler, arguments)) => {
                left.set(call_at(vm, base, pc, first.at(count), (handler, arguments), 0)?)
            }
            Ok(Applied::Value(value)) => left.set(value),
            Err(fault) => return Err(vm.raise_fault(base, pc, fault, &[register, register + 1])),
        }
        count -= 1;
    }
    Ok(false)
}

/// For `Close`, and for a `Return` that closes.
#[inline(always)]
pub fn close(vm: &mut Vm, base: Slot, pc: Pc, op: Op) -> Stepped {
    let from = if op == Op::Close { base.at(pc.a) } else { base };
    vm.thread.close_upvalues(&mut vm.heap, from);
    while let Some(slot) = vm.thread.last_closer(from) {
        vm.thread.pop_closer();
        // The call goes just above an open list of results, which records where the list ends.
        let is_open = op == Op::Return && pc.b == MULTI;
        let above = if is_open {
            usize::from(pc.a) + value_count(vm, base.at(pc.a), MULTI)
        } else {
            base.proto().frame_size.into()
        };
        let call = (vm.metamethod(slot.get(), Event::Close), Arguments([slot.get(), Value::NIL, Value::NIL], 2));
        call_at(vm, base, pc, base.at(above), call, 0)?;
        vm.top = base.at(above);
    }
    Ok(false)
}
