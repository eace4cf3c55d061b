//! Listeners, for TCP and for Unix sockets.

use super::connection::Connection;
use super::socket::{READABLE, Socket, closed};
use super::{Object, close, fail, port, wait_then, would_block};
use crate::io::outcome::report;
use neap_vm::api::{Call, Collection, Flow, Native, Result};
use neap_vm::native;
use std::sync::Arc;

pub struct Listener(pub Option<Arc<Socket>>);

impl Object for Listener {
    const NAME: &'static str = "listener";

    fn methods() -> &'static [Native] {
        static METHODS: [Native; 3] =
            [native!("accept", accept::<true>), native!("port", port::<Listener>), native!("close", close)];
        &METHODS
    }

    fn socket(&mut self) -> &mut Option<Arc<Socket>> {
        &mut self.0
    }

    /// Other isolates may keep their descriptors, which must not go on taking connections.
    fn close(&mut self) {
        self.0.take().inspect(|socket| if socket.is_shared() { socket.hang_up() } else { socket.close() });
    }
}

/// As `open`, it collects once if there are too many files open.
fn accept<const MAY_COLLECT: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let accepted = Listener::check(call)?.open_socket().and_then(|socket| socket.accept());
    match accepted {
        Ok((socket, peer)) => {
            let connection =
                Socket::watch(socket).map(|socket| Connection::new(Some(socket), peer.as_socket()).wrap(call));
            report(call, connection, None)
        }
        Err(error) if would_block(&error) => {
            let socket = Listener::check(call)?.0.clone();
            wait_then(call, socket, READABLE, accept::<MAY_COLLECT>)
        }
        Err(error) => match error.raw_os_error() {
            // That client gave up while it was queued, or the way to it has failed.
            Some(
                libc::ECONNABORTED
                | libc::EPROTO
                | libc::ENETDOWN
                | libc::ENETUNREACH
                | libc::EHOSTDOWN
                | libc::EHOSTUNREACH
                | libc::ENOPROTOOPT,
            ) => call.pause_then(accept::<MAY_COLLECT>),
            Some(libc::EMFILE) if MAY_COLLECT => call.collect_then(Collection::Full, accept::<false>),
            _ if Listener::check(call)?.open_socket().is_err() => fail(call, closed()),
            _ => fail(call, error),
        },
    }
}
