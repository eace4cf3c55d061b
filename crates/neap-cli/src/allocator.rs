//! The command's allocator: mimalloc, without huge pages.
//!
//! The first touch of a huge page stalls every task, for up to 5 ms in a virtual machine whose host has to supply it.
//! There a million tasks also take over twice as long to spawn on huge pages as on small ones.

/// AddressSanitizer sees only the system's.
#[cfg_attr(not(address_sanitizer), global_allocator)]
#[cfg_attr(address_sanitizer, expect(dead_code))]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Must come before the first allocation.
pub fn refuse_huge_pages() {
    // SAFETY: no other thread reads the option yet.
    unsafe { mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_allow_thp, 0) }
}

/// The command leaves its heap to the system at exit, and a script may ask for any size. Tests start it with an empty
/// environment.
// SAFETY: the sanitizer's own definition is weak.
#[cfg(address_sanitizer)]
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"detect_leaks=0:allocator_may_return_null=1".as_ptr()
}
