//! Loop heads and back edges.
//!
//! At a head, a variable that the loop changes and that keeps one type is a block parameter. Anything else is in
//! memory, so that a frame can come in from the interpreter with only a few guards.
//!
//! An innermost loop that makes no calls is walked twice. The first copy runs one turn, and frames come in there. The
//! second has a head that keeps whatever that turn found out, so it repeats no guard or load that cannot change, and a
//! sum that starts as the integer 0 is a float from then on.

use super::{Edge, Emitted, Gone, Translator};
use crate::analysis::Loop;
use crate::state::{Cell, Content, Fact, FactKind, State, Top, Types, Val};
use cranelift_codegen::ir::Block;
use neap_compiler::bytecode::Op;
use neap_vm::tier::Profile;
use neap_vm::tier::abi::{Tag, seen};
use std::collections::HashSet;

/// After this many walks, nothing more is assumed of what loops change.
const MAX_WALKS: u32 = 8;
/// Longer loops gain too little from a second copy.
const MAX_PEELED: usize = 120;

/// The functions and instructions that lead to a loop's head, and whether each is in a loop's first copy.
type Path = Vec<(u64, usize, bool)>;

/// What earlier walks have learnt.
#[derive(Default)]
pub struct Plans {
    /// The slots whose type a loop changes.
    unstable: HashSet<(Path, usize)>,
    /// The kinds of fact that a loop does not keep true.
    lost: HashSet<(Path, FactKind)>,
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
    path: Path,
    roles: Vec<Role>,
    facts: Vec<Fact>,
    /// For a loop's second copy, the head of the first, whose guesses of types must hold on every turn.
    first_copy: Option<Box<Head>>,
}

/// The first copy of a loop is being walked.
#[derive(Clone, Copy)]
pub struct Peeling {
    head: usize,
    /// So that the second copy inlines the same calls.
    inlined_before: usize,
}

pub fn is_hot_back_edge(profile: &Profile, pc: usize) -> bool {
    matches!(profile.function.code[pc].op, Op::Loop | Op::ForLoop) && profile.sites[pc].seen & seen::HIT != 0
}

impl Translator<'_, '_> {
    /// Has the walk come to the outermost loops that have run, with nothing known. Frames come only by their ways.
    pub(super) fn reach_loops(&mut self) {
        let (profile, mut next) = (self.current().profile, 0);
        for (&head, found) in &self.current().analysis.loops {
            if head >= next && found.back_edges.iter().any(|&pc| is_hot_back_edge(profile, pc)) {
                let edge = Edge { block: self.emit.new_block(false), state: State::on_entry(self.fresh_number()) };
                self.send(edge, head);
                next = found.end();
            }
        }
    }

    pub(super) fn enter_loop_head(&mut self) {
        let (analysis, pc, profile) = (self.current().analysis, self.pc(), self.current().profile);
        let Some(found) = analysis.loops.get(&pc) else { return };
        let peeled = self.current_mut().peeling.take().filter(|peeling| peeling.head == pc);
        match peeled {
            Some(peeling) => self.inlined_instructions = peeling.inlined_before,
            None if self.is_worth_peeling(found) => {
                self.current_mut().peeling = Some(Peeling { head: pc, inlined_before: self.inlined_instructions });
                if !self.is_in_root() {
                    self.current_mut().heads.remove(&pc);
                    return;
                }
            }
            None => {}
        }
        for (id, _) in self.state.virtuals.clone() {
            self.allocated(Val::Virtual(id));
        }
        let path: Path =
            self.activations.iter().map(|frame| (frame.profile.id, frame.pc, frame.peeling.is_some())).collect();
        let is_kept =
            |fact: &Fact| self.plans.walks < MAX_WALKS && !self.plans.lost.contains(&(path.clone(), fact.kind()));
        let facts = self.state.facts.iter().copied().filter(|fact| peeled.is_some() && is_kept(fact)).collect();
        let first_copy = self.current_mut().heads.remove(&pc).filter(|_| peeled.is_some()).map(Box::new);
        let head = Head { block: self.emit.next_block(), roles: self.choose_roles(&path), path, facts, first_copy };
        let has_way = self.is_in_root() && peeled.is_none();
        let cells = self.cells_at_head(&head, has_way);
        self.jump_to_head(&head);

        let is_taken = |pc: &usize| is_hot_back_edge(profile, *pc) || !self.snapshot.trusts_feedback;
        let taken: Vec<usize> = found.back_edges.iter().copied().filter(is_taken).collect();
        if has_way && !taken.is_empty() && self.open_way(taken, &cells, Top::Closed).is_ok() {
            self.jump_to_head(&head);
        }
        self.emit.enter(head.block);
        self.state = State { cells, facts: head.facts.clone(), ..State::on_entry(self.fresh_number()) };
        self.current_mut().heads.insert(pc, head);
    }

    fn is_worth_peeling(&self, found: &Loop) -> bool {
        let (activation, &[end]) = (self.current(), &found.back_edges[..]) else { return false };
        let body = activation.pc..end + 1;
        body.len() <= MAX_PEELED
            && activation.profile.sites[end].seen & seen::HIT != 0
            && !activation.analysis.is_tangled
            && activation.analysis.loops.range(body.clone()).count() == 1
            && activation.profile.sites[body].iter().all(|site| self.is_likely_inline(site, 0))
    }

    fn cells_at_head(&mut self, head: &Head, has_way: bool) -> Vec<Cell> {
        let mut cells: Vec<Cell> = Vec::new();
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
                // Any turn may store it, so memory holds either the old tag or its own.
                Role::Unchanged if cell.is_dirty => Cell { stored_tag: None, ..cell },
                Role::Unchanged if !has_way || cell.value().is_some_and(Val::is_static) => cell,
                Role::Unchanged => {
                    cell.types().single().map_or(Cell::UNKNOWN, |tag| Cell::stack(cell.types(), Some(tag)))
                }
                Role::Parameter(tag) => held(self.typed_parameter(head.block, tag)),
                Role::Counter => cells[slot - 3],
                Role::InMemory(types) => Cell::stack(types, types.single()),
            });
        }
        cells
    }

    fn choose_roles(&self, path: &Path) -> Vec<Role> {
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

    /// Whether what the head assumes holds here. If not, the next walk will assume less.
    fn agrees_with(&mut self, head: &Head) -> bool {
        let mut agrees = true;
        for (slot, role) in head.roles.iter().enumerate() {
            let types = match *role {
                Role::Unchanged => continue,
                Role::Parameter(tag) => Types::of(tag),
                Role::Counter => self.state.cell(slot - 3).types(),
                Role::InMemory(types) => types,
            };
            if !self.state.cell(slot).types().is_within(types) {
                self.plans.unstable.insert((head.path.clone(), slot));
                agrees = false;
            }
        }
        for fact in head.facts.iter().filter(|fact| !self.state.facts.contains(fact)) {
            self.plans.lost.insert((head.path.clone(), fact.kind()));
            agrees = false;
        }
        self.plans.has_changed |= !agrees;
        agrees
    }

    fn jump_to_head(&mut self, head: &Head) {
        if !self.agrees_with(head) {
            return;
        }
        let mut arguments = Vec::new();
        for (slot, role) in head.roles.iter().enumerate().filter(|(_, role)| **role != Role::Unchanged) {
            let cell = self.state.cell(slot);
            // A parameter is dirty at the head, but its tag is taken to be in memory.
            if matches!(role, Role::InMemory(_)) || cell.stored_tag != cell.types().single() {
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
            head if self.current().peeling.is_some_and(|peeling| peeling.head == target) => {
                head.inspect(|head| _ = self.agrees_with(head));
                self.go_to(target);
            }
            Some(head) => {
                head.first_copy.as_ref().inspect(|first| _ = self.agrees_with(first));
                self.jump_to_head(&head);
            }
            // A `goto` has led past the head, so the walk goes back for it.
            None if self.current().analysis.is_tangled => _ = self.go_to(target),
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
