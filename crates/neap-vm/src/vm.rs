//! One isolate's state.

use crate::Commons;
use crate::driver::Pause;
use crate::frame::Link;
use crate::heap::{Gc, Heap, STEP_WORK, StepObserver};
use crate::scheduler::{ClockKind, Console, Limits, Preemption, Scheduler};
use crate::table::{Table, TableLayout};
use crate::thread::{Role, Status, Thread};
use crate::tier::{Jit, Trampoline, no_trampoline};
use crate::trap::{Collection, Stress};
use crate::value::{Slot, Tag, Value};
use std::any::{Any, TypeId};
use std::cell::Cell;
use std::time::Duration;

/// Slots that the first call finds ready.
const FIRST_STACK: usize = 4;

#[derive(Clone)]
pub struct Options {
    /// Reductions that a task runs for before its siblings get a turn.
    pub slice: u32,
    pub preemption: Preemption,
    /// For all tasks together.
    pub limits: Limits,
    /// A host makes calls whenever it likes. So tasks that all wait are no deadlock, and daemons outlive the others.
    pub is_embedded: bool,
    pub clock: ClockKind,
    /// Varies the lengths of slices and the order of tasks, in the same way for the same seed.
    pub seed: Option<u64>,
    pub console: Console,
    pub jit: Option<Jit>,
    pub stress: Stress,
    /// [`Commons::basic`] if there are none.
    pub commons: Option<&'static Commons>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            slice: 10_000,
            preemption: Preemption::default(),
            limits: Limits::new(),
            is_embedded: false,
            clock: ClockKind::default(),
            seed: None,
            console: Console::default(),
            jit: None,
            stress: Stress::default(),
            commons: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub reductions: u64,
    /// Times that one task took over from another.
    pub switches: u64,
    /// Times that tasks waited for each other's libraries, and one was let in anyway.
    pub library_cycles: u64,
    pub compiled_functions: u64,
    /// Times that compiled code met something that it was not compiled for.
    pub compiled_exits: u64,
    pub gc_cycles: u64,
    pub gc_longest_step: Duration,
    pub peak_bytes: usize,
    /// Descendants that have ended. The other figures include theirs: the greatest of the last two, and the sum of the rest.
    pub isolates: u64,
}

/// Takes a piece of a warning, and whether more of the same warning follows.
pub type WarningSink = Box<dyn FnMut(&[u8], bool) + Send>;

/// An isolate: a heap, and the tasks that share it.
pub struct Vm {
    pub(crate) heap: Heap,
    /// The running thread, and where its stack ends.
    pub(crate) thread: Gc<Thread>,
    pub(crate) stack_end: Slot,
    /// The coroutine that has just yielded or ended. Read only by its resumer, before any trap, so it is no root.
    pub(crate) last_left: Gc<Thread>,
    pub(crate) scheduler: Scheduler,
    pub(crate) trampoline: Trampoline,
    /// Where an open list of values ends, between the instruction that leaves it and the one that takes it.
    pub(crate) top: Slot,
    /// The lowest address of the native stack at which a call may start.
    pub(crate) native_limit: usize,
    /// Why the native frames are unwinding. `None` if the nearest driver can go on.
    pub(crate) pause: Option<Pause>,
    /// The results and the link of the frame that last returned to a driver.
    pub(crate) returned: (Slot, Link),
    #[cfg(dispatch_in_loop)]
    pub(crate) dispatched: (Slot, crate::site::Pc),
    /// Frames are being re-entered after a yield or a wait, which is likely to happen at the same place again.
    pub(crate) is_resuming: bool,
    /// The debug library has let a closure assign to a local that its bytecode does not capture.
    pub(crate) has_unseen_assignments: bool,
    /// The host has a hook for every thread.
    pub(crate) has_standing_hook: bool,
    /// The error being raised.
    pub(crate) error: Value,
    /// It has been through its message handler, or is not for one.
    pub(crate) error_is_final: bool,
    pub(crate) globals: Gc<Table>,
    pub(crate) registry: Option<Gc<Table>>,
    /// `package.loaded`
    pub(crate) loaded: Option<Gc<Table>>,
    pub(crate) type_metatables: [Option<Gc<Table>>; Tag::COUNT],
    pub(crate) finalizer: Option<Gc<Thread>>,
    pub(crate) requested_collection: Option<Collection>,
    /// False while a host function, with native frames below it, is calling Lua code.
    pub(crate) may_collect: bool,
    /// Where the memory limit last raised an error, which no message handler sees.
    pub(crate) memory_traceback: Vec<u8>,
    pub(crate) host: crate::api::Host,
    pub(crate) warnings: Option<WarningSink>,
    /// Takes the sink's place.
    pub(crate) warner: Option<&'static crate::api::Foreign>,
    /// What libraries keep in Rust, one value of each type.
    pub(crate) library_state: Vec<(TypeId, Box<dyn Any + Send>)>,
    /// Which guard compiled code is leaving for, if it says.
    pub(crate) blame: u64,
    /// Digests of the feedback that has been noted.
    pub(crate) lately_noted: Option<Box<[u64; 128]>>,
    /// A result for compiled code, from a helper that preserves every register.
    pub(crate) found: Slot,
    /// What tracebacks have gone through, for [`Vm::charging`].
    pub(crate) searched: Cell<usize>,
    pub(crate) compiled_functions: u64,
    pub(crate) compiled_exits: u64,
    pub(crate) options: Options,
}

// SAFETY: every pointer and `Rc` inside leads to memory that this isolate alone owns, or to shared code, which is
// `Sync`. Host values are `Send`, and no handle outlives a borrow of the isolate.
unsafe impl Send for Vm {}

/// An isolate that will not run again. Dropping it frees whatever is left.
pub struct Remains(Box<Vm>);

impl Remains {
    /// Takes as long as a collector step, and tells whether every object is gone.
    pub fn free_some(&mut self) -> bool {
        // SAFETY: nothing can reach the isolate but to drop it, which follows no pointer into the heap.
        unsafe { self.0.heap.dismantle(STEP_WORK) }
    }
}

impl Vm {
    pub fn new(options: Options) -> Box<Vm> {
        let mut heap = Heap::new(options.commons.unwrap_or_else(Commons::basic));
        heap.is_checked = options.stress.collect;
        if options.seed.is_some() || options.clock == ClockKind::Virtual {
            heap.pacing.appetite.is_room_fixed = true;
        }
        let thread = heap.thread(Role::Task, Value::NIL, FIRST_STACK);
        thread.status.set(Status::Active);
        Box::new(Vm {
            thread,
            stack_end: thread.end(),
            last_left: thread,
            scheduler: Scheduler::new(&mut heap, &options, thread),
            trampoline: no_trampoline,
            top: Slot::NULL,
            native_limit: 0,
            pause: None,
            returned: (Slot::NULL, Link::ROOT),
            #[cfg(dispatch_in_loop)]
            dispatched: (Slot::NULL, crate::site::Pc::NULL),
            is_resuming: false,
            has_unseen_assignments: false,
            has_standing_hook: false,
            error: Value::NIL,
            error_is_final: false,
            globals: heap.table_with(TableLayout::NO_ROOM, heap.empty_shape(), Slot::NULL, 0),
            registry: None,
            loaded: None,
            type_metatables: [None; Tag::COUNT],
            finalizer: None,
            requested_collection: None,
            may_collect: true,
            memory_traceback: Vec::new(),
            host: Default::default(),
            warnings: None,
            warner: None,
            library_state: Vec::new(),
            blame: 0,
            lately_noted: None,
            found: Slot::NULL,
            searched: Cell::new(0),
            compiled_functions: 0,
            compiled_exits: 0,
            options,
            heap,
        })
    }

    pub fn set_warning_sink(&mut self, sink: WarningSink) {
        (self.warnings, self.warner) = (Some(sink), None);
    }

    /// Runs [`Console::connect`], unless that has been done.
    pub fn connect_console(&mut self) {
        self.options.console.connect.take().inspect(|connect| connect(self));
    }

    pub fn observe_steps(&mut self, observer: StepObserver) {
        self.heap.timing.observer = Some(observer);
    }

    /// For an isolate that is too large to drop in one go. No finalizer runs.
    pub fn into_remains(self: Box<Vm>) -> Remains {
        Remains(self)
    }

    /// The isolate's own `T`, made on first use.
    #[inline(always)]
    pub fn state<T: Any + Send + Default>(&mut self) -> &mut T {
        let found = self.library_state.iter().position(|(id, _)| *id == TypeId::of::<T>());
        let mut index = found.unwrap_or_else(|| self.add_state::<T>());
        // Those in use drift to the front, past the ones that start-up made.
        if index > 1 {
            std::hint::cold_path();
            self.library_state.swap(index, index - 1);
            index -= 1;
        }
        // SAFETY: each box holds the type that is named beside it. A checked cast would cost a virtual call.
        unsafe { &mut *(&raw mut *self.library_state[index].1).cast() }
    }

    #[cold]
    fn add_state<T: Any + Send + Default>(&mut self) -> usize {
        self.library_state.reserve_exact(if self.library_state.is_empty() { 2 } else { 0 });
        self.library_state.push((TypeId::of::<T>(), Box::new(T::default())));
        self.library_state.len() - 1
    }

    pub(crate) fn own_statistics(&self) -> Statistics {
        Statistics {
            reductions: self.heap.meter.spent(),
            switches: self.scheduler.switches,
            library_cycles: self.scheduler.holding.cycles,
            compiled_functions: self.compiled_functions,
            compiled_exits: self.compiled_exits,
            gc_cycles: self.heap.pacing.cycles,
            gc_longest_step: self.heap.timing.longest_step,
            peak_bytes: self.heap.peak_bytes(),
            isolates: 0,
        }
    }
}
