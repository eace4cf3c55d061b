//! An isolate's objects, and the collector that frees them: non-moving, incremental mark and lazy sweep.
//!
//! H1. Marking runs only when no native frame holds an object: at a trap, or for a host while no task runs. Allocation
//!     may sweep, but never marks: it asks for a trap. So a `Gc` in a Rust local is valid until its holder returns, or
//!     calls a host function that lets the collector run.
//! H2. While marking, a marked object that has been traced points at no unmarked one. Every store into an object goes
//!     through [`Heap::barrier`]. Stacks have no barrier: one that runs is queued to be traced again instead.
//! H3. A new object is unmarked, and sits in a page that this cycle has already swept.
//!
//! The meaning of the two mark values swaps each cycle, so sweeping writes nothing to live objects.

mod appetite;
mod arena;
mod blocks;
mod buffers;
mod check;
mod cycle;
mod ephemerons;
#[cfg(debug_assertions)]
mod fault;
mod finalizers;
mod limit;
mod list;
mod mapping;
mod mark;
mod pacing;
mod pages;
mod poison;
mod reservations;
mod shards;
mod slabs;
pub mod spares;
mod sweep;
mod timing;
mod weak;

pub use buffers::HUGE_BUFFER;
pub use list::List;
pub use mapping::make_resident;
pub use pacing::{Pacing, Phase, STEP_WORK};
pub use pages::{CELL_ALIGN, MAX_CELL};
pub use shards::Shards;
pub use slabs::MAX_SMALL;
pub use timing::StepObserver;
pub use weak::Weakness;

use crate::Commons;
use crate::meter::Meter;
use crate::on_demand::OnDemand;
use crate::scheduler::{Libraries, Tasks};
use crate::shape::Shapes;
use crate::string::Strings;
use crate::table::Inherited;
use crate::value::Value;
use std::alloc::Layout;
use std::cell::Cell;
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
#[derive(Clone)]
#[repr(C)]
pub struct Header {
    kind: Kind,
    mark: Cell<u8>,
}

impl Header {
    pub const fn new(kind: Kind) -> Header {
        Header { kind, mark: Cell::new(0) }
    }

    pub const fn immortal(kind: Kind) -> Header {
        Header { kind, mark: Cell::new(IMMORTAL) }
    }

    pub fn make_immortal(&self) {
        self.mark.set(IMMORTAL);
    }

    #[inline(always)]
    pub fn is_immortal(&self) -> bool {
        self.mark.get() == IMMORTAL
    }

    pub fn has_mark_of(&self, other: &Header) -> bool {
        self.mark.get() & other.mark.get() != 0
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
pub const NO_BARRIER: u8 = 8;
/// Both cycles' marks at once (M1).
const IMMORTAL: u8 = 3;

pub struct Heap {
    pub meter: Meter,
    /// The mark of owners whose stores need the barrier: `marked` while marking.
    pub barrier_mark: u8,
    /// The mark of objects that this cycle has reached: 1 or 2.
    marked: u8,
    /// The next free cell of each size class.
    pub free: [*mut pages::FreeCell; pages::CLASSES],
    classes: OnDemand<pages::Classes>,
    /// No class before this one has an unswept page.
    first_unswept: usize,
    large: pages::LargeObjects,
    pub pacing: Pacing,
    pub limit: limit::MemoryLimit,
    #[cfg(debug_assertions)]
    fault: fault::Fault,
    stage: cycle::Stage,
    gray: List<Gc<Header>>,
    partly_traced: Vec<mark::PartlyTraced>,
    weak: OnDemand<weak::WeakTables>,
    ephemerons: OnDemand<ephemerons::Ephemerons>,
    pub finalizers: OnDemand<finalizers::Finalizers>,
    blocks: OnDemand<blocks::Blocks>,
    /// The address space of the last deep stack.
    pub timing: timing::Timing,
    /// Whether H2 and S2 are checked between steps.
    pub is_checked: bool,
    unchecked_steps: usize,
    pub tasks: Tasks,
    pub libraries: Libraries,
    pub has_refused_growth: bool,
    pub strings: Strings,
    pub shapes: Shapes,
    pub inherited: Inherited,
}

impl Heap {
    pub fn new(commons: &'static Commons) -> Heap {
        Heap {
            meter: Meter::default(),
            barrier_mark: NO_BARRIER,
            marked: 1,
            free: [std::ptr::null_mut(); pages::CLASSES],
            classes: OnDemand::default(),
            first_unswept: pages::CLASSES,
            large: pages::LargeObjects::default(),
            pacing: Pacing::default(),
            limit: limit::MemoryLimit::new(usize::MAX),
            #[cfg(debug_assertions)]
            fault: fault::Fault::None,
            stage: cycle::Stage::Tracing,
            gray: List::default(),
            partly_traced: Vec::new(),
            weak: OnDemand::default(),
            ephemerons: OnDemand::default(),
            finalizers: OnDemand::default(),
            blocks: OnDemand::default(),
            timing: timing::Timing::default(),
            is_checked: false,
            unchecked_steps: 0,
            tasks: Tasks::default(),
            libraries: Libraries::default(),
            has_refused_growth: false,
            strings: Strings::new(commons),
            shapes: Shapes::default(),
            inherited: Inherited::default(),
        }
    }

    /// Puts `object` in the heap with `extra` bytes after it, which the caller fills.
    #[inline(always)]
    pub fn allocate<T>(&mut self, object: T, extra: usize) -> Gc<T> {
        self.allocate_with(extra, || object)
    }

    /// The same, for an object that would otherwise be put together on the stack and copied.
    #[inline(always)]
    pub fn allocate_with<T>(&mut self, extra: usize, make: impl FnOnce() -> T) -> Gc<T> {
        let cell = self.allocate_cell(size_of::<T>() + extra).cast::<T>();
        // SAFETY: the cell is unused, aligned, and at least this large.
        unsafe { cell.write(make()) };
        Gc(cell)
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
        object.header().mark.get() & self.marked != 0
    }

    /// Saves from the sweep an object that refers to nothing dead.
    #[inline(always)]
    pub fn keep<T>(&self, object: Gc<T>) {
        if !self.is_marked(object) && !self.is_marking() {
            object.header().mark.set(self.marked);
        }
    }
}

/// Starts to bring the address into the cache. It need not be valid.
#[inline(always)]
pub fn prefetch(_address: usize) {
    // SAFETY: a prefetch cannot fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address as *const i8);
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
