//! Reading and pushing plain values.

use crate::Lua;
use crate::state::{frame, string};
use crate::types::{NO_TYPE, Out, Str, Text, type_number};
use neap_vm::api::{Type, Value};
use std::ffi::{CStr, c_int};

const TYPE_NAMES: [&CStr; 10] =
    [c"no value", c"nil", c"boolean", c"userdata", c"number", c"string", c"table", c"function", c"userdata", c"thread"];

#[inline(always)]
pub fn push_string(lua: Lua, string: Str) -> Text {
    lua.push_new(string);
    string.into()
}

/// A number becomes its text, in its slot too.
#[inline(always)]
pub fn to_string(lua: Lua, index: c_int) -> Option<Str> {
    #[inline(never)]
    fn convert(lua: Lua, index: c_int) -> Option<Str> {
        frame().coerce_to_string(lua.get(index)).inspect(|string| lua.set(index, (*string).into()))
    }
    lua.get(index).as_string().or_else(|| convert(lua, index))
}

#[inline(always)]
fn report<T: Default>(converted: Option<T>, has_converted: Out<c_int>) -> T {
    has_converted.set(converted.is_some().into());
    converted.unwrap_or_default()
}

exports! {
    fn lua_type(lua: Lua, index: c_int) -> c_int {
        lua.find(index).map_or(NO_TYPE, type_number)
    }

    fn lua_typename(_: Lua, kind: c_int) -> Text {
        TYPE_NAMES[(kind + 1) as usize].into()
    }

    fn lua_isnumber(lua: Lua, index: c_int) -> c_int {
        lua.get(index).to_number().is_some().into()
    }

    fn lua_isstring(lua: Lua, index: c_int) -> c_int {
        matches!(lua.get(index).type_of(), Type::String | Type::Number).into()
    }

    fn lua_isinteger(lua: Lua, index: c_int) -> c_int {
        lua.get(index).as_integer().is_some().into()
    }

    fn lua_tonumberx(lua: Lua, index: c_int, has_converted: Out<c_int>) -> f64 {
        report(lua.get(index).to_number().map(|number| number.to_float()), has_converted)
    }

    fn lua_tointegerx(lua: Lua, index: c_int, has_converted: Out<c_int>) -> i64 {
        report(lua.get(index).to_integer(), has_converted)
    }

    fn lua_toboolean(lua: Lua, index: c_int) -> c_int {
        lua.get(index).is_truthy().into()
    }

    fn lua_tolstring(lua: Lua, index: c_int, len: Out<usize>) -> Text {
        let string = to_string(lua, index);
        len.set(string.map_or(0, |string| string.bytes().len()));
        string.map_or(Text::NULL, Text::from)
    }

    fn lua_topointer(lua: Lua, index: c_int) -> usize {
        let value = lua.get(index);
        let of_function = || value.as_foreign().filter(|_| value.upvalue_count() == 0).map(|foreign| foreign.address);
        crate::userdata::block_of(value).map(|block| block.addr()).or_else(of_function).or(value.address()).unwrap_or(0)
    }

    fn lua_pushnil(lua: Lua) {
        lua.push(Value::NIL);
    }

    fn lua_pushnumber(lua: Lua, number: f64) {
        lua.push(number);
    }

    fn lua_pushinteger(lua: Lua, integer: i64) {
        lua.push(integer);
    }

    fn lua_pushboolean(lua: Lua, truth: c_int) {
        lua.push(truth != 0);
    }

    fn lua_pushlstring(lua: Lua, text: Text, len: usize) -> Text {
        push_string(lua, string(text.first(len)))
    }

    fn lua_pushstring(lua: Lua, text: Text) -> Text {
        let Some(bytes) = text.optional() else {
            lua_pushnil(lua);
            return Text::NULL;
        };
        push_string(lua, string(bytes))
    }

    fn lua_stringtonumber(lua: Lua, text: Text) -> usize {
        let Some(number) = neap_compiler::number::parse(text.bytes()) else { return 0 };
        lua.push(number);
        text.bytes().len() + 1
    }
}
