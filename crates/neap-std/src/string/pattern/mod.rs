//! Lua's patterns: compiled to a list of items, cached, and matched by a machine that can stop anywhere.
//!
//! A pattern has no alternatives and repeats only single bytes. So the matcher goes through the items in order, needs
//! at most one backtracking entry for each, and never has to undo a capture: going forward again overwrites it.

mod cache;
mod matcher;
mod optimize;
mod parse;
mod program;
mod set;

pub use cache::{borrow, give_back};
pub use matcher::{Captured, Matcher, Outcome};
pub use parse::has_specials;
pub use program::{MAX_NEEDLE, Syntax};
