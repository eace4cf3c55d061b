//! Coroutines.

use crate::root::Root;
use crate::{AsyncCall, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result};
use neap_vm::api::{self, Call, Machine, Native, Status, Step};
use neap_vm::builtins::{CLOSE, RESUME};
use neap_vm::native;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// A coroutine.
#[derive(Clone, Debug, PartialEq)]
pub struct Thread(pub(crate) Root);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    Resumable,
    Running,
    Finished,
    Error,
}

impl Thread {
    /// A synchronous call that ends when the coroutine yields or returns.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.lua.enter(|entry| {
            self.check_resumable()?;
            self.conclude(entry.call_native(RESUME, (self, arguments))?)
        })
    }

    fn check_resumable(&self) -> Result<()> {
        if self.is_resumable() { Ok(()) } else { Err(Error::CoroutineUnresumable) }
    }

    /// Takes what `coroutine.resume` has given.
    fn conclude<R: FromLuaMulti>(&self, (has_succeeded, values): (bool, MultiValue)) -> Result<R> {
        static TRACE: Native = native!("", |call| {
            let traceback = call.get(0).as_thread().map(|thread| call.traceback_of(thread, 0));
            let traceback = call.string(traceback.unwrap_or_default());
            call.ret(traceback)
        })
        .hidden();
        if has_succeeded {
            return R::from_lua_multi(values, &self.0.lua);
        }
        self.0.lua.enter(|entry| {
            let traceback = entry.call_native::<crate::String>(&TRACE, self)?.as_bytes().to_vec();
            values.front().unwrap_or(&crate::Nil).push_ref(entry)?;
            let failure = entry.with(|call| call.failure_of(call.transferred(call.transfer_len() - 1), traceback));
            Err(entry.explain(failure))
        })
    }

    /// Resumes it in tasks, where it may wait. As a stream it gives what the coroutine yields, and then what it returns. As
    /// a future it gives only the last.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
    /// use futures_util::TryStreamExt;
    ///
    /// let lua = neap::Lua::new();
    /// let count = "function(n) for i = 1, n - 1 do require('neap.task').sleep(0.001) coroutine.yield(i) end return n end";
    /// let numbers = lua.create_thread(lua.load(count).eval()?)?.into_async::<i64>(3)?;
    /// assert_eq!(numbers.try_collect::<Vec<_>>().await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    pub fn into_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<AsyncThread<R>> {
        self.check_resumable()?;
        let arguments = Some(arguments.into_lua_multi(&self.0.lua)?);
        Ok(AsyncThread { thread: self, arguments, call: None, results: PhantomData })
    }

    /// Closes it, and gives it a new body. An error that it had ended with is dropped.
    pub fn reset(&self, body: Function) -> Result<()> {
        self.0.lua.enter(|entry| {
            entry.call_native::<()>(CLOSE, self)?;
            body.0.push_onto(entry)?;
            let is_reset = self.0.with(|call, own| {
                own.as_thread().is_some_and(|own| own.restart(call, call.transferred(call.transfer_len() - 1)))
            })?;
            if is_reset { Ok(()) } else { Err(Error::CoroutineUnresumable) }
        })
    }

    pub fn status(&self) -> ThreadStatus {
        match self.0.with(|_, thread| thread.as_thread().map(|thread| thread.status())) {
            Ok(Some(Status::Suspended)) => ThreadStatus::Resumable,
            Ok(Some(Status::Active)) => ThreadStatus::Running,
            Ok(Some(Status::Failed)) => ThreadStatus::Error,
            _ => ThreadStatus::Finished,
        }
    }

    pub fn is_resumable(&self) -> bool {
        self.status() == ThreadStatus::Resumable
    }

    pub fn is_finished(&self) -> bool {
        self.status() == ThreadStatus::Finished
    }
}

impl Lua {
    pub fn create_thread(&self, body: Function) -> Result<Thread> {
        self.enter(|entry| {
            let index = entry.top();
            body.0.push_onto(entry)?;
            Ok(entry.with(|call| {
                let coroutine = call.coroutine(call.transferred(index));
                Thread(Root::new(self, call, coroutine))
            }))
        })
    }
}

/// See [`Thread::into_async`]. A future is one call, with the limits of one, and so is each item of a stream.
#[must_use = "it runs only when it is polled"]
pub struct AsyncThread<R> {
    thread: Thread,
    /// For the next call, if there is to be one.
    arguments: Option<MultiValue>,
    call: Option<AsyncCall<(bool, MultiValue)>>,
    results: PhantomData<fn() -> R>,
}

/// As `coroutine.resume`, but goes on after each yield.
struct Exhaust {
    has_begun: bool,
}

static EXHAUST: Native = native!("", |call| call.run(Exhaust { has_begun: false })).hidden();

impl Machine for Exhaust {
    fn step(&mut self, call: &mut Call<'_>) -> api::Result<Step> {
        if std::mem::replace(&mut self.has_begun, true) {
            let is_suspended = call.get(0).as_thread().is_some_and(|thread| thread.status() == Status::Suspended);
            if !(is_suspended && call.get(call.results_start()).is_truthy()) {
                return Ok(Step::Return(call.len() - call.results_start()));
            }
            call.set_len(1);
        }
        let at = call.prepare_call(RESUME);
        (0..at).for_each(|index| call.push(call.get(index)));
        Ok(Step::Call(at))
    }
}

impl<R: FromLuaMulti> AsyncThread<R> {
    fn poll_call(&mut self, resume: &'static Native, context: &mut Context<'_>) -> Poll<Option<Result<R>>> {
        if let Some(arguments) = self.arguments.take() {
            self.call = Some(self.thread.0.lua.native(resume)?.call_async((&self.thread, arguments)));
        }
        let Some(call) = &mut self.call else { return Poll::Ready(None) };
        let outcome = ready!(Pin::new(call).poll(context));
        self.call = None;
        self.arguments = (matches!(outcome, Ok((true, _))) && self.thread.is_resumable()).then(MultiValue::new);
        Poll::Ready(Some(self.thread.conclude(outcome?)))
    }
}

impl<R: FromLuaMulti> futures_core::Stream for AsyncThread<R> {
    type Item = Result<R>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<R>>> {
        self.poll_call(RESUME, context)
    }
}

impl<R: FromLuaMulti> Future for AsyncThread<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        loop {
            let outcome = ready!(self.poll_call(&EXHAUST, context)).unwrap_or(Err(Error::CoroutineUnresumable));
            // It may have been polled as a stream, and have only finished that item.
            if self.arguments.is_none() {
                return Poll::Ready(outcome);
            }
        }
    }
}
