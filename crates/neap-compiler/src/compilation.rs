//! The two ways to run the compiler: to the end, or in steps.

use crate::compiler::Compiler;
use crate::{CompileError, Function};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

type Outcome = Result<Arc<Function>, CompileError>;

/// Compiles a chunk to a vararg function whose one upvalue is `_ENV`.
///
/// A byte order mark and a `#!` line are for the caller to remove.
pub fn compile(source: &[u8], chunk_name: &[u8]) -> Outcome {
    let unlimited = AtomicUsize::new(usize::MAX);
    let mut compiler = Compiler::new(source, chunk_name, &unlimited);
    let mut work = pin!(compiler.chunk());
    loop {
        if let Some(outcome) = resume(work.as_mut()) {
            return outcome;
        }
    }
}

/// [`compile`], a piece at a time.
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

fn resume(work: Pin<&mut (impl Future<Output = Outcome> + ?Sized)>) -> Option<Outcome> {
    match work.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    }
}
