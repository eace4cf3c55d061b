//! Arithmetic, comparison, length and concatenation.

use crate::Lua;
use crate::state::{fail, frame, or_throw, settle};
use neap_compiler::bytecode::Arith::{self, *};
use neap_vm::api::{Event, Type};
use std::ffi::c_int;

/// In the order of `LUA_OPADD` and the rest.
const BINARY: [Arith; 12] = [Add, Sub, Mul, Mod, Pow, Div, FloorDiv, And, Or, Xor, Shl, Shr];
const UNARY: [Event; 2] = [Event::Negate, Event::BitNot];
const EQUAL: c_int = 0;
const LESS: c_int = 1;

exports! {
    fn lua_arith(lua: Lua, operator: c_int) {
        let right = lua.pop();
        lua.push(settle(match BINARY.get(operator as usize) {
            Some(&operator) => {
                let left = lua.pop();
                frame().arithmetic(operator, left, right)
            }
            None => frame().unary(UNARY[operator as usize - BINARY.len()], right),
        }));
    }

    fn lua_rawequal(lua: Lua, left: c_int, right: c_int) -> c_int {
        lua.find(left).zip(lua.find(right)).is_some_and(|(a, b)| a.raw_equal(b)).into()
    }

    fn lua_compare(lua: Lua, left: c_int, right: c_int, operator: c_int) -> c_int {
        let Some((a, b)) = lua.find(left).zip(lua.find(right)) else { return 0 };
        let (answer, is_negated) = or_throw(match operator {
            EQUAL => frame().equals(a, b).map(|answer| (answer, false)),
            LESS => frame().less_than(a, b).map(|answer| (answer, false)),
            _ => frame().less_or_equal(a, b),
        });
        (settle(Ok(answer)).is_truthy() != is_negated).into()
    }

    fn lua_len(lua: Lua, index: c_int) {
        let value = lua.get(index);
        lua.push(settle(lua.call().length(value)));
    }

    fn luaL_len(lua: Lua, index: c_int) -> i64 {
        lua_len(lua, index);
        lua.pop().to_integer().unwrap_or_else(|| fail("object length is not an integer"))
    }

    fn lua_concat(lua: Lua, count: c_int) {
        let first = lua.call().len() - count as usize;
        if count == 0 {
            return lua.push(frame().string(""));
        }
        while frame().len() > first + 1 {
            let call = frame();
            let is_text = |position: &usize| matches!(call.get(*position).type_of(), Type::String | Type::Number);
            let start = call.len() - (first..call.len()).rev().take_while(is_text).count();
            if start + 2 > call.len() {
                let (right, left) = (call.pop(), call.pop());
                lua.push(settle(call.concatenate_objects(left, right)));
                continue;
            }
            (start..call.len()).for_each(|position| drop(call.check_string(position)));
            let parts = (start..call.len()).filter_map(|position| Some(frame().get(position).as_string()?.bytes()));
            let joined = or_throw(call.join(parts.clone().map(<[u8]>::len).sum(), parts));
            call.set_len(start);
            lua.push_new(joined);
        }
    }
}
