//! The command's allocator: mimalloc, with huge pages for all but the start of the heap.
//!
//! Left alone, it would ask for huge pages from the first byte, and clearing those would slow every short run.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Has an effect only before the first allocation. If it fails, mimalloc reserves memory as it otherwise would.
#[cfg(target_os = "linux")]
pub fn reserve_first_arena() {
    use mimalloc::sys::{mi_arena_area, mi_option_allow_thp, mi_option_get, mi_option_set, mi_reserve_os_memory_ex};
    /// Address space only, and what mimalloc itself would take.
    const ARENA_BYTES: usize = 1 << 30;
    /// Each size class has a block of its own, so even a small heap is spread thinly over this much.
    const SMALL_PAGE_BYTES: usize = 16 << 20;

    let (mut arena, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: no other thread reads the option yet, `arena` is used only once it has been set, and the advice, which
    // changes no contents, stays inside the arena.
    unsafe {
        let allows_huge_pages = mi_option_get(mi_option_allow_thp);
        mi_option_set(mi_option_allow_thp, 0);
        let status = mi_reserve_os_memory_ex(ARENA_BYTES, true, false, false, &raw mut arena);
        mi_option_set(mi_option_allow_thp, allows_huge_pages);
        if status == 0 && allows_huge_pages != 0 {
            let start = mi_arena_area(arena, &raw mut bytes);
            libc::madvise(start.byte_add(SMALL_PAGE_BYTES), bytes - SMALL_PAGE_BYTES, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn reserve_first_arena() {}
