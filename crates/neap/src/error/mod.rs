//! Errors, and how they cross between Rust and Lua.

mod bounds;

use crate::guard::{Guarded, catch, postpone_panic};
use crate::shell::Entry;
use neap_vm::api::{self, Call, Event, Native};
use neap_vm::{Cause, Failure, native};
use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// With `incomplete_input`, more text might mend it.
    SyntaxError {
        message: String,
        incomplete_input: bool,
    },
    /// A Lua error, with its traceback on the lines after it.
    RuntimeError(String),
    /// Lua's memory error, with its traceback if a limit raised it.
    MemoryError(String),
    /// The call was killed for the work that it, or the isolate, had done.
    ReductionLimit {
        traceback: String,
    },
    /// The call was killed for the time that it, or the isolate, had taken.
    Timeout {
        traceback: String,
    },
    Cancelled,
    Killed,
    /// A host function failed, and no Lua code caught that.
    CallbackError {
        traceback: String,
        cause: Arc<Error>,
    },
    /// `pos` counts from 1.
    BadArgument {
        pos: usize,
        cause: Arc<Error>,
    },
    ToLuaConversionError {
        from: String,
        to: &'static str,
        message: Option<String>,
    },
    FromLuaConversionError {
        from: &'static str,
        to: String,
        message: Option<String>,
    },
    /// A function from [`Lua::create_function_mut`](crate::Lua::create_function_mut) was called from inside itself.
    RecursiveMutCallback,
    /// A function was called after its [scope](crate::Lua::scope) had ended.
    CallbackDestructed,
    CoroutineUnresumable,
    UserDataTypeMismatch,
    /// Its value has been taken.
    UserDataDestructed,
    UserDataBorrowError,
    UserDataBorrowMutError,
    /// A handle was given to an isolate other than its own.
    WrongIsolate,
    /// A [`LocalLua`](crate::LocalLua) was used on a thread other than its own.
    WrongThread,
    IsolateDropped,
    /// The isolate was used from an output sink or from the `Drop` of one of its values, or driven from one of its host
    /// functions, or a fiber of the host's is suspended inside it.
    IsolateBusy,
    SerializeError(String),
    DeserializeError(String),
    ExternalError(Arc<dyn StdError + Send + Sync>),
    /// From [`ErrorContext`].
    WithContext {
        context: String,
        cause: Arc<Error>,
    },
}

impl Error {
    /// From a host function, reaches Lua as a plain string.
    pub fn runtime(message: impl fmt::Display) -> Error {
        Error::RuntimeError(message.to_string())
    }

    /// From a host function, reaches Lua as a userdata, and comes back whole. Its `Display` cannot use the isolate then.
    pub fn external(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Error {
        Error::ExternalError(error.into().into())
    }

    /// The Rust error that this one began as.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let parse = lua.create_function(|_, text: String| text.parse::<u8>().map_err(neap::Error::external))?;
    /// let error = lua.load("return (...)('many')").call::<u8>(parse).unwrap_err();
    /// assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn downcast_ref<T: StdError + 'static>(&self) -> Option<&T> {
        self.chain().find_map(|error| error.downcast_ref())
    }

    /// Itself, and then each cause in turn.
    pub fn chain(&self) -> impl Iterator<Item = &(dyn StdError + 'static)> {
        std::iter::successors(Some(self as &(dyn StdError + 'static)), |&error| error.source())
    }

    fn is_cancellation(&self) -> bool {
        match self {
            Error::CallbackError { cause, .. } | Error::WithContext { cause, .. } => cause.is_cancellation(),
            _ => matches!(self, Error::Cancelled),
        }
    }

    #[cold]
    pub(crate) fn from_lua_type(from: &'static str, to: &str, message: Option<&str>) -> Error {
        Error::FromLuaConversionError { from, to: to.into(), message: message.map(Into::into) }
    }

    #[cold]
    pub(crate) fn no_memory() -> Error {
        Error::MemoryError(api::NO_MEMORY.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(_nesting) = bounds::Nesting::deeper() else { return formatter.write_str("...") };
        let detail = |message: &Option<String>| message.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
        match self {
            Error::SyntaxError { message, .. } => write!(formatter, "syntax error: {message}"),
            Error::RuntimeError(message) => write!(formatter, "runtime error: {message}"),
            Error::MemoryError(message) => write!(formatter, "memory error: {message}"),
            Error::ReductionLimit { traceback } => write!(formatter, "killed at the limit on reductions\n{traceback}"),
            Error::Timeout { traceback } => write!(formatter, "killed by a timeout\n{traceback}"),
            Error::Cancelled => formatter.write_str("the call was cancelled"),
            Error::Killed => formatter.write_str("the call was killed"),
            Error::CallbackError { traceback, cause } => write!(formatter, "{cause}\n{traceback}"),
            Error::BadArgument { pos, cause } => write!(formatter, "bad argument #{pos}: {cause}"),
            Error::ToLuaConversionError { from, to, message } => {
                write!(formatter, "error converting {from} to Lua {to}{}", detail(message))
            }
            Error::FromLuaConversionError { from, to, message } => {
                write!(formatter, "error converting Lua {from} to {to}{}", detail(message))
            }
            Error::RecursiveMutCallback => formatter.write_str("a mutable host function was called from inside itself"),
            Error::CallbackDestructed => formatter.write_str("the host function's scope has ended"),
            Error::WrongThread => formatter.write_str("the isolate is bound to another thread"),
            Error::CoroutineUnresumable => formatter.write_str("the coroutine cannot be resumed"),
            Error::UserDataTypeMismatch => formatter.write_str("the userdata is of another type"),
            Error::UserDataDestructed => formatter.write_str("the userdata's value has been taken"),
            Error::UserDataBorrowError => formatter.write_str("the userdata is borrowed mutably"),
            Error::UserDataBorrowMutError => formatter.write_str("the userdata is already borrowed"),
            Error::WrongIsolate => formatter.write_str("the value belongs to another isolate"),
            Error::IsolateDropped => formatter.write_str("the isolate has been dropped"),
            Error::IsolateBusy => formatter.write_str("the isolate cannot be used from here while it is running"),
            Error::SerializeError(message) => write!(formatter, "serialize error: {message}"),
            Error::DeserializeError(message) => write!(formatter, "deserialize error: {message}"),
            Error::ExternalError(error) => error.fmt(formatter),
            Error::WithContext { context, cause } => write!(formatter, "{context}: {cause}"),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Error::CallbackError { cause, .. }
            | Error::BadArgument { cause, .. }
            | Error::WithContext { cause, .. } => Some(&**cause),
            Error::ExternalError(error) => Some(&**error),
            _ => None,
        }
    }
}

macro_rules! externals {
    ($($external:ty),*) => {$(
        impl From<$external> for Error {
            fn from(error: $external) -> Error {
                Error::external(error)
            }
        }
    )*};
}

externals!(std::io::Error, std::net::AddrParseError, std::str::Utf8Error);

/// Says what was being done when an error came.
///
/// ```
/// use neap::ErrorContext;
///
/// let error = neap::Lua::new().load("error('no disk', 0)").exec().context("saving the game").unwrap_err();
/// assert!(error.to_string().starts_with("saving the game: runtime error: no disk"));
/// ```
pub trait ErrorContext: Sized {
    fn with_context<C: fmt::Display>(self, describe: impl FnOnce(&Error) -> C) -> Self;

    fn context<C: fmt::Display>(self, context: C) -> Self {
        self.with_context(|_| context)
    }
}

impl ErrorContext for Error {
    fn with_context<C: fmt::Display>(self, describe: impl FnOnce(&Error) -> C) -> Error {
        Error::WithContext { context: describe(&self).to_string(), cause: Arc::new(self) }
    }
}

impl<T> ErrorContext for Result<T> {
    fn with_context<C: fmt::Display>(self, describe: impl FnOnce(&Error) -> C) -> Result<T> {
        self.map_err(|error| error.with_context(describe))
    }
}

pub trait ExternalError {
    fn into_lua_err(self) -> Error;
}

impl<E: Into<Box<dyn StdError + Send + Sync>>> ExternalError for E {
    fn into_lua_err(self) -> Error {
        Error::external(self)
    }
}

pub trait ExternalResult<T> {
    fn into_lua_err(self) -> Result<T>;
}

impl<T, E: ExternalError> ExternalResult<T> for std::result::Result<T, E> {
    fn into_lua_err(self) -> Result<T> {
        self.map_err(E::into_lua_err)
    }
}

/// A Rust error as a Lua value.
struct Wrapped(Guarded<Error>);

/// The root of their metatable.
#[derive(Default)]
struct WrappedClass(Option<u32>);

pub(crate) fn wrap<'h>(call: &mut Call<'h>, error: Error) -> api::Value<'h> {
    static DESCRIBE: Native = native!("__tostring", |call| {
        let error = unwrap(call.get(0)).ok_or_else(|| call.type_error(0, "error"))?;
        match catch(move || error.to_string()) {
            Ok(text) => {
                let text = call.join(text.len(), [text.as_bytes()])?;
                call.ret(text)
            }
            Err(panic) => call.die(Some(panic)),
        }
    });
    let root = call.state::<WrappedClass>().0.unwrap_or_else(|| {
        let (metatable, name) = (call.table(3, 0), call.string("error"));
        metatable.register_one(call, &DESCRIBE);
        metatable.set_field(call, "__name", name);
        metatable.set_field(call, "__metatable", false);
        call.add_root(metatable.into())
    });
    call.state::<WrappedClass>().0 = Some(root);
    // This runs the host's code: its errors' `Display`, `source` and `Drop`.
    let (mut error, mut bytes) = (Some(error), 0);
    postpone_panic(|| {
        (error, bytes) = error.take().map(bounds::bounded).map_or((None, 0), |(error, bytes)| (Some(error), bytes));
    });
    let error = error.unwrap_or_else(|| Error::runtime("the host's error has panicked"));
    let wrapped = call.userdata(Wrapped(Guarded::new(error)), 0);
    wrapped.set_owned_bytes(call, bytes);
    call.set_metatable(wrapped, call.root(root).as_table());
    wrapped.into()
}

pub(crate) fn unwrap(value: api::Value<'_>) -> Option<Error> {
    let userdata = value.as_userdata()?;
    let error = userdata.borrow::<Wrapped>()?.0.clone();
    crate::copying::count(userdata.owned_bytes());
    Some(error)
}

/// Raises what a host function has returned.
#[cold]
pub(crate) fn raise(call: &mut Call<'_>, error: Error) -> api::Error {
    let value = match error {
        Error::RuntimeError(message) => call.string(message).into(),
        Error::MemoryError(_) => return call.memory_error(),
        _ if let Some(cancellation) = call.cancellation().filter(|_| error.is_cancellation()) => cancellation,
        Error::BadArgument { pos: pos @ 1.., ref cause } => match &**cause {
            Error::FromLuaConversionError { to, message: None, .. } => return call.type_error(pos - 1, to),
            Error::FromLuaConversionError { message: Some(text), .. } => return call.argument_error(pos - 1, text),
            _ => wrap(call, error),
        },
        _ => wrap(call, error),
    };
    call.raise(value)
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Entry<'_> {
    /// For a call that has failed, whose error is on top of the transfer stack.
    #[cold]
    pub(crate) fn explain(self, failure: Failure) -> Error {
        let (index, traceback) = (self.top() - 1, text(&failure.traceback));
        let with_traceback = |text: String| if traceback.is_empty() { text } else { format!("{text}\n{traceback}") };
        match failure.cause {
            Cause::Reductions => Error::ReductionLimit { traceback },
            Cause::Timeout => Error::Timeout { traceback },
            Cause::Memory => Error::MemoryError(with_traceback(text(&failure.message))),
            Cause::Cancelled => Error::Cancelled,
            Cause::Killed => Error::Killed,
            _ if let Some(error) = self.with(|call| crate::chunk::syntax_error_in(call.transferred(index))) => error,
            _ => match self.with(|call| unwrap(call.transferred(index))) {
                Some(cause) => Error::CallbackError { traceback, cause: Arc::new(cause) },
                None => Error::RuntimeError(with_traceback(self.describe(index).unwrap_or(text(&failure.message)))),
            },
        }
    }

    /// What an error's `__tostring` gives. It runs under the limits, and its own error is not described in turn.
    fn describe(self, index: usize) -> Option<String> {
        let first = self.top();
        self.with(|call| {
            let error = call.transferred(index);
            let handler = Some(call.metamethod(error, Event::ToString)).filter(|handler| !handler.is_nil())?;
            [handler, error].into_iter().for_each(|value| call.transfer(value));
            Some(())
        })?;
        self.call_unexplained(first, None).ok()?;
        self.with(|call| call.transferred(first).as_string().map(|string| text(string.bytes())))
    }
}
