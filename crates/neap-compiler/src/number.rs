//! Lua's arithmetic and ordering, shared by constant folding and the VM so that they cannot disagree.

mod text;

use crate::bytecode::Arith;
use std::cmp::Ordering;

pub use text::parse;

/// `==` on this type tells `1` from `1.0`. Lua's equality is [`equal`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

/// 2^63: the least float that is above every integer.
const INTEGER_BOUND: f64 = 9_223_372_036_854_775_808.0;

impl Number {
    #[inline(always)]
    pub fn to_float(self) -> f64 {
        match self {
            Number::Integer(integer) => integer as f64,
            Number::Float(float) => float,
        }
    }

    /// The integer of exactly this value, if there is one.
    #[inline(always)]
    pub fn to_integer(self) -> Option<i64> {
        match self {
            Number::Integer(integer) => Some(integer),
            Number::Float(float) => float_to_integer(float),
        }
    }
}

/// The integer of exactly this value, if there is one.
#[inline]
pub fn float_to_integer(float: f64) -> Option<i64> {
    let integer = float as i64;
    (integer as f64 == float && float < INTEGER_BOUND).then_some(integer)
}

/// `a // b`. Panics if `b` is zero.
#[inline]
pub fn floor_div(a: i64, b: i64) -> i64 {
    let rounded_up = (a ^ b) < 0 && a.wrapping_rem(b) != 0;
    a.wrapping_div(b) - i64::from(rounded_up)
}

/// `a % b`, with the sign of `b`. Panics if `b` is zero.
#[inline]
pub fn modulo(a: i64, b: i64) -> i64 {
    let remainder = a.wrapping_rem(b);
    if remainder != 0 && (remainder ^ b) < 0 { remainder + b } else { remainder }
}

/// `a % b`, with the sign of `b`.
#[inline]
pub fn float_modulo(a: f64, b: f64) -> f64 {
    let remainder = truncated_remainder(a, b);
    if (remainder > 0.0 && b < 0.0) || (remainder < 0.0 && b > 0.0) { remainder + b } else { remainder }
}

/// `a % b`, which is otherwise worked out one bit at a time.
#[inline]
pub fn truncated_remainder(a: f64, b: f64) -> f64 {
    const EXACT_INTEGERS: f64 = (1u64 << 52) as f64;
    let (dividend, divisor) = (a.abs(), b.abs());
    let quotient = dividend / divisor;
    if !(quotient < EXACT_INTEGERS && divisor.is_finite()) {
        return a % b;
    }
    // Rounding can only have made the quotient one too large, and with one rounding the difference is exact.
    let remainder = (-(quotient as i64 as f64)).mul_add(divisor, dividend);
    (if remainder < 0.0 { remainder + divisor } else { remainder }).copysign(a)
}

#[inline]
pub fn power(base: f64, exponent: f64) -> f64 {
    match exponent as i32 {
        _ if exponent == 2.0 => base * base,
        whole @ -1022..=1023 if base == 2.0 && f64::from(whole) == exponent => {
            f64::from_bits(((whole + 1023) as u64) << 52)
        }
        _ => base.powf(exponent),
    }
}

/// A logical shift, to the right if `distance` is negative.
#[inline]
pub fn shift_left(value: i64, distance: i64) -> i64 {
    match distance {
        0..64 => value << distance,
        -63..0 => (value as u64 >> -distance) as i64,
        _ => 0,
    }
}

/// `a operator b`, or `None` where Lua raises: integer division by zero, or a bitwise operand that is no integer.
#[inline(always)]
pub fn arithmetic(operator: Arith, a: Number, b: Number) -> Option<Number> {
    use Number::{Float, Integer};
    Some(match (operator, a, b) {
        (Arith::Add, Integer(a), Integer(b)) => Integer(a.wrapping_add(b)),
        (Arith::Sub, Integer(a), Integer(b)) => Integer(a.wrapping_sub(b)),
        (Arith::Mul, Integer(a), Integer(b)) => Integer(a.wrapping_mul(b)),
        (Arith::Mod | Arith::FloorDiv, Integer(_), Integer(0)) => return None,
        (Arith::Mod, Integer(a), Integer(b)) => Integer(modulo(a, b)),
        (Arith::FloorDiv, Integer(a), Integer(b)) => Integer(floor_div(a, b)),
        (Arith::Add, ..) => Float(a.to_float() + b.to_float()),
        (Arith::Sub, ..) => Float(a.to_float() - b.to_float()),
        (Arith::Mul, ..) => Float(a.to_float() * b.to_float()),
        (Arith::Mod, ..) => Float(float_modulo(a.to_float(), b.to_float())),
        (Arith::Pow, ..) => Float(power(a.to_float(), b.to_float())),
        (Arith::Div, ..) => Float(a.to_float() / b.to_float()),
        (Arith::FloorDiv, ..) => Float((a.to_float() / b.to_float()).floor()),
        (Arith::And, ..) => Integer(a.to_integer()? & b.to_integer()?),
        (Arith::Or, ..) => Integer(a.to_integer()? | b.to_integer()?),
        (Arith::Xor, ..) => Integer(a.to_integer()? ^ b.to_integer()?),
        (Arith::Shl, ..) => Integer(shift_left(a.to_integer()?, b.to_integer()?)),
        (Arith::Shr, ..) => Integer(shift_left(a.to_integer()?, b.to_integer()?.wrapping_neg())),
    })
}

#[inline(always)]
pub fn less_than(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => a < b,
        (Number::Float(a), Number::Float(b)) => a < b,
        (Number::Integer(a), Number::Float(b)) => compare_mixed(a, b).is_some_and(Ordering::is_lt),
        (Number::Float(a), Number::Integer(b)) => compare_mixed(b, a).is_some_and(Ordering::is_gt),
    }
}

#[inline(always)]
pub fn less_equal(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => a <= b,
        (Number::Float(a), Number::Float(b)) => a <= b,
        (Number::Integer(a), Number::Float(b)) => compare_mixed(a, b).is_some_and(Ordering::is_le),
        (Number::Float(a), Number::Integer(b)) => compare_mixed(b, a).is_some_and(Ordering::is_ge),
    }
}

#[inline(always)]
pub fn equal(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => a == b,
        (Number::Float(a), Number::Float(b)) => a == b,
        (Number::Integer(integer), Number::Float(float)) | (Number::Float(float), Number::Integer(integer)) => {
            float_to_integer(float) == Some(integer)
        }
    }
}

/// Rounding the integer keeps its order against any float, except that it can make a false tie.
#[inline]
fn compare_mixed(integer: i64, float: f64) -> Option<Ordering> {
    Some(match (integer as f64).partial_cmp(&float)? {
        Ordering::Equal if float == INTEGER_BOUND => Ordering::Less,
        Ordering::Equal => integer.cmp(&(float as i64)),
        order => order,
    })
}
