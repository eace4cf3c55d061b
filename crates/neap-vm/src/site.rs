//! An isolate's working copy of an instruction, with its constant or inline cache and its feedback in place.
//!
//! | Instructions | `c` or `b` | `operand` | `cache` |
//! |---|---|---|---|
//! | with a number or other constant | its tag | the jump | its bits |
//! | fields, globals, methods | the field's index | the name's index | the shape, plus [`LACKS`] or [`ADDS`] |
//! | the same, in a dictionary | whether its entry has varied | the name's index | its entry, with both of those |
//! | calls | | times resumed, and the way into compiled code | the last [`Target`] |
//! | loops | | the jump | heat, and the way into compiled code |
//! | `NewTable` | | its items, with its fields in `seen` | the shape |

use crate::function::{Native, Proto};
use crate::heap::{Gc, Heap};
use crate::shape::Shape;
use crate::value::{Tag, Value};
use neap_compiler::Function;
use neap_compiler::bytecode::{Instruction, Op, Operands};
use std::cell::Cell;

/// What an instruction has met. Each kind of instruction uses the bits its own way.
pub mod seen {
    // Arithmetic, comparisons and numeric loops, by the types of the two operands.
    pub const INTEGERS: u8 = 1;
    pub const FLOATS: u8 = 2;
    pub const INTEGER_FLOAT: u8 = 4;
    pub const FLOAT_INTEGER: u8 = 8;
    pub const NUMBERS: u8 = 15;

    // Indexing, `#` and generic loops.
    /// The key had a value, in the shape or the array.
    pub const HIT: u8 = 1;
    /// The key had no value, or a store removed it.
    pub const MISS: u8 = 2;
    /// A read went on to an `__index` table, or a store made room.
    pub const BEYOND: u8 = 4;
    /// A name was looked for in a dictionary, or a computed key outside the array.
    pub const HASHED: u8 = 8;

    /// Strings. For a name, any other value whose metatable belongs to its type; for a key, any that is no number.
    pub const STRINGS: u8 = 16;
    /// A table's metamethod was called.
    pub const META: u8 = 32;
    pub const OTHER: u8 = 64;
    /// More shapes or callees than are worth noting.
    pub const MANY: u8 = 128;
    /// For a computed key.
    pub const FLOAT_KEYS: u8 = 128;
    /// For a call that leaves an open list: it has left more or fewer values than one.
    pub const LISTS: u8 = 64;
    // For a generic loop over `next`, which also sets `HASHED`: where its pairs came from.
    pub const PAIRS_OF_ITEMS: u8 = 2;
    pub const PAIRS_OF_ENTRIES: u8 = 4;
    pub const PAIRS_OF_FIELDS: u8 = 16;

    /// For `==`: two tables, with no metamethod.
    pub const TABLES: u8 = 128;

    #[inline(always)]
    pub(crate) fn of_operands(a: super::Value, b: super::Value) -> u8 {
        use super::Tag;
        match (a.tag(), b.tag()) {
            (Tag::Integer, Tag::Integer) => INTEGERS,
            (Tag::Float, Tag::Float) => FLOATS,
            (Tag::Integer, Tag::Float) => INTEGER_FLOAT,
            (Tag::Float, Tag::Integer) => FLOAT_INTEGER,
            (Tag::String, Tag::String) => STRINGS,
            (Tag::Table, _) => META,
            _ => OTHER,
        }
    }
}

/// Added to a cached shape: it has no such field.
pub const LACKS: u64 = 1;
/// Added to a cached shape: it is what its parent becomes by this store.
pub const ADDS: u64 = 2;
/// What is cached is no shape, but the index of the name's entry in a dictionary.
const ENTRY: u64 = LACKS | ADDS;
const ENTRY_SHIFT: u32 = ENTRY.count_ones();

#[repr(C)]
pub struct Site {
    pub op: Op,
    pub a: u8,
    pub b: u8,
    pub c: Cell<u8>,
    /// `seen` in the low byte, and `operand` above.
    word: Cell<u32>,
    pub cache: Cell<u64>,
}

const _: () = assert!(size_of::<Site>() == 16);

/// A callee, without its upvalues.
#[derive(Clone, Copy, PartialEq)]
pub struct Target(u64);

impl Target {
    const NATIVE: u64 = 1;
    const STATEFUL: u64 = 2;

    #[inline(always)]
    pub fn lua(proto: Gc<Proto>) -> Target {
        Target(proto.address() as u64)
    }

    #[inline(always)]
    pub fn native(native: &'static Native, has_state: bool) -> Target {
        Target(native as *const Native as u64 | Self::NATIVE | if has_state { Self::STATEFUL } else { 0 })
    }

    pub fn of(callee: Value) -> Option<Target> {
        let native = || Some(Target::native(callee.as_native()?, callee.tag() == Tag::NativeClosure));
        callee.as_closure().map(|closure| Target::lua(closure.proto)).or_else(native)
    }

    pub fn word(self) -> u64 {
        self.0
    }

    pub fn as_proto(self) -> Option<Gc<Proto>> {
        // SAFETY: it was made from a prototype, which whoever keeps a target also marks.
        (self.0 & Self::NATIVE == 0).then(|| unsafe { Gc::from_address(self.0 as usize) })
    }

    pub fn as_native(self) -> Option<(&'static Native, bool)> {
        let address = (self.0 & !(Self::NATIVE | Self::STATEFUL)) as usize;
        // SAFETY: it was made from a static descriptor, whose alignment leaves the low bits free.
        (self.0 & Self::NATIVE != 0).then(|| (unsafe { &*(address as *const Native) }, self.0 & Self::STATEFUL != 0))
    }
}

impl Site {
    pub fn new(heap: &mut Heap, instruction: Instruction, function: &Function, constants: &[Value]) -> Site {
        let Instruction { op, a, mut b, mut c, jump, k } = instruction;
        let (mut operand, mut seen, mut cache) = (jump as u32, 0, 0);
        let constant = || (constants[k as usize].tag() as u8, constants[k as usize].bits());
        match op {
            Op::LoadConstant | Op::JumpEqK | Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => {
                (b, cache) = constant()
            }
            Op::GetItem | Op::SetItem | Op::SetList | Op::Closure => cache = k.into(),
            Op::NewTable => {
                let template = &function.templates[k as usize];
                let names = template.fields.iter().filter_map(|&name| constants[name as usize].as_string());
                cache = heap.shape_of(names).address() as u64;
                let (fields, items) = Site::table_size(instruction, function);
                (seen, operand) = (fields as u32, items as u32);
            }
            _ if has_name(op) => operand = k,
            _ if op.arithmetic().is_some_and(|(_, operands)| operands != Operands::Registers) => {
                (c, cache) = constant()
            }
            _ => {}
        }
        Site { op, a, b, c: Cell::new(c), word: Cell::new(operand << 8 | seen), cache: Cell::new(cache) }
    }

    /// The fields and items that a `NewTable` makes room for.
    pub fn table_size(instruction: Instruction, function: &Function) -> (usize, usize) {
        let template = &function.templates[instruction.k as usize];
        let fields = template.total_fields.clamp(instruction.b.into(), u8::MAX.into());
        (fields as usize, template.total_items.clamp(instruction.c.into(), (1 << 24) - 1) as usize)
    }

    #[inline(always)]
    pub fn seen(&self) -> u8 {
        self.word.get() as u8
    }

    #[inline(always)]
    pub fn has_seen(&self, bits: u8) -> bool {
        self.seen() & bits != 0
    }

    /// Tests first, because a store here would stall the next load of `operand`.
    #[inline(always)]
    pub fn see(&self, bit: u8) {
        if !self.has_seen(bit) {
            std::hint::cold_path();
            self.word.update(|word| word | u32::from(bit));
        }
    }

    #[inline(always)]
    pub fn operand(&self) -> usize {
        (self.word.get() >> 8) as usize
    }

    pub fn set_operand(&self, operand: usize) {
        self.word.set((operand as u32) << 8 | u32::from(self.seen()));
    }

    /// The constant whose tag is `tag`: `b` or `c`, as the table above says.
    #[inline(always)]
    pub fn constant(&self, tag: u8) -> Value {
        // SAFETY: `new` stored the tag and the bits of one constant, which the prototype keeps alive.
        unsafe { Value::from_parts(std::mem::transmute::<u8, Tag>(tag), self.cache.get()) }
    }

    /// For an instruction with a name, or `NewTable`.
    #[inline(always)]
    pub fn cached_shape(&self) -> Option<Gc<Shape>> {
        let address = (self.cache.get() & !(LACKS | ADDS)) as usize;
        // SAFETY: such an instruction caches only shapes and entries, and `trace` marks the shapes.
        (address != 0 && self.cached_entry().is_none()).then(|| unsafe { Gc::from_address(address) })
    }

    /// For an instruction with a name. Only a hint: another table may have anything there.
    #[inline(always)]
    pub fn cached_entry(&self) -> Option<usize> {
        (self.cache.get() & ENTRY == ENTRY).then_some((self.cache.get() >> ENTRY_SHIFT) as usize)
    }

    /// The same, if it has always been that one.
    pub fn steady_entry(&self) -> Option<usize> {
        self.cached_entry().filter(|_| self.c.get() == 0)
    }

    #[inline(always)]
    pub fn cache_entry(&self, index: usize) {
        if self.cached_entry() != Some(index) {
            self.c.set(self.cached_entry().is_some().into());
            self.cache.set((index as u64) << ENTRY_SHIFT | ENTRY);
        }
    }

    #[inline(always)]
    pub fn holds_target(&self, target: Target) -> bool {
        self.cache.get() == target.0
    }

    /// For a call.
    pub fn cached_target(&self) -> Option<Target> {
        (self.cache.get() != 0).then(|| Target(self.cache.get()))
    }

    pub fn cache_target(&self, target: Target) {
        self.cache.set(target.0);
    }

    #[inline]
    pub fn trace(&self, heap: &mut Heap) {
        if has_name(self.op) || self.op == Op::NewTable {
            heap.mark_optional(self.cached_shape());
        } else if is_call(self.op) {
            heap.mark_optional(self.cached_target().and_then(Target::as_proto));
        }
    }
}

pub fn has_name(op: Op) -> bool {
    matches!(op, Op::GetGlobal | Op::SetGlobal | Op::GetField | Op::SetField | Op::GetMethod)
}

pub fn is_call(op: Op) -> bool {
    matches!(op, Op::Call | Op::TailCall | Op::IterCall)
}

/// Points at a site of a function that has a frame. Verified bytecode neither jumps nor falls out of its function.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Pc(*const Site);

impl Pc {
    pub const NULL: Pc = Pc(std::ptr::null());

    pub fn first_of(sites: &[Site]) -> Pc {
        Pc(sites.as_ptr())
    }

    /// # Safety
    /// `address` must have come from a `Pc` whose function still has a frame, or be zero and not be followed.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Pc {
        Pc(address as *const Site)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub fn offset(self, sites: isize) -> Pc {
        Pc(self.0.wrapping_offset(sites))
    }

    #[inline(always)]
    pub fn next(self) -> Pc {
        self.offset(1)
    }

    #[inline(always)]
    pub fn jump(self) -> Pc {
        self.offset((self.word.get() as i32 >> 8) as isize)
    }

    #[inline(always)]
    pub fn after(self, first: Pc) -> usize {
        (self.address() - first.address()) / size_of::<Site>()
    }
}

impl std::ops::Deref for Pc {
    type Target = Site;

    #[inline(always)]
    fn deref(&self) -> &Site {
        // SAFETY: the frame's closure keeps the prototype, and so its sites, alive.
        unsafe { &*self.0 }
    }
}
