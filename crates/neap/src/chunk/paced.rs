//! Compiles a long source as the first part of a call, so that the call's limits and pauses apply to that too.
//!
//! ```text
//! the frame: | request | source | name | environment | the chunk's arguments |
//! ```

use super::{CompiledChunk, EXPRESSION_PREFIX, Purpose, syntax_error};
use crate::root::Root;
use crate::shell::Entry;
use crate::{AnyUserData, Error, IntoLuaMulti, Lua, MultiValue, Result, Table};
use neap_std::chunk::{Loaded, STEP_BYTES, compile_then};
use neap_vm::api::{self, Call, Flow, Library, Native};
use neap_vm::native;
use std::cell::RefMut;

const REQUEST: usize = 0;
const SOURCE: usize = 1;
const NAME: usize = 2;
const ENVIRONMENT: usize = 3;
const FIRST_ARGUMENT: usize = 4;

struct Request {
    purpose: Purpose,
    library: Library,
    /// Bytes at the start of the source that are left out, once it has proved to be no expression.
    skipped: usize,
}

/// The call's error when the source is bad. No script can see it.
struct Rejection(Vec<u8>);

/// The start of the frame.
pub struct Paced((AnyUserData, crate::String, String, Option<Table>));

static LOAD: Native = native!("", compile).hidden();

impl Paced {
    pub fn new(
        lua: &Lua,
        source: &[u8],
        name: String,
        environment: Option<Table>,
        library: Library,
        purpose: Purpose,
    ) -> Result<Paced> {
        let limit = lua.with_vm(|vm| vm.memory_limit())?;
        if source.len() > limit {
            let message = format!("not enough memory: a source of {} bytes, with a limit of {limit}", source.len());
            return Err(Error::MemoryError(message));
        }
        let purpose = if purpose == Purpose::Evaluate && !may_be_expression(source) { Purpose::Call } else { purpose };
        let prefix = if purpose == Purpose::Evaluate { EXPRESSION_PREFIX } else { b"" };
        let source = lua.create_string([prefix, source].concat())?;
        let request = lua.with(|call| {
            let request = call.userdata(Request { purpose, library, skipped: 0 }, 0);
            AnyUserData(Root::new(lua, call, request))
        })?;
        Ok(Paced((request, source, name, environment)))
    }

    /// Leaves all of a call but the chunk's arguments on the transfer stack, and gives the place.
    pub fn push_onto(self, entry: Entry<'_>) -> Result<usize> {
        let first = entry.top();
        entry.with(|call| call.transfer(&LOAD));
        self.0.push_all(entry).map(|()| first)
    }

    pub fn plan(self, lua: &Lua, arguments: impl IntoLuaMulti) -> Result<MultiValue> {
        let (request, source, name, environment) = self.0;
        (lua.native(&LOAD)?, request, source, name, environment, arguments).into_lua_multi(lua)
    }
}

/// A compilation that fails is charged for the whole source, so this spares most statements the first try.
fn may_be_expression(source: &[u8]) -> bool {
    let end = source[..STEP_BYTES].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
    let start = neap_vm::compiler::compile(&[EXPRESSION_PREFIX, &source[..end]].concat(), b"");
    start.err().is_none_or(|error| error.message.ends_with(b"<eof>"))
}

fn request<'h>(call: &Call<'h>) -> RefMut<'h, Request> {
    call.get(REQUEST).as_userdata().and_then(|request| request.borrow()).expect("no script can reach a hidden frame")
}

fn compile(call: &mut Call<'_>) -> api::Result<Flow> {
    let [source, name] = [SOURCE, NAME].map(|index| call.get(index).as_string().map_or(&[][..], api::Str::bytes));
    let skipped = request(call).skipped;
    compile_then(call, &source[skipped..], name, finish)
}

fn finish(call: &mut Call<'_>, loaded: Loaded) -> api::Result<Flow> {
    let mut request = request(call);
    let code = match loaded {
        Ok(code) => code,
        Err(_) if request.purpose == Purpose::Evaluate => {
            (request.purpose, request.skipped) = (Purpose::Call, EXPRESSION_PREFIX.len());
            drop(request);
            return compile(call);
        }
        Err(message) => {
            let rejection = call.userdata(Rejection(message), 0);
            return Err(call.raise(rejection));
        }
    };
    let function = CompiledChunk::of(code).instantiate(call, call.get(ENVIRONMENT), &request.library);
    if request.purpose == Purpose::Keep {
        return call.ret(function);
    }
    drop(request);
    call.set(SOURCE, api::Value::NIL);
    let arguments = FIRST_ARGUMENT..call.len();
    let at = call.prepare_call(function);
    if !call.reserve(arguments.len()) {
        return Err(call.error("too many arguments"));
    }
    arguments.for_each(|index| call.push(call.get(index)));
    call.call_then(at, Call::return_results)
}

/// What a call's error stands for, if its chunk did not compile.
pub fn syntax_error_in(error: api::Value<'_>) -> Option<Error> {
    error.as_userdata()?.borrow::<Rejection>().map(|rejection| syntax_error(&rejection.0))
}
