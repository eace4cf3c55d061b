//! Any Lua value.

use crate::root::Root;
use crate::shell::Entry;
use crate::{AnyUserData, Error, Function, Lua, Result, String, Table, Thread, error};
use neap_vm::api::{self, Call, NumberText, Type};
use std::ffi::c_void;

pub type Integer = i64;
pub type Number = f64;

pub use Value::Nil;

/// Objects are handles, which keep them from the collector but do not keep their isolate alive.
///
/// `{:#?}` shows a value as Lua would write it, with up to about 1 MiB of a table's contents.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Boolean(bool),
    Integer(Integer),
    Number(Number),
    LightUserData(LightUserData),
    String(String),
    Table(Table),
    Function(Function),
    Thread(Thread),
    UserData(AnyUserData),
    /// What a host function has failed with.
    Error(Box<Error>),
    /// A task or a channel.
    Other(Opaque),
}

/// An address, which neap never follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LightUserData(pub *mut c_void);

// SAFETY: it is only a number here.
unsafe impl Send for LightUserData {}
// SAFETY: as above.
unsafe impl Sync for LightUserData {}

/// A value that Rust can only hold and give back.
#[derive(Clone, Debug, PartialEq)]
pub struct Opaque(pub(crate) Root);

macro_rules! accessors {
    ($($variant:ident $is:ident $as:ident $target:ty,)*) => {$(
        pub fn $is(&self) -> bool {
            matches!(self, Value::$variant(_))
        }

        pub fn $as(&self) -> Option<&$target> {
            if let Value::$variant(handle) = self { Some(handle) } else { None }
        }
    )*};
}

macro_rules! integers {
    ($($as:ident $integer:ty),*) => {$(
        pub fn $as(&self) -> Option<$integer> {
            self.as_integer()?.try_into().ok()
        }
    )*};
}

impl Value {
    /// The light userdata that stands for serde's `None` and JSON's null.
    pub const NULL: Value = Value::LightUserData(LightUserData(std::ptr::null_mut()));

    integers!(as_i32 i32, as_u32 u32, as_u64 u64, as_isize isize, as_usize usize);

    accessors! {
        String is_string as_string String,
        Table is_table as_table Table,
        Function is_function as_function Function,
        Thread is_thread as_thread Thread,
        UserData is_userdata as_userdata AnyUserData,
        Error is_error as_error Error,
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Nil)
    }

    pub fn is_null(&self) -> bool {
        *self == Value::NULL
    }

    pub fn is_boolean(&self) -> bool {
        self.as_boolean().is_some()
    }

    pub fn is_integer(&self) -> bool {
        self.as_integer().is_some()
    }

    /// Only for a float.
    pub fn is_number(&self) -> bool {
        self.as_number().is_some()
    }

    pub fn is_light_userdata(&self) -> bool {
        self.as_light_userdata().is_some()
    }

    pub fn as_light_userdata(&self) -> Option<LightUserData> {
        if let Value::LightUserData(address) = self { Some(*address) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_integer()
    }

    pub fn as_f32(&self) -> Option<f32> {
        self.as_number().map(|float| float as f32)
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()
    }

    /// What `%p` shows, or null. It tells objects apart while they live.
    pub fn to_pointer(&self) -> *const c_void {
        let of_object = std::ptr::without_provenance(self.root().map_or(0, |root| root.address));
        self.as_light_userdata().map_or(of_object, |address| address.0)
    }

    /// `==`, so it may run a metamethod.
    pub fn equals(&self, other: &Value) -> Result<bool> {
        static EQUALS: api::Native = neap_vm::native!("", |call| {
            call.equals(call.get(0), call.get(1)).and_then(|access| crate::table::finish(call, access))
        })
        .hidden();
        match self.root().filter(|_| self != other) {
            Some(root) => root.lua.enter(|entry| entry.call_native(&EQUALS, (self, other))),
            None => Ok(self == other),
        }
    }

    pub fn as_boolean(&self) -> Option<bool> {
        if let Value::Boolean(truth) = self { Some(*truth) } else { None }
    }

    pub fn as_integer(&self) -> Option<Integer> {
        if let Value::Integer(integer) = self { Some(*integer) } else { None }
    }

    pub fn as_number(&self) -> Option<Number> {
        if let Value::Number(number) = self { Some(*number) } else { None }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Nil => "nil",
            Value::Boolean(_) => "boolean",
            Value::Integer(_) => "integer",
            Value::Number(_) => "number",
            Value::LightUserData(_) => "lightuserdata",
            Value::String(_) => "string",
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            Value::Thread(_) => "thread",
            Value::UserData(_) | Value::Other(_) => "userdata",
            Value::Error(_) => "error",
        }
    }

    /// What `tostring` gives, so it may run a metamethod.
    pub fn to_string(&self) -> Result<std::string::String> {
        Ok(match self {
            Value::Boolean(truth) => truth.to_string(),
            Value::Integer(integer) => integer.to_string(),
            Value::Number(float) => error::text(NumberText::new(api::Number::Float(*float)).as_bytes()),
            Value::Error(error) => error.to_string(),
            Value::LightUserData(address) if address.0.is_null() => "null".into(),
            Value::LightUserData(address) => format!("userdata: {:p}", address.0),
            _ => match self.root() {
                Some(root) => {
                    root.lua.enter(|entry| entry.call_native::<String>(&neap_std::TO_STRING, self))?.to_string_lossy()
                }
                None => "nil".into(),
            },
        })
    }

    pub(crate) fn root(&self) -> Option<&Root> {
        match self {
            Value::String(String(root))
            | Value::Table(Table(root))
            | Value::Function(Function(root))
            | Value::Thread(Thread(root))
            | Value::UserData(AnyUserData(root))
            | Value::Other(Opaque(root)) => Some(root),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn adopt<'h>(lua: &Lua, call: &mut Call<'h>, value: api::Value<'h>) -> Value {
        match value.as_number() {
            Some(api::Number::Integer(integer)) => return Value::Integer(integer),
            Some(api::Number::Float(float)) => return Value::Number(float),
            None => {}
        }
        if let Some(address) = value.as_light_userdata() {
            return Value::LightUserData(LightUserData(std::ptr::with_exposed_provenance_mut(address)));
        }
        let mut root = || Root::new(lua, call, value);
        match value.type_of() {
            Type::Nil | Type::Number => Nil,
            Type::Boolean => Value::Boolean(value.is_truthy()),
            Type::String => Value::String(String(root())),
            Type::Table => Value::Table(Table(root())),
            Type::Function => Value::Function(Function(root())),
            Type::Thread => Value::Thread(Thread(root())),
            Type::Userdata => match error::unwrap(value) {
                Some(error) => Value::Error(Box::new(error)),
                None if value.as_userdata().is_some() => Value::UserData(AnyUserData(root())),
                None => Value::Other(Opaque(root())),
            },
        }
    }

    /// The one at this place in the transfer stack, or nil.
    #[inline]
    pub(crate) fn at(entry: Entry<'_>, index: Option<usize>) -> Value {
        index.map_or(Nil, |index| entry.with(|call| Value::adopt(entry.lua, call, call.transferred(index))))
    }

    #[inline]
    pub(crate) fn push_ref(&self, entry: Entry<'_>) -> Result<()> {
        if let Some(root) = self.root() {
            return root.push_onto(entry);
        }
        entry.with(|call| {
            let value = match self {
                Value::Boolean(truth) => (*truth).into(),
                Value::Integer(integer) => (*integer).into(),
                Value::Number(float) => (*float).into(),
                Value::LightUserData(address) => api::Value::light_userdata(address.0.expose_provenance()),
                Value::Error(error) => error::wrap(call, Error::clone(error)),
                _ => api::Value::NIL,
            };
            call.transfer(value);
        });
        Ok(())
    }
}

macro_rules! pointers {
    ($($handle:ty),*) => {$(
        impl $handle {
            /// See [`Value::to_pointer`].
            pub fn to_pointer(&self) -> *const c_void {
                std::ptr::without_provenance(self.0.address)
            }
        }
    )*};
}

pointers!(String, Table, Function, Thread, AnyUserData);

/// As `rawequal`.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let number = |value: &Value| match *value {
            Value::Integer(integer) => Some(api::Number::Integer(integer)),
            Value::Number(float) => Some(api::Number::Float(float)),
            _ => None,
        };
        match (self, other) {
            (Nil, Nil) => true,
            (Value::Boolean(a), Value::Boolean(b)) => a == b,
            (Value::LightUserData(a), Value::LightUserData(b)) => a == b,
            (Value::String(a), Value::String(b)) => a == b,
            _ => match (number(self), number(other)) {
                (Some(a), Some(b)) => neap_vm::compiler::number::equal(a, b),
                _ => self.root().is_some() && self.root() == other.root(),
            },
        }
    }
}
