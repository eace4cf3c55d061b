//! Leaving compiled code for the interpreter.
//!
//! The code stores only the words that it alone knows, in a row. A table made with the code says where they go, and
//! supplies the constants, the links of inlined frames, and the tables that were never allocated.

use super::abi::{MAX_BATCH, Tag};
use crate::Vm;
use crate::frame::{Caller, HEADER, Link, Outcome, TAIL_CALLED};
use crate::heap::Gc;
use crate::table::TableLayout;
use crate::thread::Next;
use crate::value::{Slot, Value};

/// Slots count from the compiled function's callee slot.
pub struct Exit {
    /// In ascending order, so that a frame's closure is in place before its callee's link.
    pub writes: Vec<(u16, Restored)>,
    pub tables: Vec<RemovedTable>,
    /// The base of the innermost frame, and where that goes on.
    pub base: u16,
    pub pc: u32,
    /// Reductions that the code has not taken from the budget yet.
    pub charge: u32,
    /// Where an open list of values ends, if the code has not stored that.
    pub top: Option<u16>,
    /// No guess has failed: what follows was left to the interpreter.
    pub is_planned: bool,
}

#[derive(Clone, Copy)]
pub enum Restored {
    Value(Source),
    Link(FrameLink),
    TailMark,
}

#[derive(Clone, Copy)]
pub enum Source {
    Constant(Tag, u64),
    /// A string in the table of links.
    Link(u32),
    /// The next word.
    Bits(Tag),
    /// The next two words: the bits, then the tag.
    Boxed,
    /// One of [`Exit::tables`].
    Table(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLink {
    pub caller: Caller,
    pub pc: u32,
    pub wanted: u8,
    pub distance: u16,
    pub is_tail_called: bool,
}

/// Its words come before those of the writes.
pub struct RemovedTable {
    pub layout: TableLayout,
    pub shape: u32,
    /// The fields, then the items.
    pub values: Vec<Source>,
    pub metatable: Option<Source>,
}

struct Reader {
    links: *const usize,
    words: *const u64,
    tables: Vec<Value>,
}

impl Reader {
    fn link<T>(&self, index: u32) -> Gc<T> {
        // SAFETY: `Code::new` has the compiler's word that the link is there, and of this kind.
        unsafe { Gc::from_address(*self.links.add(index as usize)) }
    }

    fn read(&mut self, source: Source) -> Value {
        // SAFETY: as above, for the words and what they mean.
        unsafe {
            let mut next = || {
                self.words = self.words.add(1);
                self.words.sub(1)
            };
            match source {
                Source::Constant(tag, bits) => Value::from_parts(tag, bits),
                Source::Bits(tag) => Value::from_parts(tag, *next()),
                Source::Boxed => {
                    let bits = *next();
                    Value::from_parts(*next().cast(), bits)
                }
                Source::Link(index) => self.link::<crate::string::Str>(index).into(),
                Source::Table(index) => self.tables[usize::from(index)],
            }
        }
    }
}

pub(super) extern "C" fn leave(
    vm: &mut Vm,
    base: Slot,
    links: *const usize,
    exit: &Exit,
    words: *const u64,
) -> Outcome {
    let mut reader = Reader { links, words, tables: Vec::new() };
    for removed in &exit.tables {
        let mut values: Vec<Value> = removed.values.iter().map(|source| reader.read(*source)).collect();
        let shape: Gc<crate::shape::Shape> = reader.link(removed.shape);
        let items = values.len() - shape.len();
        let table = vm.heap.table_with(removed.layout, shape, Slot::new(values.as_mut_ptr()), items);
        table.metatable.set(removed.metatable.and_then(|source| reader.read(source).as_table()));
        reader.tables.push(table.into());
    }
    let slots = base.below(HEADER);
    for &(index, restored) in &exit.writes {
        let (slot, above) = (slots.at(index), slots.at(index + 1));
        match restored {
            Restored::Value(source) => slot.set(reader.read(source)),
            Restored::TailMark => above.set_marks(TAIL_CALLED),
            Restored::Link(link) => {
                let pc = above.below(link.distance.into()).proto().code.get().offset(link.pc as isize);
                above.set_link(Link::from_lua(link.caller, pc, link.wanted, link.distance.into()));
                above.set_marks(if link.is_tail_called { TAIL_CALLED } else { 0 });
            }
        }
    }
    if let Some(top) = exit.top {
        vm.top = slots.at(top);
    }
    vm.heap.meter.charge(exit.charge as usize);
    let blame = std::mem::take(&mut vm.blame);
    // With so little left, it was most likely the check of the budget.
    if vm.heap.meter.budget <= MAX_BATCH.into() && blame == 0 {
        vm.sample(reader.link(super::OWNER_LINK));
    } else if !exit.is_planned {
        vm.compiled_exits += 1;
        vm.count_exit(reader.link(super::OWNER_LINK), blame);
    }
    let (base, proto) = (slots.at(exit.base), slots.at(exit.base).proto());
    vm.stop(base, base.at(proto.frame_size), Next::Run(proto.code.get().offset(exit.pc as isize))).into()
}
