//! The lock around an isolate, and the one way to its machine.
//!
//! E1. `State::call` is the only path to the machine. It is null while anything uses it, and so while Lua code runs. A
//!     host function lends its own frame there, so every reference to the machine derives from the one before it.
//! E2. No value of the machine's leaves [`Entry::with`], and no code of the host's runs inside, but through E1.
//!     Between two of those, values are in roots or on the transfer stack, so a collection may come at any time.
//! E3. Handles keep the shell alive but not the machine. So those that the machine itself holds make no cycle.
//! E4. Entries and host functions end in the reverse order of their start. A [`Footing`] holds a host's own fibers to
//!     that. Another library's coroutines can still break it, and it is too late to unwind by then, so the process stops.

mod chores;
mod closing;
mod order;
mod shares;

pub use closing::{Loan, Owner};
pub use order::{Stay, Ticket, stop_out_of_turn};

use crate::fiber::{Footing, Occupant};
use crate::lock::Lock;
use crate::options::SharedSink;
use crate::{Error, Limits, Lua, Result};
use chores::{Chores, Unwinding};
use neap_vm::Vm;
use neap_vm::api::Call;
use shares::Shares;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};

pub struct Shell {
    state: Lock<State>,
    chores: Chores,
    pub shares: Shares,
    /// How many [`Loan`]s there are. It grows only under the lock.
    loans: AtomicU32,
    pub owner: Weak<Owner>,
    /// The one thread that may enter a [`LocalLua`](crate::LocalLua).
    pub home: Option<u64>,
}

pub struct State {
    call: Cell<*mut Call<'static>>,
    /// The machine, and the call that stands for it while nothing runs. `None` once it has been dropped.
    machine: Cell<Option<(NonNull<Vm>, NonNull<Call<'static>>)>>,
    innermost: Cell<Ticket>,
    pub occupant: Occupant,
    /// The last owner went while the isolate was in use.
    is_closing: Cell<bool>,
    /// A future has gone while the isolate could not be entered.
    must_rouse: Cell<bool>,
    /// Closing leaves the machine to whoever asked for it.
    spares_machine: Cell<bool>,
    /// Whether the innermost host function has no native frame below it.
    pub may_collect: Cell<bool>,
    /// How many conversions to Rust are under way on the running stack, one inside another.
    pub conversion_depth: Cell<usize>,
    /// How many calls of `to_value` are under way.
    #[cfg(feature = "serde")]
    pub writers: Cell<usize>,
    /// Counts synchronous calls.
    pub calls_made: Cell<u32>,
    pub call_limits: Cell<Limits>,
    /// Those who drive the isolate without a call of their own.
    pub runners: RefCell<Vec<Waker>>,
    pub lent: Cell<Option<NonNull<dyn Any>>>,
    /// How many calls have changed that, and will put it back.
    pub lending_depth: Cell<usize>,
    /// Once the host has set one.
    pub sink: OnceCell<SharedSink>,
}

// SAFETY: the pointers lead to the machine, which is `Send`. `lent` and a host function's frame are there only while
// the thread that put them there holds the lock.
unsafe impl Send for State {}

impl State {
    /// Whether the machine is there, and neither in use nor lent to a host function.
    fn is_idle(&self) -> bool {
        self.machine.get().is_some_and(|(_, outside)| outside.as_ptr() == self.call.get())
    }
}

impl Shell {
    #[inline(always)]
    pub fn is_away(&self) -> bool {
        self.home.is_some_and(|home| home != neap_std::host::thread_number())
    }
}

impl Lua {
    pub(crate) fn around(vm: Box<Vm>, call_limits: Limits, home: Option<u64>) -> Lua {
        let vm = NonNull::from(Box::leak(vm));
        // SAFETY: the machine lives until `close`, which drops this first. E2 keeps values from passing.
        let call = NonNull::from(Box::leak(Box::new(unsafe { Call::outside(&mut *vm.as_ptr()) })));
        let state = Lock::new(State {
            call: Cell::new(call.as_ptr()),
            machine: Cell::new(Some((vm, call))),
            innermost: Cell::new(Ticket::OUTSIDE),
            occupant: Occupant::none(),
            is_closing: Cell::new(false),
            must_rouse: Cell::new(false),
            spares_machine: Cell::new(false),
            may_collect: Cell::new(false),
            conversion_depth: Cell::new(0),
            #[cfg(feature = "serde")]
            writers: Cell::new(0),
            calls_made: Cell::new(0),
            call_limits: Cell::new(call_limits),
            runners: RefCell::default(),
            lent: Cell::new(None),
            lending_depth: Cell::new(0),
            sink: OnceCell::new(),
        });
        let (chores, shares, loans) = Default::default();
        let owner =
            Arc::new_cyclic(|me| Owner(Arc::new(Shell { state, chores, shares, loans, home, owner: me.clone() })));
        Lua { shell: owner.0.clone(), owner: Some(owner) }
    }

    /// The same isolate, without keeping it alive (E3).
    #[inline]
    pub(crate) fn unowned(&self) -> Lua {
        Lua { shell: self.shell.clone(), owner: None }
    }

    /// Takes the lock. What `run` leaves on the transfer stack is dropped.
    #[inline]
    pub(crate) fn enter<R>(&self, run: impl FnOnce(Entry<'_>) -> Result<R>) -> Result<R> {
        self.enter_for(Stay::Open, run)
    }

    /// The same, for a [brief](Stay::Brief) stay.
    #[inline]
    pub(crate) fn visit<R>(&self, run: impl FnOnce(Entry<'_>) -> R) -> Result<R> {
        self.enter_for(Stay::Brief, |entry| Ok(run(entry)))
    }

    #[inline(always)]
    fn enter_for<R>(&self, stay: Stay, run: impl FnOnce(Entry<'_>) -> Result<R>) -> Result<R> {
        struct Exit<'a> {
            entry: Entry<'a>,
            top: usize,
            outer: Ticket,
        }
        impl Exit<'_> {
            #[inline(always)]
            fn ticket(&self) -> Ticket {
                Ticket::at(self)
            }
        }
        impl Drop for Exit<'_> {
            #[inline]
            fn drop(&mut self) {
                self.entry.state.check_innermost(self.ticket());
                self.entry.state.innermost.set(self.outer);
                if !self.entry.state.call.get().is_null() {
                    self.entry.truncate(self.top);
                }
            }
        }
        if self.shell.is_away() {
            return Err(Error::WrongThread);
        }
        let state = self.shell.state.lock();
        if state.call.get().is_null() {
            return Err(if state.machine.get().is_some() { Error::IsolateBusy } else { Error::IsolateDropped });
        }
        let entry = Entry { lua: self, state: &state };
        let Some(_footing) = Footing::take(entry, stay) else { return Err(Error::IsolateBusy) };
        let unwinding = Unwinding(entry);
        let result = {
            let exit = Exit { entry, top: entry.top(), outer: state.innermost.get() };
            state.innermost.set(exit.ticket());
            run(entry)
        };
        std::mem::forget(unwinding);
        if !state.is_entered() && entry.has_chores() {
            entry.leave();
        }
        result
    }

    /// Waits until no fiber is suspended inside the isolate.
    pub(crate) async fn vacancy(&self) -> Result<()> {
        std::future::poll_fn(|context| self.poll_inside(context, |_, _| Ok(Some(())))).await
    }

    /// As [`Lua::enter`], for a future, which is pending on `None` and while a fiber is suspended inside the isolate.
    #[inline]
    pub(crate) fn poll_inside<R>(
        &self,
        context: &mut Context<'_>,
        run: impl FnOnce(Entry<'_>, &mut Context<'_>) -> Result<Option<R>>,
    ) -> Poll<Result<R>> {
        match self.enter(|entry| run(entry, context)) {
            Err(Error::IsolateBusy) if self.shell.state.lock().occupant.keeps_out(context.waker()) => Poll::Pending,
            outcome => outcome.transpose().map_or(Poll::Pending, Poll::Ready),
        }
    }

    /// For a host function that the machine has called.
    ///
    /// # Safety
    /// This thread must hold the lock.
    #[inline(always)]
    pub(crate) unsafe fn entered(&self) -> Entry<'_> {
        // SAFETY: the caller's duty.
        Entry { lua: self, state: unsafe { self.shell.state.get() } }
    }
}

/// Shows that this thread holds the isolate's lock.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(crate) lua: &'a Lua,
    pub(crate) state: &'a State,
}

impl Entry<'_> {
    #[inline(always)]
    pub(crate) fn with<R>(self, run: impl FnOnce(&mut Call<'_>) -> R) -> R {
        let call = NonNull::new(self.state.call.replace(null_mut())).expect("E1 broken: the machine is in use");
        // SAFETY: by E1 this is the only reference now. `run` takes any lifetime, so no value can leave it (E2).
        let result = run(unsafe { &mut *call.as_ptr() });
        self.state.call.set(call.as_ptr());
        result
    }

    /// Polling, and abandoning calls, also need [`Entry::is_outside`].
    #[inline(always)]
    pub(crate) fn with_vm<R>(self, run: impl FnOnce(&mut Vm) -> R) -> R {
        // SAFETY: by E2 nobody holds a value, and the callers do the rest.
        self.with(|call| run(unsafe { call.isolate() }))
    }

    /// Lets `run`, which must not unwind, use the machine through `call` (E1).
    #[inline(always)]
    pub(crate) fn lend<R>(self, call: &mut Call<'_>, run: impl FnOnce() -> R) -> R {
        self.state.call.set(std::ptr::from_mut(call).cast());
        let innermost = self.state.innermost.get();
        let result = run();
        self.state.check_innermost(innermost);
        self.state.call.set(null_mut());
        result
    }

    /// Whether no task is running.
    #[inline]
    pub(crate) fn is_outside(self) -> bool {
        self.with(|call| call.is_outside())
    }

    /// The length of the transfer stack.
    #[inline(always)]
    pub(crate) fn top(self) -> usize {
        self.with(|call| call.transfer_len())
    }

    #[inline(always)]
    pub(crate) fn truncate(self, len: usize) {
        self.with(|call| call.truncate_transfer(len));
    }

    /// Has a future that is asleep look at the isolate again.
    pub(crate) fn wake_driver(self) {
        if self.with_vm(|vm| vm.has_tasks()) {
            self.with_vm(Vm::wake_driver);
        }
        if !self.state.runners.borrow().is_empty() {
            self.state.runners.take().into_iter().for_each(Waker::wake);
        }
    }
}
