//! What Lua's C API, and Rust functions on fibers, need beyond what other built-ins do.

use super::{Access, Call, Event, Flow, Native, Result, Table, Thread, Value};
use crate::driver::Pause;
use crate::frame::{Frame, HEADER, Link};
use crate::heap::Gc;
use crate::thread::{self, Next, Role, Status, flag};
use crate::value::{Tag, Value as Raw};
use crate::{Vm, native};
use std::any::Any;

/// A built-in that stands for a function with a native stack of its own. Its machine is dropped as soon as its frame is.
#[repr(C)]
pub struct Foreign {
    native: Native,
    /// That of a C function, or zero.
    pub address: usize,
    /// The module that it came from, for the library rule.
    pub module: &'static [u8],
}

impl Foreign {
    /// What a stopped one counts for in the isolate's size.
    pub const TYPICAL_STACK_BYTES: usize = 16 << 10;

    /// `native` runs it, as a [`Machine`](super::Machine). It lasts as long as the process.
    pub fn leak(native: Native, address: usize, module: &'static [u8]) -> &'static Foreign {
        Box::leak(Box::new(Foreign { native: Native { is_foreign: true, ..native }, address, module }))
    }

    pub fn native(&'static self) -> &'static Native {
        std::ptr::from_ref(self).expose_provenance();
        // SAFETY: it is the first field. The cast keeps the right to read the others.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    fn of(function: Raw) -> Option<&'static Foreign> {
        let native = function.as_native().filter(|native| native.is_foreign)?;
        // SAFETY: only `leak` sets that flag, on the first field of a `Foreign`, whose address values have exposed.
        Some(unsafe { &*std::ptr::with_exposed_provenance(std::ptr::from_ref(native).addr()) })
    }
}

impl Frame {
    /// The foreign function that has stopped part of the way through, with its machine in the callee's place.
    pub(crate) fn stopped_foreign(self) -> Option<&'static Foreign> {
        self.base.callee().get().as_userdata().and_then(|_| Foreign::of(self.function()))
    }
}

impl Gc<thread::Thread> {
    /// These frames of the thread will never go on, so their native stacks need not wait for the collector.
    pub(crate) fn drop_foreign_machines(self, frames: impl Iterator<Item = Frame>) {
        if self.has(flag::CALLS_FOREIGN) {
            let stopped = frames.filter(|frame| frame.stopped_foreign().is_some());
            for parked in stopped.filter_map(|frame| frame.base.callee().get().as_userdata()) {
                parked.data.replace(Box::new(()));
            }
        }
    }
}

/// What a thread is doing, as far as resuming it goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    New,
    Active,
    Yielded,
    Finished,
    Failed,
}

impl<'h> Value<'h> {
    #[inline(always)]
    pub fn light_userdata(address: usize) -> Value<'h> {
        Value::new(Raw::light_userdata(address))
    }

    #[inline(always)]
    pub fn as_light_userdata(self) -> Option<usize> {
        (self.raw.tag() == Tag::LightUserdata).then_some(self.raw.bits() as usize)
    }

    #[inline(always)]
    pub fn as_foreign(self) -> Option<&'static Foreign> {
        Foreign::of(self.raw)
    }

    pub fn is_built_in(self) -> bool {
        self.raw.as_native().is_some()
    }
}

impl<'h> Thread<'h> {
    /// Before a [`Foreign`] function stops on it.
    pub fn expect_foreign_frames(self) {
        self.raw.set(flag::EXPOSED | flag::CALLS_FOREIGN, true);
    }

    /// The address of a value that lasts as long as the thread. Every caller must ask for the same type.
    #[inline(always)]
    pub fn attachment<T: Any + Send>(self, make: impl FnOnce() -> T) -> *const T {
        #[cold]
        fn attach(thread: Gc<thread::Thread>, value: Box<dyn Any + Send>) -> *const () {
            Thread::new(thread).expect_foreign_frames();
            std::ptr::from_ref(&**thread.rare().attachment.get_or_init(|| value)).cast()
        }
        self.attachment_if_any().unwrap_or_else(|| attach(self.raw, Box::new(make())).cast())
    }

    #[inline(always)]
    pub fn attachment_if_any<T>(self) -> Option<*const T> {
        Some(std::ptr::from_ref(&**self.raw.rare_if_any()?.attachment.get()?).cast())
    }

    pub fn stage(self) -> Stage {
        match self.raw.status.get() {
            Status::Suspended if matches!(self.raw.next(), Next::Call) => Stage::New,
            Status::Suspended => Stage::Yielded,
            Status::Active => Stage::Active,
            Status::Finished => Stage::Finished,
            Status::Failed => Stage::Failed,
        }
    }

    pub fn is_coroutine(self) -> bool {
        self.raw.role == Role::Coroutine
    }

    pub fn is_yieldable(self) -> bool {
        crate::builtins::can_yield(self.raw)
    }

    /// The task's own thread, at the bottom of the chain that this one is in.
    pub fn outermost(self) -> Thread<'h> {
        Thread::new(self.raw.chain().last().unwrap_or(self.raw))
    }

    /// A number that will differ once the thread has yielded and been resumed.
    pub fn watch_resumes(self) -> u64 {
        let resumes = &self.raw.rare().resumes;
        resumes.update(|count| count + u64::from(!self.raw.has(flag::UNRESUMED)));
        self.raw.set(flag::UNRESUMED, true);
        resumes.get()
    }

    /// Takes the body out of a new coroutine, which leaves it finished.
    pub fn take_body(self) -> Option<Value<'h>> {
        (self.is_coroutine() && self.stage() == Stage::New).then(|| {
            self.raw.status.set(Status::Finished);
            let body = Value::new(self.raw.stack.get().get());
            self.raw.stack.get().clear();
            body
        })
    }

    /// Makes a finished coroutine new again. False for any other thread.
    #[must_use]
    pub fn restart(self, call: &mut Call<'h>, body: Value<'h>) -> bool {
        let (thread, heap) = (self.raw, &mut call.vm.heap);
        if !self.is_coroutine() || self.stage() != Stage::Finished {
            return false;
        }
        if thread.size() < HEADER {
            thread.resize(heap, 4 * HEADER);
        }
        let base = thread.stack.get().at(HEADER);
        base.callee().set(body.raw);
        base.set_link(Link::ROOT);
        thread.save(base, base, Next::Call);
        thread.status.set(Status::Suspended);
        thread.depth.set(0);
        thread.set(flag::CLOSING | flag::OVERFLOWED, false);
        heap.touch(thread);
        true
    }
}

impl<'h> Table<'h> {
    /// The pair after `key`, as `next` gives it.
    #[inline(always)]
    pub fn next(self, call: &mut Call<'h>, key: Value<'h>) -> Result<Option<(Value<'h>, Value<'h>)>> {
        let Some(position) = self.raw.position_after(key.raw, &mut call.vm.heap.meter) else {
            let message = call.string("invalid key to 'next'");
            return Err(call.raise(message));
        };
        Ok(self
            .raw
            .next_charging(position, &mut call.vm.heap.meter)
            .map(|(_, key, value)| (Value::new(key), Value::new(value))))
    }
}

impl<'h> Call<'h> {
    /// As `running_thread`, for a caller that asks for its attachment, or expects foreign frames, at once.
    #[inline(always)]
    pub fn foreign_thread(&self) -> Thread<'h> {
        Thread::new(self.vm.thread)
    }

    /// The running built-in.
    #[inline(always)]
    pub fn callee(&self) -> Value<'h> {
        Value::new(self.frame().function())
    }

    /// [`Foreign::address`] of the running built-in.
    ///
    /// # Safety
    /// It must be foreign, and must not have stopped yet.
    #[inline(always)]
    pub unsafe fn foreign_address(&self) -> usize {
        // SAFETY: the caller's duty.
        unsafe { Foreign::of(self.base.callee().get()).unwrap_unchecked() }.address
    }

    /// Its upvalues are the top `count` values, which it takes.
    pub fn foreign_closure(&mut self, foreign: &'static Foreign, count: u8) -> Value<'h> {
        let native = foreign.native();
        if count == 0 {
            return native.into();
        }
        let first = self.len().checked_sub(count.into()).expect("the upvalues are in the frame");
        // SAFETY: those slots are in the frame, which nothing changes while they are copied.
        let upvalues = unsafe { std::slice::from_raw_parts(self.base.at(first).pointer(), count.into()) };
        let closure = self.vm.heap.native_closure(native, upvalues);
        self.set_len(first);
        Value::new(closure.into())
    }

    /// A coroutine with no body, which counts as finished.
    pub fn empty_coroutine(&mut self) -> Thread<'h> {
        let thread = self.vm.heap.thread(Role::Coroutine, Raw::NIL, 0);
        thread.status.set(Status::Finished);
        Thread::new(self.vm.with_foreign_hook(thread))
    }

    /// `a == b`
    pub fn equals(&mut self, a: Value<'h>, b: Value<'h>) -> Result<Access<Value<'h>>> {
        let applied = self.vm.equal(a.raw, b.raw);
        self.stage(Ok(applied))
    }

    /// `a <= b`, and whether the answer must be negated.
    pub fn less_or_equal(&mut self, a: Value<'h>, b: Value<'h>) -> Result<(Access<Value<'h>>, bool)> {
        let ordered = self.vm.order(a.raw, b.raw, true);
        let is_negated = matches!(ordered, Ok((_, true)));
        Ok((self.stage(ordered.map(|(applied, _)| applied))?, is_negated))
    }

    /// `event` is `Negate` or `BitNot`.
    pub fn unary(&mut self, event: Event, value: Value<'h>) -> Result<Access<Value<'h>>> {
        self.stage(self.vm.unary(event, value.raw))
    }

    /// `a .. b`, where one is neither a string nor a number.
    pub fn concatenate_objects(&mut self, a: Value<'h>, b: Value<'h>) -> Result<Access<Value<'h>>> {
        self.stage(self.vm.concat_metamethod(a.raw, b.raw))
    }

    /// An error will close this slot. Otherwise the built-in must, before it drops the slot or returns.
    pub fn mark_to_close(&mut self, index: usize) {
        assert!(index < self.len() && self.vm.thread.last_closer(self.base.at(index)).is_none());
        self.vm.thread.push_closer(&mut self.vm.heap, self.base.at(index));
    }

    /// Unmarks the last slot to be closed, if it is at `from` or above.
    #[inline(always)]
    pub fn take_slot_to_close(&mut self, from: usize) -> Option<usize> {
        self.vm.thread.last_closer(self.base.at(from)).and_then(|_| self.pop_closer())
    }

    /// As `must_pause`, for a built-in that pauses only for the collector.
    #[inline(always)]
    pub fn is_collection_due(&self) -> bool {
        self.must_pause() && (self.vm.heap.meter.remaining() > 0 || self.vm.heap.pacing.owed > 0)
    }

    /// Lengthens a slice that has run out, so that the next pause does not end the turn. Gives what to repay after it.
    pub fn borrow_reductions(&mut self) -> i64 {
        let loan = (1 - self.vm.heap.meter.remaining()).max(0);
        self.vm.heap.meter.extend(loan);
        loan
    }

    pub fn repay_reductions(&mut self, loan: i64) {
        self.vm.heap.meter.extend(-loan);
    }

    /// Replaces the sink for warnings with a function, which is called with the pieces of each.
    pub fn set_warner(&mut self, warner: Option<&'static Foreign>) {
        (self.vm.warnings, self.vm.warner) = (None, warner);
    }

    pub fn has_warner(&self) -> bool {
        self.vm.warner.is_some()
    }

    /// Prepares a call of that function, if there is one.
    pub fn prepare_warning(&mut self) -> Option<usize> {
        self.vm.warner.map(|warner| self.prepare_call(warner.native()))
    }

    /// Puts a module's foreign functions under the library rule.
    pub fn add_library(&mut self, module: &[u8]) {
        self.vm.heap.library_of_module(module);
    }

    #[inline(always)]
    pub fn is_any_library_held(&self) -> bool {
        self.vm.scheduler.holding.is_active()
    }

    /// If another task holds the running foreign function's library, prepares a call that waits for it.
    #[inline(always)]
    pub fn prepare_library_wait(&mut self) -> Option<usize> {
        static WAIT: Native = native!("", wait_for_library).hidden();
        let is_gated = self.is_any_library_held() && self.vm.gated_library(self.frame()).is_some();
        is_gated.then(|| self.prepare_call(&WAIT))
    }
}

impl Vm {
    #[cold]
    fn gated_library(&mut self, frame: Frame) -> Option<u32> {
        let index = self.heap.libraries.find(Foreign::of(frame.function())?.module)?;
        self.heap.libraries.get(index).is_gated.then_some(index)
    }
}

fn wait_for_library(call: &mut Call<'_>) -> Result<Flow> {
    let library = call.frame().caller().and_then(|caller| call.vm.gated_library(caller));
    if !call.vm.queue_for_library(library) {
        return Ok(Flow::returning(0));
    }
    Ok(call.suspend(Some(Pause::Wait), Next::Continue(|_| Ok(Flow::returning(0)))))
}
