//! Indexing, raw access, traversal and metatables.

use crate::Lua;
use crate::state::{frame, or_throw, settle, string};
use crate::types::{Text, Value, type_number};
use crate::userdata::Block;
use std::ffi::c_int;

#[inline(always)]
fn push_typed(lua: Lua, value: Value) -> c_int {
    lua.push(value);
    type_number(value)
}

#[inline(always)]
fn push_indexed(lua: Lua, object: Value, key: impl Into<Value>) -> c_int {
    push_typed(lua, settle(lua.call().index(object, key)))
}

#[inline(always)]
fn assign(object: Value, key: impl Into<Value>, value: Value) {
    settle(frame().assign(object, key, value));
}

exports! {
    fn lua_createtable(lua: Lua, items: c_int, fields: c_int) {
        lua.push_new(frame().table(fields.max(0) as usize, items.max(0) as usize));
    }

    fn lua_getglobal(lua: Lua, name: Text) -> c_int {
        push_indexed(lua, frame().globals().into(), string(name.bytes()))
    }

    fn lua_gettable(lua: Lua, index: c_int) -> c_int {
        push_indexed(lua, lua.get(index), lua.pop())
    }

    fn lua_getfield(lua: Lua, index: c_int, name: Text) -> c_int {
        push_indexed(lua, lua.get(index), string(name.bytes()))
    }

    fn lua_geti(lua: Lua, index: c_int, key: i64) -> c_int {
        push_indexed(lua, lua.get(index), key)
    }

    fn lua_rawget(lua: Lua, index: c_int) -> c_int {
        push_typed(lua, lua.table(index).get(lua.pop()))
    }

    fn lua_rawgeti(lua: Lua, index: c_int, key: i64) -> c_int {
        push_typed(lua, lua.table(index).get_item(key))
    }

    fn lua_rawgetp(lua: Lua, index: c_int, key: usize) -> c_int {
        push_typed(lua, lua.table(index).get(Value::light_userdata(key)))
    }

    fn lua_setglobal(lua: Lua, name: Text) {
        assign(frame().globals().into(), string(name.bytes()), lua.pop());
    }

    fn lua_settable(lua: Lua, index: c_int) {
        let (object, value, key) = (lua.get(index), lua.pop(), lua.pop());
        assign(object, key, value);
    }

    fn lua_setfield(lua: Lua, index: c_int, name: Text) {
        assign(lua.get(index), string(name.bytes()), lua.pop());
    }

    fn lua_seti(lua: Lua, index: c_int, key: i64) {
        assign(lua.get(index), key, lua.pop());
    }

    fn lua_rawset(lua: Lua, index: c_int) {
        let (table, value, key) = (lua.table(index), lua.pop(), lua.pop());
        or_throw(table.set(frame(), key, value).and_then(|()| frame().check_growth()));
    }

    fn lua_rawseti(lua: Lua, index: c_int, key: i64) {
        let (table, value) = (lua.table(index), lua.pop());
        or_throw(frame().check_not_frozen(table));
        table.set_item(frame(), key, value);
        or_throw(frame().check_growth());
    }

    fn lua_rawsetp(lua: Lua, index: c_int, key: usize) {
        let (table, value) = (lua.table(index), lua.pop());
        or_throw(table.set(frame(), Value::light_userdata(key), value));
    }

    fn lua_rawlen(lua: Lua, index: c_int) -> u64 {
        let value = lua.get(index);
        let of_string = || Some(value.as_string()?.bytes().len());
        let of_block = || Some(value.as_userdata()?.borrow::<Block>()?.len);
        value.as_table().map(|table| table.border()).or_else(of_string).or_else(of_block).unwrap_or(0) as u64
    }

    fn lua_next(lua: Lua, index: c_int) -> c_int {
        let (table, previous) = (lua.table(index), lua.pop());
        let Some((key, value)) = or_throw(table.next(frame(), previous)) else { return 0 };
        frame().push(key);
        frame().push(value);
        1
    }

    fn lua_getmetatable(lua: Lua, index: c_int) -> c_int {
        let value = lua.get(index);
        frame().metatable(value).inspect(|metatable| lua.push(*metatable)).is_some().into()
    }

    fn lua_setmetatable(lua: Lua, index: c_int) -> c_int {
        let (value, metatable) = (lua.get(index), lua.pop());
        or_throw(frame().check_not_frozen(value));
        frame().set_metatable(value, metatable.as_table());
        1
    }
}
