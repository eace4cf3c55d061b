//! Stackful coroutines: closures that can suspend at any depth, even below C.
//!
//! ```
//! use neap_fiber::{Fiber, Step};
//!
//! let mut total = Fiber::new(|suspender, mut sum: u32| {
//!     while sum < 10 {
//!         sum += suspender.suspend(sum);
//!     }
//!     "full"
//! })?;
//! assert_eq!(total.resume(3), Step::Yielded(3));
//! assert_eq!(total.resume(4), Step::Yielded(7));
//! assert_eq!(total.resume(5), Step::Returned("full"));
//! # std::io::Result::Ok(())
//! ```
//!
//! - [`Fiber`] is the coroutine, and [`scope`] makes ones that borrow.
//! - [`stack`] has four kinds of stack. Each has a guard, and overflow stops the process with the fiber's name.
//! - [`FiberFuture`] runs blocking-style code as a future. Inside it, [`wait`] waits for any future, [`checkpoint`] shares
//!   the thread, and `Blocking` (feature `tokio`) makes an async stream a `Read` or a `Write`.
//! - Panics and backtraces cross a switch. Dropping a suspended fiber [unwinds](Fiber::cancel) it.
//!
//! # Thread-locals
//!
//! Fibers share their thread's thread-locals, and may suspend inside [`LocalKey::with`](std::thread::LocalKey::with): a
//! fiber is neither resumed nor unwound once a thread-local has been destroyed since it was made. That is certain where
//! glibc is linked dynamically and the standard library statically, which is the default on Linux. Elsewhere the crate
//! learns of the exit only after the thread-locals that were first used after its first fiber have gone.
//!
//! Two rules of the safe interface are left that nothing checks. **Do not suspend while you borrow a scoped
//! thread-local**, such as those of `scoped_tls`, which rely on calls ending in the reverse order of their start; a [`Tether`]
//! makes sure of that. And do not let a thread exit while one of its suspended fibers has lent a thread-local to a scoped
//! thread.

#![warn(missing_docs)]

#[cfg(not(all(unix, target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("neap-fiber needs Unix on x86-64 or aarch64");

mod arch;
mod block;
mod checkers;
#[cfg(doctest)]
mod compile_fail;
mod context;
mod control;
mod fiber;
mod future;
#[cfg(feature = "tokio")]
mod io;
mod overflow;
mod scope;
pub mod stack;
mod suspender;
mod tether;
mod thread;

pub use control::{Cancelled, remaining_stack};
pub use fiber::{Fiber, Step};
pub use future::{FiberFuture, can_wait, checkpoint, try_wait, wait};
#[cfg(feature = "tokio")]
pub use io::Blocking;
pub use scope::{Scope, ScopedFiber, scope};
pub use stack::{StackError, grow};
pub use suspender::Suspender;
pub use tether::{Place, Tether};

type Panic = Box<dyn std::any::Any + Send>;

/// Runs `action` when the result is dropped, by unwinding or otherwise.
#[inline(always)]
fn on_drop(action: impl FnMut()) -> impl Drop {
    struct Guard<F: FnMut()>(F);
    impl<F: FnMut()> Drop for Guard<F> {
        #[inline(always)]
        fn drop(&mut self) {
            self.0();
        }
    }
    Guard(action)
}

/// Writes a message and aborts. It takes no lock and allocates nothing, so a signal handler may call it.
#[cold]
fn abort(message: std::fmt::Arguments<'_>) -> ! {
    use std::io::Write;
    // One write, so that other threads' output cannot split it. A very long message is cut short.
    let mut line = std::io::Cursor::new([0; 1024]);
    let _ = writeln!(line, "\nfatal: {message}");
    // SAFETY: the cursor's position is within its buffer.
    unsafe { libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize) };
    std::process::abort()
}

/// Runs the examples in the manual.
#[cfg(all(doctest, feature = "tokio"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
