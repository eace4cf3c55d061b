//! From a snapshot to executable memory, by whichever generator suits it.

use crate::cranelift::Cranelift;
use crate::executable::Executable;
use crate::{direct, translate};
use neap_vm::tier::{Code, Effort, Snapshot};
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// `list` names each compilation, `ir` adds its IR, and `perf` writes a symbol map for perf.
static LOG: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("NEAP_JIT_LOG").ok());

pub fn compile(snapshot: &Snapshot) -> Option<Code> {
    let (start, is_direct) = (Instant::now(), direct::is_available() && snapshot.effort != Effort::Full);
    let host = if is_direct { direct::HOST } else { Cranelift::get()?.host() };
    let translate::Translation { function, links, ways, extent, exits, is_frugal } =
        translate::translate(snapshot, host)?;
    if LOG.as_deref() == Some("ir") {
        eprintln!("{}", function.display());
    }
    let translated = start.elapsed();
    let code = match is_direct.then(|| direct::assemble(&function)).flatten() {
        Some(bytes) => Executable::new(&bytes)?,
        None => Cranelift::get()?.assemble(function)?,
    };
    log(snapshot, &code, translated, start.elapsed());
    let trampoline = if direct::is_available() { None } else { Some(Cranelift::get()?.trampoline()) };
    let bytes = code.len as u32;
    // SAFETY: where the direct generator runs, both follow C's convention. That the code keeps the machine's rules is
    // what `translate` is written to ensure, and what the tests compare with the interpreter.
    let code = unsafe { Code::new(code.address(), trampoline, links, ways, extent, Box::new((code, exits))) };
    Some(if is_frugal || is_direct { code.frugal(bytes) } else { code })
}

fn log(snapshot: &Snapshot, code: &Executable, translation: Duration, total: Duration) {
    let Some(log) = LOG.as_deref() else { return };
    let source = snapshot.shared.function.source.as_deref().unwrap_or(b"=?");
    let source = String::from_utf8_lossy(&neap_compiler::short_source(source)).into_owned();
    let (line, version, effort) = (snapshot.shared.function.first_line, snapshot.version + 1, snapshot.effort);
    let name = format!("{source}:{line} version {version} {effort:?}");
    if log == "perf" {
        let map =
            std::fs::File::options().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()));
        drop(map.and_then(|mut map| writeln!(map, "{:x} {:x} {name}", code.address(), code.len)));
    } else {
        eprintln!("compiled {name}: {} bytes in {total:.1?}, of which translation {translation:.1?}", code.len);
    }
}
