//! What the translation knows at one point of the code.

use crate::emit::Address;
use cranelift_codegen::ir::{Block, Value};
use neap_vm::tier::abi::{FrameLink, TableLayout, Tag};
use std::rc::Rc;

/// The tags that a value may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u16);

impl Types {
    pub const NONE: Types = Types(0);
    pub const ANY: Types = Types(!(1 << Tag::DeadKey as u16));
    pub const NIL: Types = Types::of(Tag::Nil);
    pub const PRESENT: Types = Types::ANY.without(Types::NIL);
    pub const INTEGER: Types = Types::of(Tag::Integer);
    pub const FLOAT: Types = Types::of(Tag::Float);
    pub const NUMBER: Types = Types::INTEGER.or(Types::FLOAT);
    pub const STRING: Types = Types::of(Tag::String);
    pub const TABLE: Types = Types::of(Tag::Table);
    pub const FALSY: Types = Types::of(Tag::Nil).or(Types::of(Tag::False));
    /// Those whose bits mean nothing.
    pub const BARE: Types = Types::FALSY.or(Types::of(Tag::True));
    pub const FUNCTION: Types = Types::of(Tag::Closure).or(Types::of(Tag::Native)).or(Types::of(Tag::NativeClosure));
    pub const OBJECT: Types = Types(u16::MAX << Tag::String as u16);

    pub const fn of(tag: Tag) -> Types {
        Types(1 << tag as u16)
    }

    pub const fn or(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    pub fn and(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    pub const fn without(self, other: Types) -> Types {
        Types(self.0 & !other.0)
    }

    pub fn has(self, tag: Tag) -> bool {
        self.meets(Types::of(tag))
    }

    pub fn meets(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Types) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn single(self) -> Option<Tag> {
        self.0.is_power_of_two().then(|| Tag::ALL[self.0.ilog2() as usize])
    }

    /// The lowest and the highest tag.
    pub fn bounds(self) -> (u8, u8) {
        (self.0.trailing_zeros() as u8, self.0.ilog2() as u8)
    }

    pub fn between(low: u8, high: u8) -> Types {
        Types((u16::MAX << low) & (u16::MAX >> (15 - high)))
    }

    pub fn mask(self) -> u16 {
        self.0
    }
}

/// An index into the table of links.
pub type Link = u32;

/// A Lua value, as the code holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Val {
    /// Never a heap object.
    Constant(Tag, u64),
    /// A short string that the source names.
    Text(Link),
    /// A float is in a float register, and anything else in a word.
    Typed(Tag, Value),
    Boxed {
        tag: Value,
        bits: Value,
        types: Types,
    },
    /// A table that has not been allocated, and may never be.
    Virtual(u32),
}

impl Val {
    pub const NIL: Val = Val::Constant(Tag::Nil, 0);

    pub fn boolean(truth: bool) -> Val {
        Val::Constant(if truth { Tag::True } else { Tag::False }, 0)
    }

    pub fn integer(integer: i64) -> Val {
        Val::Constant(Tag::Integer, integer as u64)
    }

    pub fn as_integer(self) -> Option<i64> {
        if let Val::Constant(Tag::Integer, bits) = self { Some(bits as i64) } else { None }
    }

    pub fn types(self) -> Types {
        match self {
            Val::Constant(tag, _) | Val::Typed(tag, _) => Types::of(tag),
            Val::Text(_) => Types::of(Tag::String),
            Val::Virtual(_) => Types::of(Tag::Table),
            Val::Boxed { types, .. } => types,
        }
    }

    /// Whether it takes no register.
    pub fn is_static(self) -> bool {
        matches!(self, Val::Constant(..) | Val::Text(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Only in memory. A dead slot is `Stack(Types::ANY)`.
    Stack(Types),
    Value(Val),
    Link(FrameLink),
    /// The compiled function's own link, after an inlined tail call.
    TailMark,
}

/// One slot of the Lua stack. They count from the compiled function's callee slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub content: Content,
    /// Memory does not hold the content yet.
    pub is_dirty: bool,
    /// The tag that memory holds, if that is known.
    pub stored_tag: Option<Tag>,
}

impl Cell {
    pub const UNKNOWN: Cell = Cell::stack(Types::ANY, None);

    pub const fn stack(types: Types, stored_tag: Option<Tag>) -> Cell {
        Cell { content: Content::Stack(types), is_dirty: false, stored_tag }
    }

    pub fn types(self) -> Types {
        match self.content {
            Content::Stack(types) => types,
            Content::Value(value) => value.types(),
            Content::Link(_) | Content::TailMark => Types::ANY,
        }
    }

    pub fn value(self) -> Option<Val> {
        if let Content::Value(value) = self.content { Some(value) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct VirtualTable {
    pub layout: TableLayout,
    pub shape: Link,
    /// None of these is virtual.
    pub fields: Vec<Val>,
    /// The last is not nil.
    pub items: Vec<Val>,
    pub metatable: Option<Val>,
}

/// Somewhere in the heap that holds a Lua value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// What a table holds under a name, itself.
    Field(Value, Link),
    /// What a metatable's `__index` chain gives for a name.
    Inherited(Value, Link),
    /// What indexing a table gave.
    Item(Value, Val),
    Upvalue(Value, u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    Holds(Place, Val),
    /// A word of an object's header, as last loaded.
    Word(Address, Value),
    Shape(Value, Link),
    /// The closure is of the function with this number.
    Function(Value, u64),
    /// The address that looking the place up gave, which may be that of the absent value.
    Found(Place, Value),
    /// The string has only this byte.
    SingleByte(Value, Value),
    /// The table's metatable, if any, has none of these event bits.
    Ignores(Value, u8),
}

/// Facts that the same stores make stale. It names no value, so it means the same in the next walk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FactKind {
    Field(Link),
    Item,
    Found,
    Upvalue,
    Word(i32),
    Shape(Link),
    Other,
}

impl Fact {
    pub fn kind(self) -> FactKind {
        match self {
            Fact::Holds(Place::Field(_, name) | Place::Inherited(_, name), _) => FactKind::Field(name),
            Fact::Holds(Place::Item(..), _) => FactKind::Item,
            Fact::Holds(Place::Upvalue(..), _) => FactKind::Upvalue,
            Fact::Word(address, _) => FactKind::Word(address.1),
            Fact::Shape(_, shape) => FactKind::Shape(shape),
            Fact::Found(..) => FactKind::Found,
            Fact::Function(..) | Fact::SingleByte(..) | Fact::Ignores(..) => FactKind::Other,
        }
    }
}

/// Where the open list of values ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Top {
    Closed,
    At(usize),
    /// The values are in memory, and so is their end.
    Stored,
}

/// A check of the budget that later ones can join, by raising what it asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batch {
    pub constant: Value,
    /// Reductions charged since the check.
    pub spent: u32,
}

#[derive(Clone, Debug)]
pub struct State {
    pub cells: Vec<Cell>,
    /// An instruction's result on its way through a merge.
    pub carried: Option<Val>,
    pub virtuals: Vec<(u32, Rc<VirtualTable>)>,
    pub facts: Vec<Fact>,
    pub top: Top,
    /// Reductions that have not been taken from the budget yet.
    pub pending: u32,
    pub batch: Option<Batch>,
    /// An exit to an earlier instruction, since which nothing has had an effect.
    pub checkpoint: Option<Block>,
    /// Bytes of tables that were not allocated, and that the collector has not been told of.
    pub removed: u32,
    /// Changes at each branch and merge.
    pub run: u32,
}

impl State {
    /// Knows only that the compiled function's closure is in its slot.
    pub fn on_entry(run: u32) -> State {
        State {
            cells: vec![Cell::stack(Types::of(Tag::Closure), Some(Tag::Closure))],
            carried: None,
            virtuals: Vec::new(),
            facts: Vec::new(),
            top: Top::Closed,
            pending: 0,
            batch: None,
            checkpoint: None,
            removed: 0,
            run,
        }
    }

    pub fn cell(&self, slot: usize) -> Cell {
        self.cells.get(slot).copied().unwrap_or(Cell::UNKNOWN)
    }

    pub fn cell_mut(&mut self, slot: usize) -> &mut Cell {
        if slot >= self.cells.len() {
            self.cells.resize(slot + 1, Cell::UNKNOWN);
        }
        &mut self.cells[slot]
    }

    /// The slot's value will not be read again.
    pub fn kill(&mut self, slot: usize) {
        if let Some(cell) = self.cells.get_mut(slot) {
            *cell = Cell::stack(Types::ANY, cell.stored_tag);
        }
    }

    pub fn kill_from(&mut self, first: usize) {
        (first..self.cells.len()).for_each(|slot| self.kill(slot));
    }

    pub fn virtual_table(&self, id: u32) -> Rc<VirtualTable> {
        self.virtuals.iter().find(|(other, _)| *other == id).expect("a virtual table that is in use").1.clone()
    }

    pub fn virtual_table_mut(&mut self, id: u32) -> &mut VirtualTable {
        Rc::make_mut(
            &mut self.virtuals.iter_mut().find(|(other, _)| *other == id).expect("a virtual table that is in use").1,
        )
    }

    /// Puts a better description of a value wherever the old one stands.
    pub fn replace(&mut self, old: Val, new: Val) {
        let swap = |value: &mut Val| *value = if *value == old { new } else { *value };
        for cell in self.cells.iter_mut().filter(|cell| cell.content == Content::Value(old)) {
            cell.content = Content::Value(new);
            if !cell.is_dirty {
                cell.stored_tag = new.types().single();
            }
        }
        self.carried.iter_mut().for_each(swap);
        for fact in &mut self.facts {
            if let Fact::Holds(_, value) = fact {
                swap(value);
            }
        }
        for (_, table) in
            self.virtuals.iter_mut().filter(|(_, table)| table.fields.contains(&old) || table.items.contains(&old))
        {
            let table = Rc::make_mut(table);
            table.fields.iter_mut().chain(&mut table.items).for_each(swap);
        }
    }

    pub fn held_at(&self, place: Place) -> Option<Val> {
        self.facts.iter().find_map(|fact| match fact {
            Fact::Holds(other, value) if *other == place => Some(*value),
            _ => None,
        })
    }

    pub fn found_at(&self, place: Place) -> Option<Value> {
        self.facts.iter().find_map(|fact| match fact {
            Fact::Found(other, address) if *other == place => Some(*address),
            _ => None,
        })
    }

    pub fn shape_of(&self, table: Value) -> Option<Link> {
        self.facts.iter().find_map(|fact| match fact {
            Fact::Shape(other, shape) if *other == table => Some(*shape),
            _ => None,
        })
    }

    pub fn forget(&mut self, is_stale: impl Fn(&Fact) -> bool) {
        self.facts.retain(|fact| !is_stale(fact));
    }
}
