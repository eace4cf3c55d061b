//! Long strings that share their bytes, so that adding to one in a loop, or taking it apart, is not quadratic.
//!
//! An *excerpt* is a string whose bytes lie in another object. That is an ordinary string, or a *store*: room in which
//! a string that keeps being added to can grow at either end.
//! ```text
//! a store: | Str | the used range | room | used bytes | room |
//! ```
//! E1. A store is never a value, and an excerpt's owner is never an excerpt.
//! E2. The used bytes never change. Only an excerpt that reaches an end of them may add more there.
//! E3. An excerpt is at least half as long as its owner, so it keeps little else alive.
//! E4. Which form a string has depends only on what the program has done. Charges follow the bytes that are copied.

use crate::heap::{Gc, Heap};
use crate::string::{MAX_STRING, Str};
use std::cell::Cell;

/// Anything shorter is copied about as quickly as it is shared.
const MIN_SHARED: usize = 192;
/// Room that may never be used must not be what passes a memory limit, so a store takes no more than this part of it.
const LIMIT_DIVISOR: usize = 8;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Form {
    Plain,
    /// Plain, and made by `..`. If that is done to it again, it is likely to go on.
    Joined,
    Store,
    Excerpt,
}

/// Follows an excerpt's `Str`.
#[repr(C)]
struct Excerpt {
    start: *mut u8,
    owner: Gc<Str>,
    /// Made for C, which needs a NUL after the bytes.
    copy: Cell<Option<Gc<Str>>>,
}

/// Follows a store's `Str`, and counts towards its length.
struct Used {
    start: Cell<*mut u8>,
    end: Cell<*mut u8>,
}

impl Gc<Str> {
    #[inline(always)]
    fn as_excerpt<'s>(self) -> Option<&'s Excerpt> {
        // SAFETY: `Heap::excerpt` wrote it there.
        (self.form.get() == Form::Excerpt).then(|| unsafe { &*self.trailing::<Excerpt>() })
    }

    /// For a store, where its `Used` is.
    #[inline(always)]
    pub fn start(self) -> *mut u8 {
        if let Some(excerpt) = self.as_excerpt() {
            std::hint::cold_path();
            return excerpt.start;
        }
        self.trailing()
    }

    /// The bytes that follow the `Str`.
    #[inline(always)]
    pub fn trailing_bytes(self) -> usize {
        if self.form.get() == Form::Excerpt { size_of::<Excerpt>() } else { self.len + 1 }
    }

    #[inline(always)]
    pub fn trace(self, heap: &mut Heap) -> usize {
        #[inline(never)]
        fn mark_owner(excerpt: &Excerpt, heap: &mut Heap) {
            heap.mark(excerpt.owner);
            heap.mark_optional(excerpt.copy.get());
        }
        self.as_excerpt().inspect(|excerpt| mark_owner(excerpt, heap));
        self.size()
    }

    fn owner(self) -> Gc<Str> {
        self.as_excerpt().map_or(self, |excerpt| excerpt.owner)
    }

    fn used<'s>(self) -> Option<&'s Used> {
        // SAFETY: `Heap::store` wrote it there.
        (self.form.get() == Form::Store).then(|| unsafe { &*self.trailing::<Used>() })
    }

    /// If E2 lets it grow by `before` and `after`: whether its store has the room.
    fn has_room_for(self, before: usize, after: usize) -> Option<bool> {
        let (store, start) = (self.owner(), self.start());
        let (used, end) = (store.used()?, start.wrapping_add(self.len));
        let (first, last) = (store.start().addr() + size_of::<Used>(), store.start().addr() + store.len);
        ((before == 0 || start == used.start.get()) && (after == 0 || end == used.end.get()))
            .then_some(before <= start.addr() - first && after <= last - end.addr())
    }
}

impl Heap {
    fn excerpt(&mut self, owner: Gc<Str>, start: *mut u8, len: usize) -> Gc<Str> {
        let string = self.allocate(Str::new(len, 0), size_of::<Excerpt>());
        string.form.set(Form::Excerpt);
        // SAFETY: there is room for it.
        unsafe { string.trailing::<Excerpt>().write(Excerpt { start, owner, copy: Cell::new(None) }) };
        string
    }

    /// An empty one, whose used range starts after `front` bytes of its room.
    fn store(&mut self, room: usize, front: usize) -> Gc<Str> {
        let len = size_of::<Used>() + room;
        let store = self.allocate(Str::new(len, 0), len + 1);
        let start = store.start().wrapping_add(size_of::<Used>() + front);
        store.form.set(Form::Store);
        // SAFETY: there is room for it.
        unsafe { store.trailing::<Used>().write(Used { start: Cell::new(start), end: Cell::new(start) }) };
        store
    }

    /// These bytes of `whole` as a string, if they need not be copied.
    #[inline(always)]
    pub fn share(&mut self, whole: Gc<Str>, range: std::ops::Range<usize>) -> Option<Gc<Str>> {
        let len = whole.bytes().get(range.clone())?.len();
        (len >= MIN_SHARED && 2 * len >= whole.owner().len)
            .then(|| self.excerpt(whole.owner(), whole.start().wrapping_add(range.start), len))
    }

    /// An equal string with a NUL after its bytes, which lives as long as this one does.
    #[inline(always)]
    pub fn terminated(&mut self, string: Gc<Str>) -> Gc<Str> {
        let Some(excerpt) = string.as_excerpt() else { return string };
        std::hint::cold_path();
        let copy = excerpt.copy.get().unwrap_or_else(|| self.string(string.bytes()));
        excerpt.copy.set(Some(copy));
        self.barrier_object(string, copy);
        copy
    }

    /// What `..` makes of the parts, with its charge. `None` if that would be too long.
    pub fn concatenate(&mut self, parts: impl Iterator<Item = Gc<Str>> + Clone) -> Option<Gc<Str>> {
        let (mut len, mut before, mut longest) = (0, 0, parts.clone().next()?);
        for part in parts.clone() {
            if part.len > longest.len {
                (before, longest) = (len, part);
            }
            len += part.len;
        }
        if len > MAX_STRING {
            return None;
        }
        let after = len - before - longest.len;
        if longest.len < MIN_SHARED.max(len / 2) {
            return self.copy_parts(parts, len);
        }
        if len == longest.len {
            return Some(longest);
        }
        let (store, start, kept) = match longest.has_room_for(before, after) {
            Some(true) => (longest.owner(), longest.start().wrapping_sub(before), Some(before)),
            None if longest.form.get() != Form::Joined => return self.copy_parts(parts, len),
            _ => {
                // One that is joined to many things in turn gets a store only for the first.
                longest.form.update(|form| if form == Form::Joined { Form::Plain } else { form });
                let [front, back] =
                    [before, after].map(|added| if added > 0 { len / 2 - size_of::<Used>() } else { 0 });
                let room = front + len + back;
                if room > self.limit.bytes / LIMIT_DIVISOR {
                    return self.copy_parts(parts, len);
                }
                let store = (!self.refuses(room)).then(|| self.store(room, front))?;
                (store, store.used()?.start.get(), None)
            }
        };
        let (used, mut filled) = (store.used()?, 0);
        for part in parts {
            if kept != Some(filled) {
                // SAFETY: the store has the room, and no excerpt reaches into it.
                unsafe { start.add(filled).copy_from_nonoverlapping(part.start(), part.len) };
            }
            filled += part.len;
        }
        used.start.update(|first| first.min(start));
        used.end.update(|last| last.max(start.wrapping_add(len)));
        self.meter.charge_bytes(if kept.is_some() { before + after } else { len });
        Some(self.excerpt(store, start, len))
    }

    fn copy_parts(&mut self, parts: impl Iterator<Item = Gc<Str>>, len: usize) -> Option<Gc<Str>> {
        let string = (!self.refuses(len)).then(|| self.join(len, parts.map(Gc::bytes)))?;
        self.meter.charge_bytes(len);
        if len >= MIN_SHARED {
            string.form.set(Form::Joined);
        }
        Some(string)
    }
}
