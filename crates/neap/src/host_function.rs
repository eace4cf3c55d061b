//! Rust functions that Lua code calls.
//!
//! The collector cannot run while native frames of the interpreter or of compiled code lie below. So a function that
//! calls back into Lua has those frames unwound first. Which functions do is learnt from their calls: the first is made
//! the careful way, and so is every one after a callback has been seen.

use crate::convert::Plain;
use crate::guard::{Guarded, Panic, catch};
use crate::multi::Values;
use crate::root::Root;
use crate::shell::Entry;
use crate::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, error};
use neap_vm::Vm;
use neap_vm::api::{self, Base, Call, Continuation, Flow, Native, Outcome};
use std::cell::{Cell, RefCell, RefMut};

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Unknown,
    Leaf,
    CallsBack,
}

/// How a host function's own code has ended.
pub(crate) enum Ending {
    /// With no result, or with one that needs no heap.
    Plain(Option<Plain>),
    /// With its results in the transfer stack, from here on.
    Pushed(usize),
    /// It goes on with this once its future is woken.
    Pending(Continuation),
}

/// The error is boxed to keep this small.
pub(crate) type Ended = std::result::Result<Ending, Box<Error>>;

trait Body<A>: Fn(Entry<'_>, A) -> Ended + 'static {}

impl<A, B: Fn(Entry<'_>, A) -> Ended + 'static> Body<A> for B {}

/// All of a host function but its body, which follows.
#[repr(C)]
struct Head {
    lua: Lua,
    habit: Cell<Habit>,
}

#[repr(C)]
struct HostFunction<B> {
    head: Head,
    body: Guarded<B>,
}

/// # Safety
/// The running built-in must come from `create_host_function`, and `T` be its `HostFunction` or `Head`.
#[inline(always)]
unsafe fn own<'h, T>(call: &Call<'h>) -> &'h T {
    // SAFETY: it is sealed, and nothing changes or moves a `HostFunction`. That lives until the next collection, and
    // `run_on_transfer` roots it before allowing one.
    unsafe { &*call.sealed_data().cast() }
}

/// Each body has an entry of its own, so that numbers go between its code and the frame in registers.
extern "C" fn enter<A: FromLuaMulti, B: Body<A>>(vm: &mut Vm, base: Base, count: usize) -> Outcome {
    let quickly = Call::try_enter(vm, base, count, |call| {
        // SAFETY: `create_host_function` pairs this entry with such a function.
        let function = unsafe { own::<HostFunction<B>>(call) };
        let arguments =
            (function.head.habit.get() == Habit::Leaf).then(|| A::peek_all(&|index| call.get(index), 0))??;
        Some(run(call, &function.head, false, |entry| (function.body)(entry, arguments)))
    });
    quickly.unwrap_or_else(|| {
        enter_generally(vm, base, count, convert_and_run::<A, B, false>, convert_and_run::<A, B, true>)
    })
}

#[inline(never)]
fn enter_generally(vm: &mut Vm, base: Base, count: usize, as_leaf: Continuation, unwound: Continuation) -> Outcome {
    Call::enter(vm, base, count, |call| {
        // SAFETY: only `enter` comes here.
        if unsafe { own::<Head>(call) }.habit.get() == Habit::Leaf { as_leaf(call) } else { call.unwind_then(unwound) }
    })
}

fn convert_and_run<A: FromLuaMulti, B: Body<A>, const IS_UNWOUND: bool>(call: &mut Call<'_>) -> api::Result<Flow> {
    // SAFETY: as in `enter`.
    let function = unsafe { own::<HostFunction<B>>(call) };
    run_on_transfer(call, IS_UNWOUND, &|entry, arguments| (function.body)(entry, A::read_all(entry, arguments)?))
}

#[inline(never)]
fn run_on_transfer(
    call: &mut Call<'_>,
    is_unwound: bool,
    body: &dyn Fn(Entry<'_>, Values) -> Ended,
) -> api::Result<Flow> {
    // SAFETY: only host functions come here.
    let (head, bottom) = (unsafe { own::<Head>(call) }, call.transfer_len());
    if is_unwound {
        call.transfer(call.upvalue(0));
    }
    let arguments = Values::arguments(call.transfer_len(), call.len());
    (0..call.len()).for_each(|index| call.transfer(call.get(index)));
    let flow = run(call, head, is_unwound, |entry| body(entry, arguments));
    call.truncate_transfer(bottom);
    flow
}

#[inline(always)]
fn run(call: &mut Call<'_>, head: &Head, is_unwound: bool, body: impl FnOnce(Entry<'_>) -> Ended) -> api::Result<Flow> {
    // SAFETY: a machine runs only under its lock, and holds only its own isolate's functions.
    let (entry, bottom) = (unsafe { head.lua.entered() }, call.transfer_len());
    entry.remove_released_roots_through(call);
    let (could_collect, calls_made) = (entry.state.may_collect.replace(is_unwound), entry.state.calls_made.get());
    let outcome = entry.lend(call, || catch(|| body(entry)));
    entry.state.may_collect.set(could_collect);
    // Only a call of its own can have killed its task.
    let has_called = entry.state.calls_made.get() != calls_made;
    if has_called {
        head.habit.set(Habit::CallsBack);
    } else if is_unwound && head.habit.get() == Habit::Unknown {
        head.habit.set(Habit::Leaf);
    }
    match outcome {
        Ok(Ok(ending)) if !(has_called && call.is_killed()) => match ending {
            Ending::Plain(Some(result)) => call.ret(result),
            Ending::Plain(None) => Ok(Flow::returning(0)),
            Ending::Pushed(first) => give_results(call, first),
            Ending::Pending(then) => call.wait_then(then),
        },
        outcome => {
            call.truncate_transfer(bottom);
            fail(call, outcome.map(std::result::Result::err))
        }
    }
}

#[inline(always)]
pub(crate) fn end_with(entry: Entry<'_>, results: impl IntoLuaMulti) -> Ended {
    let mut lone = None;
    if results.list_plainly(&mut |plain| lone.replace(plain).is_none()) {
        return Ok(Ending::Plain(lone));
    }
    let first = entry.top();
    results.push_all(entry)?;
    Ok(Ending::Pushed(first))
}

#[inline]
fn give_results(call: &mut Call<'_>, first: usize) -> api::Result<Flow> {
    let count = call.transfer_len() - first;
    call.set_len(0);
    let flow = if count == 1 || call.reserve(count) {
        (first..first + count).for_each(|index| call.push(call.transferred(index)));
        Ok(Flow::returning(count))
    } else {
        Err(call.error("too many results from a host function"))
    };
    call.truncate_transfer(first);
    flow
}

#[cold]
#[inline(never)]
fn fail(call: &mut Call<'_>, outcome: std::result::Result<Option<Box<Error>>, Panic>) -> api::Result<Flow> {
    match outcome {
        Ok(Some(error)) if !call.is_killed() => Err(error::raise(call, *error)),
        Ok(error) => {
            drop(Guarded::new(error));
            call.die(None)
        }
        Err(panic) => call.die(Some(panic)),
    }
}

type Output<R> = std::result::Result<Result<R>, Panic>;

#[inline(always)]
fn deliver<R: IntoLuaMulti + 'static>(entry: Entry<'_>, output: Option<Output<R>>) -> Ended {
    match output {
        Some(Ok(results)) => end_with(entry, results?),
        Some(Err(panic)) => std::panic::resume_unwind(panic),
        None => Ok(Ending::Pending(poll_again::<R>)),
    }
}

/// The driver calls a continuation directly, so no native frame is below it.
fn poll_again<R: IntoLuaMulti + 'static>(call: &mut Call<'_>) -> api::Result<Flow> {
    call.set_len(0);
    run_on_transfer(call, true, &|entry, _| {
        let output = entry.with(|call| call.poll_future_within(|call, poll| entry.lend(call, poll)));
        deliver::<R>(entry, output.map_err(|_| Error::Cancelled)?)
    })
}

#[inline(always)]
pub(crate) fn not_reentered<F>(function: &RefCell<F>) -> Result<RefMut<'_, F>> {
    function.try_borrow_mut().map_err(|_| Error::RecursiveMutCallback)
}

impl Lua {
    pub(crate) fn create_host_function<A: FromLuaMulti, B>(&self, body: B) -> Result<Function>
    where
        B: Fn(Entry<'_>, A) -> Ended + Send + 'static,
    {
        let head = Head { lua: self.unowned(), habit: Cell::new(Habit::Unknown) };
        let function = HostFunction { head, body: Guarded::new(body) };
        self.seal(const { &Native::new("?", enter::<A, B>).sealed() }, Box::new(function))
    }

    fn seal(&self, native: &'static Native, function: Box<dyn std::any::Any + Send>) -> Result<Function> {
        self.enter(|entry| {
            Ok(entry.with(|call| {
                let closure = call.sealed_closure(native, function);
                Function(Root::new(self, call, closure))
            }))
        })
    }

    /// Its error is raised in Lua. If it panics, the call that it is in is killed, and the panic goes on in the host.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let split = lua.create_function(|_, (a, b): (i64, Option<i64>)| Ok((a / b.unwrap_or(10), a % b.unwrap_or(10))))?;
    /// assert_eq!(lua.load("return (...)(42)").call::<(i64, i64)>(split)?, (4, 2));
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn create_function<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(&Lua, A) -> Result<R> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.create_host_function(move |entry, arguments| end_with(entry, function(entry.lua, arguments)?))
    }

    pub fn create_function_mut<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: FnMut(&Lua, A) -> Result<R> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let function = RefCell::new(function);
        self.create_function(move |lua, arguments| not_reentered(&function)?(lua, arguments))
    }

    /// Only the task that calls it waits, wherever that is: in a metamethod, a comparator or a coroutine. The future is
    /// dropped at once if the task is cancelled or killed. Its `Lua` does not keep the isolate alive.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
    /// let lua = neap::Lua::new();
    /// let fetch = lua.create_async_function(|_, key: String| async move {
    ///     tokio::task::yield_now().await;
    ///     Ok(key.to_uppercase())
    /// })?;
    /// lua.globals().set("fetch", fetch)?;
    /// assert_eq!(lua.load("(('a b'):gsub('%a', fetch))").eval_async::<String>().await?, "A B");
    /// # Ok(()) }
    /// ```
    pub fn create_async_function<F, A, W, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(Lua, A) -> W + Send + 'static,
        A: FromLuaMulti,
        W: Future<Output = Result<R>> + Send + 'static,
        R: IntoLuaMulti + 'static,
    {
        self.create_host_function(move |entry, arguments| {
            let future = Guarded::new(function(entry.lua.unowned(), arguments));
            deliver::<R>(
                entry,
                entry.with(|call| call.start_future_within(future, |call, poll| entry.lend(call, poll))),
            )
        })
    }
}
