//! Checks H2 and S2 between steps, for the stress mode.
//!
//! Tracing an object again must mark nothing. So the checker uses the collector's own knowledge of each kind, and
//! finds missing barriers, but not a field that tracing forgets.

use super::{Gc, Header, Heap, Kind};
use crate::function::Upvalue;
use crate::table::Table;
use crate::thread::Thread;
use std::collections::HashSet;

/// One check goes through the whole heap, so there is one in every `size / this` steps.
const BYTES_PER_STEP: usize = 2048;

impl Heap {
    pub(super) fn check_now_and_then(&mut self) {
        self.unchecked_steps += 1;
        if self.is_marking() && self.unchecked_steps * BYTES_PER_STEP >= self.bytes_in_use() {
            self.check_marking();
        }
    }

    /// # Panics
    /// If an object that counts as traced points at an unmarked one.
    pub(super) fn check_marking(&mut self) {
        self.unchecked_steps = 0;
        let tables = self.weak.unsettled().chain(self.partly_traced.iter().map(|partly| partly.table));
        let waiting: HashSet<usize> =
            self.gray.iter().copied().chain(tables.map(Gc::header)).map(Gc::address).collect();
        let (live, gray) = (self.pacing.live, self.gray.len());
        for object in self.marked_objects() {
            let is_waiting = waiting.contains(&object.address());
            match object.kind {
                // SAFETY: the kind was just tested.
                Kind::Thread => unsafe { object.cast::<Thread>() }.mark_traced_part(self, is_waiting),
                _ if is_waiting => {}
                Kind::String => {}
                // SAFETY: the kind was just tested. An open one's value is its thread's to answer for.
                Kind::Upvalue if unsafe { object.cast::<Upvalue>() }.is_open() => {}
                // SAFETY: the kind was just tested.
                Kind::Table => self.retrace_table(unsafe { object.cast() }),
                _ => _ = self.trace_small(object),
            }
            let (kind, stage) = (object.kind, self.stage);
            assert!(self.pacing.live == live, "H2 broken while {stage:?}: a traced {kind:?} holds an unmarked String");
            if let Some(Header { kind: found, .. }) = self.gray.get(gray).map(|found| &**found) {
                panic!("H2 broken while {stage:?}: a traced {kind:?} holds an unmarked {found:?}");
            }
        }
    }

    /// A weak table that is not waiting to be cleared holds only marked objects, like any other.
    fn retrace_table(&mut self, table: Gc<Table>) {
        self.mark(table.shape.get());
        self.mark_optional(table.metatable.get());
        let is_shaped = table.dictionary().is_none();
        table.for_each_slot_in(0, usize::MAX, |key, slot| {
            // The shape answers for its keys, and so does one that a dictionary has just been made from.
            if !is_shaped && (self.gray.is_empty() || key.as_string().is_none()) {
                self.mark_value(key);
            }
            self.mark_value(slot.get());
        });
    }
}
