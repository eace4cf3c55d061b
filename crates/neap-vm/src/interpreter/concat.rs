//! Joins the operands of `..`, for both tiers.

use crate::format::NumberText;
use crate::heap::{CELL_ALIGN, Heap};
use crate::meta::number_to_string;
use crate::value::{Slot, Value};
use neap_compiler::bytecode::MAX_SHORT_STRING;
use std::mem::MaybeUninit;

/// A result up to this long is put together on the native stack, so that its numbers never become strings.
const SMALL: usize = 128;
/// The cell of a short string holds at least its bytes rounded up to this.
const PIECE: usize = CELL_ALIGN;
const _: () = assert!(size_of::<crate::string::Str>().is_multiple_of(PIECE));

/// Joins strings and numbers. `None` if one is neither, or if the result would be too long.
#[inline(always)]
pub fn join(heap: &mut Heap, first: Slot, count: usize) -> Option<Value> {
    let (mut buffer, mut len) = ([MaybeUninit::<u8>::uninit(); SMALL + MAX_SHORT_STRING + PIECE], 0);
    for index in 0..count {
        let (value, to) = (first.at(index).get(), buffer[len..].as_mut_ptr().cast::<u8>());
        // SAFETY: `len` is at most `SMALL`. So there is room for a short string's pieces, for any number, and for a
        // long string that has been checked. Copying whole pieces saves a call of memcpy.
        len += unsafe {
            match (value.as_string(), value.as_integer()) {
                (Some(string), _) if string.is_short() => {
                    let copy = |at: usize| to.add(at).copy_from_nonoverlapping(string.trailing::<u8>().add(at), PIECE);
                    copy(0);
                    if string.len > PIECE {
                        copy(PIECE);
                        if string.len > 2 * PIECE {
                            copy(2 * PIECE);
                        }
                    }
                    string.len
                }
                (Some(string), _) if len + string.len > SMALL => return join_long(heap, first, count),
                (Some(string), _) => {
                    to.copy_from_nonoverlapping(string.start(), string.len);
                    string.len
                }
                (_, Some(small @ 0..10_000)) => {
                    let (digits, count) = small_digits(small as u32);
                    to.cast::<[u8; 4]>().write(digits);
                    count
                }
                _ => {
                    let text = NumberText::new(value.as_number()?);
                    to.copy_from_nonoverlapping(text.as_bytes().as_ptr(), text.as_bytes().len());
                    text.as_bytes().len()
                }
            }
        };
        if len > SMALL {
            return join_long(heap, first, count);
        }
    }
    // SAFETY: each part has written the bytes that it counted.
    Some(heap.string(unsafe { buffer[..len].assume_init_ref() }).into())
}

/// The digits of a number below 10,000, and how many they are. It has no branch to mispredict.
#[inline(always)]
fn small_digits(number: u32) -> ([u8; 4], usize) {
    let digits = u32::from_le_bytes([1000, 100, 10, 1].map(|unit| (number / unit % 10) as u8));
    let zeros = (digits | 1 << 24).trailing_zeros() / 8;
    (((digits | u32::from_le_bytes([b'0'; 4])) >> (8 * zeros)).to_le_bytes(), 4 - zeros as usize)
}

#[inline(never)]
fn join_long(heap: &mut Heap, first: Slot, count: usize) -> Option<Value> {
    if !first.values(count).all(crate::meta::is_text) {
        return None;
    }
    for slot in (0..count).map(|index| first.at(index)) {
        if let Some(number) = slot.get().as_number() {
            slot.set(number_to_string(heap, number));
        }
    }
    heap.concatenate(first.values(count).filter_map(Value::as_string)).map(Value::from)
}
