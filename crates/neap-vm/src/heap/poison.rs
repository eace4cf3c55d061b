//! Tells AddressSanitizer which cells are free. In any other build this does nothing.

pub const IS_ON: bool = cfg!(address_sanitizer);

#[cfg(address_sanitizer)]
unsafe extern "C" {
    safe fn __asan_poison_memory_region(start: *const u8, bytes: usize);
    safe fn __asan_unpoison_memory_region(start: *const u8, bytes: usize);
}

#[inline(always)]
pub fn forbid(_start: *const u8, _bytes: usize) {
    #[cfg(address_sanitizer)]
    __asan_poison_memory_region(_start, _bytes);
}

#[inline(always)]
pub fn allow(_start: *const u8, _bytes: usize) {
    #[cfg(address_sanitizer)]
    __asan_unpoison_memory_region(_start, _bytes);
}
