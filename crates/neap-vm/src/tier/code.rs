//! What all isolates that run a function share: its bytecode, its heat and its machine code.

use crate::Vm;
use crate::frame::Outcome;
use crate::value::Slot;
use neap_compiler::bytecode::MAX_SHORT_STRING;
use neap_compiler::{Constant, Function};
use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Calls machine code at `entry`. `way` is the number of arguments, or the negated number of a way back in.
pub type Trampoline =
    unsafe extern "C" fn(vm: &mut Vm, base: Slot, way: isize, links: *const usize, entry: usize) -> Outcome;

/// The trampoline for code that follows C's convention.
pub(crate) unsafe extern "C" fn call_plainly(
    vm: &mut Vm,
    base: Slot,
    way: isize,
    links: *const usize,
    entry: usize,
) -> Outcome {
    type Entry = extern "C" fn(&mut Vm, Slot, isize, *const usize) -> Outcome;
    // SAFETY: `Code::new` has the compiler's word for it.
    unsafe { std::mem::transmute::<usize, Entry>(entry)(vm, base, way, links) }
}

/// One entry of an isolate's table of links, described without reference to any heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LinkSpec {
    /// The compiled function's prototype.
    Owner,
    /// Its first site.
    Sites,
    String(Arc<[u8]>),
    Shape(Vec<Arc<[u8]>>),
}

pub struct Code {
    pub(crate) entry: usize,
    pub(crate) trampoline: Trampoline,
    pub(crate) links: Vec<LinkSpec>,
    /// The loops and calls at which a frame can go back in, as ways 1, 2 and so on.
    pub(crate) ways: Vec<u32>,
    /// The slots that it uses above the base, inlined frames included.
    pub(crate) extent: u16,
    /// Its length, if more effort would have made it faster.
    pub(crate) frugal_bytes: Option<u32>,
    _memory: Box<dyn Any + Send + Sync>,
}

impl Code {
    /// # Safety
    /// `entry` must do exactly what the interpreter would, keeping every rule that it keeps, for as long as `memory`
    /// lives. It may assume `links`, and that the stack has room for `extent` when it is entered by one of `ways`.
    /// With no `trampoline`, it must follow C's convention.
    pub unsafe fn new(
        entry: usize,
        trampoline: Option<Trampoline>,
        links: Vec<LinkSpec>,
        ways: Vec<u32>,
        extent: u16,
        memory: Box<dyn Any + Send + Sync>,
    ) -> Code {
        Code {
            entry,
            trampoline: trampoline.unwrap_or(call_plainly),
            links,
            ways,
            extent,
            frugal_bytes: None,
            _memory: memory,
        }
    }

    /// Says that more [`Effort`](super::Effort) would make faster code than these `bytes`.
    pub fn frugal(self, bytes: u32) -> Code {
        Code { frugal_bytes: Some(bytes), ..self }
    }
}

pub struct Shared {
    pub function: Arc<Function>,
    /// Never zero, and never used twice in a process.
    pub(crate) id: u64,
    pub(crate) children: Box<[Arc<Shared>]>,
    /// Of this function and those inside it.
    pub(crate) has_long_strings: bool,
    pub(crate) bytes: usize,
    pub(crate) heat: AtomicU32,
    pub(crate) is_queued: AtomicBool,
    /// It has earned the compiler's full effort.
    pub(crate) is_scorching: AtomicBool,
    /// Its feedback has proved misleading.
    pub(crate) is_doubted: AtomicBool,
    /// Of the snapshot that was last compiled. The same feedback would give the same code.
    pub(crate) fingerprint: AtomicU64,
    /// How many times it has been compiled.
    pub(crate) version: AtomicU32,
    newest: Mutex<Option<Arc<Code>>>,
}

impl Shared {
    pub(crate) fn new(function: Arc<Function>) -> Arc<Shared> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let children: Box<[_]> = function.children.iter().cloned().map(Shared::new).collect();
        let lengths = function.constants.iter().map(|k| if let Constant::String(bytes) = k { bytes.len() } else { 0 });
        let own_bytes = size_of_val(&*function.code) + size_of_val(&*function.lines) + lengths.clone().sum::<usize>();
        Arc::new(Shared {
            id: NEXT_ID.fetch_add(1, Relaxed),
            has_long_strings: lengths.clone().any(|len| len > MAX_SHORT_STRING)
                || children.iter().any(|c| c.has_long_strings),
            bytes: size_of::<Function>() + own_bytes + children.iter().map(|child| child.bytes).sum::<usize>(),
            children,
            function,
            heat: AtomicU32::new(0),
            is_scorching: AtomicBool::new(false),
            is_doubted: AtomicBool::new(false),
            is_queued: AtomicBool::new(false),
            fingerprint: AtomicU64::new(0),
            version: AtomicU32::new(0),
            newest: Mutex::new(None),
        })
    }

    /// Grows while the function waits to be compiled, so that the hottest can go first.
    pub fn heat(&self) -> u32 {
        self.heat.load(Relaxed)
    }

    /// Ends a compilation. With no code, the function is not offered again.
    pub fn publish(&self, code: Option<Code>) {
        let Some(code) = code else { return };
        *self.newest.lock().expect("nothing panics under this lock") = Some(Arc::new(code));
        self.version.fetch_add(1, Relaxed);
        self.rest();
    }

    /// It has to get hot again before it is next offered.
    pub(crate) fn rest(&self) {
        self.heat.store(0, Relaxed);
        self.is_queued.store(false, Relaxed);
    }

    pub(crate) fn newest(&self) -> Option<Arc<Code>> {
        self.newest.lock().expect("nothing panics under this lock").clone()
    }
}
