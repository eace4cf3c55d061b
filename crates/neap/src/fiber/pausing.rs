//! The fiber's side: how a call or a wait on it becomes a request to the machine.
//!
//! P1. `LINK` is that of the innermost host function whose fiber is running. Its resumer sets it, and takes it away
//!     whenever the fiber stops, even along with a host's own fiber further out.
//! P2. A fiber must not pause under code that relies on calls ending in reverse order. So whatever lends a borrow to the
//!     machine, or enters another isolate, holds the link meanwhile. Holds are counted, and keep the link alive, since one
//!     on a host's own fiber may end at any time.
//! P3. Without a free link a call is synchronous, as under a plain host function, and a wait is an error.

use crate::guard::catch;
use crate::shell::{Entry, Shell};
use crate::{Error, Limits, Lua, Result};
use neap_vm::Failure;
use std::cell::Cell;
use std::pin::pin;
use std::ptr;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

pub enum Request {
    /// Calls the value at this place in the transfer stack with those above it.
    Call(usize),
    /// Goes on when the waker is woken.
    Wait,
}

/// How a call has failed, if it has.
pub type Answer = Option<Box<Failure>>;

pub type Suspender = neap_fiber::Suspender<Answer, Request>;
pub type Fiber = neap_fiber::Fiber<Answer, Request, Result<()>>;
type Step = neap_fiber::Step<Request, Result<()>>;

pub struct Link {
    shell: *const Shell,
    /// Null before and after the function's body.
    suspender: Cell<*const Suspender>,
    /// Valid while the fiber runs.
    waker: Cell<*const Waker>,
    holds: Cell<usize>,
}

thread_local! {
    /// Points into an `Rc`, or is null.
    static LINK: Cell<*const Link> = const { Cell::new(ptr::null()) };
}

/// Keeps the fiber below, if there is one, from pausing until it is dropped (P2).
pub struct Unpaused(Option<Rc<Link>>);

impl Unpaused {
    #[inline]
    pub fn new() -> Unpaused {
        Unpaused(running_link().inspect(|link| link.holds.update(|holds| holds + 1)))
    }

    /// For entering an isolate, which may not be the running fiber's.
    pub fn unless_own(shell: &Shell) -> Unpaused {
        if is_link(|link| !ptr::eq(link.shell, shell)) { Unpaused::new() } else { Unpaused(None) }
    }
}

impl Drop for Unpaused {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn release(link: Rc<Link>) {
            link.holds.update(|holds| holds - 1);
        }
        if let Some(link) = self.0.take() {
            release(link);
        }
    }
}

#[inline(always)]
fn is_link(test: impl FnOnce(&Link) -> bool) -> bool {
    // SAFETY: by P1 its resumer has a count, and `test` switches no fiber.
    unsafe { LINK.get().as_ref() }.is_some_and(test)
}

#[inline]
fn running_link() -> Option<Rc<Link>> {
    let link = LINK.get();
    // SAFETY: by P1 its resumer has a count.
    (!link.is_null()).then(|| unsafe {
        Rc::increment_strong_count(link);
        Rc::from_raw(link)
    })
}

/// A fiber that paused while it unwinds could not be cancelled. A host's own fiber may have entered `lua` elsewhere.
fn usable_link(lua: &Lua) -> Option<Rc<Link>> {
    running_link().filter(|link| link.is_free() && ptr::eq(link.shell, &*lua.shell) && !std::thread::panicking())
}

impl Link {
    pub fn new(lua: &Lua) -> Rc<Link> {
        let (suspender, waker) = (Cell::new(ptr::null()), Cell::new(ptr::null()));
        Rc::new(Link { shell: &raw const *lua.shell, suspender, waker, holds: Cell::new(0) })
    }

    /// The whole of its fiber's body.
    pub fn serve<R>(&self, suspender: &Suspender, body: impl FnOnce() -> R) -> R {
        struct Unlink<'a>(&'a Link);
        impl Drop for Unlink<'_> {
            fn drop(&mut self) {
                self.0.suspender.set(ptr::null());
            }
        }
        let _unlink = Unlink(self);
        self.suspender.set(suspender);
        body()
    }

    /// Runs the fiber that serves it (P1).
    pub fn resume(self: &Rc<Link>, fiber: &mut Fiber, answer: Answer, waker: &Waker) -> std::thread::Result<Step> {
        assert!(fiber.can_resume());
        let other = Cell::new(Rc::as_ptr(self));
        let swap = || other.set(LINK.replace(other.get()));
        self.waker.set(waker);
        swap();
        // SAFETY: it can be resumed, and `swap` only moves values.
        let step = catch(|| unsafe { fiber.resume_swapping(answer, swap) });
        swap();
        step
    }

    #[inline(always)]
    fn is_free(&self) -> bool {
        self.holds.get() == 0 && !self.suspender.get().is_null()
    }

    /// Only straight after [`usable_link`] has given it. Unwinds if the fiber is dropped instead.
    fn request(&self, request: Request) -> Answer {
        // SAFETY: by P1 the fiber is running, and the suspender lasts as long as that.
        unsafe { &*self.suspender.get() }.suspend(request)
    }
}

#[inline(always)]
pub fn may_pause() -> bool {
    is_link(Link::is_free)
}

/// Whether the caller could be suspended, by the machine or by the host.
#[cfg(feature = "serde")]
#[inline]
pub fn is_on_fiber() -> bool {
    neap_fiber::remaining_stack().is_some()
}

impl Entry<'_> {
    #[cold]
    pub(crate) fn call_from_fiber(self, first: usize, limits: Option<Limits>) -> std::result::Result<(), Box<Failure>> {
        if let Some(link) = usable_link(self.lua).filter(|_| limits.is_none()) {
            return link.request(Request::Call(first)).map_or(Ok(()), Err);
        }
        let _unpaused = Unpaused::new();
        self.call_unexplained(first, limits)
    }
}

impl Lua {
    /// Waits for a future, anywhere under a [fiber function](crate::LocalLua::create_fiber_function), while the isolate's
    /// other tasks run. Elsewhere it is an error.
    pub fn wait<F: IntoFuture>(&self, future: F) -> Result<F::Output> {
        let find_link =
            || usable_link(self).ok_or_else(|| Error::runtime("attempt to wait in Rust code that is not on a fiber"));
        self.enter(|_| Ok(()))?;
        let mut future = pin!(future.into_future());
        loop {
            let link = find_link()?;
            // SAFETY: its fiber is running. The future gets a clone, since its poll may suspend a host's own fiber, and so
            // outlast that turn.
            let (waker, unpaused) = (unsafe { &*link.waker.get() }.clone(), Unpaused::new());
            let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
            drop((waker, unpaused));
            if let Poll::Ready(output) = poll {
                return Ok(output);
            }
            if Rc::ptr_eq(&link, &find_link()?) {
                link.request(Request::Wait);
            }
        }
    }
}
