//! Keeping fibers from being suspended apart.

use neap_fiber::{Fiber, Place, Step, Suspender, Tether, scope};
use std::panic::{AssertUnwindSafe, catch_unwind};

fn is_refused(suspender: &Suspender<(), ()>) -> bool {
    catch_unwind(AssertUnwindSafe(|| suspender.suspend(()))).is_err()
}

#[test]
fn a_tether_holds_only_the_fibers_inside_its_place() {
    let body = |outer: &Suspender<(), ()>, ()| {
        let place = Place::current();
        let inner = |inner: &Suspender<(), ()>, ()| {
            let both = || [is_refused(inner), is_refused(outer)];
            let tethered = || [both(), Tether::during(Place::THREAD, both).unwrap(), both()].concat();
            let mut refusals = Tether::during(place, tethered).unwrap();
            refusals.push(is_refused(inner));
            refusals
        };
        scope(|scope| {
            let mut fiber = scope.fiber(inner).unwrap();
            assert_eq!(fiber.resume(()), Step::Yielded(()));
            fiber.resume(()).returned().unwrap()
        })
    };
    let mut fiber = Fiber::new(body).unwrap();
    assert_eq!([fiber.resume(()), fiber.resume(())], [Step::Yielded(()), Step::Yielded(())]);
    assert_eq!(fiber.resume(()), Step::Returned(vec![true, false, true, true, true, false, false]));
}

#[test]
fn nothing_is_tethered_to_a_suspended_fiber() {
    let mut fiber: Fiber<(), Place, ()> = Fiber::new(|out, ()| out.suspend(Place::current())).unwrap();
    let place = fiber.next().unwrap();
    assert_eq!((place, Place::current()), (fiber.place(), Place::THREAD));
    assert!(!place.is_running() && Tether::during(place, || ()).is_none());
}

#[test]
fn an_attempt_that_must_not_unwind_is_an_error() {
    let body = |out: &Suspender<(), ()>, ()| Tether::during(Place::THREAD, || out.try_suspend(())).unwrap();
    let error = Fiber::new(body).unwrap().resume(()).returned().unwrap().unwrap_err();
    assert!(error.to_string().starts_with("cannot suspend fiber"));
}
