//! `%q`: values as Lua source.

use super::float;
use crate::job::{PORTION, Work, cost};
use crate::output::Output;
use neap_vm::api::{Call, Number, Result, Type};

/// Anything but a string.
pub fn write_constant(call: &mut Call<'_>, output: &mut Output, index: usize) -> Result<()> {
    let (value, mut decimal) = (call.get(index), itoa::Buffer::new());
    let text = match (value.as_number(), value.type_of()) {
        // In decimal, it would be read as the negation of a float.
        (Some(Number::Integer(i64::MIN)), _) => "0x8000000000000000",
        (Some(Number::Integer(integer)), _) => decimal.format(integer),
        (Some(Number::Float(f64::INFINITY)), _) => "1e9999",
        (Some(Number::Float(f64::NEG_INFINITY)), _) => "-1e9999",
        (Some(Number::Float(float)), _) if float.is_nan() => "(0/0)",
        (Some(Number::Float(float)), _) => {
            output.fill(b'-', float.is_sign_negative().into());
            float::hexadecimal(output, float.abs(), None, false);
            ""
        }
        (_, Type::Nil) => "nil",
        (_, Type::Boolean) if value.is_truthy() => "true",
        (_, Type::Boolean) => "false",
        _ => return Err(call.argument_error(index, "value has no literal form")),
    };
    output.append(text.as_bytes());
    Ok(())
}

/// Escapes up to a portion of `bytes`, and gives how many.
pub fn escape(output: &mut Output, bytes: &[u8], work: &mut Work) -> usize {
    const COST: usize = 2 * cost::BYTE;
    let len = bytes.len().min(PORTION / COST);
    work.add(len * COST);
    for (index, &byte) in bytes[..len].iter().enumerate() {
        if matches!(byte, b'"' | b'\\' | b'\n') {
            output.append(&[b'\\', byte]);
        } else if byte.is_ascii_control() {
            let digits = [byte / 100, byte / 10 % 10, byte % 10].map(|digit| b'0' + digit);
            let is_before_digit = bytes.get(index + 1).is_some_and(u8::is_ascii_digit);
            let zeros = if is_before_digit { 0 } else { usize::from(byte < 100) + usize::from(byte < 10) };
            output.push(b'\\');
            digits[zeros..].iter().for_each(|&digit| output.push(digit));
        } else {
            output.push(byte);
        }
    }
    len
}
