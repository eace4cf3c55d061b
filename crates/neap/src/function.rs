//! Calling Lua functions.

use crate::multi::Values;
use crate::root::Root;
use crate::shell::Entry;
use crate::{AsyncCall, FromLuaMulti, IntoLuaMulti, Limits, Result};
use arrayvec::ArrayVec;
use neap_vm::Failure;
use neap_vm::api::{self, Native};

const MAX_PLAIN_ARGUMENTS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Function(pub(crate) Root);

impl Function {
    /// Runs it to its end on this thread, with no other task in between. Limits end it, and waiting is an error.
    #[inline]
    pub fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.call_within(None, arguments)
    }

    /// The same, with these limits in place of [`Lua::set_call_limits`](crate::Lua::set_call_limits).
    pub fn call_with_limits<R: FromLuaMulti>(&self, limits: Limits, arguments: impl IntoLuaMulti) -> Result<R> {
        self.call_within(Some(&limits), arguments)
    }

    #[inline]
    fn call_within<R: FromLuaMulti>(&self, limits: Option<&Limits>, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.lua.enter(|entry| {
            let first = entry.top();
            match entry.call_plainly(&self.0, &arguments, limits) {
                Some(Ok(Some(results))) => Ok(results),
                Some(Ok(None)) => R::read_all(entry, Values::results(entry, first)),
                Some(Err(failure)) => Err(entry.explain(*failure)),
                None => self.call_generally(entry, limits, arguments),
            }
        })
    }

    #[inline(never)]
    fn call_generally<R: FromLuaMulti>(
        &self,
        entry: Entry<'_>,
        limits: Option<&Limits>,
        arguments: impl IntoLuaMulti,
    ) -> Result<R> {
        let first = entry.top();
        self.0.push_onto(entry)?;
        entry.call_pushed(first, arguments, limits.copied())
    }

    /// Runs it as a task, once the future is polled or [started](AsyncCall::start).
    pub fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::new(&self.0.lua, (self, arguments))
    }

    /// Queues it as a task, which runs whenever the isolate is polled or [stepped](crate::Lua::step).
    pub fn spawn<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<AsyncCall<R>> {
        self.call_async(arguments).start()
    }
}

impl Entry<'_> {
    /// Makes a call from outside whose arguments need no heap, and declines any other. Results that it does not give
    /// are on the transfer stack.
    #[inline(always)]
    fn call_plainly<R: FromLuaMulti>(
        self,
        function: &Root,
        arguments: &impl IntoLuaMulti,
        limits: Option<&Limits>,
    ) -> Option<std::result::Result<Option<R>, Box<Failure>>> {
        let limits = limits.copied().unwrap_or_else(|| self.state.call_limits.get());
        let outcome = self.with(|call| {
            let mut list = ArrayVec::<_, MAX_PLAIN_ARGUMENTS>::new();
            (arguments.list_plainly(&mut |plain| list.try_push(plain.into()).is_ok()) && call.is_outside()).then(|| {
                // SAFETY: the only caller has entered the function's own isolate.
                let function = unsafe { function.get_function(call) };
                // SAFETY: it is outside, and by E2 nobody holds a value.
                let Some(result) = unsafe { call.call_directly(function, &list, &limits) }? else { return Ok(None) };
                let results = R::peek_all(&|index| if index == 0 { result } else { api::Value::NIL }, 0);
                if results.is_none() {
                    call.transfer(result);
                }
                Ok(results)
            })
        })?;
        self.wake_driver_if_due();
        Some(outcome)
    }

    /// A synchronous call may have spawned a task, or woken one.
    #[inline(always)]
    fn wake_driver_if_due(self) {
        if self.with(|call| call.may_need_driver()) {
            self.wake_driver();
        }
    }

    /// Calls the value at `first` in the transfer stack with those above it. Its results take their place.
    #[inline]
    pub(crate) fn call(self, first: usize, limits: Option<Limits>) -> Result<()> {
        self.call_unexplained(first, limits).map_err(|failure| self.explain(*failure))
    }

    #[inline]
    pub(crate) fn call_unexplained(
        self,
        first: usize,
        limits: Option<Limits>,
    ) -> std::result::Result<(), Box<Failure>> {
        if crate::fiber::may_pause() {
            return self.call_from_fiber(first, limits);
        }
        let (limits, may_collect) = (limits.unwrap_or(self.state.call_limits.get()), self.state.may_collect.get());
        self.state.calls_made.update(|calls| calls.wrapping_add(1));
        // SAFETY: by E2 nobody holds a value, and a host function sets `may_collect` only after unwinding.
        let outcome = self.with(|call| unsafe { call.call_now(first, &limits, may_collect) });
        self.wake_driver_if_due();
        outcome
    }

    pub(crate) fn call_native<R: FromLuaMulti>(self, native: &'static Native, values: impl IntoLuaMulti) -> Result<R> {
        let first = self.top();
        self.with(|call| call.transfer(native));
        self.call_pushed(first, values, None)
    }

    /// Calls the value at `first`, which is the top of the transfer stack.
    #[inline]
    pub(crate) fn call_pushed<R: FromLuaMulti>(
        self,
        first: usize,
        arguments: impl IntoLuaMulti,
        limits: Option<Limits>,
    ) -> Result<R> {
        arguments.push_all(self)?;
        self.call(first, limits)?;
        R::read_all(self, Values::results(self, first))
    }
}
