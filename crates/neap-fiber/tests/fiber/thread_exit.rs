//! Fibers that are held by thread-locals, and borrow others that are destroyed first.

use crate::support::*;
use neap_fiber::Fiber;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::LocalKey;

type Plain = Fiber<(), (), ()>;

struct Holder(Cell<Option<Plain>>);

impl Drop for Holder {
    fn drop(&mut self) {
        let mut old = self.0.take().unwrap();
        assert!(!old.can_resume() && !old.cancel());
        assert!(catch_unwind(AssertUnwindSafe(|| old.resume(()))).is_err());
        let mut new = Plain::new(|out, ()| out.suspend(())).unwrap();
        assert!(new.next().is_some() && new.cancel(), "a new fiber still works");
    }
}

thread_local! {
    static HOLDER: Holder = const { Holder(Cell::new(None)) };
    static TEXT: String = String::from("freed first");
}

fn hold_a_borrower() {
    HOLDER.with(|holder| {
        let mut fiber = Plain::new(|out, ()| {
            TEXT.with(|_| {
                let _never = AtDrop(|| std::process::abort());
                out.suspend(());
            })
        });
        fiber.as_mut().unwrap().next();
        holder.0.set(fiber.ok());
    });
}

fn touch<T>(key: &'static LocalKey<T>) {
    key.with(|_| ());
}

fn on_a_thread(work: fn()) {
    assert_succeeds(in_child(|| std::thread::spawn(work).join().unwrap()));
}

#[test]
fn the_holder_is_older_than_the_first_fiber() {
    on_a_thread(hold_a_borrower);
}

#[test]
fn the_holder_is_newer_than_the_first_fiber() {
    on_a_thread(|| {
        drop(Plain::new(|_, ()| ()));
        hold_a_borrower();
    });
}

#[test]
fn the_fiber_is_made_while_the_thread_exits() {
    thread_local!(static MAKER: AtDrop<fn()> = const { AtDrop(hold_a_borrower) });
    on_a_thread(|| {
        touch(&HOLDER);
        touch(&TEXT);
        touch(&MAKER);
        drop(Plain::new(|_, ()| ()));
    });
}
