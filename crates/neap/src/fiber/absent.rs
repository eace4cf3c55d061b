//! Without the feature `fiber`, nothing ever pauses below Rust's frames.

use crate::shell::{Entry, Stay};

pub struct Unpaused;

impl Unpaused {
    pub fn new() -> Unpaused {
        Unpaused
    }
}

pub struct Occupant;

impl Occupant {
    pub fn none() -> Occupant {
        Occupant
    }

    pub fn keeps_out(&self, _: &std::task::Waker) -> bool {
        false
    }
}

pub struct Footing;

impl Footing {
    pub fn take(_: Entry<'_>, _: Stay) -> Option<Footing> {
        Some(Footing)
    }
}

pub fn may_pause() -> bool {
    false
}

#[cfg(feature = "serde")]
pub fn is_on_fiber() -> bool {
    false
}

impl Entry<'_> {
    pub(crate) fn call_from_fiber(self, _: usize, _: Option<crate::Limits>) -> Result<(), Box<neap_vm::Failure>> {
        unreachable!("there are no fibers")
    }
}
