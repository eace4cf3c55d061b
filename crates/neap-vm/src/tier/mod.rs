//! What the machine knows of a compiler to machine code, and what such a compiler may know of the machine.
//!
//! The interpreter counts calls and back edges. A hot function's feedback is copied into a [`Snapshot`], from which
//! the [`Compiler`] makes [`Code`] that holds no isolate's address. Each isolate then installs that code with its own
//! table of links.

pub mod abi;
mod code;
mod exit;
mod feedback;
mod helpers;
mod profile;
mod report;
mod snapshot;
mod warmth;
mod waste;

pub use code::{Code, FOLLOWS_C, LinkSpec, Quality, Shared, Trampoline};
pub use profile::{Callee, Names, Profile, ShapeUse, SiteProfile};
pub use report::{JitReport, Refusal};
pub use snapshot::{Effort, Snapshot};
pub(crate) use warmth::{Warmth, cool_loop, no_trampoline};

/// What every table of links starts with.
pub const FIRST_LINKS: [LinkSpec; 2] = [LinkSpec::Owner, LinkSpec::Entry];
pub const OWNER_LINK: u32 = 0;
pub const ENTRY_LINK: u32 = 1;

pub trait Compiler: Send + Sync {
    /// Compiles on the calling thread.
    fn compile(&self, snapshot: &Snapshot) -> Result<Code, Refusal>;

    /// How many functions wait for the other thread, or are on it. More if it has no time to spare.
    fn backlog(&self) -> u32;

    /// Compiles on another thread, and gives the result to [`Shared::publish`].
    fn submit(&self, snapshot: Snapshot);
}

/// When functions are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warmup {
    /// In the background, once hot.
    Background,
    /// Before the first call, with no feedback.
    Eager,
    /// At once, after a few calls, so that short tests break its assumptions.
    Hasty,
}

#[derive(Clone)]
pub struct Jit {
    pub compiler: &'static dyn Compiler,
    pub warmup: Warmup,
    pub report: Option<JitReport>,
}

/// A built-in that compiled code may do for itself in the common cases. In those, with fewer than 16 values and no
/// growth or shifting of a table, it must charge nothing beyond its call.
#[derive(Clone, Copy, Debug)]
pub enum Intrinsic {
    Assert,
    Type,
    Select,
    GetMetatable,
    SetMetatable,
    RawGet,
    Next,
    Pairs,
    Ipairs,
    IpairsStep,
    ProtectedCall,
    Yield,
    /// `coroutine.resume`, or else what `coroutine.wrap` makes.
    Resume {
        is_wrapped: bool,
    },
    Abs,
    Ceil,
    Floor,
    Max,
    Min,
    Sqrt,
    NumberType,
    /// Given one number, it returns this function of it.
    OfFloat(extern "C" fn(f64) -> f64),
    StringByte,
    StringChar,
    StringLen,
    StringSub,
    TableInsert,
    TableRemove,
}

impl Intrinsic {
    fn is_numeric(self) -> bool {
        use Intrinsic::*;
        matches!(self, Abs | Ceil | Floor | Max | Min | Sqrt | OfFloat(_))
    }
}
