//! The module's functions: each looks up a place, and makes a socket there.

use super::address::{Place, check_host, describe, none_found};
use super::connection::Connection;
use super::datagram::Datagrams;
use super::listener::Listener;
use super::socket::{Socket, WRITABLE};
use super::{Object, would_block};
use crate::host::{bind, pool};
use crate::io::outcome::{SYSTEM_CALL, report};
use neap_vm::api::{Call, Collection, Flow, Native, Result};
use neap_vm::native;
use socket2::{SockAddr, Type};
use std::io;
use std::sync::Arc;
use std::time::Duration;

pub static FUNCTIONS: [Native; 7] = [
    native!("net.listen", open::<LISTENS, true>),
    native!("net.connect", open::<0, true>),
    native!("net.listen_unix", open::<{ LISTENS | UNIX }, true>),
    native!("net.connect_unix", open::<UNIX, true>),
    native!("net.listen_udp", open::<{ LISTENS | UDP }, true>),
    native!("net.connect_udp", open::<UDP, true>),
    native!("net.resolve", resolve),
];

const LISTENS: u8 = 1;
const UNIX: u8 = 2;
const UDP: u8 = 4;
/// The system cuts it down to its own limit.
const BACKLOG: i32 = 65_535;
/// Nothing says when a Unix listener's queue has room again.
const RETRY_DELAY: Duration = Duration::from_millis(2);

/// If the process has too many files open, the collector first gets a chance to close forgotten ones.
fn open<const KIND: u8, const MAY_COLLECT: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let place = if KIND & UNIX != 0 { Place::check_path(call, 0) } else { Place::check_host(call, 0) }?;
    call.charge(4 * SYSTEM_CALL);
    let opening = async move { (open_first(&place, KIND).await, place) };
    call.wait_for(bind(opening, |call, (opened, place)| {
        if MAY_COLLECT && opened.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EMFILE)) {
            return call.collect_then(Collection::Full, open::<KIND, false>);
        }
        let object = opened.map(|(socket, address)| match (KIND & UDP != 0, KIND & LISTENS != 0) {
            (true, _) => Datagrams(Some(socket)).wrap(call),
            (false, true) => Listener(Some(socket)).wrap(call),
            (false, false) => Connection::new(Some(socket), address.as_socket()).wrap(call),
        });
        report(call, object, Some(&place.name()))
    }))
}

/// Tries each of the place's addresses in turn.
async fn open_first(place: &Place, kind: u8) -> io::Result<(Arc<Socket>, SockAddr)> {
    let mut failure = None;
    for address in place.resolve().await? {
        match open_at(&address, kind).await {
            Ok(socket) => return Ok((socket, address)),
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(none_found))
}

async fn open_at(address: &SockAddr, kind: u8) -> io::Result<Arc<Socket>> {
    let socket =
        socket2::Socket::new(address.domain(), if kind & UDP != 0 { Type::DGRAM } else { Type::STREAM }, None)?;
    socket.set_nonblocking(true)?;
    if kind & (UDP | UNIX) == 0 {
        // Accepted connections inherit this.
        socket.set_tcp_nodelay(true)?;
        socket.set_reuse_address(kind & LISTENS != 0)?;
    }
    if kind & LISTENS == 0 {
        return connect(socket, address).await;
    }
    socket.bind(address)?;
    if kind & UDP == 0 {
        socket.listen(BACKLOG)?;
    }
    Socket::watch(socket)
}

async fn connect(socket: socket2::Socket, address: &SockAddr) -> io::Result<Arc<Socket>> {
    loop {
        match socket.connect(address) {
            Ok(()) => return Socket::watch(socket),
            Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => break,
            Err(error) if would_block(&error) => pool::run(|| std::thread::sleep(RETRY_DELAY)).await,
            Err(error) => return Err(error),
        }
    }
    let socket = Socket::watch(socket)?;
    socket.clone().ready(WRITABLE).await?;
    let failure = socket.get()?.take_error()?;
    failure.map_or(Ok(socket), Err)
}

/// Gives a sequence of addresses.
fn resolve(call: &mut Call<'_>) -> Result<Flow> {
    let host = check_host(call, 0)?;
    let place = Place::Host(host.clone(), 0);
    call.wait_for(bind(async move { place.resolve().await }, move |call, found| {
        let list = found.map(|found| {
            let list = call.table(0, found.len());
            for (key, address) in (1..).zip(found.iter().filter_map(SockAddr::as_socket)) {
                let [host, _] = describe(call, address);
                list.set_item(call, key, host);
            }
            list
        });
        report(call, list, Some(host.as_bytes()))
    }))
}
