//! The `coroutine` library.
//!
//! A resume runs the coroutine under a nested driver, and so returns like any call. If the whole task stops inside,
//! the outermost driver later goes on with the coroutine, and then with the resume's continuation.

use crate::api::{Call, Continuation, Flow, Intrinsic, Native, Result, Value};
use crate::driver::Pause;
use crate::error::MAX_DEPTH;
use crate::frame::{HEADER, Link, Outcome};
use crate::heap::Gc;
use crate::thread::{Next, Role, Status, Thread, flag};
use crate::value::{NIL, Slot};
use crate::{Vm, native};

pub static COROUTINE: [Native; 8] = [
    native!("coroutine.create", create),
    Native::new("coroutine.resume", enter_resume).known_as(Intrinsic::Resume { is_wrapped: false }),
    native!("coroutine.running", running),
    native!("coroutine.status", status),
    native!("coroutine.wrap", wrap),
    Native::new("coroutine.yield", enter_yield).known_as(Intrinsic::Yield),
    native!("coroutine.isyieldable", is_yieldable),
    native!("coroutine.close", close),
];

// Those through which Rust and C work a coroutine.
pub static RESUME: &Native = &COROUTINE[1];
pub static YIELD: &Native = &COROUTINE[5];
pub static IS_YIELDABLE: &Native = &COROUTINE[6];
pub static CLOSE: &Native = &COROUTINE[7];

static WRAPPED: Native = Native::new("?", enter_wrapped).known_as(Intrinsic::Resume { is_wrapped: true });

fn check_thread(call: &mut Call<'_>, index: usize) -> Result<Gc<Thread>> {
    call.get(index).raw.as_thread().ok_or_else(|| call.type_error(index, "thread"))
}

fn new_coroutine<'h>(call: &mut Call<'h>) -> Result<Value<'h>> {
    let body = call.check_function(0)?;
    Ok(call.coroutine(body))
}

fn create(call: &mut Call<'_>) -> Result<Flow> {
    let coroutine = new_coroutine(call)?;
    call.ret(coroutine)
}

fn wrap(call: &mut Call<'_>) -> Result<Flow> {
    let coroutine = new_coroutine(call)?;
    let wrapped = call.closure(&WRAPPED, [coroutine]);
    call.ret(wrapped)
}

fn running(call: &mut Call<'_>) -> Result<Flow> {
    let thread = call.vm.thread;
    thread.set(flag::EXPOSED, true);
    call.ret_all([Value::new(thread.into()), (thread.role != Role::Coroutine).into()])
}

fn status_name(vm: &Vm, thread: Gc<Thread>) -> &'static str {
    match thread.status.get() {
        _ if thread == vm.thread => "running",
        Status::Active => "normal",
        Status::Suspended => "suspended",
        Status::Finished | Status::Failed => "dead",
    }
}

fn status(call: &mut Call<'_>) -> Result<Flow> {
    let thread = check_thread(call, 0)?;
    let name = call.string(status_name(call.vm, thread));
    call.ret(name)
}

#[inline(always)]
pub(crate) fn can_yield(thread: Gc<Thread>) -> bool {
    thread.role == Role::Coroutine && !thread.has(flag::CLOSING)
}

fn is_yieldable(call: &mut Call<'_>) -> Result<Flow> {
    let thread = if call.is_empty() { call.vm.thread } else { check_thread(call, 0)? };
    call.ret(can_yield(thread))
}

extern "C" fn enter_yield(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    let thread = vm.thread;
    if !can_yield(thread) {
        return refuse_yield(vm, base, count);
    }
    thread.suspend(base, base.at(count));
    vm.pause = Some(Pause::Left);
    if count == 1 { Outcome::YIELDED_ONE } else { Outcome::UNWIND }
}

#[cold]
#[inline(never)]
fn refuse_yield(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    Call::enter(vm, base, count, |call| {
        let message = call.string(match call.vm.thread.role {
            Role::Coroutine => "attempt to yield from a coroutine that is being closed",
            Role::Task | Role::Finalizer => "attempt to yield from outside a coroutine",
        });
        Err(call.raise(message))
    })
}

extern "C" fn enter_resume(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    match (count > 0).then(|| base.get().as_thread()).flatten() {
        Some(coroutine) => resume::<false>(vm, base, count, coroutine),
        None => refuse_type(vm, base, count),
    }
}

#[cold]
#[inline(never)]
fn refuse_type(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    Call::enter(vm, base, count, |call| Err(call.type_error(0, "thread")))
}

extern "C" fn enter_wrapped(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    // SAFETY: only `wrap` makes a function of this, and that is a closure.
    let closure = unsafe { base.callee().get().as_native_closure().unwrap_unchecked() };
    match closure.upvalues().get().as_thread() {
        Some(coroutine) => resume::<true>(vm, base, count, coroutine),
        None => refuse::<true>(vm, base, "cannot resume non-suspended coroutine"),
    }
}

/// The frame of `resume` starts with the coroutine, and its results with a status. That of a wrapper has neither.
#[inline(always)]
fn resume<const WRAPPED: bool>(vm: &mut Vm, base: Slot, count: usize, coroutine: Gc<Thread>) -> Outcome {
    let (own, parent) = (usize::from(!WRAPPED), vm.thread);
    if !coroutine.has_plainly_yielded() || parent.depth.get() >= MAX_DEPTH - 1 {
        return resume_by_driver::<WRAPPED>(vm, base, count, coroutine);
    }
    let (yielded, link) = (coroutine.base(), coroutine.base().link());
    if !link.is_plain_call() || !vm.has_room_for_driver() || vm.scheduler.holding.watches_returns {
        return resume_by_driver::<WRAPPED>(vm, base, count, coroutine);
    }
    parent.save(base, base.at(own), Next::Continue(resumed::<WRAPPED>));
    // The values go straight to the instruction that called `yield`, and only as many as it wants.
    for index in 0..usize::from(link.wanted()) {
        yielded.callee().at(index).set(if own + index < count { base.at(own + index).get() } else { NIL });
        crate::value::keep_as_written();
    }
    vm.descend_into(coroutine);
    vm.is_resuming = true;
    let outcome = vm.resume_after_call(yielded.below(link.distance()), link.instruction());
    if outcome != Outcome::YIELDED_ONE {
        return drive_on::<WRAPPED>(vm, base, outcome, coroutine);
    }
    vm.pause = None;
    let outcome = give_one::<WRAPPED>(base, coroutine);
    coroutine.leave_chain(coroutine.depth.get() - parent.depth.get() - 1);
    vm.switch_to(parent);
    outcome
}

/// For compiled code that does a resume itself: the continuation to save, and what to call unless one value is yielded.
pub(crate) fn ends_of_resume(is_wrapped: bool) -> [usize; 2] {
    /// The first step was in the coroutine's first frame.
    extern "C" fn go_on<const WRAPPED: bool>(vm: &mut Vm, base: Slot, outcome: Outcome, own: Gc<Thread>) -> Outcome {
        if outcome.count().is_ok() {
            vm.returned = (own.stack.get(), Link::ROOT);
        }
        drive_on::<WRAPPED>(vm, base, outcome, own)
    }
    fn ends<const WRAPPED: bool>() -> [usize; 2] {
        [resumed::<WRAPPED> as Continuation as usize, go_on::<WRAPPED> as *const () as usize]
    }
    if is_wrapped { ends::<true>() } else { ends::<false>() }
}

/// The coroutine has yielded one value.
#[inline(always)]
fn give_one<const WRAPPED: bool>(base: Slot, coroutine: Gc<Thread>) -> Outcome {
    let (own, from) = (usize::from(!WRAPPED), coroutine.base());
    coroutine.top.set(coroutine.base.get());
    if !WRAPPED {
        base.callee().set(true);
    }
    base.callee().at(own).set(from.get());
    Outcome::results(own + 1)
}

/// Runs a coroutine that has taken a first step with this outcome, and ends its resume if it leaves.
#[inline(never)]
fn drive_on<const WRAPPED: bool>(vm: &mut Vm, base: Slot, outcome: Outcome, coroutine: Gc<Thread>) -> Outcome {
    let pause = vm.run_on(outcome);
    if pause != Pause::Left || vm.thread != coroutine {
        vm.pause = Some(pause);
        return Outcome::UNWIND;
    }
    vm.return_to(coroutine.parent.get().expect("it has been resumed"));
    if coroutine.status.get() == Status::Suspended && coroutine.top() == coroutine.base().at(1u8) {
        return give_one::<WRAPPED>(base, coroutine);
    }
    take_results::<WRAPPED>(vm, base, coroutine)
}

/// Ends a resume whose coroutine has left anything but one yielded value.
#[inline(always)]
fn take_results<const WRAPPED: bool>(vm: &mut Vm, base: Slot, coroutine: Gc<Thread>) -> Outcome {
    let own = usize::from(!WRAPPED);
    let (first, results) = (base.callee().at(own), coroutine.top().above(coroutine.base()));
    if coroutine.status.get() == Status::Failed || first.at(results) > vm.stack_end {
        return Call::enter(vm, base, own, resumed::<WRAPPED>);
    }
    base.callee().set(true);
    move_results(vm, coroutine, first, results);
    Outcome::results(own + results)
}

/// Puts the arguments on the coroutine's stack, and runs it from its saved state.
#[inline(never)]
fn resume_by_driver<const WRAPPED: bool>(vm: &mut Vm, base: Slot, count: usize, coroutine: Gc<Thread>) -> Outcome {
    let own = usize::from(!WRAPPED);
    match coroutine.status.get() {
        Status::Suspended => {}
        Status::Active => return refuse::<WRAPPED>(vm, base, "cannot resume non-suspended coroutine"),
        Status::Finished | Status::Failed => return refuse::<WRAPPED>(vm, base, "cannot resume dead coroutine"),
    }
    if vm.thread.depth.get() + 1 >= MAX_DEPTH {
        return refuse::<WRAPPED>(vm, base, "C stack overflow");
    }
    vm.thread.save(base, base.at(own), Next::Continue(resumed::<WRAPPED>));
    let needed = coroutine.index_of(coroutine.top()) + count - own;
    if needed > coroutine.size() && !coroutine.grow(&mut vm.heap, needed) {
        return refuse::<WRAPPED>(vm, base, "too many arguments to resume");
    }
    base.at(own).copy_down(coroutine.top(), count - own);
    coroutine.set_top(coroutine.top().at(count - own));
    coroutine.set(flag::UNRESUMED, false);
    vm.descend_into(coroutine);
    if vm.has_room_for_driver() { drive_on::<WRAPPED>(vm, base, Outcome::UNWIND, coroutine) } else { Outcome::UNWIND }
}

#[inline(always)]
fn move_results(vm: &mut Vm, coroutine: Gc<Thread>, to: Slot, count: usize) {
    coroutine.base().copy_down(to, count);
    drop_results(vm, coroutine);
}

#[inline(always)]
fn drop_results(vm: &mut Vm, coroutine: Gc<Thread>) {
    coroutine.set_top(coroutine.base());
    if coroutine.status.get() == Status::Finished {
        coroutine.release_stack(&mut vm.heap);
    }
}

#[cold]
#[inline(never)]
fn refuse<const WRAPPED: bool>(vm: &mut Vm, base: Slot, message: &str) -> Outcome {
    Call::enter(vm, base, 0, |call| {
        let message = call.string(message).into();
        fail::<WRAPPED>(call, message)
    })
}

fn fail<'h, const WRAPPED: bool>(call: &mut Call<'h>, error: Value<'h>) -> Result<Flow> {
    match error.as_string() {
        _ if !WRAPPED => call.ret_all([false.into(), error]),
        Some(message) if message.has_bytes(crate::error::NO_MEMORY.as_bytes()) => Err(call.memory_error()),
        Some(message) => Err(call.error(message.bytes())),
        None => Err(call.raise(error)),
    }
}

fn resumed<const WRAPPED: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let coroutine = call.vm.last_left;
    if coroutine.status.get() == Status::Failed {
        let error = Value::new(coroutine.rare().error.get().unwrap_or(Value::NIL.raw));
        if call.vm.is_cancellation(error.raw) {
            call.push(error);
            return close_then(call, coroutine, |call| {
                take_error(call);
                let error = call.pop();
                Err(call.raise(error))
            });
        }
        if WRAPPED {
            return close_then(call, coroutine, |call| {
                let error = take_error(call).unwrap_or(Value::NIL);
                fail::<true>(call, error)
            });
        }
        return fail::<false>(call, error);
    }
    let count = coroutine.top().above(coroutine.base());
    call.set_len(0);
    if !call.reserve(count + 1) {
        drop_results(call.vm, coroutine);
        let message = call.string("too many results to resume").into();
        return fail::<WRAPPED>(call, message);
    }
    call.push(true);
    call.set_len(1 + count);
    move_results(call.vm, coroutine, call.base.at(1u8), count);
    Ok(Flow::returning(count + usize::from(!WRAPPED)))
}

fn close(call: &mut Call<'_>) -> Result<Flow> {
    let coroutine = check_thread(call, 0)?;
    if coroutine.status.get() == Status::Active {
        return Err(call.error(format!("cannot close a {} coroutine", status_name(call.vm, coroutine))));
    }
    close_then(call, coroutine, |call| match take_error(call) {
        Some(error) => call.ret_all([false.into(), error]),
        None => call.ret(true),
    })
}

/// Runs the pending `__close` handlers of a coroutine that is not active. `then` must `take_error`.
fn close_then(call: &mut Call<'_>, coroutine: Gc<Thread>, then: Continuation) -> Result<Flow> {
    let Some(last) = coroutine.last_closer(coroutine.stack.get()) else {
        call.vm.last_left = coroutine;
        return then(call);
    };
    if call.vm.thread.depth.get() + 1 >= MAX_DEPTH {
        let message = call.string("C stack overflow").into();
        return fail::<false>(call, message);
    }
    let flow = call.suspend(None, Next::Continue(then));
    let (vm, origin) = (&mut *call.vm, coroutine.stack.get().at(HEADER));
    coroutine.depth.set(0);
    coroutine.abandon_hook(origin);
    coroutine.set(flag::CLOSING, true);
    vm.descend_into(coroutine);
    coroutine.close_upvalues(&mut vm.heap, origin);
    vm.start_closing(origin, last, coroutine.rare().error.take());
    Ok(flow)
}

/// Leaves the coroutine that was just closed dead and clean, and gives the error that it ended with.
fn take_error<'h>(call: &mut Call<'h>) -> Option<Value<'h>> {
    let coroutine = call.vm.last_left;
    coroutine.release_stack(&mut call.vm.heap);
    let has_failed = coroutine.status.replace(Status::Finished) == Status::Failed;
    has_failed.then(|| coroutine.rare().error.take()).flatten().map(Value::new)
}
