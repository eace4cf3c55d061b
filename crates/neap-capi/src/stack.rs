//! Moving values about a stack, and slots that are to be closed.

use crate::Lua;
use crate::state::{Invocation, apply, fail, frame};
use crate::types::{REGISTRY_INDEX, Text, Value};
use neap_vm::api::Event;
use std::ffi::c_int;

/// Closes the marked slots from this position of the frame up, last first.
#[inline(always)]
pub fn close_slots(from: usize) {
    #[cold]
    fn close(position: usize) {
        let value = frame().get(position);
        apply(frame().metamethod(value, Event::Close), &[value, Value::NIL]);
    }
    while let Some(position) = frame().take_slot_to_close(from) {
        close(position);
    }
}

/// `range` is in the frame.
#[inline(always)]
fn reverse(mut range: std::ops::Range<usize>) {
    let call = frame();
    while let (Some(low), Some(high)) = (range.next(), range.next_back()) {
        let (a, b) = (call.get(low), call.get(high));
        call.set(low, b);
        call.set(high, a);
    }
}

/// Takes the value at a position out of the frame.
pub fn remove(position: usize) -> Value {
    let (call, removed) = (frame(), frame().get(position));
    (position + 1..call.len()).for_each(|next| call.set(next - 1, call.get(next)));
    call.pop();
    removed
}

exports! {
    fn lua_absindex(lua: Lua, index: c_int) -> c_int {
        if index > 0 || index <= REGISTRY_INDEX { index } else { lua_gettop(lua) + index + 1 }
    }

    fn lua_gettop(lua: Lua) -> c_int {
        let (call, floor) = lua.stack();
        (call.len() - floor) as c_int
    }

    fn lua_settop(lua: Lua, index: c_int) {
        let (call, floor) = lua.stack();
        let len = if index >= 0 { floor + index as usize } else { call.len().wrapping_add_signed(index as isize + 1) };
        if (len as isize) < floor as isize {
            fail("a C function popped more values than it has");
        }
        if Invocation::running().needs_tidying {
            close_slots(len);
        }
        frame().set_len(len);
    }

    fn lua_pushvalue(lua: Lua, index: c_int) {
        lua.push(lua.get(index));
    }

    fn lua_rotate(lua: Lua, index: c_int, steps: c_int) {
        let (start, end) = (lua.position(index), frame().len());
        let middle = if steps >= 0 { end - steps as usize } else { start + steps.unsigned_abs() as usize };
        reverse(start..middle);
        reverse(middle..end);
        reverse(start..end);
    }

    fn lua_copy(lua: Lua, from: c_int, to: c_int) {
        lua.set(to, lua.get(from));
    }

    fn lua_checkstack(lua: Lua, count: c_int) -> c_int {
        /// A push makes its own room, so a little is always there. The next Lua call checks the limit.
        const ALWAYS_THERE: c_int = 8;
        let call = lua.call();
        (count <= ALWAYS_THERE && call.len() < neap_vm::api::MAX_VALUES / 2 || call.reserve(count.max(0) as usize)).into()
    }

    fn luaL_checkstack(lua: Lua, count: c_int, purpose: Text) {
        if lua_checkstack(lua, count) == 0 {
            fail(purpose.optional().map_or(b"stack overflow".to_vec(), |text| [b"stack overflow (", text, b")"].concat()));
        }
    }

    fn lua_xmove(from: Lua, to: Lua, count: c_int) {
        if from != to {
            let values: Vec<Value> = (0..count).map(|_| from.pop()).collect();
            values.into_iter().rev().for_each(|value| to.push(value));
        }
    }

    fn lua_toclose(lua: Lua, index: c_int) {
        let value = lua.get(index);
        if lua != Invocation::running().owner {
            fail("neap can close only slots of the running thread");
        }
        if value.is_truthy() {
            if frame().metamethod(value, Event::Close).is_nil() {
                let message = frame().string("variable '(C temporary)' got a non-closable value");
                crate::state::throw(frame().raise(message));
            }
            Invocation::running().needs_tidying = true;
            frame().mark_to_close(lua.position(index));
        }
    }

    fn lua_closeslot(lua: Lua, index: c_int) {
        let position = lua.position(index);
        close_slots(position);
        frame().set(position, Value::NIL);
    }
}
