//! The values of weak keys that marking has not reached yet.
//!
//! Such a key bears the mark [`AWAITED`], so marking it finds its values with one lookup, and a chain of any length is
//! followed in one pass.

use super::list::List;
use super::shards::Shards;
use super::{Gc, Header, Heap};

/// An unmarked object, which is the weak key of an unmarked value.
pub const AWAITED: u8 = 3;
/// What one entry counts for, in bytes of tracing.
pub const WORK_PER_VALUE: usize = 128;

#[derive(Default)]
pub struct Ephemerons {
    /// Each key, with the last of its values.
    keys: Shards<(Gc<Header>, usize)>,
    /// Each value, with the one before it that has the same key, or else with its own index.
    values: List<(Gc<Header>, usize)>,
    /// Awaited keys that have been marked.
    reached: List<Gc<Header>>,
}

fn hash(key: Gc<Header>) -> u64 {
    let product = key.address() as u128 * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64 ^ product as u64 >> 32
}

impl Ephemerons {
    fn take(&mut self, key: Gc<Header>) -> Option<usize> {
        self.keys.remove(hash(key), |(other, _)| *other == key, |(key, _)| hash(*key)).map(|(_, last)| last)
    }

    fn put(&mut self, key: Gc<Header>, last: usize) {
        self.keys.insert(hash(key), (key, last), |(key, _)| hash(*key));
    }

    /// Both are unmarked.
    pub fn add(&mut self, key: Gc<Header>, value: Gc<Header>) {
        let index = self.values.len();
        let before = if key.mark.replace(AWAITED) == AWAITED { self.take(key) } else { None };
        self.values.push((value, before.unwrap_or(index)));
        self.put(key, index);
    }

    #[cold]
    #[inline(never)]
    pub fn note_reached(&mut self, key: Gc<Header>) {
        self.reached.push(key);
    }

    /// A value whose key has been marked.
    pub fn next_released(&mut self) -> Option<Gc<Header>> {
        let key = self.reached.pop()?;
        let last = self.take(key).expect("an awaited key has a value");
        let (value, before) = self.values[last];
        if before != last {
            self.put(key, before);
            self.reached.push(key);
        }
        Some(value)
    }
}

impl Heap {
    /// Forgets some of the keys that have died. False when none is left.
    pub(super) fn forget_ephemerons(&mut self) -> bool {
        if self.ephemerons.keys.drop_one() {
            return true;
        }
        self.ephemerons.values.truncate(0);
        self.discard_surplus(|heap| &mut heap.ephemerons.values);
        self.discard_surplus(|heap| &mut heap.ephemerons.reached);
        false
    }
}
