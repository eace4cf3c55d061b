//! Lua's positions, which count from 1 or from the end, as offsets.

/// The offset of a position that starts a range. It may be past the end.
#[inline(always)]
pub fn start(position: i64, len: usize) -> usize {
    if position > 0 {
        position as usize - 1
    } else if position == 0 {
        0
    } else {
        len.saturating_sub(position.unsigned_abs() as usize)
    }
}

/// The offset after a position that ends a range.
#[inline(always)]
pub fn end(position: i64, len: usize) -> usize {
    from_front(position, len).min(len)
}

/// The same position counted from the front, or 0 if it lies before the string.
#[inline(always)]
pub fn from_front(position: i64, len: usize) -> usize {
    if position >= 0 { position as usize } else { (len + 1).saturating_sub(position.unsigned_abs() as usize) }
}
