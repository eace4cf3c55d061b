//! The interpreter. Each instruction has a handler with its fast path, which jumps to the next instruction's.
//!
//! Everything else that an instruction can do is its *step*, which compiled code calls too. Steps fill the inline
//! caches and record the feedback.

/// Goes on at `pc`. A handler must end with this, and take the address of no local, for the call to become a jump.
macro_rules! dispatch {
    ($vm:expr, $base:expr, $pc:expr, $table:expr) => {{
        let (base, pc): (Slot, Pc) = ($base, $pc);
        #[cfg(not(dispatch_in_loop))]
        return $table.0[pc.op as usize]($vm, base, pc, $table);
        #[cfg(dispatch_in_loop)]
        {
            let _ = $table;
            $vm.dispatched = (base, pc);
            return Outcome::DISPATCH;
        }
    }};
}

mod access;
mod calls;
mod concat;
mod handlers;
mod operators;
mod single;
mod steps;

pub use concat::join;
pub use operators::finish_operator;
pub use single::{prepare_return, run_one};
pub use steps::{new_closure, step_for};

use crate::Vm;
use crate::frame::Outcome;
use crate::site::Pc;
use crate::value::Slot;
use neap_compiler::bytecode::Op;

type Handler = fn(&mut Vm, Slot, Pc, &'static Handlers) -> Outcome;

/// Passed from handler to handler, so that it stays in a register.
pub struct Handlers([Handler; Op::ALL.len()]);

static HANDLERS: Handlers = {
    let mut table = [handlers::handler_for(Op::Move); Op::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index] = handlers::handler_for(Op::ALL[index]);
        index += 1;
    }
    Handlers(table)
};

/// Runs from `pc` until a frame returns to a caller outside this run. Leaves that frame's link in `Vm::returned`.
#[inline(always)]
pub fn run(vm: &mut Vm, base: Slot, pc: Pc) -> Outcome {
    #[cfg(not(dispatch_in_loop))]
    return HANDLERS.0[pc.op as usize](vm, base, pc, &HANDLERS);
    #[cfg(dispatch_in_loop)]
    {
        vm.dispatched = (base, pc);
        loop {
            let (base, pc) = vm.dispatched;
            let outcome = HANDLERS.0[pc.op as usize](vm, base, pc, &HANDLERS);
            if outcome != Outcome::DISPATCH {
                return outcome;
            }
        }
    }
}
