//! The `debug` library.

mod hooks;
mod info;
mod prompt;
mod variables;

use neap_vm::api::{Call, Flow, Native, Result, Table, Thread, Type, Value};
use neap_vm::native;

static FUNCTIONS: [Native; 17] = [
    native!("debug.debug", prompt::debug),
    native!("debug.sethook", hooks::set_hook),
    native!("debug.gethook", hooks::get_hook),
    native!("debug.getinfo", info::get_info),
    native!("debug.traceback", info::traceback),
    native!("debug.getlocal", variables::get_local),
    native!("debug.setlocal", variables::set_local),
    native!("debug.getupvalue", variables::get_upvalue),
    native!("debug.setupvalue", variables::set_upvalue),
    native!("debug.upvalueid", variables::upvalue_id),
    native!("debug.upvaluejoin", variables::join_upvalues),
    native!("debug.getuservalue", get_user_value),
    native!("debug.setuservalue", set_user_value),
    native!("debug.getmetatable", get_metatable),
    native!("debug.setmetatable", set_metatable),
    native!("debug.getregistry", |call| {
        let registry = crate::public_registry(call);
        call.ret(registry)
    }),
    native!("debug.setcstacklimit", set_stack_limit),
];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table_of(&FUNCTIONS, 0)
}

/// The thread that the first argument names, or else the running one, and the index of the next argument.
fn thread_argument<'h>(call: &Call<'h>) -> (Thread<'h>, usize) {
    call.get(0).as_thread().map_or_else(|| (call.running_thread(), 0), |thread| (thread, 1))
}

/// Returns `results` by way of the outermost driver, so that compiled code checks again what it has assumed.
fn return_after_change<'h, const N: usize>(call: &mut Call<'h>, results: [Value<'h>; N]) -> Result<Flow> {
    call.set_len(0);
    results.into_iter().for_each(|result| call.push(result));
    call.pause_then(|call| Ok(Flow::returning(call.len())))
}

fn get_metatable(call: &mut Call<'_>) -> Result<Flow> {
    let value = call.check_any(0)?;
    call.ret(call.metatable(value))
}

fn set_metatable(call: &mut Call<'_>) -> Result<Flow> {
    let (value, metatable) = (call.get(0), call.get(1));
    if call.len() < 2 || !matches!(metatable.type_of(), Type::Nil | Type::Table) {
        return Err(call.type_error(1, "nil or table"));
    }
    call.check_not_frozen(value)?;
    call.set_metatable(value, metatable.as_table());
    return_after_change(call, [value])
}

/// `None` for a number that no user value has.
fn user_value_index(call: &mut Call<'_>, argument: usize) -> Result<Option<usize>> {
    let number = call.optional(argument, Call::check_integer)?.unwrap_or(1);
    Ok(usize::try_from(number).ok().and_then(|number| number.checked_sub(1)))
}

fn get_user_value(call: &mut Call<'_>) -> Result<Flow> {
    let index = user_value_index(call, 1)?;
    match call.get(0).as_userdata().zip(index).and_then(|(userdata, index)| userdata.value(index)) {
        Some(value) => call.ret_all([value, true.into()]),
        None => call.ret(Value::NIL),
    }
}

fn set_user_value(call: &mut Call<'_>) -> Result<Flow> {
    let index = user_value_index(call, 2)?;
    let userdata = call.get(0).as_userdata().ok_or_else(|| call.type_error(0, "userdata"))?;
    let value = call.check_any(1)?;
    let is_set = index.is_some_and(|index| userdata.set_value(call, index, value));
    call.ret(is_set.then_some(userdata))
}

/// Deprecated: as in stock Lua, it changes nothing and gives the fixed limit.
fn set_stack_limit(call: &mut Call<'_>) -> Result<Flow> {
    call.check_integer(0)?;
    call.ret(200)
}
