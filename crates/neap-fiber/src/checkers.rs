//! Tells AddressSanitizer and Valgrind about our stacks, which they would otherwise take for memory errors.

use crate::arch::valgrind_request;

const VALGRIND_REGISTER_STACK: usize = 0x1501;
const VALGRIND_DEREGISTER_STACK: usize = 0x1502;

#[cfg(target_os = "linux")]
pub(crate) fn under_valgrind() -> bool {
    const RUNNING_ON_VALGRIND: usize = 0x1001;
    valgrind_request(&[RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0
}

/// Returns the number to give to [`deregister_stack`].
pub(crate) fn register_stack(limit: usize, top: usize) -> usize {
    valgrind_request(&[VALGRIND_REGISTER_STACK, limit, top, 0, 0, 0])
}

pub(crate) fn deregister_stack(number: usize) {
    valgrind_request(&[VALGRIND_DEREGISTER_STACK, number, 0, 0, 0, 0]);
}

/// Clears the marks that AddressSanitizer keeps between the variables of frames that will be copied or never return.
#[inline(always)]
#[cfg_attr(not(asan), expect(unused_variables))]
pub(crate) fn forget_frames(sp: usize, top: usize) {
    #[cfg(asan)]
    // SAFETY: this changes only the sanitizer's own records.
    unsafe {
        asan::__asan_unpoison_memory_region(sp, top - sp);
    }
}

#[cfg(asan)]
pub(crate) mod asan {
    unsafe extern "C" {
        pub fn __sanitizer_start_switch_fiber(save_fake_stack: *mut usize, limit: usize, size: usize);
        pub fn __sanitizer_finish_switch_fiber(fake_stack: usize, old_limit: *mut usize, old_size: *mut usize);
        pub fn __asan_unpoison_memory_region(start: usize, size: usize);
    }
}
