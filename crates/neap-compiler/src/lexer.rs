//! Source to tokens, one at a time.

mod strings;

pub use strings::encode_utf8;

use crate::error::{CompileError, Result, short_source, until_nul};
use crate::number::{self, Number};
use crate::symbols::{Symbol, Symbols};
use crate::token::Token;

/// A token as it occurs in the source.
#[derive(Clone, Copy)]
pub struct Lexeme {
    pub token: Token,
    /// The line on which it ends.
    pub line: u32,
    /// The value of a `Name` or a `String`.
    pub symbol: Symbol,
    /// The value of a `Number`.
    pub number: Number,
    start: usize,
    end: usize,
}

pub struct Lexer<'s> {
    pub symbols: Symbols,
    pub current: Lexeme,
    /// The line of the token before `current`, which is the line that new instructions get.
    pub previous_line: u32,
    ahead: Option<Lexeme>,
    source: &'s [u8],
    chunk_name: &'s [u8],
    position: usize,
    line: u32,
    /// The string being decoded.
    buffer: Vec<u8>,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

impl<'s> Lexer<'s> {
    /// Stands before the first token.
    pub fn new(source: &'s [u8], chunk_name: &'s [u8]) -> Self {
        let (symbol, number) = (Symbol::default(), Number::Integer(0));
        Self {
            symbols: Symbols::new(),
            current: Lexeme { token: Token::EndOfInput, line: 1, symbol, number, start: 0, end: 0 },
            previous_line: 1,
            ahead: None,
            source,
            chunk_name,
            position: 0,
            line: 1,
            buffer: Vec::new(),
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn advance(&mut self) -> Result<()> {
        self.previous_line = self.current.line;
        if let Some(ahead) = self.ahead {
            self.current = ahead;
            self.ahead = None;
            return Ok(());
        }
        self.scan()
    }

    /// The token after `current`.
    pub fn peek(&mut self) -> Result<&Lexeme> {
        let ahead = match self.ahead {
            Some(ahead) => ahead,
            None => {
                let current = self.current;
                self.scan()?;
                std::mem::replace(&mut self.current, current)
            }
        };
        Ok(self.ahead.insert(ahead))
    }

    /// Whether `]` is next, after the last token that was scanned and any whitespace.
    pub fn bracket_closes(&self) -> bool {
        self.source[self.position..].iter().find(|&&byte| !is_space(byte)) == Some(&b']')
    }

    fn byte(&self) -> Option<u8> {
        self.source.get(self.position).copied()
    }

    fn accept(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'s [u8] {
        self.take_until(|rest| rest.iter().position(|&byte| !wanted(byte)))
    }

    fn take_until(&mut self, find_end: impl FnOnce(&[u8]) -> Option<usize>) -> &'s [u8] {
        let rest = &self.source[self.position..];
        let length = find_end(rest).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// Counts the line break that `first` began. `\r\n` and `\n\r` are one each.
    fn finish_line_break(&mut self, first: u8) {
        self.accept(if first == b'\n' { b'\r' } else { b'\n' });
        self.line = self.line.saturating_add(1);
    }

    fn scan(&mut self) -> Result<()> {
        let token = loop {
            self.take_while(|byte| byte == b' ');
            self.current.start = self.position;
            let Some(first) = self.byte() else { break Token::EndOfInput };
            self.position += 1;
            break match first {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
                b'0'..=b'9' => self.numeral()?,
                b'\t' | 0x0b | 0x0c => continue,
                b'\n' | b'\r' => {
                    self.finish_line_break(first);
                    continue;
                }
                b'-' if self.accept(b'-') => {
                    self.comment()?;
                    continue;
                }
                b'"' | b'\'' => self.quoted_string(first)?,
                b'[' => self.bracket_or_long_string()?,
                b'.' if self.byte().is_some_and(|byte| byte.is_ascii_digit()) => self.numeral()?,
                _ => self.mark(first),
            };
        };
        self.current.token = token;
        self.current.line = self.line;
        self.current.end = self.position;
        Ok(())
    }

    fn mark(&mut self, first: u8) -> Token {
        match first {
            b'+' => Token::Plus,
            b'-' => Token::Minus,
            b'*' => Token::Star,
            b'/' if self.accept(b'/') => Token::DoubleSlash,
            b'/' => Token::Slash,
            b'%' => Token::Percent,
            b'^' => Token::Caret,
            b'#' => Token::Hash,
            b'&' => Token::Ampersand,
            b'|' => Token::Bar,
            b'~' if self.accept(b'=') => Token::NotEqual,
            b'~' => Token::Tilde,
            b'=' if self.accept(b'=') => Token::Equal,
            b'=' => Token::Assign,
            b'<' if self.accept(b'<') => Token::ShiftLeft,
            b'<' if self.accept(b'=') => Token::LessEqual,
            b'<' => Token::Less,
            b'>' if self.accept(b'>') => Token::ShiftRight,
            b'>' if self.accept(b'=') => Token::GreaterEqual,
            b'>' => Token::Greater,
            b'(' => Token::OpenParen,
            b')' => Token::CloseParen,
            b'{' => Token::OpenBrace,
            b'}' => Token::CloseBrace,
            b']' => Token::CloseBracket,
            b';' => Token::Semicolon,
            b',' => Token::Comma,
            b':' if self.accept(b':') => Token::DoubleColon,
            b':' => Token::Colon,
            b'.' if !self.accept(b'.') => Token::Dot,
            b'.' if self.accept(b'.') => Token::Ellipsis,
            b'.' => Token::Concat,
            _ => Token::Stray,
        }
    }

    /// The token so far.
    fn spelling(&self) -> &'s [u8] {
        &self.source[self.current.start..self.position]
    }

    fn word(&mut self) -> Token {
        self.take_while(is_name_byte);
        let word = self.spelling();
        Token::keyword(word).unwrap_or_else(|| {
            self.current.symbol = self.symbols.intern(word);
            Token::Name
        })
    }

    /// Takes all that looks like part of a numeral, so that `3x` and `1..2` are errors and not two tokens.
    fn numeral(&mut self) -> Result<Token> {
        // Stock Lua looks for `0x` after a leading point too, which shows in how much its message quotes.
        self.position += usize::from(self.spelling() == b".");
        let is_hexadecimal = self.spelling().ends_with(b"0") && (self.accept(b'x') || self.accept(b'X'));
        let exponent_mark = if is_hexadecimal { b'p' } else { b'e' };
        while let Some(byte) = self.byte().filter(|&byte| is_name_byte(byte) || byte == b'.') {
            self.position += 1;
            if byte.to_ascii_lowercase() == exponent_mark {
                self.position += usize::from(matches!(self.byte(), Some(b'+' | b'-')));
            } else if !byte.is_ascii_hexdigit() && byte != b'.' {
                break;
            }
        }
        let text = self.spelling();
        self.current.number = number::parse(text).ok_or_else(|| self.error_in_token("malformed number", text))?;
        Ok(Token::Number)
    }

    /// An error that does not quote the source.
    #[cold]
    pub fn error(&self, problem: &str) -> CompileError {
        self.located(self.current.line, &[problem.as_bytes()])
    }

    /// An error that quotes the current token.
    #[cold]
    pub fn error_near(&self, problem: &str) -> CompileError {
        let spelling = &self.source[self.current.start..self.current.end];
        let near = match (self.current.token, spelling) {
            (Token::EndOfInput, _) => b"<eof>".to_vec(),
            (Token::Stray, [0]) => return self.error(problem),
            (Token::Stray, [byte]) if !byte.is_ascii_graphic() => format!("'<\\{byte}>'").into_bytes(),
            (Token::String, _) => {
                let delimiter = strings::delimiter_length(spelling);
                let (opening, closing) = (&spelling[..delimiter], &spelling[spelling.len() - delimiter..]);
                quote(&[opening, &self.symbols[self.current.symbol].text, closing].concat())
            }
            _ => quote(spelling),
        };
        self.located(self.current.line, &[problem.as_bytes(), b" near ", &near])
    }

    #[cold]
    fn error_in_token(&self, problem: &str, text: &[u8]) -> CompileError {
        self.located(self.line, &[problem.as_bytes(), b" near ", &quote(text)])
    }

    #[cold]
    fn error_at_end(&self, problem: &str) -> CompileError {
        self.located(self.line, &[problem.as_bytes(), b" near <eof>"])
    }

    fn located(&self, line: u32, parts: &[&[u8]]) -> CompileError {
        CompileError { message: [short_source(self.chunk_name), format!(":{line}: ").into(), parts.concat()].concat() }
    }
}

fn quote(text: &[u8]) -> Vec<u8> {
    [b"'", until_nul(text), b"'"].concat()
}
