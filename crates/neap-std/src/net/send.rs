//! Writing to a connection. Nothing is buffered or copied: the call returns once the system has taken all of it.

use super::connection::Connection;
use super::socket::{SEND_FLAGS, Socket, WRITABLE, closed};
use super::{Object, fail, wait_then, would_block};
use crate::host::bind;
use crate::host::let_others_run;
use crate::io::outcome::{MOVED_PER_REDUCTION, SYSTEM_CALL, report};
use crate::io::write::text_of;
use neap_vm::api::{Call, Flow, Result};
use std::io::{self, IoSlice};
use std::net::Shutdown;
use std::sync::Arc;
use tokio::sync::OwnedMutexGuard;

/// The most strings, and the most bytes, for one call to the system.
const MAX_PARTS: usize = 32;
const MAX_BYTES: usize = 256 << 10;

/// The connection's turn to write. While the task waits, its future owns this, so that a cancellation drops it.
struct Turn {
    socket: Arc<Socket>,
    _guard: OwnedMutexGuard<()>,
    /// The argument to go on with, and how much of it has gone.
    next: usize,
    offset: usize,
    is_part_way: bool,
}

impl Drop for Turn {
    /// The peer must not take half of a message for the start of the next.
    fn drop(&mut self) {
        if self.is_part_way {
            self.socket.hang_up();
        }
    }
}

/// Goes on with `then` once the writers before this one have finished.
#[inline(always)]
fn take_turn(call: &mut Call<'_>, then: fn(&mut Call<'_>, Turn) -> Result<Flow>) -> Result<Flow> {
    let connection = Connection::check(call)?;
    let Some(socket) = connection.socket.clone() else { return fail(call, closed()) };
    let turn = |guard| Turn { socket, _guard: guard, next: 1, offset: 0, is_part_way: false };
    if let Ok(guard) = connection.writer.clone().try_lock_owned() {
        return then(call, turn(guard));
    }
    call.wait_for(bind(connection.writer.clone().lock_owned(), move |call, guard| then(call, turn(guard))))
}

pub fn write(call: &mut Call<'_>) -> Result<Flow> {
    Connection::check(call)?;
    for index in 1..call.len() {
        if call.get(index).as_string().is_none() {
            let numeral = &mut None;
            let text = text_of(call.get(index), numeral).ok_or_else(|| call.type_error(index, "string"))?;
            let text = call.string(text);
            call.set(index, text);
        }
    }
    call.charge(call.len());
    take_turn(call, send)
}

fn argument<'h>(call: &Call<'h>, index: usize) -> &'h [u8] {
    call.get(index).as_string().map_or(&[], |string| string.bytes())
}

impl Turn {
    fn send_some(&self, call: &Call<'_>) -> io::Result<usize> {
        let (socket, first) = (self.socket.get()?, argument(call, self.next).get(self.offset..).unwrap_or_default());
        if self.next + 1 >= call.len() || first.len() >= MAX_BYTES {
            return socket.send_with_flags(&first[..first.len().min(MAX_BYTES)], SEND_FLAGS);
        }
        let (mut parts, mut room) = ([IoSlice::new(first); MAX_PARTS], MAX_BYTES - first.len());
        let count = MAX_PARTS.min(call.len() - self.next);
        for (part, index) in parts[1..count].iter_mut().zip(self.next + 1..) {
            let bytes = argument(call, index);
            *part = IoSlice::new(&bytes[..bytes.len().min(room)]);
            room -= part.len();
        }
        socket.send_vectored_with_flags(&parts[..count], SEND_FLAGS)
    }

    /// Tells whether that was all.
    fn advance(&mut self, call: &Call<'_>, sent: usize) -> bool {
        self.offset += sent;
        while self.next < call.len() && self.offset >= argument(call, self.next).len() {
            (self.offset, self.next) = (self.offset - argument(call, self.next).len(), self.next + 1);
        }
        self.is_part_way = self.next < call.len() && (self.is_part_way || sent > 0);
        self.next >= call.len()
    }
}

fn send(call: &mut Call<'_>, mut turn: Turn) -> Result<Flow> {
    loop {
        call.charge(SYSTEM_CALL);
        let sent = match turn.send_some(call) {
            Ok(sent) => sent,
            Err(error) if would_block(&error) => {
                return wait_then(call, Some(turn.socket.clone()), WRITABLE, |call| send(call, turn));
            }
            Err(error) => return fail(call, error),
        };
        call.charge(sent / MOVED_PER_REDUCTION);
        if turn.advance(call, sent) {
            return call.ret(call.get(0));
        }
        if call.must_pause() && call.can_wait() {
            return call.wait_for(bind(let_others_run(), |call, ()| send(call, turn)));
        }
    }
}

/// Ends the writing half, after the writes that are under way.
pub fn shutdown(call: &mut Call<'_>) -> Result<Flow> {
    take_turn(call, |call, turn| {
        let done = turn.socket.get().and_then(|socket| socket.shutdown(Shutdown::Write));
        report(call, done.map(|()| true), None)
    })
}
