//! Guards, and what happens when one fails.
//!
//! All guards up to the next effect share one exit, to the instruction of the first. The interpreter does the pure
//! work in between again, and learns from it what went wrong. That keeps the code small and so quick to compile.

use super::{Gone, Translator};
use crate::emit::{Address, Emitter};
use crate::state::{Content, Top, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlot, StackSlotData, StackSlotKind, Value};
use neap_vm::tier::abi::{Exit, Helper, RemovedTable, Restored, Source, offset};
use std::sync::Arc;

pub struct Exits {
    pub tables: Vec<Arc<Exit>>,
    /// Where an exit puts its words.
    words: StackSlot,
    /// Takes an exit's table, and leaves.
    leave: Option<Block>,
    unwind: Option<Block>,
}

impl Exits {
    pub fn new(emit: &mut Emitter) -> Exits {
        let words = emit.cursor.func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3));
        Exits { tables: Vec::new(), words, leave: None, unwind: None }
    }
}

impl Translator<'_, '_> {
    /// For a guess that the feedback will correct.
    pub(super) fn guard(&mut self, condition: Value) {
        if self.slow.is_none() {
            return self.exit_unless(condition);
        }
        let edge = if self.is_choosing { self.branch(condition) } else { self.branch_rarely(condition) };
        self.slow.get_or_insert_default().push(edge);
    }

    /// A guard that matters only if `applies` is not zero.
    pub(super) fn guard_when(&mut self, applies: Value, is_rare: bool, condition: impl FnOnce(&mut Emitter) -> Value) {
        if self.slow.is_some() {
            let always = self.emit.is(applies, 0);
            let passes = self.emit.or_else(always, always, condition);
            return self.guard(passes);
        }
        let exit = self.checkpoint();
        self.emit.when(applies, is_rare, |emit| {
            let passes = condition(emit);
            emit.stay_if(passes, exit, &[]);
        });
    }

    /// For guards that choose between cases, all of which are likely.
    pub(super) fn choosing<T>(&mut self, guards: impl FnOnce(&mut Self) -> T) -> T {
        self.is_choosing = true;
        let result = guards(self);
        self.is_choosing = false;
        result
    }

    pub(super) fn exit_unless(&mut self, condition: Value) {
        let exit = self.checkpoint();
        self.emit.stay_if(condition, exit, &[]);
    }

    /// For guesses that no feedback covers. If one of those in `guesses` keeps failing, the instruction is blamed.
    pub(super) fn guessing<T>(&mut self, guesses: impl FnOnce(&mut Self) -> T) -> T {
        if self.slow.is_some() {
            return guesses(self);
        }
        let (shared, here) = (self.checkpoint(), self.emit.block());
        let blaming = self.emit.new_block(true);
        self.emit.enter(blaming);
        let blame = self.emit.word(self.blame() as i64);
        self.emit.store(Address(self.vm, offset::BLAME), blame);
        self.emit.jump(shared, &[]);
        self.emit.enter(here);
        self.state.checkpoint = Some(blaming);
        self.state.run = self.fresh_number();
        let result = guesses(self);
        if self.state.checkpoint == Some(blaming) {
            self.state.checkpoint = Some(shared);
        }
        result
    }

    pub(super) fn guess(&mut self, condition: Value) {
        self.guessing(|this| this.guard(condition));
    }

    /// A guard that is known to fail.
    pub(super) fn fail(&mut self) -> Gone {
        if self.slow.is_none() {
            return self.exit();
        }
        let edge = self.park();
        self.slow.get_or_insert_default().push(edge);
        Gone
    }

    pub(super) fn exit(&mut self) -> Gone {
        let exit = self.checkpoint();
        self.emit.jump(exit, &[]);
        Gone
    }

    pub(super) fn leave_to_interpreter(&mut self) {
        self.write_exit(true);
    }

    /// Passes on an outcome that says to unwind. Everything has been flushed.
    pub(super) fn unwind_if_asked(&mut self, outcome: Value) {
        let unwind = self.exits.unwind.unwrap_or_else(|| {
            self.aside(|this| {
                let outcome = this.emit.word(-1);
                this.finish(outcome);
            })
        });
        self.exits.unwind = Some(unwind);
        let has_ended = self.emit.compare(IntCC::SignedGreaterThanOrEqual, outcome, 0);
        self.emit.stay_if(has_ended, unwind, &[]);
    }

    /// Writes a cold block, and comes back.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let (here, block) = (self.emit.block(), self.emit.new_block(true));
        self.emit.enter(block);
        write(self);
        self.emit.enter(here);
        block
    }

    fn checkpoint(&mut self) -> Block {
        let exit = self.state.checkpoint.unwrap_or_else(|| self.aside(|this| this.write_exit(false)));
        self.state.checkpoint = Some(exit);
        exit
    }

    fn write_exit(&mut self, is_planned: bool) {
        let (mut words, state) = (Vec::new(), &self.state);
        let mut describe = |value: Val| match value {
            Val::Constant(tag, bits) => Source::Constant(tag, bits),
            Val::Text(link) => Source::Link(link),
            Val::Virtual(id) => {
                Source::Table(state.virtuals.iter().position(|(other, _)| *other == id).expect("in use") as u16)
            }
            Val::Typed(tag, bits) => {
                words.push(bits);
                Source::Bits(tag)
            }
            Val::Boxed { tag, bits, .. } => {
                words.extend([bits, tag]);
                Source::Boxed
            }
        };
        let tables = (state.virtuals.iter())
            .map(|(_, table)| RemovedTable {
                layout: table.layout,
                shape: table.shape,
                values: table.fields.iter().chain(&table.items).copied().map(&mut describe).collect(),
                metatable: table.metatable.map(&mut describe),
            })
            .collect();
        let writes = (0..).zip(&state.cells).filter(|(_, cell)| cell.is_dirty).map(|(slot, cell)| match cell.content {
            Content::Value(value) => (slot, Restored::Value(describe(value))),
            Content::Link(link) => (slot, Restored::Link(link)),
            Content::TailMark => (slot, Restored::TailMark),
            Content::Stack(_) => unreachable!("it is only in memory"),
        });
        let top = if let Top::At(top) = state.top { Some(top as u16) } else { None };
        let (base, pc) = (self.current().base as u16, self.pc() as u32);
        let exit =
            Arc::new(Exit { writes: writes.collect(), tables, base, pc, charge: state.pending, top, is_planned });

        let area = &mut self.emit.cursor.func.sized_stack_slots[self.exits.words];
        area.size = area.size.max(8 * words.len() as u32);
        for (word, offset) in words.into_iter().zip((0..).step_by(8)) {
            self.emit.ins().stack_store(I64, word, self.exits.words, offset);
        }
        let (table, leave) = (self.emit.word(Arc::as_ptr(&exit) as i64), self.leave());
        self.emit.jump(leave, &[table]);
        self.exits.tables.push(exit);
    }

    fn leave(&mut self) -> Block {
        let leave = self.exits.leave.unwrap_or_else(|| {
            self.aside(|this| {
                let table = this.emit.add_parameter(this.emit.block(), I64);
                let words = this.emit.ins().stack_addr(I64, this.exits.words, 0);
                let outcome = this.helper(Helper::Leave, &[this.vm, this.base, this.link_table, table, words]);
                this.finish(outcome);
            })
        });
        self.exits.leave = Some(leave);
        leave
    }
}
