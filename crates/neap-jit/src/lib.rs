//! Compiles hot Lua functions to machine code.
//!
//! `translate` walks the bytecode once, with the interpreter's feedback, and writes Cranelift's IR. What is particular
//! to Lua (types, guards, inlining, removed allocations) happens during that walk. `direct` makes machine
//! code of that for x86-64, and `cranelift` for any other processor.

mod analysis;
mod backend;
mod cranelift;
mod direct;
mod emit;
mod executable;
mod queue;
mod state;
mod translate;

use neap_vm::tier::{Code, Compiler, Jit, JitReport, Refusal, Snapshot, Warmup};

/// Nothing is set up, and no thread starts, until a function is hot.
pub fn jit(warmup: Warmup, report: Option<JitReport>) -> Jit {
    let compiler = match warmup {
        Warmup::Background => &Backend { warmup: Warmup::Background },
        Warmup::Hasty => &Backend { warmup: Warmup::Hasty },
        Warmup::Eager => &Backend { warmup: Warmup::Eager },
    };
    Jit { compiler, warmup, report }
}

struct Backend {
    warmup: Warmup,
}

impl Compiler for Backend {
    fn compile(&self, snapshot: &Snapshot) -> Result<Code, Refusal> {
        // So that tests on x86-64 meet the code that other processors get.
        let is_turn = (snapshot.profiles[0].sites.len() + snapshot.version as usize).is_multiple_of(4);
        backend::compile(snapshot, self.warmup == Warmup::Hasty && is_turn)
    }

    fn backlog(&self) -> u32 {
        queue::backlog()
    }

    fn submit(&self, snapshot: Snapshot) {
        queue::submit(snapshot);
    }
}
