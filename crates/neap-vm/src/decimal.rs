//! A float's decimal digits, rounded exactly. Every `magnitude` here is finite and not negative.

use std::io::Write;

pub const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// As far as a mantissa times one of them fits in 127 bits.
const POWERS_OF_TEN: [u128; 23] = {
    let (mut powers, mut index) = ([1; 23], 1);
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// `magnitude` is `mantissa * 2^exponent`.
#[inline]
pub fn split(magnitude: f64) -> (u64, i32) {
    let (biased, fraction) = (magnitude.to_bits() >> FRACTION_BITS, magnitude.to_bits() % (1 << FRACTION_BITS));
    (fraction | u64::from(biased != 0) << FRACTION_BITS, biased.max(1) as i32 - 1023 - FRACTION_BITS as i32)
}

/// `value / 2^bits`, rounded to even.
#[inline]
pub fn shift_rounding(value: u128, bits: u32) -> u128 {
    if bits == 0 { value } else { (value + (1 << (bits - 1)) - 1 + (value >> bits & 1)) >> bits }
}

/// `magnitude * 10^power`, rounded to even, if 128 bits are enough to work it out.
#[inline]
pub fn scale(magnitude: f64, power: i32) -> Option<u64> {
    let (mantissa, exponent) = split(magnitude);
    let (mantissa, factor) = (u128::from(mantissa), *POWERS_OF_TEN.get(power.unsigned_abs() as usize)?);
    let scaled = match (power, exponent) {
        (0.., ..-127) => 0,
        (0.., ..=0) => shift_rounding(mantissa * factor, exponent.unsigned_abs()),
        (0.., 1..=11) => (mantissa << exponent).checked_mul(factor)?,
        (..0, -52..=74) => {
            let (dividend, divisor) = (mantissa << exponent.max(0), factor << (-exponent).max(0));
            let quotient = dividend / divisor;
            quotient + u128::from(2 * (dividend - quotient * divisor) + (quotient & 1) > divisor)
        }
        _ => return None,
    };
    scaled.try_into().ok()
}

/// Fills `digits`, of which there are from 1 to 100, and gives the power of ten of the first.
pub fn significant_digits(magnitude: f64, digits: &mut [u8]) -> i32 {
    if magnitude == 0.0 {
        digits.fill(b'0');
        return 0;
    }
    let count = digits.len();
    // The binary exponent times log10(2): right, or one too low.
    let estimate = ((split(magnitude).1 + FRACTION_BITS as i32) * 78913) >> 18;
    for exponent in [estimate, estimate + 1] {
        let Some(scaled) = scale(magnitude, count as i32 - 1 - exponent) else { break };
        let mut buffer = itoa::Buffer::new();
        let text = buffer.format(scaled).as_bytes();
        if text.len() == count {
            digits.copy_from_slice(text);
            return exponent;
        }
    }
    // "d.dddde-5"
    let mut text = [0; 112];
    write!(&mut text[..], "{magnitude:.*e}", count - 1).expect("it fits");
    let point = usize::from(count > 1);
    text[point] = text[0];
    digits.copy_from_slice(&text[point..point + count]);
    let exponent = text[point + count + 1..].split(|&byte| byte == 0).next().and_then(|text| str::from_utf8(text).ok());
    exponent.and_then(|text| text.parse().ok()).expect("an exponent follows the digits")
}
