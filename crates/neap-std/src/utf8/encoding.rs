//! UTF-8 as Lua has it: up to six bytes, for codes below 2^31.

pub const MAX_CODE: u32 = 0x7fff_ffff;

/// The lowest code that needs each number of continuation bytes.
const LOWEST: [u32; 6] = [0, 0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000];

#[inline(always)]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

#[inline(always)]
pub fn continues_at(bytes: &[u8], at: usize) -> bool {
    bytes.get(at).is_some_and(|&byte| is_continuation(byte))
}

/// The code at offset `at`, and the offset after it. Unless `is_lax`, it must be a Unicode scalar value.
#[inline(always)]
pub fn decode(bytes: &[u8], at: usize, is_lax: bool) -> Option<(u32, usize)> {
    let tail =
        |index: usize| bytes.get(at + index).filter(|&&byte| is_continuation(byte)).map(|byte| u32::from(byte & 0x3f));
    let first = u32::from(*bytes.get(at)?);
    let (code, len) = match first {
        ..0x80 => return Some((first, at + 1)),
        0xc2..0xe0 => return Some(((first & 0x1f) << 6 | tail(1)?, at + 2)),
        0xe0..0xf0 => ((first & 0xf) << 12 | tail(1)? << 6 | tail(2)?, 3),
        0xf0..0xfe => {
            let len = (first as u8).leading_ones() as usize;
            ((1..len).try_fold(first & 0x7f >> len, |code, index| Some(code << 6 | tail(index)?))?, len)
        }
        _ => return None,
    };
    (code >= LOWEST[len - 1] && (is_lax || char::from_u32(code).is_some())).then_some((code, at + len))
}
