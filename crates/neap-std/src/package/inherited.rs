//! A child isolate finds modules where its parent would have when it was spawned.

use neap_vm::api::{Call, Flow, Library, Native, Prototype, Result, SharedChunk, Table};
use neap_vm::native;
use std::sync::Arc;

const PATHS: [&str; 2] = ["path", "cpath"];

/// Gives a module's chunk, or none, or why that failed.
pub type Resolve = Arc<dyn Fn(&str) -> std::result::Result<Option<SharedChunk>, String> + Send + Sync>;

/// In an isolate's state: what its children inherit, and what it has inherited itself until `package` is made.
#[derive(Clone, Default)]
pub struct Search {
    paths: [Option<Arc<[u8]>>; 2],
    loaders: Vec<(Box<[u8]>, Prototype)>,
    pub resolver: Option<Resolve>,
}

/// Has a child's memory limit see what it has inherited, if that is much.
pub fn count(call: &mut Call<'_>) {
    const FREE_BYTES: usize = 1024;
    let Search { paths, loaders, .. } = call.state::<Search>();
    let loaders = loaders.iter().map(|loader| size_of_val(loader) + loader.0.len());
    let bytes = loaders.chain(paths.iter().flatten().map(|path| path.len())).sum();
    if bytes > FREE_BYTES {
        let weight = call.userdata((), 0);
        weight.set_owned_bytes(call, bytes);
        call.add_root(weight.into());
    }
}

pub fn for_child(call: &mut Call<'_>) -> Search {
    let Some(package) = call.loaded().get_field(call, "package").as_table() else {
        return call.state::<Search>().clone();
    };
    for (index, name) in PATHS.into_iter().enumerate() {
        let path = package.get_field(call, name).as_string().map(|path| path.bytes());
        let known = &mut call.state::<Search>().paths[index];
        if known.as_deref() != path {
            *known = path.map(Arc::from);
        }
    }
    let mut search = call.state::<Search>().clone();
    let preload = call.registry().get_field(call, super::PRELOAD).as_table();
    for (name, loader) in preload.into_iter().flat_map(Table::pairs) {
        call.charge(8);
        let is_global = |index| loader.upvalue(index).is_some_and(|own| own.get().raw_equal(call.globals().into()));
        // Other upvalues would have to be copied for every child, and might not allow it.
        if loader.upvalue_count() <= 1 && (0..loader.upvalue_count()).all(is_global) {
            search.loaders.extend(name.as_string().map(|name| name.bytes().into()).zip(call.prototype_of(loader)));
        }
    }
    search
}

/// `package` has just been made.
pub fn apply<'h>(call: &mut Call<'h>, package: Table<'h>, preload: Table<'h>) {
    static RESOLVE: Native = native!("searcher", resolve);
    let search = call.state::<Search>();
    let (paths, loaders, has_resolver) =
        (search.paths.clone(), std::mem::take(&mut search.loaders), search.resolver.is_some());
    for (name, path) in PATHS.into_iter().zip(paths).filter_map(|(name, path)| Some((name, path?))) {
        let path = call.string(path);
        package.set_field(call, name, path);
    }
    for (name, loader) in loaders {
        let (name, loader) = (call.string(name), call.instantiate(&loader, call.globals().into()));
        preload.set(call, name, loader).expect("a string is a valid key");
    }
    if has_resolver && call.registry().get_field(call, super::HOST_SEARCHER).is_nil() {
        call.registry().set_field(call, super::HOST_SEARCHER, &RESOLVE);
    }
}

fn resolve(call: &mut Call<'_>) -> Result<Flow> {
    let (name, resolver) = (call.check_string(0)?, call.state::<Search>().resolver.clone());
    let text = String::from_utf8_lossy(name.bytes());
    match resolver.map_or(Ok(None), |resolve| resolve(&text)).map_err(|why| call.error(why))? {
        Some(chunk) => {
            let loader = call.load_shared(&chunk, call.globals().into(), &Library::None);
            call.ret_all([loader, name.into()])
        }
        None => {
            let reason = call.string(format!("no module '{text}' from the host"));
            call.ret(reason)
        }
    }
}
