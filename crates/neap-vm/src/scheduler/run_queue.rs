//! The order in which ready tasks run: first come, first served, with two exceptions. Each gets a slice's worth of
//! reductions at a time, so that no task is starved.
//!
//! - Tasks that a timer has woken go first, so that they do not wait for every spinner.
//! - In a crowd, a task that waits for those it has just spawned has them run next, and then runs itself. A tree of
//!   tasks is then walked depth first, and takes memory for its depth rather than for its width.

use super::Task;
use super::random::Random;
use super::task::flag;
use crate::heap::{Gc, prefetch};
use crate::on_demand::OnDemand;
use std::collections::VecDeque;

/// Ready tasks that make a crowd.
const CROWD: usize = 256;
/// The most tasks that one wait brings forward.
const MAX_BROOD: usize = 256;
/// How far from the front a seeded schedule picks.
const SHUFFLED: usize = 4;
/// The most tasks in one piece of the queue, so that growing it never takes a long copy.
const PIECE: usize = 16 << 10;
/// In a queue that long, tasks have left the cache, and are fetched this far ahead.
const LOOKAHEAD: usize = 12;
/// The stacks of this many woken sleepers are fetched at once, so that the walks of the page table overlap.
const DUE_BATCH: usize = 16;

#[derive(Default)]
pub struct RunQueue {
    ordinary: VecDeque<Gc<Task>>,
    /// How many at the back of `ordinary` the current task has just spawned.
    brood: usize,
    /// Whether they hold a task.
    has_exceptions: bool,
    exceptions: OnDemand<Exceptions>,
}

#[derive(Default)]
struct Exceptions {
    /// The pieces that come before `ordinary`, none of them empty.
    earlier: VecDeque<VecDeque<Gc<Task>>>,
    /// A task that no sibling may interrupt.
    first: Option<Gc<Task>>,
    due: VecDeque<Gc<Task>>,
    /// Reductions spent when `due` began to go first, and when it may again.
    due_since: Option<u64>,
    due_again: u64,
    /// A stack, and the reductions spent when it was begun.
    forward: Vec<Gc<Task>>,
    forward_since: u64,
}

#[inline(always)]
fn pop_due(due: &mut VecDeque<Gc<Task>>) -> Option<Gc<Task>> {
    if due.len().is_multiple_of(DUE_BATCH) {
        due.iter().skip(DUE_BATCH / 2).take(DUE_BATCH).for_each(|task| task.prefetch_stack());
    }
    due.pop_front()
}

impl RunQueue {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.ordinary.is_empty() && !self.has_exceptions
    }

    pub fn due_len(&self) -> usize {
        self.exceptions.due.len()
    }

    #[inline(always)]
    pub fn push(&mut self, task: Gc<Task>) {
        self.push_back(task);
        self.brood = 0;
    }

    /// False if the queue would have to grow.
    #[inline(always)]
    pub fn try_push(&mut self, task: Gc<Task>) -> bool {
        let has_room = self.ordinary.len() != self.ordinary.capacity();
        if has_room {
            self.ordinary.push_back(task);
            self.brood = 0;
        }
        has_room
    }

    #[inline(always)]
    pub fn push_new(&mut self, task: Gc<Task>) {
        self.push_back(task);
        self.brood += 1;
    }

    #[inline(always)]
    fn push_back(&mut self, task: Gc<Task>) {
        if self.ordinary.len() == self.ordinary.capacity() {
            std::hint::cold_path();
            if self.ordinary.len() >= PIECE {
                self.start_piece();
            }
        }
        self.ordinary.push_back(task);
    }

    /// A brood stays in one piece.
    #[cold]
    fn start_piece(&mut self) {
        let mut last = VecDeque::with_capacity(PIECE);
        last.extend(self.ordinary.drain(self.ordinary.len() - MAX_BROOD..));
        self.exceptions.earlier.push_back(std::mem::replace(&mut self.ordinary, last));
        self.has_exceptions = true;
    }

    fn pop_front(&mut self) -> Option<Gc<Task>> {
        let earlier = &mut self.exceptions.earlier;
        let front = earlier.front_mut().unwrap_or(&mut self.ordinary);
        front.get(LOOKAHEAD).inspect(|task| prefetch(task.address()));
        let task = front.pop_front();
        earlier.pop_front_if(|piece| piece.is_empty());
        task
    }

    pub fn push_due(&mut self, task: Gc<Task>) {
        self.exceptions.due.push_back(task);
        self.has_exceptions = true;
    }

    pub fn push_first(&mut self, task: Gc<Task>) {
        (self.exceptions.first, self.has_exceptions) = (Some(task), true);
    }

    /// Has a ready task run next, unless another must. Searches the queue.
    pub fn move_first(&mut self, task: Gc<Task>) {
        if self.exceptions.first.is_none() {
            self.remove(task);
            self.push_first(task);
        }
    }

    /// Searches the queue, and tells whether the task was there.
    pub fn remove(&mut self, task: Gc<Task>) -> bool {
        let mut is_found = self.exceptions.first.take_if(|first| *first == task).is_some();
        let mut is_other = |queued: &Gc<Task>| {
            is_found |= *queued == task;
            *queued != task
        };
        self.ordinary.retain(&mut is_other);
        self.exceptions.earlier.retain_mut(|piece| {
            piece.retain(&mut is_other);
            !piece.is_empty()
        });
        self.exceptions.due.retain(&mut is_other);
        self.exceptions.forward.retain(is_other);
        self.brood = 0;
        is_found
    }

    /// The current task, `parent`, is about to wait for another.
    #[inline]
    pub fn bring_brood_forward(&mut self, parent: Gc<Task>, spent: u64) {
        let brood = std::mem::take(&mut self.brood);
        if brood == 0 || brood > MAX_BROOD || parent.has(flag::RESERVED) {
            return;
        }
        if self.exceptions.forward.is_empty() {
            if self.ordinary.len() < CROWD && self.exceptions.earlier.is_empty() {
                return;
            }
            self.exceptions.forward_since = spent;
        }
        parent.set(flag::RESERVED, true);
        self.exceptions.forward.push(parent);
        self.exceptions.forward.extend(self.ordinary.drain(self.ordinary.len() - brood..).rev());
        self.has_exceptions = true;
    }

    /// The current task has turned out not to wait or yield.
    pub fn take_back(&mut self, task: Gc<Task>) {
        self.ordinary.pop_back_if(|last| *last == task);
        if task.has(flag::RESERVED) {
            task.set(flag::RESERVED, false);
            let position = self.exceptions.forward.iter().rposition(|queued| *queued == task);
            self.exceptions.forward.remove(position.expect("Q2"));
        }
    }

    pub fn shuffle(&mut self, random: &mut Random) {
        let front = self.exceptions.earlier.front_mut().unwrap_or(&mut self.ordinary);
        if front.len() > 1 {
            front.swap(0, random.below(front.len().min(SHUFFLED)));
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, spent: u64, slice: u64) -> Option<Gc<Task>> {
        self.brood = 0;
        if self.has_exceptions { self.pop_exception(spent, slice) } else { self.ordinary.pop_front() }
    }

    #[inline(never)]
    fn pop_exception(&mut self, spent: u64, slice: u64) -> Option<Gc<Task>> {
        let Exceptions { first, due, due_since, due_again, forward, forward_since, .. } = &mut *self.exceptions;
        if first.is_some() {
            return first.take();
        }
        if !due.is_empty() && spent >= *due_again {
            if spent - *due_since.get_or_insert(spent) < slice {
                return pop_due(due);
            }
            *due_again = spent + slice;
        }
        *due_since = None;
        if !forward.is_empty() && spent - *forward_since >= slice {
            while let Some(task) = self.exceptions.forward.pop() {
                self.push_back(task);
            }
        }
        let Exceptions { due, forward, earlier, .. } = &mut *self.exceptions;
        self.has_exceptions = !due.is_empty() || !forward.is_empty() || !earlier.is_empty();
        forward.pop().or_else(|| self.pop_front()).or_else(|| pop_due(&mut self.exceptions.due))
    }
}
