//! Sockets on their way to another isolate. A connection moves, and the others are shared.

use super::Object;
use super::connection::Connection;
use super::datagram::Datagrams;
use super::listener::Listener;
use super::socket::{Closing, Socket};
use crate::io::stream::Input;
use neap_vm::api::{Call, Value};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

enum Kind {
    Connection { peer: Option<SocketAddr>, unread: Vec<u8>, line_limit: usize },
    Listener,
    Datagrams,
}

/// It has a descriptor of its own, so that the sender loses nothing unless the message is delivered.
pub struct Traveller {
    kind: Kind,
    /// `None` if it was closed.
    socket: Option<(socket2::Socket, Arc<Closing>)>,
}

impl Traveller {
    /// `None` for anything but a socket.
    pub fn of(value: Value<'_>) -> Option<io::Result<Traveller>> {
        let object = value.as_userdata()?;
        let (kind, socket) = if let Some(connection) = object.borrow::<Connection>() {
            let (peer, line_limit) = (connection.peer, connection.line_limit);
            (Kind::Connection { peer, unread: connection.input.unread().into(), line_limit }, connection.socket.clone())
        } else if let Some(listener) = object.borrow::<Listener>() {
            (Kind::Listener, listener.0.clone())
        } else {
            (Kind::Datagrams, object.borrow::<Datagrams>()?.0.clone())
        };
        let socket = socket.filter(|socket| socket.get().is_ok()).map(|socket| socket.duplicate()).transpose();
        Some(socket.map(|socket| Traveller { kind, socket }))
    }

    pub fn moves(&self) -> bool {
        matches!(self.kind, Kind::Connection { .. })
    }

    pub fn bytes(&self) -> usize {
        super::SOCKET_BYTES + if let Kind::Connection { unread, .. } = &self.kind { unread.len() } else { 0 }
    }

    pub fn arrive<'h>(self, call: &mut Call<'h>) -> io::Result<Value<'h>> {
        let moves = self.moves();
        let watch = |(socket, closing)| Socket::watch_shared(socket, if moves { Arc::default() } else { closing });
        let socket = self.socket.map(watch).transpose()?;
        Ok(match self.kind {
            Kind::Connection { peer, unread, line_limit } => {
                let input = Input { bytes: unread, ..Input::default() };
                Connection { socket, peer, input, line_limit, is_drained: false, writer: Arc::default() }.wrap(call)
            }
            Kind::Listener => Listener(socket).wrap(call),
            Kind::Datagrams => Datagrams(socket).wrap(call),
        })
    }
}

/// Closes the sender's side of a connection that has moved. The peer notices nothing.
pub fn let_go(value: Value<'_>) {
    value.as_userdata().and_then(|object| object.borrow::<Connection>()).into_iter().for_each(|mut own| own.close());
}
