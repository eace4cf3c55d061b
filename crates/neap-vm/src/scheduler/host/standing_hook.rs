//! A host's debug hook, for every task and for every coroutine that is made while it stands.
//!
//! A hooked thread is never reused, so while the hook stands there are no spare threads, and each is new.

use crate::Vm;
use crate::function::Native;
use crate::heap::Gc;
use crate::hook::HookEvents;
use crate::thread::Thread;

/// A built-in is immortal, so it needs no root and no barrier.
#[derive(Default)]
struct StandingHook(Option<(&'static Native, HookEvents)>);

impl Vm {
    /// Replaces any hook that a task has. A suspended coroutine keeps its own.
    pub fn set_standing_hook(&mut self, hook: Option<(&'static Native, HookEvents)>) {
        self.end_lingering();
        *self.state() = StandingHook(hook);
        self.has_standing_hook = hook.is_some();
        // An ordinary turn takes its first step without the driver, which is what notices a hook.
        self.scheduler.watches_turns = true;
        self.scheduler.spare_threads.clear();
        let tasks = self.heap.tasks.oldest_first().into_iter().filter_map(|task| task.thread());
        let interrupted = self.scheduler.calls.nested.iter().map(|(_, outer)| *outer);
        for thread in tasks.chain(interrupted).chain([self.thread]).flat_map(Gc::chain).collect::<Vec<_>>() {
            self.take_standing_hook(thread);
        }
        // The running thread's native frames must unwind.
        self.heap.meter.trap_after(0);
    }

    #[inline(always)]
    pub(crate) fn with_standing_hook(&mut self, new: Gc<Thread>) -> Gc<Thread> {
        if self.has_standing_hook {
            self.take_standing_hook(new);
        }
        new
    }

    #[cold]
    fn take_standing_hook(&mut self, thread: Gc<Thread>) {
        let (function, events) = self.state::<StandingHook>().0.unzip();
        thread.set_hook(function.map(Into::into), events.unwrap_or_default());
    }
}
