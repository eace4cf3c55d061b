//! A fiber as its owner sees it.
//!
//! F1. Every entry goes through `&mut Fiber`, so whoever holds the handle knows that the fiber is not running.
//! F2. A stack is freed or reused only once its fiber is done. Frames that were never unwound may hold pinned values, or
//!     be borrowed by scoped threads, so a fiber that cannot be finished is leaked.
//! F3. Leaking is sound because all that a fiber holds is `'static`. A scoped fiber aborts instead.

use crate::block::Block;
use crate::control::{self, Cancelled, Control, State, order, report};
use crate::stack::{Fixed, Stack, StackError, Usage};
use crate::suspender::Suspender;
use crate::{Panic, Place, checkers, thread};
use std::backtrace::Backtrace;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::resume_unwind;
use std::ptr::NonNull;

/// How often one cancellation is delivered to a fiber that keeps suspending, so that a drop cannot loop for ever.
const CANCEL_ATTEMPTS: usize = 1000;

/// Why [`Fiber::resume`] came back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step<Yield, Return> {
    /// The fiber suspended, and can be resumed.
    Yielded(Yield),
    /// The fiber's closure returned.
    Returned(Return),
}

impl<Yield, Return> Step<Yield, Return> {
    /// The value, if the fiber suspended.
    pub fn yielded(self) -> Option<Yield> {
        if let Step::Yielded(value) = self { Some(value) } else { None }
    }

    /// The result, if the fiber returned.
    pub fn returned(self) -> Option<Return> {
        if let Step::Returned(result) = self { Some(result) } else { None }
    }
}

/// A closure with a stack, which can suspend at any depth. It stays on the thread that made it.
///
/// It takes an `Input` each time that it is resumed, gives a `Yield` each time that it suspends, and ends with a `Return`.
/// Dropping it [cancels](Fiber::cancel) it.
pub struct Fiber<Input, Yield, Return, S: Stack = Fixed> {
    block: NonNull<Block<Input, Yield, S>>,
    _result: PhantomData<*mut Return>,
}

impl<Input: 'static, Yield: 'static, Return: 'static> Fiber<Input, Yield, Return> {
    /// Makes a fiber on a pooled [`Fixed`] stack. `body` starts at the first [`resume`](Fiber::resume), with its input.
    #[inline]
    pub fn new(body: impl FnOnce(&Suspender<Input, Yield>, Input) -> Return + 'static) -> Result<Self, StackError> {
        Self::with_stack(Fixed::new()?, body)
    }
}

impl<Input: 'static, Yield: 'static, Return: 'static, S: Stack> Fiber<Input, Yield, Return, S> {
    /// Makes a fiber on any kind of stack.
    #[inline]
    pub fn with_stack(
        stack: S,
        body: impl FnOnce(&Suspender<Input, Yield>, Input) -> Return + 'static,
    ) -> Result<Self, StackError> {
        Ok(Fiber { block: Block::create(stack, body, false)?, _result: PhantomData })
    }
}

impl<Input, Yield, Return, S: Stack> Fiber<Input, Yield, Return, S> {
    /// # Safety
    /// The fiber is dropped before anything that `body` or its values borrow.
    pub(crate) unsafe fn scoped(
        stack: S,
        body: impl FnOnce(&Suspender<Input, Yield>, Input) -> Return,
    ) -> Result<Self, StackError> {
        Ok(Fiber { block: Block::create(stack, body, true)?, _result: PhantomData })
    }

    /// Runs the fiber until it suspends or returns.
    ///
    /// # Panics
    /// Unless the fiber [can be resumed](Fiber::can_resume). A panic in the fiber carries on here.
    #[inline(always)]
    #[track_caller]
    pub fn resume(&mut self, input: Input) -> Step<Yield, Return> {
        if !self.can_resume() {
            self.refuse_resume();
        }
        // SAFETY: that has just been checked.
        unsafe { self.resume_unchecked(input) }
    }

    /// As [`resume`](Fiber::resume), and also while the thread exits.
    ///
    /// # Safety
    /// The fiber is not done, and borrows no thread-local that has been destroyed.
    #[inline(always)]
    pub unsafe fn resume_unchecked(&mut self, input: Input) -> Step<Yield, Return> {
        // SAFETY: the caller's promise.
        unsafe { self.resume_swapping(input, || ()) }
    }

    /// As [`resume_unchecked`](Fiber::resume_unchecked), for a caller that has set a thread-local for the fiber.
    ///
    /// The fiber's code may suspend an outer fiber, as [`wait`](crate::wait) does, and the caller with it. `swap` is
    /// called just before that, to take the value away, and again afterwards, to put it back.
    ///
    /// # Safety
    /// As for `resume_unchecked`, and `swap` neither unwinds nor suspends.
    #[inline(always)]
    pub unsafe fn resume_swapping(&mut self, input: Input, swap: impl Fn()) -> Step<Yield, Return> {
        let block = self.block;
        // SAFETY: the fiber is not done, and by F1 not running. It takes the input, and its report says what it left.
        unsafe {
            block.as_ref().suspender.input().write(input);
            let mut report = Self::enter(block, order::RESUME);
            if report > report::RETURNED {
                report = Self::relay(block, report, swap);
            }
            Self::take_step(block, report).unwrap_or_else(|panic| resume_unwind(panic))
        }
    }

    /// Ends the fiber early, and tells whether it is now done. Dropping a fiber does this too.
    ///
    /// A suspended fiber unwinds from where it stopped, running its destructors; in
    /// [`try_suspend`](Suspender::try_suspend) it gets an error instead. If it suspends again, it is cancelled again, and
    /// what it yields or returns is dropped.
    ///
    /// It stays suspended, and a drop leaks it with its stack, in three cases: it is in [`suspend`](Suspender::suspend)
    /// under `panic = "abort"`; it ignores 1,000 cancellations; or its thread has begun to exit.
    ///
    /// # Panics
    /// If the fiber panics for another reason, unless the caller is already panicking.
    pub fn cancel(&mut self) -> bool {
        self.cancel_with(|| ())
    }

    /// Calls `swap` before and after each time that the fiber runs.
    fn cancel_with(&mut self, swap: impl Fn()) -> bool {
        let block = self.block;
        if self.control().state.get() == State::Fresh {
            self.control().state.set(State::Done);
            // SAFETY: a fresh fiber still has its closure, and a done one never looks at it.
            unsafe { (self.control().operations.drop_body)(block.as_ptr().cast()) };
        }
        for _ in 0..CANCEL_ATTEMPTS {
            if !self.can_resume() {
                break;
            }
            swap();
            // SAFETY: the fiber is suspended.
            let report = unsafe { Self::relay(block, Self::enter(block, order::CANCEL), &swap) };
            swap();
            if report == report::REFUSED {
                break;
            }
            // SAFETY: the report has just arrived.
            if let Err(panic) = unsafe { Self::take_step(block, report) }
                && !panic.is::<Cancelled>()
                && !std::thread::panicking()
            {
                resume_unwind(panic);
            }
        }
        self.is_done()
    }

    /// The frames of a suspended fiber, from where it stopped to its closure. None of its code runs.
    ///
    /// `None` if it is not suspended, or if there is no memory for the stack on which the frames are collected.
    pub fn backtrace(&mut self) -> Option<Backtrace> {
        if !self.is_suspended() {
            return None;
        }
        let spare = Fixed::new().ok()?;
        let bounds = Box::new(spare.bounds()); // off the stack, by C3
        // SAFETY: the fiber is suspended, and answers this order with a box.
        unsafe {
            let report = Self::relay(self.block, Self::enter(self.block, &raw const *bounds as usize), || ());
            Some(*Box::from_raw((report & !report::KIND) as *mut Backtrace))
        }
    }

    /// False once it is done, and once its thread, on the way out, has destroyed a thread-local since the fiber was made.
    #[inline(always)]
    pub fn can_resume(&self) -> bool {
        !self.is_done() && !self.is_stale()
    }

    /// Whether it has returned, panicked or been cancelled.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.control().state.get() == State::Done
    }

    /// Whether it has started and is not done.
    #[inline]
    pub fn is_suspended(&self) -> bool {
        self.control().state.get() == State::Started
    }

    /// What [`Place::current`] gives while this is the innermost running fiber.
    pub fn place(&self) -> Place {
        Place::of(self.control())
    }

    /// The name in messages about this fiber. By default it is that of the closure's type.
    pub fn name(&self) -> &str {
        self.control().name()
    }

    /// Sets the [name](Fiber::name).
    pub fn set_name(&mut self, name: impl Into<Cow<'static, str>>) {
        let name = Box::new(name.into());
        // SAFETY: by F1 nothing else is reading the name.
        unsafe { *self.control().name.get() = Some(name) };
    }

    /// How much stack the fiber holds, and has used.
    pub fn stack_usage(&self) -> Usage {
        let usage = self.block().stack.usage(self.control().context.sp());
        Usage { live: if self.is_suspended() { usage.live } else { 0 }, ..usage }
    }

    /// Gives the memory below the fiber's frames back to the system, which also resets [`Usage::peak`].
    pub fn trim_stack(&mut self) {
        // SAFETY: by F1 the fiber is not running, so it keeps nothing below its saved stack pointer.
        unsafe { self.block().stack.trim(self.control().context.sp()) }
    }

    /// [Cancels](Fiber::cancel) the fiber, and returns its stack for another, unless the fiber has to be leaked.
    pub fn into_stack(mut self) -> Option<S> {
        self.cancel().then(|| {
            let block = ManuallyDrop::new(self).block;
            // SAFETY: the fiber is done, and its handle is gone.
            unsafe { Block::destroy(block) }
        })
    }

    /// Ends the fiber where it is, as `longjmp` would, and returns its stack. Nothing on that stack is dropped.
    ///
    /// # Safety
    /// Its stack is [`Fixed`] or [`Growable`](crate::stack::Growable). None of its frames holds a value that relies on being
    /// dropped, such as a pinned value, a scope or another fiber.
    #[inline]
    pub unsafe fn abandon(self) -> S {
        let (sp, top) = (self.control().context.sp(), self.block().stack.bounds().top);
        checkers::forget_frames(sp, top);
        // SAFETY: by the caller's promise the frames may be forgotten, and the handle is gone.
        unsafe { Block::destroy(ManuallyDrop::new(self).block) }
    }

    #[inline(always)]
    pub(crate) fn suspender(&self) -> *const Suspender<Input, Yield> {
        self.block.as_ptr().cast()
    }

    #[inline(always)]
    fn block(&self) -> &Block<Input, Yield, S> {
        // SAFETY: the block lives as long as the handle.
        unsafe { self.block.as_ref() }
    }

    #[inline(always)]
    fn control(&self) -> &Control {
        &self.block().suspender.control
    }

    /// Whether a thread-local has been destroyed since the fiber was made. Its frames may borrow that one (X1).
    #[inline(always)]
    fn is_stale(&self) -> bool {
        self.control().born != thread::epoch()
    }

    #[cold]
    #[track_caller]
    pub(crate) fn refuse_resume(&self) -> ! {
        let reason = if self.is_done() { "it is done" } else { "its thread is exiting" };
        panic!("cannot resume fiber '{}': {reason}", self.name())
    }

    /// # Safety
    /// The fiber is neither running nor done. If it is fresh, the order is `RESUME`; with `RESUME`, an input is in the slot.
    #[inline(always)]
    unsafe fn enter(block: NonNull<Block<Input, Yield, S>>, order: usize) -> usize {
        // SAFETY: the caller's promise; `Stack::run` puts the stack in place. The closure borrows nothing.
        unsafe {
            let stack = &block.as_ref().stack;
            stack.run(move || {
                let report = control::enter(block.as_ptr().cast(), order);
                let control = &block.as_ref().suspender.control;
                if control.state.get() == State::Done {
                    checkers::forget_frames(control.context.sp(), block.as_ref().stack.bounds().top);
                    return (report, None);
                }
                (report, Some(control.context.sp()))
            })
        }
    }

    /// Passes on each `RELAY`, and returns the first report that is meant for the caller.
    ///
    /// # Safety
    /// `report` has just arrived from this fiber, and `swap` neither unwinds nor suspends.
    #[cold]
    unsafe fn relay(block: NonNull<Block<Input, Yield, S>>, mut report: usize, swap: impl Fn()) -> usize {
        while report & report::KIND == report::RELAY {
            // SAFETY: the fiber waits for exactly this order, and any input is in the outer fiber's slot.
            report = unsafe { Self::enter(block, control::pass_on(report, &swap)) };
        }
        report
    }

    /// # Safety
    /// `report` has just arrived from this fiber, and is `YIELDED`, `RETURNED` or `PANICKED`.
    #[inline(always)]
    unsafe fn take_step(block: NonNull<Block<Input, Yield, S>>, report: usize) -> Result<Step<Yield, Return>, Panic> {
        // SAFETY: the report says what the fiber left, and it does not touch that again.
        unsafe {
            match report {
                report::YIELDED => Ok(Step::Yielded(block.as_ref().suspender.output().read())),
                report::RETURNED => Ok(Step::Returned(Block::tail::<Return>(block.as_ptr()).read())),
                _ => Err(*Box::from_raw((report & !report::KIND) as *mut Panic)),
            }
        }
    }

    /// Cancels the fiber as `cancel_with` does, and then frees or leaks it (F2).
    #[cold]
    pub(crate) fn drop_with(self, swap: impl Fn()) {
        let block = ManuallyDrop::new(self).block;
        let handle = || ManuallyDrop::new(Self { block, _result: PhantomData });
        // A guard, since cancelling may panic.
        let _finish = crate::on_drop(|| {
            let fiber = handle();
            if fiber.is_done() {
                // SAFETY: the fiber is done, and its handle is being dropped.
                drop(unsafe { Block::destroy(block) });
            } else if fiber.control().scoped {
                crate::abort(format_args!("scoped fiber '{}' could not be cancelled, and may borrow", fiber.name()));
            }
        });
        handle().cancel_with(swap);
    }
}

impl<Input, Yield, Return, S: Stack> Drop for Fiber<Input, Yield, Return, S> {
    #[inline]
    fn drop(&mut self) {
        if self.is_done() {
            // SAFETY: the fiber is done, and this is its only handle.
            drop(unsafe { Block::destroy(self.block) });
        } else {
            Self { block: self.block, _result: PhantomData }.drop_with(|| ());
        }
    }
}

/// A fiber that takes no input is an iterator over what it yields.
impl<Yield, S: Stack> Iterator for Fiber<(), Yield, (), S> {
    type Item = Yield;

    #[inline]
    fn next(&mut self) -> Option<Yield> {
        if self.is_done() { None } else { self.resume(()).yielded() }
    }
}

impl<Input, Yield, Return, S: Stack> fmt::Debug for Fiber<Input, Yield, Return, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Fiber").field("name", &self.name()).field("state", &self.control().state.get()).finish()
    }
}
