//! The `neap` command.
#![no_main]

mod allocator;
mod arguments;
mod environment;
mod program;
mod recording;
mod repl;
mod report;
mod step_times;

use arguments::Arguments;
use neap_std::host::{self, signals};
use neap_std::{Granted, Rights, console};
use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::tier::{Jit, Warmup};
use neap_vm::{Cause, Options, Vm, native};
use program::Program;
use recording::Recording;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use step_times::StepTimes;

#[cfg(feature = "jit")]
fn jit(warmup: Warmup) -> Option<Jit> {
    Some(neap_jit::jit(warmup))
}

#[cfg(not(feature = "jit"))]
fn jit(_: Warmup) -> Option<Jit> {
    None
}

/// Rust's own start-up would allocate too soon, take a twentieth of an empty run, and ignore SIGPIPE, so that
/// `neap script | head` would run on with nobody listening.
// SAFETY: with `no_main` nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    allocator::refuse_huge_pages();
    // SAFETY: the C runtime passes `count` strings, which last as long as the process.
    let words = (0..count as usize).map(|index| unsafe { CStr::from_ptr(*words.add(index)) });
    let words = words.map(|word| OsStr::from_bytes(word.to_bytes()).to_owned());
    let arguments = match Arguments::parse(words.collect()) {
        Ok(arguments) => arguments,
        Err(error) => return c_int::from(error.print().is_err() || error.use_stderr()),
    };
    let shows_statistics = arguments.shows_statistics;
    let mut isolate = Vm::new(Options {
        jit: arguments.warmup.and_then(jit),
        commons: Some(neap_std::commons()),
        ..arguments.options.clone()
    });
    let vm = &mut *isolate;
    let step_times = arguments.shows_step_times.then(|| StepTimes::observe(vm));
    vm.set_warning_sink(Box::new(report::warning_sink()));
    if Recording::start(vm, arguments.recording.clone()).is_err() {
        return 1;
    }
    if arguments.is_sandboxed {
        *vm.state() = Granted(Rights::empty());
    }
    #[cfg(feature = "capi")]
    if !arguments.is_sandboxed {
        // SAFETY: the command runs what its user asks for, and keeps the isolate on this thread.
        unsafe {
            neap_capi::enable(vm);
        }
    }
    *vm.state() = Program::new(arguments);
    *vm.state() = console::BeforeExit(Some(before_exit));
    signals::install();
    let mut failure = run(vm, &program::MAIN);
    while signals::stopped_by() == Some(libc::SIGINT) && repl::has_started(vm) {
        signals::forgive();
        failure = run(vm, &repl::RESUME);
    }
    // After a limit no more Lua code runs, not even a finalizer.
    let late_failure = if matches!(failure, Some(Cause::Reductions | Cause::Timeout | Cause::Memory)) {
        None
    } else {
        run(vm, &CLOSE)
    };
    console::flush_isolate(vm);
    if shows_statistics {
        report::write_statistics(&vm.statistics());
    }
    let recorded = std::mem::take(vm.state::<Recording>()).finish(vm.end_recording());
    match step_times {
        Some(times) => times.finish(isolate),
        // The system takes back a large heap far sooner than we could free it.
        None => std::mem::forget(isolate),
    }
    // So that a shell knows what ended it, and stops its own loop too.
    signals::stopped_by().into_iter().for_each(signals::act_by_default);
    c_int::from(failure.or(late_failure).is_some() || recorded.is_err())
}

fn before_exit(call: &mut Call<'_>) {
    if call.state::<Program>().shows_statistics {
        report::write_statistics(&call.statistics());
    }
    if std::mem::take(call.state::<Recording>()).finish(call.end_recording()).is_err() {
        std::process::exit(1);
    }
}

/// Tells why it failed, if it did.
fn run(vm: &mut Vm, task: &'static Native) -> Option<Cause> {
    let failure = host::run_main(vm, task).err()?;
    if !std::mem::take(&mut vm.state::<Program>().has_reported) || failure.cause != Cause::Error {
        let end: &[u8] = if failure.traceback.is_empty() { b"" } else { b"\n" };
        report::write(&[b"neap: ", &failure.message, b"\n", &failure.traceback, end]);
    }
    Some(failure.cause)
}

static CLOSE: Native = native!("close", close).hidden();

fn close(call: &mut Call<'_>) -> Result<Flow> {
    call.finalize_all_then(|_| Ok(Flow::returning(0)))
}
