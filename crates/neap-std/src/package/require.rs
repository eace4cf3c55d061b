//! `require`. Its upvalue is `package`.

use neap_vm::api::{Access, BYTES_PER_REDUCTION, Call, Flow, Machine, Native, Result, Step, Type, Value};
use neap_vm::{builtins, native};

pub static REQUIRE: Native = native!("require", require);

// The frame.
const NAME: usize = 0;
const SEARCHERS: usize = 1;
const LOADER_DATA: usize = 2;

fn require(call: &mut Call<'_>) -> Result<Flow> {
    let name = call.check_string(NAME)?;
    if name.bytes() == b"neap.task" {
        call.opt_in_to_preemption();
    }
    if let Some(flow) = call.await_module(name) {
        return flow;
    }
    let module = call.loaded().get(name);
    if module.is_truthy() {
        return call.ret(module);
    }
    call.set_len(LOADER_DATA + 1);
    call.run(Require { awaited: None, searchers_asked: 0, reasons: Vec::new() })
}

/// What the next value is. Any of them may come from a metamethod.
#[derive(Clone, Copy)]
enum Stage {
    Start,
    EarlierModule,
    Searchers,
    NextSearcher,
    Loader,
    LoaderResult,
    Stored,
    Module,
    StoredTrue,
}

struct Require {
    /// The stage that the last call's result is for.
    awaited: Option<Stage>,
    searchers_asked: i64,
    /// Why each searcher so far found nothing.
    reasons: Vec<u8>,
}

impl Machine for Require {
    fn owned_bytes(&self) -> usize {
        self.reasons.capacity()
    }

    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        let (mut stage, mut value) = (self.awaited.unwrap_or(Stage::Start), Value::NIL);
        if !matches!(stage, Stage::Start | Stage::NextSearcher) {
            if matches!(stage, Stage::Loader) {
                call.set(LOADER_DATA, call.get(call.results_start() + 1));
            }
            value = call.take_result();
        }
        let (name, loaded) = (call.get(NAME), call.loaded().into());
        loop {
            let access;
            (access, stage) = match stage {
                Stage::Start => (call.index(loaded, name)?, Stage::EarlierModule),
                Stage::EarlierModule if value.is_truthy() => {
                    call.push(value);
                    return Ok(Step::Return(1));
                }
                Stage::EarlierModule => {
                    let key = call.string("searchers");
                    (call.index(call.upvalue(0), key)?, Stage::Searchers)
                }
                Stage::Searchers => {
                    call.set(SEARCHERS, value);
                    (Access::Done(value), Stage::NextSearcher)
                }
                Stage::NextSearcher => (Access::Call(self.prepare_searcher(call)?), Stage::Loader),
                Stage::Loader if value.type_of() == Type::Function => {
                    let at = call.prepare_call(&builtins::RUN_MODULE);
                    call.push(value);
                    call.push(name);
                    call.push(call.get(LOADER_DATA));
                    (Access::Call(at), Stage::LoaderResult)
                }
                Stage::Loader => {
                    self.note_reason(call, value)?;
                    if call.must_pause() {
                        self.awaited = Some(Stage::NextSearcher);
                        return Ok(Step::Pause);
                    }
                    (Access::Done(value), Stage::NextSearcher)
                }
                Stage::LoaderResult if !value.is_nil() => (call.assign(loaded, name, value)?, Stage::Stored),
                Stage::LoaderResult | Stage::Stored => (call.index(loaded, name)?, Stage::Module),
                Stage::Module if value.is_nil() => (call.assign(loaded, name, true.into())?, Stage::StoredTrue),
                Stage::Module | Stage::StoredTrue => {
                    call.set(SEARCHERS, if matches!(stage, Stage::Module) { value } else { true.into() });
                    return Ok(Step::Return(2));
                }
            };
            match access {
                Access::Done(result) => value = result,
                Access::Call(at) => {
                    self.awaited = Some(stage);
                    return Ok(Step::Call(at));
                }
            }
        }
    }
}

impl Require {
    fn prepare_searcher(&mut self, call: &mut Call<'_>) -> Result<usize> {
        let searchers = call.get(SEARCHERS).as_table();
        let searchers = searchers.ok_or_else(|| call.error("'package.searchers' must be a table"))?;
        self.searchers_asked += 1;
        let (searcher, name) = (searchers.get_item(self.searchers_asked), call.check_string(NAME)?);
        if searcher.is_nil() {
            return Err(call.error([b"module '", name.bytes(), b"' not found:", &self.reasons].concat()));
        }
        let at = call.prepare_call(searcher);
        call.push(name);
        Ok(at)
    }

    fn note_reason<'h>(&mut self, call: &mut Call<'h>, reason: Value<'h>) -> Result<()> {
        let Some(reason) = call.coerce_to_string(reason).map(|reason| reason.bytes()) else { return Ok(()) };
        if !call.may_allocate(2 * (self.reasons.len() + reason.len())) {
            return Err(call.memory_error());
        }
        call.charge(reason.len() / BYTES_PER_REDUCTION);
        self.reasons.extend_from_slice(b"\n\t");
        self.reasons.extend_from_slice(reason);
        Ok(())
    }
}
