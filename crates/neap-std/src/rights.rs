//! What an isolate may reach outside itself.

use neap_vm::api::{Call, Table, Value};

bitflags::bitflags! {
    /// What scripts may do beyond computing. With none of these, an isolate is a sandbox.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Rights: u8 {
        /// The rest of `io`, standard input and error, `dofile`, `loadfile`, `os.remove`, `os.rename`, `os.tmpname`, and
        /// modules from files.
        const FILES = 1;
        /// `os.execute`, `io.popen`, `os.exit` and signals.
        const PROCESSES = 2;
        /// `os.getenv`
        const ENVIRONMENT = 4;
        /// `neap.net`
        const NETWORK = 8;
        /// The rest of `debug`, which can read and change anything in the isolate.
        const DEBUG = 16;
        /// Loading what `string.dump` makes.
        const BINARY_CHUNKS = 32;
        /// `neap.isolate`
        const ISOLATES = 64;
    }
}

/// The isolate's rights, in its state.
pub struct Granted(pub Rights);

impl Default for Granted {
    fn default() -> Granted {
        Granted(Rights::all())
    }
}

pub fn has(call: &mut Call<'_>, needed: Rights) -> bool {
    call.state::<Granted>().0.contains(needed)
}

/// What it takes to use a member of a standard module. One that is not named here takes what its module does, so that a
/// new function is closed until someone opens it.
pub fn needed_for(module: &str, member: &[u8]) -> Rights {
    match (module, member) {
        ("_G", b"dofile" | b"loadfile") => Rights::FILES,
        ("io", b"write" | b"type")
        | ("os", b"clock" | b"date" | b"difftime" | b"setlocale" | b"time")
        | ("package", b"config" | b"loaded" | b"preload" | b"searchers")
        | ("debug", b"traceback") => Rights::empty(),
        ("io", b"popen") | ("os", b"execute" | b"exit") => Rights::PROCESSES,
        ("os", b"getenv") => Rights::ENVIRONMENT,
        ("io" | "os" | "package", _) => Rights::FILES,
        ("debug", _) => Rights::DEBUG,
        _ => Rights::empty(),
    }
}

/// The same, for one of neap's own modules.
pub fn needed_for_module(name: &str) -> Rights {
    match name {
        "neap.task" => Rights::empty(),
        "neap.net" => Rights::NETWORK,
        "neap.isolate" => Rights::ISOLATES,
        "neap.signal" => Rights::PROCESSES,
        _ => Rights::all(),
    }
}

fn retain<'h>(call: &mut Call<'h>, table: Table<'h>, is_kept: impl Fn(&[u8]) -> bool) {
    let dropped = table.pairs().filter_map(|(key, _)| key.as_string()).filter(|key| !is_kept(key.bytes()));
    for key in dropped.collect::<Vec<_>>() {
        table.set_named(call, key, Value::NIL);
    }
}

/// Takes out of a module that has just been made whatever the isolate has no right to.
pub fn restrict<'h>(call: &mut Call<'h>, name: &str, module: Table<'h>) {
    let rights = call.state::<Granted>().0;
    let is_harmless = name != "_G" && needed_for(name, b"").is_empty();
    if rights.is_all() || is_harmless {
        return;
    }
    // `io.write` returns standard output, which must not be read, moved or closed.
    if name == "io" && !rights.intersects(Rights::FILES | Rights::PROCESSES) {
        let metatable = call.registry().get_field(call, crate::io::FILE_TYPE).as_table();
        let methods = metatable.and_then(|metatable| metatable.get_field(call, "__index").as_table());
        methods.into_iter().for_each(|methods| retain(call, methods, |method| matches!(method, b"write" | b"flush")));
    }
    if name == "package" && !rights.contains(Rights::FILES) {
        let searchers = module.get_field(call, "searchers").as_table().expect("it has just been made");
        (2..=searchers.border() as i64).rev().for_each(|key| searchers.set_item(call, key, Value::NIL));
    }
    // The globals may hold the host's values already, and `needed_for` asks nothing for those.
    retain(call, module, |member| rights.contains(needed_for(name, member)));
}
