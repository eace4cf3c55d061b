//! The `neap` command.

mod arguments;
mod environment;
mod program;
mod repl;
mod report;

use arguments::Arguments;
use neap_std::console;
use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::tier::{Jit, Warmup};
use neap_vm::{Options, Vm, native};
use program::Program;
use std::process::ExitCode;

fn jit(_mode: Warmup) -> Option<Jit> {
    None
}

fn main() -> ExitCode {
    // Rust ignores this signal, and `neap script | head` would then run on with nobody listening.
    // SAFETY: it installs no handler, and there is no other thread yet.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let arguments = match Arguments::parse(std::env::args_os().collect()) {
        Ok(arguments) => arguments,
        Err(error) => return ExitCode::from(u8::from(error.print().is_err() || error.use_stderr())),
    };
    let shows_statistics = arguments.shows_statistics;
    // Never dropped: the system takes back a large heap far sooner than we could free it.
    let vm = Box::leak(Vm::new(Options { jit: arguments.warmup.and_then(jit), ..arguments.options.clone() }));
    vm.set_warning_sink(Box::new(report::warning_sink()));
    *vm.state() = Program::new(arguments);
    let has_succeeded = run(vm, &program::MAIN) & run(vm, &CLOSE);
    if shows_statistics {
        report::write_statistics(&vm.statistics());
    }
    ExitCode::from(u8::from(!has_succeeded))
}

/// Tells whether it succeeded.
fn run(vm: &mut Vm, task: &'static Native) -> bool {
    let Err(failure) = vm.run_main(task) else { return true };
    if !std::mem::take(&mut vm.state::<Program>().has_reported) {
        report::write(&[b"neap: ", &failure.message, b"\n", &failure.traceback, b"\n"]);
    }
    false
}

static CLOSE: Native = native!("close", close).hidden();

fn close(call: &mut Call<'_>) -> Result<Flow> {
    call.finalize_all();
    call.pause_then(|call| {
        console::flush_stdout(call);
        Ok(Flow::returning(0))
    })
}
