//! An isolate's open files. Lua holds only handles, so output can be flushed without the heap.
//!
//! Standard output is drained before any other file reaches the system. That keeps it in order with standard error and
//! with child processes, and shows a prompt before its answer is awaited.

use super::backend::{Backend, Mode};
use super::stream::{Buffering, Stream};
use std::io;
use std::process::ExitStatus;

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
        Files { places: places.into(), vacant: Vec::new() }
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.flush_all();
    }
}

impl Files {
    pub fn add(&mut self, backend: Backend) -> Handle {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(Place { generation: 0, stream: None });
            self.places.len() - 1
        });
        let place = &mut self.places[index];
        place.stream = Some(Stream::new(backend, Buffering::AsFitsDevice));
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

    /// For an operation that reaches the system.
    pub fn device(&mut self, handle: Handle) -> io::Result<&mut Stream> {
        if handle != Handle::STDOUT {
            self.drain_stdout();
        }
        self.stream(handle)
    }

    /// As with `print`, nobody hears of a failure.
    pub fn drain_stdout(&mut self) {
        let _ = self.stream(Handle::STDOUT).and_then(Stream::drain);
    }

    /// Buffers the bytes, draining as often as that takes.
    #[inline(always)]
    pub fn write(&mut self, handle: Handle, bytes: &[u8]) -> io::Result<()> {
        let rest = self.stream(handle)?.accept(bytes)?;
        if rest.is_empty() { Ok(()) } else { self.write_in_blocks(handle, rest) }
    }

    #[inline(never)]
    fn write_in_blocks(&mut self, handle: Handle, mut bytes: &[u8]) -> io::Result<()> {
        let stream = self.device(handle)?;
        while !bytes.is_empty() {
            stream.drain()?;
            bytes = stream.accept(bytes)?;
        }
        Ok(())
    }

    /// Ends a run of writes: drains if the file's buffering says so.
    #[inline(always)]
    pub fn end_write(&mut self, handle: Handle) -> io::Result<()> {
        if self.stream(handle)?.is_due() { self.device(handle)?.drain() } else { Ok(()) }
    }

    /// Gives the status of its command, if it has one.
    pub fn close(&mut self, handle: Handle) -> io::Result<Option<ExitStatus>> {
        let drained = self.device(handle).map(Stream::drain)?;
        let place = &mut self.places[handle.index];
        place.generation += 1;
        self.vacant.push(handle.index);
        let status = place.stream.take().expect("it was open").backend.close()?;
        if status.is_none() { drained.map(|()| None) } else { Ok(status) }
    }

    /// Before a child process starts, and at exit.
    pub fn flush_all(&mut self) {
        for stream in self.places.iter_mut().filter_map(|place| place.stream.as_mut()) {
            let _ = stream.flush();
        }
    }
}
