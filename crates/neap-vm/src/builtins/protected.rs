//! `pcall` and `xpcall`.

use crate::api::{Call, Flow, Intrinsic, Native, Result, Value};
use crate::frame::{Caller, HEADER, Link, Outcome};
use crate::value::Slot;
use crate::{Vm, native};

pub static PCALL: Native = Native::new("pcall", enter_pcall).known_as(Intrinsic::ProtectedCall);
pub static XPCALL: Native = native!("xpcall", xpcall);

/// Moves the arguments once and the results once, which a `Call` cannot.
extern "C" fn enter_pcall(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    if count == 0 || base.at(count) >= vm.stack_end {
        return Call::enter(vm, base, count, pcall);
    }
    let arguments = base.at(HEADER);
    (1..count).rev().for_each(|index| base.at(index + 1).set(base.at(index).get()));
    arguments.set_link(Link::from_native(Caller::Protected, report, HEADER));
    let Ok(results) = vm.call_nested(arguments, count - 1).count() else { return Outcome::UNWIND };
    vm.thread.depth.update(|depth| depth - 1);
    base.callee().set(true);
    base.copy_down(base.below(1), results);
    Outcome::results(results + 1)
}

#[inline(never)]
fn pcall(call: &mut Call<'_>) -> Result<Flow> {
    call.check_any(0)?;
    call.insert(1, Value::NIL);
    call.protected_call_then(0, false, report)
}

fn xpcall(call: &mut Call<'_>) -> Result<Flow> {
    let (callee, handler) = (call.get(0), call.check_function(1)?);
    call.set(0, handler);
    call.set(1, callee);
    call.insert(2, Value::NIL);
    call.protected_call_then(1, true, report)
}

fn report(call: &mut Call<'_>) -> Result<Flow> {
    call.insert(call.results_start(), !call.has_failed());
    Call::return_results(call)
}
