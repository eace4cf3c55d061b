//! The library rule: a library serves one task at a time.
//!
//! L1. A task takes its libraries when it is preempted in them, and they are gated only during others' turns. So the
//!     rule costs nothing while no task is paused inside a library.
//! L2. While `Holding::watches_returns`, every frame from before this turn is returned to through
//!     [`Vm::check_return`]. The turn starts with no native frame, and each such frame has its link changed as it is
//!     entered, so that it returns to the driver in its turn.

pub mod entered;
pub mod gates;
pub mod modules;
mod pinning;

use super::task::State;
use super::{Preemption, Task};
use crate::api::{Flow, Native};
use crate::driver::Pause;
use crate::frame::{Caller, HEADER, Link, Unwind};
use crate::function::Proto;
use crate::heap::{Gc, Heap};
use crate::on_demand::OnDemand;
use crate::thread::{Next, Role, Thread};
use crate::value::Slot;
use crate::{Vm, native};
use entered::{SHALLOW, library_frames};
use pinning::Pinned;

#[derive(Default)]
pub struct Holding {
    /// The libraries that have a holder.
    held: Vec<u32>,
    pub watches_returns: bool,
    /// The call whose return frees a library that others wait for, by its thread and the index of its callee.
    exit: Option<(Gc<Thread>, usize)>,
    pub waits: OnDemand<ForcedWaits>,
    /// Waits at a gate so far.
    tickets: u32,
    pub cycles: u64,
}

/// Tasks that have come to a gate where they cannot wait as others do.
#[derive(Default)]
pub struct ForcedWaits {
    /// Inside `task.atomic`.
    urgent: Vec<Gc<Task>>,
    pub pinned: Vec<Pinned>,
}

impl Holding {
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn mark_roots(&self, heap: &mut Heap) {
        heap.mark_optional(self.exit.map(|(thread, _)| thread));
        if let Some(waits) = self.waits.if_made() {
            waits.urgent.iter().for_each(|task| heap.mark(*task));
            waits.pinned.iter().for_each(|pinned| pinned.mark_roots(heap));
        }
    }
}

impl Gc<Task> {
    /// The library at whose gate it waits. The rest of `awaited` is its ticket.
    pub(super) fn awaited_library(self) -> Option<u32> {
        (self.state.get() == State::Entering).then(|| self.awaited.get() as u32)
    }
}

impl Vm {
    /// At the start of a turn, gates the libraries that others hold.
    pub(super) fn set_gates(&mut self, task: Gc<Task>) {
        let (holding, mut wanted) = (&mut self.scheduler.holding, Vec::new());
        (holding.watches_returns, holding.exit) = (false, None);
        for &index in &holding.held {
            let library = self.heap.libraries.get(index);
            let is_own = library.holders.contains(&task);
            library.set_gated(!is_own);
            holding.watches_returns |= !is_own || library.waiters.first().is_some();
            wanted.extend((is_own && library.waiters.first().is_some()).then_some(index));
        }
        if holding.watches_returns {
            self.thread.base().origin().return_to_driver();
        }
        // A task that keeps calling a library is inside it at nearly every slice's end, so it must stop as it leaves.
        let last_frame = |wanted: &u32| {
            library_frames(&self.heap.libraries, self.thread)
                .take(SHALLOW)
                .enumerate()
                .filter(|(_, own)| own.0 == *wanted)
                .last()
        };
        let exit = wanted.iter().filter_map(last_frame).min_by_key(|(depth, _)| *depth);
        holding.exit = exit.map(|(_, (_, thread, frame))| (thread, thread.index_of(frame.base.origin().callee())));
    }

    /// The current task has stopped against its will. It takes the libraries that it is inside, and frees the others.
    pub(super) fn take_libraries(&mut self, task: Gc<Task>) {
        if self.options.preemption != Preemption::Safe || self.heap.libraries.is_empty() {
            return;
        }
        // A host may start a call between any two turns.
        let has_company = self.heap.tasks.len() > 1 || self.options.is_embedded;
        let inside = if has_company { self.entered_libraries() } else { Vec::new() };
        for &index in &inside {
            let holders = &mut self.heap.libraries.get(index).holders;
            if holders.is_empty() {
                holders.push(task);
                self.scheduler.holding.held.push(index);
            }
        }
        self.free_libraries(task, &inside);
    }

    /// Each goes to its longest waiter.
    pub(super) fn free_libraries(&mut self, task: Gc<Task>, kept: &[u32]) {
        let mut held = std::mem::take(&mut self.scheduler.holding.held);
        held.retain(|index| {
            let library = self.heap.libraries.get(*index);
            library.holders.retain(|holder| *holder != task || kept.contains(index));
            if !library.holders.is_empty() {
                return true;
            }
            let Some(heir) = library.waiters.first() else {
                library.set_gated(false);
                return false;
            };
            self.admit(heir, *index);
            true
        });
        let holding = &mut self.scheduler.holding;
        holding.held = held;
        if !holding.is_active() {
            (holding.watches_returns, holding.exit) = (false, None);
        }
    }

    fn admit(&mut self, waiter: Gc<Task>, index: u32) {
        let library = self.heap.libraries.get(index);
        library.waiters.remove(waiter);
        library.holders.push(waiter);
        self.wake(waiter, State::Paused);
    }

    pub(super) fn admit_anyway(&mut self, waiter: Gc<Task>) {
        self.scheduler.holding.cycles += 1;
        self.admit(waiter, waiter.awaited_library().expect("it waits at a gate"));
    }

    /// The current task has come to a gate, and waits there.
    pub(super) fn stop_at_gate(&mut self, task: Gc<Task>) {
        self.take_libraries(task);
        let is_synchronous = self.scheduler.calls.is_synchronous;
        if let Some(index) = task.awaited_library().filter(|_| is_synchronous || self.is_atomic()) {
            self.heap.libraries.get(index).waiters.move_to_front(task);
            self.scheduler.holding.waits.urgent.extend((!is_synchronous).then_some(task));
        }
        while let Some(cycle) = self.find_blocker(task, |holder| holder == task) {
            let longest = cycle.into_iter().min_by_key(|waiter| waiter.awaited.get()).expect("it has the task");
            self.admit_anyway(longest);
        }
    }

    /// A chain of tasks from `waiter`, each waiting for the next one's library, that ends in one that `is_sought`.
    fn find_blocker(&mut self, waiter: Gc<Task>, is_sought: impl Fn(Gc<Task>) -> bool) -> Option<Vec<Gc<Task>>> {
        let (mut paths, mut seen) = (vec![vec![waiter]], Vec::new());
        while let Some(path) = paths.pop() {
            let Some(index) = path.last()?.awaited_library().filter(|index| !seen.contains(index)) else { continue };
            seen.push(index);
            for &holder in &self.heap.libraries.get(index).holders {
                let longer = [&path[..], &[holder]].concat();
                if is_sought(holder) {
                    return Some(longer);
                }
                paths.push(longer);
            }
        }
        None
    }

    /// Gives one turn to a task that `waiter` cannot do without. If none can run, `waiter` enters anyway.
    pub(super) fn run_blocker_of(&mut self, waiter: Gc<Task>) {
        if !self.hasten_blocker_of(waiter) {
            return self.admit_anyway(waiter);
        }
        // Another task may have had the first place already.
        let next = self.next_task(self.heap.meter.spent()).expect("the blocker is ready");
        if self.pinned_tasks().any(|pinned| pinned == next) {
            self.scheduler.queue.push(next)
        } else {
            self.take_turn(next)
        }
    }

    fn pinned_tasks(&self) -> impl Iterator<Item = Gc<Task>> {
        self.scheduler.holding.waits.pinned.iter().map(|pinned| pinned.task)
    }

    fn hasten_blocker_of(&mut self, waiter: Gc<Task>) -> bool {
        let pinned: Vec<_> = self.pinned_tasks().collect();
        let can_run = |task: Gc<Task>| task.state.get() < State::Running && !pinned.contains(&task);
        let blocker = self.find_blocker(waiter, can_run).and_then(|mut path| path.pop());
        blocker.inspect(|blocker| self.scheduler.queue.move_first(*blocker)).is_some()
    }

    /// After a turn. No sibling may run beside `task.atomic`, but for the one that it cannot do without.
    pub(super) fn serve_urgent(&mut self) {
        while let Some(&task) = self.scheduler.holding.waits.urgent.last() {
            if task.state.get() == State::Entering {
                self.hasten_blocker_of(task);
                return;
            }
            self.scheduler.holding.waits.urgent.pop();
            if task.state.get() < State::Running {
                return self.scheduler.queue.move_first(task);
            }
        }
    }

    /// False if the current task may pass anyway. Otherwise it is queued, and the caller saves its thread.
    #[cold]
    #[inline(never)]
    pub(crate) fn queue_at_gate(&mut self, proto: Gc<Proto>) -> bool {
        self.queue_for_library(proto.library())
    }

    pub(crate) fn queue_for_library(&mut self, library: Option<u32>) -> bool {
        let is_in_finalizer =
            self.thread.chain().chain(self.threads_below_host()).any(|thread| thread.role == Role::Finalizer);
        let Some(index) = library.filter(|_| !is_in_finalizer) else { return false };
        let (task, tickets) = (self.scheduler.current, &mut self.scheduler.holding.tickets);
        *tickets = tickets.wrapping_add(1);
        task.state.set(State::Entering);
        task.awaited.set(u64::from(*tickets) << u32::BITS | u64::from(index));
        self.heap.libraries.get(index).waiters.push(task);
        self.pause = Some(Pause::Wait);
        true
    }

    /// The `count` results at `first` are about to be delivered.
    #[inline(always)]
    pub(crate) fn check_return(&mut self, first: Slot, count: usize, link: Link) -> Result<(), Unwind> {
        if self.scheduler.holding.watches_returns { self.watch_return(first, count, link) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn watch_return(&mut self, first: Slot, count: usize, link: Link) -> Result<(), Unwind> {
        static RETURNING: Native = native!("", |call| Ok(Flow::returning(call.len()))).hidden();
        let has_left =
            |(thread, callee): &mut (Gc<Thread>, usize)| *thread == self.thread && thread.index_of(first) <= *callee;
        if self.scheduler.holding.exit.take_if(has_left).is_some() {
            self.shorten_slice(0);
        }
        if link.caller() == Caller::Root {
            return Ok(());
        }
        let base = first.at(HEADER).below(link.distance());
        base.origin().return_to_driver();
        let is_instruction = matches!(link.caller(), Caller::Interpreter | Caller::Instruction | Caller::Operator);
        if !is_instruction || !base.proto().is_gated() || !self.queue_at_gate(base.proto()) {
            return Ok(());
        }
        // The results wait in a frame that does nothing but return them.
        let base = self.make_room(first, HEADER + count).at(HEADER);
        base.callee().copy_to(base, count);
        base.callee().set(&RETURNING);
        base.set_link(link);
        Err(self.stop(base, base.at(count), Next::Return(0)))
    }
}
