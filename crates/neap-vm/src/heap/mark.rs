//! Finds the live objects, a bounded amount at a time.

use super::ephemerons::{AWAITED, WORK_PER_VALUE};
use super::{Gc, Header, Heap, Kind, prefetch};
use crate::function::{Closure, NativeClosure, Proto, Upvalue};
use crate::scheduler::{Channel, Segment, Task};
use crate::shape::Shape;
use crate::string::Str;
use crate::table::{self, Table};
use crate::thread::{Thread, flag};
use crate::userdata::Userdata;
use crate::value::{Slot, Value};

/// Values of one table that are traced without a pause.
const TABLE_PIECE: usize = 256;
/// The objects of a long array are marked so quickly that they must be fetched this far ahead.
const ITEMS_AHEAD: usize = 64;

#[derive(Clone, Copy)]
pub struct PartlyTraced {
    pub table: Gc<Table>,
    /// How many places have been traced, in its array and in its dictionary.
    done: usize,
    has_vacated_keys: bool,
}

/// Objects that are on their way into the cache, and will be marked once they are there.
#[derive(Default)]
struct Fetching {
    ring: [Option<Gc<Header>>; 16],
    next: usize,
    is_occupied: bool,
}

impl Heap {
    /// For the values of tables, which make up most of a large heap.
    #[inline(always)]
    fn mark_values_soon(&mut self, fetching: &mut Fetching, first: Slot, count: usize) {
        for value in first.values(count) {
            self.mark_soon(fetching, value);
        }
    }

    #[inline(always)]
    fn mark_soon(&mut self, fetching: &mut Fetching, value: Value) {
        let Some(object) = value.as_object() else { return };
        prefetch(object.address());
        prefetch(object.address() + size_of::<Table>() + size_of::<Value>());
        let Fetching { ring, next, is_occupied } = fetching;
        (*next, *is_occupied) = ((*next + 1) % ring.len(), true);
        let oldest = ring[*next].replace(object);
        self.mark_optional(oldest);
    }

    /// False if there were none.
    #[inline(never)]
    fn mark_fetched(&mut self, fetching: &mut Fetching) -> bool {
        let is_occupied = std::mem::take(&mut fetching.is_occupied);
        if is_occupied {
            std::mem::take(&mut fetching.ring).into_iter().flatten().for_each(|object| self.mark(object));
        }
        is_occupied
    }

    /// Marks an object that the caller will trace. False if it was marked already.
    #[inline(always)]
    pub fn claim<T>(&mut self, object: Gc<T>) -> bool {
        let is_new = !self.is_marked(object);
        if is_new {
            object.header().mark.set(self.marked);
        }
        is_new
    }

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
        self.set_mark(object);
        if object.kind == Kind::String {
            // SAFETY: the kind was just tested.
            let bytes = unsafe { object.cast::<Str>() }.trace(self);
            self.pacing.live += bytes;
        } else {
            self.gray.push(object);
        }
    }

    #[inline(always)]
    fn set_mark(&mut self, object: Gc<Header>) {
        if object.mark.replace(self.marked) == AWAITED {
            self.ephemerons.note_reached(object);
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
            self.requeue_touched(thread);
        }
    }

    #[cold]
    #[inline(never)]
    fn requeue_touched(&mut self, thread: Gc<Thread>) {
        self.requeue(thread);
        // Tasks that switch without allocating must not outrun the collector.
        self.note_work(size_of::<Thread>());
    }

    #[cold]
    pub fn requeue(&mut self, thread: Gc<Thread>) {
        thread.set(flag::QUEUED_FOR_TRACING, true);
        self.set_mark(thread.header());
        self.gray.push(thread.header());
    }

    /// Keeps H2 for a table whose values are about to change places.
    #[inline(always)]
    pub fn before_reordering(&mut self, table: Gc<Table>) {
        if self.is_marking() {
            self.start_table_again(table);
        }
    }

    /// Reordering takes as long as tracing, so this at most doubles the work.
    #[cold]
    fn start_table_again(&mut self, table: Gc<Table>) {
        self.weak.before_reordering(table);
        if table.has(table::flag::PARTLY_TRACED) {
            self.partly_traced.iter_mut().filter(|partly| partly.table == table).for_each(|partly| partly.done = 0);
        }
    }

    /// Traces until `work` bytes are used up, and tells whether nothing is left.
    pub(super) fn trace_gray(&mut self, work: &mut isize) -> bool {
        // The running stack is traced again in every step, and must leave time for the rest.
        let (mut left, most_per_stack) = (*work, (*work as usize / 2).max(1));
        let fetching = &mut Fetching::default();
        let is_done = loop {
            if left <= 0 {
                break false;
            }
            let done = match self.gray.pop() {
                Some(object) => match object.kind {
                    // SAFETY: the kind was just tested.
                    Kind::Table => self.trace_table(fetching, unsafe { object.cast() }),
                    Kind::Thread => {
                        // SAFETY: the kind was just tested.
                        let (done, newly_live) = unsafe { object.cast::<Thread>() }.trace(self);
                        self.pacing.live += newly_live;
                        done.min(most_per_stack)
                    }
                    _ => {
                        let bytes = self.trace_small(object);
                        self.pacing.live += bytes;
                        bytes.min(most_per_stack)
                    }
                },
                None if self.mark_fetched(fetching) => 0,
                None => match self.find_more(fetching) {
                    Some(done) => done,
                    None => break true,
                },
            };
            left -= done as isize;
        };
        self.mark_fetched(fetching);
        *work = left;
        is_done
    }

    /// Marks a little of whatever is gone through in pieces, and gives the work. `None` if nothing is left.
    #[inline(never)]
    fn find_more(&mut self, fetching: &mut Fetching) -> Option<usize> {
        if let Some(partly) = self.partly_traced.pop() {
            self.trace_piece(fetching, partly);
            return Some(2 * TABLE_PIECE * size_of::<Value>());
        }
        if let Some(task) = self.tasks.next_to_mark() {
            self.mark(task);
        } else if let Some(object) = self.finalizers.next_to_mark() {
            self.mark_value(object);
        } else if let Some(value) = self.ephemerons.next_released() {
            self.mark(value);
            return Some(WORK_PER_VALUE);
        } else {
            return self.scan_weak();
        }
        Some(2 * size_of::<Value>())
    }

    /// Marks what an object that is traced in one piece points at, and gives its size.
    #[inline(always)]
    pub(super) fn trace_small(&mut self, object: Gc<Header>) -> usize {
        // SAFETY: each cast is to the kind just tested.
        unsafe {
            match object.kind {
                Kind::Closure => object.cast::<Closure>().trace(self),
                Kind::NativeClosure => object.cast::<NativeClosure>().trace(self),
                Kind::Upvalue => object.cast::<Upvalue>().trace(self),
                Kind::Shape => object.cast::<Shape>().trace(self),
                Kind::Proto => object.cast::<Proto>().trace(self),
                Kind::Userdata => object.cast::<Userdata>().trace(self),
                Kind::Task => object.cast::<Task>().trace(self),
                Kind::Channel => object.cast::<Channel>().trace(self),
                Kind::Segment => object.cast::<Segment>().trace(self),
                Kind::String | Kind::Free | Kind::Table | Kind::Thread => {
                    unreachable!("{:?} is not small", object.kind)
                }
            }
        }
    }

    #[inline(always)]
    fn trace_table(&mut self, fetching: &mut Fetching, table: Gc<Table>) -> usize {
        let bytes = table.size();
        self.pacing.live += bytes;
        self.mark(table.shape.get());
        if let Some(metatable) = table.metatable.get() {
            self.mark(metatable);
            if self.defer_if_weak(table, metatable) {
                return size_of::<Table>();
            }
        }
        if table.has(table::flag::DICTIONARY) || table.capacity() > TABLE_PIECE {
            self.trace_piece(fetching, PartlyTraced { table, done: 0, has_vacated_keys: false });
            return bytes.min(2 * TABLE_PIECE * size_of::<Value>());
        }
        self.mark_values_soon(fetching, table.array.get(), table.capacity());
        self.mark_values_soon(fetching, table.fields.get(), table.shape.get().len());
        bytes
    }

    /// What a piece points at is traced before the next piece, which keeps the gray stack short.
    #[inline(never)]
    fn trace_piece(&mut self, fetching: &mut Fetching, partly: PartlyTraced) {
        let PartlyTraced { table, done: from, mut has_vacated_keys } = partly;
        let (to, mut places) = (from + TABLE_PIECE, table.capacity());
        let item = |index: usize| table.array.get().at(index);
        for index in from..places.min(to) {
            prefetch(item(index + TABLE_PIECE).pointer().addr());
            if item(index).get().as_object().is_some() {
                prefetch(item((index + ITEMS_AHEAD).min(places - 1)).get().bits() as usize);
                self.mark_soon(fetching, item(index).get());
            }
        }
        if let Some(dictionary) = table.dictionary() {
            places = places.max(dictionary.used());
            for entry in dictionary.entries(from, to) {
                if entry.value().get().is_nil() {
                    has_vacated_keys |= self.trace_vacated_key(entry.key());
                } else {
                    self.mark_soon(fetching, entry.key());
                    self.mark_soon(fetching, entry.value().get());
                }
            }
        } else if from == 0 {
            self.mark_values_soon(fetching, table.fields.get(), table.shape.get().len());
        }
        table.set_flag(table::flag::PARTLY_TRACED, places > to);
        if places > to {
            self.partly_traced.push(PartlyTraced { table, done: to, has_vacated_keys });
        } else if has_vacated_keys {
            self.note_vacated_keys(table);
        }
    }
}
