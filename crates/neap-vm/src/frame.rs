//! Call frames, which lie inline in a stack and are the same on every tier.
//!
//! ```text
//! low | callee | link | parameters, locals, temporaries | high
//!                     ^ base
//! a vararg function:
//! low | callee | link | parameters | extra arguments | callee | link (Vararg) | parameters, ... | high
//!                     ^ origin                                                ^ base
//! ```
//! F1. When a call is made, every frame below it is whole: its link says where its caller goes on. Native frames (the
//!     interpreter's, compiled code's, a built-in's) hold nothing else, so they can be dropped at any call by
//!     returning [`Outcome::UNWIND`], and the driver carries on from the stack alone.
//! F2. Whoever moves a stack, or stops a thread, saves the thread's state and unwinds.

use crate::api::Continuation;
use crate::function::{Closure, Proto};
use crate::heap::Gc;
use crate::site::Pc;
use crate::value::{Slot, Tag, Value};
use neap_compiler::bytecode::{MULTI, Op};

/// Slots from a callee to its base.
pub const HEADER: usize = neap_compiler::bytecode::CALL_ARGS as usize;

/// How a call ended: with this many results, where the callee was, or else by unwinding.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Outcome(pub(crate) isize);

impl Outcome {
    pub(crate) const UNWIND: Outcome = Outcome(-1);
    /// Between the interpreter's handlers and their loop, where they cannot jump to each other.
    #[cfg(dispatch_in_loop)]
    pub(crate) const DISPATCH: Outcome = Outcome(-2);
    /// Unwinds like any other, and may become `UNWIND` on the way. The running thread has just yielded one value.
    pub(crate) const YIELDED_ONE: Outcome = Outcome(-3);

    #[inline(always)]
    pub(crate) fn results(count: usize) -> Outcome {
        Outcome(count as isize)
    }

    #[inline(always)]
    pub(crate) fn count(self) -> Result<usize, Unwind> {
        usize::try_from(self.0).map_err(|_| Unwind)
    }
}

/// The running thread's state has been saved, and native frames must return.
pub struct Unwind;

impl From<Unwind> for Outcome {
    #[inline(always)]
    fn from(_: Unwind) -> Outcome {
        Outcome::UNWIND
    }
}

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Caller {
    /// A call instruction, in the same run of the interpreter as the callee.
    Interpreter,
    /// A call instruction, with native frames in between.
    Instruction,
    /// Any other instruction, for a metamethod.
    Operator,
    /// The same function, with its extra arguments in between.
    Vararg,
    /// A built-in.
    Native,
    /// A built-in that catches errors.
    Protected,
    /// The same, with a message handler in its first slot.
    Handled,
    /// An error, for its message handler.
    Error,
    /// Nobody: the first frame of a thread.
    Root,
    /// A debug event, for its hook.
    Hook,
}

impl Caller {
    /// Whether the call counts towards the limit on nested built-ins.
    pub fn is_nested(self) -> bool {
        matches!(self, Caller::Native | Caller::Protected | Caller::Handled | Caller::Error)
    }
}

/// In [`Link::marks`]. The bits below it hold the collector's stamp.
pub const TAIL_CALLED: u8 = 4;

/// Two whole words, in registers and in memory, so that a load always finds its bytes in one store.
///
/// ```text
/// word: low | 0, a nil's tag, for whatever scans the stack | caller | marks | wanted | distance, 4 bytes | high
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    /// The calling instruction, or the built-in's continuation.
    resume: usize,
    word: u64,
}

const _: () = assert!(size_of::<Link>() == size_of::<Value>() && cfg!(target_endian = "little"));

impl Link {
    pub const ROOT: Link = Link::new(Caller::Root, 0, 0, 0);
    pub const MARKS_OFFSET: usize = 10;
    pub const DISTANCE_OFFSET: usize = 12;

    #[inline(always)]
    const fn new(caller: Caller, resume: usize, wanted: u8, distance: usize) -> Link {
        Link { resume, word: Link::word(caller, 0, wanted, distance) }
    }

    #[inline(always)]
    pub fn caller(self) -> Caller {
        // SAFETY: `Link::word` put a `Caller` there.
        unsafe { std::mem::transmute::<u8, Caller>((self.word >> 8) as u8) }
    }

    #[inline(always)]
    pub fn marks(self) -> u8 {
        (self.word >> 16) as u8
    }

    /// Results that a call instruction wants, or `MULTI`.
    #[inline(always)]
    pub fn wanted(self) -> u8 {
        (self.word >> 24) as u8
    }

    /// Slots from the caller's base to the callee's.
    #[inline(always)]
    pub fn distance(self) -> usize {
        (self.word >> 32) as usize
    }

    /// Whether it is from a call instruction that wants a fixed number of results.
    #[inline(always)]
    pub fn is_plain_call(self) -> bool {
        const _: () = assert!(Caller::Interpreter as u8 == 0 && Caller::Instruction as u8 == 1 && MULTI == u8::MAX);
        let low = self.word as u32;
        low & 0xfe00 == 0 && low < 0xff00_0000
    }

    #[inline(always)]
    pub fn with(self, caller: Caller, wanted: u8) -> Link {
        Link { word: Link::word(caller, self.marks(), wanted, self.distance()), ..self }
    }

    #[inline(always)]
    pub fn from_lua(caller: Caller, pc: Pc, wanted: u8, distance: usize) -> Link {
        Link::new(caller, pc.address(), wanted, distance)
    }

    #[inline(always)]
    pub fn from_native(caller: Caller, then: Continuation, distance: usize) -> Link {
        Link::new(caller, then as usize, 0, distance)
    }

    /// The second half of a link, which holds no address.
    #[inline(always)]
    pub const fn word(caller: Caller, marks: u8, wanted: u8, distance: usize) -> u64 {
        (caller as u64) << 8 | (marks as u64) << 16 | (wanted as u64) << 24 | (distance as u64) << 32
    }

    /// The caller's instruction, if it is Lua code that has begun.
    #[inline(always)]
    pub fn pc(self) -> Option<Pc> {
        let is_lua = matches!(
            self.caller(),
            Caller::Interpreter | Caller::Instruction | Caller::Operator | Caller::Error | Caller::Hook
        );
        (is_lua && self.resume != 0).then(|| self.instruction())
    }

    /// For a link that is known to come from an instruction.
    #[inline(always)]
    pub fn instruction(self) -> Pc {
        // SAFETY: `from_lua` stored it, and the caller still has its frame.
        unsafe { Pc::from_address(self.resume) }
    }

    pub fn continuation(self) -> Continuation {
        assert!(matches!(self.caller(), Caller::Native | Caller::Protected | Caller::Handled));
        // SAFETY: `from_native` stored it.
        unsafe { std::mem::transmute::<usize, Continuation>(self.resume) }
    }
}

/// These take the slot to be a frame's base.
impl Slot {
    #[inline(always)]
    pub(crate) fn callee(self) -> Slot {
        self.below(HEADER)
    }

    #[inline(always)]
    fn link_pointer(self) -> *mut Link {
        self.below(1).pointer().cast()
    }

    #[inline(always)]
    pub(crate) fn link(self) -> Link {
        let link = self.link_pointer();
        // SAFETY: F1. Volatile, so that the two loads are not made one.
        unsafe { Link { resume: (*link).resume, word: (&raw const (*link).word).read_volatile() } }
    }

    /// The link's distance in a load of its own, since a walk down a stack waits for it at each frame.
    #[inline(always)]
    fn distance(self) -> usize {
        // SAFETY: F1. Volatile, so that it is not shifted out of the whole word.
        unsafe { self.link_pointer().byte_add(Link::DISTANCE_OFFSET).cast::<u32>().read_volatile() as usize }
    }

    #[inline(always)]
    pub(crate) fn set_link(self, link: Link) {
        // SAFETY: V1.
        unsafe { self.link_pointer().write(link) }
    }

    #[inline(always)]
    pub(crate) fn set_marks(self, marks: u8) {
        let link = self.link();
        self.set_link(Link { word: Link::word(link.caller(), marks, link.wanted(), link.distance()), ..link });
    }

    /// Makes the interpreter end its run when this frame returns.
    #[inline(always)]
    pub(crate) fn return_to_driver(self) {
        let link = self.link();
        if link.caller() == Caller::Interpreter {
            self.set_link(link.with(Caller::Instruction, link.wanted()));
        }
    }

    /// The base that the call was made with.
    #[inline(always)]
    pub(crate) fn origin(self) -> Slot {
        let link = self.link();
        // A branch, so that what follows does not wait for the load.
        if link.caller() == Caller::Vararg {
            std::hint::cold_path();
            return self.below(link.distance());
        }
        self
    }

    /// For the frame of a Lua function.
    #[inline(always)]
    pub(crate) fn closure(self) -> Gc<Closure> {
        debug_assert!(self.callee().get().tag() == Tag::Closure);
        // SAFETY: no register reaches below the base, so the callee stays as it was called.
        unsafe { Gc::from_address(self.callee().get().bits() as usize) }
    }

    #[inline(always)]
    pub(crate) fn proto(self) -> Gc<Proto> {
        self.closure().proto
    }

    /// The extra arguments of a vararg function.
    #[inline(always)]
    pub(crate) fn varargs(self, parameters: u8) -> (Slot, usize) {
        let count = self.link().distance() - HEADER - usize::from(parameters);
        (self.callee().below(count), count)
    }
}

/// A frame, for those who look at a stack from outside.
#[derive(Clone, Copy)]
pub struct Frame {
    pub base: Slot,
    /// Where the next frame, or the free part of the stack, starts.
    pub top: Slot,
    /// `None` in a built-in, and in a Lua function that has not begun.
    pub pc: Option<Pc>,
}

impl Frame {
    /// A paused built-in keeps its state where its callee was, and the callee in that.
    #[inline(always)]
    pub fn function(self) -> Value {
        let callee = self.base.callee().get();
        callee.as_userdata().filter(|paused| paused.count == 1).map_or(callee, |paused| paused.values().get())
    }

    pub fn link(self) -> Link {
        self.base.origin().link()
    }

    pub fn caller(self) -> Option<Frame> {
        let origin = self.base.origin();
        let link = origin.link();
        let base = origin.below(origin.distance());
        (link.caller() != Caller::Root).then(|| Frame { base, top: origin.callee(), pc: link.pc() })
    }

    /// This frame and its callers.
    pub fn walk(self) -> impl Iterator<Item = Frame> + Clone {
        std::iter::successors(Some(self), |frame| frame.caller())
    }

    /// In `f(g())`, the place for `f`'s link is not written until `g` has returned, and holds whatever was there before.
    pub fn clear_pending_links(self) {
        let Some(pc) = self.pc else { return };
        let proto = self.base.proto();
        let (function, index) = (proto.function(), proto.index_of(pc));
        if let Some(call) = function.code.get(index).filter(|instruction| instruction.op == Op::Call) {
            let links = function.pending_links(index, 0, self.top.above(self.base).min(call.a.into()));
            links.into_iter().for_each(|register| self.base.at(register).clear());
        }
    }

    /// False for the runtime's own frames, and for a call that could not begin.
    pub fn is_visible(self) -> bool {
        let function = self.function();
        function.as_native().map_or(function.is_function(), |native| !native.is_hidden)
    }
}
