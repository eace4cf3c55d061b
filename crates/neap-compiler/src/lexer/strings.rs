//! String literals and comments.

use super::{Lexer, is_space};
use crate::error::{CompileError, Result};
use crate::token::Token;
use memchr::memchr3;

/// The length of the quote or long bracket that opens a string literal.
pub fn delimiter_length(literal: &[u8]) -> usize {
    match literal {
        [b'[', rest @ ..] => 2 + rest.iter().take_while(|&&byte| byte == b'=').count(),
        _ => 1,
    }
}

impl<'s> Lexer<'s> {
    /// As far as `stop` or a line break.
    #[inline]
    fn take_line(&mut self, stop: u8) -> &'s [u8] {
        // A search takes a while to start, which would add up over many tiny lines.
        self.take_until(|rest| {
            let near = rest.iter().take(8).position(|&byte| byte == stop || byte == b'\n' || byte == b'\r');
            near.or_else(|| memchr3(stop, b'\n', b'\r', rest))
        })
    }

    pub(super) fn comment(&mut self) -> Result<()> {
        if self.accept(b'[') {
            let level = self.take_while(|byte| byte == b'=').len();
            if self.accept(b'[') {
                return self.long_text(level, false);
            }
        }
        self.take_line(b'\n');
        Ok(())
    }

    pub(super) fn bracket_or_long_string(&mut self) -> Result<Token> {
        let level = self.take_while(|byte| byte == b'=').len();
        if self.accept(b'[') {
            self.long_text(level, true)?;
            self.current.symbol = self.symbols.intern(&self.buffer);
            Ok(Token::String)
        } else if level == 0 {
            Ok(Token::OpenBracket)
        } else {
            Err(self.error_in_token("invalid long string delimiter", self.spelling()))
        }
    }

    /// Reads past the closing long bracket. Leaves a string's text in the buffer.
    fn long_text(&mut self, level: usize, is_string: bool) -> Result<()> {
        let first_line = self.line;
        self.buffer.clear();
        if let Some(first @ (b'\n' | b'\r')) = self.byte() {
            self.position += 1;
            self.finish_line_break(first);
        }
        loop {
            let plain = self.take_line(b']');
            let Some(byte) = self.byte() else {
                let what = if is_string { "string" } else { "comment" };
                return Err(self.error_at_end(&format!("unfinished long {what} (starting at line {first_line})")));
            };
            self.position += 1;
            let is_closing = byte == b']' && self.closes_long_bracket(level);
            if byte != b']' {
                self.finish_line_break(byte);
            }
            if is_string {
                self.buffer.extend_from_slice(plain);
                self.buffer.extend((!is_closing).then_some(if byte == b']' { b']' } else { b'\n' }));
            }
            if is_closing {
                return Ok(());
            }
        }
    }

    fn closes_long_bracket(&mut self, level: usize) -> bool {
        let start = self.position;
        let closes = self.take_while(|byte| byte == b'=').len() == level && self.accept(b']');
        if !closes {
            self.position = start;
        }
        closes
    }

    pub(super) fn quoted_string(&mut self, quote: u8) -> Result<Token> {
        let is_plain = |byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r');
        let plain = self.take_while(is_plain);
        if self.accept(quote) {
            self.current.symbol = self.symbols.intern(plain);
            return Ok(Token::String);
        }
        // Messages show the opening quote and the text decoded so far.
        self.buffer.clear();
        self.buffer.push(quote);
        self.buffer.extend_from_slice(plain);
        while !self.accept(quote) {
            match self.byte() {
                None => return Err(self.error_at_end("unfinished string")),
                Some(b'\\') => self.escape()?,
                Some(_) => return Err(self.error_in_token("unfinished string", &self.buffer)),
            }
            let plain = self.take_while(is_plain);
            self.buffer.extend_from_slice(plain);
        }
        self.current.symbol = self.symbols.intern(&self.buffer[1..]);
        Ok(Token::String)
    }

    fn escape(&mut self) -> Result<()> {
        let start = self.position;
        self.position += 1;
        let Some(letter) = self.byte() else { return Ok(()) };
        self.position += 1;
        let byte = match letter {
            b'a' => 0x07,
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'\\' | b'"' | b'\'' => letter,
            b'\n' | b'\r' => {
                self.finish_line_break(letter);
                b'\n'
            }
            b'x' => (self.required_hex_digit(start)? << 4 | self.required_hex_digit(start)?) as u8,
            b'0'..=b'9' => {
                let mut value = u32::from(letter - b'0');
                for _ in 0..2 {
                    value = self.digit(10).map_or(value, |digit| value * 10 + digit);
                }
                u8::try_from(value).map_err(|_| self.bad_escape(start, "decimal escape too large"))?
            }
            b'u' => return self.unicode_escape(start),
            b'z' => {
                self.skip_whitespace();
                return Ok(());
            }
            _ => {
                self.position -= 1;
                return Err(self.bad_escape(start, "invalid escape sequence"));
            }
        };
        self.buffer.push(byte);
        Ok(())
    }

    fn skip_whitespace(&mut self) {
        while let Some(byte) = self.byte().filter(|&byte| is_space(byte)) {
            self.position += 1;
            if matches!(byte, b'\n' | b'\r') {
                self.finish_line_break(byte);
            }
        }
    }

    fn unicode_escape(&mut self, start: usize) -> Result<()> {
        if !self.accept(b'{') {
            return Err(self.bad_escape(start, "missing '{'"));
        }
        let mut code = self.required_hex_digit(start)?;
        while let Some(digit) = self.digit(16) {
            if code >> 27 != 0 {
                self.position -= 1;
                return Err(self.bad_escape(start, "UTF-8 value too large"));
            }
            code = code << 4 | digit;
        }
        if !self.accept(b'}') {
            return Err(self.bad_escape(start, "missing '}'"));
        }
        encode_utf8(code, |byte| self.buffer.push(byte));
        Ok(())
    }

    fn digit(&mut self, radix: u32) -> Option<u32> {
        let digit = char::from(self.byte()?).to_digit(radix)?;
        self.position += 1;
        Some(digit)
    }

    fn required_hex_digit(&mut self, start: usize) -> Result<u32> {
        self.digit(16).ok_or_else(|| self.bad_escape(start, "hexadecimal digit expected"))
    }

    /// Quotes the string up to and including the byte at which the escape went wrong.
    #[cold]
    fn bad_escape(&self, start: usize, problem: &str) -> CompileError {
        let escape = &self.source[start..self.source.len().min(self.position + 1)];
        self.error_in_token(problem, &[&self.buffer, escape].concat())
    }
}

/// The original UTF-8, which Lua takes: 31 bits, surrogates included.
#[inline(always)]
pub fn encode_utf8(code: u32, mut push: impl FnMut(u8)) {
    if code < 0x80 {
        return push(code as u8);
    }
    // The first byte of two holds five bits, and each further byte gains five more.
    let continuations = (code.ilog2() - 1) / 5;
    push(!(0x7f >> continuations) | code.unbounded_shr(6 * continuations) as u8);
    (0..continuations).rev().for_each(|index| push(0x80 | (code >> (6 * index)) as u8 & 0x3f));
}
