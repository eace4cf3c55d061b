//! The functions that tell integers from floats.

use neap_compiler::number::float_to_integer;
use neap_vm::api::{Call, Flow, Number, Result, Value};

/// From here on every float is whole.
const WHOLE: f64 = (1u64 << 52) as f64;

#[inline(always)]
pub fn abs(call: &mut Call<'_>) -> Result<Flow> {
    match call.get(0).as_integer() {
        Some(integer) => call.ret(integer.wrapping_abs()),
        None => super::float::apply(call, f64::abs),
    }
}

/// `adjust` corrects a float that has been cut toward zero. That avoids a call to the C library.
#[inline(always)]
fn round(call: &mut Call<'_>, adjust: impl FnOnce(f64, i64) -> i64) -> Result<Flow> {
    if let Some(integer) = call.get(0).as_integer() {
        return call.ret(integer);
    }
    let float = call.check_float(0)?;
    if float.abs() < WHOLE {
        return call.ret(adjust(float, float as i64));
    }
    call.ret(float_to_integer(float).map_or(Number::Float(float), Number::Integer))
}

#[inline(always)]
pub fn floor(call: &mut Call<'_>) -> Result<Flow> {
    round(call, |float, cut| cut - i64::from(cut as f64 > float))
}

#[inline(always)]
pub fn ceil(call: &mut Call<'_>) -> Result<Flow> {
    round(call, |float, cut| cut + i64::from((cut as f64) < float))
}

pub fn modf(call: &mut Call<'_>) -> Result<Flow> {
    if call.get(0).as_integer().is_some() {
        return call.ret_all([call.get(0), 0.0.into()]);
    }
    let float = call.check_float(0)?;
    let whole = if float.abs() < WHOLE { float as i64 as f64 } else { float };
    let fraction = if float == whole { 0.0 } else { float - whole };
    call.ret_all([float_to_integer(whole).map_or(whole.into(), Value::from), fraction.into()])
}

pub fn fmod(call: &mut Call<'_>) -> Result<Flow> {
    match (call.get(0).as_integer(), call.get(1).as_integer()) {
        (Some(_), Some(0)) => Err(call.argument_error(1, "zero")),
        (Some(dividend), Some(divisor)) => call.ret(dividend.wrapping_rem(divisor)),
        _ => {
            let (dividend, divisor) = (call.check_float(0)?, call.check_float(1)?);
            call.ret(neap_compiler::number::truncated_remainder(dividend, divisor))
        }
    }
}

pub fn tointeger(call: &mut Call<'_>) -> Result<Flow> {
    let value = call.check_any(0)?;
    let integer = call.coerce_to_integer(value);
    call.ret(integer)
}

pub fn number_type(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_any(0)?.as_number().map(|number| match number {
        Number::Integer(_) => call.string("integer"),
        Number::Float(_) => call.string("float"),
    });
    call.ret(name)
}

pub fn ult(call: &mut Call<'_>) -> Result<Flow> {
    let (a, b) = (call.check_integer(0)?, call.check_integer(1)?);
    call.ret((a as u64) < b as u64)
}
