//! Cancellation under `panic = "abort"`. If all is well, it ends by aborting over the fiber named `borrower`.

use neap_fiber::{Fiber, FiberFuture, Step, scope, try_wait, wait};
use std::future::pending;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Waker};

fn main() {
    let token = Rc::new(());

    // `try_suspend` and `try_wait` let a fiber return.
    let held = token.clone();
    let mut polite = Fiber::new(move |out, ()| (held, out.try_suspend(())).1.unwrap_err()).unwrap();
    polite.resume(());
    drop(polite);
    let held = token.clone();
    poll_once_and_drop(move || assert!((held, try_wait(pending::<()>())).1.is_err()));
    assert_eq!(Rc::strong_count(&token), 1);

    // In `suspend` it stays as it was, and a drop leaks it.
    let held = token.clone();
    let mut plain = Fiber::new(move |out, ()| (held, out.suspend(1), out.suspend(2)).1).unwrap();
    plain.resume(());
    assert!(!plain.cancel());
    assert_eq!(plain.resume(()), Step::Yielded(2));
    drop(plain);
    let held = token.clone();
    poll_once_and_drop(move || (held, wait(pending::<()>())).1);
    assert_eq!(Rc::strong_count(&token), 3);

    scope(|scope| {
        let mut borrower = scope.fiber(|out, ()| out.suspend(&token)).unwrap();
        borrower.set_name("borrower");
        borrower.resume(());
    });
}

fn poll_once_and_drop(body: impl FnOnce() + 'static) {
    let mut future = FiberFuture::new(body).unwrap();
    assert!(Pin::new(&mut future).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}
