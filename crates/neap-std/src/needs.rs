//! Makes each standard module only once some code could see it, so that a new isolate costs little.
//!
//! A chunk that uses its environment only for names written in its text can reach just the modules that it names.
//! Anything that leads to the environment as a whole, or to further code, needs them all.

use crate::{MODULES, module_names};
use neap_compiler::bytecode::Op;
use neap_compiler::{Capture, Constant, Function};
use neap_vm::api::Call;

/// A set of standard modules, by their places in [`MODULES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs(u16);

/// Room in the table of globals for the host's and the script's own.
const HOST_GLOBALS: usize = 4;

/// Those that the isolate has.
#[derive(Default)]
struct Provided(Needs);

impl std::ops::BitOrAssign for Needs {
    fn bitor_assign(&mut self, other: Needs) {
        self.0 |= other.0;
    }
}

impl Needs {
    pub const ALL: Needs = Needs(u16::MAX);
    /// Only the order of the globals, and `package.loaded._G`, by which tracebacks name global functions.
    const GLOBALS: Needs = Needs(1 << 15);

    pub(crate) fn module(name: &[u8]) -> Option<Needs> {
        MODULES.iter().position(|(module, _)| module.as_bytes() == name).map(|place| Needs(1 << place))
    }

    /// Its metatable serves any string that is indexed or used as a number.
    fn string() -> Needs {
        Needs::module(b"string").unwrap_or(Needs::ALL)
    }

    /// For reading or writing one global.
    pub fn of_global(name: &[u8]) -> Needs {
        let module = match name {
            b"_G" | b"debug" | b"dofile" | b"load" | b"loadfile" | b"package" | b"require" => return Needs::ALL,
            _ if crate::base::names().any(|own| own.as_bytes() == name) => Needs::module(b"_G"),
            _ => Needs::module(name),
        };
        // A built-in may index a string, or give its metatable.
        Needs(Needs::GLOBALS.0 | module.map_or(0, |module| module.0 | Needs::string().0))
    }

    pub fn of_chunk(main: &Function) -> Needs {
        Needs::of_function(main, Some(0))
    }

    /// `environment` is the upvalue that holds the globals.
    pub fn of_function(main: &Function, environment: Option<u8>) -> Needs {
        let (mut needs, mut functions, string) = (0, Vec::new(), Needs::string().0);
        let mut next = Some((main, environment));
        while let Some((function, environment)) = next {
            for instruction in &function.code {
                let is_on_environment = Some(instruction.b) == environment;
                needs |= match (instruction.op, function.constants.get(instruction.k as usize)) {
                    (Op::GetGlobal | Op::SetGlobal, Some(Constant::String(name))) if is_on_environment => {
                        Needs::of_global(name).0
                    }
                    (Op::GetUpvalue | Op::SetUpvalue, _) if is_on_environment => return Needs::ALL,
                    (Op::GetGlobal | Op::GetField | Op::GetItem | Op::GetIndex | Op::GetMethod, _) => string,
                    (op, _) if op.arithmetic().is_some() || matches!(op, Op::Negate | Op::BitNot) => string,
                    _ => 0,
                };
            }
            for child in &function.children {
                let is_environment = |from| environment.is_some_and(|index| from == Capture::Upvalue(index));
                let mut places = (0..=u8::MAX).zip(&child.upvalues).filter(|(_, own)| is_environment(own.from));
                functions.push((&**child, places.next().map(|(place, _)| place)));
                // Only a hand-made binary chunk captures it twice.
                if places.next().is_some() {
                    return Needs::ALL;
                }
            }
            next = functions.pop();
        }
        Needs(needs)
    }

    /// Puts those that are missing in the globals and in `package.loaded`.
    #[inline]
    pub fn provide(self, call: &mut Call<'_>) {
        let provided = &mut call.state::<Provided>().0.0;
        let missing = self.0 & !*provided;
        *provided |= missing;
        if missing != 0 {
            Needs(missing).make(call);
        }
    }

    fn make(self, call: &mut Call<'_>) {
        if self.0 & Needs::GLOBALS.0 != 0 {
            call.globals().reserve_names(
                call,
                crate::base::names().chain(["require"]).chain(module_names()),
                HOST_GLOBALS,
            );
            call.loaded().reserve_names(call, module_names(), 0);
            call.loaded().set_field(call, "_G", call.globals());
        }
        for (_, &(name, open)) in MODULES.iter().enumerate().filter(|(place, _)| self.0 & 1 << place != 0) {
            let module = open(call);
            crate::rights::restrict(call, name, module);
            call.globals().set_field(call, name, module);
            call.loaded().set_field(call, name, module);
            if matches!(name, "_G" | "io") {
                crate::console::connect(call);
            } else if name == "package" {
                crate::package::add_host_searcher(call);
            }
        }
    }
}
