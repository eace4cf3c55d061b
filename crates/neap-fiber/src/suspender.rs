//! A fiber as its own code sees it.

use crate::control::{self, Cancelled, Control, order, report};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

#[repr(C)]
union Slot<Input, Yield> {
    input: ManuallyDrop<Input>,
    output: ManuallyDrop<Yield>,
}

/// Lent to a fiber's closure, so that it can suspend.
///
/// A [scoped](crate::scope) fiber may use the suspender of a fiber that it runs inside. That suspends both.
#[repr(C)]
pub struct Suspender<Input, Yield> {
    pub(crate) control: Control,
    /// Holds a value only from just before a switch until just after it.
    slot: UnsafeCell<MaybeUninit<Slot<Input, Yield>>>,
    _one_thread: PhantomData<*const ()>,
}

impl<Input, Yield> Suspender<Input, Yield> {
    #[inline(always)]
    pub(crate) fn new(control: Control) -> Self {
        Suspender { control, slot: UnsafeCell::new(MaybeUninit::uninit()), _one_thread: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn input(&self) -> *mut Input {
        self.slot.get().cast()
    }

    #[inline(always)]
    pub(crate) fn output(&self) -> *mut Yield {
        self.slot.get().cast()
    }

    /// Hands `value` to the caller of [`resume`](crate::Fiber::resume), and returns the input of the next one.
    ///
    /// If the fiber is [cancelled](crate::Fiber::cancel) instead, this unwinds.
    ///
    /// # Panics
    /// If a [`Tether`](crate::Tether) holds the fiber.
    #[inline(always)]
    pub fn suspend(&self, value: Yield) -> Input {
        match self.exchange(value, cfg!(panic = "unwind")) {
            Ok(input) => input,
            Err(cancelled) => cancelled.unwind(),
        }
    }

    /// Like [`suspend`](Self::suspend), but reports cancellation or a tether as an error. Use it where unwinding would
    /// abort: in a destructor, below an `extern "C"` frame, or with `panic = "abort"`.
    #[inline(always)]
    pub fn try_suspend(&self, value: Yield) -> Result<Input, Cancelled> {
        self.exchange(value, true)
    }

    #[inline(always)]
    pub(crate) fn exchange(&self, value: Yield, can_cancel: bool) -> Result<Input, Cancelled> {
        if self.control.is_tethered() {
            return Err(Cancelled::TETHERED);
        }
        let fiber = &raw const self.control;
        // SAFETY: the borrow of `self` cannot leave the fiber's closure or its thread, so the fiber is running. The
        // resumer takes the value, and leaves an input whenever it sends `RESUME`.
        unsafe {
            self.output().write(value);
            let order = control::leave(fiber, report::YIELDED);
            if order != order::RESUME {
                control::obey(fiber, order, can_cancel)?;
            }
            Ok(self.input().read())
        }
    }
}
