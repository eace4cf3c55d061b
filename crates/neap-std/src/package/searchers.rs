//! The four standard searchers. Each has `package` as its upvalue.

use super::path::{Found, search};
use super::{NO_C_MODULES, PRELOAD};
use crate::chunk::{ANY_MODE, load_file_then};
use neap_vm::api::{Access, Call, Error, Flow, Native, Result, Value};
use neap_vm::native;

pub static ALL: [Native; 4] = [
    native!("searcher", search_preload),
    native!("searcher", search_lua),
    native!("searcher", search_c),
    native!("searcher", search_c_root),
];

/// Goes on with `$then(call, $object[$key])`, after a metamethod if there is one.
macro_rules! index_then {
    ($call:ident, $object:expr, $key:expr, $then:expr) => {{
        let (object, key) = ($object, $key);
        match $call.index(object, key)? {
            Access::Done(value) => $then($call, value),
            Access::Call(at) => $call.call_then(at, |call| {
                let value = call.take_result();
                $then(call, value)
            }),
        }
    }};
}

/// neap's own modules come after `package.preload`, so that a program can replace them.
fn search_preload(call: &mut Call<'_>) -> Result<Flow> {
    static OPEN: Native = native!("loader", open_built_in);
    fn finish<'h>(call: &mut Call<'h>, loader: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        if loader.is_nil() && crate::opener_of(name).is_none() {
            let message = call.string([b"no field package.preload['", name, b"']"].concat());
            return call.ret(message);
        }
        let origin = call.string(":preload:");
        call.ret_all([if loader.is_nil() { (&OPEN).into() } else { loader }, origin.into()])
    }
    index_then!(call, call.registry().get_field(call, PRELOAD), call.check_string(0)?, finish)
}

fn open_built_in(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_string(0)?;
    let open = crate::opener_of(name.bytes()).ok_or_else(|| call.argument_error(0, "not a built-in module"))?;
    let module = open(call);
    call.ret(module)
}

fn search_lua(call: &mut Call<'_>) -> Result<Flow> {
    fn finish<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        let file = match find(call, name, path, "path")? {
            Ok(file) => file,
            Err(tried) => return call.ret(tried),
        };
        call.set_len(1);
        call.push(file);
        load_file_then(call, Some(file.bytes()), ANY_MODE, |call, loaded| {
            let file = call.check_string(1)?;
            let code = loaded.map_err(|reason| loading_error(call, file.bytes(), &reason))?;
            let loader = call.load(code, call.globals().into());
            call.ret_all([loader, file.into()])
        })
    }
    index_then!(call, call.upvalue(0), call.string("path"), finish)
}

fn search_c(call: &mut Call<'_>) -> Result<Flow> {
    fn finish<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        refuse_library(call, name, path)
    }
    index_then!(call, call.upvalue(0), call.string("cpath"), finish)
}

/// Looks for `a.b` in the library `a`.
fn search_c_root(call: &mut Call<'_>) -> Result<Flow> {
    fn finish<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        match memchr::memchr(b'.', name) {
            Some(dot) => refuse_library(call, &name[..dot], path),
            None => Ok(Flow::returning(0)),
        }
    }
    index_then!(call, call.upvalue(0), call.string("cpath"), finish)
}

fn refuse_library<'h>(call: &mut Call<'h>, name: &[u8], path: Value<'h>) -> Result<Flow> {
    match find(call, name, path, "cpath")? {
        Ok(file) => Err(loading_error(call, file.bytes(), NO_C_MODULES.as_bytes())),
        Err(tried) => call.ret(tried),
    }
}

fn find<'h>(call: &mut Call<'h>, name: &[u8], path: Value<'h>, field: &str) -> Result<Found<'h>> {
    let path = call.coerce_to_string(path).ok_or_else(|| call.error(format!("'package.{field}' must be a string")))?;
    search(call, name, path.bytes(), b".", b"/")
}

fn loading_error(call: &mut Call<'_>, file: &[u8], reason: &[u8]) -> Error {
    let name = call.get(0).as_string().map_or(&b"?"[..], |name| name.bytes());
    call.error([b"error loading module '", name, b"' from file '", file, b"':\n\t", reason].concat())
}
