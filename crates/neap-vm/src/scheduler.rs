//! Decides which task runs next.

use crate::Vm;
use crate::driver::Stop;
use crate::function::Native;
use crate::thread::{Role, Status};

/// An error that ended the program.
#[derive(Debug)]
pub struct Failure {
    pub message: Vec<u8>,
    pub traceback: Vec<u8>,
}

impl Vm {
    /// Runs `main` as a task, to its end.
    pub fn run_main(&mut self, main: &'static Native) -> Result<(), Failure> {
        let root = self.heap.thread(Role::Task, main.into(), 0);
        root.status.set(Status::Active);
        let mut thread = root;
        loop {
            self.heap.meter.refill(self.options.slice.into());
            if self.options.stress.collect || self.options.stress.move_stack {
                self.heap.meter.trap_after(0);
            }
            if self.run(thread) == Stop::Ended {
                break;
            }
            thread = self.thread;
        }
        root.release_stack(&mut self.heap);
        let Some(error) = root.rare().error.get() else { return Ok(()) };
        let message = error.as_string().map_or(&b"(error object is not a string)"[..], |text| text.bytes()).to_vec();
        Err(Failure { message, traceback: root.rare().traceback.take() })
    }
}
