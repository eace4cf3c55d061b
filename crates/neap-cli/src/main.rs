//! The `neap` command.
#![no_main]

mod allocator;
mod arguments;
mod editor;
mod recording;
mod report;
mod step_times;
mod tooling;

use arguments::Arguments;
use neap::program::{Action, Program};
use recording::Recording;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use step_times::StepTimes;

const VERSION: &str = concat!("neap ", env!("CARGO_PKG_VERSION"), " (Lua 5.4)\n");

/// Rust's own start-up would allocate too soon, take a twentieth of an empty run, and ignore SIGPIPE, so that
/// `neap script | head` would run on with nobody listening.
// SAFETY: with `no_main` nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    allocator::refuse_huge_pages();
    // SAFETY: the C runtime passes `count` strings, which last as long as the process.
    let words = (0..count as usize).map(|index| unsafe { CStr::from_ptr(*words.add(index)) });
    let words = words.map(|word| OsStr::from_bytes(word.to_bytes()).to_owned());
    match Arguments::parse(words.collect()) {
        Ok(Arguments { tooling: Some(tooling), .. }) => {
            tooling.write().inspect_err(|why| report::write(&[b"neap: ", why.as_bytes(), b"\n"])).is_err().into()
        }
        Ok(arguments) => run(arguments),
        Err(error) => c_int::from(error.print().is_err() || error.use_stderr()),
    }
}

fn run(mut arguments: Arguments) -> c_int {
    let jit_report = arguments.shows_jit_report.then(neap::JitReport::default);
    let mut program =
        Program::new(jit_report.iter().cloned().fold(arguments.options.clone(), neap::LuaOptions::jit_report));
    #[cfg(feature = "capi")]
    // SAFETY: the command runs what its user asks for, and keeps the isolate on this thread. A sandbox loads no C.
    unsafe { program.lua().enable_c_modules() }.expect("nothing is running yet");
    #[cfg(feature = "net")]
    arguments.workers.into_iter().for_each(neap::set_workers);
    let step_times = arguments.shows_step_times.then(|| StepTimes::observe(&mut program));
    let Ok(recording) = Recording::start(&mut program, std::mem::take(&mut arguments.recording)) else { return 1 };
    let shows_statistics = arguments.shows_statistics;
    program.on_exit(move |statistics, recorded| {
        editor::restore_terminal();
        jit_report.iter().for_each(report::write_jit_report);
        if shows_statistics {
            report::write_statistics(&statistics);
        }
        recording.finish(recorded).is_ok()
    });
    plan(&mut program, arguments);
    program.catch_signals();
    let exit = program.run();
    match step_times {
        Some(times) => times.finish(program),
        // The system takes back a large heap far sooner than we could free it.
        None => std::mem::forget(program),
    }
    exit.pass_on()
}

/// With no code to run, it prompts on a terminal, and otherwise runs standard input.
fn plan(program: &mut Program, arguments: Arguments) {
    let Arguments { words, script, actions, is_interactive, shows_version, uses_environment, .. } = arguments;
    let has_code = actions.iter().any(|action| matches!(action, Action::Execute { .. } | Action::RunFile { .. }));
    let uses_stdin = !has_code && !shows_version;
    let prompts_unasked = uses_stdin && std::io::stdin().is_terminal();
    program.set_arguments(words, script.unwrap_or(0));
    if shows_version || prompts_unasked {
        program.push(Action::Write(VERSION.into()));
    }
    if uses_environment {
        program.use_environment();
    }
    actions.into_iter().for_each(|action| program.push(action));
    if is_interactive || prompts_unasked {
        program.push(Action::Interact(editor::open()));
    } else if uses_stdin {
        program.push(Action::RunFile { path: None, is_script: false });
    }
}
