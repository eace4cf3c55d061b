//! `%d`, `%i`, `%u`, `%o`, `%x` and `%X`.

use super::spec::{ALTERNATE, Spec};
use crate::output::Output;

#[inline(always)]
pub fn write(output: &mut Output, spec: &Spec<'_>, value: i64) {
    if spec.is_bare() && spec.letter == b'd' {
        output.append(itoa::Buffer::new().format(value).as_bytes());
    } else {
        write_modified(output, spec, value);
    }
}

fn write_modified(output: &mut Output, spec: &Spec<'_>, value: i64) {
    let (mut decimal, mut buffer) = (itoa::Buffer::new(), [0; 22]);
    let digits = match spec.letter {
        _ if value == 0 && spec.precision() == Some(0) => &[],
        b'd' | b'i' => decimal.format(value.unsigned_abs()).as_bytes(),
        b'u' => decimal.format(value as u64).as_bytes(),
        b'o' => in_binary_base(&mut buffer, value as u64, b"01234567"),
        b'x' => in_binary_base(&mut buffer, value as u64, b"0123456789abcdef"),
        _ => in_binary_base(&mut buffer, value as u64, b"0123456789ABCDEF"),
    };
    let (start, mut zeros) = (output.len(), spec.precision().unwrap_or(0).saturating_sub(digits.len()));
    match spec.letter {
        b'd' | b'i' => spec.write_sign(output, value < 0),
        b'o' if spec.has(ALTERNATE) && digits != b"0" => zeros = zeros.max(1),
        b'x' | b'X' if spec.has(ALTERNATE) && value != 0 => output.append(&[b'0', spec.letter]),
        _ => {}
    }
    let first_digit = output.len();
    output.fill(b'0', zeros);
    output.append(digits);
    spec.pad(output, start, spec.precision().is_none().then_some(first_digit));
}

#[inline(always)]
fn in_binary_base<'b, const BASE: usize>(buffer: &'b mut [u8; 22], mut value: u64, digits: &[u8; BASE]) -> &'b [u8] {
    let len = (value | 1).ilog2() / BASE.ilog2() + 1;
    let buffer = &mut buffer[..len as usize];
    for place in buffer.iter_mut().rev() {
        (*place, value) = (digits[value as usize % BASE], value / BASE as u64);
    }
    buffer
}
