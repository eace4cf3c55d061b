//! From source text to functions.

use crate::error::text;
use crate::shell::Entry;
use crate::{AsyncCall, Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table};
use neap_std::Needs;
use neap_std::chunk::skip_preamble;
use neap_vm::api::{Library, SharedChunk};
use std::borrow::Cow;
use std::panic::Location;
use std::path::{Path, PathBuf};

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
    shared: SharedChunk,
    needs: Needs,
}

impl CompiledChunk {
    /// As with `load`, messages show a name that starts with `=` or `@` as it is.
    pub fn new(name: &str, source: impl AsRef<[u8]>) -> Result<CompiledChunk> {
        let code = neap_vm::compiler::compile(source.as_ref(), name.as_bytes()).map_err(|error| {
            Error::SyntaxError { incomplete_input: error.message.ends_with(b"<eof>"), message: text(&error.message) }
        })?;
        Ok(CompiledChunk { needs: Needs::of_chunk(&code), shared: SharedChunk::new(code) })
    }
}

#[cfg(feature = "tokio")]
pub(crate) fn resolver_for_children(
    resolve: std::sync::Arc<parking_lot::Mutex<impl Fn(&str) -> Result<Option<CompiledChunk>> + Send + 'static>>,
) -> neap_std::isolate::Resolve {
    std::sync::Arc::new(move |name| {
        let found = crate::guard::catch(|| resolve.lock()(name).map_err(|error| error.to_string()));
        Ok(found.map_err(|_| "the host's resolver has panicked")??.map(|chunk| chunk.shared))
    })
}

pub enum Source<'a> {
    Text(Cow<'a, [u8]>),
    File(Cow<'a, Path>),
    Compiled(Cow<'a, CompiledChunk>),
}

/// Text, the path of a file of text, or a [`CompiledChunk`].
pub trait AsChunk<'a> {
    #[doc(hidden)]
    fn into_source(self) -> Source<'a>;
}

macro_rules! sources {
    ($($source:ty, $own:ident => $variant:ident($inner:expr);)*) => {$(
        impl<'a> AsChunk<'a> for $source {
            fn into_source(self) -> Source<'a> {
                let $own = self;
                Source::$variant($inner)
            }
        }
    )*};
}

sources! {
    &'a str, text => Text(text.as_bytes().into());
    &'a String, text => Text(text.as_bytes().into());
    String, text => Text(text.into_bytes().into());
    &'a [u8], text => Text(text.into());
    &'a Vec<u8>, text => Text(text.into());
    Vec<u8>, text => Text(text.into());
    &'a Path, path => File(path.into());
    PathBuf, path => File(path.into());
    &'a CompiledChunk, chunk => Compiled(Cow::Borrowed(chunk));
    CompiledChunk, chunk => Compiled(Cow::Owned(chunk));
}

/// Code that is about to be loaded. Compiling it takes time in proportion to its length, and is not charged. A source
/// that is longer than the isolate's memory limit is refused.
#[must_use]
pub struct Chunk<'a> {
    lua: &'a Lua,
    source: Source<'a>,
    name: Option<String>,
    place: &'static Location<'static>,
    environment: Option<Table>,
    library: Library,
}

impl Lua {
    #[track_caller]
    pub fn load<'a>(&'a self, chunk: impl AsChunk<'a>) -> Chunk<'a> {
        let (source, place) = (chunk.into_source(), Location::caller());
        Chunk { lua: self, source, name: None, place, environment: None, library: Library::Own }
    }
}

impl Chunk<'_> {
    /// The default is the file's path, or the place of the call of `load`. A compiled chunk keeps its own.
    pub fn set_name(self, name: impl Into<String>) -> Self {
        Chunk { name: Some(name.into()), ..self }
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

    fn compile(&self, prefers_expression: bool) -> Result<Cow<'_, CompiledChunk>> {
        let contents;
        let (source, name) = match &self.source {
            Source::Compiled(chunk) => return Ok(Cow::Borrowed(chunk)),
            Source::Text(source) => (&source[..], None),
            Source::File(path) => {
                contents = std::fs::read(path)?;
                (skip_preamble(&contents), Some(format!("@{}", path.display())))
            }
        };
        // Compiling happens outside any task, where nothing else would bound it.
        let limit = self.lua.with_vm(|vm| vm.memory_limit())?;
        if source.len() > limit {
            let message = format!("not enough memory: a source of {} bytes, with a limit of {limit}", source.len());
            return Err(Error::MemoryError(message));
        }
        let name =
            self.name.clone().or(name).unwrap_or_else(|| format!("@{}:{}", self.place.file(), self.place.line()));
        let expression = prefers_expression.then(|| CompiledChunk::new(&name, [b"return ", source].concat()).ok());
        expression.flatten().map_or_else(|| CompiledChunk::new(&name, source), Ok).map(Cow::Owned)
    }

    /// Leaves its function on the transfer stack, and gives the place.
    fn push_onto(&self, entry: Entry<'_>, chunk: &CompiledChunk) -> Result<usize> {
        let index = entry.top();
        self.environment.as_ref().push_onto(entry)?;
        entry.with(|call| {
            chunk.needs.provide(call);
            let environment = call.transferred(index).as_table().unwrap_or(call.globals());
            let function = call.load_shared(&chunk.shared, environment.into(), &self.library);
            call.truncate_transfer(index);
            call.transfer(function);
        });
        Ok(index)
    }

    fn instantiate(&self, prefers_expression: bool) -> Result<Function> {
        let chunk = self.compile(prefers_expression)?;
        self.lua.enter(|entry| Function::read(entry, Some(self.push_onto(entry, &chunk)?)))
    }

    fn run<R: FromLuaMulti>(&self, prefers_expression: bool, arguments: impl IntoLuaMulti) -> Result<R> {
        let chunk = self.compile(prefers_expression)?;
        self.lua.enter(|entry| entry.call_pushed(self.push_onto(entry, &chunk)?, arguments, None))
    }

    pub fn into_function(self) -> Result<Function> {
        self.instantiate(false)
    }

    pub fn exec(self) -> Result<()> {
        self.call(())
    }

    /// Takes text as an expression if it is one, and otherwise as statements.
    pub fn eval<R: FromLuaMulti>(self) -> Result<R> {
        self.run(true, ())
    }

    pub fn call<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.run(false, arguments)
    }

    pub fn exec_async(self) -> AsyncCall<()> {
        self.call_async(())
    }

    pub fn eval_async<R: FromLuaMulti>(self) -> AsyncCall<R> {
        AsyncCall::of(self.lua, self.instantiate(true).and_then(|function| function.into_lua_multi(self.lua)))
    }

    pub fn call_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        let call = self.instantiate(false).and_then(|function| (function, arguments).into_lua_multi(self.lua));
        AsyncCall::of(self.lua, call)
    }
}
