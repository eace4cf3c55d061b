//! Tasks that wait for another isolate. Unlike a future's, such a wait has its effect on the other thread, at any time.
//!
//! X1. Whatever would end the wait from this side, be it a sibling, a timer or a cancellation, first asks the tie to
//!     give up. If that comes too late, the task gets the other side's outcome instead, before anything can raise.
//! X2. A tie belongs to one task, whose `Rare::tie` names it, and goes when that task ends. So ties are no roots (Q1).

use crate::Vm;
use crate::api::{Call, Flow, Native, Result, Value};
use crate::heap::Gc;
use crate::scheduler::task::cancel::{Cancellation, Occasion};
use crate::scheduler::task::{State, flag};
use crate::scheduler::wait::inbox::{Bell, Inbox};
use crate::scheduler::{Interrupt, Task};
use slab::Slab;
use std::any::Any;
use std::sync::Arc;
use std::task::Waker;

/// Children of one isolate whose tasks a dump shows.
const DUMPED_CHILDREN: usize = 8;

/// The other side settles it, and then wakes the waker of [`Call::next_tie_waker`].
pub trait Tie: Any + Send {
    fn is_settled(&self) -> bool;

    /// Sees that it is never settled. False if it has been, or is going to be all the same.
    fn give_up(&self) -> bool;

    /// For dumps.
    fn activity(&self) -> &'static str;

    /// The child whose end settles it.
    fn child(&self) -> Option<&Interrupt> {
        None
    }
}

#[derive(Default)]
pub struct Ties {
    inbox: Arc<Inbox>,
    all: Slab<(Gc<Task>, Box<dyn Tie>)>,
    /// Kept for its capacity.
    rung: Vec<u32>,
}

impl Ties {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Has the next wake-up reach `host`. False if one has come already.
    pub fn call_back(&self, host: &Waker) -> bool {
        self.is_empty() || self.inbox.call_back(Some(host))
    }

    pub fn children(&self) -> impl Iterator<Item = &Interrupt> {
        self.all.iter().filter_map(|(_, (_, tie))| tie.child())
    }
}

impl Vm {
    #[inline]
    pub(crate) fn tie_of(&self, task: Gc<Task>) -> Option<&dyn Tie> {
        let member = self.scheduler.member.as_ref()?;
        Some(&*member.ties.all[task.rare_if_any()?.tie.get()? as usize].1)
    }

    pub(crate) fn tie(&mut self, task: Gc<Task>, tie: Box<dyn Tie>) {
        let number = self.member().ties.all.insert((task, tie));
        task.rare(&mut self.heap).tie.set(Some(number as u32));
    }

    #[inline]
    pub(crate) fn untie(&mut self, task: Gc<Task>) -> Option<Box<dyn Tie>> {
        let member = self.scheduler.member.as_mut()?;
        Some(member.ties.all.remove(task.rare_if_any()?.tie.take()? as usize).1)
    }

    /// Whether a sibling or a timer may end the task's `select`. If not, it has ended now (X1).
    #[inline]
    pub(crate) fn secure(&mut self, task: Gc<Task>) -> bool {
        let is_secured = self.tie_of(task).is_none_or(Tie::give_up);
        if !is_secured {
            self.wake_tied(task);
        }
        is_secured
    }

    #[inline(never)]
    fn wake_tied(&mut self, task: Gc<Task>) {
        self.withdraw_cases(task);
        self.wake_promptly(task, State::Granted);
    }

    /// Makes ready the tasks whose ties are settled, and tells whether there were any.
    pub(crate) fn serve_ties(&mut self) -> bool {
        let ties = &mut self.member().ties;
        let mut rung = std::mem::take(&mut ties.rung);
        ties.inbox.take(&mut rung);
        // A child may have died because this isolate is to, which must not see that.
        let mut has_served = !rung.is_empty() && self.serve_limits();
        for number in rung.drain(..) {
            let tied = self.member().ties.all.get(number as usize);
            if let Some(&(task, _)) = tied.filter(|(task, tie)| task.state.get().is_waiting() && tie.is_settled()) {
                self.wake_tied(task);
                has_served = true;
            }
        }
        self.member().ties.rung = rung;
        has_served
    }

    /// Has the first few children report their tasks, and ask theirs.
    pub fn ask_children_for_dumps(&self) {
        let children = self.scheduler.member.iter().flat_map(|member| member.ties.children());
        children.take(DUMPED_CHILDREN).for_each(Interrupt::dump);
    }
}

impl Value<'_> {
    pub fn is_keeper(self) -> bool {
        self.raw.as_task().is_some_and(|task| task.has(flag::KEEPER))
    }
}

impl<'h> Call<'h> {
    /// For the next tie that this isolate is given.
    pub fn next_tie_waker(&mut self) -> Waker {
        let ties = &self.vm.member().ties;
        let bell = Bell::new(ties.all.vacant_key() as u32, ties.inbox.clone());
        bell.arm();
        bell.into()
    }

    /// Whether a wait would raise at once. No tie may be offered then, since it could be settled first.
    pub fn is_wait_refused(&mut self) -> bool {
        let task = self.vm.scheduler.current;
        !self.can_wait() || task.has(flag::INTERRUPTED) && self.vm.is_exposed(task, self.vm.thread, Occasion::Wait)
    }

    /// The tie that has ended this task's wait, or that it was spawned with.
    pub fn take_tie<T: Tie>(&mut self) -> Option<Box<T>> {
        let tie: Box<dyn Any> = self.vm.untie(self.vm.scheduler.current)?;
        tie.downcast().ok()
    }

    /// A task that stands for a child among its siblings, and runs `keep` once the tie is settled. So whatever joins,
    /// cancels, kills or waits for tasks does the same for the child.
    pub fn spawn_keeper(&mut self, keep: &'static Native, tie: Box<dyn Tie>, is_daemon: bool) -> Value<'h> {
        let (frame, keeper) = (self.frame(), self.vm.spawn(keep.into(), self.base, 0, is_daemon));
        keeper.set_origin(self.vm.scheduler.origins.below(frame.base, self.vm.heap.inherited.epoch));
        keeper.set(flag::KEEPER | flag::RESERVED, true);
        keeper.state.set(State::Awaiting);
        self.vm.tie(keeper, tie);
        Value::new(keeper.into())
    }

    /// Has the report of this task's failure show another traceback than its own.
    pub fn blame(&mut self, traceback: Vec<u8>) {
        self.vm.scheduler.current.replace_traceback(&mut self.vm.heap, traceback);
    }

    /// For a task's first function.
    pub fn end_as_cancelled(&mut self) -> Result<Flow> {
        let task = self.vm.scheduler.current;
        task.rare(&mut self.vm.heap).cancellation.set(Cancellation::Due);
        task.set(flag::INTERRUPTED, true);
        Ok(Flow::returning(0))
    }

    pub fn end_as_killed(&mut self) -> Result<Flow> {
        self.vm.scheduler.doomed = Some(self.vm.scheduler.current);
        self.unwind_then(|_| Ok(Flow::returning(0)))
    }
}
