use crate::support::*;
use neap_fiber::stack::{Bounds, Fixed, Growable, Segmented, Stack, release_pool};
use neap_fiber::{Fiber, StackError, grow, remaining_stack};

const KIB: usize = 1 << 10;

/// A fiber that goes `bytes` deep and suspends, and then suspends again at its top.
fn diver<S: Stack>(stack: S, bytes: usize) -> Fiber<(), (), (), S> {
    Fiber::with_stack(stack, move |out, ()| {
        consume(bytes, &mut || out.suspend(()));
        out.suspend(());
    })
    .unwrap()
}

on_each_stack!(usage_follows_the_fiber, a_stack_can_be_used_again);

fn usage_follows_the_fiber<S: Stack>(stacks: impl Stacks<S>) {
    let mut fiber = diver(stacks(), 40 * KIB);
    assert_eq!(fiber.stack_usage().live, 0);
    fiber.next();
    assert!((40 * KIB..44 * KIB).contains(&fiber.stack_usage().live), "{:?}", fiber.stack_usage());
    fiber.next();
    let usage = fiber.stack_usage();
    assert!(usage.live < 4 * KIB && (40 * KIB..56 * KIB).contains(&usage.peak) && usage.size > usage.peak, "{usage:?}");
    fiber.trim_stack();
    assert!(fiber.stack_usage().peak <= 16 * KIB, "{:?}", fiber.stack_usage());
    assert_eq!(fiber.next(), None);
}

fn a_stack_can_be_used_again<S: Stack>(stacks: impl Stacks<S>) {
    let mut first = diver(stacks(), 10 * KIB);
    first.next();
    assert_eq!(diver(first.into_stack().unwrap(), 20 * KIB).count(), 2);
}

#[test]
fn the_pool_reuses_a_stack_with_its_memory() {
    let stack = Fixed::new().unwrap();
    let bounds = stack.bounds();
    diver(stack, 100 * KIB).count();
    let stack = Fixed::new().unwrap();
    assert_eq!(stack.bounds(), bounds);
    assert!(diver(stack, 0).stack_usage().peak > 100 * KIB);
}

#[test]
fn a_growable_stack_grows_and_is_trimmed_when_returned() {
    let stack = Growable::new().unwrap();
    let bounds = stack.bounds();
    assert_eq!(diver(stack, 4 << 20).count(), 2);
    let stack = Growable::new().unwrap();
    assert_eq!(stack.bounds(), bounds);
    assert!(diver(stack, 0).stack_usage().peak <= 128 * KIB);
}

#[test]
fn a_segmented_stack_grows_and_shrinks() {
    let mut fiber = Fiber::with_stack(Segmented::new().unwrap(), |out, ()| {
        descend(20_000, &mut || out.suspend(()));
        out.suspend(());
    })
    .unwrap();
    fiber.next();
    let deep = fiber.stack_usage().live;
    assert!(deep > 500 * KIB);
    fiber.next();
    assert!(fiber.stack_usage().live < 4 * KIB && fiber.stack_usage().peak > deep - 256 * KIB);
}

#[test]
fn a_loop_across_a_boundary_keeps_its_segment() {
    let mut fiber = Fiber::<(), (), (), _>::with_stack(Segmented::new().unwrap(), |_, ()| {
        consume(40 * KIB, &mut || {
            let idle = Fixed::new().unwrap();
            assert!(remaining_stack().unwrap() < 32 * KIB && grow(remaining_stack).unwrap() > 200 * KIB);
            // Had the segment gone back to the pool, it would now be taken here, and the next one would be `idle`.
            let _taken = Fixed::new().unwrap();
            let top = idle.bounds().top;
            drop(idle);
            grow(|| assert_eq!(Fixed::new().unwrap().bounds().top, top));
        });
    })
    .unwrap();
    fiber.next();
}

#[test]
fn sizes_are_rounded_or_refused() {
    assert_eq!([0, 100 * KIB].map(|size| Fixed::with_size(size).unwrap().size()), [16 * KIB, 128 * KIB]);
    assert_eq!(Fixed::with_size(usize::MAX).err(), Some(StackError::TooLarge(usize::MAX)));
    assert!(Segmented::with_limits(usize::MAX, 0).is_err());
}

#[test]
fn a_user_can_bring_a_stack() {
    struct LowerHalf(Fixed);
    // SAFETY: the bounds are those of a `Fixed`, with a lower top.
    unsafe impl Stack for LowerHalf {
        fn bounds(&self) -> Bounds {
            Bounds { top: self.0.bounds().limit + 128 * KIB, ..self.0.bounds() }
        }
    }
    let fiber = diver(LowerHalf(Fixed::new().unwrap()), 100 * KIB);
    assert_eq!((fiber.stack_usage().size, fiber.count()), (128 * KIB, 2));
}

#[test]
fn process_memory_goes_back_to_the_system() {
    assert_succeeds(in_child(|| {
        let fill = || {
            let mut fibers: Vec<_> = (0..600).map(|_| diver(Fixed::new().unwrap(), 200 * KIB)).collect();
            fibers.iter_mut().for_each(|fiber| assert_eq!(fiber.count(), 2));
            assert!(status("VmRSS:") > 100 << 20);
        };
        let (resident, mapped) = (status("VmRSS:"), status("VmSize:"));
        fill();
        assert!(status("VmRSS:") < resident + (34 << 20), "the pool is bounded");
        release_pool();
        assert!(status("VmRSS:") < resident + (2 << 20) && status("VmSize:") < mapped + (2 << 20));
        std::thread::spawn(fill).join().unwrap();
        assert!(status("VmRSS:") < resident + (2 << 20), "a thread frees its pool");
    }));
}
