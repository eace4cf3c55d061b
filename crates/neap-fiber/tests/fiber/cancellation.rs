use crate::support::*;
use neap_fiber::stack::Stack;
use neap_fiber::{Cancelled, Fiber, Suspender, scope};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::rc::Rc;

type Plain = Suspender<(), ()>;

fn suspended(body: impl FnOnce(&Plain) + 'static) -> Fiber<(), (), ()> {
    let mut fiber = Fiber::new(|out, ()| body(out)).unwrap();
    fiber.next().unwrap();
    fiber
}

on_each_stack!(drop_unwinds, drop_before_the_start_drops_the_closure, a_fiber_drops_its_sibling);

fn holding<S: Stack>(stack: S, log: &Log, [outer, inner]: [&'static str; 2]) -> Fiber<(), (), (), S> {
    let (log, captured) = (log.clone(), log.at_drop(outer));
    let body = move |out: &Plain, ()| {
        let _captured = captured;
        descend(PAST_A_SEGMENT, &mut || {
            let _local = log.at_drop(inner);
            out.suspend(());
            log.add("went on");
        });
    };
    Fiber::with_stack(stack, body).unwrap()
}

fn drop_unwinds<S: Stack>(stacks: impl Stacks<S>) {
    let log = Log::default();
    let mut fibers = [["b", "a"], ["d", "c"]].map(|names| holding(stacks(), &log, names));
    fibers.iter_mut().for_each(|fiber| fiber.next().unwrap());
    drop(fibers);
    assert_eq!(log.take(), ["a", "b", "c", "d"]);
}

fn drop_before_the_start_drops_the_closure<S: Stack>(stacks: impl Stacks<S>) {
    let log = Log::default();
    drop(holding(stacks(), &log, ["closure", "local"]));
    assert_eq!(log.take(), ["closure"]);
}

fn a_fiber_drops_its_sibling<S: Stack>(stacks: impl Stacks<S>) {
    let log = Log::default();
    let mut sibling = holding(stacks(), &log, ["b", "a"]);
    sibling.next();
    let mut owner = Fiber::with_stack(stacks(), |out: &Plain, ()| {
        let _sibling = sibling;
        out.suspend(());
    })
    .unwrap();
    owner.next();
    drop(owner);
    assert_eq!(log.take(), ["a", "b"]);
}

#[test]
fn a_caught_unwind_is_raised_again() {
    let caught = Rc::new(Cell::new(0));
    let count = caught.clone();
    let mut fiber = suspended(move |out| {
        for _ in 0..3 {
            assert!(catch_unwind(AssertUnwindSafe(|| out.suspend(()))).unwrap_err().is::<Cancelled>());
            count.set(count.get() + 1);
        }
    });
    assert!(fiber.cancel());
    assert_eq!(caught.get(), 3);
}

#[test]
fn what_a_cancelled_fiber_yields_and_returns_is_dropped() {
    let log = Log::default();
    let inner = log.clone();
    let mut fiber = Fiber::new(move |out, ()| {
        assert!(out.try_suspend(None).is_err());
        assert!(out.try_suspend(Some(inner.at_drop("yielded"))).is_err());
        inner.at_drop("returned")
    })
    .unwrap();
    fiber.resume(());
    drop(fiber);
    assert_eq!(log.take(), ["yielded", "returned"]);
}

#[test]
fn another_panic_reaches_whoever_cancels() {
    let fiber = suspended(|out| out.try_suspend(()).unwrap_or_else(|_| std::panic::panic_any(7)));
    assert_eq!(catch_unwind(AssertUnwindSafe(|| drop(fiber))).unwrap_err().downcast_ref(), Some(&7));
}

#[test]
fn a_panic_can_drop_a_fiber() {
    let log = Log::default();
    let held = log.at_drop("unwound");
    let panic = catch_unwind(AssertUnwindSafe(|| {
        let _fiber = suspended(move |out| (held, out.suspend(())).1);
        std::panic::panic_any(7)
    }));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    assert_eq!(log.take(), ["unwound"]);
    assert!(!std::thread::panicking());
}

#[test]
fn a_destructor_can_try_to_suspend() {
    let mut fiber = suspended(|out| {
        let _flush = AtDrop(|| assert!(out.try_suspend(()).is_err()));
        out.suspend(());
    });
    assert!(fiber.cancel() && !std::thread::panicking());
}

#[test]
fn a_destructor_that_suspends_while_cancelled_aborts() {
    let child = in_child(|| drop(suspended(|out| (AtDrop(|| out.suspend(())), out.suspend(())).1)));
    assert_aborts(child, "panic in a destructor");
}

#[test]
fn cancellation_passes_through_inner_fibers() {
    let log = Log::default();
    let inner = log.clone();
    drop(suspended(move |outer| {
        let _outer = inner.at_drop("outer");
        scope(|scope| scope.fiber(|_: &Plain, ()| (inner.at_drop("inner"), outer.suspend(())).1).unwrap().next());
    }));
    assert_eq!(log.take(), ["inner", "outer"]);
}

/// Checks that the stack of a fiber which `lose` did not finish is neither reused nor freed.
fn assert_leaks(lose: fn(Fiber<(), *const u64, ()>)) {
    let mut fiber = Fiber::new(|out, ()| {
        let local = [0x5eed_u64; 4];
        loop {
            let _ = out.try_suspend(local.as_ptr());
        }
    })
    .unwrap();
    let local = fiber.next().unwrap();
    lose(fiber);
    drop(suspended(|out| descend(100, &mut || out.suspend(()))));
    neap_fiber::stack::release_pool();
    // SAFETY: the frame is leaked, as it must be for a scoped thread that borrows from it.
    assert_eq!(unsafe { local.read_volatile() }, 0x5eed);
}

#[test]
fn a_forgotten_fiber_keeps_its_stack() {
    assert_succeeds(in_child(|| assert_leaks(std::mem::forget)));
}

#[test]
fn a_fiber_that_ignores_cancellation_is_leaked() {
    assert_succeeds(in_child(|| assert_leaks(drop)));
}

#[test]
fn a_scope_cancels_forgotten_fibers() {
    assert_succeeds(in_child(|| {
        for panics in [false, true] {
            let log = Log::default();
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                scope(|scope| {
                    for name in ["first", "second"] {
                        let log = &log;
                        let mut fiber = scope.fiber(move |out, ()| (log.at_drop(name), out.suspend(())).1).unwrap();
                        fiber.next();
                        std::mem::forget(fiber);
                    }
                    assert!(!panics);
                });
            }));
            assert_eq!((outcome.is_err(), log.take()), (panics, vec!["second", "first"]));
        }
    }));
}

#[test]
fn a_scope_cancels_every_fiber_though_one_panics_or_makes_more() {
    assert_succeeds(in_child(|| {
        let log = Log::default();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let log = &log;
            scope(|scope| {
                let start = move |body: Box<dyn FnOnce(&Plain)>| {
                    let mut fiber = scope.fiber(|out, ()| body(out)).unwrap();
                    fiber.next();
                    std::mem::forget(fiber);
                };
                let [oldest, late] = ["oldest", "late"].map(|name| log.at_drop(name));
                start(Box::new(|out| (oldest, out.suspend(())).1));
                let mut troubled = scope
                    .fiber(move |out: &Plain, ()| {
                        let _ = out.try_suspend(());
                        start(Box::new(|out| (late, out.suspend(())).1));
                        std::panic::panic_any(7)
                    })
                    .unwrap();
                troubled.next();
                std::mem::forget(troubled);
            });
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&7));
        assert_eq!(log.take(), ["late", "oldest"]);
    }));
}

#[test]
fn a_scoped_fiber_that_ignores_cancellation_aborts() {
    let stubborn = |out: &Plain, ()| loop {
        let _ = out.try_suspend(());
    };
    let child = in_child(|| scope(|scope| scope.fiber(stubborn).unwrap().next().unwrap()));
    assert_aborts(child, "could not be cancelled");
}

/// Cargo builds tests only with unwinding, so this one builds a program of its own.
#[test]
fn with_panic_abort() {
    let (source, folder) = (env!("CARGO_MANIFEST_DIR"), concat!(env!("CARGO_TARGET_TMPDIR"), "/panic-abort"));
    let manifest = format!(
        "package = {{ name = 'panic-abort', edition = '2024' }}
        bin = [{{ name = 'panic-abort', path = '{source}/tests/programs/panic_abort.rs' }}]
        dependencies.neap-fiber = {{ path = '{source}', default-features = false }}
        profile.dev = {{ panic = 'abort', debug = false }}
        [workspace]"
    );
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(format!("{folder}/Cargo.toml"), manifest).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--offline", "--target-dir", "target"]).current_dir(folder);
    assert_aborts(cargo.output().unwrap(), "scoped fiber 'borrower' could not be cancelled");
}
