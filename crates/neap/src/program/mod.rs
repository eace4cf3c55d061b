//! Running a whole program, as the `neap` command does.
//!
//! Unlike a [`Lua`] on its own, a [`Program`] has a main task and an end. Tasks that all wait are a deadlock, daemons
//! are cancelled when the others have ended, and it uses the process's standard streams, with their buffering.
//!
//! ```
//! use neap::program::{Action, Program};
//!
//! let mut program = Program::new(neap::LuaOptions::new());
//! program.lua().globals().set("twice", program.lua().create_function(|_, n: i64| Ok(2 * n))?)?;
//! program.push(Action::Execute { code: b"assert(twice(2) == 4)".into(), name: b"=example".into() });
//! assert_eq!(program.run().status, 0);
//! # Ok::<(), neap::Error>(())
//! ```

mod actions;
mod environment;
mod prompt;
mod report;

pub use actions::Action;
pub use neap_vm::{Recorded, Remains, Sample, TraceEvent, Tracer};
pub use prompt::{Input, LineEditor};

use crate::{Lua, LuaOptions, Statistics};
use actions::Agenda;
use neap_std::console;
use neap_std::host::{self, signals};
use neap_vm::api::{Call, Native};
use neap_vm::{Cause, Vm};
use std::sync::Arc;
use std::time::Duration;

/// How long child isolates that have been killed get to flush their files.
const CHILDREN_PATIENCE: Duration = Duration::from_secs(1);

/// An isolate, and what its main task is to do.
pub struct Program {
    lua: Lua,
}

/// How a program has ended.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    /// Why it is not 0 is on stderr already.
    pub status: i32,
    /// The signal that has cancelled its tasks, if one has.
    pub signal: Option<i32>,
}

impl Exit {
    /// Has the signal end the process, so that a shell knows what did, and stops its own loop too. Otherwise gives the
    /// status.
    pub fn pass_on(self) -> i32 {
        self.signal.map_or(self.status, |signal| signals::end_by(signal))
    }
}

type ExitHook = Box<dyn FnOnce(Statistics, Recorded) -> bool + Send>;

#[derive(Default)]
struct OnExit(Option<ExitHook>);

impl Program {
    pub fn new(options: LuaOptions) -> Program {
        let warnings = report::Warnings::default();
        let program = Program { lua: options.build_program(Arc::new(move |vm| vm.set_warning_sink(warnings.sink()))) };
        program.with_vm(|vm| *vm.state() = console::BeforeExit(Some(before_exit)));
        program
    }

    /// For giving it values and functions, or C modules. [`Lua::set_output`] gets only the reports of failed tasks.
    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    fn with_vm<R>(&self, run: impl FnOnce(&mut Vm) -> R) -> R {
        let outcome = self.lua.enter(|entry| entry.check_outside().map(|()| entry.with_vm(run)));
        outcome.expect("a program is not used from inside itself")
    }

    /// For the global `arg`, where the word at `script` has the key 0.
    pub fn set_arguments(&mut self, words: Vec<Vec<u8>>, script: usize) {
        self.with_vm(|vm| vm.state::<Agenda>().arguments = (words, script));
    }

    /// Heeds `LUA_PATH` and `LUA_CPATH`, and adds the action that `LUA_INIT` asks for.
    pub fn use_environment(&mut self) {
        self.with_vm(|vm| vm.state::<Agenda>().uses_environment = true);
        environment::initial_action().into_iter().for_each(|action| self.push(action));
    }

    /// Adds to what the main task does.
    pub fn push(&mut self, action: Action) {
        self.with_vm(|vm| vm.state::<Agenda>().actions.push_back(action));
    }

    /// Has Ctrl-C and SIGTERM cancel the tasks, and SIGQUIT show them, and lets `neap.signal` work. It lasts as long
    /// as the process, and is for one program, on the thread that runs it.
    pub fn catch_signals(&mut self) {
        signals::install();
    }

    /// Traces if there is a tracer, and profiles if asked to. [`Program::on_exit`] gets what comes of it.
    pub fn start_recording(&mut self, tracer: Option<Box<dyn Tracer>>, profiles: bool) {
        self.with_vm(|vm| vm.start_recording(tracer, profiles));
    }

    /// Tells `observer` of the start of each of the collector's steps, with `true`, and of its end.
    pub fn observe_collector(&mut self, observer: impl FnMut(bool) + Send + 'static) {
        self.with_vm(|vm| vm.observe_steps(Box::new(observer)));
    }

    /// Called once output is flushed, however the program ends, `os.exit` included. If it gives `false`, the status is 1.
    pub fn on_exit(&mut self, hook: impl FnOnce(Statistics, Recorded) -> bool + Send + 'static) {
        self.with_vm(|vm| *vm.state() = OnExit(Some(Box::new(hook))));
    }

    /// Blocks until every task and child isolate has ended, and the finalizers have run. Not from inside an executor.
    /// `os.exit` in the main isolate ends the process instead.
    pub fn run(&mut self) -> Exit {
        self.with_vm(|vm| {
            let mut failure = run_main(vm, &actions::MAIN);
            while signals::was_interrupted() && prompt::has_started(vm) {
                signals::forgive();
                failure = run_main(vm, &prompt::RESUME);
            }
            let late_failure = if failure.is_some_and(Cause::is_fatal) { None } else { run_main(vm, &host::CLOSE) };
            console::flush_isolate(vm);
            let hook = vm.state::<OnExit>().0.take();
            let is_well = hook.is_none_or(|hook| hook(vm.statistics(), vm.end_recording()));
            let status = requested_exit(vm).unwrap_or(failure.or(late_failure).is_some().into());
            Exit { status: if is_well { status } else { 1 }, signal: signals::stopped_by() }
        })
    }

    /// For freeing a large heap a step at a time.
    ///
    /// # Panics
    /// If the bytes of one of its strings are borrowed.
    pub fn into_remains(self) -> Remains {
        self.lua.take_machine().into_remains()
    }
}

fn before_exit(call: &mut Call<'_>) {
    if call.state::<OnExit>().0.take().is_some_and(|hook| !hook(call.statistics(), call.end_recording())) {
        std::process::exit(1);
    }
}

#[cfg(feature = "tokio")]
use neap_std::isolate::requested_exit;

#[cfg(not(feature = "tokio"))]
fn requested_exit(_: &mut Vm) -> Option<i32> {
    None
}

/// Tells why it failed, if it did.
fn run_main(vm: &mut Vm, task: &'static Native) -> Option<Cause> {
    let result = host::run_main(vm, task);
    vm.outlive_descendants(CHILDREN_PATIENCE);
    let failure = result.err()?;
    let has_reported = std::mem::take(&mut vm.state::<Agenda>().has_reported) && failure.cause == Cause::Error;
    if !has_reported && requested_exit(vm).is_none() {
        console::flush_console(vm);
        let end: &[u8] = if failure.traceback.is_empty() { b"" } else { b"\n" };
        report::write(&[b"neap: ", &failure.message, b"\n", &failure.traceback, end]);
    }
    Some(failure.cause)
}
