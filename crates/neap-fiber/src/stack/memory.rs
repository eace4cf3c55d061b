//! The system calls behind stacks: mappings, guards, and which pages are resident.

use super::{Bounds, StackError, Usage};
use libc::c_void;

/// C is often built without stack probes, and has frames of 10 KiB. Also a multiple of every page size.
pub(crate) const GUARD_SIZE: usize = 64 << 10;

pub(super) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Address space that becomes memory when it is touched.
pub(crate) struct Mapping {
    start: usize,
    length: usize,
}

impl Mapping {
    pub fn new(length: usize) -> Result<Mapping, StackError> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(StackError::last(length));
        }
        // One touch must not commit 2 MiB.
        #[cfg(target_os = "linux")]
        // SAFETY: this is only advice about our own mapping.
        unsafe {
            libc::madvise(start, length, libc::MADV_NOHUGEPAGE);
        }
        Ok(Mapping { start: start as usize, length })
    }

    pub fn start(&self) -> usize {
        self.start
    }

    /// Makes the unused `GUARD_SIZE` bytes at `offset` fault.
    pub fn install_guard(&self, offset: usize) -> Result<(), StackError> {
        assert!(offset + GUARD_SIZE <= self.length);
        let guard = (self.start + offset) as *mut c_void;
        // SAFETY: the range is in this mapping, whose owner keeps nothing there.
        if unsafe { install_guard_region(guard) || libc::mprotect(guard, GUARD_SIZE, libc::PROT_NONE) == 0 } {
            Ok(())
        } else {
            Err(StackError::last(0))
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours. At the limit on mappings this can fail, which leaks only address space.
        unsafe { libc::munmap(self.start as *mut c_void, self.length) };
    }
}

/// Marks a guard in the page tables (Linux 6.13), which unlike `mprotect` does not cost two of the process's mappings.
#[cfg(target_os = "linux")]
unsafe fn install_guard_region(guard: *mut c_void) -> bool {
    const MADV_GUARD_INSTALL: libc::c_int = 102;
    static WORKS: std::sync::OnceLock<bool> = std::sync::OnceLock::new();

    // An emulator may report success and do nothing. So, once, have the kernel read the guard as a path: that is a bad
    // address if the guard is real, and otherwise an empty string.
    let faults = || {
        // SAFETY: the kernel checks the address, and changes nothing.
        let failed = unsafe { libc::syscall(libc::SYS_faccessat, libc::AT_FDCWD, guard, libc::F_OK) } != 0;
        failed && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
    };
    // SAFETY: the caller keeps nothing in the range.
    let install = || unsafe { libc::madvise(guard, GUARD_SIZE, MADV_GUARD_INSTALL) == 0 };
    // Valgrind does not know of these guards, and would read them.
    WORKS.get() != Some(&false) && !crate::checkers::under_valgrind() && install() && *WORKS.get_or_init(faults)
}

#[cfg(not(target_os = "linux"))]
unsafe fn install_guard_region(_: *mut c_void) -> bool {
    false
}

/// Frees the whole pages from `limit`, the start of a page, up to `end`.
///
/// # Safety
/// Nothing in that range is needed.
pub(super) unsafe fn discard(limit: usize, end: usize) {
    let length = end.saturating_sub(limit) & !(page_size() - 1);
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(limit as *mut c_void, length, libc::MADV_DONTNEED) };
}

pub(super) fn usage(bounds: Bounds, sp: usize, size: usize) -> Usage {
    Usage { live: bounds.top - sp, peak: bounds.top - lowest_resident(bounds).min(sp), size }
}

/// The start of the deepest page that is in memory.
pub(super) fn lowest_resident(bounds: Bounds) -> usize {
    let (page, mut flags) = (page_size(), [0u8; 1024]);
    for start in (bounds.limit..bounds.top).step_by(flags.len() * page) {
        let pages = (bounds.top - start).div_ceil(page).min(flags.len());
        // SAFETY: `flags` has a byte for each page.
        if unsafe { libc::mincore(start as *mut c_void, pages * page, flags.as_mut_ptr().cast()) } == 0
            && let Some(index) = flags[..pages].iter().position(|flag| flag & 1 != 0)
        {
            return start + index * page;
        }
    }
    bounds.top
}
