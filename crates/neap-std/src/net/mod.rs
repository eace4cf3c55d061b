//! The `neap.net` module.

mod address;
mod connection;
mod datagram;
mod listener;
mod opening;
mod receive;
mod send;
mod socket;
pub mod travel;

use crate::host::bind;
use crate::io::outcome::{MOVED_PER_REDUCTION, SYSTEM_CALL, report};
use crate::io::stream::BLOCK;
use connection::Connection;
use datagram::Datagrams;
use listener::Listener;
use neap_vm::api::{Call, Flow, Native, Result, Table, Value};
use neap_vm::native;
use socket::{Socket, closed};
use std::cell::RefMut;
use std::io;
use std::sync::Arc;
use tokio::io::Interest;

/// What a socket counts for in the heap's size, so that the collector comes for those that a script never closes.
const SOCKET_BYTES: usize = 1024;

/// It needs no `__gc`: dropping the data closes the socket.
static METAMETHODS: [Native; 1] = [native!("__close", close)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.table_of(&opening::FUNCTIONS, 0)
}

/// A kind of socket, as a Lua value.
trait Object: Send + Sized + 'static {
    const NAME: &'static str;
    fn methods() -> &'static [Native];
    /// `None` once it is closed.
    fn socket(&mut self) -> &mut Option<Arc<Socket>>;

    fn close(&mut self) {
        self.socket().take().inspect(|socket| socket.close());
    }

    /// The first argument.
    #[inline(always)]
    fn check<'h>(call: &mut Call<'h>) -> Result<RefMut<'h, Self>> {
        call.get(0).as_userdata().and_then(|object| object.borrow()).ok_or_else(|| call.type_error(0, Self::NAME))
    }

    fn open_socket(&mut self) -> io::Result<&socket2::Socket> {
        self.socket().as_ref().ok_or_else(closed)?.get()
    }

    fn wrap<'h>(self, call: &mut Call<'h>) -> Value<'h> {
        let metatable = call.registered(Self::NAME, |call| call.class(Self::NAME, Self::methods(), &METAMETHODS));
        let object = call.userdata(self, 0);
        object.set_owned_bytes(call, SOCKET_BYTES);
        call.set_metatable(object, Some(metatable));
        object.into()
    }
}

fn close(call: &mut Call<'_>) -> Result<Flow> {
    fn close_as<O: Object>(value: Value<'_>) -> bool {
        value.as_userdata().and_then(|object| object.borrow::<O>()).map(|mut object| object.close()).is_some()
    }
    let value = call.get(0);
    if !(close_as::<Connection>(value) || close_as::<Listener>(value) || close_as::<Datagrams>(value)) {
        return Err(call.type_error(0, "socket"));
    }
    value.as_userdata().inspect(|object| object.set_owned_bytes(call, 0));
    report(call, Ok(true), None)
}

fn port<O: Object>(call: &mut Call<'_>) -> Result<Flow> {
    let address = O::check(call)?.open_socket().and_then(|socket| socket.local_addr());
    let port = address.and_then(|address| address.as_socket().ok_or_else(|| io::Error::other("it has no port")));
    report(call, port.map(|address| i64::from(address.port())), None)
}

#[cold]
fn fail(call: &mut Call<'_>, error: io::Error) -> Result<Flow> {
    report(call, Err::<bool, _>(error), None)
}

fn would_block(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
}

/// Waits until the socket is ready or closed, and goes on with `again`.
fn wait_then(
    call: &mut Call<'_>,
    socket: Option<Arc<Socket>>,
    interest: Interest,
    again: impl FnOnce(&mut Call<'_>) -> Result<Flow> + Send + 'static,
) -> Result<Flow> {
    let Some(socket) = socket else { return again(call) };
    call.wait_for(bind(socket.ready(interest), |call, ready| match ready {
        Ok(()) => again(call),
        Err(error) => fail(call, error),
    }))
}

/// Where the system puts what has arrived. One for the isolate, so that an idle socket holds no buffer.
#[derive(Default)]
struct Scratch(Vec<u8>);

/// Shows `then` the bytes that have arrived, up to `most`, and who sent them if `ASKS_SENDER`.
#[inline(always)]
fn with_received<'h, T, const ASKS_SENDER: bool>(
    call: &mut Call<'h>,
    socket: &socket2::Socket,
    most: usize,
    then: impl FnOnce(&mut Call<'h>, &[u8], Option<socket2::SockAddr>) -> T,
) -> io::Result<T> {
    let mut scratch = std::mem::take(&mut call.state::<Scratch>().0);
    scratch.reserve(most);
    let room = &mut scratch.spare_capacity_mut()[..most];
    let received = match ASKS_SENDER {
        true => socket.recv_from_with_flags(room, libc::MSG_DONTWAIT).map(|(count, sender)| (count, Some(sender))),
        false => socket.recv_with_flags(room, libc::MSG_DONTWAIT).map(|count| (count, None)),
    };
    let result = received.map(|(count, sender)| {
        // SAFETY: the system has just written that many bytes there.
        unsafe { scratch.set_len(count) };
        then(call, &scratch, sender)
    });
    call.charge(SYSTEM_CALL + scratch.len() / MOVED_PER_REDUCTION);
    scratch.clear();
    call.state::<Scratch>().0 = scratch;
    result
}

/// The most bytes that `recv` may give.
fn check_most(call: &mut Call<'_>) -> Result<usize> {
    match call.optional(1, Call::check_integer)? {
        Some(most) if most < 1 => Err(call.argument_error(1, format!("size must be positive, got {most}"))),
        most => Ok(most.map_or(BLOCK, |most| most.min(BLOCK as i64) as usize)),
    }
}
