//! Which library each function belongs to, and the gates that keep tasks out of one.
//!
//! A gated prototype has no machine code, no heat and another number. So every call of it takes the slow way, on any
//! tier and inlined or not, and only that way needs to test for a gate.

use super::Task;
use super::wait_queue::WaitQueue;
use crate::function::Proto;
use crate::heap::Gc;
use std::cell::Cell;
use std::collections::HashSet;

/// In `Proto::id`.
const GATED: u64 = 1 << 63;

/// What the prototypes of one chunk share.
#[derive(Default)]
pub struct Chunk {
    /// An index into [`Libraries`]. It does not change once any of them has a body.
    pub home: Cell<Option<u32>>,
    pub has_opted_in: Cell<bool>,
}

#[derive(Default)]
pub struct Library {
    pub name: Box<[u8]>,
    /// The addresses of those that have a body. Each leaves when it is freed.
    protos: HashSet<usize, foldhash::fast::FixedState>,
    pub is_gated: bool,
    /// More than one only after a cycle.
    pub holders: Vec<Gc<Task>>,
    pub waiters: WaitQueue,
}

#[derive(Default)]
pub struct Libraries(Vec<Library>);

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

impl Libraries {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&mut self, index: u32) -> &mut Library {
        &mut self.0[index as usize]
    }

    /// The library of a module, which the first part of its name says.
    pub fn of_module(&mut self, module: &[u8]) -> u32 {
        self.named(library_name(module))
    }

    pub fn named(&mut self, name: &[u8]) -> u32 {
        self.0.iter().position(|library| *library.name == *name).unwrap_or_else(|| {
            self.0.push(Library { name: name.into(), ..Library::default() });
            self.0.len() - 1
        }) as u32
    }

    /// As `of_module`, if it has been asked before.
    pub fn find(&self, module: &[u8]) -> Option<u32> {
        self.0.iter().position(|library| *library.name == *library_name(module)).map(|index| index as u32)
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
        }
    }
}
