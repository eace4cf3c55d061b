//! A socket that the reactor watches. Knows nothing of Lua.
//!
//! N1. An operation is tried first, and waits only after the system has refused it. The wait forgets that the socket
//!     was ready before the operation is tried again, so no edge is missed.
//! N2. A wait moves no data. Dropping one loses nothing.

use crate::host::let_others_run;
use crate::host::reactor;
use std::future::poll_fn;
use std::io;
use std::net::Shutdown;
use std::panic::catch_unwind;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

/// Accepted sockets are not marked as non-blocking, which saves a call. A peer that has gone is a failure, not a signal.
pub const SEND_FLAGS: libc::c_int = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
pub const READABLE: Interest = Interest::READABLE.add(Interest::ERROR);
pub const WRITABLE: Interest = Interest::WRITABLE.add(Interest::ERROR);

pub struct Socket {
    watched: AsyncFd<socket2::Socket>,
    closing: Arc<Closing>,
}

/// Isolates that share a socket each watch a descriptor of their own, so that none can hide an edge from another.
#[derive(Default)]
pub struct Closing {
    is_closed: AtomicBool,
    notify: Notify,
}

pub fn closed() -> io::Error {
    io::Error::other("closed")
}

impl Socket {
    pub fn watch(socket: socket2::Socket) -> io::Result<Arc<Socket>> {
        Socket::watch_shared(socket, Arc::default())
    }

    /// What another isolate needs to share it.
    pub fn duplicate(&self) -> io::Result<(socket2::Socket, Arc<Closing>)> {
        Ok((self.get()?.try_clone()?, self.closing.clone()))
    }

    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.closing) > 1
    }

    pub fn watch_shared(socket: socket2::Socket, closing: Arc<Closing>) -> io::Result<Arc<Socket>> {
        let reactor = reactor::handle()?;
        let _entered = reactor.enter();
        // SAFETY: the socket owns its descriptor, and keeps it open until it is dropped.
        let register = || unsafe { AsyncFd::register(socket) };
        // Tokio has no other way to say so, and a script must not be able to end its host.
        let watched =
            catch_unwind(register).map_err(|_| io::Error::other("the host's runtime has no I/O enabled"))??;
        Ok(Arc::new(Socket { watched, closing }))
    }

    #[inline]
    pub fn get(&self) -> io::Result<&socket2::Socket> {
        if self.closing.is_closed.load(Ordering::Acquire) { Err(closed()) } else { Ok(self.watched.get_ref()) }
    }

    /// Wakes whoever waits. The descriptor goes with the last of them.
    pub fn close(&self) {
        self.closing.is_closed.store(true, Ordering::Release);
        self.closing.notify.notify_waiters();
    }

    /// The same, and the peer hears of it at once.
    pub fn hang_up(&self) {
        self.close();
        let _ = self.watched.get_ref().shutdown(Shutdown::Both);
    }

    /// Ends when the operation is worth trying again. Fails only if the reactor has gone.
    pub async fn ready(self: Arc<Socket>, interest: Interest) -> io::Result<()> {
        let (mut closing, mut ready) = (pin!(self.closing.notify.notified()), pin!(self.watched.ready(interest)));
        let guard = poll_fn(|context| match ready.as_mut().poll(context) {
            Poll::Pending if self.get().is_err() || closing.as_mut().poll(context).is_ready() => Poll::Ready(None),
            other => other.map(Some),
        });
        let Some(mut guard) = guard.await.transpose()? else { return Ok(()) };
        let seen = guard.ready();
        guard.clear_ready();
        // These two are never forgotten, so an operation that is still refused must not come straight back.
        if seen.is_read_closed() || seen.is_write_closed() {
            let_others_run().await;
        }
        Ok(())
    }
}
