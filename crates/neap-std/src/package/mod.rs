//! The `package` library and `require`.

mod path;
mod require;
mod searchers;

use crate::foreign::{self, LoadFailure, Wanted};
use neap_vm::api::{Call, Flow, Native, Result, Table, Value};
use neap_vm::native;

static FUNCTIONS: [Native; 2] = [native!("package.loadlib", loadlib), native!("package.searchpath", path::searchpath)];

/// The registry's key for `package.preload`.
const PRELOAD: &str = "_PRELOAD";

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let package = call.table(8, 0);
    package.register(call, &FUNCTIONS);
    let searchers = call.table(0, searchers::ALL.len());
    for (key, searcher) in (1..).zip(&searchers::ALL) {
        let searcher = call.closure(searcher, [package.into()]);
        searchers.set_item(call, key, searcher);
    }
    package.set_field(call, "searchers", searchers);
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
    package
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
