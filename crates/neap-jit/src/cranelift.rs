//! Has Cranelift make the machine code, which is slow to do and quick to run.

use crate::emit::{self, Emitter, Host};
use crate::executable::Executable;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{Function, InstBuilder, UserFuncName, types::I64};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use neap_vm::tier::Trampoline;
use std::cell::RefCell;
use std::sync::LazyLock;

pub struct Cranelift {
    isa: OwnedTargetIsa,
    trampoline: Executable,
    preserver: Executable,
}

static CRANELIFT: LazyLock<Option<Cranelift>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        // The translation does its own optimising. Cranelift's takes a fifth longer, and its code is no faster.
        ("opt_level", "none"),
        ("enable_verifier", verify),
        // Tail calls need them.
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let host = Host { convention: isa.default_call_conv(), preserver: None };
    let (trampoline, preserver) = (assemble(&isa, trampoline(host))?, assemble(&isa, preserver(host))?);
    Some(Cranelift { isa, trampoline, preserver })
});

impl Cranelift {
    /// `None` on a processor that Cranelift does not know.
    pub fn get() -> Option<&'static Cranelift> {
        CRANELIFT.as_ref()
    }

    pub fn host(&self) -> Host {
        Host { convention: self.isa.default_call_conv(), preserver: Some(self.preserver.address()) }
    }

    pub fn assemble(&self, mut function: Function) -> Option<Executable> {
        emit::prune(&mut function);
        assemble(&self.isa, function)
    }

    pub fn trampoline(&self) -> Trampoline {
        // SAFETY: it was built with this signature, and is never dropped.
        unsafe { std::mem::transmute::<usize, Trampoline>(self.trampoline.address()) }
    }
}

fn assemble(isa: &OwnedTargetIsa, function: Function) -> Option<Executable> {
    thread_local! {
        static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
    }
    CONTEXT.with_borrow_mut(|context| {
        context.clear();
        context.func = function;
        let compiled = context.compile(&**isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        // A relocation is a call to Cranelift's run-time library, which only very old processors need.
        Executable::new(compiled.ok().filter(|code| code.buffer.relocs().is_empty())?.code_buffer())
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
