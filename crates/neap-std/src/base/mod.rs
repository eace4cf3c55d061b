//! The basic functions.

use neap_vm::api::{Call, Flow, Native, Result, Table};
use neap_vm::{builtins, native};

static FUNCTIONS: [Native; 1] = [native!("print", print)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let globals = call.globals();
    globals.register(call, &FUNCTIONS);
    for native in [&builtins::NEXT, &builtins::PAIRS, &builtins::IPAIRS, &builtins::PCALL, &builtins::XPCALL] {
        globals.register_one(call, native);
    }
    globals
}

fn print(call: &mut Call<'_>) -> Result<Flow> {
    let texts: Vec<_> = (0..call.len())
        .map(|index| {
            let value = call.get(index);
            call.coerce_to_string(value).map_or(value.type_name().into(), |text| String::from_utf8_lossy(text.bytes()))
        })
        .collect();
    println!("{}", texts.join("\t"));
    Ok(Flow::returning(0))
}
