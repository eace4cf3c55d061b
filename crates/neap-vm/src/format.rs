//! Numbers as `tostring` writes them.

use crate::decimal::significant_digits;
use neap_compiler::number::Number;

/// Significant digits of a float: stock Lua's `%.14g`.
const DIGITS: i32 = 14;

pub struct NumberText {
    bytes: [u8; 24],
    len: usize,
}

impl NumberText {
    #[inline]
    pub fn new(number: Number) -> NumberText {
        let mut text = NumberText { bytes: [0; 24], len: 0 };
        match number {
            Number::Integer(integer) => text.push(itoa::Buffer::new().format(integer).as_bytes()),
            Number::Float(float) => text.push_float(float),
        }
        text
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline]
    fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.len..self.len + bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    fn push_float(&mut self, float: f64) {
        if float.is_sign_negative() {
            self.push(b"-");
        }
        let magnitude = float.abs();
        if !float.is_finite() {
            return self.push(if float.is_nan() { b"nan" } else { b"inf" });
        }
        if magnitude < 10f64.powi(DIGITS) && magnitude == magnitude as i64 as f64 {
            self.push(itoa::Buffer::new().format(magnitude as i64).as_bytes());
            return self.push(b".0");
        }
        let mut digits = [0; DIGITS as usize];
        let exponent = significant_digits(magnitude, &mut digits);
        let significant = digits.iter().rposition(|&digit| digit != b'0').map_or(1, |last| last + 1);
        if !(-4..DIGITS).contains(&exponent) {
            self.push(&digits[..1]);
            if significant > 1 {
                self.push(b".");
                self.push(&digits[1..significant]);
            }
            self.push(if exponent < 0 { b"e-" } else { b"e+" });
            self.push(if exponent.abs() < 10 { b"0" } else { b"" });
            self.push(itoa::Buffer::new().format(exponent.abs()).as_bytes());
        } else if exponent < 0 {
            self.push(&b"0.000"[..1 + exponent.unsigned_abs() as usize]);
            self.push(&digits[..significant]);
        } else {
            let whole = exponent as usize + 1;
            self.push(&digits[..whole]);
            self.push(b".");
            self.push(if significant > whole { &digits[whole..significant] } else { b"0" });
        }
    }
}
