//! The lock around an isolate, and the one way to its machine.
//!
//! E1. `State::call` is the only path to the machine. It is null while anything uses it, and so while Lua code runs. A
//!     host function lends its own frame there, so every reference to the machine derives from the one before it.
//! E2. No value of the machine's leaves [`Entry::with`], and no code of the host's runs inside, but through E1.
//!     Between two of those, values are in roots or on the transfer stack, so a collection may come at any time.
//! E3. Handles keep the shell alive but not the machine. So those that the machine itself holds make no cycle.
//! E4. Entries and host functions end in the reverse order of their start. A [`Footing`] holds a host's own fibers to
//!     that. Another library's coroutines can still break it, and it is too late to unwind by then, so the process stops.

use crate::fiber::{Footing, Occupant};
use crate::guard::{has_postponed, resume};
use crate::lock::Lock;
use crate::options::SharedSink;
use crate::{Error, Limits, Lua, Result};
use neap_vm::api::Call;
use neap_vm::{CallId, Remains, Vm};
use parking_lot::Mutex;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};

/// What finalizers may spend when the isolate is dropped, so that no script can hold that up for long.
const CLOSING_LIMITS: Limits = Limits::new().reductions(10_000_000);

pub struct Shell {
    state: Lock<State>,
    /// What could not be done at once, because the machine was in use or is another thread's.
    chores: Mutex<Vec<Chore>>,
    has_chores: AtomicBool,
    /// How many [`Loan`]s there are. It grows only under the lock.
    loans: AtomicU32,
    pub owner: Weak<Owner>,
    /// The one thread that may enter a [`LocalLua`](crate::LocalLua).
    pub home: Option<u64>,
}

enum Chore {
    RemoveRoot(u32),
    /// Waits until no task is running.
    Abandon {
        call: CallId,
        kills: bool,
    },
    /// So does this.
    Cancel(CallId),
}

/// Tells one entry from all others that have not ended.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket(usize);

impl Ticket {
    const OUTSIDE: Ticket = Ticket(0);
    /// The isolate is running the host's code on its own account.
    const OWN: Ticket = Ticket(1);

    /// For a host function's fiber that has made no entry. No entry lies at the very top of a stack.
    #[cfg(feature = "fiber")]
    pub fn of_stack(top: usize) -> Ticket {
        Ticket(top)
    }
}

pub struct State {
    call: Cell<*mut Call<'static>>,
    /// The machine, and the call that stands for it while nothing runs. `None` once it has been dropped.
    machine: Cell<Option<(NonNull<Vm>, NonNull<Call<'static>>)>>,
    innermost: Cell<Ticket>,
    pub occupant: Occupant,
    /// The last owner went while the isolate was in use.
    is_closing: Cell<bool>,
    /// Closing leaves the machine to whoever asked for it.
    spares_machine: Cell<bool>,
    /// Whether the innermost host function has no native frame below it.
    pub may_collect: Cell<bool>,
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
    pub fn is_entered(&self) -> bool {
        self.innermost.get() != Ticket::OUTSIDE
    }

    /// Whether the machine is there, and neither in use nor lent to a host function.
    fn is_idle(&self) -> bool {
        self.machine.get().is_some_and(|(_, outside)| outside.as_ptr() == self.call.get())
    }

    #[inline(always)]
    fn check_innermost(&self, expected: Ticket) {
        if self.innermost.get() != expected {
            stop_out_of_turn();
        }
    }

    /// Counts the entries of a host function's fiber, of which `own` is the last, only while `run` runs it.
    #[cfg(feature = "fiber")]
    pub fn with_entries_of<R>(&self, own: &mut (Ticket, neap_fiber::Place), run: impl FnOnce() -> R) -> R {
        let swap = |(ticket, place)| (self.innermost.replace(ticket), self.occupant.place.replace(place));
        let (outer, lent_frame) = (swap(*own), self.call.get());
        let result = run();
        // It may stop inside any of its entries, so only the frame can show that another function is still running (E4).
        if self.call.get() != lent_frame {
            stop_out_of_turn();
        }
        *own = swap(outer);
        result
    }
}

#[cold]
pub fn stop_out_of_turn() -> ! {
    eprintln!("fatal: coroutines have left an isolate out of turn; do not switch them inside one");
    std::process::abort()
}

/// Keeps the heap from being freed, for one who reads it without the lock.
pub struct Loan(Arc<Owner>);

impl Drop for Loan {
    #[inline]
    fn drop(&mut self) {
        self.0.0.loans.fetch_sub(1, Release);
    }
}

/// Drops the machine when the last owning [`Lua`] goes.
pub struct Owner(Arc<Shell>);

impl Drop for Owner {
    fn drop(&mut self) {
        if self.0.is_away() {
            return;
        }
        let lua = Lua { shell: self.0.clone(), owner: None };
        let state = self.0.state.lock();
        state.is_closing.set(true);
        if !state.is_entered() && state.machine.get().is_some() {
            Entry { lua: &lua, state: &state }.leave();
        }
    }
}

impl Shell {
    #[inline(always)]
    pub fn is_away(&self) -> bool {
        self.home.is_some_and(|home| home != neap_std::host::thread_number())
    }

    pub fn release(&self, root: u32) {
        // Waiting for the lock could deadlock two isolates that hold each other's handles.
        if let Some(state) = self.state.try_lock() {
            if !state.call.get().is_null() {
                // SAFETY: by E1 nothing else is using the machine, and this runs no code of the host's.
                return unsafe { (*state.call.get()).remove_root(root) };
            } else if state.machine.get().is_none() {
                return;
            }
        }
        self.add_chore(Chore::RemoveRoot(root));
    }

    fn add_chore(&self, chore: Chore) {
        let mut chores = self.chores.lock();
        chores.push(chore);
        self.has_chores.store(true, Relaxed);
    }

    #[cold]
    fn take_chores(&self, is_taken: impl Fn(&Chore) -> bool) -> Vec<Chore> {
        let mut chores = self.chores.lock();
        let taken = chores.extract_if(.., |chore| is_taken(chore)).collect();
        self.has_chores.store(!chores.is_empty(), Relaxed);
        taken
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
            spares_machine: Cell::new(false),
            may_collect: Cell::new(false),
            calls_made: Cell::new(0),
            call_limits: Cell::new(call_limits),
            runners: RefCell::default(),
            lent: Cell::new(None),
            lending_depth: Cell::new(0),
            sink: OnceCell::new(),
        });
        let (chores, has_chores, loans) = Default::default();
        let owner =
            Arc::new_cyclic(|me| Owner(Arc::new(Shell { state, chores, has_chores, loans, home, owner: me.clone() })));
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
        struct Exit<'a> {
            entry: Entry<'a>,
            top: usize,
            outer: Ticket,
        }
        impl Exit<'_> {
            #[inline(always)]
            fn ticket(&self) -> Ticket {
                Ticket(std::ptr::from_ref(self).addr())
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
        let Some(_footing) = Footing::take(entry) else { return Err(Error::IsolateBusy) };
        let result = {
            let exit = Exit { entry, top: entry.top(), outer: state.innermost.get() };
            state.innermost.set(exit.ticket());
            run(entry)
        };
        if !state.is_entered() && entry.has_chores() {
            entry.leave();
        }
        result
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

    /// Leaves the isolate as if it had been dropped. Not from inside it.
    pub(crate) fn take_machine(&self) -> Box<Vm> {
        let state = self.shell.state.lock();
        let entry = Entry { lua: self, state: &state };
        assert!(!entry.is_in_use(), "the isolate is in use, or one of its strings is borrowed");
        entry.take_machine()
    }

    /// Closes the isolate, as dropping its last owner does, and gives its heap to be freed a step at a time. Any other
    /// owner then gets [`Error::IsolateDropped`]. Not from inside a host function, not while the bytes of
    /// one of its strings are borrowed, and not for a [`LocalLua`](crate::LocalLua), whose data must stay on its thread.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// lua.load("all = {} for i = 1, 1e5 do all[i] = {} end").exec()?;
    /// let other = lua.clone();
    /// let (mut remains, mut frames) = (lua.into_remains()?, 1);
    /// while !remains.free_some() {
    ///     frames += 1;
    /// }
    /// assert!(frames > 100);
    /// assert!(matches!(other.create_table(), Err(neap::Error::IsolateDropped)));
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn into_remains(self) -> Result<Remains> {
        if self.shell.home.is_some() {
            return Err(Error::runtime("a LocalLua is freed in one go"));
        }
        let state = self.shell.state.lock();
        let entry = Entry { lua: &self, state: &state };
        if state.machine.get().is_none() {
            return Err(Error::IsolateDropped);
        } else if entry.is_in_use() {
            return Err(Error::IsolateBusy);
        }
        state.is_closing.set(true);
        state.spares_machine.set(true);
        entry.leave();
        Ok(entry.take_machine().into_remains())
    }

    /// As [`Lua::into_remains`], and then takes all the steps, between which the executor has its turn.
    pub async fn close(self) -> Result<()> {
        let mut freeing = std::pin::pin!(neap_std::host::free_in_steps(self.into_remains()?));
        std::future::poll_fn(|context| {
            let poll = freeing.as_mut().poll(context);
            resume(None);
            poll.map(Ok)
        })
        .await
    }

    /// Cancels or kills a call, as soon as no task is running.
    pub(crate) fn abandon(&self, call: CallId, kills: bool) {
        self.shell.add_chore(Chore::Abandon { call, kills });
        let _ = self.enter(|_| Ok(()));
    }

    /// Cancels a call that the host keeps, as soon as no task is running.
    pub(crate) fn cancel(&self, call: CallId) {
        self.shell.add_chore(Chore::Cancel(call));
        let _ = self.enter(|_| Ok(()));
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

    /// `None` once the isolate has begun to close.
    #[inline]
    pub(crate) fn loan(self) -> Option<Loan> {
        let shell = &self.lua.shell;
        if self.state.is_closing.get() || shell.loans.load(Relaxed) == u32::MAX {
            return None;
        }
        let owner = shell.owner.upgrade()?;
        shell.loans.fetch_add(1, Relaxed);
        Some(Loan(owner))
    }

    fn is_in_use(self) -> bool {
        self.state.is_entered() || !self.state.is_idle() || self.lua.shell.loans.load(Acquire) > 0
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

    #[inline(always)]
    pub(crate) fn remove_released_roots(self) {
        self.with(|call| self.remove_released_roots_through(call));
    }

    #[inline(always)]
    pub(crate) fn remove_released_roots_through(self, call: &mut Call<'_>) {
        if self.lua.shell.has_chores.load(Relaxed) {
            for chore in self.lua.shell.take_chores(|chore| matches!(chore, Chore::RemoveRoot(_))) {
                if let Chore::RemoveRoot(root) = chore {
                    call.remove_root(root);
                }
            }
        }
    }

    /// For a call that has ended, whose number may go to another.
    #[inline]
    pub(crate) fn forget_cancellation(self, ended: CallId) {
        if self.lua.shell.has_chores.load(Relaxed) {
            self.lua.shell.take_chores(|chore| matches!(chore, Chore::Cancel(call) if *call == ended));
        }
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

    #[inline(always)]
    fn has_chores(self) -> bool {
        let is_asked = self.state.is_closing.get() | self.lua.shell.has_chores.load(Relaxed);
        is_asked | has_postponed() | self.with(|call| call.has_chores())
    }

    /// Does what had to wait until the thread was out of the machine.
    #[cold]
    fn leave(self) {
        // An entry that a coroutine has made under a fiber function is not counted once that has stopped (E4).
        if !self.state.is_idle() {
            stop_out_of_turn();
        }
        let _footing = Footing::take(self);
        // What is dropped meanwhile must not come here again.
        self.state.innermost.set(Ticket::OWN);
        // SAFETY: no task is running, and by E2 nobody holds a value.
        self.with(|call| unsafe { call.catch_up_with_collection() });
        while self.lua.shell.has_chores.load(Relaxed) {
            for chore in self.lua.shell.take_chores(|_| true) {
                match chore {
                    Chore::RemoveRoot(root) => self.with(|call| call.remove_root(root)),
                    Chore::Cancel(call) => {
                        self.with_vm(|vm| vm.cancel_call(call));
                        self.wake_driver();
                    }
                    Chore::Abandon { call, kills } => {
                        self.with_vm(|vm| vm.abandon_call(call, kills));
                        self.wake_driver();
                    }
                }
            }
        }
        if self.state.is_closing.get() {
            self.run_finalizers();
        }
        let panic = self.with_vm(Vm::take_panic);
        if self.state.is_closing.get() {
            self.close();
        }
        self.state.innermost.set(Ticket::OUTSIDE);
        resume(panic);
    }

    #[cold]
    fn run_finalizers(self) {
        if self.with_vm(|vm| vm.has_finalizers()) {
            self.with(|call| call.transfer(&neap_std::host::CLOSE));
            let _ = self.call(self.top() - 1, Some(CLOSING_LIMITS));
        }
    }

    fn take_machine(self) -> Box<Vm> {
        self.state.call.set(null_mut());
        let (vm, call) = self.state.machine.take().expect("only an open isolate is entered");
        // SAFETY: `around` leaked both boxes, and the only paths to them have just been taken away.
        unsafe {
            drop(Box::from_raw(call.as_ptr()));
            Box::from_raw(vm.as_ptr())
        }
    }

    #[cold]
    fn close(self) {
        if !self.state.spares_machine.take() {
            drop(self.take_machine());
        }
        self.state.sink.get().inspect(|sink| sink.clear());
        self.state.runners.take().into_iter().for_each(Waker::wake);
    }
}
