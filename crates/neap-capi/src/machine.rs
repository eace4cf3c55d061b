//! The built-in that runs a C function on a worker, and does what the function asks for.

use crate::Lua;
use crate::state::RUNNING;
use crate::types::{self, CFunction, Continuation, status};
use crate::worker::{HAS_REQUEST, Worker};
use neap_std::host::thread_number;
use neap_vm::Vm;
use neap_vm::api::{Base, Call, Error, Flow, Foreign, Machine, Outcome, Result, Step};
use std::ffi::c_int;

/// How a C function goes on after its frames have been abandoned.
#[derive(Clone, Copy)]
pub enum Sequel {
    Continuation(Continuation, c_int, isize),
    /// Returns the values from this index of the frame up.
    Return(usize),
}

pub enum Request {
    /// Makes the call prepared at this index.
    Call(usize),
    ProtectedCall(usize),
    Pause,
    // The rest abandon the C frames.
    Raise(Error),
    /// Starts again with a continuation.
    Continue(Continuation, c_int, isize),
    /// Makes the call prepared at this index, and then starts again with the continuation, or returns its results.
    Yield(usize, Option<Continuation>, isize),
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The worker has made a request that has not been looked at.
    Asking,
    /// It goes on once its library is free.
    Answered,
    /// It has waited for its library.
    Admitted,
}

/// A C function that needs more than its frame.
struct CCall {
    /// `None` once the function has returned.
    worker: Option<Worker>,
    stage: Stage,
    /// The thread that the worker is bound to.
    home: u64,
}

// SAFETY: the worker is resumed and released only on its home thread. On another, the call fails and the worker is leaked.
// Its pointers lead to the isolate, which moves with the machine, or are set afresh at each step.
unsafe impl Send for CCall {}

/// The entry of every C function's built-in. The usual call runs straight through, on the thread's ready worker.
pub extern "C" fn enter(vm: &mut Vm, base: Base, count: usize) -> Outcome {
    let quickly = Call::try_enter(vm, base, count, |call| {
        let lua = Lua::if_known(unbrand(call).foreign_thread())?;
        if call.must_pause() | call.is_any_library_held() {
            return None;
        }
        let mut worker = Worker::borrow_ready()?;
        // SAFETY: only `describe` uses this entry, with the address of such a function, and the call has just begun.
        worker.invocation().begin(lua, unsafe { std::mem::transmute::<usize, CFunction>(call.foreign_address()) });
        Some(match worker.resume(unbrand(call), std::ptr::null_mut()) {
            HAS_REQUEST => {
                std::hint::cold_path();
                go_on(call, worker.keep_ready(), Stage::Asking)
            }
            count => Ok(Flow::returning(count)),
        })
    });
    quickly.unwrap_or_else(|| enter_generally(vm, base, count))
}

#[cold]
#[inline(never)]
extern "C" fn enter_generally(vm: &mut Vm, base: Base, count: usize) -> Outcome {
    // As on entering a Lua function, so that the turn ends outside the library if it can.
    Call::enter(vm, base, count, |call| if call.must_pause() { call.pause_then(start) } else { start(call) })
}

fn start(call: &mut Call<'_>) -> Result<Flow> {
    let function = crate::function::c_function(call.callee()).expect("only C functions come here");
    let mut worker = Worker::take_idle().map_or_else(|| hire(call), Ok)?;
    let thread = unbrand(call).foreign_thread();
    worker.invocation().begin(Lua::of(unbrand(call), thread), function);
    go_on(call, worker, Stage::Answered)
}

#[cold]
fn hire(call: &mut Call<'_>) -> Result<Worker> {
    Worker::new().map_err(|error| call.error(format!("no stack for a C function: {error}")))
}

#[inline(never)]
fn go_on(call: &mut Call<'_>, worker: Worker, stage: Stage) -> Result<Flow> {
    call.run(CCall { worker: Some(worker), stage, home: thread_number() })
}

#[inline(always)]
pub fn unbrand<'c>(call: &'c mut Call<'_>) -> &'c mut types::Call {
    // SAFETY: C2 takes over from the lifetime.
    unsafe { &mut *std::ptr::from_mut(call).cast() }
}

impl Drop for CCall {
    fn drop(&mut self) {
        if let Some(mut worker) = self.worker.take().filter(|_| self.home == thread_number()) {
            worker.abandon_frames();
            worker.release();
        }
    }
}

impl Machine for CCall {
    #[inline(always)]
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let Some(worker) = self.worker.as_mut().filter(|_| self.home == thread_number()) else {
            return Err(call.error("a C function cannot go on, since its isolate has moved to another thread"));
        };
        if self.stage == Stage::Answered {
            worker.invocation().has_failed = call.has_failed();
            if let Some(at) = call.prepare_library_wait() {
                self.stage = Stage::Admitted;
                return Ok(Step::Call(at));
            }
        }
        loop {
            if std::mem::replace(&mut self.stage, Stage::Answered) != Stage::Asking {
                let count = worker.resume(unbrand(call), RUNNING.get());
                if count != HAS_REQUEST {
                    self.worker.take().into_iter().for_each(Worker::release);
                    return Ok(Step::Return(count));
                }
            }
            let (sequel, call_first) = match worker.take_request() {
                Request::Call(at) => return Ok(Step::Call(at)),
                Request::ProtectedCall(at) => return Ok(Step::ProtectedCall(at)),
                Request::Pause => return Ok(Step::Pause),
                Request::Raise(error) => return Err(error),
                Request::Continue(then, status, context) => (Sequel::Continuation(then, status, context), None),
                Request::Yield(at, Some(then), context) => {
                    (Sequel::Continuation(then, status::YIELD, context), Some(at))
                }
                Request::Yield(at, None, _) => (Sequel::Return(at), Some(at)),
            };
            worker.abandon_frames();
            (worker.invocation().function, worker.invocation().sequel) = (crate::worker::go_on, sequel);
            if let Some(at) = call_first {
                return Ok(Step::Call(at));
            }
        }
    }

    fn owned_bytes(&self) -> usize {
        Foreign::TYPICAL_STACK_BYTES
    }
}
