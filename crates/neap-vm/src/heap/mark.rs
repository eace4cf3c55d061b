//! Finds the live objects, a bounded amount at a time.

use super::{Gc, Header, Heap, Kind};
use crate::function::{Closure, NativeClosure, Proto, Upvalue};
use crate::scheduler::{Channel, Segment, Task};
use crate::shape::Shape;
use crate::string::Str;
use crate::table::Table;
use crate::thread::{Thread, flag};
use crate::userdata::Userdata;
use crate::value::{Slot, Value};

/// Values of one table that are traced without a pause.
const TABLE_PIECE: usize = 1024;

impl Heap {
    #[inline(always)]
    pub fn mark_value(&mut self, value: Value) {
        if let Some(object) = value.as_object() {
            self.mark(object);
        }
    }

    #[inline(always)]
    pub fn mark_values(&mut self, first: Slot, count: usize) {
        first.values(count).for_each(|value| self.mark_value(value));
    }

    #[inline(always)]
    pub fn mark_optional<T>(&mut self, object: Option<Gc<T>>) {
        if let Some(object) = object {
            self.mark(object);
        }
    }

    #[inline(always)]
    pub fn mark<T>(&mut self, object: Gc<T>) {
        let object = object.header();
        if self.is_marked(object) {
            return;
        }
        debug_assert!(object.kind != Kind::Free, "H2 broken: a live object points at a freed one");
        object.mark.set(self.marked);
        if object.kind == Kind::String {
            // SAFETY: the kind was just tested.
            self.pacing.live += unsafe { object.cast::<Str>() }.size();
        } else {
            self.gray.push(object);
        }
    }

    /// The stamp that says that the frames under a link have been traced in this cycle.
    pub fn stamp(&self) -> u8 {
        self.marked
    }

    /// Keeps H2 for a stack that is about to run or be written.
    #[inline(always)]
    pub fn touch(&mut self, thread: Gc<Thread>) {
        if self.is_marking() && !thread.has(flag::QUEUED_FOR_TRACING) {
            self.requeue(thread);
            // Tasks that switch without allocating must not outrun the collector.
            self.note_work(size_of::<Thread>());
        }
    }

    #[cold]
    fn requeue(&mut self, thread: Gc<Thread>) {
        thread.set(flag::QUEUED_FOR_TRACING, true);
        thread.header().mark.set(self.marked);
        self.gray.push(thread.header());
    }

    /// Keeps H2 for a table whose values are about to change places.
    #[inline(always)]
    pub fn before_reordering(&mut self, table: Gc<Table>) {
        if let Some((partly, done)) = self.partly_traced
            && partly == table
        {
            self.partly_traced = None;
            self.trace_values(table, done, usize::MAX);
        }
    }

    pub(super) fn mark_own_roots(&mut self) {
        for index in 0..self.to_finalize.len() {
            self.mark_value(self.to_finalize[index]);
        }
        self.mark_optional(self.shapes.empty);
        self.mark_optional(self.shapes.dictionary);
        for index in 0..self.strings.events.len() {
            self.mark(self.strings.events[index]);
        }
    }

    /// Traces about `work` bytes, and tells whether nothing is left.
    pub(super) fn trace_gray(&mut self, work: usize) -> bool {
        let mut done = 0usize;
        while done < work {
            if let Some((table, from)) = self.partly_traced {
                let to = from + TABLE_PIECE;
                self.partly_traced = self.trace_values(table, from, to).then_some((table, to));
                done += TABLE_PIECE * size_of::<Value>();
            }
            while self.partly_traced.is_none() && done < work {
                if let Some(object) = self.gray.pop() {
                    done += self.trace(object);
                } else {
                    let Some(task) = self.tasks.next_to_mark() else { return true };
                    self.mark(task);
                    done += size_of_val(&task);
                }
            }
        }
        self.gray.is_empty() && self.partly_traced.is_none() && self.tasks.are_marked()
    }

    /// Marks what the object points at, and tells how many bytes that went through.
    #[inline(always)]
    fn trace(&mut self, object: Gc<Header>) -> usize {
        // SAFETY: each cast is to the kind just tested.
        let bytes = unsafe {
            match object.kind {
                Kind::Table => return self.trace_table(object.cast()),
                Kind::Thread => {
                    let (work, newly_live) = object.cast::<Thread>().trace(self);
                    self.pacing.live += newly_live;
                    return work;
                }
                Kind::Closure => object.cast::<Closure>().trace(self),
                Kind::NativeClosure => object.cast::<NativeClosure>().trace(self),
                Kind::Upvalue => object.cast::<Upvalue>().trace(self),
                Kind::Shape => object.cast::<Shape>().trace(self),
                Kind::Proto => object.cast::<Proto>().trace(self),
                Kind::Userdata => object.cast::<Userdata>().trace(self),
                Kind::Task => object.cast::<Task>().trace(self),
                Kind::Channel => object.cast::<Channel>().trace(self),
                Kind::Segment => object.cast::<Segment>().trace(self),
                Kind::String | Kind::Free => unreachable!("{:?} is never queued", object.kind),
            }
        };
        self.pacing.live += bytes;
        bytes
    }

    #[inline(always)]
    fn trace_table(&mut self, table: Gc<Table>) -> usize {
        let bytes = table.size();
        self.pacing.live += bytes;
        self.mark(table.shape.get());
        if let Some(metatable) = table.metatable.get() {
            self.mark(metatable);
            if self.trace_if_weak(table, metatable) {
                return bytes;
            }
        }
        if self.trace_values(table, 0, TABLE_PIECE) {
            self.partly_traced = Some((table, TABLE_PIECE));
            return TABLE_PIECE * size_of::<Value>();
        }
        bytes
    }

    /// Traces positions `from..to` of the array and of the dictionary, and tells whether either goes on.
    #[inline(always)]
    fn trace_values(&mut self, table: Gc<Table>, from: usize, to: usize) -> bool {
        let capacity = table.capacity();
        self.mark_values(table.array.get().at(from), capacity.min(to).saturating_sub(from));
        let Some(dictionary) = table.dictionary() else {
            if from == 0 {
                self.mark_values(table.fields.get(), table.shape.get().len());
            }
            return capacity > to;
        };
        let mut has_vacated_keys = false;
        for entry in dictionary.entries(from, to) {
            if entry.value().get().is_nil() {
                has_vacated_keys |= self.trace_vacated_key(entry.key());
            } else {
                self.mark_value(entry.key());
                self.mark_value(entry.value().get());
            }
        }
        if has_vacated_keys {
            self.note_vacated_keys(table);
        }
        capacity.max(dictionary.used()) > to
    }
}
