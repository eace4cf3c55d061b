//! An isolate's open files. Lua holds only handles, so output can be flushed without the heap.
//!
//! Standard output is drained before any other file reaches the system. That keeps it in order with standard error and
//! with child processes, and shows a prompt before its answer is awaited.

use super::backend::{Backend, Mode};
use super::stream::{Buffering, Stream};
use super::transfers::Ticket;
use crate::host::Patience;
use neap_vm::api::Call;
use std::io;
use std::process::Child;

/// Names one opening of a file, and nothing once that is closed.
#[derive(Clone, Copy, PartialEq)]
pub struct Handle {
    index: usize,
    generation: u64,
}

impl Handle {
    pub const STDIN: Handle = Handle { index: 0, generation: 0 };
    pub const STDOUT: Handle = Handle { index: 1, generation: 0 };
    pub const STDERR: Handle = Handle { index: 2, generation: 0 };

    pub fn is_standard(self) -> bool {
        self.index <= Handle::STDERR.index
    }
}

struct Place {
    generation: u64,
    stream: Option<Stream>,
}

pub struct Files {
    places: Vec<Place>,
    vacant: Vec<usize>,
    pub sink: Option<crate::console::Sink>,
}

impl Default for Files {
    fn default() -> Files {
        let standard = [
            (libc::STDIN_FILENO, Mode::READ, Buffering::Full),
            (libc::STDOUT_FILENO, Mode::WRITE, Buffering::AsFitsDevice),
            (libc::STDERR_FILENO, Mode::WRITE, Buffering::None),
        ];
        let places = standard.map(|(descriptor, mode, buffering)| Place {
            generation: 0,
            stream: Some(Stream::new(Backend::standard(descriptor, mode), buffering)),
        });
        Files { places: places.into(), vacant: Vec::new(), sink: None }
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.flush_all(Patience::Endless);
        self.places.iter_mut().filter_map(|place| place.stream.take()?.close().0).for_each(super::process::reap_later);
    }
}

impl Files {
    pub fn add(&mut self, backend: Backend, child: Option<Child>) -> Handle {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(Place { generation: 0, stream: None });
            self.places.len() - 1
        });
        let place = &mut self.places[index];
        place.stream.insert(Stream::new(backend, Buffering::AsFitsDevice)).child = child;
        Handle { index, generation: place.generation }
    }

    #[inline(always)]
    pub fn is_open(&self, handle: Handle) -> bool {
        self.places.get(handle.index).is_some_and(|place| place.generation == handle.generation)
    }

    /// For using its buffers. Fails if a sibling has closed it during a pause.
    #[inline(always)]
    pub fn stream(&mut self, handle: Handle) -> io::Result<&mut Stream> {
        let place = self.places.get_mut(handle.index).filter(|place| place.generation == handle.generation);
        place.and_then(|place| place.stream.as_mut()).ok_or_else(|| io::Error::from_raw_os_error(libc::EBADF))
    }

    /// What takes its output in place of the system, if anything does.
    #[inline(always)]
    pub fn sink_of(&mut self, handle: Handle) -> Option<&mut crate::console::Sink> {
        self.sink.as_mut().filter(|_| handle == Handle::STDOUT)
    }

    /// As with `print`, nobody hears of a failure. Nor does anyone wait for what goes to the pool.
    pub fn drain_stdout(&mut self, patience: Patience) {
        let _ = self.stream(Handle::STDOUT).and_then(|stream| stream.drain(patience));
    }

    /// Blocks for any output that is left. Gives its command, if it has one, in place of a failure.
    pub fn close(&mut self, handle: Handle) -> io::Result<Option<Child>> {
        let drained = self.stream(handle)?.drain(Patience::Endless);
        let place = &mut self.places[handle.index];
        place.generation += 1;
        self.vacant.push(handle.index);
        let (child, closed) = place.stream.take().expect("it was open").close();
        if child.is_none() { drained.and(closed).map(|()| None) } else { Ok(child) }
    }

    /// Before a child process starts, and at exit.
    pub fn flush_all(&mut self, patience: Patience) -> Vec<Ticket> {
        self.places.iter_mut().filter_map(|place| place.stream.as_mut()?.flush(patience).ok()?).collect()
    }
}

/// For an operation that reaches the system.
pub fn device<'c>(call: &'c mut Call<'_>, handle: Handle) -> io::Result<(&'c mut Stream, Patience)> {
    let mut patience = Patience::of(call);
    if handle != Handle::STDOUT {
        call.state::<Files>().drain_stdout(patience);
        // Whoever has seen that output may have answered it with a signal, which would not end a later wait.
        if patience == Patience::Signal {
            patience = Patience::of(call);
        }
    }
    Ok((call.state::<Files>().stream(handle)?, patience))
}

/// Buffers the bytes, draining as often as that takes. Never waits, so that nothing comes between the parts of a write.
#[inline(always)]
pub fn write(call: &mut Call<'_>, handle: Handle, bytes: &[u8]) -> io::Result<()> {
    let files = call.state::<Files>();
    if let Some(sink) = files.sink_of(handle) {
        sink(bytes);
        return Ok(());
    }
    let rest = files.stream(handle)?.accept(bytes)?;
    if rest.is_empty() { Ok(()) } else { write_in_blocks(call, handle, rest) }
}

#[inline(never)]
fn write_in_blocks(call: &mut Call<'_>, handle: Handle, mut bytes: &[u8]) -> io::Result<()> {
    let (stream, patience) = device(call, handle)?;
    if stream.outlet.is_some() {
        stream.hold(bytes);
        return Ok(());
    }
    while !bytes.is_empty() {
        if stream.drain(patience)?.is_some() {
            return stream.accept_whole(bytes.to_vec(), patience);
        }
        bytes = stream.accept(bytes)?;
    }
    Ok(())
}

/// Ends a run of writes: drains if the file's buffering says so.
#[inline(always)]
pub fn end_write(call: &mut Call<'_>, handle: Handle, is_whole: bool) -> io::Result<Option<Ticket>> {
    #[inline(never)]
    fn drain(call: &mut Call<'_>, handle: Handle) -> io::Result<Option<Ticket>> {
        device(call, handle).and_then(|(stream, patience)| stream.end_write(patience))
    }
    let stream = call.state::<Files>().stream(handle)?;
    if stream.is_due() && (is_whole || stream.outlet.is_none()) { drain(call, handle) } else { Ok(None) }
}
