//! Sockets on their way to another isolate. A connection moves, and the others are shared.

use super::Object;
use super::connection::Connection;
use super::datagram::Datagrams;
use super::listener::Listener;
use super::socket::{Closing, Socket};
use crate::io::stream::Input;
use neap_vm::api::{Call, Value};
use parking_lot::Mutex;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

/// The one descriptor that all the messages with a connection share. The first to arrive takes it.
pub(super) type Departure = Arc<Mutex<Option<socket2::Socket>>>;

type Duplicate = (socket2::Socket, Arc<Closing>);

/// Its descriptor is not the sender's, who so loses nothing unless the message is delivered. A closed socket has none.
pub enum Traveller {
    Connection { departure: Option<Departure>, peer: Option<SocketAddr>, unread: Vec<u8>, line_limit: usize },
    Listener(Option<Duplicate>),
    Datagrams(Option<Duplicate>),
}

fn duplicate(socket: &Option<Arc<Socket>>) -> io::Result<Option<Duplicate>> {
    socket.as_ref().filter(|socket| socket.get().is_ok()).map(|socket| socket.duplicate()).transpose()
}

fn watch(duplicate: Option<Duplicate>) -> io::Result<Option<Arc<Socket>>> {
    duplicate.map(|(socket, closing)| Socket::watch_shared(socket, closing)).transpose()
}

impl Traveller {
    /// `None` for anything but a socket.
    pub fn of(value: Value<'_>) -> Option<io::Result<Traveller>> {
        let object = value.as_userdata()?;
        Some(if let Some(mut connection) = object.borrow::<Connection>() {
            Traveller::of_connection(&mut connection)
        } else if let Some(listener) = object.borrow::<Listener>() {
            duplicate(&listener.0).map(Traveller::Listener)
        } else {
            duplicate(&object.borrow::<Datagrams>()?.0).map(Traveller::Datagrams)
        })
    }

    fn of_connection(connection: &mut Connection) -> io::Result<Traveller> {
        if connection.departure.is_none() {
            connection.departure = duplicate(&connection.socket)?.map(|(socket, _)| Arc::new(Mutex::new(Some(socket))));
        }
        Ok(Traveller::Connection {
            departure: connection.departure.clone(),
            peer: connection.peer,
            unread: connection.input.unread().into(),
            line_limit: connection.line_limit,
        })
    }

    pub fn moves(&self) -> bool {
        matches!(self, Traveller::Connection { .. })
    }

    pub fn bytes(&self) -> usize {
        super::SOCKET_BYTES + if let Traveller::Connection { unread, .. } = self { unread.len() } else { 0 }
    }

    pub fn arrive<'h>(self, call: &mut Call<'h>) -> io::Result<Value<'h>> {
        Ok(match self {
            Traveller::Connection { departure, peer, unread, line_limit } => {
                let socket = departure.and_then(|departure| departure.lock().take()).map(Socket::watch).transpose()?;
                let input = Input { bytes: if socket.is_some() { unread } else { Vec::new() }, ..Input::default() };
                Connection { input, line_limit, ..Connection::new(socket, peer) }.wrap(call)
            }
            Traveller::Listener(duplicate) => Listener(watch(duplicate)?).wrap(call),
            Traveller::Datagrams(duplicate) => Datagrams(watch(duplicate)?).wrap(call),
        })
    }
}

/// Closes the sender's side of a connection that has moved. The peer notices nothing.
pub fn let_go(value: Value<'_>) {
    value.as_userdata().and_then(|object| object.borrow::<Connection>()).into_iter().for_each(|mut own| own.close());
}
