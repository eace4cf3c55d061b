//! What stands between a `%` and its conversion letter.

use crate::output::Output;
use neap_vm::api::{Call, Error, Result};

pub const LEFT: u8 = 1;
pub const PLUS: u8 = 2;
pub const SPACE: u8 = 4;
pub const ALTERNATE: u8 = 8;
pub const ZERO: u8 = 16;
pub const PRECISION: u8 = 32;
/// No conversion allows this.
const MALFORMED: u8 = 64;

/// Stock Lua's limit.
const MAX_MODIFIERS: usize = 20;

#[derive(Clone, Copy, Default)]
pub struct Spec<'f> {
    /// From the `%` to the letter.
    pub text: &'f [u8],
    pub letter: u8,
    flags: u8,
    width: usize,
    precision: usize,
}

impl<'f> Spec<'f> {
    /// `format` starts with the `%`.
    #[inline(always)]
    pub fn parse(call: &mut Call<'_>, format: &'f [u8]) -> Result<Spec<'f>> {
        match *format {
            [_, letter @ b'A'..=b'z', ..] => Ok(Spec { text: &format[..2], letter, ..Spec::default() }),
            _ => Spec::parse_modifiers(format).ok_or_else(|| call.error("invalid format (too long)")),
        }
    }

    fn parse_modifiers(format: &'f [u8]) -> Option<Spec<'f>> {
        let byte = |at: usize| format.get(at).copied().unwrap_or(0);
        let two_digits = |at: &mut usize| {
            let (end, mut value) = (*at + 2, 0);
            while *at < end && byte(*at).is_ascii_digit() {
                value = 10 * value + usize::from(byte(*at) - b'0');
                *at += 1;
            }
            value
        };
        let (mut at, mut flags, mut precision) = (1, 0, 0);
        while at <= MAX_MODIFIERS {
            flags |= match byte(at) {
                b'-' => LEFT,
                b'+' => PLUS,
                b' ' => SPACE,
                b'#' => ALTERNATE,
                b'0' => ZERO,
                _ => break,
            };
            at += 1;
        }
        let width = two_digits(&mut at);
        if byte(at) == b'.' {
            at += 1;
            (flags, precision) = (flags | PRECISION, two_digits(&mut at));
        }
        while at <= MAX_MODIFIERS + 1 && matches!(byte(at), b'-' | b'+' | b' ' | b'#' | b'.' | b'0'..=b'9') {
            (flags, at) = (flags | MALFORMED, at + 1);
        }
        let text = &format[..format.len().min(at + 1)];
        (at <= MAX_MODIFIERS + 1).then_some(Spec { text, letter: byte(at), flags, width, precision })
    }

    #[inline(always)]
    pub fn is_bare(&self) -> bool {
        self.text.len() == 2
    }

    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    pub fn precision(&self) -> Option<usize> {
        self.has(PRECISION).then_some(self.precision)
    }

    #[inline(always)]
    pub fn allow(&self, call: &mut Call<'_>, flags: u8) -> Result<()> {
        if self.has(!flags) { Err(self.error(call, "invalid conversion specification: '", "'")) } else { Ok(()) }
    }

    #[cold]
    pub fn error(&self, call: &mut Call<'_>, before: &str, after: &str) -> Error {
        call.error([before.as_bytes(), self.text.strip_suffix(b"\0").unwrap_or(self.text), after.as_bytes()].concat())
    }

    #[inline(always)]
    pub fn write_sign(&self, output: &mut Output, is_negative: bool) {
        if is_negative {
            output.push(b'-');
        } else if self.has(PLUS | SPACE) {
            output.push(if self.has(PLUS) { b'+' } else { b' ' });
        }
    }

    /// Brings what has been written from `start` up to the width. Zeros, if they are allowed, go in at `digits`.
    #[inline(always)]
    pub fn pad(&self, output: &mut Output, start: usize, digits: Option<usize>) {
        let end = output.len();
        let missing = self.width.saturating_sub(end - start);
        if missing == 0 {
            return;
        }
        output.fill(b' ', missing);
        if !self.has(LEFT) {
            let (at, filler) = digits.filter(|_| self.has(ZERO)).map_or((start, b' '), |digits| (digits, b'0'));
            output.copy_within(at..end, at + missing);
            output[at..at + missing].fill(filler);
        }
    }
}
