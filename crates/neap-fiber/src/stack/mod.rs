//! The stacks that a fiber can run on.
//!
//! | Stack | How it works | Price |
//! |---|---|---|
//! | [`Fixed`] | a slot in a large mapping, pooled per thread | at least one resident page |
//! | [`Growable`] | a large reservation that the kernel commits on touch | a page of page tables too |
//! | [`Segmented`] | [`grow`] moves on to a new segment when one is nearly full | a check where code recurses |
//! | [`Shared`] | one stack for many fibers, whose frames are copied out and back | a copy per switch, and `unsafe` |
//!
//! Frames never change address. Below every stack is a guard of 64 KiB, since frames of C code can jump a smaller one.

mod error;
pub(crate) mod memory;
mod own;
pub(crate) mod pool;
mod segmented;
mod shared;
mod slab;

pub use error::StackError;
pub use own::{Fixed, Growable};
pub use pool::release_pool;
pub use segmented::{Segmented, grow};
pub use shared::{Shared, SharedStack};

/// The addresses of a stack, which grows from `top` down to `limit`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// The lowest address of the guard, which ends at `limit`.
    pub guard: usize,
    /// The lowest usable address.
    pub limit: usize,
    /// One past the highest usable address.
    pub top: usize,
}

/// How much stack a fiber uses, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// What it holds while suspended.
    pub live: usize,
    /// The deepest that the stack has been, to a page, as told by which pages are resident. On a pooled or shared stack
    /// this counts other fibers too: [trim](crate::Fiber::trim_stack) a pooled one first to measure a single fiber.
    pub peak: usize,
    /// What it can hold before it overflows.
    pub size: usize,
}

/// Memory that a fiber can run on. To bring your own, implement [`bounds`](Stack::bounds).
///
/// # Safety
/// From `limit` to `top` is writable memory of at least 4 KiB, which only this value uses, and which stays where it is until
/// the value is dropped. `top` is a multiple of 16 and `limit` of the page size. Any access from `guard` to `limit`, at least
/// a page, faults. `bounds` and `size` are safe to call in a signal handler. Whoever overrides another item keeps what its
/// description says.
pub unsafe trait Stack: 'static {
    /// Whether other fibers use the memory between calls of [`run`](Stack::run).
    const SHARED: bool = false;

    /// Where the fiber's newest frames are.
    fn bounds(&self) -> Bounds;

    /// The size to report, in bytes.
    fn size(&self) -> usize {
        self.bounds().top - self.bounds().limit
    }

    /// Puts the fiber's frames in place, calls `switch` once, and returns its word, without unwinding. `switch` also
    /// gives the stack pointer at which the fiber suspended, or `None` if it is done.
    ///
    /// # Safety
    /// `switch` runs the fiber, does not unwind, and borrows from no stack. `self` does not move until the fiber is done.
    #[inline(always)]
    unsafe fn run(&self, switch: impl FnOnce() -> (usize, Option<usize>)) -> usize {
        switch().0
    }

    /// The usage of a fiber that is suspended at `sp`.
    fn usage(&self, sp: usize) -> Usage {
        memory::usage(self.bounds(), sp, self.size())
    }

    /// Gives unused memory back to the system.
    ///
    /// # Safety
    /// The fiber is not running, and keeps nothing below `sp`.
    unsafe fn trim(&self, sp: usize) {
        // SAFETY: the caller's promise.
        unsafe { memory::discard(self.bounds().limit, sp) }
    }
}
