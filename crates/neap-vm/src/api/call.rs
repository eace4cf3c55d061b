//! A built-in's frame, and how it calls, pauses and ends.

use super::{Error, Result, Value};
use crate::Vm;
use crate::driver::Pause;
use crate::frame::{Caller, Frame, HEADER, Link, Outcome};
use crate::site::Pc;
use crate::thread::Next;
use crate::value::Slot;
use std::marker::PhantomData;

/// The most values that a built-in may ask room for, as in stock Lua.
pub const MAX_VALUES: usize = 999_999;

/// How a built-in ends.
#[must_use]
pub struct Flow(usize);

impl Flow {
    /// Returns the top `count` values of the frame.
    #[inline(always)]
    pub fn returning(count: usize) -> Flow {
        Flow(count)
    }
}

/// The rest of a built-in, after a call or a pause.
pub type Continuation = fn(&mut Call<'_>) -> Result<Flow>;

/// A running built-in. Indices count from 0, its first argument.
pub struct Call<'h> {
    pub(crate) vm: &'h mut Vm,
    /// Both are [`left`] once the frame has been handed to the driver.
    pub(crate) base: Slot,
    pub(crate) top: Slot,
    results: usize,
    has_failed: bool,
    pub(super) has_moved: bool,
    brand: PhantomData<Value<'h>>,
}

/// Past every stack, so that the frame is empty and a push finds no room.
#[inline(always)]
pub(super) fn left() -> Slot {
    Slot::NULL.below(1)
}

impl<'h> Call<'h> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter(vm: &mut Vm, base: Slot, count: usize, run: impl FnOnce(&mut Call<'_>) -> Result<Flow>) -> Outcome {
        Call::resume(vm, base, base.at(count), base.at(count), false, false, run)
    }

    /// As `enter`, unless `run` declines, which it may do only before it has changed anything.
    #[doc(hidden)]
    #[inline(always)]
    pub fn try_enter(
        vm: &mut Vm,
        base: Slot,
        count: usize,
        run: impl FnOnce(&mut Call<'_>) -> Option<Result<Flow>>,
    ) -> Option<Outcome> {
        let mut has_declined = false;
        let outcome = Call::enter(vm, base, count, |call| {
            run(call).unwrap_or_else(|| {
                has_declined = true;
                Ok(call.leave())
            })
        });
        (!has_declined).then_some(outcome)
    }

    /// Gives a host the heap while no task runs. There is no frame, so whatever needs one panics.
    ///
    /// # Safety
    /// No `Value` may pass between this and another call.
    pub unsafe fn outside(vm: &'h mut Vm) -> Call<'h> {
        Call { vm, base: left(), top: left(), results: 0, has_failed: false, has_moved: false, brand: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn resume(
        vm: &mut Vm,
        base: Slot,
        top: Slot,
        results: Slot,
        has_failed: bool,
        returns_to_driver: bool,
        run: impl FnOnce(&mut Call<'_>) -> Result<Flow>,
    ) -> Outcome {
        let results = results.above(base);
        let mut call = Call { vm, base, top, results, has_failed, has_moved: false, brand: PhantomData };
        let flow = run(&mut call);
        let Call { vm, base, top, has_moved, .. } = call;
        match flow {
            _ if base == left() => Outcome::UNWIND,
            Ok(Flow(count)) => {
                let first = top.above(base).checked_sub(count).expect("a built-in returns values that it has");
                if has_moved || returns_to_driver {
                    return vm.stop(base, top, Next::Return(first)).into();
                }
                base.at(first).copy_down(base.callee(), count);
                Outcome::results(count)
            }
            Err(Error(())) => vm.stop(base, top, Next::Raise(Pc::NULL)).into(),
        }
    }

    /// How many values the frame holds.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.top.above(self.base)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.top == self.base
    }

    /// Nil past the end.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value<'h> {
        if index < self.len() { Value::new(self.base.at(index).get()) } else { Value::NIL }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: impl Into<Value<'h>>) {
        assert!(index < self.len());
        self.base.at(index).set(value.into().raw);
    }

    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value<'h>>) {
        if self.top >= self.vm.stack_end {
            self.grow(1);
        }
        self.top.set(value.into().raw);
        self.top = self.top.at(1u8);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value<'h> {
        assert!(!self.is_empty());
        self.top = self.top.below(1);
        Value::new(self.top.get())
    }

    pub fn insert(&mut self, index: usize, value: impl Into<Value<'h>>) {
        let moved = self.len().checked_sub(index).expect("an index in the frame");
        self.push(Value::NIL);
        self.base.at(index).copy_to(self.base.at(index + 1), moved);
        self.set(index, value);
    }

    /// Drops values, or adds nils.
    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        while self.len() < len {
            self.push(Value::NIL);
        }
        self.top = self.base.at(len);
    }

    /// Makes room for `count` more values, or says that there is none. Needed before pushing as many as a script
    /// chooses.
    #[must_use]
    #[inline]
    pub fn reserve(&mut self, count: usize) -> bool {
        if count > MAX_VALUES || self.vm.thread.index_of(self.frame().top) + count > self.vm.thread.limit() {
            return false;
        }
        if self.top.at(count) > self.vm.stack_end {
            self.grow(count);
        }
        true
    }

    /// A few pushes may pass the stack's limit, so that they cannot fail. The next Lua frame will.
    #[inline(always)]
    fn grow(&mut self, count: usize) {
        #[cold]
        #[inline(never)]
        fn grow(vm: &mut Vm, base: Slot, top: Slot, count: usize) -> (Slot, Slot) {
            assert!(base != left(), "A2 broken: the built-in has already left its frame");
            let thread = vm.thread;
            thread.save(base, top, Next::Call);
            if !vm.grow_stack(top.at(count)) {
                thread.resize(&mut vm.heap, thread.index_of(top) + count + usize::from(u8::MAX));
                vm.stack_end = thread.end();
            }
            (thread.base(), thread.top())
        }
        (self.base, self.top) = grow(self.vm, self.base, self.top, count);
        self.has_moved = true;
    }

    /// Returns one value.
    #[inline(always)]
    pub fn ret(&mut self, value: impl Into<Value<'h>>) -> Result<Flow> {
        // Reusing the first argument's slot keeps a full stack from growing.
        self.top = self.base;
        self.push(value);
        Ok(Flow(1))
    }

    /// Returns these values.
    #[inline(always)]
    pub fn ret_all<const N: usize>(&mut self, values: [Value<'h>; N]) -> Result<Flow> {
        self.top = self.base;
        values.into_iter().for_each(|value| self.push(value));
        Ok(Flow(N))
    }

    #[inline(always)]
    pub(crate) fn frame(&self) -> Frame {
        assert!(self.base != left(), "A2 broken: the built-in has already left its frame");
        Frame { base: self.base, top: self.top, pc: None }
    }

    /// Pushes a callee, and gives the index to call it at once its arguments have been pushed.
    #[inline(always)]
    pub fn prepare_call(&mut self, callee: impl Into<Value<'h>>) -> usize {
        let at = self.len();
        self.push(callee);
        self.push(Value::NIL);
        at
    }

    /// Where the last call's results start. They run to the end of the frame.
    #[inline(always)]
    pub fn results_start(&self) -> usize {
        self.results
    }

    /// Whether the last protected call raised. Its one result is then the error.
    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Drops the last call's results, and gives the first.
    #[inline(always)]
    pub fn take_result(&mut self) -> Value<'h> {
        let result = self.get(self.results);
        self.set_len(self.results);
        result
    }

    /// A continuation that returns what the call did.
    pub fn return_results(call: &mut Call<'_>) -> Result<Flow> {
        Ok(Flow(call.len() - call.results))
    }

    /// Makes the call prepared at `at`, and goes on with `then`. A loop of calls needs a [`Machine`](super::Machine).
    #[inline(always)]
    pub fn call_then(&mut self, at: usize, then: Continuation) -> Result<Flow> {
        if self.try_call(Caller::Native, at, then) { then(self) } else { Ok(Flow(0)) }
    }

    /// As `call_then`, but `then` runs after an error too. With `has_handler`, index 0 holds a message handler.
    #[inline(always)]
    pub fn protected_call_then(&mut self, at: usize, has_handler: bool, then: Continuation) -> Result<Flow> {
        assert!(!has_handler || at > 0);
        if self.try_call(if has_handler { Caller::Handled } else { Caller::Protected }, at, then) {
            then(self)
        } else {
            Ok(Flow(0))
        }
    }

    #[inline(always)]
    fn link_call(&mut self, caller: Caller, at: usize, then: Continuation) -> (Slot, usize) {
        let count = self.len().checked_sub(at + HEADER).expect("a prepared call");
        let base = self.base.at(at + HEADER);
        base.set_link(Link::from_native(caller, then, at + HEADER));
        (base, count)
    }

    /// True if the call is over. Otherwise the frame has been left, and the driver will run `then`.
    #[inline(always)]
    pub(crate) fn try_call(&mut self, caller: Caller, at: usize, then: Continuation) -> bool {
        let (base, count) = self.link_call(caller, at, then);
        let Ok(results) = self.vm.call_nested(base, count).count() else {
            let _ = self.leave();
            return false;
        };
        self.vm.thread.depth.update(|depth| depth - 1);
        (self.top, self.results, self.has_failed) = (base.callee().at(results), at, false);
        true
    }

    /// Has the driver make the call, so that `then` can call again without using more native stack.
    pub(crate) fn call_later(&mut self, caller: Caller, at: usize, then: Continuation) -> Flow {
        let (base, count) = self.link_call(caller, at, then);
        if self.vm.nest(base, count).is_ok() {
            self.vm.stop(base, base.at(count), Next::Call);
        }
        self.leave()
    }

    /// The thread's state must have been saved.
    #[inline(always)]
    pub(crate) fn leave(&mut self) -> Flow {
        (self.base, self.top) = (left(), left());
        Flow(0)
    }

    /// Saves the frame and unwinds, for `pause` or else to the nearest driver.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, pause: Option<Pause>, next: Next) -> Flow {
        let frame = self.frame();
        self.vm.stop(frame.base, frame.top, next);
        self.vm.pause = pause;
        self.leave()
    }

    /// Lets the collector and the other tasks have their turn, and goes on with `then`.
    pub fn pause_then(&mut self, then: Continuation) -> Result<Flow> {
        Ok(self.suspend(Some(Pause::Trap), Next::Continue(then)))
    }

    #[inline(always)]
    pub fn charge(&mut self, reductions: usize) {
        self.vm.heap.meter.charge(reductions);
    }

    /// Whether a long built-in should pause now. Ask after some work, never before: it must make progress.
    #[inline(always)]
    pub fn must_pause(&self) -> bool {
        self.vm.heap.meter.budget <= 0
    }

    /// Raises any value.
    #[cold]
    pub fn raise(&mut self, error: impl Into<Value<'h>>) -> Error {
        self.vm.set_error(error.into().raw);
        Error(())
    }

    /// Raises a value that has been through its message handler.
    pub(crate) fn raise_again(&mut self, error: Value<'h>) -> Error {
        (self.vm.error, self.vm.error_is_final) = (error.raw, true);
        Error(())
    }

    /// Raises a message, after the position of the built-in's caller.
    #[cold]
    pub fn error(&mut self, message: impl AsRef<[u8]>) -> Error {
        let caller = self.frame_at(1).filter(|caller| crate::traceback::current_line(*caller).is_some());
        self.vm.set_error_at(caller, message.as_ref());
        Error(())
    }

    #[cold]
    pub fn memory_error(&mut self) -> Error {
        self.vm.set_final_error(crate::error::NO_MEMORY);
        Error(())
    }

    /// Level 0 is this built-in, and level 1 its caller.
    pub(crate) fn frame_at(&self, level: usize) -> Option<Frame> {
        self.frame().walk().filter(|frame| frame.is_visible()).nth(level)
    }

    /// Takes off the list the last variable to be closed in this frame.
    pub(crate) fn pop_closer(&mut self) -> Option<usize> {
        let slot = self.vm.thread.last_closer(self.frame().base)?;
        self.vm.thread.pop_closer();
        Some(slot.above(self.base))
    }
}
