//! A huge dictionary that has lost many keys is compacted a few entries at a time, starting before it is full. Its
//! [`Compaction`] follows the buckets.
//! ```text
//! | DictionaryHeader | kept entries | dead ones, in no chain | entries yet to be read | free | buckets | Compaction |
//! ```

use super::{Dictionary, Entry, MOVE_PERIOD};
use crate::heap::prefetch;
use crate::table::{HUGE, SAMPLE};
use crate::value::Tag;
use std::cell::Cell;

/// Entries that compaction reads for each [`MOVE_PERIOD`] pushes. It then ends before the last eighth is full.
pub const COMPACTED_AT_ONCE: usize = 16 * MOVE_PERIOD;

/// Indices of entries. Zero while none is under way.
pub(super) struct Compaction {
    read: Cell<u32>,
    kept: Cell<u32>,
}

impl Dictionary {
    /// Only for a huge one.
    fn compaction<'d>(self) -> &'d Compaction {
        // SAFETY: `bytes_for` leaves room for it, and `empty_buckets` has zeroed it.
        unsafe { &*self.header().buckets.add(2 * self.capacity()).cast() }
    }

    /// Whether `is_compaction_due` is worth asking, before a push.
    #[inline(always)]
    pub fn may_need_compaction(self) -> bool {
        self.used() >= HUGE / 2 && self.used().is_multiple_of(MOVE_PERIOD) && self.capacity() >= HUGE
    }

    pub fn is_compaction_due(self) -> bool {
        let is_time_to_look = self.used() == self.capacity() / 8 * 7;
        self.compaction().read.get() > 0
            || is_time_to_look && self.sample().filter(|entry| entry.value().get().is_nil()).count() >= SAMPLE / 4
    }

    /// Whether `compact_some` could move an entry from this position, or a later one, to an earlier one.
    pub fn would_compact_past(self, position: usize) -> bool {
        let Compaction { read, kept } = self.compaction();
        (kept.get() as usize) < position && position < read.get() as usize + COMPACTED_AT_ONCE
    }

    /// Closes the gaps among the next few entries, and shows those that have moved. Tells whether that was the end.
    pub fn compact_some(self, mut show: impl FnMut(Entry)) -> bool {
        let (header, Compaction { read, kept }) = (self.header(), self.compaction());
        let from = read.get() as usize;
        let entries = || self.entries(from, from + COMPACTED_AT_ONCE);
        entries().for_each(|entry| prefetch(self.chain(self.hash_of(entry)).as_ptr() as usize));
        for entry in entries() {
            if entry.value().get().is_nil() {
                header.integer_keys.update(|count| count - u32::from(entry.key().tag() == Tag::Integer));
                self.unlink(entry);
                continue;
            }
            header.first.update(|first| first.min(kept.get()));
            let offset = Self::offset_of(kept.replace(kept.get() + 1) as usize);
            let place = self.entry_at(offset);
            if place.0 != entry.0 {
                self.redirect(entry, offset as u32);
                // SAFETY: both are entries of this dictionary, and the one that is overwritten is in no chain.
                unsafe { place.0.copy_from_nonoverlapping(entry.0, 1) };
                entry.kill();
                show(place);
            }
        }
        read.set((from + COMPACTED_AT_ONCE) as u32);
        let has_ended = read.get() >= header.used.get();
        if has_ended {
            header.first.update(|first| first.min(kept.get()));
            header.used.set(kept.take());
            read.set(0);
        }
        has_ended
    }
}
