//! All that a compiler is given: the profiles of a function and of its callees, as they were at one moment.

use super::Shared;
use super::profile::{Contribution, Profile};
use crate::function::Proto;
use crate::heap::Gc;
use std::sync::{Arc, Weak};

/// Callees longer than this are never inlined, so their feedback is not needed.
const MAX_CALLEE_INSTRUCTIONS: usize = 120;
const MAX_INSTRUCTIONS: usize = 2000;

pub struct Snapshot {
    pub shared: Arc<Shared>,
    /// The function to compile comes first.
    pub profiles: Vec<Arc<Profile>>,
    /// How many times it has been compiled before.
    pub version: u32,
    /// The [`blame`](super::abi::blame) of each instruction where a guard keeps failing.
    pub blamed: Vec<u64>,
    pub effort: Effort,
    /// Whether code that has not run may be left out.
    pub trusts_feedback: bool,
}

/// How much compile time a function is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Others are waiting.
    Least,
    Usual,
    /// Its code has run for longer than this will take.
    Full,
}

impl Effort {
    pub(super) const ALL: [Effort; 3] = [Effort::Least, Effort::Usual, Effort::Full];
}

/// The functions that a snapshot takes in, breadth first.
struct Reached<T> {
    functions: Vec<T>,
    ids: Vec<u64>,
    instructions: usize,
}

impl<T> Reached<T> {
    fn new(root: T, id: u64) -> Reached<T> {
        Reached { functions: vec![root], ids: vec![id], instructions: 0 }
    }

    fn offer(&mut self, shared: &Shared, function: impl FnOnce() -> Option<T>) {
        let length = shared.function.code.len();
        let fits = length <= MAX_CALLEE_INSTRUCTIONS && self.instructions + length <= MAX_INSTRUCTIONS;
        if let Some(function) = (fits && !self.ids.contains(&shared.id)).then(function).flatten() {
            self.functions.push(function);
            self.ids.push(shared.id);
            self.instructions += length;
        }
    }
}

impl Snapshot {
    pub(crate) fn of(proto: Gc<Proto>, version: u32, effort: Effort, trusts_feedback: bool) -> Snapshot {
        let (shared, mut contribution) = (proto.shared.clone(), Contribution::default());
        let mut own = Reached::new(proto, shared.id);
        for index in 0.. {
            let Some(&next) = own.functions.get(index) else { break };
            contribution.add(next, |callee| own.offer(&callee.shared, || callee.has_body().then_some(callee)));
        }
        let (root, blamed) = {
            let mut learnt = shared.learnt();
            learnt.blamed.extend(proto.body().warmth.borrow().blamed());
            (learnt.profile.clone().expect("it has just been added to"), learnt.blamed.iter().copied().collect())
        };
        let mut all = Reached::new(root, shared.id);
        for index in 0.. {
            let Some(next) = all.functions.get(index).cloned() else { break };
            for callee in next.callees.iter().filter_map(Weak::upgrade) {
                all.offer(&callee, || callee.learnt().profile.clone());
            }
        }
        Snapshot { shared, profiles: all.functions, version, blamed, effort, trusts_feedback }
    }

    /// Where the function with this number is in `profiles`.
    pub fn index_of(&self, id: u64) -> Option<usize> {
        self.profiles.iter().position(|profile| profile.id == id)
    }

    /// Changes when anything new has been seen.
    pub(crate) fn fingerprint(&self) -> u64 {
        let revisions: u64 = self.profiles.iter().map(|profile| profile.revision + 1).sum();
        (revisions + self.blamed.len() as u64) << 1 | u64::from(self.trusts_feedback)
    }
}
