//! Traces a stack from its top, a piece at a time, down to the first link that bears the stamp (S2).
//!
//! Where a piece ends short of that, it leaves a cursor. The thread may run before the next piece, so every trace
//! starts from the top again: the cursors that still hold are those at or below the first stamp that it meets.

use super::{Thread, flag};
use crate::frame::{Caller, TAIL_CALLED};
use crate::function::Upvalue;
use crate::heap::{Gc, Heap};
use crate::value::{Slot, Value};

/// Slots after which a piece ends, at the bottom of a frame.
const PIECE: usize = 512;

#[derive(Clone, Copy)]
pub struct Cursor {
    /// The base of the lowest frame that has been traced, as an index.
    base: usize,
    /// The first open upvalue below that frame.
    upvalue: Option<Gc<Upvalue>>,
}

/// The slots of a closing frame that a cycle has traced, as indices (S3).
#[derive(Clone, Copy, Default)]
pub struct Closing {
    cycle: u64,
    base: u32,
    end: u32,
}

/// Why a piece ended.
#[derive(PartialEq)]
enum End {
    Root,
    Stamp,
    Length,
}

fn is_stamped(base: Slot, heap: &Heap) -> bool {
    base.link().marks() & !TAIL_CALLED == heap.stamp()
}

impl Gc<Thread> {
    /// Gives the bytes that it went through, and those that this cycle has not counted yet.
    pub fn trace(self, heap: &mut Heap) -> (usize, usize) {
        let bytes = |slots: usize| size_of::<Thread>() + slots * size_of::<Value>();
        self.set(flag::QUEUED_FOR_TRACING, false);
        heap.mark_optional(self.parent.get());
        if let Some(rare) = self.rare.get() {
            [rare.error.get(), rare.hook.function.get()].into_iter().flatten().for_each(|value| heap.mark_value(value));
        }
        if self.size() == 0 {
            return (bytes(0), bytes(0) + self.owned_bytes());
        }
        self.shrink(heap);
        let (top, slack) = (self.top(), self.end().above(self.top()));
        top.clear_range(0, slack);
        let (mut end, mut slots) = self.trace_piece(heap, self.base(), top, self.open_upvalues.get());
        if end == End::Stamp
            && let Some(cursor) = self.rare.get().and_then(|rare| rare.cursors.borrow_mut().pop())
        {
            let above = self.stack.get().at(cursor.base);
            let piece = self.trace_piece(heap, above.below(above.link().distance()), above.callee(), cursor.upvalue);
            (end, slots) = (piece.0, slots + piece.1);
        }
        if self.has_cursors() {
            heap.requeue(self);
        }
        (bytes(slots + slack), if end == End::Root { bytes(self.room()) + self.owned_bytes() } else { 0 })
    }

    fn has_cursors(self) -> bool {
        self.rare.get().is_some_and(|rare| !rare.cursors.borrow().is_empty())
    }

    /// From `top` down, starting with the frame at `base`. Also tells how many slots that was.
    #[inline(always)]
    fn trace_piece(self, heap: &mut Heap, mut base: Slot, top: Slot, mut upvalue: Option<Gc<Upvalue>>) -> (End, usize) {
        let mut frame_top = top;
        let end = loop {
            if is_stamped(base, heap) {
                break End::Stamp;
            }
            let link = base.link();
            base.set_marks(link.marks() & TAIL_CALLED | heap.stamp());
            if link.caller() == Caller::Root {
                break End::Root;
            }
            if top.above(base.callee()) >= PIECE {
                break End::Length;
            }
            (frame_top, base) = (base.callee(), base.below(link.distance()));
        };
        let from = base.callee();
        let untraced = if frame_top.above(from) > PIECE { self.enter_large_frame(heap, base, frame_top) } else { from };
        heap.mark_values(untraced, top.above(untraced));
        while let Some(open) = upvalue.filter(|open| open.slot.get() >= from) {
            heap.mark(open);
            upvalue = open.next.get();
        }
        if end == End::Length || self.has_cursors() {
            self.move_cursors(Cursor { base: self.index_of(base), upvalue }, &end);
        }
        (end, top.above(untraced))
    }

    /// Gives the slot from which the caller must trace the frame.
    #[cold]
    fn enter_large_frame(self, heap: &Heap, base: Slot, top: Slot) -> Slot {
        if !crate::error::is_closing(base) {
            return base.callee();
        }
        let [index, end] = [base, top].map(|slot| self.index_of(slot) as u32);
        let traced = self.rare().closing.replace(Closing { cycle: heap.pacing.cycles, base: index, end });
        let is_same = traced.cycle == heap.pacing.cycles && traced.base == index;
        if is_same { self.stack.get().at(traced.end.clamp(index, end) as usize) } else { base.callee() }
    }

    /// Slots of a closing frame, from this one up, are about to change (S3).
    pub fn retrace_closing(self, from: Slot) {
        self.rare().closing.update(|traced| Closing { end: traced.end.min(self.index_of(from) as u32), ..traced });
    }

    #[cold]
    fn move_cursors(self, reached: Cursor, end: &End) {
        let mut cursors = self.rare().cursors.borrow_mut();
        let first_stale = reached.base + usize::from(*end == End::Stamp);
        while cursors.pop_if(|cursor| cursor.base >= first_stale).is_some() {}
        if *end == End::Length {
            cursors.push(reached);
        }
    }

    /// Marks whatever H2 and S2 say has been marked already, for the checker.
    pub fn mark_traced_part(self, heap: &mut Heap, is_gray: bool) {
        if self.size() == 0 || self.has_cursors() {
            return;
        }
        let mut top = self.end();
        if is_gray {
            let below =
                |base: &Slot| (base.link().caller() != Caller::Root).then(|| base.below(base.link().distance()));
            let stamped = std::iter::successors(Some(self.base()), below).find(|base| is_stamped(*base, heap));
            top = stamped.map_or(self.stack.get(), Slot::callee);
        }
        heap.mark_values(self.stack.get(), self.index_of(top));
        self.open().filter(|upvalue| upvalue.slot.get() < top).for_each(|upvalue| heap.mark(upvalue));
    }
}
