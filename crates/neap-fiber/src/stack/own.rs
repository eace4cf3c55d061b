//! The two stacks that are one piece of memory for one fiber.

use super::pool::Region;
use super::{Bounds, Stack, StackError, memory};

/// The default stack: 256 KiB, of which only the pages that are touched take memory. It keeps those while it is pooled, so
/// reusing it makes no system call.
#[derive(Debug)]
pub struct Fixed(Region);

impl Fixed {
    /// The size that [`Fixed::new`] gives.
    pub const DEFAULT_SIZE: usize = 256 << 10;

    /// Takes a stack from this thread's pool, or makes one.
    #[inline]
    pub fn new() -> Result<Fixed, StackError> {
        Fixed::with_size(Fixed::DEFAULT_SIZE)
    }

    /// Rounds `bytes` up to a power of two, and to at least 16 KiB. Printing a panic's backtrace takes more than that.
    #[inline]
    pub fn with_size(bytes: usize) -> Result<Fixed, StackError> {
        Region::new(bytes).map(Fixed)
    }
}

// SAFETY: a region is guarded, aligned, at least 14 KiB and not shared.
unsafe impl Stack for Fixed {
    #[inline(always)]
    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}

/// A stack for recursion of unknown depth: 64 MiB of address space, which the kernel turns into memory as it is touched.
/// When it is dropped, all but the top goes back to the system.
#[derive(Debug)]
pub struct Growable(Fixed);

impl Growable {
    /// The size that [`Growable::new`] gives.
    pub const DEFAULT_SIZE: usize = 64 << 20;
    /// What stays resident in the pool.
    const KEPT: usize = 64 << 10;

    /// Takes a stack from this thread's pool, or makes one.
    pub fn new() -> Result<Growable, StackError> {
        Growable::with_size(Growable::DEFAULT_SIZE)
    }

    /// A stack that can grow to `bytes`, rounded up to a power of two.
    pub fn with_size(bytes: usize) -> Result<Growable, StackError> {
        Fixed::with_size(bytes).map(Growable)
    }
}

// SAFETY: as for `Fixed`.
unsafe impl Stack for Growable {
    #[inline(always)]
    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}

impl Drop for Growable {
    fn drop(&mut self) {
        let Bounds { limit, top, .. } = self.bounds();
        // SAFETY: no fiber is on a stack that is being dropped.
        unsafe { memory::discard(limit, top - Growable::KEPT) };
        // Page tables may stay too, so count it as an ordinary stack.
        let weight = self.size().min(Fixed::DEFAULT_SIZE);
        self.0.0.set_weight(weight);
    }
}
