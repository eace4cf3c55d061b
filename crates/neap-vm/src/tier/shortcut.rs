//! The way straight back into compiled code that has yielded, which spares a resume every lookup and most checks.
//!
//! The code leaves one only for a plain call that wants one result at most. It serves a thread's first frame, whose
//! place and link are known. It stays good: the frame keeps its prototype, which keeps all of its code, and a stack never
//! shrinks below the extent of a frame. Newer code takes over after the frame's next exit or trap.

use super::ENTRY_LINK;
use crate::Vm;
use crate::frame::{HEADER, Link, Outcome};
use crate::value::{Slot, Value};

/// ```text
/// low | the table of links, 6 bytes | the slot of the yield's base | whether it wants a result, 1 bit | the way | high
/// ```
#[derive(Clone, Copy)]
pub struct Shortcut(u64);

const SLOT_SHIFT: u32 = 48;
const WANTS_RESULT: u64 = 1 << 56;
const WAY_SHIFT: u32 = 57;

impl Shortcut {
    /// What the code adds to the address of its links, if these fit. `distance` is from its base to the yield's.
    pub fn bits(distance: usize, wanted: u8, way: usize) -> Option<u64> {
        let (slot, way) = (u8::try_from(HEADER + distance).ok()?, u64::try_from(i8::try_from(way).ok()?).ok()?);
        (wanted <= 1).then(|| u64::from(slot) << SLOT_SHIFT | u64::from(wanted) * WANTS_RESULT | way << WAY_SHIFT)
    }

    /// # Safety
    /// It must be what a yield has left in its thread, and its base must be this many bytes up the stack.
    #[inline(always)]
    pub unsafe fn from_word(word: u64, base: u32) -> Option<Shortcut> {
        (u32::from((word >> SLOT_SHIFT) as u8) * size_of::<Value>() as u32 == base).then_some(Shortcut(word))
    }

    #[inline(always)]
    pub fn wants_result(self) -> bool {
        self.0 & WANTS_RESULT != 0
    }
}

impl Vm {
    /// Goes on with the running thread, whose stack this is, once the result of its yield is in place.
    #[inline(always)]
    pub(crate) fn take_shortcut(&mut self, Shortcut(word): Shortcut, stack: Slot) -> Outcome {
        let (links, way) = ((word & ((1 << SLOT_SHIFT) - 1)) as *const usize, (word >> WAY_SHIFT) as isize);
        // SAFETY: this frame's code left the word, and it stays good.
        let outcome = unsafe { self.enter_code(links.add(ENTRY_LINK).read(), links, stack.at(HEADER), -way) };
        if outcome.count().is_ok() {
            std::hint::cold_path();
            self.returned = (self.thread.stack.get(), Link::ROOT);
        }
        outcome
    }
}
