//! The strings and shapes that all isolates have in common, so that a new one need not make the standard library's.
//!
//! M1. They are immortal: every cycle of every heap takes them for marked, so nothing traces, frees or writes them.
//!     They point only at each other.
//! M2. They are complete before any isolate that uses them is made. So it never has a string or a shape of its own
//!     that equals one of them.

use crate::api::{Call, WORDS};
use crate::heap::{Gc, Heap};
use crate::meta::Event;
use crate::shape::{self, Shape};
use crate::string::{self, Str};
use crate::{Options, Vm};
use hashbrown::HashTable;
use std::sync::LazyLock;

#[derive(Clone, Default)]
pub struct Commons {
    pub(crate) strings: HashTable<Gc<Str>>,
    pub(crate) transitions: HashTable<Gc<Shape>>,
    /// The name of each [`Event`], and then the words that built-ins often give.
    pub(crate) words: Vec<Gc<Str>>,
}

// SAFETY: by M1 they are only read.
unsafe impl Sync for Commons {}
// SAFETY: likewise, and dropping the tables drops none of them.
unsafe impl Send for Commons {}

impl Commons {
    /// What the machine itself needs.
    pub fn basic() -> &'static Commons {
        static NONE: LazyLock<Commons> = LazyLock::new(Commons::default);
        static BASIC: LazyLock<Commons> = LazyLock::new(|| {
            let mut heap = Heap::new(&NONE);
            let names = Event::ALL.iter().map(|event| event.name()).chain(WORDS);
            let words: Vec<_> = names.map(|name| heap.string(name.as_bytes())).collect();
            Event::ALL.iter().zip(&words).for_each(|(event, name)| name.event_bit.set(event.bit()));
            Commons { words, ..NONE.with_those_of(heap) }
        });
        &BASIC
    }

    /// The basic ones, and all that `make` makes in a scratch isolate. Their memory is never given back.
    pub fn of(make: impl FnOnce(&mut Call<'_>)) -> Commons {
        let mut vm = Vm::new(Options::default());
        // SAFETY: there is no other call.
        make(&mut unsafe { Call::outside(&mut vm) });
        Commons::basic().with_those_of(std::mem::replace(&mut vm.heap, Heap::new(Commons::basic())))
    }

    /// The heap must never have been collected.
    fn with_those_of(&self, heap: Heap) -> Commons {
        let mut all = self.clone();
        for string in heap.strings.interned() {
            string.header().make_immortal();
            all.strings.insert_unique(string::hash_of(&string), string, string::hash_of);
        }
        for shape in heap.shapes.with_parents() {
            shape.header().make_immortal();
            all.transitions.insert_unique(shape::hash_of(&shape), shape, shape::hash_of);
        }
        Box::leak(Box::new(heap));
        all
    }
}
