//! Values, and pointers to the places that hold them.

use crate::function::{Closure, Native, NativeClosure};
use crate::heap::{Gc, Header};
use crate::scheduler::{Channel, Task};
use crate::string::Str;
use crate::table::Table;
use crate::thread::Thread;
use crate::userdata::Userdata;
use neap_compiler::number::{self, Number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Tag {
    Nil,
    False,
    True,
    Integer,
    Float,
    LightUserdata,
    /// A built-in with no state: the bits point at its static descriptor.
    Native,
    /// Only as a dictionary key: an entry that can never match again.
    DeadKey,
    // From here on the bits point into the heap.
    String,
    Table,
    Closure,
    NativeClosure,
    Userdata,
    Thread,
    Task,
    Channel,
}

impl Tag {
    pub const COUNT: usize = Tag::Channel as usize + 1;
    pub const ALL: [Tag; Tag::COUNT] = {
        use Tag::*;
        [
            Nil,
            False,
            True,
            Integer,
            Float,
            LightUserdata,
            Native,
            DeadKey,
            String,
            Table,
            Closure,
            NativeClosure,
            Userdata,
            Thread,
            Task,
            Channel,
        ]
    };

    pub fn type_name(self) -> &'static str {
        match self {
            Tag::Nil | Tag::DeadKey => "nil",
            Tag::False | Tag::True => "boolean",
            Tag::Integer | Tag::Float => "number",
            Tag::String => "string",
            Tag::Table => "table",
            Tag::Native | Tag::Closure | Tag::NativeClosure => "function",
            Tag::LightUserdata | Tag::Userdata | Tag::Task | Tag::Channel => "userdata",
            Tag::Thread => "thread",
        }
    }
}

/// The bits of nil and of the booleans mean nothing, so storing one takes only its tag.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Value {
    bits: u64,
    tag: Tag,
}

const _: () = assert!(size_of::<Value>() == 16 && std::mem::offset_of!(Value, tag) == 8);

pub static NIL: Value = Value::NIL;

/// A heap object that Lua code can hold.
pub trait Tagged {
    const TAG: Tag;
}

macro_rules! tagged {
    ($($object:ident $tag:ident $accessor:ident,)*) => {$(
        impl Tagged for $object {
            const TAG: Tag = Tag::$tag;
        }

        impl Value {
            #[inline(always)]
            pub fn $accessor(self) -> Option<Gc<$object>> {
                self.downcast()
            }
        }
    )*};
}

tagged! {
    Str String as_string,
    Table Table as_table,
    Closure Closure as_closure,
    NativeClosure NativeClosure as_native_closure,
    Userdata Userdata as_userdata,
    Thread Thread as_thread,
    Task Task as_task,
    Channel Channel as_channel,
}

impl Value {
    pub const NIL: Value = Value { bits: 0, tag: Tag::Nil };

    /// # Safety
    /// `bits` must be what `tag` says: for a heap tag, a live object of that kind.
    #[inline(always)]
    pub const unsafe fn from_parts(tag: Tag, bits: u64) -> Value {
        Value { bits, tag }
    }

    /// A nil that remembers a number.
    pub const fn nil_with(bits: u64) -> Value {
        Value { bits, tag: Tag::Nil }
    }

    pub const fn light_userdata(address: usize) -> Value {
        Value { bits: address as u64, tag: Tag::LightUserdata }
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.tag
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.tag == Tag::Nil
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        self.tag > Tag::False
    }

    #[inline(always)]
    pub fn is_function(self) -> bool {
        matches!(self.tag, Tag::Closure | Tag::Native | Tag::NativeClosure)
    }

    #[inline(always)]
    pub fn downcast<T: Tagged>(self) -> Option<Gc<T>> {
        if self.tag != T::TAG {
            return None;
        }
        keep_as_written();
        // SAFETY: a value with this tag is only ever made from such an object, which H1 keeps alive.
        Some(unsafe { Gc::from_address(self.bits as usize) })
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Gc<Header>> {
        // SAFETY: every heap object starts with a header.
        (self.tag >= Tag::String).then(|| unsafe { Gc::from_address(self.bits as usize) })
    }

    #[inline(always)]
    pub fn as_integer(self) -> Option<i64> {
        (self.tag == Tag::Integer).then_some(self.bits as i64)
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.bits))
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        match self.tag {
            Tag::Integer => Some(Number::Integer(self.bits as i64)),
            Tag::Float => Some(Number::Float(f64::from_bits(self.bits))),
            _ => None,
        }
    }

    /// The descriptor of a built-in, with or without state.
    #[inline(always)]
    pub fn as_native(self) -> Option<&'static Native> {
        if self.tag == Tag::Native {
            // SAFETY: such a value is only made from a `&'static Native`.
            return Some(unsafe { &*(self.bits as usize as *const Native) });
        }
        self.as_native_closure().map(|closure| closure.native)
    }

    /// A number, or a string that reads as one.
    #[inline]
    pub fn to_number(self) -> Option<Number> {
        self.as_number().or_else(|| number::parse(self.as_string()?.bytes()))
    }

    #[inline(always)]
    pub fn raw_equal(self, other: Value) -> bool {
        if self.tag != other.tag {
            return matches!((self.as_number(), other.as_number()), (Some(a), Some(b)) if number::equal(a, b));
        }
        if let (Some(a), Some(b)) = (self.as_string(), other.as_string()) {
            return a.equals(b);
        }
        match self.tag {
            Tag::Nil | Tag::False | Tag::True => true,
            Tag::Float => f64::from_bits(self.bits) == f64::from_bits(other.bits),
            _ => self.bits == other.bits,
        }
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Value {
        Value { bits: 0, tag: if truth { Tag::True } else { Tag::False } }
    }
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(integer: i64) -> Value {
        Value { bits: integer as u64, tag: Tag::Integer }
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(float: f64) -> Value {
        Value { bits: float.to_bits(), tag: Tag::Float }
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Value {
        match number {
            Number::Integer(integer) => integer.into(),
            Number::Float(float) => float.into(),
        }
    }
}

impl From<&'static Native> for Value {
    #[inline(always)]
    fn from(native: &'static Native) -> Value {
        Value { bits: native as *const Native as u64, tag: Tag::Native }
    }
}

impl<T: Tagged> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(object: Gc<T>) -> Value {
        Value { bits: object.address() as u64, tag: T::TAG }
    }
}

impl<T: Tagged> From<Option<Gc<T>>> for Value {
    #[inline(always)]
    fn from(object: Option<Gc<T>>) -> Value {
        object.map_or(Value::NIL, Value::from)
    }
}

/// Points at a value in a stack, a table or an upvalue.
///
/// V1. Whoever makes or offsets a slot keeps it inside its block, and drops it before the block can move. Other crates
/// can only hand a built-in's base back; `api` checks every index that comes from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Slot(*mut Value);

impl Slot {
    pub(crate) const NULL: Slot = Slot(std::ptr::null_mut());

    /// A nil that must never be written.
    #[inline(always)]
    pub(crate) fn absent() -> Slot {
        Slot((&raw const NIL).cast_mut())
    }

    #[inline(always)]
    pub(crate) fn new(pointer: *mut Value) -> Slot {
        Slot(pointer)
    }

    #[inline(always)]
    pub(crate) fn pointer(self) -> *mut Value {
        self.0
    }

    #[inline(always)]
    pub(crate) fn get(self) -> Value {
        // SAFETY: V1.
        unsafe { Value { bits: (*self.0).bits, tag: (*self.0).tag } }
    }

    /// Leaves the seven bytes after the tag alone: dictionaries use them.
    #[inline(always)]
    pub(crate) fn set(self, value: impl Into<Value>) {
        let value = value.into();
        // SAFETY: V1.
        unsafe {
            (*self.0).bits = value.bits;
            (*self.0).tag = value.tag;
        }
    }

    #[inline(always)]
    pub(crate) fn clear(self) {
        // SAFETY: V1.
        unsafe { (*self.0).tag = Tag::Nil }
    }

    #[inline(always)]
    pub(crate) fn at(self, index: impl Into<usize>) -> Slot {
        Slot(self.0.wrapping_add(index.into()))
    }

    #[inline(always)]
    pub(crate) fn below(self, count: usize) -> Slot {
        Slot(self.0.wrapping_sub(count))
    }

    /// How many slots this one is above `lower`.
    #[inline(always)]
    pub(crate) fn above(self, lower: Slot) -> usize {
        (self.0 as usize - lower.0 as usize) / size_of::<Value>()
    }

    /// Makes `count` slots nil, whatever they held, even if they were never written.
    #[inline(always)]
    pub(crate) fn initialise(self, count: usize) {
        // SAFETY: V1, and all zeroes is a nil.
        unsafe { self.0.write_bytes(0, count) }
    }

    /// Makes the slots at `from..to` nil. For the few that a call leaves unfilled.
    #[inline(always)]
    pub(crate) fn clear_range(self, from: usize, to: usize) {
        for index in from..to {
            self.at(index).clear();
            keep_as_written();
        }
    }

    /// Copies a few values to a lower address or to another block.
    #[inline(always)]
    pub(crate) fn copy_down(self, to: Slot, count: usize) {
        for index in 0..count {
            to.at(index).set(self.at(index).get());
            keep_as_written();
        }
    }

    /// Copies a few whole slots to another block. Unlike after a call of memmove, they can be read back without a stall.
    #[inline(always)]
    pub(crate) fn copy_few(self, to: Slot, count: usize) {
        for index in 0..count {
            self.at(index).copy_to(to.at(index), 1);
            keep_as_written();
        }
    }

    /// Copies whole slots, which may overlap.
    #[inline(always)]
    pub(crate) fn copy_to(self, to: Slot, count: usize) {
        // SAFETY: V1.
        unsafe { self.0.copy_to(to.0, count) }
    }

    #[inline(always)]
    pub(crate) fn values(self, count: usize) -> impl DoubleEndedIterator<Item = Value> + Clone {
        (0..count).map(move |index| self.at(index).get())
    }
}

/// Keeps the optimiser from unrolling a loop that turns once or twice, and from making a conditional move, and so a
/// second test, out of a branch.
#[inline(always)]
pub fn keep_as_written() {
    // SAFETY: it is empty.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}
