//! Coroutines, run by the functions of Lua's own library.

use crate::Lua;
use crate::calls::{error_status, prepare_under};
use crate::machine::Request;
use crate::stack::{lua_xmove, remove};
use crate::state::{Invocation, frame, leave, request};
use crate::types::{Continuation, Out, status};
use neap_vm::api::{Native, Stage};
use neap_vm::builtins::{CLOSE, RESUME, YIELD};
use std::ffi::c_int;

/// Calls `resume` or `close` for the thread, with its values from `at` up. Leaves what follows their first result there,
/// and gives the status for an error, if that result says so.
fn control(lua: Lua, built_in: &'static Native, at: usize) -> Option<c_int> {
    lua.call().insert(at, lua.thread());
    prepare_under(at, built_in);
    request(Request::Call(at));
    (!remove(at).is_truthy()).then(|| error_status(frame().get(at)))
}

exports! {
    fn lua_newthread(lua: Lua) -> Lua {
        let thread = frame().empty_coroutine();
        lua.push_new(thread);
        Lua::of(frame(), thread)
    }

    fn lua_pushthread(lua: Lua) -> c_int {
        lua.push(lua.thread());
        (!lua.thread().is_coroutine()).into()
    }

    fn lua_tothread(lua: Lua, index: c_int) -> Lua {
        lua.get(index).as_thread().map_or(Lua::NULL, |thread| Lua::of(frame(), thread))
    }

    fn lua_status(lua: Lua) -> c_int {
        match lua.thread().stage() {
            Stage::Yielded => status::YIELD,
            Stage::Failed => status::RUNTIME_ERROR,
            Stage::New | Stage::Active | Stage::Finished => status::OK,
        }
    }

    fn lua_isyieldable(lua: Lua) -> c_int {
        lua.thread().is_yieldable().into()
    }

    fn lua_resume(lua: Lua, _from: Lua, arguments: c_int, results: Out<c_int>) -> c_int {
        let (call, floor) = lua.stack();
        let mut at = call.len() - arguments as usize;
        if at > floor && lua.thread().restart(call, frame().get(at - 1)) {
            at -= 1;
            remove(at);
        }
        let failure = control(lua, RESUME, at);
        results.set((frame().len() - at) as c_int);
        failure.unwrap_or_else(|| lua_status(lua))
    }

    fn lua_yieldk(lua: Lua, results: c_int, context: isize, then: Option<Continuation>) -> c_int {
        let owner = Invocation::running().owner;
        lua_xmove(lua, owner, results);
        let at = owner.call().len() - results as usize;
        prepare_under(at, YIELD);
        leave(Request::Yield(at, then, context))
    }

    fn lua_resetthread(lua: Lua) -> c_int {
        let (call, floor) = lua.stack();
        call.set_len(floor);
        control(lua, CLOSE, floor).unwrap_or(status::OK)
    }

    /// Since Lua 5.4.6.
    fn lua_closethread(lua: Lua, _from: Lua) -> c_int {
        lua_resetthread(lua)
    }
}
