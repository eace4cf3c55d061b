//! The fiber's side: how a call or a wait on it becomes a request to the machine.
//!
//! P1. `LINK` is set only while a host function's fiber runs, with nothing on it that relies on calls ending in reverse
//!     order. So whatever lends a borrow to the machine, or enters another isolate, takes it away meanwhile.
//! P2. Without it a call is synchronous, as under a plain host function, and a wait is an error.

use crate::shell::{Entry, Shell};
use crate::{Error, Limits, Lua, Result};
use neap_vm::Failure;
use std::cell::Cell;
use std::pin::pin;
use std::ptr;
use std::task::{Context, Poll, Waker};

pub enum Request {
    /// Calls the value at this place in the transfer stack with those above it.
    Call(usize),
    /// Goes on when the waker is woken.
    Wait,
}

pub struct Answer {
    /// Valid until the next request.
    pub waker: *const Waker,
    pub failure: Option<Box<Failure>>,
}

pub type Suspender = neap_fiber::Suspender<Answer, Request>;

/// It is on the fiber's stack.
struct Link {
    shell: *const Shell,
    suspender: *const Suspender,
    waker: Cell<*const Waker>,
}

thread_local! {
    static LINK: Cell<*const Link> = const { Cell::new(ptr::null()) };
}

/// Keeps any fiber below from pausing, until it is dropped.
pub struct Unpaused(*const Link);

impl Unpaused {
    #[inline]
    pub fn new() -> Unpaused {
        Unpaused(LINK.replace(ptr::null()))
    }

    /// For entering an isolate, which may not be the running fiber's.
    #[inline(always)]
    pub fn unless_own(shell: &Shell) -> Option<Unpaused> {
        link().filter(|link| !ptr::eq(link.shell, shell)).map(|_| Unpaused::new())
    }
}

impl Drop for Unpaused {
    #[inline]
    fn drop(&mut self) {
        LINK.set(self.0);
    }
}

#[inline(always)]
fn link<'f>() -> Option<&'f Link> {
    // SAFETY: by P1 the caller is on the link's fiber, above the frame that holds it.
    unsafe { LINK.get().as_ref() }
}

/// A fiber that paused while it unwinds could not be cancelled.
fn usable_link<'f>() -> Option<&'f Link> {
    link().filter(|_| !std::thread::panicking())
}

/// The whole of a fiber's body. Its resumer must hold an [`Unpaused`].
pub fn linked<R>(lua: &Lua, suspender: &Suspender, first: Answer, body: impl FnOnce() -> R) -> R {
    let link = Link { shell: &raw const *lua.shell, suspender, waker: Cell::new(first.waker) };
    let _unlink = Unpaused(ptr::null());
    LINK.set(&link);
    body()
}

impl Link {
    /// Unwinds if the fiber is dropped instead.
    fn request(&self, request: Request) -> Option<Box<Failure>> {
        // SAFETY: the suspender lasts as long as the fiber.
        let answer = unsafe { &*self.suspender }.suspend(request);
        LINK.set(self);
        self.waker.set(answer.waker);
        answer.failure
    }
}

#[inline(always)]
pub fn may_pause() -> bool {
    link().is_some()
}

impl Entry<'_> {
    #[cold]
    pub(crate) fn call_from_fiber(self, first: usize, limits: Option<Limits>) -> std::result::Result<(), Box<Failure>> {
        if let Some(link) = usable_link().filter(|_| limits.is_none()) {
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
        let link = self.enter(|_| Ok(usable_link()))?;
        let link = link.ok_or_else(|| Error::runtime("attempt to wait in Rust code that is not on a fiber"))?;
        let mut future = pin!(future.into_future());
        loop {
            let unpaused = Unpaused::new();
            // SAFETY: the future can make no request while it has the waker.
            let poll = future.as_mut().poll(&mut Context::from_waker(unsafe { &*link.waker.get() }));
            drop(unpaused);
            if let Poll::Ready(output) = poll {
                return Ok(output);
            }
            link.request(Request::Wait);
        }
    }
}
