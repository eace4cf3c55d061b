//! What `require` finds.

use crate::root::Root;
use crate::{CompiledChunk, Function, IntoLua, IntoLuaMulti, Lua, Nil, Result, Table};
use std::sync::Arc;

impl Lua {
    /// Has `require(name)` give this value.
    pub fn register_module(&self, name: &str, module: impl IntoLua) -> Result<()> {
        let loaded = self.with(|call| {
            neap_std::Needs::of_global(name.as_bytes()).provide(call);
            let loaded = call.loaded();
            Table(Root::new(self, call, loaded))
        })?;
        loaded.raw_set(name, module)
    }

    /// Has the next `require(name)` load it again.
    pub fn unload_module(&self, name: &str) -> Result<()> {
        self.register_module(name, Nil)
    }

    /// Has the first `require(name)` call `loader`.
    pub fn preload_module(&self, name: &str, loader: Function) -> Result<()> {
        self.globals().get::<Table>("package")?.get::<Table>("preload")?.set(name, loader)
    }

    /// [Freezes](Table::freeze) the standard modules and the metatable of strings, so that no script can change them for
    /// the others. The globals and `package` stay as they are.
    pub fn freeze_libraries(&self) -> Result<()> {
        let strings = self.with(|call| {
            neap_std::open(call);
            let any_string = call.string("").into();
            call.metatable(any_string).map(|metatable| Table(Root::new(self, call, metatable)))
        })?;
        let globals = self.globals();
        let modules = neap_std::module_names().filter(|name| !matches!(*name, "_G" | "package"));
        let modules = modules.filter_map(|name| globals.raw_get::<Table>(name).ok());
        modules.chain(strings).try_for_each(|table| table.freeze())
    }

    /// Has `require` ask `resolve` for a module, after `package.preload` and before any file. Child isolates ask
    /// it too, on their own threads, one at a time.
    ///
    /// ```
    /// use neap::{CompiledChunk, Lua};
    ///
    /// let units = CompiledChunk::new("=units", "return { km = 1000 }")?;
    /// let lua = Lua::new();
    /// lua.set_resolver(move |name| Ok((name == "units").then(|| units.clone())))?;
    /// assert_eq!(lua.load("require('units').km").eval::<i64>()?, 1000);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn set_resolver(&self, resolve: impl Fn(&str) -> Result<Option<CompiledChunk>> + Send + 'static) -> Result<()> {
        // It may run Lua code that requires another module.
        let resolve = Arc::new(parking_lot::ReentrantMutex::new(resolve));
        #[cfg(feature = "tokio")]
        let inherited = resolver_for_children(resolve.clone());
        let searcher = self.create_function(move |lua, name: String| match { resolve.lock()(&name) }? {
            // `require` gives it its library.
            Some(chunk) => (lua.load(&chunk).interleaved().into_function()?, name).into_lua_multi(lua),
            None => format!("no module '{name}' from the host").into_lua_multi(lua),
        })?;
        #[cfg(feature = "tokio")]
        drop(self.with(|call| call.state::<neap_std::isolate::Search>().resolver.replace(inherited))?);
        searcher.0.with(neap_std::set_host_searcher)
    }
}

#[cfg(feature = "tokio")]
fn resolver_for_children(
    resolve: Arc<parking_lot::ReentrantMutex<impl Fn(&str) -> Result<Option<CompiledChunk>> + Send + 'static>>,
) -> neap_std::isolate::Resolve {
    Arc::new(move |name| {
        let found = crate::guard::catch(|| resolve.lock()(name).map_err(|error| error.to_string()));
        Ok(found.map_err(|_| "the host's resolver has panicked")??.map(|chunk| chunk.shared))
    })
}
