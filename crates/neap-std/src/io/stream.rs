//! A file's buffers. Only `fill`, `drain`, `seek` and what is made of them reach the system.
//!
//! S1. At most one of the two buffers holds anything: `is_writing` says which. But a pipe or a terminal cannot take its
//!     input back, so that stays to be read.
//! S2. Input stays in the buffer until the whole of a line, count or number is there. So a read that is cancelled loses
//!     nothing, and tasks that share a file each get whole items.
//! S3. What takes more patience than the caller has goes to the blocking pool, and the caller gets a ticket to wait for.

use super::backend::Backend;
use super::outlet::Outlet;
use super::transfers::{Ticket, Transfers};
use crate::host::Patience;

use std::io::{self, SeekFrom};
use std::mem::take;
use std::process::Child;
use std::sync::Arc;

/// The first read after opening or seeking. Each further one doubles, so neither jumping about nor reading on is slow.
pub const FIRST_READ: usize = 4 << 10;
/// The most that one read or write moves.
pub const BLOCK: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Buffering {
    None,
    Line,
    Full,
    /// By lines on a terminal. Settled at the first write, which spares other programs a system call.
    AsFitsDevice,
}

pub enum Filled {
    /// None at the end.
    Bytes(usize),
    /// Fill again after it.
    Later(Ticket),
}

pub struct Stream {
    pub backend: Arc<Backend>,
    /// The command at its other end.
    pub child: Option<Child>,
    pub(super) transfers: Option<Arc<Transfers>>,
    /// Takes the output in place of the backend, when several isolates write there.
    pub outlet: Option<Outlet>,
    pub input: Input,
    read_size: usize,
    /// Where in the file the input buffer ends, if a seek may move within that buffer.
    input_end: Option<u64>,
    pub(super) output: Vec<u8>,
    pub buffering: Buffering,
    is_writing: bool,
    /// The buffering asks for a drain at the end of this write.
    pub(super) is_due: bool,
    /// C has been given its descriptor since it was opened or last moved.
    pub(super) is_known_to_c: bool,
}

#[derive(Default)]
pub struct Input {
    pub bytes: Vec<u8>,
    pub start: usize,
    /// This much of what is unread holds no line's end.
    pub searched: usize,
}

impl Input {
    #[inline(always)]
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    #[inline(always)]
    pub fn consume(&mut self, count: usize) {
        (self.start, self.searched) = (self.start + count, 0);
    }

    fn clear(&mut self) {
        self.bytes.clear();
        (self.start, self.searched) = (0, 0);
    }

    /// Gives back the room that one long item needed.
    #[inline(always)]
    pub fn trim(&mut self) {
        if self.start > 4 * BLOCK {
            self.compact();
            self.bytes.shrink_to(2 * BLOCK);
        }
    }

    pub fn compact(&mut self) {
        self.bytes.drain(..take(&mut self.start));
    }
}

impl Stream {
    pub fn new(backend: Backend, buffering: Buffering) -> Stream {
        let (input, output) = Default::default();
        Stream {
            backend: Arc::new(backend),
            child: None,
            transfers: None,
            outlet: None,
            input,
            read_size: FIRST_READ,
            input_end: None,
            output,
            buffering,
            is_writing: false,
            is_due: false,
            is_known_to_c: false,
        }
    }

    /// False if it certainly has nothing on the pool.
    #[inline(always)]
    pub fn has_transfers(&self) -> bool {
        self.transfers.is_some()
    }

    /// What is under way on the pool, if there is not the patience to block for it.
    pub fn backlog(&self, patience: Patience) -> Option<Ticket> {
        let ticket = self.transfers.as_ref()?.ticket()?;
        if !self.backend.may_block(patience) {
            return Some(ticket);
        }
        ticket.block();
        None
    }

    fn is_reading(&self) -> bool {
        self.transfers.as_ref().is_some_and(|transfers| transfers.is_reading())
    }

    /// Takes in what a read on the pool has brought. None may be under way.
    fn collect(&mut self) -> Option<io::Result<usize>> {
        let incoming = self.transfers.take()?.take_incoming()?;
        Some(incoming.map(|bytes| {
            self.input.bytes.extend_from_slice(&bytes);
            self.note_read(bytes.len())
        }))
    }

    /// For what must know the file's position.
    fn settle(&mut self) {
        self.backlog(Patience::Endless);
        self.collect();
    }

    fn note_read(&mut self, count: usize) -> usize {
        if count == self.read_size {
            self.read_size = (2 * count).min(BLOCK);
        }
        self.input_end = self.input_end.filter(|_| count > 0).map(|end| end + count as u64);
        count
    }

    /// An item of more than `longest` bytes is dropped, and is a lack of memory.
    pub fn fill(&mut self, patience: Patience, longest: usize) -> io::Result<Filled> {
        if let Some(ticket) = self.drain(patience)?.or_else(|| self.backlog(patience)) {
            return Ok(Filled::Later(ticket));
        }
        self.is_writing = false;
        if self.input.unread().len() > longest {
            self.input = Input::default();
            return Err(io::Error::from_raw_os_error(libc::ENOMEM));
        }
        self.input.compact();
        if let Some(count) = self.collect() {
            return count.map(Filled::Bytes);
        }
        // Unbuffered input is for sharing a pipe with another process, so it must not read ahead.
        let most = if self.buffering == Buffering::None { 1 } else { self.read_size };
        Ok(match self.backend.read(&mut self.input.bytes, most, patience)? {
            Some(count) => Filled::Bytes(self.note_read(count)),
            None => Filled::Later(self.transfers.get_or_insert_default().read(self.backend.clone(), most)),
        })
    }

    /// Buffers as much as there is room for, and gives the rest.
    #[inline(always)]
    pub fn accept<'b>(&mut self, bytes: &'b [u8]) -> io::Result<&'b [u8]> {
        if !self.is_writing && !bytes.is_empty() {
            self.begin_writing()?;
        }
        let (taken, rest) = bytes.split_at(bytes.len().min(BLOCK.saturating_sub(self.output.len())));
        match *taken {
            [byte] => self.output.push(byte),
            _ => self.output.extend_from_slice(taken),
        }
        if self.buffering != Buffering::Full {
            self.is_due |= self.buffering == Buffering::None || taken.contains(&b'\n');
        }
        Ok(rest)
    }

    /// Buffers all of it, for a drain at the end of this write.
    pub fn accept_whole(&mut self, bytes: Vec<u8>, patience: Patience) -> io::Result<()> {
        if !self.is_writing {
            self.begin_writing()?;
        }
        self.drain(patience)?;
        (self.output, self.is_due) = (bytes, true);
        Ok(())
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.is_due
    }

    pub(super) fn fit_buffering(&mut self) {
        if self.buffering == Buffering::AsFitsDevice {
            self.buffering = if self.backend.is_terminal() { Buffering::Line } else { Buffering::Full };
        }
    }

    #[cold]
    fn begin_writing(&mut self) -> io::Result<()> {
        if !self.backend.mode.writes {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        self.fit_buffering();
        self.settle();
        self.give_back_input();
        self.is_writing = true;
        Ok(())
    }

    /// False if a drain would have nothing to write or to wait for.
    #[inline(always)]
    pub fn may_hold_output(&self) -> bool {
        !self.output.is_empty() || self.outlet.is_some() || self.has_transfers()
    }

    /// Output that the system refuses is dropped, so that the failure is reported once.
    pub fn drain(&mut self, patience: Patience) -> io::Result<Option<Ticket>> {
        self.is_due = false;
        if self.outlet.is_some() {
            return self.pass_on(self.output.len(), true, patience);
        }
        let backlog = if self.is_writing { self.backlog(patience) } else { None };
        if self.output.is_empty() {
            return Ok(backlog);
        }
        let written = if backlog.is_some() { Ok(0) } else { self.backend.write_some(&self.output, patience) };
        if let Ok(written) = written
            && written < self.output.len()
        {
            self.output.drain(..written);
            return Ok(Some(self.transfers.get_or_insert_default().write(&self.backend, take(&mut self.output))));
        }
        self.output.clear();
        self.output.shrink_to(2 * BLOCK);
        self.transfers = None;
        written.map(|_| None)
    }

    /// Writes what the system takes at once. The rest stays, so that the script's next drain meets any failure.
    pub fn offer(&mut self) {
        if self.outlet.is_some() {
            return super::outlet::offer_common();
        }
        let is_free = self.transfers.as_ref().is_none_or(|own| own.ticket().is_none());
        if is_free && !self.output.is_empty() {
            self.output.drain(..self.backend.write_what_fits(&self.output));
        }
    }

    /// Moves the file back over what was read ahead, if it can move.
    fn give_back_input(&mut self) {
        let unread = self.input.unread().len() as i64;
        if unread == 0 || self.backend.seek(SeekFrom::Current(-unread)).is_ok() {
            self.input.clear();
        }
        self.input_end = None;
    }

    /// Leaves the file as another process should find it.
    pub fn flush(&mut self, patience: Patience) -> io::Result<Option<Ticket>> {
        if !self.is_writing && !self.is_reading() {
            self.collect();
            self.give_back_input();
        }
        self.drain(patience)
    }

    /// Wakes whoever waits for it, and gives its command. If the pool still has the file, that closes it later.
    pub fn close(self) -> (Option<Child>, io::Result<()>) {
        self.transfers.inspect(|transfers| transfers.close());
        (self.child, Arc::into_inner(self.backend).map_or(Ok(()), Backend::close))
    }

    pub fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.drain(Patience::Endless)?;
        self.settle();
        (self.is_writing, self.is_known_to_c) = (false, false);
        if let Some(position) = self.seek_within_input(target)? {
            return Ok(position);
        }
        let position = self.backend.seek(match target {
            SeekFrom::Current(offset) => SeekFrom::Current(offset.saturating_sub(self.input.unread().len() as i64)),
            _ => target,
        })?;
        self.input.clear();
        (self.read_size, self.input_end) = (FIRST_READ, Some(position));
        Ok(position)
    }

    fn seek_within_input(&mut self, target: SeekFrom) -> io::Result<Option<u64>> {
        let unread = self.input.unread().len() as u64;
        if self.input_end.is_none() && unread > 0 && matches!(target, SeekFrom::Current(_)) {
            self.input_end = Some(self.backend.seek(SeekFrom::Current(0))?);
        }
        let Some(end) = self.input_end else { return Ok(None) };
        let Some(start) = end.checked_sub(self.input.bytes.len() as u64) else { return Ok(None) };
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => (end - unread).checked_add_signed(offset),
            SeekFrom::End(_) => None,
        };
        let position = position.filter(|position| (start..end).contains(position));
        if let Some(position) = position {
            (self.input.start, self.input.searched) = ((position - start) as usize, 0);
        }
        Ok(position)
    }
}
