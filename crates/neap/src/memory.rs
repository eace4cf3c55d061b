//! What an isolate has used, the host's buffers, and the collector.

use crate::root::Root;
use crate::{Error, Lua, Result, Statistics, Usage};
use neap_std::COLLECT_GARBAGE;
use neap_vm::api::{Collection, Flow, Native};
use neap_vm::native;
use std::time::Duration;

/// Bytes that count as an isolate's until this is dropped. See [`Lua::reserve_memory`].
#[derive(Debug)]
#[must_use = "the bytes count only while it is kept"]
pub struct Reservation(Root);

impl Reservation {
    /// Call it before the buffer grows.
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        self.0.set_owned_bytes(bytes)
    }
}

impl Drop for Reservation {
    /// If the isolate cannot be used from here, the bytes go at its next collection.
    fn drop(&mut self) {
        let _ = self.resize(0);
    }
}

impl Root {
    /// For a userdata.
    pub(crate) fn set_owned_bytes(&self, bytes: usize) -> Result<()> {
        self.lua.enter(|_| {
            let before = self.with(|_, own| own.as_userdata().map_or(0, |userdata| userdata.owned_bytes()))?;
            self.lua.make_room(bytes.saturating_sub(before))?;
            self.with(|call, own| own.as_userdata().into_iter().for_each(|own| own.set_owned_bytes(call, bytes)))
        })
    }
}

impl Lua {
    /// Refuses a block that would take live data past a limit.
    pub(crate) fn make_room(&self, bytes: usize) -> Result<()> {
        self.enter(|entry| {
            // It may have to collect one day, so from now on the function that asks is entered as one that calls back.
            entry.state.calls_made.update(|calls| calls.wrapping_add(1));
            let fits = || entry.with(|call| bytes <= call.room() && call.may_allocate(bytes));
            if bytes == 0 || fits() {
                return Ok(());
            }
            let cycles = entry.with(|call| call.ended_cycles());
            self.gc_collect()?;
            // The collector waits during a function's first callback. Then this block is treated as any other.
            let may_be_garbage = || entry.with(|call| call.ended_cycles() == cycles && call.may_allocate(bytes));
            if fits() || may_be_garbage() { Ok(()) } else { Err(Error::no_memory()) }
        })
    }

    /// Counts a buffer that a host function is about to allocate for a script. If that would pass a limit even after a
    /// collection, it is a memory error. For a buffer that a userdata holds, use [`Lua::create_sized_userdata`] or
    /// [`AnyUserData::set_memory`](crate::AnyUserData::set_memory), so that it stops counting once it is garbage.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// lua.set_memory_limit(1 << 20)?;
    /// let scratch = lua.reserve_memory(600_000)?;
    /// assert!(lua.reserve_memory(600_000).is_err());
    /// drop(scratch);
    /// assert!(lua.reserve_memory(600_000).is_ok());
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn reserve_memory(&self, bytes: usize) -> Result<Reservation> {
        let mut reservation = self.with(|call| {
            let userdata = call.userdata((), 0);
            Reservation(Root::new(self, call, userdata))
        })?;
        reservation.resize(bytes).map(|()| reservation)
    }

    /// Changes only the memory part of [`Lua::set_limits`], and gives the old one. Zero is no limit.
    pub fn set_memory_limit(&self, bytes: usize) -> Result<usize> {
        let old = self.with_vm(|vm| vm.replace_memory_limit(if bytes == 0 { usize::MAX } else { bytes }))?;
        Ok(if old == usize::MAX { 0 } else { old })
    }

    /// Bytes in the heap, with garbage that has not been collected yet.
    pub fn used_memory(&self) -> usize {
        self.with_vm(|vm| vm.heap_bytes()).unwrap_or(0)
    }

    /// Has an allocation fail after this many more, for this crate's own tests. Gives what was left of the last count.
    #[cfg(debug_assertions)]
    #[doc(hidden)]
    pub fn fail_allocation(&self, after: Option<u32>) -> Result<Option<u32>> {
        self.with_vm(|vm| vm.fail_allocation(after))
    }

    /// Since the isolate was made.
    pub fn usage(&self) -> Result<Usage> {
        self.with_vm(|vm| vm.usage())
    }

    /// What the isolate uses during `run`, such as a synchronous call or a step. A call that runs beside others has
    /// [`AsyncCall::usage`](crate::AsyncCall::usage).
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let (outcome, usage) = lua.measure(|| lua.load("for i = 1, 1000 do last = { i } end").exec())?;
    /// assert!(outcome.is_ok() && usage.reductions >= 1000 && usage.allocated_bytes >= 50_000);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn measure<R>(&self, run: impl FnOnce() -> R) -> Result<(R, Usage)> {
        self.enter(|_| {
            let (before, result) = (self.usage()?, run());
            Ok((result, self.usage()?.since(before)))
        })
    }

    pub fn statistics(&self) -> Result<Statistics> {
        self.with_vm(|vm| vm.statistics())
    }

    /// A whole cycle, and then the finalizers that are due.
    pub fn gc_collect(&self) -> Result<()> {
        static COLLECT: Native =
            native!("", |call| call.collect_then(Collection::Full, |_| Ok(Flow::returning(0)))).hidden();
        self.enter(|entry| {
            entry.remove_released_roots();
            entry.call_native(&COLLECT, ())
        })
    }

    /// One step. Tells whether it ended a cycle.
    pub fn gc_step(&self) -> Result<bool> {
        self.enter(|entry| entry.call_native(&COLLECT_GARBAGE, "step"))
    }

    /// Collects for about this long, or to the end of a cycle, and tells whether it has got there. A game calls it in
    /// the spare time of each frame, so that less is left to do while scripts run. It charges nothing, and the
    /// finalizers that it finds run when a script next does. Not from inside a host function.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let lua = neap::Lua::new();
    /// lua.load("collectgarbage('stop') for i = 1, 1e5 do last = { i } end").exec()?;
    /// let before = lua.used_memory();
    /// while !lua.gc_collect_for(Duration::from_micros(200))? {}
    /// assert!(lua.used_memory() < before / 10);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn gc_collect_for(&self, time: Duration) -> Result<bool> {
        self.enter(|entry| {
            entry.check_outside()?;
            entry.remove_released_roots();
            Ok(entry.with_vm(|vm| vm.collect_for(time)))
        })
    }

    pub fn gc_stop(&self) {
        let _ = self.with(|call| call.set_collector_running(false));
    }

    pub fn gc_restart(&self) {
        let _ = self.with(|call| call.set_collector_running(true));
    }

    pub fn gc_is_running(&self) -> bool {
        self.with(|call| call.is_collector_running()).unwrap_or(false)
    }
}
