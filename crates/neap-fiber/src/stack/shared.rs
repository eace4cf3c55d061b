//! One stack for many fibers.
//!
//! S1. The stack holds the frames of its occupant. Every other suspended fiber has its frames in its own buffer.
//! S2. Frames are copied out only when another fiber needs the stack, and always go back to the same addresses.

use super::pool::Region;
use super::{Bounds, Fixed, Stack, StackError};
use crate::checkers;
use crate::context::call_on;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::rc::Rc;

struct Common {
    region: Region,
    occupant: Cell<*const Shared>,
    running: Cell<bool>,
}

/// A stack on which any number of fibers take turns. A suspended one costs only as many bytes as its frames have.
#[derive(Clone)]
pub struct SharedStack(Rc<Common>);

impl SharedStack {
    /// A stack of 1 MiB.
    pub fn new() -> Result<SharedStack, StackError> {
        SharedStack::with_size(1 << 20)
    }

    /// Rounds `bytes` up to a power of two, which may be at most 2 GiB.
    pub fn with_size(bytes: usize) -> Result<SharedStack, StackError> {
        if bytes > 1 << 31 {
            return Err(StackError::TooLarge(bytes));
        }
        let region = Region::new(bytes)?;
        Ok(SharedStack(Rc::new(Common { region, occupant: Cell::new(ptr::null()), running: Cell::new(false) })))
    }
}

/// One fiber's use of a [`SharedStack`].
pub struct Shared {
    common: Rc<Common>,
    /// A `Box<Frames>` of `capacity` bytes, taken apart to keep a fiber small.
    buffer: Cell<NonNull<MaybeUninit<u8>>>,
    capacity: Cell<u32>,
    /// The bytes from the fiber's stack pointer to the top.
    live: Cell<u32>,
}

type Frames = [MaybeUninit<u8>];

impl Shared {
    /// Makes the stack for one fiber.
    ///
    /// ```
    /// use neap_fiber::Fiber;
    /// use neap_fiber::stack::{Shared, SharedStack};
    ///
    /// let stack = SharedStack::new()?;
    /// // SAFETY: the closure lends none of its locals.
    /// let fiber = Fiber::with_stack(unsafe { Shared::new(&stack) }, |out, ()| (1..4).for_each(|n| out.suspend(n)))?;
    /// assert_eq!(fiber.sum::<i32>(), 6);
    /// # std::io::Result::Ok(())
    /// ```
    ///
    /// # Safety
    /// While a fiber on this stack is not running, the addresses of its locals hold another fiber's data. So from each time
    /// that it suspends, or resumes or drops another fiber of the same [`SharedStack`], until it runs again, nothing else may
    /// read or write its locals. Safe code can break this rule by lending a local to a scoped thread or a scoped fiber, by
    /// [waiting](crate::wait) for an unboxed future that links itself into a list (as timers and locks do), or by leaving a
    /// buffer with C or with the kernel. The duty covers every fiber that is made on the result.
    pub unsafe fn new(stack: &SharedStack) -> Shared {
        let buffer = Cell::new(NonNull::dangling());
        Shared { common: stack.0.clone(), buffer, capacity: Cell::new(0), live: Cell::new(0) }
    }

    fn resize_buffer(&self, capacity: u32) {
        let new = NonNull::from(Box::leak(Box::<[u8]>::new_uninit_slice(capacity as usize))).cast();
        let old = NonNull::slice_from_raw_parts(self.buffer.replace(new), self.capacity.replace(capacity) as usize);
        // SAFETY: these are the parts of the box that was last stored, or of an empty one.
        drop(unsafe { Box::<Frames>::from_raw(old.as_ptr()) });
    }

    /// # Safety
    /// This is the occupant, and it is suspended.
    unsafe fn save(&self, top: usize) {
        let (live, capacity) = (self.live.get(), self.capacity.get());
        if live > capacity || live < capacity / 4 {
            self.resize_buffer(live);
        }
        // SAFETY: by S1 its frames are on the stack, and the buffer has room.
        unsafe { copy_out(top - live as usize, top, self.buffer.get().as_ptr()) };
    }

    /// Moves the occupant's frames, if there is one, to its buffer.
    ///
    /// # Safety
    /// Nothing is running on the stack.
    #[inline]
    unsafe fn vacate(&self) {
        // SAFETY: an occupant is a started fiber, so it is neither moved nor dropped.
        unsafe {
            if let Some(occupant) = self.common.occupant.get().as_ref() {
                occupant.save(self.bounds().top);
            }
        }
        self.common.occupant.set(ptr::null());
    }

    /// # Safety
    /// As for `run`, and nothing is running on the stack.
    #[inline]
    unsafe fn take_turn(&self, switch: impl FnOnce() -> (usize, Option<usize>)) -> usize {
        let (common, top) = (&*self.common, self.bounds().top);
        if !ptr::eq(common.occupant.get(), self) {
            let live = self.live.get() as usize;
            // SAFETY: once the stack is vacant, the frames that S1 keeps in the buffer can go back.
            unsafe {
                self.vacate();
                ptr::copy_nonoverlapping(self.buffer.get().as_ptr(), (top - live) as *mut _, live);
            }
            common.occupant.set(self);
        }
        common.running.set(true);
        let (word, sp) = switch();
        common.running.set(false);
        self.live.set(sp.map_or(0, |sp| (top - sp) as u32));
        if sp.is_none() {
            common.occupant.set(ptr::null());
        }
        word
    }

    /// Runs this fiber for a caller that is itself on the stack, or inside a fiber that is. From a spare stack, it sets the
    /// running frames aside, and puts them back afterwards.
    ///
    /// # Safety
    /// As for `run`.
    #[cold]
    unsafe fn interrupt(&self, switch: impl FnOnce() -> (usize, Option<usize>)) -> usize {
        let spare = Fixed::new().unwrap_or_else(|error| crate::abort(format_args!("{error}")));
        let Bounds { limit, top, .. } = self.bounds();
        // SAFETY: the closure owns all that it uses, and restores the stack before it returns; nothing in between unwinds.
        // `Shared::new` makes its caller promise that nothing else looks at the frames meanwhile.
        unsafe {
            call_on(spare.bounds(), move |caller| {
                // If the caller is on some other stack, we cannot tell how much of this one is in use.
                let sp = Some(caller.sp()).filter(|sp| (limit..top).contains(sp)).unwrap_or(limit);
                let mut frames = Box::<[u8]>::new_uninit_slice(top - sp);
                copy_out(sp, top, frames.as_mut_ptr());
                let interrupted = self.common.occupant.replace(ptr::null());
                let word = caller.hiding_other_side(move || self.take_turn(switch));
                self.vacate();
                ptr::copy_nonoverlapping(frames.as_ptr(), sp as *mut _, frames.len());
                self.common.occupant.set(interrupted);
                self.common.running.set(true);
                word
            })
        }
    }
}

/// # Safety
/// `sp..top` is stack memory, and `buffer` has room for it.
#[inline]
unsafe fn copy_out(sp: usize, top: usize, buffer: *mut MaybeUninit<u8>) {
    checkers::forget_frames(sp, top);
    // SAFETY: the caller's promise.
    unsafe { ptr::copy_nonoverlapping(sp as *const _, buffer, top - sp) };
}

// SAFETY: the region is guarded. `run` puts the fiber's frames back, and the caller of `Shared::new` answers for the time
// in between.
unsafe impl Stack for Shared {
    const SHARED: bool = true;

    #[inline]
    fn bounds(&self) -> Bounds {
        self.common.region.bounds()
    }

    fn size(&self) -> usize {
        self.common.region.size()
    }

    #[inline]
    unsafe fn run(&self, switch: impl FnOnce() -> (usize, Option<usize>)) -> usize {
        // SAFETY: the caller's promise.
        unsafe { if self.common.running.get() { self.interrupt(switch) } else { self.take_turn(switch) } }
    }

    /// Empties the stack itself, unless the caller is running on it.
    unsafe fn trim(&self, _: usize) {
        if !self.common.running.get() {
            // SAFETY: nothing is running on the stack, and once it is vacant nothing on it is needed.
            unsafe {
                self.vacate();
                super::memory::discard(self.bounds().limit, self.bounds().top);
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.resize_buffer(0);
    }
}
