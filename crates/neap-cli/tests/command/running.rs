//! A command that the test talks to while it runs.

use crate::Neap;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, ChildStdout, ExitStatus, Stdio};

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
    /// Stays open and silent unless the test writes to it.
    pub stdin: ChildStdin,
    _neap: Neap,
}

impl Neap {
    pub fn start(mut self) -> Running {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (stdin, stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        Running { child, stdout, stdin, _neap: self }
    }
}

impl Running {
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    pub fn error_line(&mut self) -> String {
        #[expect(clippy::unbuffered_bytes, reason = "the rest is read later")]
        let bytes = self.child.stderr.as_mut().unwrap().bytes().map(Result::unwrap);
        bytes.take_while(|byte| *byte != b'\n').map(char::from).collect()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: it touches no memory, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Gives its status, and the rest of stdout and stderr.
    pub fn finish(mut self) -> (ExitStatus, String, String) {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        self.stdout.read_to_string(&mut stdout).unwrap();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        (self.child.wait().unwrap(), stdout, stderr)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
