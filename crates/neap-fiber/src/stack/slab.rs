//! Cuts stacks out of large mappings, so that a million of them need few mappings and few system calls.
//!
//! ```text
//! low | guard | stack 0 | guard | stack 1 | ... | not yet used, and so not yet guarded | high
//! ```
//!
//! A slab belongs to one thread. Each slot in use holds a count on it, and it is unmapped with the last.

use super::StackError;
use super::memory::{self, GUARD_SIZE, Mapping};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::rc::{Rc, Weak};

/// A slab has about as many slots as the thread already uses, within these bounds.
const FEWEST_SLOTS: usize = 4;
const MOST_SLOTS: usize = 1024;
const MOST_BYTES: usize = 4 << 30;

struct Slab {
    mapping: Mapping,
    /// The bytes in each stack, without its guard.
    size: usize,
    slots: usize,
    /// The slots from here on have never been used.
    guarded: Cell<usize>,
    /// Guarded slots that hold no memory.
    vacant: RefCell<Vec<u16>>,
}

/// By stack size, and then by address.
type Slabs = BTreeMap<(usize, usize), Weak<Slab>>;

thread_local! {
    static WITH_ROOM: ManuallyDrop<RefCell<Slabs>> = const { ManuallyDrop::new(RefCell::new(BTreeMap::new())) };
    static SLOTS_IN_USE: Cell<usize> = const { Cell::new(0) };
}

impl Slab {
    fn with_room(size: usize) -> Result<Rc<Slab>, StackError> {
        let known = WITH_ROOM.with(|slabs| slabs.borrow().range((size, 0)..(size + 1, 0)).next()?.1.upgrade());
        if let Some(slab) = known {
            return Ok(slab);
        }
        let stride = GUARD_SIZE + size;
        let mut slots = SLOTS_IN_USE.get().clamp(FEWEST_SLOTS, MOST_SLOTS).min(MOST_BYTES.div_ceil(stride));
        let mapping = loop {
            match Mapping::new(slots * stride) {
                Err(_) if slots > 1 => slots = 1,
                outcome => break outcome?,
            }
        };
        let slab = Rc::new(Slab { mapping, size, slots, guarded: Cell::new(0), vacant: RefCell::default() });
        slab.list();
        Ok(slab)
    }

    fn is_full(&self) -> bool {
        self.guarded.get() == self.slots && self.vacant.borrow().is_empty()
    }

    fn list(self: &Rc<Slab>) {
        WITH_ROOM.with(|slabs| slabs.borrow_mut().insert((self.size, self.mapping.start()), Rc::downgrade(self)));
    }

    fn unlist(&self) {
        WITH_ROOM.with(|slabs| {
            let mut slabs = slabs.borrow_mut();
            slabs.remove(&(self.size, self.mapping.start()));
            if slabs.is_empty() {
                slabs.clear(); // frees the last node, which no destructor would
            }
        });
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        self.unlist();
    }
}

/// One guarded stack. Dropping it gives its memory back to the system.
pub(super) struct Slot {
    slab: Rc<Slab>,
    pub index: usize,
}

impl Slot {
    pub fn new(size: usize) -> Result<Slot, StackError> {
        let slab = Slab::with_room(size.next_multiple_of(memory::page_size()))?;
        let vacant = slab.vacant.borrow_mut().pop();
        let index = match vacant {
            Some(index) => usize::from(index),
            None => {
                slab.mapping.install_guard(slab.guarded.get() * (GUARD_SIZE + slab.size))?;
                slab.guarded.replace(slab.guarded.get() + 1)
            }
        };
        if slab.is_full() {
            slab.unlist();
        }
        SLOTS_IN_USE.set(SLOTS_IN_USE.get() + 1);
        Ok(Slot { slab, index })
    }

    pub fn limit(&self) -> usize {
        self.end() - self.slab.size
    }

    pub fn end(&self) -> usize {
        self.slab.mapping.start() + (self.index + 1) * (GUARD_SIZE + self.slab.size)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: the slot's owner is done with it.
        unsafe { memory::discard(self.limit(), self.end()) };
        if self.slab.is_full() {
            self.slab.list();
        }
        self.slab.vacant.borrow_mut().push(self.index as u16);
        SLOTS_IN_USE.set(SLOTS_IN_USE.get() - 1);
    }
}
