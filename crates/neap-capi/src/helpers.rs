//! The rest of the auxiliary library: modules, metatables, references and results.

use crate::Lua;
use crate::function::closure;
use crate::stack::{lua_absindex, lua_gettop, lua_pushvalue, lua_settop};
use crate::state::{apply, fail, frame, or_throw, request, string};
use crate::tables::{lua_getfield, lua_setfield, lua_setglobal, lua_setmetatable};
use crate::types::{CFunction, NIL_TYPE, Out, REGISTRY_INDEX, Text, Value, type_number};
use crate::values::push_string;
use neap_std::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Native, Number, NumberText};
use std::ffi::c_int;

const VERSION: f64 = 504.0;
/// `LUAL_NUMSIZES`
const NUMBER_SIZES: usize = size_of::<i64>() * 16 + size_of::<f64>();
const NIL_REFERENCE: c_int = -1;
/// The key of the first free reference. Each free one holds the next, or zero.
const FREE_LIST: i64 = 3;

/// `luaL_Reg`
#[repr(C)]
pub struct Registration {
    name: Text,
    function: Option<CFunction>,
}

fn metafield(lua: Lua, index: c_int, name: Text) -> Value {
    let object = lua.get(index);
    frame().metatable(object).map_or(Value::NIL, |metatable| metatable.get(string(name.bytes())))
}

fn errno() -> c_int {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

exports! {
    fn lua_version(_: Lua) -> f64 {
        VERSION
    }

    fn luaL_checkversion_(_: Lua, version: f64, sizes: usize) {
        if sizes != NUMBER_SIZES {
            fail("core and library have incompatible numeric types");
        }
        if version != VERSION {
            let needed = NumberText::new(Number::Float(version));
            fail([b"version mismatch: app. needs ", needed.as_bytes(), b", Lua core provides 504.0"].concat());
        }
    }

    fn luaL_setfuncs(lua: Lua, list: *const Registration, upvalues: c_int) {
        // SAFETY: by C1 the list ends with a null name.
        let entries = (0..).map(|index| unsafe { &*list.add(index) }).take_while(|entry| !entry.name.0.is_null());
        for entry in entries {
            match entry.function {
                Some(function) => {
                    (0..upvalues).for_each(|_| lua_pushvalue(lua, -upvalues));
                    crate::function::lua_pushcclosure(lua, function, upvalues);
                }
                None => lua.push(false),
            }
            lua_setfield(lua, -upvalues - 2, entry.name);
        }
        lua_settop(lua, -upvalues - 1);
    }

    fn luaL_getsubtable(lua: Lua, index: c_int, name: Text) -> c_int {
        let index = lua_absindex(lua, index);
        lua_getfield(lua, index, name);
        if lua.get(-1).as_table().is_some() {
            return 1;
        }
        lua.set(-1, frame().table(0, 0).into());
        lua_pushvalue(lua, -1);
        lua_setfield(lua, index, name);
        0
    }

    fn luaL_requiref(lua: Lua, name: Text, opener: CFunction, is_global: c_int) {
        lua.push(frame().loaded());
        let loaded = lua_gettop(lua);
        lua_getfield(lua, loaded, name);
        if !lua.get(-1).is_truthy() {
            lua.set(-1, apply(closure(opener, 0), &[string(name.bytes()).into()]));
            lua_pushvalue(lua, -1);
            lua_setfield(lua, loaded, name);
        }
        crate::stack::remove(lua.position(loaded));
        if is_global != 0 {
            lua_pushvalue(lua, -1);
            lua_setglobal(lua, name);
        }
    }

    fn luaL_newmetatable(lua: Lua, name: Text) -> c_int {
        if lua_getfield(lua, REGISTRY_INDEX, name) != NIL_TYPE {
            return 0;
        }
        let (metatable, name) = (frame().table(2, 0), string(name.bytes()));
        metatable.set_field(frame(), "__name", name);
        or_throw(frame().registry().set(frame(), name, metatable));
        lua.set(-1, metatable.into());
        1
    }

    fn luaL_setmetatable(lua: Lua, name: Text) {
        lua_getfield(lua, REGISTRY_INDEX, name);
        lua_setmetatable(lua, -2);
    }

    fn luaL_getmetafield(lua: Lua, index: c_int, name: Text) -> c_int {
        let field = metafield(lua, index, name);
        if !field.is_nil() {
            lua.push(field);
        }
        type_number(field)
    }

    fn luaL_callmeta(lua: Lua, index: c_int, name: Text) -> c_int {
        let (object, method) = (lua.get(index), metafield(lua, index, name));
        lua.stack();
        if !method.is_nil() {
            lua.push(apply(method, &[object]));
        }
        (!method.is_nil()).into()
    }

    fn luaL_tolstring(lua: Lua, index: c_int, len: Out<usize>) -> Text {
        static TO_STRING: Native = neap_vm::native!("", |call: &mut Call<'_>| {
            call.call_then(0, |call| take_display(call).and_then(|text| call.ret(text)))
        })
        .hidden();
        let value = lua.get(index);
        let text = match or_throw(to_display(lua.call(), value)) {
            Access::Done(text) => text,
            Access::Call(at) => {
                crate::calls::prepare_under(at, &TO_STRING);
                request(crate::machine::Request::Call(at));
                lua.pop().as_string().expect("it gives a string")
            }
        };
        len.set(text.bytes().len());
        push_string(lua, text)
    }

    fn luaL_ref(lua: Lua, index: c_int) -> c_int {
        let (table, value) = (lua.table(index), lua.pop());
        if value.is_nil() {
            return NIL_REFERENCE;
        }
        let free = table.get_item(FREE_LIST).as_integer().unwrap_or(0);
        table.set_item(frame(), FREE_LIST, if free == 0 { 0.into() } else { table.get_item(free) });
        let reference = if free == 0 { table.border() as i64 + 1 } else { free };
        table.set_item(frame(), reference, value);
        reference as c_int
    }

    fn luaL_unref(lua: Lua, index: c_int, reference: c_int) {
        if reference >= 0 {
            let table = lua.table(index);
            table.set_item(frame(), reference.into(), table.get_item(FREE_LIST));
            table.set_item(frame(), FREE_LIST, i64::from(reference));
        }
    }

    fn luaL_fileresult(lua: Lua, has_succeeded: c_int, name: Text) -> c_int {
        let number = errno();
        if has_succeeded != 0 {
            lua.push(true);
            return 1;
        }
        let message = neap_std::foreign::explain(&std::io::Error::from_raw_os_error(number), name.optional());
        lua.push(Value::NIL);
        lua.push(frame().string(message));
        lua.push(i64::from(number));
        3
    }

    fn luaL_execresult(lua: Lua, status: c_int) -> c_int {
        if status != 0 && errno() != 0 {
            return luaL_fileresult(lua, 0, Text::NULL);
        }
        let (how, number) = match status {
            _ if libc::WIFEXITED(status) => ("exit", libc::WEXITSTATUS(status)),
            _ if libc::WIFSIGNALED(status) => ("signal", libc::WTERMSIG(status)),
            _ => ("exit", status),
        };
        lua.push((status == 0).then_some(true));
        lua.push(frame().string(how));
        lua.push(i64::from(number));
        3
    }
}
