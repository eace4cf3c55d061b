//! The end of marking: ephemerons, weak tables, and objects that are due to be finalized.

use super::{Gc, Heap};
use crate::meta::Event;
use crate::table::Table;
use crate::value::{Tag, Value};
use std::collections::HashMap;

#[derive(Default)]
pub struct WeakTables {
    /// Tables whose values may be cleared.
    values: Vec<Gc<Table>>,
    /// Tables whose keys may be cleared: the weak ones, and those with keys of removed entries.
    keys: Vec<Gc<Table>>,
    /// Tables whose values live only while their keys do.
    ephemerons: Vec<Gc<Table>>,
}

impl Heap {
    /// Traces the strong part of a weak table. False for any other table.
    #[inline(always)]
    pub(super) fn trace_if_weak(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        metatable.may_have(Event::Mode) && self.trace_weak(table, metatable)
    }

    fn trace_weak(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        let Some(mode) = self.metamethod(metatable, Event::Mode).as_string() else { return false };
        let (weak_keys, weak_values) = (mode.bytes().contains(&b'k'), mode.bytes().contains(&b'v'));
        if !weak_keys && !weak_values {
            return false;
        }
        self.weak.keys.push(table);
        if weak_values {
            self.weak.values.push(table);
        } else {
            self.weak.ephemerons.push(table);
        }
        table.for_each_slot(|key, slot| {
            let value = slot.get();
            if value.is_nil() {
                self.trace_vacated_key(key);
                return;
            }
            // Strings are values, and are never cleared. But a long key may go with its weak value, so it waits.
            if !weak_keys || key.as_string().is_some_and(|string| string.is_short() || !weak_values) {
                self.mark_value(key);
            }
            if value.tag() == Tag::String && weak_values || !weak_values && !self.is_unreached(key) {
                self.mark_value(value);
            }
        });
        true
    }

    /// The key of a removed entry keeps its place, so that `next` can go on from it and the order does not depend on
    /// collection. A short string can be made again, so it stays. True if the key must be cleared should it die.
    pub(super) fn trace_vacated_key(&mut self, key: Value) -> bool {
        if key.as_string().is_some_and(|string| string.is_short()) {
            self.mark_value(key);
        }
        self.is_unreached(key)
    }

    pub(super) fn note_vacated_keys(&mut self, table: Gc<Table>) {
        if self.weak.keys.last() != Some(&table) {
            self.weak.keys.push(table);
        }
    }

    fn is_unreached(&self, value: Value) -> bool {
        value.as_object().is_some_and(|object| !self.is_marked(object))
    }

    /// Tells how many bytes live on only to be finalized.
    pub(super) fn settle_weak_references(&mut self) -> usize {
        self.settle_ephemerons();
        self.clear_weak_values();
        let live = self.pacing.live;
        let mut finalizable = std::mem::take(&mut self.finalizable);
        let dead: Vec<Value> = finalizable.extract_if(.., |object| self.is_unreached(*object)).collect();
        self.finalizable = finalizable;
        self.to_finalize.extend(dead.into_iter().rev());
        for index in 0..self.to_finalize.len() {
            self.mark_value(self.to_finalize[index]);
        }
        self.trace_gray(usize::MAX);
        self.settle_ephemerons();
        self.clear_weak_values();
        self.weak.ephemerons.clear();
        for table in std::mem::take(&mut self.weak.keys) {
            let Some(dictionary) = table.dictionary() else { continue };
            for entry in dictionary.entries(0, usize::MAX) {
                if entry.key().tag() == Tag::String && !entry.value().get().is_nil() {
                    self.mark_value(entry.key());
                } else if self.is_unreached(entry.key()) {
                    entry.kill();
                }
            }
        }
        self.pacing.live - live
    }

    fn clear_weak_values(&mut self) {
        for table in std::mem::take(&mut self.weak.values) {
            table.for_each_slot(|_, slot| {
                if self.is_unreached(slot.get()) {
                    slot.clear();
                }
            });
            table.repair_border();
        }
    }

    /// Marks the values of live keys until no more turn up.
    fn settle_ephemerons(&mut self) {
        loop {
            let mut waiting: HashMap<u64, Vec<Value>, foldhash::fast::FixedState> = HashMap::default();
            let mut reached = Vec::new();
            for &table in &self.weak.ephemerons {
                table.for_each_slot(|key, slot| match slot.get() {
                    value if !self.is_unreached(value) => {}
                    value if self.is_unreached(key) => waiting.entry(key.bits()).or_default().push(value),
                    value => reached.push(value),
                });
            }
            if reached.is_empty() {
                return;
            }
            reached.into_iter().for_each(|value| self.mark_value(value));
            // Looking up each object as it is traced follows a chain of any length in one pass.
            while !self.gray.is_empty() || self.partly_traced.is_some() {
                let next = self.gray.last().filter(|_| self.partly_traced.is_none()).map(|object| object.address());
                self.trace_gray(1);
                let released = next.and_then(|address| waiting.remove(&(address as u64)));
                released.into_iter().flatten().for_each(|value| self.mark_value(value));
            }
        }
    }
}
