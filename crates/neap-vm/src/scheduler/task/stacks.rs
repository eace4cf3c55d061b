//! Gives tasks their threads, and takes them back.
//!
//! A task has a thread only while it needs one. In a crowd, one that is likely to wait for long is *packed*: the used
//! part of its stack moves to a block of just that size, and the next task gets its thread.

use super::{Body, Task, flag};
use crate::Vm;
use crate::frame::{Caller, HEADER, Link, TAIL_CALLED};
use crate::function::Closure;
use crate::heap::{Gc, Heap, prefetch};
use crate::scheduler::TraceEvent;
use crate::thread::{self, Next, Role, Status, Thread};
use crate::value::{Slot, Value};

/// They are roots, so they are few and small.
const MAX_SPARE_THREADS: usize = 32;
const MAX_SPARE_SLOTS: usize = 64;
/// Tasks that make a crowd.
pub const CROWD: usize = 1024;
/// Waits are timed in units of 8,192 switches. After a few of those, the stack has left the cache anyway.
const WAIT_UNIT_SHIFT: u32 = 13;
const LONG_WAIT: u8 = 3;

/// The first function, and then the slots from its base to the top. The top frame is a call to be made (Q3).
#[derive(Clone, Copy)]
pub struct Packed {
    pub block: *mut Gc<Closure>,
    /// The base and the top, as indices into the stack. In one word, because a load of two fresh bytes stalls.
    pub bounds: u16,
}

impl Packed {
    #[inline(always)]
    fn new(heap: &mut Heap, function: Gc<Closure>, slots: Slot, base: usize, top: usize) -> Packed {
        let mut packed = Packed { block: std::ptr::null_mut(), bounds: (base | top << 8) as u16 };
        packed.block = heap.allocate_warm_buffer(packed.bytes()).cast();
        // SAFETY: the block starts with room for it.
        unsafe { packed.block.write(function) };
        slots.copy_few(packed.slots(), packed.len());
        packed
    }

    #[inline(always)]
    fn base(self) -> usize {
        usize::from(self.bounds as u8)
    }

    #[inline(always)]
    fn top(self) -> usize {
        usize::from(self.bounds >> 8)
    }

    #[inline(always)]
    fn len(self) -> usize {
        self.top() - HEADER
    }

    #[inline(always)]
    fn bytes(self) -> usize {
        size_of::<Gc<Closure>>() + self.len() * size_of::<Value>()
    }

    #[inline(always)]
    fn function(self) -> Gc<Closure> {
        // SAFETY: `new` wrote it.
        unsafe { self.block.read() }
    }

    #[inline(always)]
    fn slots(self) -> Slot {
        Slot::new(self.block.wrapping_add(1).cast())
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark(self.function());
        heap.mark_values(self.slots(), self.len());
        self.bytes()
    }

    /// The caller replaces the body that holds it.
    #[inline(always)]
    pub fn free(self, heap: &mut Heap) {
        // SAFETY: `new` made it with this size.
        unsafe { heap.free_warm_buffer(self.block.cast(), self.bytes()) }
    }
}

impl Gc<Task> {
    /// The base of the built-in that it waits in.
    #[inline(always)]
    pub(crate) fn waiting_frame(self) -> Slot {
        self.thread().map_or_else(|| self.packed_frame(), |thread| thread.base())
    }

    #[inline(never)]
    fn packed_frame(self) -> Slot {
        let Body::Packed(packed) = self.body() else { unreachable!("a task that waits has frames") };
        packed.slots().at(packed.base() - HEADER)
    }

    /// It will run soon, and its stack has probably left the cache.
    #[inline(always)]
    pub(crate) fn prefetch_stack(self) {
        const CACHE_LINE: usize = 64;
        if let Body::Packed(packed) = self.body() {
            let (first, last) =
                (packed.block.addr() / CACHE_LINE, (packed.block.addr() + packed.bytes() - 1) / CACHE_LINE);
            (first..last + 1).for_each(|line| prefetch(line * CACHE_LINE));
        }
    }

    /// Only for a task that is not running.
    pub(crate) fn has_started(self) -> bool {
        self.reductions.get() > 0
    }
}

#[inline(always)]
fn is_anonymous(thread: Gc<Thread>) -> bool {
    !thread.has(thread::flag::EXPOSED | thread::flag::OVERFLOWED) && thread.rare_if_any().is_none()
}

#[inline(always)]
pub fn is_reusable(thread: Gc<Thread>) -> bool {
    is_anonymous(thread) && thread.size() <= MAX_SPARE_SLOTS
}

impl Vm {
    /// Queues a task that calls `function` with the `count` values at `arguments`.
    #[inline(always)]
    pub(crate) fn spawn(&mut self, function: Value, arguments: Slot, count: usize, is_daemon: bool) -> Gc<Task> {
        self.scheduler.spawned = self.scheduler.spawned.wrapping_add(1);
        let task = self.heap.task(self.scheduler.spawned);
        match function.as_closure() {
            Some(closure) if count <= 1 => {
                task.set_body(Body::Function(closure));
                if count == 1 {
                    task.set(flag::HAS_ARGUMENT, true);
                    task.set_value(&mut self.heap, arguments.get());
                }
            }
            _ => self.store_call(task, function, arguments, count),
        }
        task.set(flag::DAEMON, is_daemon);
        self.scheduler.foreground += usize::from(!is_daemon);
        if is_daemon {
            self.scheduler.has_new_daemons = !self.options.is_embedded;
        } else if self.scheduler.calls.running.is_some() {
            self.join_running_call(task);
        }
        self.heap.add_task(task);
        self.scheduler.queue.push_new(task);
        self.note_event(|_| TraceEvent::Spawned { task: task.id.get() });
        task
    }

    #[inline(never)]
    fn store_call(&mut self, task: Gc<Task>, function: Value, arguments: Slot, count: usize) {
        self.heap.meter.charge(count / 16);
        task.set_body(match function.as_closure().filter(|_| HEADER + count <= MAX_SPARE_SLOTS) {
            Some(closure) => Body::Packed(Packed::new(&mut self.heap, closure, arguments, HEADER, HEADER + count)),
            None => {
                let thread = self.new_thread(function, count);
                arguments.copy_down(thread.base(), count);
                thread.set_top(thread.base().at(count));
                Body::Thread(thread)
            }
        });
    }

    #[inline(never)]
    pub(crate) fn new_thread(&mut self, function: Value, slots: usize) -> Gc<Thread> {
        let thread = self.heap.thread(Role::Task, function, slots);
        thread.status.set(Status::Active);
        self.with_standing_hook(thread)
    }

    /// A thread that is about to call `function`, with room for `slots` above its base.
    #[inline(always)]
    pub(crate) fn thread_for(&mut self, function: Gc<Closure>, slots: usize) -> Gc<Thread> {
        let Some(thread) = self.scheduler.spare_threads.pop() else { return self.new_thread(function.into(), slots) };
        if HEADER + slots > thread.size() {
            thread.resize(&mut self.heap, HEADER + slots);
        }
        let base = thread.stack.get().at(HEADER);
        base.callee().set(function);
        // It may have been traced while it was spare.
        base.set_link(Link::ROOT);
        thread
    }

    /// The thread that a task goes on with. The caller puts it back in the body, or runs it.
    #[inline(always)]
    pub(crate) fn take_thread(&mut self, task: Gc<Task>) -> Gc<Thread> {
        let thread = match (task.thread(), task.function()) {
            (Some(thread), _) => thread,
            (_, Some(function)) => self.first_thread(task, function),
            _ => self.unpack_for_good(task),
        };
        task.set_body(Body::Nothing);
        thread
    }

    #[inline(always)]
    fn first_thread(&mut self, task: Gc<Task>, function: Gc<Closure>) -> Gc<Thread> {
        let thread = self.thread_for(function, 1);
        if task.has(flag::HAS_ARGUMENT) {
            let base = thread.base();
            base.set(task.value());
            thread.set_top(base.at(1u8));
            task.set(flag::HAS_ARGUMENT, false);
        }
        thread
    }

    #[inline(never)]
    fn unpack_for_good(&mut self, task: Gc<Task>) -> Gc<Thread> {
        let Body::Packed(packed) = task.body() else { unreachable!("a task that has not ended has something to run") };
        let thread = self.unpack(task, packed);
        packed.free(&mut self.heap);
        thread
    }

    #[inline(always)]
    pub(crate) fn put_thread(&mut self, task: Gc<Task>, thread: Gc<Thread>) {
        task.set_body(Body::Thread(thread));
        self.heap.barrier_object(task, thread);
    }

    /// Shows the innermost thread of a task that has not ended. One that has no thread borrows one.
    pub(crate) fn peek<T>(&mut self, task: Gc<Task>, look: impl FnOnce(&Vm, Gc<Thread>) -> T) -> T {
        let thread = match task.body() {
            Body::Function(function) => self.thread_for(function, 0),
            Body::Packed(packed) => self.unpack(task, packed),
            Body::Thread(thread) => return look(self, thread),
            _ => return look(self, self.thread),
        };
        self.heap.touch(thread);
        let seen = look(self, thread);
        self.retire_thread(thread);
        seen
    }

    /// The current task has begun to wait.
    #[inline(always)]
    pub(crate) fn park(&mut self, task: Gc<Task>) {
        if self.heap.tasks.len() > self.scheduler.crowd && self.pack_if_worthwhile(task) {
            return;
        }
        self.put_thread(task, self.thread);
    }

    #[inline(always)]
    fn pack_if_worthwhile(&mut self, task: Gc<Task>) -> bool {
        let now = (self.scheduler.switches >> WAIT_UNIT_SHIFT) as u8;
        let was_long = now.wrapping_sub(task.waited_at.replace(now)) >= LONG_WAIT;
        (was_long || !task.has(flag::HAS_WAITED) || self.options.stress.move_stack) && self.pack(task)
    }

    #[inline(never)]
    fn pack(&mut self, task: Gc<Task>) -> bool {
        task.set(flag::HAS_WAITED, true);
        let (thread, stack) = (self.thread, self.thread.stack.get());
        let (base, top) = (thread.index_of(thread.base()), thread.index_of(thread.top()));
        let is_plain = thread.role == Role::Task && is_anonymous(thread) && thread.open_upvalues.get().is_none();
        let fits = is_plain && top <= MAX_SPARE_SLOTS && matches!(thread.next(), Next::Call);
        // One that a parent has reserved a place for is about to run again.
        let Some(function) = stack.get().as_closure().filter(|_| fits && !task.has(flag::RESERVED)) else {
            return false;
        };
        task.set(flag::TAIL_CALLED, stack.at(HEADER).link().marks() & TAIL_CALLED != 0);
        let packed = Packed::new(&mut self.heap, function, stack.at(HEADER), base, top);
        task.set_body(Body::Packed(packed));
        if self.heap.needs_barrier(task) {
            packed.trace(&mut self.heap);
        }
        self.retire_thread(thread);
        true
    }

    #[inline(always)]
    fn unpack(&mut self, task: Gc<Task>, packed: Packed) -> Gc<Thread> {
        let thread = self.thread_for(packed.function(), packed.len());
        let (stack, bottom) = (thread.stack.get(), thread.base());
        packed.slots().copy_few(bottom, packed.len());
        thread.save(stack.at(packed.base()), stack.at(packed.top()), Next::Call);
        let (mut base, mut end) = (thread.base(), thread.top());
        while base != bottom {
            let link = base.link();
            // The collector's stamps are from some earlier cycle.
            base.set_marks(link.marks() & TAIL_CALLED);
            thread.depth.update(|depth| depth + u16::from(link.caller().is_nested()));
            base = base.below(link.distance());
            if let Some(closure) = base.callee().get().as_closure().filter(|_| link.caller() != Caller::Vararg) {
                end = end.max(base.at(closure.proto.frame_size));
            }
        }
        bottom.set_marks(if task.has(flag::TAIL_CALLED) { TAIL_CALLED } else { 0 });
        if end > thread.end() {
            thread.resize(&mut self.heap, thread.index_of(end));
        }
        thread
    }

    /// For a task's own thread, with no upvalue open.
    #[inline(always)]
    pub(crate) fn retire_thread(&mut self, thread: Gc<Thread>) {
        let spare = &mut self.scheduler.spare_threads;
        if !is_reusable(thread) || spare.len() == MAX_SPARE_THREADS {
            return thread.release_stack(&mut self.heap);
        }
        let base = thread.stack.get().at(HEADER);
        base.callee().clear();
        base.set_link(Link::ROOT);
        thread.save(base, base, Next::Call);
        thread.status.set(Status::Active);
        thread.depth.set(0);
        spare.push(thread);
    }

    /// Drops the frames in a task's body and runs none of their handlers.
    pub(crate) fn discard_frames(&mut self, task: Gc<Task>) {
        if let Body::Thread(innermost) = task.body() {
            let mut next = Some(innermost);
            while let Some(thread) = next {
                thread.drop_foreign_machines(thread.frames());
                thread.release_stack(&mut self.heap);
                thread.status.set(Status::Finished);
                next = thread.parent.take();
            }
        }
        task.set(flag::HAS_ARGUMENT, false);
        task.drop_body(&mut self.heap);
    }
}
