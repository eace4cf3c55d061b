//! The prompt: reads an expression or a statement, runs it and prints its values. Goes on in the main task's frame.

use crate::program::reset_frame;
use crate::report;
use neap_std::chunk::Loaded;
use neap_std::console;
use neap_std::host::signals;
use neap_std::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Flow, Native, Result};
use neap_vm::compiler::compile;
use neap_vm::{Vm, native};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use std::io::IsTerminal;

const CHUNK_NAME: &[u8] = b"=stdin";

#[derive(Default)]
struct Repl {
    has_started: bool,
    /// `None` unless both input and output are a terminal.
    editor: Option<DefaultEditor>,
    /// The lines of a statement that is not complete yet, and the error to give if no more come.
    unfinished: Option<(Vec<u8>, Vec<u8>)>,
}

enum Input {
    Line(Vec<u8>),
    Interrupted,
    End,
}

/// A new main task, after Ctrl-C has cancelled a statement.
pub static RESUME: Native = native!("main", prompt);

pub fn has_started(vm: &mut Vm) -> bool {
    vm.state::<Repl>().has_started
}

pub fn start(call: &mut Call<'_>) -> Result<Flow> {
    call.state::<Repl>().has_started = true;
    if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        call.state::<Repl>().editor = DefaultEditor::new().ok();
    }
    prompt(call)
}

fn prompt(call: &mut Call<'_>) -> Result<Flow> {
    reset_frame(call);
    let (name, default) =
        if call.state::<Repl>().unfinished.is_some() { ("_PROMPT2", ">> ") } else { ("_PROMPT", "> ") };
    let custom = call.globals().get_field(call, name);
    if custom.is_nil() {
        return read(call, default.as_bytes());
    }
    match to_display(call, custom)? {
        Access::Done(text) => read(call, text.bytes()),
        Access::Call(at) => call.call_then(at, |call| {
            let text = take_display(call)?;
            read(call, text.bytes())
        }),
    }
}

fn read(call: &mut Call<'_>, prompt_text: &[u8]) -> Result<Flow> {
    let input = read_line(call, prompt_text);
    let (source, loaded) = match (input, call.state::<Repl>().unfinished.take()) {
        (Input::Interrupted, _) => return call.pause_then(prompt),
        (Input::End, None) => {
            if call.state::<Repl>().editor.is_none() {
                console::write_stdout(call, b"\n");
            }
            return Ok(Flow::returning(0));
        }
        (Input::End, Some((_, message))) => return complain(call, &message),
        (Input::Line(line), None) => compile_first_line(line),
        (Input::Line(line), Some((earlier, _))) => compile_statement([earlier, line].join(&b'\n')),
    };
    let repl = call.state::<Repl>();
    if let Some(message) = loaded.as_ref().err().filter(|message| message.ends_with(b"<eof>")) {
        repl.unfinished = Some((source, message.clone()));
        return call.pause_then(prompt);
    }
    if let Some(editor) = &mut repl.editor {
        // History in memory cannot fail.
        let _ = editor.add_history_entry(String::from_utf8_lossy(&source));
    }
    match loaded {
        Ok(code) => {
            let function = call.load(code, call.globals().into());
            let at = call.prepare_call(function);
            call.protected_call_then(at, true, print_results)
        }
        Err(message) => complain(call, &message),
    }
}

fn read_line(call: &mut Call<'_>, prompt_text: &[u8]) -> Input {
    console::flush_stdout(call);
    let Some(editor) = &mut call.state::<Repl>().editor else {
        console::write_stdout(call, prompt_text);
        console::flush_stdout(call);
        return console::read_stdin_line(call).map_or(Input::End, Input::Line);
    };
    match signals::impatiently(|| editor.readline(&*String::from_utf8_lossy(prompt_text))) {
        Ok(line) => Input::Line(line.into()),
        Err(ReadlineError::Interrupted) => Input::Interrupted,
        Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => Input::Interrupted,
        Err(_) => Input::End,
    }
}

/// A leading `=` stands for `return`, as it did before Lua 5.3.
fn compile_first_line(line: Vec<u8>) -> (Vec<u8>, Loaded) {
    let line = line.strip_prefix(b"=").map(|rest| [b"return ", rest].concat()).unwrap_or(line);
    match compile(&[b"return ", &line[..], b";"].concat(), CHUNK_NAME) {
        Ok(code) => (line, Ok(code)),
        Err(_) => compile_statement(line),
    }
}

fn compile_statement(source: Vec<u8>) -> (Vec<u8>, Loaded) {
    let loaded = compile(&source, CHUNK_NAME).map_err(|error| error.message);
    (source, loaded)
}

fn print_results(call: &mut Call<'_>) -> Result<Flow> {
    let at = call.results_start();
    if call.has_failed() {
        let message = report::text_of(call, call.get(at));
        return if call.is_cancelled() { Err(crate::program::fail(call, &message)) } else { complain(call, &message) };
    }
    if at == call.len() {
        return call.pause_then(prompt);
    }
    let (print, results) = (call.globals().get_field(call, "print"), at..call.len());
    if !call.reserve(results.len()) {
        return complain(call, b"too many results to print");
    }
    let at = call.prepare_call(print);
    results.for_each(|index| call.push(call.get(index)));
    call.protected_call_then(at, false, |call| {
        if !call.has_failed() {
            return call.pause_then(prompt);
        }
        let message = report::text_of(call, call.get(call.results_start()));
        complain(call, &[b"error calling 'print' (", &message[..], b")"].concat())
    })
}

fn complain(call: &mut Call<'_>, message: &[u8]) -> Result<Flow> {
    console::flush_stdout(call);
    report::write(&[message, b"\n"]);
    call.pause_then(prompt)
}
