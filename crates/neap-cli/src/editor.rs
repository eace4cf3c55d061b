//! Line editing and history, for a prompt on a terminal.

use neap::program::{Input, LineEditor};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use std::io::IsTerminal;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

static TERMINAL_MODE: OnceLock<libc::termios> = OnceLock::new();

struct Editor(DefaultEditor);

/// `None` unless both input and output are a terminal.
pub fn open() -> Option<Box<dyn LineEditor>> {
    let mut mode = MaybeUninit::uninit();
    // SAFETY: it writes only `mode`, and all of it if it succeeds.
    let mode = unsafe { (libc::tcgetattr(libc::STDIN_FILENO, mode.as_mut_ptr()) == 0).then(|| mode.assume_init()) };
    let mode = mode.filter(|_| std::io::stdout().is_terminal())?;
    TERMINAL_MODE.get_or_init(|| mode);
    Some(Box::new(Editor(DefaultEditor::new().ok()?)))
}

/// Another task, or a limit, may end the program while a line is being edited.
pub fn restore_terminal() {
    if let Some(mode) = TERMINAL_MODE.get() {
        // SAFETY: it only reads `mode`.
        unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, mode) };
    }
}

impl LineEditor for Editor {
    fn read_line(&mut self, prompt: &str) -> Input {
        match self.0.readline(prompt) {
            Ok(line) => Input::Line(line.into()),
            Err(ReadlineError::Interrupted) => Input::Interrupted,
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => Input::Interrupted,
            Err(_) => Input::End,
        }
    }

    fn remember(&mut self, statement: &str) {
        // History in memory cannot fail.
        let _ = self.0.add_history_entry(statement);
    }
}
