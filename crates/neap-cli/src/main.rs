//! The `neap` command.

use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::{Options, Vm, compiler, native};

fn run_script(call: &mut Call<'_>) -> Result<Flow> {
    neap_std::open(call);
    let path = std::env::args().nth(1).unwrap_or_default();
    let source = std::fs::read(&path).map_err(|error| call.error(error.to_string()))?;
    let chunk = compiler::compile(&source, format!("@{path}").as_bytes()).map_err(|error| call.error(error.message))?;
    let main = call.load(chunk, call.globals().into());
    let at = call.prepare_call(main);
    call.call_then(at, Call::return_results)
}

fn main() {
    static MAIN: Native = native!("?", run_script);
    if let Err(failure) = Vm::new(Options::default()).run_main(&MAIN) {
        eprintln!(
            "neap: {}\n{}",
            String::from_utf8_lossy(&failure.message),
            String::from_utf8_lossy(&failure.traceback)
        );
        std::process::exit(1);
    }
}
