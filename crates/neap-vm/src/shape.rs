//! Shapes: the ordered field names that records share.
//!
//! A shape says nothing about metatables or values, so it can be described by its names alone and found again in
//! another isolate. Only names that stand in source code or in a library make shapes.

use crate::heap::{Gc, Header, Heap, Kind, Phase, Shards};
use crate::string::Str;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

/// A table with more fields becomes a dictionary.
pub const MAX_FIELDS: usize = 128;
const BUCKETS_PER_KEY: usize = 8;

/// A shape shares `keys` and `buckets` with its longer descendants, and owns the first `len` keys. The others may be
/// dead, so they are never followed.
#[repr(C)]
pub struct Shape {
    header: Header,
    pub len: u8,
    /// The [`Event::bit`](crate::meta::Event::bit) of each metamethod among the names.
    pub event_bits: u8,
    transition_hash: u32,
    pub parent: Option<Gc<Shape>>,
    /// Where `keys` and `buckets` start, and the number of buckets less one, for lookups.
    pub first_key: usize,
    pub first_bucket: usize,
    pub mask: usize,
    keys: Rc<[Cell<Option<Gc<Str>>>]>,
    /// Open addressing, so sparse that the first probe nearly always decides: a key's index plus one, or zero.
    buckets: Rc<[Cell<u8>]>,
}

impl Shape {
    fn root(header: Header, keys: Rc<[Cell<Option<Gc<Str>>>]>, buckets: Rc<[Cell<u8>]>) -> Shape {
        let (first_key, first_bucket, mask) = (keys.as_ptr() as usize, buckets.as_ptr() as usize, buckets.len() - 1);
        let (len, event_bits, transition_hash, parent) = Default::default();
        Shape { header, len, event_bits, transition_hash, parent, first_key, first_bucket, mask, keys, buckets }
    }

    /// Gives its address.
    fn leak_root() -> usize {
        Box::into_raw(Box::new(Shape::root(Header::immortal(Kind::Shape), [].into(), [Cell::new(0)].into()))) as usize
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        usize::from(self.len)
    }

    #[inline(always)]
    pub fn key(&self, index: usize) -> Gc<Str> {
        debug_assert!(index < self.len());
        self.keys[index].get().expect("a shape has all of its keys")
    }

    pub fn keys(&self) -> impl Iterator<Item = Gc<Str>> {
        (0..self.len()).map(|index| self.key(index))
    }

    #[inline(always)]
    pub fn find(&self, key: Gc<Str>) -> Option<usize> {
        let (buckets, keys) = (self.first_bucket as *const u8, self.first_key as *const usize);
        let mut probe = key.hash.get() as usize;
        loop {
            // SAFETY: the mask keeps it among the buckets. Unlike `buckets`, these fields share a cache line with `len`.
            let number = unsafe { *buckets.add(probe & self.mask) };
            // An empty bucket wraps past every length. So does a descendant's key, which came later than all of ours.
            let index = usize::from(number).wrapping_sub(1);
            if index >= self.len() {
                return None;
            }
            // SAFETY: it has `len` keys, each of which is an address.
            if unsafe { *keys.add(index) } == key.address() {
                return Some(index);
            }
            probe += 1;
        }
    }

    fn record(&self, index: usize, key: Gc<Str>) {
        self.keys[index].set(Some(key));
        let mask = self.buckets.len() - 1;
        let mut probes = (key.hash.get() as usize..).map(|probe| &self.buckets[probe & mask]);
        probes.find(|bucket| bucket.get() == 0).expect("most buckets are empty").set(index as u8 + 1);
    }

    fn shares_with_parent(&self) -> bool {
        self.len > 1 && self.transition_hash & OWNS_KEYS == 0
    }

    pub fn owned_bytes(&self) -> usize {
        if self.shares_with_parent() { 0 } else { size_of_val(&*self.keys) + self.buckets.len() }
    }

    /// Also traces its unmarked ancestors.
    pub fn trace(&self, heap: &mut Heap) -> usize {
        let (mut shape, mut bytes) = (self, 0);
        loop {
            bytes += size_of::<Shape>() + shape.owned_bytes();
            let Some(parent) = &shape.parent else { return bytes };
            heap.mark(shape.key(shape.len() - 1));
            if !heap.claim(*parent) {
                return bytes;
            }
            shape = parent;
        }
    }
}

/// In `transition_hash`.
const OWNS_KEYS: u32 = 1 << 31;

fn widen(hash: u32) -> u64 {
    u64::from(hash & !OWNS_KEYS).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

pub fn hash_of(shape: &Gc<Shape>) -> u64 {
    widen(shape.transition_hash)
}

pub struct Shapes {
    pub empty: Gc<Shape>,
    /// Stands in for the shape of every dictionary. No cache holds it.
    pub dictionary: Gc<Shape>,
    /// Every shape of the isolate's own. Weak: the sweep takes shapes out.
    transitions: Shards<Gc<Shape>>,
}

impl Default for Shapes {
    fn default() -> Shapes {
        static ROOTS: LazyLock<[usize; 2]> = LazyLock::new(|| [(); 2].map(|()| Shape::leak_root()));
        // SAFETY: they are never freed.
        let [empty, dictionary] = ROOTS.map(|address| unsafe { Gc::from_address(address) });
        Shapes { empty, dictionary, transitions: Shards::default() }
    }
}

impl Shapes {
    pub fn with_parents(&self) -> impl Iterator<Item = Gc<Shape>> {
        self.transitions.iter().copied()
    }

    pub fn forget(&mut self, shape: Gc<Shape>) {
        self.transitions.remove(hash_of(&shape), |other| *other == shape, hash_of);
    }
}

impl Heap {
    #[inline(always)]
    pub fn empty_shape(&self) -> Gc<Shape> {
        self.shapes.empty
    }

    /// `parent` with one more field, which it must not have. It must have fewer than [`MAX_FIELDS`].
    pub fn extend_shape(&mut self, parent: Gc<Shape>, key: Gc<Str>) -> Gc<Shape> {
        let hash = (key.hash.get() ^ (parent.address() >> 4) as u32) & !OWNS_KEYS;
        // A dead shape may name a parent and a key whose addresses have been used again.
        let is_live = |shape: Gc<Shape>| self.pacing.phase != Phase::Sweeping || self.is_marked(shape);
        let matches =
            |shape: &Gc<Shape>| shape.parent == Some(parent) && is_live(*shape) && shape.key(parent.len()) == key;
        if let Some(&found) = self.shapes.transitions.find(widen(hash), matches) {
            return found;
        }
        let is_common = parent.header.is_immortal();
        if is_common && let Some(&found) = self.strings.commons.transitions.find(widen(hash), matches) {
            return found;
        }
        let can_share = !is_common && parent.keys.get(parent.len()).is_some_and(|next| next.get().is_none());
        let (keys, buckets) = if can_share {
            (parent.keys.clone(), parent.buckets.clone())
        } else {
            let capacity = (parent.len() + 1).next_power_of_two().max(4);
            (vec![Cell::new(None); capacity].into(), vec![Cell::new(0); BUCKETS_PER_KEY * capacity].into())
        };
        let shape = Shape {
            len: parent.len + 1,
            event_bits: parent.event_bits | key.event_bit.get(),
            transition_hash: if can_share { hash } else { hash | OWNS_KEYS },
            parent: Some(parent),
            ..Shape::root(Header::new(Kind::Shape), keys, buckets)
        };
        if !can_share {
            parent.keys().enumerate().for_each(|(index, key)| shape.record(index, key));
        }
        shape.record(parent.len(), key);
        self.note_allocated(shape.owned_bytes());
        let shape = self.allocate(shape, 0);
        self.keep(shape);
        self.shapes.transitions.insert(widen(hash), shape, hash_of);
        shape
    }

    /// The shape with these distinct fields.
    pub fn shape_of(&mut self, keys: impl IntoIterator<Item = Gc<Str>>) -> Gc<Shape> {
        keys.into_iter().fold(self.empty_shape(), |shape, key| self.extend_shape(shape, key))
    }
}
