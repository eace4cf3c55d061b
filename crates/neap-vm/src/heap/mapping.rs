//! Memory that comes straight from the system: it starts as zeroes, and changes size without being copied.

use std::ptr::NonNull;

/// Mappings are whole multiples of this.
pub const GRAIN: usize = 2 << 20;
/// No system has larger pages than this, but for huge ones.
pub const MAX_PAGE: usize = 64 << 10;

pub use system::{drop_contents, is_address_space_capped, make_resident};

#[derive(Clone, Copy)]
pub struct Mapping {
    pub start: NonNull<u8>,
    /// A multiple of [`GRAIN`], unless it is being given back.
    pub len: usize,
}

/// Up to a quarter more, so that one which grows in small steps is seldom moved.
fn length_for(bytes: usize) -> usize {
    bytes.next_multiple_of(GRAIN.max(bytes.next_power_of_two() / 8))
}

impl Mapping {
    pub fn new(bytes: usize) -> Mapping {
        Mapping::try_new(bytes).unwrap_or_else(|| std::alloc::handle_alloc_error(super::layout(bytes)))
    }

    pub fn try_new(bytes: usize) -> Option<Mapping> {
        let len = length_for(bytes);
        Some(Mapping { start: NonNull::new(system::map(len))?, len })
    }

    /// # Safety
    /// `start` must be that of a mapping which was last asked to hold `bytes`.
    pub unsafe fn from_parts(start: NonNull<u8>, bytes: usize) -> Mapping {
        Mapping { start, len: length_for(bytes) }
    }

    /// # Safety
    /// Nothing may use the old addresses again.
    pub unsafe fn resize(self, bytes: usize) -> Mapping {
        let len = length_for(bytes);
        if len == self.len {
            return self;
        }
        // SAFETY: the caller's duty.
        Mapping { start: or_abort(unsafe { system::remap(self.start.as_ptr(), self.len, len) }, len), len }
    }

    /// Gives back about `bytes` from its end, and then what is left.
    ///
    /// # Safety
    /// Nothing may use any of it again.
    pub unsafe fn release(self, bytes: usize) -> Option<Mapping> {
        let kept = self.len.saturating_sub(bytes) & !(MAX_PAGE - 1);
        // SAFETY: the caller's duty.
        let len = unsafe { system::trim(self.start.as_ptr(), self.len, kept) };
        (len > 0).then_some(Mapping { len, ..self })
    }
}

fn or_abort(start: *mut u8, len: usize) -> NonNull<u8> {
    NonNull::new(start).unwrap_or_else(|| std::alloc::handle_alloc_error(super::layout(len)))
}

#[cfg(target_os = "linux")]
mod system {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE};
    use std::ptr::null_mut;

    /// As by `ulimit -v`. Address space is then as scarce as memory.
    pub fn is_address_space_capped() -> bool {
        [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: it fills in only that.
            unsafe { libc::getrlimit(resource, &mut limit) };
            limit.rlim_cur != libc::RLIM_INFINITY
        })
    }

    pub fn map(len: usize) -> *mut u8 {
        // SAFETY: the system picks an unused address, and the advice changes no contents.
        unsafe {
            let start = libc::mmap(null_mut(), len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if start == MAP_FAILED {
                return null_mut();
            }
            // The first touch of a huge page would be a long pause.
            libc::madvise(start, len, libc::MADV_NOHUGEPAGE);
            start.cast()
        }
    }

    pub unsafe fn remap(start: *mut u8, old: usize, new: usize) -> *mut u8 {
        // SAFETY: the caller owns the mapping.
        let moved = unsafe { libc::mremap(start.cast(), old, new, libc::MREMAP_MAYMOVE) };
        if moved == MAP_FAILED { null_mut() } else { moved.cast() }
    }

    /// Tells how much is left.
    pub unsafe fn trim(start: *mut u8, old: usize, new: usize) -> usize {
        // SAFETY: the caller owns the mapping.
        unsafe { libc::munmap(start.add(new).cast(), old - new) };
        new
    }

    /// Spares a range of the caller's a fault on each page. Only advice: Linux before 5.14 ignores it.
    pub fn make_resident(address: usize, bytes: usize) {
        // SAFETY: it changes no contents.
        unsafe {
            let before = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise((address - before) as *mut _, before + bytes, libc::MADV_POPULATE_WRITE);
        }
    }

    /// Gives back the pages that lie wholly in a range, whose addresses stay valid.
    ///
    /// # Safety
    /// The caller owns the range, and needs nothing that is in it.
    pub unsafe fn drop_contents(address: usize, bytes: usize) {
        // SAFETY: the caller's duty, and the advice covers nothing outside the range.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (start, end) = (address.next_multiple_of(page), (address + bytes) / page * page);
            libc::madvise(start as *mut _, end.saturating_sub(start), libc::MADV_DONTNEED);
        }
    }
}

/// Without `mremap`, growth may copy, and a block is freed whole.
#[cfg(not(target_os = "linux"))]
mod system {
    use crate::heap::layout;

    pub fn map(len: usize) -> *mut u8 {
        // SAFETY: no mapping is empty.
        unsafe { std::alloc::alloc_zeroed(layout(len)) }
    }

    pub unsafe fn remap(start: *mut u8, old: usize, new: usize) -> *mut u8 {
        // SAFETY: the caller owns the block, and only its new part is written.
        unsafe {
            let moved = std::alloc::realloc(start, layout(old), new);
            if !moved.is_null() && new > old {
                moved.add(old).write_bytes(0, new - old);
            }
            moved
        }
    }

    pub unsafe fn trim(start: *mut u8, old: usize, _: usize) -> usize {
        // SAFETY: the caller owns the block.
        unsafe { std::alloc::dealloc(start, layout(old)) };
        0
    }

    pub fn is_address_space_capped() -> bool {
        true
    }

    pub fn make_resident(_: usize, _: usize) {}

    pub unsafe fn drop_contents(_: usize, _: usize) {}
}
