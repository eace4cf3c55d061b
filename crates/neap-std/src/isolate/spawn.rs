//! `isolate.spawn`, the handle that it gives, and the keeper.

use super::child::{self, Embryo, Ending, Herald};
use super::lineage::Lineage;
use super::pack::{self, Packer};
use super::parcel::Parcel;
use super::pause_with;
use super::trail::Role;
use super::unpack::unpack_then;
use crate::chunk::{ANY_MODE, instantiate, load_then};
use crate::console::Upbringing;
use crate::foreign::Loader;
use crate::host::workers;
use crate::io::outlet;
use crate::package::inherited;
use crate::{Granted, LIMIT_ERROR, Rights};
use neap_vm::api::{Call, Collection, Continuation, Flow, Native, Number, Result, Table, Tie, Type, Value};
use neap_vm::{Cause, Failure, Interrupt, Limits, builtins, native};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

pub static SPAWN: Native = native!("isolate.spawn", spawn);

pub static WORKERS: Native = native!("isolate.workers", |call| {
    let count = check_workers(call)?.metrics().num_workers();
    call.ret(count as i64)
});

static METHODS: [Native; 4] = [
    native!("join", |call| on_keeper(call, builtins::join_task)),
    native!("cancel", |call| on_keeper(call, builtins::cancel_task)),
    native!("kill", kill),
    native!("status", status),
];
static METAMETHODS: [Native; 1] = [native!("__close", |call| on_keeper(call, builtins::cancel_task))];

const TYPE_NAME: &str = "isolate";
/// The registry's keys for the last source text and its function, so that children made from it share machine code.
const LAST_SOURCE: &str = "_ISOLATE_SOURCE";
const LAST_CHUNK: &str = "_ISOLATE_CHUNK";
/// In reductions, besides the copying. The child's making is charged here too.
const SPAWN_COST: usize = 1000;

#[derive(Default)]
struct Options {
    limits: Limits,
    is_sandbox: bool,
    is_daemon: bool,
}

fn check_options<'h>(call: &mut Call<'h>) -> Result<Options> {
    let mut options = Options::default();
    for (key, value) in call.optional(1, Call::check_table)?.into_iter().flat_map(Table::pairs) {
        let name = key.as_string().map_or(key.type_name().into(), |name| String::from_utf8_lossy(name.bytes()));
        let amount = value.as_number().map(Number::to_float).filter(|amount| *amount >= 0.0);
        let amount = amount.ok_or_else(|| format!("'{name}' must be a number that is not negative"));
        let truth = (value.type_of() == Type::Boolean).then_some(value.is_truthy());
        let (limits, truth) = (options.limits, truth.ok_or_else(|| format!("'{name}' must be a boolean")));
        let time = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let taken = match &*name {
            "memory" => amount.map(|bytes| options.limits = limits.memory(bytes as usize)),
            "reductions" => amount.map(|count| options.limits = limits.reductions(count as u64)),
            "timeout" => amount.map(|seconds| options.limits = limits.time(time(seconds))),
            "sandbox" => truth.map(|truth| options.is_sandbox = truth),
            "daemon" => truth.map(|truth| options.is_daemon = truth),
            _ => Err(format!("unknown option '{name}'")),
        };
        taken.map_err(|problem| call.argument_error(1, problem))?;
    }
    Ok(options)
}

fn spawn(call: &mut Call<'_>) -> Result<Flow> {
    if call.is_too_untidy_for_child() {
        return call.collect_then(Collection::Full, spawn);
    }
    let (first, registry) = (call.get(0), call.registry());
    match first.as_string() {
        None if first.type_of() == Type::Function => pack_call(call, first),
        None => Err(call.type_error(0, "function or string")),
        Some(_) if registry.get_field(call, LAST_SOURCE).raw_equal(first) => {
            let function = registry.get_field(call, LAST_CHUNK);
            pack_call(call, function)
        }
        Some(source) => load_then(call, source.bytes(), b"=isolate", ANY_MODE, |call, loaded| {
            let function = instantiate(call, loaded)?;
            call.registry().set_field(call, LAST_SOURCE, call.get(0));
            call.registry().set_field(call, LAST_CHUNK, function);
            pack_call(call, function)
        }),
    }
}

/// The function takes the place of the options, just before the arguments.
fn pack_call<'h>(call: &mut Call<'h>, function: Value<'h>) -> Result<Flow> {
    fn advance(call: &mut Call<'_>, (mut packer, options): (Packer, Options)) -> Result<Flow> {
        let Some(parcel) = packer.advance(call)? else {
            return pause_with(call, (packer, options), advance);
        };
        start(call, parcel, options)
    }
    let options = check_options(call)?;
    call.set_len(call.len().max(2));
    call.set(1, function);
    let packer = Packer::new(call, 1..call.len(), Role::Call);
    advance(call, (packer, options))
}

fn check_workers(call: &mut Call<'_>) -> Result<tokio::runtime::Handle> {
    workers::handle().map_err(|error| call.error(format!("cannot start the workers: {error}")))
}

fn start(call: &mut Call<'_>, parcel: Parcel, Options { limits, is_sandbox, is_daemon }: Options) -> Result<Flow> {
    static KEEP: Native = native!("isolate", keep).hidden();
    let workers = check_workers(call)?;
    let (birth, life) = call.conceive(limits, is_daemon).ok_or_else(|| call.error("too many nested limits"))?;
    let herald = Herald::new(call.next_tie_waker(), call.state::<Lineage>().herald.clone(), life);
    let interrupt = birth.interrupt_handle();
    let ward = Ward { interrupt: interrupt.clone(), ending: herald.place.clone() };
    let keeper = call.spawn_keeper(&KEEP, Box::new(ward), is_daemon);
    let embryo = Embryo {
        birth,
        lineage: Lineage::for_child(call, herald.clone(), is_sandbox),
        rights: if is_sandbox { Rights::empty() } else { call.state::<Granted>().0 },
        loader: Loader(call.state::<Loader>().0),
        search: inherited::for_child(call),
        outlet: outlet::share(call),
        upbringing: call.state::<Upbringing>().clone(),
        call: parcel,
    };
    outlet::publish(call);
    pack::let_go(call.pop());
    workers.spawn(child::live(Box::new(embryo), herald));
    call.charge(SPAWN_COST);
    let metatable = call.registered(TYPE_NAME, |call| call.class(TYPE_NAME, &METHODS, &METAMETHODS));
    let handle = call.userdata(Handle(interrupt), 1);
    handle.set_value(call, 0, keeper);
    call.set_metatable(handle, Some(metatable));
    call.ret(handle)
}

/// The keeper's tie. Dropping it kills the child.
struct Ward {
    interrupt: Interrupt,
    ending: Arc<Mutex<Option<Ending>>>,
}

impl Tie for Ward {
    fn is_settled(&self) -> bool {
        self.ending.lock().is_some()
    }

    /// The keeper waits for the child's clean-up.
    fn give_up(&self) -> bool {
        self.interrupt.cancel();
        false
    }

    fn activity(&self) -> &'static str {
        "running, or waiting on its own"
    }

    fn child(&self) -> Option<&Interrupt> {
        Some(&self.interrupt)
    }
}

impl Drop for Ward {
    fn drop(&mut self) {
        self.interrupt.kill();
    }
}

/// Ends as the child has. The pause is where a limit that the child has used up kills its parent.
fn keep(call: &mut Call<'_>) -> Result<Flow> {
    call.pause_then(|call| {
        match call.take_tie::<Ward>().and_then(|ward| ward.ending.lock().take()).unwrap_or(Ending::Killed) {
            Ending::Returned(results) => unpack_then(call, results, |call| Ok(Flow::returning(call.len()))),
            Ending::Raised(error, traceback) => {
                call.blame(traceback);
                unpack_then(call, error, |call| Err(call.raise(call.get(0))))
            }
            Ending::Failed(failure) => {
                let error = error_for(call, &failure);
                call.blame(failure.traceback);
                Err(call.raise(error))
            }
            Ending::Cancelled => call.end_as_cancelled(),
            Ending::Killed => call.end_as_killed(),
        }
    })
}

fn error_for<'h>(call: &mut Call<'h>, failure: &Failure) -> Value<'h> {
    static DESCRIBE: [Native; 1] = [native!("__tostring", |call| {
        let message = call.check_table(0)?.get_field(call, "message");
        call.ret(message)
    })];
    let (kind, message): (&[u8], &[u8]) = match failure.cause {
        Cause::Memory => (b"memory", b"the isolate has run out of memory"),
        Cause::Reductions => (b"reductions", b"the isolate was killed at its limit on reductions"),
        Cause::Timeout => (b"timeout", b"the isolate was killed by a timeout"),
        _ => return call.string(&failure.message).into(),
    };
    let metatable = call.registered(LIMIT_ERROR, |call| call.class(LIMIT_ERROR, &[], &DESCRIBE));
    let error = call.table(3, 0);
    for (name, text) in [("kind", kind), ("message", message), ("traceback", &failure.traceback)] {
        let text = call.string(text);
        error.set_field(call, name, text);
    }
    call.set_metatable(error, Some(metatable));
    error.into()
}

/// Its value is the keeper.
struct Handle(Interrupt);

/// Does to the keeper what a method of tasks does. One that has waited is called again, and finds the keeper there.
fn on_keeper(call: &mut Call<'_>, method: Continuation) -> Result<Flow> {
    outlet::publish(call);
    if let Some(handle) = call.get(0).as_userdata().filter(|handle| handle.borrow::<Handle>().is_some()) {
        call.set(0, handle.value(0));
    } else if !call.get(0).is_keeper() {
        return Err(call.type_error(0, TYPE_NAME));
    }
    method(call)
}

/// The keeper ends once the child has, so that after `join` its sockets are closed.
fn kill(call: &mut Call<'_>) -> Result<Flow> {
    let handle = call.get(0).as_userdata().and_then(|handle| handle.borrow::<Handle>());
    handle.ok_or_else(|| call.type_error(0, TYPE_NAME))?.0.kill();
    Ok(Flow::returning(0))
}

fn status(call: &mut Call<'_>) -> Result<Flow> {
    let flow = on_keeper(call, builtins::task_status)?;
    if call.get(0).as_string().is_some_and(|status| matches!(status.bytes(), b"ready" | b"waiting")) {
        let status = call.string("running");
        return call.ret(status);
    }
    Ok(flow)
}
