//! The whole of an instruction, for when a fast path on either tier will not do.

use super::calls::value_count;
use super::{access, operators};
use crate::Vm;
use crate::frame::Unwind;
use crate::function::Closure;
use crate::heap::Gc;
use crate::meta::Event;
use crate::site::{Pc, seen};
use crate::table::TableLayout;
use crate::thread::Next;
use crate::value::{Slot, Value};
use neap_compiler::Capture;
use neap_compiler::bytecode::{MULTI, Op};
use neap_compiler::number::Number;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(isize)]
pub enum Step {
    Unwind = -1,
    Next = 0,
    Jump = 1,
}

/// Whether the instruction jumps.
pub type Stepped = Result<bool, Unwind>;

pub type StepFn = extern "C" fn(&mut Vm, Slot, Pc) -> Step;

/// Instructions that cannot fail, and those that leave the frame, have no step.
pub const fn step_for(op: Op) -> StepFn {
    macro_rules! step {
        ($function:path $(, $op:ident)?) => {{
            #[inline(never)]
            extern "C" fn step(vm: &mut Vm, base: Slot, pc: Pc) -> Step {
                $function(vm, base, pc $(, Op::$op)?).map_or(Step::Unwind, |jumps| if jumps { Step::Jump } else { Step::Next })
            }
            step
        }};
    }
    match op {
        Op::SetUpvalue => step!(set_upvalue),
        Op::GetGlobal => step!(access::get_named, GetGlobal),
        Op::GetField => step!(access::get_named, GetField),
        Op::GetMethod => step!(access::get_named, GetMethod),
        Op::SetGlobal => step!(access::set_named, SetGlobal),
        Op::SetField => step!(access::set_named, SetField),
        Op::GetItem => step!(access::get_computed, GetItem),
        Op::GetIndex => step!(access::get_computed, GetIndex),
        Op::SetItem => step!(access::set_computed, SetItem),
        Op::SetIndex => step!(access::set_computed, SetIndex),
        Op::NewTable => step!(new_table),
        Op::SetList => step!(set_list),
        Op::Closure => step!(closure),
        Op::Vararg => step!(vararg),
        Op::Negate | Op::BitNot | Op::Length => step!(operators::unary),
        Op::Concat => step!(operators::concat),
        Op::JumpEq => step!(operators::equal, JumpEq),
        Op::JumpEqK => step!(operators::equal, JumpEqK),
        Op::JumpLt | Op::JumpLe | Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => step!(operators::order),
        Op::ForPrepare => step!(prepare_count),
        Op::IterPrepare => step!(prepare_iteration),
        Op::MarkClose => step!(mark_close),
        Op::Close => step!(operators::close, Close),
        Op::Return => step!(operators::close, Return),
        _ if op.arithmetic().is_some() => step!(operators::arithmetic),
        _ => step!(no_step),
    }
}

fn no_step(_: &mut Vm, _: Slot, pc: Pc) -> Stepped {
    unreachable!("{:?} has no step", pc.op)
}

fn set_upvalue(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    base.closure().upvalue(pc.b).set(&mut vm.heap, base.at(pc.a).get());
    Ok(false)
}

#[inline(always)]
fn new_table(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let (layout, shape) =
        (TableLayout::new(pc.seen().into(), pc.operand()), pc.cached_shape().expect("made with the site"));
    base.at(pc.a).set(vm.heap.table_with(layout, shape, base.at(pc.a), pc.c.get().into()));
    Ok(false)
}

fn set_list(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let items = base.at(pc.a).at(1u8);
    // Only the debug library or a hand-made binary chunk puts anything else there.
    if let Some(table) = base.at(pc.a).get().as_table() {
        let count = value_count(vm, items, pc.b);
        table.set_list(&mut vm.heap, pc.cache.get() as usize, items, count);
    }
    Ok(false)
}

#[inline(always)]
fn closure(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    base.at(pc.a).set(new_closure(vm, base, base.closure(), pc.cache.get() as usize));
    Ok(false)
}

#[inline(always)]
pub fn new_closure(vm: &mut Vm, base: Slot, parent: Gc<Closure>, child: usize) -> Gc<Closure> {
    let (proto, thread) = (parent.proto.body().children[child], vm.thread);
    vm.heap.closure(proto, |heap, index| match proto.function().upvalues[index].from {
        Capture::Register(register) => thread.capture(heap, base.at(register)),
        Capture::Upvalue(index) => parent.upvalue(index),
    })
}

#[inline(always)]
fn vararg(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let ((values, available), first) = (base.varargs(base.proto().parameters), base.at(pc.a));
    if pc.b != MULTI {
        values.copy_down(first, available.min(pc.b.into()));
    } else if first.at(available) <= vm.stack_end {
        vm.heap.meter.charge(available / 16);
        values.copy_down(first, available);
    } else {
        vm.thread.save(base, base.at(base.proto().frame_size), Next::Run(pc));
        return Err(vm.grow_or_raise(first.at(available)));
    }
    vm.adjust_results(first, available, pc.b);
    Ok(false)
}

#[inline(always)]
fn prepare_count(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    let state = base.at(pc.a);
    let (start, limit, step) = (state.get(), state.at(1u8).get(), state.at(2u8).get());
    let (Some(first), Some(step)) = (start.as_integer(), step.as_integer()) else {
        return prepare_float_count(vm, base, pc);
    };
    pc.see(if limit.as_integer().is_some() { seen::INTEGERS } else { seen::INTEGER_FLOAT });
    if step == 0 {
        return Err(vm.raise(base, pc, b"'for' step is zero"));
    }
    let limit = match loop_number(vm, base, pc, limit, "limit")? {
        Number::Integer(limit) => limit,
        // The cast saturates, which is right unless the limit lies beyond the integers on the side of the start.
        Number::Float(limit) if step > 0 && limit >= i64::MIN as f64 => limit.floor() as i64,
        Number::Float(limit) if step < 0 && limit < -(i64::MIN as f64) => limit.ceil() as i64,
        Number::Float(limit) if step < 0 && limit.is_nan() => i64::MIN,
        Number::Float(_) => return Ok(true),
    };
    if if step > 0 { first > limit } else { first < limit } {
        return Ok(true);
    }
    let overshoot = if step.unsigned_abs() == 1 { 0 } else { (limit.abs_diff(first) % step.unsigned_abs()) as i64 };
    state.at(1u8).set(limit.wrapping_sub(overshoot * step.signum()));
    state.at(3u8).set(first);
    Ok(false)
}

#[inline(never)]
fn prepare_float_count(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    pc.see(seen::FLOATS);
    let state = base.at(pc.a);
    let mut numbers = [0.0; 3];
    for (index, what) in [(1, "limit"), (2, "step"), (0usize, "initial value")] {
        numbers[index] = loop_number(vm, base, pc, state.at(index).get(), what)?.to_float();
    }
    let [first, limit, step] = numbers;
    if step == 0.0 {
        return Err(vm.raise(base, pc, b"'for' step is zero"));
    }
    [first, limit, step, first].into_iter().enumerate().for_each(|(index, number)| state.at(index).set(number));
    Ok(if step > 0.0 { limit < first } else { first < limit })
}

#[inline(always)]
fn loop_number(vm: &mut Vm, base: Slot, pc: Pc, value: Value, what: &str) -> Result<Number, Unwind> {
    vm.heap.meter.charge_numeral(value);
    value.to_number().ok_or_else(|| {
        let message = [b"bad 'for' ", what.as_bytes(), b" (number expected, got ", vm.type_name(value), b")"].concat();
        vm.raise(base, pc, &message)
    })
}

fn prepare_iteration(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    base.at(pc.a).at(4u8).set(0i64);
    mark_register(vm, base, pc, pc.a + 3)
}

fn mark_close(vm: &mut Vm, base: Slot, pc: Pc) -> Stepped {
    mark_register(vm, base, pc, pc.a)
}

#[inline(always)]
fn mark_register(vm: &mut Vm, base: Slot, pc: Pc, register: u8) -> Stepped {
    let value = base.at(register).get();
    pc.see(if value.is_truthy() { seen::META } else { seen::HIT });
    if !value.is_truthy() {
        return Ok(false);
    }
    if vm.metamethod(value, Event::Close).is_nil() {
        let proto = base.proto();
        // Its scope begins after this instruction, and may be empty.
        let next = proto.index_of(pc) as u32 + 1;
        let mut named = proto.function().locals.iter().filter(|local| !local.name.is_empty());
        let local = named.rfind(|local| local.register == register && (local.start..=local.end).contains(&next));
        let name = local.map_or(&b"?"[..], |local| &local.name);
        return Err(vm.raise(base, pc, &[b"variable '", name, b"' got a non-closable value"].concat()));
    }
    vm.thread.push_closer(&mut vm.heap, base.at(register));
    Ok(false)
}
