//! Turns the items of a sort into integers that compare as they do, so that most comparisons touch no item.

use neap_vm::api::{Number, Value};

const SIGN: u64 = 1 << 63;
/// Strings often start alike, as paths and dates do. Ranks skip up to this much of what all of them share.
const MAX_SKIPPED: usize = 32;

#[derive(Clone, Copy)]
pub enum Ranking {
    Integers,
    Floats,
    /// By the eight bytes after those that are skipped.
    Strings {
        skipped: usize,
    },
    None,
}

impl Ranking {
    /// What to try first on a list with these ends.
    #[inline]
    pub fn guess<'h>(first: Value<'h>, last: Value<'h>) -> Ranking {
        match first.as_string() {
            Some(_) => Ranking::Strings { skipped: MAX_SKIPPED }.widen(last, first),
            None => Ranking::Integers,
        }
    }

    /// Whether equal ranks mean equal items.
    pub fn is_exact(self) -> bool {
        matches!(self, Ranking::Integers | Ranking::Floats)
    }

    /// `None` if the item does not fit. `first` is the list's first item.
    #[inline(always)]
    pub fn rank<'h>(self, item: Value<'h>, first: Value<'h>) -> Option<u64> {
        match self {
            Ranking::Integers => Some(item.as_integer()? as u64 ^ SIGN),
            Ranking::Floats => {
                let float = match item.as_number()? {
                    Number::Integer(integer) => (integer.unsigned_abs() <= 1 << 53).then_some(integer as f64)?,
                    // Adding zero makes the two zeroes one.
                    Number::Float(float) => (!float.is_nan()).then_some(float + 0.0)?,
                };
                Some(if float < 0.0 { !float.to_bits() } else { float.to_bits() | SIGN })
            }
            Ranking::Strings { skipped } => {
                let mut bytes = item.as_string()?.bytes();
                if skipped > 0 {
                    bytes = bytes.strip_prefix(first.as_string()?.bytes().get(..skipped)?)?;
                }
                let padded =
                    || bytes.iter().zip(1..).fold(0, |rank, (&byte, n)| rank | u64::from(byte) << (64 - 8 * n));
                Some(bytes.first_chunk().map_or_else(padded, |first| u64::from_be_bytes(*first)))
            }
            Ranking::None => Some(0),
        }
    }

    /// What to try after an item did not fit. That can happen only so often: each ranking is wider than the last.
    pub fn widen<'h>(self, misfit: Value<'h>, first: Value<'h>) -> Ranking {
        match (self, misfit.as_string(), first.as_string()) {
            (Ranking::Integers, ..) => Ranking::Floats,
            (Ranking::Strings { skipped: old @ 1.. }, Some(misfit), Some(first)) => {
                let shared = misfit.bytes().iter().zip(first.bytes()).take(old - 1).take_while(|(a, b)| a == b);
                Ranking::Strings { skipped: shared.count() }
            }
            _ => Ranking::None,
        }
    }
}
