//! Bounds and charges what conversions copy out of an isolate.
//!
//! A script can make a small value whose shared parts unfold to any size, such as a list that holds one long string a
//! million times. So no one collection may come to more than a multiple of the heap.

use crate::shell::Entry;
use crate::{Error, Lua, Result};
use neap_vm::api::{BYTES_PER_REDUCTION, Call};
use std::cell::Cell;

const UNFOLDING: usize = 16;
/// A smaller heap counts as this large.
const LEAST_HEAP: usize = 1 << 20;
pub const BYTES_PER_VALUE: usize = 16;
pub const TOO_FAR: &str = "the value unfolds too far";
pub const MAX_DEPTH: usize = 128;
pub const TOO_DEEP: &str = "tables nest too deeply, or in a cycle";
/// Less than this is not worth entering the isolate to charge for.
pub const FREE_BYTES: usize = 1024;
/// Converting a value takes about half a reduction.
const CONVERTED_BYTES_PER_REDUCTION: usize = 2 * BYTES_PER_VALUE;

thread_local! {
    /// Only differences mean anything. It is no field of the isolate's, because `FromLua::peek` is given none.
    static COPIED: Cell<usize> = const { Cell::new(0) };
}

/// Gives the thread's running total.
#[inline(always)]
pub fn count(bytes: usize) -> usize {
    COPIED.set(COPIED.get().wrapping_add(bytes));
    COPIED.get()
}

/// The most that one value may unfold to.
pub fn room(call: &Call<'_>) -> usize {
    UNFOLDING.saturating_mul(call.heap_bytes().max(LEAST_HEAP))
}

pub fn charge(call: &mut Call<'_>, converted_bytes: usize) {
    call.charge(converted_bytes / CONVERTED_BYTES_PER_REDUCTION);
}

/// For a string that is about to be copied.
pub fn note_string(lua: &Lua, bytes: usize) -> Result<()> {
    count(bytes);
    if bytes > FREE_BYTES { lua.with(|call| call.charge(bytes / BYTES_PER_REDUCTION)) } else { Ok(()) }
}

/// Has conversions count as `depth` deep while it lasts, so that a recursive type cannot follow a cycle for ever.
pub struct Descent<'a> {
    depth: &'a Cell<usize>,
    outer: usize,
}

impl<'a> Descent<'a> {
    #[inline(always)]
    pub fn to(entry: Entry<'a>, depth: usize) -> Option<Descent<'a>> {
        let own = &entry.state.conversion_depth;
        (depth <= MAX_DEPTH).then(|| Descent { depth: own, outer: own.replace(depth) })
    }
}

impl Drop for Descent<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.depth.set(self.outer);
    }
}

/// Watches the conversion of one collection.
pub struct Tally<'a> {
    lua: &'a Lua,
    start: usize,
    charged: usize,
}

impl Tally<'_> {
    #[inline]
    pub fn new(lua: &Lua) -> Tally<'_> {
        Tally { lua, start: COPIED.get(), charged: 0 }
    }

    /// Passes on an item that has just been converted, unless the collection has grown too large.
    #[inline]
    pub fn add<T>(&mut self, item: Result<T>) -> Result<T> {
        let copied = count(BYTES_PER_VALUE).wrapping_sub(self.start);
        if copied - self.charged > FREE_BYTES {
            self.settle(copied)?;
        }
        item
    }

    #[cold]
    fn settle(&mut self, copied: usize) -> Result<()> {
        let due = copied - std::mem::replace(&mut self.charged, copied);
        let fits = self.lua.with(|call| {
            charge(call, due);
            copied <= room(call)
        })?;
        if fits { Ok(()) } else { Err(Error::from_lua_type("table", "a collection", Some(TOO_FAR))) }
    }
}

/// Collects items as they are converted.
#[inline]
pub fn collect<T, C: FromIterator<T>>(lua: &Lua, items: impl Iterator<Item = Result<T>>) -> Result<C> {
    let mut tally = Tally::new(lua);
    items.map(|item| tally.add(item)).collect()
}
