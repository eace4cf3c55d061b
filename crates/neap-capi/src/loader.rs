//! Opening shared libraries. None is ever closed, since its functions may be running on any thread.

use crate::machine::unbrand;
use crate::types::{CFunction, Text};
use neap_std::foreign::{LoadFailure, Wanted};
use neap_vm::api::{Call, Value};
use std::ffi::{CStr, CString, c_void};

/// What earlier versions of Lua export and 5.4 does not.
const OLD_SYMBOLS: [&CStr; 24] = [
    c"lua_newuserdata",
    c"lua_getuservalue",
    c"lua_setuservalue",
    c"lua_call",
    c"lua_pcall",
    c"lua_cpcall",
    c"lua_objlen",
    c"lua_tonumber",
    c"lua_tointeger",
    c"lua_remove",
    c"lua_insert",
    c"lua_replace",
    c"lua_getfenv",
    c"lua_setfenv",
    c"lua_equal",
    c"lua_lessthan",
    c"lua_yield",
    c"lua_getctx",
    c"lua_pushunsigned",
    c"luaL_register",
    c"luaL_openlib",
    c"luaL_typerror",
    c"luaL_prepbuffer",
    c"luaL_loadbuffer",
];
const OTHER_VERSION: &[u8] = b"it was built for another version of Lua, and neap needs 5.4";
/// Opening a library takes about this long.
const OPEN_REDUCTIONS: usize = 10_000;

pub fn load<'h>(call: &mut Call<'h>, wanted: Wanted<'_>) -> Result<Value<'h>, LoadFailure> {
    call.charge(OPEN_REDUCTIONS);
    let is_global = wanted.symbol == b"*";
    let library = open(wanted.path, is_global).map_err(LoadFailure::Open)?;
    if is_global {
        return Ok(true.into());
    }
    let address = find(library, &c_string(wanted.symbol)).ok_or_else(|| LoadFailure::Init(last_error()))?;
    // SAFETY: whoever enabled C modules trusts scripts to name such a function.
    let opener = unsafe { std::mem::transmute::<*mut c_void, CFunction>(address) };
    let descriptor = crate::function::describe(opener, || wanted.module.to_vec().leak());
    call.add_library(descriptor.module);
    crate::runtime::prepare(unbrand(call));
    Ok(call.foreign_closure(descriptor, 0))
}

fn open(path: &[u8], is_global: bool) -> Result<*mut c_void, Vec<u8>> {
    let scope = if is_global { libc::RTLD_GLOBAL } else { libc::RTLD_LOCAL };
    // SAFETY: the path ends in a NUL, and whoever enabled C modules trusts their initialisers.
    let library = unsafe { libc::dlopen(c_string(path).as_ptr(), libc::RTLD_NOW | scope) };
    if library.is_null() {
        return Err(explain(last_error()));
    }
    // It has brought in an older Lua, which would supply what we lack and mistake our state for its own.
    if find(library, OLD_SYMBOLS[0]).is_some() {
        return Err([path, b": ", OTHER_VERSION].concat());
    }
    Ok(library)
}

fn explain(message: Vec<u8>) -> Vec<u8> {
    const MISSING: &[u8] = b"undefined symbol: ";
    let Some(at) = memchr::memmem::find(&message, MISSING) else { return message };
    let symbol = message[at + MISSING.len()..].split(|&byte| byte == b',').next().unwrap_or_default();
    let hint = if OLD_SYMBOLS.iter().any(|old| old.to_bytes() == symbol) {
        OTHER_VERSION
    } else if symbol.starts_with(b"lua") && find(libc::RTLD_DEFAULT, c"lua_gettop").is_none() {
        b"this program was linked without -Wl,--export-dynamic-symbol=lua*"
    } else {
        return message;
    };
    [&message[..], b" (", hint, b")"].concat()
}

fn find(library: *mut c_void, symbol: &CStr) -> Option<*mut c_void> {
    // SAFETY: the library is open.
    Some(unsafe { libc::dlsym(library, symbol.as_ptr()) }).filter(|address| !address.is_null())
}

fn last_error() -> Vec<u8> {
    // SAFETY: the message is this thread's own, and is copied at once.
    Text(unsafe { libc::dlerror() }).bytes().to_vec()
}

fn c_string(bytes: &[u8]) -> CString {
    CString::new(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).expect("it was cut at the first NUL")
}
