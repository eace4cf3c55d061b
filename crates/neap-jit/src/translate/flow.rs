//! Splitting control, and merging what is known where it joins again.

use super::{Edge, Emitted, Gone, Translator};
use crate::state::{Batch, Cell, Content, State, Top, Types, Val};
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use neap_vm::tier::abi::Tag;
use std::collections::BTreeMap;

impl Translator<'_, '_> {
    /// Leaves the current block open, to be gone on with later.
    pub(super) fn park(&mut self) -> Edge {
        let empty = State { cells: Vec::new(), ..State::on_entry(0) };
        Edge { block: self.emit.block(), state: std::mem::replace(&mut self.state, empty) }
    }

    pub(super) fn resume(&mut self, edge: Edge) {
        self.emit.enter(edge.block);
        self.state = edge.state;
    }

    /// Goes on where `condition` holds, and gives the edge where it does not.
    pub(super) fn branch(&mut self, condition: Value) -> Edge {
        let other = self.emit.next_block();
        self.branch_to(condition, other)
    }

    /// As `branch`, for a condition that nearly always holds.
    pub(super) fn branch_rarely(&mut self, condition: Value) -> Edge {
        let other = self.emit.new_block(true);
        self.branch_to(condition, other)
    }

    fn branch_to(&mut self, condition: Value, other: Block) -> Edge {
        self.emit.stay_if(condition, other, &[]);
        let edge = Edge { block: other, state: State { run: self.fresh_number(), ..self.state.clone() } };
        self.state.run = self.fresh_number();
        edge
    }

    /// The edge for a block that branches written by hand lead to, with nothing learnt on the way.
    pub(super) fn edge_into(&mut self, block: Block) -> Edge {
        let edge = Edge { block, state: self.state.clone() };
        self.state.run = self.fresh_number();
        edge
    }

    pub(super) fn send(&mut self, edge: Edge, pc: usize) {
        self.current_mut().ahead.entry(pc).or_default().push(edge);
    }

    pub(super) fn go_to(&mut self, pc: usize) -> Gone {
        let edge = self.park();
        self.send(edge, pc);
        Gone
    }

    /// Ends one case of the current instruction.
    pub(super) fn end_case(&mut self, emitted: Emitted) {
        if emitted.is_ok() {
            self.go_to(self.pc() + 1);
        }
    }

    pub(super) fn park_with(&mut self, value: Val) -> Edge {
        self.state.carried = Some(value);
        self.park()
    }

    /// Merges edges that were parked with a value, and gives the value.
    pub(super) fn merge_carried(&mut self, edges: Vec<Edge>) -> Emitted<Val> {
        self.merge(edges)?;
        Ok(self.state.carried.take().expect("each edge carries one"))
    }

    pub(super) fn on_edge<T>(&mut self, edge: &mut Edge, change: impl FnOnce(&mut Self) -> T) -> T {
        self.emit.enter(edge.block);
        std::mem::swap(&mut self.state, &mut edge.state);
        let result = change(self);
        std::mem::swap(&mut self.state, &mut edge.state);
        edge.block = self.emit.block();
        result
    }

    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> Emitted {
        if edges.len() <= 1 {
            return edges.pop().map(|edge| self.resume(edge)).ok_or(Gone);
        }
        self.agree_on_top(&mut edges);
        self.agree_on_virtuals(&mut edges);
        let slots = edges.iter().map(|edge| edge.state.cells.len()).max().unwrap_or(0);
        let block = self.emit.new_block(edges.iter().all(|edge| self.emit.is_cold(edge.block)));
        let mut arguments = vec![Vec::new(); edges.len()];
        let mut phis = Vec::new();
        let mut join = |this: &mut Self, edges: &mut [Edge], values: Vec<Val>| {
            this.join_values(block, edges, values, &mut arguments, &mut phis)
        };
        let cells = (0..slots).map(|slot| self.merge_slot(&mut edges, slot, &mut join)).collect();
        let carried: Option<Vec<Val>> = edges.iter().map(|edge| edge.state.carried).collect();
        let carried = carried.map(|values| join(self, &mut edges, values));
        let pending = edges.iter().map(|edge| edge.state.pending).min().unwrap_or(0);
        for (edge, arguments) in edges.iter_mut().zip(&arguments) {
            self.on_edge(edge, |this| {
                this.settle_budget_to(pending);
                this.emit.jump(block, arguments);
            });
        }
        let states = || edges.iter().map(|edge| &edge.state);
        let first = &edges[0].state;
        let shares_batch =
            |batch: &Batch| states().all(|state| state.batch.is_some_and(|other| other.constant == batch.constant));
        let spent = states().filter_map(|state| state.batch).map(|batch| batch.spent).max().unwrap_or(0);
        self.state = State {
            cells,
            carried,
            virtuals: first.virtuals.clone(),
            facts: first
                .facts
                .iter()
                .copied()
                .filter(|fact| states().all(|state| state.facts.contains(fact)))
                .collect(),
            top: first.top,
            pending,
            batch: first.batch.filter(shares_batch).map(|batch| Batch { spent, ..batch }),
            checkpoint: first.checkpoint.filter(|_| states().all(|state| state.checkpoint == first.checkpoint)),
            removed: states().map(|state| state.removed).max().unwrap_or(0),
            run: self.fresh_number(),
        };
        self.emit.enter(block);
        Ok(())
    }

    fn agree_on_top(&mut self, edges: &mut [Edge]) {
        if edges.iter().any(|edge| edge.state.top != edges[0].state.top) {
            for edge in edges {
                if let Top::At(top) = edge.state.top {
                    self.on_edge(edge, |this| {
                        this.store_slots(0..top);
                        this.store_top();
                    });
                }
            }
        }
    }

    /// A table stays virtual only if it is the same, and in the same places, on every edge.
    fn agree_on_virtuals(&mut self, edges: &mut [Edge]) {
        let places = |state: &State, id: u32| {
            let holders = state.cells.iter().enumerate().filter(|(_, cell)| cell.value() == Some(Val::Virtual(id)));
            (holders.map(|(slot, _)| slot).collect::<Vec<_>>(), state.carried == Some(Val::Virtual(id)))
        };
        let all: BTreeMap<_, _> = edges.iter().flat_map(|edge| edge.state.virtuals.clone()).collect();
        for ref entry @ (ref id, _) in all {
            let first = places(&edges[0].state, *id);
            if edges.iter().all(|edge| edge.state.virtuals.contains(entry) && places(&edge.state, *id) == first) {
                continue;
            }
            for edge in edges.iter_mut().filter(|edge| edge.state.virtuals.iter().any(|(other, _)| other == id)) {
                if places(&edge.state, *id) == (Vec::new(), false) {
                    edge.state.virtuals.retain(|(other, _)| other != id);
                } else {
                    self.on_edge(edge, |this| this.allocated(Val::Virtual(*id)));
                }
            }
        }
    }

    fn merge_slot(
        &mut self,
        edges: &mut [Edge],
        slot: usize,
        join: &mut impl FnMut(&mut Self, &mut [Edge], Vec<Val>) -> Val,
    ) -> Cell {
        let first = edges[0].state.cell(slot).content;
        let cells = |edges: &[Edge]| edges.iter().map(|edge| edge.state.cell(slot)).collect::<Vec<_>>();
        let before = cells(edges);
        let values: Option<Vec<Val>> = before.iter().map(|cell| cell.value()).collect();
        let content = match values {
            _ if before.iter().all(|cell| cell.content == first) => first,
            Some(values) if before.iter().any(|cell| cell.is_dirty) => Content::Value(join(self, edges, values)),
            _ => {
                edges.iter_mut().for_each(|edge| self.on_edge(edge, |this| this.store_slot(slot)));
                Content::Stack(before.iter().fold(Types::NONE, |types, cell| types.or(cell.types())))
            }
        };
        let after = cells(edges);
        let stored_tag =
            after[0].stored_tag.filter(|_| after.iter().all(|cell| cell.stored_tag == after[0].stored_tag));
        Cell { content, is_dirty: after.iter().any(|cell| cell.is_dirty), stored_tag }
    }

    /// One value for `values`, which come one from each edge, through parameters of `block` if they differ.
    fn join_values(
        &mut self,
        block: Block,
        edges: &mut [Edge],
        values: Vec<Val>,
        arguments: &mut [Vec<Value>],
        phis: &mut Vec<(Vec<Val>, Val)>,
    ) -> Val {
        if values.iter().all(|value| *value == values[0]) {
            return values[0];
        }
        if let Some((_, known)) = phis.iter().find(|(other, _)| *other == values) {
            return *known;
        }
        let types = values.iter().fold(Types::NONE, |types, value| types.or(value.types()));
        for ((edge, value), arguments) in edges.iter_mut().zip(&values).zip(arguments) {
            self.on_edge(edge, |this| match types.single() {
                Some(_) => arguments.push(this.unboxed(*value)),
                None => arguments.extend([this.tag_of(*value), this.bits_of(*value)]),
            });
        }
        let joined = match types.single() {
            Some(tag) => self.typed_parameter(block, tag),
            None => {
                Val::Boxed { tag: self.emit.add_parameter(block, I8), bits: self.emit.add_parameter(block, I64), types }
            }
        };
        phis.push((values, joined));
        joined
    }

    pub(super) fn typed_parameter(&mut self, block: Block, tag: Tag) -> Val {
        Val::Typed(tag, self.emit.add_parameter(block, if tag == Tag::Float { F64 } else { I64 }))
    }

    /// Ends the function with an outcome.
    pub(super) fn finish(&mut self, outcome: Value) -> Gone {
        self.emit.ins().return_(&[outcome]);
        Gone
    }
}
