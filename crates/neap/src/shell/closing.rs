//! Who keeps an isolate alive, and how it ends (E3).

use super::{Entry, Shell};
use crate::guard::resume;
use crate::{Error, Limits, Lua, Result};
use neap_vm::{Remains, Vm};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;

/// What finalizers may spend when the isolate is dropped, so that no script can hold that up for long.
const CLOSING_LIMITS: Limits = Limits::new().reductions(10_000_000);

/// Keeps the heap from being freed, for one who reads it without the lock.
pub struct Loan(Arc<Owner>);

impl Drop for Loan {
    #[inline]
    fn drop(&mut self) {
        self.0.0.loans.fetch_sub(1, Release);
    }
}

/// Drops the machine when the last owning [`Lua`] goes.
pub struct Owner(pub(super) Arc<Shell>);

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

impl Lua {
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
}

impl Entry<'_> {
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

    #[cold]
    pub(super) fn run_finalizers(self) {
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
    pub(super) fn close(self) {
        if !self.state.spares_machine.take() {
            drop(self.take_machine());
        }
        self.state.sink.get().inspect(|sink| sink.clear());
        self.state.runners.take().into_iter().for_each(Waker::wake);
    }
}
