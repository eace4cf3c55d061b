//! What all isolates that run a function share: its bytecode, its heat and its machine code.

use super::{Names, Profile, Refusal};
use crate::Vm;
use crate::frame::Outcome;
use crate::value::Slot;
use neap_compiler::bytecode::MAX_SHORT_STRING;
use neap_compiler::{Constant, Function};
use parking_lot::{Mutex, MutexGuard};
use std::any::Any;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Calls machine code at `entry`. `way` is the number of arguments, or the negated number of a way back in.
pub type Trampoline =
    unsafe extern "C" fn(vm: &mut Vm, base: Slot, way: isize, links: *const usize, entry: usize) -> Outcome;

/// Whether machine code follows C's convention, and so needs no trampoline.
pub const FOLLOWS_C: bool = cfg!(all(target_arch = "x86_64", unix));

#[inline(always)]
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
    /// The code's own address.
    Entry,
    /// Its first site.
    Sites,
    /// A word that starts as zero, for the code to keep what it likes in. The collector does not see it.
    Scratch,
    String(Arc<[u8]>),
    Shape(Names),
}

#[derive(Clone, Copy)]
pub struct Quality {
    pub bytes: u32,
    pub compile_time: std::time::Duration,
    /// More [`Effort`](super::Effort) would have made it faster.
    pub is_frugal: bool,
    /// The rest of the function is left to the interpreter.
    pub has_only_loops: bool,
}

pub struct Code {
    pub(crate) entry: usize,
    pub(crate) trampoline: Trampoline,
    pub(crate) links: Vec<LinkSpec>,
    /// The loops and calls at which a frame can go back in, as ways 1, 2 and so on.
    pub(crate) ways: Vec<u32>,
    /// The slots that it uses above the base, inlined frames included.
    pub(crate) extent: u16,
    pub(crate) quality: Quality,
    _memory: Box<dyn Any + Send + Sync>,
}

impl Code {
    /// # Safety
    /// `entry` must do exactly what the interpreter would, keeping every rule that it keeps, for as long as `memory`
    /// lives. It may assume `links`, and that the stack has room for `extent` when it is entered by one of `ways`.
    /// With no `trampoline`, or if [`FOLLOWS_C`], it must follow C's convention.
    pub unsafe fn new(
        entry: usize,
        trampoline: Option<Trampoline>,
        links: Vec<LinkSpec>,
        ways: Vec<u32>,
        extent: u16,
        quality: Quality,
        memory: Box<dyn Any + Send + Sync>,
    ) -> Code {
        Code { entry, trampoline: trampoline.unwrap_or(call_plainly), links, ways, extent, quality, _memory: memory }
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
    /// What `bytes` leaves out, since it takes no work to go through: names, and the lists of parts.
    other_bytes: usize,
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
    /// Times that its code has been left for the interpreter, roughly.
    pub(crate) exits: AtomicU64,
    /// Slices that have ended in its newest code.
    pub(crate) samples: AtomicU32,
    learnt: OnceLock<Box<Mutex<Learnt>>>,
}

#[derive(Default)]
pub(super) struct Learnt {
    pub newest: Option<Arc<Code>>,
    pub refusal: Option<Refusal>,
    pub profile: Option<Arc<Profile>>,
    pub blamed: BTreeSet<u64>,
}

impl Shared {
    /// All that it keeps in memory, but for machine code and its chunk's name.
    pub(crate) fn held_bytes(&self) -> usize {
        let upvalue_names = self.function.upvalues.iter().filter_map(|upvalue| upvalue.name.as_ref());
        self.bytes + self.other_bytes + upvalue_names.map(|name| name.len()).sum::<usize>()
    }

    pub(crate) fn new(function: Arc<Function>) -> Arc<Shared> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let children: Box<[_]> = function.children.iter().cloned().map(Shared::new).collect();
        let lengths = function.constants.iter().map(|k| if let Constant::String(bytes) = k { bytes.len() } else { 0 });
        let own_bytes = size_of_val(&*function.code) + size_of_val(&*function.lines) + lengths.clone().sum::<usize>();
        let name_bytes = function.locals.iter().map(|local| size_of_val(local) + local.name.len());
        let list_bytes = size_of_val(&*function.constants)
            + size_of_val(&*function.upvalues)
            + function.templates.iter().map(|own| size_of_val(own) + size_of_val(&*own.fields)).sum::<usize>()
            + 2 * size_of_val(&*children);
        let other_bytes = size_of::<Shared>() + list_bytes + name_bytes.sum::<usize>();
        Arc::new(Shared {
            id: NEXT_ID.fetch_add(1, Relaxed),
            has_long_strings: lengths.clone().any(|len| len > MAX_SHORT_STRING)
                || children.iter().any(|c| c.has_long_strings),
            other_bytes: other_bytes + children.iter().map(|child| child.other_bytes).sum::<usize>(),
            bytes: size_of::<Function>() + own_bytes + children.iter().map(|child| child.bytes).sum::<usize>(),
            children,
            function,
            heat: AtomicU32::new(0),
            is_scorching: AtomicBool::new(false),
            is_doubted: AtomicBool::new(false),
            is_queued: AtomicBool::new(false),
            fingerprint: AtomicU64::new(0),
            version: AtomicU32::new(0),
            exits: AtomicU64::new(0),
            samples: AtomicU32::new(0),
            learnt: OnceLock::new(),
        })
    }

    /// Grows while the function waits to be compiled, so that the hottest can go first.
    pub fn heat(&self) -> u32 {
        self.heat.load(Relaxed)
    }

    /// Its source, as messages give that, and its first line.
    pub fn place(&self) -> (String, u32) {
        (String::from_utf8_lossy(&self.function.short_source()).into_owned(), self.function.first_line)
    }

    /// Ends a compilation. After a refusal, the function is not offered again.
    pub fn publish(&self, compiled: Result<Code, Refusal>) {
        match compiled {
            Ok(code) => self.learnt().newest = Some(Arc::new(code)),
            Err(refusal) => return self.learnt().refusal = Some(refusal),
        }
        self.samples.store(0, Relaxed);
        self.version.fetch_add(1, Relaxed);
        self.rest();
    }

    /// It has to get hot again before it is next offered.
    pub(crate) fn rest(&self) {
        self.heat.store(0, Relaxed);
        self.is_queued.store(false, Relaxed);
    }

    pub(super) fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.get_or_init(Box::default).lock()
    }
}
