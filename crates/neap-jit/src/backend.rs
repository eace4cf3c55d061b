//! From Cranelift's IR to executable memory.

use crate::emit::{self, Emitter, Host};
use crate::translate;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{Function, InstBuilder, UserFuncName, types::I64};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use neap_vm::tier::{Code, Snapshot, Trampoline};
use std::cell::RefCell;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

const PAGE: usize = 4096;
const CACHE_LINE: usize = 64;

struct Backend {
    isa: OwnedTargetIsa,
    trampoline: Executable,
    preserver: Executable,
    /// From `NEAP_JIT_LOG`: `list` names each compilation, `ir` adds its IR, and `perf` writes a symbol map for perf.
    log: Option<String>,
}

/// `None` on a processor that Cranelift does not know.
static BACKEND: LazyLock<Option<Backend>> = LazyLock::new(|| {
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
    let host = Host { convention: isa.default_call_conv(), preserver: 0 };
    let (trampoline, preserver) = (assemble(&isa, trampoline(host))?, assemble(&isa, preserver(host))?);
    Some(Backend { isa, trampoline, preserver, log: std::env::var("NEAP_JIT_LOG").ok() })
});

/// Written, then made executable, and never both at once.
struct Executable {
    memory: Mmap,
    start: usize,
    len: usize,
}

impl Executable {
    fn new(code: &[u8]) -> Option<Executable> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        // If all functions began at the start of a page, they would compete for the same few cache sets.
        let spare_lines = (code.len().next_multiple_of(PAGE) - code.len()) / CACHE_LINE;
        let start = COUNT.fetch_add(23, Relaxed) % (spare_lines + 1) * CACHE_LINE;
        let mut memory = MmapMut::map_anon(start + code.len()).ok()?;
        memory[start..].copy_from_slice(code);
        Some(Executable { memory: memory.make_exec().ok()?, start, len: code.len() })
    }

    fn address(&self) -> usize {
        self.memory[self.start..].as_ptr() as usize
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

pub fn compile(snapshot: &Snapshot) -> Option<Code> {
    let (backend, start) = (BACKEND.as_ref()?, Instant::now());
    let host = Host { convention: backend.isa.default_call_conv(), preserver: backend.preserver.address() };
    let translate::Translation { function, links, ways, extent, exits, is_frugal } =
        translate::translate(snapshot, host)?;
    if backend.log.as_deref() == Some("ir") {
        eprintln!("{}", function.display());
    }
    let translated = start.elapsed();
    let code = assemble(&backend.isa, function)?;
    if let Some(log) = &backend.log {
        let source = snapshot.shared.function.source.as_deref().unwrap_or(b"=?");
        let source = String::from_utf8_lossy(&neap_compiler::short_source(source)).into_owned();
        let name = format!("{source}:{} version {}", snapshot.shared.function.first_line, snapshot.version + 1);
        if log == "perf" {
            let map = std::fs::File::options()
                .create(true)
                .append(true)
                .open(format!("/tmp/perf-{}.map", std::process::id()));
            drop(map.and_then(|mut map| writeln!(map, "{:x} {:x} {name}", code.address(), code.len)));
        } else {
            eprintln!(
                "compiled {name}: {} bytes in {:.1?}, of which translation {translated:.1?}",
                code.len,
                start.elapsed()
            );
        }
    }
    let bytes = code.len as u32;
    // SAFETY: the trampoline was built with this signature, and the backend is never dropped. That the code keeps the
    // machine's rules is what `translate` is written to ensure, and what the tests compare with the interpreter.
    let code = unsafe {
        let trampoline = std::mem::transmute::<usize, Trampoline>(backend.trampoline.address());
        Code::new(code.address(), trampoline, links, ways, extent, Box::new((code, exits)))
    };
    Some(if is_frugal { code.frugal(bytes) } else { code })
}
