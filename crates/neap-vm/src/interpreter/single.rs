//! One instruction at a time, for a hooked thread.

use super::calls::{layout, value_count};
use super::handlers::registers_in_use;
use super::steps::{Step, step_for};
use super::{HANDLERS, Handlers};
use crate::Vm;
use crate::call::replace_frame;
use crate::frame::{Caller, Link, Outcome, Unwind};
use crate::site::Pc;
use crate::thread::Next;
use crate::value::Slot;
use neap_compiler::bytecode::Op;

/// In the place of the next instruction's handler, gives that instruction's address.
static STOPS: Handlers = Handlers([|_, _, pc, _| Outcome::results(pc.address()); Op::ALL.len()]);

/// Runs any instruction but `Return`, and gives the next. A call is left for the driver to make.
#[inline(always)]
pub fn run_one(vm: &mut Vm, base: Slot, pc: Pc) -> Result<Pc, Unwind> {
    if crate::site::is_call(pc.op) {
        return Err(lay_out_call(vm, base, pc));
    }
    if matches!(pc.op, Op::Loop | Op::ForLoop) {
        // A hook's frame lies above every register, so dead ones would keep their values from ever being collected.
        base.clear_range(registers_in_use(pc), base.proto().frame_size.into());
    }
    let outcome = HANDLERS.0[pc.op as usize](vm, base, pc, &STOPS);
    #[cfg(dispatch_in_loop)]
    if outcome == Outcome::DISPATCH {
        return Ok(vm.dispatched.1);
    }
    // SAFETY: the handler stayed in this frame, since a hooked loop enters no compiled code, and so ended in `STOPS`.
    Ok(unsafe { Pc::from_address(outcome.count()?) })
}

fn lay_out_call(vm: &mut Vm, base: Slot, pc: Pc) -> Unwind {
    let (arguments, count, wanted) = layout(vm, pc.op, base, pc);
    if pc.op == Op::IterCall {
        arguments.callee().set(base.at(pc.a).get());
        base.at(pc.a).at(1u8).copy_down(arguments, count);
    }
    arguments.set_link(Link::from_lua(Caller::Instruction, pc, wanted, arguments.above(base)));
    if pc.op == Op::TailCall {
        vm.thread.close_upvalues(&mut vm.heap, base);
        let callee = arguments.callee().get();
        if !callee.is_function() {
            return vm.tail_call_object(arguments, count);
        }
        if callee.as_closure().is_some() {
            let origin = base.origin();
            replace_frame(origin, arguments, count);
            return vm.stop(origin, origin.at(count), Next::Call);
        }
    }
    vm.stop(arguments, arguments.at(count), Next::Call)
}

/// Closes what a `Return` closes, and gives the number of its results.
pub fn prepare_return(vm: &mut Vm, base: Slot, pc: Pc) -> Result<usize, Unwind> {
    if pc.c.get() != 0 && step_for(Op::Return)(vm, base, pc) == Step::Unwind {
        return Err(Unwind);
    }
    Ok(value_count(vm, base.at(pc.a), pc.b))
}
