//! What the system said, as Lua's results.

use super::backend::system_text;

use neap_vm::api::{Call, Flow, Result, Value};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// What a call to the system is charged, besides the bytes that it moves.
pub const SYSTEM_CALL: usize = 50;
/// Bytes that the system moves for one reduction.
pub const MOVED_PER_REDUCTION: usize = 32;

/// "name: reason", or just the reason, in the C library's words.
pub fn explain(error: &io::Error, name: Option<&[u8]>) -> Vec<u8> {
    let mut text = Vec::with_capacity(128);
    if let Some(name) = name {
        text.extend_from_slice(system_text(name).as_encoded_bytes());
        text.extend_from_slice(b": ");
    }
    let written = match error.raw_os_error() {
        Some(number) => write!(text, "{}", errno::Errno(number)),
        None => write!(text, "{error}"),
    };
    written.expect("a vector takes any bytes");
    text
}

/// Nil, a message and a number.
#[cold]
pub fn failure<'h>(call: &mut Call<'h>, error: &io::Error, name: Option<&[u8]>) -> [Value<'h>; 3] {
    call.charge(name.map_or(0, <[u8]>::len) / MOVED_PER_REDUCTION);
    [Value::NIL, call.string(explain(error, name)).into(), i64::from(error.raw_os_error().unwrap_or(0)).into()]
}

/// Returns the value, or the failure.
pub fn report<'h>(call: &mut Call<'h>, result: io::Result<impl Into<Value<'h>>>, name: Option<&[u8]>) -> Result<Flow> {
    call.charge(SYSTEM_CALL);
    match result {
        Ok(value) => call.ret(value),
        Err(error) => {
            let failure = failure(call, &error, name);
            call.ret_all(failure)
        }
    }
}

/// Returns how a command ended.
pub fn report_status(call: &mut Call<'_>, status: io::Result<ExitStatus>) -> Result<Flow> {
    let Ok(status) = status else { return report(call, status.map(|_| true), None) };
    let (how, number) = status.signal().map_or(("exit", status.code().unwrap_or(0)), |signal| ("signal", signal));
    let how = call.string(how);
    call.ret_all([status.success().then_some(true).into(), how.into(), i64::from(number).into()])
}
