//! The variables of a thread that need closing: those that closures have captured, and those marked `<close>`.

use super::{Thread, flag};
use crate::function::Upvalue;
use crate::heap::{Gc, Heap};
use crate::value::Slot;

impl Gc<Thread> {
    pub(super) fn open(self) -> impl Iterator<Item = Gc<Upvalue>> {
        std::iter::successors(self.open_upvalues.get(), |upvalue| upvalue.next.get())
    }

    #[inline(always)]
    pub fn capture(self, heap: &mut Heap, slot: Slot) -> Gc<Upvalue> {
        let mut above = None;
        for upvalue in self.open().take_while(|upvalue| upvalue.slot.get() >= slot) {
            if upvalue.slot.get() == slot {
                return upvalue;
            }
            above = Some(upvalue);
        }
        // The sweep that this may start frees no neighbour: tracing marks all open upvalues of a live thread.
        let upvalue = heap.upvalue(slot);
        upvalue.link(above.as_ref().map_or(&self.open_upvalues, |above| &above.next));
        upvalue
    }

    #[inline(always)]
    pub fn has_open_upvalues(self, from: Slot) -> bool {
        self.open_upvalues.get().is_some_and(|upvalue| upvalue.slot.get() >= from)
    }

    #[inline(always)]
    pub fn close_upvalues(self, heap: &mut Heap, from: Slot) {
        while let Some(upvalue) = self.open_upvalues.get().filter(|upvalue| upvalue.slot.get() >= from) {
            upvalue.close(heap);
        }
    }

    pub fn push_closer(self, heap: &mut Heap, slot: Slot) {
        self.rare().closers.borrow_mut().push(self.index_of(slot) as u32);
        self.count_rare(heap);
        self.set(flag::HAS_CLOSERS, true);
    }

    /// The last variable to be closed, if it is at `from` or above.
    #[inline(always)]
    pub fn last_closer(self, from: Slot) -> Option<Slot> {
        if !self.has(flag::HAS_CLOSERS) {
            return None;
        }
        let index = *self.rare().closers.borrow().last()? as usize;
        Some(self.stack.get().at(index)).filter(|&slot| slot >= from && index < self.size())
    }

    pub fn pop_closer(self) {
        let mut closers = self.rare().closers.borrow_mut();
        closers.pop();
        self.set(flag::HAS_CLOSERS, !closers.is_empty());
    }
}
