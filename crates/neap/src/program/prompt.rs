//! The prompt: reads an expression or a statement, runs it and prints its values. Goes on in the main task's frame.

use super::actions::{fail, reset_frame};
use super::report;
use neap_std::chunk::Loaded;
use neap_std::console;
use neap_std::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Flow, Native, Result};
use neap_vm::compiler::compile;
use neap_vm::{Vm, native};

const CHUNK_NAME: &[u8] = b"=stdin";

#[derive(Default)]
struct Repl {
    has_started: bool,
    editor: Option<Box<dyn LineEditor>>,
    /// The lines of a statement that is not complete yet, and the error to give if no more come.
    unfinished: Option<(Vec<u8>, Vec<u8>)>,
}

/// Reads the lines of a prompt. It is called on another thread while other tasks run.
pub trait LineEditor: Send {
    fn read_line(&mut self, prompt: &str) -> Input;

    /// A statement is complete, and may go in the history.
    fn remember(&mut self, statement: &str);
}

pub enum Input {
    Line(Vec<u8>),
    /// Drops the statement that is being typed.
    Interrupted,
    End,
}

/// A new main task, after Ctrl-C has cancelled a statement.
pub static RESUME: Native = native!("main", prompt);

pub fn has_started(vm: &mut Vm) -> bool {
    vm.state::<Repl>().has_started
}

pub fn start(call: &mut Call<'_>, editor: Option<Box<dyn LineEditor>>) -> Result<Flow> {
    *call.state() = Repl { has_started: true, editor, unfinished: None };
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
    console::flush_stdout(call);
    let Some(mut editor) = call.state::<Repl>().editor.take() else {
        console::write_stdout(call, prompt_text);
        console::flush_stdout(call);
        return console::read_stdin_line_then(call, |call, line| evaluate(call, line.map_or(Input::End, Input::Line)));
    };
    let prompt_text = String::from_utf8_lossy(prompt_text).into_owned();
    let edit = move || (editor.read_line(&prompt_text), editor);
    console::prompt_then(call, edit, |call, (input, editor)| {
        call.state::<Repl>().editor = Some(editor);
        evaluate(call, input)
    })
}

fn evaluate(call: &mut Call<'_>, input: Input) -> Result<Flow> {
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
        editor.remember(&String::from_utf8_lossy(&source));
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
        return if call.is_cancelled() { Err(fail(call, &message)) } else { complain(call, &message) };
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
