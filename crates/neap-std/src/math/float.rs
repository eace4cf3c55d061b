//! The functions that take every number as a float.

use neap_vm::api::{Call, Flow, Result};

#[inline(always)]
pub fn apply(call: &mut Call<'_>, function: impl FnOnce(f64) -> f64) -> Result<Flow> {
    let argument = call.check_float(0)?;
    call.ret(function(argument))
}

pub fn atan(call: &mut Call<'_>) -> Result<Flow> {
    let (y, x) = (call.check_float(0)?, call.optional(1, Call::check_float)?);
    call.ret(y.atan2(x.unwrap_or(1.0)))
}

pub fn log(call: &mut Call<'_>) -> Result<Flow> {
    let (number, base) = (call.check_float(0)?, call.optional(1, Call::check_float)?);
    call.ret(match base {
        None => number.ln(),
        Some(2.0) => number.log2(),
        Some(10.0) => number.log10(),
        Some(base) => number.ln() / base.ln(),
    })
}

pub fn pow(call: &mut Call<'_>) -> Result<Flow> {
    let (base, exponent) = (call.check_float(0)?, call.check_float(1)?);
    call.ret(base.powf(exponent))
}

pub fn frexp(call: &mut Call<'_>) -> Result<Flow> {
    let (fraction, exponent) = libm::frexp(call.check_float(0)?);
    call.ret_all([fraction.into(), i64::from(exponent).into()])
}

pub fn ldexp(call: &mut Call<'_>) -> Result<Flow> {
    let (fraction, exponent) = (call.check_float(0)?, call.check_integer(1)?);
    call.ret(libm::ldexp(fraction, exponent as i32))
}
