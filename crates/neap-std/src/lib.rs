//! Lua's standard library, written against the machine's safe interface.

mod base;
pub mod chunk;
pub mod console;
mod debug;
pub mod foreign;
pub mod host;
mod io;
#[cfg(feature = "net")]
pub mod isolate;
mod job;
mod math;
mod needs;
#[cfg(feature = "net")]
mod net;
mod os;
mod output;
mod package;
mod position;
mod registry;
mod rights;
mod signal;
mod string;
mod table;
pub mod text;
mod utf8;

pub use base::{COLLECT_GARBAGE, TO_STRING};
pub use needs::Needs;
pub use package::set_host_searcher;
pub use registry::{MAIN_THREAD_KEY, public_registry};
pub use rights::{Granted, Rights};

use neap_vm::Commons;
use neap_vm::api::{Call, Table};
use std::sync::LazyLock;

/// The type name of what joining an isolate raises at a limit. It has a field `traceback`, which may be empty.
pub const LIMIT_ERROR: &str = "isolate error";

type Opener = for<'h> fn(&mut Call<'h>) -> Table<'h>;

/// neap's own modules. They are not globals: `require` makes each on first use.
const ON_DEMAND: &[(&str, Opener)] = &[
    ("neap.task", neap_vm::builtins::open_tasks),
    ("neap.signal", signal::open),
    #[cfg(feature = "net")]
    ("neap.net", net::open),
    #[cfg(feature = "net")]
    ("neap.isolate", isolate::open),
];

fn opener_of(call: &mut Call<'_>, name: &[u8]) -> Option<Opener> {
    let (name, open) = ON_DEMAND.iter().find(|(known, _)| known.as_bytes() == name)?;
    rights::has(call, rights::needed_for_module(name)).then_some(*open)
}

const MODULES: [(&str, Opener); 10] = [
    ("_G", base::open),
    ("package", package::open),
    ("coroutine", coroutine),
    ("table", table::open),
    ("io", io::open),
    ("os", os::open),
    ("string", string::open),
    ("math", math::open),
    ("utf8", utf8::open),
    ("debug", debug::open),
];

/// Puts every standard module in the globals and in `package.loaded`.
pub fn open(call: &mut Call<'_>) {
    Needs::ALL.provide(call);
}

/// The globals that hold the standard modules.
pub fn module_names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(name, _)| *name)
}

/// The standard library's names and shapes, for [`neap_vm::Options`].
pub fn commons() -> &'static Commons {
    static COMMONS: LazyLock<Commons> = LazyLock::new(|| Commons::of(open));
    &COMMONS
}

fn coroutine<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table_of(&neap_vm::builtins::COROUTINE, 0)
}
