//! Memory that holds machine code.

use memmap2::{Mmap, MmapMut};
use neap_vm::tier::Refusal;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PAGE: usize = 4096;
const CACHE_LINE: usize = 64;

/// Written, then made executable, and never both at once.
pub struct Executable {
    memory: Mmap,
    start: usize,
    pub len: usize,
}

impl Executable {
    pub fn new(code: &[u8]) -> Result<Executable, Refusal> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        // If all functions began at the start of a page, they would compete for the same few cache sets.
        let spare_lines = (code.len().next_multiple_of(PAGE) - code.len()) / CACHE_LINE;
        let start = COUNT.fetch_add(23, Relaxed) % (spare_lines + 1) * CACHE_LINE;
        let mut memory = MmapMut::map_anon(start + code.len()).or(Err(Refusal::NoExecutableMemory))?;
        memory[start..].copy_from_slice(code);
        let memory = memory.make_exec().or(Err(Refusal::NoExecutableMemory))?;
        #[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
        show_to_every_core(&memory[start..]);
        Ok(Executable { memory, start, len: code.len() })
    }

    pub fn address(&self) -> usize {
        self.memory[self.start..].as_ptr() as usize
    }
}

/// Only x86-64 keeps its instruction fetches in step with stores by itself.
#[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
fn show_to_every_core(code: &[u8]) {
    use rustix::thread::{MembarrierCommand, membarrier};
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    static CAN_INTERRUPT: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| membarrier(MembarrierCommand::RegisterPrivateExpeditedSyncCore).is_ok());
    // SAFETY: the range is mapped, and cleaning its cache lines changes nothing in it.
    unsafe { __clear_cache(code.as_ptr_range().start, code.as_ptr_range().end) };
    // Another core may still hold instructions that it fetched from an earlier mapping at this address.
    if *CAN_INTERRUPT {
        let _ = membarrier(MembarrierCommand::PrivateExpeditedSyncCore);
    }
}
