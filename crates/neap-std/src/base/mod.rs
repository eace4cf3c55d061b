//! The basic functions.

mod collector;
mod convert;
mod load;
mod print;
mod raw;

use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Intrinsic, Native, Result, Table, Value};
use neap_vm::{builtins, native};
pub use raw::getmetatable;

pub const VERSION: &str = "Lua 5.4";

pub static COLLECT_GARBAGE: Native = native!("collectgarbage", collector::collectgarbage);
pub static TO_STRING: Native = native!("tostring", convert::tostring);

static FUNCTIONS: [Native; 18] = [
    native!("assert", assert).known_as(Intrinsic::Assert),
    native!("collectgarbage", collector::collectgarbage),
    native!("dofile", load::dofile),
    native!("error", error),
    native!("getmetatable", getmetatable).known_as(Intrinsic::GetMetatable),
    native!("load", load::load),
    native!("loadfile", load::loadfile),
    native!("print", print::print),
    native!("rawequal", raw::rawequal),
    native!("rawget", raw::rawget).known_as(Intrinsic::RawGet),
    native!("rawlen", raw::rawlen),
    native!("rawset", raw::rawset),
    native!("select", select).known_as(Intrinsic::Select),
    native!("setmetatable", raw::setmetatable).known_as(Intrinsic::SetMetatable),
    native!("tonumber", convert::tonumber),
    native!("tostring", convert::tostring),
    native!("type", type_of).known_as(Intrinsic::Type),
    native!("warn", warn),
];

static OF_THE_MACHINE: [&Native; 5] =
    [&builtins::NEXT, &builtins::PAIRS, &builtins::IPAIRS, &builtins::PCALL, &builtins::XPCALL];

/// Values that can be moved for one reduction.
const VALUES_PER_REDUCTION: usize = 16;

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let globals = call.globals();
    functions().for_each(|native| globals.register_one(call, native));
    let version = call.string(VERSION);
    globals.set_field(call, "_VERSION", version);
    globals
}

pub fn functions() -> impl Iterator<Item = &'static Native> {
    FUNCTIONS.iter().chain(OF_THE_MACHINE)
}

/// The globals that `open` sets.
pub fn names() -> impl Iterator<Item = &'static str> {
    functions().map(Native::name).chain(["_VERSION"])
}

fn type_of(call: &mut Call<'_>) -> Result<Flow> {
    let kind = call.check_any(0)?.type_of();
    call.ret(call.type_text(kind))
}

fn select(call: &mut Call<'_>) -> Result<Flow> {
    let count = call.len() as i64 - 1;
    if call.get(0).as_string().is_some_and(|selector| selector.bytes().starts_with(b"#")) {
        return call.ret(count);
    }
    let kept = match call.check_integer(0)? {
        index @ 1.. => (count - (index - 1)).max(0),
        index if (-count..0).contains(&index) => -index,
        _ => return Err(call.argument_error(0, "index out of range")),
    };
    call.charge(kept as usize / VALUES_PER_REDUCTION);
    Ok(Flow::returning(kept as usize))
}

fn assert(call: &mut Call<'_>) -> Result<Flow> {
    if call.get(0).is_truthy() {
        call.charge(call.len() / VALUES_PER_REDUCTION);
        return Ok(Flow::returning(call.len()));
    }
    call.check_any(0)?;
    if call.len() > 1 { raise_at(call, call.get(1), 1) } else { Err(call.error("assertion failed!")) }
}

fn error(call: &mut Call<'_>) -> Result<Flow> {
    let level = call.optional(1, Call::check_integer)?.unwrap_or(1);
    raise_at(call, call.get(0), level)
}

/// A string gets the position of that level of the stack.
fn raise_at<'h>(call: &mut Call<'h>, error: Value<'h>, level: i64) -> Result<Flow> {
    let Some(message) = error.as_string().filter(|_| level > 0) else { return Err(call.raise(error)) };
    let (position, message) = (call.position(level as usize), message.bytes());
    call.charge(message.len() / BYTES_PER_REDUCTION);
    let message = call.join(position.len() + message.len(), [&position[..], message])?;
    Err(call.raise(message))
}

fn warn(call: &mut Call<'_>) -> Result<Flow> {
    let count = call.len().max(1);
    (0..count).try_for_each(|index| call.check_string(index).map(drop))?;
    crate::io::flush_stdout(call);
    if let Some(at) = call.prepare_warning() {
        (0..count).for_each(|index| call.push(call.get(index)));
        return call.call_then(at, |_| Ok(Flow::returning(0)));
    }
    for index in 0..count {
        let piece = call.check_string(index)?.bytes();
        call.charge(1 + piece.len() / BYTES_PER_REDUCTION);
        call.warn(piece, index + 1 < count);
    }
    Ok(Flow::returning(0))
}
