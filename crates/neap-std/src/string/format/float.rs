//! `%f`, `%e`, `%g` and `%a`, rounded exactly, as C's are.

use super::spec::{ALTERNATE, Spec};
use crate::output::Output;
use neap_vm::decimal::{self, FRACTION_BITS, scale, shift_rounding, split};
use std::fmt::Write;

pub fn write(output: &mut Output, spec: &Spec<'_>, value: f64) {
    let (start, magnitude, keeps_point) = (output.len(), value.abs(), spec.has(ALTERNATE));
    spec.write_sign(output, value.is_sign_negative());
    let mut first_digit = Some(output.len());
    let precision = spec.precision().unwrap_or(6);
    match spec.letter.to_ascii_lowercase() {
        _ if !value.is_finite() => {
            output.append(if value.is_nan() { b"nan" } else { b"inf" });
            first_digit = None;
        }
        b'f' => fixed(output, magnitude, precision, keeps_point),
        b'e' => {
            let at = output.len();
            let exponent = significant_digits(output, magnitude, precision + 1);
            place_point(output, at + 1, keeps_point);
            write_exponent(output, exponent);
        }
        b'g' => general(output, magnitude, precision.max(1), keeps_point),
        _ => {
            first_digit = Some(output.len() + 2);
            hexadecimal(output, magnitude, spec.precision(), keeps_point);
        }
    }
    if spec.letter.is_ascii_uppercase() {
        output[start..].make_ascii_uppercase();
    }
    spec.pad(output, start, first_digit);
}

fn fixed(output: &mut Output, magnitude: f64, precision: usize, keeps_point: bool) {
    if let Some(scaled) = scale(magnitude, precision as i32) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled).as_bytes();
        output.fill(b'0', (precision + 1).saturating_sub(digits.len()));
        output.append(digits);
        place_point(output, output.len() - precision, keeps_point);
        return;
    }
    match split(magnitude) {
        (mantissa, exponent @ 0..) => {
            whole_number(output, mantissa, exponent.unsigned_abs());
            output.fill(b'0', precision);
            place_point(output, output.len() - precision, keeps_point);
        }
        // With a precision of zero, it would have been scaled.
        _ => _ = write!(output, "{magnitude:.precision$}"),
    }
}

/// Writes `mantissa * 2^exponent`. Rust's own formatting takes several times as long over one that is huge.
fn whole_number(output: &mut Output, mantissa: u64, mut exponent: u32) {
    const BASE: u64 = 1_000_000_000;
    let (mut limbs, mut len) = ([0; 36], 2);
    (limbs[0], limbs[1]) = (mantissa % BASE, mantissa / BASE);
    while exponent > 0 {
        let (shift, mut carry) = (exponent.min(BASE.ilog2()), 0);
        for limb in &mut limbs[..=len] {
            let shifted = (*limb << shift) + carry;
            (*limb, carry) = (shifted % BASE, shifted / BASE);
        }
        (len, exponent) = (len + usize::from(limbs[len] != 0), exponent - shift);
    }
    let mut buffer = itoa::Buffer::new();
    output.append(buffer.format(limbs[len - 1]).as_bytes());
    limbs[..len - 1].iter().rev().for_each(|limb| output.append(&buffer.format(BASE + limb).as_bytes()[1..]));
}

/// Writes `count` digits, and gives the power of ten of the first.
fn significant_digits(output: &mut Output, magnitude: f64, count: usize) -> i32 {
    let start = output.len();
    output.fill(b'0', count);
    decimal::significant_digits(magnitude, &mut output[start..])
}

fn general(output: &mut Output, magnitude: f64, count: usize, keeps_zeros: bool) {
    let start = output.len();
    let exponent = significant_digits(output, magnitude, count);
    let is_fixed = (-4..count as i32).contains(&exponent);
    let whole = start + 1 + if is_fixed { exponent.max(0) as usize } else { 0 };
    if !keeps_zeros {
        let fraction = output[whole..].iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        output.truncate(whole + fraction);
    }
    if is_fixed && exponent < 0 {
        let zeros = exponent.unsigned_abs() as usize;
        output.fill(b'0', zeros);
        output[start..].rotate_right(zeros);
    }
    place_point(output, whole, keeps_zeros);
    if !is_fixed {
        write_exponent(output, exponent);
    }
}

fn place_point(output: &mut Output, at: usize, even_at_end: bool) {
    if even_at_end || at < output.len() {
        output.push(b'.');
        output[at..].rotate_right(1);
    }
}

fn write_exponent(output: &mut Output, exponent: i32) {
    output.append(if exponent < 0 { b"e-" } else { b"e+" });
    output.fill(b'0', usize::from(exponent.abs() < 10));
    output.append(itoa::Buffer::new().format(exponent.abs()).as_bytes());
}

/// Without a precision, writes as many digits as it takes to be exact.
pub fn hexadecimal(output: &mut Output, magnitude: f64, precision: Option<usize>, keeps_point: bool) {
    const DIGITS: usize = FRACTION_BITS as usize / 4;
    let (mantissa, exponent) = split(magnitude);
    let exponent = if mantissa == 0 { 0 } else { exponent + FRACTION_BITS as i32 };
    let precision = precision.unwrap_or(DIGITS.saturating_sub(mantissa.trailing_zeros() as usize / 4));
    let kept = precision.min(DIGITS);
    let rounded = shift_rounding(mantissa.into(), 4 * (DIGITS - kept) as u32) as u64;
    output.append(b"0x");
    let start = output.len();
    (0..=kept).rev().for_each(|place| output.push(b"0123456789abcdef"[(rounded >> (4 * place)) as usize % 16]));
    output.fill(b'0', precision - kept);
    place_point(output, start + 1, keeps_point);
    output.append(if exponent < 0 { b"p-" } else { b"p+" });
    output.append(itoa::Buffer::new().format(exponent.abs()).as_bytes());
}
