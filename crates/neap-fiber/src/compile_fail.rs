//! Programs that must not compile. Nightly `rustdoc` also checks the error codes.
//!
//! A fiber cannot go to another thread, nor can its future or its suspender:
//! ```compile_fail,E0277
//! let mut fiber = neap_fiber::Fiber::new(|out, ()| out.suspend(())).unwrap();
//! fiber.resume(());
//! std::thread::spawn(move || fiber.resume(()));
//! ```
//! ```compile_fail,E0277
//! let future = neap_fiber::FiberFuture::new(|| ()).unwrap();
//! std::thread::spawn(move || drop(future));
//! ```
//! ```compile_fail,E0277
//! neap_fiber::Fiber::new(|out, ()| {
//!     std::thread::scope(|threads| drop(threads.spawn(|| out.suspend(()))));
//! });
//! ```
//! ```compile_fail,E0277
//! neap_fiber::scope(|scope| {
//!     let mut fiber = scope.fiber(|out, ()| out.suspend(())).unwrap();
//!     std::thread::scope(|threads| drop(threads.spawn(|| fiber.resume(()))));
//! });
//! ```
//!
//! A stack belongs to its thread's pool:
//! ```compile_fail,E0277
//! let stack = neap_fiber::stack::Fixed::new().unwrap();
//! std::thread::spawn(move || drop(stack));
//! ```
//!
//! Outside a scope, a fiber cannot borrow, by its closure or by its input:
//! ```compile_fail,E0373
//! let local = 1;
//! neap_fiber::Fiber::new(|out, ()| out.suspend(local + 1));
//! ```
//! ```compile_fail,E0373
//! let local = 1;
//! neap_fiber::FiberFuture::new(|| local + 1);
//! ```
//! ```compile_fail,E0597
//! let local = 1;
//! neap_fiber::Fiber::new(|out, _: &i32| drop(out.suspend(()))).unwrap().resume(&local);
//! ```
//! ```compile_fail
//! fn shorten<'short>(fiber: neap_fiber::Fiber<&'static str, (), ()>) -> neap_fiber::Fiber<&'short str, (), ()> {
//!     fiber
//! }
//! ```
//!
//! Neither the suspender nor a local can leave the fiber:
//! ```compile_fail
//! neap_fiber::Fiber::<(), (), _>::new(|out, ()| out);
//! ```
//! ```compile_fail,E0597
//! neap_fiber::scope(|scope| {
//!     scope.fiber(|out, ()| {
//!         let local = 1;
//!         out.suspend(&local)
//!     });
//! });
//! ```
//!
//! A scoped fiber cannot leave its scope, or borrow what dies before the scope does:
//! ```compile_fail
//! let escaped = neap_fiber::scope(|scope| scope.fiber(|out, ()| out.suspend(())).unwrap());
//! ```
//! ```compile_fail,E0373
//! neap_fiber::scope(|scope| {
//!     let local = 1;
//!     std::mem::forget(scope.fiber(|out, ()| out.suspend(local + 1)));
//! });
//! ```
//! ```compile_fail,E0597
//! neap_fiber::scope(|scope| {
//!     let local = 1;
//!     scope.fiber(|out, _: &i32| drop(out.suspend(()))).unwrap().resume(&local);
//! });
//! ```
//!
//! A shared stack needs `unsafe`:
//! ```compile_fail,E0133
//! use neap_fiber::stack::{Shared, SharedStack};
//! Shared::new(&SharedStack::new().unwrap());
//! ```
