//! An isolate's objects, and the collector that frees them: non-moving, incremental mark and lazy sweep.
//!
//! H1. Marking runs only in the outermost driver, when no native frame holds an object. Allocation may sweep, but
//!     never marks: it asks for a trap. So a `Gc` in a Rust local is valid until its holder returns.
//! H2. While marking, a marked object that has been traced points at no unmarked one. Every store into an object goes
//!     through [`Heap::barrier`]. Stacks have no barrier: one that runs is queued to be traced again instead.
//! H3. A new object is unmarked, and sits in a page that this cycle has already swept.
//!
//! The meaning of the two mark values swaps each cycle, so sweeping writes nothing to live objects.

mod mark;
mod pacing;
mod pages;
mod sweep;
mod weak;

pub use pacing::{Pacing, Phase};
pub use pages::{CELL_ALIGN, MAX_CELL};

use crate::meter::Meter;
use crate::scheduler::{Libraries, Tasks};
use crate::shape::Shapes;
use crate::string::Strings;
use crate::table::{Inherited, Table};
use crate::value::Value;
use std::alloc::Layout;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::NonNull;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Free,
    Closure,
    NativeClosure,
    Table,
    Upvalue,
    String,
    Shape,
    Proto,
    Userdata,
    Thread,
    Task,
    Channel,
    Segment,
}

/// The first two bytes of every object.
#[repr(C)]
pub struct Header {
    kind: Kind,
    mark: Cell<u8>,
}

impl Header {
    pub const fn new(kind: Kind) -> Header {
        Header { kind, mark: Cell::new(0) }
    }
}

/// A `#[repr(C)]` struct that starts with a [`Header`], and whose mutable fields are cells.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Gc<T> {
    /// # Safety
    /// A live `T` must be there.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Gc<T> {
        // SAFETY: an object is never at address zero.
        unsafe {
            std::hint::assert_unchecked(address != 0);
            Gc(NonNull::new_unchecked(address as *mut T))
        }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn header(self) -> Gc<Header> {
        Gc(self.0.cast())
    }

    /// Where the data that was allocated after the struct starts.
    #[inline(always)]
    pub fn trailing<U>(self) -> *mut U {
        self.0.as_ptr().wrapping_add(1).cast()
    }
}

impl<T> std::ops::Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: H1, and nothing takes a `&mut` to a live object.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// A mark that no object has.
const NO_BARRIER: u8 = u8::MAX;

pub struct Heap {
    pub meter: Meter,
    /// The mark of owners whose stores need the barrier: `marked` while marking.
    pub barrier_mark: u8,
    /// The mark of objects that this cycle has reached: 1 or 2.
    marked: u8,
    /// The next free cell of each size class.
    pub free: [*mut pages::FreeCell; pages::CLASSES],
    classes: [pages::Class; pages::CLASSES],
    large: pages::LargeObjects,
    pub pacing: Pacing,
    gray: Vec<Gc<Header>>,
    /// A big table, and how many of its values have been traced.
    partly_traced: Option<(Gc<Table>, usize)>,
    weak: weak::WeakTables,
    /// Objects with a `__gc`, in the order in which they got it.
    pub finalizable: Vec<Value>,
    pub to_finalize: VecDeque<Value>,
    pub tasks: Tasks,
    pub libraries: Libraries,
    pub has_refused_growth: bool,
    pub strings: Strings,
    pub shapes: Shapes,
    pub inherited: Inherited,
}

impl Heap {
    pub fn new() -> Heap {
        Heap {
            meter: Meter::default(),
            barrier_mark: NO_BARRIER,
            marked: 1,
            free: [std::ptr::null_mut(); pages::CLASSES],
            classes: [pages::Class::EMPTY; pages::CLASSES],
            large: pages::LargeObjects::default(),
            pacing: Pacing::default(),
            gray: Vec::new(),
            partly_traced: None,
            weak: weak::WeakTables::default(),
            finalizable: Vec::new(),
            to_finalize: VecDeque::new(),
            tasks: Tasks::default(),
            libraries: Libraries::default(),
            has_refused_growth: false,
            strings: Strings::default(),
            shapes: Shapes::default(),
            inherited: Inherited::default(),
        }
    }

    /// Puts `object` in the heap with `extra` bytes after it, which the caller fills.
    #[inline(always)]
    pub fn allocate<T>(&mut self, object: T, extra: usize) -> Gc<T> {
        let cell = self.allocate_cell(size_of::<T>() + extra).cast::<T>();
        // SAFETY: the cell is unused, aligned, and at least this large.
        unsafe { cell.write(object) };
        Gc(cell)
    }

    /// Memory that an object owns and frees: a stack, an array part, a dictionary.
    #[inline]
    pub fn allocate_buffer(&mut self, bytes: usize) -> *mut u8 {
        self.note_allocated(bytes);
        allocate_raw(bytes).as_ptr()
    }

    /// # Safety
    /// `buffer` came from `allocate_buffer(bytes)` and is not used again.
    #[inline]
    pub unsafe fn free_buffer(&mut self, buffer: *mut u8, bytes: usize) {
        self.note_freed(bytes);
        // SAFETY: the caller's duty.
        unsafe { std::alloc::dealloc(buffer, layout(bytes)) }
    }

    /// # Safety
    /// As for `free_buffer`.
    pub unsafe fn resize_buffer(&mut self, buffer: *mut u8, old: usize, new: usize) -> *mut u8 {
        self.note_freed(old);
        self.note_allocated(new);
        // SAFETY: the caller's duty; no buffer is empty.
        let moved = unsafe { std::alloc::realloc(buffer, layout(old), new) };
        if moved.is_null() { std::alloc::handle_alloc_error(layout(new)) } else { moved }
    }

    /// Keeps H2 after `value` is stored in `owner`.
    #[inline(always)]
    pub fn barrier<T>(&mut self, owner: Gc<T>, value: Value) {
        if self.needs_barrier(owner) {
            self.mark_stored(value);
        }
    }

    #[inline(always)]
    pub fn barrier_object<T, U>(&mut self, owner: Gc<T>, stored: Gc<U>) {
        if self.needs_barrier(owner) {
            self.mark(stored);
        }
    }

    #[inline(always)]
    pub fn needs_barrier<T>(&self, owner: Gc<T>) -> bool {
        owner.header().mark.get() == self.barrier_mark
    }

    #[cold]
    #[inline(never)]
    fn mark_stored(&mut self, value: Value) {
        self.mark_value(value);
    }

    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.barrier_mark != NO_BARRIER
    }

    #[inline(always)]
    pub fn is_marked<T>(&self, object: Gc<T>) -> bool {
        object.header().mark.get() == self.marked
    }

    /// Saves from the sweep an object that refers to nothing dead.
    #[inline(always)]
    pub fn keep<T>(&self, object: Gc<T>) {
        if !self.is_marking() {
            object.header().mark.set(self.marked);
        }
    }
}

#[inline(always)]
pub fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 8).expect("sizes are bounded by the limits on strings, tables and stacks")
}

#[inline]
pub fn allocate_raw(bytes: usize) -> NonNull<u8> {
    debug_assert!(bytes > 0);
    // SAFETY: no caller asks for zero bytes.
    NonNull::new(unsafe { std::alloc::alloc(layout(bytes)) })
        .unwrap_or_else(|| std::alloc::handle_alloc_error(layout(bytes)))
}
