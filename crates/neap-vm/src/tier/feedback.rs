//! Feedback that does not fit in a site: the other shapes and callees that it has met.

use super::Intrinsic;
use crate::Vm;
use crate::frame::Frame;
use crate::function::Native;
use crate::heap::{Gc, Heap};
use crate::meta::Event;
use crate::shape::Shape;
use crate::site::{ADDS, Pc, Target, is_call, seen};
use crate::table::flag;
use crate::value::{Slot, Value};
use foldhash::fast::FixedState;
use neap_compiler::bytecode::Op;
use std::hash::BuildHasher;

/// Shapes or callees that one site is specialised for.
pub const MAX_CASES: usize = 4;
/// A call that has been resumed this often gets a way back into compiled code.
pub const OFTEN_RESUMED: usize = 8;
/// Callers of a resumed frame that are taken to be resumed too.
const RESUMED_DEPTH: usize = 8;

#[derive(Default)]
pub struct Note {
    /// With whether the store added the shape's last field. For an operator, the shapes of the metatables.
    pub shapes: Vec<(Gc<Shape>, bool)>,
    pub targets: Vec<Target>,
}

impl Note {
    pub fn trace(&self, heap: &mut Heap) {
        self.shapes.iter().for_each(|(shape, _)| heap.mark(*shape));
        self.targets.iter().for_each(|target| heap.mark_optional(target.as_proto()));
    }
}

fn add_case<T: PartialEq>(cases: &mut Vec<T>, case: T, pc: Pc) {
    if !cases.contains(&case) {
        if cases.len() < MAX_CASES { cases.push(case) } else { pc.see(seen::MANY) }
    }
}

impl Vm {
    fn with_note(&mut self, base: Slot, pc: Pc, change: impl FnOnce(&mut Note)) {
        let proto = base.proto();
        let mut warmth = proto.body().warmth.borrow_mut();
        let note = warmth.notes.entry(proto.index_of(pc) as u32).or_default();
        change(note);
        if self.heap.needs_barrier(proto) {
            note.trace(&mut self.heap);
        }
    }

    #[inline(always)]
    fn is_noting(&self, pc: Pc) -> bool {
        !pc.has_seen(seen::MANY) && self.options.jit.is_some()
    }

    /// False if the site has lately noted this case. A site that alternates between a few would otherwise look up its
    /// note each time. No address is used again within one epoch of the cache of `__index` chains.
    #[inline(always)]
    fn is_news(&mut self, pc: Pc, case: u64) -> bool {
        let digest = FixedState::default().hash_one((pc.address(), case, self.heap.inherited.epoch));
        let lately = self.lately_noted.get_or_insert_with(|| Box::new([0; _]));
        std::mem::replace(&mut lately[digest as usize % lately.len()], digest) != digest
    }

    /// The site's cache is about to take another shape.
    #[inline(always)]
    pub(crate) fn note_evicted_shape(&mut self, base: Slot, pc: Pc) {
        if let Some(shape) = pc.cached_shape().filter(|_| self.is_noting(pc) && self.is_news(pc, pc.cache.get())) {
            self.with_note(base, pc, |note| add_case(&mut note.shapes, (shape, pc.cache.get() & ADDS != 0), pc));
        }
    }

    #[inline(always)]
    pub(crate) fn note_call(&mut self, base: Slot, pc: Pc, callee: Value) {
        if !pc.has_seen(seen::MANY) && Target::of(callee).is_none_or(|target| !pc.holds_target(target)) {
            self.note_new_callee(base, pc, callee);
        }
    }

    #[inline(never)]
    fn note_new_callee(&mut self, base: Slot, pc: Pc, mut callee: Value) {
        if callee.as_table().is_some() {
            pc.see(seen::META);
            callee = self.metamethod(callee, Event::Call).as_closure().into();
        }
        let Some(target) = Target::of(callee).filter(|_| self.is_noting(pc)) else { return pc.see(seen::MANY) };
        if let Some(evicted) = pc.cached_target().filter(|cached| *cached != target && self.is_news(pc, pc.cache.get()))
        {
            self.with_note(base, pc, |note| add_case(&mut note.targets, evicted, pc));
        }
        pc.cache_target(target);
        if let Some(proto) = target.as_proto() {
            self.heap.barrier_object(base.proto(), proto);
        }
    }

    /// Records the types of an intrinsic's first two arguments, as if they were an operator's.
    #[inline(always)]
    pub(crate) fn note_arguments(pc: Pc, native: &Native, arguments: Slot, count: usize) {
        if native.intrinsic.is_some_and(Intrinsic::is_numeric) && count > 0 && pc.op != Op::IterCall {
            let types = seen::of_operands(arguments.get(), arguments.at(count.min(2) - 1).get());
            pc.see(if types & seen::NUMBERS != 0 { types } else { seen::STRINGS });
        }
    }

    /// An instruction is about to call `handler`, with `operand` first.
    #[inline(always)]
    pub(crate) fn note_metamethod(&mut self, base: Slot, pc: Pc, handler: Value, operand: Value) {
        if self.is_noting(pc) {
            self.note_handler(base, pc, handler, operand);
        }
    }

    #[inline(never)]
    fn note_handler(&mut self, base: Slot, pc: Pc, handler: Value, operand: Value) {
        let metatable = operand.as_table().and_then(|table| table.metatable.get());
        let (Some(metatable), Some(target)) = (metatable, Target::of(handler)) else { return pc.see(seen::MANY) };
        if !self.is_news(pc, target.word() ^ (metatable.shape.get().address() as u64).rotate_left(32)) {
            return;
        }
        self.with_note(base, pc, |note| {
            if pc.op.arithmetic().is_some() && !metatable.has(flag::DICTIONARY) {
                add_case(&mut note.shapes, (metatable.shape.get(), false), pc);
            }
            add_case(&mut note.targets, target, pc);
        });
    }

    /// The call at `pc` has returned to the driver after a yield or a wait. Its callers will do so too once it is
    /// compiled.
    pub(crate) fn note_resumed(base: Slot, pc: Pc) {
        let frames = Frame { base, top: base, pc: Some(pc) }.walk().take(RESUMED_DEPTH);
        for call in frames.filter_map(|frame| frame.pc).filter(|pc| is_call(pc.op) && pc.operand() < OFTEN_RESUMED) {
            call.set_operand(call.operand() + 1);
        }
    }
}
