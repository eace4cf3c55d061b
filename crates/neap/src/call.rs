//! Calls as futures.
//!
//! An isolate has no thread or task of its own. Whichever of its futures is polled runs all of its tasks for a while,
//! and is then the one that timers and host futures wake. When that one goes, it wakes another.

use crate::multi::Values;
use crate::shell::Entry;
use crate::{Error, FromLuaMulti, IntoLuaMulti, Limits, Lua, MultiValue, Result, Usage};
use neap_std::host::Alarm;
use neap_vm::api::Native;
use neap_vm::{CallId, Progress, Vm, Withdrawals};
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

/// Reductions in one poll: about 100 µs.
const POLL_BUDGET: u64 = 10_000;

enum Stage {
    /// The function and its arguments.
    New(Result<MultiValue>),
    Started(CallId),
    Over(Usage),
}

/// A call of a Lua function, and the tasks that it spawns. It ends when they all have.
///
/// It runs on any executor, and each poll does a bounded amount of work. Dropping it drops its host futures and cancels
/// its tasks, whose `<close>` handlers run when the isolate is next driven. It does not keep the isolate alive.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
/// use neap::{Error, Limits, Lua};
/// use std::time::Duration;
///
/// let lua = Lua::new();
/// let limits = Limits::new().time(Duration::from_millis(20));
/// let endless = lua.load("while true do end").exec_async().with_limits(limits);
/// let (endless, quick) = tokio::join!(endless, lua.load("6 * 7").eval_async::<i64>());
/// assert!(matches!(endless, Err(Error::Timeout { .. })));
/// assert_eq!(quick?, 42);
/// # Ok(()) }
/// ```
#[must_use = "a call runs only while it is kept"]
pub struct AsyncCall<R> {
    lua: Lua,
    stage: Stage,
    limits: Option<Limits>,
    alarm: Alarm,
    results: PhantomData<fn() -> R>,
}

impl<R: FromLuaMulti> AsyncCall<R> {
    pub(crate) fn new(lua: &Lua, call: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of(lua, call.into_lua_multi(lua))
    }

    pub(crate) fn of(lua: &Lua, call: Result<MultiValue>) -> AsyncCall<R> {
        let (lua, stage) = (lua.unowned(), Stage::New(call));
        AsyncCall { lua, stage, limits: None, alarm: Alarm::default(), results: PhantomData }
    }

    /// Takes the place of [`Lua::set_call_limits`].
    ///
    /// # Panics
    /// If the call has started.
    pub fn with_limits(mut self, limits: Limits) -> AsyncCall<R> {
        assert!(matches!(self.stage, Stage::New(_)), "limits must be set before a call starts");
        self.limits = Some(limits);
        self
    }

    /// Queues its task now, so that it runs whenever the isolate is driven.
    pub fn start(mut self) -> Result<AsyncCall<R>> {
        self.lua.enter(|entry| self.stage.start(entry, self.limits))?;
        Ok(self)
    }

    /// Its outcome, if it has ended. That is given once. It runs nothing.
    pub fn try_take(&mut self) -> Option<Result<R>> {
        let Stage::Started(id) = self.stage else { return None };
        let context = &mut Context::from_waker(std::task::Waker::noop());
        match self.lua.poll_inside(context, |entry, _| self.stage.take_outcome(entry, id)) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending => None,
        }
    }

    /// What its tasks have used so far. To ask once it has ended, await `&mut call`.
    pub fn usage(&self) -> Usage {
        match self.stage {
            Stage::New(_) => Usage::default(),
            Stage::Started(id) => self.lua.with_vm(|vm| vm.call_usage(id)).unwrap_or_default(),
            Stage::Over(usage) => usage,
        }
    }

    pub fn reductions(&self) -> u64 {
        self.usage().reductions
    }

    /// Cancels its tasks, as dropping it does, but keeps the call. So the host can learn when the clean-up is over, and
    /// [kill](AsyncCall::kill) one that takes too long. Its outcome is [`Error::Cancelled`], unless its function had
    /// already returned or its clean-up fails.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let mut call = lua.load("require('neap.task').sleep(60)").exec_async().start()?;
    /// lua.step(1000)?;
    /// call.cancel();
    /// lua.step(1000)?;
    /// assert!(matches!(call.try_take(), Some(Err(neap::Error::Cancelled))));
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn cancel(&mut self) {
        match self.stage {
            Stage::New(_) => self.stage = Stage::New(Err(Error::Cancelled)),
            Stage::Started(id) => self.lua.cancel(id),
            Stage::Over(_) => {}
        }
    }

    /// Ends it with none of its clean-up run.
    pub fn kill(mut self) {
        self.abandon(true);
    }
}

impl Stage {
    fn start(&mut self, entry: Entry<'_>, limits: Option<Limits>) -> Result<CallId> {
        match std::mem::replace(self, Stage::Over(Usage::default())) {
            Stage::New(call) => {
                let (first, limits) = (entry.top(), limits.unwrap_or(entry.state.call_limits.get()));
                call?.push_all(entry)?;
                let is_from_lua = !entry.is_outside();
                let id = entry.with_vm(|vm| vm.start_call(first, &limits, is_from_lua));
                *self = Stage::Started(id);
                entry.wake_driver();
                Ok(id)
            }
            Stage::Started(id) => {
                *self = Stage::Started(id);
                Ok(id)
            }
            Stage::Over(_) => Err(Error::runtime("the call has already ended")),
        }
    }

    fn take_outcome<R: FromLuaMulti>(&mut self, entry: Entry<'_>, id: CallId) -> Result<Option<R>> {
        if !entry.with_vm(|vm| vm.has_call_ended(id)) {
            return Ok(None);
        }
        *self = Stage::Over(entry.with_vm(|vm| vm.call_usage(id)));
        entry.forget_cancellation(id);
        let (first, outcome) = (entry.top(), entry.with_vm(|vm| vm.end_call(id)));
        entry.wake_driver();
        outcome.map_err(|failure| entry.explain(failure))?;
        R::read_all(entry, Values::results(entry, first)).map(Some)
    }
}

impl<R> AsyncCall<R> {
    fn abandon(&mut self, kills: bool) {
        if let Stage::Started(id) = std::mem::replace(&mut self.stage, Stage::Over(Usage::default())) {
            self.lua.abandon(id, kills);
        }
    }
}

impl<R> std::fmt::Debug for AsyncCall<R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self.stage {
            Stage::New(_) => "AsyncCall(new)",
            Stage::Started(_) => "AsyncCall(started)",
            Stage::Over(_) => "AsyncCall(taken)",
        })
    }
}

impl<R> Drop for AsyncCall<R> {
    fn drop(&mut self) {
        self.abandon(false);
    }
}

impl<R: FromLuaMulti> Future for AsyncCall<R> {
    type Output = Result<R>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let AsyncCall { lua, stage, limits, alarm, .. } = self.get_mut();
        lua.poll_inside(context, |entry, context| {
            let id = stage.start(entry, *limits)?;
            // Inside a host function, whoever is running that function will run this call too.
            let drives = entry.is_outside();
            let is_due = entry.with_vm(|vm| {
                vm.set_call_waiter(id, None);
                drives && !vm.has_call_ended(id)
            });
            let progress = is_due.then(|| entry.poll(context, POLL_BUDGET));
            let outcome = stage.take_outcome(entry, id)?;
            if outcome.is_none() {
                let waker = context.waker().clone();
                entry.with_vm(|vm| vm.set_call_waiter(id, Some((waker, drives))));
                progress.into_iter().for_each(|progress| alarm.follow(progress, context));
            }
            Ok(outcome)
        })
    }
}

/// A call that only waits on a channel, for a Rust future. Dropping it takes it out of the channel's queue at once.
pub(crate) struct ChannelCall<R>(AsyncCall<R>, Withdrawals);

impl<R: FromLuaMulti> ChannelCall<R> {
    pub fn start(lua: &Lua, wait: &'static Native, arguments: impl IntoLuaMulti) -> Result<ChannelCall<R>> {
        let call = AsyncCall::new(lua, (lua.native(wait)?, arguments)).with_limits(Limits::new()).start()?;
        Ok(ChannelCall(call, lua.with_vm(Vm::withdrawals)?))
    }

    /// Nobody awaits it now. If that cannot be told from here, it is cancelled later unless it has been served by then.
    pub fn may_have_been_served(&self) -> bool {
        let Stage::Started(id) = self.0.stage else { return false };
        match self.0.lua.with_vm(|vm| vm.is_call_served(id)) {
            Ok(is_served) => is_served,
            Err(Error::IsolateDropped) => false,
            Err(_) => {
                self.1.add_unless_served(id);
                self.0.lua.rouse();
                true
            }
        }
    }
}

impl<R: FromLuaMulti> Future for ChannelCall<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        Pin::new(&mut self.0).poll(context)
    }
}

impl<R> Drop for ChannelCall<R> {
    fn drop(&mut self) {
        if let Stage::Started(id) = std::mem::replace(&mut self.0.stage, Stage::Over(Usage::default())) {
            self.1.add(id);
            let _ = self.0.lua.change_vm(Vm::serve_withdrawals);
        }
    }
}

impl Entry<'_> {
    /// Refuses a caller that is inside a host function.
    pub(crate) fn check_outside(self) -> Result<()> {
        if self.is_outside() { Ok(()) } else { Err(Error::IsolateBusy) }
    }

    /// Only from outside.
    pub(crate) fn poll(self, context: &mut Context<'_>, reductions: u64) -> Progress {
        debug_assert!(self.is_outside());
        self.with_vm(|vm| {
            let progress = vm.poll(context, reductions);
            vm.leave_calls();
            progress
        })
    }
}

impl Lua {
    /// Drives the isolate until it has no task left: for daemons, spawned calls and the clean-up of dropped ones.
    pub async fn run(&self) -> Result<()> {
        struct Relay<'a>(&'a Lua);
        impl Drop for Relay<'_> {
            fn drop(&mut self) {
                self.0.rouse();
            }
        }
        let (mut alarm, _relay) = (Alarm::default(), Relay(self));
        let poll = |context: &mut Context<'_>| {
            self.poll_inside(context, |entry, context| {
                entry.check_outside()?;
                let progress = entry.poll(context, POLL_BUDGET);
                let mut runners = entry.state.runners.borrow_mut();
                if !runners.iter().any(|runner| runner.will_wake(context.waker())) {
                    runners.push(context.waker().clone());
                }
                drop(runners);
                let is_done = matches!(progress, Progress::Done(_));
                alarm.follow(progress, context);
                Ok(is_done.then_some(()))
            })
        };
        std::future::poll_fn(poll).await
    }
}
