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
        Ok(Executable { memory: memory.make_exec().or(Err(Refusal::NoExecutableMemory))?, start, len: code.len() })
    }

    pub fn address(&self) -> usize {
        self.memory[self.start..].as_ptr() as usize
    }
}
