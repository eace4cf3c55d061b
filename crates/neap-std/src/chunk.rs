//! Turns source text, a binary chunk or a file into code, pausing on the way if it is long.

use crate::host::{Patience, on_disk};
use neap_compiler::{Compilation, Function, compile, undump};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, NO_MEMORY, Result, Value};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

/// The code, or the message that says why there is none.
pub type Loaded = std::result::Result<Arc<Function>, Vec<u8>>;

/// The rest of a built-in that has asked for a chunk. It finds its frame as it left it.
pub type Then = fn(&mut Call<'_>, Loaded) -> Result<Flow>;

/// A file's bytes, or what could not be done to it and why.
type Contents = std::result::Result<Vec<u8>, (&'static str, io::Error)>;

/// The mode that accepts both kinds of chunk.
pub const ANY_MODE: &[u8] = b"bt";

/// Source compiled between two chances to pause. A byte costs one reduction.
pub const STEP_BYTES: usize = 2048;
/// What the code that a step has made counts for, until the chunk is whole and can be measured.
const CODE_BYTES_PER_STEP: usize = 4 * STEP_BYTES;
const UNDUMPED_BYTES_PER_REDUCTION: usize = 4;
const MAX_CACHED_BYTES: u64 = 1 << 20;
pub const BINARY_MARK: u8 = 0x1b;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A long compilation, kept on top of the frame.
struct Job {
    /// `None` once it has ended.
    compilation: Option<Compilation>,
    /// The rest of the least that the chunk costs.
    uncharged: usize,
    bytes: usize,
    then: Then,
}

pub fn load_then(call: &mut Call<'_>, source: &[u8], name: &[u8], mode: &[u8], then: Then) -> Result<Flow> {
    call.charge((name.len() + mode.len()) / BYTES_PER_REDUCTION);
    let is_binary = source.first() == Some(&BINARY_MARK);
    let kind: &[u8] = if is_binary { b"binary" } else { b"text" };
    if !mode.contains(&kind[0]) {
        return then(call, Err([b"attempt to load a ", kind, b" chunk (mode is '", mode, b"')"].concat()));
    }
    if is_binary && !crate::rights::has(call, crate::Rights::BINARY_CHUNKS) {
        return then(call, Err(b"attempt to load a binary chunk in a sandbox".into()));
    }
    compile_then(call, source, name, then)
}

/// Takes either kind of chunk, whatever the isolate's rights.
pub fn compile_then(call: &mut Call<'_>, source: &[u8], name: &[u8], then: Then) -> Result<Flow> {
    let is_binary = source.first() == Some(&BINARY_MARK);
    let cost = if is_binary { source.len() / UNDUMPED_BYTES_PER_REDUCTION } else { source.len() };
    if source.len() <= STEP_BYTES {
        call.charge(cost);
        let outcome = if is_binary { undump(source, name) } else { compile(source, name) };
        return then(call, outcome.map_err(|error| error.message));
    }
    let start = if is_binary { Compilation::of_binary } else { Compilation::new };
    let bytes = source.len() + name.len();
    let job = call.userdata(Job { compilation: Some(start(source.to_vec(), name)), uncharged: cost, bytes, then }, 0);
    job.set_owned_bytes(call, bytes);
    call.push(job);
    advance(call)
}

fn advance(call: &mut Call<'_>) -> Result<Flow> {
    loop {
        let holder = call.get(call.len().saturating_sub(1)).as_userdata();
        let mut job = holder.and_then(|holder| holder.borrow::<Job>());
        let Some((mut compilation, mut job)) = job.as_mut().and_then(|job| job.compilation.take()).zip(job) else {
            return Err(call.error("the chunk being loaded was replaced"));
        };
        if let Some(outcome) = compilation.step(STEP_BYTES) {
            call.charge(job.uncharged);
            let then = job.then;
            drop(job);
            holder.inspect(|holder| holder.set_owned_bytes(call, 0));
            call.pop();
            return then(call, outcome.map_err(|error| error.message));
        }
        (job.compilation, job.uncharged) = (Some(compilation), job.uncharged.saturating_sub(STEP_BYTES));
        job.bytes += CODE_BYTES_PER_STEP;
        holder.inspect(|holder| holder.set_owned_bytes(call, job.bytes));
        call.charge(STEP_BYTES);
        if call.must_pause() {
            return call.pause_then(advance);
        }
    }
}

/// With no path, reads standard input.
pub fn load_file_then(call: &mut Call<'_>, path: Option<&[u8]>, mode: &[u8], then: Then) -> Result<Flow> {
    let name = path.map_or_else(|| b"=stdin".to_vec(), |path| [b"@", path].concat());
    let mode = mode.to_vec();
    let load = move |call: &mut Call<'_>, contents: Contents| match contents {
        Ok(contents) => load_then(call, skip_preamble(&contents), &name, &mode, then),
        Err((_, error)) if error.kind() == io::ErrorKind::OutOfMemory => then(call, Err(NO_MEMORY.into())),
        Err((action, error)) => {
            call.charge(name.len() / BYTES_PER_REDUCTION);
            let reason = crate::io::outcome::explain(&error, None);
            then(call, Err([b"cannot ", action.as_bytes(), b" ", &name[1..], b": ", &reason].concat()))
        }
    };
    let Some(path) = path.map(|path| OsStr::from_bytes(path).to_owned()) else {
        return crate::io::read_stdin_then(
            call,
            Box::new(move |call, read| load(call, read.map_err(|why| ("read", why)))),
        );
    };
    match (Patience::of(call) == Patience::None).then(|| read_cached(&path)).flatten() {
        Some(contents) => load(call, Ok(contents)),
        None => {
            let longest = call.longest_string();
            on_disk(call, move || read_all(&path, longest), load)
        }
    }
}

/// A short file that the system has in memory. Not waiting for it keeps a `require` from changing the schedule.
fn read_cached(path: &OsStr) -> Option<Vec<u8>> {
    let len = std::fs::metadata(path).ok().filter(|found| found.is_file() && found.len() < MAX_CACHED_BYTES)?.len();
    let (file, mut contents) = (File::open(path).ok()?, Vec::new());
    let count = crate::io::backend::read_into(file.as_raw_fd(), &mut contents, len as usize + 1, true).ok()?;
    (count as u64 == len).then_some(contents)
}

fn read_all(path: &OsStr, longest: usize) -> Contents {
    let (file, mut contents) = (File::open(path).map_err(|error| ("open", error))?, Vec::new());
    match file.take(longest as u64 + 1).read_to_end(&mut contents) {
        Ok(len) if len > longest => Err(("read", io::ErrorKind::OutOfMemory.into())),
        Ok(_) => Ok(contents),
        Err(error) => Err(("read", error)),
    }
}

/// Drops a byte order mark and a `#` line. Source text keeps that line's end, so that line numbers stay right.
pub fn skip_preamble(contents: &[u8]) -> &[u8] {
    let contents = contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(contents);
    if !contents.starts_with(b"#") {
        return contents;
    }
    let rest = &contents[memchr::memchr(b'\n', contents).unwrap_or(contents.len())..];
    if rest.get(1) == Some(&BINARY_MARK) { &rest[1..] } else { rest }
}

/// A function over the globals, or else raises the message.
pub fn instantiate<'h>(call: &mut Call<'h>, loaded: Loaded) -> Result<Value<'h>> {
    match loaded {
        Ok(code) => Ok(call.load(code, call.globals().into())),
        Err(message) => {
            let message = call.string(message);
            Err(call.raise(message))
        }
    }
}
