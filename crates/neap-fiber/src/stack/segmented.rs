//! A stack in pieces, joined by explicit checks.
//!
//! A fault handler cannot do the joining: the fault lands in the middle of a function, whose frame can be neither split nor
//! moved. Each further segment is owned by the call of [`grow`] that runs on it.

use super::pool::Region;
use super::{Bounds, Stack, StackError, Usage, memory};
use crate::arch::stack_pointer;
use crate::context::call_on;
use std::cell::Cell;

/// The innermost running segmented stack. On any other stack, the stack pointer is never in this red zone.
#[derive(Clone, Copy)]
struct Active {
    limit: usize,
    red_zone: usize,
    stack: *const Segmented,
}

thread_local! {
    static ACTIVE: Cell<Active> = const { Cell::new(Active { limit: 0, red_zone: 0, stack: std::ptr::null() }) };
}

#[derive(Clone, Copy)]
struct Position {
    /// The newest segment.
    bounds: Bounds,
    /// The size of all segments in use.
    total: usize,
    /// The bytes of frames in all but the newest.
    earlier_frames: usize,
}

/// A stack that starts small, and gains a segment when [`grow`] finds it nearly full.
///
/// Code between two calls of [`grow`] must fit in the red zone. Each segment has a guard, in case it does not.
pub struct Segmented {
    _first: Region,
    /// The segment that was last left, so that a loop across a boundary does not keep going to the pool.
    spare: Cell<Option<Region>>,
    position: Cell<Position>,
    peak: Cell<usize>,
    red_zone: usize,
    most: usize,
}

impl Segmented {
    /// A stack with a red zone of 32 KiB, which may grow to 1 GiB.
    pub fn new() -> Result<Segmented, StackError> {
        Segmented::with_limits(32 << 10, 1 << 30)
    }

    /// A stack on which [`grow`] provides at least `red_zone` bytes, until the segments add up to `most`. The first segment
    /// is twice the red zone, and the others are eight times.
    pub fn with_limits(red_zone: usize, most: usize) -> Result<Segmented, StackError> {
        let first = Region::new(red_zone.saturating_mul(2))?;
        let position = Cell::new(Position { bounds: first.bounds(), total: first.size(), earlier_frames: 0 });
        let red_zone = first.size() / 2;
        Ok(Segmented { _first: first, spare: Cell::new(None), position, peak: Cell::new(0), red_zone, most })
    }

    #[inline]
    fn activate(&self) -> Active {
        ACTIVE.replace(Active { limit: self.bounds().limit, red_zone: self.red_zone, stack: self })
    }

    #[cold]
    #[inline(never)]
    fn on_next_segment<T>(&self, work: impl FnOnce() -> T) -> T {
        let (here, size) = (self.position.get(), self.red_zone * 8);
        if here.total + size > self.most {
            return work(); // into the guard, if it goes on
        }
        let segment = self.spare.take().unwrap_or_else(|| Region::new(size).unwrap_or_else(|error| panic!("{error}")));
        let earlier_frames = here.earlier_frames + (here.bounds.top - stack_pointer());
        let next = Position { bounds: segment.bounds(), total: here.total + size, earlier_frames };
        self.peak.set(self.peak.get().max(earlier_frames));
        let mut segment = Some(segment);
        let _keep = crate::on_drop(|| self.spare.set(segment.take()));
        let move_to = |position| {
            self.position.set(position);
            self.activate();
        };
        // SAFETY: this call owns the segment until it returns.
        unsafe {
            call_on(next.bounds, |_| {
                move_to(next);
                let _back = crate::on_drop(|| move_to(here));
                in_own_frame(work)
            })
        }
    }
}

/// So that a large frame is made only once `position` can tell whose guard it has hit.
#[inline(never)]
fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
    work()
}

// SAFETY: every segment is a region, and `position` follows the fiber from one to the next.
unsafe impl Stack for Segmented {
    #[inline]
    fn bounds(&self) -> Bounds {
        self.position.get().bounds
    }

    fn size(&self) -> usize {
        self.position.get().total
    }

    #[inline]
    unsafe fn run(&self, switch: impl FnOnce() -> (usize, Option<usize>)) -> usize {
        let outer = self.activate();
        let (word, _) = switch();
        ACTIVE.set(outer);
        word
    }

    /// The peak may miss what was used of a segment that has since been left.
    fn usage(&self, sp: usize) -> Usage {
        let Position { bounds, total, earlier_frames } = self.position.get();
        let Usage { live, peak, .. } = memory::usage(bounds, sp, total);
        let peak = self.peak.get().max(earlier_frames + peak);
        Usage { live: earlier_frames + live, peak, size: self.most.max(total) }
    }

    unsafe fn trim(&self, sp: usize) {
        self.peak.set(0);
        self.spare.set(None);
        // SAFETY: the caller's promise.
        unsafe { memory::discard(self.bounds().limit, sp) }
    }
}

/// Calls `work`, on a new segment if the fiber's [`Segmented`] stack is nearly full. On any other stack, or outside a
/// fiber, it only calls `work`. Put it wherever code recurses.
///
/// ```
/// use neap_fiber::{Fiber, grow, stack::Segmented};
///
/// fn depth(n: u64) -> u64 {
///     if n == 0 { 0 } else { 1 + grow(|| depth(n - 1)) }
/// }
///
/// let mut fiber = Fiber::<_, (), _, _>::with_stack(Segmented::new()?, |_, n| depth(n))?;
/// assert_eq!(fiber.resume(100_000).returned(), Some(100_000));
/// # std::io::Result::Ok(())
/// ```
///
/// # Panics
/// If there is no memory for a segment.
#[inline(always)]
pub fn grow<T>(work: impl FnOnce() -> T) -> T {
    let active = ACTIVE.get();
    if stack_pointer().wrapping_sub(active.limit) < active.red_zone {
        // SAFETY: we are running on that stack, so it is alive, and it stays put until its fiber is done.
        unsafe { &*active.stack }.on_next_segment(work)
    } else {
        work()
    }
}
