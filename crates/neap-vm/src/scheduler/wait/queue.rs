//! Waiters in order of arrival: a ring through the waiters themselves, so that any can leave at once.

use crate::heap::Gc;
use crate::scheduler::Task;
use std::cell::Cell;

#[derive(Default)]
pub struct WaitQueue {
    first: Cell<Option<Gc<Task>>>,
}

#[inline(always)]
fn neighbour(link: &Cell<Option<Gc<Task>>>) -> Gc<Task> {
    link.get().expect("a waiter is in a ring")
}

impl WaitQueue {
    #[inline(always)]
    pub fn first(&self) -> Option<Gc<Task>> {
        self.first.get()
    }

    pub fn iter(&self) -> impl Iterator<Item = Gc<Task>> {
        std::iter::successors(self.first(), |waiter| waiter.next.get().filter(|next| Some(*next) != self.first()))
    }

    #[inline(always)]
    pub fn push(&self, waiter: Gc<Task>) {
        let Some(first) = self.first() else {
            waiter.next.set(Some(waiter));
            waiter.previous.set(Some(waiter));
            return self.first.set(Some(waiter));
        };
        let last = neighbour(&first.previous);
        waiter.next.set(Some(first));
        waiter.previous.set(Some(last));
        last.next.set(Some(waiter));
        first.previous.set(Some(waiter));
    }

    #[inline(always)]
    pub fn remove(&self, waiter: Gc<Task>) {
        let next = neighbour(&waiter.next);
        if next == waiter {
            return self.first.set(None);
        }
        let previous = neighbour(&waiter.previous);
        previous.next.set(Some(next));
        next.previous.set(Some(previous));
        if self.first() == Some(waiter) {
            self.first.set(Some(next));
        }
    }

    pub fn move_to_front(&self, waiter: Gc<Task>) {
        self.remove(waiter);
        self.push(waiter);
        self.first.set(Some(waiter));
    }

    #[inline(always)]
    pub fn pop(&self) -> Option<Gc<Task>> {
        self.first().inspect(|first| self.remove(*first))
    }
}
