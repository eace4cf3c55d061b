//! The `package` library and `require`.

#[cfg(feature = "net")]
pub mod inherited;
mod path;
mod require;
mod searchers;

use crate::foreign::{self, LoadFailure, Wanted};
use neap_vm::api::{Call, Flow, Native, Result, Table, Value};
use neap_vm::native;

static FUNCTIONS: [Native; 2] = [native!("package.loadlib", loadlib), native!("package.searchpath", path::searchpath)];

/// The registry's key for `package.preload`.
const PRELOAD: &str = "_PRELOAD";
/// And for `package.searchers` as it was made, and for the host's own searcher.
const SEARCHERS: &str = "_SEARCHERS";
const HOST_SEARCHER: &str = "_HOST_SEARCHER";

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let package = call.table_of(&FUNCTIONS, 6);
    let searchers = call.table(0, searchers::ALL.len());
    for (key, searcher) in (1..).zip(&searchers::ALL) {
        let searcher = call.closure(searcher, [package.into()]);
        searchers.set_item(call, key, searcher);
    }
    package.set_field(call, "searchers", searchers);
    call.registry().set_field(call, SEARCHERS, searchers);
    for (name, text) in [("path", path::LUA), ("cpath", path::C), ("config", "/\n;\n?\n!\n-\n")] {
        let text = call.string(text);
        package.set_field(call, name, text);
    }
    let (loaded, preload) = (call.loaded(), call.table(0, 0));
    for (name, key, table) in [("loaded", "_LOADED", loaded), ("preload", PRELOAD, preload)] {
        package.set_field(call, name, table);
        call.registry().set_field(call, key, table);
    }
    let require = call.closure(&require::REQUIRE, [package.into()]);
    call.globals().set_field(call, "require", require);
    #[cfg(feature = "net")]
    inherited::apply(call, package, preload);
    package
}

/// Has `require` ask a function after `package.preload` and before any file. It replaces an earlier one.
pub fn set_host_searcher<'h>(call: &mut Call<'h>, searcher: Value<'h>) {
    let is_first = call.registry().get_field(call, HOST_SEARCHER).is_nil();
    call.registry().set_field(call, HOST_SEARCHER, searcher);
    if is_first {
        add_host_searcher(call);
    }
}

pub fn add_host_searcher(call: &mut Call<'_>) {
    static ASK: Native = native!("searcher", |call| {
        let searcher = call.registry().get_field(call, HOST_SEARCHER);
        let at = call.prepare_call(searcher);
        call.push(call.get(0));
        call.call_then(at, Call::return_results)
    });
    let has_one = !call.registry().get_field(call, HOST_SEARCHER).is_nil();
    let Some(searchers) = call.registry().get_field(call, SEARCHERS).as_table().filter(|_| has_one) else { return };
    (2..=searchers.border() as i64).rev().for_each(|key| searchers.set_item(call, key + 1, searchers.get_item(key)));
    searchers.set_item(call, 2, &ASK);
}

fn loadlib(call: &mut Call<'_>) -> Result<Flow> {
    let (path, symbol) = (call.check_string(0)?.bytes(), call.check_string(1)?.bytes());
    let module = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    let failure = match foreign::load(call, Wanted { path, symbol, module }) {
        Ok(function) => return call.ret(function),
        Err(failure) => failure,
    };
    let stage = call.string(match failure {
        LoadFailure::Absent => "absent",
        LoadFailure::Open(_) => "open",
        LoadFailure::Init(_) => "init",
    });
    let message = call.string(failure.message());
    call.ret_all([Value::NIL, message.into(), stage.into()])
}
