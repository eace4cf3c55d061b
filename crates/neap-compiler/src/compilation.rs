//! The two ways to run the compiler: to the end, or in steps.

use crate::compiler::Compiler;
use crate::dump::undump_in_steps;
use crate::pace::{finish, resume};
use crate::{CompileError, Function};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

type Outcome = Result<Arc<Function>, CompileError>;

/// Compiles a chunk to a vararg function whose one upvalue is `_ENV`.
///
/// A byte order mark and a `#!` line are for the caller to remove.
pub fn compile(source: &[u8], chunk_name: &[u8]) -> Outcome {
    let unlimited = AtomicUsize::new(usize::MAX);
    finish(Compiler::new(source, chunk_name, &unlimited).chunk())
}

/// [`compile`] or [`undump`](crate::undump), a piece at a time.
pub struct Compilation {
    work: Pin<Box<dyn Future<Output = Outcome> + Send>>,
    /// Tells the suspended parser how far to go.
    step_bytes: Arc<AtomicUsize>,
}

impl Compilation {
    pub fn new(source: Vec<u8>, chunk_name: &[u8]) -> Self {
        let step_bytes = Arc::new(AtomicUsize::new(0));
        let (chunk_name, shared) = (chunk_name.to_vec(), Arc::clone(&step_bytes));
        let work = Box::pin(async move { Compiler::new(&source, &chunk_name, &shared).chunk().await });
        Self { work, step_bytes }
    }

    /// For a binary chunk, whose steps are each about as long as compiling 2 KB of source, whatever is asked.
    pub fn of_binary(bytes: Vec<u8>, chunk_name: &[u8]) -> Self {
        let chunk_name = chunk_name.to_vec();
        Self { work: Box::pin(async move { undump_in_steps(&bytes, &chunk_name).await }), step_bytes: Arc::default() }
    }

    /// Compiles about `bytes` more of the source, and gives the outcome once there is one. A step does not end inside
    /// a token or between comments.
    ///
    /// # Panics
    /// If called again after it has given the outcome.
    pub fn step(&mut self, bytes: usize) -> Option<Outcome> {
        self.step_bytes.store(bytes, Ordering::Relaxed);
        resume(self.work.as_mut())
    }
}
