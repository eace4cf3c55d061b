//! What the targets share: how an input becomes arguments, and the two Luas that answer.

mod datum;
mod engines;

pub use datum::{Datum, decode, is_rare};
pub use engines::{Answer, Script, options};
