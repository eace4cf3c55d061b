//! The task object: one cache line, with what few tasks need out of line.
//!
//! The same object is a *stand-in* for its owner wherever that must be in several places at once: in a channel's queue
//! for one case of a `select`, among the timers for a `timeout`, or as a scope or a permit.

pub mod cancel;
mod ending;
mod list;
mod members;
pub mod origins;
pub mod stacks;
mod state;

pub use list::Tasks;
pub use state::State;

use super::wait::channel::Channel;
use super::wait::queue::WaitQueue;
use crate::function::Closure;
use crate::heap::{Gc, Header, Heap, Kind, List};
use crate::string::Str;
use crate::thread::Thread;
use crate::value::{Slot, Value};
use cancel::Cancellation;
use origins::Origin;
use stacks::Packed;
use std::cell::{Cell, OnceCell, RefCell};

pub mod flag {
    pub const DAEMON: u8 = 1;
    /// It, or a region of it, has been cancelled.
    pub const INTERRUPTED: u8 = 2;
    /// It waits, but has a place in the run queue already.
    pub const RESERVED: u8 = 4;
    pub const HAS_WAITED: u8 = 8;
    /// It has failed, and nobody has taken its error.
    pub const UNJOINED: u8 = 16;
    /// Its first function has been replaced by a tail call. Only while it is packed.
    pub const TAIL_CALLED: u8 = 32;
    /// It has not started, and its value is its one argument.
    pub const HAS_ARGUMENT: u8 = 64;
    /// It stands for a child isolate.
    pub const KEEPER: u8 = 128;
}

/// What a task is made of just now.
#[derive(Clone, Copy)]
pub enum Body {
    /// It is running, or has ended with no results.
    Nothing,
    /// It has not started.
    Function(Gc<Closure>),
    Packed(Packed),
    /// The innermost of its chain.
    Thread(Gc<Thread>),
    /// It has ended, and its value is its one result or its error.
    Value,
    Results(Slot, usize),
    // Stand-ins, with their owners.
    Case(Gc<Task>),
    Region(Gc<Task>),
    Permit(Gc<Task>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Form {
    Nothing,
    Function,
    Packed,
    Thread,
    Value,
    Results,
    Case,
    Region,
    Permit,
}

#[derive(Default)]
pub struct Rare {
    /// Of a task's traceback, or of the name under which a region's module is loading.
    text_bytes: Cell<usize>,
    pub joiners: WaitQueue,
    pub name: Cell<Option<Gc<Str>>>,
    /// The scope that spawned it, and its place among that scope's members.
    pub scope: Cell<Option<Gc<Task>>>,
    pub position: Cell<u32>,
    /// A task's regions and permits, or a scope's tasks.
    pub members: RefCell<List<Gc<Task>>>,
    /// The one of its permits that it has not been told of yet.
    pub granted: Cell<Option<Gc<Task>>>,
    /// Stand-ins for `select`, kept for the next one.
    pub cases: RefCell<Vec<Gc<Task>>>,
    /// Where the future that it waits for is.
    pub berth: Cell<Option<u32>>,
    pub tie: Cell<Option<u32>>,
    /// The host's call that it belongs to, and its place among that call's tasks.
    pub call: Cell<Option<(super::CallId, u32)>>,
    pub cancellation: Cell<Cancellation>,
    /// How many of it and its regions have been cancelled.
    pub cancelled_parts: Cell<u32>,
    /// What its cancellation raises.
    pub error: Cell<Option<Value>>,
    /// A scope's first error.
    pub failure: Cell<Option<Value>>,
    /// Where it failed.
    pub traceback: RefCell<Vec<u8>>,
}

#[repr(C)]
pub struct Task {
    header: Header,
    pub state: Cell<State>,
    form: Cell<Form>,
    /// Its place in `Heap::tasks`. A stand-in's place among its owner's members or cases.
    pub index: Cell<u32>,
    /// Its neighbours in a wait queue. In no queue, its value takes the place of both.
    pub next: Cell<Option<Gc<Task>>>,
    pub previous: Cell<Option<Gc<Task>>>,
    /// A deadline, a channel, a task or a library, as its state says.
    pub awaited: Cell<u64>,
    /// An address, with the [`Origin`] in the bits that no address uses.
    body: Cell<usize>,
    rare: OnceCell<Box<Rare>>,
    pub reductions: Cell<u64>,
    pub id: Cell<u32>,
    flags: Cell<u8>,
    /// Roughly how many switches there had been when it last began to wait.
    pub waited_at: Cell<u8>,
    packed_bounds: Cell<u16>,
}

const _: () = assert!(size_of::<Task>() == 64);

const ADDRESS_MASK: usize = usize::MAX >> Origin::BITS;

impl Heap {
    #[inline(always)]
    pub fn task(&mut self, id: u32) -> Gc<Task> {
        self.allocate_with(0, || Task {
            header: Header::new(Kind::Task),
            state: Cell::new(State::Paused),
            form: Cell::new(Form::Nothing),
            index: Cell::new(0),
            next: Cell::new(None),
            previous: Cell::new(None),
            awaited: Cell::new(0),
            body: Cell::new(0),
            rare: OnceCell::new(),
            reductions: Cell::new(0),
            id: Cell::new(id),
            flags: Cell::new(0),
            waited_at: Cell::new(0),
            packed_bounds: Cell::new(0),
        })
    }

    pub(super) fn stand_in(&mut self, body: Body) -> Gc<Task> {
        let stand_in = self.task(0);
        stand_in.set_body(body);
        stand_in
    }
}

impl Gc<Task> {
    #[inline(always)]
    pub fn has(self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn set(self, flags: u8, on: bool) {
        self.flags.set(if on { self.flags.get() | flags } else { self.flags.get() & !flags });
    }

    /// For the task of a synchronous call.
    #[inline(always)]
    pub(super) fn is_as_it_began(self) -> bool {
        self.flags.get() == 0 && self.rare.get().is_none() && self.state.get() == State::Running
    }

    pub fn rare(&self, heap: &mut Heap) -> &Rare {
        self.rare.get_or_init(|| {
            heap.note_allocated(size_of::<Rare>());
            Box::default()
        })
    }

    #[inline(always)]
    pub fn rare_if_any(&self) -> Option<&Rare> {
        self.rare.get().map(|rare| &**rare)
    }

    #[inline(always)]
    fn own_slot(self) -> Slot {
        Slot::new((self.address() + std::mem::offset_of!(Task, next)) as *mut Value)
    }

    /// Only when its state or its body says that it has one.
    #[inline(always)]
    pub fn value(self) -> Value {
        debug_assert!(self.has_value());
        self.own_slot().get()
    }

    /// The same, at the start of its turn, when its state no longer says so.
    #[inline(always)]
    pub(super) fn given(self) -> Value {
        self.own_slot().get()
    }

    #[inline(always)]
    pub fn set_value(self, heap: &mut Heap, value: Value) {
        self.own_slot().set(value);
        heap.barrier(self, value);
    }

    #[inline(always)]
    fn has_value(self) -> bool {
        matches!(self.state.get(), State::Answered | State::Received | State::Selected)
            || self.form.get() == Form::Value
            || self.has(flag::HAS_ARGUMENT)
    }

    /// The caller keeps H2.
    #[inline(always)]
    pub fn set_body(self, body: Body) {
        let (form, address) = match body {
            Body::Nothing => return self.form.set(Form::Nothing),
            Body::Function(closure) => (Form::Function, closure.address()),
            Body::Packed(packed) => {
                self.packed_bounds.set(packed.bounds);
                (Form::Packed, packed.block as usize)
            }
            Body::Thread(thread) => (Form::Thread, thread.address()),
            Body::Value => return self.form.set(Form::Value),
            Body::Results(first, count) => {
                self.awaited.set(count as u64);
                (Form::Results, first.pointer() as usize)
            }
            Body::Case(owner) => (Form::Case, owner.address()),
            Body::Region(owner) => (Form::Region, owner.address()),
            Body::Permit(owner) => (Form::Permit, owner.address()),
        };
        self.form.set(form);
        self.body.update(|old| old & !ADDRESS_MASK | address);
    }

    #[inline(always)]
    pub fn body(self) -> Body {
        let address = self.body_address();
        // SAFETY: `set_body` stored the address with its form, and `trace` keeps what is there alive.
        unsafe {
            match self.form.get() {
                Form::Nothing => Body::Nothing,
                Form::Function => Body::Function(Gc::from_address(address)),
                Form::Packed => Body::Packed(Packed { block: address as _, bounds: self.packed_bounds.get() }),
                Form::Thread => Body::Thread(Gc::from_address(address)),
                Form::Value => Body::Value,
                Form::Results => Body::Results(Slot::new(address as _), self.awaited.get() as usize),
                Form::Case => Body::Case(Gc::from_address(address)),
                Form::Region => Body::Region(Gc::from_address(address)),
                Form::Permit => Body::Permit(Gc::from_address(address)),
            }
        }
    }

    #[inline(always)]
    fn body_address(self) -> usize {
        self.body.get() & ADDRESS_MASK
    }

    pub fn origin(self) -> Origin {
        (self.body.get() >> ADDRESS_MASK.count_ones()) as Origin
    }

    #[inline(always)]
    pub fn set_origin(self, origin: Origin) {
        self.body.set(self.body_address() | usize::from(origin) << ADDRESS_MASK.count_ones());
    }

    /// Quicker than a match on the body, which becomes a jump table.
    #[inline(always)]
    pub fn thread(self) -> Option<Gc<Thread>> {
        // SAFETY: as in `body`.
        (self.form.get() == Form::Thread).then(|| unsafe { Gc::from_address(self.body_address()) })
    }

    #[inline(always)]
    pub(super) fn function(self) -> Option<Gc<Closure>> {
        // SAFETY: as in `body`.
        (self.form.get() == Form::Function).then(|| unsafe { Gc::from_address(self.body_address()) })
    }

    /// The task that a stand-in stands for.
    #[inline(always)]
    pub fn owner(self) -> Option<Gc<Task>> {
        let is_stand_in = matches!(self.form.get(), Form::Case | Form::Region | Form::Permit);
        // SAFETY: as in `body`.
        is_stand_in.then(|| unsafe { Gc::from_address(self.body_address()) })
    }

    /// False for a stand-in.
    #[inline(always)]
    pub(super) fn is_task_in(self, state: State) -> bool {
        self.state.get() == state && self.owner().is_none()
    }

    /// The channel in whose queue it is, or whose permit it is.
    pub fn channel(self) -> Option<Gc<Channel>> {
        let has_one = matches!(self.state.get(), State::Sending | State::Receiving | State::Acquiring);
        // SAFETY: whoever sets such a state stores the channel, and `trace` keeps it alive.
        has_one.then(|| unsafe { Gc::from_address(self.awaited.get() as usize) })
    }

    /// The task or the region whose end it waits for.
    pub fn awaited_task(self) -> Option<Gc<Task>> {
        let has_one = matches!(self.state.get(), State::Joining | State::Gathering | State::Requiring);
        // SAFETY: as in `channel`.
        has_one.then(|| unsafe { Gc::from_address(self.awaited.get() as usize) })
    }

    #[inline(always)]
    pub fn trace(self, heap: &mut Heap) -> usize {
        // Most tasks that a program keeps have ended.
        if self.form.get() != Form::Value || self.rare.get().is_some() {
            return self.trace_parts(heap);
        }
        heap.mark_value(self.value());
        size_of::<Task>()
    }

    #[inline(never)]
    fn trace_parts(self, heap: &mut Heap) -> usize {
        if self.has_value() {
            heap.mark_value(self.value());
        }
        heap.mark_optional(self.channel());
        heap.mark_optional(self.awaited_task());
        let mut bytes = size_of::<Task>();
        match self.body() {
            Body::Nothing | Body::Value => {}
            Body::Function(closure) => heap.mark(closure),
            Body::Packed(packed) => bytes += packed.trace(heap),
            Body::Thread(thread) => heap.mark(thread),
            Body::Results(first, count) => {
                heap.mark_values(first, count);
                bytes += count * size_of::<Value>();
            }
            Body::Case(owner) | Body::Region(owner) | Body::Permit(owner) => heap.mark(owner),
        }
        let Some(rare) = self.rare.get() else { return bytes };
        heap.mark_optional(rare.name.get());
        heap.mark_optional(rare.scope.get());
        [rare.error.get(), rare.failure.get()].into_iter().flatten().for_each(|error| heap.mark_value(error));
        // A scope's members have not ended, so Q1 covers them, however many they are.
        if self.owner().is_none() {
            rare.members.borrow().iter().chain(rare.cases.borrow().iter()).for_each(|part| heap.mark(*part));
        }
        bytes + self.owned_bytes()
    }

    /// Frees what its body owns.
    #[inline(always)]
    pub fn drop_body(self, heap: &mut Heap) {
        match self.body() {
            Body::Packed(packed) => packed.free(heap),
            // SAFETY: results are a buffer of this size, which only the body points at.
            Body::Results(first, count) => unsafe {
                heap.free_buffer(first.pointer().cast(), count * size_of::<Value>())
            },
            _ => {}
        }
        self.set_body(Body::Nothing);
    }

    /// The bytes that dropping it frees.
    pub fn owned_bytes(self) -> usize {
        self.rare.get().map_or(0, |rare| size_of::<Rare>() + rare.text_bytes.get())
    }

    pub(crate) fn count_text(self, heap: &mut Heap, bytes: usize) {
        let before = self.rare(heap).text_bytes.replace(bytes);
        heap.note_freed(before);
        heap.note_allocated(bytes);
    }

    /// Gives the one that it had.
    pub(crate) fn replace_traceback(self, heap: &mut Heap, mut traceback: Vec<u8>) -> Vec<u8> {
        traceback.shrink_to_fit();
        self.count_text(heap, traceback.len());
        self.rare(heap).traceback.replace(traceback)
    }
}
