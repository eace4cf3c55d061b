//! Standard output, once several isolates write to it.
//!
//! Each keeps its unfinished line, and passes whole ones to a common buffer or to the host's sink. It passes the rest
//! too before it tells another isolate anything. So lines are not torn, and come out in the order of cause and effect.

use super::backend::{Backend, Mode};
use super::files::{Files, Handle};
use super::stream::{BLOCK, Buffering, Stream};
use super::transfers::Ticket;
use crate::console::Sink;
use crate::host::Patience;
use neap_vm::Vm;
use neap_vm::api::Call;
use parking_lot::{Mutex, MutexGuard};
use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A longer line is passed on in pieces.
const MAX_HELD: usize = 1 << 20;

/// Whether the common buffer holds anything. Spares isolates that print nothing its lock.
static IS_DIRTY: AtomicBool = AtomicBool::new(false);

fn common() -> MutexGuard<'static, Stream> {
    static COMMON: LazyLock<Mutex<Stream>> = LazyLock::new(|| {
        let mut stream = Stream::new(Backend::standard(libc::STDOUT_FILENO, Mode::WRITE), Buffering::Full);
        stream.accept_whole(Vec::new(), Patience::None).expect("it is for writing, and has nothing to drain");
        Mutex::new(stream)
    });
    COMMON.lock()
}

#[derive(Clone)]
pub enum Outlet {
    /// With whether the isolate's buffering asks for the system to get each piece at once.
    Common {
        is_prompt: bool,
    },
    Sink(Sink),
}

impl Stream {
    pub fn set_buffering(&mut self, buffering: Buffering) {
        if let Some(Outlet::Common { is_prompt }) = &mut self.outlet {
            *is_prompt = buffering != Buffering::Full;
        }
        let stops_at_lines = self.outlet.is_some() && buffering == Buffering::Full;
        self.buffering = if stops_at_lines { Buffering::Line } else { buffering };
    }

    /// Buffers more than there is room for.
    pub(super) fn hold(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
        self.is_due |= self.buffering == Buffering::None || self.output.len() > MAX_HELD || bytes.contains(&b'\n');
    }

    /// Does what the buffering has asked for.
    pub(super) fn end_write(&mut self, patience: Patience) -> io::Result<Option<Ticket>> {
        let Some(outlet) = &self.outlet else { return self.drain(patience) };
        let is_prompt = matches!(outlet, Outlet::Common { is_prompt: true });
        let lines = memchr::memrchr(b'\n', &self.output).map_or(0, |end| end + 1);
        let keeps_rest = self.buffering != Buffering::None && self.output.len() - lines <= MAX_HELD;
        self.pass_on(if keeps_rest { lines } else { self.output.len() }, is_prompt, patience)
    }

    pub(super) fn pass_on(&mut self, len: usize, drains: bool, patience: Patience) -> io::Result<Option<Ticket>> {
        let (piece, mut drained) = (&self.output[..len], Ok(None));
        match &self.outlet {
            Some(Outlet::Sink(sink)) if len > 0 => sink(piece),
            Some(Outlet::Common { .. }) if len > 0 || IS_DIRTY.load(Relaxed) || patience == Patience::Endless => {
                let mut common = common();
                common.output.extend_from_slice(piece);
                if drains || common.output.len() >= BLOCK {
                    drained = common.drain(patience);
                }
                IS_DIRTY.store(!common.output.is_empty(), Relaxed);
            }
            _ => {}
        }
        self.output.drain(..len);
        self.output.shrink_to(2 * BLOCK);
        self.is_due = false;
        drained
    }
}

pub(super) fn offer_common() {
    if IS_DIRTY.load(Relaxed) {
        let mut common = common();
        common.offer();
        IS_DIRTY.store(!common.output.is_empty(), Relaxed);
    }
}

/// For an isolate that is about to have a child. Gives what the child writes to.
pub fn share(call: &mut Call<'_>) -> Outlet {
    let files = call.state::<Files>();
    let (sink, stream) = (files.sink.take(), files.stream(Handle::STDOUT).expect("it cannot be closed"));
    if let Some(outlet) = &stream.outlet {
        return outlet.clone();
    }
    if sink.is_some() {
        // The host expects each write at once.
        stream.buffering = Buffering::None;
    } else {
        stream.fit_buffering();
        stream.transfers.take().into_iter().for_each(|backlog| common().transfers = Some(backlog));
    }
    let outlet = sink.map_or(Outlet::Common { is_prompt: stream.buffering != Buffering::Full }, Outlet::Sink);
    stream.outlet = Some(outlet.clone());
    stream.set_buffering(stream.buffering);
    outlet
}

/// For a new child.
pub fn join(vm: &mut Vm, outlet: Outlet) {
    let stream = vm.state::<Files>().stream(Handle::STDOUT).expect("it cannot be closed");
    (stream.outlet, stream.buffering) = (Some(outlet), Buffering::Line);
}

/// Before the isolate tells another anything.
#[inline]
pub fn publish(call: &mut Call<'_>) {
    let stream = call.state::<Files>().stream(Handle::STDOUT).expect("it cannot be closed");
    if stream.outlet.is_some() && !stream.output.is_empty() {
        let _ = stream.pass_on(stream.output.len(), false, Patience::None);
    }
}

/// For a child that has ended. Closes its files, and gives what to wait for if that takes the blocking pool.
pub fn leave(vm: &mut Vm) -> Option<impl Future<Output = ()> + Send + use<>> {
    let files = vm.state::<Files>();
    files.drain_stdout(Patience::None);
    files.stream(Handle::STDOUT).expect("it cannot be closed").outlet = None;
    let is_stalled = !files.flush_all(Patience::Disk).is_empty();
    is_stalled.then(|| std::mem::take(files)).map(|files| crate::host::pool::run(move || drop(files)))
}
