//! Each of these uses up something that belongs to the whole process, so each runs in a child.

use crate::support::*;
use neap_fiber::stack::{Fixed, Stack};
use neap_fiber::{Fiber, StackError};

fn first_error() -> StackError {
    let mut held = Vec::with_capacity(100_000);
    let error = loop {
        match Fiber::new(|out, ()| out.suspend(())) {
            Ok(fiber) => held.push(fiber),
            Err(error) => break error,
        }
    };
    held.into_iter().for_each(|fiber| assert_eq!(fiber.count(), 1));
    assert!(Fixed::new().is_ok(), "the process recovers");
    error
}

macro_rules! limit_to {
    ($resource:expr, $bytes:expr) => {{
        let limit = libc::rlimit { rlim_cur: $bytes as u64, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: this only reads `limit`.
        assert_eq!(unsafe { libc::setrlimit($resource, &limit) }, 0);
    }};
}

#[test]
fn process_address_space_runs_out() {
    assert_succeeds(in_child(|| {
        limit_to!(libc::RLIMIT_AS, status("VmSize:") + (200 << 20));
        assert!(first_error().to_string().contains("RLIMIT_AS"));
    }));
}

#[test]
fn process_data_runs_out() {
    assert_succeeds(in_child(|| {
        limit_to!(libc::RLIMIT_DATA, status("VmData:") + (200 << 20));
        assert!(first_error().to_string().contains("RLIMIT_DATA"));
    }));
}

#[test]
fn process_mappings_run_out() {
    let most: usize = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap().trim().parse().unwrap();
    if most > 2_000_000 {
        return eprintln!("skipped: vm.max_map_count is too high to reach");
    }
    assert_succeeds(in_child(|| {
        let _warm = Fixed::new().unwrap();
        // Neighbours that differ in protection cannot merge.
        let map = |protection| {
            // SAFETY: a new mapping overlaps nothing.
            unsafe { libc::mmap(std::ptr::null_mut(), 1, protection, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) }
        };
        while map(libc::PROT_NONE) != libc::MAP_FAILED && map(libc::PROT_READ) != libc::MAP_FAILED {}
        let error = Fixed::with_size(1 << 20).err();
        assert_eq!(error, Some(StackError::Mappings(most as u64)));
        assert!(error.unwrap().to_string().contains("vm.max_map_count"));
    }));
}

#[test]
#[ignore = "needs 5 GiB and Linux 6.13"]
fn a_million_guarded_fibers_are_alive_at_once() {
    let child = in_child(|| {
        let mut fibers = Vec::new();
        for number in 0..1_000_000 {
            let stack = Fixed::new().unwrap();
            let guard = stack.bounds().limit - 1;
            // SAFETY: the kernel checks the address, and changes nothing.
            unsafe { libc::syscall(libc::SYS_faccessat, libc::AT_FDCWD, guard, libc::F_OK) };
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EFAULT));
            let mut fiber = Fiber::with_stack(stack, move |out, first: u64| first + out.suspend(()) + number).unwrap();
            fiber.resume(1);
            fibers.push(fiber);
        }
        assert!(std::fs::read_to_string("/proc/self/maps").unwrap().lines().count() < 2000);
        for (mut fiber, number) in fibers.into_iter().zip(0..) {
            assert_eq!(fiber.resume(2).returned(), Some(number + 3));
        }
    });
    assert_succeeds(child);
}
