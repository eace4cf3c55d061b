use crate::support::*;
use neap_fiber::stack::{Fixed, Stack};
use neap_fiber::{Fiber, FiberFuture, Suspender, wait};
use std::backtrace::Backtrace;
use std::hint::black_box;
use std::pin::Pin;
use std::task::{Context, Waker};

macro_rules! landmarks {
    ($($name:ident),*) => {$(
        #[inline(never)]
        fn $name(work: &mut dyn FnMut()) {
            work();
            black_box(stringify!($name));
        }
    )*};
}
landmarks!(landmark_outside, landmark_middle, landmark_inside);

/// The landmarks in a backtrace, innermost first.
fn landmarks(trace: &Backtrace) -> Vec<String> {
    let text = trace.to_string();
    text.split("::landmark_").skip(1).map(|rest| rest.chars().take_while(char::is_ascii_lowercase).collect()).collect()
}

on_each_stack!(a_backtrace_crosses_into_the_resumer, a_suspended_fiber_is_traced_from_outside);

fn a_backtrace_crosses_into_the_resumer<S: Stack>(stacks: impl Stacks<S>) {
    let mut fiber = Fiber::with_stack(stacks(), |out, ()| {
        out.suspend(None);
        let mut capture = || landmark_inside(&mut || out.suspend(Some(Backtrace::force_capture())));
        landmark_middle(&mut || descend(PAST_A_SEGMENT, &mut capture));
    })
    .unwrap();
    fiber.next();
    landmark_outside(&mut || assert_eq!(landmarks(&fiber.next().unwrap().unwrap()), ["inside", "middle", "outside"]));
}

fn a_suspended_fiber_is_traced_from_outside<S: Stack>(stacks: impl Stacks<S>) {
    let body = |out: &Suspender<(), u32>, ()| {
        landmark_middle(&mut || descend(PAST_A_SEGMENT, &mut || landmark_inside(&mut || out.suspend(1))));
        out.suspend(2);
    };
    let mut fibers = [(); 2].map(|()| Fiber::with_stack(stacks(), body).unwrap());
    assert!(fibers[0].backtrace().is_none());
    fibers.iter_mut().for_each(|fiber| assert_eq!(fiber.next(), Some(1)));
    for fiber in &mut fibers {
        landmark_outside(&mut || assert_eq!(landmarks(&fiber.backtrace().unwrap()), ["inside", "middle"]));
        assert_eq!(fiber.collect::<Vec<_>>(), [2]);
        assert!(fiber.backtrace().is_none());
    }
}

#[test]
fn tracing_needs_little_of_the_fibers_stack() {
    let mut fiber = Fiber::with_stack(Fixed::with_size(16 << 10).unwrap(), |out, ()| {
        consume(neap_fiber::remaining_stack().unwrap() - if cfg!(asan) { 10_000 } else { 2500 }, &mut || {
            landmark_inside(&mut || out.suspend(()))
        });
    })
    .unwrap();
    fiber.next();
    assert_eq!(landmarks(&fiber.backtrace().unwrap()), ["inside"]);
    fiber.next();
}

#[test]
fn a_waiting_future_shows_its_inner_fibers() {
    let inner = |_: &Suspender<(), ()>, ()| landmark_inside(&mut || wait(std::future::pending()));
    let body = move || landmark_middle(&mut || Fiber::new(inner).unwrap().for_each(drop));
    let mut future = FiberFuture::new(body).unwrap();
    assert!(Pin::new(&mut future).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(landmarks(&future.backtrace().unwrap()), ["inside", "middle"]);
}

#[test]
fn a_backtrace_stops_at_frames_that_are_set_aside() {
    let stacks = shared_stacks();
    let capture = |out: &Suspender<(), Backtrace>, ()| landmark_inside(&mut || out.suspend(Backtrace::force_capture()));
    let mut inner = Fiber::with_stack(stacks(), capture).unwrap();
    let mut outer =
        Fiber::with_stack(stacks(), move |out, ()| landmark_middle(&mut || out.suspend(inner.next()))).unwrap();
    assert_eq!(landmarks(&outer.next().unwrap().unwrap()), ["inside"]);
}
