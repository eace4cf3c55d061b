//! Rust functions that Lua code calls.
//!
//! The collector cannot run while native frames of the interpreter or of compiled code lie below. So a function that
//! calls back into Lua has those frames unwound first. Which functions do is learnt from their calls: the first is made
//! the careful way, and so is every one after a callback has been seen.

use crate::guard::{Guarded, Panic, catch};
use crate::multi::Values;
use crate::root::Root;
use crate::shell::Entry;
use crate::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, error};
use neap_vm::api::{self, Call, Continuation, Flow, Native};
use neap_vm::native;
use std::cell::{Cell, RefCell};

/// How to go on once its future is woken. `None` if its results are on the transfer stack.
type Pending = Option<Continuation>;

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Unknown,
    Leaf,
    CallsBack,
}

/// The error is boxed so that this comes back in registers.
type Ending = std::result::Result<Pending, Box<Error>>;

/// Takes where its arguments start in the transfer stack, and their number.
type Body = dyn Fn(Entry<'_>, usize, usize) -> Ending + Send;

struct HostFunction {
    lua: Lua,
    habit: Cell<Habit>,
    body: Guarded<Box<Body>>,
}

static ENTER: Native = native!("?", enter);

#[inline(always)]
fn own_function<'h>(call: &mut Call<'h>) -> api::Result<&'h HostFunction> {
    let holder = call.upvalue(0).as_userdata();
    match holder.and_then(|holder| holder.borrow::<HostFunction>()) {
        // SAFETY: nothing changes or moves a `HostFunction`. Its userdata lives until the next collection, and `run`
        // roots it before allowing one. The borrow is not kept, so that the function may be entered again.
        Some(function) => Ok(unsafe { &*std::ptr::from_ref(&*function) }),
        None => Err(call.error("the host function has been replaced")),
    }
}

#[inline(always)]
fn enter(call: &mut Call<'_>) -> api::Result<Flow> {
    let function = own_function(call)?;
    if function.habit.get() == Habit::Leaf {
        return run(call, function, false, &**function.body);
    }
    call.unwind_then(|call| {
        let function = own_function(call)?;
        run(call, function, true, &**function.body)
    })
}

#[inline(always)]
fn run(
    call: &mut Call<'_>,
    function: &HostFunction,
    is_unwound: bool,
    body: impl FnOnce(Entry<'_>, usize, usize) -> Ending,
) -> api::Result<Flow> {
    // SAFETY: a machine runs only under its lock, and holds only its own isolate's functions.
    let entry = unsafe { function.lua.entered() };
    let bottom = call.transfer_len();
    if is_unwound {
        call.transfer(call.upvalue(0));
    }
    let (first, count) = (call.transfer_len(), call.len());
    (0..count).for_each(|index| call.transfer(call.get(index)));
    let (could_collect, calls_made) = (entry.state.may_collect.replace(is_unwound), entry.state.calls_made.get());
    let outcome = entry.lend(call, || {
        catch(|| {
            entry.remove_released_roots();
            body(entry, first, count)
        })
    });
    entry.state.may_collect.set(could_collect);
    if entry.state.calls_made.get() != calls_made {
        function.habit.set(Habit::CallsBack);
    } else if is_unwound && function.habit.get() == Habit::Unknown {
        function.habit.set(Habit::Leaf);
    }
    let flow = match outcome {
        Ok(Ok(None)) if !call.is_killed() => give_results(call, first + count),
        Ok(Ok(Some(then))) if !call.is_killed() => call.wait_then(then),
        outcome => fail(call, outcome),
    };
    call.truncate_transfer(bottom);
    flow
}

#[inline(always)]
fn give_results(call: &mut Call<'_>, first: usize) -> api::Result<Flow> {
    let count = call.transfer_len() - first;
    if count == 1 {
        return call.ret(call.transferred(first));
    }
    call.set_len(0);
    if !call.reserve(count) {
        return Err(call.error("too many results from a host function"));
    }
    (first..first + count).for_each(|index| call.push(call.transferred(index)));
    Ok(Flow::returning(count))
}

#[cold]
#[inline(never)]
fn fail(call: &mut Call<'_>, outcome: std::result::Result<Ending, Panic>) -> api::Result<Flow> {
    match outcome {
        Ok(Err(error)) if !call.is_killed() => Err(error::raise(call, *error)),
        outcome => {
            let (panic, _dropped) =
                outcome.map_or_else(|panic| (Some(panic), None), |own| (None, Some(Guarded::new(own))));
            call.die(panic)
        }
    }
}

type Output<R> = std::result::Result<Result<R>, Panic>;

#[inline(always)]
fn deliver<R: IntoLuaMulti + 'static>(entry: Entry<'_>, output: Option<Output<R>>) -> Ending {
    match output {
        Some(Ok(results)) => Ok(results?.push_all(entry).map(|()| None)?),
        Some(Err(panic)) => std::panic::resume_unwind(panic),
        None => Ok(Some(poll_again::<R>)),
    }
}

/// The driver calls a continuation directly, so no native frame is below it.
fn poll_again<R: IntoLuaMulti + 'static>(call: &mut Call<'_>) -> api::Result<Flow> {
    let function = own_function(call)?;
    call.set_len(0);
    run(call, function, true, |entry, _, _| {
        let output = entry.with(|call| call.poll_future_within(|call, poll| entry.lend(call, poll)));
        deliver::<R>(entry, output.map_err(|_| Error::Cancelled)?)
    })
}

impl Lua {
    fn create_host_function(&self, body: Box<Body>) -> Result<Function> {
        let bytes = size_of::<HostFunction>() + size_of_val(&*body);
        let function = HostFunction { lua: self.unowned(), habit: Cell::new(Habit::Unknown), body: Guarded::new(body) };
        self.enter(|entry| {
            Ok(entry.with(|call| {
                let holder = call.userdata(function, 0);
                holder.set_owned_bytes(call, bytes);
                let closure = call.closure(&ENTER, [holder.into()]);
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
        self.create_host_function(Box::new(move |entry, first, count| {
            let arguments = Values::arguments(first, count);
            function(entry.lua, A::read_all(entry, arguments)?)?.push_all(entry)?;
            Ok(None)
        }))
    }

    pub fn create_function_mut<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: FnMut(&Lua, A) -> Result<R> + Send + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let function = RefCell::new(function);
        self.create_function(move |lua, arguments| {
            function.try_borrow_mut().map_err(|_| Error::RecursiveMutCallback)?(lua, arguments)
        })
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
        self.create_host_function(Box::new(move |entry, first, count| {
            let arguments = Values::arguments(first, count);
            let future = Guarded::new(function(entry.lua.unowned(), A::read_all(entry, arguments)?));
            deliver::<R>(
                entry,
                entry.with(|call| call.start_future_within(future, |call, poll| entry.lend(call, poll))),
            )
        }))
    }
}
