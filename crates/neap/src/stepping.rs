//! Driving an isolate with no executor.

use crate::fiber::Unpaused;
use crate::shell::{State, stop_out_of_turn};
use crate::{Error, Lua, Result};
use neap_vm::Progress;
use std::any::Any;
use std::ptr::NonNull;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

type Loan = Option<NonNull<dyn Any>>;

/// Puts back what was lent before, even after a panic.
struct Restore<'a> {
    state: &'a State,
    outer: Loan,
    depth: usize,
}

impl Restore<'_> {
    fn replacing(state: &State, loan: Loan) -> Restore<'_> {
        state.lending_depth.update(|depth| depth + 1);
        Restore { state, outer: state.lent.replace(loan), depth: state.lending_depth.get() }
    }
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        // A suspended coroutine may still be using the loan (E4).
        if self.state.lending_depth.replace(self.depth - 1) != self.depth {
            stop_out_of_turn();
        }
        self.state.lent.set(self.outer);
    }
}

#[derive(Default)]
struct Steps {
    count: u64,
    waiting: Vec<Waker>,
}

impl Steps {
    fn begin(&mut self) -> Vec<Waker> {
        self.count += 1;
        std::mem::take(&mut self.waiting)
    }
}

impl Lua {
    /// Runs tasks until they all wait, or for this many reductions and at most two slices more. Tells whether the
    /// budget ran out. It never blocks.
    ///
    /// ```
    /// use neap::{ClockKind, Lua, LuaOptions};
    /// use std::time::Duration;
    ///
    /// let lua = Lua::new_with(LuaOptions::new().clock(ClockKind::Manual));
    /// let script = lua.load("require('neap.task').sleep(60) return 'rested'").into_function()?;
    /// let mut call = script.spawn::<String>(())?;
    /// lua.step(10_000)?;
    /// assert!(call.try_take().is_none());
    /// lua.advance_clock(Duration::from_secs(60))?;
    /// lua.step(10_000)?;
    /// assert_eq!(call.try_take().unwrap()?, "rested");
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn step(&self, reductions: u64) -> Result<bool> {
        self.enter(|entry| {
            entry.check_outside()?;
            let waiting = entry.with(|call| call.state::<Steps>().begin());
            waiting.into_iter().for_each(Waker::wake);
            let progress = entry.poll(&mut Context::from_waker(Waker::noop()), reductions);
            entry.wake_driver();
            Ok(matches!(progress, Progress::Busy))
        })
    }

    /// Is ready once another [`Lua::step`] has begun. As a host function, it lets scripts wait for the next frame.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// lua.globals().set("next_frame", lua.create_async_function(|lua, ()| lua.next_step())?)?;
    /// let _script = lua.load("for i = 1, 100 do frame = i next_frame() end").exec_async().start()?;
    /// for frame in 1..=3 {
    ///     lua.step(10_000)?;
    ///     assert_eq!(lua.globals().get::<i64>("frame")?, frame);
    /// }
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn next_step(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let (lua, mut first) = (self.unowned(), None);
        std::future::poll_fn(move |context| {
            let waker = context.waker().clone();
            let unused = lua.with(|call| {
                let steps = call.state::<Steps>();
                if *first.get_or_insert(steps.count) != steps.count {
                    return Some(waker);
                }
                steps.waiting.push(waker);
                None
            });
            unused.transpose().map_or(Poll::Pending, |outcome| Poll::Ready(outcome.map(drop)))
        })
    }

    /// For an isolate whose clock is [`ClockKind::Manual`](crate::ClockKind::Manual).
    pub fn advance_clock(&self, time: Duration) -> Result<()> {
        let is_manual = self.change_vm(|vm| vm.advance_clock(time))?;
        if is_manual { Ok(()) } else { Err(Error::runtime("only a manual clock can be advanced")) }
    }

    /// Lets host functions reach `data` through [`Lua::with_lent`] while `run` steps or calls the isolate.
    ///
    /// ```
    /// let (lua, mut score) = (neap::Lua::new(), 0_i64);
    /// let add = lua.create_function(|lua, points: i64| lua.with_lent(|score: &mut i64| *score += points))?;
    /// lua.lend(&mut score, || add.call::<()>(5))?;
    /// assert_eq!(score, 5);
    /// assert!(add.call::<()>(5).is_err());
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn lend<T: Any, R>(&self, data: &mut T, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.enter(|entry| {
            let _unpaused = Unpaused::new();
            let _restore = Restore::replacing(entry.state, Some(NonNull::<T>::from(data)));
            run()
        })
    }

    /// An error unless a `T` is lent, and is not being used already.
    pub fn with_lent<T: Any, R>(&self, run: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.enter(|entry| {
            let _unpaused = Unpaused::new();
            let loan = Restore::replacing(entry.state, None);
            // SAFETY: `lend` holds the lock, so it is further down this stack with its borrow unused. The pointer is
            // out of the cell meanwhile, so there is no other reference.
            let data = loan.outer.and_then(|mut data| unsafe { data.as_mut() }.downcast_mut());
            data.map(run).ok_or_else(|| Error::runtime(format!("no {} is lent", std::any::type_name::<T>())))
        })
    }
}
