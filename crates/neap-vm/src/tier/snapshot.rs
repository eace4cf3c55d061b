//! A copy of a function's feedback, and of its callees', that refers to no heap.

use super::Shared;
use super::feedback::{Note, OFTEN_RESUMED};
use crate::function::{Native, Proto};
use crate::heap::Gc;
use crate::shape::Shape;
use crate::site::{ADDS, Site, Target, has_name, is_call};
use neap_compiler::Function;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// Callees longer than this are never inlined, so their feedback is not needed.
const MAX_CALLEE_INSTRUCTIONS: usize = 120;
const MAX_INSTRUCTIONS: usize = 2000;

pub struct Snapshot {
    pub shared: Arc<Shared>,
    /// The function to compile comes first.
    pub profiles: Vec<Profile>,
    /// The field names of each shape.
    pub shapes: Vec<Vec<Arc<[u8]>>>,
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

pub struct Profile {
    pub function: Arc<Function>,
    pub id: u64,
    pub sites: Vec<SiteProfile>,
}

#[derive(Clone, Default)]
pub struct SiteProfile {
    /// Bits of [`seen`](super::abi::seen).
    pub seen: u8,
    /// For a call: it often returns after a yield or a wait.
    pub is_resumed: bool,
    pub shapes: Vec<ShapeUse>,
    pub callees: Vec<Callee>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShapeUse {
    pub shape: usize,
    /// A store made this shape, by adding its last field.
    pub is_added: bool,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Lua { id: u64, profile: Option<usize> },
    Native { native: &'static Native, has_state: bool },
}

#[derive(Default)]
struct Copier {
    protos: Vec<Gc<Proto>>,
    instructions: usize,
    shape_numbers: HashMap<usize, usize>,
    shapes: Vec<Vec<Arc<[u8]>>>,
}

impl Snapshot {
    pub(crate) fn of(proto: Gc<Proto>, version: u32, effort: Effort, trusts_feedback: bool) -> Snapshot {
        let (mut copier, mut profiles) = (Copier { protos: vec![proto], ..Copier::default() }, Vec::new());
        while let Some(&next) = copier.protos.get(profiles.len()) {
            let (body, empty) = (next.body(), Note::default());
            let notes = &body.warmth.borrow().notes;
            let sites =
                (0..).zip(&body.sites).map(|(pc, site)| copier.site(site, notes.get(&pc).unwrap_or(&empty))).collect();
            profiles.push(Profile { function: next.shared.function.clone(), id: next.shared.id, sites });
        }
        let blamed = proto.body().warmth.borrow().blamed();
        Snapshot {
            shared: proto.shared.clone(),
            profiles,
            shapes: copier.shapes,
            version,
            blamed,
            effort,
            trusts_feedback,
        }
    }

    /// Changes when anything new has been seen.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        (self.blamed.len(), self.trusts_feedback, self.effort == Effort::Full).hash(&mut hasher);
        for site in self.profiles.iter().flat_map(|profile| &profile.sites) {
            (site.seen, site.is_resumed, site.shapes.len(), site.callees.len()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

impl Copier {
    fn site(&mut self, site: &Site, note: &Note) -> SiteProfile {
        let cached = has_name(site.op).then(|| site.cached_shape()).flatten();
        let cached =
            cached.map(|shape| (shape, site.cache.get() & ADDS != 0)).filter(|case| !note.shapes.contains(case));
        let shapes = note.shapes.iter().copied().chain(cached);
        let target =
            is_call(site.op).then(|| site.cached_target()).flatten().filter(|case| !note.targets.contains(case));
        SiteProfile {
            seen: site.seen(),
            is_resumed: is_call(site.op) && site.operand() >= OFTEN_RESUMED,
            shapes: shapes.map(|(shape, is_added)| ShapeUse { shape: self.shape(shape), is_added }).collect(),
            callees: note.targets.iter().copied().chain(target).map(|target| self.callee(target)).collect(),
        }
    }

    fn shape(&mut self, shape: Gc<Shape>) -> usize {
        *self.shape_numbers.entry(shape.address()).or_insert_with(|| {
            self.shapes.push(shape.keys().map(|key| key.bytes().into()).collect());
            self.shapes.len() - 1
        })
    }

    fn callee(&mut self, target: Target) -> Callee {
        let Some(proto) = target.as_proto() else {
            let (native, has_state) = target.as_native().expect("a target is one or the other");
            return Callee::Native { native, has_state };
        };
        let length = proto.function().code.len();
        let profile = self.protos.iter().position(|known| *known == proto).or_else(|| {
            let fits = length <= MAX_CALLEE_INSTRUCTIONS && self.instructions + length <= MAX_INSTRUCTIONS;
            (fits && proto.has_body()).then(|| {
                self.instructions += length;
                self.protos.push(proto);
                self.protos.len() - 1
            })
        });
        Callee::Lua { id: proto.shared.id, profile }
    }
}
