//! Runs a script with the standard library.

use neap_vm::api::{Call, Native};
use neap_vm::{Vm, native};

/// Runs `source` to its end, with `functions` among the globals.
pub fn run_in(vm: &mut Vm, source: &str, functions: &'static [Native]) {
    static MAIN: Native = native!("main", |call| {
        neap_std::open(call);
        let functions = *call.state::<&[Native]>();
        call.globals().register(call, functions);
        let code = neap_compiler::compile(call.state::<String>().as_bytes(), b"=test");
        let function = neap_std::chunk::instantiate(call, code.map_err(|error| error.message))?;
        let at = call.prepare_call(function);
        call.call_then(at, Call::return_results)
    });
    *vm.state() = source.to_owned();
    *vm.state() = functions;
    neap_std::host::run_main(vm, &MAIN)
        .unwrap_or_else(|failure| panic!("{}", String::from_utf8_lossy(&failure.message)));
}
