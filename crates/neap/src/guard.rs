//! Keeps panics in the host's code from unwinding into the machine, whose frames cannot be unwound.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

pub type Panic = Box<dyn Any + Send>;

thread_local! {
    static STRAY: Cell<Option<Panic>> = const { Cell::new(None) };
    /// Quicker to read, as it has nothing to drop.
    static HAS_STRAY: Cell<bool> = const { Cell::new(false) };
}

#[inline(always)]
pub fn catch<R>(run: impl FnOnce() -> R) -> Result<R, Panic> {
    catch_unwind(AssertUnwindSafe(run))
}

/// For code that the machine runs on its own account. A panic goes on when the thread leaves the isolate.
pub fn postpone_panic(run: impl FnOnce()) {
    if let Err(panic) = catch(run) {
        let _ = STRAY.try_with(|stray| stray.set(Some(panic)));
        HAS_STRAY.set(true);
    }
}

#[inline(always)]
pub fn has_postponed() -> bool {
    HAS_STRAY.get()
}

/// Lets a panic go on in the host: this one, or else one that was postponed.
pub fn resume(panic: Option<Panic>) {
    if let Some(panic) = panic.or_else(take_postponed).filter(|_| !std::thread::panicking()) {
        std::panic::resume_unwind(panic);
    }
}

fn take_postponed() -> Option<Panic> {
    HAS_STRAY.set(false);
    STRAY.try_with(Cell::take).ok()?
}

/// A host's value that the machine may drop.
pub struct Guarded<T>(ManuallyDrop<T>);

impl<T> Guarded<T> {
    pub fn new(value: T) -> Guarded<T> {
        Guarded(ManuallyDrop::new(value))
    }
}

impl<T> std::ops::Deref for Guarded<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        // SAFETY: it is dropped only here, and in place, as a pinned value must be.
        postpone_panic(|| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}

impl<F: Future> Future for Guarded<F> {
    type Output = Result<F::Output, Panic>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: nothing moves the value out of its guard, which is `Unpin` only if the value is.
        let future = unsafe { self.map_unchecked_mut(|guard| &mut *guard.0) };
        catch(|| future.poll(context)).map_or_else(|panic| Poll::Ready(Err(panic)), |poll| poll.map(Ok))
    }
}
