//! Loading and dumping chunks.

use crate::Lua;
use crate::machine::Request;
use crate::state::{Invocation, owned_string, request, string, with_buffer};
use crate::types::{Text, Value, status};
use neap_std::chunk::{ANY_MODE, Loaded, load_file_then, load_then};
use neap_vm::api::{Call, Flow, Native, Result, Str};
use neap_vm::native;
use std::ffi::{c_int, c_void};

type Reader = extern "C" fn(Lua, *mut c_void, &mut usize) -> Text;
type Writer = extern "C" fn(Lua, *const u8, usize, *mut c_void) -> c_int;

/// Takes a mode, a name, and the source unless the name is that of a file. Gives a function or a message. As a built-in
/// of its own, it can pause in a long compilation.
static LOAD: Native = native!("", |call| {
    let [mode, name, source] = [0, 1, 2].map(|index| call.get(index).as_string().map(Str::bytes));
    match source {
        Some(source) => load_then(call, source, name.unwrap_or(b"?"), mode.unwrap_or(ANY_MODE), finish),
        None => load_file_then(call, name, mode.unwrap_or(ANY_MODE), finish),
    }
})
.hidden();

fn finish(call: &mut Call<'_>, loaded: Loaded) -> Result<Flow> {
    let result = match loaded {
        Ok(code) => call.load(code, call.globals().into()),
        Err(message) => call.string(message).into(),
    };
    call.ret(result)
}

fn load(lua: Lua, source: Option<Str<'static>>, name: Text, mode: Text) -> c_int {
    let at = lua.call().prepare_call(&LOAD);
    [mode, name].into_iter().for_each(|text| lua.push(text.optional().map(string)));
    lua.push(source);
    request(Request::Call(at));
    match lua.get(-1).as_string().map(Str::bytes) {
        None => status::OK,
        Some(message)
            if source.is_none() && (message.starts_with(b"cannot open ") || message.starts_with(b"cannot read ")) =>
        {
            status::FILE_ERROR
        }
        Some(_) => status::SYNTAX_ERROR,
    }
}

exports! {
    fn lua_load(lua: Lua, reader: Reader, data: *mut c_void, name: Text, mode: Text) -> c_int {
        // The reader may not come back (C3).
        let buffers = || &mut Invocation::running().buffers;
        buffers().push(Vec::new());
        loop {
            let mut len = 0;
            let piece = reader(lua, data, &mut len);
            if piece.0.is_null() || len == 0 {
                break;
            }
            buffers().last_mut().expect("it was pushed").extend_from_slice(piece.first(len));
        }
        load(lua, buffers().pop().map(owned_string), name, mode)
    }

    fn luaL_loadbufferx(lua: Lua, source: Text, len: usize, name: Text, mode: Text) -> c_int {
        load(lua, Some(string(source.first(len))), name, mode)
    }

    fn luaL_loadstring(lua: Lua, source: Text) -> c_int {
        load(lua, Some(string(source.bytes())), source, Text::NULL)
    }

    fn luaL_loadfilex(lua: Lua, path: Text, mode: Text) -> c_int {
        load(lua, None, path, mode)
    }

    fn lua_dump(lua: Lua, writer: Writer, data: *mut c_void, strips: c_int) -> c_int {
        let function: Value = lua.get(-1);
        let Some(dump) = function.code().map(|code| neap_compiler::dump(code, strips != 0)) else { return 1 };
        with_buffer(dump, |dump| writer(lua, dump.as_ptr(), dump.len(), data))
    }
}
