//! Connections, over TCP or a Unix socket.

use super::address::describe;
use super::socket::Socket;
use super::travel::Departure;
use super::{Object, close, fail, port, receive, send};
use crate::io::stream::Input;
use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::native;

use std::net::SocketAddr;
use std::sync::Arc;
use tokio::sync::Mutex;

const DEFAULT_LINE_LIMIT: usize = 1 << 20;

pub struct Connection {
    pub socket: Option<Arc<Socket>>,
    /// Kept, since the system forgets it after a reset. `None` for a Unix socket.
    pub peer: Option<SocketAddr>,
    pub input: Input,
    pub line_limit: usize,
    /// The last read emptied the system's buffer, so the next one waits before it asks.
    pub is_drained: bool,
    /// Writers take turns, in order.
    pub writer: Arc<Mutex<()>>,
    /// Made when it is first put in a message.
    pub departure: Option<Departure>,
}

impl Connection {
    pub fn new(socket: Option<Arc<Socket>>, peer: Option<SocketAddr>) -> Connection {
        Connection {
            socket,
            peer,
            input: Input::default(),
            line_limit: DEFAULT_LINE_LIMIT,
            is_drained: false,
            writer: Arc::default(),
            departure: None,
        }
    }
}

impl Object for Connection {
    const NAME: &'static str = "connection";

    fn methods() -> &'static [Native] {
        static METHODS: [Native; 9] = [
            native!("recv", receive::recv),
            native!("read", receive::read::<false>),
            native!("lines", receive::lines),
            native!("write", send::write),
            native!("shutdown", send::shutdown),
            native!("limit", limit),
            native!("peer", peer),
            native!("port", port::<Connection>),
            native!("close", close),
        ];
        &METHODS
    }

    fn socket(&mut self) -> &mut Option<Arc<Socket>> {
        &mut self.socket
    }

    fn close(&mut self) {
        (self.input, self.departure) = (Input::default(), None);
        self.socket.take().inspect(|socket| socket.close());
    }
}

fn limit(call: &mut Call<'_>) -> Result<Flow> {
    let mut connection = Connection::check(call)?;
    let bytes = if call.get(1).as_float() == Some(f64::INFINITY) { i64::MAX } else { call.check_integer(1)? };
    let refuse = |_| call.argument_error(1, format!("limit must not be negative, got {bytes}"));
    connection.line_limit = usize::try_from(bytes).map_err(refuse)?;
    call.ret(call.get(0))
}

/// A host and a port. For a Unix socket it is the path, which is empty if the peer has none.
fn peer(call: &mut Call<'_>) -> Result<Flow> {
    let mut connection = Connection::check(call)?;
    if let Some(address) = connection.peer {
        let peer = describe(call, address);
        return call.ret_all(peer);
    }
    match connection.open_socket().and_then(|socket| socket.peer_addr()) {
        Ok(address) => {
            let path = call.string(address.as_pathname().map_or(&[][..], |path| path.as_os_str().as_encoded_bytes()));
            call.ret(path)
        }
        Err(error) => fail(call, error),
    }
}
