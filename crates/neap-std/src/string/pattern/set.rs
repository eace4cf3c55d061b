//! Sets of bytes, and finding where a run of them ends.

use crate::job::{PORTION, Work, at_most, cost};
use std::ops::{BitAnd, BitOr, Not};

#[derive(Clone, Copy, PartialEq)]
pub struct Set([u64; 4]);

impl Set {
    pub const EMPTY: Set = Set([0; 4]);
    pub const ALL: Set = Set([!0; 4]);

    #[inline(always)]
    pub fn of(byte: u8) -> Set {
        // Writing one word by its index would stall the wide load that copies the set.
        Set([0, 1, 2, 3].map(|word| u64::from(byte / 64 == word) << (byte % 64)))
    }

    pub const fn of_all(mut bytes: &[u8]) -> Set {
        let mut words = [0; 4];
        while let [byte, rest @ ..] = bytes {
            words[*byte as usize / 64] |= 1 << (*byte % 64);
            bytes = rest;
        }
        Set(words)
    }

    /// Empty if `last` comes before `first`.
    #[inline(always)]
    pub fn range(first: u8, last: u8) -> Set {
        let word = |limit: u32, base: u32| !u64::MAX.unbounded_shl(limit.saturating_sub(base));
        let below = |limit: u32| Set([word(limit, 0), word(limit, 64), word(limit, 128), word(limit, 192)]);
        below(u32::from(last) + 1) & !below(first.into())
    }

    /// From pairs of a first and a last byte.
    const fn of_ranges(mut bounds: &[u8]) -> Set {
        let mut words = [0; 4];
        while let [first, last, rest @ ..] = bounds {
            let mut byte = *first as usize;
            while byte <= *last as usize {
                words[byte / 64] |= 1 << (byte % 64);
                byte += 1;
            }
            bounds = rest;
        }
        Set(words)
    }

    /// What `%` and this letter stand for, in the C locale.
    #[inline(always)]
    pub fn named(letter: u8) -> Option<Set> {
        let set = match letter.to_ascii_lowercase() {
            b'a' => const { &Set::of_ranges(b"azAZ") },
            b'c' => const { &Set::of_ranges(b"\0\x1f\x7f\x7f") },
            b'd' => const { &Set::of_ranges(b"09") },
            b'g' => const { &Set::of_ranges(b"!~") },
            b'l' => const { &Set::of_ranges(b"az") },
            b'p' => const { &Set::of_ranges(b"!/:@[`{~") },
            b's' => const { &Set::of_ranges(b"\t\r  ") },
            b'u' => const { &Set::of_ranges(b"AZ") },
            b'w' => const { &Set::of_ranges(b"azAZ09") },
            b'x' => const { &Set::of_ranges(b"afAF09") },
            b'z' => const { &Set::of_all(b"\0") },
            _ => return None,
        };
        Some(if letter.is_ascii_uppercase() { !*set } else { *set })
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    fn first(self) -> Option<u8> {
        self.0
            .iter()
            .position(|&word| word != 0)
            .map(|index| (64 * index as u32 + self.0[index].trailing_zeros()) as u8)
    }
}

impl BitOr for Set {
    type Output = Set;

    fn bitor(self, other: Set) -> Set {
        Set(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for Set {
    type Output = Set;

    fn bitand(self, other: Set) -> Set {
        !(!self | !other)
    }
}

impl Not for Set {
    type Output = Set;

    fn not(self) -> Set {
        Set(self.0.map(|word| !word))
    }
}

/// The bytes that end a run.
#[derive(Clone, Copy)]
enum Stops {
    None,
    One(u8),
    Two(u8, u8),
    Many,
}

/// A set, with the quickest way to pass over its members.
#[derive(Clone, Copy)]
pub struct Class {
    pub set: Set,
    stops: Stops,
}

impl Class {
    pub const EMPTY: Class = Class { set: Set::EMPTY, stops: Stops::Many };

    #[inline(always)]
    pub fn new(set: Set) -> Class {
        // Most sets hold only ASCII.
        Class { set, stops: if set.0[3] == 0 { Stops::Many } else { Class::stops_among(!set) } }
    }

    #[inline(never)]
    fn stops_among(mut outside: Set) -> Stops {
        // Three bytes are enough to know, and nearly always lie in one word.
        if outside.0.into_iter().any(|word| word.count_ones() > 2) {
            return Stops::Many;
        }
        let mut next = || outside.first().inspect(|&byte| outside = outside & !Set::of(byte));
        match (next(), next(), next()) {
            (None, ..) => Stops::None,
            (Some(a), None, _) => Stops::One(a),
            (Some(a), Some(b), None) => Stops::Two(a, b),
            _ => Stops::Many,
        }
    }

    #[inline(always)]
    pub fn has(&self, byte: Option<&u8>) -> bool {
        byte.is_some_and(|&byte| self.set.contains(byte))
    }

    /// How many members `bytes` starts with, and whether that is all: it gives up after a portion of work.
    #[inline(always)]
    pub fn span(&self, bytes: &[u8], work: &mut Work) -> (usize, bool) {
        let (piece, stop, cost) = match self.stops {
            Stops::Many => {
                let piece = at_most(bytes, PORTION / cost::BYTE);
                (piece, piece.iter().position(|&byte| !self.set.contains(byte)), cost::BYTE)
            }
            Stops::None => return (bytes.len(), true),
            Stops::One(a) => (at_most(bytes, PORTION), memchr::memchr(a, at_most(bytes, PORTION)), 1),
            Stops::Two(a, b) => (at_most(bytes, PORTION), memchr::memchr2(a, b, at_most(bytes, PORTION)), 1),
        };
        let len = stop.unwrap_or(piece.len());
        work.add(len * cost);
        (len, stop.is_some() || len == bytes.len())
    }

    /// How many members `bytes` ends with, up to a portion of work.
    #[inline]
    pub fn span_back(&self, bytes: &[u8], work: &mut Work) -> usize {
        let cost = if matches!(self.stops, Stops::One(_)) { 1 } else { cost::BYTE };
        let piece = &bytes[bytes.len().saturating_sub(PORTION / cost)..];
        let stop = match self.stops {
            Stops::One(stop) => memchr::memrchr(stop, piece),
            _ => piece.iter().rposition(|&byte| !self.set.contains(byte)),
        };
        let len = piece.len() - stop.map_or(0, |stop| stop + 1);
        work.add(len * cost);
        len
    }
}
