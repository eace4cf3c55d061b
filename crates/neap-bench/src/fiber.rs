//! The fiber workloads, written as the peers' are.

use crate::probe::{Measure, ns_per, page_tables, resident, triangle};
use neap_fiber::stack::{Fixed, Shared, SharedStack, Stack};
use neap_fiber::{Fiber, Step};
use std::time::Instant;

pub fn switch(n: u64) -> Measure {
    let start = Instant::now();
    let mut values = Fiber::new(move |out, ()| (0..n).for_each(|i| out.suspend(i))).unwrap();
    let mut sum = 0;
    while let Step::Yielded(value) = values.resume(()) {
        sum += value;
    }
    assert_eq!(sum, triangle(n));
    (ns_per(start, n), "ns")
}

pub fn create(n: u64) -> Measure {
    let (start, mut sum) = (Instant::now(), 0);
    for i in 0..n {
        let mut fiber = Fiber::<(), (), _>::new(move |_, ()| i).unwrap();
        sum += fiber.resume(()).returned().unwrap();
    }
    assert_eq!(sum, triangle(n));
    (ns_per(start, n), "ns")
}

pub fn shared_memory(n: u64) -> Measure {
    let stack = SharedStack::new().unwrap();
    // SAFETY: the fibers in `memory` lend none of their locals.
    memory(n, || unsafe { Shared::new(&stack) })
}

pub fn own_memory(n: u64) -> Measure {
    memory(n, || Fixed::new().unwrap())
}

fn memory<S: Stack>(n: u64, stack: impl Fn() -> S) -> Measure {
    let mut fibers = Vec::with_capacity(n as usize);
    let (before, tables) = (resident(), page_tables());
    for i in 0..n {
        let mut fiber = Fiber::with_stack(stack(), move |out, ()| {
            out.suspend(());
            i
        })
        .unwrap();
        fiber.resume(());
        fibers.push(fiber);
    }
    let grown = (resident() - before) / n as f64;
    println!("held {n}; page tables {:.0} bytes each", (page_tables() - tables) / n as f64);
    let sum: u64 = fibers.iter_mut().map(|fiber| fiber.resume(()).returned().unwrap()).sum();
    assert_eq!(sum, triangle(n));
    (grown, "bytes")
}
