//! Tables that nothing can change.
//!
//! A frozen table keeps every key in a dictionary, whatever T2 says, and is always watched. So no store finds a cached
//! shape or an array there, and only the slow paths need to ask.

use super::{Dictionary, Table, flag};
use crate::heap::{Gc, Heap};
use crate::value::Slot;

/// In `field_capacity`, which a dictionary has no other use for.
const FROZEN: u8 = u8::MAX;
const _: () = assert!(crate::shape::MAX_FIELDS < FROZEN as usize);
const _: () = assert!(super::TableLayout::MAX_INLINE < FROZEN as usize);

impl Gc<Table> {
    #[inline(always)]
    pub fn is_frozen(self) -> bool {
        self.field_capacity.get() == FROZEN
    }

    /// Keeps the order of its keys, and its border. One that is too large for a dictionary is refused, as growth is.
    pub fn set_frozen(self, heap: &mut Heap, is_frozen: bool) {
        if is_frozen == self.is_frozen() {
            return;
        }
        self.before_rearranging(heap);
        if self.has(flag::VEILED) {
            self.change_veiled(|contents| contents.set_frozen(heap, is_frozen));
            self.field_capacity.set(self.contents().field_capacity.get());
        } else if is_frozen {
            self.freeze(heap);
        } else {
            self.field_capacity.set(0);
            self.border.set(0);
            self.restore_reach(heap);
        }
        self.set_flag(flag::WATCHED, self.is_frozen());
    }

    fn freeze(self, heap: &mut Heap) {
        let count = self.placed_pairs().count();
        if count > super::dictionary::MAX_CAPACITY {
            return heap.refuse_growth();
        }
        heap.before_reordering(self);
        let dictionary = Dictionary::new(heap, count);
        self.placed_pairs().for_each(|(_, key, value)| dictionary.push(key, value));
        self.charge_growth(heap, count / 4);
        self.adopt_dictionary(heap, dictionary);
        self.replace_array(heap, Slot::NULL);
        self.capacity.set(0);
        self.set_flag(flag::SKIPS, false);
        self.field_capacity.set(FROZEN);
    }

    /// Restores T1 after the collector has cleared weak items.
    pub(super) fn lower_frozen_border(self) {
        while self.len() > 0 && self.get_integer(self.len() as i64).is_nil() {
            self.border.update(|border| border - 1);
        }
    }
}
