//! The formats of `read`, and where an item of each ends in the input.

use super::stream::Input;
use neap_compiler::number::{self, Number};
use neap_vm::api::{Call, Result};

/// The longest numeral that is read, as in stock Lua.
const MAX_NUMERAL: usize = 200;

#[derive(Clone, Copy)]
pub enum Format {
    Line { keeps_end: bool },
    Count(usize),
    Number,
    All,
}

pub enum Item {
    /// The buffer's bytes from `start`, which have been consumed.
    Text {
        start: usize,
        len: usize,
    },
    Number(Number),
    Absent,
}

impl Format {
    pub const LINE: Format = Format::Line { keeps_end: false };

    #[inline(always)]
    pub fn check(call: &mut Call<'_>, index: usize) -> Result<Format> {
        if call.get(index).as_number().is_some() {
            return usize::try_from(call.check_integer(index)?).map(Format::Count).map_err(|_| call.memory_error());
        }
        let name = call.check_string(index)?.bytes();
        match name.strip_prefix(b"*").unwrap_or(name).first() {
            Some(b'l') => Ok(Format::LINE),
            Some(b'L') => Ok(Format::Line { keeps_end: true }),
            Some(b'n') => Ok(Format::Number),
            Some(b'a') => Ok(Format::All),
            _ => Err(call.argument_error(index, "invalid format")),
        }
    }

    /// `None` if more input is needed, which is never so `at_end`.
    #[inline(always)]
    pub fn take(self, input: &mut Input, at_end: bool) -> Option<Item> {
        let unread = input.unread();
        let (len, skipped) = match self {
            Format::Number => return take_number(input, at_end),
            Format::All if at_end => (unread.len(), 0),
            _ if unread.is_empty() => return at_end.then_some(Item::Absent),
            Format::Count(count) if count <= unread.len() => (count, 0),
            _ if at_end => (unread.len(), 0),
            Format::Line { keeps_end } => {
                let Some(offset) = memchr::memchr(b'\n', &unread[input.searched..]) else {
                    input.searched = unread.len();
                    return None;
                };
                (input.searched + offset + usize::from(keeps_end), usize::from(!keeps_end))
            }
            Format::All | Format::Count(_) => return None,
        };
        let start = input.start;
        input.consume(len + skipped);
        Some(Item::Text { start, len })
    }
}

#[inline(never)]
fn take_number(input: &mut Input, at_end: bool) -> Option<Item> {
    input.consume(input.unread().iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count());
    let unread = input.unread();
    let len = numeral_len(&unread[..unread.len().min(MAX_NUMERAL + 1)]);
    if len == unread.len() && len <= MAX_NUMERAL && !at_end {
        return None;
    }
    let number = number::parse(&unread[..len]).filter(|_| len <= MAX_NUMERAL);
    input.consume(len.min(MAX_NUMERAL));
    Some(number.map_or(Item::Absent, Item::Number))
}

/// How much of the text could be the start of a numeral.
fn numeral_len(text: &[u8]) -> usize {
    let after =
        |at: usize, choices: &[u8; 2]| text.get(at).is_some_and(|byte| choices.contains(byte)).then_some(at + 1);
    let digits_end = |at: usize, is_hex: bool| {
        at + text[at..].iter().take_while(|byte| byte.is_ascii_digit() || is_hex && byte.is_ascii_hexdigit()).count()
    };
    let unsigned = after(0, b"+-").unwrap_or(0);
    let hex = after(unsigned, b"00").and_then(|at| after(at, b"xX"));
    let start = hex.unwrap_or(unsigned);
    let whole = digits_end(start, hex.is_some());
    let end = after(whole, b"..").map_or(whole, |at| digits_end(at, hex.is_some()));
    let has_digits = whole > start || end > whole + 1;
    let exponent = after(end, if hex.is_some() { b"pP" } else { b"eE" }).filter(|_| has_digits);
    exponent.map_or(end, |at| digits_end(after(at, b"+-").unwrap_or(at), false))
}
