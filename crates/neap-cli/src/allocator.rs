//! The command's allocator: mimalloc, without huge pages.
//!
//! The first touch of a huge page stalls every task, for up to 5 ms in a virtual machine whose host has to supply it.
//! There a million tasks also take over twice as long to spawn on huge pages as on small ones.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Must come before the first allocation.
pub fn refuse_huge_pages() {
    // SAFETY: no other thread reads the option yet.
    unsafe { mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_allow_thp, 0) }
}
