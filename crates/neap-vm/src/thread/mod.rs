//! Threads: a stack, and what to do when it next runs. A coroutine is one, and a task that has started has one.
//!
//! S1. Every slot of a stack holds a value that is safe to trace. Slots above the top may be stale, so tracing clears
//!     them.
//! S2. A link that bears this cycle's stamp has not returned since it was traced, so the frames below it are as they
//!     were, but for stores through upvalues, which have the barrier. They have been traced, or will be from a cursor.
//! S3. A frame that closes variables after an error spans all the frames that the error dropped, so it may be huge.
//!     Whoever writes to it calls `retrace_closing`, and a cycle traces the rest of it only once.

mod stack;
mod trace;
mod variables;

use crate::api::Continuation;
use crate::frame::{Frame, HEADER, Link};
use crate::function::Upvalue;
use crate::heap::{Gc, Header, Heap, Kind};
use crate::hook::Hook;
use crate::site::Pc;
use crate::value::{Slot, Value};
use std::cell::{Cell, OnceCell, RefCell};

/// Stock Lua's million, doubled, because each of our frames has one more slot.
pub const MAX_STACK: usize = 2_000_000;
/// Room for a message handler after an overflow.
pub const OVERFLOW_STACK: usize = 4_000;
/// No frame reaches further above its callee's base, so a stack that shrinks keeps this much above its top.
pub const MAX_FRAME: usize = 256;

pub mod flag {
    pub const QUEUED_FOR_TRACING: u8 = 1;
    pub const HAS_CLOSERS: u8 = 2;
    /// It is handling a stack overflow.
    pub const OVERFLOWED: u8 = 4;
    /// `coroutine.close` is running its pending `__close` handlers.
    pub const CLOSING: u8 = 8;
    /// Lua code may hold it, so it cannot be used again.
    pub const EXPOSED: u8 = 16;
    /// It has not been resumed since `watch_resumes`.
    pub const UNRESUMED: u8 = 32;
    /// It may have frames of foreign functions.
    pub const CALLS_FOREIGN: u8 = 64;
    /// It has a debug hook, and is not running it.
    pub const HOOKED: u8 = 128;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    Coroutine,
    /// The bottom of a task's chain of coroutines.
    Task,
    Finalizer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Status {
    /// Not started, or in a yield. What resumes it goes at its top.
    Suspended,
    /// In some task's chain.
    Active,
    Finished,
    Failed,
}

/// What a thread does next in the frame at `base`.
#[derive(Clone, Copy)]
pub enum Next {
    /// Interprets from this instruction.
    Run(Pc),
    /// Calls the callee with the values up to `top`.
    Call,
    /// Goes on with a built-in.
    Continue(Continuation),
    /// Returns the values from this many slots above `base` up to `top`.
    Return(usize),
    /// Handles the isolate's pending error, raised at this instruction if the frame has one.
    Raise(Pc),
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum NextKind {
    Run,
    Call,
    Continue,
    Return,
    Raise,
    /// `Return(0)`, from a yield.
    Yield,
}

/// What few threads need.
#[derive(Default)]
pub struct Rare {
    /// What the heap has been told that all this takes.
    counted_bytes: Cell<usize>,
    /// Indices of the variables to be closed, ascending.
    pub closers: RefCell<Vec<u32>>,
    /// What it failed with.
    pub error: Cell<Option<Value>>,
    /// What a trap has found lacking. Others may run before this thread raises it, and there is only one pending error.
    pub shortage: Cell<Option<crate::Cause>>,
    /// Where a task's error was raised.
    pub traceback: RefCell<Vec<u8>>,
    pub hook: Hook,
    /// What foreign code knows it by.
    pub attachment: OnceCell<Box<dyn std::any::Any + Send>>,
    pub resumes: Cell<u64>,
    /// Which libraries a deep stack was in when it was last preempted.
    pub survey: RefCell<Option<Box<crate::scheduler::Survey>>>,
    /// Where the tracing of a deep stack goes on, ascending.
    cursors: RefCell<Vec<trace::Cursor>>,
    closing: Cell<trace::Closing>,
}

#[repr(C)]
pub struct Thread {
    header: Header,
    pub status: Cell<Status>,
    pub role: Role,
    pub flags: Cell<u8>,
    pub next_kind: Cell<NextKind>,
    /// Nested resumes, protected calls and callbacks, its resumers' included while it is active.
    pub depth: Cell<u16>,
    /// After a yield, zero or a shortcut that compiled code has left for itself.
    pub next_operand: Cell<usize>,
    pub stack: Cell<Slot>,
    pub size: Cell<u32>,
    /// The slots that have been allocated.
    room: Cell<u32>,
    /// In bytes from the bottom, as is `top`.
    pub base: Cell<u32>,
    pub top: Cell<u32>,
    pub open_upvalues: Cell<Option<Gc<Upvalue>>>,
    /// The thread that resumed it.
    pub parent: Cell<Option<Gc<Thread>>>,
    rare: OnceCell<Box<Rare>>,
}

const _: () = assert!(size_of::<Thread>() == 64);

impl Heap {
    /// A thread that will call `function`, with room for `arguments`.
    #[inline]
    pub fn thread(&mut self, role: Role, function: Value, arguments: usize) -> Gc<Thread> {
        let proto = function.as_closure().map(|closure| closure.proto);
        let needed = HEADER + proto.map_or(0, |proto| proto.frame_size.into()).max(arguments);
        let size = needed.max(proto.map_or(0, |proto| proto.stack_hint.get().into()));
        let stack = stack::allocate_stack(self, size);
        stack.initialise(size);
        stack.set(function);
        stack.at(HEADER).set_link(Link::ROOT);
        let thread = Thread {
            header: Header::new(Kind::Thread),
            status: Cell::new(Status::Suspended),
            role,
            flags: Cell::new(0),
            next_kind: Cell::new(NextKind::Call),
            depth: Cell::new(0),
            next_operand: Cell::new(0),
            stack: Cell::new(stack),
            size: Cell::new(size as u32),
            room: Cell::new(size as u32),
            base: Cell::new((HEADER * size_of::<Value>()) as u32),
            top: Cell::new((HEADER * size_of::<Value>()) as u32),
            open_upvalues: Cell::new(None),
            parent: Cell::new(None),
            rare: OnceCell::new(),
        };
        self.allocate(thread, 0)
    }
}

impl Gc<Thread> {
    #[inline(always)]
    pub fn has(self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub fn set(self, flags: u8, on: bool) {
        self.flags.set(if on { self.flags.get() | flags } else { self.flags.get() & !flags });
    }

    pub fn rare(&self) -> &Rare {
        self.rare.get_or_init(Box::default)
    }

    pub fn owned_bytes(&self) -> usize {
        self.rare_if_any().map_or(0, |rare| rare.counted_bytes.get())
    }

    /// After a script has made it rare, or its list of closers has changed in size.
    #[inline]
    pub fn count_rare(&self, heap: &mut Heap) {
        let bytes = size_of::<Rare>() + self.rare().closers.borrow().capacity() * size_of::<u32>();
        let before = self.rare().counted_bytes.replace(bytes);
        if bytes != before {
            heap.note_freed(before);
            heap.note_allocated(bytes);
        }
    }

    #[inline]
    pub fn take_shortage(&self) -> Option<crate::Cause> {
        self.rare_if_any()?.shortage.take()
    }

    #[inline]
    pub fn rare_if_any(&self) -> Option<&Rare> {
        self.rare.get().map(Box::as_ref)
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.size.get() as usize
    }

    #[inline(always)]
    pub fn end(self) -> Slot {
        self.stack.get().at(self.size())
    }

    #[inline(always)]
    pub fn index_of(self, slot: Slot) -> usize {
        slot.above(self.stack.get())
    }

    #[inline(always)]
    fn slot_at(self, offset: u32) -> Slot {
        Slot::new(self.stack.get().pointer().wrapping_byte_add(offset as usize))
    }

    #[inline(always)]
    fn offset_of(self, slot: Slot) -> u32 {
        (slot.pointer() as usize - self.stack.get().pointer() as usize) as u32
    }

    #[inline(always)]
    pub fn base(self) -> Slot {
        self.slot_at(self.base.get())
    }

    #[inline(always)]
    pub fn top(self) -> Slot {
        self.slot_at(self.top.get())
    }

    #[inline(always)]
    pub fn set_top(self, top: Slot) {
        self.top.set(self.offset_of(top));
    }

    #[inline(always)]
    pub fn save(self, base: Slot, top: Slot, next: Next) {
        self.base.set(self.offset_of(base));
        self.set_top(top);
        self.set_next(next);
    }

    #[inline(always)]
    pub fn suspend(self, base: Slot, top: Slot) {
        self.base.set(self.offset_of(base));
        self.set_top(top);
        self.next_kind.set(NextKind::Yield);
        self.next_operand.set(0);
        self.status.set(Status::Suspended);
    }

    #[inline(always)]
    pub fn leave_chain(self, own_depth: u16) {
        self.parent.set(None);
        self.depth.set(own_depth);
    }

    /// Whether it is in a yield, and nothing watches its resumes.
    #[inline(always)]
    pub fn has_plainly_yielded(self) -> bool {
        let is_in_yield = self.status.get() == Status::Suspended && matches!(self.next_kind.get(), NextKind::Yield);
        is_in_yield && !self.has(flag::HOOKED | flag::UNRESUMED)
    }

    #[inline(always)]
    pub fn set_next(self, next: Next) {
        let (kind, operand) = match next {
            Next::Run(pc) => (NextKind::Run, pc.address()),
            Next::Call => (NextKind::Call, 0),
            Next::Continue(then) => (NextKind::Continue, then as usize),
            Next::Return(first) => (NextKind::Return, first),
            Next::Raise(pc) => (NextKind::Raise, pc.address()),
        };
        self.next_kind.set(kind);
        self.next_operand.set(operand);
    }

    #[inline(always)]
    pub fn next(self) -> Next {
        let operand = self.next_operand.get();
        // SAFETY: `set_next` stored the operand with its kind, and the frame is still there.
        unsafe {
            match self.next_kind.get() {
                NextKind::Run => Next::Run(Pc::from_address(operand)),
                NextKind::Call => Next::Call,
                NextKind::Continue => Next::Continue(std::mem::transmute::<usize, Continuation>(operand)),
                NextKind::Return => Next::Return(operand),
                NextKind::Yield => Next::Return(0),
                NextKind::Raise => Next::Raise(Pc::from_address(operand)),
            }
        }
    }

    /// The top frame as last saved. `None` once the stack is gone.
    pub fn frame(self) -> Option<Frame> {
        let pc = match self.next() {
            Next::Run(pc) | Next::Raise(pc) => (pc != Pc::NULL).then_some(pc),
            _ => None,
        };
        (self.size() > 0).then(|| Frame { base: self.base(), top: self.top(), pc })
    }

    /// Itself, the thread that has resumed it, and so on down to its task's own.
    pub fn chain(self) -> impl Iterator<Item = Gc<Thread>> + Clone {
        std::iter::successors(Some(self), |thread| thread.parent.get())
    }

    /// As last saved, from the top.
    pub fn frames(self) -> impl Iterator<Item = Frame> + Clone {
        self.frame().into_iter().flat_map(Frame::walk)
    }

    /// Those of its whole chain, each with its thread.
    pub fn chain_frames(self) -> impl Iterator<Item = (Gc<Thread>, Frame)> + Clone {
        self.chain().flat_map(|thread| thread.frames().map(move |frame| (thread, frame)))
    }
}
