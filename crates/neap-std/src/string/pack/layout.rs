//! The format of packed data, read one field at a time.

use crate::job::{Job, Text, Work, cost};
use neap_vm::api::{Call, Flow, MAX_STRING, Result, Step};

pub const MAX_INTEGER_SIZE: usize = 16;
/// What `!` alone sets.
const NATIVE_ALIGNMENT: usize = 8;
const IS_NATIVE_LITTLE: bool = cfg!(target_endian = "little");

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    /// A string of the field's size.
    Fixed,
    /// A string after its length. The size is the length's.
    Counted,
    Terminated,
    /// Zeros, or nothing.
    Padding,
}

pub struct Field {
    pub kind: Kind,
    pub size: usize,
    /// Bytes before it, for alignment.
    pub padding: usize,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub format: Text,
    at: usize,
    pub is_little: bool,
    max_alignment: usize,
}

impl Layout {
    #[inline(always)]
    pub fn new(call: &mut Call<'_>) -> Result<Layout> {
        Ok(Layout { format: Text::check(call, 0)?, at: 0, is_little: IS_NATIVE_LITTLE, max_alignment: 1 })
    }

    /// The next field, for data that has come as far as `offset`.
    #[inline(always)]
    pub fn next(
        &mut self,
        call: &mut Call<'_>,
        format: &[u8],
        offset: usize,
        work: &mut Work,
    ) -> Result<Option<Field>> {
        work.add(2 * cost::STEP);
        let is_alignment = self.peek(format) == b'X';
        let Some((kind, size)) = self.option(call, format)? else { return Ok(None) };
        let alignment = match kind {
            _ if is_alignment => self.alignment_of_next(call, format)?,
            Kind::Fixed => 1,
            _ => size,
        };
        let alignment = alignment.clamp(1, self.max_alignment);
        if !alignment.is_power_of_two() {
            return Err(call.argument_error(0, "format asks for alignment not power of 2"));
        }
        Ok(Some(Field { kind, size, padding: offset.wrapping_neg() & (alignment - 1) }))
    }

    #[inline(never)]
    fn alignment_of_next(&mut self, call: &mut Call<'_>, format: &[u8]) -> Result<usize> {
        match self.option(call, format)? {
            Some((kind, size @ 1..)) if kind != Kind::Fixed => Ok(size),
            _ => Err(call.argument_error(0, "invalid next option for option 'X'")),
        }
    }

    /// As in stock Lua, a zero byte ends the format.
    #[inline(always)]
    fn peek(&self, format: &[u8]) -> u8 {
        format.get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn option(&mut self, call: &mut Call<'_>, format: &[u8]) -> Result<Option<(Kind, usize)>> {
        let letter = self.peek(format);
        self.at += 1;
        let integer = if letter.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
        Ok(Some(match letter {
            0 => return Ok(None),
            b'b' | b'B' => (integer, 1),
            b'h' | b'H' => (integer, 2),
            b'l' | b'L' | b'j' | b'J' | b'T' => (integer, 8),
            b'i' | b'I' => (integer, self.integer_size(call, format, 4)?),
            b'f' => (Kind::Float, 4),
            b'd' | b'n' => (Kind::Float, 8),
            b's' => (Kind::Counted, self.integer_size(call, format, 8)?),
            b'c' => (Kind::Fixed, self.number(format).ok_or_else(|| call.error("missing size for format option 'c'"))?),
            b'z' => (Kind::Terminated, 0),
            b'x' => (Kind::Padding, 1),
            b'X' | b' ' => (Kind::Padding, 0),
            b'<' | b'>' | b'=' => {
                self.is_little = letter == b'<' || letter == b'=' && IS_NATIVE_LITTLE;
                (Kind::Padding, 0)
            }
            b'!' => {
                self.max_alignment = self.integer_size(call, format, NATIVE_ALIGNMENT)?;
                (Kind::Padding, 0)
            }
            _ => return Err(call.error([b"invalid format option '", &[letter][..], b"'"].concat())),
        }))
    }

    /// Leaves the digits that could overflow. They are then read as an option, which is an error.
    #[inline(always)]
    fn number(&mut self, format: &[u8]) -> Option<usize> {
        let mut number = None;
        while self.peek(format).is_ascii_digit() && number <= Some((MAX_STRING - 9) / 10) {
            number = Some(10 * number.unwrap_or(0) + usize::from(self.peek(format) - b'0'));
            self.at += 1;
        }
        number
    }

    #[inline(always)]
    fn integer_size(&mut self, call: &mut Call<'_>, format: &[u8], default: usize) -> Result<usize> {
        match self.number(format).unwrap_or(default) {
            size @ 1..=MAX_INTEGER_SIZE => Ok(size),
            size => Err(call.error(format!("integral size ({size}) out of limits [1,{MAX_INTEGER_SIZE}]"))),
        }
    }
}

pub fn packsize(call: &mut Call<'_>) -> Result<Flow> {
    Measure { layout: Layout::new(call)?, total: 0 }.run(call)
}

struct Measure {
    layout: Layout,
    total: usize,
}

impl Job for Measure {
    #[inline(always)]
    fn advance(&mut self, call: &mut Call<'_>, work: &mut Work) -> Result<Step> {
        let format = self.layout.format.bytes(call)?;
        while let Some(field) = self.layout.next(call, format, self.total, work)? {
            if matches!(field.kind, Kind::Counted | Kind::Terminated) {
                return Err(call.argument_error(0, "variable-length format"));
            }
            self.total += field.padding + field.size;
            if self.total > MAX_STRING {
                return Err(call.argument_error(0, "format result too large"));
            }
            if work.is_due() {
                return Ok(Step::Pause);
            }
        }
        call.push(self.total as i64);
        Ok(Step::Return(1))
    }
}
