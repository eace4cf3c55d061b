//! Reading and writing registers, which reach memory only when something must see them.

use super::Translator;
use crate::emit::Address;
use crate::state::{Cell, Content, Fact, Place, State, Top, Types, Val};
use cranelift_codegen::ir::Value;
use neap_compiler::bytecode::{MULTI, Op};
use neap_vm::tier::LinkSpec;
use neap_vm::tier::abi::{self, FrameLink, HEADER, SITE_BYTES, TAIL_CALLED, Tag, VALUE_BYTES, offset};

impl Translator<'_, '_> {
    pub(super) fn address(&self, slot: usize) -> Address {
        Address(self.base, (slot as i32 - HEADER as i32) * VALUE_BYTES)
    }

    pub(super) fn pointer_to(&mut self, slot: usize) -> Value {
        self.emit.pointer(self.address(slot))
    }

    pub(super) fn get(&mut self, register: u8) -> Val {
        self.get_slot(self.slot(register))
    }

    pub(super) fn get_slot(&mut self, slot: usize) -> Val {
        let cell = self.state.cell(slot);
        cell.value().unwrap_or_else(|| {
            let value = self.load_value(self.address(slot), cell.types());
            self.state.cell_mut(slot).content = Content::Value(value);
            value
        })
    }

    pub(super) fn set(&mut self, register: u8, value: Val) {
        self.set_slot(self.slot(register), value);
        if self.current().analysis.captured[self.pc()].contains(register.into()) {
            self.store_slot(self.slot(register));
            self.state.forget(|fact| matches!(fact, Fact::Holds(Place::Upvalue(..), _)));
        }
    }

    pub(super) fn set_slot(&mut self, slot: usize, value: Val) {
        self.set_content(slot, Content::Value(value));
    }

    pub(super) fn set_content(&mut self, slot: usize, content: Content) {
        self.extent = self.extent.max(slot + 1);
        let cell = self.state.cell_mut(slot);
        if cell.content != content {
            (cell.content, cell.is_dirty) = (content, true);
        }
    }

    /// Something else has written the slot.
    pub(super) fn reload(&mut self, slot: usize, types: Types) {
        *self.state.cell_mut(slot) = Cell::stack(types, types.single());
        self.state.checkpoint = None;
    }

    /// The closure of the frame whose base is the slot `base`.
    pub(super) fn closure_of(&mut self, base: usize) -> Value {
        let closure = self.get_slot(base - HEADER);
        self.bits_of(closure)
    }

    pub(super) fn closure(&mut self) -> Value {
        self.closure_of(self.current().base)
    }

    /// The address of an instruction's site, in the frame whose base is the slot `base`.
    pub(super) fn site_address(&mut self, base: usize, pc: usize) -> Value {
        let sites = if base == HEADER && !self.activations[0].is_replaced {
            let link = self.link(LinkSpec::Sites);
            self.load_link(link)
        } else {
            let closure = self.closure_of(base);
            let proto = self.header_word(closure, offset::CLOSURE_PROTO);
            self.emit.load(proto, offset::PROTO_CODE)
        };
        self.emit.add(sites, pc as i64 * SITE_BYTES)
    }

    pub(super) fn store_slot(&mut self, slot: usize) {
        let (cell, address) = (self.state.cell(slot), self.address(slot));
        if !cell.is_dirty {
            return;
        }
        let stored_tag = match cell.content {
            Content::Stack(_) => unreachable!("it is only in memory"),
            Content::Value(value) => {
                let value = self.allocated(value);
                self.store_value(address, value, cell.stored_tag);
                value.types().single()
            }
            Content::Link(link) => self.store_link(slot, link),
            Content::TailMark => {
                let marks = self.emit.byte(TAIL_CALLED);
                self.emit.store(address.plus(offset::LINK_MARKS), marks);
                None
            }
        };
        let cell = self.state.cell_mut(slot);
        (cell.is_dirty, cell.stored_tag) = (false, stored_tag);
        self.state.checkpoint = None;
    }

    fn store_link(&mut self, slot: usize, link: FrameLink) -> Option<Tag> {
        let site = self.site_address(slot + 1 - usize::from(link.distance), link.pc as usize);
        let word = self.emit.word(abi::link_word(link) as i64);
        self.emit.store(self.address(slot), site);
        self.emit.store(self.address(slot).plus(offset::VALUE_TAG), word);
        Some(Tag::Nil)
    }

    pub(super) fn store_slots(&mut self, slots: std::ops::Range<usize>) {
        slots.for_each(|slot| self.store_slot(slot));
    }

    /// Keeps J3 where paths have merged, of which only some had captured a register.
    pub(super) fn store_captured(&mut self) {
        let (activation, base) = (self.current(), self.current().base);
        activation.analysis.captured[activation.pc].iter().for_each(|register| self.store_slot(base + register));
    }

    /// Makes memory hold every frame, the budget and the end of the open list (neap-vm's F1).
    pub(super) fn flush(&mut self) {
        self.store_slots(0..self.state.cells.len());
        self.store_top();
        self.settle_budget();
    }

    /// Puts the end of the open list in memory. The values must be there.
    pub(super) fn store_top(&mut self) {
        if let Top::At(top) = self.state.top {
            let top = self.pointer_to(top);
            self.emit.store(Address(self.vm, offset::TOP), top);
            (self.state.top, self.state.checkpoint) = (Top::Stored, None);
        }
    }

    /// Other code has run, with its frames from the slot `callee` up.
    pub(super) fn after_other_code(&mut self, callee: usize) {
        self.makes_calls = true;
        self.state.cells.truncate(callee);
        self.state.facts.clear();
        (self.state.batch, self.state.checkpoint) = (None, None);
        self.forget_assigned_captures();
    }

    /// Frees the registers of values that memory holds, since loading them again costs no more than a spill.
    pub(super) fn release_stored(&mut self) {
        for cell in self.state.cells.iter_mut().filter(|cell| !cell.is_dirty) {
            if cell.value().is_some_and(|value| !value.is_static()) {
                cell.content = Content::Stack(cell.types());
            }
        }
    }

    /// The slots that a store through an upvalue may change.
    pub(super) fn assignable_slots(&self) -> Vec<usize> {
        let frames = self.activations.iter().filter(|activation| !activation.is_replaced);
        let slots = frames.flat_map(|activation| {
            let (analysis, base) = (activation.analysis, activation.base);
            let captured = analysis.captured[activation.pc].iter();
            captured
                .filter(|&register| analysis.assigned_by_closures.contains(register))
                .map(move |register| base + register)
        });
        slots.collect()
    }

    pub(super) fn forget_assigned_captures(&mut self) {
        for slot in self.assignable_slots() {
            if !self.state.cell(slot).is_dirty {
                *self.state.cell_mut(slot) = Cell::UNKNOWN;
            }
        }
    }

    /// Forgets the registers that are dead before the current instruction, and every slot above the frame.
    pub(super) fn drop_dead(&self, state: &mut State) {
        let (activation, op) = (self.current(), self.op());
        let takes_list = op.b == MULTI && matches!(op.op, Op::Call | Op::TailCall | Op::Return | Op::SetList);
        if !takes_list {
            state.top = Top::Closed;
        }
        let list = match state.top {
            Top::At(top) => self.slot(self.function().code[activation.pc - 1].a)..top,
            Top::Closed | Top::Stored => 0..0,
        };
        let (live, captured) = (activation.analysis.live[activation.pc], activation.analysis.captured[activation.pc]);
        for slot in activation.base..state.cells.len() {
            let register = slot - activation.base;
            if !live.contains(register) && !captured.contains(register) && !list.contains(&slot) {
                state.kill(slot);
            }
        }
        let cells = &state.cells;
        state.virtuals.retain(|(id, _)| cells.iter().any(|cell| cell.value() == Some(Val::Virtual(*id))));
    }
}
