//! Runs threads from their saved state, and hands results to callers whose native frames are gone.

use crate::Vm;
use crate::api::{Call, Continuation};
use crate::call::native_stack_pointer;
use crate::frame::{Caller, Frame, HEADER, Link, Outcome, Unwind};
use crate::heap::Gc;
use crate::interpreter;
use crate::thread::{Next, Role, Status, Thread, flag};
use crate::value::{Slot, Value};

/// Native stack that nested calls may use before they unwind and start again from the driver.
const NATIVE_STACK_BYTES: usize = 96 << 10;

/// Why a thread stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// It yielded or ended, as its status says. Its resumer goes on.
    Left,
    /// A check failed.
    Trap,
    /// Its task waits for something.
    Wait,
}

/// Why a task stopped running. `Vm::thread` is then the thread to go on with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Its results lie from the bottom of the stack to the top, or its error is in `Rare`.
    Ended,
    SliceEnded,
    Waiting,
}

impl Vm {
    #[inline(always)]
    pub(crate) fn switch_to(&mut self, thread: Gc<Thread>) {
        self.thread = thread;
        self.stack_end = thread.end();
        self.heap.touch(thread);
    }

    /// The outermost driver: runs the task whose innermost thread is `thread`, on the current slice.
    pub(crate) fn run(&mut self, thread: Gc<Thread>) -> Stop {
        self.start_run(thread);
        self.run_to_stop(Outcome::UNWIND)
    }

    /// With [`Vm::finish_run`], the same for a caller that takes the first step itself.
    #[inline(always)]
    pub(crate) fn start_run(&mut self, thread: Gc<Thread>) {
        self.native_limit = native_stack_pointer().saturating_sub(NATIVE_STACK_BYTES);
        self.switch_to(thread);
    }

    #[inline(always)]
    pub(crate) fn finish_run(&mut self, outcome: Outcome) -> Stop {
        if self.pause.take_if(|pause| *pause == Pause::Wait).is_some() {
            return Stop::Waiting;
        }
        if self.thread.parent.get().is_none() && self.pause.take_if(|pause| *pause == Pause::Left).is_some() {
            return Stop::Ended;
        }
        self.run_to_stop(outcome)
    }

    #[inline(never)]
    fn run_to_stop(&mut self, mut outcome: Outcome) -> Stop {
        loop {
            match self.drive(std::mem::replace(&mut outcome, Outcome::UNWIND)) {
                Pause::Wait => return Stop::Waiting,
                Pause::Left => match self.thread.parent.get() {
                    Some(parent) => self.return_to(parent),
                    None => return Stop::Ended,
                },
                Pause::Trap => {
                    self.serve_trap();
                    if self.heap.meter.remaining() <= 0 {
                        return Stop::SliceEnded;
                    }
                }
            }
        }
    }

    /// A first step: the built-in at `base` returns `results` straight to the instruction that called it. `None`, with
    /// nothing done, if the driver has to deliver them.
    #[inline(always)]
    pub(crate) fn return_to_instruction<const N: usize>(&mut self, base: Slot, results: [Value; N]) -> Option<Outcome> {
        let link = base.link();
        if !link.is_plain_call() || self.thread.has(flag::HOOKED) {
            return None;
        }
        // Those that it does not want land where the built-in's own header was.
        const { assert!(N <= HEADER) };
        results.into_iter().enumerate().for_each(|(index, value)| base.callee().at(index).set(value));
        base.callee().clear_range(N, link.wanted().into());
        self.is_resuming = true;
        Some(self.resume_after_call(base.below(link.distance()), link.instruction()))
    }

    /// Makes `child`, which is suspended or new, the running thread.
    #[inline(always)]
    pub(crate) fn descend_into(&mut self, child: Gc<Thread>) {
        child.parent.set(Some(self.thread));
        child.status.set(Status::Active);
        child.depth.update(|own| own + self.thread.depth.get() + 1);
        self.switch_to(child);
    }

    #[inline(always)]
    pub(crate) fn return_to(&mut self, parent: Gc<Thread>) {
        let child = self.thread;
        self.last_left = child;
        if child.role == Role::Finalizer {
            child.release_stack(&mut self.heap);
        }
        child.leave_chain(child.depth.get().saturating_sub(parent.depth.get() + 1));
        self.switch_to(parent);
    }

    /// After a first step with this outcome, runs the current thread, or whichever it leaves current, until that pauses.
    #[inline(always)]
    pub(crate) fn run_on(&mut self, outcome: Outcome) -> Pause {
        self.pause.take().unwrap_or_else(|| self.drive_apart(outcome))
    }

    #[inline(never)]
    pub(crate) fn drive_apart(&mut self, outcome: Outcome) -> Pause {
        self.drive(outcome)
    }

    #[inline(always)]
    fn drive(&mut self, mut outcome: Outcome) -> Pause {
        loop {
            while let Ok(count) = outcome.count() {
                let (first, link) = self.returned;
                outcome = self.deliver(first, count, link);
            }
            if let Some(pause) = self.pause.take() {
                return pause;
            }
            outcome = if self.thread.has(flag::HOOKED) { self.take_hooked_step() } else { self.take_next_step() };
        }
    }

    /// Here and below, an outcome with results leaves their place and their link in `returned`.
    #[inline(always)]
    fn take_next_step(&mut self) -> Outcome {
        let (base, top) = (self.thread.base(), self.thread.top());
        match self.thread.next() {
            Next::Return(first) => {
                let (link, count) = (base.link(), top.above(base) - first);
                base.at(first).copy_down(base.callee(), count);
                self.is_resuming = true;
                self.deliver(base.callee(), count, link)
            }
            Next::Call => {
                base.return_to_driver();
                self.noting_return(base, |vm| vm.call(base, top.above(base)))
            }
            Next::Run(pc) => {
                self.is_resuming = false;
                interpreter::run(self, base, pc)
            }
            Next::Continue(then) => self.continue_native(base, top, then, top, false),
            Next::Raise(_) => self.handle_error(),
        }
    }

    /// Runs `run`, which ends the frame at `origin`. The results will overwrite the link, so it is read first.
    #[inline(always)]
    pub(crate) fn noting_return(&mut self, origin: Slot, run: impl FnOnce(&mut Vm) -> Outcome) -> Outcome {
        let link = origin.link();
        let outcome = run(self);
        if outcome.count().is_ok() {
            self.returned = (origin.callee(), link);
        }
        outcome
    }

    pub(crate) fn continue_native(
        &mut self,
        base: Slot,
        top: Slot,
        then: Continuation,
        results: Slot,
        failed: bool,
    ) -> Outcome {
        // A hook must see the frame whole when it returns.
        let is_hooked = self.thread.has(flag::HOOKED);
        self.noting_return(base, |vm| Call::resume(vm, base, top, results, failed, is_hooked, then))
    }

    #[inline(always)]
    pub(crate) fn deliver(&mut self, first: Slot, count: usize, link: Link) -> Outcome {
        if let Err(unwind) = self.check_return(first, count, link) {
            return unwind.into();
        }
        let base = first.at(HEADER).below(link.distance());
        match link.caller() {
            Caller::Interpreter | Caller::Instruction => {
                self.take_results(link.instruction(), first, count, link.wanted());
                self.resume_after_call(base, link.instruction())
            }
            Caller::Root => self.end_thread(count).into(),
            _ => self.deliver_rare(base, first, count, link),
        }
    }

    #[inline(never)]
    fn deliver_rare(&mut self, base: Slot, first: Slot, count: usize, link: Link) -> Outcome {
        let result = if count > 0 { first.get() } else { Value::NIL };
        if link.caller().is_nested() {
            self.thread.depth.update(|depth| depth - 1);
        }
        self.note_return(link);
        match link.caller() {
            Caller::Operator => match interpreter::finish_operator(self, base, link, first, result) {
                Ok(pc) => interpreter::run(self, base, pc),
                Err(unwind) => unwind.into(),
            },
            Caller::Error => {
                self.error = result;
                self.catch_error(base)
            }
            Caller::Hook => self.finish_hook(Frame { base, top: first, pc: link.pc() }),
            _ => self.continue_native(base, first.at(count), link.continuation(), first, false),
        }
    }

    /// The thread's `count` results are at the bottom of its stack.
    #[inline(always)]
    pub(crate) fn end_thread(&mut self, count: usize) -> Unwind {
        let stack = self.thread.stack.get();
        self.thread.status.set(Status::Finished);
        self.pause = Some(Pause::Left);
        // It has no frame now, so whoever goes on must take the results and release the stack before any trap.
        self.stop(stack, stack.at(count), Next::Return(0))
    }
}
