//! The command as its users meet it: flags, environment, streams and exit statuses.

mod dispatch;
mod failures;
mod inputs;
#[cfg(feature = "net")]
mod isolates;
#[cfg(feature = "jit")]
mod jit_report;
mod limits;
mod options;
mod output;
mod recording;
mod repl;
mod running;
#[cfg(feature = "net")]
mod server;
mod signals;
mod tasks;
mod tooling;

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const NEAP: &str = env!("CARGO_BIN_EXE_neap");

/// The command, in an empty folder and an empty environment.
struct Neap {
    command: Command,
    folder: TempDir,
}

fn neap<const N: usize>(arguments: [&str; N]) -> Neap {
    Neap::through(NEAP, arguments)
}

impl Neap {
    fn through<const N: usize>(program: &str, arguments: [&str; N]) -> Neap {
        let (mut command, folder) = (Command::new(program), TempDir::new().unwrap());
        command.args(arguments).env_clear().current_dir(&folder);
        Neap { command, folder }
    }

    fn argument(mut self, argument: &OsStr) -> Neap {
        self.command.arg(argument);
        self
    }

    fn file(self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Neap {
        std::fs::write(self.folder.path().join(name), contents).unwrap();
        self
    }

    fn variable(mut self, name: &str, value: &str) -> Neap {
        self.command.env(name, value);
        self
    }

    fn stdin(mut self, text: &str) -> Neap {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self
    }

    /// Gives stdout and stderr.
    #[track_caller]
    fn exits(mut self, status: i32) -> (String, String) {
        let output = self.command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "{}\n{stderr}", output.status);
        (stdout, stderr)
    }

    #[track_caller]
    fn prints(self, expected: &str) {
        assert_eq!(self.exits(0), (expected.into(), String::new()));
    }

    #[track_caller]
    fn fails(self, expected: &str) {
        assert_eq!(self.exits(1).1, expected);
    }
}
