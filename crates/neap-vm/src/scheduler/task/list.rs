//! The list of all tasks that have not ended, which keeps them alive (Q1).

use super::Task;
use crate::heap::{Gc, Heap, List, prefetch};

const LOOKAHEAD: usize = 12;

#[derive(Default)]
pub struct Tasks {
    all: List<Gc<Task>>,
    /// How many, from the first, this cycle has yet to mark. A removal only ever moves a task towards them.
    unmarked: usize,
}

impl Tasks {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn oldest_first(&self) -> Vec<Gc<Task>> {
        let mut tasks: Vec<_> = self.all.iter().copied().filter(|task| !task.state.get().has_ended()).collect();
        tasks.sort_unstable_by_key(|task| task.id.get());
        tasks
    }

    #[inline(always)]
    pub fn remove(&mut self, task: Gc<Task>) {
        let index = task.index.get();
        self.all.swap_remove(index as usize);
        if let Some(moved) = self.all.get(index as usize) {
            moved.index.set(index);
            // It is about to be moved too, if many tasks end in a row.
            self.all.get(self.all.len().wrapping_sub(LOOKAHEAD)).inspect(|task| prefetch(task.address()));
        }
    }

    pub fn start_marking(&mut self) {
        self.unmarked = self.all.len();
    }

    #[inline]
    pub fn next_to_mark(&mut self) -> Option<Gc<Task>> {
        self.unmarked = self.unmarked.min(self.all.len()).checked_sub(1)?;
        Some(self.all[self.unmarked])
    }
}

impl Heap {
    #[inline(always)]
    pub(crate) fn add_task(&mut self, task: Gc<Task>) {
        task.index.set(self.tasks.all.len() as u32);
        self.tasks.all.push(task);
        if self.is_marking() {
            self.mark(task);
        }
    }
}
