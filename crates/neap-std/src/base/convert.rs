//! `tostring` and `tonumber`.

use crate::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Flow, Result};

/// Bytes of a numeral that are read for one reduction.
const DIGITS_PER_REDUCTION: usize = 16;

pub fn tostring(call: &mut Call<'_>) -> Result<Flow> {
    let value = call.check_any(0)?;
    match to_display(call, value)? {
        Access::Done(text) => call.ret(text),
        Access::Call(at) => call.call_then(at, |call| {
            let text = take_display(call)?;
            call.ret(text)
        }),
    }
}

pub fn tonumber(call: &mut Call<'_>) -> Result<Flow> {
    let text = call.get(0).as_string().map(|text| text.bytes());
    call.charge(text.map_or(0, <[u8]>::len) / DIGITS_PER_REDUCTION);
    let Some(base) = call.optional(1, Call::check_integer)? else {
        let number = call.check_any(0)?.to_number();
        return call.ret(number);
    };
    let text = text.ok_or_else(|| call.type_error(0, "string"))?;
    if !(2..=36).contains(&base) {
        return Err(call.argument_error(1, "base out of range"));
    }
    call.ret(parse_in_base(text, base as u32))
}

/// Wraps around on overflow.
fn parse_in_base(text: &[u8], base: u32) -> Option<i64> {
    let is_written = |byte: &u8| !matches!(byte, b' ' | b'\t'..=b'\r');
    let (sign, digits) = match &text[text.iter().position(is_written)?..=text.iter().rposition(is_written)?] {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let magnitude = digits.iter().try_fold(0i64, |total, &byte| {
        Some(total.wrapping_mul(base.into()).wrapping_add(char::from(byte).to_digit(base)?.into()))
    })?;
    (!digits.is_empty()).then_some(magnitude.wrapping_mul(sign))
}
