use crate::support::*;
use neap_fiber::stack::Stack;
use neap_fiber::{Fiber, Step, Suspender, scope};
use std::cell::Cell;
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

on_each_stack!(
    values_cross_both_ways,
    many_keep_their_frames,
    fibers_nest,
    panics_reach_the_resumer,
    suspends_in_qsort
);

fn values_cross_both_ways<S: Stack>(stacks: impl Stacks<S>) {
    let mut fiber = Fiber::with_stack(stacks(), |out, first: String| {
        let second = out.suspend(vec![first.len()]);
        Box::new(first + &second)
    })
    .unwrap();
    assert!(!fiber.is_suspended() && !fiber.is_done());
    assert_eq!(fiber.resume("neap ".into()), Step::Yielded(vec![5]));
    assert!(fiber.is_suspended());
    assert_eq!(*fiber.resume("tide".into()).returned().unwrap(), "neap tide");
    assert!(fiber.is_done());
}

fn many_keep_their_frames<S: Stack>(stacks: impl Stacks<S>) {
    let make = |number: usize| {
        let body = move |out: &Suspender<(), usize>, ()| {
            for round in 0..5 {
                descend((number * 37 + round * 101) % PAST_A_SEGMENT, &mut || out.suspend(number + round));
            }
        };
        Fiber::with_stack(stacks(), body).unwrap()
    };
    let mut fibers: Vec<_> = (0..50).map(make).collect();
    for round in 0..6 {
        for (number, fiber) in fibers.iter_mut().enumerate() {
            assert_eq!(fiber.next(), (round < 5).then_some(number + round));
        }
    }
}

fn fibers_nest<S: Stack>(stacks: impl Stacks<S>) {
    fn chain<S: Stack>(length: u32, stacks: impl Stacks<S>) -> Fiber<(), u32, (), S> {
        Fiber::with_stack(stacks(), move |out, ()| match length {
            0 => (0..3).for_each(|n| out.suspend(n)),
            _ => descend(3, &mut || chain(length - 1, stacks.clone()).for_each(|n| out.suspend(n + 10))),
        })
        .unwrap()
    }
    assert_eq!(chain(8, stacks).collect::<Vec<_>>(), [80, 81, 82]);
}

fn panics_reach_the_resumer<S: Stack>(stacks: impl Stacks<S>) {
    let log = Log::default();
    let held = log.at_drop("unwound");
    let mut fiber = Fiber::with_stack(stacks(), move |out, ()| {
        let _held = held;
        out.suspend(());
        descend(PAST_A_SEGMENT, &mut || std::panic::panic_any(7));
    })
    .unwrap();
    fiber.resume(());
    let panic = catch_unwind(AssertUnwindSafe(|| fiber.resume(()))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&7));
    assert_eq!(log.take(), ["unwound"]);
    assert!(fiber.is_done() && neap_fiber::remaining_stack().is_none());
}

fn suspends_in_qsort<S: Stack>(stacks: impl Stacks<S>) {
    type Asker = Suspender<i32, (u32, u32)>;
    #[repr(C)]
    struct Element(u32, *const Asker);

    unsafe extern "C" fn compare(left: *const libc::c_void, right: *const libc::c_void) -> i32 {
        // SAFETY: `qsort` passes two elements, whose suspender is that of the running fiber.
        unsafe {
            let (left, right) = (&*left.cast::<Element>(), &*right.cast::<Element>());
            (*left.1).try_suspend((left.0, right.0)).unwrap_or(0)
        }
    }
    let sorter = || {
        Fiber::with_stack(stacks(), |asker: &Asker, _| {
            let mut elements: Vec<_> = (0..100).map(|n| Element(n * 37 % 100, asker)).collect();
            // SAFETY: the count and the size are those of the vector.
            unsafe { libc::qsort(elements.as_mut_ptr().cast(), elements.len(), size_of::<Element>(), Some(compare)) };
            elements.iter().map(|element| element.0).collect::<Vec<_>>()
        })
        .unwrap()
    };

    // Two sorts take turns, and are given opposite answers.
    let (mut up, mut down) = (sorter(), sorter());
    let (mut up_step, mut down_step) = (up.resume(0), down.resume(0));
    while !up.is_done() || !down.is_done() {
        if let Step::Yielded((left, right)) = up_step {
            up_step = up.resume(left.cmp(&right) as i32);
        }
        if let Step::Yielded((left, right)) = down_step {
            down_step = down.resume(right.cmp(&left) as i32);
        }
    }
    assert_eq!(up_step, Step::Returned((0..100).collect()));
    assert_eq!(down_step, Step::Returned((0..100).rev().collect()));

    let mut abandoned = sorter();
    abandoned.resume(0);
    assert!(abandoned.cancel());
}

#[test]
fn registers_survive_a_switch() {
    fn churn(seed: u64, mut pause: impl FnMut()) -> (u64, f64) {
        let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] =
            black_box([1, 2, 3, 4, 5, 6, 7, 8].map(|n| n * seed));
        let [mut w, mut x, mut y, mut z] = black_box([1.0, 2.0, 3.0, 4.0].map(|n| n * seed as f64));
        for _ in 0..20 {
            pause();
            (a, b, c, d, e, f, g, h) = (b ^ c, c + 1, d ^ e, e + 3, f ^ g, g + 5, h ^ a, a + 7);
            (w, x, y, z) = (x + 0.5, y * 1.5, z - w, w + x);
        }
        (a ^ b ^ c ^ d ^ e ^ f ^ g ^ h, w + x + y + z)
    }
    let mut fiber = Fiber::new(|out, ()| churn(3, || out.suspend(()))).unwrap();
    assert_eq!(churn(1000, || assert_eq!(fiber.resume(()), Step::Yielded(()))), churn(1000, || ()));
    assert_eq!(fiber.resume(()), Step::Returned(churn(3, || ())));
}

#[test]
fn large_and_aligned_values_cross() {
    #[derive(Clone, Copy, PartialEq, Debug)]
    #[repr(align(256))]
    struct Aligned(u8);

    let mut small = Fiber::new(|out, first: Aligned| Aligned(out.suspend(first.0).0)).unwrap();
    assert_eq!(small.resume(Aligned(1)), Step::Yielded(1));
    assert_eq!(small.resume(Aligned(2)), Step::Returned(Aligned(2)));

    let captured = [1u8; 5000];
    let mut large = Fiber::new(move |out, first: [u8; 3000]| [out.suspend(captured)[0] + first[0]; 7000]).unwrap();
    assert_eq!(large.resume([2; 3000]), Step::Yielded(captured));
    assert_eq!(large.resume([3; 3000]), Step::Returned([5; 7000]));
}

#[test]
#[should_panic(expected = "cannot resume fiber 'brief': it is done")]
fn a_done_fiber_refuses_to_resume() {
    let mut fiber = Fiber::<(), (), ()>::new(|_, ()| ()).unwrap();
    fiber.set_name("brief");
    fiber.resume(());
    fiber.resume(());
}

#[test]
fn a_scoped_fiber_borrows() {
    let (mut numbers, total) = (vec![1, 2, 3], Cell::new(0));
    scope(|scope| {
        for number in scope.fiber(|out, ()| numbers.iter_mut().for_each(|number| out.suspend(number))).unwrap() {
            *number *= 2;
            total.set(total.get() + *number);
        }
    });
    assert_eq!((numbers, total.get()), (vec![2, 4, 6], 12));
}

#[test]
fn an_inner_fiber_suspends_an_outer_one() {
    let mut outer = Fiber::new(|outer: &Suspender<u32, &str>, _| {
        scope(|scope| {
            let middle = |_: &Suspender<(), ()>, ()| {
                let mut inner = scope.fiber(|inner, ()| inner.suspend(outer.suspend("from inside"))).unwrap();
                inner.next().unwrap() + 1
            };
            scope.fiber(middle).unwrap().resume(()).returned()
        })
    })
    .unwrap();
    assert_eq!(outer.resume(0), Step::Yielded("from inside"));
    assert_eq!(outer.resume(41), Step::Returned(Some(42)));
}
