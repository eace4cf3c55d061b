//! `load`, `loadfile` and `dofile`.

use crate::chunk::{ANY_MODE, Loaded, load_file_then, load_then};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, Machine, Native, Result, Step, Str, Value};
use neap_vm::native;

/// Where the environment is, once the arguments have been checked.
const ENVIRONMENT: usize = 3;

fn optional_bytes<'h>(call: &mut Call<'h>, index: usize) -> Result<Option<&'h [u8]>> {
    Ok(call.optional(index, Call::check_string)?.map(Str::bytes))
}

/// An environment that is given counts even if it is nil.
fn settle_environment(call: &mut Call<'_>, index: usize) {
    let environment = if index < call.len() { call.get(index) } else { call.globals().into() };
    call.set_len(ENVIRONMENT);
    call.push(environment);
}

fn finish(call: &mut Call<'_>, loaded: Loaded) -> Result<Flow> {
    match loaded {
        Ok(code) => {
            let function = call.load(code, call.get(ENVIRONMENT));
            call.ret(function)
        }
        Err(message) => {
            let message = call.string(message);
            call.ret_all([Value::NIL, message.into()])
        }
    }
}

pub fn load(call: &mut Call<'_>) -> Result<Flow> {
    static READ: Native = native!("", |call| call.run(Read { source: Vec::new(), has_asked: false })).hidden();
    let (mode, name) = (optional_bytes(call, 2)?, optional_bytes(call, 1)?);
    if let Some(source) = call.coerce_to_string(call.get(0)).map(Str::bytes) {
        settle_environment(call, 3);
        return load_then(call, source, name.unwrap_or(source), mode.unwrap_or(ANY_MODE), finish);
    }
    let reader = call.check_function(0)?;
    settle_environment(call, 3);
    let at = call.prepare_call(&READ);
    call.push(reader);
    call.protected_call_then(at, false, |call| {
        let has_failed = call.has_failed();
        let result = call.take_result();
        let Some(source) = result.as_string().filter(|_| !has_failed) else {
            return call.ret_all([Value::NIL, result]);
        };
        let (name, mode) = (optional_bytes(call, 1)?, optional_bytes(call, 2)?);
        load_then(call, source.bytes(), name.unwrap_or(b"=(load)"), mode.unwrap_or(ANY_MODE), finish)
    })
}

/// Joins what the reader function at index 0 gives.
struct Read {
    source: Vec<u8>,
    has_asked: bool,
}

impl Machine for Read {
    fn owned_bytes(&self) -> usize {
        self.source.capacity()
    }

    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        if std::mem::take(&mut self.has_asked) {
            let result = call.take_result();
            let piece = match call.coerce_to_string(result) {
                Some(piece) => piece.bytes(),
                None if result.is_nil() => b"",
                None => return Err(call.error("reader function must return a string")),
            };
            if piece.is_empty() {
                let source = call.string(&self.source);
                call.push(source);
                return Ok(Step::Return(1));
            }
            if !call.may_allocate(self.source.len() + piece.len()) || self.source.try_reserve(piece.len()).is_err() {
                return Err(call.memory_error());
            }
            self.source.extend_from_slice(piece);
            call.charge(piece.len() / BYTES_PER_REDUCTION);
            if call.must_pause() {
                return Ok(Step::Pause);
            }
        }
        self.has_asked = true;
        Ok(Step::Call(call.prepare_call(call.get(0))))
    }
}

pub fn loadfile(call: &mut Call<'_>) -> Result<Flow> {
    let (path, mode) = (optional_bytes(call, 0)?, optional_bytes(call, 1)?);
    settle_environment(call, 2);
    load_file_then(call, path, mode.unwrap_or(ANY_MODE), finish)
}

pub fn dofile(call: &mut Call<'_>) -> Result<Flow> {
    let path = optional_bytes(call, 0)?;
    load_file_then(call, path, ANY_MODE, |call, loaded| {
        let function = crate::chunk::instantiate(call, loaded)?;
        let at = call.prepare_call(function);
        call.call_then(at, Call::return_results)
    })
}
