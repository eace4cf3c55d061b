//! Starting tasks, pausing them, and their methods.

use super::{check_callable, check_delay};
use crate::api::{Call, Flow, Native, Result, Value};
use crate::frame::Outcome;
use crate::heap::Gc;
use crate::scheduler::Task;
use crate::scheduler::task::{Body, State, flag};
use crate::thread::Next;
use crate::traceback::TRACEBACK_REDUCTIONS;
use crate::value::Slot;
use crate::{Vm, native};

/// For each task in a dump.
const DUMP_REDUCTIONS: usize = 20;

pub static FUNCTIONS: [Native; 7] = [
    Native::new("task.spawn", enter_spawn),
    native!("task.daemon", |call| start(call, true)),
    native!("task.sleep", sleep),
    Native::new("task.yield", enter_yield),
    native!("task.now", |call| call.ret(call.vm.now() as f64 / 1e9)),
    native!("task.current", current),
    native!("task.dump", dump),
];

pub static METHODS: [Native; 7] = [
    Native::new("join", enter_join),
    native!("cancel", cancel),
    native!("kill", kill),
    native!("status", status),
    native!("traceback", traceback),
    native!("reductions", reductions),
    native!("name", name),
];

fn current(call: &mut Call<'_>) -> Result<Flow> {
    call.vm.scheduler.calls.is_task_exposed = true;
    call.ret(Value::new(call.vm.scheduler.current.into()))
}

fn check_task(call: &mut Call<'_>) -> Result<Gc<Task>> {
    call.get(0).raw.as_task().filter(|task| task.owner().is_none()).ok_or_else(|| call.type_error(0, "task"))
}

extern "C" fn enter_spawn(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    if count == 0 || !base.get().is_function() {
        return slowly(vm, base, count, |call| start(call, false));
    }
    let task = vm.spawn(base.get(), base.at(1u8), count - 1, false);
    task.set_origin(vm.scheduler.origins.below(base, vm.heap.inherited.epoch));
    base.callee().set(task);
    Outcome::results(1)
}

/// The general case of a built-in, kept out of its fast path.
#[inline(never)]
pub fn slowly(vm: &mut Vm, base: Slot, count: usize, run: crate::api::Continuation) -> Outcome {
    Call::enter(vm, base, count, run)
}

/// A task for the function at `index`, and the arguments after it.
pub fn spawn_from(call: &mut Call<'_>, index: usize, is_daemon: bool) -> Result<Gc<Task>> {
    check_callable(call, index)?;
    let (function, count) = (call.base.at(index), call.len() - index - 1);
    let task = call.vm.spawn(function.get(), function.at(1u8), count, is_daemon);
    task.set_origin(call.vm.scheduler.origins.below(call.base, call.vm.heap.inherited.epoch));
    Ok(task)
}

fn start(call: &mut Call<'_>, is_daemon: bool) -> Result<Flow> {
    let task = spawn_from(call, 0, is_daemon)?;
    call.ret(Value::new(task.into()))
}

extern "C" fn enter_yield(vm: &mut Vm, base: Slot, _: usize) -> Outcome {
    vm.wake(vm.scheduler.current, State::Rested);
    vm.wait(base, 0)
}

#[inline(always)]
fn sleep(call: &mut Call<'_>) -> Result<Flow> {
    let (seconds, task) = (check_delay(call, 0)?, call.vm.scheduler.current);
    if seconds > 0.0 {
        let deadline = call.vm.deadline_after(seconds);
        call.vm.scheduler.timers.add(task, deadline);
    } else {
        call.vm.wake(task, State::Rested);
    }
    call.set_len(0);
    call.wait()
}

extern "C" fn enter_join(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    if count > 0
        && let Some(task) = base.get().as_task()
        && let (State::Done, Body::Value) = (task.state.get(), task.body())
    {
        base.callee().set(task.value());
        return Outcome::results(1);
    }
    slowly(vm, base, count, join)
}

pub fn join(call: &mut Call<'_>) -> Result<Flow> {
    let task = check_task(call)?;
    match (task.state.get(), task.body()) {
        (State::Done, Body::Results(first, count)) => {
            if !call.reserve(count) {
                return Err(call.error("too many results to join"));
            }
            call.charge(count / 16);
            first.values(count).for_each(|value| call.push(Value::new(value)));
            Ok(Flow::returning(count))
        }
        (State::Done, Body::Value) => call.ret(Value::new(task.value())),
        (State::Done, _) => Ok(Flow::returning(0)),
        (State::Failed, _) => {
            let unjoined = &mut call.vm.scheduler.unjoined;
            *unjoined = unjoined.saturating_sub(task.has(flag::UNJOINED).into());
            task.set(flag::UNJOINED, false);
            Err(call.raise(Value::new(task.value())))
        }
        (State::Cancelled | State::Killed, _) => {
            let error = call.vm.cancellation_error(task);
            Err(call.raise(Value::new(error)))
        }
        (State::Running, _) => Err(call.error("a task cannot join itself")),
        _ => {
            call.vm.queue_for_end(State::Joining, task);
            call.wait()
        }
    }
}

pub fn cancel(call: &mut Call<'_>) -> Result<Flow> {
    let task = check_task(call)?;
    call.vm.cancel(task, Vm::wake);
    Ok(Flow::returning(0))
}

/// The caller may be among those that die, so its native frames go first.
fn kill(call: &mut Call<'_>) -> Result<Flow> {
    call.vm.scheduler.doomed = Some(check_task(call)?);
    call.unwind_then(|_| Ok(Flow::returning(0)))
}

pub fn status(call: &mut Call<'_>) -> Result<Flow> {
    let status = check_task(call)?.state.get().name();
    let status = call.string(status);
    call.ret(status)
}

fn reductions(call: &mut Call<'_>) -> Result<Flow> {
    let task = check_task(call)?;
    call.vm.count_reductions();
    call.ret(task.reductions.get() as i64)
}

/// Gives the name. With a new one, gives the task, so that it can follow `spawn`.
fn name(call: &mut Call<'_>) -> Result<Flow> {
    let task = check_task(call)?;
    let Some(name) = call.optional(1, Call::check_string)? else {
        return call.ret(Value::new(task.rare_if_any().and_then(|rare| rare.name.get()).into()));
    };
    task.rare(&mut call.vm.heap).name.set(Some(name.raw));
    call.vm.heap.barrier_object(task, name.raw);
    call.ret(call.get(0))
}

fn describe(call: &mut Call<'_>, reductions: usize, write: impl FnOnce(&mut Vm) -> Vec<u8>) -> Result<Flow> {
    call.vm.thread.save(call.base, call.top, Next::Call);
    call.charge(reductions);
    let text = call.vm.charging(write);
    call.charge(text.len() / 16);
    let text = call.join(text.len(), [&text[..]])?;
    call.ret(text)
}

fn traceback(call: &mut Call<'_>) -> Result<Flow> {
    let task = check_task(call)?;
    describe(call, TRACEBACK_REDUCTIONS, |vm| vm.traceback_of(task))
}

fn dump(call: &mut Call<'_>) -> Result<Flow> {
    describe(call, TRACEBACK_REDUCTIONS + DUMP_REDUCTIONS * call.vm.heap.tasks.len(), Vm::dump_tasks)
}
