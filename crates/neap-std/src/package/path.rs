//! Search paths.

use memchr::memmem;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, MAX_STRING, Result, Str, Value};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

pub const LUA: &str = "/usr/local/share/lua/5.4/?.lua;/usr/local/share/lua/5.4/?/init.lua;\
    /usr/local/lib/lua/5.4/?.lua;/usr/local/lib/lua/5.4/?/init.lua;\
    /usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;./?.lua;./?/init.lua";
pub const C: &str = "/usr/local/lib/lua/5.4/?.so;/usr/lib/lua/5.4/?.so;/usr/local/lib/lua/5.4/loadall.so;./?.so";

/// What trying to open one file costs.
const OPEN_REDUCTIONS: usize = 100;

/// The first file that can be read, or a list of those that were tried.
pub type Found<'h> = std::result::Result<Str<'h>, Str<'h>>;

pub fn searchpath(call: &mut Call<'_>) -> Result<Flow> {
    let (name, path) = (call.check_string(0)?.bytes(), call.check_string(1)?.bytes());
    let separator = call.optional(2, Call::check_string)?.map_or(&b"."[..], Str::bytes);
    let replacement = call.optional(3, Call::check_string)?.map_or(&b"/"[..], Str::bytes);
    match search(call, name, path, separator, replacement)? {
        Ok(file) => call.ret(file),
        Err(tried) => call.ret_all([Value::NIL, tried.into()]),
    }
}

pub fn search<'h>(
    call: &mut Call<'h>,
    name: &[u8],
    path: &[u8],
    separator: &[u8],
    replacement: &[u8],
) -> Result<Found<'h>> {
    let name = if separator.is_empty() { name.to_vec() } else { replace(call, name, separator, replacement)? };
    let files = replace(call, path, b"?", &name)?;
    for file in files.split(|&byte| byte == b';') {
        call.charge(OPEN_REDUCTIONS);
        if File::open(OsStr::from_bytes(file)).is_ok() {
            return Ok(Ok(call.string(file)));
        }
    }
    let tried = replace(call, &files, b";", b"'\n\tno file '")?;
    let parts = [b"no file '", &tried[..], b"'"];
    call.join(parts.iter().map(|part| part.len()).sum(), parts).map(Err)
}

fn replace(call: &mut Call<'_>, text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let count = memmem::find_iter(text, old).count();
    let len = text.len() - count * old.len() + count * new.len();
    let (mut replaced, mut done) = (Vec::new(), 0);
    if len > MAX_STRING || replaced.try_reserve_exact(len).is_err() {
        return Err(call.memory_error());
    }
    call.charge(count + (text.len() + len) / BYTES_PER_REDUCTION);
    for start in memmem::find_iter(text, old) {
        replaced.extend_from_slice(&text[done..start]);
        replaced.extend_from_slice(new);
        done = start + old.len();
    }
    replaced.extend_from_slice(&text[done..]);
    Ok(replaced)
}
