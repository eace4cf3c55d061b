//! Closing the isolate from deep inside a task, as `os.exit` may.

use super::{Call, Continuation, Flow, Result, Value};
use crate::trap::FINALIZING;

impl<'h> Call<'h> {
    /// Takes off the list the newest variable to be closed in the task's own thread, and gives its value.
    pub fn take_task_closer(&mut self) -> Option<Value<'h>> {
        let thread = self.vm.thread.chain().last()?;
        let slot = thread.last_closer(thread.stack.get())?;
        thread.pop_closer();
        Some(Value::new(slot.get()))
    }

    /// Runs every finalizer, and goes on with `then`.
    pub fn finalize_all_then(&mut self, then: Continuation) -> Result<Flow> {
        self.finalize_all();
        if !self.is_in_finalizer() {
            return self.pause_then(then);
        }
        // The running finalizer will never return, so the others run above it.
        let at = self.prepare_call(&FINALIZING);
        self.call_then(at, then)
    }
}
