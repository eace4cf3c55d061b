//! Coroutines.

use crate::root::Root;
use crate::{AsyncCall, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result};
use neap_vm::api::{Native, Status};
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

fn standard(name: &str) -> &'static Native {
    neap_vm::builtins::COROUTINE.iter().find(|native| native.name() == name).expect("it is standard")
}

impl Thread {
    /// A synchronous call that ends when the coroutine yields or returns.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.lua.enter(|entry| {
            self.check_resumable()?;
            self.conclude(entry.call_native(standard("coroutine.resume"), (self, arguments))?)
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
        let resume = Some(self.resume_in_task(arguments)?);
        Ok(AsyncThread { thread: self, resume, results: PhantomData })
    }

    fn resume_in_task(&self, arguments: impl IntoLuaMulti) -> Result<AsyncCall<(bool, MultiValue)>> {
        Ok(self.0.lua.native(standard("coroutine.resume"))?.call_async((self, arguments)))
    }

    /// Closes it, and gives it a new body. An error that it had ended with is dropped.
    pub fn reset(&self, body: Function) -> Result<()> {
        self.0.lua.enter(|entry| {
            entry.call_native::<()>(standard("coroutine.close"), self)?;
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

/// See [`Thread::into_async`]. Each resume is a call, with the limits of one.
#[must_use = "it runs only when it is polled"]
pub struct AsyncThread<R> {
    thread: Thread,
    /// The next one. It starts when it is polled.
    resume: Option<AsyncCall<(bool, MultiValue)>>,
    results: PhantomData<fn() -> R>,
}

impl<R> AsyncThread<R> {
    fn poll_resume(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<(bool, MultiValue)>>> {
        let Some(resume) = &mut self.resume else { return Poll::Ready(None) };
        let outcome = ready!(Pin::new(resume).poll(context));
        self.resume = None;
        if outcome.is_ok() && self.thread.is_resumable() {
            self.resume = Some(self.thread.resume_in_task(())?);
        }
        Poll::Ready(Some(outcome))
    }
}

impl<R: FromLuaMulti> futures_core::Stream for AsyncThread<R> {
    type Item = Result<R>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<R>>> {
        self.poll_resume(context).map(|outcome| outcome.map(|outcome| self.thread.conclude(outcome?)))
    }
}

impl<R: FromLuaMulti> Future for AsyncThread<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let outcome = ready!(self.poll_resume(context)).unwrap_or(Err(Error::CoroutineUnresumable))?;
        if self.resume.is_none() {
            return Poll::Ready(self.thread.conclude(outcome));
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }
}
