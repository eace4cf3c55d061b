//! Any Lua value.

use crate::root::Root;
use crate::shell::Entry;
use crate::{AnyUserData, Error, Function, Lua, Result, String, Table, Thread, error};
use neap_vm::api::{self, Call, NumberText, Type};

pub type Integer = i64;
pub type Number = f64;

pub use Value::Nil;

/// Objects are handles, which keep them from the collector but do not keep their isolate alive.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Nil,
    Boolean(bool),
    Integer(Integer),
    Number(Number),
    String(String),
    Table(Table),
    Function(Function),
    Thread(Thread),
    UserData(AnyUserData),
    /// What a host function has failed with.
    Error(Box<Error>),
    /// A task, a channel or a light userdata.
    Other(Opaque),
}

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

impl Value {
    accessors! {
        String is_string as_string String,
        Table is_table as_table Table,
        Function is_function as_function Function,
        Thread is_thread as_thread Thread,
        UserData is_userdata as_userdata AnyUserData,
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Nil)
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
        static DISPLAY: api::Native = neap_vm::native!("tostring", |call| {
            match neap_std::text::to_display(call, call.get(0))? {
                api::Access::Done(text) => call.ret(text),
                api::Access::Call(at) => call.call_then(at, |call| {
                    let text = neap_std::text::take_display(call)?;
                    call.ret(text)
                }),
            }
        });
        Ok(match self {
            Value::Boolean(truth) => truth.to_string(),
            Value::Integer(integer) => integer.to_string(),
            Value::Number(float) => error::text(NumberText::new(api::Number::Float(*float)).as_bytes()),
            Value::Error(error) => error.to_string(),
            _ => match self.root() {
                Some(root) => root.lua.enter(|entry| entry.call_native::<String>(&DISPLAY, self))?.to_string_lossy(),
                None => "nil".into(),
            },
        })
    }

    fn root(&self) -> Option<&Root> {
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
            return root.push(entry);
        }
        entry.with(|call| {
            let value = match self {
                Value::Boolean(truth) => (*truth).into(),
                Value::Integer(integer) => (*integer).into(),
                Value::Number(float) => (*float).into(),
                Value::Error(error) => error::wrap(call, Error::clone(error)),
                _ => api::Value::NIL,
            };
            call.transfer(value);
        });
        Ok(())
    }
}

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
            (Value::String(a), Value::String(b)) => a == b,
            _ => match (number(self), number(other)) {
                (Some(a), Some(b)) => neap_vm::compiler::number::equal(a, b),
                _ => self.root().is_some() && self.root() == other.root(),
            },
        }
    }
}
