//! Where support for C modules plugs in, and the parts of the library that it uses.

pub use crate::io::{descriptor_of, outcome::explain};
use neap_vm::api::{Call, Value};

/// Why a library gave no function.
pub enum LoadFailure {
    /// The isolate has no [`Loader`].
    Absent,
    Open(Vec<u8>),
    /// The library does not have that function.
    Init(Vec<u8>),
}

/// What to take from a library.
pub struct Wanted<'w> {
    pub path: &'w [u8],
    /// `*` asks for no function, and makes the library's names global.
    pub symbol: &'w [u8],
    /// The name that the library rule knows its functions by.
    pub module: &'w [u8],
}

pub type Load = for<'h> fn(&mut Call<'h>, Wanted<'_>) -> Result<Value<'h>, LoadFailure>;

/// Isolate state. With none, which is the default, or with any right withheld, no C is ever loaded.
#[derive(Default)]
pub struct Loader(pub Option<Load>);

pub(crate) fn load<'h>(call: &mut Call<'h>, wanted: Wanted<'_>) -> Result<Value<'h>, LoadFailure> {
    // Native code can do whatever any right would allow.
    let is_trusted = crate::rights::has(call, crate::rights::Rights::all());
    let load = call.state::<Loader>().0.filter(|_| is_trusted).ok_or(LoadFailure::Absent)?;
    #[cfg(feature = "net")]
    crate::isolate::ask_for_thread(call);
    load(call, wanted)
}

impl LoadFailure {
    pub(crate) fn message(&self) -> &[u8] {
        match self {
            LoadFailure::Absent => b"C modules are not enabled",
            LoadFailure::Open(message) | LoadFailure::Init(message) => message,
        }
    }
}
