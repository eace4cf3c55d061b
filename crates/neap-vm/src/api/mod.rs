//! What built-ins are written against. It needs no `unsafe`, but for a few functions that only `neap` and `neap-capi` use.
//!
//! A built-in is a `fn(&mut Call<'_>) -> Result<Flow>`. Its frame starts with its arguments, and it pushes its results.
//!
//! A1. A [`Value<'h>`] is valid until the built-in returns, because nothing is collected before then. The lifetime
//!     keeps it from being stored. What must outlast a call or a pause goes in the frame.
//! A2. A built-in that calls Lua code or pauses does so as its last act, with a continuation, or is a [`Machine`].
//! A3. What a built-in charges depends only on its arguments: never on where it paused, or on the collector.
//! A4. Memory safety also rests on four things that no type checks. Bytecode is as the compiler or its verifier left
//!     it. [`Native::known_as`] is true. An [`Activation`] or a [`Variable`] is not used after a call. A
//!     [`Console`](crate::Console)'s functions neither run nor collect the isolate. So programs use `neap`, which
//!     exposes none of this.

mod arguments;
mod call;
mod channel;
mod exit;
mod foreign;
mod host;
mod inspect;
mod machine;
mod objects;
mod operators;
mod runtime;
mod travel;
mod value;
mod words;

pub use crate::draft::Draft;
pub use crate::error::NO_MEMORY;
pub use crate::format::NumberText;
pub use crate::function::Native;
pub use crate::hook::HookEvents;
pub use crate::meta::Event;
pub use crate::meter::BYTES_PER_REDUCTION;
pub use crate::scheduler::{Finish, Postage, Tie};
pub use crate::string::MAX_STRING;
pub use crate::thread::Status;
pub use crate::tier::Intrinsic;
pub use crate::trap::Collection;
pub use call::{Call, Continuation, Flow, MAX_VALUES};
pub use channel::Channel;
pub use foreign::{Foreign, Stage};
pub(crate) use host::Host;
pub use host::{Library, SharedChunk};
pub use inspect::{Activation, Thread, Variable};
pub use machine::{Machine, Step};
pub use neap_compiler::number::Number;
pub use objects::{Table, Userdata};
pub use operators::Access;
pub use travel::Prototype;
pub use value::{Str, Type, Value};
pub(crate) use words::WORDS;

#[doc(hidden)]
pub use crate::{frame::Outcome, value::Slot as Base};

/// An error has been raised, and the built-in must return this. The isolate holds the error's value.
#[derive(Debug)]
#[must_use]
pub struct Error(());

pub type Result<T> = std::result::Result<T, Error>;

/// Makes a [`Native`] from its full name and its function:
///
/// ```
/// use neap_vm::api::{Call, Flow, Native, Result};
///
/// fn double(call: &mut Call<'_>) -> Result<Flow> {
///     let number = call.check_float(0)?;
///     call.ret(2.0 * number)
/// }
/// static DOUBLE: Native = neap_vm::native!("maths.double", double);
/// ```
#[macro_export]
macro_rules! native {
    ($name:expr, $function:expr) => {{
        extern "C" fn entry(vm: &mut $crate::Vm, base: $crate::api::Base, count: usize) -> $crate::api::Outcome {
            $crate::api::Call::enter(vm, base, count, $function)
        }
        $crate::api::Native::new($name, entry)
    }};
}
