//! Searching for plain text.

use memchr::{memchr, memmem};

/// The longest text that is searched for in one piece. Of a longer one the rest is compared afterwards, which can pause.
pub const MAX_NEEDLE: usize = 256;

/// False starts after which setting up a vectorised search pays.
const MAX_FALSE_STARTS: usize = 4;

/// `string.find` takes a pattern without any of these as plain text.
#[inline]
pub fn has_specials(pattern: &[u8]) -> bool {
    pattern.iter().any(|byte| matches!(byte, b'^' | b'$' | b'*' | b'+' | b'?' | b'.' | b'(' | b'[' | b'%' | b'-'))
}

#[inline]
pub fn find_literal(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some((&first, rest)) = needle.split_first() else { return Some(0) };
    let mut from = 0;
    for _ in 0..MAX_FALSE_STARTS {
        from += memchr(first, &haystack[from..])? + 1;
        if rest.is_empty() || haystack[from..].starts_with(rest) {
            return Some(from - 1);
        }
    }
    memmem::find(&haystack[from..], needle).map(|offset| from + offset)
}
