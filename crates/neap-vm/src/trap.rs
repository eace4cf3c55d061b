//! What happens when a check fails: collection, finalizers and the stress modes.

use crate::api::{self, Call, Flow};
use crate::frame::{Caller, Frame};
use crate::function::Native;
use crate::heap::{Heap, Phase, STEP_WORK};
use crate::meta::Event;
use crate::table::flag;
use crate::thread::{Role, Status};
use crate::value::Value;
use crate::{Cause, TraceEvent, Vm, native};
use std::time::{Duration, Instant};

/// Makes rare timing routine, for tests. None of it changes what a program prints or is charged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stress {
    /// Takes a small collector step at every check, and checks the heap. Finds missing roots and barriers.
    pub collect: bool,
    /// Moves the running stack at every check. Finds stale frame pointers.
    pub move_stack: bool,
}

/// Collection that a program has asked for.
#[derive(Clone, Copy, Debug)]
pub enum Collection {
    /// One whole cycle, begun afresh, with no pause.
    Full,
    /// Steps until the slice or the current cycle has ended.
    Slice,
    /// The same, or until this time.
    Until(Instant),
    /// As much as allocating this many bytes would bring about. Stops at the end of a cycle.
    Step(usize),
}

/// Bytes of tracing or sweeping that cost one reduction, when a program asks for them.
const COLLECTED_BYTES_PER_REDUCTION: usize = 64;
/// Each may take a search through its function's code.
const CLEARED_FRAMES: usize = 16;
const STRESS_STEP_BYTES: usize = 1024;
/// Larger stacks are moved less often, so that deep recursion stays linear.
const STRESS_STACK_SLOTS: u64 = 256;

impl Vm {
    /// Called only by the driver of a task or of a synchronous call, with the running thread saved.
    #[inline(never)]
    pub(crate) fn serve_trap(&mut self) {
        self.heap.meter.end_trap();
        self.is_resuming = false;
        let stress = self.options.stress;
        let is_stressed = stress.collect && !self.heap.pacing.is_stopped;
        let requested = self.requested_collection.take();
        let starts_cycle = |collection| matches!(collection, Collection::Full) || !self.heap.is_marking();
        if self.heap.limit.is_passed || requested.is_some_and(starts_cycle) {
            self.clear_callers_links();
        }
        if self.may_collect {
            let work = self.heap.take_owed_work() + if is_stressed { STRESS_STEP_BYTES } else { 0 };
            if work > 0 {
                self.step_collector(work);
            }
            requested.into_iter().for_each(|collection| self.collect(collection));
        }
        let is_out_of_memory = self.heap.limit.is_passed && self.is_out_of_memory();
        self.heap.stop_at_limit();
        let size = self.thread.size();
        // A copy that passed the memory limit would ask for another trap, for ever.
        if stress.move_stack
            && self.heap.meter.spent().is_multiple_of(1 + size as u64 / STRESS_STACK_SLOTS)
            && self.heap.room() > 2 * size * size_of::<Value>()
        {
            self.thread.resize(&mut self.heap, size);
        }
        self.switch_to(self.thread);
        self.record_trap();
        let refusal = self.take_refusal();
        if let Some(cause) = is_out_of_memory.then_some(Cause::Memory).or(refusal) {
            self.raise_in_top_frame();
            self.thread.rare().shortage.set(Some(cause));
        }
        if self.heap.finalizers.has_due() && !self.is_finalizing() {
            self.start_finalizers();
        }
        self.heap.plan_next_step();
        if stress.collect || stress.move_stack {
            self.heap.meter.trap_after(1);
        }
    }

    /// Collects for about this long, or to the end of a cycle, and tells whether it has got there. A game calls it in
    /// the spare time of each frame, so that less is left to do while scripts run. It charges nothing, and the
    /// finalizers that it finds run when a task next does.
    pub fn collect_for(&mut self, time: Duration) -> bool {
        let start = Instant::now();
        loop {
            self.step_collector(STEP_WORK);
            let has_ended = self.heap.pacing.phase == Phase::Idle;
            if has_ended || start.elapsed() >= time {
                if self.heap.finalizers.has_due() {
                    self.heap.meter.trap_after(0);
                }
                return has_ended;
            }
        }
    }

    /// Allocation has passed the memory limit. Collects, and tells whether that was in vain.
    #[cold]
    fn is_out_of_memory(&mut self) -> bool {
        if self.may_collect {
            self.collect(Collection::Full);
        }
        self.share_limits();
        self.heap.review_limit()
    }

    pub(crate) fn step_collector(&mut self, work: usize) {
        self.note_event(|_| TraceEvent::CollectorStepBegan);
        let Vm { heap, thread, globals, registry, loaded, type_metatables, error, finalizer, scheduler, host, .. } =
            self;
        let roots = |heap: &mut Heap| {
            heap.mark(*thread);
            [Some(*globals), *registry, *loaded].into_iter().for_each(|table| heap.mark_optional(table));
            type_metatables.iter().for_each(|metatable| heap.mark_optional(*metatable));
            heap.mark_value(*error);
            heap.mark_optional(*finalizer);
            scheduler.mark_roots(heap);
            host.mark_roots(heap);
        };
        // SAFETY: only a host while no task runs comes here, and `serve_trap` if `may_collect`. So no native frame holds
        // an object, and these are all the roots.
        unsafe { heap.step(work, &roots) };
        self.note_event(|vm| TraceEvent::CollectorStepEnded { cycles: vm.heap.pacing.cycles });
    }

    /// So that what a finished call has left behind does not outlive a collection that is asked for, as it would not in stock Lua.
    fn clear_callers_links(&self) {
        let threads = self.thread.chain();
        let callers = threads.filter_map(|thread| thread.frame()).flat_map(|top| top.walk().skip(1));
        callers.take(CLEARED_FRAMES).for_each(Frame::clear_pending_links);
    }

    pub(crate) fn collect(&mut self, collection: Collection) {
        let charged = match collection {
            Collection::Full => {
                let bytes = self.heap.bytes_in_use();
                // A cycle under way may have marked what has died since.
                for _ in 0..if self.heap.is_marking() { 2 } else { 1 } {
                    self.heap.finish_sweep();
                    self.heap.pacing.note_request();
                    self.step_collector(usize::MAX);
                }
                self.heap.finish_sweep();
                bytes
            }
            Collection::Slice | Collection::Until(_) => loop {
                if matches!(collection, Collection::Slice) {
                    self.heap.pacing.note_request();
                }
                self.step_collector(STEP_WORK);
                self.heap.meter.charge(STEP_WORK.min(self.heap.bytes_in_use() / 2) / COLLECTED_BYTES_PER_REDUCTION);
                let is_late = matches!(collection, Collection::Until(deadline) if Instant::now() >= deadline);
                if is_late || self.heap.pacing.phase == Phase::Idle || self.heap.meter.remaining() <= 0 {
                    return;
                }
            },
            Collection::Step(bytes) => {
                let work = Heap::work_for(bytes);
                if self.heap.pacing.phase != Phase::Sweeping {
                    self.step_collector(work);
                }
                if self.heap.pacing.phase == Phase::Sweeping {
                    self.step_collector(work);
                }
                work.min(self.heap.bytes_in_use())
            }
        };
        self.heap.meter.charge(charged / COLLECTED_BYTES_PER_REDUCTION);
    }

    #[inline(always)]
    pub(crate) fn is_finalizing(&self) -> bool {
        self.finalizer.is_some_and(|thread| thread.status.get() == Status::Active)
    }

    /// They run on a thread of their own, above the interrupted one, and are preempted like any other code.
    fn start_finalizers(&mut self) {
        let thread = self.heap.thread(Role::Finalizer, (&FINALIZING).into(), 0);
        self.finalizer = Some(thread);
        self.descend_into(thread);
    }
}

pub(crate) static FINALIZING: Native = native!("__gc", finalize_next).hidden();

fn finalize_next(call: &mut Call<'_>) -> api::Result<Flow> {
    if call.has_failed() {
        let message = call.get(0).as_string().map_or(&b"error object is not a string"[..], |text| text.bytes());
        let warning = [b"error in __gc (", message, b")"].concat();
        if let Some(at) = call.prepare_warning() {
            let warning = call.string(warning);
            call.push(warning);
            return Ok(call.call_later(Caller::Protected, at, call_next_finalizer));
        }
        call.warn(&warning, false);
    }
    call_next_finalizer(call)
}

fn call_next_finalizer(call: &mut Call<'_>) -> api::Result<Flow> {
    call.set_len(0);
    while let Some(raw) = call.vm.heap.finalizers.next_due() {
        if let Some(table) = raw.as_table() {
            table.set_flag(flag::FINALIZABLE, false);
        } else if let Some(userdata) = raw.as_userdata() {
            userdata.forget_finalizer();
        }
        let object = api::Value::new(raw);
        let finalizer = call.metamethod(object, Event::Gc);
        if !finalizer.is_nil() {
            let at = call.prepare_call(finalizer);
            call.push(object);
            return Ok(call.call_later(Caller::Protected, at, finalize_next));
        }
    }
    Ok(Flow::returning(0))
}
