//! Bounds a Rust error that a script holds. It could otherwise pass one through a host function again and again, until
//! that was too deep to drop.
//!
//! A host's error type may show its cause through `source`, or only in its text, so both are followed.

use super::Error;
use std::cell::Cell;
use std::error::Error as StdError;
use std::fmt::{self, Write};

const MAX_CAUSES: usize = 100;

thread_local! {
    /// How many errors are being displayed, one inside another, and whether there have been too many.
    static NESTING: Cell<(usize, bool)> = const { Cell::new((0, false)) };
}

pub struct Nesting(());

impl Nesting {
    pub fn deeper() -> Option<Nesting> {
        let (depth, has_overflowed) = NESTING.get();
        let fits = depth <= MAX_CAUSES;
        NESTING.set((depth + usize::from(fits), has_overflowed || !fits));
        fits.then(|| Nesting(()))
    }
}

impl Drop for Nesting {
    fn drop(&mut self) {
        NESTING.set((NESTING.get().0 - 1, NESTING.get().1));
    }
}

struct Length(usize);

impl Write for Length {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.len();
        Ok(())
    }
}

/// The bytes of all its texts, or `None` if it has too many causes.
fn weigh(error: &Error) -> Option<usize> {
    NESTING.set((NESTING.get().0, false));
    let (mut length, mut is_shown) = (Length(0), false);
    for (depth, link) in error.chain().enumerate() {
        if !is_shown {
            let _ = write!(length, "{link}");
        }
        if depth == MAX_CAUSES || NESTING.get().1 {
            return None;
        }
        // Each of neap's shows its cause.
        is_shown = link.is::<Error>();
    }
    Some(length.0)
}

/// With too many causes, only the first is kept, or failing that the text. Also gives the bytes to count for it.
pub fn bounded(error: Error) -> (Error, usize) {
    if let Some(bytes) = weigh(&error) {
        return (error, bytes);
    }
    let first = error.chain().filter_map(<dyn StdError>::downcast_ref::<Error>).last().unwrap_or(&error);
    weigh(first).map(|bytes| (first.clone(), bytes)).unwrap_or_else(|| {
        let text = error.to_string();
        let bytes = text.len();
        (Error::RuntimeError(text), bytes)
    })
}
