//! Blocking-style streams over async ones.

use crate::future::{spend, try_wait};
use std::future::poll_fn;
use std::io::{self, BufRead, IoSlice, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, ReadBuf};

/// [`Read`], [`BufRead`] and [`Write`] for a Tokio stream, inside a [`FiberFuture`](crate::FiberFuture). Where a call would
/// block the thread, it suspends the fiber. Each call is also a [`checkpoint`](crate::checkpoint).
///
/// Cancellation unwinds. Where that would abort, it is an error that wraps [`Cancelled`](crate::Cancelled): during an
/// unwind, as when a `BufWriter` flushes in its destructor, and under `panic = "abort"`.
#[derive(Debug)]
pub struct Blocking<T>(pub T);

impl<T: Unpin> Blocking<T> {
    fn wait<R>(&mut self, mut poll: impl FnMut(Pin<&mut T>, &mut Context<'_>) -> Poll<io::Result<R>>) -> io::Result<R> {
        let operation = poll_fn(|context| poll(Pin::new(&mut self.0), context));
        spend(true).and_then(|()| try_wait(operation)).unwrap_or_else(|cancelled| {
            if cfg!(panic = "unwind") && !std::thread::panicking() {
                cancelled.unwind();
            }
            Err(io::Error::other(cancelled))
        })
    }
}

impl<T: AsyncRead + Unpin> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(buffer);
        self.wait(|stream, context| stream.poll_read(context, &mut buffer))?;
        Ok(buffer.filled().len())
    }
}

impl<T: AsyncBufRead + Unpin> BufRead for Blocking<T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        // A borrow cannot leave the polling closure, so ask again once the buffer is known to be full.
        if self.wait(|stream, context| stream.poll_fill_buf(context).map_ok(<[u8]>::is_empty))? {
            return Ok(&[]);
        }
        match Pin::new(&mut self.0).poll_fill_buf(&mut Context::from_waker(std::task::Waker::noop())) {
            Poll::Ready(filled) => filled,
            Poll::Pending => Err(io::ErrorKind::Interrupted.into()),
        }
    }

    fn consume(&mut self, amount: usize) {
        Pin::new(&mut self.0).consume(amount);
    }
}

impl<T: AsyncWrite + Unpin> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(|stream, context| stream.poll_write(context, bytes))
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.wait(|stream, context| stream.poll_write_vectored(context, slices))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.wait(AsyncWrite::poll_flush)
    }
}

impl<T: AsyncWrite + Unpin> Blocking<T> {
    /// Flushes the stream, and closes its writing side.
    pub fn shutdown(&mut self) -> io::Result<()> {
        self.wait(AsyncWrite::poll_shutdown)
    }
}
