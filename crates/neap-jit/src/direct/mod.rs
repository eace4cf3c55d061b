//! Writes x86-64 code for the translation's IR directly, in a small part of Cranelift's time.
//!
//! A large program has hundreds of functions that are warm and none that is hot, so it matters how soon they are
//! compiled. Choosing registers in one pass also suits this IR, whose many rare paths should never cost the usual one
//! anything: the code runs as fast as Cranelift's does.
//!
//! `order` lays out the blocks, `select` picks operations, `liveness` says which values cross blocks, and `generate`
//! writes each operation while `registers` chooses where its operands are.
//!
//! D1. A block comes after at least one of its predecessors, and so after all that dominate it.
//! D2. The bits of a register above its value's type mean nothing.
//! D3. A live value is in a register, or in its own slot of the frame, or both.
//! D4. The first edge to be written into a block decides where its values are. The others move them there.

mod encode;
mod generate;
mod liveness;
mod moves;
mod operation;
mod order;
mod registers;
mod select;

use crate::emit::Host;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::CallConv;

pub const HOST: Host = Host { convention: CallConv::SystemV, preserver: None };

/// Whether this is the processor, and the calling convention, that it writes for.
pub fn is_available() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    return is_x86_feature_detected!("sse4.1");
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}

/// `None` if the function has an instruction that is not known here, or needs too large a frame.
pub fn assemble(function: &Function) -> Option<Vec<u8>> {
    let program = select::select(function)?;
    generate::generate(&program, &liveness::Liveness::of(&program))
}
