//! Values as built-ins hold them.

use super::{Native, Number, Table, Userdata};
use crate::heap::Gc;
use crate::value::{Tag, Value as Raw};
use neap_compiler::number::float_to_integer;
use std::cell::Cell;
use std::marker::PhantomData;

/// Ties a handle to one running built-in (A1). Invariant, so that two isolates' handles never mix.
pub(super) type Brand<'h> = PhantomData<Cell<&'h ()>>;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value<'h> {
    pub(crate) raw: Raw,
    brand: Brand<'h>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Nil,
    Boolean,
    Number,
    String,
    Table,
    Function,
    Userdata,
    Thread,
}

impl<'h> Value<'h> {
    pub const NIL: Value<'h> = Value::new(Raw::NIL);

    #[inline(always)]
    pub(crate) const fn new(raw: Raw) -> Value<'h> {
        Value { raw, brand: PhantomData }
    }

    #[inline(always)]
    pub fn type_of(self) -> Type {
        match self.raw.tag() {
            Tag::Nil | Tag::DeadKey => Type::Nil,
            Tag::False | Tag::True => Type::Boolean,
            Tag::Integer | Tag::Float => Type::Number,
            Tag::String => Type::String,
            Tag::Table => Type::Table,
            Tag::Native | Tag::Closure | Tag::NativeClosure => Type::Function,
            Tag::LightUserdata | Tag::Userdata | Tag::Task | Tag::Channel => Type::Userdata,
            Tag::Thread => Type::Thread,
        }
    }

    /// As `type` gives it.
    pub fn type_name(self) -> &'static str {
        self.raw.tag().type_name()
    }

    #[inline(always)]
    pub fn is_nil(self) -> bool {
        self.raw.is_nil()
    }

    #[inline(always)]
    pub fn is_truthy(self) -> bool {
        self.raw.is_truthy()
    }

    #[inline(always)]
    pub fn as_integer(self) -> Option<i64> {
        self.raw.as_integer()
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        self.raw.as_float()
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        self.raw.as_number()
    }

    /// A number, or a string that reads as one.
    #[inline(always)]
    pub fn to_number(self) -> Option<Number> {
        self.raw.to_number()
    }

    /// Whatever `to_number` takes, if it has an exact integer value.
    #[inline(always)]
    pub fn to_integer(self) -> Option<i64> {
        match self.to_number()? {
            Number::Integer(integer) => Some(integer),
            Number::Float(float) => float_to_integer(float),
        }
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Str<'h>> {
        self.raw.as_string().map(Str::new)
    }

    #[inline(always)]
    pub fn as_table(self) -> Option<Table<'h>> {
        self.raw.as_table().map(Table::new)
    }

    #[inline(always)]
    pub fn as_userdata(self) -> Option<Userdata<'h>> {
        self.raw.as_userdata().map(Userdata::new)
    }

    #[inline(always)]
    pub fn is_lua_function(self) -> bool {
        self.raw.as_closure().is_some()
    }

    /// What `%p` shows. `None` for nil, booleans and numbers.
    pub fn address(self) -> Option<usize> {
        (self.raw.tag() > Tag::Float).then_some(self.raw.bits() as usize)
    }

    #[inline(always)]
    pub fn raw_equal(self, other: Value<'h>) -> bool {
        self.raw.raw_equal(other.raw)
    }
}

macro_rules! plain_values {
    ($($source:ty),*) => {$(
        impl From<$source> for Value<'_> {
            #[inline(always)]
            fn from(value: $source) -> Self {
                Value::new(value.into())
            }
        }
    )*};
}

plain_values!(bool, i64, f64, Number, &'static Native);

impl<'h, T: Into<Value<'h>>> From<Option<T>> for Value<'h> {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::NIL, Into::into)
    }
}

/// Defines a handle to one kind of object.
macro_rules! handle {
    ($name:ident, $object:ty) => {
        #[derive(Clone, Copy, PartialEq)]
        pub struct $name<'h> {
            pub(crate) raw: Gc<$object>,
            brand: $crate::api::value::Brand<'h>,
        }

        impl $name<'_> {
            #[inline(always)]
            pub(crate) fn new(raw: Gc<$object>) -> Self {
                $name { raw, brand: std::marker::PhantomData }
            }
        }

        impl<'h> From<$name<'h>> for Value<'h> {
            #[inline(always)]
            fn from(object: $name<'h>) -> Self {
                Value::new(object.raw.into())
            }
        }
    };
}
pub(super) use handle;

handle!(Str, crate::string::Str);

impl<'h> Str<'h> {
    #[inline(always)]
    pub fn bytes(self) -> &'h [u8] {
        self.raw.bytes()
    }

    #[inline(always)]
    pub fn has_bytes(self, bytes: &[u8]) -> bool {
        self.raw.has_bytes(bytes)
    }

    /// Where its bytes are with a NUL after them, for as long as it lives. Only one that shares its bytes needs `call`.
    #[inline(always)]
    pub fn terminated<'c>(self, call: impl FnOnce() -> &'c mut super::Call<'h>) -> *const std::ffi::c_char
    where
        'h: 'c,
    {
        let is_shared = self.raw.form.get() == crate::excerpt::Form::Excerpt;
        (if is_shared { call().vm.heap.terminated(self.raw) } else { self.raw }).trailing()
    }

    /// As C reads it: up to the first NUL.
    pub fn as_c_str(self, call: &mut super::Call<'h>) -> &'h std::ffi::CStr {
        // SAFETY: by A1 the string outlives `'h`.
        unsafe { std::ffi::CStr::from_ptr(self.terminated(|| call)) }
    }

    /// The same for equal strings of one isolate. It is seeded at random, so nothing visible may depend on it.
    #[inline(always)]
    pub fn content_hash(self) -> u32 {
        self.raw.key_hash()
    }
}
