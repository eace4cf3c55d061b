use crate::support::*;
use neap_fiber::stack::{Fixed, Segmented, Stack};
use neap_fiber::{Fiber, Suspender};
use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

type Plain = Suspender<(), ()>;

#[inline(never)]
fn recurse(depth: usize) -> usize {
    if black_box(true) { black_box(recurse(depth + 1)) } else { depth }
}

fn run<S: Stack>(stack: S, body: impl FnOnce() + 'static) {
    let mut fiber = Fiber::with_stack(stack, |_: &Plain, ()| body()).unwrap();
    fiber.set_name("diver");
    fiber.next();
}

fn overflow() {
    recurse(0);
}

/// Writes to a page of our own that forbids it.
fn fault() {
    // SAFETY: the write never happens, and the process ends.
    unsafe {
        let page = libc::mmap(ptr::null_mut(), 1, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        page.cast::<u8>().write_volatile(1);
    }
}

fn set_handler(signal: i32, handler: usize, flags: i32) {
    // SAFETY: each handler here has the signature that its flags call for.
    unsafe {
        let action = libc::sigaction { sa_sigaction: handler, sa_flags: flags, ..std::mem::zeroed() };
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

extern "C" fn exit_with_signal(signal: i32) {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(signal) }
}

on_each_stack!(overflow_names_the_fiber_and_its_size);

fn overflow_names_the_fiber_and_its_size<S: Stack>(stacks: impl Stacks<S>) {
    let message = format!("fiber 'diver' has overflowed its stack of {} KiB", stacks().size() >> 10);
    assert_aborts(in_child(|| run(stacks(), overflow)), &message);
}

#[test]
fn a_segmented_stack_overflows_at_its_limit() {
    let stack = Segmented::with_limits(32 << 10, 1 << 20).unwrap();
    let child = in_child(|| run(stack, || descend(usize::MAX, &mut || ())));
    assert_aborts(child, "fiber 'diver' has overflowed its stack of 832 KiB");
}

#[test]
fn an_unnamed_fiber_is_known_by_its_closure() {
    let inner = || Fiber::new(|_: &Plain, ()| overflow()).unwrap().for_each(drop);
    let child = in_child(|| run(Fixed::new().unwrap(), inner));
    assert_aborts(child, "fiber 'fiber::faults::an_unnamed_fiber_is_known_by_its_closure::");
}

#[test]
fn overflow_is_reported_on_a_thread_without_a_signal_stack() {
    extern "C" fn start(_: *mut libc::c_void) -> *mut libc::c_void {
        run(Fixed::new().unwrap(), overflow);
        ptr::null_mut()
    }
    // SAFETY: the thread is joined only once it has been made.
    let child = in_child(|| unsafe {
        let mut thread = std::mem::zeroed();
        assert_eq!(libc::pthread_create(&mut thread, ptr::null(), start, ptr::null_mut()), 0);
        libc::pthread_join(thread, ptr::null_mut());
    });
    assert_aborts(child, "fiber 'diver' has overflowed");
}

on_each_stack!(overflow_leaves_the_neighbour_alone);

/// As the process aborts, a handler checks the top of the stack that lies just below.
fn overflow_leaves_the_neighbour_alone<S: Stack>(stacks: impl Stacks<S>) {
    const LENGTH: usize = 8 << 10;
    static WATCHED: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn check(_: i32) {
        // SAFETY: the neighbour is still mapped.
        let bytes = unsafe { std::slice::from_raw_parts(WATCHED.load(Ordering::Relaxed) as *const u8, LENGTH) };
        exit_with_signal(if bytes.iter().all(|&byte| byte == 0xa5) { 77 } else { 78 });
    }
    let child = in_child(|| {
        let neighbour = Fixed::with_size(if S::SHARED { 1 << 20 } else { stacks().size() }).unwrap();
        let watched = neighbour.bounds().top - LENGTH;
        // SAFETY: no fiber is on the neighbour.
        unsafe { ptr::write_bytes(watched as *mut u8, 0xa5, LENGTH) };
        WATCHED.store(watched, Ordering::Relaxed);
        set_handler(libc::SIGABRT, check as *const () as usize, libc::SA_ONSTACK);
        let stack = stacks();
        assert!(stack.bounds().guard - neighbour.bounds().top < 2048, "the stacks are adjacent");
        run(stack, overflow);
    });
    assert_eq!(child.status.code(), Some(77), "{}", String::from_utf8_lossy(&child.stderr));
}

#[test]
fn the_guard_catches_a_large_frame_without_probes() {
    let stack = Fixed::new().unwrap();
    let below = (stack.bounds().limit - (60 << 10)) as *mut u8;
    // SAFETY: the write never happens, and the process ends.
    let child = in_child(|| run(stack, move || unsafe { below.write_volatile(1) }));
    assert_aborts(child, "has overflowed");
}

#[test]
fn another_fault_reaches_the_earlier_handler() {
    extern "C" fn handler(_: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: `info` is the kernel's.
        exit_with_signal(unsafe { (*info).si_signo } + 100);
    }
    let child = in_child(|| {
        set_handler(libc::SIGSEGV, handler as *const () as usize, libc::SA_SIGINFO);
        run(Fixed::new().unwrap(), fault);
    });
    assert_eq!(child.status.code(), Some(libc::SIGSEGV + 100));
}

#[test]
fn another_fault_reaches_an_earlier_plain_handler() {
    let child = in_child(|| {
        set_handler(libc::SIGSEGV, exit_with_signal as *const () as usize, 0);
        run(Fixed::new().unwrap(), fault);
    });
    assert_eq!(child.status.code(), Some(libc::SIGSEGV));
}

#[test]
fn with_no_earlier_handler_a_fault_kills() {
    let child = in_child(|| {
        set_handler(libc::SIGSEGV, libc::SIG_DFL, 0);
        run(Fixed::new().unwrap(), fault);
    });
    assert_eq!(child.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn rust_still_reports_a_threads_own_overflow() {
    let child = in_child(|| {
        run(Fixed::new().unwrap(), || ());
        overflow();
    });
    assert_aborts(child, "fatal runtime error: stack overflow");
}
