//! What `require` needs of the scheduler: each module is run once, and belongs to a library.
//!
//! A module runs in a region, which others can wait for and which ends however its task does.

use crate::api::{Call, Flow, Native, Result, Str};
use crate::function::Proto;
use crate::heap::Gc;
use crate::scheduler::Task;
use crate::scheduler::functions::own_region;
use crate::scheduler::task::State;
use crate::{Vm, native};
use std::collections::HashMap;

/// Takes a loader, a module's name and the loader's other argument, and returns what the loader does.
pub static RUN_MODULE: Native = native!("", run_module).hidden();

/// The region of each module that is being run.
pub type Loading = HashMap<Box<[u8]>, Gc<Task>>;

impl Call<'_> {
    /// The innermost Lua function that is running.
    pub(crate) fn calling_proto(&self) -> Option<Gc<Proto>> {
        self.frame().walk().find_map(|frame| Some(frame.function().as_closure()?.proto))
    }

    /// Lets the calling chunk's functions be interleaved freely.
    pub fn opt_in_to_preemption(&mut self) {
        self.calling_proto().inspect(|proto| proto.chunk.has_opted_in.set(true));
    }

    /// If another task is running this module, waits for it, and then starts the built-in again.
    #[inline]
    pub fn await_module(&mut self, name: Str<'_>) -> Option<Result<Flow>> {
        let region = *self.vm.scheduler.loading.get(name.bytes())?;
        // Modules that require each other go on as they would in one task.
        let next = |region: &Gc<Task>| region.owner()?.awaited_task().filter(|awaited| awaited.owner().is_some());
        let mut regions = std::iter::successors(Some(region), next).take(self.vm.scheduler.loading.len());
        if regions.any(|region| region.owner() == Some(self.vm.scheduler.current)) {
            return None;
        }
        self.vm.queue_for_end(State::Requiring, region);
        Some(self.wait())
    }
}

impl Vm {
    /// The region is being closed.
    pub(crate) fn end_module(&mut self, region: Gc<Task>) {
        let Some(rare) = region.rare_if_any() else { return };
        if let Some(name) = rare.name.take() {
            self.scheduler.loading.remove(name.bytes());
            while let Some(waiter) = rare.joiners.pop() {
                self.wake(waiter, State::Paused);
            }
        }
    }
}

fn run_module(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_string(1)?;
    // The search may have been preempted, and another task may have got here first.
    if let Some(flow) = call.await_module(name) {
        return flow;
    }
    let module = call.loaded().get(name);
    if module.is_truthy() {
        return call.ret(module);
    }
    let loader = call.get(0).raw.as_closure().map(|closure| closure.proto);
    if let Some(main) = loader.filter(|proto| proto.function().first_line == 0 && !proto.has_body()) {
        let home = call.vm.heap.library_of_module(name.bytes());
        call.vm.heap.libraries.set_home(&main.chunk, Some(home));
    }
    let region = call.vm.open_region();
    if *call.vm.scheduler.loading.entry(name.bytes().into()).or_insert(region) == region {
        region.rare(&mut call.vm.heap).name.set(Some(name.raw));
        call.vm.heap.barrier_object(region, name.raw);
        region.count_text(&mut call.vm.heap, name.bytes().len());
    }
    call.insert(0, crate::api::Value::new(region.into()));
    call.insert(2, crate::api::Value::NIL);
    call.call_then(1, |call| {
        let region = own_region(call)?;
        call.vm.close_region(region);
        Call::return_results(call)
    })
}
