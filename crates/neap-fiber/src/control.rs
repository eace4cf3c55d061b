//! The part of a fiber that does not depend on its types, and the messages that cross a switch.
//!
//! C1. `CURRENT` is the innermost running fiber of this thread, or null. The others follow from it by `resumer`.
//! C2. A fiber only ever switches to its own resumer. To suspend an outer fiber it sends `RELAY`; each resumer in between
//!     suspends in turn, and later passes the answer back in. A jump straight out would be shorter, but the stacks in
//!     between could then not be copied or accounted for.
//! C3. No message points into a stack, since a shared one may be overwritten before the message is read.

use crate::context::{Context, call_on};
use crate::stack::Bounds;
use crate::thread::Epoch;
use std::backtrace::Backtrace;
use std::borrow::Cow;
use std::cell::{Cell, UnsafeCell};
use std::{fmt, ptr};

thread_local! {
    static CURRENT: Cell<*const Control> = const { Cell::new(ptr::null()) };
}

/// What a resumer sends in: one of these, or a pointer to the `Bounds` of a spare stack, which asks for `TRACED`.
pub(crate) mod order {
    /// Go on; the input is in the slot.
    pub const RESUME: usize = 0;
    pub const CANCEL: usize = 1;
}

/// What a fiber sends out: one of these in the low bits, and for some a pointer in the rest.
pub(crate) mod report {
    pub const KIND: usize = 7;
    /// The value is in the slot.
    pub const YIELDED: usize = 0;
    /// The value is where the closure was.
    pub const RETURNED: usize = 1;
    /// With a boxed panic payload.
    pub const PANICKED: usize = 2;
    /// With a boxed `Backtrace`.
    pub const TRACED: usize = 3;
    /// Told to cancel, but cannot unwind.
    pub const REFUSED: usize = 4;
    /// With the `Control` of the outer fiber that is to send `RELAYED_REPORT`.
    pub const RELAY: usize = 5;
}

thread_local! {
    static RELAYED_REPORT: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// The closure has not been called.
    Fresh,
    /// The stack holds frames, so it must be neither freed nor reused.
    Started,
    Done,
}

/// What can be done with a fiber without knowing its closure or its kind of stack.
pub(crate) struct Operations {
    pub body_name: fn() -> &'static str,
    /// The bounds and the size. Safe in a signal handler.
    pub stack: unsafe fn(*const Control) -> (Bounds, usize),
    pub drop_body: unsafe fn(*const Control),
    /// The allocation that holds the fiber, unless it lies on its own stack.
    pub allocation: Option<std::alloc::Layout>,
}

#[repr(C)]
pub(crate) struct Control {
    pub context: Context,
    pub operations: &'static Operations,
    /// Boxed to keep unnamed fibers small.
    pub name: UnsafeCell<Option<Box<Cow<'static, str>>>>,
    /// Meaningful only while it runs (C1).
    pub resumer: Cell<*const Control>,
    /// How many [`Tether`](crate::Tether)s keep it from suspending.
    pub tethers: Cell<u16>,
    pub state: Cell<State>,
    /// The thread's epoch when the fiber was made (X1).
    pub born: Epoch,
    /// It may borrow, so it must not be leaked.
    pub scoped: bool,
}

impl Control {
    pub fn name(&self) -> &str {
        // SAFETY: the name is set only through `&mut Fiber`, when no borrow of it is left.
        match unsafe { &*self.name.get() } {
            Some(name) => name,
            None => (self.operations.body_name)(),
        }
    }

    #[inline(always)]
    pub fn is_tethered(&self) -> bool {
        self.tethers.get() > 0
    }
}

#[inline(always)]
pub(crate) fn current() -> *const Control {
    CURRENT.get()
}

/// Runs a fiber until its next report.
///
/// # Safety
/// The fiber is neither running nor done, and its stack is in place.
#[inline(always)]
pub(crate) unsafe fn enter(fiber: *const Control, order: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        (*fiber).resumer.set(CURRENT.replace(fiber));
        let report = (*fiber).context.switch(order);
        CURRENT.set((*fiber).resumer.get());
        report
    }
}

/// Suspends `fiber` with a report, and returns the next order.
///
/// # Safety
/// `fiber` is running: it is the current fiber, or one of its resumers.
#[inline(always)]
pub(crate) unsafe fn leave(fiber: *const Control, report: usize) -> usize {
    // SAFETY: by C1 the current fiber is the running side of its context, and its resumer waits in `enter`.
    unsafe { if current() == fiber { (*fiber).context.switch(report) } else { leave_outer(fiber, report) } }
}

#[cold]
unsafe fn leave_outer(fiber: *const Control, report: usize) -> usize {
    RELAYED_REPORT.set(report);
    // SAFETY: as in `leave`.
    match unsafe { current().as_ref() } {
        // SAFETY: as in `leave`.
        Some(inner) => unsafe { inner.context.switch(fiber as usize | report::RELAY) },
        None => crate::abort(format_args!("a fiber that is not running was asked to suspend")),
    }
}

/// Passes on a `RELAY` from a fiber that the caller resumed, and returns the order to give it (C2).
///
/// # Safety
/// `relay` is the report that has just arrived. `swap`, which is called before and after, does not unwind.
pub(crate) unsafe fn pass_on(relay: usize, swap: &dyn Fn()) -> usize {
    let report = RELAYED_REPORT.get();
    swap();
    // SAFETY: the sender promised `leave` that this fiber is running.
    let order = unsafe { leave((relay & !report::KIND) as *const Control, report) };
    swap();
    order
}

/// Deals with an order other than `RESUME`, and those after it, until the fiber is resumed or is to act on `CANCEL`.
///
/// # Safety
/// As for [`leave`].
#[cold]
pub(crate) unsafe fn obey(fiber: *const Control, mut order: usize, can_cancel: bool) -> Result<(), Cancelled> {
    loop {
        let report = match order {
            order::RESUME => return Ok(()),
            order::CANCEL if can_cancel => return Err(Cancelled { is_tethered: false }),
            order::CANCEL => report::REFUSED,
            // SAFETY: the fiber is running, so it is alive, and its resumer lends the stack until the report.
            spare => unsafe { trace(&(*fiber).context, *(spare as *const Bounds)) as usize | report::TRACED },
        };
        // SAFETY: the caller's promise.
        order = unsafe { leave(fiber, report) };
    }
}

/// Captures the frames from here out to `outermost`. It works on `spare`, as the fiber's stack may be nearly full.
///
/// # Safety
/// As for [`call_on`].
unsafe fn trace(outermost: &Context, spare: Bounds) -> *mut Backtrace {
    // SAFETY: the caller's promise, and capturing switches no fiber.
    unsafe { call_on(spare, |_| outermost.hiding_other_side(|| Box::into_raw(Box::new(Backtrace::force_capture())))) }
}

/// The fiber cannot be suspended, and should return: it is being cancelled, or a [`Tether`](crate::Tether) holds it.
///
/// It is the error of [`try_suspend`](crate::Suspender::try_suspend) and [`try_wait`](crate::try_wait), and the payload
/// of the unwind that the other ways to suspend start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cancelled {
    is_tethered: bool,
}

impl Cancelled {
    pub(crate) const TETHERED: Cancelled = Cancelled { is_tethered: true };

    /// Unwinds the fiber: for a cancellation without running the panic hook, and for a tether as a panic.
    #[cold]
    pub fn unwind(self) -> ! {
        assert!(!self.is_tethered, "{self}");
        std::panic::resume_unwind(Box::new(self))
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.is_tethered {
            true => "cannot suspend fiber: it is in a call that must end before one of its resumer's does",
            false => "the fiber was cancelled",
        })
    }
}

impl std::error::Error for Cancelled {}

/// The bytes left on the current fiber's stack, or on its current segment. `None` outside a fiber.
pub fn remaining_stack() -> Option<usize> {
    let fiber = current();
    // SAFETY: a running fiber is alive (C1).
    let (bounds, _) = unsafe { (fiber.as_ref()?.operations.stack)(fiber) };
    Some(crate::arch::stack_pointer().saturating_sub(bounds.limit))
}
