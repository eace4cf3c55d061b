//! The registry as scripts and C modules see it.

use neap_vm::api::{Call, Table};

/// `LUA_RIDX_MAINTHREAD`
pub const MAIN_THREAD_KEY: i64 = 1;
/// `LUA_RIDX_GLOBALS`
const GLOBALS_KEY: i64 = 2;

/// With the entries that Lua's manual promises, which are made only for those who can look. The first task to ask stands
/// for the main thread.
pub fn public_registry<'h>(call: &mut Call<'h>) -> Table<'h> {
    let registry = call.registry();
    if registry.get_item(MAIN_THREAD_KEY).is_nil() {
        registry.set_item(call, MAIN_THREAD_KEY, call.running_thread().outermost());
        registry.set_item(call, GLOBALS_KEY, call.globals());
    }
    registry
}
