//! Has Cranelift make the machine code, where the direct generator cannot.

use crate::emit::{self, Emitter, Host};
use crate::executable::Executable;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{Function, InstBuilder, UserFuncName, types::I64};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use neap_vm::tier::{Refusal, Trampoline};
use std::cell::RefCell;
use std::sync::LazyLock;

pub struct Cranelift {
    isa: OwnedTargetIsa,
    trampoline: Executable,
    preserver: Executable,
}

static CRANELIFT: LazyLock<Result<Cranelift, Refusal>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        // The translation does its own optimising. Cranelift's takes a fifth longer, and its code is no faster.
        ("opt_level", "none"),
        ("enable_verifier", verify),
        // Tail calls need them.
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
        // A frame of more than a page must not jump a thread's guard.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = cranelift_native::builder().ok().and_then(|isa| isa.finish(settings::Flags::new(flags)).ok());
    let isa = isa.ok_or(Refusal::UnknownProcessor)?;
    let host = Host { convention: isa.default_call_conv(), preserver: None };
    let (trampoline, preserver) = (assemble(&isa, trampoline(host))?, assemble(&isa, preserver(host))?);
    Ok(Cranelift { isa, trampoline, preserver })
});

impl Cranelift {
    pub fn get() -> Result<&'static Cranelift, Refusal> {
        CRANELIFT.as_ref().map_err(|refusal| *refusal)
    }

    pub fn host(&self) -> Host {
        Host { convention: self.isa.default_call_conv(), preserver: Some(self.preserver.address()) }
    }

    pub fn assemble(&self, mut function: Function) -> Result<Executable, Refusal> {
        emit::prune(&mut function);
        assemble(&self.isa, function)
    }

    pub fn trampoline(&self) -> Trampoline {
        // SAFETY: it was built with this signature, and is never dropped.
        unsafe { std::mem::transmute::<usize, Trampoline>(self.trampoline.address()) }
    }
}

fn assemble(isa: &OwnedTargetIsa, function: Function) -> Result<Executable, Refusal> {
    thread_local! {
        static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
    }
    CONTEXT.with_borrow_mut(|context| {
        context.clear();
        context.func = function;
        let compiled = context.compile(&**isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        let code = compiled.or(Err(Refusal::CompilerFault))?;
        // A relocation is a call to Cranelift's run-time library, which only very old processors need.
        if code.buffer.relocs().is_empty() {
            Executable::new(code.code_buffer())
        } else {
            Err(Refusal::UnknownProcessor)
        }
    })
}

/// Compiled functions use Cranelift's convention for tail calls, which Rust cannot name.
fn trampoline(host: Host) -> Function {
    let mut function =
        Function::with_name_signature(UserFuncName::default(), emit::signature(host.convention, &[I64; 5], Some(I64)));
    let mut emit = Emitter::new(&mut function, host);
    let [vm, base, way, links, entry] = emit.parameters();
    let outcome = emit.call_compiled(entry, [vm, base, way, links]);
    emit.ins().return_(&[outcome]);
    function
}

fn preserver(host: Host) -> Function {
    let mut function = Function::with_name_signature(UserFuncName::default(), emit::preserving_signature());
    let mut emit = Emitter::new(&mut function, host);
    let [a, b, c, helper] = emit.parameters();
    emit.call_pointer(helper, &[a, b, c]);
    emit.ins().return_(&[]);
    function
}
