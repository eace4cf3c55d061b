//! From a snapshot to executable memory, by whichever generator suits it.

use crate::cranelift::Cranelift;
use crate::executable::Executable;
use crate::{direct, translate};
use neap_vm::tier::{Code, Effort, FOLLOWS_C, Quality, Refusal, Snapshot};
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// `list` names each compilation, `ir` adds its IR, and `perf` writes a symbol map for perf.
static LOG: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("NEAP_JIT_LOG").ok());

pub fn compile(snapshot: &Snapshot, prefers_cranelift: bool) -> Result<Code, Refusal> {
    let (start, is_direct) = (Instant::now(), direct::is_available() && !prefers_cranelift);
    let host = if is_direct { direct::HOST } else { Cranelift::get()?.host() };
    let translate::Translation { function, links, ways, extent, exits, is_frugal, has_only_loops } =
        translate::translate(snapshot, host).ok_or(Refusal::TooLong)?;
    if LOG.as_deref() == Some("ir") {
        eprintln!("{}", function.display());
    }
    let translated = start.elapsed();
    let code = match is_direct.then(|| direct::assemble(&function)).flatten() {
        Some(bytes) => Executable::new(&bytes)?,
        None => Cranelift::get()?.assemble(function)?,
    };
    let compile_time = start.elapsed();
    log(snapshot, &code, translated, compile_time);
    let trampoline = if FOLLOWS_C { None } else { Some(Cranelift::get()?.trampoline()) };
    let is_frugal = is_frugal && snapshot.effort != Effort::Full;
    let quality = Quality { bytes: code.len as u32, compile_time, is_frugal, has_only_loops };
    // SAFETY: where `FOLLOWS_C`, the code of both generators follows C's convention. That the code keeps the machine's rules is
    // what `translate` is written to ensure, and what the tests compare with the interpreter.
    Ok(unsafe { Code::new(code.address(), trampoline, links, ways, extent, quality, Box::new((code, exits))) })
}

fn log(snapshot: &Snapshot, code: &Executable, translation: Duration, total: Duration) {
    let Some(log) = LOG.as_deref() else { return };
    let ((source, line), version, effort) = (snapshot.shared.place(), snapshot.version + 1, snapshot.effort);
    let name = format!("{source}:{line} version {version} {effort:?}");
    if log == "perf" {
        let map =
            std::fs::File::options().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()));
        drop(map.and_then(|mut map| writeln!(map, "{:x} {:x} {name}", code.address(), code.len)));
    } else {
        eprintln!("compiled {name}: {} bytes in {total:.1?}, of which translation {translation:.1?}", code.len);
    }
}
