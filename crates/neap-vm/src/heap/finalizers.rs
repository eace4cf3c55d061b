//! Objects with a `__gc`: finding the dead ones, a piece at a time, and queueing them.

use super::Heap;
use super::cycle::Stage;
use super::list::List;
use crate::value::Value;

/// What looking at one object counts for, in bytes of tracing.
const WORK_PER_OBJECT: isize = 96;

#[derive(Default)]
pub struct Finalizers {
    /// In the order in which they got their `__gc`. Nil where one has been taken out.
    registered: List<Value>,
    /// How many, from the first, have yet to be told from the dead.
    unsorted: usize,
    /// The gaps before `read` have been closed, which has left `kept` objects there.
    kept: usize,
    read: usize,
    /// In the order in which they are finalized, from `next` on.
    due: List<Value>,
    next: usize,
    /// Those from here on wait for the end of the cycle that found them.
    ready: usize,
    /// Those from here on have been marked in this cycle.
    marked_from: usize,
}

impl Finalizers {
    pub fn is_empty(&self) -> bool {
        self.registered.len() + self.due.len() == 0
    }

    #[inline(always)]
    pub fn has_due(&self) -> bool {
        self.next < self.ready
    }

    pub fn next_due(&mut self) -> Option<Value> {
        let object = self.has_due().then(|| self.due[self.next])?;
        self.next += 1;
        if self.next == self.due.len() {
            self.due.truncate(0);
            (self.next, self.ready, self.marked_from) = (0, 0, 0);
        }
        Some(object)
    }

    /// Makes every object due, the newest first.
    pub fn make_all_due(&mut self) {
        while let Some(object) = self.registered.pop() {
            if !object.is_nil() {
                self.due.push(object);
            }
        }
        (self.unsorted, self.kept, self.read) = (0, 0, 0);
        self.start_marking();
        self.release_due();
    }

    pub(super) fn start_marking(&mut self) {
        self.marked_from = self.due.len();
    }

    #[inline]
    pub(super) fn next_to_mark(&mut self) -> Option<Value> {
        self.marked_from = self.marked_from.checked_sub(1).filter(|index| *index >= self.next)?;
        Some(self.due[self.marked_from])
    }

    /// Every object that can be reached has been marked.
    pub(super) fn start_sorting(&mut self) {
        (self.unsorted, self.kept, self.read) = (self.registered.len(), 0, 0);
    }

    pub(super) fn release_due(&mut self) {
        self.ready = self.due.len();
    }
}

impl Heap {
    pub fn register_finalizable(&mut self, object: Value) {
        self.finalizers.registered.push(object);
        // It has missed this cycle's sorting, so it must last until the next.
        if self.is_marking() && self.stage != Stage::Tracing {
            self.mark_value(object);
        }
    }

    /// Queues the unmarked objects, and tells whether it has finished.
    pub(super) fn sort_finalizable(&mut self, work: &mut isize) -> bool {
        while self.finalizers.unsorted > 0 && *work > 0 {
            self.finalizers.unsorted -= 1;
            let index = self.finalizers.unsorted;
            if self.is_unreached(self.finalizers.registered[index]) {
                let object = std::mem::replace(&mut self.finalizers.registered[index], Value::NIL);
                self.finalizers.due.push(object);
            }
            *work -= WORK_PER_OBJECT;
        }
        let Finalizers { registered, kept, read, .. } = &mut *self.finalizers;
        while *read < registered.len() && *work > 0 {
            let object = std::mem::replace(&mut registered[*read], Value::NIL);
            registered[*kept] = object;
            (*kept, *read) = (*kept + usize::from(!object.is_nil()), *read + 1);
            *work -= WORK_PER_OBJECT / 4;
        }
        if *work <= 0 {
            return false;
        }
        registered.truncate(*kept);
        self.finalizers.start_marking();
        self.discard_surplus(|heap| &mut heap.finalizers.registered);
        self.discard_surplus(|heap| &mut heap.finalizers.due);
        true
    }
}
