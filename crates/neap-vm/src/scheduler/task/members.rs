//! What belongs to a task or to a scope, and goes when it does.

use super::cancel::Cancellation;
use super::{Body, Task, flag};
use crate::Vm;
use crate::heap::Gc;
use std::cell::Cell;

/// Its place among its owner's members.
fn position(member: &Gc<Task>) -> &Cell<u32> {
    member.rare_if_any().filter(|_| member.owner().is_none()).map_or(&member.index, |rare| &rare.position)
}

impl Gc<Task> {
    /// A copy, so that they can be removed on the way.
    pub(crate) fn members(self) -> Vec<Gc<Task>> {
        self.rare_if_any().map(|rare| rare.members.borrow().to_vec()).unwrap_or_default()
    }

    pub(crate) fn has_members(self) -> bool {
        self.rare_if_any().is_some_and(|rare| !rare.members.borrow().is_empty())
    }
}

impl Vm {
    pub(crate) fn add_member(&mut self, owner: Gc<Task>, member: Gc<Task>) {
        let mut members = owner.rare(&mut self.heap).members.borrow_mut();
        position(&member).set(members.len() as u32);
        members.push(member);
        self.heap.barrier_object(owner, member);
    }

    /// False if it was not one.
    pub(crate) fn remove_member(&mut self, owner: Gc<Task>, member: Gc<Task>) -> bool {
        let (mut members, index) = (owner.rare(&mut self.heap).members.borrow_mut(), position(&member).get());
        if members.get(index as usize) != Some(&member) {
            return false;
        }
        members.swap_remove(index as usize);
        if let Some(moved) = members.get(index as usize) {
            position(moved).set(index);
        }
        members.shrink_if_sparse();
        true
    }

    /// A part of the current task that can be cancelled by itself.
    pub(crate) fn open_region(&mut self) -> Gc<Task> {
        let task = self.scheduler.current;
        let region = self.heap.stand_in(Body::Region(task));
        self.add_member(task, region);
        region
    }

    /// Takes back a region's cancellation, and tells what it was.
    pub(crate) fn revive_region(&mut self, region: Gc<Task>) -> Cancellation {
        let cancellation = region.rare_if_any().map(|rare| rare.cancellation.take()).unwrap_or_default();
        if let Some(owner) = region.owner().filter(|_| cancellation != Cancellation::None) {
            let parts = &owner.rare(&mut self.heap).cancelled_parts;
            parts.update(|parts| parts - 1);
            owner.set(flag::INTERRUPTED, parts.get() > 0);
        }
        cancellation
    }

    /// Stops a region's timer, and cancels any tasks that it still has. Tells how it had been cancelled itself.
    pub(crate) fn close_region(&mut self, region: Gc<Task>) -> Cancellation {
        if let Some(owner) = region.owner() {
            self.remove_member(owner, region);
        }
        self.withdraw(region);
        region.state.set(super::State::Done);
        self.cancel_members(region);
        self.end_module(region);
        self.revive_region(region)
    }

    pub(crate) fn cancel_members(&mut self, scope: Gc<Task>) {
        let mut tasks = scope.members();
        tasks.sort_unstable_by_key(|task| task.id.get());
        self.heap.meter.charge(tasks.len());
        tasks.into_iter().for_each(|task| self.cancel(task, Vm::wake));
    }
}
