//! Calls that change how their part of a task is cancelled: `timeout`, `scope`, `shield` and `atomic`.
//!
//! The frames of the first two start with their region.

use super::tasks::spawn_from;
use super::{check_callable, check_delay, check_wrapped, wrap};
use crate::api::{Call, Flow, Native, Result, Value};
use crate::heap::Gc;
use crate::scheduler::Task;
use crate::scheduler::task::cancel::Cancellation;
use crate::scheduler::task::{Body, State, flag};
use crate::{Vm, native};

pub static TIMEOUT: Native = native!("task.timeout", timeout);
pub static SCOPE: Native = native!("task.scope", scope);
pub static SHIELD: Native = native!("task.shield", shield);
pub static ATOMIC: Native = native!("task.atomic", atomic);
pub static SCOPE_METHODS: [Native; 1] = [native!("spawn", spawn)];
static GATHER: Native = native!("task.scope", gather).hidden();
static GATHER_ALL: Native = native!("task.scope", gather_all).hidden();

/// The data of the userdata that a scope's body is given.
struct Scope;

pub fn is_region(native: &'static Native) -> bool {
    [&TIMEOUT, &SCOPE, &crate::scheduler::RUN_MODULE].into_iter().any(|region| std::ptr::eq(region, native))
}

pub fn is_shield(native: &'static Native) -> bool {
    [&SHIELD, &ATOMIC, &GATHER_ALL].into_iter().any(|shield| std::ptr::eq(shield, native))
}

fn as_region(value: crate::value::Value) -> Option<Gc<Task>> {
    value.as_task().filter(|region| matches!(region.body(), Body::Region(_)))
}

pub fn own_region(call: &mut Call<'_>) -> Result<Gc<Task>> {
    as_region(call.get(0).raw).ok_or_else(|| call.error("the state of a built-in was replaced"))
}

/// Makes the function at `index` and the values after it a prepared call.
fn prepare_in_place(call: &mut Call<'_>, index: usize) -> Result<usize> {
    check_callable(call, index)?;
    call.insert(index + 1, Value::NIL);
    Ok(index)
}

fn shield(call: &mut Call<'_>) -> Result<Flow> {
    let at = prepare_in_place(call, 0)?;
    call.call_then(at, Call::return_results)
}

fn atomic(call: &mut Call<'_>) -> Result<Flow> {
    let at = prepare_in_place(call, 0)?;
    call.vm.scheduler.atomic_calls += 1;
    call.call_then(at, |call| {
        call.vm.scheduler.atomic_calls -= 1;
        Call::return_results(call)
    })
}

fn timeout(call: &mut Call<'_>) -> Result<Flow> {
    let (seconds, at) = (check_delay(call, 0)?, prepare_in_place(call, 1)?);
    let (region, deadline) = (call.vm.open_region(), call.vm.deadline_after(seconds));
    call.vm.scheduler.timers.add(region, deadline);
    call.set(0, Value::new(region.into()));
    // The call becomes a protected one when the time is up.
    call.call_then(at, |call| {
        let (region, result) = (own_region(call)?, call.get(call.results_start()));
        let has_raised = matches!(call.vm.close_region(region), Cancellation::Raised { .. });
        if call.has_failed() && !region.is_cancelled_with(result.raw) {
            return Err(call.raise(result));
        }
        if has_raised {
            let reason = call.string("timeout");
            return call.ret_all([false.into(), reason.into()]);
        }
        call.set(0, true);
        Ok(Flow::returning(call.len()))
    })
}

/// The region is `Running` while the body is, `Paused` while the tasks are gathered, and then `Done`.
fn scope(call: &mut Call<'_>) -> Result<Flow> {
    check_callable(call, 0)?;
    let region = call.vm.open_region();
    region.state.set(State::Running);
    let handle = wrap(call, Scope, region.into());
    call.insert(0, Value::new(region.into()));
    call.insert(2, handle);
    let at = prepare_in_place(call, 1)?;
    call.protected_call_then(at, false, |call| {
        let region = own_region(call)?;
        region.state.set(State::Paused);
        call.vm.revive_region(region);
        gather_or_fail(call, region, &GATHER)
    })
}

/// After a protected call: of the body, or of `GATHER`, which the owner's cancellation can end.
fn gather_or_fail(call: &mut Call<'_>, region: Gc<Task>, mut gatherer: &'static Native) -> Result<Flow> {
    if call.has_failed() {
        let error = call.take_result();
        call.vm.fail_scope(region, error.raw);
        gatherer = &GATHER_ALL;
    }
    if !region.has_members() {
        return conclude(call);
    }
    let at = call.prepare_call(gatherer);
    call.push(call.get(0));
    if std::ptr::eq(gatherer, &GATHER_ALL) {
        return call.call_then(at, conclude);
    }
    call.protected_call_then(at, false, |call| {
        let region = own_region(call)?;
        gather_or_fail(call, region, &GATHER_ALL)
    })
}

fn conclude(call: &mut Call<'_>) -> Result<Flow> {
    let region = own_region(call)?;
    call.vm.close_region(region);
    match region.rare_if_any().and_then(|rare| rare.failure.get()) {
        Some(error) => Err(call.raise(Value::new(error))),
        None => Ok(Flow::returning(call.len() - 1)),
    }
}

fn gather(call: &mut Call<'_>) -> Result<Flow> {
    let region = own_region(call)?;
    if !region.has_members() {
        return Ok(Flow::returning(0));
    }
    call.vm.queue_for_end(State::Gathering, region);
    call.wait()
}

/// A shield around `gather`.
fn gather_all(call: &mut Call<'_>) -> Result<Flow> {
    let at = call.prepare_call(&GATHER);
    call.push(call.get(0));
    call.call_then(at, Call::return_results)
}

fn spawn(call: &mut Call<'_>) -> Result<Flow> {
    let scope = check_wrapped::<Scope, _>(call, "scope", as_region)?;
    if scope.state.get().has_ended() {
        return Err(call.error("the scope has ended"));
    }
    let task = spawn_from(call, 1, scope.owner().is_some_and(|owner| owner.has(flag::DAEMON)))?;
    task.rare(&mut call.vm.heap).scope.set(Some(scope));
    call.vm.heap.barrier_object(task, scope);
    call.vm.add_member(scope, task);
    if scope.rare(&mut call.vm.heap).failure.get().is_some() {
        call.vm.cancel(task, Vm::wake);
    }
    call.ret(Value::new(task.into()))
}
