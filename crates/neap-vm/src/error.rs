//! Raising errors, and bringing them to whoever catches them.
//!
//! Raising saves the thread and unwinds the native frames. The Lua frames stay, for the message handler or the
//! traceback, until the driver finds the link that catches.

use crate::api::{self, Call, Flow};
use crate::driver::Pause;
use crate::frame::{Caller, Frame, HEADER, Link, Outcome, Unwind};
use crate::function::Native;
use crate::meta::{Event, Fault};
use crate::site::Pc;
use crate::thread::{MAX_STACK, Next, Role, Status, flag};
use crate::value::{Slot, Value};
use crate::{Cause, Vm, native, traceback};

/// Nested resumes, protected calls, handlers and callbacks of one task, as in stock Lua.
pub const MAX_DEPTH: u16 = 200;
pub const NO_MEMORY: &str = "not enough memory";
/// A message handler may go a tenth deeper.
const MAX_HANDLER_DEPTH: u16 = MAX_DEPTH + MAX_DEPTH / 10;

impl Vm {
    pub(crate) fn set_error(&mut self, error: Value) {
        (self.error, self.error_is_final) = (error, false);
    }

    /// The error is `message`, after the position of `frame` if it has one.
    pub(crate) fn set_error_at(&mut self, frame: Option<Frame>, message: &[u8]) {
        self.heap.meter.charge_bytes(message.len());
        let text = [&frame.map(traceback::position).unwrap_or_default()[..], message].concat();
        let error = self.heap.string(&text).into();
        self.set_error(error);
    }

    /// An error that no message handler sees.
    pub(crate) fn set_final_error(&mut self, message: &str) {
        (self.error, self.error_is_final) = (self.heap.string(message.as_bytes()).into(), true);
    }

    /// Why a table has not grown, if one has not.
    #[inline(always)]
    pub(crate) fn take_refusal(&mut self) -> Option<Cause> {
        if !self.heap.has_refused_growth {
            return None;
        }
        self.heap.has_refused_growth = false;
        Some(if std::mem::take(&mut self.heap.limit.has_refused) { Cause::Memory } else { Cause::Error })
    }

    /// For a lack of memory, or else of room in a table.
    #[cold]
    pub(crate) fn set_shortage_error(&mut self, frame: Option<Frame>, cause: Cause) {
        if cause == Cause::Memory {
            self.heap.limit.has_refused = true;
            self.set_final_error(NO_MEMORY);
        } else {
            self.set_error_at(frame, b"table overflow");
        }
    }

    /// After an instruction has stored into a table.
    #[inline(always)]
    pub(crate) fn check_growth(&mut self, base: Slot, pc: Pc) -> Result<(), Unwind> {
        let Some(cause) = self.take_refusal() else { return Ok(()) };
        self.set_shortage_error(Some(Frame { base, top: base, pc: Some(pc) }), cause);
        Err(self.raise_pending(base, pc))
    }

    /// Raises the pending error at an instruction.
    #[cold]
    pub(crate) fn raise_pending(&mut self, base: Slot, pc: Pc) -> Unwind {
        self.stop(base, base.at(base.proto().frame_size), Next::Raise(pc))
    }

    #[cold]
    pub(crate) fn raise(&mut self, base: Slot, pc: Pc, message: &[u8]) -> Unwind {
        self.set_error_at(Some(Frame { base, top: base, pc: Some(pc) }), message);
        self.raise_pending(base, pc)
    }

    /// `operands` are the registers that the faulty value may have come from.
    #[cold]
    pub(crate) fn raise_fault(&mut self, base: Slot, pc: Pc, fault: Fault, operands: &[u8]) -> Unwind {
        self.charge_naming(Some(Frame { base, top: base, pc: Some(pc) }));
        let message = self.word_fault(fault, |culprit| traceback::describe_operand(base, pc, culprit, operands));
        self.raise(base, pc, &message)
    }

    /// Blames the caller, but raises inside the call, so that a `pcall` which made it catches.
    #[cold]
    pub(crate) fn raise_before_call(&mut self, base: Slot, count: usize, message: &[u8]) -> Unwind {
        self.set_error_at(Frame { base, top: base, pc: None }.caller(), message);
        base.callee().clear();
        self.stop(base, base.at(count), Next::Raise(Pc::NULL))
    }

    #[cold]
    pub(crate) fn raise_not_callable(&mut self, base: Slot, count: usize) -> Unwind {
        let frame = Frame { base, top: base, pc: None };
        self.charge_naming(frame.caller());
        let origin = traceback::name_by_caller(frame);
        let message =
            self.word_fault(Fault::Type("call", base.callee().get()), |_| traceback::in_parentheses(origin.as_ref()));
        self.raise_before_call(base, count, &message)
    }

    /// The thread's state must have been saved.
    #[cold]
    pub(crate) fn raise_overflow(&mut self) -> Unwind {
        let frame = self.thread.frame().expect("it is running");
        let has_begun = !matches!(self.thread.next(), Next::Call);
        self.set_overflow_error(if has_begun { Some(frame) } else { frame.caller() });
        if !has_begun {
            frame.base.callee().clear();
        }
        self.thread.set_next(Next::Raise(frame.pc.unwrap_or(Pc::NULL)));
        Unwind
    }

    pub(crate) fn set_overflow_error(&mut self, frame: Option<Frame>) {
        if self.thread.has(flag::OVERFLOWED) {
            return self.set_final_error("error in error handling");
        }
        self.thread.set(flag::OVERFLOWED, true);
        self.set_error_at(frame, b"stack overflow");
    }

    /// Counts a call towards [`MAX_DEPTH`]. Whoever takes its results counts it off.
    #[inline(always)]
    pub(crate) fn nest(&mut self, base: Slot, count: usize) -> Result<(), Unwind> {
        self.thread.depth.update(|depth| depth + 1);
        if self.thread.depth.get() >= MAX_DEPTH { self.nest_deep(base, count) } else { Ok(()) }
    }

    #[cold]
    fn nest_deep(&mut self, base: Slot, count: usize) -> Result<(), Unwind> {
        let depth = self.thread.depth.get();
        if depth > MAX_DEPTH && depth < MAX_HANDLER_DEPTH {
            return Ok(());
        }
        let unwind = self.raise_before_call(base, count, b"C stack overflow");
        if depth > MAX_DEPTH {
            self.set_final_error("error in error handling");
        }
        Err(unwind)
    }

    #[inline(always)]
    pub(crate) fn call_nested(&mut self, base: Slot, count: usize) -> Outcome {
        self.nest(base, count).map_or(Outcome::UNWIND, |()| self.call(base, count))
    }

    /// The driver's step for `Next::Raise`.
    #[cold]
    pub(crate) fn handle_error(&mut self) -> Outcome {
        self.is_resuming = false;
        let thread = self.thread;
        let frame = thread.frame().expect("it is running");
        if let Some(cause) = thread.take_shortage() {
            self.set_shortage_error(Some(frame), cause);
        }
        if std::mem::take(&mut self.heap.limit.has_refused) {
            self.memory_traceback = self.traceback(frame.walk());
        }
        let catcher = find_catcher(frame);
        match catcher.link().caller() {
            Caller::Handled if !self.error_is_final => {
                let handler = catcher.caller().expect("a built-in made the call").base.get();
                return self.call_handler(frame, handler);
            }
            Caller::Root if thread.role == Role::Coroutine && !thread.has(flag::CLOSING) => {
                self.abandon_frames(frame.walk());
                return self.fail_thread().into();
            }
            Caller::Root if thread.role == Role::Task && !self.error_is_final => {
                thread.rare().traceback.replace(self.charging(|vm| vm.traceback(frame.walk())));
            }
            _ => {}
        }
        self.catch_error(frame.base)
    }

    fn call_handler(&mut self, frame: Frame, handler: Value) -> Outcome {
        let base = frame.top.at(HEADER);
        if base >= self.stack_end {
            // The driver comes back here, with more stack or with another error.
            return self.grow_or_raise(base.at(1u8)).into();
        }
        base.callee().set(handler);
        base.set_link(Link::from_lua(Caller::Error, frame.pc.unwrap_or(Pc::NULL), 0, base.above(frame.base)));
        base.set(std::mem::replace(&mut self.error, Value::NIL));
        self.noting_return(base, |vm| vm.call_nested(base, 1))
    }

    /// A failed coroutine keeps its frames, for a traceback and for `coroutine.close`.
    fn fail_thread(&mut self) -> Unwind {
        self.thread.rare().error.set(Some(std::mem::replace(&mut self.error, Value::NIL)));
        self.thread.count_rare(&mut self.heap);
        self.thread.status.set(Status::Failed);
        self.pause = Some(Pause::Left);
        Unwind
    }

    /// Drops the frames from `base` down to the call that catches, and gives that call's maker the pending error.
    pub(crate) fn catch_error(&mut self, base: Slot) -> Outcome {
        let origin = self.drop_frames(base);
        let (thread, link) = (self.thread, origin.link());
        if thread.abandon_hook(origin) {
            return self.drive_hooked(|vm| vm.catch_error(origin));
        }
        if let Some(closer) = thread.last_closer(origin) {
            return self.start_closing(origin, closer, Some(self.error)).into();
        }
        if link.caller() == Caller::Root {
            thread.release_stack(&mut self.heap);
            return self.fail_thread().into();
        }
        thread.depth.update(|depth| depth - 1);
        let (mut caller, mut result) = (origin.below(link.distance()), origin.callee());
        if thread.has(flag::OVERFLOWED) && thread.index_of(origin) < MAX_STACK - usize::from(u8::MAX) {
            thread.set(flag::OVERFLOWED, false);
            thread.save(caller, result.at(1u8), Next::Call);
            thread.shrink(&mut self.heap);
            (self.stack_end, caller, result) = (thread.end(), thread.base(), thread.top().below(1));
        }
        result.set(std::mem::replace(&mut self.error, Value::NIL));
        self.continue_native(caller, result.at(1u8), link.continuation(), result, true)
    }

    /// Gives the base of the call that catches.
    fn drop_frames(&mut self, base: Slot) -> Slot {
        let top = Frame { base, top: base, pc: None };
        let origin = find_catcher(top).base.origin();
        self.abandon_frames(top.walk().take_while(|frame| frame.base.origin() >= origin));
        let dropped = top.walk().take_while(|frame| frame.base.origin() > origin);
        let nested = dropped.filter(|frame| frame.link().caller().is_nested()).count();
        self.thread.depth.update(|depth| depth - nested as u16);
        self.thread.close_upvalues(&mut self.heap, origin);
        origin
    }

    /// Turns the frame at `origin` into one that runs the `__close` handlers above it. It keeps its link, so an error
    /// in a handler comes to the same catcher, which starts again with the new error.
    pub(crate) fn start_closing(&mut self, origin: Slot, last: Slot, error: Option<Value>) -> Unwind {
        self.thread.retrace_closing(if is_closing(origin) { last } else { origin });
        origin.callee().set(&CLOSING);
        self.thread.save(origin, last.at(1u8), Next::Continue(close_next));
        if !self.grow_stack(last.at(3u8)) {
            self.thread.resize(&mut self.heap, self.thread.size() + 2);
            self.stack_end = self.thread.end();
        }
        let top = self.thread.top();
        top.set(error.unwrap_or(Value::NIL));
        top.at(1u8).set(error.is_some());
        self.thread.set_top(top.at(2u8));
        Unwind
    }

    /// Has the current thread, which has stopped, raise the pending error when it goes on.
    pub(crate) fn raise_in_top_frame(&mut self) {
        self.thread.take_shortage();
        let frame = self.thread.frame().expect("it is running");
        if frame.pc.is_none() && frame.function().as_closure().is_some() {
            frame.base.callee().clear();
        }
        self.thread.set_next(Next::Raise(frame.pc.unwrap_or(Pc::NULL)));
    }
}

pub static CLOSING: Native = native!("close", close_next).hidden();

pub fn is_closing(base: Slot) -> bool {
    base.callee().get().as_native().is_some_and(|native| std::ptr::eq(native, &CLOSING))
}

fn find_catcher(frame: Frame) -> Frame {
    let catches = |frame: &Frame| matches!(frame.link().caller(), Caller::Protected | Caller::Handled | Caller::Root);
    frame.walk().find(catches).expect("every thread has a root")
}

/// The frame ends with the error, and whether there is one.
fn close_next(call: &mut Call<'_>) -> api::Result<Flow> {
    let end = call.results_start();
    let (error, has_failed) = (call.get(end - 2), call.get(end - 1));
    let Some(index) = call.pop_closer() else {
        return if has_failed.is_truthy() { Err(call.raise_again(error)) } else { Ok(Flow::returning(0)) };
    };
    let value = call.get(index);
    call.vm.thread.retrace_closing(call.base.at(index));
    call.set_len(index + 1);
    call.push(error);
    call.push(has_failed);
    let at = call.prepare_call(call.metamethod(value, Event::Close));
    call.push(value);
    call.push(error);
    Ok(call.call_later(Caller::Native, at, close_next))
}
