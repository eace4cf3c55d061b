//! Fibers that run one C function after another, and each thread's idle ones. So a call only switches there and back.

use crate::Lua;
use crate::machine::{Request, Sequel};
use crate::stack::close_slots;
use crate::state::{Invocation, RUNNING, pause};
use crate::types::Call;
use neap_fiber::StackError;
use neap_fiber::stack::Growable;
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

/// What a main thread has on Linux, and so what C code expects. Only the pages that it touches take memory.
const STACK_BYTES: usize = 8 << 20;
/// Idle workers that keep their stacks as they are. The others' stacks are trimmed, and go to the fibers' own pool.
const MAX_IDLE: usize = 16;
/// Yielded in place of a count of results, when the invocation holds a request.
pub const HAS_REQUEST: usize = usize::MAX;

type Fiber = neap_fiber::Fiber<(), usize, (), Growable>;
pub type Suspender = neap_fiber::Suspender<(), usize>;

struct Parts {
    invocation: Invocation,
    /// `None` only while it is being replaced.
    fiber: Option<Fiber>,
    next_idle: Option<NonNull<Parts>>,
    /// How many are idle, from this one on.
    idle_count: usize,
}

/// Owns its parts, which came from a box. Dropping it leaks them: it must be released, on the thread that took it.
pub struct Worker(NonNull<Parts>);

struct Janitor;

thread_local! {
    /// An idle worker that a call may use where it is, since it is taken out before the machine goes on.
    static READY: Cell<Option<NonNull<Parts>>> = const { Cell::new(None) };
    static IDLE: Cell<Option<NonNull<Parts>>> = const { Cell::new(None) };
    /// Apart from `IDLE`, which would otherwise be checked for having been destroyed at each use.
    static JANITOR: Janitor = const { Janitor };
    /// Nobody is left to free an idle worker.
    static HAS_JANITOR_GONE: Cell<bool> = const { Cell::new(false) };
}

impl Drop for Janitor {
    fn drop(&mut self) {
        HAS_JANITOR_GONE.set(true);
        std::iter::from_fn(Worker::take_idle).for_each(Worker::free);
    }
}

fn serve(suspender: &Suspender, (): ()) {
    let invocation = RUNNING.get();
    Invocation::running().suspender = suspender;
    loop {
        // SAFETY: a worker always has the same invocation, and it is running.
        let (lua, function) = unsafe { ((*invocation).owner, (*invocation).function) };
        let count = function(lua) as usize;
        // SAFETY: as above.
        if unsafe { (*invocation).needs_tidying } {
            std::hint::cold_path();
            lua.stack();
            close_slots(0);
            // Only a call that has made a request releases its worker.
            if Invocation::running().has_lost_place {
                pause();
            }
        }
        suspender.suspend(count);
    }
}

/// What a worker runs in place of a function whose frames have been abandoned.
pub extern "C" fn go_on(lua: Lua) -> c_int {
    match Invocation::running().sequel {
        Sequel::Continuation(continuation, status, context) => continuation(lua, status, context),
        Sequel::Return(first) => (lua.call().len() - first) as c_int,
    }
}

impl Worker {
    #[inline(always)]
    fn parts(&mut self) -> &mut Parts {
        // SAFETY: it owns them, and its fiber is not running.
        unsafe { self.0.as_mut() }
    }

    #[inline(always)]
    pub fn invocation(&mut self) -> &mut Invocation {
        &mut self.parts().invocation
    }

    /// It must be kept, or else be dropped between two functions. A host's `Drop` or sink may call into another isolate from
    /// under a C function, and then there is none.
    #[inline(always)]
    pub fn borrow_ready() -> Option<Worker> {
        READY.get().filter(|_| RUNNING.get().is_null()).map(Worker)
    }

    #[inline(always)]
    pub fn keep_ready(mut self) -> Worker {
        if !std::mem::take(&mut self.invocation().has_lost_place) {
            READY.set(None);
        }
        self
    }

    #[inline(always)]
    pub fn take_idle() -> Option<Worker> {
        if let Some(ready) = Worker::borrow_ready() {
            return Some(ready.keep_ready());
        }
        let mut worker = Worker(IDLE.get()?);
        IDLE.set(worker.parts().next_idle);
        Some(worker)
    }

    #[cold]
    pub fn new() -> Result<Worker, StackError> {
        let fiber = Some(Fiber::with_stack(Growable::with_size(STACK_BYTES)?, serve)?);
        let _ = JANITOR.try_with(|_| ());
        let parts = Parts { invocation: Invocation::vacant(), fiber, next_idle: None, idle_count: 0 };
        Ok(Worker(Box::leak(Box::new(parts)).into()))
    }

    /// Runs the invocation until it gives its count of results, or [`HAS_REQUEST`]. `outer` is the one that is running now.
    #[inline(always)]
    pub fn resume(&mut self, call: &mut Call, outer: *mut Invocation) -> usize {
        let (parts, other) = (self.0.as_ptr(), Cell::new(outer));
        // A host's sink or `Drop` may suspend a fiber of its own further out, and others may then call C.
        let swap = || {
            if READY.get() == Some(self.0) {
                READY.set(None);
                (Invocation::running().has_lost_place, Invocation::running().needs_tidying) = (true, true);
            }
            other.set(RUNNING.replace(other.get()));
        };
        // SAFETY: it owns the parts, which have a fiber. That reaches only the invocation, through `RUNNING`. It
        // never returns, and borrows no thread-local while it is suspended, so a finalizer may use it as the thread exits.
        unsafe {
            (*parts).invocation.call = call;
            RUNNING.set(&raw mut (*parts).invocation);
            let step = (*parts).fiber.as_mut().unwrap_unchecked().resume_swapping((), swap);
            RUNNING.set(other.get());
            step.yielded().expect("it never returns")
        }
    }

    pub fn take_request(&mut self) -> Request {
        std::mem::replace(&mut self.invocation().request, Request::Pause)
    }

    fn take_stack(&mut self) -> Growable {
        // SAFETY: by C3 nothing in its frames needs dropping.
        unsafe { self.parts().fiber.take().expect("it has one").abandon() }
    }

    /// Leaves the C function that it is in, so that it can run another.
    pub fn abandon_frames(&mut self) {
        self.invocation().buffers.clear();
        let stack = self.take_stack();
        self.parts().fiber = Some(Fiber::with_stack(stack, serve).expect("the same was made before"));
    }

    /// It must be between two functions.
    #[inline(always)]
    pub fn release(mut self) {
        if HAS_JANITOR_GONE.get() {
            return self.free();
        } else if READY.get().is_none() {
            return READY.set(Some(self.0));
        }
        let next_idle = IDLE.get();
        let idle_count = 1 + next_idle.map_or(0, |next| Worker(next).parts().idle_count);
        if idle_count > MAX_IDLE {
            return self.free();
        }
        (self.parts().next_idle, self.parts().idle_count) = (next_idle, idle_count);
        IDLE.set(Some(self.0));
    }

    #[cold]
    fn free(mut self) {
        drop(self.take_stack());
        // SAFETY: the parts came from a box, and nothing else has them.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
