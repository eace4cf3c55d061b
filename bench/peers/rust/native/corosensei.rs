#[path = "../common.rs"]
mod common;

use common::*;
use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult};
use std::{hint::black_box, io, time::Instant};

const STACK: usize = 64 * 1024;
const GUARD: usize = 4096;

fn main() {
    let (name, n, _) = args();
    let start = Instant::now();
    report(match name.as_str() {
        "generator" | "fiber-switch" => {
            let mut values = Coroutine::new(move |yielder, ()| (0..n).for_each(|i| yielder.suspend(i)));
            let mut sum = 0;
            while let CoroutineResult::Yield(v) = values.resume(()) {
                sum += v;
            }
            assert_eq!(sum, triangle(n));
            ns_per(start, n)
        }
        "fiber" => {
            let mut sum = 0;
            for i in 0..n {
                let stack = DefaultStack::new(STACK).unwrap();
                let mut fiber = Coroutine::<(), (), _, _>::with_stack(stack, move |_, ()| i);
                sum += fiber.resume(()).as_return().unwrap();
            }
            assert_eq!(sum, triangle(n));
            ns_per(start, n)
        }
        "fiber-pooled" => {
            let (mut stack, mut sum) = (DefaultStack::new(STACK).unwrap(), 0);
            for i in 0..n {
                let mut fiber = Coroutine::<(), (), _, _>::with_stack(black_box(stack), move |_, ()| i);
                sum += fiber.resume(()).as_return().unwrap();
                stack = fiber.into_stack();
            }
            assert_eq!(sum, triangle(n));
            ns_per(start, n)
        }
        "fiber-mem" => fiber_mem(n, || DefaultStack::new(STACK)),
        "fiber-mem-slab" => fiber_mem(n, Slab::source(n as usize)),
        _ => unsupported(),
    })
}

fn fiber_mem<S: Stack + 'static>(n: u64, mut stack: impl FnMut() -> io::Result<S>) -> Measure {
    let mut fibers = Vec::with_capacity(n as usize);
    let (before, tables) = (rss(), status("VmPTE:"));
    for i in 0..n {
        let Ok(stack) = stack().inspect_err(|why| println!("{why}")) else { break };
        let mut fiber = Coroutine::with_stack(stack, move |yielder, ()| {
            yielder.suspend(());
            i
        });
        fiber.resume(());
        fibers.push(fiber);
    }
    let held = fibers.len() as u64;
    assert!(held > 0);
    let grown = bytes_per(before, held);
    println!("held {held} of {n}; page tables {:.0} bytes each", (status("VmPTE:") - tables) / held as f64);
    let sum: u64 = fibers.iter_mut().map(|fiber| fiber.resume(()).as_return().unwrap()).sum();
    assert_eq!(sum, triangle(held));
    grown
}

/// A stack cut from one large mapping that is never unmapped. Its guard page is a guard region
/// (Linux 6.13 and later), which does not count towards `vm.max_map_count`.
struct Slab(usize);

impl Slab {
    /// Returns a source of `count` stacks.
    fn source(count: usize) -> impl FnMut() -> io::Result<Slab> {
        const MADV_GUARD_INSTALL: i32 = 102;
        let len = count * (GUARD + STACK);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a fresh anonymous mapping aliases nothing.
        let map = unsafe { libc::mmap(std::ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        assert_ne!(map, libc::MAP_FAILED);
        let mut limits = (map as usize..map as usize + len).step_by(GUARD + STACK);
        move || {
            let limit = limits.next().unwrap();
            // SAFETY: the page lies inside the mapping and is unused.
            match unsafe { libc::madvise(limit as _, GUARD, MADV_GUARD_INSTALL) } {
                0 => Ok(Slab(limit)),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }
}

// SAFETY: the range is page-aligned, stays mapped and starts with a guard page.
unsafe impl Stack for Slab {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0 + GUARD + STACK).unwrap()
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0).unwrap()
    }
}
