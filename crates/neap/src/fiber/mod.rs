//! Host functions on fibers.
//!
//! As with a C function, the built-in is a foreign machine, which makes the calls that its fiber asks for like any other.
//! So the machine never stops with Rust's frames below it, and it drops the fiber as soon as an error or a kill passes.
//! Unlike C's frames, these are unwound.
//!
//! B1. Code on a fiber keeps places in the transfer stack, so it has one of its own. While the fiber is suspended, those
//!     values are the built-in's frame.
//! B2. A fiber runs only as the task's future, so that one which waits is dropped as promptly as any other future.

mod footing;
mod pausing;

pub(crate) use footing::{Footing, Occupant};
#[cfg(feature = "serde")]
pub(crate) use pausing::is_on_fiber;
pub(crate) use pausing::{Unpaused, may_pause};

use crate::guard::{Guarded, Panic, postpone_panic};
use crate::local::{AtHome, once};
use crate::multi::Values;
use crate::root::Root;
use crate::shell::{Entry, Ticket};
use crate::{AsyncCall, FromLuaMulti, Function, IntoLuaMulti, LocalLua, Lua, Result, error};
use neap_fiber::Place;
use neap_fiber::stack::{Fixed, Stack};
use neap_vm::api::{self, Call, Flow, Foreign, Machine, Native, Step, Value};
use neap_vm::{Failure, native};
use pausing::{Fiber, Link, Request};
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::LazyLock;
use std::task::{Context, Poll};

/// What a Rust thread has. Only the pages that it touches take memory.
const STACK_BYTES: usize = 2 << 20;

/// Takes the number of its arguments, and pushes its results above them.
type Body = dyn Fn(&LocalLua, Entry<'_>, usize) -> Result<()>;

type FiberFunction = Guarded<AtHome<(LocalLua, Rc<Body>)>>;

struct Worker {
    /// `None` only while it is dropped.
    fiber: Option<Fiber>,
    link: Rc<Link>,
    lua: Lua,
    /// The last entry that its frames have made into the isolate (E4).
    innermost: (Ticket, Place),
    conversion_depth: usize,
}

// SAFETY: only a `LocalLua` makes one, so L1 keeps it on its thread.
unsafe impl Send for Worker {}

impl Worker {
    /// Counts its frames as inside the isolate only while they run, so that the thread can leave without them.
    fn with_fiber<R>(&mut self, run: impl FnOnce(&mut Option<Fiber>, &Rc<Link>) -> R) -> R {
        // SAFETY: the machine runs and drops a worker only under its lock.
        let (state, _unpaused) = (unsafe { self.lua.entered() }.state, Unpaused::new());
        let could_collect = state.may_collect.replace(true);
        let outer_depth = state.conversion_depth.replace(self.conversion_depth);
        let result = state.with_entries_of(&mut self.innermost, || run(&mut self.fiber, &self.link));
        self.conversion_depth = state.conversion_depth.replace(outer_depth);
        state.may_collect.set(could_collect);
        result
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.with_fiber(|fiber, _| postpone_panic(|| *fiber = None));
    }
}

/// Runs a worker until it needs more than time.
struct Turn {
    worker: Option<Worker>,
    failure: Option<Box<Failure>>,
}

enum Stop {
    Calls(Worker, usize),
    Ended(std::result::Result<Result<()>, Panic>),
}

impl Future for Turn {
    type Output = Stop;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Stop> {
        let answer = self.failure.take();
        let mut worker = self.worker.take().expect("it is not polled again once it has stopped");
        if !worker.fiber.as_ref().is_some_and(Fiber::can_resume) {
            let error = crate::Error::runtime("a host function cannot go on, since its thread is exiting");
            return Poll::Ready(Stop::Ended(Ok(Err(error))));
        }
        match worker.with_fiber(|fiber, link| link.resume(fiber.as_mut().expect("it has one"), answer, context.waker()))
        {
            Ok(neap_fiber::Step::Yielded(Request::Wait)) => {
                self.worker = Some(worker);
                Poll::Pending
            }
            Ok(neap_fiber::Step::Yielded(Request::Call(first))) => Poll::Ready(Stop::Calls(worker, first)),
            Ok(neap_fiber::Step::Returned(result)) => Poll::Ready(Stop::Ended(Ok(result))),
            Err(panic) => Poll::Ready(Stop::Ended(Err(panic))),
        }
    }
}

enum Stage {
    New(Worker),
    /// With where the call was in the transfer stack. The frame has the message handler there, and then the call.
    Calling(Worker, usize),
    Waiting,
}

struct FiberCall {
    lua: Lua,
    stage: Stage,
    stack_top: usize,
    arguments: usize,
}

/// A message handler that keeps the traceback as its upvalue.
static TRACE: Native = native!("traceback", |call| {
    let traceback = call.traceback(1);
    let traceback = call.string(traceback);
    call.set_upvalue(0, traceback);
    call.ret(call.get(0))
})
.hidden();

impl FiberCall {
    /// Makes the poll with the frame, less the places in `skipped`, as the transfer stack (B1).
    fn lend(&self, call: &mut Call<'_>, skipped: Range<usize>, poll: &mut dyn FnMut()) {
        call.shelve_transfer(self.stack_top);
        (0..skipped.start).chain(skipped.end..call.len()).for_each(|index| call.transfer(call.get(index)));
        call.set_len(0);
        // SAFETY: a machine runs only under its lock, and holds only its own isolate's functions.
        let entry = unsafe { self.lua.entered() };
        entry.lend(call, || {
            entry.remove_released_roots();
            poll();
        });
        (0..call.transfer_len()).for_each(|index| call.push(call.transferred(index)));
        call.unshelve_transfer();
    }

    fn resume(&self, call: &mut Call<'_>, turn: Turn, skipped: Range<usize>) -> Option<Stop> {
        call.start_future_within(turn, |call, poll| self.lend(call, skipped.clone(), poll))
    }
}

/// Has `xpcall` make the call that lies from `first` to the top of the frame.
fn prepare_call(call: &mut Call<'_>, first: usize) -> Step {
    let handler = call.closure(&TRACE, [Value::NIL]);
    call.insert(first + 1, handler);
    [Value::NIL, (&neap_vm::builtins::XPCALL).into(), handler].into_iter().for_each(|value| call.insert(first, value));
    Step::Call(first + 1)
}

/// A cancellation is not for the host's code to catch.
fn failure_of_call(call: &mut Call<'_>, first: usize) -> api::Result<Option<Box<Failure>>> {
    let (handler, has_returned, error) = (call.get(first), call.get(first + 1), call.get(first + 2));
    if has_returned.is_truthy() {
        return Ok(None);
    }
    if call.is_cancellation(error) {
        return Err(call.raise(error));
    }
    let traceback = handler.upvalue(0).and_then(|own| own.get().as_string());
    Ok(Some(Box::new(call.failure_of(error, traceback.map_or(Vec::new(), |text| text.bytes().into())))))
}

impl Machine for FiberCall {
    fn step(&mut self, call: &mut Call<'_>) -> api::Result<Step> {
        let stop = match std::mem::replace(&mut self.stage, Stage::Waiting) {
            Stage::New(worker) => self.resume(call, Turn { worker: Some(worker), failure: None }, 0..0),
            Stage::Calling(worker, first) => {
                let turn = Turn { worker: Some(worker), failure: failure_of_call(call, first)? };
                self.resume(call, turn, first..first + 2)
            }
            Stage::Waiting => call.poll_future_within(|call, poll| self.lend(call, 0..0, poll))?,
        };
        match stop {
            Some(Stop::Ended(Err(panic))) => call.die(Some(panic)).map(|_| Step::Return(0)),
            stop if call.is_killed() => {
                drop(Guarded::new(stop));
                call.die(None).map(|_| Step::Return(0))
            }
            None => Ok(Step::Wait),
            Some(Stop::Ended(Ok(Err(error)))) => Err(error::raise(call, error)),
            _ if !call.reserve(4) => Err(call.error("too many values from a host function")),
            Some(Stop::Ended(Ok(Ok(())))) => Ok(Step::Return(call.len() - self.arguments)),
            Some(Stop::Calls(worker, first)) => {
                self.stage = Stage::Calling(worker, first);
                Ok(prepare_call(call, first))
            }
        }
    }

    fn owned_bytes(&self) -> usize {
        Foreign::TYPICAL_STACK_BYTES
    }
}

/// No native frame is below it, so the collector can run under a synchronous call from the fiber.
fn start(call: &mut Call<'_>) -> api::Result<Flow> {
    let function =
        call.upvalue(0).as_userdata().and_then(|holder| Some(holder.borrow::<FiberFunction>()?.get().clone()));
    let (local, body) = function.ok_or_else(|| call.error("the host function has been replaced"))?;
    let (lua, arguments) = (local.unowned(), call.len());
    let link = Link::new(&lua);
    let served = link.clone();
    let run = move |suspender: &pausing::Suspender, _| {
        // SAFETY: as in `lend`.
        served.serve(suspender, || body(&local, unsafe { local.entered() }, arguments))
    };
    let made = Fixed::with_size(STACK_BYTES).and_then(|stack| Ok((stack.bounds().top, Fiber::with_stack(stack, run)?)));
    let (stack_top, fiber) = made.map_err(|error| call.error(format!("no stack for a host function: {error}")))?;
    let innermost = (Ticket::of_stack(stack_top), fiber.place());
    let stage = Stage::New(Worker { fiber: Some(fiber), link, lua: lua.unowned(), innermost, conversion_depth: 0 });
    call.foreign_thread().expect_foreign_frames();
    call.run(FiberCall { lua, stage, stack_top, arguments })
}

static ENTER: LazyLock<&Foreign> =
    LazyLock::new(|| Foreign::leak(native!("?", |call| call.unwind_then(start)), 0, b""));

impl LocalLua {
    /// A function that runs on a stack of its own. So the Lua code that it calls, by any route, may wait, yield and be
    /// preempted, and [`Lua::wait`] waits for a future.
    ///
    /// If its task is cancelled or killed, it is unwound where it has stopped, as by a panic that prints nothing. Its
    /// destructors cannot use the isolate then. Calls under [`Lua::lend`], [`Lua::with_lent`] or [`Lua::scope`], and those
    /// with limits of their own, are synchronous as ever.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
    /// let lua = neap::LocalLua::new();
    /// let sort_by = lua.create_fiber_function(|lua, (mut words, rank): (Vec<String>, neap::Function)| {
    ///     lua.wait(tokio::task::yield_now())?;
    ///     words.sort_by_cached_key(|word| rank.call::<i64>(word).ok());
    ///     Ok(words)
    /// })?;
    /// let script = "return (...)({ 'ccc', 'a', 'bb' }, function(word) require('neap.task').sleep(0.001) return #word end)";
    /// assert_eq!(lua.load(script).call_async::<Vec<String>>(sort_by).await?, ["a", "bb", "ccc"]);
    /// # Ok(()) }
    /// ```
    pub fn create_fiber_function<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(&LocalLua, A) -> Result<R> + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let bytes = size_of::<FiberFunction>() + size_of::<F>();
        let body: Rc<Body> = Rc::new(move |lua, entry, count| {
            function(lua, A::read_all(entry, Values::arguments(0, count))?)?.push_all(entry)
        });
        let function: FiberFunction = Guarded::new(self.keep(body));
        self.with(|call| {
            let holder = call.userdata(function, 0);
            holder.set_owned_bytes(call, bytes);
            let closure = call.closure(ENTER.native(), [holder.into()]);
            Function(Root::new(self, call, closure))
        })
    }

    /// Queues `body` as a task, on a [fiber](LocalLua::create_fiber_function). See [`Channel`](crate::Channel).
    pub fn spawn_fiber<R>(&self, body: impl FnOnce(&LocalLua) -> Result<R> + 'static) -> Result<AsyncCall<R>>
    where
        R: IntoLuaMulti + FromLuaMulti,
    {
        let body = once(body);
        self.create_fiber_function(move |lua, ()| body()?(lua))?.spawn(())
    }
}
