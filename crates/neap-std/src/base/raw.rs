//! Metatables, and access that ignores them.

use neap_vm::api::{BYTES_PER_REDUCTION, Call, Event, Flow, Result};

pub fn getmetatable(call: &mut Call<'_>) -> Result<Flow> {
    let object = call.check_any(0)?;
    let stand_in = call.metamethod(object, Event::Metatable);
    if stand_in.is_nil() { call.ret(call.metatable(object)) } else { call.ret(stand_in) }
}

pub fn setmetatable(call: &mut Call<'_>) -> Result<Flow> {
    let table = call.check_table(0)?;
    let metatable = call.get(1).as_table();
    if metatable.is_none() && (call.len() < 2 || !call.get(1).is_nil()) {
        return Err(call.type_error(1, "nil or table"));
    }
    if !call.metamethod(table.into(), Event::Metatable).is_nil() {
        return Err(call.error("cannot change a protected metatable"));
    }
    call.check_not_frozen(table)?;
    call.set_metatable(table, metatable);
    call.ret(table)
}

pub fn rawequal(call: &mut Call<'_>) -> Result<Flow> {
    let (a, b) = (call.check_any(0)?, call.check_any(1)?);
    if let (Some(a), Some(b)) = (a.as_string(), b.as_string()) {
        call.charge(a.bytes().len().min(b.bytes().len()) / BYTES_PER_REDUCTION);
    }
    call.ret(a.raw_equal(b))
}

pub fn rawget(call: &mut Call<'_>) -> Result<Flow> {
    let (table, key) = (call.check_table(0)?, call.check_key(1)?);
    call.ret(table.get(key))
}

pub fn rawset(call: &mut Call<'_>) -> Result<Flow> {
    let (table, key, value) = (call.check_table(0)?, call.check_key(1)?, call.check_any(2)?);
    table.set(call, key, value)?;
    call.check_growth()?;
    call.ret(table)
}

pub fn rawlen(call: &mut Call<'_>) -> Result<Flow> {
    let object = call.get(0);
    let len = object.as_table().map(|table| table.border()).or_else(|| Some(object.as_string()?.bytes().len()));
    let len = len.ok_or_else(|| call.type_error(0, "table or string"))?;
    call.ret(len as i64)
}
