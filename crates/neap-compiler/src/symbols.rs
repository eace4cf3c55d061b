//! The chunk's names and strings, interned. Each notes what it means at present, so that no lookup is a search.

use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symbol(u32);

/// Where a string is among the constants of the function at `depth`.
#[derive(Clone, Copy, Default)]
pub struct ConstantSlot {
    pub depth: u32,
    pub index: u32,
}

pub struct Entry {
    pub text: Arc<[u8]>,
    /// The innermost variable of this name.
    pub variable: Option<u32>,
    /// The innermost label of this name.
    pub label: Option<u32>,
    /// The latest `goto` that waits for a label of this name.
    pub goto: Option<u32>,
    pub constant: ConstantSlot,
}

pub struct Symbols {
    entries: Vec<Entry>,
    /// Holds each hash, so that growing does not visit the strings.
    table: HashTable<(u32, Symbol)>,
    hasher: DefaultHashBuilder,
}

impl Symbols {
    pub fn new() -> Self {
        Self { entries: Vec::with_capacity(16), table: HashTable::with_capacity(16), hasher: Default::default() }
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text);
        let hash = hasher.finish() as u32;
        let same = |&(other, symbol): &(u32, Symbol)| other == hash && *self[symbol].text == *text;
        if let Some(&(_, symbol)) = self.table.find(widen(hash), same) {
            return symbol;
        }
        let symbol = Symbol(self.entries.len() as u32);
        let constant = ConstantSlot::default();
        self.entries.push(Entry { text: text.into(), variable: None, label: None, goto: None, constant });
        self.table.insert_unique(widen(hash), (hash, symbol), |&(hash, _)| widen(hash));
        symbol
    }

    /// For messages. Names are ASCII, so nothing is lost.
    pub fn name(&self, symbol: Symbol) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self[symbol].text)
    }
}

/// The table uses both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index<Symbol> for Symbols {
    type Output = Entry;

    fn index(&self, symbol: Symbol) -> &Entry {
        &self.entries[symbol.0 as usize]
    }
}

impl IndexMut<Symbol> for Symbols {
    fn index_mut(&mut self, symbol: Symbol) -> &mut Entry {
        &mut self.entries[symbol.0 as usize]
    }
}
