//! From source text to functions.

mod paced;
mod source;

pub use source::AsChunk;
#[doc(hidden)]
pub use source::Capturing;

pub(crate) use paced::syntax_error_in;

use crate::error::text;
use crate::shell::Entry;
use crate::{AsyncCall, Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MultiValue, Result, Table};
use neap_std::chunk::{BINARY_MARK, STEP_BYTES, skip_preamble};
use neap_std::{Granted, Needs, Rights};
use neap_vm::api::{self, Call, Library, SharedChunk};
use neap_vm::compiler;
use paced::Paced;
use source::Source;
use std::borrow::Cow;
use std::panic::Location;
use std::sync::Arc;

/// Source that has been compiled once, for any number of isolates on any threads. They share its machine code, and all
/// their calls count towards making that, so even isolates that live for one request come to run at full speed.
///
/// ```
/// let chunk = neap::CompiledChunk::new("=square", "local n = ... return n * n")?;
/// std::thread::scope(|scope| {
///     for n in 1..3 {
///         let chunk = &chunk;
///         scope.spawn(move || assert_eq!(neap::Lua::new().load(chunk).call::<i64>(n).unwrap(), n * n));
///     }
/// });
/// # Ok::<(), neap::Error>(())
/// ```
#[derive(Clone)]
pub struct CompiledChunk {
    pub(crate) shared: SharedChunk,
    needs: Needs,
}

impl std::fmt::Debug for CompiledChunk {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("CompiledChunk").finish_non_exhaustive()
    }
}

impl CompiledChunk {
    /// As with `load`, messages show a name that starts with `=` or `@` as it is. This is under no limit, so take a
    /// stranger's source through [`Lua::load`] and [`Function::to_compiled`].
    pub fn new(name: &str, source: impl AsRef<[u8]>) -> Result<CompiledChunk> {
        let code = compiler::compile(source.as_ref(), name.as_bytes());
        code.map(CompiledChunk::of).map_err(|error| syntax_error(&error.message))
    }

    fn of(code: Arc<compiler::Function>) -> CompiledChunk {
        CompiledChunk { needs: Needs::of_chunk(&code), shared: SharedChunk::new(code) }
    }

    /// An `environment` that is no table stands for the globals.
    fn instantiate<'h>(&self, call: &mut Call<'h>, environment: api::Value<'h>, library: &Library) -> api::Value<'h> {
        self.needs.provide(call);
        let environment = environment.as_table().unwrap_or(call.globals());
        call.load_shared(&self.shared, environment.into(), library)
    }
}

fn syntax_error(message: &[u8]) -> Error {
    Error::SyntaxError { incomplete_input: message.ends_with(b"<eof>"), message: text(message) }
}

impl Function {
    /// A binary chunk, as from `string.dump`, which only this version of neap loads. It is empty for a built-in or a
    /// host function.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let bytes = lua.load("return 6 * 7").into_function()?.dump(true);
    /// assert_eq!(lua.load(bytes).set_mode(neap::ChunkMode::Binary).eval::<i64>()?, 42);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn dump(&self, strip: bool) -> Vec<u8> {
        self.code().map(|code| compiler::dump(&code, strip)).unwrap_or_default()
    }

    /// The code of a whole chunk, for other isolates. `None` for any other function.
    pub fn to_compiled(&self) -> Option<CompiledChunk> {
        self.code().filter(|code| code.first_line == 0).map(CompiledChunk::of)
    }

    pub(crate) fn code(&self) -> Option<Arc<compiler::Function>> {
        self.0.with(|call, function| call.shared_code_of(function)).ok().flatten()
    }
}

/// The kind of source that a [`Chunk`] accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkMode {
    Text,
    /// From [`Function::dump`] or `string.dump`.
    Binary,
}

/// Code that is about to be loaded.
///
/// A source of over 2 KiB is compiled inside the call that runs it, as by a script's own `load`: it spends that call's
/// limits, a reduction for each byte, and an async call pauses meanwhile. A shorter one is compiled at once, for free.
#[must_use]
pub struct Chunk<'a> {
    lua: &'a Lua,
    source: Source<'a>,
    name: Option<String>,
    mode: Option<ChunkMode>,
    place: &'static Location<'static>,
    environment: Option<Table>,
    library: Library,
}

/// What is done with a chunk once it has been compiled.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Keep,
    Call,
    /// Calls it as an expression if it is one.
    Evaluate,
}

const EXPRESSION_PREFIX: &[u8] = b"return ";

enum Prepared<'a> {
    Compiled(Cow<'a, CompiledChunk>),
    Long(Paced),
}

impl Lua {
    #[track_caller]
    pub fn load<'a>(&'a self, chunk: impl AsChunk<'a>) -> Chunk<'a> {
        let (source, place) = (chunk.into_source(self), Location::caller());
        Chunk { lua: self, source, name: None, mode: None, place, environment: None, library: Library::Own }
    }
}

impl<'a> Chunk<'a> {
    /// The default is the file's path, or the place of the call of `load`. A compiled chunk keeps its own.
    pub fn set_name(self, name: impl Into<String>) -> Self {
        Chunk { name: Some(name.into()), ..self }
    }

    /// Refuses the other kind. By default it accepts what a script's `load` would: text, and with
    /// [`Rights::BINARY_CHUNKS`] both kinds.
    pub fn set_mode(self, mode: ChunkMode) -> Self {
        Chunk { mode: Some(mode), ..self }
    }

    /// Takes the place of the globals.
    pub fn set_environment(self, environment: Table) -> Self {
        Chunk { environment: Some(environment), ..self }
    }

    /// Groups it with other chunks that share state. A task that is preempted in a library keeps the other tasks out of
    /// it. By default a chunk is a library of its own.
    pub fn set_library(self, name: impl Into<String>) -> Self {
        Chunk { library: Library::Named(name.into()), ..self }
    }

    /// Lets tasks interleave in its functions freely, as requiring `neap.task` does.
    pub fn interleaved(self) -> Self {
        Chunk { library: Library::None, ..self }
    }

    fn check_mode(&self, is_binary: bool) -> Result<()> {
        let has_right = || self.lua.with_vm(|vm| vm.state::<Granted>().0.contains(Rights::BINARY_CHUNKS));
        let refusal = match (self.mode, is_binary) {
            (Some(ChunkMode::Binary), false) => "attempt to load a text chunk (mode is 'b')",
            (Some(ChunkMode::Text), true) => "attempt to load a binary chunk (mode is 't')",
            (None, true) if !has_right()? => "attempt to load a binary chunk without ChunkMode::Binary",
            _ => return Ok(()),
        };
        Err(syntax_error(refusal.as_bytes()))
    }

    fn prepare(&mut self, purpose: Purpose) -> Result<Prepared<'a>> {
        let (bytes, path) = match std::mem::take(&mut self.source) {
            Source::Compiled(chunk) => return Ok(Prepared::Compiled(chunk)),
            Source::Bytes(bytes) => (bytes, None),
            Source::File(path) => (source::read(&path, self.lua)?.into(), Some(path)),
            Source::Capturing(text, captures) => {
                let outer = self.environment.take().unwrap_or_else(|| self.lua.globals());
                self.environment = Some(source::over(captures?, outer)?);
                (text.as_bytes().into(), None)
            }
        };
        let source = if path.is_some() { skip_preamble(&bytes) } else { &bytes };
        let is_binary = source.first() == Some(&BINARY_MARK);
        self.check_mode(is_binary)?;
        let name = self.name.take().or_else(|| path.map(|path| format!("@{}", path.display())));
        let name = name.unwrap_or_else(|| format!("@{}:{}", self.place.file(), self.place.line()));
        let purpose = if is_binary && purpose == Purpose::Evaluate { Purpose::Call } else { purpose };
        if source.len() > STEP_BYTES {
            let library = std::mem::replace(&mut self.library, Library::None);
            return Paced::new(self.lua, source, name, self.environment.take(), library, purpose).map(Prepared::Long);
        }
        let compile = if is_binary { compiler::undump } else { compiler::compile };
        let as_expression = || compile(&[EXPRESSION_PREFIX, source].concat(), name.as_bytes()).ok();
        let expression = (purpose == Purpose::Evaluate).then(as_expression).flatten();
        let code = expression.map_or_else(|| compile(source, name.as_bytes()), Ok);
        Ok(Prepared::Compiled(Cow::Owned(CompiledChunk::of(code.map_err(|error| syntax_error(&error.message))?))))
    }

    /// Leaves its function on the transfer stack, and gives the place.
    fn push_onto(&self, entry: Entry<'_>, chunk: &CompiledChunk) -> Result<usize> {
        let index = entry.top();
        self.environment.as_ref().push_onto(entry)?;
        entry.with(|call| {
            let function = chunk.instantiate(call, call.transferred(index), &self.library);
            call.truncate_transfer(index);
            call.transfer(function);
        });
        Ok(index)
    }

    fn instantiate(&self, chunk: &CompiledChunk) -> Result<Function> {
        self.lua.enter(|entry| Function::read(entry, Some(self.push_onto(entry, chunk)?)))
    }

    fn run<R: FromLuaMulti>(mut self, purpose: Purpose, arguments: impl IntoLuaMulti) -> Result<R> {
        let prepared = self.prepare(purpose)?;
        self.lua.enter(|entry| {
            let first = match prepared {
                Prepared::Compiled(chunk) => self.push_onto(entry, &chunk)?,
                Prepared::Long(paced) => paced.push_onto(entry)?,
            };
            entry.call_pushed(first, arguments, None)
        })
    }

    /// The function and the arguments of an async call.
    fn plan(mut self, purpose: Purpose, arguments: impl IntoLuaMulti) -> Result<MultiValue> {
        static GIVE: api::Native = neap_vm::native!("", |_| Ok(api::Flow::returning(1))).hidden();
        let lua = self.lua;
        match self.prepare(purpose)? {
            Prepared::Long(paced) => paced.plan(lua, arguments),
            Prepared::Compiled(chunk) if purpose == Purpose::Keep => {
                (lua.native(&GIVE)?, self.instantiate(&chunk)?).into_lua_multi(lua)
            }
            Prepared::Compiled(chunk) => (self.instantiate(&chunk)?, arguments).into_lua_multi(lua),
        }
    }

    pub fn into_function(mut self) -> Result<Function> {
        match self.prepare(Purpose::Keep)? {
            Prepared::Compiled(chunk) => self.instantiate(&chunk),
            Prepared::Long(paced) => self.lua.enter(|entry| entry.call_pushed(paced.push_onto(entry)?, (), None)),
        }
    }

    /// Compiles it as a task, and runs none of it.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> neap::Result<()> {
    /// use neap::{Error, Limits, Lua};
    ///
    /// let (lua, upload) = (Lua::new(), "x = 1 ".repeat(100_000));
    /// let hasty = lua.load(&upload).into_function_async().with_limits(Limits::new().reductions(10_000));
    /// assert!(matches!(hasty.await, Err(Error::ReductionLimit { .. })));
    /// let compiled = lua.load(&upload).into_function_async().await?.to_compiled().unwrap();
    /// Lua::new().load(&compiled).exec()
    /// # }
    /// ```
    pub fn into_function_async(self) -> AsyncCall<Function> {
        AsyncCall::of(self.lua, self.plan(Purpose::Keep, ()))
    }

    pub fn exec(self) -> Result<()> {
        self.call(())
    }

    /// Takes text as an expression if it is one, and otherwise as statements. A long text may be charged for both tries.
    pub fn eval<R: FromLuaMulti>(self) -> Result<R> {
        self.run(Purpose::Evaluate, ())
    }

    pub fn call<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.run(Purpose::Call, arguments)
    }

    pub fn exec_async(self) -> AsyncCall<()> {
        self.call_async(())
    }

    pub fn eval_async<R: FromLuaMulti>(self) -> AsyncCall<R> {
        AsyncCall::of(self.lua, self.plan(Purpose::Evaluate, ()))
    }

    pub fn call_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of(self.lua, self.plan(Purpose::Call, arguments))
    }
}
