//! Any value as text, as `tostring` gives it.

use neap_vm::api::{Access, BYTES_PER_REDUCTION, Call, Event, Result, Str, Type, Value};

/// After an [`Access::Call`] has been made, [`take_display`] gives the text.
#[inline]
pub fn to_display<'h>(call: &mut Call<'h>, value: Value<'h>) -> Result<Access<Str<'h>>> {
    let handler = call.metamethod(value, Event::ToString);
    if handler.is_nil() {
        return call.coerce_to_string(value).map_or_else(|| describe(call, value), Ok).map(Access::Done);
    }
    let at = call.prepare_call(handler);
    call.push(value);
    Ok(Access::Call(at))
}

/// Takes the result of a `__tostring` metamethod off the frame.
pub fn take_display<'h>(call: &mut Call<'h>) -> Result<Str<'h>> {
    let result = call.take_result();
    call.coerce_to_string(result).ok_or_else(|| call.error("'__tostring' must return a string"))
}

fn describe<'h>(call: &mut Call<'h>, value: Value<'h>) -> Result<Str<'h>> {
    let Some(address) = value.address() else {
        return Ok(if value.is_nil() { call.type_text(Type::Nil) } else { call.boolean_text(value.is_truthy()) });
    };
    let name = call.metamethod(value, Event::Name).as_string().map_or(value.type_name().as_bytes(), Str::bytes);
    let digits: [u8; 16] = std::array::from_fn(|place| b"0123456789abcdef"[address >> (60 - 4 * place) & 15]);
    let parts = [name, b": 0x", &digits[(address | 1).leading_zeros() as usize / 4..]];
    call.charge(name.len() / BYTES_PER_REDUCTION);
    call.join(parts.iter().map(|part| part.len()).sum(), parts)
}
