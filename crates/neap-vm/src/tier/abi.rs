//! The layouts and numbers that machine code depends on.

pub use super::exit::{Exit, FrameLink, RemovedTable, Restored, Source};
pub use super::helpers::{Helper, step_address};
pub use crate::frame::{Caller, HEADER, TAIL_CALLED};
pub use crate::heap::CELL_ALIGN;
pub use crate::meta::Event;
pub use crate::shape::MAX_FIELDS;
pub use crate::site::seen;
pub use crate::table::{KEY_MULTIPLIER, TableLayout, flag as table_flag};
pub use crate::value::Tag;

use crate::function::Native;
use neap_compiler::Function;
use neap_compiler::bytecode::Instruction;

/// Byte offsets.
pub mod offset {
    use crate::Vm;
    use crate::function::{Closure, Native, NativeClosure, Proto, Upvalue};
    use crate::shape::Shape;
    use crate::string::{SingleByte, Str};
    use crate::table::{DictionaryHeader, EntryData, InheritedEntry, Table};
    use crate::thread::Thread;
    use crate::userdata::Userdata;

    macro_rules! offsets {
        ($($name:ident = $owner:ident $(. $field:ident)*;)*) => {$(
            pub const $name: i32 = offsets!(@ $owner $($field)*) as i32;
        )*};
        (@ $owner:ident) => { size_of::<$owner>() };
        (@ $owner:ident $($field:ident)+) => { std::mem::offset_of!($owner, $($field).+) };
    }

    pub const VALUE_TAG: i32 = 8;
    pub const LINK_MARKS: i32 = crate::frame::Link::MARKS_OFFSET as i32;
    pub const LINK_DISTANCE: i32 = crate::frame::Link::DISTANCE_OFFSET as i32;
    pub const OBJECT_MARK: i32 = 1;
    pub const FREE_CELL_NEXT: i32 = 8;

    offsets! {
        BUDGET = Vm.heap.meter.budget;
        BARRIER_MARK = Vm.heap.barrier_mark;
        FREE_LISTS = Vm.heap.free;
        REMOVED_BYTES = Vm.heap.pacing.removed;
        INHERITED_FIRST = Vm.heap.inherited.first;
        INHERITED_MASK = Vm.heap.inherited.offset_mask;
        INHERITED_EPOCH = Vm.heap.inherited.epoch;
        THREAD = Vm.thread;
        STACK_END = Vm.stack_end;
        TOP = Vm.top;
        NATIVE_LIMIT = Vm.native_limit;
        TYPE_METATABLES = Vm.type_metatables;
        BLAME = Vm.blame;
        FOUND = Vm.found;
        PAUSE = Vm.pause;
        HAS_UNSEEN_ASSIGNMENTS = Vm.has_unseen_assignments;
        WATCHES_RETURNS = Vm.scheduler.holding.watches_returns;
        THREAD_STACK = Thread.stack;
        THREAD_BASE = Thread.base;
        THREAD_TOP = Thread.top;
        THREAD_SIZE = Thread.size;
        THREAD_STATUS = Thread.status;
        THREAD_ROLE = Thread.role;
        THREAD_FLAGS = Thread.flags;
        THREAD_DEPTH = Thread.depth;
        THREAD_PARENT = Thread.parent;
        THREAD_NEXT_KIND = Thread.next_kind;
        THREAD_NEXT_OPERAND = Thread.next_operand;
        OPEN_UPVALUES = Thread.open_upvalues;
        ENTRY_METATABLE = InheritedEntry.metatable;
        ENTRY_KEY = InheritedEntry.key;
        ENTRY_EPOCH = InheritedEntry.epoch;
        ENTRY_SLOT = InheritedEntry.slot;
        TABLE_FLAGS = Table.flags;
        TABLE_EVENT_BITS = Table.event_bits;
        TABLE_FIELD_CAPACITY = Table.field_capacity;
        TABLE_SHAPE = Table.shape;
        TABLE_FIELDS = Table.fields;
        TABLE_METATABLE = Table.metatable;
        TABLE_ARRAY = Table.array;
        TABLE_CAPACITY = Table.capacity;
        TABLE_BORDER = Table.border;
        TABLE_INLINE = Table;
        SHAPE_LEN = Shape.len;
        SHAPE_MASK = Shape.mask;
        SHAPE_BUCKETS = Shape.first_bucket;
        SHAPE_KEYS = Shape.first_key;
        DICTIONARY_BUCKETS = DictionaryHeader.buckets;
        DICTIONARY_MASK = DictionaryHeader.mask;
        DICTIONARY_UNMOVED = DictionaryHeader.unmoved;
        DICTIONARY_SEED = DictionaryHeader.seed;
        DICTIONARY_USED = DictionaryHeader.used;
        DICTIONARY_PAIRS = DictionaryHeader;
        PAIR_BYTES = EntryData;
        PAIR_KEY_TAG = EntryData.key_tag;
        PAIR_KEY_BITS = EntryData.key_bits;
        PAIR_NEXT = EntryData.next;
        STRING_HASH = Str.hash;
        STRING_LEN = Str.len;
        STRING_FORM = Str.form;
        STRING_BYTES = Str;
        SINGLE_BYTE_STRING_BYTES = SingleByte;
        CLOSURE_PROTO = Closure.proto;
        CLOSURE_UPVALUES = Closure;
        UPVALUE_SLOT = Upvalue.slot;
        PROTO_ID = Proto.id;
        PROTO_CODE = Proto.code;
        PROTO_CONSTANTS = Proto.constants;
        PROTO_CHILDREN = Proto.children;
        PROTO_ENTRY = Proto.entry;
        PROTO_LINKS = Proto.links;
        NATIVE_CLOSURE_NATIVE = NativeClosure.native;
        NATIVE_CLOSURE_VALUES = NativeClosure;
        NATIVE_ENTRY = Native.entry;
        USERDATA_METATABLE = Userdata.metatable;
    }

    const _: () = assert!(TABLE_BORDER == TABLE_CAPACITY + 4 && TABLE_SHAPE == 8);
}

/// What a yield and a resume look at and change.
pub mod switching {
    pub use crate::call::DRIVER_BYTES;
    pub use crate::thread::{NextKind, Status};

    use super::offset;
    use crate::driver::Pause;
    use crate::thread::{Role, flag};

    const _: () = assert!(Role::Coroutine as u8 == 0);

    /// Bytes of the thread, and the bits that must be clear in each for it to yield.
    pub const YIELD_OBSTACLES: [(i32, u8); 2] = [(offset::THREAD_ROLE, u8::MAX), (offset::THREAD_FLAGS, flag::CLOSING)];
    /// Flags of a thread whose resumes are watched.
    pub const WATCHED: u8 = flag::HOOKED | flag::UNRESUMED;
    /// The deepest that a thread may be and still resume another. It fits the low byte.
    pub const MAX_RESUMER_DEPTH: u8 = crate::error::MAX_DEPTH as u8 - 2;
    pub const NOT_MARKING: u8 = crate::heap::NO_BARRIER;
    // SAFETY: each is one byte, with no padding.
    pub const PAUSES: [u8; 2] = unsafe { std::mem::transmute([None, Some(Pause::Left)]) };
    pub const YIELDED_ONE: i64 = crate::frame::Outcome::YIELDED_ONE.0 as i64;

    /// The continuation of a resume's frame, and `(vm, base, outcome, coroutine) -> outcome`, which ends a resume whose
    /// coroutine's first frame has done anything but yield one value.
    pub fn ends_of_resume(is_wrapped: bool) -> [usize; 2] {
        crate::builtins::ends_of_resume(is_wrapped)
    }
}

pub const VALUE_BYTES: i32 = size_of::<crate::value::Value>() as i32;
pub const SITE_BYTES: i64 = size_of::<crate::site::Site>() as i64;
pub const MAX_INLINE_VALUES: usize = TableLayout::MAX_INLINE;
/// The most slots that compiled code may use above its base. A stack that shrinks keeps this many.
pub const MAX_EXTENT: usize = crate::thread::MAX_FRAME;
/// The most reductions that one check may cover.
pub const MAX_BATCH: u32 = 64;

/// A nil that lookups point at for a key with no place.
pub fn absent_address() -> usize {
    crate::value::Slot::absent().pointer() as usize
}

/// The form of a string that holds the address of its bytes where they would start.
pub const EXCERPT: u8 = crate::excerpt::Form::Excerpt as u8;

/// The strings of one byte lie in a row, which all isolates share.
pub fn single_byte_strings() -> usize {
    crate::string::single_byte_string(0).address()
}

/// The first eight bytes of a new closure.
pub fn closure_header(upvalues: usize) -> u64 {
    crate::heap::Kind::Closure as u64 | (upvalues as u64) << (8 * std::mem::offset_of!(crate::function::Closure, count))
}

pub fn native_address(native: &'static Native) -> u64 {
    crate::value::Value::from(native).bits()
}

pub fn native_entry(native: &'static Native) -> usize {
    native.entry as usize
}

pub fn link_word(link: FrameLink) -> u64 {
    let marks = if link.is_tail_called { TAIL_CALLED } else { 0 };
    crate::frame::Link::word(link.caller, marks, link.wanted, link.distance.into())
}

pub fn table_layout(instruction: Instruction, function: &Function) -> TableLayout {
    let (fields, items) = crate::site::Site::table_size(instruction, function);
    TableLayout::new(fields, items)
}

/// The first eight bytes of a new table.
pub fn table_header(layout: TableLayout, event_bits: u8) -> u64 {
    let inline = std::mem::offset_of!(crate::table::Table, inline) as i32;
    let bytes = [
        (0, crate::heap::Kind::Table as usize),
        (offset::TABLE_EVENT_BITS, event_bits.into()),
        (inline, layout.field_room + layout.item_room),
        (offset::TABLE_FIELD_CAPACITY, layout.field_room),
    ];
    bytes.into_iter().map(|(offset, byte)| (byte as u64) << (8 * offset)).sum()
}

/// What a guard that no feedback covers stores at [`offset::BLAME`] before it leaves.
pub fn blame(function_id: u64, pc: usize) -> u64 {
    function_id << 24 | pc as u64
}
