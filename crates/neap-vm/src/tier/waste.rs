//! Notices a program whose functions are over by the time that their code comes, and then waits for hotter ones.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Compilations between two reviews.
const ROUND: u32 = 32;
const MAX_DOUBLINGS: u32 = 3;

static SUBMITTED: AtomicU32 = AtomicU32::new(0);
static INSTALLED: AtomicU32 = AtomicU32::new(0);
static DOUBLINGS: AtomicU32 = AtomicU32::new(0);

/// Of the heat that a function needs.
pub fn doublings() -> u32 {
    DOUBLINGS.load(Relaxed)
}

pub fn note_installed() {
    INSTALLED.fetch_add(1, Relaxed);
}

pub fn note_submitted() {
    if SUBMITTED.fetch_add(1, Relaxed) % ROUND == ROUND - 1 {
        let (used, old) = (INSTALLED.swap(0, Relaxed), doublings());
        if used < ROUND / 4 {
            DOUBLINGS.store(MAX_DOUBLINGS.min(old + 1), Relaxed);
        } else if used > ROUND / 2 {
            DOUBLINGS.store(old.saturating_sub(1), Relaxed);
        }
    }
}
