//! Lua 5.4 for Rust programs that run scripts which they did not write. The names are [mlua](https://docs.rs/mlua)'s.
//!
//! A [`Lua`] is one isolate, and starts as a sandbox. [`Limits`] end a script wherever it is, and a call's future
//! returns `Pending` after a bounded amount of work, whatever the script does.
//!
//! ```
//! use neap::{Error, Limits, Lua};
//!
//! let lua = Lua::new();
//! lua.set_call_limits(Limits::new().reductions(100_000).memory(1 << 20))?;
//! lua.globals().set("double", lua.create_function(|_, n: i64| Ok(2 * n))?)?;
//!
//! let endless = lua.load("while true do pcall(double, 1) end").exec();
//! assert!(matches!(endless, Err(Error::ReductionLimit { .. })));
//! assert_eq!(lua.load("double(21)").eval::<i64>()?, 42);
//! # Ok::<(), Error>(())
//! ```

mod background;
mod call;
mod channel;
mod chunk;
mod convert;
mod error;
#[cfg_attr(not(feature = "fiber"), path = "fiber/absent.rs")]
mod fiber;
mod function;
mod guard;
mod host_function;
mod local;
mod lock;
mod lua;
mod multi;
mod options;
pub mod program;
mod root;
#[cfg(feature = "serde")]
mod serde;
mod shell;
mod stepping;
mod string;
mod table;
mod thread;
mod userdata;
mod value;

pub use call::AsyncCall;
pub use channel::Channel;
pub use chunk::{AsChunk, Chunk, CompiledChunk};
pub use convert::{FromLua, IntoLua};
pub use error::{Error, ExternalError, ExternalResult, Result};
pub use function::Function;
pub use local::LocalLua;
pub use lua::Lua;
pub use multi::{FromLuaMulti, IntoLuaMulti, MultiValue, Variadic};
pub use neap_std::Rights;
#[cfg(feature = "tokio")]
pub use neap_std::host::workers::set_workers;
pub use neap_vm::tier::Warmup;
pub use neap_vm::{ClockKind, Interrupt, Limits, Preemption, Statistics, Stress};
pub use options::{LuaOptions, Output};
pub use string::{BorrowedBytes, BorrowedStr, String};
pub use table::{Table, TablePairs, TableSequence};
pub use thread::{Thread, ThreadStatus};
pub use userdata::{AnyUserData, MetaMethod, UserData, UserDataFields, UserDataMethods, UserDataRef, UserDataRefMut};
pub use value::{Integer, Nil, Number, Opaque, Value};

#[cfg(feature = "serde")]
pub use crate::serde::LuaSerdeExt;

/// The main names, with `Lua` before those that could clash.
pub mod prelude {
    #[cfg(feature = "serde")]
    pub use crate::LuaSerdeExt;
    pub use crate::{
        AnyUserData as LuaAnyUserData, Error as LuaError, ExternalError as LuaExternalError,
        ExternalResult as LuaExternalResult, FromLua, FromLuaMulti, Function as LuaFunction, IntoLua, IntoLuaMulti,
        Limits as LuaLimits, Lua, LuaOptions, MetaMethod as LuaMetaMethod, MultiValue as LuaMultiValue, Nil as LuaNil,
        Result as LuaResult, String as LuaString, Table as LuaTable, Thread as LuaThread, UserData as LuaUserData,
        UserDataFields as LuaUserDataFields, UserDataMethods as LuaUserDataMethods, UserDataRef as LuaUserDataRef,
        UserDataRefMut as LuaUserDataRefMut, Value as LuaValue, Variadic as LuaVariadic,
    };
}
