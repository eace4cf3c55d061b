//! A child's life: its main task, and the future that drives it.

use super::lineage::Lineage;
use super::pack::{self, Packer};
use super::parcel::Parcel;
use super::pause_with;
use super::trail::Role;
use super::unpack::unpack_then;
use crate::console::Upbringing;
use crate::foreign::Loader;
use crate::host::{Alarm, free_in_steps};
use crate::io::outlet::{self, Outlet};
use crate::package::inherited::Search;
use crate::{Granted, Rights};
use neap_vm::api::{Call, Event, Flow, NO_MEMORY, Native, Result};
use neap_vm::{Birth, Cause, Failure, Life, Progress, Vm, native};
use parking_lot::Mutex;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use tokio::runtime::Handle;

/// Reductions before the other isolates on its worker have their turn.
const POLL_REDUCTIONS: u64 = 20_000;

pub enum Ending {
    Returned(Parcel),
    /// With the traceback.
    Raised(Parcel, Vec<u8>),
    /// For a reason that has no Lua value, or none that could be copied.
    Failed(Failure),
    Cancelled,
    Killed,
}

/// Tells the parent of the child's end when it is dropped, whatever has become of the child's future. The heralds of the
/// child's own children hold it too, so that none of those can still take a message once the child has been joined.
pub struct Herald {
    ending: Mutex<Option<Ending>>,
    pub place: Arc<Mutex<Option<Ending>>>,
    keeper: Waker,
    parents: Option<Arc<Herald>>,
    _life: Life,
}

impl Herald {
    pub fn new(keeper: Waker, parents: Option<Arc<Herald>>, life: Life) -> Arc<Herald> {
        Arc::new(Herald { ending: Mutex::default(), place: Arc::default(), keeper, parents, _life: life })
    }
}

impl Drop for Herald {
    fn drop(&mut self) {
        *self.place.lock() = Some(self.ending.lock().take().unwrap_or(Ending::Killed));
        self.keeper.wake_by_ref();
        // A line of isolates may be too long for recursion.
        let mut next = self.parents.take();
        while let Some(mut herald) = next.and_then(Arc::into_inner) {
            next = herald.parents.take();
        }
    }
}

/// A child that has not been made yet.
pub struct Embryo {
    pub birth: Birth,
    pub lineage: Lineage,
    pub rights: Rights,
    pub loader: Loader,
    pub search: Search,
    pub outlet: Outlet,
    pub upbringing: Upbringing,
    /// Its function and the arguments.
    pub call: Parcel,
}

/// In the child's state.
#[derive(Default)]
struct Main {
    call: Option<Parcel>,
    traceback: Vec<u8>,
    ending: Option<Ending>,
}

impl Embryo {
    fn into_isolate(self) -> Box<Vm> {
        let mut vm = self.birth.into_isolate();
        *vm.state() = Main { call: Some(self.call), ..Main::default() };
        *vm.state() = self.lineage;
        *vm.state() = Granted(self.rights);
        *vm.state() = self.loader;
        *vm.state() = self.search;
        outlet::join(&mut vm, self.outlet);
        self.upbringing.0.iter().for_each(|bring_up| bring_up(&mut vm));
        *vm.state() = self.upbringing;
        vm.start_main(&MAIN);
        vm
    }
}

/// A C module is about to be loaded. A call of C may block, and is bound to the thread that it begins on.
pub fn ask_for_thread(call: &mut Call<'_>) {
    let lineage = call.state::<Lineage>();
    if lineage.herald.is_some() && !std::mem::replace(&mut lineage.wants_thread, true) {
        call.return_to_host();
    }
}

struct Child {
    vm: Box<Vm>,
    alarm: Alarm,
    /// How its tasks have ended. Only finalizers run after that.
    result: Option<std::result::Result<(), Failure>>,
    herald: Arc<Herald>,
}

pub async fn live(embryo: Box<Embryo>, herald: Arc<Herald>) {
    let mut child = Box::new(Child { vm: embryo.into_isolate(), alarm: Alarm::default(), result: None, herald });
    if child.run(false).await {
        return child.end().await;
    }
    let (runtime, rest) = (Handle::current(), async {
        child.run(true).await;
        child.end().await;
    });
    // With no thread to be had it is dropped, which its parent sees as a kill.
    let _ = std::thread::Builder::new().name("neap-isolate".into()).spawn(move || runtime.block_on(rest));
}

impl Child {
    /// False if it needs a thread of its own to go on.
    fn run(&mut self, has_thread: bool) -> impl Future<Output = bool> {
        poll_fn(move |context| {
            loop {
                match self.vm.poll(context, POLL_REDUCTIONS) {
                    Progress::Done(result) if self.conclude(result.clone()) => return Poll::Ready(true),
                    Progress::Done(_) => {}
                    _ if !has_thread && self.vm.state::<Lineage>().wants_thread => return Poll::Ready(false),
                    progress => {
                        if let Progress::Idle(_) = progress {
                            crate::io::flush_console(&mut self.vm);
                        }
                        self.alarm.follow(progress, context);
                        return Poll::Pending;
                    }
                }
            }
        })
    }

    /// Every task has ended. False if finalizers are to run.
    fn conclude(&mut self, result: std::result::Result<(), Failure>) -> bool {
        let is_fatal = result.as_ref().is_err_and(|failure| failure.cause.is_fatal());
        let is_over = is_fatal || self.result.is_some() || !self.vm.has_finalizers();
        if is_fatal || self.result.is_none() {
            self.result = Some(result);
        }
        if !is_over {
            self.vm.start_main(&crate::host::CLOSE);
        }
        is_over
    }

    /// Its parent hears last, when its files are closed and its memory is free.
    async fn end(self: Box<Child>) {
        let Child { mut vm, result, herald, .. } = *self;
        let Main { ending, traceback, call } = std::mem::take(vm.state());
        let is_killed = matches!(&result, Some(Err(failure)) if failure.cause.is_fatal());
        let ending = match (result.and_then(std::result::Result::err), ending) {
            (Some(Failure { cause: Cause::Killed, .. }), _) => Ending::Killed,
            (Some(failure), _) if matches!(failure.cause, Cause::Unjoined | Cause::Deadlock) && vm.has_starved() => {
                Ending::Failed(Failure { cause: Cause::Memory, ..failure })
            }
            // Before it began.
            (None, None) if call.is_some() => Ending::Cancelled,
            (None, None) => Ending::Killed,
            (None | Some(Failure { cause: Cause::Error, .. }), Some(ending)) => ending,
            (Some(failure), _) if failure.cause == Cause::Error => Ending::Failed(Failure { traceback, ..failure }),
            (Some(failure), _) => Ending::Failed(failure),
        };
        *herald.ending.lock() = Some(ending);
        vm.take_leave();
        if let Some(flushed) = outlet::leave(&mut vm).filter(|_| !is_killed) {
            flushed.await;
        }
        free_in_steps(vm.into_remains()).await;
    }
}

/// Its frame starts with the message handler.
static MAIN: Native = native!("", |call| {
    static NOTE_TRACEBACK: Native = native!("message handler", |call| {
        call.state::<Main>().traceback = call.traceback(1);
        call.ret(call.get(0))
    });
    static BEGIN: Native = native!("", begin).hidden();
    call.push(&NOTE_TRACEBACK);
    let at = call.prepare_call(&BEGIN);
    call.protected_call_then(at, true, |call| if call.has_failed() { fail(call) } else { Ok(Flow::returning(0)) })
})
.hidden();

fn begin(call: &mut Call<'_>) -> Result<Flow> {
    let parcel = call.state::<Main>().call.take().expect("an isolate begins once");
    crate::package::inherited::count(call);
    unpack_then(call, parcel, |call| {
        call.insert(1, neap_vm::api::Value::NIL);
        call.call_then(0, |call| {
            let packer = Packer::new(call, 0..call.len(), Role::Results);
            keep(call, (packer, false))
        })
    })
}

/// Packs the results or the error.
fn keep(call: &mut Call<'_>, (mut packer, is_error): (Packer, bool)) -> Result<Flow> {
    let Some(parcel) = packer.advance(call)? else {
        return pause_with(call, (packer, is_error), keep);
    };
    pack::let_go(call.pop());
    let main = call.state::<Main>();
    main.ending =
        Some(if is_error { Ending::Raised(parcel, main.traceback.clone()) } else { Ending::Returned(parcel) });
    Ok(Flow::returning(0))
}

/// Ends by raising, so that the other tasks end too.
fn fail(call: &mut Call<'_>) -> Result<Flow> {
    static KEEP_ERROR: Native = native!("", |call| {
        let packer = Packer::new(call, 0..1, Role::Error);
        keep(call, (packer, true))
    })
    .hidden();
    let error = call.take_result();
    let is_memory = error.as_string().filter(|text| text.has_bytes(NO_MEMORY.as_bytes()));
    let ending = is_memory.map(|text| {
        let traceback = call.take_memory_traceback();
        Ending::Failed(Failure { cause: Cause::Memory, message: text.bytes().into(), traceback })
    });
    if let Some(ending) = ending.or(call.is_cancellation(error).then_some(Ending::Cancelled)) {
        call.state::<Main>().ending = Some(ending);
        return Err(call.raise(error));
    }
    call.set(0, error);
    let at = call.prepare_call(&KEEP_ERROR);
    call.push(error);
    call.protected_call_then(at, false, |call| {
        let (error, describe) = (call.get(0), call.metamethod(call.get(0), Event::ToString));
        if !call.has_failed() || describe.is_nil() {
            return Err(call.raise(error));
        }
        // Its text will have to do.
        let at = call.prepare_call(describe);
        call.push(error);
        call.call_then(at, |call| Err(call.raise(call.get(call.results_start()))))
    })
}
