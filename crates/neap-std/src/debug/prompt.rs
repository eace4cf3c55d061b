//! `debug.debug`: runs lines from standard input until one says `cont`.

use crate::console;
use crate::text::{take_display, to_display};
use neap_vm::api::{Access, Call, Flow, Machine, Result, Step};
use std::io::Write;

/// What the call that has just been made was for.
enum Prompt {
    Nothing,
    Command,
    ErrorText,
}

pub fn debug(call: &mut Call<'_>) -> Result<Flow> {
    call.run(Prompt::Nothing)
}

fn write_stderr(call: &mut Call<'_>, parts: &[&[u8]]) {
    console::flush_stdout(call);
    // There is nowhere left to report a failure.
    let _ = std::io::stderr().write_all(&parts.concat());
}

impl Machine for Prompt {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let error = match std::mem::replace(self, Prompt::Nothing) {
            Prompt::Command if call.has_failed() => {
                let error = call.take_result();
                match to_display(call, error)? {
                    Access::Done(text) => Some(text),
                    Access::Call(at) => {
                        *self = Prompt::ErrorText;
                        return Ok(Step::Call(at));
                    }
                }
            }
            Prompt::ErrorText => Some(take_display(call)?),
            Prompt::Command | Prompt::Nothing => None,
        };
        if let Some(text) = error {
            write_stderr(call, &[text.bytes(), b"\n"]);
        }
        call.set_len(0);
        write_stderr(call, &[b"lua_debug> "]);
        let Some(line) = console::read_stdin_line(call).filter(|line| line != b"cont") else {
            return Ok(Step::Return(0));
        };
        call.charge(line.len());
        match neap_compiler::compile(&[&line[..], b"\n"].concat(), b"=(debug command)") {
            Ok(code) => {
                let command = call.load(code, call.globals().into());
                *self = Prompt::Command;
                Ok(Step::ProtectedCall(call.prepare_call(command)))
            }
            Err(error) => {
                write_stderr(call, &[&error.message, b"\n"]);
                Ok(Step::Pause)
            }
        }
    }
}
