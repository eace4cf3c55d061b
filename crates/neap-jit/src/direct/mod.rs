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

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use crate::emit::{Address, Emitter, compiled_signature};
    use crate::executable::Executable;
    use cranelift_codegen::ir::{Function, InstBuilder, StackSlotData, StackSlotKind, UserFuncName, types::I64};

    #[test]
    fn a_large_frame_is_touched_in_each_page() {
        const PAGE: usize = 4096;
        let mut function = Function::with_name_signature(UserFuncName::default(), compiled_signature());
        let area = StackSlotData::new(StackSlotKind::ExplicitSlot, 3 * PAGE as u32 + 2048, 3);
        let area = function.create_sized_stack_slot(area);
        let mut emit = Emitter::new(&mut function, super::HOST);
        let [offset, new, _, _] = emit.parameters();
        let start = emit.ins().stack_addr(I64, area, 0);
        let place = emit.ins().iadd(start, offset);
        let old = emit.load(place, 0);
        emit.store(Address(place, 0), new);
        emit.ins().return_(&[old]);

        let code = Executable::new(&super::assemble(&function).unwrap()).unwrap();
        // SAFETY: it follows C's convention, and is given only offsets in its area.
        let swap = unsafe { std::mem::transmute::<usize, extern "C" fn(usize, u64) -> u64>(code.address()) };
        // Between two calls, only the making of the frame writes this far down.
        let is_touched = |offset: usize| {
            swap(offset, 1);
            swap(offset, 1) != 1
        };
        assert!((0..3).all(|page| (page * PAGE..(page + 1) * PAGE).step_by(8).any(is_touched)));
    }
}
