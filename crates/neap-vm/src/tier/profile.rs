//! What all isolates together have seen a function do, in terms that refer to no heap.
//!
//! An isolate that starts out in compiled code records next to nothing. So each adds what it has to the function's one
//! profile, and code is made from that.

use super::Shared;
use super::feedback::{MAX_CASES, Note, OFTEN_RESUMED};
use crate::function::{Native, Proto};
use crate::heap::Gc;
use crate::shape::Shape;
use crate::site::{ADDS, Site, Target, has_name, is_call, seen};
use neap_compiler::Function;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// The field names of a shape, each after its length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Names(Arc<[u8]>);

impl Names {
    /// They must be short strings.
    pub fn new<'n>(names: impl IntoIterator<Item = &'n [u8]>) -> Names {
        let mut bytes = Vec::with_capacity(256);
        for name in names {
            bytes.push(name.len() as u8);
            bytes.extend_from_slice(name);
        }
        Names(bytes.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let len = usize::from(*rest.split_off_first()?);
            rest.split_off(..len)
        })
    }
}

#[derive(Clone)]
pub struct Profile {
    pub function: Arc<Function>,
    pub id: u64,
    pub sites: Vec<SiteProfile>,
    /// The Lua functions among the callees of the sites that have only a few.
    pub(super) callees: Vec<Weak<Shared>>,
    /// How often something has been added.
    pub(super) revision: u64,
}

#[derive(Clone, Default)]
pub struct SiteProfile {
    /// Bits of [`seen`].
    pub seen: u8,
    /// For a call: it often returns after a yield or a wait.
    pub is_resumed: bool,
    /// For a name: which entry of a dictionary has always held it.
    pub entry: Option<u16>,
    pub shapes: Box<[ShapeUse]>,
    pub callees: Box<[Callee]>,
}

#[derive(Clone, PartialEq)]
pub struct ShapeUse {
    pub names: Names,
    /// A store made this shape, by adding its last field.
    pub is_added: bool,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Lua { id: u64 },
    Native { native: &'static Native, has_state: bool },
}

impl Callee {
    fn of(target: Target) -> Callee {
        match target.as_native() {
            Some((native, has_state)) => Callee::Native { native, has_state },
            None => Callee::Lua { id: target.as_proto().expect("a target is one or the other").shared.id },
        }
    }
}

impl PartialEq for Callee {
    fn eq(&self, other: &Callee) -> bool {
        let identity = |callee: &Callee| match *callee {
            Callee::Lua { id } => (id, None),
            Callee::Native { native, has_state } => (std::ptr::from_ref(native).addr() as u64, Some(has_state)),
        };
        identity(self) == identity(other)
    }
}

/// A site with the feedback that does not fit in it.
#[derive(Clone, Copy)]
pub(super) struct Noted<'s>(&'s Site, &'s Note);

impl Noted<'_> {
    fn is_resumed(self) -> bool {
        is_call(self.0.op) && self.0.operand() >= OFTEN_RESUMED
    }

    fn shapes(self) -> impl Iterator<Item = (Gc<Shape>, bool)> {
        let Noted(site, note) = self;
        let cached = has_name(site.op).then(|| site.cached_shape()).flatten();
        let cached = cached.map(|shape| (shape, site.cache.get() & ADDS != 0));
        note.shapes.iter().copied().chain(cached.filter(|case| !note.shapes.contains(case)))
    }

    fn targets(self) -> impl Iterator<Item = Target> {
        let Noted(site, note) = self;
        let cached = is_call(site.op).then(|| site.cached_target()).flatten();
        note.targets.iter().copied().chain(cached.filter(|case| !note.targets.contains(case)))
    }

    /// Grows whenever the site has seen something new.
    fn weight(self) -> usize {
        let cases = if self.0.has_seen(seen::MANY) { 0 } else { self.shapes().count() + self.targets().count() };
        usize::from(self.0.seen()) + usize::from(self.is_resumed()) + cases
    }
}

/// Adds the feedback of one isolate to the shared profiles.
#[derive(Default)]
pub(super) struct Contribution {
    names: HashMap<usize, Names, foldhash::fast::FixedState>,
}

impl Contribution {
    /// Shows `visit` each of the function's callees that might be worth inlining.
    pub fn add(&mut self, proto: Gc<Proto>, mut visit: impl FnMut(Gc<Proto>)) {
        let (body, none, shared) = (proto.body(), Note::default(), &proto.shared);
        let mut warmth = body.warmth.borrow_mut();
        let mut sites: Vec<Noted> = body.sites.iter().map(|site| Noted(site, &none)).collect();
        warmth.notes.iter().for_each(|(&pc, note)| sites[pc as usize].1 = note);
        let mut callees = Vec::new();
        for site in sites.iter().filter(|site| !site.0.has_seen(seen::MANY)) {
            callees.extend(site.targets().filter_map(Target::as_proto));
        }
        callees.iter().copied().for_each(&mut visit);
        let weight = Some(sites.iter().map(|site| site.weight()).sum());
        if weight == warmth.contributed {
            return;
        }
        let mut learnt = shared.learnt();
        let profile = Arc::make_mut(learnt.profile.get_or_insert_with(|| {
            let (function, sites) = (shared.function.clone(), vec![SiteProfile::default(); sites.len()]);
            Arc::new(Profile { function, id: shared.id, sites, callees: Vec::new(), revision: 0 })
        }));
        for (known, site) in profile.sites.iter_mut().zip(sites).filter(|(_, site)| site.weight() > 0) {
            profile.revision += u64::from(self.add_site(known, site));
        }
        profile.callees.retain(|known| known.strong_count() > 0);
        for callee in callees {
            if !profile.callees.iter().any(|known| known.as_ptr() == Arc::as_ptr(&callee.shared)) {
                profile.callees.push(Arc::downgrade(&callee.shared));
            }
        }
        warmth.contributed = weight;
    }

    /// Tells whether anything was new.
    fn add_site(&mut self, known: &mut SiteProfile, site: Noted) -> bool {
        let summary = |site: &SiteProfile| (site.seen, site.is_resumed, site.shapes.len(), site.callees.len());
        let before = summary(known);
        known.is_resumed |= site.is_resumed();
        if has_name(site.0.op) && site.0.cached_entry().is_some() {
            known.entry = site.0.steady_entry().and_then(|index| index.try_into().ok());
        }
        if known.seen & seen::MANY == 0 && !add_cases(&mut known.callees, site.targets().map(Callee::of)) {
            known.seen |= seen::MANY;
        }
        known.seen |= site.0.seen();
        let shapes = site.shapes().map(|(shape, is_added)| {
            let names = self.names.entry(shape.address()).or_insert_with(|| Names::new(shape.keys().map(Gc::bytes)));
            ShapeUse { names: names.clone(), is_added }
        });
        if known.seen & seen::MANY == 0 && !add_cases(&mut known.shapes, shapes) {
            known.seen |= seen::MANY;
        }
        summary(known) != before
    }
}

/// False if there are too many.
fn add_cases<T: PartialEq>(known: &mut Box<[T]>, cases: impl Iterator<Item = T>) -> bool {
    for case in cases {
        if known.contains(&case) {
            continue;
        }
        // A site's own cache holds one more than its note.
        if known.len() > MAX_CASES {
            return false;
        }
        *known = std::mem::take(known).into_iter().chain([case]).collect();
    }
    true
}
