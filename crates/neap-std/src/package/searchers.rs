//! The four standard searchers. Each has `package` as its upvalue.

use super::PRELOAD;
use super::path::SEARCH;
use crate::chunk::{ANY_MODE, load_file_then};
use crate::foreign::{self, LoadFailure, Wanted};
use neap_vm::api::{Access, Call, Continuation, Error, Flow, Native, Result, Str, Value};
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
        if loader.is_nil() && crate::opener_of(call, name).is_none() {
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
    let open = crate::opener_of(call, name.bytes()).ok_or_else(|| call.argument_error(0, "not a built-in module"))?;
    let module = open(call);
    call.ret(module)
}

fn search_lua(call: &mut Call<'_>) -> Result<Flow> {
    fn search<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        find_then(call, name, path, "path", load)
    }
    fn load(call: &mut Call<'_>) -> Result<Flow> {
        let Some(file) = found_file(call) else { return Ok(Flow::returning(1)) };
        call.set_len(1);
        call.push(file);
        load_file_then(call, Some(file.bytes()), ANY_MODE, |call, loaded| {
            let file = call.check_string(1)?;
            let code = loaded.map_err(|reason| loading_error(call, file.bytes(), &reason))?;
            let loader = call.load(code, call.globals().into());
            call.ret_all([loader, file.into()])
        })
    }
    index_then!(call, call.upvalue(0), call.string("path"), search)
}

fn search_c(call: &mut Call<'_>) -> Result<Flow> {
    fn search<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        find_then(call, name, path, "cpath", open_library::<false>)
    }
    index_then!(call, call.upvalue(0), call.string("cpath"), search)
}

/// Looks for `a.b` in the library `a`.
fn search_c_root(call: &mut Call<'_>) -> Result<Flow> {
    fn search<'h>(call: &mut Call<'h>, path: Value<'h>) -> Result<Flow> {
        let name = call.check_string(0)?.bytes();
        match memchr::memchr(b'.', name) {
            Some(dot) => find_then(call, &name[..dot], path, "cpath", open_library::<true>),
            None => Ok(Flow::returning(0)),
        }
    }
    index_then!(call, call.upvalue(0), call.string("cpath"), search)
}

fn open_library<const IS_ROOT: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let Some(file) = found_file(call) else { return Ok(Flow::returning(1)) };
    let module = call.check_string(0)?.bytes();
    match load_opener(call, file.bytes(), module) {
        Ok(opener) => call.ret_all([opener, file.into()]),
        Err(LoadFailure::Init(_)) if IS_ROOT => {
            let message = call.string([b"no module '", module, b"' in file '", file.bytes(), b"'"].concat());
            call.ret(message)
        }
        Err(failure) => Err(loading_error(call, file.bytes(), failure.message())),
    }
}

/// The opener of `a.b-c` is `luaopen_a_b`, or else `luaopen_c`.
fn load_opener<'h>(call: &mut Call<'h>, path: &[u8], module: &[u8]) -> std::result::Result<Value<'h>, LoadFailure> {
    let mut load = |name: &[u8]| {
        let name = name.iter().map(|&byte| if byte == b'.' { b'_' } else { byte });
        let symbol: Vec<u8> = b"luaopen_".iter().copied().chain(name).collect();
        foreign::load(call, Wanted { path, symbol: &symbol, module })
    };
    let Some(dash) = memchr::memchr(b'-', module) else { return load(module) };
    match load(&module[..dash]) {
        Err(LoadFailure::Init(_)) => load(&module[dash + 1..]),
        loaded => loaded,
    }
}

fn find_then<'h>(call: &mut Call<'h>, name: &[u8], path: Value<'h>, field: &str, then: Continuation) -> Result<Flow> {
    let path = call.coerce_to_string(path).ok_or_else(|| call.error(format!("'package.{field}' must be a string")))?;
    let (name, at) = (call.string(name), call.prepare_call(&SEARCH));
    call.push(name);
    call.push(path);
    call.call_then(at, then)
}

/// If there is none, the list of those that were tried is on top of the frame.
fn found_file<'h>(call: &Call<'h>) -> Option<Str<'h>> {
    call.get(call.results_start()).as_string()
}

fn loading_error(call: &mut Call<'_>, file: &[u8], reason: &[u8]) -> Error {
    let name = call.get(0).as_string().map_or(&b"?"[..], |name| name.bytes());
    call.error([b"error loading module '", name, b"' from file '", file, b"':\n\t", reason].concat())
}
