//! The fast path of each instruction but calls and returns. A handler that meets anything else runs the step.

use super::access::{cached_entry, name};
use super::steps::{Step, step_for};
use super::{Handler, Handlers, calls};
use crate::Vm;
use crate::frame::Outcome;
use crate::meta::Event;
use crate::site::{LACKS, Pc, seen};
use crate::table::flag;
use crate::thread::Next;
use crate::value::{Slot, Tag, Value};
use neap_compiler::bytecode::{Arith, ITER_VARS, MULTI, Op, Operands};
use neap_compiler::number::{self, Number};

/// Defines handlers whose body gives the next instruction, or `None`, having changed nothing, to run the step.
macro_rules! handlers {
    ($(fn $name:ident($vm:ident, $base:ident, $pc:ident $(, $op:ident)?) $body:block)*) => {$(
        fn $name<const OP: usize>(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
            #[inline(always)]
            fn fast<const OP: usize>($vm: &mut Vm, $base: Slot, $pc: Pc) -> Option<Pc> {
                $(let $op = const { Op::ALL[OP] };)?
                $body
            }
            match fast::<OP>(vm, base, pc) {
                Some(next) => dispatch!(vm, base, next, table),
                None => {
                    std::hint::cold_path();
                    by_step::<OP>(vm, base, pc, table)
                }
            }
        }
    )*};
}

#[inline(never)]
pub(super) fn by_step<const OP: usize>(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    match const { step_for(Op::ALL[OP]) }(vm, base, pc) {
        Step::Next => dispatch!(vm, base, pc.next(), table),
        Step::Jump => dispatch!(vm, base, pc.jump(), table),
        Step::Unwind => Outcome::UNWIND,
    }
}

pub const fn handler_for(op: Op) -> Handler {
    macro_rules! table {
        ($($handler:ident: $($op:ident)*;)*) => {
            match op {
                Op::Call => calls::call,
                Op::TailCall => calls::tail_call,
                Op::IterCall => calls::iterate,
                Op::Return => calls::leave,
                Op::Loop => repeat,
                Op::ForLoop => count,
                $($(Op::$op => $handler::<{ Op::$op as usize }>,)*)*
            }
        };
    }
    table! {
        copy: Move;
        load_constant: LoadConstant;
        load_nil: LoadNil;
        get_upvalue: GetUpvalue;
        set_upvalue: SetUpvalue;
        get_named: GetGlobal GetField GetMethod;
        set_named: SetGlobal SetField;
        get_item: GetItem GetIndex;
        set_item: SetItem SetIndex;
        negate: Negate;
        not: Not;
        length: Length;
        jump: Jump;
        jump_if: JumpIf;
        jump_equal: JumpEq;
        jump_equal_constant: JumpEqK;
        jump_ordered: JumpLt JumpLe JumpLtK JumpLeK JumpGtK JumpGeK;
        test_iteration: IterTest;
        close: Close;
        vararg: Vararg;
        by_step: NewTable SetList Closure BitNot Concat ForPrepare IterPrepare MarkClose;
        arithmetic: Add AddK KAdd Sub SubK KSub Mul MulK KMul Mod ModK KMod Pow PowK KPow Div DivK KDiv
            FloorDiv FloorDivK KFloorDiv And AndK KAnd Or OrK KOr Xor XorK KXor Shl ShlK KShl Shr ShrK KShr;
    }
}

/// The value that an instruction with a name indexes.
#[inline(always)]
pub(super) fn named_object(op: Op, base: Slot, pc: Pc) -> Value {
    if matches!(op, Op::GetGlobal | Op::SetGlobal) { base.closure().upvalue(pc.b).get() } else { base.at(pc.b).get() }
}

#[inline(always)]
pub(super) fn computed_key(op: Op, base: Slot, pc: Pc) -> Value {
    if matches!(op, Op::GetItem | Op::SetItem) { (pc.cache.get() as i64).into() } else { base.at(pc.c.get()).get() }
}

#[inline(always)]
pub(super) fn arithmetic_operands(op: Op, base: Slot, pc: Pc) -> (Arith, Value, Value) {
    let (operator, operands) = op.arithmetic().expect("an arithmetic instruction");
    let register = base.at(pc.b).get();
    match operands {
        Operands::Registers => (operator, register, base.at(pc.c.get()).get()),
        Operands::ConstantRight => (operator, register, pc.constant(pc.c.get())),
        Operands::ConstantLeft => (operator, pc.constant(pc.c.get()), register),
    }
}

/// The lesser operand, the greater one, and whether they may be equal.
#[inline(always)]
pub(super) fn ordered_operands(op: Op, base: Slot, pc: Pc) -> (Value, Value, bool) {
    let (register, or_equal) = (base.at(pc.a).get(), matches!(op, Op::JumpLe | Op::JumpLeK | Op::JumpGeK));
    match op {
        Op::JumpLt | Op::JumpLe => (register, base.at(pc.b).get(), or_equal),
        Op::JumpLtK | Op::JumpLeK => (register, pc.constant(pc.b), or_equal),
        _ => (pc.constant(pc.b), register, or_equal),
    }
}

/// Gives `then` two numbers, in a separate copy for each pair of types, and records which.
#[inline(always)]
fn with_numbers<T>(pc: Pc, a: Value, b: Value, then: impl Fn(Number, Number) -> Option<T>) -> Option<T> {
    if let Some(x) = a.as_integer() {
        if let Some(y) = b.as_integer() {
            pc.see(seen::INTEGERS);
            return then(Number::Integer(x), Number::Integer(y));
        }
        let y = b.as_float()?;
        pc.see(seen::INTEGER_FLOAT);
        return then(Number::Integer(x), Number::Float(y));
    }
    let x = a.as_float()?;
    if let Some(y) = b.as_float() {
        pc.see(seen::FLOATS);
        return then(Number::Float(x), Number::Float(y));
    }
    let y = b.as_integer()?;
    pc.see(seen::FLOAT_INTEGER);
    then(Number::Float(x), Number::Integer(y))
}

/// A branch, not a conditional move: the next handler's loads must not wait for the comparison.
#[inline(always)]
fn branch(pc: Pc, jumps: bool) -> Option<Pc> {
    if jumps {
        crate::value::keep_as_written();
        return Some(pc.jump());
    }
    Some(pc.next())
}

#[inline(always)]
fn branch_if(pc: Pc, truth: bool) -> Option<Pc> {
    branch(pc, u8::from(truth) == pc.c.get())
}

#[inline(always)]
fn produce(base: Slot, pc: Pc, value: impl Into<Value>) -> Option<Pc> {
    base.at(pc.a).set(value);
    Some(pc.next())
}

#[inline(always)]
fn present(value: Value) -> Option<Value> {
    (!value.is_nil()).then_some(value)
}

handlers! {
    fn copy(_vm, base, pc) {
        produce(base, pc, base.at(pc.b).get())
    }

    fn load_constant(_vm, base, pc) {
        produce(base, pc, pc.constant(pc.b))
    }

    fn load_nil(_vm, base, pc) {
        base.at(pc.a).clear_range(0, pc.b.into());
        Some(pc.next())
    }

    fn vararg(_vm, base, pc) {
        let (values, available) = base.varargs(base.proto().parameters);
        (pc.b != MULTI && usize::from(pc.b) <= available).then(|| values.copy_down(base.at(pc.a), pc.b.into()))?;
        Some(pc.next())
    }

    fn get_upvalue(_vm, base, pc) {
        produce(base, pc, base.closure().upvalue(pc.b).get())
    }

    fn set_upvalue(vm, base, pc) {
        let upvalue = base.closure().upvalue(pc.b);
        (!vm.heap.needs_barrier(upvalue)).then(|| upvalue.slot.get().set(base.at(pc.a).get()))?;
        Some(pc.next())
    }

    fn get_named(vm, base, pc, op) {
        let table = named_object(op, base, pc).as_table()?;
        let shape = table.shape.get().address() as u64;
        let value = if shape == pc.cache.get() {
            present(table.fields.get().at(pc.c.get()).get())?
        } else if shape | LACKS != pc.cache.get() {
            cached_entry(base, pc, table)?.get()
        } else if let Some(metatable) = table.metatable.get() {
            present(vm.heap.inherited.get(metatable, name(base, pc)).filter(|_| pc.has_seen(seen::BEYOND))?.get())?
        } else {
            pc.has_seen(seen::MISS).then_some(Value::NIL)?
        };
        if op == Op::GetMethod {
            base.at(pc.a).at(2u8).set(table);
        }
        produce(base, pc, value)
    }

    fn set_named(vm, base, pc, op) {
        let table = named_object(op, base, pc).as_table().filter(|table| !vm.heap.needs_barrier(*table))?;
        let slot = if table.shape.get().address() as u64 == pc.cache.get() {
            Some(table.fields.get().at(pc.c.get())).filter(|slot| !slot.get().is_nil())?
        } else {
            cached_entry(base, pc, table).filter(|_| !table.has(flag::GUARDED))?
        };
        slot.set(base.at(pc.a).get());
        Some(pc.next())
    }

    fn get_item(_vm, base, pc, op) {
        let slot = base.at(pc.b).get().as_table()?.item_slot(computed_key(op, base, pc).as_integer()?)?;
        let value = present(slot.get())?;
        pc.see(seen::HIT);
        produce(base, pc, value)
    }

    fn set_item(vm, base, pc, op) {
        let table = base.at(pc.b).get().as_table().filter(|table| !vm.heap.needs_barrier(*table))?;
        let (key, value) = (computed_key(op, base, pc).as_integer()?, present(base.at(pc.a).get())?);
        let slot = table.item_slot(key)?;
        if slot.get().is_nil() {
            (table.metatable.get().is_none() && table.prepare_append(key)).then(|| pc.see(seen::MISS))?;
        }
        slot.set(value);
        pc.see(seen::HIT);
        Some(pc.next())
    }

    fn arithmetic(_vm, base, pc, op) {
        let (operator, a, b) = arithmetic_operands(op, base, pc);
        with_numbers(pc, a, b, #[inline(always)] |x, y| {
            // A call to the maths library would make every path here save registers.
            let are_integers = matches!((x, y), (Number::Integer(_), Number::Integer(_)));
            if !are_integers && matches!(operator, Arith::Mod | Arith::FloorDiv) {
                return None;
            }
            produce(base, pc, number::arithmetic(operator, x, y)?)
        })
    }

    fn negate(_vm, base, pc) {
        let value = base.at(pc.b).get();
        if let Some(integer) = value.as_integer() {
            pc.see(seen::INTEGERS);
            return produce(base, pc, integer.wrapping_neg());
        }
        let float = value.as_float()?;
        pc.see(seen::FLOATS);
        produce(base, pc, -float)
    }

    fn not(_vm, base, pc) {
        produce(base, pc, !base.at(pc.b).get().is_truthy())
    }

    fn length(_vm, base, pc) {
        let value = base.at(pc.b).get();
        if let Some(string) = value.as_string() {
            pc.see(seen::STRINGS);
            return produce(base, pc, string.len as i64);
        }
        let table = value.as_table().filter(|table| !table.may_handle(Event::Length))?;
        pc.see(seen::HIT);
        produce(base, pc, table.len() as i64)
    }

    fn jump(_vm, _base, pc) {
        Some(pc.jump())
    }

    fn jump_if(_vm, base, pc) {
        branch_if(pc, base.at(pc.a).get().is_truthy())
    }

    fn jump_equal(_vm, base, pc) {
        let (a, b) = (base.at(pc.a).get(), base.at(pc.b).get());
        let bit = match (a.tag(), b.tag()) {
            (Tag::Integer, Tag::Integer) => seen::INTEGERS,
            (Tag::String, Tag::String) if a.as_string()?.is_short() => seen::STRINGS,
            (Tag::Table, Tag::Table) if [a, b].iter().all(|table| table.as_table().is_some_and(|table| !table.may_handle(Event::Equal))) => seen::TABLES,
            (left, right) if left != right && left.max(right) > Tag::Float && pc.has_seen(seen::OTHER) => {
                return branch_if(pc, false);
            }
            _ => return None,
        };
        pc.see(bit);
        let (x, y) = (a.bits(), b.bits());
        branch_if(pc, x == y)
    }

    fn jump_equal_constant(_vm, base, pc) {
        let (value, constant) = (base.at(pc.a).get(), pc.constant(pc.b));
        if value.tag() == Tag::Float || constant.tag() == Tag::Float {
            return None;
        }
        branch_if(pc, value.tag() == constant.tag() && (value.bits() == constant.bits() || value.tag() <= Tag::True))
    }

    fn jump_ordered(_vm, base, pc, op) {
        let (a, b, or_equal) = ordered_operands(op, base, pc);
        with_numbers(pc, a, b, #[inline(always)] |x, y| {
            let (x, y) = match (x, y) {
                (Number::Integer(x), Number::Integer(y)) => return branch_if(pc, if or_equal { x <= y } else { x < y }),
                _ => (exact_float(x)?, exact_float(y)?),
            };
            branch_if(pc, if or_equal { x <= y } else { x < y })
        })
    }

    fn test_iteration(_vm, base, pc) {
        let state = base.at(pc.a);
        let control = state.at(ITER_VARS).get();
        if !control.is_nil() {
            state.at(2u8).set(control);
        }
        branch(pc, control.is_nil())
    }

    fn close(vm, base, pc) {
        let from = base.at(pc.a);
        let is_idle = !vm.thread.has_open_upvalues(from) && !vm.thread.has(crate::thread::flag::HAS_CLOSERS);
        is_idle.then(|| pc.next())
    }
}

#[inline(always)]
fn exact_float(number: Number) -> Option<f64> {
    match number {
        Number::Float(float) => Some(float),
        Number::Integer(integer) => (integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(integer as f64),
    }
}

fn repeat(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    if !vm.heap.meter.check() {
        return stop_at_back_edge(vm, base, pc, table);
    }
    go_round(vm, base, pc, table)
}

/// An integer loop keeps its last value where the limit was, so it cannot overflow.
fn count(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    let state = base.at(pc.a);
    let (index, limit, step) = (state.get().bits(), state.at(1u8).get().bits(), state.at(2u8).get());
    let next: Value = if let Some(step) = step.as_integer() {
        if index == limit {
            dispatch!(vm, base, pc.next(), table);
        }
        (index as i64).wrapping_add(step).into()
    } else {
        let (step, limit) = (f64::from_bits(step.bits()), f64::from_bits(limit));
        let next = f64::from_bits(index) + step;
        let goes_on = if step > 0.0 { next <= limit } else { limit <= next };
        if !goes_on {
            dispatch!(vm, base, pc.next(), table);
        }
        next.into()
    };
    if !vm.heap.meter.check() {
        return stop_at_back_edge(vm, base, pc, table);
    }
    state.set(next);
    state.at(3u8).set(next);
    go_round(vm, base, pc, table)
}

#[inline(always)]
fn go_round(vm: &mut Vm, base: Slot, pc: Pc, table: &'static Handlers) -> Outcome {
    if crate::tier::cool_loop(pc) {
        return calls::hot_loop(vm, base, pc, table);
    }
    dispatch!(vm, base, pc.jump(), table)
}

#[cold]
#[inline(never)]
fn stop_at_back_edge(vm: &mut Vm, base: Slot, pc: Pc, _: &'static Handlers) -> Outcome {
    vm.trap(base, base.at(registers_in_use(pc)), Next::Run(pc)).into()
}

/// At a back edge.
pub(super) fn registers_in_use(pc: Pc) -> usize {
    usize::from(pc.a) + if pc.op == Op::ForLoop { 4 } else { 0 }
}
