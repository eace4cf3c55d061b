//! Both bridges to async Rust: a fiber as a future, and waiting for a future on a fiber.
//!
//! W1. `TASK` is the innermost [`FiberFuture`] whose fiber is running. One that is suspended along with an outer fiber
//!     takes its task away meanwhile.
//! W2. A waited-for future never sees the executor's own `&Waker`. Its `poll` may suspend, and so outlast the outer poll
//!     that lent the waker. It gets a clone, which is kept alive by a count.

use crate::stack::{Fixed, Stack, StackError, Usage};
use crate::{Cancelled, Fiber, Step, Suspender};
use std::backtrace::Backtrace;
use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::mem::ManuallyDrop;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// Checkpoints in one poll: about 100 µs, if they are 100 ns apart.
const DEFAULT_BUDGET: u32 = 1000;

struct Task {
    suspender: *const Suspender<(), ()>,
    waker: Waker,
}

thread_local! {
    /// Points into an `Rc`, or is null.
    static TASK: Cell<*const Task> = const { Cell::new(std::ptr::null()) };
    static BUDGET: Cell<u32> = const { Cell::new(0) };
}

fn current_task() -> Option<Rc<Task>> {
    let task = TASK.get();
    // SAFETY: the caller of `swapper` holds a count for as long as the pointer is there.
    (!task.is_null()).then(|| unsafe {
        Rc::increment_strong_count(task);
        Rc::from_raw(task)
    })
}

/// Each call of the result makes `task` the current one, or else puts back the one that it replaced.
#[inline]
fn swapper(task: &Rc<Task>, budget: u32) -> impl Fn() {
    let other = Cell::new((Rc::as_ptr(task), budget));
    move || other.update(|(task, budget)| (TASK.replace(task), BUDGET.replace(budget)))
}

/// A closure on a fiber, as a future. Its code can call [`wait`] and [`checkpoint`] at any depth.
///
/// It works on any executor that takes futures which are not `Send`. Dropping it [cancels](Fiber::cancel) the fiber.
///
/// ```
/// use neap_fiber::{FiberFuture, wait};
///
/// fn blocking_style() -> u32 {
///     wait(tokio::time::sleep(std::time::Duration::from_millis(1)));
///     wait(async { 42 })
/// }
///
/// let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
/// assert_eq!(runtime.block_on(FiberFuture::new(blocking_style)?), 42);
/// # std::io::Result::Ok(())
/// ```
#[must_use = "futures do nothing unless polled"]
pub struct FiberFuture<Return, S: Stack = Fixed> {
    fiber: ManuallyDrop<Fiber<(), (), Return, S>>,
    /// Made at the first poll, and again if the waker changes.
    task: Option<Rc<Task>>,
    budget: u32,
}

impl<Return: 'static> FiberFuture<Return> {
    /// Makes a future that runs `body` on a pooled [`Fixed`] stack.
    pub fn new(body: impl FnOnce() -> Return + 'static) -> Result<Self, StackError> {
        Self::with_stack(Fixed::new()?, body)
    }
}

impl<Return: 'static, S: Stack> FiberFuture<Return, S> {
    /// Makes a future that runs `body` on any kind of stack.
    pub fn with_stack(stack: S, body: impl FnOnce() -> Return + 'static) -> Result<Self, StackError> {
        let fiber = Fiber::with_stack(stack, move |_, ()| body())?;
        Ok(FiberFuture { fiber: ManuallyDrop::new(fiber), task: None, budget: DEFAULT_BUDGET })
    }
}

impl<Return, S: Stack> FiberFuture<Return, S> {
    /// Sets how many [`checkpoint`]s the fiber may pass in one poll. The default is 1,000.
    pub fn set_budget(&mut self, checkpoints: u32) {
        self.budget = checkpoints;
    }

    /// See [`Fiber::set_name`].
    pub fn set_name(&mut self, name: impl Into<Cow<'static, str>>) {
        self.fiber.set_name(name);
    }

    /// Where the fiber is waiting. See [`Fiber::backtrace`].
    pub fn backtrace(&mut self) -> Option<Backtrace> {
        self.fiber.backtrace()
    }

    /// See [`Fiber::stack_usage`].
    pub fn stack_usage(&self) -> Usage {
        self.fiber.stack_usage()
    }

    /// See [`Fiber::trim_stack`].
    pub fn trim_stack(&mut self) {
        self.fiber.trim_stack();
    }
}

impl<Return, S: Stack> fmt::Debug for FiberFuture<Return, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("FiberFuture").field(&*self.fiber).finish()
    }
}

/// What is pinned is on the fiber's stack, which does not move with the handle.
impl<Return, S: Stack> Unpin for FiberFuture<Return, S> {}

impl<Return, S: Stack> Future for FiberFuture<Return, S> {
    type Output = Return;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Return> {
        let FiberFuture { fiber, task, budget } = self.get_mut();
        let task = match task {
            Some(task) if task.waker.will_wake(context.waker()) => task,
            _ => task.insert(Rc::new(Task { suspender: fiber.suspender(), waker: context.waker().clone() })),
        };
        if !fiber.can_resume() {
            fiber.refuse_resume();
        }
        let swap = swapper(task, *budget);
        swap();
        let _put_back = crate::on_drop(&swap);
        // SAFETY: it can be resumed, and `swap` only moves values.
        match unsafe { fiber.resume_swapping((), &swap) } {
            Step::Yielded(()) => Poll::Pending,
            Step::Returned(result) => Poll::Ready(result),
        }
    }
}

impl<Return, S: Stack> Drop for FiberFuture<Return, S> {
    fn drop(&mut self) {
        // A destructor that waits must find this fiber, and not an outer one.
        let swap = self.task.as_ref().map(|task| swapper(task, u32::MAX));
        // SAFETY: the field is not used again.
        unsafe { ManuallyDrop::take(&mut self.fiber) }.drop_with(|| swap.iter().for_each(|swap| swap()));
    }
}

/// Suspends the innermost [`FiberFuture`], and any fibers running inside it, until `future` is ready.
///
/// If that future is dropped instead, this unwinds.
///
/// # Panics
/// Outside a [`FiberFuture`], or if it has to suspend one that a [`Tether`](crate::Tether) holds.
#[track_caller]
pub fn wait<F: IntoFuture>(future: F) -> F::Output {
    drive(pin!(future.into_future()), cfg!(panic = "unwind")).unwrap_or_else(|cancelled| cancelled.unwind())
}

/// Like [`wait`], but reports cancellation as an error, as [`Suspender::try_suspend`] does.
#[track_caller]
pub fn try_wait<F: IntoFuture>(future: F) -> Result<F::Output, Cancelled> {
    drive(pin!(future.into_future()), true)
}

/// Whether the caller may [`wait`]: it is inside a [`FiberFuture`], which no [`Tether`](crate::Tether) holds.
pub fn can_wait() -> bool {
    // SAFETY: by W1 the task's fiber is running.
    current_task().is_some_and(|task| !unsafe { &*task.suspender }.control.is_tethered())
}

#[track_caller]
fn drive<F: Future>(mut future: Pin<&mut F>, can_cancel: bool) -> Result<F::Output, Cancelled> {
    loop {
        let task = current_task().expect("cannot wait outside a FiberFuture");
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&task.waker)) {
            return Ok(output);
        }
        // If that poll suspended, the waker that it registered may be out of date: poll again.
        if TASK.get() == Rc::as_ptr(&task) {
            // SAFETY: by W1 the task's fiber is running.
            unsafe { (*task.suspender).exchange((), can_cancel)? };
        }
    }
}

/// Spends one unit of the [budget](FiberFuture::set_budget). When none is left, lets the executor run other tasks first.
///
/// Outside a [`FiberFuture`] it does nothing, so a library can call it wherever it loops. Like [`wait`], it unwinds if
/// the fiber is cancelled.
#[inline]
pub fn checkpoint() {
    if let Err(cancelled) = spend(cfg!(panic = "unwind")) {
        cancelled.unwind();
    }
}

#[inline]
pub(crate) fn spend(can_cancel: bool) -> Result<(), Cancelled> {
    match BUDGET.get().checked_sub(1) {
        Some(left) => BUDGET.set(left),
        None => give_way(can_cancel)?,
    }
    Ok(())
}

#[cold]
fn give_way(can_cancel: bool) -> Result<(), Cancelled> {
    // An unwind in progress is let finish: others would see `panicking()`, and a cancellation would abort.
    if !can_wait() || std::thread::panicking() {
        BUDGET.set(DEFAULT_BUDGET);
        return Ok(());
    }
    let mut woken = false;
    let turn = std::future::poll_fn(|context| {
        if std::mem::replace(&mut woken, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    });
    drive(pin!(turn), can_cancel)
}
