//! The main task: does one action after another.
//!
//! Its frame starts with the message handler, which covers every call that it makes.

use super::{LineEditor, environment, prompt, report};
use neap_std::chunk::{ANY_MODE, Loaded, load_file_then, load_then};
use neap_std::console;
use neap_std::host::signals;
use neap_vm::api::{Access, Call, Flow, NO_MEMORY, Native, Result, Value};
use neap_vm::native;
use std::collections::VecDeque;

pub static MAIN: Native = native!("main", start);

/// One thing for a program's main task to do. The first that fails ends the program.
#[non_exhaustive]
pub enum Action {
    /// Writes this to standard output.
    Write(Vec<u8>),
    /// As with `load`, messages show a name that starts with `=` or `@` as it is.
    Execute {
        code: Vec<u8>,
        name: Vec<u8>,
    },
    /// With no path, standard input. A script gets the positive keys of `arg` as its arguments.
    RunFile {
        path: Option<Vec<u8>>,
        is_script: bool,
    },
    Require {
        global: Vec<u8>,
        module: Vec<u8>,
    },
    EnableWarnings,
    /// Prompts until the input ends, which ends the main task. With no editor it reads standard input.
    Interact(Option<Box<dyn LineEditor>>),
}

#[derive(Default)]
pub struct Agenda {
    /// The words, and where the script is among them.
    pub arguments: (Vec<Vec<u8>>, usize),
    pub uses_environment: bool,
    pub actions: VecDeque<Action>,
    /// The error that ended the main task is already on stderr.
    pub has_reported: bool,
}

fn start(call: &mut Call<'_>) -> Result<Flow> {
    neap_std::open(call);
    let agenda = call.state::<Agenda>();
    let (words, script) = std::mem::take(&mut agenda.arguments);
    if agenda.uses_environment {
        environment::set_search_paths(call);
    } else {
        call.registry().set_field(call, "LUA_NOENV", true);
    }
    let arg = call.table(0, words.len().saturating_sub(script + 1));
    for (key, word) in (-(script as i64)..).zip(words) {
        let word = call.string(word);
        arg.set_item(call, key, word);
    }
    call.globals().set_field(call, "arg", arg);
    act(call)
}

/// Empties the frame but for the message handler.
pub fn reset_frame(call: &mut Call<'_>) {
    call.set_len(0);
    call.push(&report::DESCRIBE_ERROR);
}

fn act(call: &mut Call<'_>) -> Result<Flow> {
    reset_frame(call);
    let Some(action) = call.state::<Agenda>().actions.pop_front() else { return Ok(Flow::returning(0)) };
    match action {
        Action::Write(text) => {
            console::write_stdout(call, &text);
            call.pause_then(act)
        }
        Action::Execute { code, name } => load_then(call, &code, &name, ANY_MODE, run_chunk),
        Action::RunFile { path, is_script } => {
            load_file_then(call, path.as_deref(), ANY_MODE, if is_script { run_script } else { run_chunk })
        }
        Action::Require { global, module } => {
            let (global, module) = (call.string(global), call.string(module));
            call.push(global);
            let require = call.globals().get_field(call, "require");
            let at = call.prepare_call(require);
            call.push(module);
            call.protected_call_then(at, true, store_module)
        }
        Action::EnableWarnings => {
            call.warn(b"@on", false);
            call.pause_then(act)
        }
        Action::Interact(editor) => prompt::start(call, editor),
    }
}

fn store_module(call: &mut Call<'_>) -> Result<Flow> {
    check(call)?;
    let module = call.take_result();
    match call.assign(call.globals().into(), call.get(1), module)? {
        Access::Done(_) => call.pause_then(act),
        Access::Call(at) => call.protected_call_then(at, true, go_on),
    }
}

fn prepare_chunk(call: &mut Call<'_>, loaded: Loaded) -> Result<usize> {
    let code = loaded.map_err(|message| fail(call, &message))?;
    let function = call.load(code, call.globals().into());
    Ok(call.prepare_call(function))
}

fn run_chunk(call: &mut Call<'_>, loaded: Loaded) -> Result<Flow> {
    let at = prepare_chunk(call, loaded)?;
    call.protected_call_then(at, true, go_on)
}

/// The arguments come from `arg`, which earlier code may have changed.
fn run_script(call: &mut Call<'_>, loaded: Loaded) -> Result<Flow> {
    let at = prepare_chunk(call, loaded)?;
    let arg = call.globals().get_field(call, "arg").as_table().ok_or_else(|| fail(call, b"'arg' is not a table"))?;
    if !call.reserve(arg.border()) {
        return Err(fail(call, b"stack overflow (too many arguments to script)"));
    }
    (1..=arg.border() as i64).for_each(|key| call.push(arg.get_item(key)));
    call.protected_call_then(at, true, go_on)
}

/// The pause keeps any number of actions from nesting on the native stack.
fn go_on(call: &mut Call<'_>) -> Result<Flow> {
    check(call)?;
    call.pause_then(act)
}

fn check(call: &mut Call<'_>) -> Result<()> {
    if !call.has_failed() {
        return Ok(());
    }
    let error = call.take_result();
    let (mut message, traceback) = (report::text_of(call, error), call.take_memory_traceback());
    if message == NO_MEMORY.as_bytes() && !traceback.is_empty() {
        message = [message, traceback].join(&b'\n');
    }
    Err(fail(call, &message))
}

/// Reports at once, and raises so that the other tasks end too.
pub fn fail(call: &mut Call<'_>, message: &[u8]) -> neap_vm::api::Error {
    console::flush_stdout(call);
    // Whoever sends SIGTERM expects no complaint about that alone.
    if !signals::was_terminated() || message != b"task cancelled" {
        report::write(&[b"neap: ", message, b"\n"]);
    }
    call.state::<Agenda>().has_reported = true;
    call.raise(Value::NIL)
}
