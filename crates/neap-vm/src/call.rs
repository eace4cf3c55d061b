//! Entering a function of any kind, whose link and arguments are in place.

use crate::Vm;
use crate::driver::Pause;
use crate::frame::{Caller, HEADER, Link, Outcome, TAIL_CALLED, Unwind};
use crate::function::Proto;
use crate::heap::Gc;
use crate::interpreter;
use crate::meta::Event;
use crate::site::{Pc, seen};
use crate::thread::Next;
use crate::value::Slot;
use neap_compiler::bytecode::MULTI;

/// `__call` handlers that one call may go through. Each moves all the arguments.
const MAX_CALL_CHAIN: usize = 20_000;

/// Native stack that a nested driver must find free.
pub const DRIVER_BYTES: usize = 16 << 10;

impl Vm {
    /// The link must not say `Caller::Interpreter`.
    #[inline(always)]
    pub(crate) fn call(&mut self, base: Slot, count: usize) -> Outcome {
        // This also hands every call of a hooked thread to its driver.
        if self.is_native_stack_low() {
            return self.stop(base, base.at(count), Next::Call).into();
        }
        let callee = base.callee().get();
        if let Some(closure) = callee.as_closure() {
            return self.call_lua(closure.proto, base, count);
        }
        match callee.as_native() {
            Some(native) => {
                self.heap.meter.charge(1);
                (native.entry)(self, base, count)
            }
            None => self.call_through_metamethod(base, count),
        }
    }

    #[inline(always)]
    fn call_lua(&mut self, proto: Gc<Proto>, base: Slot, count: usize) -> Outcome {
        if self.is_compiled(proto) {
            self.enter_compiled(proto, base, count as isize)
        } else {
            self.call_interpreted(proto, base, count)
        }
    }

    #[inline(never)]
    pub(crate) fn call_interpreted(&mut self, proto: Gc<Proto>, base: Slot, count: usize) -> Outcome {
        if self.is_native_stack_low() {
            return self.stop(base, base.at(count), Next::Call).into();
        }
        if self.warm_call(proto) {
            return self.enter_compiled(proto, base, count as isize);
        }
        match self.begin_lua(proto, base, count) {
            Ok(base) => interpreter::run(self, base, proto.code.get()),
            Err(unwind) => unwind.into(),
        }
    }

    /// Does the checks on entering a Lua function, lays out its frame, and gives its base.
    #[inline(always)]
    pub(crate) fn begin_lua(&mut self, proto: Gc<Proto>, base: Slot, count: usize) -> Result<Slot, Unwind> {
        if proto.is_gated() && self.queue_at_gate(proto) {
            return Err(self.stop(base, base.at(count), Next::Call));
        }
        let parameters = usize::from(proto.parameters);
        let distance = if proto.is_vararg { count.max(parameters) + HEADER } else { 0 };
        let end = base.at(distance + usize::from(proto.frame_size));
        if end > self.stack_end {
            return Err(self.grow_for_call(base, count, end));
        }
        if !self.heap.meter.check() {
            return Err(self.trap(base, base.at(count), Next::Call));
        }
        base.clear_range(count, parameters);
        Ok(if proto.is_vararg { move_above_varargs(base, parameters, distance) } else { base })
    }

    #[cold]
    pub(crate) fn grow_for_call(&mut self, base: Slot, count: usize, end: Slot) -> Unwind {
        self.thread.save(base, base.at(count), Next::Call);
        self.grow_or_raise(end)
    }

    /// Grows the stack to reach `end`. The thread's state must have been saved.
    #[cold]
    pub(crate) fn grow_or_raise(&mut self, end: Slot) -> Unwind {
        if self.grow_stack(end) { Unwind } else { self.raise_overflow() }
    }

    /// False if that is past the limit. F2 applies.
    pub(crate) fn grow_stack(&mut self, end: Slot) -> bool {
        let has_grown = self.thread.grow(&mut self.heap, self.thread.index_of(end));
        self.stack_end = self.thread.end();
        has_grown
    }

    #[inline(never)]
    fn call_through_metamethod(&mut self, base: Slot, count: usize) -> Outcome {
        match self.resolve_callable(base, count) {
            Ok((moved, count)) if moved == base => self.call(base, count),
            Ok((base, count)) => self.stop(base, base.at(count), Next::Call).into(),
            Err(unwind) => unwind.into(),
        }
    }

    /// Puts `__call` handlers in the callee's place until one is a function. Gives the new count, and the new base:
    /// if that differs, the stack has moved.
    pub(crate) fn resolve_callable(&mut self, mut base: Slot, count: usize) -> Result<(Slot, usize), Unwind> {
        for count in count..count + MAX_CALL_CHAIN {
            let callee = base.callee().get();
            if callee.is_function() {
                return Ok((base, count));
            }
            let handler = self.metamethod(callee, Event::Call);
            if handler.is_nil() {
                return Err(self.raise_not_callable(base, count));
            }
            if base.at(count) >= self.stack_end {
                self.thread.save(base, base.at(count), Next::Call);
                if !self.grow_stack(base.at(count + 1)) {
                    return Err(self.raise_overflow());
                }
                base = self.thread.base();
            }
            self.heap.meter.charge(count / 16);
            base.copy_to(base.at(1u8), count);
            base.set(callee);
            base.callee().set(handler);
        }
        Err(self.raise_before_call(base, count, b"'__call' chain too long; possible loop"))
    }

    /// A tail call, laid out as an ordinary call at `base`, of something that is no function.
    #[cold]
    pub(crate) fn tail_call_object(&mut self, base: Slot, count: usize) -> Unwind {
        let Ok((base, count)) = self.resolve_callable(base, count) else { return Unwind };
        if base.callee().get().as_closure().is_none() {
            return self.stop(base, base.at(count), Next::Call);
        }
        let origin = base.below(base.link().distance()).origin();
        replace_frame(origin, base, count);
        self.stop(origin, origin.at(count), Next::Call)
    }

    /// Gives a call instruction what it wants of the `count` results at `first`.
    #[inline(always)]
    pub(crate) fn adjust_results(&mut self, first: Slot, count: usize, wanted: u8) {
        if wanted == MULTI {
            self.top = first.at(count);
        } else {
            first.clear_range(count, wanted.into());
        }
    }

    /// As `adjust_results`, for the call at `pc`, which records an open list of any length but one.
    #[inline(always)]
    pub(crate) fn take_results(&mut self, pc: Pc, first: Slot, count: usize, wanted: u8) {
        if wanted == MULTI && count != 1 {
            pc.see(seen::LISTS);
        }
        self.adjust_results(first, count, wanted);
    }

    /// Unwinds to the nearest driver, which goes on with `next`.
    #[inline(always)]
    pub(crate) fn stop(&mut self, base: Slot, top: Slot, next: Next) -> Unwind {
        self.thread.save(base, top, next);
        Unwind
    }

    /// Unwinds to the outermost driver, because a check failed.
    #[cold]
    pub(crate) fn trap(&mut self, base: Slot, top: Slot, next: Next) -> Unwind {
        self.pause = Some(Pause::Trap);
        self.stop(base, top, next)
    }

    #[inline(always)]
    pub(crate) fn is_native_stack_low(&self) -> bool {
        native_stack_pointer() < self.native_limit
    }

    /// A nested driver that found the stack low on its own first call would try that call for ever.
    #[inline(always)]
    pub(crate) fn has_room_for_driver(&self) -> bool {
        native_stack_pointer().wrapping_sub(DRIVER_BYTES) >= self.native_limit
    }

    /// Makes the stack reach `count` slots above `base`, even past its limit, and gives where that is now.
    pub(crate) fn make_room(&mut self, base: Slot, count: usize) -> Slot {
        let index = self.thread.index_of(base);
        if base.at(count) > self.stack_end && !self.grow_stack(base.at(count)) {
            self.thread.resize(&mut self.heap, index + count);
            self.stack_end = self.thread.end();
        }
        self.thread.stack.get().at(index)
    }
}

#[inline(always)]
pub fn native_stack_pointer() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

#[inline(always)]
fn move_above_varargs(origin: Slot, parameters: usize, distance: usize) -> Slot {
    let base = origin.at(distance);
    base.callee().set(origin.callee().get());
    base.set_link(Link::from_lua(Caller::Vararg, Pc::NULL, 0, distance));
    origin.copy_down(base, parameters);
    // The old copies would keep their values alive.
    origin.clear_range(0, parameters);
    base
}

/// Puts the call laid out at `arguments` in the place of the frame at `origin`, which keeps its link.
#[inline(always)]
pub fn replace_frame(origin: Slot, arguments: Slot, count: usize) {
    origin.callee().set(arguments.callee().get());
    origin.set_marks(TAIL_CALLED);
    arguments.copy_down(origin, count);
}
