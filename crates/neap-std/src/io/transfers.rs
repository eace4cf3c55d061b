//! A file's reads and writes on the blocking pool.
//!
//! They belong to the file and not to a task. So a cancelled wait loses no input and leaves no half of a write, and a
//! stalled file keeps one thread however many tasks wait for it.

use super::backend::Backend;
use crate::host::pool;
use event_listener::{Event, Listener};
use neap_vm::api::{Call, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::task::Poll;

#[derive(Default)]
struct State {
    /// Transfers that have been asked for, and those of them that are over. They run in order.
    begun: u64,
    ended: u64,
    outgoing: VecDeque<Vec<u8>>,
    /// Of those, and of the one that is being written.
    outgoing_bytes: usize,
    is_writing: bool,
    /// The last write that failed, and the system's code for why.
    failure: Option<(u64, i32)>,
    incoming: Option<io::Result<Vec<u8>>>,
    is_closed: bool,
}

#[derive(Default)]
pub struct Transfers {
    state: Mutex<State>,
    change: Event,
}

/// Stands for all the transfers of a file up to some moment.
pub struct Ticket {
    transfers: Arc<Transfers>,
    number: u64,
}

impl Transfers {
    /// `None` if all are over.
    pub fn ticket(self: &Arc<Self>) -> Option<Ticket> {
        let state = self.state.lock();
        (state.ended < state.begun).then(|| Ticket { transfers: self.clone(), number: state.begun })
    }

    /// `None` unless a read is under way, or more than `allowed` bytes are still to be written.
    pub fn ticket_before_write(self: &Arc<Self>, allowed: usize) -> Option<Ticket> {
        let is_full = self.state.lock().outgoing_bytes > allowed;
        self.ticket().filter(|_| is_full || self.is_reading())
    }

    pub fn is_reading(&self) -> bool {
        let state = self.state.lock();
        state.ended < state.begun && !state.is_writing
    }

    /// Nothing else may be under way.
    pub fn read(self: &Arc<Self>, backend: Arc<Backend>, most: usize) -> Ticket {
        let transfers = self.clone();
        let ticket = self.begin(&mut self.state.lock());
        pool::spawn(move || {
            let mut bytes = Vec::new();
            let read = backend.read_patiently(&mut bytes, most);
            drop(backend);
            let mut state = transfers.state.lock();
            (state.incoming, state.ended) = (Some(read.map(|_| bytes)), state.ended + 1);
            drop(state);
            transfers.change.notify(usize::MAX);
        });
        ticket
    }

    /// No read may be under way.
    pub fn write(self: &Arc<Self>, backend: &Arc<Backend>, bytes: Vec<u8>) -> Ticket {
        let mut state = self.state.lock();
        state.outgoing_bytes += bytes.len();
        state.outgoing.push_back(bytes);
        let (ticket, was_writing) = (self.begin(&mut state), std::mem::replace(&mut state.is_writing, true));
        // Where the system gives no thread, this one does the work.
        drop(state);
        if !was_writing {
            let (transfers, backend) = (self.clone(), backend.clone());
            pool::spawn(move || transfers.write_all(backend));
        }
        ticket
    }

    fn begin(self: &Arc<Self>, state: &mut State) -> Ticket {
        state.begun += 1;
        Ticket { transfers: self.clone(), number: state.begun }
    }

    fn write_all(&self, backend: Arc<Backend>) {
        let mut state = self.state.lock();
        while let Some(bytes) = state.outgoing.pop_front() {
            drop(state);
            self.change.notify(usize::MAX);
            let (written, len) = (backend.write(&bytes), bytes.len());
            drop(bytes);
            state = self.state.lock();
            (state.ended, state.outgoing_bytes) = (state.ended + 1, state.outgoing_bytes - len);
            if let Err(error) = written {
                state.failure = Some((state.ended, error.raw_os_error().unwrap_or(libc::EIO)));
            }
        }
        state.is_writing = false;
        // The file first, so that whoever closes it next closes its descriptor.
        drop((backend, state));
        self.change.notify(usize::MAX);
    }

    pub fn take_incoming(&self) -> Option<io::Result<Vec<u8>>> {
        self.state.lock().incoming.take()
    }

    /// Wakes whoever waits.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.change.notify(usize::MAX);
    }
}

impl Ticket {
    /// `None` once there is nothing to wait for.
    fn next_change(&self) -> Option<event_listener::EventListener> {
        let state = self.transfers.state.lock();
        (state.ended < self.number && !state.is_closed).then(|| self.transfers.change.listen())
    }

    /// Fails if its last write has failed, or one since.
    pub async fn wait(self) -> io::Result<()> {
        while let Some(change) = self.next_change() {
            change.await;
        }
        let failure = self.transfers.state.lock().failure.filter(|(number, _)| *number >= self.number);
        failure.map_or(Ok(()), |(_, code)| Err(io::Error::from_raw_os_error(code)))
    }

    pub fn block(self) {
        while let Some(change) = self.next_change() {
            change.wait();
        }
    }
}

/// Whether a machine is waiting for a ticket. After `Pending` it returns `Step::Wait`.
#[derive(Default)]
pub struct Waiting(bool);

impl Waiting {
    #[cold]
    pub fn begin(&mut self, call: &mut Call<'_>, ticket: Ticket) -> Poll<io::Result<()>> {
        let output = call.start_blocking(ticket.wait());
        self.note(output)
    }

    /// At the start of each step.
    #[inline(always)]
    pub fn resume(&mut self, call: &mut Call<'_>) -> Result<Poll<io::Result<()>>> {
        if self.0 { call.poll_future().map(|output| self.note(output)) } else { Ok(Poll::Ready(Ok(()))) }
    }

    fn note(&mut self, output: Option<io::Result<()>>) -> Poll<io::Result<()>> {
        self.0 = output.is_none();
        output.map_or(Poll::Pending, Poll::Ready)
    }
}
