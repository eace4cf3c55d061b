//! Loop heads and back edges.
//!
//! At a head, a variable that the loop changes and that keeps one type is a block parameter. Anything else is in
//! memory, so that a frame can come in from the interpreter with only a few guards.

use super::{Emitted, Gone, Translator};
use crate::state::{Cell, Content, State, Top, Types, Val};
use cranelift_codegen::ir::Block;
use neap_compiler::bytecode::Op;
use neap_vm::tier::abi::{Tag, seen};
use std::collections::HashSet;

/// After this many walks, nothing more is assumed of what loops change.
const MAX_WALKS: u32 = 6;

/// What earlier walks have learnt.
#[derive(Default)]
pub struct Plans {
    /// By the functions and instructions that lead to a loop's head: the slots whose type changes in it.
    unstable: HashSet<(Vec<(u64, usize)>, usize)>,
    has_changed: bool,
    walks: u32,
}

impl Plans {
    /// Ends a walk, and tells whether its assumptions held.
    pub fn are_settled(&mut self) -> bool {
        self.walks += 1;
        !std::mem::take(&mut self.has_changed)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The loop does not change it, so the head may keep whatever is known of it.
    Unchanged,
    Parameter(Tag),
    /// The variable of a numeric `for`, which equals the index.
    Counter,
    InMemory(Types),
}

#[derive(Clone)]
pub struct Head {
    block: Block,
    path: Vec<(u64, usize)>,
    roles: Vec<Role>,
}

impl Translator<'_, '_> {
    pub(super) fn enter_loop_head(&mut self) {
        let (analysis, pc, sites) = (self.current().analysis, self.pc(), &self.current().profile.sites);
        let Some(found) = analysis.loops.get(&pc) else { return };
        let path = self.activations.iter().map(|activation| (activation.profile.id, activation.pc)).collect();
        for (id, _) in self.state.virtuals.clone() {
            self.allocated(Val::Virtual(id));
        }
        let head = Head { block: self.emit.next_block(), roles: self.choose_roles(&path), path };
        let mut cells = Vec::new();
        for (slot, role) in head.roles.iter().enumerate() {
            if *role != Role::Unchanged || self.is_in_root() {
                self.store_slot(slot);
            }
            let cell = self.state.cell(slot);
            let held = |value: Val| Cell {
                content: Content::Value(value),
                is_dirty: true,
                stored_tag: value.types().single(),
            };
            cells.push(match *role {
                Role::Unchanged if !self.is_in_root() || cell.value().is_some_and(Val::is_static) => cell,
                Role::Unchanged => {
                    cell.types().single().map_or(Cell::UNKNOWN, |tag| Cell::stack(cell.types(), Some(tag)))
                }
                Role::Parameter(tag) => held(self.typed_parameter(head.block, tag)),
                Role::Counter => cells[slot - 3],
                Role::InMemory(types) => Cell::stack(types, types.single()),
            });
        }
        self.jump_to_head(&head);

        let is_taken = |pc: &usize| sites[*pc].seen & seen::HIT != 0 || !self.snapshot.trusts_feedback;
        let taken: Vec<usize> = found.back_edges.iter().copied().filter(is_taken).collect();
        if self.is_in_root() && !taken.is_empty() && self.open_way(taken, &cells, Top::Closed).is_ok() {
            self.jump_to_head(&head);
        }
        self.emit.enter(head.block);
        self.state = State { cells, ..State::on_entry(self.fresh_number()) };
        self.current_mut().heads.insert(pc, head);
    }

    fn choose_roles(&self, path: &Vec<(u64, usize)>) -> Vec<Role> {
        let (activation, assignable) = (self.current(), self.assignable_slots());
        let (analysis, function) = (activation.analysis, self.function());
        let (found, live, captured) =
            (&analysis.loops[&self.pc()], analysis.live[self.pc()], analysis.captured[self.pc()]);
        let counter = match found.back_edges[..] {
            [only] if function.code[only].op == Op::ForLoop => Some(self.slot(function.code[only].a) + 3),
            _ => None,
        };
        let mut roles = Vec::new();
        for slot in 0..activation.base + usize::from(function.frame_size) {
            let register = slot.wrapping_sub(activation.base);
            let is_written = found.written.contains(register) || analysis.is_tangled && slot >= activation.base;
            let is_stable = self.plans.walks < MAX_WALKS && !self.plans.unstable.contains(&(path.clone(), slot));
            let is_dead = slot >= activation.base && !live.contains(register) && !captured.contains(register);
            let types = self.state.cell(slot).types();
            roles.push(match types.single() {
                _ if assignable.contains(&slot) || is_dead => Role::InMemory(Types::ANY),
                _ if !is_written => Role::Unchanged,
                Some(_) if !is_stable => Role::InMemory(Types::ANY),
                Some(_) if captured.contains(register) || types.is_within(Types::BARE) => Role::InMemory(types),
                Some(_) if counter == Some(slot) && matches!(roles[slot - 3], Role::Parameter(_)) => Role::Counter,
                Some(tag) => Role::Parameter(tag),
                None => Role::InMemory(Types::ANY),
            });
        }
        roles
    }

    fn jump_to_head(&mut self, head: &Head) {
        let mut arguments = Vec::new();
        for (slot, role) in head.roles.iter().enumerate() {
            let cell = self.state.cell(slot);
            let types = match *role {
                Role::Unchanged => continue,
                Role::Parameter(tag) => Types::of(tag),
                Role::Counter => self.state.cell(slot - 3).types(),
                Role::InMemory(types) => types,
            };
            if !cell.types().is_within(types) {
                self.plans.unstable.insert((head.path.clone(), slot));
                self.plans.has_changed = true;
                continue;
            }
            // A parameter is dirty at the head, but its tag is taken to be in memory.
            if matches!(role, Role::InMemory(_)) || cell.stored_tag != types.single() {
                self.store_slot(slot);
            }
            if let Role::Parameter(_) = role {
                let value = self.get_slot(slot);
                let value = self.allocated(value);
                arguments.push(self.unboxed(value));
            }
        }
        self.settle_budget();
        self.report_removed();
        self.emit.jump(head.block, &arguments);
    }

    /// Ends the current instruction, whose check of the budget has been done, by jumping back.
    pub(super) fn take_back_edge(&mut self) -> Gone {
        let (from, target) = (self.pc(), self.op().target(self.pc()).expect("a back edge"));
        self.current_mut().pc = target;
        let mut state = self.park().state;
        self.drop_dead(&mut state);
        self.state = state;
        match self.current().heads.get(&target).cloned() {
            Some(head) => self.jump_to_head(&head),
            // Only a `goto` past the head leads here.
            None => {
                self.state.checkpoint = None;
                self.exit();
            }
        }
        self.current_mut().pc = from;
        Gone
    }

    pub(super) fn repeat(&mut self) -> Emitted {
        self.check_budget();
        Err(self.take_back_edge())
    }
}
