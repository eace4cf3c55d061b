//! Numerals to numbers.

use super::Number;
use crate::lexer::is_space;

/// Reads a numeral as `tonumber` does: decimal or hexadecimal, with an optional sign and surrounding whitespace.
pub fn parse(mut text: &[u8]) -> Option<Number> {
    while let [first, rest @ ..] = text
        && is_space(*first)
    {
        text = rest;
    }
    while let [rest @ .., last] = text
        && is_space(*last)
    {
        text = rest;
    }
    let (negative, digits) = split_sign(text);
    let magnitude = match digits {
        [b'0', b'x' | b'X', digits @ ..] => hexadecimal(digits)?,
        [b'0'..=b'9' | b'.', ..] => decimal(digits, negative)?,
        _ => return None,
    };
    Some(match magnitude {
        Number::Integer(integer) if negative => Number::Integer(integer.wrapping_neg()),
        Number::Float(float) if negative => Number::Float(-float),
        number => number,
    })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// A decimal integer that does not fit becomes a float.
fn decimal(digits: &[u8], negative: bool) -> Option<Number> {
    let integer = digits.iter().try_fold(0u64, |total, &digit| {
        digit.is_ascii_digit().then_some(())?;
        total.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
    });
    match integer {
        Some(integer) if integer <= i64::MAX as u64 + u64::from(negative) => Some(Number::Integer(integer as i64)),
        // After a first digit or point, Rust's grammar is Lua's.
        _ => str::from_utf8(digits).ok()?.parse().ok().map(Number::Float),
    }
}

/// A hexadecimal integer that does not fit wraps around.
fn hexadecimal(text: &[u8]) -> Option<Number> {
    let (mut wrapped, mut mantissa, mut exponent) = (0u64, 0u64, 0i64);
    let (mut has_digit, mut has_point, mut has_exponent) = (false, false, false);
    for (index, &byte) in text.iter().enumerate() {
        if let Some(digit) = char::from(byte).to_digit(16) {
            has_digit = true;
            wrapped = wrapped << 4 | u64::from(digit);
            if mantissa >> 60 == 0 {
                mantissa = mantissa << 4 | u64::from(digit);
                exponent -= 4 * i64::from(has_point);
            } else {
                // Digits that do not fit matter only for breaking a tie in rounding.
                mantissa |= u64::from(digit != 0);
                exponent += 4 * i64::from(!has_point);
            }
        } else if byte == b'.' && !has_point {
            has_point = true;
        } else if matches!(byte, b'p' | b'P') {
            exponent = exponent.saturating_add(binary_exponent(&text[index + 1..])?);
            has_exponent = true;
            break;
        } else {
            return None;
        }
    }
    has_digit.then(|| match has_point || has_exponent {
        true => Number::Float(nearest_float(mantissa, exponent)),
        false => Number::Integer(wrapped as i64),
    })
}

fn binary_exponent(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let value = digits.iter().fold(0i64, |total, digit| total.saturating_mul(10).saturating_add((digit - b'0').into()));
    Some(if negative { -value } else { value })
}

/// `mantissa * 2^exponent`, rounded once, to even. Scaling a converted mantissa would round subnormals twice.
fn nearest_float(mantissa: u64, exponent: i64) -> f64 {
    if mantissa == 0 {
        return 0.0;
    }
    let leading_power = exponent.saturating_add(mantissa.ilog2().into());
    match leading_power {
        1024.. => return f64::INFINITY,
        ..-1075 => return 0.0,
        _ => {}
    }
    let stored_power = leading_power.max(-1022);
    let dropped_bits = 11 + (stored_power - leading_power) as u32;
    let normalised = u128::from(mantissa << mantissa.leading_zeros());
    let is_odd = (normalised >> dropped_bits) & 1;
    let rounded = (normalised + (1 << (dropped_bits - 1)) - 1 + is_odd) >> dropped_bits;
    // The leading bit, and any carry out of it, spill into the exponent field.
    f64::from_bits((((stored_power + 1022) as u64) << 52) + rounded as u64)
}
