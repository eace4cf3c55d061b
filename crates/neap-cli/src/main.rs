//! The `neap` command.

use neap_std::chunk::{ANY_MODE, Loaded, instantiate, load_file_then, load_then};
use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::{Options, Vm, native};

fn run_chunk(call: &mut Call<'_>, loaded: Loaded) -> Result<Flow> {
    let function = instantiate(call, loaded)?;
    let at = call.prepare_call(function);
    call.call_then(at, run_next)
}

fn run_next(call: &mut Call<'_>) -> Result<Flow> {
    let words = call.state::<Vec<String>>();
    match words.pop().as_deref() {
        None => Ok(Flow::returning(0)),
        Some("-e") => {
            let code = words.pop().unwrap_or_default();
            load_then(call, code.as_bytes(), b"=(command line)", ANY_MODE, run_chunk)
        }
        Some(path) => {
            let (rest, arg) = (std::mem::take(words), call.table(0, 0));
            for (key, word) in (0..).zip([path].into_iter().chain(rest.iter().rev().map(String::as_str))) {
                let word = call.string(word);
                arg.set_item(call, key, word);
            }
            call.globals().set_field(call, "arg", arg);
            load_file_then(call, Some(path.as_bytes()), ANY_MODE, run_chunk)
        }
    }
}

fn start(call: &mut Call<'_>) -> Result<Flow> {
    neap_std::open(call);
    *call.state::<Vec<String>>() = std::env::args().skip(1).rev().collect();
    run_next(call)
}

fn main() {
    static MAIN: Native = native!("?", start);
    if let Err(failure) = Vm::new(Options::default()).run_main(&MAIN) {
        eprintln!(
            "neap: {}\n{}",
            String::from_utf8_lossy(&failure.message),
            String::from_utf8_lossy(&failure.traceback)
        );
        std::process::exit(1);
    }
}
