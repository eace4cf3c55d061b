//! Semaphores. One is a channel that carries nothing, and a permit is a stand-in for the task that took it.

use crate::Vm;
use crate::heap::Gc;
use crate::scheduler::task::{Body, State};
use crate::scheduler::{Channel, Task};

impl Vm {
    /// It names its semaphore as a waiter would, until it is released.
    fn grant(&mut self, semaphore: Gc<Channel>, task: Gc<Task>) -> Gc<Task> {
        let permit = self.heap.stand_in(Body::Permit(task));
        permit.state.set(State::Acquiring);
        permit.awaited.set(semaphore.address() as u64);
        self.add_member(task, permit);
        permit
    }

    /// A permit for the current task, if one is free or has been handed to it. Otherwise the task is queued, and must
    /// wait and then ask again.
    pub(crate) fn acquire(&mut self, semaphore: Gc<Channel>) -> Option<Gc<Task>> {
        let task = self.scheduler.current;
        if let Some(permit) = task.rare(&mut self.heap).granted.take() {
            if permit.channel() == Some(semaphore) {
                return Some(permit);
            }
            self.release(permit);
        }
        let Some(free) = semaphore.free_permits.get().checked_sub(1) else {
            self.queue_on(task, State::Acquiring, semaphore);
            return None;
        };
        semaphore.free_permits.set(free);
        Some(self.grant(semaphore, task))
    }

    /// Passes the permit to the longest waiter. Does nothing the second time.
    pub(crate) fn release(&mut self, permit: Gc<Task>) {
        let (Body::Permit(holder), Some(semaphore)) = (permit.body(), permit.channel()) else { return };
        permit.state.set(State::Done);
        self.remove_member(holder, permit);
        let Some(waiter) = semaphore.waiter(State::Acquiring) else {
            return semaphore.free_permits.update(|free| free + 1);
        };
        semaphore.waiters.remove(waiter);
        let permit = self.grant(semaphore, waiter);
        waiter.rare(&mut self.heap).granted.set(Some(permit));
        self.wake(waiter, State::Granted);
    }

    pub(crate) fn holds_permit_of(&self, semaphore: Gc<Channel>) -> bool {
        let Some(rare) = self.scheduler.current.rare_if_any() else { return false };
        rare.members
            .borrow()
            .iter()
            .any(|member| member.channel() == Some(semaphore) && Some(*member) != rare.granted.get())
    }
}
