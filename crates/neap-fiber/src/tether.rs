//! For code that needs calls to end in the reverse order of their start.

use crate::control::{self, Control};

/// Where code runs: on one fiber, or on the thread's own stack. It may equal another once that fiber is gone.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place(usize);

impl Place {
    /// The thread's own stack, which is below every running fiber.
    pub const THREAD: Place = Place(0);

    /// Where the caller is.
    #[inline(always)]
    pub fn current() -> Place {
        Place::of(control::current())
    }

    /// Whether the caller is there, or has been resumed from there.
    pub fn is_running(self) -> bool {
        self.approach(|_| ())
    }

    #[inline(always)]
    pub(crate) fn of(fiber: *const Control) -> Place {
        Place(fiber.addr())
    }

    /// Visits the running fibers, from the caller's outwards, until it comes to this place. Tells whether it did.
    fn approach(self, visit: impl Fn(&Control)) -> bool {
        let mut fiber = control::current();
        while Place::of(fiber) != self {
            // SAFETY: by C1 these are all running, and so alive.
            let Some(running) = (unsafe { fiber.as_ref() }) else { return false };
            visit(running);
            fiber = running.resumer.get();
        }
        true
    }
}

/// While it lasts, its maker cannot be suspended unless an outer [`Place`] is too. So the maker ends first.
///
/// To suspend a fiber in between is a panic, and [`checkpoint`](crate::checkpoint) goes straight on.
///
/// ```
/// use neap_fiber::{FiberFuture, Place, Tether, can_wait};
///
/// let body = || {
///     assert_eq!(Tether::during(Place::THREAD, can_wait), Some(false));
///     assert!(can_wait());
/// };
/// tokio::runtime::Builder::new_current_thread().build()?.block_on(FiberFuture::new(body)?);
/// # std::io::Result::Ok(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Tether {
    outer: Place,
    _one_thread: std::marker::PhantomData<*const ()>,
}

impl Tether {
    /// Holds one while `run` runs. `None` if `outer` is a fiber that is not running.
    pub fn during<R>(outer: Place, run: impl FnOnce() -> R) -> Option<R> {
        // SAFETY: it is dropped in this frame.
        unsafe { Tether::to(outer) }.map(|_tether| run())
    }

    /// The same, as a guard.
    ///
    /// # Safety
    /// It must be dropped on the fiber that made it. Otherwise it would undo another's tether.
    pub unsafe fn to(outer: Place) -> Option<Tether> {
        outer.is_running().then(|| {
            outer.approach(|fiber| fiber.tethers.update(|count| count.checked_add(1).expect("too many tethers")));
            Tether { outer, _one_thread: std::marker::PhantomData }
        })
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.outer.approach(|fiber| fiber.tethers.update(|count| count - 1));
    }
}
