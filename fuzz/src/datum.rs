//! Values that belong to neither Lua, and their form in an input. `seed.lua` writes that form.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const SEPARATOR: u8 = 0x1f;
/// Enough to make a built-in pause once or twice, and many times.
const REPEATED_BYTES: usize = 3_000;
const RARE_REPEATED_BYTES: usize = 100_000;

#[derive(Clone, PartialEq)]
pub enum Datum {
    Nil,
    Boolean(bool),
    Integer(i64),
    /// Its bits, so that NaN is equal to itself and the zeros differ.
    Float(u64),
    Text(Vec<u8>),
}

impl Datum {
    pub fn text(&self) -> &[u8] {
        if let Datum::Text(text) = self { text } else { b"" }
    }

    pub fn contains(&self, part: &str) -> bool {
        self.text().windows(part.len()).any(|window| window == part.as_bytes())
    }
}

impl fmt::Debug for Datum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Nil => write!(formatter, "nil"),
            Datum::Boolean(boolean) => write!(formatter, "{boolean}"),
            Datum::Integer(integer) => write!(formatter, "{integer}"),
            Datum::Float(bits) => write!(formatter, "{:?}", f64::from_bits(*bits)),
            Datum::Text(text) => write!(formatter, "\"{}\"", text.escape_ascii()),
        }
    }
}

/// Picks the inputs that get a slow check. A flag in the input would spread through the corpus, and take all the time.
pub fn is_rare(input: &[u8]) -> bool {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(input).is_multiple_of(16)
}

/// Each field is a string, unless its first byte says otherwise.
pub fn decode(input: &[u8]) -> Vec<Datum> {
    let repeated_bytes = if is_rare(input) { RARE_REPEATED_BYTES } else { REPEATED_BYTES };
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let datum = |field: &[u8]| match field {
        [1] => Datum::Nil,
        [1, truth] => Datum::Boolean(truth & 1 == 1),
        [2, small] => Datum::Integer((*small as i8).into()),
        [2, bytes @ ..] => Datum::Integer(word(bytes) as i64),
        [3, bytes @ ..] => Datum::Float(word(bytes)),
        [4, root, length, rest @ ..] => {
            let (piece, end) = rest.split_at(rest.len().min(usize::from(*length)));
            let times = usize::from(*root).pow(2).min(repeated_bytes / piece.len().max(1));
            Datum::Text([&piece.repeat(times), end].concat())
        }
        text => Datum::Text(text.into()),
    };
    input.split(|&byte| byte == SEPARATOR).take(24).map(datum).collect()
}
