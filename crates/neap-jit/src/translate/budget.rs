//! Charging reductions exactly as the interpreter does, with fewer loads, stores and checks.
//!
//! Charges add up in the state, and reach memory before anything else can look. One check stands for all those that
//! follow it up to the next call or loop head: if it fails, the interpreter finds which of them was the one.

use super::Translator;
use crate::emit::Address;
use crate::state::Batch;
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use neap_vm::tier::abi::{MAX_BATCH, offset};

impl Translator<'_, '_> {
    /// For a built-in, which is no place to stop.
    pub(super) fn charge(&mut self) {
        self.state.pending += 1;
        self.state.batch = self.state.batch.map(|batch| Batch { spent: batch.spent + 1, ..batch });
    }

    /// For entering a Lua function, or taking a back edge. Counts as a guard (J2).
    pub(super) fn check_budget(&mut self) {
        match self.state.batch.filter(|batch| batch.spent < MAX_BATCH) {
            Some(Batch { constant, spent }) if self.batches[&constant] <= spent => {
                self.batches.insert(constant, spent + 1);
                self.emit.patch_word(constant, i64::from(spent) + 1);
            }
            Some(_) => {}
            None => {
                if self.state.pending >= MAX_BATCH {
                    self.settle_budget();
                }
                let spent = self.state.pending;
                let (budget, constant) =
                    (self.emit.load(self.vm, offset::BUDGET), self.emit.word(i64::from(spent) + 1));
                let is_enough = self.emit.ins().icmp(IntCC::SignedGreaterThanOrEqual, budget, constant);
                self.exit_unless(is_enough);
                self.batches.insert(constant, spent + 1);
                self.state.batch = Some(Batch { constant, spent });
            }
        }
        self.charge();
    }

    /// A helper may have charged for itself.
    pub(super) fn after_unknown_charge(&mut self) {
        (self.state.batch, self.state.checkpoint) = (None, None);
    }

    pub(super) fn settle_budget(&mut self) {
        self.settle_budget_to(0);
    }

    pub(super) fn settle_budget_to(&mut self, pending: u32) {
        if self.state.pending != pending {
            self.emit
                .add_to_memory(Address(self.vm, offset::BUDGET), i64::from(pending) - i64::from(self.state.pending));
            (self.state.pending, self.state.checkpoint) = (pending, None);
        }
    }
}
