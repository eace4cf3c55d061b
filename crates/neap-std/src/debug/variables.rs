//! Reading and writing locals and upvalues.

use super::{return_after_change, thread_argument};
use neap_vm::api::{Activation, Call, Flow, Result, Thread, Type, Value, Variable};

fn check_level<'h>(call: &mut Call<'h>, thread: Thread<'h>, index: usize) -> Result<Activation<'h>> {
    let level = usize::try_from(call.check_integer(index)?).ok();
    let activation = level.and_then(|level| call.activation(thread, level));
    activation.ok_or_else(|| call.argument_error(index, "level out of range"))
}

fn return_name_and_value<'h>(call: &mut Call<'h>, variable: Variable<'h>) -> Result<Flow> {
    let name = call.string(variable.name);
    call.ret_all([name.into(), variable.get()])
}

pub fn get_local(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, first) = thread_argument(call);
    let number = call.check_integer(first + 1)?;
    if call.get(first).type_of() == Type::Function {
        let name = call.get(first).code().and_then(|code| {
            let parameter = code.locals_at(0).nth(usize::try_from(number).ok()?.checked_sub(1)?)?;
            Some(call.string(&parameter.name))
        });
        return call.ret(name);
    }
    match check_level(call, thread, first)?.variable(call, number) {
        Some(variable) => return_name_and_value(call, variable),
        None => call.ret(Value::NIL),
    }
}

pub fn set_local(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, first) = thread_argument(call);
    call.check_integer(first)?;
    let number = call.check_integer(first + 1)?;
    let activation = check_level(call, thread, first)?;
    let value = call.check_any(first + 2)?;
    let variable = activation.variable(call, number).filter(|variable| variable.set(call, value));
    let name = variable.map(|variable| call.string(variable.name));
    return_after_change(call, [name.into()])
}

/// Takes a function at `first` and an upvalue's number after it, and gives that upvalue with its index.
fn check_upvalue<'h>(call: &mut Call<'h>, first: usize) -> Result<Option<(u8, Variable<'h>)>> {
    let number = call.check_integer(first + 1)?;
    let function = call.check_function(first)?;
    let index = number.checked_sub(1).and_then(|index| u8::try_from(index).ok());
    Ok(index.and_then(|index| Some((index, function.upvalue(index)?))))
}

pub fn get_upvalue(call: &mut Call<'_>) -> Result<Flow> {
    match check_upvalue(call, 0)? {
        Some((_, upvalue)) => return_name_and_value(call, upvalue),
        None => Ok(Flow::returning(0)),
    }
}

pub fn set_upvalue(call: &mut Call<'_>) -> Result<Flow> {
    call.check_any(2)?;
    let Some((_, upvalue)) = check_upvalue(call, 0)? else { return Ok(Flow::returning(0)) };
    upvalue.set(call, call.get(call.len() - 1));
    let name = call.string(upvalue.name);
    return_after_change(call, [name.into()])
}

pub fn upvalue_id(call: &mut Call<'_>) -> Result<Flow> {
    let upvalue = check_upvalue(call, 0)?;
    call.ret(upvalue.map(|(_, upvalue)| upvalue.identity()))
}

pub fn join_upvalues(call: &mut Call<'_>) -> Result<Flow> {
    let mut check =
        |first| check_upvalue(call, first)?.ok_or_else(|| call.argument_error(first + 1, "invalid upvalue index"));
    let ((index, _), (_, source)) = (check(0)?, check(2)?);
    if !call.join_upvalue(call.get(0), index, &source) {
        let culprit = if call.get(0).code().is_none() { 0 } else { 2 };
        return Err(call.argument_error(culprit, "Lua function expected"));
    }
    return_after_change(call, [])
}
