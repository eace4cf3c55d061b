//! Weak tables, and the keys of removed entries: tracing their strong parts, and clearing what has died.
//!
//! W1. Such a table is scanned once in a cycle, when there is nothing else to trace. Later stores have the barrier.
//! W2. From the end of the first round of marking, the program runs only while every weak table that may hold a dead
//!     object is veiled. So all references to an object seem to be cleared at once.

use super::ephemerons::WORK_PER_VALUE;
use super::list::List;
use super::{Gc, Heap};
use crate::meta::Event;
use crate::table::Table;
use crate::value::{Slot, Tag, Value};
use std::cell::Cell;
use std::rc::Rc;

/// Places in a table's array, and as many outside it, that are looked at without a pause.
const PIECE: usize = 128;
/// What a table, each of its places, and veiling it count for, in bytes of tracing.
const WORK_PER_TABLE: usize = 128;
const WORK_PER_PLACE: usize = 48;
const WORK_PER_VEIL: isize = 256;
/// The most tables that W2 may have veiled at the end of one step. Most programs are done clearing before that.
const MAX_UNVEILED: usize = 128;

/// With neither weak keys nor weak values, a table has only the keys of removed entries to lose.
#[derive(Clone, Copy, Default)]
pub struct Weakness {
    pub keys: bool,
    pub values: bool,
    /// The round of marking after which its unmarked objects are dead.
    pub round: u8,
}

#[derive(Default)]
pub struct WeakTables {
    unscanned: List<(Gc<Table>, Weakness)>,
    /// Scanned, and found to hold an unmarked object.
    uncleared: List<(Gc<Table>, Weakness)>,
    /// How many of those, from the first, have been veiled, and have had their values cleared.
    veiled: usize,
    values_cleared: usize,
    /// The table that is being scanned or cleared, and how far that has got.
    current: Option<(Gc<Table>, Weakness)>,
    position: usize,
    holds_unmarked: bool,
    /// 1 once what the program can reach is marked, and 2 once what finalizers can reach is too.
    ended_round: Rc<Cell<u8>>,
}

impl WeakTables {
    pub fn start_marking(&mut self) {
        self.ended_round.set(0);
        self.values_cleared = 0;
    }

    pub fn end_round(&mut self) {
        self.ended_round.update(|round| round + 1);
    }

    /// False after the last round, when any table that turns up is new.
    #[inline(always)]
    pub fn takes_tables(&self) -> bool {
        self.ended_round.get() < 2
    }

    pub fn before_reordering(&mut self, contents: Gc<Table>) {
        if self.current.is_some_and(|(table, _)| table.contents() == contents) {
            self.position = 0;
        }
    }

    /// The tables that H2 does not cover.
    pub fn unsettled(&self) -> impl Iterator<Item = Gc<Table>> {
        self.unscanned.iter().chain(&*self.uncleared).chain(&self.current).map(|(table, _)| *table)
    }

    /// For a heap that is being freed. False when none is left.
    pub fn abandon_one(&mut self) -> bool {
        self.uncleared.pop().map(|(table, _)| table.unveil()).is_some()
    }
}

impl Heap {
    /// How far the scanning or clearing of a weak table with these contents has got, if that is under way.
    pub fn weak_position(&self, contents: Gc<Table>) -> Option<usize> {
        let weak = self.weak.if_made()?;
        let (table, weakness) = weak.current?;
        (table.contents() == contents && (weakness.keys || weakness.values)).then_some(weak.position)
    }

    /// Sets a weak table aside. False for any other table.
    #[inline(always)]
    pub(super) fn defer_if_weak(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        metatable.may_have(Event::Mode) && self.defer_weak(table, metatable)
    }

    #[inline(never)]
    fn defer_weak(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        let Some(mode) = self.metamethod(metatable, Event::Mode).as_string() else { return false };
        let (keys, values) = (mode.bytes().contains(&b'k'), mode.bytes().contains(&b'v'));
        let is_weak = (keys || values) && self.weak.takes_tables();
        if is_weak {
            let round = self.weak.ended_round.get() + 1;
            self.weak.unscanned.push((table, Weakness { keys, values, round }));
        }
        is_weak
    }

    /// Visits the next piece of the current table. Gives the work, and whether that was the last piece.
    #[inline(always)]
    fn visit_piece(&mut self, table: Gc<Table>, mut visit: impl FnMut(&mut Heap, Value, Slot)) -> (usize, bool) {
        let (from, mut work) = (self.weak.position, WORK_PER_TABLE);
        let goes_on = table.contents().for_each_slot_in(from, from + PIECE, |key, slot| {
            visit(self, key, slot);
            work += WORK_PER_PLACE;
        });
        self.weak.position = if goes_on { from + PIECE } else { 0 };
        self.weak.current = self.weak.current.filter(|_| goes_on);
        (work, !goes_on)
    }

    /// Traces the strong part of a piece of a weak table, and gives the work. `None` if none is left.
    pub(super) fn scan_weak(&mut self) -> Option<usize> {
        let (table, weakness) = self.weak.current.or_else(|| self.weak.unscanned.pop())?;
        self.weak.current = Some((table, weakness));
        let mut awaited = 0;
        let (work, is_done) = self.visit_piece(table, |heap, key, slot| {
            let value = slot.get();
            if value.is_nil() {
                heap.weak.holds_unmarked |= heap.trace_vacated_key(key);
                return;
            }
            // Strings are values, and are never cleared. But a long key may go with its weak value, so it waits.
            if !weakness.keys || key.as_string().is_some_and(|string| string.is_short() || !weakness.values) {
                heap.mark_value(key);
            }
            match (key.as_object().filter(|key| !heap.is_marked(*key)), value.as_object()) {
                _ if weakness.values && value.tag() != Tag::String => {}
                (Some(key), Some(value)) if !weakness.values && !heap.is_marked(value) => {
                    heap.ephemerons.add(key, value);
                    awaited += 1;
                }
                _ => heap.mark_value(value),
            }
            heap.weak.holds_unmarked |= heap.is_unreached(key) || heap.is_unreached(value);
        });
        if is_done && std::mem::take(&mut self.weak.holds_unmarked) {
            self.weak.uncleared.push((table, weakness));
        }
        Some(work + awaited * WORK_PER_VALUE)
    }

    /// The key of a removed entry keeps its place, so that `next` can go on from it and the order does not depend on
    /// collection. A short string can be made again, so it stays. True if the key must be cleared should it die.
    pub(super) fn trace_vacated_key(&mut self, key: Value) -> bool {
        if key.as_string().is_some_and(|string| string.is_short()) || !self.weak.takes_tables() {
            self.mark_value(key);
        }
        self.is_unreached(key)
    }

    pub(super) fn note_vacated_keys(&mut self, table: Gc<Table>) {
        self.weak.uncleared.push((table, Weakness::default()));
    }

    #[inline(always)]
    pub(super) fn is_unreached(&self, value: Value) -> bool {
        value.as_object().is_some_and(|object| !self.is_marked(object))
    }

    fn veil_next(&mut self) {
        let (table, weakness) = self.weak.uncleared[self.weak.veiled];
        self.weak.veiled += 1;
        if weakness.keys || weakness.values {
            table.veil(self, weakness, self.weak.ended_round.clone());
        }
    }

    /// Tells whether so few tables are unveiled that a round may end.
    pub(super) fn veil_most(&mut self, work: &mut isize) -> bool {
        while self.weak.uncleared.len() - self.weak.veiled > MAX_UNVEILED {
            if *work <= 0 {
                return false;
            }
            self.veil_next();
            *work -= WORK_PER_VEIL;
        }
        true
    }

    /// Keeps W2 at the end of a step.
    pub(super) fn veil_the_rest(&mut self) {
        while self.weak.ended_round.get() > 0 && self.weak.veiled < self.weak.uncleared.len() {
            self.veil_next();
        }
    }

    /// After the first round. Tells whether it has finished.
    pub(super) fn clear_weak_values(&mut self, work: &mut isize) -> bool {
        while let Some(&(table, weakness)) = self.weak.uncleared.get(self.weak.values_cleared) {
            if *work <= 0 {
                return false;
            }
            let mut is_done = true;
            if weakness.values {
                is_done = self.clear_piece(table, weakness, work, |heap, _, slot| heap.clear_if_dead(slot));
            }
            self.weak.values_cleared += usize::from(is_done);
            *work -= size_of::<Value>() as isize;
        }
        true
    }

    /// After the second round. Tells whether it has finished.
    pub(super) fn clear_weak_tables(&mut self, work: &mut isize) -> bool {
        while let Some(&(table, weakness)) = self.weak.uncleared.last() {
            if *work <= 0 {
                return false;
            }
            let is_done = self.clear_piece(table, weakness, work, |heap, key, slot| {
                if weakness.values {
                    heap.clear_if_dead(slot);
                }
                if key.as_string().is_some_and(|string| string.is_short() || !slot.get().is_nil()) {
                    heap.mark_value(key);
                } else if heap.is_unreached(key) {
                    crate::table::kill_entry(slot);
                }
            });
            if is_done {
                table.unveil();
                self.weak.uncleared.pop();
                self.weak.veiled = self.weak.veiled.min(self.weak.uncleared.len());
            }
        }
        self.discard_surplus(|heap| &mut heap.weak.unscanned);
        self.discard_surplus(|heap| &mut heap.weak.uncleared);
        true
    }

    #[inline(always)]
    fn clear_piece(
        &mut self,
        table: Gc<Table>,
        weakness: Weakness,
        work: &mut isize,
        clear: impl FnMut(&mut Heap, Value, Slot),
    ) -> bool {
        self.weak.current = Some((table, weakness));
        let (done, is_done) = self.visit_piece(table, clear);
        table.repair_cleared_border();
        *work -= done as isize;
        is_done
    }

    #[inline(always)]
    fn clear_if_dead(&self, slot: Slot) {
        if self.is_unreached(slot.get()) {
            slot.clear();
        }
    }
}
