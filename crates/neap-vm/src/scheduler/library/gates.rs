//! Which library each function belongs to, and the gates that keep tasks out of one.
//!
//! A gated prototype has no machine code, no heat and another number. So every call of it takes the slow way, on any
//! tier and inlined or not, and only that way needs to test for a gate.

use crate::function::Proto;
use crate::heap::{Gc, Heap};
use crate::scheduler::Task;
use crate::scheduler::wait::queue::WaitQueue;
use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

/// In `Proto::id`.
const GATED: u64 = 1 << 63;

/// What the prototypes of one chunk share.
#[derive(Default)]
pub struct Chunk {
    /// An index into [`Libraries`]. It does not change once any of them has a body.
    home: Cell<Option<u32>>,
    pub has_opted_in: Cell<bool>,
    /// Of its code and names, which any one of its prototypes may keep.
    pub bytes: Cell<usize>,
    /// The low bits of the last cycle that has counted those as live.
    pub counted_in: Cell<Option<u8>>,
}

#[derive(Default)]
pub struct Library {
    pub name: Arc<[u8]>,
    /// For one that a chunk has to itself: that chunk and those that it has loaded, less those that have been freed.
    chunks: Option<u32>,
    /// The addresses of those that have a body. Each leaves when it is freed.
    protos: HashSet<usize, foldhash::fast::FixedState>,
    pub is_gated: bool,
    /// More than one only after a cycle.
    pub holders: Vec<Gc<Task>>,
    pub waiters: WaitQueue,
}

#[derive(Default)]
pub struct Libraries {
    all: Vec<Library>,
    /// Those that were a chunk's own.
    vacant: Vec<u32>,
}

impl Gc<Proto> {
    #[inline(always)]
    pub fn is_gated(self) -> bool {
        self.id.get() & GATED != 0
    }

    /// `None` if it may be interleaved freely.
    pub fn library(self) -> Option<u32> {
        self.chunk.home.get().filter(|_| !self.chunk.has_opted_in.get())
    }

    fn set_gated(self, is_gated: bool) {
        if self.is_gated() != (is_gated && self.library().is_some()) {
            self.id.update(|id| id ^ GATED);
            self.entry.swap(&self.gated_entry);
            self.heat.set(0);
        }
    }
}

impl Library {
    pub fn set_gated(&mut self, is_gated: bool) {
        if std::mem::replace(&mut self.is_gated, is_gated) != is_gated {
            // SAFETY: none has been freed. One that is dead but not swept is still whole.
            self.protos.iter().for_each(|&address| unsafe { Gc::<Proto>::from_address(address) }.set_gated(is_gated));
        }
    }
}

fn library_name(module: &[u8]) -> &[u8] {
    module.split(|&byte| byte == b'.' || byte == b'/').next().unwrap_or(module)
}

impl Heap {
    /// The library of a module, which the first part of its name says.
    pub fn library_of_module(&mut self, module: &[u8]) -> u32 {
        self.library_named(library_name(module))
    }

    /// It lasts as long as the isolate, and counts as a part of its heap.
    pub fn library_named(&mut self, name: &[u8]) -> u32 {
        self.libraries.position(name).unwrap_or_else(|| {
            self.note_allocated(size_of::<Library>() + name.len());
            self.libraries.push(Library { name: name.into(), ..Library::default() })
        })
    }
}

impl Libraries {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&mut self, index: u32) -> &mut Library {
        &mut self.all[index as usize]
    }

    /// A new one, which no name leads to. It lasts as long as its chunks.
    pub fn own(&mut self, name: Arc<[u8]>) -> u32 {
        let Some(index) = self.vacant.pop() else {
            return self.push(Library { name, chunks: Some(0), ..Library::default() });
        };
        self.get(index).name = name;
        index
    }

    fn push(&mut self, library: Library) -> u32 {
        // Many isolates have just one.
        self.all.reserve_exact(usize::from(self.all.is_empty()));
        self.all.push(library);
        self.all.len() as u32 - 1
    }

    fn position(&self, name: &[u8]) -> Option<u32> {
        self.all.iter().position(|library| library.chunks.is_none() && *library.name == *name).map(|index| index as u32)
    }

    /// As `library_of_module`, if it has been asked before.
    pub fn find(&self, module: &[u8]) -> Option<u32> {
        self.position(library_name(module))
    }

    pub fn set_home(&mut self, chunk: &Chunk, home: Option<u32>) {
        if let Some(chunks) = home.and_then(|home| self.get(home).chunks.as_mut()) {
            *chunks += 1;
        }
        if let Some(old) = chunk.home.replace(home)
            && let Some(chunks) = &mut self.all[old as usize].chunks
        {
            *chunks -= 1;
            self.vacant.extend((*chunks == 0).then_some(old));
        }
    }

    /// It has just got its body.
    pub fn add(&mut self, proto: Gc<Proto>) {
        if let Some(library) = proto.chunk.home.get().map(|home| self.get(home)) {
            library.protos.insert(proto.address());
            proto.set_gated(library.is_gated);
        }
    }

    pub fn forget(&mut self, proto: Gc<Proto>) {
        if let Some(home) = proto.chunk.home.get() {
            self.get(home).protos.remove(&proto.address());
            if Rc::strong_count(&proto.chunk) == 1 {
                self.set_home(&proto.chunk, None);
            }
        }
    }
}
