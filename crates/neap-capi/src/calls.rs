//! Calls, errors and continuations.
//!
//! A callee may yield below any C frame, which then simply goes on. One that has given a continuation gets that instead,
//! exactly where stock Lua would.

use crate::Lua;
use crate::machine::Request;
use crate::state::{Invocation, frame, leave, request, throw};
use crate::types::{Continuation, MULTIPLE_RESULTS, Value, status};
use neap_vm::api::{Call, Native};
use neap_vm::native;
use std::ffi::c_int;

/// Takes a message handler and a prepared call. Gives its results or its error, and last whether it failed.
static HANDLE: Native = native!("", |call| {
    call.protected_call_then(1, true, |call| {
        call.push(call.has_failed());
        Call::return_results(call)
    })
})
.hidden();

pub fn error_status(error: Value) -> c_int {
    match error.as_string().map(|message| message.bytes()) {
        Some(b"not enough memory") => status::MEMORY_ERROR,
        Some(b"error in error handling") => status::HANDLER_ERROR,
        _ => status::RUNTIME_ERROR,
    }
}

/// Prepares a call of the function that lies under its arguments.
#[inline(always)]
fn prepare(lua: Lua, arguments: c_int) -> usize {
    let at = lua.position(-arguments - 1);
    // One at a time: a wide copy would wait for the narrow stores that have just pushed them.
    let call = frame();
    call.push(Value::NIL);
    (at + 1..call.len() - 1).rev().for_each(|position| call.set(position + 1, call.get(position)));
    at
}

/// Prepares a call of `function` with the values from `at` up.
pub fn prepare_under(at: usize, function: impl Into<Value>) {
    frame().insert(at, Value::NIL);
    frame().insert(at, function);
}

/// Runs `make`, which makes the call at `at` and tells whether it failed.
#[inline(always)]
fn complete(
    lua: Lua,
    at: usize,
    results: c_int,
    then: Option<(Continuation, isize)>,
    make: impl FnOnce() -> bool,
) -> c_int {
    let then = then.filter(|_| lua == Invocation::running().owner && lua.thread().is_yieldable());
    let resumes = then.map(|_| lua.thread().watch_resumes());
    let status = if make() { error_status(frame().get(at)) } else { status::OK };
    if status == status::OK && results != MULTIPLE_RESULTS {
        frame().set_len(at + results as usize);
    }
    match then {
        Some((then, context)) if status != status::OK => leave(Request::Continue(then, status, context)),
        Some((then, context)) if resumes != Some(lua.thread().watch_resumes()) => {
            leave(Request::Continue(then, status::YIELD, context))
        }
        _ => status,
    }
}

exports! {
    fn lua_callk(lua: Lua, arguments: c_int, results: c_int, context: isize, then: Option<Continuation>) {
        let at = prepare(lua, arguments);
        complete(lua, at, results, then.zip(Some(context)), || request(Request::Call(at)));
    }

    fn lua_pcallk(
        lua: Lua,
        arguments: c_int,
        results: c_int,
        handler: c_int,
        context: isize,
        then: Option<Continuation>,
    ) -> c_int {
        let handler = (handler != 0).then(|| lua.get(handler));
        let at = prepare(lua, arguments);
        complete(lua, at, results, then.zip(Some(context)), || {
            let Some(handler) = handler else { return request(Request::ProtectedCall(at)) };
            frame().insert(at, handler);
            prepare_under(at, &HANDLE);
            request(Request::Call(at));
            frame().pop().is_truthy()
        })
    }

    fn lua_error(lua: Lua) -> c_int {
        let error = lua.pop();
        throw(frame().raise(error))
    }
}
