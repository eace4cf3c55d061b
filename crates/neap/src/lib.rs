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

mod app_data;
mod background;
mod bytes;
mod call;
mod channel;
pub mod chunk;
mod closure;
mod collections;
mod convert;
mod copying;
pub mod debug;
mod error;
#[cfg_attr(not(feature = "fiber"), path = "fiber/absent.rs")]
mod fiber;
mod function;
mod guard;
mod host_function;
mod local;
mod lock;
mod lua;
mod memory;
mod modules;
mod multi;
mod object;
mod options;
mod pretty;
pub mod program;
mod registry;
mod root;
mod scope;
#[cfg(feature = "serde")]
pub mod serde;
mod shell;
mod stepping;
mod string;
mod table;
mod thread;
mod userdata;
mod value;

pub use app_data::{AppDataRef, AppDataRefMut};
pub use bstr::BString;
pub use call::AsyncCall;
pub use channel::Channel;
pub use chunk::{AsChunk, Chunk, ChunkMode, CompiledChunk};
pub use closure::FunctionInfo;
pub use convert::{FromLua, IntoLua};
pub use debug::{HookTriggers, VmState};
pub use either::Either;
pub use error::{Error, ErrorContext, ExternalError, ExternalResult, Result};
pub use function::Function;
pub use local::LocalLua;
pub use lua::{Lua, WeakLua};
pub use memory::Reservation;
pub use multi::{FromLuaMulti, IntoLuaMulti, MultiValue, Variadic};
pub use neap_std::Rights;
#[cfg(feature = "tokio")]
pub use neap_std::host::workers::set_workers;
pub use neap_vm::tier::{JitReport, Warmup};
pub use neap_vm::{ClockKind, Interrupt, Limits, Preemption, Remains, Statistics, Stress, Usage};
pub use object::ObjectLike;
pub use options::{LuaOptions, Output};
pub use registry::RegistryKey;
pub use scope::Scope;
pub use string::{BorrowedBytes, BorrowedStr, String, String as LuaString};
pub use table::{Table, TablePairs, TableSequence};
pub use thread::{AsyncThread, Thread, ThreadStatus};
pub use userdata::{
    AnyUserData, Local, MetaMethod, UserData, UserDataFields, UserDataMethods, UserDataRef, UserDataRefMut,
    UserDataRegistry,
};
pub use value::{Integer, LightUserData, Nil, Number, Opaque, Value};

#[cfg(feature = "macros")]
pub use neap_macros::{FromLua, UserData, chunk, userdata_impl};

#[cfg(feature = "serde")]
pub use crate::serde::{DeserializeOptions, LuaSerdeExt, SerializableValue, SerializeOptions};

/// The main names, with `Lua` before those that could clash.
pub mod prelude {
    pub use crate::{
        AnyUserData as LuaAnyUserData, BorrowedBytes as LuaBorrowedBytes, BorrowedStr as LuaBorrowedStr,
        Channel as LuaChannel, ChunkMode as LuaChunkMode, Either as LuaEither, Error as LuaError,
        ErrorContext as LuaErrorContext, ExternalError as LuaExternalError, ExternalResult as LuaExternalResult,
        FromLua, FromLuaMulti, Function as LuaFunction, HookTriggers as LuaHookTriggers, Integer as LuaInteger,
        IntoLua, IntoLuaMulti, LightUserData as LuaLightUserData, Limits as LuaLimits, LocalLua, Lua, LuaOptions,
        MetaMethod as LuaMetaMethod, MultiValue as LuaMultiValue, Nil as LuaNil, Number as LuaNumber,
        ObjectLike as LuaObjectLike, RegistryKey as LuaRegistryKey, Result as LuaResult, Scope as LuaScope,
        String as LuaString, Table as LuaTable, Thread as LuaThread, ThreadStatus as LuaThreadStatus,
        UserData as LuaUserData, UserDataFields as LuaUserDataFields, UserDataMethods as LuaUserDataMethods,
        UserDataRef as LuaUserDataRef, UserDataRefMut as LuaUserDataRefMut, UserDataRegistry as LuaUserDataRegistry,
        Value as LuaValue, Variadic as LuaVariadic, VmState as LuaVmState, WeakLua,
    };
    #[cfg(feature = "serde")]
    pub use crate::{
        DeserializeOptions as LuaDeserializeOptions, LuaSerdeExt, SerializeOptions as LuaSerializeOptions,
    };
}

/// Runs the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
#[doc = include_str!("../../../docs/services.md")]
#[doc = include_str!("../../../docs/games.md")]
#[doc = include_str!("../../../docs/sandbox.md")]
#[doc = include_str!("../../../docs/mlua.md")]
#[doc = include_str!("../../../docs/c-modules.md")]
struct Manual;
