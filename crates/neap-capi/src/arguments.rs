//! Checking a C function's arguments.

use crate::Lua;
use crate::stack::lua_absindex;
use crate::state::{frame, string, throw};
use crate::types::{NIL_TYPE, Out, Text};
use crate::userdata::lua_touserdata;
use crate::values::{lua_type, lua_typename, to_string};
use std::ffi::c_int;

#[cold]
fn refuse(lua: Lua, argument: c_int, problem: impl AsRef<[u8]>) -> ! {
    let index = lua_absindex(lua, argument).max(1) as usize - 1;
    throw(frame().argument_error(index, problem))
}

#[cold]
fn refuse_type(lua: Lua, argument: c_int, expected: &[u8]) -> ! {
    let problem = |actual: &[u8]| [expected, b" expected, got ", actual].concat();
    let problem = match lua.find(argument) {
        None => problem(b"no value"),
        Some(value) if value.as_light_userdata().is_some() => problem(b"light userdata"),
        Some(value) => problem(&frame().type_name(value)),
    };
    refuse(lua, argument, problem)
}

#[inline(always)]
fn is_absent(lua: Lua, argument: c_int) -> bool {
    lua_type(lua, argument) <= NIL_TYPE
}

exports! {
    fn luaL_argerror(lua: Lua, argument: c_int, problem: Text) -> c_int {
        refuse(lua, argument, problem.bytes())
    }

    fn luaL_typeerror(lua: Lua, argument: c_int, expected: Text) -> c_int {
        refuse_type(lua, argument, expected.bytes())
    }

    fn luaL_checkany(lua: Lua, argument: c_int) {
        if lua.find(argument).is_none() {
            refuse(lua, argument, "value expected");
        }
    }

    fn luaL_checktype(lua: Lua, argument: c_int, kind: c_int) {
        if lua_type(lua, argument) != kind {
            refuse_type(lua, argument, lua_typename(lua, kind).bytes());
        }
    }

    fn luaL_checklstring(lua: Lua, argument: c_int, len: Out<usize>) -> Text {
        let string = to_string(lua, argument).unwrap_or_else(|| refuse_type(lua, argument, b"string"));
        len.set(string.bytes().len());
        string.into()
    }

    fn luaL_optlstring(lua: Lua, argument: c_int, default: Text, len: Out<usize>) -> Text {
        if !is_absent(lua, argument) {
            return luaL_checklstring(lua, argument, len);
        }
        len.set(default.bytes().len());
        default
    }

    fn luaL_checknumber(lua: Lua, argument: c_int) -> f64 {
        lua.get(argument).to_number().unwrap_or_else(|| refuse_type(lua, argument, b"number")).to_float()
    }

    fn luaL_optnumber(lua: Lua, argument: c_int, default: f64) -> f64 {
        if is_absent(lua, argument) { default } else { luaL_checknumber(lua, argument) }
    }

    fn luaL_checkinteger(lua: Lua, argument: c_int) -> i64 {
        lua.get(argument).to_integer().unwrap_or_else(|| {
            luaL_checknumber(lua, argument);
            refuse(lua, argument, "number has no integer representation")
        })
    }

    fn luaL_optinteger(lua: Lua, argument: c_int, default: i64) -> i64 {
        if is_absent(lua, argument) { default } else { luaL_checkinteger(lua, argument) }
    }

    fn luaL_checkoption(lua: Lua, argument: c_int, default: Text, options: *const Text) -> c_int {
        let default = default.optional().filter(|_| is_absent(lua, argument));
        let name = default.unwrap_or_else(|| luaL_checklstring(lua, argument, Out::UNWANTED).bytes());
        // SAFETY: by C1 the list ends with a null.
        let mut options = (0..).map_while(|index| unsafe { options.add(index).read() }.optional());
        let found = options.position(|option| option == name);
        found.unwrap_or_else(|| refuse(lua, argument, [b"invalid option '", name, b"'"].concat())) as c_int
    }

    fn luaL_testudata(lua: Lua, argument: c_int, name: Text) -> *mut u8 {
        let (value, expected) = (lua.get(argument), frame().registry().get(string(name.bytes())).as_table());
        let has_it = expected.is_some() && frame().metatable(value) == expected;
        if has_it { lua_touserdata(lua, argument) } else { std::ptr::null_mut() }
    }

    fn luaL_checkudata(lua: Lua, argument: c_int, name: Text) -> *mut u8 {
        let block = luaL_testudata(lua, argument, name);
        if block.is_null() { refuse_type(lua, argument, name.bytes()) } else { block }
    }
}
