//! Cancellation of a task, or of a *region* of one: the call of a `timeout` or a `scope`.
//!
//! Cancelling only leaves a note. The error is raised when the task next waits or its slice ends. Every native frame
//! is gone then, so the links say all there is to know, and changing them decides who catches. Shields are found by the
//! same walk, so that entering and leaving one keeps no state that an error or a yield could leave wrong.

use super::{Body, State, Task, flag};
use crate::Vm;
use crate::api::{Call, Flow, Native, Result};
use crate::frame::{Caller, Frame, Link};
use crate::heap::Gc;
use crate::meta::Event;
use crate::scheduler::functions::{ATOMIC, is_region, is_shield};
use crate::scheduler::wait::Wake;

use crate::thread::{Role, Thread};
use crate::value::Value;
use neap_compiler::bytecode::Op;

/// Reductions that a task has for cleaning up, after it has caught its cancellation.
const GRACE: u64 = 100_000;

/// In `Link::wanted`, which only a call instruction needs. This protected call was open when the cancellation came.
const MAY_CATCH: u8 = 1;
/// The same. A cancellation is waiting for this call to return.
const ENDS_SLICE: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cancellation {
    #[default]
    None,
    Due,
    /// It is raised again at a wait, or once the task has spent this many reductions.
    Raised {
        grace_end: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The task has a result that it must get first.
    None,
    SliceEnd,
    Wait,
}

/// What a task's frames say about its cancellations.
#[derive(Default)]
struct Exposure {
    /// The outermost task or region to raise for, with a region's frame.
    target: Option<(Gc<Task>, Option<Frame>)>,
    /// It, or one around it, has raised before.
    is_repeated: bool,
    /// The call that the outermost shield has made, if a cancellation outside is waiting for it.
    awaited_call: Option<Frame>,
    /// Reductions until a grace ends.
    grace_left: Option<u64>,
}

impl Gc<Task> {
    pub(crate) fn cancellation(self) -> Cancellation {
        self.rare_if_any().map(|rare| rare.cancellation.get()).unwrap_or_default()
    }

    pub(crate) fn is_cancelled_with(self, error: Value) -> bool {
        self.rare_if_any().and_then(|rare| rare.error.get()).is_some_and(|own| own.raw_equal(error))
    }
}

fn runs(frame: Frame, is_wanted: impl Fn(&'static Native) -> bool) -> bool {
    frame.function().as_native().is_some_and(is_wanted)
}

/// Whether it is the call that `task.atomic` has made.
fn is_atomic(frame: Frame) -> bool {
    let is_maker = |caller| runs(caller, |native| std::ptr::eq(native, &ATOMIC));
    frame.link().caller() == Caller::Native && frame.caller().is_some_and(is_maker)
}

/// Whether a link's `wanted` is free for the marks above.
fn takes_marks(link: Link) -> bool {
    matches!(link.caller(), Caller::Operator | Caller::Native | Caller::Protected | Caller::Handled)
}

fn region_of(frame: Frame) -> Option<Gc<Task>> {
    let first = (frame.top > frame.base && runs(frame, is_region)).then(|| frame.base.get().as_task());
    first.flatten().filter(|region| matches!(region.body(), Body::Region(_)))
}

/// Whether it is a call that cancellation waits for: a shield's, a `__close` handler or a finalizer.
fn is_shielded(thread: Gc<Thread>, frame: Frame) -> bool {
    let link = frame.link();
    match link.caller() {
        Caller::Operator => matches!(link.instruction().op, Op::Close | Op::Return),
        Caller::Root if thread.role == Role::Finalizer => true,
        _ if runs(frame, |native| std::ptr::eq(native, &crate::error::CLOSING)) => true,
        _ => frame.caller().is_some_and(|caller| runs(caller, is_shield)),
    }
}

fn exposure(vm: &Vm, task: Gc<Task>, innermost: Gc<Thread>, occasion: Occasion) -> Exposure {
    let (mut exposure, mut shielded) = (Exposure::default(), None);
    let mut consider = |part: Gc<Task>, frame: Option<Frame>, shielded: Option<Frame>| {
        let grace_left = match part.cancellation() {
            Cancellation::None => return,
            Cancellation::Due => 0,
            Cancellation::Raised { grace_end } => grace_end.saturating_sub(task.reductions.get()),
        };
        if shielded.is_some() {
            exposure.awaited_call = shielded.filter(|_| grace_left == 0).or(exposure.awaited_call);
        } else if occasion == Occasion::Wait || occasion == Occasion::SliceEnd && grace_left == 0 {
            exposure.target = Some((part, frame));
        }
        if shielded.is_none() && exposure.target.is_some() {
            exposure.is_repeated |= part.cancellation() != Cancellation::Due;
        }
        if grace_left > 0 {
            exposure.grace_left = Some(grace_left.min(exposure.grace_left.unwrap_or(GRACE)));
        }
    };
    for (thread, frame) in innermost.chain_frames() {
        if let Some(region) = region_of(frame) {
            consider(region, Some(frame), shielded);
        }
        if is_shielded(thread, frame) {
            shielded = Some(frame);
        }
    }
    // The end of the host's call ends the slice, so a shield below that needs no mark yet.
    let mut below = vm.callers_of_host(task).iter().flat_map(|(_, thread)| thread.chain_frames());
    if !below.any(|(thread, frame)| is_shielded(thread, frame)) {
        consider(task, None, shielded);
    }
    exposure
}

fn edit_link(frame: Frame, caller: Caller, wanted: u8) {
    frame.base.origin().set_link(frame.link().with(caller, wanted));
}

impl Vm {
    /// `part` is a task or a region.
    pub(crate) fn cancel(&mut self, part: Gc<Task>, wake: Wake) {
        let task = part.owner().unwrap_or(part);
        if part.state.get().has_ended() || part.cancellation() != Cancellation::None {
            return;
        }
        if task.state.get() == State::Paused && !task.has_started() {
            return self.end_at_once(task, State::Cancelled);
        }
        part.rare(&mut self.heap).cancellation.set(Cancellation::Due);
        task.rare(&mut self.heap).cancelled_parts.update(|parts| parts + 1);
        task.set(flag::INTERRUPTED, true);
        let is_exposed = |vm: &Vm, thread| vm.is_exposed(task, thread, Occasion::SliceEnd);
        if task.state.get().is_waiting() && self.peek(task, is_exposed) {
            if self.tie_of(task).is_none_or(crate::scheduler::Tie::give_up) {
                self.withdraw(task);
                wake(self, task, State::Paused);
            }
        } else if task.has_future() && self.peek(task, is_exposed) {
            self.drop_future(task);
        }
    }

    /// Whether it would raise on this occasion. `innermost` must have been saved.
    pub(crate) fn is_exposed(&self, task: Gc<Task>, innermost: Gc<Thread>, occasion: Occasion) -> bool {
        exposure(self, task, innermost, occasion).target.is_some()
    }

    /// Has the current task raise if it must, and tells whether. Otherwise sees that its slice ends when it must.
    #[inline(never)]
    pub(crate) fn raise_if_cancelled(&mut self, task: Gc<Task>, occasion: Occasion) -> bool {
        let exposure = exposure(self, task, self.thread, occasion);
        if let Some(call) = exposure.awaited_call.filter(|call| takes_marks(call.link())) {
            edit_link(call, call.link().caller(), call.link().wanted() | ENDS_SLICE);
        }
        self.shorten_slice(exposure.grace_left.unwrap_or(GRACE));
        let Some((target, boundary)) = exposure.target else { return false };
        self.drop_future(task);
        let mut has_handler = false;
        let inside = |(_, frame): &(_, Frame)| boundary.is_none_or(|boundary| frame.base != boundary.base);
        for (_, frame) in self.thread.chain_frames().take_while(inside) {
            let (link, caller) = (frame.link(), frame.caller());
            if caller.is_some_and(|caller| region_of(caller).is_some()) {
                // A region's own call catches nothing else, so that other errors keep their tracebacks.
                if caller.map(|caller| caller.base) == boundary.map(|boundary| boundary.base) {
                    edit_link(frame, Caller::Protected, link.wanted());
                }
            } else if matches!(link.caller(), Caller::Protected | Caller::Handled) {
                let may_catch = !exposure.is_repeated || link.wanted() & MAY_CATCH != 0;
                has_handler |= !exposure.is_repeated && link.caller() == Caller::Handled;
                edit_link(frame, if may_catch { link.caller() } else { Caller::Native }, MAY_CATCH);
            }
        }
        let grace_end = task.reductions.get() + GRACE;
        target.rare(&mut self.heap).cancellation.set(Cancellation::Raised { grace_end });
        (self.error, self.error_is_final) = (self.cancellation_error(target), !has_handler);
        self.raise_in_top_frame();
        true
    }

    /// The same value each time, by which the error is known on its way.
    pub(crate) fn cancellation_error(&mut self, part: Gc<Task>) -> Value {
        if let Some(error) = part.rare(&mut self.heap).error.get() {
            return error;
        }
        let kind = if part.state.get() == State::Killed { "killed" } else { "cancelled" };
        let (error, metatable) = (self.heap.table(1, 0), self.error_metatable());
        let (key, kind) = (self.heap.string(b"kind"), self.heap.string(kind.as_bytes()));
        error.set_field(&mut self.heap, key, kind.into());
        error.set_metatable(&mut self.heap, Some(metatable));
        part.rare(&mut self.heap).error.set(Some(error.into()));
        self.heap.barrier_object(part, error);
        error.into()
    }

    fn error_metatable(&mut self) -> Gc<crate::table::Table> {
        static DESCRIBE: Native = crate::native!("__tostring", describe_error);
        *self.scheduler.error_metatable.get_or_insert_with(|| {
            let (metatable, key) = (self.heap.table(1, 0), self.heap.event_name(Event::ToString));
            metatable.set_field(&mut self.heap, key, (&DESCRIBE).into());
            metatable
        })
    }

    /// Whether it is the error of a cancellation that the current task is under. No resume catches that.
    pub(crate) fn is_cancellation(&self, error: Value) -> bool {
        self.cancellations().any(|own| own.raw_equal(error))
    }

    /// The errors of the cancellations that the current task is under, with its own before those of its regions.
    pub(crate) fn cancellations(&self) -> impl Iterator<Item = Value> {
        let task = Some(self.scheduler.current).filter(|task| task.has(flag::INTERRUPTED));
        let parts = task.into_iter().chain(task.into_iter().flat_map(|task| task.members()));
        parts
            .filter(|part| part.cancellation() != Cancellation::None)
            .filter_map(|part| part.rare_if_any()?.error.get())
    }

    /// An error is about to drop these frames, or leave them in a dead coroutine.
    #[inline]
    pub(crate) fn abandon_frames(&mut self, frames: impl Iterator<Item = Frame> + Clone) {
        self.thread.drop_foreign_machines(frames.clone());
        let task = self.scheduler.current;
        if self.scheduler.atomic_calls == 0 && !task.has(flag::INTERRUPTED) && !task.has_members() {
            return;
        }
        for frame in frames {
            self.scheduler.atomic_calls -= usize::from(is_atomic(frame));
            if let Some(region) = region_of(frame) {
                self.close_region(region);
            }
            self.note_return(frame.link());
        }
    }

    /// The call with this link has ended.
    #[inline(always)]
    pub(crate) fn note_return(&mut self, link: Link) {
        if link.wanted() & ENDS_SLICE != 0 && takes_marks(link) {
            self.shorten_slice(0);
        }
    }

    /// The current thread must have stopped.
    pub(crate) fn is_atomic(&self) -> bool {
        self.scheduler.atomic_calls > 0 && self.thread.chain_frames().any(|(_, frame)| is_atomic(frame))
    }

    pub(crate) fn obstacle_to_waiting(&self) -> Option<&'static str> {
        if self.is_finalizing() && self.thread.chain().any(|thread| thread.role == Role::Finalizer) {
            return Some("a finalizer");
        }
        if self.scheduler.calls.is_synchronous {
            return Some(
                "a synchronous call (the host must use call_async, exec_async, eval_async or spawn, or call back from a fiber function)",
            );
        }
        self.is_atomic().then_some("task.atomic")
    }
}

fn describe_error(call: &mut Call<'_>) -> Result<Flow> {
    let kind = call.check_table(0)?.get_field(call, "kind").as_string();
    let text =
        call.string(if kind.is_some_and(|kind| kind.bytes() == b"killed") { "task killed" } else { "task cancelled" });
    call.ret(text)
}
