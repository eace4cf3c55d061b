//! C functions as Lua values. Each address gets one descriptor, so that two pushes of it are equal.

use crate::state::frame;
use crate::types::{CFunction, Value};
use crate::{Lua, machine};
use neap_vm::api::{self, Foreign};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::c_int;

static DESCRIPTORS: Mutex<BTreeMap<usize, &'static Foreign>> = Mutex::new(BTreeMap::new());

/// `module` is asked only the first time.
pub fn describe(function: CFunction, module: impl FnOnce() -> &'static [u8]) -> &'static Foreign {
    let address = function as usize;
    let mut descriptors = DESCRIPTORS.lock();
    descriptors
        .entry(address)
        .or_insert_with(|| Foreign::leak(api::Native::new("?", machine::enter), address, module()))
}

#[inline(always)]
pub fn c_function(value: api::Value<'_>) -> Option<CFunction> {
    // SAFETY: the address is zero, or `describe` made it from such a function, and no library is ever unloaded.
    unsafe { std::mem::transmute::<usize, Option<CFunction>>(value.as_foreign()?.address) }
}

/// It belongs to the module of the function that makes it. Its upvalues are taken from the top of the frame.
pub fn closure(function: CFunction, upvalues: u8) -> Value {
    let descriptor = describe(function, || frame().callee().as_foreign().map_or(b"", |maker| maker.module));
    frame().foreign_closure(descriptor, upvalues)
}

exports! {
    fn lua_pushcclosure(lua: Lua, function: CFunction, upvalues: c_int) {
        lua.stack();
        let upvalues = u8::try_from(upvalues).unwrap_or_else(|_| crate::state::fail("too many upvalues"));
        lua.push_new(closure(function, upvalues));
    }

    fn lua_iscfunction(lua: Lua, index: c_int) -> c_int {
        lua.get(index).is_built_in().into()
    }

    fn lua_tocfunction(lua: Lua, index: c_int) -> Option<CFunction> {
        c_function(lua.get(index))
    }
}
