//! UDP sockets.

use super::address::{Place, describe, none_found};
use super::socket::{READABLE, SEND_FLAGS, Socket, WRITABLE};
use super::{Object, check_most, close, fail, port, wait_then, with_received, would_block};
use crate::host::bind;
use crate::io::outcome::{MOVED_PER_REDUCTION, report};
use neap_vm::api::{Call, Flow, Native, Result, Value};
use neap_vm::native;
use socket2::SockAddr;
use std::sync::Arc;

pub struct Datagrams(pub Option<Arc<Socket>>);

impl Object for Datagrams {
    const NAME: &'static str = "UDP socket";

    fn methods() -> &'static [Native] {
        static METHODS: [Native; 5] = [
            native!("recv", recv),
            native!("send", send),
            native!("peer", peer),
            native!("port", port::<Datagrams>),
            native!("close", close),
        ];
        &METHODS
    }

    fn socket(&mut self) -> &mut Option<Arc<Socket>> {
        &mut self.0
    }
}

fn host_and_port<'h>(call: &mut Call<'h>, address: Option<SockAddr>) -> [Value<'h>; 2] {
    address.and_then(|address| address.as_socket()).map_or([Value::NIL; 2], |address| describe(call, address))
}

/// Gives one datagram, and who sent it.
fn recv(call: &mut Call<'_>) -> Result<Flow> {
    let (mut datagrams, most) = (Datagrams::check(call)?, check_most(call)?);
    let received = datagrams.open_socket().and_then(|socket| {
        with_received::<_, true>(call, socket, most, |call, bytes, from| {
            (call.string(bytes), host_and_port(call, from))
        })
    });
    let socket = datagrams.0.clone();
    drop(datagrams);
    match received {
        Ok((text, [host, port])) => call.ret_all([text.into(), host, port]),
        Err(error) if would_block(&error) => wait_then(call, socket, READABLE, recv),
        Err(error) => fail(call, error),
    }
}

fn send(call: &mut Call<'_>) -> Result<Flow> {
    Datagrams::check(call)?;
    call.check_string(1)?;
    if call.get(2).is_nil() {
        return send_to(call, None);
    }
    let place = Place::check_host(call, 2)?;
    call.wait_for(bind(async move { place.resolve().await }, |call, found| {
        let chosen = Datagrams::check(call)?.open_socket().and_then(|socket| match found? {
            found if found.len() == 1 => Ok(found.into_iter().next()),
            found => socket.local_addr().map(|own| found.into_iter().find(|other| other.family() == own.family())),
        });
        match chosen.and_then(|chosen| chosen.ok_or_else(none_found)) {
            Ok(address) => send_to(call, Some(address)),
            Err(error) => fail(call, error),
        }
    }))
}

fn send_to(call: &mut Call<'_>, address: Option<SockAddr>) -> Result<Flow> {
    let bytes = call.check_string(1)?.bytes();
    let sent = Datagrams::check(call)?.open_socket().and_then(|socket| match &address {
        Some(address) => socket.send_to_with_flags(bytes, address, SEND_FLAGS),
        None => socket.send_with_flags(bytes, SEND_FLAGS),
    });
    if sent.as_ref().is_err_and(would_block) {
        let socket = Datagrams::check(call)?.0.clone();
        return wait_then(call, socket, WRITABLE, |call| send_to(call, address));
    }
    call.charge(sent.as_ref().map_or(0, |sent| sent / MOVED_PER_REDUCTION));
    report(call, sent.map(|_| true), None)
}

fn peer(call: &mut Call<'_>) -> Result<Flow> {
    let address = Datagrams::check(call)?.open_socket().and_then(|socket| socket.peer_addr());
    match address {
        Ok(address) => {
            let peer = host_and_port(call, Some(address));
            call.ret_all(peer)
        }
        Err(error) => fail(call, error),
    }
}
