//! The built-in that runs a C function on a fiber, and does what the fiber asks for.

use crate::Lua;
use crate::stack::close_slots;
use crate::state::{Activation, RUNNING};
use crate::types::{self, CFunction, Continuation, status};
use neap_fiber::stack::Growable;
use neap_vm::api::{Call, Error, Flow, Machine, Result, Step};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};

/// What a main thread has on Linux, and so what C code expects. Only the pages that it touches take memory.
const STACK_BYTES: usize = 8 << 20;
/// What a stopped C function counts for in the isolate's size.
const TYPICAL_STACK_BYTES: usize = 16 << 10;
/// Stacks that are kept as they are, so that a call makes no system call. The others are trimmed.
const MAX_SPARE_STACKS: usize = 16;

/// Each is resumed with whether its protected call has failed, and returns its count of results.
type Fiber = neap_fiber::Fiber<bool, Request, usize, Growable>;
pub type Suspender = neap_fiber::Suspender<bool, Request>;

/// What a fiber starts with.
#[derive(Clone, Copy)]
pub enum Entry {
    Function(CFunction),
    Continuation(Continuation, c_int, isize),
    /// Returns the values from this index of the frame up.
    Return(usize),
}

pub enum Request {
    /// Makes the call prepared at this index.
    Call(usize),
    ProtectedCall(usize),
    Pause,
    // The rest abandon the fiber.
    Raise(Error),
    /// Starts again with a continuation.
    Continue(Continuation, c_int, isize),
    /// Makes the call prepared at this index, and then starts again with the continuation, or returns its results.
    Yield(usize, Option<Continuation>, isize),
}

thread_local! {
    static SPARE_STACKS: RefCell<Vec<Growable>> = const { RefCell::new(Vec::new()) };
    static THREAD_NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// Unlike an address, it is never used again.
#[inline(always)]
fn thread_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    if THREAD_NUMBER.get() == 0 {
        THREAD_NUMBER.set(LAST.fetch_add(1, Ordering::Relaxed) + 1);
    }
    THREAD_NUMBER.get()
}

#[inline(always)]
fn recycle(stack: Growable) {
    let _ = SPARE_STACKS.try_with(|spare| {
        let mut spare = spare.borrow_mut();
        if spare.len() < MAX_SPARE_STACKS {
            spare.push(stack);
        }
    });
}

struct CCall {
    activation: Activation,
    /// For the next fiber.
    entry: Entry,
    fiber: Option<Fiber>,
    /// The thread that the fiber is bound to.
    home: u64,
    /// While it waits for its library: whether the call before that had failed.
    deferred: Option<bool>,
}

// SAFETY: the fiber is resumed and freed only on its home thread. On another, the call fails and the fiber is leaked. The
// pointers lead to the isolate, which moves with the machine, or are set afresh at each step.
unsafe impl Send for CCall {}

/// The body of every C function's built-in.
#[inline(always)]
pub fn enter(call: &mut Call<'_>) -> Result<Flow> {
    // As on entering a Lua function, so that the turn ends outside the library if it can.
    if call.must_pause() { call.pause_then(start) } else { start(call) }
}

#[inline(always)]
fn start(call: &mut Call<'_>) -> Result<Flow> {
    let function = crate::function::c_function(call.callee()).expect("only C functions come here");
    let activation = Activation::new(Lua::of(unbrand(call).running_thread()));
    call.run(CCall { activation, entry: Entry::Function(function), fiber: None, home: thread_number(), deferred: None })
}

#[inline(always)]
pub fn unbrand<'c>(call: &'c mut Call<'_>) -> &'c mut types::Call {
    // SAFETY: C2 takes over from the lifetime.
    unsafe { &mut *std::ptr::from_mut(call).cast() }
}

#[inline(always)]
fn run_entry(suspender: &Suspender, entry: Entry) -> usize {
    Activation::running().suspender = suspender;
    let lua = Activation::running().owner;
    let count = match entry {
        Entry::Function(function) => function(lua) as usize,
        Entry::Continuation(continuation, status, context) => continuation(lua, status, context) as usize,
        Entry::Return(first) => lua.call().len() - first,
    };
    if count > lua.call().len() {
        crate::state::fail("a C function returned more values than it has");
    }
    close_slots(0);
    count
}

impl CCall {
    #[inline(always)]
    fn new_fiber(&self, call: &mut Call<'_>) -> Result<Fiber> {
        let spare = SPARE_STACKS.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        let entry = self.entry;
        spare
            .map_or_else(|| Growable::with_size(STACK_BYTES), Ok)
            .and_then(|stack| Fiber::with_stack(stack, move |suspender, _| run_entry(suspender, entry)))
            .map_err(|error| call.error(format!("no stack for a C function: {error}")))
    }

    #[inline(always)]
    fn release_fiber(&mut self) {
        match self.fiber.take() {
            // SAFETY: it has been resumed, and by C3 nothing in its frames needs dropping.
            Some(fiber) if self.home == thread_number() => recycle(unsafe { fiber.abandon() }),
            fiber => std::mem::forget(fiber),
        }
    }
}

impl Drop for CCall {
    #[inline(always)]
    fn drop(&mut self) {
        self.release_fiber();
    }
}

impl Machine for CCall {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let mut has_failed = call.has_failed();
        if let Some(had_failed) = self.deferred.take() {
            has_failed = had_failed;
        } else if let Some(at) = call.prepare_library_wait() {
            self.deferred = Some(has_failed);
            return Ok(Step::Call(at));
        }
        if self.home != thread_number() {
            return Err(call.error("a C function cannot go on, since its isolate has moved to another thread"));
        }
        loop {
            let fiber = match &mut self.fiber {
                Some(fiber) => fiber,
                None => self.fiber.insert(self.new_fiber(call)?),
            };
            self.activation.call = unbrand(call);
            let outer = RUNNING.replace(&raw mut self.activation);
            let step = fiber.resume(has_failed);
            RUNNING.set(outer);
            match step {
                neap_fiber::Step::Returned(count) => return Ok(Step::Return(count)),
                neap_fiber::Step::Yielded(Request::Call(at)) => return Ok(Step::Call(at)),
                neap_fiber::Step::Yielded(Request::ProtectedCall(at)) => return Ok(Step::ProtectedCall(at)),
                neap_fiber::Step::Yielded(Request::Pause) => return Ok(Step::Pause),
                neap_fiber::Step::Yielded(Request::Raise(error)) => return Err(error),
                neap_fiber::Step::Yielded(Request::Continue(then, status, context)) => {
                    self.release_fiber();
                    self.entry = Entry::Continuation(then, status, context);
                }
                neap_fiber::Step::Yielded(Request::Yield(at, then, context)) => {
                    self.release_fiber();
                    self.entry =
                        then.map_or(Entry::Return(at), |then| Entry::Continuation(then, status::YIELD, context));
                    return Ok(Step::Call(at));
                }
            }
        }
    }

    fn owned_bytes(&self) -> usize {
        if self.fiber.is_some() { TYPICAL_STACK_BYTES } else { 0 }
    }
}
