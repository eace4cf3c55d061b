//! What an embedding needs besides: values that outlast a built-in, and calls that it waits for.
//!
//! A host keeps a value in a numbered *root*. Arguments and results go through the *transfer stack*, which is a root
//! too, so that converting one of them may run Lua code.

use super::{Call, Continuation, Flow, Native, Result, Str, Table, Thread, Value};
use crate::driver::Pause;
use crate::heap::{Gc, Heap};
use crate::meta::{Applied, Fault};
use crate::thread::{Next, Role, Status};
use crate::tier::Shared;
use crate::value::{Slot, Value as Raw};
use crate::{Failure, Limits, Vm};
use neap_compiler::Function;
use std::any::Any;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Host {
    /// A table, so that it is traced in pieces. A vacant root holds the number of the next vacant one.
    roots: Option<Gc<crate::table::Table>>,
    first_vacant: u32,
    pub transfer: Vec<Raw>,
    /// For each fiber that is running, the transfer stack of what it has interrupted, and that code's `native_base`.
    shelved: Vec<(Vec<Raw>, usize)>,
    pub withdrawals: Option<crate::Withdrawals>,
}

impl Host {
    pub fn mark_roots(&self, heap: &mut Heap) {
        heap.mark_optional(self.roots);
        let shelved = self.shelved.iter().flat_map(|(values, _)| values);
        self.transfer.iter().chain(shelved).for_each(|value| heap.mark_value(*value));
    }
}

/// A chunk that any number of isolates may load. They share its heat and its machine code.
#[derive(Clone)]
pub struct SharedChunk(Arc<Shared>);

/// Where a host's chunk belongs under the library rule.
pub enum Library {
    Own,
    Named(String),
    /// Its functions may be interleaved freely.
    None,
}

impl SharedChunk {
    pub fn new(code: Arc<Function>) -> SharedChunk {
        SharedChunk(Shared::new(code))
    }

    pub fn code(&self) -> &Arc<Function> {
        &self.0.function
    }
}

impl Vm {
    /// `value` must not be nil.
    #[inline]
    pub(crate) fn add_root(&mut self, value: Raw) -> u32 {
        let roots = *self.host.roots.get_or_insert_with(|| self.heap.table(0, 4));
        let number = match self.host.first_vacant {
            0 => roots.len() as u32 + 1,
            vacant => {
                self.host.first_vacant = self.root(vacant).as_integer().unwrap_or(0) as u32;
                vacant
            }
        };
        // The host's own values are never refused.
        let limit = std::mem::replace(&mut self.heap.limit.bytes, usize::MAX);
        roots.set_integer(&mut self.heap, number.into(), value);
        self.heap.limit.bytes = limit;
        number
    }

    #[inline(always)]
    pub(crate) fn root(&self, number: u32) -> Raw {
        self.host.roots.map_or(Raw::NIL, |roots| roots.item_slot(number.into()).map_or(Raw::NIL, |slot| slot.get()))
    }

    pub(crate) fn remove_root(&mut self, number: u32) {
        let next = i64::from(std::mem::replace(&mut self.host.first_vacant, number));
        self.host.roots.inspect(|roots| roots.set_integer(&mut self.heap, number.into(), next.into()));
    }

    pub fn heap_bytes(&self) -> usize {
        self.heap.bytes_in_use()
    }

    pub fn has_finalizers(&self) -> bool {
        self.heap.finalizers.if_made().is_some_and(|finalizers| !finalizers.is_empty())
    }
}

impl<'h> Call<'h> {
    /// Whether it has no frame, because it came from [`Call::outside`].
    #[inline(always)]
    pub fn is_outside(&self) -> bool {
        self.base == super::call::left()
    }

    /// The isolate itself.
    ///
    /// # Safety
    /// It may be polled, or its calls abandoned, only from outside, and no `Value` is valid after that.
    #[inline(always)]
    pub unsafe fn isolate(&mut self) -> &mut Vm {
        self.vm.end_lingering();
        self.vm
    }

    /// Keeps a value that is not nil, until [`Call::remove_root`].
    #[inline]
    pub fn add_root(&mut self, value: Value<'h>) -> u32 {
        self.vm.add_root(value.raw)
    }

    #[inline(always)]
    pub fn remove_root(&mut self, number: u32) {
        self.vm.remove_root(number);
    }

    #[inline(always)]
    pub fn root(&self, number: u32) -> Value<'h> {
        Value::new(self.vm.root(number))
    }

    /// Spares the lookup of a root, which is a long chain of loads.
    ///
    /// # Safety
    /// A root of this isolate must hold a Lua function that has this [`Value::address`].
    #[inline(always)]
    pub unsafe fn rooted_lua_function(&self, address: usize) -> Value<'h> {
        // SAFETY: the caller's duty, and no object moves.
        Value::new(unsafe { Gc::<crate::function::Closure>::from_address(address) }.into())
    }

    #[inline(always)]
    pub fn transfer_len(&self) -> usize {
        self.vm.host.transfer.len()
    }

    #[inline(always)]
    pub fn transfer(&mut self, value: impl Into<Value<'h>>) {
        self.vm.host.transfer.push(value.into().raw);
    }

    /// Nil past the end.
    #[inline(always)]
    pub fn transferred(&self, index: usize) -> Value<'h> {
        self.vm.host.transfer.get(index).map_or(Value::NIL, |value| Value::new(*value))
    }

    #[inline(always)]
    pub fn truncate_transfer(&mut self, len: usize) {
        self.vm.host.transfer.truncate(len);
    }

    /// Calls the value at `first` in the transfer stack with those above it. Its results take their place, or else the
    /// value of its error does.
    ///
    /// # Safety
    /// No `Value` from before is valid afterwards. Inside a built-in, `may_collect` needs it to be running as the
    /// continuation of [`Call::unwind_then`].
    pub unsafe fn call_now(
        &mut self,
        first: usize,
        limits: &Limits,
        may_collect: bool,
    ) -> std::result::Result<(), Box<Failure>> {
        if !self.is_outside() {
            return self.call_below_frame(first, limits, may_collect).map_err(Box::new);
        }
        let transfer = &mut self.vm.host.transfer;
        let (function, count) = (transfer[first], transfer.len() - first - 1);
        // They stay where they are until the next push.
        transfer.truncate(first);
        let arguments = Slot::new(transfer.as_mut_ptr()).at(first + 1);
        let result = self.vm.call_from_outside(function, arguments, count, limits)?;
        self.vm.host.transfer.extend(result);
        Ok(())
    }

    /// A quicker [`Call::call_now`]. Gives a lone result, and pushes any others on the transfer stack.
    ///
    /// # Safety
    /// Only from outside. No `Value` from before is valid afterwards.
    #[inline(always)]
    pub unsafe fn call_directly(
        &mut self,
        function: Value<'h>,
        arguments: &[Value<'h>],
        limits: &Limits,
    ) -> std::result::Result<Option<Value<'h>>, Box<Failure>> {
        let first = Slot::new(arguments.as_ptr().cast_mut().cast());
        Ok(self.vm.call_from_outside(function.raw, first, arguments.len(), limits)?.map(Value::new))
    }

    #[inline(never)]
    fn call_below_frame(
        &mut self,
        first: usize,
        limits: &Limits,
        may_collect: bool,
    ) -> std::result::Result<(), Failure> {
        let thread = self.vm.thread;
        thread.save(self.base, self.top, Next::Continue(Call::return_results));
        let outcome = self.vm.call_from_inside(first, limits, may_collect);
        (self.base, self.top, self.has_moved) = (thread.base(), thread.top(), true);
        outcome
    }

    /// Starts an empty transfer stack, for code that runs on another native stack, whose top is given.
    pub fn shelve_transfer(&mut self, stack_top: usize) {
        let native_base = std::mem::replace(self.vm.native_base(), stack_top);
        self.vm.host.shelved.push((std::mem::take(&mut self.vm.host.transfer), native_base));
    }

    pub fn unshelve_transfer(&mut self) {
        (self.vm.host.transfer, *self.vm.native_base()) = self.vm.host.shelved.pop().expect("it was shelved");
    }

    /// Whether it is the error of a cancellation that the task is under.
    pub fn is_cancellation(&self, error: Value<'h>) -> bool {
        self.vm.is_cancellation(error.raw)
    }

    /// The error of a cancellation that has been raised in the task, for a built-in that has caught it and passes it on.
    pub fn cancellation(&self) -> Option<Value<'h>> {
        self.vm.cancellations().next().map(Value::new)
    }

    /// For an error that a protected call has caught.
    pub fn failure_of(&mut self, error: Value<'h>, traceback: Vec<u8>) -> Failure {
        let failure = self.vm.hand_over_error(error.raw, traceback);
        self.vm.host.transfer.pop();
        failure
    }

    /// Goes on with `then` at once, with no native frame between it and the driver.
    pub fn unwind_then(&mut self, then: Continuation) -> Result<Flow> {
        Ok(self.suspend(Some(Pause::Wait), Next::Continue(then)))
    }

    /// Whether the task has been killed under [`Call::call_now`]. The built-in must then end with [`Call::die`].
    #[inline(always)]
    pub fn is_killed(&self) -> bool {
        self.vm.is_current_task_dead()
    }

    /// Ends a built-in whose task has been killed, or kills its whole call for a panic.
    #[cold]
    pub fn die(&mut self, panic: Option<Box<dyn Any + Send>>) -> Result<Flow> {
        self.vm.prepare_to_die(panic);
        self.unwind_then(Call::return_results)
    }

    /// Whether [`Call::catch_up_with_collection`] or [`Vm::take_panic`] would do anything.
    #[inline(always)]
    pub fn has_chores(&self) -> bool {
        self.vm.heap.is_work_owed() | self.vm.has_panic()
    }

    /// Does the collection that allocation from outside has asked for.
    ///
    /// # Safety
    /// Only from outside. No `Value` from before is valid afterwards.
    #[inline]
    pub unsafe fn catch_up_with_collection(&mut self) {
        // A host may allocate any amount between two chances, so it pays all that it owes.
        while self.vm.heap.is_work_owed() {
            let work = self.vm.heap.take_owed_work();
            if work > 0 {
                self.vm.step_collector(work);
            }
        }
    }

    /// A closure of a [sealed](Native::sealed) built-in, which owns `data`.
    pub fn sealed_closure(&mut self, native: &'static Native, data: Box<dyn Any + Send>) -> Value<'h> {
        assert!(native.is_sealed);
        let holder = self.vm.heap.userdata(data, 0);
        Value::new(self.vm.heap.native_closure(native, &[holder.into()]).into())
    }

    /// Where the running built-in's data is. Its first upvalue keeps that alive.
    ///
    /// # Safety
    /// It must come from [`Call::sealed_closure`], still have its frame, and not be a paused machine.
    #[inline(always)]
    pub unsafe fn sealed_data(&self) -> *const () {
        // SAFETY: the caller's duty. Nothing can replace the holder, or reach it to borrow its data.
        unsafe {
            let closure = self.base.callee().get().as_native_closure().unwrap_unchecked();
            let holder = closure.upvalues().get().as_userdata().unwrap_unchecked();
            (&raw const **holder.data.as_ptr()).cast()
        }
    }

    /// A closure of the chunk.
    pub fn load_shared(&mut self, chunk: &SharedChunk, environment: Value<'h>, library: &Library) -> Value<'h> {
        let closure = self.vm.heap.load(chunk.0.clone(), environment.raw);
        let heap = &mut self.vm.heap;
        let home = match library {
            Library::Own => Some(heap.libraries.own(chunk.code().source.clone().unwrap_or_default())),
            Library::Named(name) => Some(heap.library_named(name.as_bytes())),
            Library::None => None,
        };
        heap.libraries.set_home(&closure.proto.chunk, home);
        Value::new(closure.into())
    }

    /// `object[key]`, unless that takes a call or is an error.
    #[inline]
    pub fn try_index(&mut self, object: Value<'h>, key: Value<'h>) -> Option<Value<'h>> {
        plain(self.vm.index(object.raw, key.raw))
    }

    /// `object[key] = value`, unless that takes a call or is an error.
    #[inline]
    pub fn try_assign(&mut self, object: Value<'h>, key: Value<'h>, value: Value<'h>) -> bool {
        plain(self.vm.assign(object.raw, key.raw, value.raw, false)).is_some()
    }

    /// Why the last store into a table was not made, if it was not. Unless it is taken, the next check raises it.
    #[inline]
    pub fn take_refusal(&mut self) -> Option<crate::Cause> {
        self.vm.take_refusal()
    }

    /// Raises that now, before anything goes on as if the store had been made.
    #[inline(always)]
    pub fn check_growth(&mut self) -> super::Result<()> {
        let Some(cause) = self.take_refusal() else { return Ok(()) };
        self.vm.set_shortage_error(self.frame_at(1), cause);
        Err(super::Error(()))
    }

    /// Whether a block of this size may be allocated. If not, raise [`Call::memory_error`].
    #[inline]
    pub fn may_allocate(&mut self, bytes: usize) -> bool {
        bytes <= super::MAX_STRING && !self.vm.heap.refuses(bytes)
    }

    /// Bytes until the heap, garbage and all, reaches the memory limit.
    pub fn room(&self) -> usize {
        self.vm.heap.room()
    }

    /// Where the memory limit last raised an error.
    pub fn take_memory_traceback(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.vm.memory_traceback)
    }

    #[inline]
    pub fn coroutine(&mut self, body: Value<'h>) -> Value<'h> {
        let coroutine = self.vm.heap.thread(Role::Coroutine, body.raw, 0);
        let coroutine = self.vm.with_standing_hook(coroutine);
        Value::new(self.vm.with_foreign_hook(coroutine).into())
    }
}

#[inline(always)]
fn plain<'h>(applied: std::result::Result<Applied, Fault>) -> Option<Value<'h>> {
    if let Ok(Applied::Value(value)) = applied { Some(Value::new(value)) } else { None }
}

impl Thread<'_> {
    pub fn status(self) -> Status {
        self.raw.status.get()
    }
}

impl<'h> Table<'h> {
    /// The first pair from a position on, and the position after it. The first position is zero.
    #[inline]
    pub fn next_from(self, position: usize) -> Option<(usize, Value<'h>, Value<'h>)> {
        self.raw.next_from(position).map(|(next, key, value)| (next, Value::new(key), Value::new(value)))
    }

    /// For a name that the host's source code holds, so that tables with the same names share a shape.
    #[inline]
    pub fn set_named(self, call: &mut Call<'h>, name: Str<'h>, value: Value<'h>) {
        if name.raw.is_short() {
            self.raw.set_field(&mut call.vm.heap, name.raw, value.raw);
        } else {
            self.set(call, name, value).expect("a string is a valid key");
        }
    }
}
